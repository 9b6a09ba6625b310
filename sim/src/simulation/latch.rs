//! Held controls between two ticks.

use super::InputRules;

/// One player's held controls, from the game loop that sets them to the tick that takes them.
#[derive(Default)]
pub struct Latch {
    held: Vec<u8>,
}

impl Latch {
    /// The controls are now `input`. Called from the game's loop, at any rate.
    pub fn set(&mut self, input: &[u8], _rules: &dyn InputRules) {
        input.clone_into(&mut self.held);
    }

    /// The input for the next tick; no bytes until one has been set. It runs no game code.
    pub fn take(&mut self) -> &[u8] {
        &self.held
    }
}
