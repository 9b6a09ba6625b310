//! What ballots propose, and what a decision does.

use std::time::Duration;

use instep_sim::{Game, Seat, Seats, Tick};

use super::Member;
use super::ballot::{Aim, Ballots, Promise};
use super::recovery::{self, Recovery};
use super::remote::Remote;
use super::stream::Stream;
use crate::protocol::context::Context;
use crate::protocol::lobby::newcomer;
use crate::protocol::roster::{Change, Departure, Epoch, Tenure};
use crate::protocol::timeline::Timeline;
use crate::protocol::wire::{Batch, Malformed};
use crate::protocol::{Event, LeaveReason, MAX_DELAY};

/// A join takes effect this long after it is proposed, plus a few round trips,
/// so that everyone knows of it before it could make them wait.
const NOTICE: Duration = Duration::from_millis(350);

impl<G: Game> Member<G> {
    /// What this member would call a ballot about. Leaving comes first.
    pub(super) fn aim(&self, cx: &Context<G>) -> Aim {
        let ids = self.roster.members.iter().map(Tenure::id);
        let leavers: Seats = ids.filter(|&id| self.charge_against(id, cx).is_some()).collect();
        let voters = self.remotes.iter().filter(|remote| remote.tenure.votes());
        let mismatch = voters.filter_map(|remote| remote.mismatch).min();
        Aim { leavers, mismatch: mismatch.filter(|_| leavers.is_empty()) }
    }

    /// The first tick for which a join can be proposed now.
    fn after_notice(&self) -> Tick {
        let written = self.streams.of(self.id).map_or(Tick::ZERO, |own| own.have);
        let notice = self.clock.ticks_in(NOTICE + 3 * self.longest_round_trip()) as u32;
        written.max(self.roster.settled) + notice.clamp(2, MAX_DELAY)
    }

    /// An observer of this member's that has caught up and can have seats.
    pub(super) fn admission(&self, timeline: &Timeline<G>, cx: &Context<G>) -> Option<Change> {
        if timeline.is_over() || self.recovery.is_some() || self.quitting {
            return None;
        }
        self.feeds.joiners_past(timeline.agreed() - self.slack()).find_map(|(link, wanted)| {
            let link = cx
                .board
                .link(link)
                .filter(|link| link.works(cx.now) && self.roster.by_key(link.key).is_none())?;
            let seats = self.roster.seats_for(link.key, wanted, timeline.terms.start.seats)?;
            let said =
                link.introduction.as_ref().filter(|_| self.roster.ban(link.key).is_none())?;
            Some(Change::Admit(newcomer(
                link.key,
                said,
                seats,
                self.roster.epoch.next(),
                self.after_notice(),
            )))
        })
    }

    /// A newcomer that asks for its seat.
    pub(super) fn seating(&self) -> Option<Change> {
        let ready =
            |remote: &&Remote| remote.ready && !remote.tenure.votes() && remote.charge.is_none();
        Some(Change::Seat(self.remotes.iter().find(ready)?.id, self.after_notice()))
    }

    /// Takes no more of the stream of `id`, and returns what not every member may have of it.
    pub(super) fn freeze(&mut self, id: Seat, timeline: &Timeline<G>) -> Option<Batch> {
        let stream = self.streams.of_mut(id)?;
        stream.frozen = true;
        let first = timeline.agreed().next().max(stream.first).min(stream.have.next());
        let mut changes = Vec::new();
        let Batch { count, fresh, .. } = stream.batch(first, stream.have, true, &mut changes);
        Some(Batch { first, count, fresh, changes })
    }

    /// The change to propose when no earlier ballot binds this one.
    pub(super) fn choose(
        &self,
        aim: Aim,
        promises: &[(Seat, Promise)],
        timeline: &Timeline<G>,
        cx: &Context<G>,
    ) -> Change {
        let departure = |id| {
            // The longest, because any voter may already have played all that it holds.
            let tails =
                promises.iter().flat_map(|(_, promise)| &promise.tails).filter(|(of, _)| *of == id);
            let tail = tails.map(|(_, tail)| tail).max_by_key(|tail| tail.last()).cloned();
            Some(Departure { id, reason: self.charge_against(id, cx)?, tail })
        };
        let departures: Vec<_> = aim.leavers.iter().filter_map(departure).collect();
        if !departures.is_empty() {
            return Change::Leave(departures);
        }
        (aim.mismatch.and_then(|_| recovery::judge(promises, &self.roster)).map(Change::Desync))
            .or_else(|| self.seating())
            .or_else(|| self.admission(timeline, cx))
            .unwrap_or(Change::Nothing)
    }

