//! Players that are programs.

use std::sync::Arc;

use crate::{Game, Rng, Seat, Tick};

/// Chooses a seat's input from the state alone, so that it can take over at any tick.
///
/// Any function with the signature of [`Bot::input`] is a bot.
pub trait Bot<G: Game>: Send + Sync + 'static {
    /// What `seat` does next.
    fn input(&self, setup: &G::Setup, state: &G::State, seat: Seat, rng: &mut Rng) -> G::Input;
}

impl<G: Game, F> Bot<G> for F
where
    F: Fn(&G::Setup, &G::State, Seat, &mut Rng) -> G::Input + Send + Sync + 'static,
{
    fn input(&self, setup: &G::Setup, state: &G::State, seat: Seat, rng: &mut Rng) -> G::Input {
        self(setup, state, seat, rng)
    }
}

/// A bot in a seat. Inputs take effect some ticks late, so it lets the bot see the result of one
/// before it asks for the next, and sends [`Game::guess`] meanwhile.
pub struct Pilot<G: Game> {
    bot: Arc<dyn Bot<G>>,
    seat: Seat,
    rng: Rng,
    last: G::Input,
    busy_until: Tick,
}

impl<G: Game> Pilot<G> {
    /// Seats `bot`. Its choices follow from the match's `seed` and the seat.
    pub fn new(bot: Arc<dyn Bot<G>>, seat: Seat, seed: u64) -> Self {
        let rng = Rng::new(seed ^ (u64::from(!seat.0) << 56));
        Self { bot, seat, rng, last: G::Input::default(), busy_until: Tick::ZERO }
    }

    /// The input for tick `due`, given the `state` at tick `seen`.
    pub fn input(&mut self, setup: &G::Setup, state: &G::State, seen: Tick, due: Tick) -> G::Input {
        let mut input = G::guess(&self.last);
        if seen >= self.busy_until {
            let chosen = self.bot.input(setup, state, self.seat, &mut self.rng);
            if chosen != input {
                self.busy_until = due;
            }
            input = chosen;
        }
        self.last.clone_from(&input);
        input
    }
}
