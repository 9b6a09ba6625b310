//! Which transport a session uses, and where it listens.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::pin::Pin;
use std::task::{Context, Poll};

use super::{Error, sockets};
use crate::Relay;
use crate::transport::{Key, LinkEvent, PrivateKey, Route, Transmit, Transport};

/// Opens a game's own transport, on the session's thread and inside its tokio runtime.
/// The key is the same after a restart, so a transport that uses it lets a seat be taken back.
pub type OpenTransport = Box<dyn FnOnce(&PrivateKey) -> io::Result<Box<dyn Transport>> + Send>;

/// How a session reaches the others. By default: QUIC, on a free port of every interface.
/// A browser has no ports, so a host there must name a `relay`.
#[derive(Default)]
pub struct Network {
    /// `HOST:PORT`, or a port alone for every interface. A guest whose ticket leads to loopback
    /// listens there by default.
    pub listen: Option<String>,
    /// What the others dial instead of this machine's own addresses, each as `HOST:PORT`.
    pub advertise: Vec<String>,
    /// Punch through home routers with a relay's help, and fall back on it.
    /// Guests need not set it: the ticket carries the host's.
    pub relay: Option<Relay>,
    /// Another transport, instead of all the above.
    pub custom: Option<OpenTransport>,
}

impl Network {
    /// A free port that only this machine can reach.
    pub fn loopback() -> Self {
        Self {
            listen: Some((SocketAddr::from((Ipv4Addr::LOCALHOST, 0))).to_string()),
            ..Self::default()
        }
    }

    /// The transport that `open` makes.
    pub fn custom<T: Transport>(
        open: impl FnOnce(&PrivateKey) -> io::Result<T> + Send + 'static,
    ) -> Self {
        Self { custom: Some(Box::new(|key| Ok(Box::new(open(key)?)))), ..Self::default() }
    }

    /// Opens the transport for a peer that was invited by the routes `inviter`, if any.
    /// It listens on `port` again if it can.
    pub(super) async fn open(
        mut self,
        key: &PrivateKey,
        inviter: &[Route],
        port: u16,
    ) -> Result<Opened, Error> {
        if let Some(open) = self.custom.take() {
            return Ok(Opened::at(port, open(key).map_err(Error::Start)?));
        }
        if !inviter.is_empty() {
            self.relay = Relay::in_routes(inviter).map(|(url, _)| Relay::Url(url.into()));
        }
        sockets::open(self, key, inviter, port).await
    }
}

/// A transport that is open, or that will be soon where nothing may wait for it.
pub(crate) struct Opened {
    pub transport: Box<dyn Transport>,
    /// The port that it listens on, or 0.
    pub port: u16,
    /// What is left of opening it.
    pub rest: Pin<Box<dyn Future<Output = Result<(), Error>>>>,
}

impl Opened {
    pub fn at(port: u16, transport: Box<dyn Transport>) -> Self {
        Self { transport, port, rest: Box::pin(async { Ok(()) }) }
    }
}

/// The transport of a solo match.
pub(super) struct Offline;

impl Transport for Offline {
    fn key(&self) -> Key {
        Key([0; 32])
    }

    fn routes(&self) -> Vec<Route> {
        Vec::new()
    }

    fn transmit(&mut self, _: Transmit<'_>) {}

    fn poll_event(&mut self, _: &mut Context<'_>) -> Poll<LinkEvent> {
        Poll::Pending
    }
}
