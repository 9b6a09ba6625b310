//! A peer's way through a match: in, perhaps out and in again, and to the end.

use std::time::Duration;

use instep_sim::Game;

use super::member::{Exit, Member};
use super::roster::Roster;
use super::timeline::Timeline;
use super::wire::Ask;
use super::{Event, Failure, LeaveReason, Peer, Refusal, Time};

const UPKEEP_EVERY: Duration = Duration::from_millis(50);
/// How long a peer looks for a match that it has not been in yet.
const CONNECT_TIME: Duration = Duration::from_secs(9);
/// How long a leaver waits for the others to agree on its last tick.
const LEAVE_TIME: Duration = Duration::from_secs(2);
/// How long a finished peer stays for the others, or for the rest of its replay.
const END_TIME: Duration = Duration::from_secs(20);
const ADMISSIONS: u8 = 20;

impl<G: Game> Peer<G> {
    /// Does what is due: takes inputs, plays at most 8 ticks, sends, and looks after the links.
    pub fn update(&mut self, now: Time) {
        self.set_time(now);
        if self.closed || self.cx.now < self.deadline {
            return;
        }
        let now = self.cx.now;
        if let Some(roster) = self.lobby.as_mut().and_then(|lobby| lobby.update(&mut self.cx)) {
            self.enter(roster);
        }
        let mut deadline = Time::MAX;
        let follows = self.follows();
        if let Some(timeline) = &mut self.timeline {
            if follows {
                deadline = self.follower.play(timeline, &mut self.cx).unwrap_or(deadline);
            }
            if let Some(member) = self.member.as_mut().filter(|member| member.exit.is_none()) {
                deadline = deadline.min(member.update(timeline, &mut self.cx));
                // While it is a member, its donor cannot agree on a newer snapshot.
                if follows && self.follower.needs_snapshot {
                    member.drop_out(LeaveReason::Diverged, None);
                }
            }
        }
        if now >= self.upkeep_at {
            self.upkeep_at = now + UPKEEP_EVERY;
            self.upkeep();
        }
        if let Some(exit) = self.member.as_ref().and_then(|member| member.exit) {
            self.step_out(exit);
        }
        self.look_for_the_end();
        // A member's heartbeat brings it round often enough.
        let idle =
            if self.member.is_some() { self.upkeep_at + UPKEEP_EVERY } else { self.upkeep_at };
        self.deadline = if self.closed { Time::MAX } else { deadline.min(idle) };
    }

    /// Whether the match comes from a donor, and not from the members' inputs.
    pub(super) fn follows(&self) -> bool {
        match self.member.as_ref().zip(self.timeline.as_ref()) {
            Some((member, timeline)) => member.follows(timeline),
            None => self.lobby.is_none(),
        }
    }

    fn upkeep(&mut self) {
        let follows = self.follows();
        let cx = &mut self.cx;
        cx.board.dials =
            self.lobby.is_none() && (cx.controls.count() > 0 || self.follower.donor().is_none());
        cx.board.expects_states =
            follows || self.member.as_ref().is_some_and(|member| member.expects_evidence());
        if follows && self.ending.is_none() {
            self.follower.upkeep(self.terms.is_some(), self.timeline.as_ref(), cx);
        } else if !follows {
            self.follower.release(cx);
        }
        if let Some(timeline) = &mut self.timeline {
            if let Some(member) = self.member.as_mut().filter(|member| member.exit.is_none()) {
                member.upkeep(timeline, cx);
            }
            self.backfill.upkeep(timeline, cx);
            if let Some(error) =
                timeline.recorder.as_mut().and_then(|recorder| recorder.take_error())
            {
                cx.events.push(Event::RecordingFailed(error.to_string()));
            }
        }
        cx.board.upkeep();
        if follows && self.member.is_none() && self.ending.is_none() {
            self.mind_patience();
        }
    }

    /// Gives up on a match that cannot be found.
    fn mind_patience(&mut self) {
        let cx = &mut self.cx;
        let unserved = cx.now - self.follower.served_at;
        let in_lobby = self.terms.is_some() && self.timeline.is_none();
        if !cx.board.has_connected {
            let late = (unserved > CONNECT_TIME).then_some(super::DialError::NoAnswer.into());
            cx.board.dial_failure().or(late).into_iter().for_each(|failure| cx.fail(failure));
        } else if in_lobby && self.follower.fork.is_none() && unserved > CONNECT_TIME {
            cx.fail(Refusal::LobbyClosed);
        } else if unserved > cx.config.patience.max(2 * cx.config.silence) {
            cx.fail(Failure::CutOff(cx.config.patience));
        }
    }

    pub(super) fn open_timeline(&mut self) {
        if let Some(terms) = self.terms.clone().filter(|_| self.timeline.is_none()) {
            self.lobby_pings.clear();
            match Timeline::new(terms, &mut self.cx) {
                Ok(timeline) => self.timeline = Some(timeline),
                Err(error) => self.cx.fail_on(format_args!("the state cannot be hashed: {error}")),
            }
        }
    }

