//! The presses that wait in a signed field that keys or a d-pad drive.

use std::collections::VecDeque;

use super::number::Change;
use super::{BACKLOG, Field};

/// The values for the coming ticks.
#[derive(Clone, Default)]
pub(super) struct Axis(VecDeque<u128>);

impl Axis {
    /// Queues `change`, and returns how strongly it suggests a stick; below zero, a d-pad.
    ///
    /// A d-pad knows only zero and one size in each direction. The last tick had `played`.
    pub fn push(&mut self, Change { from, to }: Change, played: u128, field: &Field) -> i32 {
        if self.0.len() >= BACKLOG {
            self.0.clear();
            self.0.push_back(to);
            return 32;
        }
        // The centre needs no tick of its own between left and right.
        let before = self.0.len().checked_sub(2).map_or(played, |index| self.0[index]);
        self.0.pop_back_if(|last| *last == 0 && before != to);
        self.0.push_back(to);
        match (magnitude(from, field), magnitude(to, field)) {
            (_, 0) => -1,
            (from, to) if from == 0 || from == to => 0,
            _ => 4,
        }
    }

    pub fn take(&mut self) -> Option<u128> {
        self.0.pop_front()
    }

    /// Forgets all that waits or, if `last`, all but the last value.
    pub fn keep_last(&mut self, last: bool) {
        self.0.drain(..self.0.len().saturating_sub(last.into()));
    }

    pub fn is_behind(&self) -> bool {
        !self.0.is_empty()
    }
}

/// `bits` without their sign. Both ends of an integer's range count as one size.
fn magnitude(bits: u128, field: &Field) -> u128 {
    let sign = 1 << (8 * field.width() - 1);
    match field {
        Field::Signed(_) if bits & sign != 0 => (sign - (bits - sign)).min(sign - 1),
        _ => bits & !sign,
    }
}
