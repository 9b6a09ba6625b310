//! Fewer and fuller packets on a link that cannot carry one a tick.
//!
//! A packet is mostly headers, so waiting a tick or two between packets nearly halves the bytes.
//! The sign of a link that is too narrow is a round trip that grows as its queue fills. Both ends
//! see that, so they also slow down for a narrow link of a member that forwards between them.

use std::time::Duration;

use crate::protocol::Time;

/// The least time between two packets at each level, in seconds.
const GAPS: [f64; 7] = [0.0, 1.0 / 60.0, 1.0 / 30.0, 1.0 / 20.0, 1.0 / 15.0, 0.1, 0.2];
/// A queue shorter than this, beyond the link's jitter, is none.
const QUEUE_SECONDS: f64 = 0.025;
/// A round trip that changes by less than this between two levels is not filled by this link.
const STEADY_SECONDS: f64 = 0.008;
/// More than this is no jitter, but queues that come and go.
const JITTER_SECONDS: f64 = 0.012;
/// A path hardly ever becomes longer by this much.
const LONG_QUEUE_SECONDS: f64 = 0.4;
/// How long a new level gets to show its effect, besides the round trip.
const TRIAL: Duration = Duration::from_millis(300);
/// Once the queue is gone, the levels that were taken only to drain it are left at this pace.
const STEP_DOWN: Duration = Duration::from_millis(700);
/// A short queue that the lowest rate has not drained in this time is none.
const GIVE_UP: Duration = Duration::from_secs(4);
const FIRST_PROBE: Duration = Duration::from_secs(8);
/// Samples closer together than this have waited in a socket, and only the last one counts.
const BURST: Duration = Duration::from_millis(10);

pub struct Throttle {
    /// The time between two rounds of packets, in seconds. No gap below it has any effect.
    pub tick: f64,
    level: usize,
    /// The lowest level at which the queue has not been seen to fill.
    floor: usize,
    /// When the queue last began to fill, and the level and the floor before that.
    episode: (Time, usize, usize),
    sampled_at: Time,
    /// The last round trips, newest first, in seconds.
    recent: [f64; 6],
    samples: u32,
    smoothed: f64,
    /// The round trip without a queue.
    base: f64,
    /// The shortest one before this throttle began, when the queue may have been full already.
    least: f64,
    /// The mean fall from one sample to the next. Unlike the rises, no filling queue adds to it.
    jitter: f64,
    changed_at: Time,
    /// The queue when the level was last raised, and whether the raise before had been in vain.
    trial: Option<(f64, bool)>,
    /// How long the link must be calm before a lower level is tried.
    probe_after: Duration,
    /// The floor has been lowered since the queue last filled.
    is_probing: bool,
    congested_at: Option<Time>,
    /// The round trip has been near the base since the queue last began to fill.
    has_drained: bool,
}

impl Throttle {
    pub fn new(now: Time, tick: Duration, least: Option<Duration>) -> Self {
        Self {
            tick: tick.as_secs_f64(),
            level: 0,
            floor: 0,
            episode: (now, 0, 0),
            sampled_at: Time::ZERO,
            recent: [0.0; 6],
            samples: 0,
            smoothed: 0.0,
            base: f64::MAX,
            least: least.map_or(f64::MAX, |least| least.as_secs_f64()),
            jitter: 0.0,
            changed_at: now,
            trial: None,
            probe_after: FIRST_PROBE,
            is_probing: false,
            congested_at: None,
            has_drained: true,
        }
    }

    /// The least time between two packets. Half a tick is taken off, since they go at ticks.
    pub fn gap(&self) -> Duration {
        Duration::from_secs_f64((GAPS[self.level] - self.tick.min(GAPS[1]) / 2.0).max(0.0))
    }

    /// How many more ticks than one may pass between two packets, at so many ticks a second.
    pub fn wait(&self, rate: f64) -> u32 {
        ((self.gap().as_secs_f64() * rate).ceil() as u32).saturating_sub(1)
    }

    /// When the link's queue was last seen to be long.
    pub fn congested_at(&self) -> Option<Time> {
        self.congested_at
    }

