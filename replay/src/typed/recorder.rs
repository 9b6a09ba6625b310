//! Recording a match of a [`Game`].

use std::marker::PhantomData;
use std::ops::Range;

use instep_sim::simulation::RawCheckpoint;
use instep_sim::{Checkpoint, Frame, Game, GameSimulation, RawFrame, Simulation, Start, Tick};

use crate::{Destination, Error, RawRecorder, RecordOptions, Replay, Saved};

/// Writes a replay: a [`RawRecorder`] that takes the game's own types, and adds keyframes itself.
pub struct Recorder<G: Game> {
    raw: RawRecorder,
    options: RecordOptions,
    /// The last frame's inputs as bytes, kept for their memory.
    inputs: Vec<Vec<u8>>,
    game: PhantomData<fn() -> G>,
}

impl<G: Game> Recorder<G> {
    /// Begins a replay. A match that resumes another begins at the checkpoint `origin`.
    pub fn new(
        to: Destination,
        options: RecordOptions,
        setup: &G::Setup,
        start: &Start,
        origin: Option<&Checkpoint<G>>,
    ) -> Result<Self, Error> {
        let (world, rate) = (GameSimulation::<G>::new(), G::tick_rate(setup));
        let setup = GameSimulation::<G>::encode(setup)?;
        let origin = origin.map(GameSimulation::encode_checkpoint).transpose()?;
        let raw = RawRecorder::new(to, options, &world, &setup, start, rate, origin.as_ref())?;
        Ok(Self { raw, options, inputs: Vec::new(), game: PhantomData })
    }

    /// Records where the match begins: at tick 0, or at its origin.
    pub fn begin(&mut self, at: &Checkpoint<G>) {
        self.raw.begin(&at.position());
    }

    /// Records the frame just played, and `at`, where it led.
    pub fn frame(&mut self, frame: &Frame<G::Input>, at: &Checkpoint<G>) {
        self.inputs.resize_with(frame.inputs.len(), Vec::new);
        for (bytes, input) in self.inputs.iter_mut().zip(&frame.inputs) {
            bytes.clear();
            if let Err(error) = GameSimulation::<G>::encode_into(input, bytes) {
                return self.raw.stop(frame.tick, error.into());
            }
        }
        let raw: RawFrame = frame.with_inputs(std::mem::take(&mut self.inputs));
        self.raw.frame(&raw, &at.position());
        self.inputs = raw.inputs;
        if self.options.wants_keyframe(frame.tick) {
            self.state(at, RawRecorder::keyframe);
        }
    }

    /// As [`RawRecorder::void_after`].
    pub fn void_after(&mut self, tick: Tick) {
        self.raw.void_after(tick);
    }

    /// As [`RawRecorder::restore`].
    pub fn restore(&mut self, at: &Checkpoint<G>) {
        self.state(at, RawRecorder::restore);
    }

    /// As [`RawRecorder::skip_to`].
    pub fn skip_to(&mut self, at: &Checkpoint<G>) {
        self.state(at, RawRecorder::skip_to);
    }

    fn state(
        &mut self,
        at: &Checkpoint<G>,
        record: fn(&mut RawRecorder, &dyn Simulation, &RawCheckpoint),
    ) {
        match GameSimulation::encode_checkpoint(at) {
            Ok(raw) => record(&mut self.raw, &GameSimulation::<G>::new(), &raw),
            Err(error) => self.raw.stop(at.tick, error.into()),
        }
    }

    /// The frames of the first gap.
    pub fn missing(&self) -> Option<Range<Tick>> {
        self.raw.missing()
    }

    /// The last tick recorded.
    pub fn last(&self) -> Tick {
        self.raw.last()
    }

    /// As [`RawRecorder::flush`].
    pub fn flush(&mut self) {
        self.raw.flush();
    }

    /// As [`RawRecorder::take_error`].
    pub fn take_error(&mut self) -> Option<Error> {
        self.raw.take_error()
    }

    /// As [`RawRecorder::excerpt`].
    pub fn excerpt(&mut self, frames: Range<Tick>) -> Option<Vec<u8>> {
        self.raw.excerpt(frames)
    }

    /// As [`RawRecorder::backfill`].
    pub fn backfill(&mut self, excerpt: &[u8]) -> Result<(), Error> {
        self.raw.backfill(&GameSimulation::<G>::new(), excerpt)
    }

    /// As [`RawRecorder::finish`].
    pub fn finish(self, outcome: Option<&str>) -> Result<Saved, Error> {
        self.raw.finish(outcome)
    }

    /// As [`RawRecorder::into_replay`].
    pub fn into_replay(self, outcome: Option<&str>) -> Result<Replay, Error> {
        self.raw.into_replay(outcome)
    }
}
