//! Keeps a steady loop at a steady number of ticks a frame.
//!
//! Where frames fall right on the edges of ticks, their jitter would give one frame none and the
//! next two. So a tick that has only just become due waits for the next frame if that evens it out.

use instep_sim::Tick;

/// A tick is held back only while less than this much of the next one has passed.
const JUST_DUE: f64 = 0.45;

#[derive(Default)]
pub struct Pacer {
    /// The clock's position at the last frame, in ticks.
    before: f64,
}

impl Pacer {
    /// The last tick to play in a frame at the clock's `position`, when `shown` has been drawn.
    pub fn limit(&mut self, position: f64, shown: Tick) -> Tick {
        let usual = (position - std::mem::replace(&mut self.before, position)).round() as u32;
        let due = Tick(position as u32);
        let is_one_too_many = usual > 0 && due.since(shown) == usual.saturating_add(1);
        due - u32::from(is_one_too_many && position.fract() < JUST_DUE)
    }
}

#[cfg(test)]
mod tests {
    use instep_sim::Rng;

    use super::*;

    /// Of 1,000 frames that are `ticks` apart, on the edges of ticks and with a jitter of a tenth
    /// of one, how many play another number than `ticks`.
    fn uneven_frames(ticks: u32) -> usize {
        let (mut pacer, mut rng, mut shown) = (Pacer::default(), Rng::new(7), Tick::ZERO);
        let mut play = |frame: u32| {
            let jitter = (rng.next_u64() % 200) as f64 / 1000.0 - 0.1;
            let limit = pacer.limit(f64::from(frame * ticks) + jitter, shown);
            limit.since(std::mem::replace(&mut shown, limit))
        };
        (1..=1000).filter(|&frame| play(frame) != ticks).count()
    }

    #[test]
    fn frames_on_the_edges_of_ticks_play_the_same_number_after_one_slip() {
        assert!(uneven_frames(1) <= 1 && uneven_frames(2) <= 1);
    }
}
