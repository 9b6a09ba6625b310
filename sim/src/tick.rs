//! A match's time.

use std::fmt;
use std::num::NonZeroU32;
use std::ops::{Add, Sub};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A point in a match. Tick 0 is the start, and the state at tick `n` is the one after frame `n`.
///
/// Its arithmetic saturates.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Tick(pub u32);

impl Tick {
    /// The start of a match.
    pub const ZERO: Self = Self(0);
    /// Later than any match lasts.
    pub const MAX: Self = Self(u32::MAX);

    /// The tick after this one.
    pub const fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    /// How many ticks this one lies after `earlier`, or 0.
    pub const fn since(self, earlier: Self) -> u32 {
        self.0.saturating_sub(earlier.0)
    }
}

impl Add<u32> for Tick {
    type Output = Self;

    fn add(self, ticks: u32) -> Self {
        Self(self.0.saturating_add(ticks))
    }
}

impl Sub<u32> for Tick {
    type Output = Self;

    fn sub(self, ticks: u32) -> Self {
        Self(self.0.saturating_sub(ticks))
    }
}

impl fmt::Display for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// So many ticks in so many real seconds: a ratio, so that 60000/1001 is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TickRate {
    /// The numerator.
    pub ticks: NonZeroU32,
    /// The denominator.
    pub seconds: NonZeroU32,
}

impl TickRate {
    /// `ticks` in `seconds`. A zero counts as one.
    pub fn new(ticks: u32, seconds: u32) -> Self {
        let positive = |n| NonZeroU32::new(n).unwrap_or(NonZeroU32::MIN);
        Self { ticks: positive(ticks), seconds: positive(seconds) }
    }

    /// A whole number of ticks a second.
    pub fn per_second(ticks: u32) -> Self {
        Self::new(ticks, 1)
    }

    /// The real time that `ticks` take.
    pub fn duration(self, ticks: u32) -> Duration {
        let undivided = Duration::from_secs(self.seconds.get().into()).saturating_mul(ticks);
        undivided.checked_div(self.ticks.get()).unwrap_or_default()
    }

    /// The whole ticks that fit in `time`.
    pub fn ticks_in(self, time: Duration) -> u32 {
        let scaled = time.saturating_mul(self.ticks.get()).as_secs();
        u32::try_from(scaled / std::num::NonZeroU64::from(self.seconds)).unwrap_or(u32::MAX)
    }
}

impl fmt::Display for TickRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.seconds.get() {
            1 => write!(f, "{}", self.ticks),
            seconds => write!(f, "{}/{seconds}", self.ticks),
        }
    }
}
