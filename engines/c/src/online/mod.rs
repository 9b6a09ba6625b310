//! A match: opening it, playing it and closing it.

mod event;
mod lobby;
mod options;
mod status;
mod steering;

use std::cell::RefCell;
use std::ffi::{c_char, c_void};
use std::ptr;
use std::time::Duration;

pub use event::*;
use instep_net::{Hosting, Match, Options, Raw, Role, Summary, Ticket};
use instep_replay::Saved;
pub use lobby::*;
pub use options::*;
pub use status::*;
pub use steering::*;

use crate::boundary::arguments::{self, Place};
use crate::boundary::error::{Answer, Result, bad_argument, failed, guard};
use crate::boundary::growable::{self, Form, growable};
use crate::boundary::handles::Handles;
use crate::boundary::lent::Lent;
use crate::game::world::World;
use crate::{InstepError, InstepGame, InstepResult};

/// One peer's part in a match.
pub struct InstepMatch {
    online: Match,
    world: World,
    loans: Loans,
}

/// Each function lends on its own, so that what one has lent can be passed to the others.
#[derive(Default)]
struct Loans {
    event: Lent,
    ticket: Lent,
    watch_ticket: Lent,
    seat: Lent,
    setup: Lent,
    stats: Lent,
}

static MATCHES: Handles<InstepMatch> = Handles::new("match");

/// Runs the body of a function that takes a match.
fn with_match<T: Answer>(
    handle: *mut InstepMatch,
    body: impl FnOnce(&mut InstepMatch) -> Result<T>,
) -> InstepResult {
    guard(|| MATCHES.with(handle, body))
}

unsafe fn open(
    (game, world): (*const InstepGame, *mut c_void),
    options: *const InstepOptions,
    out: *mut *mut InstepMatch,
    role: impl FnOnce(&mut World, &mut Options<Raw>) -> Result<Role>,
) -> InstepResult {
    guard(|| {
        let out = unsafe { Place::new(out, "the place for the match", ptr::null_mut()) }?;
        let mut world = unsafe { World::borrowed(game, world) }?;
        let mut options = unsafe { growable::read_or_default(options)?.to_options(&world.game) }?;
        let role = role(&mut world, &mut options)?;
        let online = Match::open(role, options, &mut world).map_err(failed)?;
        out.set(MATCHES.insert(InstepMatch { online, world, loans: Loans::default() }));
        Ok(())
    })
}

unsafe fn hosting_in(
    hosting: *const InstepHosting,
    role: fn(Hosting<Raw>) -> Role,
) -> impl FnOnce(&mut World, &mut Options<Raw>) -> Result<Role> {
    move |world, options| {
        unsafe { growable::read(hosting)?.to_hosting(world, &options.storage) }.map(role)
    }
}

unsafe fn guest(ticket: *const c_char) -> Result<Role> {
    let ticket = unsafe { arguments::text(ticket, "the ticket") }?;
    ticket.parse::<Ticket>().map(Role::Guest).map_err(bad_argument)
}

/// Starts `world`, and opens a lobby to which `instep_ticket` leads. `options` may be null.
///
/// Threads: any; callbacks run on it. Memory: `world` is borrowed until `instep_close`, which also
/// frees `*out`. All else is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_host(
    game: *const InstepGame,
    world: *mut c_void,
    hosting: *const InstepHosting,
    options: *const InstepOptions,
    out: *mut *mut InstepMatch,
) -> InstepResult {
    unsafe { open((game, world), options, out, hosting_in(hosting, Role::Host)) }
}

/// Starts a match of the local players alone, without a socket.
///
/// Threads: any; callbacks run on it. Memory: as for `instep_host`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_solo(
    game: *const InstepGame,
    world: *mut c_void,
    hosting: *const InstepHosting,
    options: *const InstepOptions,
    out: *mut *mut InstepMatch,
) -> InstepResult {
    unsafe { open((game, world), options, out, hosting_in(hosting, Role::Solo)) }
}

/// Begins to join a match, or to take back the seat that was played under the same name.
/// `INSTEP_EVENT_STARTED` or `INSTEP_EVENT_FAILED` tells how that went.
///
/// Threads: any; callbacks run on it. Memory: as for `instep_host`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_join(
    game: *const InstepGame,
    world: *mut c_void,
    ticket: *const c_char,
    options: *const InstepOptions,
    out: *mut *mut InstepMatch,
) -> InstepResult {
    unsafe { open((game, world), options, out, |_, _| guest(ticket)) }
}

