//! A game as C describes it.

mod call;
mod describe;
mod input;
pub(crate) mod world;

use std::ffi::{c_char, c_void};

pub use call::*;
pub use describe::*;
pub use input::{InstepControl, InstepControlKind};

use crate::InstepBytes;
use crate::boundary::growable::growable;

/// The most seats that a match can have. A set of seats is a mask: bit `n` is seat `n`.
pub const INSTEP_MAX_SEATS: u32 = 16;
const _: () = assert!(INSTEP_MAX_SEATS == instep_sim::limits::PLAYERS as u32);

/// All that reaches a game from outside in one tick.
#[repr(C)]
pub struct InstepFrame {
    /// The size of this struct in the library's version.
    pub size: usize,
    /// One input a seat. With an `input_size`, each has that size, and an empty seat's is zeros.
    pub inputs: *const InstepBytes,
    /// One item a seat: what its player has chosen if that arrives now, or else a null `data`.
    /// It comes again whenever the player takes a seat, and may be any bytes.
    pub choices: *const InstepBytes,
    /// The tick that this frame leads to. The first is 1.
    pub tick: u32,
    /// How many seats there are.
    pub seat_count: u32,
    /// The seats that are taken again from this frame on.
    pub joined: u32,
    /// The seats that are empty from this frame on.
    pub left: u32,
    /// Nobody sees this tick, as in a rollback or a seek. Drawing and sound can be skipped, but the
    /// state must come out the same.
    pub again: bool,
}

/// How a match begins. `start` may change the last three fields, which hold the game's own.
#[repr(C)]
pub struct InstepStart {
    /// The size of this struct in the library's version.
    pub size: usize,
    /// What the host has sent. It may be any bytes.
    pub setup: InstepBytes,
    /// The seed of all the match's chance.
    pub seed: u64,
    /// How many seats there are. All count as taken; an empty one leaves in the first frame.
    pub seat_count: u32,
    /// The most seats that this setup allows.
    pub max_players: u32,
    /// So many ticks are played in `tick_seconds`.
    pub tick_rate: u32,
    /// See `tick_rate`.
    pub tick_seconds: u32,
}

/// A game: its name, its inputs and its callbacks. Only `name`, `step`, `save` and `load` are needed.
///
/// Each callback gets the `world` that was given with the game, and a `call` to answer through.
/// What it is passed is lent until it returns. It must return: no exception and no `longjmp`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct InstepGame {
    /// `sizeof(InstepGame)`.
    pub size: usize,
    /// Names the game in tickets and files.
    pub name: *const c_char,
    /// What each peer loads for itself, such as a ROM, or a fingerprint of it. Peers that differ
    /// refuse each other.
    pub content: InstepBytes,

    /// Plays one frame. It must accept any input, and may call `instep_cue`.
    pub step: Option<
        unsafe extern "C" fn(world: *mut c_void, frame: *const InstepFrame, call: *mut InstepCall),
    >,
    /// Writes the whole state, with `instep_write` or `instep_reserve`.
    pub save: Option<unsafe extern "C" fn(world: *mut c_void, call: *mut InstepCall)>,
    /// Replaces the state with one that `save` wrote. It may come from a peer or a file, so check it.
    pub load:
        Option<unsafe extern "C" fn(world: *mut c_void, state: InstepBytes, call: *mut InstepCall)>,
    /// Puts the world at tick 0. Without it, every peer must pass in the same fresh world.
    pub start: Option<
        unsafe extern "C" fn(world: *mut c_void, start: *mut InstepStart, call: *mut InstepCall),
    >,
    /// Writes the bytes to hash, such as a checksum of your own. Without it, those of `save` are
    /// hashed, so they must hold no padding and no pointers.
    pub hash: Option<unsafe extern "C" fn(world: *mut c_void, call: *mut InstepCall)>,
    /// Lists the fields of a `state` that `save` wrote, which need not be the world's, with
    /// `instep_field_int` and its like. Without it, a difference is named by its offset.
    pub describe:
        Option<unsafe extern "C" fn(world: *mut c_void, state: InstepBytes, call: *mut InstepCall)>,
    /// How the match ended, in a few words, or null while it goes on. The text is copied at once.
    pub outcome:
        Option<unsafe extern "C" fn(world: *mut c_void, call: *mut InstepCall) -> *const c_char>,
    /// Whether a request to pause is granted now. Without it, every one is.
    pub may_pause: Option<unsafe extern "C" fn(world: *mut c_void, call: *mut InstepCall) -> bool>,
    /// Writes a bot's next input for `seat`. It must not change the world. `random` is its chance.
    pub bot: Option<
        unsafe extern "C" fn(world: *mut c_void, seat: u32, random: u64, call: *mut InstepCall),
    >,

    /// The parts of an input in order, ending with a `width` of 0. They must add up to
    /// `input_size`. Without them, the kit judges each byte by how it changes.
    pub controls: *const InstepControl,
    /// Inputs are commands and not held controls, so rollback guesses that none follows.
    pub commands: bool,
    /// The bytes of every input, at most 65536. With 0, inputs may have any size, and idle is none.
    pub input_size: u32,
    /// Raise it when the same frames would play differently.
    pub rules_version: u32,
    /// Raise it when the layout of the state changes. Default 1.
    pub state_version: u32,
    /// So many ticks are played in `tick_seconds`. Default 60.
    pub tick_rate: u32,
    /// Default 1. With 60000 ticks in 1001 seconds, NTSC's rate is exact.
    pub tick_seconds: u32,
    /// The most seats that a match can have. Default 16.
    pub max_players: u32,
    /// Leave it 0.
    pub reserved: u32,
}
growable!(InstepGame, first ended with reserved: u32);
