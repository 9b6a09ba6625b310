//! When ticks are due, and how far ahead of them inputs are taken.

use std::time::Duration;

use instep_sim::Tick;

use crate::protocol::wire::Status;
use crate::protocol::{Delay, MAX_DELAY, Time};

/// The most that a clock runs fast or slow.
const SLEW: f64 = 0.1;
/// Offsets are worked off in about this many seconds.
const SYNC_SECONDS: f64 = 0.75;
const DEAD_BAND_SECONDS: f64 = 0.002;
/// Allowed for timers that fire late, unless this machine's are later.
const MARGIN_SECONDS: f64 = 0.001;
/// The latest timers that the delay covers. Windows rounds them up to 15.6 ms.
const LATEST_TIMER_SECONDS: f64 = 0.02;
/// More than this is no offset between routes, but a machine that cannot keep up. No delay cures that.
const OFFSET_COVERED_SECONDS: f64 = 0.1;
/// A smaller difference between links is not worth running behind for.
const LAG_WORTH_SECONDS: f64 = 0.035;
const BACKLOG_SECONDS: f64 = 0.25;
const HOLD_BEFORE_FALL: Duration = Duration::from_millis(800);
/// Rises of the delay within this time count as one.
const RISE: Duration = Duration::from_millis(1500);
const FALL_EVERY: Duration = Duration::from_millis(200);
/// The delay of a match without a clock: enough to keep every peer busy.
const UNCLOCKED_DELAY: u32 = 16;

/// What is known of the way to one other member and back, in ticks.
#[derive(Clone, Copy)]
pub struct Transit {
    /// The mean transit of its packets to here.
    pub inbound: f64,
    pub inbound_tail: f64,
    /// The mean transit from here to it.
    pub outbound: f64,
    /// How long an input may wait here for a packet to it.
    pub wait: u32,
    pub status: Status,
}

impl Transit {
    fn trip(&self) -> f64 {
        ((self.inbound + self.outbound) / 2.0).max(0.0)
    }

    /// How far its clock is ahead of this one.
    pub fn offset(&self) -> f64 {
        (self.outbound - self.inbound) / 2.0
    }
}

/// The match clock, which all members keep in step, and this member's place against it.
pub struct Clock {
    /// Ticks a second; `None` when the match runs as fast as it can.
    rate: Option<f64>,
    /// The longest time between two packets: a little more than a tick.
    pub heartbeat: Duration,
    reading: f64,
    read_at: Time,
    pace: f64,
    /// The clock stands when the position gets here, so that a stall leaves a bounded backlog.
    limit: f64,
    backlog: f64,
    rollback: u32,
    /// How far behind the clock this member plays.
    pub lag: f64,
    pub wanted_lag: f64,
    /// How long inputs take from the nearest member.
    pub nearest: f64,
    pub delay: u32,
    /// Ticks of lateness that rollback hides; `None` if the delay is fixed.
    hidden: Option<f64>,
    fall_at: Time,
    /// When the delay last began to rise, and from what.
    rise: (Time, u32),
    /// How late one in twenty of this machine's timers fires, in seconds.
    lateness: f64,
}

impl Clock {
    pub fn new(now: Time, tick: Tick, rate: Option<f64>, delay: Delay, rollback: u32) -> Self {
        let reading = f64::from(tick.0);
        let (backlog, heartbeat) = (backlog(rate, rollback), heartbeat(rate));
        let mut clock = Self {
            rate,
            heartbeat,
            rollback,
            reading,
            read_at: now,
            pace: 1.0,
            limit: reading + backlog + 0.5,
            backlog,
            lag: 0.0,
            wanted_lag: 0.0,
            nearest: 0.0,
            delay: 0,
            hidden: None,
            fall_at: now,
            rise: (Time::ZERO, MAX_DELAY),
            lateness: 0.0,
        };
        clock.choose_delay(delay, rollback);
        clock
    }

