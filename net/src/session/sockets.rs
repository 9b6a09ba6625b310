//! Opening a transport on this machine's own sockets.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr, UdpSocket};

use super::{Error, Network, Opened};
use crate::quic::{self, routes};
use crate::transport::{PrivateKey, Route, Transport};

pub(super) async fn open(
    network: Network,
    key: &PrivateKey,
    inviter: &[Route],
    last_port: u16,
) -> Result<Opened, Error> {
    let advertise = |text: &String| routes::parse(text).ok_or(Error::Advertise(text.clone()));
    let advertised = network.advertise.iter().map(advertise).collect::<Result<Vec<_>, _>>()?;
    let socket = bind(network.listen.as_deref(), inviter, last_port).await;
    let address = network.listen.unwrap_or_else(|| "a free port".into());
    let unusable = |cause| Error::Listen { address: address.clone(), cause };
    let socket = socket.map_err(unusable)?;
    let local = socket.local_addr().map_err(unusable)?;
    let transport: Box<dyn Transport> = match network.relay {
        #[cfg(feature = "iroh")]
        Some(relay) => {
            drop(socket);
            crate::iroh::open(relay, inviter.is_empty(), local, advertised, key).await?
        }
        #[cfg(not(feature = "iroh"))]
        Some(_) => return Err(Error::NoRelaySupport),
        None => {
            let routes = if advertised.is_empty() {
                routes::of_socket(local).map_err(unusable)?
            } else {
                advertised
            };
            Box::new(quic::on_socket(socket, routes, key).map_err(Error::Start)?)
        }
    };
    Ok(Opened::at(local.port(), transport))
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
