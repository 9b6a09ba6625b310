//! A machine's line to the network: its rate, and the queue in front of it.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

/// One direction of a machine's line, which all its paths share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bandwidth {
    /// Its rate, counting IPv4 and UDP headers. At zero it carries nothing.
    pub bits_per_second: u64,
    /// A packet that would have to wait longer than this is dropped.
    pub buffer: Duration,
}

impl Bandwidth {
    /// `rate` thousand bits a second.
    pub const fn kbit(rate: u64, buffer: Duration) -> Self {
        Self { bits_per_second: rate.saturating_mul(1000), buffer }
    }
}

/// How long `bytes` take at a rate.
pub(super) fn time_for(bytes: u64, bits_per_second: u64) -> Duration {
    Duration::from_nanos((bytes * 8_000_000_000).div_ceil(bits_per_second.max(1)))
}

/// A drop-tail queue, kept as the times at which the line is busy.
///
/// A packet is booked when it is sent, and packets reach a downlink in another order than that.
/// So one may use the gaps between those that were booked before it.
#[derive(Clone, Default)]
pub(super) struct Line {
    pub limit: Option<Bandwidth>,
    /// In order, and apart from each other.
    busy: VecDeque<Range<Duration>>,
    /// When it last dropped a packet.
    pub overflowed_at: Option<Duration>,
}

impl Line {
    /// How long a packet that comes at `at` waits for its turn.
    pub fn wait(&self, at: Duration) -> Duration {
        let busy = self.busy.iter().find(|busy| busy.contains(&at));
        busy.map_or(Duration::ZERO, |busy| busy.end - at)
    }

    /// When a packet that comes at `at` has passed, unless it is dropped.
    pub fn pass(&mut self, now: Duration, at: Duration, bytes: u64) -> Option<Duration> {
        let Some(limit) = self.limit else { return Some(at) };
        while self.busy.pop_front_if(|busy| busy.end < now).is_some() {}
        let length = time_for(bytes, limit.bits_per_second);
        let first = self.busy.partition_point(|busy| busy.end < at);
        let (mut merged, mut next) = (at..at + length, first);
        while let Some(busy) = self.busy.get(next).filter(|busy| busy.start < merged.end) {
            merged = merged.start.min(busy.start)..merged.end + (busy.end - busy.start.max(at));
            next += 1;
        }
        let passed = merged.end;
        if passed - length - at > limit.buffer || limit.bits_per_second == 0 {
            self.overflowed_at = Some(now);
            return None;
        }
        self.busy.drain(first..next);
        self.busy.insert(first, merged);
        Some(passed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packet_uses_the_gaps_between_those_that_were_booked_before_it() {
        let ms = Duration::from_millis;
        // One byte a millisecond.
        let mut line = Line { limit: Some(Bandwidth::kbit(8, ms(25))), ..Line::default() };
        let mut pass = |at, bytes| line.pass(ms(0), ms(at), bytes);
        assert_eq!(pass(100, 10), Some(ms(110)));
        assert_eq!(pass(50, 10), Some(ms(60)));
        assert_eq!(pass(95, 10), Some(ms(115)));
        assert_eq!(pass(96, 10), Some(ms(125)));
        assert_eq!(pass(99, 10), None);
        assert_eq!(pass(100, 10), Some(ms(135)));
        assert_eq!([55, 70, 100].map(|at| line.wait(ms(at))), [5, 0, 35].map(ms));
    }
}
