//! A match written down, so that it can be played again in several ways.

use std::sync::Arc;

use instep_sim::simulation::RawCheckpoint;
use instep_sim::{Frame, RawFrame, Seats, Start, Tick, encoding};
use serde::{Deserialize, Serialize};

/// Its setup and inputs are bytes, except on their way to another process.
#[derive(Serialize, Deserialize)]
pub(super) struct Script<S = Arc<[u8]>, I = Vec<u8>> {
    pub setup: S,
    pub start: Start,
    /// Where it begins, if not at tick 0.
    pub origin: Option<Origin>,
    pub frames: Vec<Frame<I>>,
}

/// A checkpoint, laid out as other builds expect it in a question.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Origin {
    tick: Tick,
    seated: Seats,
    /// The position in the canonical encoding, then the state.
    bytes: Arc<[u8]>,
}

impl Origin {
    pub fn new(RawCheckpoint { at, state }: &RawCheckpoint) -> Result<Self, encoding::Error> {
        let bytes = [&encoding::encode(at)?[..], state].concat().into();
        Ok(Self { tick: at.tick, seated: at.seated, bytes })
    }

    pub fn checkpoint(&self) -> Result<RawCheckpoint, encoding::Error> {
        let (at, state) = encoding::decode_prefix(&self.bytes)?;
        Ok(RawCheckpoint { at, state: state.to_vec() })
    }
}

impl Script {
    /// The tick before the first frame.
    pub fn first_tick(&self) -> Tick {
        self.origin.as_ref().map_or(Tick::ZERO, |origin| origin.tick)
    }

    /// The frames that lead to `tick`.
    pub fn frames_to(&self, tick: Tick) -> &[RawFrame] {
        &self.frames[..self.frames.len().min(tick.since(self.first_tick()) as usize)]
    }

    /// The same match with other `frames`, mended into ones that a real match could have:
    /// numbered in order, with nobody joining or leaving twice, and `idle` in every empty seat.
    pub fn with_frames(&self, mut frames: Vec<RawFrame>, idle: &[u8]) -> Self {
        let mut tick = self.first_tick();
        let mut seated =
            self.origin.as_ref().map_or(Seats::first(self.start.seats), |at| at.seated);
        for frame in &mut frames {
            tick = tick.next();
            frame.tick = tick;
            frame.left = frame.left & seated;
            frame.joined = frame.joined - (seated - frame.left);
            seated = (seated - frame.left) | frame.joined;
            for seat in (Seats::first(self.start.seats) - seated).iter() {
                idle.clone_into(&mut frame.inputs[seat.index()]);
            }
        }
        Self { setup: self.setup.clone(), start: self.start, origin: self.origin.clone(), frames }
    }
}
