//! Values that measure time.

use std::num::ParseIntError;
use std::time::Duration;

use instep_net::Speed;
use instep_sim::Tick;

const DAY_SECONDS: f64 = 86_400.0;

pub(crate) fn tick(text: &str) -> Result<Tick, ParseIntError> {
    text.parse().map(Tick)
}

pub(crate) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=DAY_SECONDS).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give seconds from 0 to 86400, such as 2.5")
}

pub(crate) fn speed(text: &str) -> Result<Speed, &'static str> {
    if text.eq_ignore_ascii_case("max") {
        return Ok(Speed::Max);
    }
    let times = text.parse().ok().filter(|times| (0.001..=1000.0).contains(times));
    times.map(Speed::Times).ok_or("give a factor from 0.001 to 1000, or max")
}
