//! iroh's relay, with a limited number of places.

use std::collections::HashMap;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::header::HeaderValue;
use hyper::service::Service;
use hyper::{Request, StatusCode};
use iroh_base::EndpointId;
use iroh_relay::KeyCache;
use iroh_relay::server::http_server::RelayServiceWithNotify;
use iroh_relay::server::{
    Access, AccessControl, ClientRateLimit, ClientRequest, ConnectionId, Metrics, RelayService,
};
use serde::Serialize;

use super::limits::{Limits, Place, Places, Refusal, Refusals, Visitor, lock};
use super::response::{self, Response};
use crate::Result;

/// iroh tells [`Players`] of a request's headers, but not of its socket. So this one is added.
const VISITOR: &str = "x-instep-visitor";
/// A player may send the bytes of so many seconds at once, as when it hands over a state.
const BURST_SECONDS: u32 = 8;

pub(super) struct Relay {
    service: RelayService,
    players: Arc<Players>,
    metrics: Arc<Metrics>,
}

/// What a relay has done since it started.
#[derive(Serialize)]
pub(super) struct Totals {
    pub connections: u64,
    pub packets: u64,
    pub bytes: u64,
}

impl Relay {
    pub fn new(limits: &Limits, refusals: Arc<Refusals>) -> Result<Self> {
        let places = Places::new(
            (limits.max_players, Refusal::Players),
            (limits.max_players_per_address, Refusal::PlayersPerAddress),
        );
        let players = Arc::new(Players { places, held: Mutex::default(), refusals });
        let bytes = limits.player_rate * 1000;
        let mut rate = ClientRateLimit::new(bytes.try_into()?);
        rate.max_burst_bytes = NonZeroU32::new(bytes * BURST_SECONDS);
        let metrics = Arc::<Metrics>::default();
        let service = RelayService::builder()
            .access(players.clone())
            .client_rx_ratelimit(rate)
            // The default has room for a million keys.
            .key_cache(KeyCache::new(2 * limits.max_players as usize))
            .metrics(metrics.clone())
            .build()?;
        Ok(Self { service, players, metrics })
    }

    /// Whether `visitor` would get a place now.
    pub fn has_room(&self, visitor: Visitor) -> Result<(), Refusal> {
        self.players.places.take(Some(visitor)).map(drop)
    }

    /// Answers a request for the relay's WebSocket. The player must then prove its key within
    /// `timeout`; until it has, iroh keeps the request and so its extensions.
    pub async fn upgrade(
        &self,
        mut request: Request<Incoming>,
        visitor: Visitor,
        timeout: Duration,
    ) -> Response {
        let address = HeaderValue::try_from(visitor.0.to_string()).expect("an address is ASCII");
        request.headers_mut().insert(VISITOR, address);
        let service =
            RelayServiceWithNotify::with_timeout(self.service.clone(), Arc::default(), timeout);
        match service.call(request).await {
            Ok(answer) => answer
                .map(|body| Box::into_pin(body).map_err(|never| match never {}).boxed_unsync()),
            Err(error) => response::text(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
        }
    }

    /// Disconnects all players.
    pub async fn stop(&self) -> Totals {
        self.service.shutdown().await;
        Totals {
            connections: self.metrics.accepts.get(),
            packets: self.metrics.send_packets_sent.get(),
            bytes: self.metrics.bytes_sent.get(),
        }
    }
}

/// Who is on the relay.
#[derive(Debug)]
struct Players {
    places: Places,
    held: Mutex<HashMap<ConnectionId, Place>>,
    refusals: Arc<Refusals>,
}

impl AccessControl for Players {
    async fn on_connect(&self, request: &ClientRequest) -> Access {
        let address = request.headers().get(VISITOR).and_then(|it| it.to_str().ok());
        let visitor = address.and_then(|it| it.parse::<IpAddr>().ok()).map(Visitor);
        match self.places.take(visitor) {
            Ok(place) => {
                lock(&self.held).insert(request.connection_id(), place);
                Access::Allow
            }
            // Another player took the last place during the handshake.
            Err(refusal) => {
                self.refusals.count(refusal);
                Access::Deny { reason: Some(refusal.reason().into()) }
            }
        }
    }

    fn on_disconnect(&self, _: EndpointId, connection: ConnectionId) {
        lock(&self.held).remove(&connection);
    }
}
