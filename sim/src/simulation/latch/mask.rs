//! The presses that wait in a field whose bits are buttons.

use super::BACKLOG;
use super::number::Change;

#[derive(Clone, Default)]
pub(super) struct Mask {
    /// The bits that flip at each of the coming ticks. Each entry is a subset of the one before.
    flips: Vec<u128>,
    /// The last value since the last tick that showed all the flips then due.
    shown: u128,
    /// Whether the last tick left flips waiting.
    overdue: bool,
}

impl Mask {
    /// How strongly `change` suggests a number; below zero, a mask.
    ///
    /// Fingers seldom press one button and release another at the same instant, and more seldom
    /// with others down. A number that moves sets and clears bits at once all the time.
    pub fn evidence(Change { from, to }: Change) -> i32 {
        let (pressed, released) = (to & !from, from & !to);
        if pressed != 0 && released != 0 {
            // One bit for one other is a step of a number only if they lie side by side.
            let far_swap = (from ^ to).count_ones() == 2 && (from ^ to) & (from ^ to) >> 1 == 0;
            if far_swap { 0 } else { 2 * ((from | to).count_ones().cast_signed() - 2) }
        } else if released.is_power_of_two() && (released > 1 || to == 0) {
            // The lowest bit alone says nothing: a stick at rest jitters in it.
            -2
        } else {
            0
        }
    }

    /// Queues `change`. The last tick had `played`.
    pub fn push(&mut self, Change { from, to }: Change, played: u128) {
        let mut left = from ^ to;
        for flips in &mut self.flips {
            (*flips, left) = (*flips | left, *flips & left);
        }
        if left != 0 && self.flips.len() < BACKLOG {
            self.flips.push(left);
        } else if left != 0 {
            // These bits have too many flips waiting, and go straight to what is held.
            self.flips.iter_mut().for_each(|flips| *flips &= !left);
            self.flips[0] |= left & (played ^ to);
            self.flips.retain(|&flips| flips != 0);
        }
        if played ^ self.due() == to {
            self.shown = to;
        }
    }

    /// The value for the tick after the one that had `played`.
    ///
    /// Unless it is `certain` that the field is a mask, it first plays a value that was really
    /// held, and leaves the other flips for a tick. By then a number has given itself away.
    pub fn take(&mut self, played: u128, held: u128, certain: bool) -> u128 {
        let flipped = if certain || self.overdue { self.due() } else { played ^ self.shown };
        self.flip(played, flipped, held)
    }

    /// `played` with the bits `flipped`, which have one flip less waiting then.
    pub fn flip(&mut self, played: u128, flipped: u128, held: u128) -> u128 {
        for tick in 0..self.flips.len() {
            let later = self.flips.get(tick + 1).copied().unwrap_or(0);
            self.flips[tick] = self.flips[tick] & !flipped | later & flipped;
        }
        self.flips.retain(|&flips| flips != 0);
        (self.shown, self.overdue) = (held, self.is_behind());
        played ^ flipped
    }

    pub fn settle(&mut self, held: u128) {
        self.flips.clear();
        (self.shown, self.overdue) = (held, false);
    }

    pub fn is_behind(&self) -> bool {
        !self.flips.is_empty()
    }

    /// The bits that wait to flip.
    pub fn due(&self) -> u128 {
        self.flips.first().copied().unwrap_or(0)
    }
}
