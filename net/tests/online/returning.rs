//! Taking a seat back after the network has been down.

use std::net::UdpSocket;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use instep_net::transport::{Key, LinkEvent, Route, Transmit, Transport};
use instep_net::{Error, Event, Failure, Network, Session, quic};
use instep_sim::Seat;
use tempfile::tempdir;

use crate::support::*;

/// A transport that passes nothing on once its cable has been pulled.
struct Cable {
    transport: Box<dyn Transport>,
    is_pulled: Arc<AtomicBool>,
}

impl Transport for Cable {
    fn key(&self) -> Key {
        self.transport.key()
    }

    fn routes(&self) -> Vec<Route> {
        self.transport.routes()
    }

    fn transmit(&mut self, transmit: Transmit<'_>) {
        if !self.is_pulled.load(Relaxed) {
            self.transport.transmit(transmit);
        }
    }

    fn poll_event(&mut self, cx: &mut Context<'_>) -> Poll<LinkEvent> {
        loop {
            let event = ready!(self.transport.poll_event(cx));
            if !self.is_pulled.load(Relaxed) {
                return Poll::Ready(event);
            }
        }
    }
}

/// The guest of two loses its network, closes by itself or when it `quits`, and joins again.
fn returns_after_an_outage(quits: bool) {
    let (home, own) = (tempdir().unwrap(), tempdir().unwrap());
    let mut host = Session::host(hosting(1000, 2), person(home.path())).unwrap();
    let (mut options, cable) = (person(own.path()), Arc::new(AtomicBool::new(false)));
    let is_pulled = cable.clone();
    options.config.patience = Duration::from_secs(if quits { 60 } else { 1 });
    options.network = Network::custom(|key| {
        let socket = UdpSocket::bind("127.0.0.1:0")?;
        let routes = vec![Route::Udp(socket.local_addr()?)];
        Ok(Cable { transport: Box::new(quic::on_socket(socket, routes, key)?), is_pulled })
    });
    let mut guest = join(&host, options);
    assert_eq!(started(&guest), Some(Seat(1)));
    cable.store(true, Relaxed);
    expect(&guest, |event| matches!(event, Event::QuorumLost).then_some(()));
    if quits {
        guest.leave();
    }
    match end(guest).ending {
        Ok(None) if quits => {}
        Err(Error::Failed(Failure::CutOff(_))) if !quits => {}
        other => panic!("{other:?}"),
    }
    expect(&host, |event| matches!(event, Event::Left { .. }).then_some(()));

    let guest = join(&host, person(own.path()));
    assert_eq!(started(&guest), Some(Seat(1)));
    host.hold(0, 20).unwrap();
    assert_eq!(chain(host), chain(guest));
    assert_eq!(files(own.path().join("keys")), 0, "the key goes with the match");
}

#[test]
fn a_guest_whose_patience_has_run_out_keeps_its_key_and_gets_its_seat_back() {
    returns_after_an_outage(false);
}

#[test]
fn a_guest_that_quits_during_an_outage_keeps_its_key_and_gets_its_seat_back() {
    returns_after_an_outage(true);
}
