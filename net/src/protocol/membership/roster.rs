//! Who is in the match, and what each change makes of that.

use instep_replay::{Owner, Person};
use instep_sim::{Seat, Seats, Tick, limits};
use serde::{Deserialize, Serialize};

use super::member::Absentee;
use super::{Change, Departure, Epoch, Lock, Member};
use crate::protocol::connections::clean_name;
use crate::protocol::lobby::{Applicant, Placement};
use crate::protocol::wire::{Batch, Branch};
use crate::protocol::{Key, LeaveReason, Opening, Refusal, Secret, Timing};

/// The members of one epoch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Roster {
    pub epoch: Epoch,
    pub timing: Timing,
    /// How many seats the match has.
    pub seats: u8,
    /// The id of its [`Opening`].
    pub opening: u64,
    /// The key that opened the match.
    pub founder: Key,
    pub members: Vec<Member>,
    pub absent: Vec<Absentee>,
    /// The seats that wait for players of a saved match who have yet to come.
    pub reserved: Vec<(Seat, Person)>,
    pub banned: Vec<(Key, LeaveReason)>,
    pub lock: Option<Lock>,
    /// No ended stream goes past this tick, so a newcomer who starts after it needs none of them.
    pub settled: Tick,
    pub desyncs: u8,
    /// The epochs that revivals opened, each with the last tick that it kept. Both rise.
    pub revivals: Vec<(Epoch, Tick)>,
}

impl Roster {
    const BANS_KEPT: usize = 256;
    const REVIVALS_KEPT: usize = 64;

    /// The roster of a lobby that nobody is in yet.
    pub fn new(timing: Timing, opening: &Opening, founder: Key) -> Self {
        Self {
            epoch: Epoch(0),
            timing,
            seats: opening.start.seats,
            opening: opening.id,
            reserved: Vec::new(),
            founder,
            members: Vec::new(),
            absent: Vec::new(),
            banned: Vec::new(),
            lock: None,
            settled: Tick::ZERO,
            desyncs: 0,
            revivals: Vec::new(),
        }
    }

    pub fn member(&self, id: Seat) -> Option<&Member> {
        self.members.iter().find(|member| member.id() == id)
    }

    pub fn by_key(&self, key: Key) -> Option<&Member> {
        self.members.iter().find(|member| member.key() == key)
    }

    pub fn absentee(&self, key: Key) -> Option<&Absentee> {
        self.absent.iter().find(|absentee| absentee.address.key == key)
    }

    pub fn voters(&self) -> impl Iterator<Item = &Member> + Clone {
        self.members.iter().filter(|member| member.votes())
    }

    /// The seats that name the voters.
    pub fn voter_ids(&self) -> Seats {
        self.voters().map(Member::id).collect()
    }

    /// Who may kick: the founder, or while it is away the voter that has been there longest.
    pub fn host(&self) -> Option<&Member> {
        self.voters().min_by_key(|voter| (voter.key() != self.founder, voter.since, voter.id()))
    }

    /// Whether `key` has or has had a part in the match, and so may be told how it stands.
    pub fn knows(&self, key: Key) -> bool {
        self.by_key(key).is_some() || self.absentee(key).is_some()
    }

    pub fn ban(&self, key: Key) -> Option<LeaveReason> {
        self.banned.iter().find(|(banned, _)| *banned == key).map(|(_, reason)| *reason)
    }

    /// Why `applicant` may not come in with `pass`, whatever seats are free.
    pub fn bar(&self, applicant: &Applicant, pass: Option<Secret>) -> Option<Refusal> {
        let locked_out = self.lock.is_some_and(|lock| !lock.admits(pass, applicant.seats > 0));
        (self.ban(applicant.key).map(Refusal::Banned))
            .or((locked_out && !self.knows(applicant.key)).then_some(Refusal::OldTicket))
    }

    /// Why `applicant` may not come in with `pass`.
    pub fn refusal(&self, applicant: &Applicant, pass: Option<Secret>) -> Option<Refusal> {
        self.bar(applicant, pass)
            .or(self.seats_for(applicant).is_none().then(|| self.why_no_seat()))
    }

    pub fn why_no_seat(&self) -> Refusal {
        if self.reserved.is_empty() { Refusal::Full } else { Refusal::Reserved }
    }

