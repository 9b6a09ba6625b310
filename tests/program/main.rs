//! Tests of the `instep` program as a whole.

mod check;
mod defense;
mod matches;
mod process;
mod replays;
mod tactics;
mod usage;
