//! Peer-to-peer lockstep and rollback over QUIC for instep games.
//!
//! A game calls [`Session`]. Below it, [`protocol`] decides everything without any I/O,
//! and a [`transport`] moves the bytes.

#[cfg(feature = "lab")]
pub mod lab;
pub mod protocol;
pub mod quic;
mod session;
mod ticket;
pub mod transport;

pub use protocol::{
    Certainty, Config, Delay, Ending, Event, Failure, Hosting, InputError, Phase, Player, Speed,
    Stats,
};
pub use session::{
    Error, Network, OpenTransport, Options, Relay, Session, Storage, Summary, View,
};
pub use ticket::{Ticket, TicketError};
pub use protocol::Peer;
