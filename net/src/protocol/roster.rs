//! Who is in the match, and the changes that members agree on.

use instep_sim::{Seat, Seats, Tick, limits};
use serde::{Deserialize, Serialize};

use super::wire::Batch;
use super::{Address, Key, LeaveReason};

/// Counts the changes that have been decided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Epoch(pub u64);

impl Epoch {
    const COUNT_BITS: u32 = 24;

    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    /// Tells apart the matches that began when players went on alone. Forks ignore each other.
    pub fn fork(self) -> u64 {
        self.0 >> Self::COUNT_BITS
    }

    /// The first epoch of a later fork, which differs for each `seat` that could start one here.
    pub fn forked(self, seat: Seat) -> Self {
        Self((self.fork() * u64::from(limits::PLAYERS) + u64::from(seat.0) + 1) << Self::COUNT_BITS)
    }
}

/// One process's stay in the match. A player who returns has a new one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tenure {
    pub address: Address,
    pub incarnation: u64,
    pub name: String,
    pub seats: Seats,
    /// The epoch that admitted it. Packets from earlier ones belong to an earlier tenure.
    pub since: Epoch,
    /// From this tick on it is sent everyone's inputs, and its hashes count.
    pub hears_from: Tick,
    /// From this tick on its inputs are played. `None` while it catches up, without a vote.
    pub plays_from: Option<Tick>,
}

impl Tenure {
    /// Its lowest seat, which names it.
    pub fn id(&self) -> Seat {
        self.seats.lowest().unwrap_or_default()
    }

    pub fn votes(&self) -> bool {
        self.plays_from.is_some()
    }
}

/// A player who has left.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Absentee {
    pub key: Key,
    pub name: String,
    pub seats: Seats,
    pub reason: LeaveReason,
}

/// What closes an epoch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    /// Ends a ballot whose cause has gone away.
    Nothing,
    /// A newcomer begins to get inputs.
    Admit(Tenure),
    /// A newcomer that has caught up plays from this tick on.
    Seat(Seat, Tick),
    Leave(Vec<Departure>),
    Desync(Verdict),
}

impl Change {
    /// The tick that nobody may play before knowing of this change.
    pub fn fence(&self) -> Option<Tick> {
        match self {
            Self::Admit(tenure) => Some(tenure.hears_from),
            Self::Seat(_, tick) => Some(*tick),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Departure {
    pub id: Seat,
    pub reason: LeaveReason,
    /// The end of its input stream, from a tick that every member has played.
    pub tail: Option<Batch>,
}

impl<B> Batch<B> {
    /// The last tick that it covers, or the one before it if it is empty.
    pub fn last(&self) -> Tick {
        self.first + self.count - 1
    }
}

/// Where the members' states parted, and whose is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub tick: Tick,
    /// The keeper and the witness stop here, so that their real states can be compared.
    pub until: Tick,
    pub keeper: Seat,
    /// Speaks for the odd ones out.
    pub witness: Seat,
    pub odd: Seats,
    pub majority: bool,
}

/// The members of one epoch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roster {
    pub epoch: Epoch,
    pub members: Vec<Tenure>,
    pub absent: Vec<Absentee>,
    pub banned: Vec<(Key, LeaveReason)>,
    /// No ended stream goes past this tick, so a newcomer who starts after it needs none of them.
    pub settled: Tick,
    pub desyncs: u8,
}

impl Roster {
    const BANS_KEPT: usize = 256;

    pub fn member(&self, id: Seat) -> Option<&Tenure> {
        self.members.iter().find(|member| member.id() == id)
    }

    pub fn by_key(&self, key: Key) -> Option<&Tenure> {
        self.members.iter().find(|member| member.address.key == key)
    }

    pub fn ban(&self, key: Key) -> Option<LeaveReason> {
        self.banned.iter().find(|(banned, _)| *banned == key).map(|(_, reason)| *reason)
    }

    /// Whether the members named in `ids` hold more than half of the seats that vote,
    /// or half with the lowest.
    pub fn is_quorum(&self, ids: Seats) -> bool {
        let voters = || self.members.iter().filter(|member| member.votes());
        let all = seats_of(voters());
        let held = seats_of(voters().filter(|member| ids.contains(member.id())));
        held.len() * 2 > all.len()
            || held.len() * 2 == all.len() && !held.is_empty() && held.lowest() == all.lowest()
    }

