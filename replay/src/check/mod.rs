//! The determinism check: plays each match in several ways, and compares every tick.
//!
//! ```no_run
//! # use instep_sim::{Bot, Game};
//! # fn example<Pong: Game>(setup: Pong::Setup, bot: impl Bot<Pong>) {
//! use instep_replay::check::Check;
//!
//! // In a #[test]:
//! Check::<Pong>::new(setup).bot(bot).assert();
//! # }
//! ```
//!
//! Each match is played twice side by side; with the setup and inputs as a guest receives them;
//! restored from bytes at every tick; rolled back at every tick; in a second process; and by any
//! other build. The first match is also played again a second later. A failure is shrunk, saved
//! as a replay, and explained.

mod cause;
mod examiner;
mod files;
mod finding;
mod players;
mod process;
mod report;
mod run;
mod script;
mod shrink;
mod trial;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

pub use cause::Cause;
pub use finding::Finding;
use instep_sim::{Bot, Game};
pub use players::Players;
use process::Program;
pub use process::answer;
pub use report::{Case, Failure, Played, Shrunk, Summary};

/// The seeds that a check plays unless it is given others.
pub const SEEDS: std::ops::Range<u64> = 0..8;
/// Where a check stops a match that has not ended, unless it is given another limit.
pub const MAX_TICKS: u32 = 100_000;

/// Why a check could not be made. A fault in the game is no error, but a [`Failure`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The game refuses the setup or the number of seats.
    #[error("{0}")]
    Setup(String),
    /// A replay cannot be read.
    #[error("{}: {error}", .path.display())]
    Replay {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        error: crate::Error,
    },
    /// Another process gave no answer.
    #[error("cannot compare with `{command}`: {why}")]
    Program {
        /// Its command line.
        command: String,
        /// What happened.
        why: String,
    },
}

type Repeat = dyn Fn(&Case) -> String + Send + Sync;

/// A determinism check of one game, to set up and then [`run`](Self::run) or
/// [`assert`](Self::assert).
///
/// For its second process it starts the current test again, which serves from within this check
/// and goes no further. So whatever the test does before the check, it does more than once.
#[must_use = "a check does nothing until it is run"]
pub struct Check<G: Game> {
    setup: Arc<G::Setup>,
    bot: Option<Arc<dyn Bot<G>>>,
    seeds: Vec<u64>,
    replays: Vec<PathBuf>,
    seats: Option<u8>,
    max_ticks: u32,
    itself: Program,
    others: Vec<Program>,
    folder: PathBuf,
    repeat: Option<Box<Repeat>>,
}

impl<G: Game> Check<G> {
    /// A check with random inputs on the default [`SEEDS`].
    pub fn new(setup: impl Into<Arc<G::Setup>>) -> Self {
        let program = std::env::current_exe().unwrap_or_default();
        Self {
            setup: setup.into(),
            bot: None,
            seeds: SEEDS.collect(),
            replays: Vec::new(),
            seats: None,
            max_ticks: MAX_TICKS,
            folder: program.with_file_name("instep-check"),
            itself: Program::itself(program),
            others: Vec::new(),
            repeat: None,
        }
    }

    /// Adds matches played by `bot`, which gets further into a game than random inputs do.
    pub fn bot(self, bot: impl Bot<G>) -> Self {
        Self { bot: Some(Arc::new(bot)), ..self }
    }

    /// Plays these seeds instead of the default ones. There may be none.
    pub fn seeds(self, seeds: impl IntoIterator<Item = u64>) -> Self {
        Self { seeds: seeds.into_iter().collect(), ..self }
    }

    /// Adds the match in a replay, on its own setup. Its recorded hashes play no part.
    pub fn replay(mut self, path: impl Into<PathBuf>) -> Self {
        self.replays.push(path.into());
        self
    }

    /// Gives every made-up match this many seats. Otherwise their number varies with the seed.
    pub fn seats(self, seats: u8) -> Self {
        Self { seats: Some(seats), ..self }
    }

    /// Stops made-up matches here instead of at [`MAX_TICKS`].
    pub fn max_ticks(self, max_ticks: u32) -> Self {
        Self { max_ticks, ..self }
    }

    /// Also compares with another build. `command` is a program and its arguments, which lead it
    /// to call [`answer`] or to run a check of this game.
    pub fn against(mut self, command: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.others.push(Program::new(command));
        self
    }

    /// Starts the second process with this `command`, in the sense of [`Self::against`].
    pub fn second_process(self, command: impl IntoIterator<Item: Into<OsString>>) -> Self {
        Self { itself: Program::new(command), ..self }
    }

    /// Saves shrunk replays here, instead of in `instep-check` beside the running program.
    pub fn save_in(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..self }
    }

    /// Says which command repeats one case. By default, it is `cargo test` with this test's name.
    pub fn repeat_with(self, command: impl Fn(&Case) -> String + Send + Sync + 'static) -> Self {
        Self { repeat: Some(Box::new(command)), ..self }
    }

    /// The matches that it will play.
    pub fn cases(&self) -> Vec<Case> {
        let players: &[_] = match self.bot {
            Some(_) => &[Players::Mixed, Players::Bots, Players::Random],
            None => &[Players::Random],
        };
        let seeds = self.seeds.iter();
        let made_up = seeds.flat_map(|&seed| players.iter().map(move |&who| Case::Seed(seed, who)));
        made_up.chain(self.replays.iter().cloned().map(Case::Replay)).collect()
    }

    /// Runs the check on all cores.
    pub fn run(self) -> Result<Summary, Error> {
        self.run_with(|_| {})
    }

    /// Runs the check, and panics with its message unless it passes.
    #[track_caller]
    pub fn assert(self) {
        match self.run() {
            Ok(summary) => assert!(summary.passed(), "\n{summary}\n"),
            Err(error) => panic!("{error}"),
        }
    }
}
