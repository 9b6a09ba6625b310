//! The settings that only quinn has.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use quinn::congestion::{Controller, ControllerFactory};
use quinn::{
    AckFrequencyConfig, ClientConfig, ConnectionId, ConnectionIdGenerator, EndpointConfig,
    ServerConfig, TransportConfig,
};
use quinn_proto::{InvalidCid, RttEstimator};

use super::tls::Credentials;
use crate::transport::pace::Pace;
use crate::transport::tuning::{KEEP_ALIVE, pace_as_controller, tuned};
use crate::transport::{Key, PrivateKey};

/// Every packet carries one. With none, a link would not survive a change of port; with one byte,
/// a full match would run out.
const ID_BYTES: usize = 2;

pub(super) struct Settings {
    credentials: Credentials,
    /// Kept, because it holds the key of the tokens by which callers prove their addresses.
    server: ServerConfig,
    ids: Ids,
}

impl Settings {
    pub fn new(key: &PrivateKey, seed: [u8; 32]) -> Self {
        let ids = Ids(Arc::new(Mutex::new(blake3::Hasher::new_keyed(&seed).finalize_xof())));
        let credentials = Credentials::new(key);
        let mut server = ServerConfig::with_crypto(Arc::new(credentials.server()));
        server.max_incoming(128).incoming_buffer_size(16 << 10).validation_token.sent(0);
        Self { credentials, server, ids }
    }

    pub fn endpoint(&self) -> EndpointConfig {
        let (mut config, ids) = (EndpointConfig::default(), self.ids.clone());
        config.rng_seed(Some(ids.next())).cid_generator(move || Box::new(ids.clone()));
        config
    }

    /// For the endpoint, which only screens callers.
    pub fn listener(&self) -> ServerConfig {
        self.server.clone()
    }

    /// For one caller's connection.
    pub fn server(&self, pace: Pace) -> Arc<ServerConfig> {
        let mut config = self.listener();
        config.transport_config(transport(pace));
        Arc::new(config)
    }

    /// For a dial that accepts `expected` and no other key.
    pub fn client(&self, expected: Key, pace: Pace) -> ClientConfig {
        let mut config = ClientConfig::new(Arc::new(self.credentials.client(expected)));
        let ids = self.ids.clone();
        config.transport_config(transport(pace));
        config.initial_dst_cid_provider(Arc::new(move || ConnectionId::new(&ids.next::<16>())));
        config
    }
}

fn transport(pace: Pace) -> Arc<TransportConfig> {
    let mut config = TransportConfig::default();
    tuned!(config, pace).keep_alive_interval(Some(KEEP_ALIVE));
    Arc::new(config)
}

pace_as_controller!(on_ack(), on_congestion_event());

/// Connection IDs and quinn's own seed, all drawn from one seed.
#[derive(Clone)]
struct Ids(Arc<Mutex<blake3::OutputReader>>);

impl Ids {
    fn next<const N: usize>(&self) -> [u8; N] {
        let mut bytes = [0; N];
        self.0.lock().expect("filling bytes does not panic").fill(&mut bytes);
        bytes
    }
}

impl ConnectionIdGenerator for Ids {
    fn generate_cid(&mut self) -> ConnectionId {
        ConnectionId::new(&self.next::<ID_BYTES>())
    }

    /// Asked about IDs that are not in use. Answering them with resets would let a stranger
    /// collect the reset token of every ID this short, and then end links with them.
    fn validate(&self, _: &ConnectionId) -> Result<(), InvalidCid> {
        Err(InvalidCid)
    }

    fn cid_len(&self) -> usize {
        ID_BYTES
    }

    fn cid_lifetime(&self) -> Option<Duration> {
        None
    }
}
