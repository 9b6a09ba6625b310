//! How a match stands.

use std::ffi::c_char;

use instep_net::protocol::Presence;
use instep_net::{Owner, Phase, Player, Speed};
use instep_sim::{Seat, Seats};

use super::steering::to_seat;
use super::{InstepMatch, with_match};
use crate::boundary::arguments::Place;
use crate::boundary::growable::{Form, Growable, growable};
use crate::boundary::lent::Lent;
use crate::{InstepBytes, InstepResult};

/// What a peer is doing.
#[repr(u32)]
pub enum InstepPhase {
    /// Looking for the match.
    Connecting = 0,
    /// Waiting for the start.
    Lobby = 1,
    /// Catching up with a running match, to take a seat.
    Joining = 2,
    /// Seated.
    Playing = 3,
    /// Watching.
    Spectating = 4,
    /// Seated, with too few players in reach.
    NoQuorum = 5,
    /// Dropped, and looking for the match again.
    Reconnecting = 6,
    /// The last messages are on their way.
    Closing = 7,
    /// Nothing more will happen.
    Closed = 8,
}

impl From<Phase> for InstepPhase {
    fn from(phase: Phase) -> Self {
        match phase {
            Phase::Connecting => Self::Connecting,
            Phase::Lobby => Self::Lobby,
            Phase::Joining => Self::Joining,
            Phase::Playing => Self::Playing,
            Phase::Spectating => Self::Spectating,
            Phase::NoQuorum => Self::NoQuorum,
            Phase::Reconnecting => Self::Reconnecting,
            Phase::Closing => Self::Closing,
            Phase::Closed => Self::Closed,
        }
    }
}

/// What a game needs to draw a frame.
#[repr(C)]
pub struct InstepStatus {
    /// `sizeof(InstepStatus)`.
    pub size: usize,
    /// The world is in the match, so it can be drawn.
    pub started: bool,
    /// This peer is the host, or stands in for one that is away.
    pub is_host: bool,
    /// What this peer is doing.
    pub phase: InstepPhase,
    /// The tick that the world is at. Under rollback it is a predicted one.
    pub tick: u32,
    /// How far the next tick has come, from 0 to 1, for smooth drawing.
    pub fraction: f32,
    /// How many seats there are, or 0 while that is not known.
    pub seat_count: u32,
    /// The local players' seats.
    pub seats: u32,
}
growable!(InstepStatus, first ended with seats: u32);

/// Says how the match stands. It is cheap enough for every frame.
///
/// Threads: one at a time. Memory: fills `*out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_status(
    handle: *mut InstepMatch,
    out: *mut InstepStatus,
) -> InstepResult {
    with_match(handle, |InstepMatch { online, .. }| {
        unsafe { Form::new(out) }?.fill(InstepStatus {
            size: 0,
            started: online.confirmed().is_some(),
            is_host: online.is_host(),
            phase: online.phase().into(),
            tick: online.tick().0,
            fraction: online.fraction(),
            seat_count: online.seat_count().unwrap_or(0).into(),
            seats: online.seats().0.into(),
        });
        Ok(())
    })
}

/// How the match and its links are doing. Counts start at 0 each time this peer takes a seat.
#[repr(C)]
pub struct InstepStats {
    /// `sizeof(InstepStats)`.
    pub size: usize,
    /// The hash, in hex, that vouches for every tick up to `confirmed`. Before the start it is "".
    pub hash: *const c_char,
    /// What is wrong with `waiting_for`, such as "has a slow connection", or "".
    pub trouble: *const c_char,
    /// Ticks that were played late, for want of an input.
    pub stalled_ticks: u64,
    /// Wrong guesses.
    pub rollbacks: u64,
    /// Ticks that were predicted again after them.
    pub rolled_back_ticks: u64,
    /// While a large setup or state arrives: the bytes that are here.
    pub downloaded: u64,
    /// All of those bytes, or 0.
    pub download_size: u64,
    /// The multiple of the tick rate that the match runs at, or 0 while that is not known.
    pub speed: f64,
    /// The last tick that was played with everyone's real inputs.
    pub confirmed: u32,
    /// The input delay, in ticks.
    pub delay: u32,
    /// The seats that this peer is waiting for right now.
    pub waiting_for: u32,
    /// Spectators and joiners that this peer serves.
    pub spectators: u32,
}
growable!(InstepStats, first ended with spectators: u32);

pub(super) fn times(speed: Speed) -> f64 {
    match speed {
        Speed::Times(times) => times,
        Speed::Max => f64::INFINITY,
    }
}

/// Gives the match's statistics.
///
/// Threads: one at a time. Memory: the texts are lent until its next call on this match.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_stats(
    handle: *mut InstepMatch,
    out: *mut InstepStats,
) -> InstepResult {
    with_match(handle, |InstepMatch { online, loans, .. }| {
        let form = unsafe { Form::new(out) }?;
        let (stats, confirmed, lent) = (online.stats(), online.confirmed(), loans.stats.renew());
        let (downloaded, download_size) = stats.download.unwrap_or_default();
        form.fill(InstepStats {
            size: 0,
            hash: lent.optional(confirmed.map(|at| at.chain)),
            trouble: lent.optional(stats.waiting_for.map(|(_, trouble)| trouble)),
            stalled_ticks: stats.stalled_ticks,
            rollbacks: stats.rollbacks,
            rolled_back_ticks: stats.rolled_back_ticks,
            downloaded,
            download_size,
            speed: online.speed().map_or(0.0, times),
            confirmed: confirmed.map_or(0, |at| at.tick.0),
            delay: stats.delay,
            waiting_for: stats.waiting_for.map_or(Seats::NONE, |(seats, _)| seats).0.into(),
            spectators: stats.spectators as u32,
        });
        Ok(())
    })
}

