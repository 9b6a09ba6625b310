//! A match between bots, with no network.

use std::time::Duration;

use instep_sim::simulation::{Pass, Position, RawBot};
use instep_sim::{RawFrame, Rng, Seat, Simulation, Start, Step, Tick};

use crate::play::{export, play_frame};
use crate::{Destination, Error, RawRecorder, RecordOptions, Saved};

/// A match of any [`Simulation`] in which one bot plays every seat.
#[derive(Clone)]
pub struct RawBotMatch {
    /// The match's setup.
    pub setup: Vec<u8>,
    /// Its seed and seats.
    pub start: Start,
    /// Who plays. Without a bot, inputs are [random](instep_sim::simulation::InputRules::random).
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
        let (rules, mut rngs) = (world.input_rules(), bot_rngs(start));
        let mut frame = RawFrame::idle(Tick::ZERO, start.seats);
        while at.tick.0 < max_ticks && world.outcome().is_none() {
            frame.tick = at.tick.next();
            for ((input, rng), seat) in frame.inputs.iter_mut().zip(&mut rngs).zip(0..) {
                let chosen = match bot {
                    Some(bot) => bot(world, Seat(seat), rng),
                    None => rules.random(rng),
                };
                *input = if rules.accepts(&chosen) { chosen } else { rules.idle() };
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

/// The chance that each seat's bot draws on: that of a [`Pilot`](instep_sim::Pilot) in this match.
pub fn bot_rngs(start: &Start) -> Vec<Rng> {
    (0..start.seats).map(|seat| Rng::new(start.seed ^ (u64::from(!seat) << 56))).collect()
}
