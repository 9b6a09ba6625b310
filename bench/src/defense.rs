//! The matches of defense that are measured.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use instep_defense::{Command, Content, Defense, Enemy, Files, Setup, State};
use instep_replay::{BotMatch, Destination, RecordOptions, Saved};
use instep_sim::{Bot, Frame, Rng, Runner, Seat, Start};

/// The game's own data. It is read and not embedded, since it lies outside this package.
fn bundled() -> Result<Content> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../data");
    let read = |name| fs::read_to_string(folder.join(name)).context(name);
    Ok(Content::read(Files {
        config: &read("config.json")?,
        stages: &read("stages.json")?,
        units: &read("units.json")?,
        enemies: &read("enemies.json")?,
        waves: &read("waves.json")?,
    })?)
}

fn of_four_bots(content: Content, seed: u64, bot: impl Bot<Defense>) -> Result<BotMatch<Defense>> {
    let setup = Setup::new(content, None, None)?;
    Ok(BotMatch::new(setup, Start { seed, seats: 4 }, bot))
}

/// A default match of four bots.
pub fn standard(seed: u64, to: Destination) -> Result<Saved> {
    let game = of_four_bots(bundled()?, seed, instep_defense::bot)?;
    Ok(game.record(to, RecordOptions::default())?)
}

/// The default mode's rounds over and over, with leaks that cost little.
fn endless() -> Result<Content> {
    let mut content = bundled()?;
    let config = &mut content.config;
    (config.start_lp, config.leak_cap) = (200, 1);
    let mode = config.modes.get_mut(&config.default_mode).context("no default mode")?;
    mode.rounds = mode.rounds.iter().cycle().take(50).cloned().collect();
    Ok(content)
}

/// A bot's battle of round 12, made up to `units` units and `enemies` enemies with copies:
/// of its own units, and of its enemies as they were at different times, all along their routes.
pub fn crowded_field(seed: u64, units: usize, enemies: usize) -> Result<Runner<Defense>> {
    let setup = Arc::new(Setup::new(endless()?, None, None)?);
    let mut runner = Runner::<Defense>::new(setup.clone(), &Start { seed, seats: 1 })?;
    let (mut rng, mut battle, mut seen) = (Rng::new(seed), None, Vec::new());
    while runner.state().round <= 12 && runner.outcome().is_none() {
        let command = instep_defense::bot(&setup, runner.state(), Seat(0), &mut rng);
        runner.step(&Frame::new(runner.tick().next(), vec![command]), &mut Vec::new())?;
        if let (12, [field]) = (runner.state().round, &runner.state().fields[..]) {
            battle.get_or_insert_with(|| runner.checkpoint().clone());
            seen.extend(field.enemies.iter().cloned());
        }
    }
    let mut at = battle.context("the bot never fought round 12")?;
    let field = &mut at.state.fields[0];
    field.fighters = field.fighters.iter().cycle().take(units).cloned().collect();
    let picked = seen.iter().step_by(seen.len() / enemies).take(enemies).zip(0..);
    field.enemies =
        picked.map(|(enemy, id)| Enemy { id, blocker: None, ..enemy.clone() }).collect();
    field.next_enemy = enemies as u16;
    Ok(Runner::resume(setup, at))
}

/// An hour of four bots.
pub fn hour(seed: u64, to: Destination) -> Result<Saved> {
    let game = of_four_bots(endless()?, seed, unhurried)?;
    let saved = game.record(to, RecordOptions::default())?;
    let ticks = saved.open()?.info().ticks;
    ensure!(ticks.0 == game.max_ticks, "the match ended after {ticks} ticks, short of an hour");
    Ok(saved)
}

/// The bot, taking 45 seconds over each preparation as a person might.
fn unhurried(setup: &Setup, state: &State, seat: Seat, rng: &mut Rng) -> Option<Command> {
    let waits = (600..2700).contains(&state.clock);
    let command = (!waits || state.draft.is_some())
        .then(|| instep_defense::bot(setup, state, seat, rng))??;
    (state.clock >= 2700 || command != Command::Ready(true)).then_some(command)
}
