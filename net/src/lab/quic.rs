//! Runs the real driver and real quinn, on sockets in memory and tokio's paused clock.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use instep_sim::Digest;
use parking_lot::Mutex;
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use super::agenda::Agenda;
use super::carrier::{Carrier, Spins};
use super::machine::{Log, Machine};
use super::{Network, Node};
use crate::protocol::{Key, Peer, Route};
use crate::quic::on_abstract_socket;
use crate::transport::{Clock, PrivateKey, SharedPeer, drive};

pub(super) struct Quic {
    runtime: Runtime,
    origin: Instant,
    seeds: Vec<Digest>,
    launches: u64,
    endpoints: Vec<Option<Endpoint>>,
    outbox: (UnboundedSender<Signal>, UnboundedReceiver<Signal>),
    in_flight: Agenda<Packet>,
}

/// The network side of a process. Its game side need not be `Send`, and so runs outside any task.
struct Endpoint {
    peer: SharedPeer,
    clock: Clock,
    socket: Arc<Socket>,
    frozen_until: Arc<Mutex<Duration>>,
    task: Option<JoinHandle<()>>,
}

#[derive(Debug)]
enum Signal {
    Sent(Packet),
    Updated(Node),
}

#[derive(Clone, Debug)]
struct Packet {
    from: SocketAddr,
    to: SocketAddr,
    bytes: Vec<u8>,
}

impl Quic {
    pub fn new(seeds: &[Digest]) -> Self {
        let runtime = Builder::new_current_thread().enable_time().start_paused(true).build();
        let runtime = runtime.expect("a runtime without I/O needs nothing of the system");
        Self {
            origin: runtime.block_on(async { Instant::now() }),
            runtime,
            seeds: seeds.to_vec(),
            launches: 0,
            endpoints: seeds.iter().map(|_| None).collect(),
            outbox: unbounded_channel(),
            in_flight: Agenda::new(),
        }
    }
}

impl Endpoint {
    fn serve(&self, machine: &mut Machine, now: Duration, log: &mut Log) -> Result<(), String> {
        let time = self.clock.now();
        machine.attend(&mut self.peer.lock(), now, time, log);
        if machine.can_work(now) {
            machine.work(now, time, log)?;
            machine.attend(&mut self.peer.lock(), now, time, log);
        }
        Ok(())
    }
}

impl Carrier for Quic {
    fn key(&self, node: Node) -> Key {
        PrivateKey(self.seeds[node.0].0).public()
    }

    fn launch(&mut self, net: &Network, node: Node, peer: SharedPeer, clock_rate: f64) {
        let _inside = self.runtime.enter();
        let (address, outbox) = (net.address(node), self.outbox.0.clone());
        let socket = Arc::new(Socket { address, outbox: outbox.clone(), inbox: Mutex::default() });
        self.launches += 1;
        let seed = self.seeds[node.0].chained(Digest::of(&self.launches.to_le_bytes()));
        let (routes, key) = (vec![Route::Udp(address)], PrivateKey(self.seeds[node.0].0));
        let transport = on_abstract_socket(socket.clone(), routes, &key, seed.0);
        let mut transport = transport.expect("a socket in memory does not fail");

        let (clock, frozen_until) =
            (Clock::drifting(clock_rate), Arc::<Mutex<Duration>>::default());
        let (driven, frozen, origin) = (peer.clone(), frozen_until.clone(), self.origin);
        let task = self.runtime.spawn(async move {
            let mut spins = Spins::default();
            let after_update = |peer: &mut Peer| {
                // This fails only while the lab is being dropped.
                let _ = outbox.send(Signal::Updated(node));
                // Virtual time would stand still for ever, so only unwinding gets out.
                spins.count(clock.now(), peer).unwrap_or_else(|why| panic!("{node} {why}"));
            };
            let ready_at = || origin + *frozen.lock();
            held_back(drive(driven, clock, &mut transport, after_update), ready_at).await;
        });
        self.endpoints[node.0] =
            Some(Endpoint { peer, clock, socket, frozen_until, task: Some(task) });
    }

    fn kill(&mut self, node: Node) {
        if let Some(endpoint) = self.endpoints[node.0].take() {
            endpoint.socket.inbox.lock().dead = true;
            endpoint.task.iter().for_each(JoinHandle::abort);
        }
    }

    fn wake(&mut self, _: &Network, node: Node) {
        // The peer's lock wakes its driver, so this is only for the game side.
        let _ = self.outbox.0.send(Signal::Updated(node));
    }

    fn run_until(
        &mut self,
        net: &mut Network,
        machines: &mut [Machine],
        log: &mut Log,
        until: Duration,
    ) -> Result<(), String> {
        let Self { runtime, origin, endpoints, outbox, in_flight, .. } = self;
        for (endpoint, machine) in endpoints.iter().zip(&*machines) {
            endpoint.iter().for_each(|it| *it.frozen_until.lock() = machine.frozen_until);
        }
        runtime.block_on(async {
            while net.now() < until {
                let alarms = machines.iter().zip(net.nodes());
                let alarm = alarms.filter_map(|(it, node)| Some((it.alarm()?, node))).min();
                let next = [in_flight.next(), alarm.map(|(at, _)| at)].into_iter().flatten();
                let signal = tokio::select! {
                    biased;
                    signal = outbox.1.recv() => signal,
                    () = sleep_until(*origin + next.fold(until, Duration::min)) => None,
                };
                net.advance(origin.elapsed());
                let now = net.now();
                let due = match signal {
                    Some(Signal::Sent(packet)) => {
                        send(net, machines, in_flight, packet);
                        None
                    }
                    Some(Signal::Updated(node)) => Some(node),
                    None => alarm.filter(|(at, _)| *at <= now).map(|(_, node)| node),
                };
                if let Some(node) = due.filter(|node| machines[node.0].frozen_until <= now)
                    && let Some(endpoint) = &endpoints[node.0]
                {
                    let served = endpoint.serve(&mut machines[node.0], now, log);
                    served.map_err(|why| format!("{node} {why}"))?;
                }
                while let Some((_, packet)) = in_flight.take_due(now) {
                    let Some(to) = net.owner(packet.to) else { continue };
                    match (machines[to.0].frozen_until, &endpoints[to.0]) {
                        (thaw, _) if thaw > now => in_flight.add(thaw, packet),
                        (_, Some(far)) if net.address(to) == packet.to => far.socket.put(packet),
                        _ => {}
                    }
                }
            }
            for endpoint in endpoints.iter_mut().flatten() {
                if let Some(task) = endpoint.task.take_if(|task| task.is_finished()) {
                    task.await
                        .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
                }
            }
            Ok(())
        })
    }
}

fn send(
    net: &mut Network,
    machines: &[Machine],
    in_flight: &mut Agenda<Packet>,
    mut packet: Packet,
) {
    if let (Some(from), Some(to)) = (net.owner(packet.from), net.owner(packet.to))
        && machines[from.0].frozen_until <= net.now()
    {
        packet.from = net.address(from);
        for at in net.carry(from, to, packet.bytes.len()).into_iter().flatten() {
            in_flight.add(at, packet.clone());
        }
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
    outbox: UnboundedSender<Signal>,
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
            let _ = self.outbox.send(Signal::Sent(Packet { from: self.address, to, bytes }));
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
