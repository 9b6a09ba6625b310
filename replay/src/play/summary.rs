//! A replay as text to keep in a snapshot test.

use std::collections::BTreeMap;
use std::fmt::Debug;

use instep_sim::Simulation;

use super::verify::verify_each;
use crate::{Error, Replay};

/// A summary has between half this many rows and this many.
const ROWS: u32 = 64;

/// How `world` plays `replay`, as text.
pub fn summary(replay: &Replay, world: &mut dyn Simulation) -> Result<String, Error> {
    let info = replay.info();
    let stretch = info.ticks.since(info.first_tick).div_ceil(ROWS).next_power_of_two();
    let (mut rows, mut counts) = (String::new(), BTreeMap::<String, u32>::new());
    let found = verify_each(replay, world, Some(Vec::new()), &mut |_, playback, _, events| {
        events.iter().for_each(|event| *counts.entry(kind_of(event)).or_default() += 1);
        let (tick, chain) = (playback.at.tick, playback.at.chain);
        if tick.0.is_multiple_of(stretch) || tick == info.first_tick || tick == info.ticks {
            let counts = std::mem::take(&mut counts).into_iter();
            let counts: Vec<_> = counts.map(|(kind, n)| format!("{n} {kind}")).collect();
            rows += format!("{tick:>8}  {chain:.8}  {}", counts.join(", ")).trim_end();
            rows.push('\n');
        }
        Ok(())
    })?;
    Ok(format!(
        "game: {}\nseats: {}\nseed: {}\nticks: {}\noutcome: {}\nhash: {}\nverdict: {found}\n\n    \
         tick  chain     events since the row above\n{rows}",
        info.game,
        info.start.seats,
        info.start.seed,
        found.ticks,
        found.outcome.as_deref().unwrap_or("none"),
        found.hash,
    ))
}

/// The name of an event's variant.
fn kind_of(event: &impl Debug) -> String {
    let mut text = format!("{event:?}");
    text.truncate(text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()));
    if text.is_empty() { "events".into() } else { text }
}

/// Plays the replay at a path and compares its [`summary`](Replay::summary) with an insta
/// snapshot named after the file. The calling crate needs `insta` as a dev-dependency.
///
/// `assert_replay_snapshot!(MyGame, "tests/replays/duel.replay")` is a whole test. For another
/// [`Simulation`], give a fresh world: `assert_replay_snapshot!(world = MyWorld::new(), path)`.
/// A replay that is unfinished or has a gap fails.
#[macro_export]
macro_rules! assert_replay_snapshot {
    (world = $world:expr, $path:expr $(,)?) => {
        $crate::assert_replay_snapshot!(@summary $path, |replay| replay.summary_with(&mut $world))
    };
    (@summary $path:expr, $summarize:expr) => {{
        let path = ::std::path::PathBuf::from($path);
        let summary = $crate::Replay::open(&path)
            .and_then(|replay| replay.require_complete().map(|()| replay))
            .and_then($summarize)
            .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        ::insta::assert_snapshot!(name, summary);
    }};
    ($game:ty, $path:expr $(,)?) => {
        $crate::assert_replay_snapshot!(@summary $path, |replay| replay.summary::<$game>())
    };
}
