//! A model of QUIC connections: handshakes, datagrams, ordered streams, keep-alives and timeouts.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use crate::lab::agenda::Agenda;
use crate::lab::{Network, Node};
use crate::protocol::{Address, DialError, Key, Lane, LinkId, Route};

/// A link that has been silent for so long is closed.
const IDLE: Duration = Duration::from_secs(5);
const DIAL_TIMEOUT: Duration = Duration::from_secs(8);
const KEEP_ALIVE: Duration = Duration::from_millis(500);
/// How long a closed link goes on delivering what was queued.
const LINGER: Duration = Duration::from_secs(2);
const SEGMENT_BYTES: usize = 1200;
/// Each stream gets about 10 Mbit/s.
const STREAM_BYTE_TIME: Duration = Duration::from_nanos(800);
/// QUIC's short header, frame header and authentication tag.
const OVERHEAD_BYTES: usize = 33;
const LANES: [Lane; 2] = [Lane::Control, Lane::Bulk];

/// One end of one link: twice the link's number, plus 1 for the end that was dialled.
#[derive(Clone, Copy)]
pub(super) struct EndId(usize);

impl EndId {
    fn of(link: LinkId) -> Self {
        Self(link.0 as usize)
    }

    fn link(self) -> LinkId {
        LinkId(self.0 as u64)
    }

    fn far(self) -> Self {
        Self(self.0 ^ 1)
    }

    fn dialled(self) -> bool {
        self.0 & 1 == 0
    }
}

#[derive(Clone)]
pub(super) enum Packet {
    Hello,
    Welcome(Key),
    Ping,
    Datagram(Vec<u8>),
    Segment {
        lane: usize,
        number: u32,
        bytes: Vec<u8>,
    },
    /// Takes effect after so many segments of each lane.
    Close([u32; 2]),
}

/// Something that falls due at one node.
pub(super) enum Due {
    Arrive(EndId, Packet),
    /// A packet that is sent until it gets through, and how often it has been.
    Send(EndId, Packet, u32),
    Watch(EndId),
    /// The peer's own deadline, or the end of a freeze.
    Wake,
}

