//! Timers on the page's `setTimeout`.

use std::time::Duration;

use n0_future::time::Sleep;
pub use n0_future::time::{Instant, timeout};

/// The library rounds down to whole milliseconds, and a timer must not ring early.
const ROUNDING: Duration = Duration::from_micros(999);

/// Waits for `time`.
pub fn sleep(time: Duration) -> Sleep {
    n0_future::time::sleep(time + ROUNDING)
}

/// Waits until `deadline`.
pub fn sleep_until(deadline: Instant) -> Sleep {
    n0_future::time::sleep_until(deadline + ROUNDING)
}