/// Begins to watch a match.
///
/// Threads: any; callbacks run on it. Memory: as for `instep_host`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_spectate(
    game: *const InstepGame,
    world: *mut c_void,
    ticket: *const c_char,
    options: *const InstepOptions,
    out: *mut *mut InstepMatch,
) -> InstepResult {
    unsafe {
        open((game, world), options, out, |_, options| {
            options.config.local.clear();
            guest(ticket)
        })
    }
}

/// Rolls back if a guess was wrong, and plays the ticks that are due. Call it once a frame, in the
/// lobby too. Answers 1 while the match is open, and 0 once it is time for `instep_close`.
///
/// Threads: one at a time; callbacks run on it. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_advance(handle: *mut InstepMatch) -> InstepResult {
    with_match(handle, |InstepMatch { online, world, .. }| {
        online.advance(world);
        Ok(online.is_open())
    })
}

/// The same for a program without frames: it first waits, at most `limit_ms`, for something to play.
///
/// Threads: one at a time; callbacks run on it. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_wait_and_advance(handle: *mut InstepMatch, limit_ms: u32) -> InstepResult {
    with_match(handle, |InstepMatch { online, world, .. }| {
        Ok(online.wait_and_advance_for(world, Duration::from_millis(limit_ms.into())))
    })
}

/// What became of a match. A text that does not apply is "".
#[repr(C)]
pub struct InstepSummary {
    /// `sizeof(InstepSummary)`.
    pub size: usize,
    /// How the match ended, in the game's words.
    pub outcome: *const c_char,
    /// The hash, in hex, that vouches for every tick of a finished match.
    pub hash: *const c_char,
    /// The replay's path.
    pub replay: *const c_char,
    /// The path of the last save of a match that is not over.
    pub save: *const c_char,
    /// The match was played to its end. If not, this peer left before or gave up.
    pub finished: bool,
    /// The last tick of a finished match.
    pub tick: u32,
    /// How many desyncs there were.
    pub desyncs: u32,
    /// Always 0.
    pub reserved: u32,
}
growable!(InstepSummary, first ended with reserved: u32);

impl InstepSummary {
    fn of(summary: &Summary, lent: &mut Lent) -> Self {
        let ending = summary.ending.as_ref().ok().and_then(Option::as_ref);
        let replay = summary.replay.as_ref().ok().and_then(Option::as_ref);
        let save = summary.save.as_ref().and_then(|save| save.as_ref().ok());
        Self {
            size: 0,
            outcome: lent.optional(ending.map(|ending| &ending.outcome)),
            hash: lent.optional(ending.map(|ending| ending.chain)),
            replay: replay_path(replay, lent),
            save: lent.optional(save.map(|path| path.display())),
            finished: ending.is_some(),
            tick: ending.map_or(0, |ending| ending.tick.0),
            desyncs: summary.desyncs,
            reserved: 0,
        }
    }
}

fn replay_path(replay: Option<&Saved>, lent: &mut Lent) -> *const c_char {
    match replay {
        Some(Saved::File(path)) => lent.text(path.display()),
        _ => c"".as_ptr(),
    }
}

/// Leaves the match if it still runs, and waits until the others know and the replay is saved.
/// `summary` may be null. With `INSTEP_ERROR_FAILED` the match or one of its files has failed, and
/// the summary is filled all the same.
///
/// Threads: one at a time; callbacks run on it. Memory: frees the match and gives the world back,
/// unless the error is `ARGUMENT`, `HANDLE` or `BUSY`. The summary's texts are lent until the next
/// `instep_close` on this thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_close(
    handle: *mut InstepMatch,
    summary: *mut InstepSummary,
) -> InstepResult {
    thread_local!(static LENT: RefCell<Lent> = RefCell::default());
    guard(|| {
        let form = (!summary.is_null()).then(|| unsafe { Form::new(summary) }).transpose()?;
        let (InstepMatch { online, mut world, .. }, has_stopped) = MATCHES.remove(handle)?;
        if has_stopped {
            // Dropping leaves and saves the replay without another callback.
            return Err(InstepError::Stopped.because("the match had stopped, and is now closed"));
        }
        let summary = online.close(&mut world);
        if let Some(form) = form {
            form.fill(Lent::on_thread(&LENT, |lent| InstepSummary::of(&summary, lent)));
        }
        summary.ending.map_err(failed)?;
        summary.replay.map_err(failed)?;
        summary.save.transpose().map(drop).map_err(failed)
    })
}
