//! Lets `instep-net` speak in the types of a game's [`Rules`].

use std::marker::PhantomData;
use std::sync::Arc;

use bevy_ecs::world::World;
use instep_net::{RawOnTick, Types};
use instep_replay::RawReport;
use instep_sim::simulation::{Cue, RawBot, RawCheckpoint, raw_bot};
use instep_sim::{Rng, Seat, encoding};

use crate::rules::Stateless;
use crate::{BevySimulation, Rules};

/// Stands for the game `G` in the types of [`instep_net`], such as `Event<Typed<G>>`.
pub struct Typed<G>(PhantomData<G>);

/// The match that a host opens.
pub type Hosting<G> = instep_net::Hosting<Typed<G>>;

/// One peer's own choices.
pub type Options<G> = instep_net::Options<Typed<G>>;

/// Chooses a seat's next input by looking at the world.
pub type Bot<G> = fn(&World, Seat, &mut Rng) -> <G as Rules>::Input;

impl<G: Rules> Types for Typed<G> {
    type Setup = G::Setup;
    type Input = G::Input;
    type Bot = Bot<G>;
    type Cue = G::Cue;
    type Checkpoint = RawCheckpoint;
    type Report = RawReport;
    type OnTick = RawOnTick;

    fn raw_setup(setup: &Arc<G::Setup>) -> Result<Arc<[u8]>, encoding::Error> {
        Stateless::<G>::encode(setup).map(Arc::from)
    }

    fn raw_input(input: &G::Input) -> Result<Vec<u8>, encoding::Error> {
        Stateless::<G>::encode(input)
    }

    fn raw_bot(bot: Bot<G>) -> RawBot {
        raw_bot(move |game: &BevySimulation<G>, seat, rng| {
            Self::raw_input(&bot(game.world(), seat, rng)).unwrap_or_default()
        })
    }

    fn raw_checkpoint(at: RawCheckpoint) -> Result<RawCheckpoint, encoding::Error> {
        Ok(at)
    }

    fn raw_on_tick(on_tick: RawOnTick) -> RawOnTick {
        on_tick
    }

    fn input(bytes: &[u8]) -> G::Input {
        Stateless::<G>::decode(bytes).unwrap_or_default()
    }

    fn cue(cue: Box<dyn Cue>) -> Option<G::Cue> {
        cue.downcast()
    }

    fn report(report: RawReport) -> Option<RawReport> {
        Some(report)
    }
}
