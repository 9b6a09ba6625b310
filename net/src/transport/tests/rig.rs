//! Transports on real quinn, joined by the lab's network on tokio's paused clock.

use std::future::poll_fn;
use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use quinn::udp::{self, RecvMeta};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::lab::{Network, Node, Profile};
use crate::quic::on_abstract_socket;
use crate::quic::plain::AlwaysWritable;
use crate::transport::{Address, Lane, LinkEvent, LinkId, PrivateKey, Route, Transmit, Transport};

pub const HOST: Node = Node(0);
pub const TICK: Duration = Duration::from_nanos(16_666_667);

type Packet = (SocketAddr, Vec<u8>);

struct Wire {
    origin: Instant,
    network: Network,
    /// The way into the socket of each node.
    sockets: Vec<Option<UnboundedSender<Packet>>>,
}

struct Socket {
    node: Node,
    wire: Arc<Mutex<Wire>>,
    inbox: Mutex<UnboundedReceiver<Packet>>,
}

impl std::fmt::Debug for Socket {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.node.fmt(f)
    }
}

impl AsyncUdpSocket for Socket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(AlwaysWritable)
    }

    fn try_send(&self, transmit: &udp::Transmit<'_>) -> io::Result<()> {
        let Wire { origin, network, sockets } = &mut *self.wire.lock();
        network.advance(origin.elapsed());
        let to = network.nodes().find(|&node| network.address(node) == transmit.destination);
        // The socket of a process that was killed sends no goodbye.
        let Some(to) = to.filter(|_| !self.inbox.lock().is_closed()) else { return Ok(()) };
        for at in network.carry(self.node, to, transmit.contents.len()).into_iter().flatten() {
            let packet = (network.address(self.node), transmit.contents.to_vec());
            let (at, socket) = (*origin + at, sockets[to.0].clone());
            tokio::spawn(async move {
                sleep_until(at).await;
                socket.map(|socket| socket.send(packet))
            });
        }
        Ok(())
    }

    fn poll_recv(
        &self,
        cx: &mut Context<'_>,
        buffers: &mut [IoSliceMut<'_>],
        meta: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let Some((addr, bytes)) = ready!(self.inbox.lock().poll_recv(cx)) else {
            return Poll::Pending;
        };
        buffers[0][..bytes.len()].copy_from_slice(&bytes);
        meta[0] = RecvMeta { addr, len: bytes.len(), stride: bytes.len(), ..RecvMeta::default() };
        Poll::Ready(Ok(1))
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.wire.lock().network.address(self.node))
    }
}

/// A guest, and its link with the host.
#[derive(Default)]
pub struct Guest {
    /// The host's name for the link.
    pub down: Option<LinkId>,
    /// The guest's name for it.
    pub up: Option<LinkId>,
    /// It and the host send each other a datagram every tick.
    pub plays: bool,
    /// How long each of the host's datagrams took.
    pub trips: Vec<Duration>,
    /// The bytes of both lanes that it has got.
    pub received: usize,
    /// How often the control lane has brought something.
    pub messages: usize,
    /// Where the host was told that it has moved.
    pub moves: Vec<Route>,
}

pub struct Rig {
    wire: Arc<Mutex<Wire>>,
    origin: Instant,
    next_tick: Instant,
    launches: u8,
    ends: Vec<Box<dyn Transport>>,
    sockets: Vec<Arc<Socket>>,
    /// By node. The host's entry is unused.
    pub guests: Vec<Guest>,
}

impl Rig {
    pub fn new(seed: u64, guests: usize, profile: Profile) -> Self {
        let (origin, network) = (Instant::now(), Network::new(seed, guests + 1, profile));
        let wire = Arc::new(Mutex::new(Wire { origin, network, sockets: vec![None; guests + 1] }));
        let guests: Vec<_> = (0..=guests).map(|_| Guest::default()).collect();
        let (ends, sockets) = (Vec::new(), Vec::new());
        let mut rig = Self { wire, origin, next_tick: origin, launches: 0, ends, sockets, guests };
        (rig.ends, rig.sockets) = (0..rig.guests.len()).map(|node| rig.launch(Node(node))).unzip();
        rig
    }

