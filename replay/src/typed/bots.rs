//! A match between bots of a [`Game`].

use std::sync::Arc;

use instep_sim::{Bot, Game, GameSimulation, Start};

use crate::{Destination, Error, RawBotMatch, RecordOptions, Saved};

/// A match in which one bot plays every seat.
pub struct BotMatch<G: Game> {
    /// The match's setup.
    pub setup: Arc<G::Setup>,
    /// Its seed and seats.
    pub start: Start,
    /// Who plays.
    pub bot: Arc<dyn Bot<G>>,
    /// It stops here if the game has not ended.
    pub max_ticks: u32,
}

impl<G: Game> BotMatch<G> {
    /// A match that lasts until the game ends, or for an hour.
    pub fn new(setup: impl Into<Arc<G::Setup>>, start: Start, bot: impl Bot<G>) -> Self {
        let setup = setup.into();
        let max_ticks = G::tick_rate(&setup).ticks_in(std::time::Duration::from_hours(1));
        Self { setup, start, bot: Arc::new(bot), max_ticks }
    }

    /// Stops it at `max_ticks` instead.
    pub fn max_ticks(self, max_ticks: u32) -> Self {
        Self { max_ticks, ..self }
    }

    /// Plays the match and records it.
    pub fn record(&self, to: Destination, options: RecordOptions) -> Result<Saved, Error> {
        let raw = RawBotMatch {
            setup: GameSimulation::<G>::encode(&self.setup)?,
            start: self.start,
            bot: Some(GameSimulation::bot(self.bot.clone())),
            max_ticks: Some(self.max_ticks),
        };
        raw.record(&mut GameSimulation::<G>::new(), to, options)
    }
}