    /// Whether the members named in `ids` hold more than half of the seats that vote,
    /// or half with the lowest.
    pub fn is_quorum(&self, ids: Seats) -> bool {
        self.is_quorum_without(ids, Seats::NONE)
    }

    /// The same, once the members named in `leavers` have gone.
    pub fn is_quorum_without(&self, ids: Seats, leavers: Seats) -> bool {
        let voters = || self.voters().filter(|voter| !leavers.contains(voter.id()));
        let all = seats_of(voters());
        let held = seats_of(voters().filter(|voter| ids.contains(voter.id())));
        held.len() * 2 > all.len()
            || held.len() * 2 == all.len() && !held.is_empty() && held.lowest() == all.lowest()
    }

    pub fn taken(&self) -> Seats {
        seats_of(self.members.iter())
    }

    /// The seats that anybody may take.
    pub fn open_seats(&self) -> Seats {
        let kept = self.absent.iter().filter(|it| it.keeps_seats()).flat_map(|it| it.seats.iter());
        let kept: Seats = kept.chain(self.reserved.iter().map(|(seat, _)| *seat)).collect();
        Seats::first(self.seats) - self.taken() - kept
    }

    /// The seats that `applicant` would get: its own first, then free ones. One who has a seat of
    /// its own gets in even if there is none for its bots.
    pub fn seats_for(&self, applicant: &Applicant) -> Option<Placement> {
        let held = self.by_key(applicant.key).map(Member::placement).unwrap_or_default();
        let (absentee, free) = (self.absentee(applicant.key), !self.taken().0);
        let had = absentee.map(|it| Placement { seats: it.seats & Seats(free), bots: it.bots });
        let waiting = |is_theirs: &dyn Fn(&Person) -> bool| {
            let seats = self.reserved.iter().filter(|(_, it)| is_theirs(it)).map(|(seat, _)| *seat);
            (seats.collect::<Seats>() & Seats(free))
                .iter()
                .take(applicant.people().into())
                .collect()
        };
        let kept = [waiting(&|it| *it == applicant.person), waiting(&|it| applicant.is_called(it))];
        let own = Some(held).into_iter().chain(had).flat_map(Placement::in_order);
        let mut order: Vec<Seat> = own.collect();
        if order.is_empty() {
            order.extend(
                kept.into_iter()
                    .find(|seats: &Seats| !seats.is_empty())
                    .into_iter()
                    .flat_map(Seats::iter),
            );
        }
        let (is_owner, own) = (!order.is_empty(), order.iter().copied().collect::<Seats>());
        order.extend((self.open_seats() - own).iter());
        order.truncate(applicant.seats.into());
        let least = if is_owner { applicant.people() } else { applicant.seats };
        let bots = order.iter().skip(applicant.people().into()).copied().collect();
        (order.len() >= usize::from(least))
            .then(|| Placement { seats: order.into_iter().collect(), bots })
    }

    /// How many bots have played beside `key`.
    pub fn bots_of(&self, key: Key) -> u8 {
        let bots = self.by_key(key).map(|it| it.bots).or(self.absentee(key).map(|it| it.bots));
        bots.map_or(0, Seats::len)
    }

    /// Who has or last had each seat. A player who was thrown out has none.
    pub fn owners(&self) -> Vec<Owner> {
        let present = self.members.iter().map(|it| (it.seats, it.bots, &it.name, it.person));
        let absent = self.absent.iter().filter(|absentee| !absentee.reason.bans());
        let players = present.chain(absent.map(|it| (it.seats, it.bots, &it.name, it.person)));
        let owner = |seat| match players.clone().find(|(seats, ..)| seats.contains(seat)) {
            Some((_, bots, ..)) if bots.contains(seat) => Owner::Bot,
            Some((.., name, id)) => Owner::Person(Person { name: clean_name(name), id }),
            None => (self.reserved.iter().find(|(kept, _)| *kept == seat))
                .map_or(Owner::Nobody, |(_, it)| {
                    Owner::Person(Person { name: clean_name(&it.name), id: it.id })
                }),
        };
        Seats::first(self.seats).iter().map(owner).collect()
    }

