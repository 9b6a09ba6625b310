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
//! Each match is played twice side by side; restored from bytes; as ticks that nobody sees; rolled
//! back; in a second process, which looks like another machine; and by any other build. A failure
//! is shrunk and saved as a replay, and experiments show its cause.

mod answer;
mod budget;
mod cause;
mod checker;
mod experiments;
mod files;
mod finding;
mod game;
mod machine;
mod players;
mod portable;
mod process;
mod report;
mod run;
mod saturation;
mod script;
mod seating;
mod shrink;
mod subject;
mod trial;
mod window;

use std::ffi::OsString;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use answer::{answer, answer_with};
pub use cause::Cause;
use checker::Checker;
pub use finding::Finding;
use instep_sim::simulation::{self, Factory, RawBot};
use instep_sim::{Bot, Game, Simulation};
use players::Chooser;
pub use players::Players;
use process::Program;
pub use report::{Case, Coverage, Failure, Played, Shrunk, Summary};
pub use saturation::Saturation;
use subject::Subject;

/// The seeds that a check plays unless it is given others.
pub const SEEDS: std::ops::Range<u64> = 0..8;
/// About how long a check takes at most, unless it is given seeds, replays or another budget.
pub const BUDGET: Duration = Duration::from_secs(60);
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
    /// `None` for the default ones.
    seeds: Option<Vec<u64>>,
    budget: Option<Duration>,
    allow_saturation: bool,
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
            seeds: None,
            budget: None,
            allow_saturation: false,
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
        let mut cases = self.made_up(self.seeds.clone().unwrap_or_else(|| SEEDS.collect()));
        cases.extend(self.replays.iter().cloned().map(Case::Replay));
        cases
    }

    fn made_up(&self, seeds: impl IntoIterator<Item = u64>) -> Vec<Case> {
        let players: &[_] = match self.bot {
            Some(_) => &[Players::Mixed, Players::Bots, Players::Random],
            None => &[Players::Random],
        };
        let of_seed = |seed| players.iter().map(move |&who| Case::Seed(seed, who));
        seeds.into_iter().flat_map(of_seed).collect()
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
        self.with(|plan| plan.seeds = Some(seeds.into_iter().collect()))
    }

    /// Ends the check after about this long. Unless seeds are named, it plays more of them until
    /// then. Without this call, named seeds and replays are played whole, however long that takes.
    pub fn budget(self, budget: Duration) -> Self {
        self.with(|plan| plan.budget = Some(budget))
    }

    /// Lets the check pass where fixed-point arithmetic saturates. The places are still listed.
    pub fn allow_saturation(self) -> Self {
        self.with(|plan| plan.allow_saturation = true)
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

    /// The matches that it will play, as far as its budget goes.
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
            Ok(summary) if summary.passed() => println!("{}", summary.closing(true)),
            Ok(summary) => panic!("\n{summary}\n"),
            Err(error) => panic!("{error}"),
        }
    }
}
