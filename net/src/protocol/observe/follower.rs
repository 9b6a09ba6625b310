//! The observer's side.

use std::collections::VecDeque;
use std::time::Duration;

use instep_sim::{Digest, Frame, Game, Seats, Tick};

use super::WINDOW;
use crate::protocol::context::Context;
use crate::protocol::timeline::Timeline;
use crate::protocol::wire::{Ask, Malformed, Message, Serial};
use crate::protocol::{DESYNCS, Event, Failure, LinkId, TICKS_PER_UPDATE, Time};

const ASK_AGAIN: Duration = Duration::from_millis(300);
/// After a desync the same snapshot would lead to it again, so the donor gets time to take another.
const NEWER_SNAPSHOT: Duration = Duration::from_secs(1);
/// How far a spectator stays behind its donor, to play smoothly what comes in batches.
const CUSHION: Duration = Duration::from_millis(250);

pub struct Follower<G: Game> {
    donor: Option<LinkId>,
    /// The donor has agreed to serve it.
    pub accepted: bool,
    /// Of its last request.
    pub serial: Serial,
    last_asked: Option<LinkId>,
    ask_at: Time,
    /// When a donor was last heard.
    pub served_at: Time,
    /// The fork that this peer has been in, which it must not leave.
    pub fork: Option<u64>,
    /// The frames to play, the last of each batch with the chain that it must lead to.
    frames: VecDeque<(Frame<G::Input>, Option<Digest>)>,
    /// When a spectator plays the next.
    due_at: Time,
    reported: Option<Tick>,
    desyncs: u8,
    /// Its state has differed from its donor's.
    pub needs_snapshot: bool,
}

impl<G: Game> Follower<G> {
    pub fn new(now: Time) -> Self {
        Self {
            donor: None,
            accepted: false,
            serial: Serial::default(),
            last_asked: None,
            ask_at: now,
            served_at: now,
            fork: None,
            frames: VecDeque::new(),
            due_at: now,
            reported: None,
            desyncs: 0,
            needs_snapshot: false,
        }
    }

    pub fn donor(&self) -> Option<LinkId> {
        self.donor
    }

    pub fn buffered(&self) -> usize {
        self.frames.len()
    }

    /// Forgets the donor. The next player is asked in a moment.
    pub fn give_up_donor(&mut self, now: Time) {
        (self.donor, self.accepted, self.ask_at) = (None, false, now + ASK_AGAIN);
        self.frames.clear();
    }

    /// Lets the donor go, now that the frames come from the members' inputs.
    pub fn release(&mut self, cx: &mut Context<G>) {
        if let Some(donor) = self.last_asked.take() {
            cx.board.send::<G>(donor, &Message::Enough);
            self.give_up_donor(cx.now);
        }
    }

    /// Looks for a donor in `fork` after having been a member.
    pub fn start_again(&mut self, fork: u64, now: Time) {
        *self = Self {
            fork: Some(fork),
            desyncs: self.desyncs,
            needs_snapshot: self.needs_snapshot,
            ask_at: self.ask_at.max(now),
            serial: self.serial,
            last_asked: self.last_asked,
            ..Self::new(now)
        };
    }

    /// Keeps a donor, and tells it how far this peer has come.
    pub fn upkeep(&mut self, has_terms: bool, timeline: Option<&Timeline<G>>, cx: &mut Context<G>) {
        if let Some(donor) = self.donor {
            match cx.board.link(donor).filter(|link| cx.now < link.heard_at + cx.config.silence) {
                Some(_) if cx.now > self.ask_at + cx.config.silence => self.served_at = cx.now,
                Some(_) => {}
                None => self.give_up_donor(cx.now),
            }
        } else if cx.now >= self.ask_at
            && let Some(donor) = cx.board.next_player(self.last_asked)
        {
            if let Some(before) = self.last_asked.filter(|&before| before != donor) {
                cx.board.send::<G>(before, &Message::Enough);
            }
            (self.donor, self.last_asked, self.ask_at) = (Some(donor), Some(donor), cx.now);
            let at = timeline
                .filter(|_| !self.needs_snapshot)
                .map(|line| (line.tick(), line.at().chain));
            self.reported = at.map(|(tick, _)| tick);
            self.serial.0 = self.serial.0.wrapping_add(1);
            let seats = cx.controls.count();
            let ask = Ask { serial: self.serial, seats, has_terms, fork: self.fork, at };
            cx.board.send::<G>(donor, &Message::Ask(ask));
        }
        if let Some(timeline) = timeline {
            self.report(1, timeline, cx);
        }
    }