    /// Names the history that this roster goes on from.
    pub fn branch(&self) -> Branch {
        let revived = self.revivals.last().map_or(Epoch(0), |(epoch, _)| *epoch);
        Branch { fork: self.epoch.fork(), revived }
    }

    /// The last tick that still holds of what was agreed in `epoch`, if a revival has cut it short.
    pub fn kept_since(&self, epoch: Epoch) -> Option<Tick> {
        self.revivals.iter().find(|(opened, _)| *opened > epoch).map(|(_, tick)| *tick)
    }

    /// The roster that `change` leads to, unless it does not fit this one.
    pub fn after(&self, change: &Change) -> Option<Self> {
        let votes = |id| self.member(id).map(Member::votes);
        let mut next = Self { epoch: self.epoch.next(), ..self.clone() };
        let fits = match change {
            Change::Nothing => true,
            Change::Admit(member) => {
                next.members.push(member.clone());
                !member.votes() && self.by_key(member.key()).is_none() && member.since == next.epoch
            }
            Change::Seat(id, tick) => {
                next.seat(*id, *tick);
                votes(*id) == Some(false)
            }
            Change::Leave(departures, lock) => {
                for Departure { id, reason, tail } in departures {
                    next.remove(*id, *reason, tail.as_ref().map_or(Tick::ZERO, Batch::last));
                }
                next.lock = lock.or(self.lock);
                departures.iter().all(|gone| votes(gone.id) == Some(gone.tail.is_some()))
            }
            Change::Speed(tick, bits) => {
                next.timing =
                    Timing { change: Some((*tick, (*bits).into())), ..self.timing.at_the_end() };
                true
            }
            Change::Desync(dispute) => {
                next.desyncs = next.desyncs.saturating_add(1);
                // Newcomers start again, from the state that is kept.
                next.members.retain(Member::votes);
                [dispute.keeper, dispute.dissenter].map(votes) == [Some(true); 2]
            }
            Change::Revive(source, reasons) => {
                next.revive(source, reasons);
                votes(source.id()) == Some(true) && source.votes() && source.since == next.epoch
            }
        };
        (fits && next.is_sound()).then_some(next)
    }

    fn seat(&mut self, id: Seat, tick: Tick) {
        for member in self.members.iter_mut().filter(|member| member.id() == id) {
            member.plays_from = Some(tick);
            self.reserved.retain(|(seat, _)| !member.seats.contains(*seat));
            self.absent.retain(|absentee| {
                absentee.address.key != member.key() && (absentee.seats & member.seats).is_empty()
            });
        }
    }

    fn remove(&mut self, id: Seat, reason: LeaveReason, last: Tick) {
        let Some(index) = self.members.iter().position(|member| member.id() == id) else { return };
        let Member { address, name, person, seats, bots, plays_from, .. } =
            self.members.remove(index);
        self.settled = self.settled.max(last);
        if reason.bans() && self.banned.len() < Self::BANS_KEPT {
            self.banned.push((address.key, reason));
        }
        if plays_from.is_some() {
            self.absent.push(Absentee { address, name, person, seats, bots, reason, last });
        }
    }

    fn revive(&mut self, source: &Member, reasons: &[(Seat, LeaveReason)]) {
        let kept = source.hears_from - 1;
        reasons.iter().for_each(|&(id, reason)| self.remove(id, reason, kept));
        self.absent.iter_mut().for_each(|absentee| absentee.last = absentee.last.min(kept));
        (self.members, self.settled) = (vec![source.clone()], kept);
        self.revivals.retain(|(_, tick)| *tick < kept);
        self.revivals.push((self.epoch, kept));
        if self.revivals.len() > Self::REVIVALS_KEPT {
            // Whoever is that far behind gives up more of its history than it has to, and fetches it.
            self.revivals[1].1 = self.revivals[0].1;
            self.revivals.remove(0);
        }
    }

    /// Whether there is a voter and each member has seats of its own: all that indexing relies on.
    pub fn is_sound(&self) -> bool {
        let taken = self.taken();
        let counts = self.members.iter().map(|member| usize::from(member.seats.len()));
        self.seats <= limits::PLAYERS
            && self.timing.check().is_ok()
            && self.voters().next().is_some()
            && counts.clone().all(|count| count > 0)
            && counts.sum::<usize>() == usize::from(taken.len())
            && (taken - Seats::first(self.seats)).is_empty()
            && self.absent.len().max(self.reserved.len()) <= usize::from(limits::PLAYERS)
    }
}

