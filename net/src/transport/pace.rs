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
/// The queue that a transfer aims for, unless a long path's jitter would hide it.
const QUEUE: Duration = Duration::from_millis(20);
/// The smoothed round trip needs this long to show what a change of rate did.
const SHORTEST_ROUND: Duration = Duration::from_millis(100);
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

/// A token bucket whose rate follows the path, in the manner of TCP Vegas.
pub(super) struct Pace {
    /// In bytes a second, while there is no queue.
    rate: f64,
    /// No queue has shown yet, so the rate grows fast.
    probing: bool,
    credit: f64,
    credited_at: Instant,
    /// The round trip without a queue of our making.
    calm: Duration,
    round: Round,
}

/// About one round trip at one rate.
struct Round {
    began: Instant,
    path: Path,
    bytes: f64,
}

impl Pace {
    pub fn new(now: Instant, path: Path) -> Self {
        Self {
            rate: FIRST_RATE,
            probing: true,
            credit: BURST_BYTES,
            credited_at: now,
            calm: path.round_trip,
            round: Round { began: now, path, bytes: 0.0 },
        }
    }

    /// How many of `wanted` bytes go now.
    pub fn take(&mut self, now: Instant, path: Path, wanted: usize) -> usize {
        let rested = now - self.credited_at;
        if rested > REST {
            *self = Self::new(now, path);
        }
        self.calm = self.calm.min(path.round_trip);
        if now - self.round.began >= path.round_trip.max(SHORTEST_ROUND) {
            self.adjust(now, path);
            self.round = Round { began: now, path, bytes: 0.0 };
        }
        let rate = self.rate_on(path);
        let most = BURST_BYTES.max(rate / 100.0);
        self.credit = most.min(self.credit + rate * rested.as_secs_f64());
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

    /// As with a window, a queue slows the sender at once.
    fn rate_on(&self, path: Path) -> f64 {
        self.rate * self.calm.max(QUEUE).div_duration_f64(path.round_trip.max(QUEUE))
    }

    fn adjust(&mut self, now: Instant, path: Path) {
        let sent = path.sent_packets.saturating_sub(self.round.path.sent_packets);
        let lost = path.lost_packets.saturating_sub(self.round.path.lost_packets);
        // A bad radio link loses a tenth whatever we do; a short queue that overflows loses more.
        let overflowing = lost >= 5 && lost * 5 > sent;
        let queue = QUEUE.max(self.calm / 5);
        let factor = if overflowing || (self.probing && path.round_trip > self.calm + queue / 3) {
            self.probing = false;
            0.7
        } else if self.probing {
            1.4
        } else {
            (self.calm + queue).div_duration_f64(path.round_trip).powf(0.4).min(1.25)
        };
        let allowed = self.rate_on(path) * (now - self.round.began).as_secs_f64();
        // A rate that was not used has not been tried.
        if factor < 1.0 || self.round.bytes * 2.0 >= allowed {
            self.rate *= factor;
        }
        if self.rate_on(path) < LEAST_RATE {
            // The delay is not of our making.
            (self.rate, self.calm, self.probing) = (LEAST_RATE, path.round_trip, true);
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
            assert!(share > 0.8, "{capacity} B/s, {round_trip_ms} ms: used {share}");
            assert!(wait.as_millis() < 100, "{capacity} B/s, {round_trip_ms} ms: queued {wait:?}");
        }
    }
}
