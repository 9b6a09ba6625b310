//! The ordinary tick: write inputs, play what is due, send.

use std::time::Duration;

use instep_sim::{Frame, Game, Seats, Tick};

use super::{Member, UNAGREED, prediction};
use crate::protocol::context::Context;
use crate::protocol::timeline::Timeline;
use crate::protocol::{Certainty, LeaveReason, TICKS_PER_UPDATE, Time};

/// An update this late means that the process was frozen, and the others were not silent.
const FROZEN: Duration = Duration::from_millis(400);

impl<G: Game> Member<G> {
    /// Does what is due, and returns when to be called again.
    pub fn update(&mut self, timeline: &mut Timeline<G>, cx: &mut Context<G>) -> Time {
        let late = cx.now.saturating_sub(self.deadline);
        if late > FROZEN {
            self.listening_since = cx.now;
        } else if cx.now >= self.deadline {
            self.tardiness += (late.as_secs_f64() - self.tardiness) / 8.0;
        }
        self.follow(timeline);
        self.clock.advance(cx.now);
        let mut wrote = self.write(timeline, cx);
        for _ in 0..TICKS_PER_UPDATE {
            if !self.can_play(timeline, cx) {
                break;
            }
            self.play(timeline, cx);
            self.follow(timeline);
            wrote |= self.write(timeline, cx);
        }
        let more = self.can_play(timeline, cx);
        self.agree(timeline, cx);
        self.note_waiting(more, timeline, cx.now);
        if self.ballots.is_active() || self.recovery.is_some() {
            self.pursue_ballot(timeline, cx);
            self.pursue_recovery(timeline, cx);
        }
        if let Some(prediction) = &mut self.prediction
            && self.tenure.votes()
            && !more
        {
            let written = self.streams.of(self.id).map_or(Tick::ZERO, |own| own.have);
            let end = timeline.terms.max_ticks.unwrap_or(Tick::MAX);
            let target = self.clock.due().min(written).min(end);
            prediction.run(target, &mut self.streams, timeline, &mut cx.events, &mut self.stats);
        }
        if wrote || cx.now >= self.heartbeat_at() {
            self.send_packets(timeline, cx);
        }
        let next_tick = if more { Some(cx.now) } else { self.clock.next_tick_at() };
        self.awaits_packets =
            next_tick.is_none() || self.waiting_since.is_some() || timeline.is_over();
        self.deadline = next_tick.unwrap_or(Time::MAX).min(self.heartbeat_at());
        self.deadline
    }

    fn follow(&mut self, timeline: &Timeline<G>) {
        // A newcomer's clock keeps up with the others while its game is still catching up.
        let behind = !self.tenure.votes() && self.clock.is_running();
        self.clock.follow(if behind { self.streams.complete() } else { timeline.tick() });
    }

    /// Takes local inputs until they are `delay` ticks ahead of the clock.
    fn write(&mut self, timeline: &Timeline<G>, cx: &mut Context<G>) -> bool {
        let Some(own) = self.streams.of_mut(self.id) else { return false };
        let mut target = (self.clock.due() + self.clock.delay).min(timeline.agreed() + UNAGREED);
        if let Some(fence) = self.ballots.fence {
            target = target.min(fence - 1);
        }
        if own.have >= target || own.frozen || self.quitting || timeline.is_over() {
            return false;
        }
        while own.have < target {
            match cx.controls.pull(own.have.next(), &timeline.terms.setup, timeline.at()) {
                Ok(entry) => own.push(entry),
                Err(error) => {
                    cx.fail_on(error);
                    break;
                }
            }
            self.written_at.push_back((own.have, cx.now));
        }
        true
    }

    fn can_play(&self, timeline: &Timeline<G>, cx: &Context<G>) -> bool {
        let next = timeline.tick().next();
        (next <= self.clock.due() || !self.clock.is_running())
            && next <= self.streams.complete()
            && cx.failure.is_none()
            // This binds only a newcomer, which has no input to hold back.
            && next <= timeline.agreed() + 2 * UNAGREED
            && self.recovery.as_ref().is_none_or(|recovery| next <= recovery.verdict.until)
            && !(self.ballots.halted || self.done || timeline.is_over() || self.follows(timeline))
    }

