//! Runs the real driver and real quinn, on sockets in memory and tokio's paused clock.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use instep_sim::{Digest, Game, Tick};
use parking_lot::Mutex;
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use super::agenda::Agenda;
use super::carrier::{Carrier, Log, Machine, Spins, busy_for};
use super::{Network, Node};
use crate::Peer;
use crate::protocol::{Key, Route};
use crate::quic::on_abstract_socket;
use crate::transport::{Clock, PrivateKey, SharedPeer, drive};

pub(super) struct Quic<G: Game> {
    runtime: Runtime,
    origin: Instant,
    seeds: Vec<Digest>,
    launches: u64,
    machines: Vec<Arc<Mutex<Machine>>>,
    processes: Vec<Option<Process<G>>>,
    outbox: (UnboundedSender<Packet>, UnboundedReceiver<Packet>),
    in_flight: Agenda<Packet>,
}

struct Process<G: Game> {
    peer: SharedPeer<G>,
    socket: Arc<Socket>,
    events: Arc<Mutex<Log<G>>>,
    task: Option<JoinHandle<()>>,
}

#[derive(Clone, Debug)]
struct Packet {
    from: SocketAddr,
    to: SocketAddr,
    bytes: Vec<u8>,
}

impl<G: Game> Quic<G> {
    pub fn new(seeds: &[Digest]) -> Self {
        let runtime = Builder::new_current_thread().enable_time().start_paused(true).build();
        let runtime = runtime.expect("a runtime without I/O needs nothing of the system");
        Self {
            origin: runtime.block_on(async { Instant::now() }),
            runtime,
            seeds: seeds.to_vec(),
            launches: 0,
            machines: seeds.iter().map(|_| Arc::default()).collect(),
            processes: seeds.iter().map(|_| None).collect(),
            outbox: unbounded_channel(),
            in_flight: Agenda::new(),
        }
    }
}

impl<G: Game> Carrier<G> for Quic<G> {
    fn key(&self, node: Node) -> Key {
        PrivateKey(self.seeds[node.0].0).public()
    }

    fn machine(&mut self, node: Node, change: &mut dyn FnMut(&mut Machine)) {
        change(&mut self.machines[node.0].lock());
    }

    fn launch(&mut self, net: &Network, node: Node, peer: Peer<G>) {
        let _inside = self.runtime.enter();
        let (address, outbox) = (net.address(node), self.outbox.0.clone());
        let socket = Arc::new(Socket { address, outbox, inbox: Mutex::default() });
        self.launches += 1;
        let seed = self.seeds[node.0].chained(Digest::of(&self.launches.to_le_bytes()));
        let (routes, key) = (vec![Route::Udp(address)], PrivateKey(self.seeds[node.0].0));
        let transport = on_abstract_socket(socket.clone(), routes, &key, seed.0);
        let mut transport = transport.expect("a socket in memory does not fail");

        let (machine, origin) = (self.machines[node.0].clone(), self.origin);
        let clock = Clock::drifting(machine.lock().clock_rate);
        let (peer, events) = (SharedPeer::new(peer, clock), Arc::new(Mutex::new(Vec::new())));
        let (driven, log) = (peer.clone(), events.clone());
        let task = self.runtime.spawn(async move {
            let busy_until = Mutex::new(Duration::ZERO);
            let (mut spins, mut played) = (Spins::default(), Tick::ZERO);
            let after_update = |peer: &mut Peer<G>| {
                let now = origin.elapsed();
                log.lock().extend(std::iter::from_fn(|| Some((now, peer.poll_event()?))));
                *busy_until.lock() = now + busy_for(peer, &mut played, machine.lock().tick_cost);
                if peer.deadline() <= clock.now() {
                    // Virtual time would stand still for ever, so only unwinding gets out.
                    spins.count(clock.now(), peer).unwrap_or_else(|why| panic!("{node} {why}"));
                }
            };
            let ready_at = || origin + machine.lock().frozen_until.max(*busy_until.lock());
            held_back(drive(driven, &mut transport, after_update), ready_at).await;
        });
        self.processes[node.0] = Some(Process { peer, socket, events, task: Some(task) });
    }

    fn kill(&mut self, node: Node) {
        if let Some(process) = self.processes[node.0].take() {
            process.socket.inbox.lock().dead = true;
            process.task.iter().for_each(JoinHandle::abort);
        }
    }

