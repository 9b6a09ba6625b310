//! Opening a transport in a browser, which reaches others only through a relay.

use super::{Error, Network, Opened};
use crate::transport::{PrivateKey, Route};

#[cfg_attr(not(feature = "iroh"), allow(unused_variables))]
pub(super) async fn open(
    network: Network,
    key: &PrivateKey,
    _inviter: &[Route],
    _last_port: u16,
) -> Result<Opened, Error> {
    match network.relay {
        #[cfg(feature = "iroh")]
        Some(relay) => crate::iroh::open(relay, key),
        #[cfg(not(feature = "iroh"))]
        Some(_) => Err(Error::NoRelaySupport),
        None => Err(Error::RelayNeeded),
    }
}
