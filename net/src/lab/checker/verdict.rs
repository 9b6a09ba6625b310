//! What the checker says of a match.

use std::fmt;
use std::time::Duration;

use instep_replay::Replay;
use instep_sim::Frame;

use crate::lab::Node;
use crate::{Ending, Raw, Types};

/// The protocol has broken a promise.
#[derive(Clone, PartialEq, Eq)]
pub struct Violation {
    /// The seed of the lab.
    pub seed: u64,
    /// Which promise, and how.
    pub what: String,
    /// All that was done to the peers and all that they reported, a line each, then how they stand.
    pub story: Vec<String>,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "seed {}: {}", self.seed, self.what)
    }
}

/// Tells the story too, since this is what a failing test prints.
impl fmt::Debug for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}\n{}", self.story.join("\n"))
    }
}

impl std::error::Error for Violation {}

/// How a match stands once its faults have healed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Settled {
    /// Everyone who can be has been back in it since so long after the healing.
    Playing(Duration),
    /// It ended before that could be seen.
    Ended,
    /// The running players that can find each other are no quorum, and each says so.
    NoQuorum,
}

/// Why no design could have brought a running process to the end of its match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Absence {
    /// The match ended before it could be back.
    MatchEnded,
    /// It was kicked, and was told so.
    Kicked,
    /// Its ticket was from before a kick, and it was told so.
    OldTicket,
    /// No quorum is running.
    NoQuorum,
    /// It knows no present address of a running player, and none that keeps a seat for it has its own.
    NoAddress,
}

/// A match that the checker has passed.
#[non_exhaustive]
pub struct Verdict<T: Types> {
    /// How it stood after the healing.
    pub settled: Settled,
    /// The end that all finishers agree on. `None` if the match lost its quorum for good.
    pub ending: Option<Ending>,
    /// Why there is no end.
    pub standstill: Option<Absence>,
    /// The nodes that reached the end.
    pub finishers: Vec<Node>,
    /// The nodes that were meant to, and could not.
    pub absent: Vec<(Node, Absence)>,
    /// The true history.
    pub frames: Vec<Frame<T::Input>>,
    /// How many commands were followed from their player into that history.
    pub commands: usize,
    /// How many were handed back instead.
    pub handed_back: usize,
    /// How many presses of held controls were followed.
    pub presses: usize,
    /// How many predicted events were followed.
    pub predictions: usize,
    /// How often somebody had played ticks that turned out void.
    pub void_branches: u32,
    /// How often the match was revived from an agreed tick.
    pub revivals: usize,
    /// The verified replay of each finisher.
    pub replays: Vec<(Node, Replay)>,
}

impl<T: Types> Verdict<T> {
    pub(in crate::lab) fn from_raw(raw: Verdict<Raw>) -> Self {
        let typed = |frame: &Frame<Vec<u8>>| {
            frame.with_inputs(frame.inputs.iter().map(|input| T::input(input)).collect())
        };
        Self {
            frames: raw.frames.iter().map(typed).collect(),
            settled: raw.settled,
            ending: raw.ending,
            standstill: raw.standstill,
            finishers: raw.finishers,
            absent: raw.absent,
            commands: raw.commands,
            handed_back: raw.handed_back,
            presses: raw.presses,
            predictions: raw.predictions,
            void_branches: raw.void_branches,
            revivals: raw.revivals,
            replays: raw.replays,
        }
    }
}