    /// Refuses a change that could not be applied.
    pub(super) fn check(&self, change: &Change, timeline: &Timeline<G>) -> Result<(), Malformed> {
        let votes = |id| self.roster.member(id).map(Tenure::votes);
        let fits = match change {
            Change::Nothing => true,
            Change::Admit(tenure) => {
                !tenure.votes() && self.roster.by_key(tenure.address.key).is_none()
            }
            Change::Seat(id, _) => votes(*id) == Some(false),
            Change::Leave(gone) => {
                gone.iter().all(|gone| votes(gone.id) == Some(gone.tail.is_some()))
            }
            Change::Desync(verdict) => {
                [verdict.keeper, verdict.witness].map(votes) == [Some(true); 2]
            }
        };
        let mut next = self.roster.clone();
        next.apply(change);
        if fits && next.is_sound(timeline.terms.start.seats) { Ok(()) } else { Err(Malformed) }
    }

    /// Closes this epoch with `change`.
    pub(super) fn decide(
        &mut self,
        change: Change,
        timeline: &mut Timeline<G>,
        cx: &mut Context<G>,
    ) -> Result<(), Malformed> {
        self.check(&change, timeline)?;
        let closed = self.roster.epoch;
        self.roster.apply(&change);
        self.fences.extend(std::mem::take(&mut self.ballots).fence.map(|fence| (closed, fence)));
        self.streams.thaw();
        self.decided_at = cx.now;
        self.remotes.retain(|remote| self.roster.member(remote.id).is_some());
        for remote in &mut self.remotes {
            (remote.unchecked, remote.mismatch) = (None, None);
        }
        cx.learn(&self.roster);
        match &change {
            Change::Nothing => {}
            Change::Admit(tenure) => {
                self.remotes.push(Remote::new(tenure.clone(), Some(self.roster.clone()), cx.now))
            }
            Change::Seat(id, first) => self.seat(*id, *first, closed, timeline, cx),
            Change::Leave(departures) => self.see_off(departures, timeline, cx),
            Change::Desync(_) if !self.tenure.votes() => self.drop_out(LeaveReason::Diverged, None),
            Change::Desync(verdict) => self.recovery = Some(Recovery::new(closed, *verdict)),
        }
        self.find_routes(cx);
        self.feeds.announce(&self.roster, cx);
        self.news.push(closed, change);
        Ok(())
    }

    fn seat(
        &mut self,
        id: Seat,
        first: Tick,
        closed: Epoch,
        timeline: &Timeline<G>,
        cx: &mut Context<G>,
    ) {
        let tenure = match self.remotes.iter_mut().find(|remote| remote.id == id) {
            Some(remote) => &mut remote.tenure,
            None => &mut self.tenure,
        };
        tenure.plays_from = Some(first);
        let seats = tenure.seats;
        self.streams.add(Stream::new(seats, first, self.tenure.hears_from));
        if id == self.id {
            // To a member that has yet to hear of this, these inputs could pass for an earlier tenure's.
            self.fences.push((closed, Tick::ZERO));
            self.take_seats(first, timeline, cx);
        }
    }

    /// Ends the leavers' streams, and goes back if this member has played past one's end.
    fn see_off(
        &mut self,
        departures: &[Departure],
        timeline: &mut Timeline<G>,
        cx: &mut Context<G>,
    ) {
        if let Some(own) = departures.iter().find(|departure| departure.id == self.id) {
            self.drop_out(own.reason, own.tail.as_ref().map(Batch::last));
        }
        let mut valid = Tick::MAX;
        for Departure { id, tail, .. } in departures {
            let Some((tail, stream)) = tail.as_ref().zip(self.streams.of_mut(*id)) else {
                continue;
            };
            let whole = stream.take(&tail.borrowed()).is_ok() && stream.have >= tail.last();
            stream.end_at(tail.last());
            valid = valid.min(tail.last());
            if !whole {
                self.drop_out(LeaveReason::Diverged, None);
            }
        }
        // What a newcomer has had from its donor is final, and shows the leave already.
        let valid = valid.max(self.tenure.hears_from - 1);
        self.remotes.iter_mut().for_each(|remote| remote.matched = remote.matched.min(valid));
        if valid < timeline.tick() {
            self.discard_prediction(cx);
            if valid < timeline.agreed() || !timeline.rewind(valid, cx) {
                self.drop_out(LeaveReason::Diverged, None);
            }
        }
    }

    /// Starts a match of its own from where this member stands, without the others.
    pub fn go_on_alone(&mut self, timeline: &mut Timeline<G>, cx: &mut Context<G>) {
        if self.cut_off_since.take().is_none() {
            return;
        }
        let departures = self.remotes.iter().map(|remote| {
            let first = remote.tenure.plays_from.map(|first| first.max(timeline.tick().next()));
            let tail =
                first.map(|first| Batch { first, count: 0, fresh: true, changes: Vec::new() });
            Departure { id: remote.id, reason: remote.charge.unwrap_or(LeaveReason::Silent), tail }
        });
        let change = Change::Leave(departures.collect());
        self.ballots = Ballots::default();
        self.abandon_recovery(cx);
        self.roster.epoch = self.roster.epoch.forked(self.id);
        self.decide(change, timeline, cx).expect("a member may see off all the others");
        cx.events.push(Event::QuorumRegained);
    }
}
