//! A small game for the tests. The golden files were recorded with it, so its rules never change.

use instep_sim::{Frame, Game, Rng, Seat, Start};
use serde::{Deserialize, Serialize};

/// Walkers on a line, who also shout.
pub struct Walk;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub name: String,
    pub stride: i32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub rng: Rng,
    pub steps: u32,
    pub places: Vec<i32>,
    pub noise: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub push: i8,
    pub shout: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Shouted(Seat),
    Left(Seat),
}

impl Game for Walk {
    const NAME: &'static str = "walk";
    const RULES_VERSION: u32 = 1;
    type Setup = Setup;
    type State = State;
    type Input = Input;
    type Event = Event;

    fn start(_: &Setup, start: &Start) -> State {
        State { rng: Rng::new(start.seed), steps: 0, places: vec![0; start.seats.into()], noise: 0 }
    }

    fn step(setup: &Setup, state: &mut State, frame: &Frame<Input>, events: &mut Vec<Event>) {
        state.steps = state.steps.wrapping_add(1);
        state.noise ^= state.rng.next_u64() ^ u64::from(frame.joined.0);
        for ((seat, input), place) in frame.by_seat().zip(&mut state.places) {
            *place = place.wrapping_add(setup.stride.wrapping_mul(input.push.into()));
            for byte in &input.shout {
                state.noise = state.noise.rotate_left(5) ^ u64::from(*byte);
            }
            events.extend((!input.shout.is_empty()).then_some(Event::Shouted(seat)));
        }
        events.extend(frame.left.iter().map(Event::Left));
    }
}

pub fn setup() -> Setup {
    Setup { name: "a straight line".into(), stride: 3 }
}
