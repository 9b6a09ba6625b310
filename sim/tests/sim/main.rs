//! The tests of the simulation crate, as one program.

mod encoding;
mod floats;
mod game;
mod inspect;
mod latch;
mod paged;
mod random_bot;
mod tamper;
