//! The transport for players behind home routers: iroh punches holes with a relay's help,
//! and falls back on the relay.
//!
//! It contacts that relay and the peers, and uses the system's name servers. iroh's address
//! lookup, its fallback name servers and its port mapping stay off.
//!
//! iroh tells this machine's addresses to whoever completes a handshake, before the protocol can
//! check the match's secret. So a peer's route is `RELAY#PASS`, and the handshake fails unless the
//! caller's ALPN ends in the pass. Only tickets and the other peers have that route.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use data_encoding::BASE32_DNSSEC;
use iroh::dns::DnsResolver;
use iroh::endpoint::{
    AckFrequencyConfig, BindOpts, Builder, ConnectOptions, Controller, ControllerFactory,
    QuicTransportConfig, RttEstimator, presets,
};
use iroh::tls::CaTlsConfig;
use iroh::{
    EndpointAddr, NetReportConfig, PublicKey, RelayMode, RelayUrl, SecretKey, TransportAddr,
    Watcher,
};
use quinn::rustls::pki_types::CertificateDer;
use quinn::rustls::pki_types::pem::PemObject;
use tokio::time::timeout;

use crate::quic::routes;
use crate::transport::links::{
    ALPN, Connection, Endpoint, Handshake, Links, streams_and_datagrams,
};
use crate::transport::pace::Pace;
use crate::transport::tuning::{IDLE_TIMEOUT, KEEP_ALIVE, pace_as_controller, tuned};
use crate::transport::{Address, DialError, Key, PrivateKey, Route, Transport};
use crate::{Error, Relay};

/// Names a PEM file of more authorities that may vouch for a relay.
const CA_VARIABLE: &str = "INSTEP_RELAY_CA";
const RELAY_TIMEOUT: Duration = Duration::from_secs(8);

/// Listens on `local`. A host waits until `relay` answers, so that its ticket works.
/// A guest need not: it dials through the host's relay.
pub(crate) async fn open(
    relay: Relay,
    is_host: bool,
    local: SocketAddr,
    mut routes: Vec<Route>,
    key: &PrivateKey,
) -> Result<Box<dyn Transport>, Error> {
    let named: Option<RelayUrl> = match relay {
        Relay::Public => None,
        Relay::Url(url) => Some(split_pass(&url).0.parse().map_err(|_| Error::RelayUrl(url))?),
    };
    let candidates = named.clone().map_or(RelayMode::Default, |url| RelayMode::custom([url]));
    let pass = pass_of(key);
    // The HTTPS probes stay on: where UDP is dropped, they alone find the relay.
    let mut probes = NetReportConfig::default();
    probes.captive_portal_check = false;
    let builder = iroh::Endpoint::builder(presets::Minimal)
        .secret_key(SecretKey::from_bytes(&key.0))
        .alpns(vec![alpn(&pass)])
        .relay_mode(candidates.clone())
        .net_report_config(probes)
        .dns_resolver(DnsResolver::builder().with_system_defaults().disable_fallback().build())
        .ca_tls_config(CaTlsConfig::embedded().with_extra_roots(extra_authorities()?));
    let endpoint = listen_on(builder, local)?.bind().await.map_err(cannot_start)?;

    if is_host {
        let _ = timeout(RELAY_TIMEOUT, endpoint.online()).await;
    }
    let Some(relay) = home_relay(&endpoint).or(named.filter(|_| !is_host)) else {
        endpoint.close().await;
        return Err(Error::Relay(no_relay()));
    };
    // iroh would move to a nearer relay, where nobody looks for this peer.
    for other in candidates.relay_map().urls::<Vec<_>>().iter().filter(|&url| *url != relay) {
        endpoint.remove_relay(other).await;
    }
    // The others call through the relay, and iroh then finds a direct path by itself.
    let route = Route::Other(format!("{relay}#{pass}"));
    if Relay::of(&route).is_none() {
        endpoint.close().await;
        return Err(Error::Relay("the relay's URL is too long for a ticket".into()));
    }
    routes.insert(0, route);
    Ok(Box::new(Links::new(Iroh { endpoint, relay, pass, routes })))
}

/// It comes from the key, so that old routes still work after a restart.
fn pass_of(key: &PrivateKey) -> String {
    BASE32_DNSSEC.encode(&blake3::derive_key("instep iroh pass", &key.0)[..10])
}

/// The relay and the pass that a route names.
fn split_pass(url: &str) -> (&str, &str) {
    url.split_once('#').unwrap_or((url, ""))
}

fn alpn(pass: &str) -> Vec<u8> {
    [ALPN, pass.as_bytes()].concat()
}

fn home_relay(endpoint: &iroh::Endpoint) -> Option<RelayUrl> {
    let relays = endpoint.home_relay_status().get();
    relays.iter().find(|relay| relay.is_connected()).map(|relay| relay.url().clone())
}

