//! The confirmed match on one peer: its state, its recent past and its replay.

use std::collections::VecDeque;
use std::sync::Arc;

use instep_replay::Recorder;
use instep_sim::{Checkpoint, Digest, Frame, Game, Runner, Tick, encoding};

use super::context::Context;
use super::wire::Terms;
use super::{Certainty, Ending, Event, LeaveReason};

const CHECKPOINT_EVERY: u32 = 64;
/// The agreed checkpoint, and those that wait to take its place.
const CHECKPOINTS: usize = 3;

struct Played<I> {
    frame: Frame<I>,
    chain: Digest,
}

pub struct Timeline<G: Game> {
    pub terms: Arc<Terms<G>>,
    pub recorder: Option<Recorder<G>>,
    runner: Runner<G>,
    outcome: Option<String>,
    /// Every member has played through this tick with the same hashes, so it is final.
    agreed: Tick,
    /// The tick and chain just before `history`.
    floor: (Tick, Digest),
    history: VecDeque<Played<G::Input>>,
    spare_frames: Vec<Frame<G::Input>>,
    /// Never empty, oldest first.
    checkpoints: VecDeque<Checkpoint<G>>,
    /// The game has had its events through this tick, and is not given them twice.
    announced: Tick,
    cues: Vec<G::Event>,
}

impl<G: Game> Timeline<G> {
    /// The match at its origin.
    pub fn new(terms: Arc<Terms<G>>, cx: &mut Context<G>) -> Result<Self, encoding::Error> {
        let setup = terms.setup.clone();
        let mut runner = match &terms.origin {
            Some(origin) => Runner::resume(setup, origin.clone()),
            None => Runner::new(setup, &terms.start)?,
        };
        runner.inject_desync(cx.config.inject_desync)?;
        let at = runner.checkpoint().clone();
        let recorder = cx.config.record.take().map(|to| {
            let options = cx.config.record_options;
            Recorder::<G>::new(to, options, &terms.setup, &terms.start, terms.origin.as_ref())
        });
        let mut recorder = recorder.transpose().unwrap_or_else(|error| {
            cx.events.push(Event::RecordingFailed(error.to_string()));
            None
        });
        if let Some(recorder) = &mut recorder {
            recorder.begin(&at);
        }
        let mut timeline = Self {
            terms,
            recorder,
            runner,
            outcome: None,
            agreed: at.tick,
            floor: (at.tick, at.chain),
            history: VecDeque::new(),
            spare_frames: Vec::new(),
            announced: at.tick,
            checkpoints: [at].into(),
            cues: Vec::new(),
        };
        timeline.look_for_the_end();
        Ok(timeline)
    }

    pub fn at(&self) -> &Checkpoint<G> {
        self.runner.checkpoint()
    }

    pub fn tick(&self) -> Tick {
        self.runner.tick()
    }

    pub fn agreed(&self) -> Tick {
        self.agreed
    }

    /// The checkpoint to start a newcomer from.
    pub fn base(&self) -> &Checkpoint<G> {
        &self.checkpoints[0]
    }

    /// Whether there are no more frames to play.
    pub fn is_over(&self) -> bool {
        self.outcome.is_some()
    }

    /// How the match ended, once that is agreed.
    pub fn ending(&self) -> Option<Ending> {
        let outcome = self.outcome.clone().filter(|_| self.agreed == self.tick())?;
        Some(Ending { tick: self.tick(), chain: self.at().chain, outcome })
    }

    pub fn buffered(&self) -> usize {
        self.history.len() + self.checkpoints.len()
    }

    fn played(&self, tick: Tick) -> Option<&Played<G::Input>> {
        self.history.get(tick.since(self.floor.0).checked_sub(1)? as usize)
    }

    pub fn frame_at(&self, tick: Tick) -> Option<&Frame<G::Input>> {
        self.played(tick).map(|played| &played.frame)
    }

    pub fn chain_at(&self, tick: Tick) -> Option<Digest> {
        if tick == self.floor.0 { Some(self.floor.1) } else { Some(self.played(tick)?.chain) }
    }

    /// A frame to fill in and play. Its contents are stale.
    pub fn blank_frame(&mut self) -> Frame<G::Input> {
        self.spare_frames.pop().unwrap_or_else(|| Frame::idle(Tick::ZERO, self.terms.start.seats))
    }

    /// Plays the next frame. `predicted` holds the events that have been predicted for it.
    pub fn play(
        &mut self,
        frame: Frame<G::Input>,
        predicted: &mut Vec<G::Event>,
        cx: &mut Context<G>,
    ) {
        let was_paused = self.at().paused;
        if let Err(error) = self.runner.step(&frame, &mut self.cues) {
            cx.fail_on(format_args!("the state at tick {} cannot be hashed: {error}", frame.tick));
        }
        let at = self.runner.checkpoint();
        if let Some(recorder) = &mut self.recorder {
            recorder.frame(&frame, at);
        }
        if let Some(on_tick) = &mut cx.config.on_tick {
            on_tick(&self.terms.setup, &frame, at);
        }
        if self.checkpoints.len() < CHECKPOINTS
            && self.checkpoints.back().is_some_and(|last| at.tick >= last.tick + CHECKPOINT_EVERY)
        {
            self.checkpoints.push_back(at.clone());
        }
        if frame.tick > self.announced {
            self.announce(&frame, was_paused, predicted, cx);
        }
        self.cues.clear();
        self.history.push_back(Played { frame, chain: self.at().chain });
        self.look_for_the_end();
    }