/// Whether a seat has a player.
#[repr(u32)]
pub enum InstepPresence {
    /// Anybody may take it.
    Empty = 0,
    /// It is kept for a player of the saved match.
    Kept = 1,
    /// Its player is catching up.
    Joining = 2,
    /// Its player is in the lobby or plays.
    Present = 3,
    /// Its player has left.
    Gone = 4,
}

/// One seat of a lobby or a match.
#[repr(C)]
pub struct InstepSeat {
    /// `sizeof(InstepSeat)`.
    pub size: usize,
    /// Who has it, last had it or is awaited in it, or "".
    pub name: *const c_char,
    /// In the lobby: what its player has chosen, or a null `data`.
    pub choice: InstepBytes,
    /// Its player is the host.
    pub is_host: bool,
    /// A bot plays it, beside the player `name`.
    pub is_bot: bool,
    /// In the lobby: its player is ready.
    pub is_ready: bool,
    /// Whether it has a player.
    pub presence: InstepPresence,
    /// Which player at this machine has it, or -1.
    pub local: i32,
    /// The round trip to its player, or -1.
    pub ping_ms: i32,
}
growable!(InstepSeat, first ended with ping_ms: i32);

impl InstepSeat {
    fn taken(seat: Seat, player: &Player, lent: &mut Lent) -> Self {
        let choice = player.choices.iter().find(|(of, _)| *of == seat);
        Self {
            size: 0,
            name: lent.text(&player.name),
            choice: choice.map(|(_, choice)| lent.bytes(choice.0.clone())).unwrap_or_default(),
            is_host: player.host,
            is_bot: player.bots.contains(seat),
            is_ready: player.ready,
            presence: match player.presence {
                Presence::Joining => InstepPresence::Joining,
                Presence::Present => InstepPresence::Present,
                Presence::Gone(_) => InstepPresence::Gone,
            },
            local: -1,
            ping_ms: player.ping.map_or(-1, |ping| ping.as_millis() as i32),
        }
    }

    fn vacant(owner: Option<&Owner>, lent: &mut Lent) -> Self {
        let person = owner.and_then(Owner::person);
        Self {
            name: lent.optional(person.map(|person| &person.name)),
            presence: if person.is_some() { InstepPresence::Kept } else { InstepPresence::Empty },
            ping_ms: -1,
            ..Self::zeroed()
        }
    }
}

/// Says who is in `seat`. Answers 1, or 0 if the match has no such seat.
///
/// Threads: one at a time. Memory: the name and choice are lent until its next call on this match.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_seat(
    handle: *mut InstepMatch,
    seat: u32,
    out: *mut InstepSeat,
) -> InstepResult {
    with_match(handle, |InstepMatch { online, loans, .. }| {
        let form = unsafe { Form::new(out) }?;
        if seat >= u32::from(online.seat_count().unwrap_or(0)) {
            return Ok(false);
        }
        let (seat, players, lent) = (to_seat(seat)?, online.players(), loans.seat.renew());
        let claimants = players.iter().filter(|player| player.seats.contains(seat));
        let found = match claimants.min_by_key(|it| matches!(it.presence, Presence::Gone(_))) {
            Some(player) => InstepSeat::taken(seat, player, lent),
            None => InstepSeat::vacant(online.owners().get(seat.index()), lent),
        };
        let local = (0..online.seats().len()).find(|&n| online.seat_of(n.into()) == Some(seat));
        form.fill(InstepSeat { local: local.map_or(-1, i32::from), ..found });
        Ok(true)
    })
}

/// Gives the ticket that leads to this peer. One `for_watching` takes no seat, and can be posted in
/// public. Answers 1, or 0 with "" if there is none, as for a spectator or a solo match.
///
/// Threads: one at a time. Memory: the text is lent until this match is asked for the same kind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_ticket(
    handle: *mut InstepMatch,
    for_watching: bool,
    out: *mut *const c_char,
) -> InstepResult {
    with_match(handle, |InstepMatch { online, loans, .. }| {
        let out = unsafe { Place::new(out, "the place for the ticket", c"".as_ptr()) }?;
        let ticket = online.ticket().inspect(|ticket| match for_watching {
            true => out.set(loans.watch_ticket.renew().text(ticket.for_watching())),
            false => out.set(loans.ticket.renew().text(ticket)),
        });
        Ok(ticket.is_some())
    })
}

/// Gives the setup of the lobby or the match. Answers 1, or 0 while it is not here.
///
/// Threads: one at a time. Memory: the bytes are lent until its next call on this match.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_setup(
    handle: *mut InstepMatch,
    out: *mut InstepBytes,
) -> InstepResult {
    with_match(handle, |InstepMatch { online, loans, .. }| {
        let out = unsafe { Place::new(out, "the place for the setup", InstepBytes::default()) }?;
        let lend =
            |setup: &std::sync::Arc<[u8]>| out.set(loans.setup.renew().bytes(setup.to_vec()));
        Ok(online.setup_bytes().inspect(lend).is_some())
    })
}