/// What a peer is told.
pub(super) enum Notice<'a> {
    Up { link: LinkId, key: Key, dialled: bool, seen_at: SocketAddr },
    Down(LinkId),
    DialFailed(Key, DialError),
    Datagram(LinkId, &'a [u8]),
    Stream(LinkId, Lane, &'a [u8]),
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unaware,
    Shaking,
    Open,
    Closing,
    Gone,
}

struct End {
    node: Node,
    state: State,
    /// The key that the far end must have.
    far_key: Key,
    /// A dialled end is cut off when its port changes: only a QUIC client can move.
    fixed_at: Option<SocketAddr>,
    heard: Duration,
    spoke: Duration,
    streams: [Stream; 2],
    closes_after: Option<[u32; 2]>,
}

#[derive(Default)]
struct Stream {
    sent: u32,
    free_at: Duration,
    delivered: u32,
    early: BTreeMap<u32, Vec<u8>>,
}

pub(super) struct Links {
    pub agenda: Agenda<(Node, Due)>,
    /// One a node.
    pub keys: Vec<Key>,
    /// Whether each node answers a dial.
    pub listening: Vec<bool>,
    ends: Vec<End>,
}

impl Links {
    pub fn new(keys: Vec<Key>) -> Self {
        Self { agenda: Agenda::new(), listening: vec![false; keys.len()], keys, ends: Vec::new() }
    }

    /// The node at the other end of `link`.
    pub fn far_node(&self, link: LinkId) -> Node {
        self.ends[EndId::of(link).far().0].node
    }

    /// The newest link that `from` has open to `to`.
    pub fn between(&self, from: Node, to: Node) -> Option<LinkId> {
        (0..self.ends.len()).rev().map(EndId).map(EndId::link).find(|&link| {
            let end = &self.ends[EndId::of(link).0];
            end.node == from && end.state == State::Open && self.far_node(link) == to
        })
    }

    /// Forgets the links of a process that has died.
    pub fn kill(&mut self, node: Node) {
        let own = self.ends.iter_mut().filter(|end| end.node == node);
        own.filter(|end| end.state != State::Unaware).for_each(|end| end.state = State::Gone);
    }

    /// Closes the links of a process that ends in good order.
    pub fn close_all(&mut self, net: &Network, node: Node) {
        if std::mem::take(&mut self.listening[node.0]) {
            for id in (0..self.ends.len()).map(EndId) {
                match &mut self.ends[id.0] {
                    end if end.node != node => {}
                    End { state: state @ State::Shaking, .. } => *state = State::Gone,
                    _ => self.close(net, id.link()),
                }
            }
        }
    }

    pub fn dial(&mut self, net: &Network, from: Node, address: &Address) {
        let target = address.routes.iter().find_map(|route| {
            let Route::Udp(at) = *route else { return None };
            net.owner(at).filter(|&node| node != from && net.address(node) == at)
        });
        // With no live route, the dial goes to a port of its own node that nobody listens on.
        let (to, at) = target.map_or((from, from.address(0)), |to| (to, net.address(to)));
        let end = |node, state, far_key, fixed_at| End {
            node,
            state,
            far_key,
            fixed_at,
            heard: net.now(),
            spoke: net.now(),
            streams: Default::default(),
            closes_after: None,
        };
        let id = EndId(self.ends.len());
        self.ends.push(end(from, State::Shaking, address.key, None));
        self.ends.push(end(to, State::Unaware, self.keys[from.0], Some(at)));
        self.agenda.add(net.now(), (from, Due::Send(id, Packet::Hello, 0)));
        self.agenda.add(net.now() + KEEP_ALIVE, (from, Due::Watch(id)));
    }

    pub fn datagram(&mut self, net: &mut Network, link: LinkId, bytes: Vec<u8>) {
        if self.ends[EndId::of(link).0].state == State::Open {
            self.send(net, EndId::of(link), Packet::Datagram(bytes));
        }
    }

    pub fn stream(&mut self, net: &Network, link: LinkId, lane: Lane, bytes: &[u8]) {
        let (id, lane) = (EndId::of(link), usize::from(lane == Lane::Bulk));
        let End { node, state: State::Open, streams, .. } = &mut self.ends[id.0] else { return };
        let stream = &mut streams[lane];
        for bytes in bytes.chunks(SEGMENT_BYTES) {
            let at = stream.free_at.max(net.now());
            stream.free_at = at + STREAM_BYTE_TIME * bytes.len() as u32;
            let segment = Packet::Segment { lane, number: stream.sent, bytes: bytes.to_vec() };
            stream.sent += 1;
            self.agenda.add(at, (*node, Due::Send(id, segment, 0)));
        }
    }

    pub fn close(&mut self, net: &Network, link: LinkId) {
        let id = EndId::of(link);
        let end = &mut self.ends[id.0];
        if end.state == State::Open {
            (end.state, end.heard) = (State::Closing, net.now());
            let close = Packet::Close(end.streams.each_ref().map(|stream| stream.sent));
            self.agenda.add(net.now(), (end.node, Due::Send(id, close, 0)));
        }
    }

    /// Sends `packet` once, and gives it back if it is lost.
    fn send(&mut self, net: &mut Network, id: EndId, packet: Packet) -> Option<Packet> {
        self.ends[id.0].spoke = net.now();
        let (from, to) = (&self.ends[id.0], &self.ends[id.far().0]);
        let size = match &packet {
            Packet::Hello | Packet::Welcome(_) => SEGMENT_BYTES,
            Packet::Datagram(bytes) | Packet::Segment { bytes, .. } => bytes.len() + OVERHEAD_BYTES,
            Packet::Ping | Packet::Close(_) => OVERHEAD_BYTES,
        };
        let moved = |end: &End| end.fixed_at.is_some_and(|at| at != net.address(end.node));
        let astray = moved(from) || moved(to);
        let [first, second] = net.carry(from.node, to.node, size);
        let Some(first) = first.filter(|_| !astray) else { return Some(packet) };
        if let Some(second) = second {
            self.agenda.add(second, (to.node, Due::Arrive(id.far(), packet.clone())));
        }
        self.agenda.add(first, (to.node, Due::Arrive(id.far(), packet)));
        None
    }

    /// Does what has fallen due at a node whose process runs.
    pub fn handle(&mut self, net: &mut Network, due: Due, tell: &mut impl FnMut(Notice)) {
        match due {
            Due::Arrive(id, packet) => self.arrive(net, id, packet, tell),
            Due::Send(id, packet, tries) => self.insist(net, id, packet, tries),
            Due::Watch(id) => self.watch(net, id, tell),
            Due::Wake => {}
        }
    }

    /// A loss is noticed after a little more than a round trip, and repeated losses back off.
    fn insist(&mut self, net: &mut Network, id: EndId, packet: Packet, tries: u32) {
        let (End { node, state, .. }, far) = (&self.ends[id.0], self.ends[id.far().0].node);
        let (node, hello) = (*node, matches!(packet, Packet::Hello));
        if *state == State::Gone || (hello && *state != State::Shaking) {
            return;
        }
        let round_trip =
            (net.profile(node, far).round_trip + net.profile(far, node).round_trip) / 2;
        let wait = if hello { Duration::from_millis(220) } else { round_trip * 9 / 8 };
        if let Some(again) = self.send(net, id, packet).or(hello.then_some(Packet::Hello)) {
            let wait = (wait + Duration::from_millis(20)) * (1 << tries.saturating_sub(1).min(8));
            self.agenda
                .add(net.now() + wait.min(IDLE / 2), (node, Due::Send(id, again, tries + 1)));
        }
    }

    fn watch(&mut self, net: &mut Network, id: EndId, tell: &mut impl FnMut(Notice)) {
        let end = &mut self.ends[id.0];
        let patience = match end.state {
            State::Shaking if id.dialled() => DIAL_TIMEOUT,
            State::Closing => LINGER,
            _ => IDLE,
        };
        if end.state == State::Gone || net.now() >= end.heard + patience {
            match std::mem::replace(&mut end.state, State::Gone) {
                State::Open => tell(Notice::Down(id.link())),
                State::Shaking if id.dialled() => {
                    tell(Notice::DialFailed(end.far_key, DialError::NoAnswer));
                }
                _ => {}
            }
            return;
        }
        self.agenda.add(net.now() + KEEP_ALIVE, (end.node, Due::Watch(id)));
        if end.state == State::Open && net.now() >= end.spoke + KEEP_ALIVE {
            self.send(net, id, Packet::Ping);
        }
    }

    fn arrive(
        &mut self,
        net: &mut Network,
        id: EndId,
        packet: Packet,
        tell: &mut impl FnMut(Notice),
    ) {
        if self.ends[id.0].state != State::Open && !self.shake(net, id, &packet, tell) {
            return;
        }
        let end = &mut self.ends[id.0];
        end.heard = net.now();
        match packet {
            Packet::Datagram(bytes) => tell(Notice::Datagram(id.link(), &bytes)),
            Packet::Segment { lane, number, bytes } if number >= end.streams[lane].delivered => {
                let stream = &mut end.streams[lane];
                stream.early.insert(number, bytes);
                while let Some(bytes) = stream.early.remove(&stream.delivered) {
                    stream.delivered += 1;
                    tell(Notice::Stream(id.link(), LANES[lane], &bytes));
                }
            }
            Packet::Close(sent) => end.closes_after = Some(sent),
            _ => {}
        }
        if end.closes_after == Some(end.streams.each_ref().map(|stream| stream.delivered)) {
            end.state = State::Gone;
            tell(Notice::Down(id.link()));
        }
    }

    /// Takes the handshake one step further, and says whether that opened the link.
    fn shake(
        &mut self,
        net: &mut Network,
        id: EndId,
        packet: &Packet,
        tell: &mut impl FnMut(Notice),
    ) -> bool {
        let seen_at = net.address(self.ends[id.far().0].node);
        let end = &mut self.ends[id.0];
        let (node, key) = (end.node, end.far_key);
        match (end.state, packet) {
            (State::Unaware | State::Shaking, Packet::Hello) if self.listening[node.0] => {
                if end.state == State::Unaware {
                    self.agenda.add(net.now() + KEEP_ALIVE, (node, Due::Watch(id)));
                }
                (end.state, end.heard) = (State::Shaking, net.now());
                self.send(net, id, Packet::Welcome(self.keys[node.0]));
                false
            }
            (State::Shaking, Packet::Welcome(answer)) if *answer != key => {
                end.state = State::Gone;
                tell(Notice::DialFailed(key, DialError::WrongKey));
                false
            }
            (State::Shaking, _) => {
                end.state = State::Open;
                tell(Notice::Up { link: id.link(), key, dialled: id.dialled(), seen_at });
                if id.dialled() {
                    self.insist(net, id, Packet::Ping, 0);
                }
                true
            }
            _ => false,
        }
    }
}
