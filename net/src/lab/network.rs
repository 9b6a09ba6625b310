//! The paths between virtual machines: which packets arrive, and when.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::ops::{Range, Sub};
use std::time::Duration;

use instep_sim::Rng;

use super::Profile;
use super::bandwidth::{Bandwidth, Line};

/// What IPv4 and UDP add to each packet.
const HEADER_BYTES: u64 = 28;

/// A virtual machine, counted from 0. It keeps its key and its IP
/// address when its process restarts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node(pub usize);

impl Node {
    const FIRST_IP: Ipv4Addr = Ipv4Addr::new(10, 0, 0, 1);

    pub(super) fn address(self, port: u16) -> SocketAddr {
        (Ipv4Addr::from_bits(Self::FIRST_IP.to_bits() + self.0 as u32), port).into()
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "node {}", self.0)
    }
}

/// What was sent one way between two nodes, whether or not it arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// UDP packets.
    pub packets: u64,
    /// Their size, with 28 bytes of IPv4 and UDP each.
    pub bytes: u64,
}

impl Sub for Traffic {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self { packets: self.packets - earlier.packets, bytes: self.bytes - earlier.bytes }
    }
}

/// One direction between two nodes.
#[derive(Clone)]
struct Path {
    profile: Profile,
    cut: bool,
    /// The burst of loss that is under way, or the next.
    burst: Range<Duration>,
    traffic: Traffic,
}

/// A seeded network. A change affects the packets sent from then on.
pub struct Network {
    now: Duration,
    rng: Rng,
    /// By sender, then by receiver.
    paths: Vec<Vec<Path>>,
    ports: Vec<u16>,
    uplinks: Vec<Line>,
    downlinks: Vec<Line>,
}

impl Network {
    /// A network at time zero. A [`Lab`](super::Lab) has its own; this is for other protocols.
    pub fn new(seed: u64, nodes: usize, profile: Profile) -> Self {
        let path =
            Path { profile, cut: false, burst: Range::default(), traffic: Traffic::default() };
        Self {
            now: Duration::ZERO,
            rng: Rng::new(seed),
            paths: vec![vec![path; nodes]; nodes],
            ports: vec![40_000; nodes],
            uplinks: vec![Line::default(); nodes],
            downlinks: vec![Line::default(); nodes],
        }
    }

    /// The virtual time since the lab was made.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// Moves its clock forward.
    pub fn advance(&mut self, to: Duration) {
        self.now = self.now.max(to);
    }

