//! The rules of the game, each in a test that is named after it.

mod abilities;
mod arena;
mod cell_states;
mod content;
mod grid;
mod layouts;
mod party;
mod runs;
mod turns;
