//! Where a match stands, apart from its state.

use serde::{Deserialize, Serialize};

use crate::{Digest, Frame, Seats, Start, Tick};

/// A match at one tick, without its state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// The last tick played.
    pub tick: Tick,
    /// The hash of the state.
    pub hash: Digest,
    /// Vouches for the hash of every tick up to this one.
    pub chain: Digest,
    /// The seats that have a player.
    pub seated: Seats,
    /// Whether the last frame was paused.
    pub paused: bool,
}

impl Position {
    /// Tick 0 of a match whose state has `hash`.
    pub fn first(start: &Start, hash: Digest) -> Self {
        let (chain, seated) = (Digest::default().chained(hash), Seats::first(start.seats));
        Self { tick: Tick::ZERO, hash, chain, seated, paused: false }
    }

    /// Where `frame` leads from here, given the `hash` of the state after it.
    #[allow(clippy::arithmetic_side_effects, reason = "sets of seats do not overflow")]
    pub fn after<I>(&self, frame: &Frame<I>, hash: Digest) -> Self {
        Self {
            tick: frame.tick,
            hash,
            chain: self.chain.chained(hash),
            seated: (self.seated - frame.left) | frame.joined,
            paused: frame.paused,
        }
    }
}

/// A match at one tick with its state as bytes: all that is needed to go on from there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RawCheckpoint {
    /// Where the match stands.
    pub at: Position,
    /// What [`Simulation::export`](super::Simulation::export) wrote.
    #[serde(with = "serde_bytes")]
    pub state: Vec<u8>,
}
