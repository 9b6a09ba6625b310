//! One world's way through the ticks: those that are confirmed, then those that are guessed.
//!
//! The world stands at the last guess. Each guess keeps a copy of the state before it, so a right
//! one is confirmed by hashing the next copy, and only a wrong one is stepped again.

use std::collections::VecDeque;

use instep_sim::simulation::{Error, Pass, Position, RawCheckpoint, Snapshot, StateRef, Step};
use instep_sim::{RawFrame, Seats, Simulation, Tick};

use super::events::{Cues, Events};
use super::frames::Framer;
use super::history::{History, Record};
use crate::protocol::{Inputs, Progress};

/// What a state says about the frame that may follow it.
#[derive(Clone)]
struct Facts {
    outcome: Option<String>,
    may_pause: bool,
}

impl Facts {
    fn of(world: &dyn Simulation) -> Self {
        Self { outcome: world.outcome(), may_pause: world.may_pause() }
    }
}

struct Guess {
    frame: RawFrame,
    before: Box<dyn Snapshot>,
    /// Where it leads, without hashes.
    at: Position,
    facts: Facts,
    cues: Cues,
}

/// What the playing has cost.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub steps: u64,
    pub rollbacks: u64,
    pub rolled_back_ticks: u64,
}

/// What stood out in the inputs of a confirmed tick.
pub struct Findings {
    pub has_newcomers: bool,
    pub refused_inputs: Seats,
    pub refused_pause: bool,
}

pub struct Timeline {
    pub history: History,
    pub counts: Counts,
    /// The last confirmed tick.
    at: Position,
    facts: Facts,
    guesses: VecDeque<Guess>,
    /// The furthest tick that has been stepped.
    furthest: Tick,
    framer: Framer,
    spares: Vec<Box<dyn Snapshot>>,
    cues: Cues,
    scratch: Vec<u8>,
}

impl Timeline {
    /// Begins where `world` stands, which is `at`.
    pub fn new(world: &mut dyn Simulation, at: Position, counts: Counts) -> Result<Self, Error> {
        Ok(Self {
            history: History::new(at, world.save(None)?),
            counts,
            at,
            facts: Facts::of(world),
            guesses: VecDeque::new(),
            furthest: at.tick,
            framer: Framer::new(world.input_rules()),
            spares: Vec::new(),
            cues: Vec::new(),
            scratch: Vec::new(),
        })
    }

    pub fn confirmed(&self) -> &Position {
        &self.at
    }

    /// Where the world stands. If that is a guess, its hashes are the confirmed tick's.
    pub fn shown(&self) -> &Position {
        self.guesses.back().map_or(&self.at, |guess| &guess.at)
    }

    /// The confirmed state.
    pub fn state<'a>(&'a self, world: &'a dyn Simulation) -> StateRef<'a> {
        self.guesses.front().map_or(StateRef::World(world), |guess| StateRef::Saved(&*guess.before))
    }

    /// The confirmed state, as bytes.
    pub fn export(&self, world: &mut dyn Simulation) -> Result<RawCheckpoint, Error> {
        let mut state = Vec::new();
        match self.guesses.front() {
            Some(guess) => guess.before.export(&mut state)?,
            None => world.export(&mut state)?,
        }
        Ok(RawCheckpoint { at: self.at, state })
    }

    /// Whether the confirmed tick is the last of a match that ends at `last` at the latest.
    pub fn is_over(&self, last: Tick) -> bool {
        self.facts.outcome.is_some() || self.at.tick >= last
    }

    pub fn progress(&self, last: Tick) -> Progress {
        let limit = || (self.at.tick >= last).then(|| crate::TICK_LIMIT.into());
        Progress {
            at: self.at,
            outcome: self.facts.outcome.clone().or_else(limit),
            base: self.history.base(),
        }
    }

    fn step(&mut self, world: &mut dyn Simulation, frame: &RawFrame, cues: &mut Cues) {
        let pass = if frame.tick > self.furthest { Pass::New } else { Pass::Again };
        self.furthest = self.furthest.max(frame.tick);
        if !frame.paused {
            world.step(frame, &mut Step::new(pass, Some(cues)));
            self.counts.steps += 1;
        }
    }

    /// Puts the world back before the guess at `index`, if there is one. Gives the copy of that state.
    fn undo_from(
        &mut self,
        index: usize,
        world: &mut dyn Simulation,
        events: &mut Events,
    ) -> Result<Option<Box<dyn Snapshot>>, Error> {
        if index == self.guesses.len() {
            return Ok(None);
        }
        let mut first = None;
        for Guess { frame, before, mut cues, .. } in self.guesses.drain(index..) {
            events.undo(frame.tick, &mut cues);
            self.history.recycle(frame);
            match first {
                None => first = Some(before),
                Some(_) => self.spares.push(before),
            }
        }
        first.map(|before| world.load(&*before).map(|()| before)).transpose()
    }

    fn count_rollback(&mut self, index: usize) {
        self.counts.rollbacks += 1;
        self.counts.rolled_back_ticks += (self.guesses.len() - index) as u64;
    }

    /// Gives up every guess, so that the world stands at the confirmed tick.
    pub fn stop_guessing(
        &mut self,
        world: &mut dyn Simulation,
        events: &mut Events,
    ) -> Result<(), Error> {
        let before = self.undo_from(0, world, events)?;
        self.spares.extend(before);
        Ok(())
    }

