//! The calls that run a lobby.

use std::ffi::c_void;

use instep_net::Storage;
use instep_sim::simulation::RawBot;

use super::steering::{encoded, granted, to_seat};
use super::{InstepHosting, InstepMatch, with_match};
use crate::boundary::error::{Result, bad_argument, refused};
use crate::boundary::growable;
use crate::game::world::Game;
use crate::{InstepBytes, InstepResult};

pub(super) fn bot_of(game: &Game) -> Result<RawBot> {
    game.bot().ok_or_else(|| bad_argument("the game has no `bot`"))
}

/// Sets what a local player has chosen, such as a hero, in at most 255 bytes. The lobby shows it,
/// and `step` gets it in the first frame that the player plays.
///
/// Threads: one at a time. Memory: `data` is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_choose(
    handle: *mut InstepMatch,
    local: u32,
    data: *const c_void,
    size: usize,
) -> InstepResult {
    with_match(handle, |it| {
        let choice = unsafe { encoded(InstepBytes { data, size }, "the choice") }?;
        Ok(it.online.choose_encoded(local as usize, choice)?)
    })
}

/// Says whether the local players are ready. Any change by the host takes that back.
///
/// Threads: one at a time. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_set_ready(handle: *mut InstepMatch, ready: bool) -> InstepResult {
    with_match(handle, |it| {
        granted(it.online.set_ready(ready), "this peer is in no lobby, or its setup is on its way")
    })
}

/// For the host: starts as soon as those who are there are ready, and leaves the other seats open.
///
/// Threads: one at a time. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_start(handle: *mut InstepMatch) -> InstepResult {
    with_match(handle, |it| {
        granted(it.online.is_host(), "only the host can start the match")?;
        it.online.start();
        Ok(())
    })
}

/// For the host: offers another match in the same lobby. It cannot be one to `resume`.
///
/// Threads: one at a time. Memory: `hosting` is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_change_match(
    handle: *mut InstepMatch,
    hosting: *const InstepHosting,
) -> InstepResult {
    with_match(handle, |it| {
        let hosting = unsafe { growable::read(hosting) }?;
        // Reading a save would change the world, which the lobby's present match is using.
        if !hosting.resume.is_null() {
            return Err(bad_argument("a match can be resumed only when it is first hosted"));
        }
        let hosting = unsafe { hosting.to_hosting(&mut it.world, &Storage::Nowhere) }?;
        it.online.change_match(hosting).map_err(refused)
    })
}

/// For the host: swaps whoever is in two seats of the lobby. Either may be empty.
///
/// Threads: one at a time. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_swap_seats(
    handle: *mut InstepMatch,
    one: u32,
    other: u32,
) -> InstepResult {
    with_match(handle, |it| {
        let is_swapped = it.online.swap_seats(to_seat(one)?, to_seat(other)?);
        granted(is_swapped, "only a lobby's host can swap seats, and only those that it has")
    })
}

/// For the host: lets somebody new take a seat that is kept for a player of the saved match.
///
/// Threads: one at a time. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_open_seat(handle: *mut InstepMatch, seat: u32) -> InstepResult {
    with_match(handle, |it| {
        let is_open = it.online.open_seat(to_seat(seat)?);
        granted(is_open, "only a lobby's host can open a seat, and only one that is kept")
    })
}

/// For the host: gives a free seat of the lobby to the game's `bot`.
///
/// Threads: one at a time. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_add_bot(handle: *mut InstepMatch) -> InstepResult {
    with_match(handle, |it| {
        let is_added = it.online.add_bot(bot_of(&it.world.game)?);
        granted(is_added, "only a lobby's host can add a bot, and only to a free seat")
    })
}
