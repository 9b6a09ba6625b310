//! What a leader proposes when no earlier ballot binds it.

use std::cmp::Reverse;

use instep_sim::{Seat, Seats, Tick};

use super::ballots::{Aim, Hashes, Testimony};
use super::{Change, Departure, Dispute, Lock, Member, Roster};
use crate::protocol::LeaveReason;

/// What the leader knows when a quorum has promised.
pub struct Findings<'a> {
    pub roster: &'a Roster,
    pub aim: Aim,
    pub testimonies: &'a [(Seat, Testimony)],
    /// Why a member must go, if it still must.
    pub reason: &'a dyn Fn(Seat) -> Option<LeaveReason>,
    /// The voters that are heard.
    pub in_reach: Seats,
    /// The last agreed tick that the leader holds.
    pub held: Option<Tick>,
    /// For new keys, should the change be a kick.
    pub lock: Lock,
}

impl Findings<'_> {
    /// The change, or `None` to wait. Where nobody must go and no hash differs, it is `otherwise`.
    pub fn choose(&self, otherwise: impl FnOnce() -> Change) -> Option<Change> {
        let playing = self.voters(|testimony| matches!(testimony, Testimony::Playing { .. }));
        let out = self.voters(|testimony| matches!(testimony, Testimony::Out(..)));
        if !(out - self.aim.leavers).is_empty() {
            // Nobody has reported their streams. The leader starts again with a wider aim.
            return None;
        }
        let mut leavers: Seats =
            self.aim.leavers.iter().filter(|&id| (self.reason)(id).is_some()).collect();
        if (playing - leavers).is_empty() {
            // Whoever has yet to answer may play, or may hold more of the history.
            if !(self.in_reach - playing - out).is_empty() {
                return None;
            } else if let Some((tick, revival)) = self.revival() {
                // A leader that quits waits until the reviver has fetched what it holds.
                return (playing.is_empty() || Some(tick) >= self.held).then_some(revival);
            }
            // The last voter stays one, so that the match can go on when it returns.
            leavers = leavers - playing.lowest()?.into();
        }
        if leavers.is_empty() {
            return Some(self.dispute().map_or_else(otherwise, Change::Desync));
        }
        // Those who stay must be able to go on without the ones that have not answered.
        let can_go_on = self.roster.is_quorum_without(playing, leavers);
        can_go_on.then(|| self.leave(leavers))
    }

    fn voters(&self, chosen: impl Fn(&Testimony) -> bool) -> Seats {
        self.testimonies.iter().filter(|(_, said)| chosen(said)).map(|(id, _)| *id).collect()
    }

    fn reason_of(&self, id: Seat) -> LeaveReason {
        (self.reason)(id).unwrap_or(LeaveReason::Silent)
    }

    fn leave(&self, leavers: Seats) -> Change {
        let tails = self.testimonies.iter().flat_map(|(_, testimony)| match testimony {
            Testimony::Playing { tails, .. } => &tails[..],
            Testimony::Out(..) => &[],
        });
        let departure = |id| {
            // The longest, because any voter may already have played all that it holds.
            let own = tails.clone().filter(|(of, _)| *of == id).map(|(_, tail)| tail);
            let tail = own.max_by_key(|tail| tail.last()).cloned();
            Departure { id, reason: self.reason_of(id), tail }
        };
        let departures: Vec<_> = leavers.iter().map(departure).collect();
        let is_kick = departures.iter().any(|gone| gone.reason == LeaveReason::Kicked);
        Change::Leave(departures, is_kick.then_some(self.lock))
    }

    /// Goes on from the longest history that a voter without streams holds.
    fn revival(&self) -> Option<(Tick, Change)> {
        let holders = self.testimonies.iter().filter_map(|(id, testimony)| match testimony {
            Testimony::Out(Some(tick), said) if !self.reason_of(*id).bans() => {
                Some((*tick, self.roster.member(*id)?, said))
            }
            _ => None,
        });
        let (tick, old, said) = holders.max_by_key(|(tick, old, _)| (*tick, Reverse(old.id())))?;
        let others = self.roster.members.iter().map(Member::id).filter(|&id| id != old.id());
        let source = Member::reviver(old, said, self.roster.epoch.next(), tick);
        Some((tick, Change::Revive(source, others.map(|id| (id, self.reason_of(id))).collect())))
    }

    /// Finds the first tick at which the voters' chains differ. The largest group that agrees
    /// there keeps its state, and in a tie the one with the lowest seat.
    fn dispute(&self) -> Option<Dispute> {
        let reports = || {
            self.testimonies.iter().filter_map(|(id, testimony)| match testimony {
                Testimony::Playing { hashes, .. } => Some((*id, hashes.as_ref()?)),
                Testimony::Out(..) => None,
            })
        };
        let prefixes_at = |tick: Tick| {
            reports().filter_map(move |(id, Hashes { first, prefixes, .. })| {
                Some((id, *prefixes.get(tick.0.checked_sub(first.0)? as usize)?))
            })
        };
        let first_difference = |(_, Hashes { first, prefixes, .. }): (Seat, &Hashes)| {
            let mut ticks = (first.0..=u32::MAX).map(Tick).zip(prefixes);
            let differs = |&(tick, own): &(Tick, &u32)| prefixes_at(tick).any(|(_, it)| it != *own);
            ticks.find(differs).map(|(tick, _)| tick)
        };
        let tick = reports().filter_map(first_difference).min()?;
        let group = |own| prefixes_at(tick).filter(move |&(_, it)| it == own).map(|(id, _)| id);
        let groups = prefixes_at(tick).map(|(_, prefix)| group(prefix).collect::<Seats>());
        let kept = groups.max_by_key(|group| (group.len(), Reverse(group.lowest())))?;
        let odd = prefixes_at(tick).map(|(id, _)| id).collect::<Seats>() - kept;
        let (keeper, dissenter) = kept.lowest().zip(odd.lowest())?;
        let speakers = reports().filter(|(id, _)| [keeper, dissenter].contains(id));
        let odd_members = odd.iter().filter_map(|id| self.roster.member(id));
        Some(Dispute {
            tick,
            until: speakers.map(|(_, hashes)| hashes.halted_at).max()?,
            keeper,
            dissenter,
            odd: odd_members.flat_map(|member| member.seats.iter()).collect(),
            majority: kept.len() > odd.len(),
        })
    }
}
