//! A simulation with an opaque state, and nothing but the four methods that it must have.

use instep_sim::simulation::Error;
use instep_sim::{Identity, RawFrame, Simulation, Step};

/// Sixteen bytes of memory. Each seat adds the bytes of its input to a cell of its own, and the
/// last cell counts steps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Console(pub [u8; 16]);

impl Simulation for Console {
    fn identity(&self) -> Identity {
        Identity::new("console", 1)
    }

    fn step(&mut self, frame: &RawFrame, step: &mut Step<'_>) {
        for (cell, input) in self.0.iter_mut().zip(&frame.inputs) {
            *cell = input.iter().fold(*cell, |sum, byte| sum.wrapping_add(*byte));
        }
        self.0[15] = self.0[15].wrapping_add(1);
        if self.0[15] == 0 {
            step.cue("wrapped");
        }
    }

    fn export(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        out.extend(self.0);
        Ok(())
    }

    fn import(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.0 = bytes.try_into().map_err(|_| "the memory is 16 bytes")?;
        Ok(())
    }
}
