//! Inputs, talk, and the other calls that steer a running match.

use std::ffi::{c_char, c_void};

use instep_net::protocol::MAX_DELAY;
use instep_net::{Delay, InputError};
use instep_sim::{Encoded, Seat, limits};

use super::{InstepMatch, with_match};
use crate::boundary::arguments::{self, at_most};
use crate::boundary::error::{Error, Result, bad_argument, refused};
use crate::{InstepBytes, InstepResult};

impl From<InputError> for Error {
    fn from(error: InputError) -> Self {
        match error {
            InputError::NoSuchPlayer(_) | InputError::TooWordy(_) => bad_argument(error),
            _ => refused(error),
        }
    }
}

/// For the calls that the kit answers with a flag.
pub(super) fn granted(is_granted: bool, why_not: &str) -> Result {
    if is_granted { Ok(()) } else { Err(refused(why_not)) }
}

pub(super) fn to_seat(seat: u32) -> Result<Seat> {
    at_most(limits::PLAYERS - 1, seat, "the seat").map(Seat)
}

pub(super) unsafe fn encoded(bytes: InstepBytes, what: &str) -> Result<Encoded> {
    Ok(Encoded(unsafe { bytes.get(what, limits::CHOICE_BYTES) }?.into()))
}

impl InstepMatch {
    unsafe fn input(&self, input: InstepBytes) -> Result<Vec<u8>> {
        self.world.game.inputs.check(input.size)?;
        Ok(unsafe { input.get("the input", limits::INPUT_BYTES) }?.into())
    }
}

/// Sets held controls, to be played every tick until they are set again. A press that ends before
/// the next tick is still played. `local` counts the players at this machine from 0.
///
/// Threads: one at a time. Memory: `data` is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_hold(
    handle: *mut InstepMatch,
    local: u32,
    data: *const c_void,
    size: usize,
) -> InstepResult {
    with_match(handle, |it| {
        let input = unsafe { it.input(InstepBytes { data, size }) }?;
        Ok(it.online.hold(local as usize, input)?)
    })
}

/// Gives a command. It is played once, or comes back in `INSTEP_EVENT_UNPLAYED`.
///
/// Threads: one at a time. Memory: `data` is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_send(
    handle: *mut InstepMatch,
    local: u32,
    data: *const c_void,
    size: usize,
) -> InstepResult {
    with_match(handle, |it| {
        let input = unsafe { it.input(InstepBytes { data, size }) }?;
        Ok(it.online.send(local as usize, input)?)
    })
}

/// Sends a line of at most 300 characters to everyone, this peer included, as `INSTEP_EVENT_CHAT`.
///
/// Threads: one at a time. Memory: `text` is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_chat(
    handle: *mut InstepMatch,
    text: *const c_char,
) -> InstepResult {
    with_match(handle, |it| Ok(it.online.chat(unsafe { arguments::text(text, "the text") }?)?))
}

/// Sends at most 255 bytes to everyone as `INSTEP_EVENT_SIGNAL`, such as a ping on the map. They are
/// no part of the match, and must not change the world.
///
/// Threads: one at a time. Memory: `data` is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_signal(
    handle: *mut InstepMatch,
    local: u32,
    data: *const c_void,
    size: usize,
) -> InstepResult {
    with_match(handle, |it| {
        let signal = unsafe { encoded(InstepBytes { data, size }, "the signal") }?;
        Ok(it.online.signal_encoded(local as usize, signal)?)
    })
}

/// Asks to pause the match, or to go on.
///
/// Threads: one at a time. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_pause(handle: *mut InstepMatch, paused: bool) -> InstepResult {
    with_match(handle, |it| {
        it.online.pause(paused);
        Ok(())
    })
}

/// Fixes the input delay at so many `ticks`, at most 120. Below 0, it tunes itself.
///
/// Threads: one at a time. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_set_delay(handle: *mut InstepMatch, ticks: i32) -> InstepResult {
    with_match(handle, |it| {
        it.online.set_delay(match u32::try_from(ticks) {
            Ok(ticks) => Delay::Fixed(at_most(MAX_DELAY as u8, ticks, "the delay")?.into()),
            Err(_) => Delay::Auto,
        });
        Ok(())
    })
}

/// Asks that the match run at so many `times` its tick rate, from 0.1 to 1000.
///
/// Threads: one at a time. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_set_speed(handle: *mut InstepMatch, times: f64) -> InstepResult {
    with_match(handle, |it| Ok(it.online.set_speed(times)?))
}

/// Saves the match now: to `path`, or with null where it is saved every minute.
/// `INSTEP_EVENT_SAVED` or `INSTEP_EVENT_SAVE_FAILED` follows.
///
/// Threads: one at a time. Memory: `path` is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_save(
    handle: *mut InstepMatch,
    path: *const c_char,
) -> InstepResult {
    with_match(handle, |it| {
        it.online.save(unsafe { arguments::optional_path(path, "the path") }?);
        Ok(())
    })
}

/// For the host: removes the player of `seat` for the rest of the match, or a bot from the lobby.
///
/// Threads: one at a time. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_kick(handle: *mut InstepMatch, seat: u32) -> InstepResult {
    with_match(handle, |it| {
        granted(it.online.kick(to_seat(seat)?), "only the host can kick, and only another's seat")
    })
}

/// After `INSTEP_EVENT_QUORUM_LOST`: gives the others up, and plays on as a fork of the match.
///
/// Threads: one at a time. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_go_on_alone(handle: *mut InstepMatch) -> InstepResult {
    with_match(handle, |it| {
        it.online.go_on_alone();
        Ok(())
    })
}

/// After `INSTEP_EVENT_FORKED`: leaves this side's match, and joins the other's.
///
/// Threads: one at a time. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_join_fork(handle: *mut InstepMatch) -> InstepResult {
    with_match(handle, |it| granted(it.online.join_fork(), "no other fork has been heard of"))
}

/// Begins to say goodbye. Go on advancing until the match is not open, and closing will not wait.
///
/// Threads: one at a time. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_leave(handle: *mut InstepMatch) -> InstepResult {
    with_match(handle, |it| {
        it.online.leave();
        Ok(())
    })
}