fn seats_of<'a>(members: impl Iterator<Item = &'a Member>) -> Seats {
    members.fold(Seats::NONE, |seats, member| seats | member.seats)
}

#[cfg(test)]
pub mod tests {
    use instep_sim::TickRate;

    use super::*;
    use crate::protocol::Address;
    use crate::protocol::Speed;

    /// Voters with these sets of seats. The key of each is filled with its index.
    pub fn roster(seats: &[u16]) -> Roster {
        let members = seats.iter().zip(0..).map(|(&seats, key)| Member {
            address: Address { key: Key([key; 32]), routes: Vec::new() },
            incarnation: 0,
            name: String::new(),
            person: 0,
            bots: Seats::NONE,
            seats: Seats(seats),
            since: Epoch(0),
            hears_from: Tick(1),
            plays_from: Some(Tick(1)),
        });
        let timing = Timing {
            tick_rate: TickRate::per_second(60),
            speed: Speed::Max,
            max_ticks: None,
            change: None,
        };
        let opening = Opening::new([].into(), instep_sim::Start { seed: 0, seats: 3 }, None);
        Roster { members: members.collect(), ..Roster::new(timing, &opening, Key([0; 32])) }
    }

    fn applicant(key: u8, seats: u8) -> Applicant {
        Applicant {
            key: Key([key; 32]),
            person: Person { name: "ann".into(), id: 0 },
            seats,
            bots: 0,
        }
    }

    fn leave(roster: &Roster, gone: &[(u8, LeaveReason)], lock: Option<Lock>) -> Roster {
        let tail = Some(Batch { first: Tick(1), count: 0, fresh: true, changes: Vec::new() });
        let departure = |&(id, reason)| Departure { id: Seat(id), reason, tail: tail.clone() };
        roster.after(&Change::Leave(gone.iter().map(departure).collect(), lock)).unwrap()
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
        let gone = [(1, LeaveReason::Silent), (2, LeaveReason::Quit)];
        let roster = leave(&roster(&[1, 2, 4]), &gone, None);
        assert_eq!(roster.seats_for(&applicant(1, 1)).map(|it| it.seats), Some(Seats(2)));
        assert_eq!(roster.seats_for(&applicant(9, 1)).map(|it| it.seats), Some(Seats(4)));
        assert_eq!(roster.seats_for(&applicant(9, 2)).map(|it| it.seats), None);
    }

    #[test]
    fn after_a_kick_a_new_key_needs_the_new_pass() {
        let pass = Secret([5; 16]);
        let gone = [(1, LeaveReason::Silent), (2, LeaveReason::Kicked)];
        let roster = leave(&roster(&[1, 2, 4]), &gone, Some(Lock::of(pass)));
        for seats in [0, 1] {
            assert_eq!(roster.refusal(&applicant(9, seats), None), Some(Refusal::OldTicket));
            assert_eq!(roster.refusal(&applicant(9, seats), Some(pass)), None);
        }
        let to_watch = Some(Lock::weaken(pass));
        assert_eq!(roster.refusal(&applicant(9, 0), to_watch), None);
        assert_eq!(roster.refusal(&applicant(9, 1), to_watch), Some(Refusal::OldTicket));
        assert_eq!(roster.refusal(&applicant(1, 1), None), None);
    }

    #[test]
    fn a_later_revival_can_cut_deeper_than_an_earlier_one() {
        let revive = |roster: Roster, kept: u32| {
            let (since, first) = (roster.epoch.next(), Tick(kept + 1));
            let old = roster.members[0].clone();
            let source = Member { since, hears_from: first, plays_from: Some(first), ..old };
            roster.after(&Change::Revive(source, Vec::new())).unwrap()
        };
        let roster = [100, 300, 200].into_iter().fold(roster(&[1]), revive);
        let kept = [0, 1, 2, 3].map(|epoch| roster.kept_since(Epoch(epoch)));
        assert_eq!(kept, [Some(Tick(100)), Some(Tick(200)), Some(Tick(200)), None]);
    }
}
