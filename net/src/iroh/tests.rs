//! Whom a peer on iroh contacts, and whom it answers. iroh looks around the network that it finds,
//! so those that start it run only through `tests/namespaces/iroh.sh`.

use std::future::poll_fn;
use std::net::{TcpListener, UdpSocket};

use super::*;
use crate::transport::{LinkEvent, Transmit, Transport};

/// A port that stands for a relay, and never answers.
struct SilentRelay(TcpListener);

impl SilentRelay {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    fn url(&self) -> String {
        format!("http://{}/", self.0.local_addr().unwrap())
    }

    fn was_contacted(&self) -> bool {
        self.0.accept().is_ok()
    }

    /// A guest of this relay's match, which can be reached directly too.
    async fn guest(&self, key: u8) -> Box<dyn Transport> {
        let local = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let (relay, key) = (Relay::Url(self.url()), PrivateKey([key; 32]));
        open(relay, false, local, vec![Route::Udp(local)], &key).await.unwrap()
    }
}

async fn connects(caller: &mut dyn Transport, key: Key, routes: Vec<Route>) -> bool {
    caller.transmit(Transmit::Dial(Address { key, routes }));
    matches!(poll_fn(|cx| caller.poll_event(cx)).await, LinkEvent::Up { .. })
}

#[tokio::test]
#[ignore = "needs a network namespace"]
async fn a_relay_that_another_peer_names_is_not_contacted() {
    let (ours, theirs) = (SilentRelay::new(), SilentRelay::new());
    let mut peer = ours.guest(1).await;
    let routes = vec![Route::Other(format!("{}#pass", theirs.url()))];
    assert!(!connects(&mut *peer, PrivateKey([2; 32]).public(), routes).await);
    assert!(ours.was_contacted() && !theirs.was_contacted());
}

#[tokio::test]
#[ignore = "needs a network namespace"]
async fn no_handshake_ends_for_a_caller_who_knows_only_the_key_and_the_relay() {
    let relay = SilentRelay::new();
    let (peer, mut caller) = (relay.guest(1).await, relay.guest(2).await);
    let direct = peer.routes().pop().unwrap();
    for guess in [Route::Other(relay.url()), caller.routes().remove(0)] {
        assert!(!connects(&mut *caller, peer.key(), vec![guess, direct.clone()]).await);
    }
    assert!(connects(&mut *caller, peer.key(), peer.routes()).await);
}

#[test]
fn the_proxy_is_the_systems_with_its_login_and_its_exceptions() {
    let system = hyper_util::client::proxy::matcher::Matcher::builder()
        .https("http://ann:p%40ss%25@proxy.example:3128")
        .no("lan.example")
        .build_lossy();
    let proxy = |relay: &str| system::proxy_for(&system, &relay.parse().unwrap()).map(String::from);
    assert_eq!(proxy("https://relay.example").unwrap(), "http://ann:p%40ss%25@proxy.example:3128/");
    assert_eq!((proxy("https://lan.example"), proxy("http://relay.example")), (None, None));
}
