//! Keeps a script, while its match is being made up, to the stretch that there is time to compare.

use std::time::{Duration, Instant};

use instep_sim::simulation::{self, Position, RawCheckpoint};
use instep_sim::{Seats, Simulation};

use super::budget::{LEAST_TICKS, Slice};
use super::script::{Origin, Script};

/// A window is two halves of a slice long. One that moves on does so for so many in all.
const MOST_HALVES: u32 = 12;

pub(super) struct Window {
    half: Option<Duration>,
    halves_left: u32,
    /// When the present half began, its state then, and how many of the script's frames lie before.
    began: Instant,
    middle: Option<(Origin, usize)>,
}

impl Window {
    pub fn new(slice: Slice, moves_on: bool) -> Self {
        let (half, halves_left) =
            (slice.0.map(|it| it / 2), if moves_on { MOST_HALVES } else { 2 });
        Self { half, halves_left, began: Instant::now(), middle: None }
    }

    /// Whether the time is up. `world` has played all of `script`, whose older half may be dropped.
    pub fn is_over(
        &mut self,
        script: &mut Script,
        world: &mut dyn Simulation,
        seated: Seats,
    ) -> Result<bool, simulation::Error> {
        let played = script.frames.len() - self.middle.as_ref().map_or(0, |(_, before)| *before);
        if played < LEAST_TICKS / 2 || self.half.is_none_or(|half| self.began.elapsed() < half) {
            return Ok(false);
        }
        self.halves_left -= 1;
        let Some(last) = script.frames.last().filter(|_| self.halves_left > 0) else {
            return Ok(true);
        };
        let mut state = Vec::new();
        let hash = world.digest(&mut state)?;
        state.clear();
        world.export(&mut state)?;
        let at = Position { tick: last.tick, hash, chain: hash, seated, paused: last.paused };
        if let Some((origin, before)) = self.middle.take() {
            script.origin = Some(origin);
            script.frames.drain(..before);
        }
        self.middle = Some((Origin::new(&RawCheckpoint { at, state })?, script.frames.len()));
        self.began = Instant::now();
        Ok(false)
    }
}