    /// Every node.
    pub fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        (0..self.ports.len()).map(Node)
    }

    /// Where `node` receives packets now.
    pub fn address(&self, node: Node) -> SocketAddr {
        node.address(self.ports[node.0])
    }

    /// The node that has the IP of `address`, whatever the port.
    pub(super) fn owner(&self, address: SocketAddr) -> Option<Node> {
        let IpAddr::V4(ip) = address.ip().to_canonical() else { return None };
        let index = ip.to_bits().checked_sub(Node::FIRST_IP.to_bits())? as usize;
        (index < self.ports.len()).then_some(Node(index))
    }

    /// Moves `node` to another port without telling it, as a NAT does. The old one is dead.
    pub fn change_port(&mut self, node: Node) {
        self.ports[node.0] += 1;
    }

    /// The profile of the direction from `from` to `to`.
    pub fn profile(&self, from: Node, to: Node) -> &Profile {
        &self.paths[from.0][to.0].profile
    }

    /// Gives one direction a profile of its own. A packet takes half of its round trip.
    pub fn set_one_way(&mut self, from: Node, to: Node, profile: &Profile) {
        self.paths[from.0][to.0].profile.clone_from(profile);
    }

    /// Gives `profile` to every path to and from `node`.
    pub fn set_all_of(&mut self, node: Node, profile: &Profile) {
        for other in self.nodes() {
            self.set_one_way(node, other, profile);
            self.set_one_way(other, node, profile);
        }
    }

    /// Limits all that `node` sends. `None`, the default, is no limit.
    pub fn set_uplink(&mut self, node: Node, limit: Option<Bandwidth>) {
        self.uplinks[node.0].limit = limit;
    }

    /// Limits all that `node` receives. `None`, the default, is no limit.
    pub fn set_downlink(&mut self, node: Node, limit: Option<Bandwidth>) {
        self.downlinks[node.0].limit = limit;
    }

    /// The lower rate of `from`'s uplink and `to`'s downlink, in bits a second.
    pub fn narrowest(&self, from: Node, to: Node) -> Option<u64> {
        let limits = [self.uplinks[from.0].limit, self.downlinks[to.0].limit];
        limits.into_iter().flatten().map(|limit| limit.bits_per_second).min()
    }

    /// How long a packet that is sent now would wait in those two queues.
    pub fn queue(&self, from: Node, to: Node) -> Duration {
        let up = self.uplinks[from.0].wait(self.now);
        up + self.downlinks[to.0].wait(self.now + up + self.profile(from, to).round_trip / 2)
    }

    /// Whether a line between `from` and `to` has dropped a packet within the last `time`.
    pub(super) fn overflows(&self, from: Node, to: Node, time: Duration) -> bool {
        let last = self.uplinks[from.0].overflowed_at.max(self.downlinks[to.0].overflowed_at);
        last.is_some_and(|at| self.now < at + time)
    }

    /// Drops everything that `from` sends to `to`.
    pub fn cut_one_way(&mut self, from: Node, to: Node) {
        self.paths[from.0][to.0].cut = true;
    }

    /// Drops everything between `a` and `b`.
    pub fn cut(&mut self, a: Node, b: Node) {
        self.cut_one_way(a, b);
        self.cut_one_way(b, a);
    }

    /// Cuts `side` off from all other nodes.
    pub fn split(&mut self, side: &[Node]) {
        for outside in self.nodes().filter(|node| !side.contains(node)) {
            side.iter().for_each(|&inside| self.cut(inside, outside));
        }
    }

    /// Undoes any cut between `a` and `b`.
    pub fn mend(&mut self, a: Node, b: Node) {
        self.paths[a.0][b.0].cut = false;
        self.paths[b.0][a.0].cut = false;
    }

    /// Undoes every cut.
    pub fn mend_all(&mut self) {
        self.paths.iter_mut().flatten().for_each(|path| path.cut = false);
    }

    /// What `from` has sent to `to` so far.
    pub fn traffic(&self, from: Node, to: Node) -> Traffic {
        self.paths[from.0][to.0].traffic
    }

    /// Sends a UDP payload of `bytes`, and says when it arrives: never, once or twice.
    pub fn carry(&mut self, from: Node, to: Node, bytes: usize) -> [Option<Duration>; 2] {
        let (now, path, rng) = (self.now, &mut self.paths[from.0][to.0], &mut self.rng);
        let bytes = bytes as u64 + HEADER_BYTES;
        path.traffic.packets += 1;
        path.traffic.bytes += bytes;
        let Some(left) = self.uplinks[from.0].pass(now, now, bytes) else { return [None, None] };
        if path.cut || path.in_burst(now, rng) || happens(rng, path.profile.loss) {
            return [None, None];
        }
        let mut arrive = |trip| self.downlinks[to.0].pass(now, left + trip, bytes);
        let first = arrive(path.trip(rng));
        let second = happens(rng, path.profile.duplicates).then(|| arrive(path.trip(rng)));
        match first {
            Some(_) => [first, second.flatten()],
            None => [second.flatten(), None],
        }
    }
}

impl Path {
    fn in_burst(&mut self, now: Duration, rng: &mut Rng) -> bool {
        let Some(bursts) = &self.profile.bursts else { return false };
        while self.burst.end <= now {
            let start = self.burst.start + between(rng, bursts.every.clone());
            self.burst = start..start + bursts.length;
        }
        self.burst.contains(&now)
    }

