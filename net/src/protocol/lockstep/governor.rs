//! How fast a match may run for this machine's game to keep up.
//!
//! A game that stands still and then catches up has had a hitch, which slows nobody. One that works
//! all the time and still falls behind is too slow, and everyone's clock follows it evenly.

use std::time::Duration;

use instep_sim::Tick;

use crate::protocol::Time;

/// The game is judged over spells of this length, or of a few ticks if those are longer.
const SPELL: Duration = Duration::from_millis(200);
/// It is behind once so much of the match waits to be played.
const BEHIND_SECONDS: f64 = 0.12;
const SLOWEST: f64 = 0.02;

pub struct Governor {
    /// Ticks a second at full speed.
    rate: f64,
    /// The share of full speed that the game can keep up with.
    speed: f64,
    /// When the spell began, what had been played, and whether the game has been behind since.
    spell: (Time, Tick, bool),
    /// The share of full speed at which it played in the spell before, if it was behind throughout.
    before: Option<f64>,
}

impl Governor {
    pub fn new(now: Time, rate: f64) -> Self {
        Self { rate, speed: 1.0, spell: (now, Tick::ZERO, false), before: None }
    }

    /// The share of full speed that the game can keep up with, if that is not all.
    pub fn limit(&self) -> Option<f64> {
        (self.speed < 1.0).then_some(self.speed)
    }

    /// The game has `played` so far, and the ticks through `playable` wait for it.
    pub fn observe(&mut self, now: Time, played: Tick, playable: Tick) {
        let backlog = f64::from(playable.since(played));
        let threshold = (self.rate * self.speed * BEHIND_SECONDS).max(2.0);
        let (began, from, was_behind) = &mut self.spell;
        *was_behind &= backlog > threshold;
        let (length, ticks) = ((now - *began).as_secs_f64(), f64::from(played.since(*from)));
        if length < SPELL.as_secs_f64() || ticks < 4.0 {
            return;
        }
        let achieved = was_behind.then_some(ticks / length / self.rate);
        self.speed = match (achieved, self.before) {
            // The better of two, since a hitch spoils one.
            (Some(achieved), Some(before)) => {
                // A little below what it achieves, so that the backlog goes.
                achieved.max(before) * (1.0 - (backlog / threshold * 0.04).min(0.2))
            }
            (None, _) if backlog <= 1.0 => self.speed * 1.03,
            _ => self.speed,
        }
        .clamp(SLOWEST, 1.0);
        (self.spell, self.before) = ((now, played, backlog > threshold), achieved);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lowest and the last limit in 30 s at 30 Hz, where tick `n` takes `cost(n)` seconds.
    fn limits(cost: impl Fn(u32) -> f64) -> (f64, f64) {
        let mut governor = Governor::new(Time::ZERO, 30.0);
        let (mut due, mut played, mut work, mut lowest) = (0.0, 0, 0.0, 1.0_f64);
        for ms in 0..30_000 {
            due += 0.03 * governor.speed;
            work = if f64::from(played + 1) <= due { work + 0.001 } else { 0.0 };
            if work >= cost(played) {
                (played, work) = (played + 1, 0.0);
            }
            governor.observe(Time::from_millis(ms), Tick(played), Tick(due as u32));
            lowest = lowest.min(governor.speed);
        }
        (lowest, governor.speed)
    }

    #[test]
    fn a_hitch_of_three_seconds_slows_nobody() {
        assert_eq!(limits(|tick| if tick == 100 { 3.0 } else { 0.01 }), (1.0, 1.0));
    }

    #[test]
    fn a_step_of_45_ms_slows_the_match_to_about_three_quarters_while_it_lasts() {
        let (lowest, last) = limits(|_| 0.045);
        assert!(lowest > 0.55 && last < 0.85, "{lowest}, {last}");
        assert_eq!(limits(|tick| if tick < 200 { 0.045 } else { 0.002 }).1, 1.0);
    }
}
