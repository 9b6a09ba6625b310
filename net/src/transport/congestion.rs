//! The rate at which one link's streams may send.
//!
//! The usual controllers find a path's rate by filling its queue, which delays every input behind
//! a snapshot. This one, like LEDBAT (RFC 6817), slows down as soon as round trips grow. Like CUBIC
//! (RFC 9438), it speeds up gently near the rate that last caused a queue, and fast elsewhere.

use std::collections::VecDeque;
use std::time::Duration;

use instep_os::timer::Instant;

use super::path::{Delays, Losses};

/// Rates are in bytes a second, with all headers.
const FIRST_RATE: f64 = 10e3;
const LEAST_RATE: f64 = 1e3;
/// What the rate grows by in a round, as a share of itself. The queue that follows from finding
/// the path's rate is about twice that share of a round.
const LEAST_GROWTH: f64 = 0.02;
const MOST_GROWTH: f64 = 0.25;
/// A round is a round trip, or this if that is longer.
const SHORTEST_ROUND: Duration = Duration::from_millis(40);
/// A queue that outlasts this much slowing down is not of the link's making.
const FOREIGN_QUEUE: Duration = Duration::from_millis(1500);
/// A write that no acknowledgement has accounted for is forgotten after this long.
const MEMORY: Duration = Duration::from_secs(3);

pub(super) struct Congestion {
    rate: f64,
    /// The rate that the path was last found to carry.
    capacity: Option<f64>,
    /// When each write at the full rate that is still under way was made, and that rate.
    writes: VecDeque<(Instant, f64)>,
    delays: Delays,
    losses: Losses,
    /// When the last segment that was measured had been sent.
    sampled: Instant,
    /// Packets that were sent before this say nothing of the lower rate since.
    slowed_at: Instant,
    queue: Option<Queue>,
}

/// A queue that is too long.
#[derive(Clone, Copy)]
struct Queue {
    since: Instant,
    /// The rate that caused it.
    cause: f64,
    /// The rate at which it would neither grow nor drain.
    rate: f64,
    /// An earlier segment since the link slowed down, to compare later ones with.
    mark: Option<Segment>,
}

/// A segment that has been acknowledged.
#[derive(Clone, Copy)]
struct Segment {
    sent: Instant,
    round_trip: Duration,
    /// The rate at which it was sent, if the link was sending as fast as it might.
    rate: Option<f64>,
}

impl Congestion {
    pub fn new(now: Instant) -> Self {
        Self {
            rate: FIRST_RATE,
            capacity: None,
            writes: VecDeque::new(),
            delays: Delays::default(),
            losses: Losses::new(),
            sampled: now,
            slowed_at: now,
            queue: None,
        }
    }

    /// Goes back to slow start.
    pub fn restart(&mut self, now: Instant) {
        self.capacity = self.capacity.filter(|&capacity| capacity > FIRST_RATE);
        (self.rate, self.slowed_at, self.queue) = (FIRST_RATE, now, None);
        self.writes.clear();
    }

    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// The congestion window, kept as a time: so long may the link write without an answer.
    pub fn window(&self) -> Duration {
        self.delays.base() * 5 / 4 + self.delays.tolerance() * 2 + SHORTEST_ROUND
    }

    /// The link has written all that the rate allows.
    pub fn on_write(&mut self, now: Instant) {
        while self.writes.pop_front_if(|(at, _)| now > *at + MEMORY).is_some() {}
        self.writes.push_back((now, self.rate));
    }

    /// Counts packets that were sent at about `sent`. A transfer slows down if too many were lost.
    pub fn on_packets(&mut self, now: Instant, sent: Instant, arrived: f64, lost: f64) {
        if sent >= self.slowed_at
            && self.losses.count(arrived, lost)
            && let Some(&(_, rate)) = self.writes.front().filter(|(at, _)| now < *at + MEMORY)
        {
            self.found_capacity(now, rate * 0.85);
            self.set_rate(self.rate.min(rate * 0.7));
            self.queue = None;
        }
    }

