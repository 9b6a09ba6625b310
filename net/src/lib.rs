//! Peer-to-peer lockstep and rollback over QUIC for instep games.
//!
//! ```no_run
#![doc = include_str!("../examples/minimal.rs")]
//! ```
//!
//! A game calls [`Session`], which plays a [`Game`](instep_sim::Game) on a thread of its own, or
//! [`Match`], which plays any [`Simulation`](instep_sim::Simulation) in the game's own loop. Below
//! them, [`playing`] steps and records, [`protocol`] decides everything without any I/O, and a
//! [`transport`] moves the bytes.
//!
//! All of it runs in a browser too, through a relay.
//!
//! | Feature | Adds |
//! |---|---|
//! | `iroh` | Play across home routers, through a [`Relay`] |
//! | `lab` | A virtual network, to test a game under faults |

mod config;
mod event;
#[cfg(feature = "iroh")]
mod iroh;
#[cfg(feature = "lab")]
pub mod lab;
pub mod playing;
pub mod protocol;
#[cfg(not(target_family = "wasm"))]
pub mod quic;
mod relay;
mod session;
mod ticket;
pub mod transport;
mod types;

pub use config::{Config, Hosting};
pub use event::{Certainty, Event};
pub use instep_replay::{Owner, Person, Save};
pub use protocol::{Delay, Ending, Failure, InputError, Phase, Player, Speed, Stats};
pub use relay::Relay;
pub use session::{
    Client, Error, Match, Network, OpenTransport, Options, Peer, Role, Session, Storage, Summary,
    Unfinished, View,
};
pub use ticket::{Ticket, TicketError};
pub use types::{OnTick, Raw, RawOnTick, Types};

/// The outcome of a match that was stopped at [`Hosting::max_ticks`].
pub const TICK_LIMIT: &str = "tick limit";

/// The port in the manual must compile.
#[cfg(doctest)]
#[doc = include_str!("../../docs/from-ggrs.md")]
struct FromGgrs;
