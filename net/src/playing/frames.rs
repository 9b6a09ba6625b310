//! Turns a tick's inputs into the frame that a simulation is given.

use std::sync::Arc;

use instep_sim::simulation::{InputRules, Position};
use instep_sim::{RawFrame, Seat, Seats};

use crate::protocol::Inputs;

/// What has been worked out from one seat's latest input. Most ticks repeat it.
#[derive(Default)]
struct Latest {
    bytes: Vec<u8>,
    is_accepted: bool,
    /// The guess for each tick after it, until the guesses stop changing.
    guesses: Vec<Vec<u8>>,
    is_steady: bool,
}

pub struct Framer {
    rules: Arc<dyn InputRules>,
    idle: Vec<u8>,
    seats: Vec<Latest>,
}

impl Framer {
    pub fn new(rules: Arc<dyn InputRules>) -> Self {
        Self { idle: rules.idle(), rules, seats: Vec::new() }
    }

    /// Makes `frame` the one that follows `at`, where the game `may_pause` or not.
    /// Gives the seats whose bytes are no input.
    pub fn fill(
        &mut self,
        frame: &mut RawFrame,
        inputs: &Inputs,
        at: &Position,
        may_pause: bool,
    ) -> Seats {
        frame.tick = at.tick.next();
        frame.paused = inputs.pause && (at.paused || may_pause || inputs.is_one_person);
        frame.chosen.clone_from(&inputs.chosen);
        let present = if frame.paused { at.seated } else { inputs.present };
        (frame.joined, frame.left) = (present - at.seated, at.seated - present);
        frame.inputs.resize_with(inputs.by_seat.len(), Vec::new);
        self.seats.resize_with(inputs.by_seat.len(), Latest::default);
        let mut refused = Seats::NONE;
        for (seat, (input, bytes)) in frame.inputs.iter_mut().zip(&inputs.by_seat).enumerate() {
            if frame.paused || bytes.is_empty() {
                input.clone_from(&self.idle);
                continue;
            }
            let latest = &mut self.seats[seat];
            if latest.bytes != *bytes {
                latest.replace(bytes, &*self.rules);
            }
            if latest.is_accepted {
                latest.after(inputs.ages[seat], &*self.rules).clone_into(input);
            } else {
                input.clone_from(&self.idle);
                refused |= Seat(seat as u8).into();
            }
        }
        refused
    }
}

impl Latest {
    fn replace(&mut self, bytes: &[u8], rules: &dyn InputRules) {
        bytes.clone_into(&mut self.bytes);
        self.guesses.clear();
        (self.is_accepted, self.is_steady) = (rules.accepts(bytes), false);
    }

    /// The likeliest input so many `ticks` later.
    fn after(&mut self, ticks: u32, rules: &dyn InputRules) -> &[u8] {
        while self.guesses.len() < ticks as usize && !self.is_steady {
            let last = self.guesses.last().unwrap_or(&self.bytes);
            let mut next = last.clone();
            rules.guess(&mut next);
            self.is_steady = next == *last;
            self.guesses.extend((!self.is_steady).then_some(next));
        }
        self.guesses.iter().take(ticks as usize).next_back().unwrap_or(&self.bytes)
    }
}
