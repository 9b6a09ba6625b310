//! The two ways to speak of a game's values: as a [`Game`]'s own types, or as bytes.

use std::fmt::Debug;
use std::sync::Arc;

use instep_replay::{RawReport, Report};
use instep_sim::simulation::{Cue, Position, RawBot, RawCheckpoint, StateRef};
use instep_sim::{Bot, Checkpoint, Frame, Game, GameSimulation, RawFrame, encoding};

/// The types in which a match is spoken of. Every [`Game`] has its own, and [`Raw`] serves any
/// [`Simulation`](instep_sim::Simulation). There is no need to implement it.
pub trait Types: 'static {
    /// What the host sends before the start.
    type Setup: ?Sized + Send + Sync;
    /// What one seat does in one tick.
    type Input;
    /// Plays instead of a person.
    type Bot: Clone + Send;
    /// One of the game's own events.
    type Cue: Debug + Send;
    /// A match at one tick, with its state.
    type Checkpoint: Send;
    /// The evidence of a desync.
    type Report: Send;
    /// See [`Config::on_tick`](crate::Config::on_tick).
    type OnTick: Send;

    #[doc(hidden)]
    fn raw_setup(setup: &Arc<Self::Setup>) -> Result<Arc<[u8]>, encoding::Error>;
    #[doc(hidden)]
    fn raw_input(input: &Self::Input) -> Result<Vec<u8>, encoding::Error>;
    #[doc(hidden)]
    fn raw_bot(bot: Self::Bot) -> RawBot;
    #[doc(hidden)]
    fn raw_checkpoint(at: Self::Checkpoint) -> Result<RawCheckpoint, encoding::Error>;
    #[doc(hidden)]
    fn raw_on_tick(on_tick: Self::OnTick) -> RawOnTick;
    #[doc(hidden)]
    fn input(bytes: &[u8]) -> Self::Input;
    #[doc(hidden)]
    fn cue(cue: Box<dyn Cue>) -> Option<Self::Cue>;
    #[doc(hidden)]
    fn report(report: RawReport) -> Option<Self::Report>;
}

/// Setups, inputs and states as bytes, for any [`Simulation`](instep_sim::Simulation).
pub enum Raw {}

/// Called with each frame of a [`Game`] that has been confirmed, and where it led.
/// A tick comes again if the peer has had to go back before it.
pub type OnTick<G> =
    Box<dyn FnMut(&<G as Game>::Setup, &Frame<<G as Game>::Input>, &Checkpoint<G>) + Send>;

/// The same for any simulation.
pub type RawOnTick = Box<dyn FnMut(&RawFrame, &Position, StateRef<'_>) + Send>;

impl Types for Raw {
    type Setup = [u8];
    type Input = Vec<u8>;
    type Bot = RawBot;
    type Cue = Box<dyn Cue>;
    type Checkpoint = RawCheckpoint;
    type Report = RawReport;
    type OnTick = RawOnTick;

    fn raw_setup(setup: &Arc<[u8]>) -> Result<Arc<[u8]>, encoding::Error> {
        Ok(setup.clone())
    }

    fn raw_input(input: &Vec<u8>) -> Result<Vec<u8>, encoding::Error> {
        Ok(input.clone())
    }

    fn raw_bot(bot: RawBot) -> RawBot {
        bot
    }

    fn raw_checkpoint(at: RawCheckpoint) -> Result<RawCheckpoint, encoding::Error> {
        Ok(at)
    }

    fn raw_on_tick(on_tick: RawOnTick) -> RawOnTick {
        on_tick
    }

    fn input(bytes: &[u8]) -> Vec<u8> {
        bytes.to_vec()
    }

    fn cue(cue: Box<dyn Cue>) -> Option<Box<dyn Cue>> {
        Some(cue)
    }

    fn report(report: RawReport) -> Option<RawReport> {
        Some(report)
    }
}

impl<G: Game> Types for G {
    type Setup = <G as Game>::Setup;
    type Input = <G as Game>::Input;
    type Bot = Arc<dyn Bot<G>>;
    type Cue = G::Event;
    type Checkpoint = Checkpoint<G>;
    type Report = Report<G>;
    type OnTick = OnTick<G>;

    fn raw_setup(setup: &Arc<Self::Setup>) -> Result<Arc<[u8]>, encoding::Error> {
        GameSimulation::<G>::encode(setup).map(Arc::from)
    }

    fn raw_input(input: &Self::Input) -> Result<Vec<u8>, encoding::Error> {
        GameSimulation::<G>::encode(input)
    }

    fn raw_bot(bot: Self::Bot) -> RawBot {
        GameSimulation::bot(bot)
    }

    fn raw_checkpoint(at: Checkpoint<G>) -> Result<RawCheckpoint, encoding::Error> {
        GameSimulation::encode_checkpoint(&at)
    }

    fn raw_on_tick(mut on_tick: OnTick<G>) -> RawOnTick {
        Box::new(move |frame, at, state| {
            let frame = GameSimulation::<G>::decode_frame(frame).ok();
            if let Some((frame, world)) = frame.zip(GameSimulation::<G>::look(state)) {
                on_tick(&world.setup, &frame, &Checkpoint::new(*at, world.state.clone()));
            }
        })
    }

    fn input(bytes: &[u8]) -> Self::Input {
        GameSimulation::<G>::decode(bytes).unwrap_or_default()
    }

    fn cue(cue: Box<dyn Cue>) -> Option<G::Event> {
        cue.downcast()
    }

    fn report(report: RawReport) -> Option<Report<G>> {
        Report::from_raw(&report).ok()
    }
}