    /// Runs at `rate` from now on. Gives by what factor that has changed it, if at all.
    pub fn set_rate(&mut self, rate: f64) -> Option<f64> {
        let factor = rate / self.rate.filter(|&before| before != rate)?;
        self.rate = Some(rate);
        (self.backlog, self.heartbeat) = (backlog(self.rate, self.rollback), heartbeat(self.rate));
        if let Some(hidden) = self.hidden {
            let need = (f64::from(self.delay) + hidden) * factor;
            self.delay = ((need - hidden).ceil() as u32).clamp(1, MAX_DELAY);
        }
        Some(factor)
    }

    pub fn choose_delay(&mut self, delay: Delay, rollback: u32) {
        (self.delay, self.hidden) = match (delay, self.rate) {
            (Delay::Fixed(delay), Some(_)) => (delay.min(MAX_DELAY), None),
            (Delay::Fixed(delay), None) => (delay.clamp(1, MAX_DELAY), None),
            (Delay::Auto, Some(_)) => (self.delay, Some(f64::from(rollback.saturating_sub(1)))),
            (Delay::Auto, None) => (UNCLOCKED_DELAY, None),
        };
    }

    pub fn is_running(&self) -> bool {
        self.rate.is_some()
    }

    /// So many ticks pass in `time` at full speed. Without a clock, a guess.
    pub fn ticks_in(&self, time: Duration) -> f64 {
        self.rate.unwrap_or(240.0) * time.as_secs_f64()
    }

    /// A timer has fired so `late`.
    pub fn note_timer(&mut self, late: Duration) {
        // Steps of 19 up and 1 down come to rest where one sample in twenty is above.
        let step = if late.as_secs_f64() > self.lateness { 19.0 } else { -1.0 };
        self.lateness = (self.lateness + step * 2e-5).clamp(0.0, LATEST_TIMER_SECONDS);
    }

    pub fn time_of(&self, ticks: f64) -> Duration {
        self.rate.map_or(Duration::ZERO, |rate| {
            Duration::from_secs_f64((ticks / rate).clamp(0.0, 3600.0))
        })
    }

    pub fn reading(&self) -> f64 {
        self.reading
    }

    /// Where play should be: tick `n` is due once this reaches `n`.
    pub fn position(&self) -> f64 {
        self.reading - self.lag
    }

    pub fn due(&self) -> Tick {
        Tick(self.position() as u32)
    }

    /// Whether it stands, because play has fallen too far behind it.
    pub fn stands(&self) -> bool {
        self.position() >= self.limit - 1e-6
    }

    /// Where play should be at `now`, a little after the last [`Self::advance`].
    pub fn position_at(&self, now: Time) -> f64 {
        self.peek(now) - self.lag
    }

    /// The reading at `now`, a little after the last [`Self::advance`].
    pub fn peek(&self, now: Time) -> f64 {
        let passed = self.rate.unwrap_or(0.0) * now.saturating_sub(self.read_at).as_secs_f64();
        (self.reading + passed * self.pace).min(self.limit + self.lag).max(self.reading)
    }

    pub fn advance(&mut self, now: Time) {
        let reading = self.peek(now);
        let step = (reading - self.reading) * SLEW;
        self.lag += (self.wanted_lag - self.lag).clamp(-step, step);
        (self.reading, self.read_at) = (reading, now);
    }

    /// The inputs are here through `tick`; without a clock, the game has played it.
    pub fn follow(&mut self, tick: Tick) {
        // The half keeps a standing clock clear of a tick's edge.
        self.limit = f64::from(tick.0) + self.backlog + 0.5;
        if self.rate.is_none() {
            self.reading = tick.0.into();
        }
    }

    /// Sets the clock by another member's, which read `reading` a `trip` ago.
    pub fn set(&mut self, now: Time, reading: f64, trip: Duration) {
        if self.rate.is_some() {
            (self.reading, self.read_at) = (reading + self.ticks_in(trip), now);
        }
    }

    /// Starts from a delay that covers `trip`, until there are measurements.
    pub fn expect(&mut self, now: Time, trip: Duration) {
        self.cover(now, self.ticks_in(trip) + 0.5);
    }

