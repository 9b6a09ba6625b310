//! A match written down, so that it can be played again in several ways.

use std::sync::Arc;

use instep_sim::{Checkpoint, Frame, Game, Runner, Seats, Start, Tick, encoding};
use serde::{Deserialize, Serialize};

use super::finding::{Finding, attempt};

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct Script<G: Game> {
    pub setup: Arc<G::Setup>,
    pub start: Start,
    /// Where it begins, if not at tick 0.
    pub origin: Option<Origin>,
    pub frames: Vec<Frame<G::Input>>,
}

/// A checkpoint, kept as bytes because the state's `Clone` is among the things in doubt.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Origin {
    tick: Tick,
    seated: Seats,
    bytes: Arc<[u8]>,
}

impl Origin {
    pub fn new<G: Game>(at: &Checkpoint<G>) -> Result<Self, encoding::Error> {
        Ok(Self { tick: at.tick, seated: at.seated, bytes: encoding::encode(at)?.into() })
    }

    pub fn checkpoint<G: Game>(&self) -> Result<Checkpoint<G>, encoding::Error> {
        encoding::decode(&self.bytes)
    }
}

impl<G: Game> Script<G> {
    /// The tick before the first frame.
    pub fn first_tick(&self) -> Tick {
        self.origin.as_ref().map_or(Tick::ZERO, |origin| origin.tick)
    }

    /// The frames that lead to `tick`.
    pub fn frames_to(&self, tick: Tick) -> &[Frame<G::Input>] {
        &self.frames[..self.frames.len().min(tick.since(self.first_tick()) as usize)]
    }

    /// The match before its first frame.
    pub fn begin(&self) -> Result<Runner<G>, Finding> {
        self.begin_on(self.setup.clone())
    }

    pub fn begin_on(&self, setup: Arc<G::Setup>) -> Result<Runner<G>, Finding> {
        attempt(self.first_tick(), || match &self.origin {
            Some(origin) => Ok(Runner::resume(setup, origin.checkpoint()?)),
            None => Runner::new(setup, &self.start),
        })
    }

    /// The same match with other `frames`, mended into ones that a real match could have:
    /// numbered in order, with nobody joining or leaving twice, and no input from an empty seat.
    pub fn with_frames(&self, mut frames: Vec<Frame<G::Input>>) -> Self {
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
                frame.inputs[seat.index()] = G::Input::default();
            }
        }
        Self { setup: self.setup.clone(), start: self.start, origin: self.origin.clone(), frames }
    }
}

/// Plays one frame, whatever the game does.
pub(super) fn step<G: Game>(
    runner: &mut Runner<G>,
    frame: &Frame<G::Input>,
) -> Result<(), Finding> {
    attempt(frame.tick, || runner.step(frame, &mut Vec::new()))
}
