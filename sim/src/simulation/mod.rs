//! A world that the caller owns, and all that the kit asks of it.

mod adapter;
mod cue;
mod input;
mod latch;
mod position;
mod snapshot;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

pub use adapter::{GameSimulation, GameSnapshot};
pub use cue::{Cue, Pass, Step};
pub use input::{Field, InputRules, OldInput, OpaqueInputs};
pub use latch::Latch;
pub use position::{Position, RawCheckpoint};
pub use snapshot::{Snapshot, StateRef};

use self::snapshot::Exported;
use crate::inspect::Value;
use crate::{Digest, Frame, Rng, Seat, Start, TickRate, encoding, limits};

/// A frame whose inputs are bytes.
pub type RawFrame = Frame<Vec<u8>>;

/// Makes a fresh world, for the tools that need more than one.
pub type Factory = Arc<dyn Fn() -> Box<dyn Simulation> + Send + Sync>;

/// Does what [`Simulation::to_named`] does, on any thread and without a world.
pub type Naming = dyn Fn(Part, &[u8]) -> Option<Vec<u8>> + Send + Sync;

/// Chooses a seat's next input by looking at a world. [`raw_bot`] makes one.
pub type RawBot = Arc<dyn Fn(&dyn Simulation, Seat, &mut Rng) -> Vec<u8> + Send + Sync>;

/// A [`RawBot`] for worlds of type `S`. It panics if it is shown another type.
pub fn raw_bot<S: Simulation>(
    bot: impl Fn(&S, Seat, &mut Rng) -> Vec<u8> + Send + Sync + 'static,
) -> RawBot {
    Arc::new(move |world, seat, rng| {
        bot(
            world.downcast_ref().expect("a bot plays the simulation that it was made for"),
            seat,
            rng,
        )
    })
}

/// A deterministic world: the same start and frames always lead to the same states.
///
/// Four methods are required. The others have defaults that suit an opaque state.
/// A game whose state is one serde value can implement [`Game`](crate::Game) instead.
pub trait Simulation: Any {
    /// What two peers must have in common to play together.
    fn identity(&self) -> Identity;

    /// Plays one frame. It must accept any input. It is not called for a paused frame.
    fn step(&mut self, frame: &RawFrame, step: &mut Step<'_>);

    /// Appends the whole state to `out`.
    fn export(&mut self, out: &mut Vec<u8>) -> Result<(), Error>;

    /// Replaces the state with one that [`export`](Self::export) wrote, perhaps on another machine.
    /// [`start`](Self::start) has been called before.
    fn import(&mut self, bytes: &[u8]) -> Result<(), Error>;

    /// Puts the world at tick 0 of a match, or refuses the setup or the number of seats.
    /// By default the world is taken as it is, at 60 ticks a second.
    fn start(&mut self, _setup: &[u8], _start: &Start) -> Result<Terms, Error> {
        Ok(Terms::default())
    }

    /// How the match ended, in a few words, or `None` while it goes on.
    fn outcome(&self) -> Option<String> {
        None
    }

    /// Whether a request to pause is granted now.
    fn may_pause(&self) -> bool {
        true
    }

    /// The hash of the state. With `None`, the default, the kit hashes the exported bytes.
    /// Give your own if those hold padding, or if you can hash faster.
    fn hash(&mut self) -> Result<Option<Digest>, Error> {
        Ok(None)
    }

    /// A copy of the state to come back to. `spare` is an earlier copy whose memory may be used
    /// again. By default it holds the exported bytes. Override it together with [`load`](Self::load).
    fn save(&mut self, spare: Option<Box<dyn Snapshot>>) -> Result<Box<dyn Snapshot>, Error> {
        let mut saved = spare.and_then(<dyn Snapshot>::downcast::<Exported>).unwrap_or_default();
        saved.bytes.clear();
        self.export(&mut saved.bytes)?;
        saved.hash = self.hash()?;
        Ok(saved)
    }

    /// Goes back to a copy that [`save`](Self::save) made.
    fn load(&mut self, snapshot: &dyn Snapshot) -> Result<(), Error> {
        let saved = snapshot.downcast_ref::<Exported>();
        self.import(&saved.ok_or("a simulation that overrides `save` must override `load`")?.bytes)
    }

    /// What the kit needs to know about inputs. By default they are opaque held controls.
    fn input_rules(&self) -> Arc<dyn InputRules> {
        Arc::new(OpaqueInputs)
    }

    /// A setup, a state or an input as a tree, so that a difference is named by its field.
    /// With `None`, the default, it is named by its offset.
    fn describe(&self, _part: Part, _bytes: &[u8]) -> Option<Value> {
        None
    }

    /// A setup or a state as one CBOR item with its fields' names, so that a later version of the
    /// game can still read it from a file. With `None`, the default, the bytes are stored as they are.
    fn to_named(&self, _part: Part, _bytes: &[u8]) -> Option<Vec<u8>> {
        None
    }

    /// [`to_named`](Self::to_named) as a function of its own, so that a save is encoded off the
    /// game's thread. With `None`, the default, `to_named` is called on the game's thread.
    fn naming(&self) -> Option<Arc<Naming>> {
        None
    }

    /// The bytes of a setup or a state that [`to_named`](Self::to_named) wrote.
    fn parse_named(&self, _part: Part, _cbor: &[u8]) -> Result<Vec<u8>, Error> {
        Err("it is stored with field names, which this simulation does not read".into())
    }

    /// Changes one value of the state, for a desync drill.
    /// By default it flips the lowest bit of the middle byte of the exported state.
    fn tamper(&mut self) -> Result<(), Error> {
        let mut bytes = Vec::new();
        self.export(&mut bytes)?;
        let middle = bytes.len() / 2;
        *bytes.get_mut(middle).ok_or("the state has no byte to change")? ^= 1;
        self.import(&bytes)
    }
}

impl dyn Simulation {
    /// This world as its own type.
    pub fn downcast_ref<S: Simulation>(&self) -> Option<&S> {
        (self as &dyn Any).downcast_ref()
    }

