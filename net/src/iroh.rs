//! The transport for players behind home routers: iroh punches holes with a relay's help,
//! and falls back on the relay.
//!
//! It contacts that relay and the peers, and uses the system's name servers. iroh's address
//! lookup, its fallback name servers and its port mapping stay off.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};

use iroh::dns::DnsResolver;
use iroh::endpoint::{
    AckFrequencyConfig, BindOpts, Builder, Controller, ControllerFactory, QuicTransportConfig,
    presets,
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
    ALPN, Connection, Endpoint, Handshake, Links, Path, streams_and_datagrams,
};
use crate::transport::tuning::{IDLE_TIMEOUT, KEEP_ALIVE, fixed_window, tuned};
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
    let named = match relay {
        Relay::Public => None,
        Relay::Url(url) => Some(url.parse::<RelayUrl>().map_err(|_| Error::RelayUrl(url))?),
    };
    // The HTTPS probes stay on: where UDP is dropped, they alone find the relay.
    let mut probes = NetReportConfig::default();
    probes.captive_portal_check = false;
    let builder = iroh::Endpoint::builder(presets::Minimal)
        .secret_key(SecretKey::from_bytes(&key.0))
        .alpns(vec![ALPN.into()])
        .relay_mode(named.clone().map_or(RelayMode::Default, |url| RelayMode::custom([url])))
        .net_report_config(probes)
        .dns_resolver(DnsResolver::builder().with_system_defaults().disable_fallback().build())
        .ca_tls_config(CaTlsConfig::embedded().with_extra_roots(extra_authorities()?))
        .transport_config(transport_config());
    let endpoint = listen_on(builder, local)?.bind().await.map_err(cannot_start)?;

    if is_host {
        let _ = timeout(RELAY_TIMEOUT, endpoint.online()).await;
    }
    let Some(url) = home_relay(&endpoint).or(named.filter(|_| !is_host)) else {
        endpoint.close().await;
        return Err(Error::Relay(no_relay()));
    };
    // The others call through the relay, and iroh then finds a direct path by itself.
    routes.insert(0, Route::Other(url.to_string()));
    Ok(Box::new(Links::new(Iroh { endpoint, routes })))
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

fn transport_config() -> QuicTransportConfig {
    tuned!(QuicTransportConfig::builder())
        .keep_alive_interval(KEEP_ALIVE)
        // A direct path that dies must give way to the relay before the seat is lost.
        .default_path_keep_alive_interval(KEEP_ALIVE)
        .default_path_max_idle_timeout(Duration::from_millis(1400))
        .build()
}

fixed_window!(Instant, Instant, bool, bool, u64, u64);

struct Iroh {
    endpoint: iroh::Endpoint,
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
    async fn dial(&self, to: Address) -> Result<Self::Connection, DialError> {
        let key = PublicKey::from_bytes(&to.key.0).map_err(|_| DialError::WrongKey)?;
        let mut address = EndpointAddr::new(key);
        for route in &to.routes {
            address = match Relay::of(route) {
                Some(Relay::Url(url)) => address.with_addrs(url.parse().map(TransportAddr::Relay)),
                _ => address
                    .with_addrs(routes::resolve(route).await.into_iter().map(TransportAddr::Ip)),
            };
        }
        let connected = timeout(IDLE_TIMEOUT, self.endpoint.connect(address, ALPN)).await;
        connected.ok().and_then(Result::ok).ok_or_else(|| match home_relay(&self.endpoint) {
            Some(_) => DialError::Other("the ticket's player is not at its relay".into()),
            None => DialError::Other(no_relay()),
        })
    }

    async fn accept(&self, crowded: bool) -> Option<Handshake<Self::Connection>> {
        let mut caller = self.endpoint.accept().await?;
        while crowded && !caller.remote_addr_validated() {
            let _ = caller.retry();
            caller = self.endpoint.accept().await?;
        }
        Some(Box::pin(async { caller.await.map_err(io::Error::other) }))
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

    fn path(&self) -> Path {
        let paths = self.paths();
        let selected = paths.iter().find(|path| path.is_selected()).map(|path| path.stats());
        selected.map_or_else(Path::default, |path| Path {
            round_trip: path.rtt,
            sent_packets: path.sent_packets,
            lost_packets: path.lost_packets,
        })
    }

    streams_and_datagrams!();
}