    fn trip(&self, rng: &mut Rng) -> Duration {
        let Profile { round_trip, jitter, stragglers, .. } = self.profile;
        let mut trip = (round_trip / 2 + up_to(rng, jitter * 2)).saturating_sub(jitter);
        if happens(rng, stragglers) {
            trip += up_to(rng, round_trip * 2);
        }
        trip
    }
}

/// True with the probability `share`.
pub(super) fn happens(rng: &mut Rng, share: f64) -> bool {
    share > 0.0 && ((rng.next_u64() >> 11) as f64) < share * (1u64 << 53) as f64
}

fn up_to(rng: &mut Rng, limit: Duration) -> Duration {
    Duration::from_nanos(((u128::from(rng.next_u64()) * limit.as_nanos()) >> 64) as u64)
}

/// A uniform time in `range`.
pub(super) fn between(rng: &mut Rng, range: Range<Duration>) -> Duration {
    range.start + up_to(rng, range.end.saturating_sub(range.start))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The trips of one packet a millisecond for 100 s; `None` for a lost one.
    fn trips(profile: Profile) -> (Vec<[Option<Duration>; 2]>, Traffic) {
        let mut network = Network::new(1, 2, profile);
        let (a, b) = (Node(0), Node(1));
        let trips = (0..100_000)
            .map(Duration::from_millis)
            .map(|now| {
                network.advance(now);
                network.carry(a, b, 12).map(|arrival| Some(arrival? - now))
            })
            .collect();
        (trips, network.traffic(a, b))
    }

    #[test]
    fn the_bad_profile_loses_a_tenth_and_takes_60_to_140_ms() {
        let (trips, traffic) = trips(Profile::BAD);
        let arrived: Vec<_> = trips.iter().filter_map(|[first, _]| *first).collect();
        assert!((89_500..90_500).contains(&arrived.len()), "{}", arrived.len());
        assert_eq!(arrived.iter().min().map(Duration::as_millis), Some(60));
        assert_eq!(arrived.iter().max().map(Duration::as_millis), Some(139));
        assert_eq!(traffic, Traffic { packets: 100_000, bytes: 4_000_000 });
    }

    #[test]
    fn all_paths_of_a_node_share_its_lines_and_a_full_buffer_drops() {
        let ms = Duration::from_millis;
        // 100 bytes with their headers take 10 ms, and two packets may wait.
        let narrow = Some(Bandwidth::kbit(80, ms(20)));
        let expected = [Some(ms(50)), Some(ms(60)), Some(ms(70)), None];
        let mut network = Network::new(1, 3, Profile::RTT80);
        network.set_uplink(Node(0), narrow);
        network.set_downlink(Node(0), narrow);
        assert_eq!([1, 2, 1, 2].map(|to| network.carry(Node(0), Node(to), 72)[0]), expected);
        assert_eq!([1, 2, 1, 2].map(|from| network.carry(Node(from), Node(0), 72)[0]), expected);
        assert_eq!(network.carry(Node(1), Node(2), 72)[0], Some(ms(40)));
        assert_eq!(network.queue(Node(0), Node(1)), ms(30));
        assert_eq!(network.queue(Node(2), Node(0)), ms(30));
    }

    #[test]
    fn bursts_last_100_ms_and_come_every_4_to_6_s() {
        let (trips, _) = trips(Profile::BURSTY);
        for run in trips.chunk_by(|a, b| a[0].is_some() == b[0].is_some()).rev().skip(1) {
            let expected = if run[0][0].is_none() { 100..=100 } else { 3900..=6000 };
            assert!(expected.contains(&run.len()), "{}", run.len());
        }
    }

    #[test]
    fn duplicates_and_stragglers_come_at_their_rates() {
        let (trips, _) = trips(Profile { duplicates: 0.05, stragglers: 0.2, ..Profile::RTT80 });
        let twice = trips.iter().filter(|[_, second]| second.is_some()).count();
        let late = trips.iter().filter(|[first, _]| *first > Some(Duration::from_millis(40)));
        assert!((4_700..5_300).contains(&twice), "{twice}");
        assert!((19_500..20_500).contains(&late.count()));
    }
}