    /// This world as its own type, to be changed.
    pub fn downcast_mut<S: Simulation>(&mut self) -> Option<&mut S> {
        (self as &mut dyn Any).downcast_mut()
    }

    /// The hash that peers compare: the world's own, or else that of its bytes, left in `scratch`.
    pub fn digest(&mut self, scratch: &mut Vec<u8>) -> Result<Digest, Error> {
        if let Some(own) = self.hash()? {
            return Ok(own);
        }
        scratch.clear();
        self.export(scratch)?;
        Ok(Digest::of(scratch))
    }
}

/// What two peers must have in common to play together.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Identity {
    /// Names the game in tickets and replays.
    pub name: String,
    /// Raise it when the same frames would play differently.
    pub rules: u32,
    /// Raise it when the layout of the state changes, which changes every hash.
    pub state: u32,
    /// A fingerprint of what each peer loads for itself, such as maps too large to send.
    pub content: Option<Digest>,
}

impl Identity {
    /// The game `name` at version `rules`, with state version 1 and no local content.
    pub fn new(name: impl Into<String>, rules: u32) -> Self {
        Self { name: name.into(), rules, state: 1, content: None }
    }

    /// The same with another state version.
    pub fn with_state(self, state: u32) -> Self {
        Self { state, ..self }
    }

    /// The same with a fingerprint of the local content, such as [`Digest::of`] its bytes.
    pub fn with_content(self, content: Digest) -> Self {
        Self { content: Some(content), ..self }
    }
}

/// How a match with a given setup is played.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Terms {
    /// Ticks a real second.
    pub tick_rate: TickRate,
    /// The most seats that it can have.
    pub max_players: u8,
}

impl Default for Terms {
    fn default() -> Self {
        Self { tick_rate: TickRate::per_second(60), max_players: limits::PLAYERS }
    }
}

/// Which of a game's values some bytes hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// What the host sends before the start.
    Setup,
    /// What [`Simulation::export`] writes.
    State,
    /// What one seat does in one tick.
    Input,
}

/// Why a simulation cannot do what was asked, in its own words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(Box<str>);

impl Error {
    /// An error that says `why`.
    pub fn new(why: impl fmt::Display) -> Self {
        Self(why.to_string().into())
    }
}

impl From<&str> for Error {
    fn from(why: &str) -> Self {
        Self::new(why)
    }
}

impl From<String> for Error {
    fn from(why: String) -> Self {
        Self(why.into())
    }
}

impl From<encoding::Error> for Error {
    fn from(why: encoding::Error) -> Self {
        Self::new(why)
    }
}
