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

impl Secret {
    /// The secret of a ticket that lets its holder only watch.
    pub(crate) fn for_watching(&self) -> Self {
        Self::derive(&self.0, "instep watching")
    }
    /// A secret that follows from `material` and `context`, and does not reveal them.
    pub(crate) fn derive(material: &[u8], context: &str) -> Self {
        let mut bytes = [0; 16];
        blake3::Hasher::new_derive_key(context).update(material).finalize_xof().fill(&mut bytes);
        Self(bytes)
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

/// What a ticket lets its holder show.
#[derive(Clone, Copy, Debug)]
pub struct Invitation {
    /// Opens links to the match's players. It never changes.
    pub secret: Secret,
    /// After a kick, a new key also needs this.
    pub pass: Option<Secret>,
    /// The secret is one for watching, which leads to one player only.
    pub is_watch_only: bool,
}

impl Invitation {
    /// What lets its holder watch this player's match, and neither play nor find the others.
    pub fn for_watching(&self) -> Self {
        let pass = self.pass.map(super::membership::Lock::weaken);
        Self { secret: self.secret.for_watching(), pass, is_watch_only: true }
    }
}

/// Who this process is.
#[derive(Clone)]
pub struct Credentials {
    /// The key by which a seat is reclaimed.
    pub key: Key,
    /// Larger at every restart under the same key, such as the time of day in milliseconds.
    pub incarnation: u64,
    /// Tells its player from others of that name, from match to match. 0 if nothing is kept.
    pub person: u64,
    /// Where this peer listens.
    pub routes: Vec<Route>,
    /// Random bytes that nobody else knows, from which it draws new passes.
    pub entropy: [u8; 32],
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
    /// Connect, and answer with one [`LinkEvent::Up`] or one [`LinkEvent::DialFailed`].
    Dial(Address),
    /// Deliver what is queued if that is quick, then close. No [`LinkEvent::Down`] is needed.
    Close(LinkId),
}

/// What a transport reports. `B` holds the bytes that arrived.
pub enum LinkEvent<B = bytes::Bytes> {
    /// A link is open. This comes before any of its data.
    Up {
        /// Its name, which the transport never uses again.
        link: LinkId,
        /// The key that the other end proved to be its own.
        key: Key,
        /// Whether this answers a [`Transmit::Dial`].
        dialled: bool,
        /// Where the other end was seen, if a third peer might reach it there.
        seen_at: Option<Route>,
    },
    /// A [`Transmit::Dial`] came to nothing.
    DialFailed(Key, DialError),
    /// One whole datagram.
    Datagram(LinkId, B),
    /// The next bytes of a lane, cut anywhere.
    Stream(LinkId, Lane, B),
    /// The other end of a link is now seen at another address.
    Moved(LinkId, Route),
    /// A link died, or the other end closed it.
    Down(LinkId),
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
