//! The determinism check.

use std::cell::RefCell;
use std::ffi::{c_char, c_void};
use std::sync::Arc;
use std::time::Duration;

use instep_replay::check::{Case, RawCheck, SEEDS};
use instep_sim::limits;
use instep_sim::simulation::Factory;

use crate::boundary::arguments::{Place, at_most, optional_path, required, texts, unless_zero};
use crate::boundary::error::{Result, bad_argument, failed, guard};
use crate::boundary::growable::{self, growable};
use crate::boundary::lent::Lent;
use crate::game::world::{Game, World, or_stop};
use crate::game::{Output, invoke};
use crate::{InstepBytes, InstepCall, InstepGame, InstepResult};

/// A determinism check. Only `create` and `destroy` are needed.
#[repr(C)]
pub struct InstepCheck {
    /// `sizeof(InstepCheck)`.
    pub size: usize,
    /// Makes a fresh world that shares no state with any other. Several are played at once.
    pub create:
        Option<unsafe extern "C" fn(context: *mut c_void, call: *mut InstepCall) -> *mut c_void>,
    /// Frees a world that `create` made.
    pub destroy: Option<unsafe extern "C" fn(world: *mut c_void)>,
    /// What `create` is given.
    pub context: *mut c_void,
    /// The setup of the matches that the check makes up.
    pub setup: InstepBytes,
    /// The paths of replays to check, then a null. With any, `seed_count` has no default.
    pub replays: *const *const c_char,
    /// A program that reaches a check of this game, its arguments, then a null. Default: this
    /// program as it was started.
    pub second_process: *const *const c_char,
    /// The same for another build to compare with. Default: none.
    pub against: *const *const c_char,
    /// The folder for shrunk replays. Default: `instep-check` beside the program.
    pub save_in: *const c_char,
    /// The first seed of the matches that the check makes up.
    pub first_seed: u32,
    /// How many seeds are played. Default 8.
    pub seed_count: u32,
    /// The seats of every such match. Default: their number varies with the seed.
    pub seat_count: u32,
    /// Where such a match stops if it has not ended. Default 100000.
    pub max_ticks: u32,
    /// About how many seconds the check takes at most. Default: 60, or no limit if seeds or replays
    /// are given.
    pub budget_seconds: u64,
}
growable!(InstepCheck, first ended with budget_seconds: u64);

/// More would take days, so it is a field that was never set.
const MOST_SEEDS: u32 = 1 << 20;

struct Context(*mut c_void);

// SAFETY: `instep_check` says that `create` is called on several threads at once.
unsafe impl Send for Context {}
unsafe impl Sync for Context {}

impl InstepCheck {
    fn factory(&self, game: Game) -> Result<Factory> {
        let create = required(self.create, "the check's `create`")?;
        let destroy = required(self.destroy, "the check's `destroy`")?;
        let context = Arc::new(Context(self.context));
        Ok(Arc::new(move || {
            let made = invoke("create", Output::Nothing, |call| unsafe { create(context.0, call) });
            let world = Some(or_stop(made)).filter(|world| !world.is_null());
            let world = or_stop(world.ok_or_else(|| "the check's `create` gave null".into()));
            Box::new(World::new(game.clone(), world, Some(destroy)))
        }))
    }

    unsafe fn to_check(&self, game: Game) -> Result<RawCheck> {
        let setup = unsafe { self.setup.get("the setup", limits::STATE_BYTES) }?;
        let replays = unsafe { texts(self.replays, "replays") }?;
        let second_process = unsafe { texts(self.second_process, "second_process") }?;
        let against = unsafe { texts(self.against, "against") }?;
        let save_in = unsafe { optional_path(self.save_in, "save_in") }?;
        let seats = at_most(limits::PLAYERS, self.seat_count, "seat_count")?;
        let seeds = match self.seed_count {
            0 if replays.is_empty() => SEEDS.count(),
            count @ 0..=MOST_SEEDS => count as usize,
            count => {
                let why = format!("seed_count is {count}, and can be at most {MOST_SEEDS}");
                return Err(bad_argument(why));
            }
        };

        let mut check = RawCheck::of(self.factory(game.clone())?, setup).repeat_with(repeat);
        if (self.first_seed, self.seed_count) != (0, 0) || !replays.is_empty() {
            check = check.seeds((self.first_seed.into()..).take(seeds));
        }
        if self.budget_seconds > 0 {
            let seconds = self.budget_seconds.min(u32::MAX.into());
            check = check.budget(Duration::from_secs(seconds));
        }
        check = replays.into_iter().fold(check, RawCheck::replay);
        check = game.bot().into_iter().fold(check, RawCheck::raw_bot);
        check = save_in.into_iter().fold(check, RawCheck::save_in);
        check = unless_zero(self.max_ticks).into_iter().fold(check, RawCheck::max_ticks);
        if seats > 0 {
            check = check.seats(seats);
        }
        if !second_process.is_empty() {
            check = check.second_process(second_process);
        }
        Ok(if against.is_empty() { check } else { check.against(against) })
    }
}

fn repeat(case: &Case) -> String {
    match case {
        Case::Seed(seed, _) => format!("check with first_seed {seed} and seed_count 1"),
        Case::Replay(path) => format!("check with {} in replays", path.display()),
    }
}

/// Plays matches in several ways, and compares every tick. Answers 1 if the game passes, and else 0.
/// `*report` names each fault's tick, field and cause.
///
/// The check starts this program again. In that process this function serves the first one, and
/// exits without returning. So call it before anything that must happen only once.
///
/// Threads: any. Callbacks run on several of the library's threads at once, each world on one at a
/// time. Memory: every world is destroyed again. The text is lent until its next call on this thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_check(
    game: *const InstepGame,
    check: *const InstepCheck,
    report: *mut *const c_char,
) -> InstepResult {
    thread_local!(static LENT: RefCell<Lent> = RefCell::default());
    guard(|| {
        let report = unsafe { Place::new(report, "the place for the report", c"".as_ptr()) }?;
        let check = unsafe { growable::read(check)?.to_check(Game::read(game)?) }?;
        let summary = check.run().map_err(failed)?;
        report.set(Lent::on_thread(&LENT, |lent| lent.text(&summary)));
        Ok(summary.passed())
    })
}
