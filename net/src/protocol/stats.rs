//! Who is in a match, and how their links are doing.

use std::time::Duration;

use instep_sim::{Encoded, Seat, Seats, Tick};

use super::LeaveReason;
use super::connections::{Connections, clean_name};
use super::lobby::Table;
use super::membership::Roster;

/// A peer that has, had or is about to have seats.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Player {
    /// Its seats. In the lobby they can change.
    pub seats: Seats,
    /// Those of them that bots play beside it.
    pub bots: Seats,
    /// Whether it is the host.
    pub host: bool,
    /// In the lobby: whether it is ready.
    pub ready: bool,
    /// In the lobby: what it has chosen, by seat.
    pub choices: Vec<(Seat, Encoded)>,
    /// Its name, without control characters.
    pub name: String,
    /// Whether it is this peer.
    pub local: bool,
    /// Whether it plays.
    pub presence: Presence,
    /// The round trip to it; in the lobby, from the host.
    pub ping: Option<Duration>,
}

/// The players of `roster`. Their round trips are `measured` in play, and `told` in a lobby.
pub(super) fn players(
    roster: &Roster,
    table: Option<&Table>,
    measured: &[PeerStats],
    told: &[Option<Duration>],
    connections: &Connections,
) -> Vec<Player> {
    let present = roster.members.iter().enumerate().map(|(index, member)| {
        let measured =
            measured.iter().find(|peer| peer.seats == member.seats).map(|peer| peer.round_trip);
        let told = told.get(index).copied().flatten();
        Player {
            seats: member.seats,
            bots: member.bots,
            host: roster.host().is_some_and(|host| host.key() == member.key()),
            ready: table.is_some_and(|table| table.is_ready(member.key())),
            choices: table.map(|table| table.choices(member.key())).unwrap_or_default(),
            name: clean_name(&member.name),
            local: member.key() == connections.key,
            presence: if member.votes() { Presence::Present } else { Presence::Joining },
            ping: measured.or(told).or_else(|| connections.link_to(member.key())?.round_trip),
        }
    });
    let absent =
        roster.absent.iter().filter(|absentee| roster.by_key(absentee.address.key).is_none());
    let absent = absent.map(|absentee| Player {
        seats: absentee.seats,
        bots: absentee.bots,
        host: false,
        ready: false,
        choices: Vec::new(),
        name: clean_name(&absentee.name),
        local: absentee.address.key == connections.key,
        presence: Presence::Gone(absentee.reason),
        ping: None,
    });
    let mut players: Vec<_> = present.chain(absent).collect();
    players.sort_by_key(|player| player.seats.lowest());
    players
}

/// Whether a player takes part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// It is catching up.
    Joining,
    /// It is in the lobby or plays.
    Present,
    /// It has left.
    Gone(LeaveReason),
}

/// How this peer is doing. Counts start at 0 each time it takes a seat.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The last tick confirmed.
    pub tick: Tick,
    /// The last tick whose hash every player has matched.
    pub agreed: Tick,
    /// The input delay now, in ticks.
    pub delay: u32,
    /// How many ticks this peer runs behind the others, to pay for its own slow link.
    pub lag: f64,
    /// Ticks played.
    pub ticks: u64,
    /// Ticks that were played late, for want of an input.
    pub stalled_ticks: u64,
    /// The sum, over the ticks played, of the delay in ticks.
    pub total_delay: u64,
    /// The sum, over the ticks played, of the time from taking the local input to confirming it.
    pub total_latency: Duration,
    /// Wrong guesses.
    pub rollbacks: u64,
    /// Ticks predicted again after them.
    pub rolled_back_ticks: u64,
    /// Whom this peer is waiting for right now, and why.
    pub waiting_for: Option<(Seats, Trouble)>,
    /// While a large setup or state arrives: the bytes that are here, and all of them.
    pub download: Option<(u64, u64)>,
    /// While a machine cannot keep up: its seats, and the share of full speed that all play at.
    pub slowed_by: Option<(Seats, f64)>,
    /// Without a quorum: how much longer it tries to reach the others.
    pub gives_up_in: Option<Duration>,
    /// The other players.
    pub peers: Vec<PeerStats>,
    /// Spectators and joiners that this peer serves.
    pub spectators: usize,
    /// Inputs, frames, checkpoints and received bytes held now: it must not grow with a match's age.
    pub buffered: usize,
}

/// How another player looks from here.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PeerStats {
    /// Its seats.
    pub seats: Seats,
    /// The mean round trip, of late.
    pub round_trip: Duration,
    /// The share of its packets that was lost, of late.
    pub loss: f64,
    /// Its input delay, in ticks.
    pub delay: u32,
    /// How many times this peer has had to wait for it.
    pub stalls: u64,
    /// Bytes of datagrams sent to it, without the transport's headers.
    pub bytes_sent: u64,
    /// Bytes of datagrams from it, counted the same way.
    pub bytes_received: u64,
    /// Whether another player forwards between the two.
    pub forwarded: bool,
    /// What is wrong with it, if anything.
    pub trouble: Option<Trouble>,
}

/// A change of players that has been decided.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision {
    /// The epoch that it closed.
    pub epoch: u64,
    /// Who lost their seats, why, and the last tick with their input: 0 for a newcomer that leaves.
    pub left: Vec<(Seats, LeaveReason, Tick)>,
    /// No player was left with the newest inputs, and the match went on from this tick.
    pub revived_at: Option<Tick>,
    /// Who got seats, and the first tick with their input.
    pub seated: Option<(Seats, Tick)>,
}

/// Why a player is behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Trouble {
    /// Nothing comes from it.
    #[error("is not answering")]
    Silent,
    /// Its packets are slow or get lost.
    #[error("has a slow connection")]
    SlowLink,
    /// It cannot run the game fast enough.
    #[error("has a slow computer")]
    SlowMachine,
    /// It is itself waiting for somebody.
    #[error("is waiting for another player")]
    Waiting,
}
