//! Makes matches up from a seed.

use std::fmt;
use std::sync::Arc;

use instep_sim::{Bot, Frame, Game, Pilot, RandomBot, Rng, Seat, Seats, Start, Tick, advance};

use super::finding::{Finding, attempt};
use super::script::Script;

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
    /// Plays a match to its end or to `max_ticks`. After a panic, the script holds the frames up
    /// to the one that was being played.
    pub(super) fn play<G: Game>(
        self,
        setup: &Arc<G::Setup>,
        start: Start,
        bot: Option<&Arc<dyn Bot<G>>>,
        max_ticks: u32,
    ) -> (Script<G>, Result<(), Finding>) {
        let seats = Seats::first(start.seats);
        let bot = bot.filter(|_| self != Self::Random);
        let pilots =
            seats.iter().filter_map(|seat| Some(Pilot::new(bot?.clone(), seat, start.seed)));
        let mut table = Table {
            players: self,
            pilots: pilots.collect(),
            seats,
            seated: seats,
            rng: Rng::new(!start.seed),
        };
        let last = if self == Self::Random { max_ticks.min(RANDOM_TICKS) } else { max_ticks };

        let mut frames: Vec<Frame<G::Input>> = Vec::new();
        let played = attempt(Tick::ZERO, || Ok(G::start(setup, &start))).and_then(|mut state| {
            for tick in (1..=last).map(Tick) {
                if attempt(tick - 1, || Ok(G::outcome(setup, &state)))?.is_some() {
                    break;
                }
                attempt(tick, || {
                    frames.push(table.frame(setup, &state, tick));
                    advance::<G>(setup, &mut state, &frames[frames.len() - 1], &mut Vec::new());
                    Ok(())
                })?;
            }
            Ok(())
        });
        (Script { setup: setup.clone(), start, origin: None, frames }, played)
    }
}

struct Table<G: Game> {
    players: Players,
    /// One a seat, or none.
    pilots: Vec<Pilot<G>>,
    seats: Seats,
    seated: Seats,
    rng: Rng,
}

impl<G: Game> Table<G> {
    fn frame(&mut self, setup: &G::Setup, state: &G::State, tick: Tick) -> Frame<G::Input> {
        let mut frame = Frame::idle(tick, self.seats.len());
        if self.players != Players::Bots {
            frame.paused = self.one_in(200) && G::may_pause(setup, state);
            if frame.paused {
                return frame;
            }
            self.come_and_go(&mut frame);
        }
        for seat in self.seated.iter() {
            let random = match self.players {
                Players::Mixed => self.one_in(64),
                Players::Bots => false,
                Players::Random => !self.one_in(8),
            };
            if random {
                frame.inputs[seat.index()] = RandomBot::value(&mut self.rng).unwrap_or_default();
            } else if let Some(pilot) = self.pilots.get_mut(seat.index()) {
                frame.inputs[seat.index()] = pilot.input(setup, state, tick - 1, tick);
            }
        }
        frame
    }

    /// Players return sooner than they leave, and the last one stays.
    fn come_and_go(&mut self, frame: &mut Frame<G::Input>) {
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
