//! The transport for players behind home routers: iroh punches holes with a relay's help,
//! and falls back on the relay. A browser always goes through the relay.
//!
//! It contacts that relay and the peers, and uses the system's name servers. iroh's address
//! lookup, its fallback name servers and its port mapping stay off.
//!
//! iroh tells this machine's addresses to whoever completes a handshake, before the protocol can
//! check the match's secret. So a peer's route is `RELAY#PASS`, and the handshake fails unless the
//! caller's ALPN ends in the pass. Only tickets and the other peers have that route.

#[cfg_attr(target_family = "wasm", path = "browser.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "native.rs")]
mod system;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use data_encoding::BASE32_DNSSEC;
use instep_os::clock::Instant;
use instep_os::timer::timeout;
use iroh::endpoint::{
    AckFrequencyConfig, Builder, ConnectOptions, Controller, ControllerFactory,
    QuicTransportConfig, RttEstimator, presets,
};
use iroh::{
    EndpointAddr, NetReportConfig, PublicKey, RelayMode, RelayUrl, SecretKey, TransportAddr,
    Watcher,
};
use tokio::sync::SetOnce;

pub(crate) use self::system::open;
use crate::transport::links::{ALPN, Connection, Endpoint, Handshake, streams_and_datagrams};
use crate::transport::pace::Pace;
use crate::transport::tuning::{IDLE_TIMEOUT, KEEP_ALIVE, pace_as_controller, tuned};
use crate::transport::{Address, DialError, Key, PrivateKey, Route};
use crate::{Error, Relay};

const RELAY_TIMEOUT: Duration = Duration::from_secs(8);

/// An endpoint with `key` that uses the nearest of the `relays`.
fn builder(key: &PrivateKey, relays: RelayMode) -> Builder {
    // The HTTPS probes stay on: where UDP is dropped, they alone find the relay.
    let mut probes = NetReportConfig::default();
    probes.captive_portal_check = false;
    iroh::Endpoint::builder(presets::Minimal)
        .secret_key(SecretKey::from_bytes(&key.0))
        .alpns(vec![alpn(&pass_of(key))])
        .relay_mode(relays)
        .net_report_config(probes)
}

fn parse_url(url: String) -> Result<RelayUrl, Error> {
    url.split('#').next().and_then(|it| it.parse().ok()).ok_or(Error::RelayUrl(url))
}

/// Waits until `endpoint` is at a relay. iroh does not tell why it is not, so `relay` is asked.
async fn reach(endpoint: &iroh::Endpoint, relay: Option<&RelayUrl>) -> Result<(), Error> {
    let refusal = async { refusal(relay?).await };
    let reached = async {
        tokio::select! {
            biased;
            () = endpoint.online() => Ok(()),
            Some(why) = refusal => Err(why),
        }
    };
    let reached = timeout(RELAY_TIMEOUT, reached).await;
    reached.unwrap_or_else(|_| Err(no_answer(relay))).map_err(Error::Relay)
}

/// Why `relay` will not take this peer, if it will not.
async fn refusal(relay: &RelayUrl) -> Option<String> {
    let asking = system::http_client()?.get(relay.join("/ping").ok()?).send();
    let Ok(answer) = asking.await else { return Some(no_answer(Some(relay))) };
    match answer.status().as_u16() {
        200..400 => None,
        429 | 503 => Some(format!("the relay {relay} is full or busy; try again later")),
        status => Some(format!("{relay} is no relay, or refuses: it answers with status {status}")),
    }
}

fn no_answer(relay: Option<&RelayUrl>) -> String {
    let relay = relay.map_or("iroh's public relay".into(), |url| format!("the relay {url}"));
    format!("{relay} does not answer, {}", system::OTHER_CAUSE)
}

/// It comes from the key, so that old routes still work after a restart.
fn pass_of(key: &PrivateKey) -> String {
    BASE32_DNSSEC.encode(&blake3::derive_key("instep iroh pass", &key.0)[..10])
}

fn alpn(pass: &str) -> Vec<u8> {
    [ALPN, pass.as_bytes()].concat()
}

fn home_relay(endpoint: &iroh::Endpoint) -> Option<RelayUrl> {
    let relays = endpoint.home_relay_status().get();
    relays.iter().find(|relay| relay.is_connected()).map(|relay| relay.url().clone())
}

fn cannot_start(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::Start(io::Error::other(error))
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
    /// In a browser it comes later than the ticket.
    endpoint: Arc<SetOnce<iroh::Endpoint>>,
    key: Key,
    /// The match's relay, the only one that is contacted.
    relay: RelayUrl,
    pass: String,
    routes: Vec<Route>,
}

impl Iroh {
    /// A peer at `relay`, which also has the `direct` routes.
    fn new(key: &PrivateKey, relay: RelayUrl, direct: Vec<Route>) -> Result<Self, Error> {
        let pass = pass_of(key);
        // The others call through the relay, and iroh then finds a direct path by itself.
        let mut routes = vec![Route::Other(format!("{relay}#{pass}"))];
        if Relay::in_routes(&routes).is_none() {
            return Err(Error::Relay("the relay's URL is too long for a ticket".into()));
        }
        routes.extend(direct);
        Ok(Self { endpoint: Arc::default(), key: key.public(), relay, pass, routes })
    }
}

impl Endpoint for Iroh {
    type Connection = iroh::endpoint::Connection;
    /// A relay is reached by TCP, which waits ever longer before it repeats what was lost.
    const LONGEST_STALL: Duration = Duration::from_secs(2);

    fn key(&self) -> Key {
        self.key
    }

    fn routes(&self) -> Vec<Route> {
        self.routes.clone()
    }

    /// A relay delivers by key, so a wrong key looks like a peer that is not there.
    async fn dial(&self, to: Address, pace: Pace) -> Result<Self::Connection, DialError> {
        let key = PublicKey::from_bytes(&to.key.0).map_err(|_| DialError::WrongKey)?;
        let direct = system::resolve(&to.routes).await.into_iter().map(TransportAddr::Ip);
        let address = EndpointAddr::new(key).with_relay_url(self.relay.clone()).with_addrs(direct);
        let alpn = alpn(Relay::in_routes(&to.routes).map_or("", |(_, pass)| pass));
        let endpoint = self.endpoint.wait().await;
        let options = ConnectOptions::new().with_transport_config(transport_config(pace));
        let connecting =
            async { endpoint.connect_with_opts(address, &alpn, options).await.ok()?.await.ok() };
        let connected = timeout(IDLE_TIMEOUT, connecting).await;
        connected.ok().flatten().ok_or_else(|| match home_relay(endpoint) {
            Some(_) => DialError::Other("the ticket's player is not at its relay".into()),
            None => DialError::Other(no_answer(Some(&self.relay))),
        })
    }

    async fn accept(&self, crowded: bool, pace: Pace) -> Option<Handshake<Self::Connection>> {
        let endpoint = self.endpoint.wait().await;
        let mut caller = endpoint.accept().await?;
        while crowded && !caller.remote_addr_validated() {
            let _ = caller.retry();
            caller = endpoint.accept().await?;
        }
        let config = endpoint.create_server_config_builder(vec![alpn(&self.pass)]);
        let config = Arc::new(config.set_transport_config(transport_config(pace)).build());
        Some(Box::pin(async { caller.accept_with(config)?.await.map_err(io::Error::other) }))
    }

    async fn close(&self) {
        if let Some(endpoint) = self.endpoint.get() {
            let _ = timeout(Duration::from_secs(1), endpoint.close()).await;
        }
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