    /// Takes a round trip that has been measured, with the share of packets that are `lost`.
    pub fn sample(&mut self, now: Time, round_trip: Duration, lost: f64) {
        let sample = round_trip.as_secs_f64();
        if now < std::mem::replace(&mut self.sampled_at, now) + BURST && self.samples > 0 {
            return self.recent[0] = sample;
        }
        self.samples += 1;
        let fall = (self.recent[0] - sample).max(0.0);
        if self.trial.is_none() {
            self.jitter += (fall - self.jitter) / f64::from(self.samples.min(64));
            self.jitter = self.jitter.min(JITTER_SECONDS);
        }
        self.recent.rotate_right(1);
        self.recent[0] = sample;
        self.smoothed += (sample - self.smoothed) / f64::from(self.samples.min(4));
        self.base = self.base.min(self.smoothed);
        let base = self.base.min(self.least + 3.0 * self.jitter);
        // On a very jittery path three long round trips in a row can be chance.
        let is_jittery = self.jitter > 0.75 * JITTER_SECONDS;
        let is_doubtful = is_jittery && self.congested_at.is_none();
        let recent = self.recent.into_iter().take(if is_doubtful { 6 } else { 3 });
        let queue = recent.fold(f64::MAX, f64::min) - base;
        // A few samples say little of the jitter.
        let doubt = if self.samples < 12 { base / 2.0 } else { 0.0 };
        self.has_drained |= self.smoothed < base + 2.0 * QUEUE_SECONDS;
        if queue > QUEUE_SECONDS + doubt + 8.0 * self.jitter {
            if self.congested_at.replace(now).is_none_or(|at| now > at + STEP_DOWN) {
                if !std::mem::take(&mut self.has_drained) && is_jittery {
                    // It was jitter that made the last queue seem to go.
                    return self.accept_as_the_path();
                }
                self.episode = (now, self.level, self.floor);
                self.floor = self.level_above(self.floor);
                self.probe_after *= 1 + u32::from(std::mem::take(&mut self.is_probing));
            }
            // A queue that grows is not given a round trip's time, since that grows with it.
            let grows = self.trial.is_some_and(|(before, _)| queue > before + 4.0 * QUEUE_SECONDS);
            let wait = if grows { TRIAL } else { TRIAL + round_trip };
            if self.trial.is_none() || now >= self.changed_at + wait {
                self.relieve(now, queue, lost);
            }
            return;
        }
        self.trial = None;
        let calm_since = self.congested_at.unwrap_or_default().max(self.changed_at);
        if self.level > self.floor && now >= calm_since + STEP_DOWN {
            (self.level, self.changed_at) = (self.previous_level(), now);
        } else if self.level > 0 {
            // The step to a packet a tick is the longest, so it is tried least often.
            let lower = self.previous_level();
            if now >= calm_since + self.probe_after * if lower == 0 { 8 } else { 1 } {
                (self.level, self.floor, self.changed_at, self.is_probing) =
                    (lower, lower, now, true);
            }
        }
    }

    /// What has filled the queue `since` then will pass by itself.
    pub fn excuse(&mut self, since: Time) {
        if let (began, level, floor) = self.episode
            && began >= since
        {
            (self.level, self.floor, self.trial, self.congested_at) = (level, floor, None, None);
        }
    }

    fn has_effect(&self, level: usize) -> bool {
        GAPS[level] > 1.25 * self.tick
    }

    fn relieve(&mut self, now: Time, queue: f64, lost: f64) {
        let (before, was_in_vain) = self.trial.unwrap_or((f64::MIN, false));
        // A path that has become longer may have become more jittery too.
        let steady = STEADY_SECONDS + 2.0 * self.jitter + queue.min(LONG_QUEUE_SECONDS) / 4.0;
        self.changed_at = now;
        let has_had_time =
            self.level_above(self.level) == self.level && now > self.episode.0 + GIVE_UP;
        if has_had_time && queue < LONG_QUEUE_SECONDS {
            return self.accept_as_the_path();
        } else if queue < before - steady {
            // It drains.
            return self.trial = Some((queue, false));
        }
        // A queue that is full is steady too, but it is long or loses packets.
        let may_be_full = (lost >= 0.15 || queue > LONG_QUEUE_SECONDS)
            && self.level_above(self.level) > self.level;
        let is_steady = queue < before + steady && !may_be_full;
        if was_in_vain && is_steady {
            return self.accept_as_the_path();
        }
        (self.level, self.trial) = (self.level_above(self.level), Some((queue, is_steady)));
    }

    /// Sending less is in vain: the path has become longer, or somebody else fills it.
    fn accept_as_the_path(&mut self) {
        (self.base, self.least) = (self.smoothed, f64::MAX);
        (self.jitter, self.samples, self.has_drained) = (JITTER_SECONDS, 12, true);
        self.excuse(Time::ZERO);
    }

    fn level_above(&self, level: usize) -> usize {
        (level + 1..GAPS.len()).find(|&above| self.has_effect(above)).unwrap_or(level)
    }

    fn previous_level(&self) -> usize {
        (0..self.level).rev().find(|&level| self.has_effect(level)).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: Duration = Duration::from_micros(16_667);

    /// Runs for 15 s on a link that carries so many packets a second, and whose path takes `path`
    /// seconds at each time. Gives the packets a second and the queue in seconds at the end.
    fn run(capacity: f64, path: impl Fn(f64) -> f64) -> (f64, f64) {
        let (mut throttle, mut queue, mut rate) =
            (Throttle::new(Time::ZERO, TICK, None), 0.0_f64, 0.0);
        for step in 0..150 {
            rate = 60.0 / throttle.gap().div_duration_f64(TICK).ceil().max(1.0);
            queue = (queue + (rate / capacity - 1.0) / 10.0).clamp(0.0, 1.0);
            let now = f64::from(step) / 10.0;
            let lost = if queue < 1.0 { 0.0 } else { 1.0 - capacity / rate };
            throttle.sample(
                Time::from_secs_f64(now),
                Duration::from_secs_f64(path(now) + queue),
                lost,
            );
        }
        (rate, queue)
    }

    #[test]
    fn a_narrow_link_gets_fewer_packets_until_its_queue_is_gone() {
        assert_eq!(run(45.0, |_| 0.04), (30.0, 0.0));
        let (rate, queue) = run(24.0, |_| 0.04);
        assert!(rate <= 20.0 && queue == 0.0, "{rate} a second, {queue} s");
    }

    #[test]
    fn a_path_that_has_become_longer_gets_a_packet_a_tick_again() {
        assert_eq!(run(1000.0, |now| if now < 5.0 { 0.04 } else { 0.2 }), (60.0, 0.0));
    }
}
