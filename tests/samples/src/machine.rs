//! A simulation whose state and inputs are opaque bytes.

use std::time::Duration;

use instep_sim::simulation::{Error, Step, Terms};
use instep_sim::{Digest, Identity, RawFrame, Rng, Simulation, Start};

pub struct Machine {
    memory: [u8; 32],
    /// Not exported, so it is a desync wherever it reaches the memory.
    steps: u8,
    variant: String,
}

impl Machine {
    pub fn new(variant: &str) -> Self {
        Self { memory: [0; 32], steps: 0, variant: variant.into() }
    }
}

/// A setup that does not compress.
pub fn rom(bytes: usize) -> Vec<u8> {
    let mut rng = Rng::new(1);
    std::iter::repeat_with(|| rng.next_u64().to_le_bytes()).flatten().take(bytes).collect()
}

impl Simulation for Machine {
    fn identity(&self) -> Identity {
        let content = if self.variant == "other-content" { "other" } else { "usual" };
        Identity::new("machine", 1).with_content(Digest::of(content.as_bytes()))
    }

    fn start(&mut self, rom: &[u8], _: &Start) -> Result<Terms, Error> {
        (self.memory, self.steps) = (Digest::of(rom).0, 0);
        Ok(Terms { max_players: 4, ..Terms::default() })
    }

    fn step(&mut self, frame: &RawFrame, _: &mut Step<'_>) {
        for (cell, input) in self.memory.iter_mut().zip(&frame.inputs) {
            *cell = input.iter().fold(*cell, |sum, byte| sum.wrapping_add(*byte));
        }
        self.steps = self.steps.wrapping_add(1);
        match self.variant.as_str() {
            "leaky" => self.memory[20] = self.steps,
            "slow" => std::thread::sleep(Duration::from_millis(40)),
            "panics" => assert!(frame.tick.0 < 100, "a bug in the game"),
            _ => {}
        }
    }

    fn export(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        out.extend(self.memory);
        Ok(())
    }

    fn import(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.memory = bytes.try_into().map_err(Error::new)?;
        Ok(())
    }
}
