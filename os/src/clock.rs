//! The real time. The standard library's clocks panic in a browser.

use std::time::{Duration, SystemTime};

pub use web_time::Instant;

/// The time since 1970.
pub fn unix_time() -> Duration {
    web_time::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// The date and the time of day.
pub fn now() -> SystemTime {
    SystemTime::UNIX_EPOCH + unix_time()
}

/// How long ago `time` was, or zero if it is still to come.
pub fn age(time: SystemTime) -> Duration {
    now().duration_since(time).unwrap_or_default()
}
