//! The kit's events, as one flat struct.

use std::ffi::c_char;

use instep_net::{Certainty, Event, Raw};
use instep_sim::{Seat, Seats, Tick};

use super::status::times;
use super::{InstepMatch, replay_path, with_match};
use crate::boundary::growable::{Form, Growable, growable};
use crate::boundary::lent::Lent;
use crate::game::world::cue_bytes;
use crate::{InstepBytes, InstepResult};

/// What has happened, and which fields of `InstepEvent` say more. Skip a kind that you do not know.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum InstepEventKind {
    /// No event was waiting.
    None = 0,
    /// This peer plays in `seats` from `tick` on, or watches. It comes again after each return.
    Started = 1,
    /// `seat` has a player again from `tick` on.
    Joined = 2,
    /// `seat` is empty from `tick` on. `text` says why, such as "fell silent".
    Left = 3,
    /// The match has been paused.
    Paused = 4,
    /// The match goes on after a pause.
    Resumed = 5,
    /// The match runs at `speed` after `tick`.
    Speed = 6,
    /// The player `name`, in `seat` if it has one, has written `text`.
    Chat = 7,
    /// `seat` has sent the signal `data`.
    Signal = 8,
    /// The lobby has another setup, seed or number of seats.
    SetupChanged = 9,
    /// The host's change cannot be played, for the reason `text`.
    SetupRefused = 10,
    /// The match has been saved to `path`.
    Saved = 11,
    /// The match could not be saved, for the reason `text`.
    SaveFailed = 12,
    /// This peer is on its way to the next lobby. `path` is the last match's replay.
    BackInLobby = 13,
    /// `step` gave the cue `data` at `tick`. Each cue comes once so: play its sound now.
    Cue = 14,
    /// The cue `data` of `tick`, which came as `uncertain`, has happened.
    CueConfirmed = 15,
    /// The cue `data` of `tick` was predicted, and did not happen.
    CueCancelled = 16,
    /// `count` cues, lines or signals were dropped, because 65,536 were waiting.
    Missed = 17,
    /// The command `data` of the player `local` was not played; if `uncertain`, it may have been.
    Unplayed = 18,
    /// The ticks after `tick` did not happen as this peer had played them.
    Rewound = 19,
    /// The states of `seats` differ from `tick` on. `text` names the place, and `path` the report.
    Desync = 20,
    /// After a desync, play goes on from the state that was kept at `tick`.
    Recovered = 21,
    /// Too few players can be reached to go on.
    QuorumLost = 22,
    /// Enough players can be reached again.
    QuorumRegained = 23,
    /// The others went on without this peer, for the reason `text`. It now joins again.
    Dropped = 24,
    /// Nobody answers yet, for the reason `text`.
    Waiting = 25,
    /// Some players go on in another fork of the match.
    Forked = 26,
    /// There has been a kick, so show the new ticket.
    TicketChanged = 27,
    /// The replay cannot be written, for the reason `text`. The match goes on.
    RecordingFailed = 28,
    /// The match ended at `tick` with the outcome `text`.
    Finished = 29,
    /// This peer has given up, for the reason `text`.
    Failed = 30,
}

/// Something that has happened. Fields that its kind does not name are 0, "" or, for `seat`, -1.
#[repr(C)]
pub struct InstepEvent {
    /// `sizeof(InstepEvent)`.
    pub size: usize,
    /// Words for the player.
    pub text: *const c_char,
    /// A player's name.
    pub name: *const c_char,
    /// A file.
    pub path: *const c_char,
    /// The game's own bytes.
    pub data: InstepBytes,
    /// A multiple of the tick rate.
    pub speed: f64,
    /// How many.
    pub count: u64,
    /// A cue follows from guessed inputs, and will be confirmed or cancelled.
    pub uncertain: bool,
    /// What has happened.
    pub kind: InstepEventKind,
    /// When.
    pub tick: u32,
    /// One seat.
    pub seat: i32,
    /// A set of seats.
    pub seats: u32,
    /// A player at this machine.
    pub local: u32,
}
growable!(InstepEvent, first ended with local: u32);

impl InstepEventKind {
    fn event(self) -> InstepEvent {
        let empty = c"".as_ptr();
        let (text, name, path) = (empty, empty, empty);
        InstepEvent { kind: self, text, name, path, seat: -1, ..InstepEvent::zeroed() }
    }

    fn at(self, tick: Tick) -> InstepEvent {
        InstepEvent { tick: tick.0, ..self.event() }
    }

    fn saying(self, text: *const c_char) -> InstepEvent {
        InstepEvent { text, ..self.event() }
    }
}

impl InstepEvent {
    fn of_seat(self, seat: Option<Seat>) -> Self {
        Self { seat: seat.map_or(-1, |seat| seat.0.into()), ..self }
    }

