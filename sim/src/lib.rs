//! Deterministic simulation: the [`Game`] trait and what a game is written with.
//!
//! ```
//! use instep_sim::{Frame, Fx, Game, Rng, Runner, Start, Tick, fx};
//!
//! struct Darts;
//!
//! impl Game for Darts {
//!     const NAME: &'static str = "darts";
//!     const RULES_VERSION: u32 = 1;
//!     type Setup = ();
//!     type State = (Fx, Rng);
//!     type Input = bool;
//!     type Event = ();
//!
//!     fn start(_: &(), start: &Start) -> (Fx, Rng) {
//!         (Fx::ZERO, Rng::new(start.seed))
//!     }
//!
//!     fn step(_: &(), (score, rng): &mut (Fx, Rng), frame: &Frame<bool>, _: &mut Vec<()>) {
//!         for _ in frame.inputs.iter().filter(|&&throws| throws) {
//!             *score += rng.fraction() * fx!(60);
//!         }
//!     }
//! }
//!
//! // The same start and frames give the same hashes, on any machine.
//! let play = |throws| {
//!     let mut runner = Runner::<Darts>::new(().into(), &Start { seed: 7, seats: 1 })?;
//!     runner.step(&Frame::new(Tick(1), vec![throws]), &mut Vec::new())?;
//!     Ok::<_, instep_sim::encoding::Error>(runner.checkpoint().chain)
//! };
//! assert_eq!(play(true)?, play(true)?);
//! assert_ne!(play(true)?, play(false)?);
//! # Ok::<(), instep_sim::encoding::Error>(())
//! ```
//!
//! | For | Use |
//! |---|---|
//! | A world that is not one serde value, such as an ECS or an emulator | [`Simulation`] |
//! | Numbers, chance and geometry | [`Fx`], [`Fx64`], [`Vec2`], [`Vec3`], [`Quat`], [`Rng`], [`grid`] |
//! | Things that come and go, and finding them by place | [`Store`], [`SpatialIndex`] |
//! | A large state that changes little | [`Paged`] |
//! | Players that are programs | [`Bot`], [`RandomBot`] |
//! | Bytes, hashes and diffs of a state | [`encoding`], [`inspect`] |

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

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

mod bot;
#[cfg(feature = "data")]
pub mod data;
mod digest;
mod encoded;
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
pub mod saturation;
mod seat;
pub mod simulation;
mod spatial;
mod store;
mod tick;

pub use bot::{Bot, Pilot};
pub use digest::Digest;
pub use encoded::Encoded;
pub use frame::{Frame, Start};
pub use fx::{Fx, Fx64, Fx64Quat, Fx64Vec2, Fx64Vec3, ParseFxError, Quat, Vec2, Vec3};
pub use game::{Data, Game};
pub use paged::Paged;
pub use random_bot::RandomBot;
pub use rng::{Integer, Rng};
pub use runner::{Checkpoint, Runner, advance};
pub use seat::{Seat, Seats};
pub use simulation::{GameSimulation, Identity, RawFrame, Simulation, Step};
pub use spatial::SpatialIndex;
pub use store::{Id, Store};
pub use tick::{Tick, TickRate};
