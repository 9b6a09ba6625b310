//! iroh in a browser, which has only the relay's WebSocket and cannot wait for it.

use std::net::SocketAddr;

use iroh::defaults::prod;
use iroh::{RelayMode, RelayUrl};

use super::{Iroh, builder, cannot_start, parse_url, reach};
use crate::session::Opened;
use crate::transport::links::Links;
use crate::transport::{PrivateKey, Route};
use crate::{Error, Relay};

pub const OTHER_CAUSE: &str = "or the browser blocks it (a page on https needs a relay on https)";

pub fn open(relay: Relay, key: &PrivateKey) -> Result<Opened, Error> {
    let relay = match relay {
        Relay::Public => public_relay(),
        Relay::Url(url) => parse_url(url)?,
    };
    let iroh = Iroh::new(key, relay.clone(), Vec::new())?;
    let (builder, place) =
        (builder(key, RelayMode::custom([relay.clone()])), iroh.endpoint.clone());
    let rest = Box::pin(async move {
        let endpoint = builder.bind().await.map_err(cannot_start)?;
        let _ = place.set(endpoint.clone());
        reach(&endpoint, Some(&relay)).await
    });
    Ok(Opened { transport: Box::new(Links::new(iroh)), port: 0, rest })
}

/// The ticket cannot wait for round trips to be measured, so the time zone chooses.
fn public_relay() -> RelayUrl {
    let hours_east = -js_sys::Date::new_0().get_timezone_offset() / 60.0;
    let nearest = match hours_east {
        ..-6.5 => prod::default_na_west_relay(),
        ..-1.5 => prod::default_na_east_relay(),
        ..4.5 => prod::default_eu_relay(),
        _ => prod::default_ap_relay(),
    };
    nearest.url
}

pub fn http_client() -> Option<reqwest::Client> {
    reqwest::Client::builder().build().ok()
}

pub async fn resolve(_: &[Route]) -> Vec<SocketAddr> {
    Vec::new()
}