    fn launch(&mut self, node: Node) -> (Box<dyn Transport>, Arc<Socket>) {
        let (way_in, inbox) = unbounded_channel();
        self.wire.lock().sockets[node.0] = Some(way_in);
        self.launches += 1;
        let socket = Arc::new(Socket { node, wire: self.wire.clone(), inbox: Mutex::new(inbox) });
        let key = PrivateKey([node.0 as u8; 32]);
        let end = on_abstract_socket(socket.clone(), Vec::new(), &key, [self.launches; 32]);
        (Box::new(end.unwrap()), socket)
    }

    /// Nothing leaves the host's process any more, and nothing reaches it.
    pub fn kill_host(&mut self) {
        self.sockets[0].inbox.lock().close();
    }

    /// Starts the host again, on its old port and with its old key.
    pub fn restart_host(&mut self) {
        (self.ends[0], self.sockets[0]) = self.launch(HOST);
    }

    pub fn network(&self) -> MappedMutexGuard<'_, Network> {
        let mut network = MutexGuard::map(self.wire.lock(), |wire| &mut wire.network);
        network.advance(self.origin.elapsed());
        network
    }

    pub fn dial(&mut self, guest: usize) {
        let routes = vec![Route::Udp(self.network().address(HOST))];
        let host = Address { key: self.ends[0].key(), routes };
        (self.guests[guest].up, self.guests[guest].down) = (None, None);
        self.ends[guest].transmit(Transmit::Dial(host));
    }

    /// Runs until the host has a link with `guest`.
    pub async fn linked(&mut self, guest: usize) {
        let began = Instant::now();
        while self.guests[guest].down.is_none() {
            assert!(began.elapsed().as_secs() < 8, "guest {guest} got no link");
            self.run(TICK).await;
        }
    }

    /// Links a guest that plays.
    pub async fn seat(&mut self, guest: usize) {
        self.dial(guest);
        self.linked(guest).await;
        self.guests[guest].plays = true;
    }

    pub fn write(&mut self, guest: usize, lane: Lane, length: usize) {
        let link = self.guests[guest].down.expect("a link");
        self.ends[0].transmit(Transmit::Stream { link, lane, bytes: vec![0; length] });
    }

    pub async fn run(&mut self, time: Duration) {
        let until = Instant::now() + time;
        while Instant::now() < until {
            if self.next_tick <= Instant::now() {
                self.next_tick += TICK;
                self.tick();
            }
            let next = poll_fn(|cx| {
                let mut events = self.ends.iter_mut().map(|end| end.poll_event(cx)).enumerate();
                let ready = events.find(|(_, event)| event.is_ready());
                ready.map_or(Poll::Pending, |(node, event)| event.map(|event| (node, event)))
            });
            if let Ok((node, event)) = timeout_at(until.min(self.next_tick), next).await {
                self.note(node, event);
            }
        }
    }

    /// With its headers, a datagram of 16 bytes a tick is about 35 kbit/s.
    fn tick(&mut self) {
        let bytes = &self.origin.elapsed().as_micros().to_le_bytes();
        for (node, guest) in self.guests.iter().enumerate().filter(|(_, guest)| guest.plays) {
            for (from, link) in [(0, guest.down), (node, guest.up)] {
                link.inspect(|&link| self.ends[from].transmit(Transmit::Datagram { link, bytes }));
            }
        }
    }

    fn note(&mut self, node: usize, event: LinkEvent) {
        match (node, event) {
            (0, LinkEvent::Up { link, key, .. }) => {
                let guest = self.ends.iter().position(|end| end.key() == key).unwrap();
                self.guests[guest].down = Some(link);
            }
            (0, LinkEvent::Moved(link, to)) => {
                let guest = self.guests.iter_mut().find(|guest| guest.down == Some(link));
                guest.unwrap().moves.push(to);
            }
            (0, _) => {}
            (_, LinkEvent::Up { link, .. }) => self.guests[node].up = Some(link),
            (_, LinkEvent::Stream(_, lane, bytes)) => {
                self.guests[node].received += bytes.len();
                self.guests[node].messages += usize::from(lane == Lane::Control);
            }
            (_, LinkEvent::Datagram(_, bytes)) => {
                let sent = u128::from_le_bytes(bytes[..].try_into().unwrap());
                let trip = self.origin.elapsed() - Duration::from_micros(sent as u64);
                self.guests[node].trips.push(trip);
            }
            _ => {}
        }
    }
}
