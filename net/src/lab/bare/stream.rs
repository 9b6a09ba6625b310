//! A model of one QUIC stream under congestion control.
//!
//! The sender is an ideal one: it sees the queues on its path, and adds a short segment only when
//! they are empty. So datagrams go first, and the streams of one machine take turns.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use crate::lab::bandwidth::time_for;
use crate::protocol::Lane;

/// What a stream gets where no line is narrower.
const TOP_RATE: u64 = 10_000_000;
/// A segment holds up what follows it for about this long, within the sizes below.
const SEGMENT_MILLIS: u64 = 6;
const LEAST_SEGMENT_BYTES: u64 = 128;
pub(super) const SEGMENT_BYTES: usize = 1200;
/// With so many segments lost, nothing new is sent.
const WINDOW: usize = 64;

#[derive(Clone)]
pub(super) struct Segment {
    offset: u64,
    pub bytes: Vec<u8>,
    /// How often it has been lost.
    pub losses: u32,
}

#[derive(Default)]
pub(super) struct Sender {
    pub written: u64,
    unsent: VecDeque<u8>,
    /// Lost segments whose loss has been noticed.
    repeats: VecDeque<Segment>,
    /// Lost segments, noticed or not.
    lost: usize,
    sent_at: Duration,
    rested_at: Duration,
    /// Its next turn is in the agenda.
    scheduled: bool,
}

impl Sender {
    pub fn write(&mut self, bytes: &[u8]) {
        self.written += bytes.len() as u64;
        self.unsent.extend(bytes);
    }

    /// Counts a segment that will come back through [`Self::repeat`].
    pub fn count_loss(&mut self) {
        self.lost += 1;
    }

    pub fn repeat(&mut self, segment: Segment) {
        self.repeats.push_back(segment);
    }

    /// When its next turn is, if it needs one and has none yet.
    pub fn schedule(&mut self, now: Duration) -> Option<Duration> {
        let ready = !self.repeats.is_empty() || (!self.unsent.is_empty() && self.lost < WINDOW);
        (ready && !std::mem::replace(&mut self.scheduled, true)).then(|| self.rested_at.max(now))
    }

    /// Takes its turn, on a path with this `queue` and this narrowest `rate`.
    pub fn turn(
        &mut self,
        now: Duration,
        lane: Lane,
        queue: Duration,
        rate: Option<u64>,
    ) -> Option<Segment> {
        self.scheduled = false;
        // No window closes altogether, so a trickle passes even a line that datagrams fill.
        let patience = Duration::from_millis(if lane == Lane::Control { 50 } else { 1000 });
        if !queue.is_zero() && now < self.sent_at + patience {
            self.rested_at = (now + queue).min(self.sent_at + patience);
            return None;
        }
        let rate = rate.map_or(TOP_RATE, |rate| rate.clamp(1000, TOP_RATE));
        let segment = self.repeats.pop_front().inspect(|_| self.lost -= 1).unwrap_or_else(|| {
            let most = (rate / 8 * SEGMENT_MILLIS / 1000).max(LEAST_SEGMENT_BYTES) as usize;
            let offset = self.written - self.unsent.len() as u64;
            let length = self.unsent.len().min(most).min(SEGMENT_BYTES);
            Segment { offset, bytes: self.unsent.drain(..length).collect(), losses: 0 }
        });
        self.sent_at = now;
        self.rested_at = now + time_for(segment.bytes.len() as u64, rate);
        Some(segment)
    }
}

#[derive(Default)]
pub(super) struct Receiver {
    pub delivered: u64,
    early: BTreeMap<u64, Vec<u8>>,
}

impl Receiver {
    /// Hands `deliver` whatever `segment` makes contiguous.
    pub fn receive(&mut self, segment: Segment, mut deliver: impl FnMut(&[u8])) {
        if segment.offset > self.delivered {
            self.early.insert(segment.offset, segment.bytes);
        } else if segment.offset == self.delivered {
            let mut next = Some(segment.bytes);
            while let Some(bytes) = next {
                self.delivered += bytes.len() as u64;
                deliver(&bytes);
                next = self.early.remove(&self.delivered);
            }
        }
    }
}
