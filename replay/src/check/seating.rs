//! How many seats a made-up match has.

use std::sync::OnceLock;

use instep_sim::simulation::{self, Terms};
use instep_sim::{Start, Tick, limits};

use super::Error;
use super::finding::attempt;
use super::subject::Subject;

/// What the seeds ask for, in turn.
const USUAL: [u8; 5] = [2, 1, limits::PLAYERS, 3, 4];

/// The numbers of seats that a setup takes. There is at least one.
pub(super) struct Seating<'a> {
    subject: &'a Subject,
    setup: &'a [u8],
    wanted: Option<u8>,
    /// For 1 seat and up. Asking starts a world, which may be slow.
    answers: [OnceLock<bool>; limits::PLAYERS as usize],
}

impl<'a> Seating<'a> {
    pub fn new(subject: &'a Subject, setup: &'a [u8], wanted: Option<u8>) -> Result<Self, Error> {
        let seating = Self { subject, setup, wanted, answers: Default::default() };
        if wanted.or_else(|| seating.nearest(USUAL[0])).is_some_and(|seats| seating.takes(seats)) {
            return Ok(seating);
        }
        let range = seating.nearest(1).zip(seating.nearest(limits::PLAYERS));
        Err(Error::Setup(match (range, wanted, seating.start(1)) {
            (Some((least, most)), Some(wanted), _) => {
                format!("{} takes {least} to {most} players, not {wanted}", subject.identity.name)
            }
            (.., Some(Err(why))) => why.to_string(),
            _ => "the setup takes no players".into(),
        }))
    }

    pub fn of_seed(&self, seed: u64) -> u8 {
        let usual = USUAL[(seed % USUAL.len() as u64) as usize];
        self.wanted.or_else(|| self.nearest(usual)).unwrap_or(usual)
    }

    /// The most that it takes up to `seats`, or else the fewest.
    fn nearest(&self, seats: u8) -> Option<u8> {
        (1..=seats).rev().chain(seats + 1..=limits::PLAYERS).find(|&seats| self.takes(seats))
    }

    fn takes(&self, seats: u8) -> bool {
        // A panic is no refusal. It is found when a match is played.
        let ask =
            || self.start(seats).is_none_or(|terms| terms.is_ok_and(|it| seats <= it.max_players));
        let answer = self.answers.get(usize::from(seats).wrapping_sub(1));
        answer.is_some_and(|answer| *answer.get_or_init(ask))
    }

    /// `None` if the game panics.
    fn start(&self, seats: u8) -> Option<Result<Terms, simulation::Error>> {
        let start = Start { seed: 0, seats };
        attempt(Tick::ZERO, || Ok((self.subject.factory)().start(self.setup, &start))).ok()
    }
}