    /// Confirms the next tick with everyone's real `inputs`. A `drill` then changes the state.
    pub fn confirm(
        &mut self,
        world: &mut dyn Simulation,
        inputs: &Inputs,
        drill: bool,
        events: &mut Events,
    ) -> Result<Findings, Error> {
        let mut frame = self.history.spare_frame();
        let refused_inputs = self.framer.fill(&mut frame, inputs, &self.at, self.facts.may_pause);
        let wants_state = self.history.wants_state(self.at.tick);
        let before = match self.guesses.pop_front_if(|guess| guess.frame == frame && !drill) {
            Some(Guess { frame, before, facts, mut cues, .. }) => {
                events.confirm(frame.tick, &mut cues, true);
                self.history.recycle(frame);
                self.facts = facts;
                Some(before)
            }
            None => {
                if !self.guesses.is_empty() {
                    self.count_rollback(0);
                }
                let before = match self.undo_from(0, world, events)? {
                    None if wants_state => Some(world.save(self.spares.pop())?),
                    before => before,
                };
                let mut cues = std::mem::take(&mut self.cues);
                self.step(world, &frame, &mut cues);
                if drill {
                    world.tamper()?;
                }
                events.confirm(frame.tick, &mut cues, false);
                (self.facts, self.cues) = (Facts::of(world), cues);
                before
            }
        };
        match before {
            Some(before) if wants_state => self.history.add_state(self.at, before),
            before => self.spares.extend(before),
        }
        let hash = match self.guesses.front() {
            _ if frame.paused && !drill => self.at.hash,
            Some(next) => next.before.hash()?,
            None => world.digest(&mut self.scratch)?,
        };
        self.at = self.at.after(&frame, hash);
        let (refused_pause, has_newcomers) =
            (inputs.pause && !frame.paused, !frame.joined.is_empty());
        self.history.push(Record { frame, at: self.at, tampered: drill });
        Ok(Findings { has_newcomers, refused_inputs, refused_pause })
    }

    /// Takes the world to the best guess for the ticks after the confirmed one, from what is
    /// `known` of each. Guesses that still hold are not stepped again.
    pub fn predict(
        &mut self,
        world: &mut dyn Simulation,
        known: &[Inputs],
        events: &mut Events,
    ) -> Result<(), Error> {
        for (index, inputs) in known.iter().enumerate() {
            let (at, facts) = match index.checked_sub(1) {
                Some(before) => (self.guesses[before].at, &self.guesses[before].facts),
                None => (self.at, &self.facts),
            };
            if facts.outcome.is_some() {
                break;
            }
            let mut frame = self.history.spare_frame();
            self.framer.fill(&mut frame, inputs, &at, facts.may_pause);
            match self.guesses.get(index) {
                Some(guess) if guess.frame == frame => {
                    self.history.recycle(frame);
                    continue;
                }
                Some(_) => self.count_rollback(index),
                None => {}
            }
            let before = match self.undo_from(index, world, events)? {
                Some(before) => before,
                None => world.save(self.spares.pop())?,
            };
            let mut cues = Vec::new();
            self.step(world, &frame, &mut cues);
            events.predict(frame.tick, &cues);
            let seated = (at.seated - frame.left) | frame.joined;
            let at = Position { tick: frame.tick, seated, paused: frame.paused, ..at };
            self.guesses.push_back(Guess { frame, before, at, facts: Facts::of(world), cues });
        }
        Ok(())
    }

    pub fn prune(&mut self, keep: Tick, agreed: Tick) {
        if let Some(state) = self.history.prune(keep, agreed)
            && self.spares.is_empty()
        {
            self.spares.push(state);
        }
    }

    /// Goes back to the confirmed `tick`, and says whether that could be done.
    pub fn rewind(
        &mut self,
        world: &mut dyn Simulation,
        tick: Tick,
        events: &mut Events,
    ) -> Result<bool, Error> {
        self.stop_guessing(world, events)?;
        if tick < self.at.tick {
            let Some(at) = self.history.rebuild(world, tick, &mut self.counts.steps)? else {
                return Ok(false);
            };
            self.history.truncate(tick);
            (self.at, self.facts) = (at, Facts::of(world));
        }
        Ok(true)
    }

    /// Goes on from the state that was `kept` after a desync.
    pub fn restore(
        &mut self,
        world: &mut dyn Simulation,
        kept: &RawCheckpoint,
        events: &mut Events,
    ) -> Result<(), Error> {
        self.stop_guessing(world, events)?;
        world.import(&kept.state)?;
        self.history.restore(kept.at, world.save(self.spares.pop())?);
        (self.at, self.facts) = (kept.at, Facts::of(world));
        Ok(())
    }

    /// The state at the confirmed `tick`, if playing up to it again gives the same hash as before.
    pub fn export_at(
        &mut self,
        world: &mut dyn Simulation,
        tick: Tick,
    ) -> Result<Option<RawCheckpoint>, Error> {
        if tick >= self.at.tick {
            return (tick == self.at.tick).then(|| self.export(world)).transpose();
        }
        let (present, mut state) = (world.save(self.spares.pop())?, Vec::new());
        let at = self.history.rebuild(world, tick, &mut self.counts.steps)?;
        world.export(&mut state)?;
        world.load(&*present)?;
        Ok(at.map(|at| RawCheckpoint { at, state }))
    }
}
