//! Lets bots play many matches, and prints how they fared and what occurred.
//!
//! `cargo run --release -p instep-defense --example balance -- [DATA_DIR [SEEDS [MODE]]]`
//!
//! `SEEDS` is a range such as `1000..1200`, or a number of seeds from 0.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::num::ParseIntError;
use std::ops::Range;
use std::path::Path;
use std::{env, fs, thread};

use instep_defense::area::{Gate, Station};
use instep_defense::content::Position;
use instep_defense::{
    Content, Cue, Defense, Event, Field, Files, Outcome, Phase, RoundKind, RouteId, Setup, State,
};
use instep_sim::grid::Cell;
use instep_sim::{Frame, Game, Rng, Seat, Start, Tick};

/// One row of the table: its section, and its name.
type Fact = (u8, String);

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = env::args().skip(1);
    let folder = args.next().unwrap_or("data".into());
    let seeds = &seed_range(args.next().as_deref().unwrap_or("200"))?;
    let text = |name| fs::read_to_string(Path::new(&folder).join(name));
    let content = Content::read(Files {
        config: &text("config.json")?,
        stages: &text("stages.json")?,
        units: &text("units.json")?,
        enemies: &text("enemies.json")?,
        waves: &text("waves.json")?,
    })?;
    let setup = &Setup::new(content, args.next().as_deref(), None)?;

    let matches =
        |seats| seeds.clone().flat_map(|seed| play(setup, Start { seed, seats })).collect();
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
    println!("| Of seeds {seeds:?}, matches with | 1 player | 2 | 3 | 4 |\n|---|---|---|---|---|");
    for ((_, name), [one, two, three, four]) in table {
        println!("| {name} | {one} | {two} | {three} | {four} |");
    }
    Ok(())
}

fn seed_range(text: &str) -> Result<Range<u64>, ParseIntError> {
    let (first, end) = text.split_once("..").unwrap_or(("0", text));
    Ok(first.parse()?..end.parse()?)
}

/// All that occurred in one match, each once, and then the facts of its blockers.
fn play(setup: &Setup, start: Start) -> Vec<Fact> {
    let mut state = Defense::start(setup, &start);
    let (mut rng, mut events) = (Rng::new(!start.seed), Vec::new());
    let mut frame = Frame::idle(Tick::ZERO, start.seats);
    let (mut facts, mut blockers) = (BTreeSet::new(), Blockers::default());
    while state.outcome().is_none() {
        for (seat, input) in (0..).map(Seat).zip(&mut frame.inputs) {
            *input = instep_defense::bot(setup, &state, seat, &mut rng);
        }
        Defense::step(setup, &mut state, &frame, &mut events);
        facts.extend(events.drain(..).filter_map(|event| noted(setup, event)));
        blockers.follow(setup, &state);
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
    facts.into_iter().chain(blockers.facts).collect()
}

/// A unit or summon, by its seat and its place in that seat's battle at home.
type Identity = (Seat, usize);

/// Follows the melee units that held an enemy at home into unite.
#[derive(Default)]
struct Blockers {
    /// Those of this round.
    at_home: BTreeSet<Identity>,
    /// Their places on the unite field, until they hold an enemy there or one gets past them.
    waiting: BTreeSet<usize>,
    facts: Vec<Fact>,
}

impl Blockers {
    fn follow(&mut self, setup: &Setup, state: &State) {
        if let (Phase::Unite, 0, [field]) = (state.phase, state.clock, &state.fields[..]) {
            self.begin_unite(setup, state, field);
        }
        for field in &state.fields {
            for nth in field.enemies.iter().filter_map(|enemy| enemy.blocker).map(usize::from) {
                let melee = setup.unit(field.fighters[nth].unit).position == Position::Melee;
                if state.phase == Phase::Combat && melee {
                    self.at_home.insert((field.seat, nth));
                } else if state.phase == Phase::Unite && self.waiting.remove(&nth) {
                    self.facts.push((10, "Of those, held an enemy in unite too".into()));
                }
            }
        }
        if let (Phase::Unite, [field]) = (state.phase, &state.fields[..]) {
            let ground = field.ground(setup, state);
            let walkers = field.enemies.iter().filter(|enemy| !setup.enemy(enemy.kind).flying);
            // Walkers go leftward, so one in a column to a unit's left is past it.
            let farthest = walkers.map(|it| Cell::containing(it.position(setup, ground)).x).min();
            let passed = |&nth: &usize| farthest.is_some_and(|x| x < field.fighters[nth].at.x);
            let fact = |nth: usize| {
                let how = if field.fighters[nth].stands() { "standing" } else { "fallen" };
                (11, format!("Of those, let a walker by before holding any, while {how}"))
            };
            self.facts.extend(self.waiting.extract_if(.., passed).map(fact));
        }
        if state.fields.is_empty() {
            (self.at_home, self.waiting) = Default::default();
        }
    }

    fn begin_unite(&mut self, setup: &Setup, state: &State, field: &Field) {
        let defends = |(seat, _): &&Identity| *seat == field.seat || Some(*seat) == field.partner;
        let called = (8, "Units: unite's melee that held an enemy at home".to_owned());
        self.facts.extend(self.at_home.iter().filter(defends).map(|_| called.clone()));
        let ground = field.ground(setup, state);
        let routes = Gate::ALL.map(|gate| RouteId::new(gate.in_round(state.round), false));
        for (nth, fighter) in field.fighters.iter().enumerate() {
            if identity(setup, state, field, nth).is_some_and(|it| self.at_home.contains(&it)) {
                self.waiting.insert(nth);
                if routes.iter().any(|&route| ground.path(route).any(|cell| cell == fighter.at)) {
                    self.facts.push((9, "Of those, on the path in unite".into()));
                }
            }
        }
    }
}

/// Who the `nth` fighter of the unite field is.
fn identity(setup: &Setup, state: &State, field: &Field, nth: usize) -> Option<Identity> {
    let seat = field.fighters[nth].seat;
    let own = field.fighters[..nth].iter().filter(|fighter| fighter.seat == seat).count();
    let front = seat == field.seat && field.partner.is_some();
    let station = if front { Station::UniteFront } else { Station::UniteRear };
    // A summon may sit out, so the places in the two lineups can differ.
    let (piece, _) = state.lineup(setup, seat, station)[own];
    let home = state.lineup(setup, seat, Station::Home);
    Some((seat, home.iter().position(|(other, _)| *other == piece)?))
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
