//! Rollback: a disposable copy of the state, run ahead on guessed inputs.
//!
//! The protocol does not know of it. Hashes, replays and snapshots come from the confirmed state.

use std::collections::VecDeque;

use instep_sim::{Frame, Game, Tick, advance};

use super::streams::Streams;
use crate::protocol::event::Events;
use crate::protocol::timeline::{Timeline, take_equal};
use crate::protocol::{Certainty, Event, Stats};

struct Guess<G: Game> {
    frame: Frame<G::Input>,
    /// Reported as predicted, and neither confirmed nor cancelled yet.
    events: Vec<G::Event>,
}

pub struct Prediction<G: Game> {
    /// The state after the last guess; `None` when it must be made again.
    state: Option<G::State>,
    /// One for each tick after the confirmed one.
    guesses: VecDeque<Guess<G>>,
    wrong: bool,
}

impl<G: Game> Prediction<G> {
    pub fn new() -> Self {
        Self { state: None, guesses: VecDeque::new(), wrong: false }
    }

    /// The predicted state and its tick, if it is ahead of the confirmed one.
    pub fn ahead(&self) -> Option<(&G::State, Tick)> {
        Some((self.state.as_ref()?, self.guesses.back()?.frame.tick))
    }

    /// `frame` is about to be played. Returns the events that were predicted for it.
    pub fn confirm(&mut self, frame: &Frame<G::Input>) -> Vec<G::Event> {
        let Some(guess) = self.guesses.pop_front() else {
            self.state = None;
            return Vec::new();
        };
        self.wrong |= guess.frame != *frame;
        guess.events
    }

    /// Cancels everything, because the confirmed state has jumped.
    pub fn discard(&mut self, events: &mut Events<G>) {
        self.state = None;
        for guess in self.guesses.drain(..) {
            report(guess.frame.tick, guess.events, Certainty::Cancelled, events);
        }
    }

    /// Brings the predicted state to `target`, from the confirmed one if a guess was wrong.
    pub fn run(
        &mut self,
        target: Tick,
        streams: &mut Streams<G>,
        timeline: &Timeline<G>,
        events: &mut Events<G>,
        stats: &mut Stats,
    ) {
        let (at, setup) = (timeline.at(), &*timeline.terms.setup);
        if at.paused || timeline.is_over() {
            return self.discard(events);
        }
        let guessed = self.guesses.len();
        let mut frame = Frame::idle(at.tick, timeline.terms.start.seats);
        let mut seated = at.seated;
        for index in 0..guessed.max(target.since(at.tick) as usize) {
            streams.fill(&mut frame, at.tick.next() + index as u32, seated);
            seated = (seated - frame.left) | frame.joined;
            match self.guesses.get_mut(index) {
                Some(guess) if guess.frame == frame => {}
                Some(guess) => (guess.frame, self.wrong) = (frame.clone(), true),
                None => self.guesses.push_back(Guess { frame: frame.clone(), events: Vec::new() }),
            }
        }
        if std::mem::take(&mut self.wrong) {
            self.state = None;
            stats.rollbacks += 1;
            stats.rolled_back_ticks += guessed as u64;
        }
        let done = if self.state.is_some() { guessed } else { 0 };
        for guess in self.guesses.range_mut(done..) {
            let state = self.state.get_or_insert_with(|| at.state.clone());
            let mut before = std::mem::take(&mut guess.events);
            if G::outcome(setup, state).is_none() {
                advance::<G>(setup, state, &guess.frame, &mut guess.events);
            }
            let new: Vec<_> = guess
                .events
                .iter()
                .filter(|event| !take_equal(&mut before, event))
                .cloned()
                .collect();
            report(guess.frame.tick, before, Certainty::Cancelled, events);
            report(guess.frame.tick, new, Certainty::Predicted, events);
        }
    }
}

pub fn report<G: Game>(
    tick: Tick,
    cues: Vec<G::Event>,
    certainty: Certainty,
    events: &mut Events<G>,
) {
    cues.into_iter().for_each(|event| events.push(Event::Game { tick, event, certainty }));
}