    fn read(&self, node: Node, look: &mut dyn FnMut(&Peer<G>)) {
        let _inside = self.runtime.enter();
        self.processes[node.0].iter().for_each(|process| process.peer.read(|peer, _| look(peer)));
    }

    fn steer(&mut self, _: &Network, node: Node, change: &mut dyn FnMut(&mut Peer<G>)) {
        let _inside = self.runtime.enter();
        self.processes[node.0]
            .iter()
            .for_each(|process| process.peer.steer(|peer, _| change(peer)));
    }

    fn take_events(&mut self, node: Node, log: &mut Log<G>) {
        self.processes[node.0].iter().for_each(|process| log.append(&mut process.events.lock()));
    }

    fn run_until(&mut self, net: &mut Network, until: Duration) -> Result<(), String> {
        let Self { runtime, origin, machines, processes, outbox, in_flight, .. } = self;
        let frozen_until = |node: Node| machines[node.0].lock().frozen_until;
        runtime.block_on(async {
            while net.now() < until {
                let next = in_flight.next().map_or(until, |next| next.min(until));
                let sent = tokio::select! {
                    biased;
                    sent = outbox.1.recv() => sent,
                    () = sleep_until(*origin + next) => None,
                };
                net.advance(origin.elapsed());
                if let Some(mut packet) = sent
                    && let (Some(from), Some(to)) = (net.owner(packet.from), net.owner(packet.to))
                    && frozen_until(from) <= net.now()
                {
                    packet.from = net.address(from);
                    for at in net.carry(from, to, packet.bytes.len()).into_iter().flatten() {
                        in_flight.add(at, packet.clone());
                    }
                }
                while let Some((_, packet)) = in_flight.take_due(net.now()) {
                    let Some(to) = net.owner(packet.to) else { continue };
                    match &processes[to.0] {
                        _ if frozen_until(to) > net.now() => {
                            in_flight.add(frozen_until(to), packet)
                        }
                        Some(process) if net.address(to) == packet.to => process.socket.put(packet),
                        _ => {}
                    }
                }
            }
            for process in processes.iter_mut().flatten() {
                if let Some(task) = process.task.take_if(|task| task.is_finished()) {
                    task.await
                        .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
                }
            }
        });
        Ok(())
    }
}

/// Runs `work`, but never before `ready_at`.
async fn held_back(work: impl Future<Output = ()>, ready_at: impl Fn() -> Instant) {
    let (mut work, mut hold) = (pin!(work), pin!(sleep_until(ready_at())));
    poll_fn(|cx| {
        if Instant::now() < ready_at() {
            hold.as_mut().reset(ready_at());
            ready!(hold.as_mut().poll(cx));
        }
        work.as_mut().poll(cx)
    })
    .await;
}

#[derive(Debug)]
struct Socket {
    address: SocketAddr,
    outbox: UnboundedSender<Packet>,
    inbox: Mutex<Inbox>,
}

#[derive(Debug, Default)]
struct Inbox {
    packets: VecDeque<Packet>,
    reader: Option<Waker>,
    /// A crashed process says no goodbye, though quinn tries to as its tasks are dropped.
    dead: bool,
}

impl Socket {
    const PACKETS: usize = 1024;

    fn put(&self, packet: Packet) {
        let mut inbox = self.inbox.lock();
        if inbox.packets.len() < Self::PACKETS {
            inbox.packets.push_back(packet);
        }
        inbox.reader.take().into_iter().for_each(Waker::wake);
    }
}

impl AsyncUdpSocket for Socket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(AlwaysWritable)
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        if !self.inbox.lock().dead {
            let (to, bytes) = (transmit.destination, transmit.contents.to_vec());
            // This fails only while the lab is being dropped.
            let _ = self.outbox.send(Packet { from: self.address, to, bytes });
        }
        Ok(())
    }

    fn poll_recv(
        &self,
        cx: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        meta: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let mut inbox = self.inbox.lock();
        let Some(Packet { from, bytes, .. }) = inbox.packets.pop_front() else {
            inbox.reader = Some(cx.waker().clone());
            return Poll::Pending;
        };
        let len = bytes.len().min(buffers[0].len());
        buffers[0][..len].copy_from_slice(&bytes[..len]);
        meta[0] = RecvMeta { addr: from, len, stride: len, ..RecvMeta::default() };
        Poll::Ready(Ok(1))
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}

#[derive(Debug)]
struct AlwaysWritable;

impl UdpPoller for AlwaysWritable {
    fn poll_writable(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
