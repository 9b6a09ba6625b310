//! A replay as text to keep in a snapshot test.

use std::collections::BTreeMap;
use std::fmt::Debug;

use instep_sim::Game;

use crate::{Error, Replay};

/// A summary has between half this many rows and this many.
const ROWS: u32 = 64;

impl Replay {
    /// How this build plays the replay, as text: the outcome, the verdict, and for each stretch
    /// of ticks the chain at its end and a count of its events by kind.
    ///
    /// When the game's behaviour changes, the rows stay the same up to the stretch where it
    /// begins. See [`assert_replay_snapshot`](crate::assert_replay_snapshot).
    pub fn summary<G: Game>(&self) -> Result<String, Error> {
        let info = self.info();
        let stretch = info.ticks.since(info.first_tick).div_ceil(ROWS).next_power_of_two();
        let (mut rows, mut counts) = (String::new(), BTreeMap::<String, u32>::new());
        let found = self.verify_each::<G>(|playback, _, events| {
            events.iter().for_each(|event| *counts.entry(kind_of(event)).or_default() += 1);
            let (tick, chain) = (playback.at().tick, playback.at().chain);
            if tick.0.is_multiple_of(stretch) || tick == info.first_tick || tick == info.ticks {
                let counts = std::mem::take(&mut counts).into_iter();
                let counts: Vec<_> = counts.map(|(kind, n)| format!("{n} {kind}")).collect();
                rows += format!("{tick:>8}  {chain:.8}  {}", counts.join(", ")).trim_end();
                rows.push('\n');
            }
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
/// `assert_replay_snapshot!(MyGame, "tests/replays/duel.replay")` is a whole test.
#[macro_export]
macro_rules! assert_replay_snapshot {
    ($game:ty, $path:expr $(,)?) => {{
        let path = ::std::path::PathBuf::from($path);
        let summary = $crate::Replay::open(&path)
            .and_then(|replay| replay.summary::<$game>())
            .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        ::insta::assert_snapshot!(name, summary);
    }};
}
