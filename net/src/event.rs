//! What a peer tells its game.

use std::fmt;

use instep_replay::Saved;
use instep_sim::{Encoded, Seat, Seats, Tick};

use crate::protocol::{
    Content, DialError, Ending, Failure, LeaveReason, Notice, Remark, Speed, Unplayed,
};
use crate::{Raw, Types};

/// Something that has happened.
#[non_exhaustive]
pub enum Event<T: Types> {
    /// This peer plays from `tick` on, or watches if `seats` is empty. It comes again on each return.
    Started {
        /// The local players' seats. [`Client::seat_of`](crate::Client::seat_of) says which is whose.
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
    /// The match runs at another speed.
    Speed {
        /// The last tick at the old speed, which is the same for all.
        tick: Tick,
        /// The new speed.
        speed: Speed,
    },
    /// A player has written a line, perhaps this one.
    Chat {
        /// Its seat, if it has one just now.
        seat: Option<Seat>,
        /// Its name.
        name: String,
        /// One line, without control characters.
        text: String,
    },
    /// A player has sent a [signal](crate::Client::signal), perhaps this one.
    Signal {
        /// Its seat.
        seat: Seat,
        /// The game's value.
        signal: Encoded,
    },
    /// The lobby has another setup, seed or number of seats.
    SetupChanged,
    /// The host's [change](crate::Client::change_match) cannot be played, so the lobby stays as it was.
    SetupRefused(String),
    /// The match has been saved to this file, or could not be.
    Saved(Result<std::path::PathBuf, String>),
    /// With [`Config::rematches`](crate::Config::rematches): the match is put away, and this peer is on
    /// its way to the next lobby.
    BackInLobby {
        /// The match's replay, if there is one.
        replay: Option<Saved>,
    },
    /// One of the game's own events.
    Game {
        /// The frame that caused it.
        tick: Tick,
        /// The event.
        event: T::Cue,
        /// Whether it really happened.
        certainty: Certainty,
    },
    /// So many of the game's own events, lines of chat or signals were dropped here, because 65,536 were waiting.
    Missed(u64),
    /// The peer closes, and this command has not been played. Each command is played once, or
    /// comes back in this event.
    Unplayed {
        /// Whose it is, counting the local players from 0.
        local: usize,
        /// The command.
        command: T::Input,
        /// It had been sent when this peer lost the match, so the others may have played it.
        maybe_played: bool,
    },
    /// The ticks after this one did not happen as this peer had played them.
    Rewound(Tick),
    /// The peers' states differ. They go on from the majority's, unless this keeps happening.
    Desync {
        /// The first tick that differs.
        tick: Tick,
        /// The odd ones out. With none, it is a spectator or a late joiner, who starts again.
        seats: Seats,
        /// Both states, unless a peer left before it could give its own.
        report: Option<Box<T::Report>>,
        /// Where the report has been saved, or why it could not be.
        saved: Option<Result<std::path::PathBuf, String>>,
    },
    /// After a desync, play goes on from the state that was kept at this tick.
    Recovered(Tick),
    /// Too few players can be reached to go on. The peer keeps trying,
    /// and its player may [go on alone](crate::Client::go_on_alone).
    QuorumLost,
    /// Enough players can be reached again.
    QuorumRegained,
    /// The others went on without this peer, which now tries to get its seat back.
    Dropped(LeaveReason),
    /// Nobody can be reached so far. The peer keeps trying for its patience.
    Waiting(DialError),
    /// Players of this match go on in another fork, since one side went on alone.
    /// This peer may [join them](crate::Client::join_fork), or they may join it.
    Forked,
    /// After a kick, older tickets admit no new player. [`Client::ticket`](crate::Client::ticket)
    /// has the new one.
    TicketChanged,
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

impl Event<Raw> {
    /// Whether any number of its kind can come, so that a game which takes no events misses some.
    pub(crate) fn can_be_missed(&self) -> bool {
        matches!(self, Self::Game { .. } | Self::Chat { .. } | Self::Signal { .. })
    }
    pub(crate) fn of(notice: Notice) -> Option<Self> {
        Some(match notice {
            Notice::Started(placement, tick) => Self::Started { seats: placement.seats, tick },
            Notice::Remark(Remark { seat, name, content: Content::Text(text), .. }) => {
                Self::Chat { seat, name, text }
            }
            Notice::Remark(Remark { seat, content: Content::Signal(signal), .. }) => {
                Self::Signal { seat: seat?, signal }
            }
            Notice::SetupRefused(why) => Self::SetupRefused(why),
            Notice::Saved(file) => Self::Saved(file),
            Notice::Waiting(error) => Self::Waiting(error),
            Notice::QuorumLost => Self::QuorumLost,
            Notice::QuorumRegained => Self::QuorumRegained,
            Notice::Dropped(reason) => Self::Dropped(reason),
            Notice::Forked => Self::Forked,
            Notice::TicketChanged => Self::TicketChanged,
            Notice::Unplayed(Unplayed { local, command, maybe_played }) => {
                Self::Unplayed { local, command, maybe_played }
            }
            Notice::Finished(ending) => Self::Finished(ending),
            Notice::Failed(failure) => Self::Failed(failure),
            Notice::Closed => return None,
        })
    }
}

impl<T: Types> Event<T> {
    /// `event` in a game's own types. A cue of another type counts as missed.
    pub fn from_raw(event: Event<Raw>) -> Self {
        match event {
            Event::Started { seats, tick } => Self::Started { seats, tick },
            Event::Joined { seat, tick } => Self::Joined { seat, tick },
            Event::Left { seat, tick, reason } => Self::Left { seat, tick, reason },
            Event::Paused(paused) => Self::Paused(paused),
            Event::Speed { tick, speed } => Self::Speed { tick, speed },
            Event::Chat { seat, name, text } => Self::Chat { seat, name, text },
            Event::Signal { seat, signal } => Self::Signal { seat, signal },
            Event::SetupChanged => Self::SetupChanged,
            Event::SetupRefused(why) => Self::SetupRefused(why),
            Event::Saved(file) => Self::Saved(file),
            Event::BackInLobby { replay } => Self::BackInLobby { replay },
            Event::Game { tick, event, certainty } => {
                T::cue(event).map_or(Self::Missed(1), |event| Self::Game { tick, event, certainty })
            }
            Event::Missed(count) => Self::Missed(count),
            Event::Unplayed { local, command, maybe_played } => {
                Self::Unplayed { local, command: T::input(&command), maybe_played }
            }
            Event::Rewound(tick) => Self::Rewound(tick),
            Event::Desync { tick, seats, report, saved } => Self::Desync {
                tick,
                seats,
                report: report.and_then(|it| T::report(*it)).map(Box::new),
                saved,
            },
            Event::Recovered(tick) => Self::Recovered(tick),
            Event::QuorumLost => Self::QuorumLost,
            Event::QuorumRegained => Self::QuorumRegained,
            Event::Dropped(reason) => Self::Dropped(reason),
            Event::Waiting(error) => Self::Waiting(error),
            Event::Forked => Self::Forked,
            Event::TicketChanged => Self::TicketChanged,
            Event::RecordingFailed(why) => Self::RecordingFailed(why),
            Event::Finished(ending) => Self::Finished(ending),
            Event::Failed(failure) => Self::Failed(failure),
        }
    }
}

impl<T: Types> fmt::Debug for Event<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Started { seats, tick } => write!(f, "Started({seats:?} at {tick})"),
            Self::Joined { seat, tick } => write!(f, "Joined({seat} at {tick})"),
            Self::Left { seat, tick, reason } => write!(f, "Left({seat} at {tick}, {reason:?})"),
            Self::Paused(paused) => write!(f, "Paused({paused})"),
            Self::Speed { tick, speed } => write!(f, "Speed({speed:?} after {tick})"),
            Self::Chat { name, text, .. } => write!(f, "Chat({name}: {text})"),
            Self::Signal { seat, signal } => write!(f, "Signal({seat}: {signal:?})"),
            Self::SetupChanged => f.write_str("SetupChanged"),
            Self::SetupRefused(why) => write!(f, "SetupRefused({why})"),
            Self::Saved(file) => write!(f, "Saved({file:?})"),
            Self::BackInLobby { .. } => f.write_str("BackInLobby"),
            Self::Game { tick, event, certainty } => write!(f, "{certainty:?} {event:?} at {tick}"),
            Self::Rewound(tick) => write!(f, "Rewound({tick})"),
            Self::Desync { tick, seats, .. } => write!(f, "Desync({seats:?} at {tick})"),
            Self::Recovered(tick) => write!(f, "Recovered({tick})"),
            Self::QuorumLost => f.write_str("QuorumLost"),
            Self::QuorumRegained => f.write_str("QuorumRegained"),
            Self::Dropped(reason) => write!(f, "Dropped({reason:?})"),
            Self::Missed(count) => write!(f, "Missed({count})"),
            Self::Unplayed { local, maybe_played, .. } => {
                write!(f, "Unplayed(of {local}, maybe played: {maybe_played})")
            }
            Self::Waiting(error) => write!(f, "Waiting({error:?})"),
            Self::Forked => f.write_str("Forked"),
            Self::TicketChanged => f.write_str("TicketChanged"),
            Self::RecordingFailed(why) => write!(f, "RecordingFailed({why})"),
            Self::Finished(ending) => write!(f, "Finished({ending:?})"),
            Self::Failed(failure) => write!(f, "Failed({failure:?})"),
        }
    }
}
