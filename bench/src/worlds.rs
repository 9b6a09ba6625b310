//! The games that all three libraries play.

use std::marker::PhantomData;

use instep_sim::simulation::{Error, Step};
use instep_sim::{Digest, Frame, Game, Identity, RawFrame, Rng, Simulation, Start, TickRate};

use crate::inputs::{Input, RATE};

/// A game as the rivals need it.
pub trait World: Clone + Send + Sync + 'static {
    fn advance<'a>(&mut self, inputs: impl Iterator<Item = &'a [u8]>);
    fn checksum(&self) -> u128;
}

/// Next to no game: every input is folded into one number.
impl World for u64 {
    fn advance<'a>(&mut self, inputs: impl Iterator<Item = &'a [u8]>) {
        for input in inputs {
            let first = input.first_chunk().copied().map_or(0, u32::from_le_bytes);
            *self = self.rotate_left(7).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ u64::from(first) ^ 1;
        }
    }

    fn checksum(&self) -> u128 {
        (*self).into()
    }
}

/// That number as a [`Game`].
pub struct Trivial<I>(PhantomData<I>);

impl<I: Input> Game for Trivial<I> {
    const NAME: &'static str = "trivial";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type State = u64;
    type Input = I;
    type Event = ();

    fn start((): &(), start: &Start) -> u64 {
        start.seed
    }

    fn step((): &(), state: &mut u64, frame: &Frame<I>, _: &mut Vec<()>) {
        state.advance(frame.inputs.iter().map(I::as_ref));
    }

    fn tick_rate((): &()) -> TickRate {
        TickRate::per_second(RATE)
    }

    fn guess(last: &I) -> I {
        if I::IS_COMMAND { I::default() } else { last.clone() }
    }
}

/// An opaque state, of which every step changes every word. The first word is the first seat's
/// last input.
pub struct Field(Vec<[u8; 8]>);

impl Field {
    pub fn new(bytes: usize) -> Self {
        let mut rng = Rng::new(1);
        Self((0..bytes / 8).map(|_| rng.next_u64().to_le_bytes()).collect())
    }

    pub fn first_input(&self) -> u64 {
        u64::from_le_bytes(self.0[0])
    }
}

// The derived `clone_from` would allocate, and so slow the rivals' rollbacks.
impl Clone for Field {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }

    fn clone_from(&mut self, source: &Self) {
        self.0.clone_from(&source.0);
    }
}

impl World for Field {
    fn advance<'a>(&mut self, inputs: impl Iterator<Item = &'a [u8]>) {
        let (mut inputs, mut push) = (inputs.peekable(), 0);
        self.0[0] = inputs.peek().and_then(|it| it.first_chunk().copied()).unwrap_or_default();
        push.advance(inputs);
        for word in &mut self.0[1..] {
            *word = u64::from_le_bytes(*word).wrapping_add(push).to_le_bytes();
        }
    }

    /// The function with which instep hashes an exported state.
    fn checksum(&self) -> u128 {
        let hash = Digest::of(self.0.as_flattened()).0;
        u128::from_le_bytes(*hash.first_chunk().expect("a hash has 32 bytes"))
    }
}

/// Only the required methods.
impl Simulation for Field {
    fn identity(&self) -> Identity {
        Identity::new("field", 1)
    }

    fn step(&mut self, frame: &RawFrame, _: &mut Step<'_>) {
        self.advance(frame.inputs.iter().map(Vec::as_slice));
    }

    fn export(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        out.extend_from_slice(self.0.as_flattened());
        Ok(())
    }

    fn import(&mut self, bytes: &[u8]) -> Result<(), Error> {
        bytes.as_chunks().0.clone_into(&mut self.0);
        Ok(())
    }
}
