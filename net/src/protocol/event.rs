//! What a peer tells its game.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use instep_replay::Report;
use instep_sim::{Digest, Game, Seat, Seats, Tick};
use serde::{Deserialize, Serialize};

use super::DialError;

/// Something that has happened.
pub enum Event<G: Game> {
    /// This peer plays from `tick` on, or watches if `seats` is empty. It comes again on each return.
    Started {
        /// The local players' seats, in the order of [`Config::local`](super::Config::local).
        seats: Seats,
        /// The first frame that it takes part in.
        tick: Tick,
    },
    /// A seat has a player again, from this frame on.
    Joined {
        /// Which.
        seat: Seat,
        /// The first frame with its input.
        tick: Tick,
    },
    /// A seat is empty, from this frame on.
    Left {
        /// Which.
        seat: Seat,
        /// The first frame without its input.
        tick: Tick,
        /// Why.
        reason: LeaveReason,
    },
    /// The match has been paused, or goes on.
    Paused(bool),
    /// One of the game's own events.
    Game {
        /// The frame that caused it.
        tick: Tick,
        /// The event.
        event: G::Event,
        /// Whether it really happened.
        certainty: Certainty,
    },
    /// The ticks after this one did not happen as this peer had played them.
    Rewound(Tick),
    /// The peers' states differ. They go on from the majority's, unless this keeps happening.
    Desync {
        /// The first tick that differs.
        tick: Tick,
        /// The odd ones out.
        seats: Seats,
        /// Both states, unless a peer left before it could give its own.
        report: Option<Box<Report<G>>>,
        /// Where a [`Session`](crate::Session) has saved the report, or why it could not.
        saved: Option<Result<std::path::PathBuf, String>>,
    },
    /// After a desync, play goes on from the state that was kept at this tick.
    Recovered(Tick),
    /// Too few players can be reached to go on. The peer keeps trying,
    /// and its player may [go on alone](super::Peer::go_on_alone).
    QuorumLost,
    /// Enough players can be reached again.
    QuorumRegained,
    /// The others went on without this peer, which now tries to get its seat back.
    Dropped(LeaveReason),
    /// [`Peer::addresses`](super::Peer::addresses) has changed.
    Addresses,
    /// The replay cannot be written. The match goes on.
    RecordingFailed(String),
    /// The match is over, and all players agree on it.
    Finished(Ending),
    /// The peer has given up, and closes.
    Failed(Failure),
}

/// How sure a game's event is. Without rollback all are confirmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// It follows from guessed inputs, and will be confirmed or cancelled.
    Predicted,
    /// It happened.
    Confirmed {
        /// It has been reported as predicted before.
        predicted: bool,
    },
    /// It was predicted, and did not happen.
    Cancelled,
}

impl Certainty {
    /// Whether this is the first word of the event: the moment to play its sound.
    pub fn is_new(self) -> bool {
        matches!(self, Self::Predicted | Self::Confirmed { predicted: false })
    }
}

/// How a match ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    /// The last tick.
    pub tick: Tick,
    /// The chain of all ticks' hashes.
    pub chain: Digest,
    /// The game's words.
    pub outcome: String,
}

/// Why a player lost its seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum LeaveReason {
    /// It said goodbye.
    #[error("quit")]
    Quit,
    /// Another player removed it.
    #[error("was kicked")]
    Kicked,
    /// Nothing came from it.
    #[error("fell silent")]
    Silent,
    /// Its link was alive, but it sent no input.
    #[error("held the match up")]
    Stalled,
    /// Its program was started again.
    #[error("restarted")]
    Restarted,
    /// While joining, it could not catch up.
    #[error("could not catch up")]
    TooSlow,
    /// While joining, its state differed from the players'.
    #[error("fell out of step while joining")]
    Diverged,
    /// It sent far more than a match needs.
    #[error("flooded the link")]
    Flooded,
    /// It sent what cannot be decoded.
    #[error("sent nonsense")]
    Nonsense,
    /// It sent inputs for ticks that no honest peer has reached.
    #[error("sent ticks far ahead")]
    FarAhead,
}

impl LeaveReason {
    /// Whether the player is kept out for the rest of the match.
    pub fn bans(self) -> bool {
        matches!(self, Self::Kicked | Self::Flooded | Self::Nonsense | Self::FarAhead)
    }
}

/// What two peers must have in common to play together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    /// The version of instep's protocol.
    pub protocol: u32,
    /// The game's name.
    pub game: String,
    /// The version of its rules.
    pub rules: u32,
    /// The version of its state's layout.
    pub state: u32,
}

