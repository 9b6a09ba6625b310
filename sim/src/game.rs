//! The trait that a game implements.

use std::fmt::Debug;

use serde::{Serialize, de::DeserializeOwned};

use crate::{Digest, Frame, Start, TickRate, limits};

/// Plain data that the kit can hash, save, send and compare: anything with serde's two derives.
pub trait Data: Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

/// A deterministic game: the same setup, start and frames always give the same states.
///
/// There is no `self`, clock or local seat to branch on. The kit owns the state and lends it out.
pub trait Game: Sized + 'static {
    /// Names the game in tickets and replays.
    const NAME: &'static str;
    /// Raise it when the same frames would play differently. Peers of two versions refuse each other.
    const RULES_VERSION: u32;
    /// Raise it when the layout of [`Self::State`] changes, which changes every hash.
    /// Older replays then still play, and say that their hashes cannot be compared.
    const STATE_VERSION: u32 = 1;
    /// Allows `f32` and `f64` in the setup, the state and the input. They are hashed by their
    /// bits, so the game must keep to arithmetic that gives the same bits on every machine.
    const FLOATS: bool = false;

    /// Maps and tables: sent by the host and stored in the replay.
    type Setup: Data;
    /// All that changes, the [`Rng`](crate::Rng) included: hashed every tick.
    type State: Data + Clone;
    /// What one seat does in one tick. `Default` means "nothing".
    type Input: Data + Clone + Default + PartialEq;
    /// Cues for sound and effects; never hashed.
    type Event: Clone + Debug + PartialEq + Send + 'static;

    /// The state at tick 0.
    fn start(setup: &Self::Setup, start: &Start) -> Self::State;

    /// Plays one frame. It must accept any input: an illegal command is refused in here,
    /// the same way on every peer.
    fn step(
        setup: &Self::Setup,
        state: &mut Self::State,
        frame: &Frame<Self::Input>,
        events: &mut Vec<Self::Event>,
    );

    /// How the match ended, in a few words, or `None` while it goes on.
    fn outcome(_setup: &Self::Setup, _state: &Self::State) -> Option<String> {
        None
    }

    /// Ticks a real second.
    fn tick_rate(_setup: &Self::Setup) -> TickRate {
        TickRate::per_second(60)
    }

    /// The most seats that this setup can be played with.
    fn max_players(_setup: &Self::Setup) -> u8 {
        limits::PLAYERS
    }

    /// Refuses a setup that [`Self::step`] could not play. The kit asks before it uses one
    /// that came from a peer or a file.
    fn check_setup(_setup: &Self::Setup) -> Result<(), String> {
        Ok(())
    }

    /// Whether a request to pause is granted now.
    fn may_pause(_setup: &Self::Setup, _state: &Self::State) -> bool {
        true
    }

    /// Rebuilds what the state's bytes do not hold, such as a `#[serde(skip)]` cache. It is called
    /// whenever a state has been read from a peer or a file, and must not change those bytes.
    fn restored(_setup: &Self::Setup, _state: &mut Self::State) {}

    /// A fingerprint of what each peer loads for itself, such as maps too large for the setup.
    /// Peers whose fingerprints differ refuse each other.
    fn content() -> Option<Digest> {
        None
    }

    /// The likeliest input to follow `last`. The default suits held controls;
    /// a game of commands returns `Default::default()`.
    fn guess(last: &Self::Input) -> Self::Input {
        last.clone()
    }

    /// One input for a tick in which the player held `earlier` and then `later`. With `None`, the
    /// default, the kit keeps short presses field by field, as [`Latch`](crate::simulation::Latch)
    /// describes.
    fn merge(_earlier: &Self::Input, _later: &Self::Input) -> Option<Self::Input> {
        None
    }

    /// Reads an input from a replay of another [`RULES_VERSION`](Self::RULES_VERSION): keep the old
    /// type, [`decode`](crate::encoding::decode) it and convert it. With `None`, the default, the
    /// kit matches fields and variants by name, and gives a new field its `#[serde(default)]`.
    fn migrate_input(_rules_version: u32, _bytes: &[u8]) -> Option<Self::Input> {
        None
    }
}
