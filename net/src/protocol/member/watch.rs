//! The rounds that a member makes twenty times a second: who is there, who must go, who needs news.

use std::time::Duration;

use instep_sim::{Game, Seat, Seats};

use super::Member;
use super::remote::{self, Remote};
use crate::protocol::context::Context;
use crate::protocol::timeline::Timeline;
use crate::protocol::wire::Message;
use crate::protocol::{Event, Failure, LeaveReason, Time};

/// Between two reminders of the same thing.
pub(super) const REMIND: Duration = Duration::from_millis(250);
/// A newcomer that has no seat after this long is too slow for one.
const SEATING_TIME: Duration = Duration::from_secs(12);
/// Lateness beyond this is an outage, which no input delay should try to cover.
const OUTAGE: Duration = Duration::from_millis(300);
/// How long a finished member stays for one that has fallen silent.
const LINGER: Duration = Duration::from_secs(5);

impl<G: Game> Member<G> {
    pub fn upkeep(&mut self, timeline: &mut Timeline<G>, cx: &mut Context<G>) {
        self.find_routes(cx);
        let (now, outage) = (cx.now, self.clock.ticks_in(OUTAGE).max(2.0));
        for remote in &mut self.remotes {
            remote.gauge.upkeep(now, outage);
        }
        let voters = self.remotes.iter().filter(|remote| remote.tenure.votes());
        self.clock.tune(now, voters.filter_map(|remote| remote.path(now)));
        self.remind(timeline, cx);
        if !self.done && timeline.ending().is_none() {
            self.count_quorum(cx);
            self.press_charges(timeline, cx);
            self.consider_ballot(timeline, cx);
        }
        if self.feeds.len() > 0 {
            let slack = self.slack();
            self.feeds.upkeep(slack, &self.roster, timeline, cx);
            self.feeds.send_frames(true, timeline, cx);
        }
    }

    pub fn find_routes(&mut self, cx: &Context<G>) {
        self.reached = remote::find_routes(&mut self.remotes, &cx.board, cx.now);
        for (key, reason) in &cx.board.offenders {
            let guilty = self.remotes.iter_mut().filter(|remote| remote.tenure.address.key == *key);
            guilty.for_each(|remote| remote.charge = Some(*reason));
        }
    }

    /// How far behind the agreed tick an observer seems when it has caught up.
    pub(super) fn slack(&self) -> u32 {
        if self.clock.is_running() {
            self.clock.ticks_in(Duration::from_secs(1)) as u32 + 2
        } else {
            1024
        }
    }

    /// Has the member in `seat` removed for `reason`.
    pub fn accuse(&mut self, seat: Seat, reason: LeaveReason) {
        let accused = self.remotes.iter_mut().filter(|remote| remote.tenure.seats.contains(seat));
        accused.for_each(|remote| remote.charge = Some(reason));
    }

    /// Whether a vote of `remote` can be hoped for.
    pub(super) fn is_in_reach(&self, remote: &Remote, cx: &Context<G>) -> bool {
        cx.now < remote.heard_at.max(self.listening_since) + cx.config.silence
            && !remote.is_outlaw()
            && remote.charge != Some(LeaveReason::Restarted)
    }

    /// The voters in reach, this member included.
    pub(super) fn voters_in_reach(&self, cx: &Context<G>) -> Seats {
        let others = self
            .remotes
            .iter()
            .filter(|remote| remote.tenure.votes() && self.is_in_reach(remote, cx));
        others.map(|remote| remote.id).chain(self.tenure.votes().then_some(self.id)).collect()
    }

    /// Why the member named `id` must go, if it must.
    pub(super) fn charge_against(&self, id: Seat, cx: &Context<G>) -> Option<LeaveReason> {
        match self.remote(id) {
            Some(remote) => {
                remote.charge.or((!self.is_in_reach(remote, cx)).then_some(LeaveReason::Silent))
            }
            None => (id == self.id && self.quitting).then_some(LeaveReason::Quit),
        }
    }

    fn count_quorum(&mut self, cx: &mut Context<G>) {
        let has_quorum = self.roster.is_quorum(self.voters_in_reach(cx));
        match self.cut_off_since {
            None if has_quorum => {}
            // A newcomer has no seat to keep, and starts again. But one that has asked for its seat
            // may have got it, and the others may need its vote.
            None if !self.tenure.votes() => match self.ready_at {
                None => self.drop_out(LeaveReason::Silent, None),
                Some(at) if cx.now > at + cx.config.patience => {
                    cx.fail(Failure::CutOff(cx.config.patience))
                }
                Some(_) => {}
            },
            None => {
                self.cut_off_since = Some(cx.now);
                self.feeds.dismiss(cx);
                cx.events.push(Event::QuorumLost);
            }
            Some(since) => {
                let heard = self
                    .remotes
                    .iter()
                    .filter(|remote| remote.heard_at > since && self.is_in_reach(remote, cx));
                if self.roster.is_quorum(heard.map(|remote| remote.id).chain([self.id]).collect()) {
                    // The others' links may need a moment longer to heal.
                    (self.cut_off_since, self.listening_since) = (None, cx.now);
                    self.ballots.take_turn_anew();
                    cx.events.push(Event::QuorumRegained);
                } else if cx.now > since + cx.config.patience {
                    cx.fail(Failure::CutOff(cx.config.patience));
                }
            }
        }
    }