impl Version {
    pub(super) fn of<G: Game>() -> Self {
        let game = G::NAME.into();
        Self { protocol: 1, game, rules: G::RULES_VERSION, state: G::STATE_VERSION }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { protocol, game, rules, state } = self;
        write!(f, "{} (rules {rules}, state {state}, protocol {protocol})", game.escape_debug())
    }
}

/// Why a peer gave up.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The match cannot be played as asked.
    #[error("{0}")]
    Invalid(String),
    /// No connection came about.
    #[error(transparent)]
    Unreachable(#[from] DialError),
    /// The host does not know the ticket's secret.
    #[error("the ticket is wrong: the host does not accept its secret")]
    WrongSecret,
    /// The builds differ.
    #[error("the match is {theirs}, and this program is {ours}")]
    Version {
        /// This build.
        ours: Version,
        /// The match's.
        theirs: Version,
    },
    /// A player has turned this peer away.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// This peer was cut off for longer than its patience.
    #[error("too few of the match's players could be reached for {} s", .0.as_secs())]
    CutOff(Duration),
    /// Desyncs keep coming back.
    #[error("stopped after {0} desyncs: the game is not deterministic, or the builds differ")]
    Desyncs(u8),
}

/// Why a peer was turned away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Refusal {
    /// No seat is free.
    #[error("the match is full; spectators may still join, and its players under their old names")]
    Full,
    /// No room for a spectator.
    #[error("the match has its limit of 64 spectators")]
    Crowded,
    /// It may not come back.
    #[error("removed from the match: this player {0}")]
    Banned(LeaveReason),
    /// It runs the game slower than the match does.
    #[error("this machine or its link is too slow to catch up with the match")]
    TooSlow,
    /// The host left before the start.
    #[error("the host has closed the lobby")]
    LobbyClosed,
    /// A newer process has the same key.
    #[error("this player has joined again from another process")]
    Replaced,
}

/// Why an input was not taken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InputError {
    /// There is no such item in [`Config::local`](super::Config::local).
    #[error("there is no local player {0}")]
    NoSuchPlayer(usize),
    /// It is past the limit.
    #[error("the input takes {0} bytes, and the limit is 64 KiB")]
    TooLarge(usize),
    /// Commands come faster than ticks.
    #[error("1,024 commands are waiting already, and one is played a tick")]
    QueueFull,
    /// It cannot be encoded.
    #[error(transparent)]
    Encoding(#[from] instep_sim::encoding::Error),
}

/// What a peer is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Looking for the match.
    Connecting,
    /// Waiting for the start.
    Lobby,
    /// Catching up with a running match, to take a seat.
    Joining,
    /// Seated.
    Playing,
    /// Watching.
    Spectating,
    /// Seated, with too few players in reach.
    NoQuorum,
    /// Dropped, and looking for the match again.
    Reconnecting,
    /// The match is over or this peer is leaving; the last messages are on their way.
    Closing,
    /// Nothing more will happen.
    Closed,
}

/// Events that wait for the game.
pub(super) struct Events<G: Game>(VecDeque<Event<G>>);

impl<G: Game> Events<G> {
    /// Past this, a game that never asks stops costing memory.
    const LIMIT: usize = 1 << 16;

    pub fn new() -> Self {
        Self(VecDeque::new())
    }

    pub fn push(&mut self, event: Event<G>) {
        if self.0.len() < Self::LIMIT || !matches!(event, Event::Game { .. }) {
            self.0.push_back(event);
        }
    }

    pub fn pop(&mut self) -> Option<Event<G>> {
        self.0.pop_front()
    }
}

impl<G: Game> fmt::Debug for Event<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Started { seats, tick } => write!(f, "Started({seats:?} at {tick})"),
            Self::Joined { seat, tick } => write!(f, "Joined({seat} at {tick})"),
            Self::Left { seat, tick, reason } => write!(f, "Left({seat} at {tick}, {reason:?})"),
            Self::Paused(paused) => write!(f, "Paused({paused})"),
            Self::Game { tick, event, certainty } => write!(f, "{certainty:?} {event:?} at {tick}"),
            Self::Rewound(tick) => write!(f, "Rewound({tick})"),
            Self::Desync { tick, seats, .. } => write!(f, "Desync({seats:?} at {tick})"),
            Self::Recovered(tick) => write!(f, "Recovered({tick})"),
            Self::QuorumLost => f.write_str("QuorumLost"),
            Self::QuorumRegained => f.write_str("QuorumRegained"),
            Self::Dropped(reason) => write!(f, "Dropped({reason:?})"),
            Self::Addresses => f.write_str("Addresses"),
            Self::RecordingFailed(why) => write!(f, "RecordingFailed({why})"),
            Self::Finished(ending) => write!(f, "Finished({ending:?})"),
            Self::Failed(failure) => write!(f, "Failed({failure:?})"),
        }
    }
}
