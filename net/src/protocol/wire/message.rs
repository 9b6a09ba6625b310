//! What travels on streams, in the canonical encoding.
//!
//! A message is lost if its link closes, so whoever needs an answer asks again.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use instep_sim::{Checkpoint, Digest, Frame, Game, Start, Tick, limits};
use serde::{Deserialize, Serialize};

use super::Batch;
use crate::protocol::member::Vote;
use crate::protocol::roster::{Change, Epoch, Roster};
use crate::protocol::{Address, Lane, Refusal, Speed};

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub enum Message<G: Game> {
    // From a newcomer to the player that it has chosen as its donor.
    Ask(Ask),
    /// "I have played this far." In the lobby: "I have the terms."
    Following(Tick),
    WantHistory {
        fork: u64,
        frames: Range<Tick>,
    },
    /// "Send me no more frames." Only the observer can know that.
    Enough,

    // From a donor.
    Refused(Refusal),
    /// "Ask somebody else", with the players that the asker may not know of.
    Busy(Vec<Address>),
    Welcome(Arc<Terms<G>>),
    /// The lobby as it stands, with the host's round trip to each member.
    Lobby(Roster, Vec<Option<Duration>>),
    Players(Roster),
    Snapshot(Serial, Checkpoint<G>),
    /// Agreed frames, and the chain after the last.
    Frames(Serial, Vec<Frame<G::Input>>, Digest),
    History(Option<Vec<u8>>),
    /// "You are a member": the roster of the epoch that made it one.
    Enter(Roster),

    // Between members.
    /// Inputs that do not fit in a datagram.
    Inputs(Epoch, Batch),
    Vote(Epoch, Vote),
    /// The change that closed this epoch.
    Decided(Epoch, Change),
    /// "You were removed after this epoch", from a member that no longer has the decision.
    Removed(Epoch),
    /// "I have caught up: seat me." The epoch tells it from one of an earlier admission.
    Ready(Epoch),
    WantEvidence(Epoch),
    Evidence(Epoch, Evidence<G>),
}

impl<G: Game> Message<G> {
    pub fn lane(&self) -> Lane {
        match self {
            Self::Welcome(_)
            | Self::Snapshot(..)
            | Self::Frames(..)
            | Self::History(_)
            | Self::Evidence(..) => Lane::Bulk,
            _ => Lane::Control,
        }
    }
}

/// Counts a peer's requests. What answers an earlier one may still be on its way, and is ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Serial(pub u32);

/// "Let me in."
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Ask {
    pub serial: Serial,
    /// How many seats; none to watch.
    pub seats: u8,
    pub has_terms: bool,
    /// The [fork](Epoch::fork) that the asker has been in, if any.
    pub fork: Option<u64>,
    /// Its tick and chain, which may save a snapshot.
    pub at: Option<(Tick, Digest)>,
}

/// What the host has fixed for the whole match.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Terms<G: Game> {
    pub setup: Arc<G::Setup>,
    pub start: Start,
    /// Where a resumed match begins.
    pub origin: Option<Checkpoint<G>>,
    pub max_ticks: Option<Tick>,
    pub speed: Speed,
}

impl<G: Game> Terms<G> {
    /// The tick before the first frame.
    pub fn origin_tick(&self) -> Tick {
        self.origin.as_ref().map_or(Tick::ZERO, |origin| origin.tick)
    }

    /// Ticks a real second, or `None` for as many as possible.
    pub fn ticks_per_second(&self) -> Option<f64> {
        let Speed::Times(times) = self.speed else { return None };
        let rate = G::tick_rate(&self.setup);
        Some(times * f64::from(rate.ticks.get()) / f64::from(rate.seconds.get()))
    }

    pub fn check(&self) -> Result<(), String> {
        G::check_setup(&self.setup)?;
        let (seats, most) = (self.start.seats, G::max_players(&self.setup).min(limits::PLAYERS));
        if !(1..=most).contains(&seats) {
            return Err(format!("{} is for 1 to {most} players, not {seats}", G::NAME));
        }
        match self.speed {
            Speed::Times(times) if !(0.001..=1000.0).contains(&times) => {
                Err(format!("the speed must be from 0.001 to 1000, not {times}"))
            }
            _ => Ok(()),
        }
    }
}

/// One side's states after a desync.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Evidence<G: Game> {
    /// Played again up to the first bad tick, if that gave the same hash as before.
    pub rebuilt: Option<Checkpoint<G>>,
    /// As it really is, where both sides have stopped.
    pub real: Checkpoint<G>,
}

impl<G: Game> Clone for Evidence<G> {
    fn clone(&self) -> Self {
        Self { rebuilt: self.rebuilt.clone(), real: self.real.clone() }
    }
}
