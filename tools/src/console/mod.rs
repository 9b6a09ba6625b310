//! All that the commands print.

mod output;
mod progress;

pub(crate) use output::Output;
pub(crate) use progress::Progress;
