//! How fast the bulk lane may send.
//!
//! QUIC's usual congestion control holds datagrams back after a loss, and finds a link's rate by
//! filling its queue, which delays every input behind a snapshot. So the connection's window is
//! fixed and wide, and only the bulk lane is slowed: as soon as the round trip begins to grow.

use std::time::Duration;

use tokio::time::Instant;

/// In bytes a second: about what a weak home uplink carries.
const FIRST_RATE: f64 = 128e3;
const LEAST_RATE: f64 = 16e3;
/// What may go at once after a rest, so that a small snapshot does not wait at all.
const BURST_BYTES: f64 = 8e3;
/// The queue that a transfer may build. It is also the least time between two changes of rate.
const QUEUE: Duration = Duration::from_millis(25);
/// After this long, what was learnt about the round trip is out of date.
const REST: Duration = Duration::from_secs(1);

/// What a connection knows of its path.
#[derive(Clone, Copy, Default)]
pub(crate) struct Path {
    /// Smoothed.
    pub round_trip: Duration,
    pub sent_packets: u64,
    pub lost_packets: u64,
}

/// A token bucket whose rate follows the path.
pub(super) struct Pace {
    rate: f64,
    /// The factor by which the rate grows in a round trip: fast until the first sign of a queue.
    growth: f64,
    credit: f64,
    credited_at: Instant,
    /// The round trip without a queue of our making.
    calm: Duration,
    round: Round,
}

/// One round trip at one rate.
struct Round {
    began: Instant,
    path: Path,
    bytes: f64,
}

impl Pace {
    pub fn new(now: Instant, path: Path) -> Self {
        Self {
            rate: FIRST_RATE,
            growth: 2.0,
            credit: BURST_BYTES,
            credited_at: now,
            calm: path.round_trip,
            round: Round { began: now, path, bytes: 0.0 },
        }
    }

    /// How many of `wanted` bytes go now.
    pub fn take(&mut self, now: Instant, path: Path, wanted: usize) -> usize {
        let rested = now - self.credited_at;
        self.calm = if rested > REST { path.round_trip } else { self.calm.min(path.round_trip) };
        if now - self.round.began >= path.round_trip.max(QUEUE) {
            self.adjust(now, path);
            self.round = Round { began: now, path, bytes: 0.0 };
        }
        let most = BURST_BYTES.max(self.rate / 100.0);
        self.credit = most.min(self.credit + self.rate * rested.as_secs_f64());
        self.credited_at = now;
        let granted = wanted.min(self.credit as usize);
        // Crumbs would each pay for a packet's headers.
        if granted < wanted.min(1000) {
            return 0;
        }
        self.credit -= granted as f64;
        self.round.bytes += granted as f64;
        granted
    }

    fn adjust(&mut self, now: Instant, path: Path) {
        let sent = path.sent_packets.saturating_sub(self.round.path.sent_packets);
        let lost = path.lost_packets.saturating_sub(self.round.path.lost_packets);
        let queued = path.round_trip > self.calm + QUEUE.max(self.calm / 4);
        // A bad radio link loses a tenth whatever we do; a short queue that overflows loses more.
        let overflowing = lost >= 5 && lost * 5 > sent;
        let in_use = self.round.bytes * 2.0 >= self.rate * (now - self.round.began).as_secs_f64();
        if queued || overflowing {
            if self.rate <= LEAST_RATE {
                // The delay is not of our making.
                self.calm = path.round_trip;
            }
            self.rate = LEAST_RATE.max(self.rate * 0.6);
            self.growth = 1.15;
        } else if in_use {
            self.rate *= self.growth;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;

    /// Sends for 20 s through a bottleneck with an endless queue. Gives the share of the capacity
    /// that was used, and the longest wait in the queue after the first 3 s.
    fn transfer(bytes_a_second: f64, round_trip_ms: usize) -> (f64, Duration) {
        let began = Instant::now();
        let base = Duration::from_millis(round_trip_ms as u64);
        let mut path = Path { round_trip: base, ..Path::default() };
        let mut pace = Pace::new(began, path);
        let mut waits = VecDeque::from(vec![Duration::ZERO; round_trip_ms]);
        let (mut queue, mut carried, mut worst) = (0.0, 0.0, Duration::ZERO);
        for ms in 0..20_000 {
            queue += pace.take(began + Duration::from_millis(ms), path, usize::MAX) as f64;
            let drained = f64::min(queue, bytes_a_second / 1e3);
            (queue, carried) = (queue - drained, carried + drained);
            let wait = Duration::from_secs_f64(queue / bytes_a_second);
            worst = if ms > 3000 { worst.max(wait) } else { worst };
            waits.push_back(wait);
            let sample = base + waits.pop_front().unwrap();
            if ms % 16 == 0 {
                path.round_trip = (path.round_trip * 7 + sample) / 8;
            }
        }
        (carried / (bytes_a_second * 20.0), worst)
    }

    #[test]
    fn a_transfer_uses_most_of_a_link_and_keeps_its_queue_short() {
        for (capacity, round_trip_ms) in [(125e3, 40), (1e6, 20), (1e6, 80), (12e6, 150)] {
            let (share, wait) = transfer(capacity, round_trip_ms);
            assert!(share > 0.5, "{capacity} B/s, {round_trip_ms} ms: used {share}");
            assert!(wait.as_millis() < 200, "{capacity} B/s, {round_trip_ms} ms: queued {wait:?}");
        }
    }
}
