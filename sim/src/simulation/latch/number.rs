//! A field of a fixed width. Its type does not say whether it is made of buttons or is analog,
//! like a stick or a position, so the way in which it changes decides.

use super::Field;
use super::axis::Axis;
use super::mask::Mask;

/// A score no further from zero than this may still turn.
const DOUBT: i32 = 4;

/// A field's bits before and after an input.
#[derive(Clone, Copy)]
pub(super) struct Change {
    pub from: u128,
    pub to: u128,
}

#[derive(Clone)]
pub(super) struct Number {
    field: Field,
    held: u128,
    played: u128,
    presses: Presses,
    /// The evidence that the field is analog, less the evidence that it is not.
    score: i32,
    /// The value before the last change, if that came after the last tick.
    previous: Option<u128>,
    /// Whether the field stood still during the last tick.
    rested: bool,
    /// How many inputs in a row have changed both this byte and a neighbour.
    streak: u8,
}

/// What waits to be played, in case the field is not analog.
#[derive(Clone)]
enum Presses {
    Mask(Mask),
    Axis(Axis),
}

impl Number {
    pub fn new(field: Field) -> Self {
        let presses = match field {
            Field::Signed(_) | Field::Float(_) => Presses::Axis(Axis::default()),
            _ => Presses::Mask(Mask::default()),
        };
        Self {
            field,
            held: 0,
            played: 0,
            presses,
            score: 0,
            previous: None,
            rested: true,

            streak: 0,
        }
    }

    pub fn field(&self) -> &Field {
        &self.field
    }

    /// The change that the front of `bytes` would make.
    pub fn change_to(&self, bytes: &[u8]) -> Change {
        let bytes = bytes[..self.field.width()].iter().rev();
        Change { from: self.held, to: bytes.fold(0, |value, &byte| value << 8 | u128::from(byte)) }
    }

    /// The field is now `bytes`. `beside` is what that input does to the fields before and after.
    pub fn set(&mut self, bytes: &[u8], beside: [Option<Change>; 2]) -> Change {
        let change = self.change_to(bytes);
        let in_a_number = self.field == Field::Byte && self.moves_with(change, beside);
        if change.from == change.to {
            return change;
        }
        (self.previous, self.held) = (Some(change.from), change.to);
        self.score = match &mut self.presses {
            Presses::Mask(mask) => {
                mask.push(change, self.played);
                let evidence = Mask::evidence(change).max(if in_a_number { 2 } else { i32::MIN });
                (self.score + evidence).clamp(-32, 64)
            }
            Presses::Axis(axis) => {
                (self.score + axis.push(change, self.played, &self.field)).clamp(0, 32)
            }
        };
        change
    }

    /// Whether this byte changes as a part of a wider number does: by a carry from the byte
    /// before, or together with a neighbour time after time.
    fn moves_with(&mut self, change: Change, beside: [Option<Change>; 2]) -> bool {
        let moves = |change: &Change| change.from != change.to;
        let together = moves(&change) && change.to != 0 && beside.iter().flatten().any(moves);
        self.streak = if together { self.streak.saturating_add(1) } else { 0 };
        self.streak >= 3 || beside[0].is_some_and(|below| carries(below, change))
    }

    /// Appends the field's bytes for the next tick.
    pub fn take(&mut self, out: &mut Vec<u8>) {
        let (analog, flick) = (self.is_analog(), self.flick());
        let (played, held) = (self.played, self.held);
        let latest = flick.unwrap_or(held);
        self.played = match &mut self.presses {
            Presses::Mask(mask) if !analog => {
                let proven = self.score < -DOUBT && mask.due().count_ones() <= 4;
                mask.take(played, held, proven || matches!(self.field, Field::Buttons(_)))
            }
            // Busy fingers can look like a number at first, so their presses are kept a while.
            Presses::Mask(mask) if self.score <= DOUBT || flick.is_some() => {
                mask.flip(played, played ^ latest, held)
            }
            Presses::Mask(mask) => {
                mask.settle(held);
                held
            }
            Presses::Axis(axis) if !analog => axis.take().unwrap_or(held),
            Presses::Axis(axis) => {
                // The way back from a flick is still to be played.
                axis.keep_last(flick.is_some());
                latest
            }
        };
        self.rested = self.previous.take().is_none();
        out.extend_from_slice(&self.played.to_le_bytes()[..self.field.width()]);
    }

    pub fn settle(&mut self) {
        (self.played, self.rested) = (self.held, self.previous.take().is_none());
        match &mut self.presses {
            Presses::Mask(mask) => mask.settle(self.held),
            Presses::Axis(axis) => axis.keep_last(false),
        }
    }

    /// Whether a press or a release waits for a tick.
    pub fn is_behind(&self) -> bool {
        match &self.presses {
            _ if self.is_analog() => self.flick().is_some(),
            Presses::Mask(mask) => mask.is_behind(),
            Presses::Axis(axis) => axis.is_behind(),
        }
    }

    fn is_analog(&self) -> bool {
        match self.field {
            Field::Buttons(_) => false,
            Field::Analog(_) => true,
            _ => self.score > 0,
        }
    }

    /// Where a resting analog field went, if it is back already: a key may drive it too.
    /// A lone byte has no flicks, as the other bytes of its number might not go along.
    fn flick(&self) -> Option<u128> {
        let may_flick = !matches!(self.field, Field::Byte | Field::Analog(_));
        self.previous.filter(|_| may_flick && self.rested && self.held == self.played)
    }
}

/// Whether two bytes have changed as one number does when a small step carries into `high`.
fn carries(low: Change, high: Change) -> bool {
    let word = |low: u128, high: u128| i16::from_le_bytes([low, high].map(|b| b.to_le_bytes()[0]));
    word(low.to, high.to).wrapping_sub(word(low.from, high.from)).unsigned_abs() < 128
}