/// iroh does not tell why a relay was never found.
fn no_relay() -> String {
    format!(
        "the relay does not answer, or its certificate's authority must be named in {CA_VARIABLE}"
    )
}

fn cannot_start(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::Start(io::Error::other(error))
}

/// iroh has a socket for each version of IP, where quinn has one for both.
fn listen_on(builder: Builder, local: SocketAddr) -> Result<Builder, Error> {
    let builder = builder.clear_ip_transports();
    if local.ip() != Ipv6Addr::UNSPECIFIED {
        return builder.bind_addr(local).map_err(cannot_start);
    }
    let ipv4 = SocketAddr::from((Ipv4Addr::UNSPECIFIED, local.port()));
    let optional = BindOpts::default().set_is_required(false);
    builder
        .bind_addr(ipv4)
        .and_then(|it| it.bind_addr_with_opts(local, optional))
        .map_err(cannot_start)
}

fn extra_authorities() -> Result<Vec<CertificateDer<'static>>, Error> {
    let Some(path) = std::env::var_os(CA_VARIABLE).filter(|path| !path.is_empty()) else {
        return Ok(Vec::new());
    };
    let cause = match CertificateDer::pem_file_iter(&path).and_then(Iterator::collect) {
        Ok(found) if !Vec::is_empty(&found) => return Ok(found),
        Ok(_) => "it holds no PEM certificate".into(),
        Err(error) => error.to_string(),
    };
    Err(Error::Start(io::Error::other(format!("{CA_VARIABLE} names {path:?}: {cause}"))))
}

fn transport_config(pace: Pace) -> QuicTransportConfig {
    tuned!(QuicTransportConfig::builder(), pace)
        .keep_alive_interval(KEEP_ALIVE)
        // A direct path that dies must give way to the relay before the seat is lost.
        .default_path_keep_alive_interval(KEEP_ALIVE)
        .default_path_max_idle_timeout(Duration::from_millis(1400))
        .build()
}

pace_as_controller!(on_ack(u64), on_congestion_event(bool, u64));

struct Iroh {
    endpoint: iroh::Endpoint,
    /// The match's relay, the only one that is contacted.
    relay: RelayUrl,
    pass: String,
    routes: Vec<Route>,
}

impl Endpoint for Iroh {
    type Connection = iroh::endpoint::Connection;

    fn key(&self) -> Key {
        Key(*self.endpoint.id().as_bytes())
    }

    fn routes(&self) -> Vec<Route> {
        self.routes.clone()
    }

    /// A relay delivers by key, so a wrong key looks like a peer that is not there.
    async fn dial(&self, to: Address, pace: Pace) -> Result<Self::Connection, DialError> {
        let key = PublicKey::from_bytes(&to.key.0).map_err(|_| DialError::WrongKey)?;
        let mut address = EndpointAddr::new(key).with_relay_url(self.relay.clone());
        for route in &to.routes {
            let found = routes::resolve(route).await;
            address = address.with_addrs(found.into_iter().map(TransportAddr::Ip));
        }
        let alpn = match to.routes.iter().find_map(Relay::of) {
            Some(Relay::Url(url)) => alpn(split_pass(&url).1),
            _ => alpn(""),
        };
        let options = ConnectOptions::new().with_transport_config(transport_config(pace));
        let connecting = async {
            self.endpoint.connect_with_opts(address, &alpn, options).await.ok()?.await.ok()
        };
        let connected = timeout(IDLE_TIMEOUT, connecting).await;
        connected.ok().flatten().ok_or_else(|| match home_relay(&self.endpoint) {
            Some(_) => DialError::Other("the ticket's player is not at its relay".into()),
            None => DialError::Other(no_relay()),
        })
    }

    async fn accept(&self, crowded: bool, pace: Pace) -> Option<Handshake<Self::Connection>> {
        let mut caller = self.endpoint.accept().await?;
        while crowded && !caller.remote_addr_validated() {
            let _ = caller.retry();
            caller = self.endpoint.accept().await?;
        }
        let config = self.endpoint.create_server_config_builder(vec![alpn(&self.pass)]);
        let config = Arc::new(config.set_transport_config(transport_config(pace)).build());
        Some(Box::pin(async { caller.accept_with(config)?.await.map_err(io::Error::other) }))
    }

    async fn close(&self) {
        let _ = timeout(Duration::from_secs(1), self.endpoint.close()).await;
    }
}

impl Connection for iroh::endpoint::Connection {
    type Writer = iroh::endpoint::SendStream;
    type Reader = iroh::endpoint::RecvStream;

    fn key(&self) -> Key {
        Key(*self.remote_id().as_bytes())
    }

    fn seen_at(&self) -> Option<Route> {
        None
    }

    streams_and_datagrams!();
}

#[cfg(test)]
mod tests;
