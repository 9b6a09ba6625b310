//! The settings that only quinn has.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use quinn::congestion::{Controller, ControllerFactory};
use quinn::{
    AckFrequencyConfig, ClientConfig, ConnectionId, ConnectionIdGenerator, EndpointConfig,
    ServerConfig, TransportConfig,
};
use quinn_proto::InvalidCid;

use super::tls::Credentials;
use crate::transport::tuning::{KEEP_ALIVE, fixed_window, tuned};
use crate::transport::{Key, PrivateKey};

/// Every packet carries one. With none, a link would not survive a change of port; with one byte,
/// a full match would run out.
const ID_BYTES: usize = 2;

pub(super) struct Settings {
    credentials: Credentials,
    transport: Arc<TransportConfig>,
    ids: Ids,
}

impl Settings {
    pub fn new(key: &PrivateKey, seed: [u8; 32]) -> Self {
        let ids = Ids(Arc::new(Mutex::new(blake3::Hasher::new_keyed(&seed).finalize_xof())));
        Self { credentials: Credentials::new(key), transport: Arc::new(transport()), ids }
    }

    pub fn endpoint(&self) -> EndpointConfig {
        let (mut config, ids) = (EndpointConfig::default(), self.ids.clone());
        config.rng_seed(Some(ids.next())).cid_generator(move || Box::new(ids.clone()));
        config
    }

    pub fn server(&self) -> ServerConfig {
        let mut config = ServerConfig::with_crypto(Arc::new(self.credentials.server()));
        config.transport_config(self.transport.clone()).max_incoming(128);
        config.incoming_buffer_size(16 << 10).validation_token.sent(0);
        config
    }

    /// For a dial that accepts `expected` and no other key.
    pub fn client(&self, expected: Key) -> ClientConfig {
        let mut config = ClientConfig::new(Arc::new(self.credentials.client(expected)));
        let ids = self.ids.clone();
        config.transport_config(self.transport.clone());
        config.initial_dst_cid_provider(Arc::new(move || ConnectionId::new(&ids.next::<16>())));
        config
    }
}

fn transport() -> TransportConfig {
    let mut config = TransportConfig::default();
    tuned!(config).keep_alive_interval(Some(KEEP_ALIVE));
    config
}

fixed_window!(Instant, Instant, bool, u64);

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
