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
//! For any other [`Simulation`], begin with [`RawCheck::of`].
//!
//! Each match is played twice side by side; restored from bytes at every tick; as ticks that nobody
//! sees; rolled back at every tick; in a second process; and by any other build. The first match is
//! also played again a second later. A failure is shrunk, saved as a replay, and explained.

mod cause;
mod checker;
mod files;
mod finding;
mod game;
mod players;
mod portable;
mod process;
mod report;
mod run;
mod script;
mod shrink;
mod subject;
mod trial;

use std::ffi::OsString;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;

pub use cause::Cause;
use checker::Checker;
pub use finding::Finding;
use instep_sim::simulation::{self, Factory, RawBot};
use instep_sim::{Bot, Game, Simulation};
use players::Chooser;
pub use players::Players;
use process::Program;
pub use process::{answer, answer_with};
pub use report::{Case, Failure, Played, Shrunk, Summary};
use subject::Subject;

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
    /// A replay cannot be read, or is not whole.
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

/// All that a check has been told.
struct Plan {
    checker: Checker,
    /// Its bytes, or why it or an input cannot be sent.
    setup: Result<Arc<[u8]>, simulation::Error>,
    bot: Option<Chooser>,
    seeds: Vec<u64>,
    replays: Vec<PathBuf>,
    allow_unfinished: bool,
    seats: Option<u8>,
    max_ticks: u32,
    folder: PathBuf,
    repeat: Option<Box<Repeat>>,
}

impl Plan {
    fn new(subject: Subject, setup: Result<Arc<[u8]>, simulation::Error>) -> Self {
        let program = std::env::current_exe().unwrap_or_default();
        Self {
            setup,
            bot: None,
            seeds: SEEDS.collect(),
            replays: Vec::new(),
            allow_unfinished: false,
            seats: None,
            max_ticks: MAX_TICKS,
            folder: program.with_file_name("instep-check"),
            checker: Checker { subject, itself: Program::itself(program), others: Vec::new() },
            repeat: None,
        }
    }

    fn cases(&self) -> Vec<Case> {
        let players: &[_] = match self.bot {
            Some(_) => &[Players::Mixed, Players::Bots, Players::Random],
            None => &[Players::Random],
        };
        let seeds = self.seeds.iter();
        let made_up = seeds.flat_map(|&seed| players.iter().map(move |&who| Case::Seed(seed, who)));
        made_up.chain(self.replays.iter().cloned().map(Case::Replay)).collect()
    }
}

/// A determinism check of one game, to set up and then [`run`](Self::run) or
/// [`assert`](Self::assert).
///
/// For its second process it starts the current test again, which serves from within this check
/// and goes no further. So whatever the test does before the check, it does more than once.
#[must_use = "a check does nothing until it is run"]
pub struct Check<G: ?Sized> {
    plan: Plan,
    game: PhantomData<fn(&G)>,
}

/// The check of any [`Simulation`].
pub type RawCheck = Check<dyn Simulation>;

impl<G: Game> Check<G> {
    /// A check with random inputs on the default [`SEEDS`].
    pub fn new(setup: impl Into<Arc<G::Setup>>) -> Self {
        let setup = setup.into();
        let bytes = game::setup_bytes::<G>(&setup);
        let with_original_setup =
            bytes.clone().ok().map(|bytes| game::WithOriginalSetup::<G>::factory(setup, bytes));
        let subject = Subject { with_original_setup, ..game::subject::<G>() };
        Self { plan: Plan::new(subject, bytes), game: PhantomData }
    }

    /// Adds matches played by `bot`, which gets further into a game than random inputs do.
    pub fn bot(self, bot: impl Bot<G>) -> Self {
        self.with(|plan| plan.bot = Some(game::chooser(bot)))
    }

    /// The same check without the game's type. It finds and explains as much.
    pub fn into_raw(self) -> RawCheck {
        Check { plan: self.plan, game: PhantomData }
    }
}

impl RawCheck {
    /// A check of the worlds that `factory` makes, with
    /// [random inputs](simulation::InputRules::random) on the default [`SEEDS`].
    /// Several of the worlds are played at once, on several threads.
    pub fn of(factory: Factory, setup: impl Into<Arc<[u8]>>) -> Self {
        Self { plan: Plan::new(Subject::new(factory), Ok(setup.into())), game: PhantomData }
    }

    /// Adds matches played by `bot`, which gets further into a game than random inputs do.
    pub fn raw_bot(self, bot: RawBot) -> Self {
        let chooser: Chooser = Arc::new(move |world, seat, rng| Ok(bot(world, seat, rng)));
        self.with(|plan| plan.bot = Some(chooser))
    }
}

impl<G: ?Sized> Check<G> {
    fn with(mut self, change: impl FnOnce(&mut Plan)) -> Self {
        change(&mut self.plan);
        self
    }

    /// Plays these seeds instead of the default ones. There may be none.
    pub fn seeds(self, seeds: impl IntoIterator<Item = u64>) -> Self {
        self.with(|plan| plan.seeds = seeds.into_iter().collect())
    }

    /// Adds the match in a replay, on its own setup. Its recorded hashes play no part.
    /// One that is unfinished or has a gap is played, but the check cannot pass with it.
    pub fn replay(self, path: impl Into<PathBuf>) -> Self {
        self.with(|plan| plan.replays.push(path.into()))
    }

    /// Lets the check pass with replays that are unfinished or have a gap.
    pub fn allow_unfinished(self) -> Self {
        self.with(|plan| plan.allow_unfinished = true)
    }

    /// Gives every made-up match this many seats. Otherwise their number varies with the seed.
    pub fn seats(self, seats: u8) -> Self {
        self.with(|plan| plan.seats = Some(seats))
    }

    /// Stops made-up matches here instead of at [`MAX_TICKS`].
    pub fn max_ticks(self, max_ticks: u32) -> Self {
        self.with(|plan| plan.max_ticks = max_ticks)
    }

    /// Also compares with another build. `command` is a program and its arguments, which lead it
    /// to call [`answer`] or [`answer_with`], or to run a check of this game.
    pub fn against(self, command: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.with(|plan| plan.checker.others.push(Program::new(command)))
    }

    /// Starts the second process with this `command`, in the sense of [`Self::against`].
    pub fn second_process(self, command: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.with(|plan| plan.checker.itself = Program::new(command))
    }

    /// Saves shrunk replays here, instead of in `instep-check` beside the running program.
    pub fn save_in(self, folder: impl Into<PathBuf>) -> Self {
        self.with(|plan| plan.folder = folder.into())
    }

    /// Says which command repeats one case. By default, it is `cargo test` with this test's name.
    pub fn repeat_with(self, command: impl Fn(&Case) -> String + Send + Sync + 'static) -> Self {
        self.with(|plan| plan.repeat = Some(Box::new(command)))
    }

    /// The matches that it will play.
    pub fn cases(&self) -> Vec<Case> {
        self.plan.cases()
    }

    /// Runs the check on all cores.
    pub fn run(self) -> Result<Summary, Error> {
        self.run_with(|_| {})
    }

    /// Runs the check on all cores, and tells `progress` of each case as it ends.
    pub fn run_with(self, progress: impl Fn(&Played) + Sync) -> Result<Summary, Error> {
        run::run(self.plan, &progress)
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