    fn of_seats(self, seats: Seats) -> Self {
        Self { seats: seats.0.into(), ..self }
    }

    fn cue(tick: Tick, data: InstepBytes, certainty: Certainty) -> Self {
        let kind = match certainty {
            Certainty::Cancelled => InstepEventKind::CueCancelled,
            _ if certainty.is_new() => InstepEventKind::Cue,
            _ => InstepEventKind::CueConfirmed,
        };
        Self { data, uncertain: certainty == Certainty::Predicted, ..kind.at(tick) }
    }

    /// `None` for an event that is newer than this interface.
    fn of(event: Event<Raw>, lent: &mut Lent) -> Option<Self> {
        use InstepEventKind as Kind;
        Some(match event {
            Event::Started { seats, tick } => Kind::Started.at(tick).of_seats(seats),
            Event::Joined { seat, tick } => Kind::Joined.at(tick).of_seat(Some(seat)),
            Event::Left { seat, tick, reason } => {
                Self { text: lent.text(reason), ..Kind::Left.at(tick).of_seat(Some(seat)) }
            }
            Event::Paused(true) => Kind::Paused.event(),
            Event::Paused(false) => Kind::Resumed.event(),
            Event::Speed { tick, speed } => Self { speed: times(speed), ..Kind::Speed.at(tick) },
            Event::Chat { seat, name, text } => {
                Self { name: lent.text(name), ..Kind::Chat.saying(lent.text(text)).of_seat(seat) }
            }
            Event::Signal { seat, signal } => {
                Self { data: lent.bytes(signal.0), ..Kind::Signal.event().of_seat(Some(seat)) }
            }
            Event::SetupChanged => Kind::SetupChanged.event(),
            Event::SetupRefused(why) => Kind::SetupRefused.saying(lent.text(why)),
            Event::Saved(Ok(path)) => {
                Self { path: lent.text(path.display()), ..Kind::Saved.event() }
            }
            Event::Saved(Err(why)) => Kind::SaveFailed.saying(lent.text(why)),
            Event::BackInLobby { replay } => {
                Self { path: replay_path(replay.as_ref(), lent), ..Kind::BackInLobby.event() }
            }
            Event::Game { tick, event, certainty } => {
                Self::cue(tick, lent.bytes(cue_bytes(event)), certainty)
            }
            Event::Missed(count) => Self { count, ..Kind::Missed.event() },
            Event::Unplayed { local, command, maybe_played } => Self {
                local: local as u32,
                data: lent.bytes(command),
                uncertain: maybe_played,
                ..Kind::Unplayed.event()
            },
            Event::Rewound(tick) => Kind::Rewound.at(tick),
            Event::Desync { tick, seats, report, saved } => {
                let without = || format!("tick {tick}: a player left before it gave its state");
                let mut text = report.map_or_else(without, |report| report.to_string());
                let note = |why| text += &format!("; the report could not be saved: {why}");
                let path = saved.and_then(|saved| saved.map_err(note).ok());
                let path = lent.optional(path.as_ref().map(|path| path.display()));
                Self { text: lent.text(text), path, ..Kind::Desync.at(tick).of_seats(seats) }
            }
            Event::Recovered(tick) => Kind::Recovered.at(tick),
            Event::QuorumLost => Kind::QuorumLost.event(),
            Event::QuorumRegained => Kind::QuorumRegained.event(),
            Event::Dropped(reason) => Kind::Dropped.saying(lent.text(reason)),
            Event::Waiting(why) => Kind::Waiting.saying(lent.text(why)),
            Event::Forked => Kind::Forked.event(),
            Event::TicketChanged => Kind::TicketChanged.event(),
            Event::RecordingFailed(why) => Kind::RecordingFailed.saying(lent.text(why)),
            Event::Finished(end) => {
                Self { text: lent.text(end.outcome), ..Kind::Finished.at(end.tick) }
            }
            Event::Failed(why) => Kind::Failed.saying(lent.text(why)),
            _ => return None,
        })
    }
}

/// Takes the next event. Answers 1, or 0 if none is waiting. Events come about in `instep_advance`.
///
/// Threads: one at a time. Memory: the texts and bytes are lent until its next call on this match.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_poll_event(
    handle: *mut InstepMatch,
    out: *mut InstepEvent,
) -> InstepResult {
    with_match(handle, |InstepMatch { online, loans, .. }| {
        let (form, lent) = (unsafe { Form::new(out) }?, loans.event.renew());
        let mut events = std::iter::from_fn(|| online.poll_event());
        let event = events.find_map(|event| InstepEvent::of(event, lent));
        let is_found = event.is_some();
        form.fill(event.unwrap_or_else(|| InstepEventKind::None.event()));
        Ok(is_found)
    })
}
