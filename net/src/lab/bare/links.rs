//! A model of QUIC connections: handshakes, datagrams, ordered streams, keep-alives and timeouts.

use std::net::SocketAddr;
use std::time::Duration;

use super::stream::{Receiver, SEGMENT_BYTES, Segment, Sender};
use crate::lab::agenda::Agenda;
use crate::lab::{Network, Node};
use crate::protocol::{Address, DialError, Key, Lane, LinkId, Route};

/// A link that has been silent for so long is closed.
const IDLE: Duration = Duration::from_secs(5);
const DIAL_TIMEOUT: Duration = Duration::from_secs(8);
const HELLO_AGAIN: Duration = Duration::from_millis(750);
const KEEP_ALIVE: Duration = Duration::from_millis(500);
/// How long a closed link goes on delivering what was queued.
const LINGER: Duration = Duration::from_secs(2);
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
    Segment(usize, Segment),
    /// Takes effect after so many bytes of each lane.
    Close([u64; 2]),
}

/// Something that falls due at one node.
pub(super) enum Due {
    Arrive(EndId, Packet),
    /// A packet that is sent until it gets through, and how often it has been.
    Send(EndId, Packet, u32),
    /// A lane may send a segment.
    Turn(EndId, usize),
    /// A lane notices that it has lost a segment.
    Lost(EndId, usize, Segment),
    Watch(EndId),
    /// The peer's own deadline, or the end of a freeze.
    Wake,
}

/// What a peer is told.
pub(super) enum Notice<'a> {
    Up {
        link: LinkId,
        key: Key,
        dialled: bool,
        seen_at: SocketAddr,
    },
    #[allow(dead_code, reason = "a protocol need not follow a move")]
    Moved(LinkId, SocketAddr),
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
    /// Where the far end was last seen.
    seen_at: SocketAddr,
    senders: [Sender; 2],
    receivers: [Receiver; 2],
    closes_after: Option<[u64; 2]>,
}

pub(super) struct Links {
    pub agenda: Agenda<(Node, Due)>,
    /// One a node.
    pub keys: Vec<Key>,
    /// Whether each node answers a dial.
    pub listening: Vec<bool>,
    ends: Vec<End>,
    /// The buffers of datagrams that have arrived, to be used again.
    spare: Vec<Vec<u8>>,
}

/// The wait after a packet that had been lost `losses` times before.
fn backed_off(wait: Duration, losses: u32) -> Duration {
    (wait * (1 << losses.saturating_sub(1).min(8))).min(IDLE / 2)
}

