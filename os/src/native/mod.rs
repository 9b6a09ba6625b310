/// The standard library's files.
pub mod fs {
    pub use std::fs::*;
    pub use std::path::absolute;

    pub use tempfile::{tempfile, tempfile_in};
}

#[cfg(feature = "tasks")]
pub mod task;

/// tokio's timers, whose time is virtual in the lab.
#[cfg(feature = "tasks")]
pub mod timer {
    pub use tokio::time::{Instant, sleep, sleep_until, timeout};
}
