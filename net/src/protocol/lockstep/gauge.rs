//! How late one member's packets and inputs arrive.
//!
//! Everything is measured on the match clocks of the two ends, in ticks. The mean transit one way
//! is the trip plus the clocks' offset, and the other way the trip less it, so the two ends get both
//! from each other's figure, and always agree on the offset.

use std::collections::VecDeque;
use std::time::Duration;

use crate::protocol::Time;

const BUCKET: Duration = Duration::from_millis(500);
/// The tail remembers 24 s: long enough to have seen loss that comes in rare bursts.
const BUCKETS: usize = 48;
/// Packets in the running mean.
const SMOOTHING: u32 = 16;

#[derive(Clone, Copy)]
struct Bucket {
    sum: f64,
    count: f64,
    worst: f64,
}

impl Bucket {
    const EMPTY: Self = Self { sum: 0.0, count: 0.0, worst: f64::MIN };
}

pub struct Gauge {
    /// The running mean of the packets' transit.
    pub transit: Option<f64>,
    /// How much later than that an input may come, through jitter and loss.
    pub tail: f64,
    /// The share of packets lost, of late.
    pub loss: f64,
    samples: u32,
    newest_clock: f64,
    open: Bucket,
    closes_at: Time,
    /// The mean and the worst of the last two buckets.
    closed: [Option<(f64, f64)>; 2],
    spreads: VecDeque<f64>,
    /// So many buckets may still hold packets that were under way as the speed changed.
    mixed: u8,
    received: u32,
    reported_sent: Option<u8>,
    owed: f64,
}

impl Gauge {
    pub fn new(now: Time) -> Self {
        Self {
            transit: None,
            tail: 0.0,
            loss: 0.0,
            samples: 0,
            newest_clock: f64::MIN,
            open: Bucket::EMPTY,
            closes_at: now + BUCKET,
            closed: [None; 2],
            spreads: VecDeque::with_capacity(BUCKETS),
            mixed: 0,
            received: 0,
            reported_sent: None,
            owed: 0.0,
        }
    }

    /// A packet sent at `clock` has come at `arrival`, with so many new entries. Its sender
    /// makes up for a `wait` of so many ticks between two packets. Returns whether it is the newest so far.
    pub fn sample(&mut self, arrival: f64, clock: f64, entries: u32, wait: u32) -> bool {
        let transit = arrival - clock;
        self.received += 1;
        self.samples = (self.samples + 1).min(SMOOTHING);
        let mean = self.transit.unwrap_or(transit);
        self.transit = Some(mean + (transit - mean) / f64::from(self.samples));
        self.open.sum += transit;
        self.open.count += 1.0;
        if entries > 0 {
            // The oldest new entry was due earlier, unless the sender has just raised its delay.
            let waited = f64::from(entries - 1).min(clock - self.newest_clock - 1.0);
            let waited = (waited - f64::from(wait)).max(0.0);
            let waited = if self.samples > 1 { waited } else { 0.0 };
            self.open.worst = self.open.worst.max(transit + waited);
        }
        let newest = clock >= self.newest_clock;
        self.newest_clock = self.newest_clock.max(clock);
        newest
    }

    /// A tick has become shorter by `factor`, so the same times are so many more ticks.
    pub fn rescale(&mut self, factor: f64) {
        let figures = self.transit.iter_mut().chain(&mut self.spreads).chain([&mut self.tail]);
        figures.for_each(|ticks| *ticks *= factor);
        (self.closed, self.mixed) = ([None; 2], 2);
    }

    /// The sender has sent so many packets by now, wrapping.
    pub fn count_sent(&mut self, sent: u8) {
        let received = std::mem::take(&mut self.received);
        if let Some(before) = self.reported_sent.replace(sent) {
            let sent = f64::from(sent.wrapping_sub(before));
            self.owed += (sent - f64::from(received) - self.owed * sent / 300.0).max(-self.owed);
            self.loss = (self.owed / 300.0).clamp(0.0, 1.0);
        }
    }

    /// The lateness of the last three buckets has a cause that will pass.
    pub fn excuse(&mut self) {
        self.open.worst = f64::MIN;
        self.closed.iter_mut().flatten().for_each(|(_, worst)| *worst = f64::MIN);
        self.spreads.iter_mut().rev().take(2).for_each(|spread| *spread = 0.0);
    }

    /// Closes the bucket if it is time. Lateness beyond `outage` ticks is not worth a delay,
    /// nor are the worst few `hiccups`.
    pub fn upkeep(&mut self, now: Time, outage: f64, hiccups: u8) {
        if now < self.closes_at || self.open.count == 0.0 {
            return;
        }
        let Bucket { sum, count, worst } = std::mem::replace(&mut self.open, Bucket::EMPTY);
        if self.mixed > 0 {
            (self.mixed, self.closes_at) = (self.mixed - 1, now + BUCKET);
            return;
        }
        let (mean, [older, last]) = (sum / count, self.closed);
        (self.closes_at, self.closed) = (now + BUCKET, [last, Some((mean, worst))]);
        // Measured against its neighbours too, so that a step or a slewing clock is no jitter.
        let (own_mean, worst) = last.unwrap_or((mean, worst));
        let spread = worst - own_mean.max(mean).max(older.map_or(mean, |(mean, _)| mean));
        if self.spreads.len() == BUCKETS {
            self.spreads.pop_front();
        }
        self.spreads.push_back(if spread < outage { spread.max(0.0) } else { 0.0 });
        let mut sorted = [0.0; BUCKETS];
        sorted.iter_mut().zip(&self.spreads).for_each(|(place, spread)| *place = *spread);
        sorted.sort_unstable_by(|a, b| b.total_cmp(a));
        let skipped = usize::from(hiccups).min(BUCKETS - 2);
        let (worst, second) = (sorted[skipped], sorted[skipped + 1]);
        // One hiccup is no reason to raise the delay for long; two are.
        self.tail = if worst > second + 2.0 && self.spreads.len() > 1 { second } else { worst };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tail after 20 s at 60 Hz, in which five packets are late by 3 to 7 ticks.
    fn tail(hiccups: u8) -> f64 {
        let mut gauge = Gauge::new(Time::ZERO);
        for tick in 1..1200 {
            let late = if tick % 200 == 0 { 2 + tick / 200 } else { 0 };
            gauge.sample(f64::from(tick + 1 + late), tick.into(), 1, 0);
            gauge.upkeep(Time::from_secs(1) * tick / 60, 18.0, hiccups);
        }
        gauge.tail
    }

    #[test]
    fn the_tail_leaves_out_the_worst_hiccups() {
        assert_eq!([0, 2, 5].map(|hiccups| tail(hiccups).round()), [7.0, 5.0, 0.0]);
    }
}
