//! Lets bots play many matches, and prints how they fared and what occurred.
//!
//! `cargo run --release -p instep-defense --example balance -- [DATA_DIR [SEEDS [MODE]]]`

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::Path;
use std::{env, fs, thread};

use instep_defense::{
    Content, Cue, Defense, Event, Files, Outcome, Phase, RoundKind, Setup, State,
};
use instep_sim::grid::Cell;
use instep_sim::{Frame, Game, Rng, Seat, Start, Tick};

/// One row of the table: its section, and its name.
type Fact = (u8, String);

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = env::args().skip(1);
    let folder = args.next().unwrap_or("data".into());
    let seeds: u64 = args.next().map_or(Ok(200), |seeds| seeds.parse())?;
    let text = |name| fs::read_to_string(Path::new(&folder).join(name));
    let content = Content::read(Files {
        config: &text("config.json")?,
        stages: &text("stages.json")?,
        units: &text("units.json")?,
        enemies: &text("enemies.json")?,
        waves: &text("waves.json")?,
    })?;
    let setup = &Setup::new(content, args.next().as_deref(), None)?;

    let matches = |seats| (0..seeds).flat_map(|seed| play(setup, Start { seed, seats })).collect();
    let columns: [Vec<Fact>; 4] = thread::scope(|scope| {
        let players = [1, 2, 3, 4].map(|seats| scope.spawn(move || matches(seats)));
        players.map(|thread| thread.join().expect("no match panics"))
    });
    let mut table: BTreeMap<Fact, [u64; 4]> = BTreeMap::new();
    for (id, unit) in setup.units() {
        table.entry((4, format!("unit {}", setup.unit(id).name))).or_default();
        table.extend(unit.skill.iter().map(|skill| ((5, format!("skill {}", skill.name)), [0; 4])));
    }
    for (column, facts) in columns.into_iter().enumerate() {
        facts.into_iter().for_each(|fact| table.entry(fact).or_default()[column] += 1);
    }
    println!("| Matches of {seeds} with | 1 player | 2 | 3 | 4 |\n|---|---|---|---|---|");
    for ((_, name), [one, two, three, four]) in table {
        println!("| {name} | {one} | {two} | {three} | {four} |");
    }
    Ok(())
}

/// All that occurred in one match.
fn play(setup: &Setup, start: Start) -> BTreeSet<Fact> {
    let mut state = Defense::start(setup, &start);
    let (mut rng, mut events) = (Rng::new(!start.seed), Vec::new());
    let mut frame = Frame::idle(Tick::ZERO, start.seats);
    let mut facts = BTreeSet::new();
    while state.outcome().is_none() {
        for (seat, input) in (0..).map(Seat).zip(&mut frame.inputs) {
            *input = instep_defense::bot(setup, &state, seat, &mut rng);
        }
        Defense::step(setup, &mut state, &frame, &mut events);
        facts.extend(events.drain(..).filter_map(|event| noted(setup, event)));
        if state.clock.is_multiple_of(30) {
            facts.extend(in_battle(setup, &state));
        }
    }
    let stage = &setup.stage(state.stage).name;
    facts.insert((2, format!("stage {stage}")));
    if state.outcome().is_some_and(Outcome::is_win) {
        facts.extend([(0, "a win".into()), (2, format!("stage {stage}, won"))]);
    } else {
        facts.insert((7, format!("defeat in round {:2}", state.round)));
    }
    facts
}

fn noted(setup: &Setup, event: Event) -> Option<Fact> {
    let course = |what: &str| Some((1, what.to_owned()));
    match event {
        Event::Began { phase: Phase::Unite, .. } => course("unite"),
        Event::Began { phase: Phase::Over(Outcome::HiddenCoreCleared), .. } => {
            course("Hidden Core cleared")
        }
        Event::Began { phase: Phase::Boss, round } => match setup.round(round).kind {
            RoundKind::HiddenCore => course("Hidden Core"),
            _ => course("Final Assault"),
        },
        Event::Overtime { .. } => course("overtime"),
        Event::Merged { .. } => course("an elite"),
        Event::Refused { reason, .. } => Some((1, format!("a refused command: {reason}"))),
        Event::Settled { lp: 0, .. } => course("a player out"),
        Event::Combat { cue: Cue::Cast(unit), .. } => {
            Some((5, format!("skill {}", setup.unit(unit).skill.as_ref()?.name)))
        }
        _ => None,
    }
}

/// The units in battle, and the special terrain that they or walkers are on.
fn in_battle(setup: &Setup, state: &State) -> Vec<Fact> {
    let (mut units, mut terrains) = (BTreeSet::new(), BTreeSet::new());
    for field in &state.fields {
        let ground = field.ground(setup, state);
        let walkers = field.enemies.iter().filter(|enemy| !setup.enemy(enemy.kind).flying);
        let walkers =
            walkers.map(|enemy| ("an enemy", Cell::containing(enemy.position(setup, ground))));
        let fighters = field.fighters.iter().map(|fighter| ("a unit", fighter.at));
        let on_terrain = |(who, cell)| Some((who, ground.tile(cell)?.terrain?));
        terrains.extend(walkers.chain(fighters).filter_map(on_terrain));
        units.extend(field.fighters.iter().map(|fighter| fighter.unit));
    }
    let units = units.into_iter().map(|unit| (4, format!("unit {}", setup.unit(unit).name)));
    units.chain(terrains.into_iter().map(|(who, on)| (3, format!("{who} on {on:?}")))).collect()
}