    fn announce(
        &mut self,
        frame: &Frame<G::Input>,
        was_paused: bool,
        predicted: &mut Vec<G::Event>,
        cx: &mut Context<G>,
    ) {
        let tick = frame.tick;
        self.announced = tick;
        for seat in frame.left.iter() {
            let absentee = cx.roster.absent.iter().find(|absentee| absentee.seats.contains(seat));
            // A seat that was empty from the start has lost nobody.
            if absentee.is_some() || tick > self.terms.origin_tick().next() {
                let reason = absentee.map_or(LeaveReason::Silent, |absentee| absentee.reason);
                cx.events.push(Event::Left { seat, tick, reason });
            }
        }
        frame.joined.iter().for_each(|seat| cx.events.push(Event::Joined { seat, tick }));
        if frame.paused != was_paused {
            cx.events.push(Event::Paused(frame.paused));
        }
        for event in self.cues.drain(..) {
            let certainty = Certainty::Confirmed { predicted: take_equal(predicted, &event) };
            cx.events.push(Event::Game { tick, event, certainty });
        }
    }

    fn look_for_the_end(&mut self) {
        let at_limit = self.tick() >= self.terms.max_ticks.unwrap_or(Tick::MAX);
        self.outcome = self.runner.outcome().or_else(|| at_limit.then(|| "tick limit".into()));
    }

    /// Marks the ticks through `tick` as final, and forgets the frames before `needed`
    /// that no checkpoint needs either.
    pub fn agree(&mut self, tick: Tick, needed: Tick) {
        self.agreed = self.agreed.max(tick.min(self.tick()));
        while self.checkpoints.get(1).is_some_and(|next| next.tick <= self.agreed) {
            self.checkpoints.pop_front();
        }
        while self.floor.0 < needed.min(self.base().tick)
            && let Some(Played { frame, chain }) = self.history.pop_front()
        {
            self.floor = (frame.tick, chain);
            if self.spare_frames.len() < 4 * CHECKPOINT_EVERY as usize {
                self.spare_frames.push(frame);
            }
        }
    }

    /// The match at an earlier `tick`, played again from a checkpoint.
    /// `None` if that gives another hash than the first time, or if no checkpoint is early enough.
    pub fn rebuild(&mut self, tick: Tick) -> Option<Checkpoint<G>> {
        let chain = self.chain_at(tick)?;
        let from = self.checkpoints.iter().rfind(|checkpoint| checkpoint.tick <= tick)?;
        let frames = from.tick.since(self.floor.0) as usize..tick.since(self.floor.0) as usize;
        let present = self.runner.restore(from.clone());
        let stepped = (self.history.range(frames))
            .try_for_each(|played| self.runner.step(&played.frame, &mut self.cues));
        self.cues.clear();
        let rebuilt = self.runner.restore(present);
        (stepped.is_ok() && rebuilt.chain == chain).then_some(rebuilt)
    }

    /// Voids the ticks after `tick`. If that state cannot be had again, it goes back to the
    /// agreed checkpoint instead, and returns false.
    pub fn rewind(&mut self, tick: Tick, cx: &mut Context<G>) -> bool {
        if tick >= self.tick() {
            return true;
        }
        let rebuilt = self.rebuild(tick);
        let exact = rebuilt.is_some();
        let at = rebuilt.unwrap_or_else(|| self.base().clone());
        self.history.truncate(at.tick.since(self.floor.0) as usize);
        self.checkpoints.retain(|checkpoint| checkpoint.tick <= at.tick);
        self.agreed = self.agreed.min(at.tick);
        self.announced = tick;
        if let Some(recorder) = &mut self.recorder {
            recorder.void_after(at.tick);
        }
        self.runner.restore(at);
        self.look_for_the_end();
        cx.events.push(Event::Rewound(tick));
        exact
    }

    /// Goes on from a donor's snapshot. The replay gets the ticks between later.
    pub fn skip_to(&mut self, at: Checkpoint<G>) {
        if let Some(recorder) = &mut self.recorder {
            recorder.skip_to(&at);
        }
        self.agreed = at.tick;
        self.start_again(at);
    }

    /// Goes on from the state that was kept after a desync.
    pub fn recover(&mut self, at: Checkpoint<G>) {
        if let Some(recorder) = &mut self.recorder {
            if at.tick > self.runner.tick() {
                recorder.skip_to(&at);
            }
            recorder.restore(&at);
        }
        self.start_again(at);
    }

    fn start_again(&mut self, at: Checkpoint<G>) {
        // A drill happens once, even if its tick is played again.
        let drill_is_over = self.tick() > self.terms.origin_tick();
        self.floor = (at.tick, at.chain);
        self.history.clear();
        self.checkpoints = [at.clone()].into();
        if drill_is_over {
            self.runner = Runner::resume(self.terms.setup.clone(), at);
        } else {
            self.runner.restore(at);
        }
        self.look_for_the_end();
    }
}

/// Removes the first item of `list` that equals `item`, and says whether there was one.
pub fn take_equal<T: PartialEq>(list: &mut Vec<T>, item: &T) -> bool {
    list.iter().position(|other| other == item).map(|index| list.remove(index)).is_some()
}
