//! Tests of the `instep` program as a whole.

mod check;
mod defense;
mod matches;
mod process;
mod replays;
#[cfg(unix)]
mod returns;
mod soak;
mod tactics;
mod usage;

const PROGRAM: &str = env!("CARGO_BIN_EXE_instep");
