//! What a roster holds of each player who is in the match, or has left it.

use instep_sim::{Seat, Seats, Tick};
use serde::{Deserialize, Serialize};

use super::Epoch;
use crate::protocol::connections::Introduction;
use crate::protocol::lobby::Placement;
use crate::protocol::{Address, Key, LeaveReason};

/// One process's membership. A player who returns has a new one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub address: Address,
    pub incarnation: u64,
    pub name: String,
    /// With the name, it makes a [`Person`](instep_replay::Person).
    pub person: u64,
    pub seats: Seats,
    /// Those of its seats that bots play beside its player.
    pub bots: Seats,
    /// The epoch that admitted it. Packets from earlier ones belong to an earlier membership.
    pub since: Epoch,
    /// From this tick on it is sent everyone's inputs, and its hashes count.
    pub hears_from: Tick,
    /// From this tick on its inputs are played. `None` while it catches up, without a vote.
    pub plays_from: Option<Tick>,
}

impl Member {
    /// A member that has yet to be seated.
    pub fn newcomer(
        key: Key,
        said: &Introduction,
        placement: Placement,
        since: Epoch,
        from: Tick,
    ) -> Self {
        Self {
            address: Address { key, routes: said.routes.clone() },
            incarnation: said.incarnation,
            name: said.name.clone(),
            person: said.person,
            seats: placement.seats,
            bots: placement.bots,
            since,
            hears_from: from,
            plays_from: None,
        }
    }

    /// The membership with which the key of `old` goes on alone from the tick `kept`.
    pub fn reviver(old: &Self, said: &Introduction, since: Epoch, kept: Tick) -> Self {
        let mut member = Self::newcomer(old.key(), said, old.placement(), since, kept.next());
        // The others know the route by which they saw it, which it may not know itself.
        let seen = old.address.routes.first().filter(|route| !said.routes.contains(route));
        member.address.routes.extend(seen.cloned());
        Self { plays_from: Some(kept.next()), ..member }
    }

    /// Its lowest seat, which names it.
    pub fn id(&self) -> Seat {
        self.seats.lowest().unwrap_or_default()
    }

    pub fn placement(&self) -> Placement {
        Placement { seats: self.seats, bots: self.bots }
    }

    pub fn key(&self) -> Key {
        self.address.key
    }

    pub fn votes(&self) -> bool {
        self.plays_from.is_some()
    }
}

/// A player who has left.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Absentee {
    pub address: Address,
    pub name: String,
    pub person: u64,
    pub seats: Seats,
    pub bots: Seats,
    pub reason: LeaveReason,
    /// The last tick with its input. Its later commands have not been played.
    pub last: Tick,
}

impl Absentee {
    /// Whether its seats wait for it.
    pub fn keeps_seats(&self) -> bool {
        self.reason != LeaveReason::Quit && !self.reason.bans()
    }
}
