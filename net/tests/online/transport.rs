use std::future::poll_fn;
use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use instep_net::quic;
use instep_net::transport::{
    Address, DialError, Key, Lane, LinkEvent, LinkId, PrivateKey, Route, Transmit, Transport,
};
use instep_sim::Rng;
use tokio::time::{Instant, timeout};

use crate::middlebox::Middlebox;

struct End {
    transport: Box<dyn Transport>,
    socket: SocketAddr,
}

impl End {
    fn on(socket: UdpSocket) -> Self {
        let address = socket.local_addr().unwrap();
        let transport = quic::on_socket(socket, Vec::new(), &PrivateKey::generate()).unwrap();
        Self { transport: Box::new(transport), socket: address }
    }

    fn new() -> Self {
        Self::on(UdpSocket::bind("127.0.0.1:0").unwrap())
    }

    async fn next(&mut self) -> LinkEvent {
        let next = poll_fn(|cx| self.transport.poll_event(cx));
        timeout(Duration::from_secs(60), next).await.expect("an event")
    }

    fn dial(&mut self, key: Key, routes: Vec<Route>) {
        self.transport.transmit(Transmit::Dial(Address { key, routes }));
    }

    /// Each end's name for the link.
    async fn link(&mut self, host: &mut End, routes: Vec<Route>) -> (LinkId, LinkId) {
        self.dial(host.transport.key(), routes);
        let LinkEvent::Up { link: out, key, dialled: true, .. } = self.next().await else {
            panic!("the dial failed")
        };
        assert_eq!(key, host.transport.key());
        let LinkEvent::Up { link: back, key, dialled: false, .. } = host.next().await else {
            panic!("the host saw no link")
        };
        assert_eq!(key, self.transport.key());
        (out, back)
    }

    async fn pass_datagram(&mut self, link: LinkId, to: &mut End, bytes: &[u8]) {
        self.transport.transmit(Transmit::Datagram { link, bytes });
        assert!(matches!(to.next().await, LinkEvent::Datagram(_, got) if got == bytes));
    }

    fn write(&mut self, link: LinkId, lane: Lane, bytes: Vec<u8>) {
        self.transport.transmit(Transmit::Stream { link, lane, bytes });
    }
}

fn noise(length: usize, seed: u64) -> Vec<u8> {
    let mut rng = Rng::new(seed);
    (0..length).map(|_| rng.next_u64() as u8).collect()
}

/// A port of ours on which nothing answers.
fn silent() -> (UdpSocket, Route) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let route = Route::Udp(socket.local_addr().unwrap());
    (socket, route)
}

#[tokio::test]
async fn both_lanes_arrive_whole_and_control_overtakes_bulk() {
    let (mut guest, mut host) = (End::new(), End::new());
    let routes = vec![Route::Udp(host.socket)];
    let (_, back) = guest.link(&mut host, routes).await;
    host.write(back, Lane::Bulk, noise(300_000, 1));
    host.write(back, Lane::Control, noise(70_000, 2));
    let (mut control, mut bulk) = (Vec::new(), Vec::new());
    while bulk.len() < 300_000 {
        match guest.next().await {
            LinkEvent::Stream(_, Lane::Control, bytes) => control.extend(bytes),
            LinkEvent::Stream(_, Lane::Bulk, bytes) => bulk.extend(bytes),
            _ => panic!("only streams were sent"),
        }
    }
    assert!(control == noise(70_000, 2) && bulk == noise(300_000, 1));
    host.pass_datagram(back, &mut guest, &noise(1100, 3)).await;
}

#[tokio::test]
async fn closing_delivers_what_was_queued() {
    let (mut guest, mut host) = (End::new(), End::new());
    let routes = vec![Route::Udp(host.socket)];
    let (out, _) = guest.link(&mut host, routes).await;
    guest.write(out, Lane::Control, noise(50_000, 1));
    let closing = async move { poll_fn(|cx| guest.transport.poll_close(cx)).await };
    let reading = async {
        let mut got = Vec::new();
        while let LinkEvent::Stream(_, _, bytes) = host.next().await {
            got.extend(bytes);
        }
        got
    };
    assert!(tokio::join!(closing, reading).1 == noise(50_000, 1));
}

#[tokio::test]
async fn a_link_whose_queue_passes_the_limit_is_closed() {
    let (mut guest, mut host) = (End::new(), End::new());
    let routes = vec![Route::Udp(host.socket)];
    let (out, _) = guest.link(&mut host, routes).await;
    guest.write(out, Lane::Bulk, vec![0; (64 << 20) + 1]);
    guest.write(out, Lane::Bulk, vec![0]);
    assert!(matches!(guest.next().await, LinkEvent::Down(link) if link == out));
}

