//! Each job at its usual size and at about ten times that. The ratio is of large to small.

mod commands;
mod peers;
mod replays;

use anyhow::Result;

use crate::Bench;
use crate::meter::Cost;
use crate::table::Row;

pub fn run(bench: &mut Bench) -> Result<()> {
    replays::run(bench)?;
    peers::run(bench)?;
    commands::run(bench)
}

/// The `large` job's time and memory against those of the `small` one, which `than` names.
fn growth(case: &str, large: Cost, than: &'static str, small: Cost) -> Row {
    Row::new(case, large.millis(), "ms")
        .against([(than, small.millis())])
        .with("peak_MB", large.peak_mb())
        .with("peak_MB_small", small.peak_mb())
}
