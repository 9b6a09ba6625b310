//! Makes matches up from a seed.

use std::fmt;
use std::sync::Arc;

use instep_sim::simulation::{self, Pass};
use instep_sim::{RawFrame, Rng, Seat, Seats, Simulation, Start, Step, Tick};

use super::budget::Slice;
use super::finding::{Finding, attempt};
use super::script::Script;
use super::subject::Subject;
use super::window::Window;
use crate::record::bots::bot_rngs;

/// A bot that may find that it cannot send the input it has chosen.
pub(super) type Chooser = Arc<
    dyn Fn(&dyn Simulation, Seat, &mut Rng) -> Result<Vec<u8>, simulation::Error> + Send + Sync,
>;

/// Random inputs alone seldom get far into a game, so their matches are kept short.
const RANDOM_TICKS: u32 = 5000;

/// Who plays a match that the check makes up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Players {
    /// The game's bot, disturbed by random inputs, pauses, and players who leave and return.
    Mixed,
    /// The game's bot alone.
    Bots,
    /// Random inputs, pauses, and players who leave and return.
    Random,
}

impl fmt::Display for Players {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Mixed => "bots and random inputs",
            Self::Bots => "bots",
            Self::Random => "random inputs",
        })
    }
}

impl Players {
    /// Plays a match to its end, to `max_ticks`, or for its `slice` of time, and says whether the
    /// script lacks a part of it. After a panic, that ends with the frame that was being played.
    ///
    /// Comparing a tick costs many times as much as playing it. So a match of bots, or one with an
    /// odd seed, goes on past its slice, and the script is only its last stretch.
    pub(super) fn play(
        self,
        subject: &Subject,
        setup: &Arc<[u8]>,
        start: Start,
        bot: Option<&Chooser>,
        max_ticks: u32,
        slice: Slice,
    ) -> (Script, Result<bool, Finding>) {
        let seats = Seats::first(start.seats);
        let mut table = Table {
            players: self,
            subject,
            bot: bot.filter(|_| self != Self::Random),
            bot_rngs: bot_rngs(&start),
            seats,
            seated: seats,
            rng: Rng::new(!start.seed),
        };
        let last = if self == Self::Random { max_ticks.min(RANDOM_TICKS) } else { max_ticks };

        let mut world = (subject.factory)();
        let mut script = Script { setup: setup.clone(), start, origin: None, frames: Vec::new() };
        let played = attempt(Tick::ZERO, || world.start(setup, &start)).and_then(|_| {
            let mut window = Window::new(slice, self == Self::Bots || start.seed % 2 == 1);
            for tick in (1..=last).map(Tick) {
                if attempt(tick - 1, || Ok(world.outcome()))?.is_some() {
                    break;
                }
                if attempt(tick - 1, || window.is_over(&mut script, &mut *world, table.seated))? {
                    return Ok(true);
                }
                attempt(tick, || {
                    script.frames.push(table.frame(&*world, tick)?);
                    if let Some(frame) = script.frames.last().filter(|frame| !frame.paused) {
                        world.step(frame, &mut Step::new(Pass::New, None));
                    }
                    Ok(())
                })?;
            }
            Ok(script.origin.is_some())
        });
        (script, played)
    }
}

struct Table<'a> {
    players: Players,
    subject: &'a Subject,
    bot: Option<&'a Chooser>,
    bot_rngs: Vec<Rng>,
    seats: Seats,
    seated: Seats,
    rng: Rng,
}

impl Table<'_> {
    fn frame(&mut self, world: &dyn Simulation, tick: Tick) -> Result<RawFrame, simulation::Error> {
        let Subject { rules, idle, .. } = self.subject;
        let mut frame = RawFrame::new(tick, vec![idle.clone(); self.seats.len().into()]);
        if self.players != Players::Bots {
            frame.paused = self.one_in(200) && world.may_pause();
            if frame.paused {
                return Ok(frame);
            }
            self.come_and_go(&mut frame);
        }
        for seat in self.seated.iter() {
            let random = match self.players {
                Players::Mixed => self.one_in(64),
                Players::Bots => false,
                Players::Random => !self.one_in(8),
            };
            let input = match self.bot {
                _ if random => rules.random(&mut self.rng),
                Some(bot) => bot(world, seat, &mut self.bot_rngs[seat.index()])?,
                None => continue,
            };
            if rules.accepts(&input) {
                frame.inputs[seat.index()] = input;
            } else if !random {
                return Err(format!("the bot in seat {seat} gave bytes that are no input").into());
            }
        }
        Ok(frame)
    }

    /// Players return sooner than they leave, and the last one stays.
    fn come_and_go(&mut self, frame: &mut RawFrame) {
        let seat = Seat(self.rng.range(0..self.seats.len()));
        if !self.seated.contains(seat) && self.one_in(20) {
            frame.joined = seat.into();
        } else if self.seated.contains(seat) && self.seated.len() > 1 && self.one_in(300) {
            frame.left = seat.into();
        }
        self.seated = (self.seated - frame.left) | frame.joined;
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.rng.below(times) == 0
    }
}