    /// Becomes a member, if `roster` names this process and is news.
    pub(super) fn enter(&mut self, roster: Roster) {
        let (board, fork) = (&self.cx.board, roster.epoch.fork());
        let Some(tenure) = roster.by_key(board.key).cloned().filter(|tenure| {
            tenure.incarnation == board.me.incarnation
                && tenure.seats.len() == self.cx.controls.count()
                && Some(tenure.since) > self.dropped_in
                && self.follower.fork.is_none_or(|own| own == fork)
        }) else {
            return;
        };
        if self.member.is_some() || self.closes_at.is_some() {
            return;
        }
        if tenure.votes() {
            self.open_timeline();
        }
        let Some(timeline) = &self.timeline else { return };
        let mut member = Member::new(roster, tenure, timeline, &mut self.cx);
        for (link, serial) in self.lobby.take().iter().flat_map(|lobby| lobby.spectators()) {
            let ask = Ask { serial, seats: 0, has_terms: true, fork: None, at: None };
            member.feeds.ask(link, ask, &member.roster, timeline, &mut self.cx);
        }
        self.member = Some(Box::new(member));
        self.hurry();
    }

    /// Stops being a member, and unless that was its wish or a ban, asks to be let in again.
    fn step_out(&mut self, Exit { reason, last, epoch }: Exit) {
        let Some(mut member) = self.member.take() else { return };
        let cx = &mut self.cx;
        member.feeds.dismiss(cx);
        member.discard_prediction(cx);
        member.abandon_recovery(cx);
        if self.closes_at.is_some() {
            return self.closes_at = Some(cx.now);
        }
        if let Some(timeline) = &mut self.timeline {
            // The others may have decided otherwise on any tick that is not agreed.
            timeline.rewind(timeline.agreed(), cx);
        }
        cx.controls.take_back(last.unwrap_or(instep_sim::Tick::MAX));
        self.dropped_in = Some(epoch);
        self.old_news = std::mem::take(&mut member.news);
        self.follower.start_again(epoch.fork(), cx.now);
        self.failed_admissions = if member.tenure.votes() { 0 } else { self.failed_admissions + 1 };
        let was_too_slow =
            std::mem::replace(&mut self.was_too_slow, reason == LeaveReason::TooSlow);
        match reason {
            _ if reason.bans() => cx.fail(Refusal::Banned(reason)),
            // The first time, an outage may have kept it from being ready.
            LeaveReason::TooSlow if was_too_slow => cx.fail(Refusal::TooSlow),
            _ if self.failed_admissions >= ADMISSIONS => {
                cx.fail(Failure::CutOff(cx.config.patience))
            }
            _ if member.tenure.votes() => cx.events.push(Event::Dropped(reason)),
            _ => {}
        }
    }

    /// Sets out to close. A member first has its leaving decided, so that nobody waits for it.
    pub(super) fn wind_down(&mut self) {
        let cx = &mut self.cx;
        let mut grace = Duration::ZERO;
        if let Some(member) =
            self.member.as_mut().filter(|member| member.can_donate() || member.quitting)
        {
            // Where all stop for the same reason, each only stays for those that still need its evidence.
            member.done |= matches!(cx.failure, Some(Failure::Desyncs(_)));
            member.quitting = !member.done && self.ending.is_none();
            grace = if cx.failure.is_some() && member.done { END_TIME } else { LEAVE_TIME };
        }
        if let Some(lobby) = self.lobby.take() {
            lobby.close(cx);
        }
        self.closes_at = Some(self.closes_at.unwrap_or(Time::MAX).min(cx.now + grace));
    }

    fn look_for_the_end(&mut self) {
        if self.cx.failure.is_some() && self.closes_at.is_none() {
            self.wind_down();
        }
        let Some(timeline) = &self.timeline else {
            return self.close_if(self.closes_at.is_some());
        };
        if self.ending.is_none()
            && timeline.is_over()
            && self.cx.failure.is_none()
            && let Some(ending) = timeline.ending()
        {
            self.cx.events.push(Event::Finished(ending.clone()));
            self.ending = Some(ending);
            self.closes_at.get_or_insert(self.cx.now + END_TIME);
        }
        let Some(closes_at) = self.closes_at else { return };
        let content = self.ending.is_some() && self.backfill.is_content(timeline);
        let free = match &mut self.member {
            Some(member) => {
                member.done |= content;
                member.is_free_to_go(self.cx.now)
            }
            None => content || self.cx.board.links().next().is_none(),
        };
        self.close_if(free || self.cx.now >= closes_at);
    }

    fn close_if(&mut self, close: bool) {
        if close {
            if let Some((member, timeline)) = self.member.as_mut().zip(self.timeline.as_ref()) {
                member.send_packets(timeline, &mut self.cx);
                member.abandon_recovery(&mut self.cx);
            }
            self.cx.board.close_all();
            self.closed = true;
        }
    }
}
