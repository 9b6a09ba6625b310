//! What passes between a [`Peer`](super::Peer) and the transport that carries it.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The time since any fixed moment. It must never go back.
pub type Time = Duration;

/// The longest datagram that a peer sends.
pub const MAX_DATAGRAM_BYTES: usize = 1100;

/// A peer's Ed25519 public key, which the transport has authenticated.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(pub [u8; 32]);

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

/// Admits its holder to one match.
#[derive(Clone, Copy, Eq, Serialize, Deserialize)]
pub struct Secret(pub [u8; 16]);

impl PartialEq for Secret {
    // blake3 compares hashes in constant time.
    fn eq(&self, other: &Self) -> bool {
        blake3::hash(&self.0) == blake3::hash(&other.0)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// One way to reach a peer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Route {
    /// A UDP socket.
    Udp(SocketAddr),
    /// Whatever else a transport understands, such as a relay's URL.
    Other(String),
}

/// Whom to dial, and where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    /// The key that must answer.
    pub key: Key,
    /// Where it may be, likeliest first.
    pub routes: Vec<Route>,
}

/// Who this peer is.
#[derive(Clone, Debug)]
pub struct Identity {
    /// The key by which a seat is reclaimed.
    pub key: Key,
    /// Larger at every restart under the same key, such as the time of day in milliseconds.
    pub incarnation: u64,
    /// Where this peer listens.
    pub routes: Vec<Route>,
}

/// Names one connection. The transport chooses it, and never uses it twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(pub u64);

/// A link's two ordered byte streams, each way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// Greetings, votes and large inputs.
    Control,
    /// Setups, snapshots and history: sent when nothing else waits.
    Bulk,
}

/// Something for the transport to do.
#[derive(Debug, PartialEq, Eq)]
pub enum Transmit<'a> {
    /// Send once; it may be lost, doubled or overtaken.
    Datagram {
        /// Where to.
        link: LinkId,
        /// At most [`MAX_DATAGRAM_BYTES`].
        bytes: &'a [u8],
    },
    /// Append to one of a link's streams.
    Stream {
        /// Where to.
        link: LinkId,
        /// Which stream.
        lane: Lane,
        /// What to append.
        bytes: Vec<u8>,
    },
    /// Connect, and answer with one `link_up` or one `dial_failed`.
    Dial(Address),
    /// Deliver what is queued if that is quick, then close. No `link_down` is needed.
    Close(LinkId),
}

/// Why a dial failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DialError {
    /// Nothing came back in time.
    #[error("nobody answers at the ticket's address: is the host running, and can UDP reach it?")]
    NoAnswer,
    /// Somebody answered with another key.
    #[error("the ticket is wrong: the host at its address has another key")]
    WrongKey,
    /// Anything else, in the transport's words.
    #[error("cannot connect: {0}")]
    Other(String),
}
