//! Tests of the `instep` program as a whole.

mod check;
mod defense;
mod matches;
mod process;
mod replays;
mod soak;
mod tactics;
mod usage;
