//! A match between bots, with no network.

use std::sync::Arc;
use std::time::Duration;

use instep_sim::simulation::{InputRules, Pass, Position, RawBot};
use instep_sim::{RawFrame, Rng, Seat, Seats, Simulation, Start, Step, Tick};

use crate::play::{export, play_frame};
use crate::{Destination, Error, RawRecorder, RecordOptions, Saved};

/// A match of any [`Simulation`] in which one bot plays every seat.
#[derive(Clone)]
pub struct RawBotMatch {
    /// The match's setup.
    pub setup: Vec<u8>,
    /// Its seed and seats.
    pub start: Start,
    /// Who plays. Without a bot, inputs are [random](InputRules::random).
    pub bot: Option<RawBot>,
    /// It stops here if the game has not ended, or else after an hour.
    pub max_ticks: Option<u32>,
}

impl RawBotMatch {
    /// Plays the match in `world`, which it starts, and records it.
    pub fn record(
        &self,
        world: &mut dyn Simulation,
        to: Destination,
        options: RecordOptions,
    ) -> Result<Saved, Error> {
        let Self { setup, start, bot, max_ticks } = self;
        let rate = world.start(setup, start)?.tick_rate;
        let max_ticks = max_ticks.unwrap_or_else(|| rate.ticks_in(Duration::from_hours(1)));
        let mut scratch = Vec::new();
        let mut at = Position::first(start, world.digest(&mut scratch)?);
        let mut recorder = RawRecorder::new(to, options, world, setup, start, rate, None)?;
        recorder.begin(&at);
        let mut pilots = Pilots::new(bot.clone(), world, start);
        let mut frame = RawFrame::idle(Tick::ZERO, start.seats);
        while at.tick.0 < max_ticks && world.outcome().is_none() {
            frame.tick = at.tick.next();
            for (seat, input) in Seats::first(start.seats).iter().zip(&mut frame.inputs) {
                *input = pilots.input(world, seat);
            }
            at = play_frame(world, &at, &frame, &mut Step::new(Pass::New, None), &mut scratch)?;
            recorder.frame(&frame, &at);
            if options.wants_keyframe(at.tick) {
                let checkpoint = export(world, &at)?;
                recorder.keyframe(world, &checkpoint);
            }
            if let Some(error) = recorder.take_error() {
                return Err(error);
            }
        }
        recorder.finish(world.outcome().as_deref())
    }
}

/// One bot in every seat of a match without input delay.
pub struct Pilots {
    bot: Option<RawBot>,
    rules: Arc<dyn InputRules>,
    rngs: Vec<Rng>,
}

impl Pilots {
    /// Their choices are those of [`Pilot`](instep_sim::Pilot)s with the match's seed.
    pub fn new(bot: Option<RawBot>, world: &dyn Simulation, start: &Start) -> Self {
        let rngs = (0..start.seats).map(|seat| Rng::new(start.seed ^ (u64::from(!seat) << 56)));
        Self { bot, rules: world.input_rules(), rngs: rngs.collect() }
    }

    /// What `seat` does next.
    pub fn input(&mut self, world: &dyn Simulation, seat: Seat) -> Vec<u8> {
        let rng = &mut self.rngs[usize::from(seat.0)];
        match &self.bot {
            Some(bot) => bot(world, seat, rng),
            None => self.rules.random(rng),
        }
    }
}
