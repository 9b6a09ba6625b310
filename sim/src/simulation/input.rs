//! What the kit needs to know about a simulation's inputs.

use crate::Rng;

/// The rules for one seat's input, as bytes. They need no world, so any thread can ask.
pub trait InputRules: Send + Sync + 'static {
    /// The input of an empty seat, and of a player who has given none. No bytes by default.
    fn idle(&self) -> Vec<u8> {
        Vec::new()
    }

    /// Whether these bytes are an input at all. Others count as idle, and their sender is removed.
    fn accepts(&self, _input: &[u8]) -> bool {
        true
    }

    /// Changes an input into the likeliest one to follow it. The default leaves it as it is, which
    /// suits held controls; a game of commands makes it idle.
    fn guess(&self, _input: &mut Vec<u8>) {}

    /// A random input, for `check` and `soak`. By default a few random bytes, or as many as
    /// [`idle`](Self::idle) has.
    fn random(&self, rng: &mut Rng) -> Vec<u8> {
        let length = Some(self.idle().len()).filter(|&length| length > 0).unwrap_or(4);
        (0..length).map(|_| rng.next_u64().to_le_bytes()[0]).collect()
    }
}

/// The default rules: any bytes are held controls, and no bytes are idle.
pub struct OpaqueInputs;

impl InputRules for OpaqueInputs {}