    /// Finds the members that are heard and still hold the match up.
    fn press_charges(&mut self, timeline: &Timeline<G>, cx: &Context<G>) {
        let excused = self.ballots.is_active() || self.cut_off_since.is_some();
        if excused {
            self.listening_for_progress(cx.now);
        }
        let since =
            self.waiting_since.map(|since| since.max(self.listening_since).max(self.decided_at));
        let awaited = since.map_or(Seats::NONE, |_| self.awaited(timeline));
        let waited = cx.now - since.unwrap_or(cx.now);
        let recovering = self.recovery.as_ref().map(|recovery| recovery.awaited());
        for remote in &mut self.remotes {
            let limit = match (remote.recovering || recovering.is_some(), remote.status.waiting) {
                (true, _) => cx.config.patience,
                (false, true) => cx.config.silence * 5,
                (false, false) => cx.config.silence * 2,
            };
            let withholds_evidence = recovering.is_some_and(|seats| seats.contains(remote.id))
                && cx.now > self.decided_at + limit;
            let charge = if !remote.tenure.votes() && remote.mismatch.is_some() {
                LeaveReason::Diverged
            } else if !remote.tenure.votes()
                && !excused
                && cx.now > remote.known_since + SEATING_TIME
            {
                LeaveReason::TooSlow
            } else if withholds_evidence || awaited.contains(remote.id) && waited > limit {
                LeaveReason::Stalled
            } else {
                continue;
            };
            remote.charge.get_or_insert(charge);
        }
    }

    /// Time spent in a ballot or without a quorum is nobody's fault.
    fn listening_for_progress(&mut self, now: Time) {
        self.waiting_since = self.waiting_since.map(|_| now);
        self.remotes.iter_mut().for_each(|remote| {
            remote.known_since = remote.known_since.max(now.saturating_sub(SEATING_TIME / 2))
        });
    }

    /// Sends again what a member has not shown to have.
    fn remind(&mut self, timeline: &Timeline<G>, cx: &mut Context<G>) {
        let settled = cx.now > self.decided_at + self.longest_round_trip() + REMIND / 2;
        let ready = self.is_ready(timeline, cx.now);
        for index in 0..self.remotes.len() {
            let remote = &self.remotes[index];
            if cx.now < remote.told_at + REMIND {
                continue;
            }
            if let Some(roster) = &remote.entry {
                let Some(link) = remote.link else { continue };
                cx.board.send::<G>(link, &Message::Enter(roster.clone()));
            } else if remote.epoch < self.roster.epoch
                && settled
                && cx.now < remote.heard_at + REMIND
            {
                self.news
                    .since::<G>(remote.epoch)
                    .for_each(|news| remote.send(&news, &mut cx.board));
            } else if ready && remote.tenure.votes() {
                remote.send::<G>(&Message::Ready(self.roster.epoch), &mut cx.board);
                self.ready_at = Some(cx.now);
            } else {
                continue;
            }
            self.remotes[index].told_at = cx.now;
        }
        let oldest = self.remotes.iter().map(|remote| remote.epoch).min();
        self.fences.retain(|&(epoch, _)| oldest.is_some_and(|oldest| oldest <= epoch));
    }

    /// Whether this is a newcomer that could play without making anybody wait.
    fn is_ready(&self, timeline: &Timeline<G>, now: Time) -> bool {
        let mut voters = self.remotes.iter().filter(|remote| remote.tenure.votes());
        let playable = self.streams.complete().min(self.clock.due());
        !self.tenure.votes()
            && timeline.tick() >= self.tenure.hears_from
            && timeline.tick() + self.slack() / 8 >= playable
            && voters.all(|remote| remote.path(now).is_some())
    }

    /// Whether nobody needs this member any more.
    pub fn is_free_to_go(&self, now: Time) -> bool {
        let is_gone = |remote: &Remote| {
            let quiet = now - remote.heard_at;
            remote.done || quiet > LINGER || remote.route.is_none() && quiet > LINGER / 10
        };
        self.done && self.feeds.len() == 0 && self.remotes.iter().all(is_gone)
    }
}
