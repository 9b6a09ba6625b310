//! Runs bare peers on modelled links, jumping from one event to the next.

mod links;
mod stream;

use std::time::Duration;

use instep_sim::{Digest, Game, Tick};

use self::links::{Due, Links, Notice, Packet};
use super::carrier::{Carrier, Log, Machine, Spins, busy_for};
use super::{Network, Node};
use crate::Peer;
use crate::protocol::{Key, Lane, LinkId, MAX_DATAGRAM_BYTES, Route, Time, Transmit};

/// What a socket holds for a process that does not read.
const SOCKET_PACKETS: usize = 256;
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);

/// A datagram or a stream's write on its way out of a peer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outgoing {
    /// Where to.
    pub to: Node,
    /// The stream, or `None` for a datagram.
    pub lane: Option<Lane>,
    /// The payload.
    pub bytes: Vec<u8>,
}

/// What a [tap](super::Lab::tap) does with an [`Outgoing`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Hand it to the network.
    Send,
    /// Lose it for good, even from a stream.
    Drop,
    /// The process dies instead of sending it.
    Crash,
}

type Tap = Box<dyn FnMut(&mut Outgoing) -> Fate>;

pub(super) struct Bare<G: Game> {
    links: Links,
    machines: Vec<Machine>,
    processes: Vec<Option<Process<G>>>,
}

struct Process<G: Game> {
    peer: Peer<G>,
    clock: Clock,
    events: Log<G>,
    /// What fell due while it was frozen or busy.
    inbox: Vec<Due>,
    busy_until: Duration,
    played: Tick,
    /// Its earliest entry in the agenda.
    alarm: Duration,
    spins: Spins,
    tap: Option<Tap>,
}

struct Clock {
    started: Duration,
    rate: f64,
}

impl Clock {
    fn read(&self, now: Duration) -> Time {
        scale(now - self.started, self.rate, 0)
    }

    /// The true time by which it shows `time`, in spite of rounding.
    fn when(&self, time: Time) -> Duration {
        self.started + scale(time, self.rate.recip(), 3)
    }
}

fn scale(time: Duration, factor: f64, spare_nanos: u64) -> Duration {
    if factor == 1.0 {
        return time;
    }
    Duration::from_nanos((time.as_nanos() as u64 as f64 * factor) as u64 + spare_nanos)
}

impl<G: Game> Bare<G> {
    pub fn new(seeds: &[Digest]) -> Self {
        Self {
            links: Links::new(seeds.iter().map(|seed| Key(seed.0)).collect()),
            machines: vec![Machine::default(); seeds.len()],
            processes: seeds.iter().map(|_| None).collect(),
        }
    }

    pub fn tap(&mut self, node: Node, tap: Tap) {
        if let Some(process) = &mut self.processes[node.0] {
            process.tap = Some(tap);
        }
    }

    pub fn inject(&mut self, net: &mut Network, from: Node, outgoing: Outgoing) -> bool {
        let link = self.links.between(from, outgoing.to);
        link.map(|link| put(&mut self.links, net, link, outgoing)).is_some()
    }

    fn step(&mut self, net: &mut Network, node: Node, due: Due) -> Result<(), String> {
        let (now, links, machine) = (net.now(), &mut self.links, &self.machines[node.0]);
        let Some(process) = &mut self.processes[node.0] else { return Ok(()) };
        let woken = matches!(due, Due::Wake);
        if woken && process.alarm != now {
            return Ok(());
        } else if woken {
            process.alarm = Duration::MAX;
        }
        let ready_at = process.busy_until.max(machine.frozen_until);
        if now < ready_at {
            process.defer(due);
            process.set_alarm(links, node, ready_at);
            return Ok(());
        }
        let time = process.clock.read(now);
        let mut told = false;
        let mut tell = |notice: Notice| {
            told = true;
            notify(&mut process.peer, time, notice);
        };
        process.inbox.drain(..).for_each(|due| links.handle(net, due, &mut tell));
        links.handle(net, due, &mut tell);
        if process.peer.is_closed() && !told && !woken {
            return Ok(());
        }
        // An update that the peer has not asked for would hide a deadline that it forgot.
        if told || process.peer.deadline() <= time {
            process.update(now, time, machine.tick_cost);
        }
        if process.flush(links, net, node)? == Fate::Crash {
            self.kill(node);
            return Ok(());
        }
        if process.peer.is_closed() {
            links.close_all(net, node);
            return Ok(());
        }
        let deadline = process.clock.when(process.peer.deadline().min(time + LONGEST_SLEEP));
        process.set_alarm(links, node, deadline.max(now));
        if woken { process.spins.count(time, &process.peer) } else { Ok(()) }
    }
}

