//! Things that will happen, in order of time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

/// A priority queue in which things due at the same time keep the order of their adding.
pub(super) struct Agenda<T> {
    /// Nanoseconds, a serial number and a slot, packed so that one comparison orders two entries.
    order: BinaryHeap<Reverse<u128>>,
    slots: Vec<Option<T>>,
    free: Vec<usize>,
    added: u64,
}

const SLOT_BITS: u32 = 24;

impl<T> Agenda<T> {
    pub fn new() -> Self {
        Self { order: BinaryHeap::new(), slots: Vec::new(), free: Vec::new(), added: 0 }
    }

    pub fn add(&mut self, at: Duration, what: T) {
        let slot = self.free.pop().unwrap_or_else(|| {
            assert!(self.slots.len() < 1 << SLOT_BITS, "millions of packets are in flight");
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[slot] = Some(what);
        self.added += 1;
        let tie = self.added << SLOT_BITS | slot as u64;
        self.order.push(Reverse(at.as_nanos() << 64 | u128::from(tie)));
    }

    /// When the next thing is due.
    pub fn next(&self) -> Option<Duration> {
        self.order.peek().map(|Reverse(key)| Duration::from_nanos((key >> 64) as u64))
    }

    /// Takes the next thing, if it is due by `limit`.
    pub fn take_due(&mut self, limit: Duration) -> Option<(Duration, T)> {
        let at = self.next().filter(|&at| at <= limit)?;
        let slot = self.order.pop()?.0 as usize & ((1 << SLOT_BITS) - 1);
        self.free.push(slot);
        Some((at, self.slots[slot].take()?))
    }
}
