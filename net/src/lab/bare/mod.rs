//! Runs bare peers on modelled links, jumping from one event to the next.

mod links;
mod stream;

use std::time::Duration;

use instep_sim::Digest;

use self::links::{Due, Links, Notice, Packet};
use super::carrier::{Carrier, Spins};
use super::machine::{Log, Machine};
use super::{Network, Node};
use crate::protocol::{Key, Lane, LinkId, MAX_DATAGRAM_BYTES, Peer, Route, Time, Transmit};
use crate::transport::{LinkEvent, SharedPeer};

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

pub(super) struct Bare {
    links: Links,
    endpoints: Vec<Option<(SharedPeer, Endpoint)>>,
}

/// The network side of a process.
struct Endpoint {
    clock: Clock,
    /// What fell due while it was frozen.
    inbox: Vec<Due>,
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

impl Bare {
    pub fn new(seeds: &[Digest]) -> Self {
        Self {
            links: Links::new(seeds.iter().map(|seed| Key(seed.0)).collect()),
            endpoints: seeds.iter().map(|_| None).collect(),
        }
    }

    pub fn tap(&mut self, node: Node, tap: Tap) {
        if let Some((_, endpoint)) = &mut self.endpoints[node.0] {
            endpoint.tap = Some(tap);
        }
    }

    pub fn inject(&mut self, net: &mut Network, from: Node, outgoing: Outgoing) -> bool {
        let link = self.links.between(from, outgoing.to);
        link.map(|link| put(&mut self.links, net, link, outgoing)).is_some()
    }

    fn step(
        &mut self,
        net: &mut Network,
        machine: &mut Machine,
        log: &mut Log,
        node: Node,
        due: Due,
    ) -> Result<Fate, String> {
        let (now, links) = (net.now(), &mut self.links);
        let Some((shared, endpoint)) = &mut self.endpoints[node.0] else { return Ok(Fate::Send) };
        let woken = matches!(due, Due::Wake);
        if woken && endpoint.alarm != now {
            return Ok(Fate::Send);
        } else if woken {
            endpoint.alarm = Duration::MAX;
        }
        if now < machine.frozen_until {
            endpoint.defer(due);
            endpoint.set_alarm(links, node, machine.frozen_until);
            return Ok(Fate::Send);
        }
        let (time, mut peer, mut told) = (endpoint.clock.read(now), shared.lock(), false);
        let mut tell = |notice: Notice| {
            told = true;
            peer.handle(time, link_event(notice));
        };
        endpoint.inbox.drain(..).for_each(|due| links.handle(net, due, &mut tell));
        links.handle(net, due, &mut tell);
        if !told && !woken {
            return Ok(Fate::Send);
        }
        // An update that the peer has not asked for would hide a deadline that it forgot.
        if told || peer.deadline() <= time {
            peer.update(time);
        }
        machine.attend(&mut peer, now, time, log);
        if machine.can_work(now) {
            drop(peer);
            machine.work(now, time, log)?;
            peer = shared.lock();
            machine.attend(&mut peer, now, time, log);
        }
        let fate = endpoint.flush(&mut peer, links, net, node)?;
        let mut alarm = machine.alarm().unwrap_or(Duration::MAX);
        if peer.is_closed() {
            links.close_all(net, node);
        } else {
            alarm = alarm.min(endpoint.clock.when(peer.deadline().min(time + LONGEST_SLEEP)));
        }
        endpoint.set_alarm(links, node, alarm.max(now));
        if woken {
            endpoint.spins.count(time, &peer)?;
        }
        Ok(fate)
    }
}

fn link_event(notice: Notice<'_>) -> LinkEvent<&[u8]> {
    match notice {
        Notice::Up { link, key, dialled, seen_at } => {
            LinkEvent::Up { link, key, dialled, seen_at: Some(Route::Udp(seen_at)) }
        }
        Notice::Moved(link, to) => LinkEvent::Moved(link, Route::Udp(to)),
        Notice::Down(link) => LinkEvent::Down(link),
        Notice::DialFailed(key, error) => LinkEvent::DialFailed(key, error),
        Notice::Datagram(link, bytes) => LinkEvent::Datagram(link, bytes),
        Notice::Stream(link, lane, bytes) => LinkEvent::Stream(link, lane, bytes),
    }
}

impl Endpoint {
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

    fn flush(
        &mut self,
        peer: &mut Peer,
        links: &mut Links,
        net: &mut Network,
        node: Node,
    ) -> Result<Fate, String> {
        while let Some(transmit) = peer.poll_transmit() {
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

impl Carrier for Bare {
    fn key(&self, node: Node) -> Key {
        self.links.keys[node.0]
    }

    fn launch(&mut self, net: &Network, node: Node, peer: SharedPeer, clock_rate: f64) {
        let endpoint = Endpoint {
            clock: Clock { started: net.now(), rate: clock_rate },
            inbox: Vec::new(),
            alarm: Duration::MAX,
            spins: Spins::default(),
            tap: None,
        };
        self.endpoints[node.0] = Some((peer, endpoint));
        self.links.listening[node.0] = true;
        self.wake(net, node);
    }

    fn kill(&mut self, node: Node) {
        self.endpoints[node.0] = None;
        self.links.kill(node);
    }

    fn wake(&mut self, net: &Network, node: Node) {
        if let Some((_, endpoint)) = &mut self.endpoints[node.0] {
            endpoint.set_alarm(&mut self.links, node, net.now());
        }
    }

    fn run_until(
        &mut self,
        net: &mut Network,
        machines: &mut [Machine],
        log: &mut Log,
        until: Duration,
    ) -> Result<(), String> {
        while let Some((at, (node, due))) = self.links.agenda.take_due(until) {
            net.advance(at);
            let fate = self.step(net, &mut machines[node.0], log, node, due);
            if fate.map_err(|why| format!("{node} {why}"))? == Fate::Crash {
                self.kill(node);
                machines[node.0].kill(at);
            }
        }
        net.advance(until);
        Ok(())
    }

    fn as_bare(&mut self) -> Option<&mut Self> {
        Some(self)
    }
}
