//! The tests of the simulation crate, as one program.

mod encoding;
mod inspect;
mod paged;
mod random_bot;
mod tamper;