    /// When the next tick is due, unless the clock stands.
    pub fn next_tick_at(&self) -> Option<Time> {
        let next = f64::from(self.due().0.checked_add(1)?);
        let lagging = (self.wanted_lag - self.lag).clamp(-SLEW, SLEW);
        let wait = (next - self.position()) / (self.rate? * self.pace * (1.0 - lagging));
        (next < self.limit).then(|| self.read_at + Duration::from_nanos((wait * 1e9) as u64 + 1000))
    }

    /// Steers the clock, the lag and the delay by the paths to the other voters.
    /// `speed` is the share of full speed that the slowest machine can keep up with.
    pub fn tune(&mut self, now: Time, speed: f64, paths: impl Iterator<Item = Transit> + Clone) {
        let Some(rate) = self.rate else { return };
        let count = paths.clone().count();
        // The mean, because offsets cancel in pairs: unequal routes cannot slow everybody down.
        let offset =
            paths.clone().map(|path| path.offset()).sum::<f64>() / count.max(1) as f64 / rate;
        let beyond = offset - offset.clamp(-DEAD_BAND_SECONDS, DEAD_BAND_SECONDS);
        self.pace = speed * (1.0 + (beyond / SYNC_SECONDS).clamp(-SLEW, SLEW));

        // A member that is far from all the others runs behind them, and so pays for its link alone.
        let least = |times: &mut dyn Iterator<Item = f64>| times.reduce(f64::min).unwrap_or(0.0);
        self.nearest = least(&mut paths.clone().map(|path| path.trip() + path.inbound_tail));
        let apart = self.nearest - least(&mut paths.clone().map(|path| path.status.nearest));
        let worth = rate * LAG_WORTH_SECONDS * if self.wanted_lag > 0.0 { 0.5 } else { 1.0 };
        if count < 2 || apart < worth {
            self.wanted_lag = 0.0;
        } else if (apart - self.wanted_lag).abs() > 0.5 {
            self.wanted_lag = apart.min(f64::from(MAX_DELAY / 2));
        }

        let need = |path: Transit| {
            let transit = path.outbound.min(path.trip() + rate * OFFSET_COVERED_SECONDS);
            let margin = rate * self.lateness.max(MARGIN_SECONDS);
            transit + f64::from(path.wait) + path.status.tail + self.lag - path.status.lag + margin
        };
        if let Some(need) = paths.map(need).reduce(f64::max) {
            self.cover(now, need);
        }
    }

    /// Takes back a rise of the delay that began `since` then.
    pub fn excuse(&mut self, now: Time, since: Time) {
        if self.rise.0 >= since && self.hidden.is_some() {
            self.delay = self.delay.min(self.rise.1.max(1));
            self.rise.0 = now;
        }
    }

    /// Rises at once to cover `need` ticks, and falls slowly.
    fn cover(&mut self, now: Time, need: f64) {
        let Some(hidden) = self.hidden else { return };
        let wanted = ((need - hidden).ceil() as u32).clamp(1, MAX_DELAY);
        if wanted > self.delay && now > self.rise.0 + RISE {
            self.rise = (now, self.delay);
        }
        if wanted >= self.delay {
            (self.delay, self.fall_at) = (wanted, now + HOLD_BEFORE_FALL);
        } else if now >= self.fall_at {
            (self.delay, self.fall_at) = (self.delay - 1, now + FALL_EVERY);
        }
    }
}

/// How many ticks the clock runs on past the last complete one.
fn backlog(rate: Option<f64>, rollback: u32) -> f64 {
    match rollback {
        0 => (rate.unwrap_or(0.0) * BACKLOG_SECONDS).clamp(2.0, 64.0).floor(),
        window => window.into(),
    }
}

fn heartbeat(rate: Option<f64>) -> Duration {
    Duration::from_secs_f64(rate.map_or(0.0, |rate| 1.5 / rate).clamp(0.01, 0.05))
}
