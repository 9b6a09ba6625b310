//! How matches, seats and peers end, and what a peer is doing until then.

use std::fmt;
use std::time::Duration;

use instep_sim::{Digest, Identity, Tick, limits};
use serde::{Deserialize, Serialize};

use super::DialError;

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
    /// The host removed it.
    #[error("was kicked")]
    Kicked,
    /// Nothing came from it.
    #[error("fell silent")]
    Silent,
    /// Its link was alive, but it sent no input.
    #[error("held the match up")]
    Stalled,
    /// Its program was started again, or it lost its place and joins anew.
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
    pub(super) fn of(game: &Identity) -> Self {
        Self { protocol: 3, game: game.name.clone(), rules: game.rules, state: game.state }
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
#[non_exhaustive]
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
    /// The builds are the same, and what they have loaded is not.
    #[error(
        "the match's players have other content than this machine: \
         the maps or assets that the game loads for itself differ"
    )]
    Content,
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
#[non_exhaustive]
pub enum Refusal {
    /// No seat is free.
    #[error("the match is full; spectators may still join, and its players under their old names")]
    Full,
    /// No room for a spectator.
    #[error("no player has room for another spectator: each serves 64, and fewer on a narrow link")]
    Crowded,
    /// It may not come back.
    #[error("removed from the match: this player {0}")]
    Banned(LeaveReason),
    /// Its ticket is from before a kick.
    #[error("the ticket is no longer valid, because a player was kicked: ask for a new one")]
    OldTicket,
    /// It runs the game slower than the match does.
    #[error("this machine or its link is too slow to catch up with the match")]
    TooSlow,
    /// The host left before the start.
    #[error("the host has closed the lobby")]
    LobbyClosed,
    /// A newer process has the same key.
    #[error("this player has joined again from another process")]
    Replaced,
    /// The free seats wait for the players of a saved match.
    #[error(
        "the free seats are kept for the saved match's players: join under the name that you had, or ask the host to give you a seat"
    )]
    Reserved,
    /// It has asked for a seat with a ticket for watching.
    #[error("this ticket is for watching only")]
    WatchOnly,
    /// The others have finished the match, and gone on to another.
    #[error("the match has ended while this player was away")]
    MatchOver,
}

/// Why an input was not taken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// There is no such item in [`Config::local`](crate::Config::local).
    #[error("there is no local player {0}")]
    NoSuchPlayer(usize),
    /// It is past the limit.
    #[error("the input takes {0} bytes, and the limit is 64 KiB")]
    TooLarge(usize),
    /// A choice or a signal is past the limit.
    #[error("it takes {0} bytes, and the limit is {most}", most = limits::CHOICE_BYTES)]
    TooLong(usize),
    /// A line of chat is past the limit.
    #[error("it has {0} characters, and the limit is {most}", most = limits::CHAT_CHARS)]
    TooWordy(usize),
    /// Chat and signals come too fast.
    #[error("the limit is ten messages at once, and then two a second")]
    TooOften,
    /// The match's speed cannot be changed so.
    #[error("{0}")]
    Speed(&'static str),
    /// Commands come faster than ticks.
    #[error("1,024 commands are waiting already, and one is played a tick")]
    QueueFull,
    /// The match is over for this peer.
    #[error("the session has closed")]
    Closed,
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