    /// A segment has been acknowledged.
    pub fn on_segment(&mut self, now: Instant, sent: Instant) {
        // The later segments of a burst wait for the earlier ones, which is no queue.
        let gap = sent.saturating_duration_since(self.sampled);
        if gap < Duration::from_millis(1) {
            return;
        }
        self.sampled = sent;
        let writes = std::iter::from_fn(|| self.writes.pop_front_if(|(at, _)| *at <= sent));
        let rate = writes.last().map(|(_, rate)| rate);
        let segment = Segment { sent, round_trip: now.saturating_duration_since(sent), rate };
        self.delays.note(now, segment.round_trip);

        let (length, tolerance) = (self.delays.queue(now), self.delays.tolerance());
        if length > tolerance {
            self.drain(now, segment, length);
        } else if let Some(queue) = self.queue.take() {
            self.set_rate(queue.rate * 0.9);
        } else if rate.is_some() && segment.round_trip <= self.delays.base() + tolerance {
            self.speed_up(gap);
        }
    }

    fn round(&self) -> Duration {
        self.delays.base().max(SHORTEST_ROUND)
    }

    fn set_rate(&mut self, rate: f64) {
        self.rate = rate.max(LEAST_RATE);
    }

    fn speed_up(&mut self, time: Duration) {
        let distance = self.capacity.map_or(1.0, |capacity| (self.rate / capacity).ln().abs());
        // Where segments are rare, it takes several rounds to see what a step did.
        let rounds = time.div_duration_f64(self.round()).min(0.25);
        self.rate *= 1.0 + (distance * MOST_GROWTH).clamp(LEAST_GROWTH, MOST_GROWTH) * rounds;
    }

    /// Slows down enough to drain a queue of `length` in about a round.
    fn drain(&mut self, now: Instant, segment: Segment, length: Duration) {
        // What was sent in a round took a round and the queue to arrive.
        let share = self.round().div_duration_f64(self.round() + self.delays.certain(length));
        if let Some(cause) = segment.rate.filter(|_| segment.sent >= self.slowed_at) {
            self.queue = match self.queue {
                Some(queue) => self.review(now, queue, segment, length),
                None => {
                    let rate = cause * share.max(0.7);
                    self.found_capacity(now, rate);
                    Some(Queue { since: now, cause, rate, mark: None })
                }
            };
        }
        if let Some(queue) = self.queue {
            self.set_rate(queue.rate * share.min(0.9));
        }
    }

    /// Judges by `segment` whether slowing down has helped, and says what is left of the queue.
    fn review(
        &mut self,
        now: Instant,
        queue: Queue,
        segment: Segment,
        length: Duration,
    ) -> Option<Queue> {
        let (mark, rate) = (queue.mark.unwrap_or(segment), segment.rate.unwrap_or(self.rate));
        if segment.sent < mark.sent + self.round() / 2 {
            return Some(Queue { mark: Some(mark), ..queue });
        }
        let drained = mark.round_trip.saturating_sub(segment.round_trip);
        if drained > length / 8 {
            return Some(Queue { mark: Some(segment), ..queue });
        }
        let has_yielded =
            now > queue.since + FOREIGN_QUEUE && rate <= LEAST_RATE.max(queue.cause / 16.0);
        if has_yielded && drained < self.delays.tolerance() {
            self.delays.raise(length);
            self.found_capacity(now, queue.cause);
            self.set_rate(queue.cause / 4.0);
            return None;
        }
        self.found_capacity(now, rate);
        Some(Queue { rate, mark: None, ..queue })
    }

    /// The path seems to carry no more than `rate`. One bad moment does not undo all that is known.
    fn found_capacity(&mut self, now: Instant, rate: f64) {
        self.capacity = Some(self.capacity.map_or(rate, |before| rate.max(before * 0.7)));
        self.slowed_at = now;
    }
}
