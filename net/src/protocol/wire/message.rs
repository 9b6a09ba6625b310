//! What travels on streams, in the canonical encoding.
//!
//! A message is lost if its link closes, so whoever needs an answer asks again.

use std::ops::Range;
use std::sync::Arc;

use instep_sim::simulation::RawCheckpoint;
use instep_sim::{Digest, Seat, Tick};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::Batch;
use crate::protocol::lobby::{Sheet, Table};
use crate::protocol::membership::{Change, Epoch, Roster, Vote};
use crate::protocol::party::Whereabouts;
use crate::protocol::{Address, Lane, LeaveReason, Opening, Refusal, Remark, Secret};

#[derive(Serialize, Deserialize)]
pub enum Message {
    Request(Request),
    Reply(Reply),

    // How the match stands, from any player to anyone who is behind.
    /// The change that closed this epoch.
    Decided(Epoch, Change),
    /// The newest roster, from a peer that lacks the decisions that lead to it.
    Roster(Box<Roster>),
    /// The pass that fits the roster's lock.
    Pass(Secret),

    // Between the keys of members.
    /// From the voter that this seat names.
    Vote(Epoch, Seat, Vote),
    /// The sender gives up the membership that began in `since`.
    Resigned {
        epoch: Epoch,
        since: Epoch,
        reason: LeaveReason,
    },
    /// Inputs that do not fit in a datagram.
    Inputs(Epoch, Batch),
    /// "I have caught up: seat me." The epoch tells it from one of an earlier admission.
    Ready(Epoch),
    /// Asks for the states of the desync that closed this epoch.
    WantEvidence(Epoch),
    Evidence(Epoch, Arc<Evidence>),

    // Filling the gaps in a replay.
    WantHistory(Branch, Vec<Range<Tick>>),
    History(Branch, Option<ByteBuf>),

    // Between peers of any two rounds.
    Whereabouts(Whereabouts),
    Remark(Remark),
}

/// From an observer to the player that it has chosen as its source.
#[derive(Serialize, Deserialize)]
pub enum Request {
    Ask(Ask),
    /// "I have the opening with this id, and the game accepts it."
    Opened(u64),
    /// "I have seen this version of the lobby."
    Seen(u32),
    /// "I have played through the first tick, and matched your hash at the second."
    Progress(Serial, Tick, Tick),
    /// "My state differs": a prefix of its chain at each tick from this one on.
    Diverged(Serial, Tick, Vec<u32>),
    /// Its own state at the tick of the source's [`Reply::State`].
    State(Serial, RawCheckpoint),
    /// "Send me no more frames." Only the observer can know that.
    Enough,
    /// Its choices, and whether it is ready.
    Sheet(Sheet),
}

/// From a source, or from the host of a lobby.
#[derive(Serialize, Deserialize)]
pub enum Reply {
    Refused(Refusal),
    /// "Ask somebody else", with a reason that may pass, and players that the asker may not know.
    Busy(Option<Refusal>, Vec<Address>),
    Opening(Arc<Opening>),
    /// One version of the lobby.
    Lobby(u32, Box<Table>),
    /// The host's round trip to each member of that version, in milliseconds.
    Pings(Vec<Option<u16>>),
    /// The source serves this request.
    Serving(Serial, Box<Roster>),
    Snapshot(Serial, RawCheckpoint),
    /// Frames that every member holds, and a prefix of the chain at the agreed tick.
    Frames(Serial, Batch, Tick, u32),
    /// Its state at the first tick that differs, if it can still be had.
    State(Serial, Option<RawCheckpoint>),
}

impl Message {
    pub fn is_of_a_round(&self) -> bool {
        !matches!(self, Self::Whereabouts(_) | Self::Remark(_))
    }

    pub fn lane(&self) -> Lane {
        match self {
            Self::Request(Request::State(..))
            | Self::Reply(Reply::Opening(_) | Reply::Snapshot(..) | Reply::State(..))
            | Self::History(..)
            | Self::Evidence(..) => Lane::Bulk,
            _ => Lane::Control,
        }
    }
}

impl From<Request> for Message {
    fn from(request: Request) -> Self {
        Self::Request(request)
    }
}

impl From<Reply> for Message {
    fn from(reply: Reply) -> Self {
        Self::Reply(reply)
    }
}

/// Counts a peer's requests. What answers an earlier one may still be on its way, and is ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Serial(pub u32);

/// Names one history of the match. Peers on the same branch never hold different agreed ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Branch {
    pub fork: u64,
    /// The epoch that the last revival opened.
    pub revived: Epoch,
}

/// "Let me in."
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Ask {
    pub serial: Serial,
    /// How many seats; none to watch.
    pub seats: u8,
    /// So many of those are for bots.
    pub bots: u8,
    pub pass: Option<Secret>,
    /// The id of the opening that it has.
    pub opening: Option<u64>,
    /// The history that the asker has followed, if any.
    pub branch: Option<Branch>,
    /// Its tick and chain, which may save a snapshot.
    pub at: Option<(Tick, Digest)>,
}

/// One side's states after a desync.
#[derive(Debug, Serialize, Deserialize)]
pub struct Evidence {
    /// Played again up to the first bad tick, if that gave the same hash as before.
    pub rebuilt: Option<RawCheckpoint>,
    /// As it really is, where both sides have stopped.
    pub real: RawCheckpoint,
}

impl Evidence {
    /// The state to go on from, if this side's is kept.
    pub fn earliest(&self) -> &RawCheckpoint {
        self.rebuilt.as_ref().unwrap_or(&self.real)
    }
}
