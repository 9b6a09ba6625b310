//! The matches of defense that are measured.

use anyhow::{Context, Result, ensure};
use instep_defense::{Content, Defense, Files, Setup};
use instep_replay::{BotMatch, Destination, RecordOptions, Saved};
use instep_sim::Start;

/// The game's own data.
const FILES: Files = Files {
    config: include_str!("../../data/config.json"),
    stages: include_str!("../../data/stages.json"),
    units: include_str!("../../data/units.json"),
    enemies: include_str!("../../data/enemies.json"),
    waves: include_str!("../../data/waves.json"),
};

fn of_four_bots(content: Content, seed: u64) -> Result<BotMatch<Defense>> {
    let setup = Setup::new(content, None, None)?;
    Ok(BotMatch::new(setup, Start { seed, seats: 4 }, instep_defense::bot))
}

/// A default match of four bots.
pub fn standard(seed: u64, to: Destination) -> Result<Saved> {
    Ok(of_four_bots(Content::read(FILES)?, seed)?.record(to, RecordOptions::default())?)
}

/// An hour of four bots: the default mode's rounds over and over, with leaks that cost little.
pub fn hour(seed: u64, to: Destination) -> Result<Saved> {
    let mut content = Content::read(FILES)?;
    let config = &mut content.config;
    (config.start_lp, config.leak_cap) = (200, 1);
    let mode = config.modes.get_mut(&config.default_mode).context("no default mode")?;
    mode.rounds = mode.rounds.iter().cycle().take(50).cloned().collect();
    let game = of_four_bots(content, seed)?;
    let saved = game.record(to, RecordOptions::default())?;
    let ticks = saved.open()?.info().ticks;
    ensure!(ticks.0 == game.max_ticks, "the match ended after {ticks} ticks, short of an hour");
    Ok(saved)
}
