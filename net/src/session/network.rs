//! Which transport a session uses, and where it listens.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};
use std::str::FromStr;
use std::task::{Context, Poll};

use super::Error;
use crate::quic::{self, routes};
use crate::transport::{Key, LinkEvent, PrivateKey, Route, Transmit, Transport};

/// Opens a game's own transport, on the session's thread and inside its tokio runtime.
/// The key is the same after a restart, so a transport that uses it lets a seat be taken back.
pub type OpenTransport = Box<dyn FnOnce(&PrivateKey) -> io::Result<Box<dyn Transport>> + Send>;

/// How a session reaches the others. By default: QUIC, on a free port of every interface.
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

/// An iroh relay. Using one needs the cargo feature `iroh`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Relay {
    /// The nearest of those that iroh's makers run.
    Public,
    /// The one at this URL.
    Url(String),
}

impl Relay {
    /// Whether this build can use one.
    pub const SUPPORTED: bool = cfg!(feature = "iroh");

    pub(crate) fn of(route: &Route) -> Option<Self> {
        let Route::Other(url) = route else { return None };
        url.parse().ok().filter(|relay| *relay != Self::Public)
    }
}

impl FromStr for Relay {
    type Err = Error;

    /// Reads `public` or a URL.
    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        match text.to_ascii_lowercase().split_once("://") {
            None if text.eq_ignore_ascii_case("public") => Ok(Self::Public),
            Some(("http" | "https", host)) if (1..200).contains(&host.len()) => {
                Ok(Self::Url(text.into()))
            }
            _ => Err(Error::RelayUrl(text.into())),
        }
    }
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
    /// It listens on `port` again if it can, and leaves there the port that it got.
    pub(super) async fn open(
        self,
        key: &PrivateKey,
        inviter: &[Route],
        port: &mut u16,
    ) -> Result<Box<dyn Transport>, Error> {
        if let Some(open) = self.custom {
            return open(key).map_err(Error::Start);
        }
        let advertise = |text: &String| routes::parse(text).ok_or(Error::Advertise(text.clone()));
        let advertised = self.advertise.iter().map(advertise).collect::<Result<Vec<_>, _>>()?;
        let relay = match inviter {
            [] => self.relay,
            routes => routes.iter().find_map(Relay::of),
        };
        let socket = bind(self.listen.as_deref(), inviter, *port).await;
        let address = self.listen.unwrap_or_else(|| "a free port".into());
        let unusable = |cause| Error::Listen { address: address.clone(), cause };
        let socket = socket.map_err(unusable)?;
        let local = socket.local_addr().map_err(unusable)?;
        *port = local.port();
        if let Some(relay) = relay {
            drop(socket);
            return through_relay(relay, inviter.is_empty(), local, advertised, key).await;
        }
        let routes = if advertised.is_empty() {
            routes::of_socket(local).map_err(unusable)?
        } else {
            advertised
        };
        Ok(Box::new(quic::on_socket(socket, routes, key).map_err(Error::Start)?))
    }
}

async fn bind(listen: Option<&str>, inviter: &[Route], last_port: u16) -> io::Result<UdpSocket> {
    let (ip, port) = match listen.map(str::trim) {
        None => (loopback_of(inviter), 0),
        Some(text) if text.bytes().all(|c| c.is_ascii_digit()) => {
            (None, text.parse().map_err(|_| io::Error::other("a port is a number up to 65535"))?)
        }
        Some(text) => {
            let found = tokio::net::lookup_host(text).await.map_err(|error| match error.kind() {
                ErrorKind::InvalidInput => io::Error::other("give HOST:PORT, or a port alone"),
                _ => error,
            });
            let address = found?.min_by_key(SocketAddr::is_ipv6).ok_or(ErrorKind::NotFound)?;
            (Some(address.ip()), address.port())
        }
    };
    let bind = |port| match ip {
        Some(ip) => routes::bind((ip, port).into()),
        None => routes::bind_everywhere(port),
    };
    if port == 0 { bind(last_port).or_else(|_| bind(0)) } else { bind(port) }
}

/// A match on loopback is no reason to open a port to the network.
fn loopback_of(routes: &[Route]) -> Option<IpAddr> {
    let loopback = |route: &Route| match route {
        Route::Udp(address) if address.ip().is_loopback() => Some(address.ip()),
        _ => None,
    };
    routes.iter().map(loopback).collect::<Option<Vec<_>>>()?.first().copied()
}

#[cfg(feature = "iroh")]
use crate::iroh::open as through_relay;

#[cfg(not(feature = "iroh"))]
async fn through_relay(
    _: Relay,
    _: bool,
    _: SocketAddr,
    _: Vec<Route>,
    _: &PrivateKey,
) -> Result<Box<dyn Transport>, Error> {
    Err(Error::NoRelaySupport)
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