    /// The `wanted` seats, out of `total`, that `key` would get: its own first, then free ones.
    /// A seat stays reserved for a player who was cut off, not for one who quit or was banned.
    pub fn seats_for(&self, key: Key, wanted: u8, total: u8) -> Option<Seats> {
        let others = seats_of(self.members.iter().filter(|member| member.address.key != key));
        let mut own = self.by_key(key).map_or(Seats::NONE, |member| member.seats);
        let mut free = Seats::first(total) - others;
        for absentee in &self.absent {
            if absentee.key == key {
                own |= absentee.seats & free;
            } else if absentee.reason != LeaveReason::Quit && !absentee.reason.bans() {
                free = free - absentee.seats;
            }
        }
        let seats: Seats = own.iter().chain((free - own).iter()).take(wanted.into()).collect();
        (seats.len() == wanted).then_some(seats)
    }

    /// Opens the next epoch.
    pub fn apply(&mut self, change: &Change) {
        self.epoch = self.epoch.next();
        match change {
            Change::Nothing => {}
            Change::Admit(tenure) => self.members.push(tenure.clone()),
            Change::Seat(id, tick) => {
                for member in self.members.iter_mut().filter(|member| member.id() == *id) {
                    member.plays_from = Some(*tick);
                    self.absent.retain(|absentee| {
                        absentee.key != member.address.key
                            && (absentee.seats & member.seats).is_empty()
                    });
                }
            }
            Change::Leave(departures) => departures.iter().for_each(|gone| self.remove(gone)),
            Change::Desync(_) => {
                self.desyncs = self.desyncs.saturating_add(1);
                // Newcomers start again, from the state that is kept.
                self.members.retain(Tenure::votes);
            }
        }
    }

    fn remove(&mut self, departure: &Departure) {
        let Departure { id, reason, ref tail } = *departure;
        let Some(index) = self.members.iter().position(|member| member.id() == id) else { return };
        let member = self.members.remove(index);
        let key = member.address.key;
        self.settled = self.settled.max(tail.as_ref().map_or(Tick::ZERO, Batch::last));
        if reason.bans() && self.banned.len() < Self::BANS_KEPT {
            self.banned.push((key, reason));
        }
        if member.votes() {
            self.absent.push(Absentee { key, name: member.name, seats: member.seats, reason });
        }
    }

    /// Whether each member has seats of its own, out of `total`: all that indexing relies on.
    pub fn is_sound(&self, total: u8) -> bool {
        let taken = seats_of(self.members.iter());
        let counts = self.members.iter().map(|member| usize::from(member.seats.len()));
        counts.clone().all(|count| count > 0)
            && counts.sum::<usize>() == usize::from(taken.len())
            && (taken - Seats::first(total)).is_empty()
            && self.absent.len() <= usize::from(limits::PLAYERS)
    }
}

fn seats_of<'a>(members: impl Iterator<Item = &'a Tenure>) -> Seats {
    members.fold(Seats::NONE, |seats, member| seats | member.seats)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roster(seats: &[u16]) -> Roster {
        let members = seats.iter().zip(0..).map(|(&seats, key)| Tenure {
            address: Address { key: Key([key; 32]), routes: Vec::new() },
            incarnation: 0,
            name: String::new(),
            seats: Seats(seats),
            since: Epoch(0),
            hears_from: Tick(1),
            plays_from: Some(Tick(1)),
        });
        Roster { members: members.collect(), ..Roster::default() }
    }

    #[test]
    fn of_any_two_sides_exactly_one_is_a_quorum() {
        for seats in [&[1, 2][..], &[1, 2, 4], &[2, 4, 8, 16], &[0b0011, 4, 8], &[1, 0b1110]] {
            let roster = roster(seats);
            for side in 0..32 {
                assert_ne!(roster.is_quorum(Seats(side)), roster.is_quorum(Seats(!side)));
            }
        }
    }

    #[test]
    fn a_seat_waits_for_a_player_who_was_cut_off_but_not_for_one_who_quit() {
        let mut roster = roster(&[1, 2, 4]);
        let gone = |id, reason| Departure { id: Seat(id), reason, tail: None };
        roster
            .apply(&Change::Leave(vec![gone(1, LeaveReason::Silent), gone(2, LeaveReason::Quit)]));
        assert_eq!(roster.seats_for(Key([1; 32]), 1, 3), Some(Seats(2)));
        assert_eq!(roster.seats_for(Key([9; 32]), 1, 3), Some(Seats(4)));
        assert_eq!(roster.seats_for(Key([9; 32]), 2, 3), None);
    }
}
