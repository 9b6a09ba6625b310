//! Deterministic simulation: the [`Game`] trait and what a game is written with.

#![deny(
    clippy::arithmetic_side_effects,
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    clippy::disallowed_types,
    clippy::float_arithmetic,
    clippy::iter_over_hash_type
)]
// Not for games to copy. Clippy heeds this allowance only for a whole crate.
#![allow(clippy::disallowed_macros, reason = "hashing keeps a spare buffer for each thread")]

mod bot;
#[cfg(feature = "data")]
pub mod data;
mod digest;
pub mod encoding;
mod frame;
mod fx;
mod game;
pub mod grid;
pub mod inspect;
pub mod limits;
mod paged;
mod random_bot;
mod rng;
mod runner;
mod seat;
mod tick;

pub use bot::{Bot, Pilot};
pub use digest::Digest;
pub use frame::{Frame, Start};
pub use fx::{Fx, ParseFxError, Vec2};
pub use game::{Data, Game};
pub use paged::Paged;
pub use random_bot::RandomBot;
pub use rng::{Integer, Rng};
pub use runner::{Checkpoint, Runner, advance};
pub use seat::{Seat, Seats};
pub use tick::{Tick, TickRate};
