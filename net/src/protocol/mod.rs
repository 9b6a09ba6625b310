//! The protocol: it agrees on frames and members, keeps the clock and the delay, compares hashes
//! and moves snapshots.
//!
//! It does no I/O, reads no clock and runs no game code. Inputs, setups and states are bytes to it.
//! A [`Peer`] is given the time and what has arrived, and is drained for what to send, what to store
//! and what to [play](crate::playing).
//!
//! | Part | Its job |
//! |---|---|
//! | `peer`, `playback`, `dispatch` | The calls from outside, and which part each message is for |
//! | `standing`, `search`, `exit` | The way into a match, back into it, and out |
//! | `connections` | Links: dialling, greeting, framing, forwarding and limits |
//! | `lobby` | Seats, choices and ready flags before the start |
//! | `party`, `chat` | The way from one match to the next, and what players say to each other |
//! | `membership` | The roster, the failure detector and consensus |
//! | `participation`, `lockstep` | A member's inputs, clock, hashes and desync recovery |
//! | `observe` | Spectating and catching up |
//! | `replica`, `controls`, `tasks` | The log of frames, the local inputs, and work for the game |
//! | `wire`, `stream`, `inputs`, `memory` | The bytes |

mod chat;
mod connections;
mod controls;
mod dispatch;
mod exit;
mod inputs;
mod link;
mod lobby;
mod lockstep;
mod membership;
mod memory;
mod observe;
mod outcome;
mod participation;
mod parts;
mod party;
mod peer;
mod playback;
mod replica;
mod search;
mod settings;
mod standing;
mod stats;
mod stream;
mod tasks;
mod wire;

pub(crate) use chat::{Content, Remark};
pub(crate) use controls::{BotTurn, Unplayed};
pub(crate) use inputs::Inputs;
pub use link::{
    Address, Credentials, DialError, Invitation, Key, Lane, LinkEvent, LinkId, MAX_DATAGRAM_BYTES,
    Route, Secret, Time, Transmit,
};
pub use lobby::LobbyCalls;
pub(crate) use lobby::{Placement, Plan};
pub(crate) use membership::Dispute;
pub use outcome::{Ending, Failure, InputError, LeaveReason, Phase, Refusal, Version};
#[cfg(feature = "lab")]
pub(crate) use party::Round;
pub(crate) use party::short_hash;
pub use peer::Peer;
pub use settings::{Delay, MAX_DELAY, MAX_PREDICTION, Speed};
pub(crate) use settings::{Opening, Settings, Timing};
pub use stats::{Decision, PeerStats, Player, Presence, Stats, Trouble};
pub(crate) use tasks::{Move, Notice, Outcome, Outlook, Progress, Task};
pub(crate) use wire::Evidence;

/// The match stops at this many desyncs.
const DESYNCS: u8 = 4;
