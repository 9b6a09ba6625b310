//! Who is in a match, and how their links are doing.

use std::time::Duration;

use instep_sim::{Seats, Tick};

use super::LeaveReason;

/// A peer that has, had or is about to have seats.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Player {
    /// Its seats. In the lobby they move down when somebody leaves.
    pub seats: Seats,
    /// Its name, without control characters.
    pub name: String,
    /// Whether it is this peer.
    pub local: bool,
    /// Whether it plays.
    pub presence: Presence,
    /// The round trip to it; in the lobby, from the host.
    pub ping: Option<Duration>,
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