impl Links {
    pub fn new(keys: Vec<Key>) -> Self {
        let listening = vec![false; keys.len()];
        Self { agenda: Agenda::new(), listening, keys, ends: Vec::new(), spare: Vec::new() }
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
            seen_at: at,
            senders: Default::default(),
            receivers: Default::default(),
            closes_after: None,
        };
        let id = EndId(self.ends.len());
        self.ends.push(end(from, State::Shaking, address.key, None));
        self.ends.push(end(to, State::Unaware, self.keys[from.0], Some(at)));
        self.agenda.add(net.now(), (from, Due::Send(id, Packet::Hello, 0)));
        self.agenda.add(net.now() + KEEP_ALIVE, (from, Due::Watch(id)));
    }

    pub fn datagram(&mut self, net: &mut Network, link: LinkId, bytes: &[u8]) {
        if self.ends[EndId::of(link).0].state == State::Open {
            let mut buffer = self.spare.pop().unwrap_or_default();
            bytes.clone_into(&mut buffer);
            if let Some(Packet::Datagram(lost)) =
                self.send(net, EndId::of(link), Packet::Datagram(buffer))
            {
                self.spare.push(lost);
            }
        }
    }

    pub fn stream(&mut self, net: &Network, link: LinkId, lane: Lane, bytes: &[u8]) {
        let (id, lane) = (EndId::of(link), usize::from(lane == Lane::Bulk));
        if self.ends[id.0].state == State::Open {
            self.ends[id.0].senders[lane].write(bytes);
            self.schedule(net, id, lane);
        }
    }

    fn schedule(&mut self, net: &Network, id: EndId, lane: usize) {
        let end = &mut self.ends[id.0];
        if let Some(at) = end.senders[lane].schedule(net.now()) {
            self.agenda.add(at, (end.node, Due::Turn(id, lane)));
        }
    }

    fn take_turn(&mut self, net: &mut Network, id: EndId, lane: usize) {
        let (from, to) = (self.ends[id.0].node, self.ends[id.far().0].node);
        if self.ends[id.0].state == State::Gone {
            return;
        }
        let (queue, rate) = (net.queue(from, to), net.narrowest(from, to));
        if let Some(segment) =
            self.ends[id.0].senders[lane].turn(net.now(), LANES[lane], queue, rate)
            && let Some(Packet::Segment(_, mut lost)) =
                self.send(net, id, Packet::Segment(lane, segment))
        {
            let noticed = net.now() + backed_off(self.loss_delay(net, id), lost.losses);
            lost.losses += 1;
            self.ends[id.0].senders[lane].count_loss();
            self.agenda.add(noticed, (from, Due::Lost(id, lane, lost)));
        }
        self.schedule(net, id, lane);
    }

    pub fn close(&mut self, net: &Network, link: LinkId) {
        let id = EndId::of(link);
        let end = &mut self.ends[id.0];
        if end.state == State::Open {
            (end.state, end.heard) = (State::Closing, net.now());
            let close = Packet::Close(end.senders.each_ref().map(|sender| sender.written));
            self.agenda.add(net.now(), (end.node, Due::Send(id, close, 0)));
        }
    }

    /// Sends `packet` once, and gives it back if it is lost.
    fn send(&mut self, net: &mut Network, id: EndId, packet: Packet) -> Option<Packet> {
        self.ends[id.0].spoke = net.now();
        let (from, to) = (&self.ends[id.0], &self.ends[id.far().0]);
        let size = match &packet {
            Packet::Hello | Packet::Welcome(_) => SEGMENT_BYTES,
            Packet::Datagram(bytes) | Packet::Segment(_, Segment { bytes, .. }) => {
                bytes.len() + OVERHEAD_BYTES
            }
            Packet::Ping | Packet::Close(_) => OVERHEAD_BYTES,
        };
        let moved = |end: &End| end.fixed_at.is_some_and(|at| at != net.address(end.node));
        let astray = moved(from) || moved(to);
        if from.node == to.node {
            return Some(packet);
        }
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
            Due::Turn(id, lane) => self.take_turn(net, id, lane),
            Due::Lost(id, lane, segment) => {
                self.ends[id.0].senders[lane].repeat(segment);
                self.schedule(net, id, lane);
            }
            Due::Watch(id) => self.watch(net, id, tell),
            Due::Wake => {}
        }
    }

    /// A loss is noticed after a little more than a round trip.
    fn loss_delay(&self, net: &Network, id: EndId) -> Duration {
        let (near, far) = (self.ends[id.0].node, self.ends[id.far().0].node);
        let both = net.profile(near, far).round_trip + net.profile(far, near).round_trip;
        both * 9 / 16 + Duration::from_millis(20)
    }

    fn insist(&mut self, net: &mut Network, id: EndId, packet: Packet, tries: u32) {
        let (End { node, state, .. }, hello) = (&self.ends[id.0], matches!(packet, Packet::Hello));
        if *state == State::Gone || (hello && *state != State::Shaking) {
            return;
        }
        let (node, wait) = (*node, if hello { HELLO_AGAIN } else { self.loss_delay(net, id) });
        if let Some(again) = self.send(net, id, packet).or(hello.then_some(Packet::Hello)) {
            let at = net.now() + backed_off(wait, tries);
            self.agenda.add(at, (node, Due::Send(id, again, tries + 1)));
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
        let seen_at = net.address(self.ends[id.far().0].node);
        let end = &mut self.ends[id.0];
        end.heard = net.now();
        if !id.dialled() && std::mem::replace(&mut end.seen_at, seen_at) != seen_at {
            tell(Notice::Moved(id.link(), seen_at));
        }
        match packet {
            Packet::Datagram(bytes) => {
                tell(Notice::Datagram(id.link(), &bytes));
                self.spare.push(bytes);
            }
            Packet::Segment(lane, segment) => end.receivers[lane]
                .receive(segment, |bytes| tell(Notice::Stream(id.link(), LANES[lane], bytes))),
            Packet::Close(sent) => end.closes_after = Some(sent),
            _ => {}
        }
        if end.closes_after == Some(end.receivers.each_ref().map(|lane| lane.delivered)) {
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
                (end.state, end.seen_at) = (State::Open, seen_at);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lab::{Bandwidth, Profile};

    const SECOND: Duration = Duration::from_secs(1);

    fn run(links: &mut Links, net: &mut Network, time: Duration, mut tell: impl FnMut(Notice)) {
        let until = net.now() + time;
        while let Some((at, (_, due))) = links.agenda.take_due(until) {
            net.advance(at);
            links.handle(net, due, &mut tell);
        }
        net.advance(until);
    }

    /// Three nodes that have dialled node 0, and its links to them.
    fn star(profile: Profile) -> (Links, Network, [LinkId; 3]) {
        let mut net = Network::new(1, 4, profile);
        let mut links = Links::new((0..4).map(|n| Key([n; 32])).collect());
        links.listening.fill(true);
        let hub = Address { key: links.keys[0], routes: vec![Route::Udp(net.address(Node(0)))] };
        (1..4).for_each(|n| links.dial(&net, Node(n), &hub));
        run(&mut links, &mut net, SECOND * 3, |_| {});
        let out = [1, 2, 3].map(|n| links.between(Node(0), Node(n)).unwrap());
        (links, net, out)
    }

    #[test]
    fn streams_share_what_datagrams_leave_of_a_narrow_line_and_keep_its_queue_short() {
        let (mut links, mut net, out) = star(Profile::RTT80);
        net.set_uplink(Node(0), Some(Bandwidth::kbit(256, SECOND)));
        out.iter().for_each(|&link| links.stream(&net, link, Lane::Bulk, &[0; 200_000]));
        let (mut got, mut worst) = ([0; 3], Duration::ZERO);
        for _ in 0..600 {
            worst = worst.max(net.queue(Node(0), Node(1)));
            out.iter().for_each(|&link| links.datagram(&mut net, link, &[0; 12]));
            run(&mut links, &mut net, SECOND / 60, |notice| {
                if let Notice::Stream(link, _, bytes) = notice {
                    got[link.0 as usize / 2] += bytes.len();
                }
            });
        }
        // Datagrams take 105 kbit/s. That leaves 189 kB in 10 s, of which a quarter is headers.
        assert!(got.iter().all(|bytes| (40_000..55_000).contains(bytes)), "{got:?}");
        assert!(worst < SECOND / 60, "{worst:?}");
    }

    #[test]
    fn a_stream_arrives_whole_through_loss_and_a_narrow_downlink() {
        let (mut links, mut net, out) = star(Profile { duplicates: 0.1, ..Profile::BAD });
        net.set_downlink(Node(1), Some(Bandwidth::kbit(500, SECOND / 10)));
        let (sent, mut got) = ((0..100_000).map(|n| (n % 251) as u8).collect::<Vec<_>>(), vec![]);
        links.stream(&net, out[0], Lane::Control, &sent);
        run(&mut links, &mut net, SECOND * 8, |notice| {
            if let Notice::Stream(_, _, bytes) = notice {
                got.extend_from_slice(bytes);
            }
        });
        assert!(got == sent, "{} bytes came", got.len());
    }

    #[test]
    fn a_callers_change_of_port_is_reported_once() {
        let (mut links, mut net, out) = star(Profile::RTT80);
        net.change_port(Node(2));
        let mut moves = Vec::new();
        run(&mut links, &mut net, SECOND * 3, |notice| {
            if let Notice::Moved(link, to) = notice {
                moves.push((link, to));
            }
        });
        assert_eq!(moves, [(out[1], net.address(Node(2)))]);
    }
}
