//! The lockstep's part in a change of players: what it vouches for, and where it goes on from.

use instep_sim::{Seats, Tick};

use super::{FAR, Lockstep, NOTICE, clock};
use crate::protocol::connections::Connections;
use crate::protocol::membership::{Aim, Change, Departure, Hashes, Roster, Testimony};
use crate::protocol::replica::Replica;
use crate::protocol::tasks::Notice;
use crate::protocol::{LeaveReason, MAX_DELAY, Time};

impl Lockstep {
    /// The first tick for which a join can be proposed now, after the `settled` one.
    pub fn after_notice(&self, settled: Tick) -> Tick {
        let notice =
            self.clock.ticks_in(NOTICE + 3 * self.exchange.longest_round_trip().min(FAR)) as u32;
        self.written().unwrap_or_default().max(settled) + notice.clamp(2, 4 * MAX_DELAY)
    }

    /// Whether this is a newcomer whose hashes match, and that could play without making anybody wait.
    pub fn is_ready(&self, now: Time, replica: &Replica) -> bool {
        let playable = self.streams.complete().min(self.clock.due());
        let near = (self.slack() / 8).max(1);
        // A short rollback window keeps the clock standing until the voters' delay allows for it.
        let is_in_time =
            |path: clock::Transit| !self.clock.stands() || path.offset().abs() <= f64::from(near);
        !self.me.votes()
            && replica.agreed() >= self.me.hears_from
            && replica.played() + near >= playable
            && self.exchange.voters().all(|remote| remote.transit(now).is_some_and(is_in_time))
    }

    pub fn fence(&mut self, change: &Change) {
        self.fence = self.fence.into_iter().chain(change.fence()).min();
    }

    /// What this member reports to a ballot, or `None` until it has the hashes that it asks for.
    pub fn testify(&mut self, aim: Aim, replica: &mut Replica) -> Option<Testimony> {
        let mut hashes = None;
        if let Some(tick) = aim.mismatch {
            let can_go_on = !self.recovery.holds_the_game() && !replica.is_over();
            if self.recovery.is_open()
                || !replica.is_settled()
                || can_go_on && replica.played() < tick
            {
                return None;
            }
            let (first, prefixes) = replica.prefixes(replica.agreed(), replica.stable().max(tick));
            hashes =
                Some(Hashes { first, prefixes, halted_at: self.recovery.halt(replica.handed()) });
        }
        let tail = |id| Some((id, self.streams.freeze(id, replica.stable())?));
        Some(Testimony::Playing { tails: aim.leavers.iter().filter_map(tail).collect(), hashes })
    }

    /// The departures with which this member would go on alone: what is here of each stream stands.
    pub fn depart_all(&mut self, stable: Tick) -> Vec<Departure> {
        let ids: Seats = self.exchange.remotes().map(|remote| remote.id).collect();
        let reason = LeaveReason::Silent;
        ids.iter()
            .map(|id| Departure { id, reason, tail: self.streams.freeze(id, stable) })
            .collect()
    }

    /// Takes up `change`, which has led to `roster` and leaves this member in it.
    /// Says whether it can go on: it cannot if it lacks some of a leaver's inputs.
    pub fn apply(
        &mut self,
        now: Time,
        change: &Change,
        roster: &Roster,
        replica: &mut Replica,
        connections: &Connections,
    ) -> bool {
        let closed = std::mem::replace(&mut self.epoch, roster.epoch);
        self.fence.take().into_iter().for_each(|tick| self.exchange.fence(closed, tick));
        self.streams.thaw();
        self.recovery.release();
        self.exchange.enter(&roster.members);
        let (mut valid, mut is_whole) = (Tick::MAX, true);
        match change {
            Change::Nothing | Change::Revive(..) => {}
            Change::Speed(..) => self.timing = roster.timing,
            Change::Admit(member) => {
                self.exchange.add(now, member, &self.clock, connections);
                self.agreement.add(member);
            }
            Change::Seat(id, first) => {
                roster.member(*id).iter().for_each(|member| self.streams.add(member.seats, *first));
                if *id == self.me.id() {
                    self.me.plays_from = Some(*first);
                    // To a member that has yet to hear of this, its inputs could pass for an earlier one's.
                    self.exchange.fence(closed, Tick::ZERO);
                    replica.tell(Notice::Started(self.me.placement(), *first));
                }
            }
            Change::Leave(departures, _) => {
                for (id, tail) in
                    departures.iter().filter_map(|it| Some((it.id, it.tail.as_ref()?)))
                {
                    is_whole &= self.streams.end(id, tail);
                    valid = valid.min(tail.last());
                }
                // What a newcomer has had from its source is stable, and shows the leave already.
                valid = valid.max(self.me.hears_from - 1);
                is_whole &= valid >= replica.stable();
                if is_whole && valid < replica.complete() {
                    replica.void_after(valid);
                }
            }
            Change::Desync(dispute) => self.recovery.open(closed, *dispute, replica),
        }
        self.agreement.enter(&roster.members, valid);
        is_whole
    }
}
