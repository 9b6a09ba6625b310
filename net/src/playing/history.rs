//! The confirmed ticks that can still be gone back to: a few saved states, and the frames since.

use std::collections::VecDeque;

use instep_sim::simulation::{Error, Pass, Position, RawCheckpoint, Snapshot, Step};
use instep_sim::{RawFrame, Simulation, Tick};

/// A state is saved every so many ticks.
const SAVE_EVERY: u32 = 64;
const STATES_KEPT: usize = 4;

/// One confirmed tick.
pub struct Record {
    pub frame: RawFrame,
    pub at: Position,
    /// A desync drill changed the state after its step.
    pub tampered: bool,
}

pub struct History {
    /// Oldest first, and never empty.
    states: VecDeque<(Position, Box<dyn Snapshot>)>,
    /// The ticks after the oldest state, and any before it that the replay has yet to take.
    records: VecDeque<Record>,
    spare_frames: Vec<RawFrame>,
}

impl History {
    pub fn new(at: Position, state: Box<dyn Snapshot>) -> Self {
        Self { states: [(at, state)].into(), records: VecDeque::new(), spare_frames: Vec::new() }
    }

    /// The oldest tick that can be gone back to.
    pub fn base(&self) -> Tick {
        self.states[0].0.tick
    }

    /// A frame whose memory can be used again.
    pub fn spare_frame(&mut self) -> RawFrame {
        self.spare_frames.pop().unwrap_or_else(|| RawFrame::new(Tick::ZERO, Vec::new()))
    }

    pub fn recycle(&mut self, frame: RawFrame) {
        self.spare_frames.push(frame);
    }

    pub fn wants_state(&self, tick: Tick) -> bool {
        self.states.len() < STATES_KEPT
            && self.states.back().is_some_and(|(at, _)| tick >= at.tick + SAVE_EVERY)
    }

    pub fn add_state(&mut self, at: Position, state: Box<dyn Snapshot>) {
        self.states.push_back((at, state));
    }

    pub fn push(&mut self, record: Record) -> &Record {
        self.records.push_back(record);
        &self.records[self.records.len() - 1]
    }

    fn index(&self, tick: Tick) -> usize {
        let first = self.records.front().map_or(tick, |record| record.at.tick);
        (tick.since(first) as usize).min(self.records.len())
    }

    /// The records from `first` through `last`.
    pub fn records(&self, first: Tick, last: Tick) -> impl Iterator<Item = &Record> {
        self.records.range(self.index(first)..).take_while(move |record| record.at.tick <= last)
    }

    /// Keeps what it takes to go back to `keep`, and to give an observer a state near `agreed`.
    /// Gives a state whose memory can be used again.
    pub fn prune(&mut self, keep: Tick, agreed: Tick) -> Option<Box<dyn Snapshot>> {
        let is_at_most =
            |index: usize, tick| self.states.get(index).is_some_and(|(at, _)| at.tick <= tick);
        let surplus = match is_at_most(1, keep) {
            true => Some(0),
            // The second state stays, since it is the next to become the oldest.
            false => is_at_most(3, agreed).then_some(2),
        };
        let (_, state) = self.states.remove(surplus?)?;
        let void = self.index(self.base().next());
        self.spare_frames.extend(self.records.drain(..void).map(|record| record.frame));
        self.spare_frames.truncate(2 * SAVE_EVERY as usize);
        Some(state)
    }

    /// Forgets the ticks after `last`, which is not before the base.
    pub fn truncate(&mut self, last: Tick) {
        self.records.truncate(self.index(last.next()));
        self.states.retain(|(at, _)| at.tick <= last);
    }

    /// Goes on from `state`, whatever the frames have led to at its tick.
    pub fn restore(&mut self, at: Position, state: Box<dyn Snapshot>) {
        self.records.truncate(self.index(at.tick.next()));
        self.records.back_mut().into_iter().for_each(|record| record.at = at);
        self.states = [(at, state)].into();
    }

    /// The newest saved state at or before `tick`, as bytes.
    pub fn export(&self, tick: Tick) -> Result<Option<RawCheckpoint>, Error> {
        let Some((at, saved)) = self.states.iter().rfind(|(at, _)| at.tick <= tick) else {
            return Ok(None);
        };
        let mut state = Vec::new();
        saved.export(&mut state).map(|()| Some(RawCheckpoint { at: *at, state }))
    }

    /// Puts `world` at `tick` by playing the frames again, and counts the `steps`. Gives the position
    /// there, unless the tick is not held or its hash has come out differently this time.
    pub fn rebuild(
        &self,
        world: &mut dyn Simulation,
        tick: Tick,
        steps: &mut u64,
    ) -> Result<Option<Position>, Error> {
        let Some((from, saved)) = self.states.iter().rfind(|(at, _)| at.tick <= tick) else {
            return Ok(None);
        };
        world.load(&**saved)?;
        let mut at = *from;
        for record in self.records(from.tick.next(), tick) {
            if !record.frame.paused {
                world.step(&record.frame, &mut Step::new(Pass::Again, None));
                *steps += 1;
            }
            if record.tampered {
                world.tamper()?;
            }
            at = record.at;
        }
        let is_exact =
            at.tick == tick && (from.tick == tick || world.digest(&mut Vec::new())? == at.hash);
        Ok(is_exact.then_some(at))
    }
}