fn notify<G: Game>(peer: &mut Peer<G>, now: Time, notice: Notice) {
    match notice {
        Notice::Up { link, key, dialled, seen_at } => {
            peer.link_up(now, link, key, dialled, Some(Route::Udp(seen_at)));
        }
        Notice::Moved(..) => {}
        Notice::Down(link) => peer.link_down(now, link),
        Notice::DialFailed(key, error) => peer.dial_failed(now, key, error),
        Notice::Datagram(link, bytes) => peer.datagram(now, link, bytes),
        Notice::Stream(link, lane, bytes) => peer.stream_data(now, link, lane, bytes),
    }
}

impl<G: Game> Process<G> {
    fn defer(&mut self, due: Due) {
        let lost = match due {
            Due::Arrive(_, Packet::Datagram(_)) => self.inbox.len() >= SOCKET_PACKETS,
            Due::Wake => true,
            _ => false,
        };
        if !lost {
            self.inbox.push(due);
        }
    }

    fn set_alarm(&mut self, links: &mut Links, node: Node, at: Duration) {
        if at < self.alarm {
            self.alarm = at;
            links.agenda.add(at, (node, Due::Wake));
        }
    }

    fn update(&mut self, now: Duration, time: Time, tick_cost: Duration) {
        self.peer.update(time);
        while let Some(event) = self.peer.poll_event() {
            self.events.push((now, event));
        }
        self.busy_until = now + busy_for(&self.peer, &mut self.played, tick_cost);
    }

    fn flush(&mut self, links: &mut Links, net: &mut Network, node: Node) -> Result<Fate, String> {
        while let Some(transmit) = self.peer.poll_transmit() {
            let (link, lane, bytes) = match transmit {
                Transmit::Datagram { bytes, .. } if bytes.len() > MAX_DATAGRAM_BYTES => {
                    return Err(format!("sent a datagram of {} bytes", bytes.len()));
                }
                Transmit::Datagram { link, bytes } if self.tap.is_none() => {
                    links.datagram(net, link, bytes);
                    continue;
                }
                Transmit::Datagram { link, bytes } => (link, None, bytes.to_vec()),
                Transmit::Stream { link, lane, bytes } => (link, Some(lane), bytes),
                Transmit::Dial(address) => {
                    links.dial(net, node, &address);
                    continue;
                }
                Transmit::Close(link) => {
                    links.close(net, link);
                    continue;
                }
            };
            let mut outgoing = Outgoing { to: links.far_node(link), lane, bytes };
            match self.tap.as_mut().map_or(Fate::Send, |tap| tap(&mut outgoing)) {
                Fate::Send => put(links, net, link, outgoing),
                Fate::Drop => {}
                Fate::Crash => return Ok(Fate::Crash),
            }
        }
        Ok(Fate::Send)
    }
}

fn put(links: &mut Links, net: &mut Network, link: LinkId, outgoing: Outgoing) {
    match outgoing.lane {
        None => links.datagram(net, link, &outgoing.bytes),
        Some(lane) => links.stream(net, link, lane, &outgoing.bytes),
    }
}

impl<G: Game> Carrier<G> for Bare<G> {
    fn key(&self, node: Node) -> Key {
        self.links.keys[node.0]
    }

    fn machine(&mut self, node: Node, change: &mut dyn FnMut(&mut Machine)) {
        change(&mut self.machines[node.0]);
    }

    fn launch(&mut self, net: &Network, node: Node, peer: Peer<G>) {
        let process = self.processes[node.0].insert(Process {
            peer,
            clock: Clock { started: net.now(), rate: self.machines[node.0].clock_rate },
            events: Vec::new(),
            inbox: Vec::new(),
            busy_until: Duration::ZERO,
            played: Tick::ZERO,
            alarm: Duration::MAX,
            spins: Spins::default(),
            tap: None,
        });
        self.links.listening[node.0] = true;
        process.set_alarm(&mut self.links, node, net.now());
    }

    fn kill(&mut self, node: Node) {
        self.processes[node.0] = None;
        self.links.kill(node);
    }

    fn read(&self, node: Node, look: &mut dyn FnMut(&Peer<G>)) {
        self.processes[node.0].iter().for_each(|process| look(&process.peer));
    }

    fn steer(&mut self, net: &Network, node: Node, change: &mut dyn FnMut(&mut Peer<G>)) {
        if let Some(process) = &mut self.processes[node.0] {
            change(&mut process.peer);
            process.set_alarm(&mut self.links, node, net.now());
        }
    }

    fn take_events(&mut self, node: Node, log: &mut Log<G>) {
        self.processes[node.0].iter_mut().for_each(|process| log.append(&mut process.events));
    }

    fn run_until(&mut self, net: &mut Network, until: Duration) -> Result<(), String> {
        while let Some((at, (node, due))) = self.links.agenda.take_due(until) {
            net.advance(at);
            self.step(net, node, due).map_err(|why| format!("{node} {why}"))?;
        }
        net.advance(until);
        Ok(())
    }

    fn as_bare(&mut self) -> Option<&mut Self> {
        Some(self)
    }
}
