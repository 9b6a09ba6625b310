//! What carries a [`Peer`](crate::protocol::Peer)'s bytes, and the loop that joins the two.
//!
//! The peer does the lobby, joining, forwarding and all the rest, so a [`Transport`] only opens
//! links and moves bytes. The kit's own is [`quic`](crate::quic); a game brings another through
//! [`Network::custom`](crate::Network::custom).

mod congestion;
mod driver;
mod key;
mod link;
pub(crate) mod links;
pub(crate) mod pace;
mod path;
#[cfg(all(test, feature = "lab"))]
mod tests;
pub(crate) mod tuning;

use std::task::{Context, Poll};
use std::time::Duration;

pub use bytes::Bytes;
pub use driver::{Clock, PeerGuard, SharedPeer, drive};
pub use key::PrivateKey;
pub(crate) use key::random;

pub use crate::protocol::{Address, DialError, Key, Lane, LinkEvent, LinkId, Route, Transmit};

/// Opens links to other peers and moves bytes over them. No method may block.
///
/// A link carries unreliable datagrams and, each way, two reliable streams of bytes. A transport
/// must prove the keys at both ends, keep what it carries private, and report a link as down once
/// it has been dead for about 5 s.
pub trait Transport: Send + 'static {
    /// The key by which the others know this end.
    fn key(&self) -> Key;

    /// Where the others can dial this end. They go into tickets.
    fn routes(&self) -> Vec<Route>;

    /// By how much a short loss of the network can outlast itself, as it does where TCP carries the
    /// packets. A player may be silent for so much longer.
    fn longest_stall(&self) -> Duration {
        Duration::ZERO
    }

    /// Does what the peer asks, or queues it. Anything for a link that is gone is dropped.
    fn transmit(&mut self, transmit: Transmit<'_>);

    /// The next thing that happened, in order for each link and lane.
    fn poll_event(&mut self, cx: &mut Context<'_>) -> Poll<LinkEvent>;

    /// Closes every link, and is ready once what was queued has been delivered or given up.
    fn poll_close(&mut self, _cx: &mut Context<'_>) -> Poll<()> {
        Poll::Ready(())
    }
}