#[tokio::test]
async fn all_routes_are_tried_and_one_link_comes_of_them() {
    let (mut guest, mut host, other, (_dead, dead)) =
        (End::new(), End::new(), End::new(), silent());
    let (_middlebox, detour) = Middlebox::before(host.socket).await;
    let [other, direct, detour] = [other.socket, host.socket, detour].map(Route::Udp);
    let (out, back) = guest.link(&mut host, vec![dead, other, direct, detour]).await;
    for _ in 0..20 {
        guest.pass_datagram(out, &mut host, b"no second link comes between").await;
        host.pass_datagram(back, &mut guest, b"nor here").await;
    }
}

#[tokio::test]
async fn a_name_is_a_route() {
    let (mut guest, mut host) = (End::new(), End::new());
    let routes = vec![Route::Other(format!("localhost:{}", host.socket.port()))];
    guest.link(&mut host, routes).await;
}

#[tokio::test]
async fn ipv6_links() {
    let [Ok(guest), Ok(host)] = ["[::1]:0"; 2].map(UdpSocket::bind) else {
        return eprintln!("skipped: this machine has no IPv6");
    };
    let (mut guest, mut host) = (End::on(guest), End::on(host));
    let routes = vec![Route::Udp(host.socket)];
    let (out, _) = guest.link(&mut host, routes).await;
    guest.pass_datagram(out, &mut host, b"six").await;
}

#[tokio::test]
async fn a_wrong_key_is_named_and_the_host_hears_of_no_link() {
    let (mut guest, mut host) = (End::new(), End::new());
    guest.dial(PrivateKey::generate().public(), vec![Route::Udp(host.socket)]);
    assert!(matches!(guest.next().await, LinkEvent::DialFailed(_, DialError::WrongKey)));
    let routes = vec![Route::Udp(host.socket)];
    End::new().link(&mut host, routes).await;
}

#[tokio::test(start_paused = true)]
async fn a_dead_address_fails_within_ten_seconds() {
    let (mut guest, (_dead, dead), began) = (End::new(), silent(), Instant::now());
    guest.dial(PrivateKey::generate().public(), vec![dead]);
    assert!(matches!(guest.next().await, LinkEvent::DialFailed(_, DialError::NoAnswer)));
    assert!((3..10).contains(&began.elapsed().as_secs()), "{:?}", began.elapsed());
}

#[tokio::test]
async fn random_packets_get_no_answer_and_disturb_no_link() {
    let (mut guest, mut host, (stranger, _)) = (End::new(), End::new(), silent());
    let routes = vec![Route::Udp(host.socket)];
    let (out, _) = guest.link(&mut host, routes).await;
    for seed in 0..1500 {
        stranger.send_to(&noise(seed, seed as u64), host.socket).unwrap();
        guest.pass_datagram(out, &mut host, b"tick").await;
    }
    stranger.set_nonblocking(true).unwrap();
    assert!(stranger.recv(&mut [0; 2000]).is_err());
}

#[tokio::test]
async fn callers_past_the_limit_are_turned_away_and_older_links_live_on() {
    let (mut guest, mut host, mut stranger) = (End::new(), End::new(), End::new());
    let routes = vec![Route::Udp(host.socket)];
    let (out, _) = guest.link(&mut host, routes.clone()).await;
    for _ in 1..256 {
        stranger.link(&mut host, routes.clone()).await;
    }
    stranger.dial(host.transport.key(), routes);
    let turned_away = async { while !matches!(stranger.next().await, LinkEvent::Down(_)) {} };
    tokio::select! {
        () = turned_away => {}
        _ = host.next() => panic!("the host took a link too many"),
    }
    guest.pass_datagram(out, &mut host, b"still here").await;
}

#[tokio::test]
async fn a_link_survives_the_callers_change_of_port() {
    let (mut guest, mut host) = (End::new(), End::new());
    let (middlebox, address) = Middlebox::before(host.socket).await;
    let (out, back) = guest.link(&mut host, vec![Route::Udp(address)]).await;
    for _ in 0..3 {
        middlebox.change_port.notify_one();
        guest.write(out, Lane::Control, vec![1]);
        let mut event = host.next().await;
        while matches!(event, LinkEvent::Moved(..)) {
            event = host.next().await;
        }
        assert!(matches!(event, LinkEvent::Stream(..)));
        host.write(back, Lane::Control, vec![2]);
        assert!(matches!(guest.next().await, LinkEvent::Stream(..)));
    }
}

#[tokio::test]
async fn a_datagram_costs_at_most_thirty_bytes_of_quic() {
    let (mut guest, mut host) = (End::new(), End::new());
    let (middlebox, address) = Middlebox::before(host.socket).await;
    let (out, back) = guest.link(&mut host, vec![Route::Udp(address)]).await;
    for round in 0..600 {
        if round == 100 {
            middlebox.bytes.store(0, Relaxed);
            middlebox.packets.store(0, Relaxed);
        }
        guest.pass_datagram(out, &mut host, &[0; 20]).await;
        host.pass_datagram(back, &mut guest, &[0; 20]).await;
    }
    let (bytes, packets) = (middlebox.bytes.load(Relaxed), middlebox.packets.load(Relaxed));
    assert!(bytes <= packets * (20 + 30), "{bytes} bytes in {packets} packets");
}
