//! Deterministic simulation: the [`Game`] trait and what a game is written with.

mod bot;
#[cfg(feature = "data")]
pub mod data;
mod digest;
pub mod encoding;
mod frame;
mod game;
pub mod limits;
mod rng;
mod runner;
mod seat;
mod tick;

pub use bot::{Bot, Pilot};
pub use digest::Digest;
pub use frame::{Frame, Start};
pub use game::{Data, Game};
pub use rng::Rng;
pub use runner::{Checkpoint, Runner, advance};
pub use seat::{Seat, Seats};
pub use tick::{Tick, TickRate};
