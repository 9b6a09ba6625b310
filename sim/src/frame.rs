//! What a match is made of: a start, then one frame a tick.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Encoded, Seat, Seats, Tick};

/// How a match begins. Every seat counts as taken; an empty one leaves in the first frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Start {
    /// The seed of all the match's chance.
    pub seed: u64,
    /// How many seats there are.
    pub seats: u8,
}

/// All that reaches a game from outside in one tick.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame<I> {
    /// The tick that this frame leads to. The first frame is tick 1.
    pub tick: Tick,
    /// One input a seat, in seat order. An empty seat has the default input.
    pub inputs: Vec<I>,
    /// The seats whose players are back, from this frame on.
    pub joined: Seats,
    /// The seats that are empty, from this frame on.
    pub left: Seats,
    /// The game is not stepped. Such a frame has only default inputs, and nobody joins or leaves.
    pub paused: bool,
    /// What the players who take their seats have chosen, in seat order. See [`Self::choices`].
    #[serde(default)]
    pub chosen: Vec<(Seat, Encoded)>,
}

impl<I> Frame<I> {
    /// A frame in which nobody joins, leaves or pauses.
    pub fn new(tick: Tick, inputs: Vec<I>) -> Self {
        let (joined, left) = (Seats::NONE, Seats::NONE);
        Self { tick, inputs, joined, left, paused: false, chosen: Vec::new() }
    }

    /// The same frame with other `inputs`, which may be of another type.
    pub fn with_inputs<J>(&self, inputs: Vec<J>) -> Frame<J> {
        let Self { tick, joined, left, paused, .. } = *self;
        Frame { tick, inputs, joined, left, paused, chosen: self.chosen.clone() }
    }

    /// The choices that arrive in this frame, such as a hero or a team, each with its seat.
    ///
    /// A player's choice arrives in the first frame that it plays, and again each time it takes a
    /// seat, so applying one twice must do no harm. Bytes that are no `T` are left out.
    pub fn choices<T: DeserializeOwned>(&self) -> impl Iterator<Item = (Seat, T)> {
        self.chosen.iter().filter_map(|(seat, choice)| Some((*seat, choice.get()?)))
    }

    /// Each seat with its input.
    pub fn by_seat(&self) -> impl Iterator<Item = (Seat, &I)> {
        (0..=u8::MAX).map(Seat).zip(&self.inputs)
    }
}

impl<I: Clone + Default> Frame<I> {
    /// A frame in which nobody does anything.
    pub fn idle(tick: Tick, seats: u8) -> Self {
        Self::new(tick, vec![I::default(); seats.into()])
    }
}
