//! iroh on this machine's own sockets, with its name servers and its proxy.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use hyper_util::client::proxy::matcher::Matcher;
use iroh::dns::DnsResolver;
use iroh::endpoint::{BindOpts, Builder};
use iroh::tls::CaTlsConfig;
use iroh::{RelayMode, RelayUrl};
use quinn::rustls::pki_types::CertificateDer;
use quinn::rustls::pki_types::pem::PemObject;
use reqwest::Url;

use super::{Iroh, builder, cannot_start, home_relay, no_answer, parse_url, reach};
use crate::quic::routes;
use crate::transport::links::Links;
use crate::transport::{PrivateKey, Route, Transport};
use crate::{Error, Relay};

/// Names a PEM file of more authorities that may vouch for a relay.
const CA_VARIABLE: &str = "INSTEP_RELAY_CA";
pub const OTHER_CAUSE: &str = "or its certificate's authority must be named in INSTEP_RELAY_CA";

/// Listens on `local`. A host waits until `relay` answers, so that its ticket works.
/// A guest need not: it dials through the host's relay.
pub async fn open(
    relay: Relay,
    is_host: bool,
    local: SocketAddr,
    routes: Vec<Route>,
    key: &PrivateKey,
) -> Result<Box<dyn Transport>, Error> {
    let named = match relay {
        Relay::Public => None,
        Relay::Url(url) => Some(parse_url(url)?),
    };
    let relays = named.clone().map_or(RelayMode::Default, |url| RelayMode::custom([url]));
    let candidates: Vec<_> = relays.relay_map().urls();
    let builder = builder(key, relays)
        .dns_resolver(DnsResolver::builder().with_system_defaults().disable_fallback().build())
        .ca_tls_config(authorities()?);
    let proxy = candidates.first().and_then(|relay| proxy_for(&Matcher::from_system(), relay));
    let builder = proxy.into_iter().fold(builder, Builder::proxy_url);
    let endpoint = listen_on(builder, local)?.bind().await.map_err(cannot_start)?;

    let reached = if is_host { reach(&endpoint, named.as_ref()).await } else { Ok(()) };
    let relay =
        named.or_else(|| home_relay(&endpoint)).ok_or_else(|| Error::Relay(no_answer(None)));
    let iroh = match reached.and(relay).and_then(|relay| Iroh::new(key, relay, routes)) {
        Ok(iroh) => iroh,
        Err(error) => {
            endpoint.close().await;
            return Err(error);
        }
    };
    // iroh would move to a nearer relay, where nobody looks for this peer.
    for other in candidates.iter().filter(|&url| *url != iroh.relay) {
        endpoint.remove_relay(other).await;
    }
    let _ = iroh.endpoint.set(endpoint);
    Ok(Box::new(Links::new(iroh)))
}

/// The proxy that the `system` names for `relay`. iroh's own search would ignore `NO_PROXY`, and
/// the settings of Windows and macOS.
pub(super) fn proxy_for(system: &Matcher, relay: &RelayUrl) -> Option<Url> {
    let proxy = system.intercept(&relay.as_str().parse().ok()?)?;
    let mut url: Url = proxy.uri().to_string().parse().ok()?;
    let login = proxy.basic_auth().and_then(|header| header.as_bytes().strip_prefix(b"Basic "));
    if let Some(login) = login.and_then(|login| data_encoding::BASE64.decode(login).ok()) {
        let login = String::from_utf8(login).ok()?.replace('%', "%25");
        let (user, password) = login.split_once(':')?;
        url.set_username(user).and(url.set_password(Some(password))).ok()?;
    }
    // iroh cannot speak SOCKS.
    Some(url).filter(|url| url.scheme().starts_with("http"))
}

/// It finds the system's proxy by itself.
pub fn http_client() -> Option<reqwest::Client> {
    let tls = authorities().ok()?.client_config(iroh::tls::default_provider()).ok()?;
    reqwest::Client::builder().tls_backend_preconfigured(tls).build().ok()
}

pub async fn resolve(routes: &[Route]) -> Vec<SocketAddr> {
    let mut found = Vec::new();
    for route in routes {
        found.extend(routes::resolve(route).await);
    }
    found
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

fn authorities() -> Result<CaTlsConfig, Error> {
    let Some(path) = std::env::var_os(CA_VARIABLE).filter(|path| !path.is_empty()) else {
        return Ok(CaTlsConfig::embedded());
    };
    let cause = match CertificateDer::pem_file_iter(&path).and_then(Iterator::collect) {
        Ok(found) if !Vec::is_empty(&found) => {
            return Ok(CaTlsConfig::embedded().with_extra_roots(found));
        }
        Ok(_) => "it holds no PEM certificate".into(),
        Err(error) => error.to_string(),
    };
    Err(Error::Start(io::Error::other(format!("{CA_VARIABLE} names {path:?}: {cause}"))))
}