    fn report(&mut self, progress: u32, timeline: &Timeline<G>, cx: &mut Context<G>) {
        if let Some(donor) = self.donor.filter(|_| !self.needs_snapshot)
            && self.reported.is_none_or(|reported| timeline.tick().since(reported) >= progress)
        {
            self.reported = Some(timeline.tick());
            cx.board.send::<G>(donor, &Message::Following(timeline.tick()));
        }
    }

    pub fn took_snapshot(&mut self, timeline: &Timeline<G>, cx: &mut Context<G>) {
        self.frames.clear();
        (self.needs_snapshot, self.reported) = (false, None);
        self.report(0, timeline, cx);
    }

    pub fn take_frames(
        &mut self,
        frames: Vec<Frame<G::Input>>,
        chain: Digest,
        timeline: &Timeline<G>,
    ) -> Result<(), Malformed> {
        let last = frames.last().map(|frame| frame.tick);
        let seats = usize::from(timeline.terms.start.seats);
        let next = timeline.tick().next() + self.frames.len() as u32;
        let fits = |(frame, index): (&Frame<G::Input>, u32)| {
            frame.tick == next + index && frame.inputs.len() == seats
        };
        if self.frames.len() + frames.len() > 2 * WINDOW as usize
            || !frames.iter().zip(0..).all(fits)
        {
            return Err(Malformed);
        }
        for frame in frames {
            let chain = (Some(frame.tick) == last).then_some(chain);
            self.frames.push_back((frame, chain));
        }
        Ok(())
    }

    /// Plays the frames that are due, and returns when the next is.
    pub fn play(&mut self, timeline: &mut Timeline<G>, cx: &mut Context<G>) -> Option<Time> {
        let rate = timeline.terms.ticks_per_second().filter(|_| cx.controls.count() == 0);
        let interval = rate.map_or(Duration::ZERO, |rate| Duration::from_secs_f64(rate.recip()));
        for _ in 0..TICKS_PER_UPDATE {
            let hurry = interval.saturating_mul(self.frames.len() as u32) > CUSHION + interval;
            if !hurry && cx.now < self.due_at {
                return self.frames.front().map(|_| self.due_at);
            }
            let (frame, chain) = self.frames.pop_front().filter(|_| !timeline.is_over())?;
            self.due_at = self.due_at.clamp(cx.now.saturating_sub(interval / 2), cx.now) + interval;
            timeline.play(frame, &mut Vec::new(), cx);
            match chain {
                Some(chain) if chain == timeline.at().chain => timeline.agree(Tick::MAX, Tick::MAX),
                // The donor's match goes on, so one that is over here has gone another way.
                None if !timeline.is_over() => {}
                _ => self.diverge(timeline, cx),
            }
            self.report(WINDOW / 8, timeline, cx);
        }
        Some(cx.now)
    }

    /// How far the match is between the last tick played and the next.
    pub fn fraction(&self, now: Time, ticks_per_second: f64) -> f64 {
        1.0 - self.due_at.saturating_sub(now).as_secs_f64() * ticks_per_second
    }

    fn diverge(&mut self, timeline: &mut Timeline<G>, cx: &mut Context<G>) {
        cx.events.push(Event::Desync {
            tick: timeline.tick(),
            seats: Seats::NONE,
            report: None,
            saved: None,
        });
        timeline.rewind(timeline.agreed(), cx);
        self.give_up_donor(cx.now + NEWER_SNAPSHOT);
        self.needs_snapshot = true;
        self.desyncs += 1;
        if self.desyncs >= DESYNCS {
            cx.fail(Failure::Desyncs(DESYNCS));
        }
    }
}