    fn play(&mut self, timeline: &mut Timeline<G>, cx: &mut Context<G>) {
        let mut frame = timeline.blank_frame();
        let at = timeline.at();
        let tick = at.tick.next();
        let extras = self.streams.fill(&mut frame, tick, at.seated);
        let paused = if at.paused {
            extras.pause || extras.unready || !extras.go_on
        } else {
            extras.pause && G::may_pause(&timeline.terms.setup, &at.state)
        };
        if paused {
            // Whoever joins or leaves meanwhile does so in the first frame that the game sees.
            frame.inputs.fill_with(G::Input::default);
            frame = Frame { paused, ..Frame::new(tick, frame.inputs) };
        }
        if !extras.nonsense.is_empty() {
            let guilty = |remote: &&mut super::Remote| {
                extras.nonsense.contains(remote.id)
                    && remote.tenure.plays_from.is_some_and(|first| first <= tick)
            };
            self.remotes
                .iter_mut()
                .filter(guilty)
                .for_each(|remote| remote.charge = Some(LeaveReason::Nonsense));
        }
        cx.controls.played(tick, paused);
        let mut predicted =
            self.prediction.as_mut().map_or_else(Vec::new, |guesses| guesses.confirm(&frame));
        timeline.play(frame, &mut predicted, cx);
        prediction::report(tick, predicted, Certainty::Cancelled, &mut cx.events);
        if let Some((_, written_at)) = self.written_at.pop_front_if(|(written, _)| *written <= tick)
        {
            self.stats.ticks += 1;
            self.stats.stalled_ticks += u64::from(tick <= self.late_through);
            self.stats.total_delay += u64::from(self.clock.delay);
            self.stats.total_latency += cx.now - written_at;
        }
    }

    /// Moves the agreed tick up to what every member has matched, and forgets what lies before.
    fn agree(&mut self, timeline: &mut Timeline<G>, cx: &mut Context<G>) {
        let mut agreed = timeline.tick();
        for remote in &mut self.remotes {
            if let Some((tick, piece)) =
                remote.unchecked.take_if(|(tick, _)| *tick <= timeline.tick())
            {
                remote.compare(tick, piece, timeline);
            }
            agreed = agreed.min(remote.agreed());
        }
        if agreed > timeline.agreed() && self.recovery.is_none() && !self.follows(timeline) {
            timeline.agree(agreed, self.feeds.needed(agreed));
            self.streams.prune(agreed);
            cx.controls.settle(agreed);
            self.feeds.send_frames(false, timeline, cx);
        }
    }

    /// The seats for which play waits, if it does.
    pub(super) fn awaited(&self, timeline: &Timeline<G>) -> Seats {
        let tick = timeline.tick();
        if timeline.is_over() || tick >= timeline.agreed() + UNAGREED {
            let behind = self.remotes.iter().filter(|remote| remote.agreed() <= timeline.agreed());
            behind.filter(|_| timeline.agreed() < tick).map(|remote| remote.id).collect()
        } else {
            self.streams.missing(tick.next())
        }
    }

    fn note_waiting(&mut self, can_play: bool, timeline: &Timeline<G>, now: Time) {
        let due = match self.prediction {
            Some(_) => self.clock.stands(),
            None => self.clock.due() > timeline.tick() || !self.clock.is_running(),
        };
        let waits = due && !can_play && self.tenure.votes() && !self.done;
        let awaited = if waits { self.awaited(timeline) } else { Seats::NONE };
        if awaited.is_empty() {
            self.waiting_since = None;
            return;
        }
        // Waiting for a later tick is a new wait: there has been progress.
        let is_new = self.waiting_since.is_none() || self.stats.tick != timeline.tick();
        if is_new {
            (self.waiting_since, self.stats.tick) = (Some(now), timeline.tick());
        }
        if self.clock.is_running() && !timeline.is_over() {
            self.late_through =
                if self.prediction.is_some() { timeline.tick().next() } else { self.clock.due() };
            for remote in self.remotes.iter_mut().filter(|remote| awaited.contains(remote.id)) {
                remote.stalls += u64::from(is_new);
                remote.waited_for_at = Some(now);
            }
        }
    }
}
