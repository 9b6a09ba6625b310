//! What a game says about itself, apart from its systems.

use std::fmt::Debug;
use std::marker::PhantomData;

use bevy_ecs::world::World;
use instep_sim::{Data, Digest, Frame, Game, GameSimulation, Start, TickRate, limits};

/// A game's name, types and terms. The items mean what those of [`Game`] do; its state is in the
/// world, and its `start` and `step` are [`MatchStart`](crate::MatchStart) and
/// [`MatchUpdate`](crate::MatchUpdate).
pub trait Rules: Send + Sync + 'static {
    /// Names the game in tickets and replays.
    const NAME: &'static str;
    /// Raise it when the same frames would play differently. Peers of two versions refuse each other.
    const RULES_VERSION: u32;
    /// Raise it when a registered type is renamed or gets other fields.
    const STATE_VERSION: u32 = 1;
    /// Allows `f32` and `f64` in the setup, the input and registered types.
    const FLOATS: bool = false;

    /// Maps and tables: sent by the host and stored in the replay.
    type Setup: Data;
    /// What one seat does in one tick. `Default` means "nothing".
    type Input: Data + Clone + Default + PartialEq;
    /// Events for sound and effects; never hashed.
    type Cue: Clone + Debug + PartialEq + Send + Sync + 'static;

    /// How the match ended, in a few words, or `None` while it goes on. It is asked after each tick.
    fn outcome(_world: &World) -> Option<String> {
        None
    }

    /// Whether a request to pause is granted now.
    fn may_pause(_world: &World) -> bool {
        true
    }

    /// Ticks a real second.
    fn tick_rate(_setup: &Self::Setup) -> TickRate {
        TickRate::per_second(60)
    }

    /// The most seats that this setup can be played with.
    fn max_players(_setup: &Self::Setup) -> u8 {
        limits::PLAYERS
    }

    /// Refuses a setup that the systems could not play. It may come from a peer or a file.
    fn check_setup(_setup: &Self::Setup) -> Result<(), String> {
        Ok(())
    }

    /// A fingerprint of what each peer loads for itself. Peers that differ refuse each other.
    fn content() -> Option<Digest> {
        None
    }

    /// The likeliest input to follow `last`. A game of commands returns the default input.
    fn guess(last: &Self::Input) -> Self::Input {
        last.clone()
    }

    /// One input for two that were held within a tick. By default short presses are kept.
    fn merge(_earlier: &Self::Input, _later: &Self::Input) -> Option<Self::Input> {
        None
    }

    /// Reads an input from a replay of another rules version. By default fields match by name.
    fn migrate_input(_rules_version: u32, _bytes: &[u8]) -> Option<Self::Input> {
        None
    }
}

/// The kit's own adapter, which does all that concerns the setup and the inputs.
pub type Stateless<G> = GameSimulation<WithoutState<G>>;

/// The rules as a [`Game`] that has no state.
pub struct WithoutState<G>(PhantomData<G>);

impl<G: Rules> Game for WithoutState<G> {
    const NAME: &'static str = G::NAME;
    const RULES_VERSION: u32 = G::RULES_VERSION;
    const STATE_VERSION: u32 = G::STATE_VERSION;
    const FLOATS: bool = G::FLOATS;
    type Setup = G::Setup;
    type State = ();
    type Input = G::Input;
    type Event = G::Cue;

    fn start(_: &G::Setup, _: &Start) {}

    fn step(_: &G::Setup, (): &mut (), _: &Frame<G::Input>, _: &mut Vec<G::Cue>) {}

    fn tick_rate(setup: &G::Setup) -> TickRate {
        G::tick_rate(setup)
    }

    fn max_players(setup: &G::Setup) -> u8 {
        G::max_players(setup)
    }

    fn check_setup(setup: &G::Setup) -> Result<(), String> {
        G::check_setup(setup)
    }

    fn content() -> Option<Digest> {
        G::content()
    }

    fn guess(last: &G::Input) -> G::Input {
        G::guess(last)
    }

    fn merge(earlier: &G::Input, later: &G::Input) -> Option<G::Input> {
        G::merge(earlier, later)
    }

    fn migrate_input(rules_version: u32, bytes: &[u8]) -> Option<G::Input> {
        G::migrate_input(rules_version, bytes)
    }
}
