//! A match between bots, with no network.

use std::sync::Arc;

use instep_sim::{Bot, Frame, Game, Pilot, Runner, Seats, Start, Tick};

use crate::{Destination, Error, RecordOptions, Recorder, Saved};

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
        let Self { setup, start, bot, max_ticks } = self;
        let mut runner = Runner::<G>::new(setup.clone(), start)?;
        let mut recorder = Recorder::new(to, options, &**setup, start, None)?;
        recorder.begin(runner.checkpoint());
        let seats = Seats::first(start.seats).iter();
        let mut pilots: Vec<_> =
            seats.map(|seat| Pilot::new(bot.clone(), seat, start.seed)).collect();
        let (mut frame, mut events) = (Frame::idle(Tick::ZERO, start.seats), Vec::new());
        while runner.tick().0 < *max_ticks && runner.outcome().is_none() {
            frame.tick = runner.tick().next();
            for (input, pilot) in frame.inputs.iter_mut().zip(&mut pilots) {
                *input = pilot.input(setup, runner.state(), runner.tick(), frame.tick);
            }
            runner.step(&frame, &mut events)?;
            events.clear();
            recorder.frame(&frame, runner.checkpoint());
        }
        recorder.take_error().map_or(Ok(()), Err)?;
        recorder.finish(runner.outcome().as_deref())
    }
}
