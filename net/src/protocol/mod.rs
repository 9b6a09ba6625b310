//! The lockstep peer, without I/O: a [`Peer`] takes the time and what has arrived as arguments,
//! and is drained for what to send and what has happened.
//!
//! | Part | Its job |
//! |---|---|
//! | `peer`, `dispatch`, `lifecycle` | The calls of the game and of the transport, and the way through a match |
//! | `switchboard` | Links: dialling, greeting, framing and limits |
//! | `lobby` | The host, before the start |
//! | `member` | Playing: inputs, clocks, ballots, rollback and desyncs |
//! | `observe` | Spectating and catching up |
//! | `timeline`, `roster`, `controls` | The confirmed match, who is in it, and the local inputs |
//! | `wire` | The bytes |

mod config;
mod context;
mod controls;
mod dispatch;
mod event;
mod lifecycle;
mod link;
mod lobby;
mod member;
mod observe;
mod peer;
mod roster;
mod stats;
mod switchboard;
mod timeline;
mod wire;

pub use config::{Config, Delay, Hosting, MAX_DELAY, MAX_PREDICTION, OnTick, Speed};
pub use event::{
    Certainty, Ending, Event, Failure, InputError, LeaveReason, Phase, Refusal, Version,
};
pub use link::{
    Address, DialError, Identity, Key, Lane, LinkId, MAX_DATAGRAM_BYTES, Route, Secret, Time,
    Transmit,
};
pub use peer::Peer;
pub use stats::{PeerStats, Player, Presence, Stats, Trouble};

/// One update plays at most so many ticks, and keeps the rest for the next.
const TICKS_PER_UPDATE: u32 = 8;
/// The match stops at this many desyncs.
const DESYNCS: u8 = 4;
