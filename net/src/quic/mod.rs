//! The default transport: QUIC on one UDP socket, by quinn. It contacts nobody but the peers.

mod config;
pub(crate) mod plain;
pub(crate) mod routes;
mod socket;
mod tls;

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use quinn::{AsyncUdpSocket, TokioRuntime};
use tokio::task::JoinSet;
use tokio::time::timeout;

use self::config::Settings;
use crate::transport::links::{
    Connection, Endpoint, Handshake, Links, ROUTES, streams_and_datagrams,
};
use crate::transport::pace::Pace;
use crate::transport::{Address, DialError, Key, PrivateKey, Route, Transport, random};

/// A transport on `socket`, which the others reach by `routes`. Call it inside a tokio runtime.
pub fn on_socket(
    socket: UdpSocket,
    routes: Vec<Route>,
    key: &PrivateKey,
) -> io::Result<impl Transport + use<>> {
    on_abstract_socket(plain::wrap(socket)?, routes, key, random())
}

/// The same on any of quinn's sockets, such as one in memory. On tokio's paused clock, runs with
/// one `seed` send packets of the same sizes at the same times.
pub(crate) fn on_abstract_socket(
    socket: Arc<dyn AsyncUdpSocket>,
    routes: Vec<Route>,
    key: &PrivateKey,
    seed: [u8; 32],
) -> io::Result<impl Transport + use<>> {
    let settings = Settings::new(key, seed);
    let endpoint = quinn::Endpoint::new_with_abstract_socket(
        settings.endpoint(),
        Some(settings.listener()),
        Arc::new(socket::Terse(socket)),
        Arc::new(TokioRuntime),
    )?;
    Ok(Links::new(Quic { endpoint, settings, key: key.public(), routes }))
}

struct Quic {
    endpoint: quinn::Endpoint,
    settings: Settings,
    key: Key,
    routes: Vec<Route>,
}

/// One step of a dial.
enum Attempt {
    Resolved(Vec<SocketAddr>),
    Ended(Result<quinn::Connection, quinn::ConnectionError>),
}

impl Endpoint for Quic {
    type Connection = quinn::Connection;

    fn key(&self) -> Key {
        self.key
    }

    fn routes(&self) -> Vec<Route> {
        self.routes.clone()
    }

    /// Tries every route at once and keeps the first that answers with the right key.
    async fn dial(&self, to: Address, pace: Pace) -> Result<quinn::Connection, DialError> {
        let client = self.settings.client(to.key, pace);
        let mut attempts = JoinSet::new();
        for route in to.routes {
            attempts.spawn(async move { Attempt::Resolved(routes::resolve(&route).await) });
        }
        let (mut tried, mut failure) = (Vec::new(), DialError::NoAnswer);
        while let Some(Ok(attempt)) = attempts.join_next().await {
            match attempt {
                Attempt::Resolved(addresses) => {
                    for address in addresses {
                        if tried.len() < ROUTES && !tried.contains(&address) {
                            tried.push(address);
                            // An IPv4 socket refuses an IPv6 address; the other routes may do.
                            let begun = self.endpoint.connect_with(client.clone(), address, "peer");
                            if let Ok(handshake) = begun {
                                attempts.spawn(async { Attempt::Ended(handshake.await) });
                            }
                        }
                    }
                }
                Attempt::Ended(Ok(connection)) => return Ok(connection),
                Attempt::Ended(Err(e)) if tls::is_wrong_key(&e) => failure = DialError::WrongKey,
                Attempt::Ended(Err(_)) => {}
            }
        }
        Err(failure)
    }

    async fn accept(&self, crowded: bool, pace: Pace) -> Option<Handshake<quinn::Connection>> {
        loop {
            let caller = self.endpoint.accept().await?;
            if crowded && !caller.remote_address_validated() {
                let _ = caller.retry();
            } else {
                let config = self.settings.server(pace);
                return Some(Box::pin(async { Ok(caller.accept_with(config)?.await?) }));
            }
        }
    }

    async fn close(&self) {
        self.endpoint.close(0u8.into(), b"");
        let _ = timeout(Duration::from_millis(20), self.endpoint.wait_idle()).await;
    }
}

impl Connection for quinn::Connection {
    type Writer = quinn::SendStream;
    type Reader = quinn::RecvStream;

    fn key(&self) -> Key {
        tls::proved_key(self).expect("no handshake ends without a proved key")
    }

    fn seen_at(&self) -> Option<Route> {
        let address = self.remote_address();
        Some(Route::Udp((address.ip().to_canonical(), address.port()).into()))
    }

    streams_and_datagrams!();
}
