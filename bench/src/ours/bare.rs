//! Peers with nothing around them, so that only the protocol's own work is counted.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{Result, ensure};
use instep_net::protocol::{
    Address, Identity, Key, Lane, LinkId, MAX_DATAGRAM_BYTES, Route, Secret, Transmit,
};
use instep_net::{Config, Hosting, Peer};
use instep_sim::TickRate;

use super::{Trivial, give};
use crate::inputs::{Input, Inputs, RATE};
use crate::meter::Cost;

const ONE_WAY: Duration = Duration::from_millis(40);

/// What reaches one end of a link.
enum Arrival {
    Up { dialled: bool },
    Down,
    Datagram(Vec<u8>),
    Stream(Lane, Vec<u8>),
}

struct Flight {
    due: Duration,
    from: usize,
    to: usize,
    link: LinkId,
    arrival: Arrival,
}

/// A match on links that take 40 ms and lose nothing. As under the real driver,
/// a peer is updated whenever something arrives, and at its deadline.
pub struct Mesh<I: Input> {
    peers: Vec<Peer<Trivial<I>>>,
    /// The two ends of each link.
    links: Vec<[usize; 2]>,
    flights: VecDeque<Flight>,
    /// Room for datagrams, made beforehand so that it does not count as the peers' allocations.
    spare: Vec<Vec<u8>>,
    now: Duration,
    tick: usize,
}

fn address(node: usize) -> Address {
    Address { key: Key([node as u8; 32]), routes: vec![Route::Other(node.to_string())] }
}

impl<I: Input> Mesh<I> {
    pub fn new(seats: u8, config: impl Fn(usize) -> Config<Trivial<I>>) -> Result<Self> {
        let (now, secret) = (Duration::ZERO, Secret([7; 16]));
        let identity = |node| {
            let Address { key, routes } = address(node);
            Identity { key, incarnation: 1, routes }
        };
        let host = Peer::host(now, identity(0), secret, Hosting::new((), seats, 1), config(0))?;
        let guest = |node| Peer::join(now, identity(node), secret, vec![address(0)], config(node));
        let peers = [host].into_iter().chain((1..seats.into()).map(guest)).collect();
        let spare = (0..1024).map(|_| Vec::with_capacity(MAX_DATAGRAM_BYTES)).collect();
        let flights = VecDeque::with_capacity(4096);
        Ok(Self { peers, links: Vec::new(), flights, spare, now, tick: 0 })
    }

    /// Plays a second of `inputs`, and says what all the peers spent on it.
    pub fn second(&mut self, inputs: &Inputs) -> Result<Cost> {
        let mut cost = Cost::default();
        for _ in 0..RATE {
            let given: Vec<I> =
                (0..self.peers.len()).map(|seat| inputs.get(seat, self.tick)).collect();
            let mut given = given.into_iter();
            // Before the match starts there is nobody to take an input.
            cost.add(|| {
                self.peers
                    .iter_mut()
                    .zip(&mut given)
                    .for_each(|(peer, input)| _ = give(peer, input))
            });
            self.tick += 1;
            self.run_until(TickRate::per_second(RATE).duration(self.tick as u32), &mut cost);
        }
        let played = self.peers.iter().map(|peer| peer.tick().0 as usize).min().unwrap_or(0);
        let behind = self.tick.saturating_sub(played);
        ensure!(behind < 300 + self.tick / 200, "the match has fallen {behind} ticks behind");
        Ok(cost)
    }

    fn run_until(&mut self, until: Duration, cost: &mut Cost) {
        loop {
            let deadlines = self.peers.iter().map(Peer::deadline).zip(0..);
            let arrival = self.flights.front().map(|flight| (flight.due, flight.to));
            let (due, node) = arrival.into_iter().chain(deadlines).min().expect("there are peers");
            if due >= until {
                return;
            }
            self.now = self.now.max(due);
            let arrived = self.flights.iter().take_while(|flight| flight.due <= self.now).count();
            if arrived == 0 {
                cost.add(|| self.serve(node, 0));
            }
            for node in 0..self.peers.len() {
                if self.flights.range(..arrived).any(|flight| flight.to == node) {
                    cost.add(|| self.serve(node, arrived));
                }
            }
            for flight in self.flights.drain(..arrived) {
                if let Arrival::Datagram(room) = flight.arrival {
                    self.spare.push(room);
                }
            }
        }
    }

    /// Gives `node` its share of the first `arrived` flights, updates it and takes what it sends.
    #[inline(never)]
    fn serve(&mut self, node: usize, arrived: usize) {
        let (peer, now) = (&mut self.peers[node], self.now);
        for flight in self.flights.range(..arrived).filter(|flight| flight.to == node) {
            let link = flight.link;
            match &flight.arrival {
                Arrival::Datagram(bytes) => peer.datagram(now, link, bytes),
                Arrival::Stream(lane, bytes) => peer.stream_data(now, link, *lane, bytes),
                Arrival::Down => peer.link_down(now, link),
                Arrival::Up { dialled } => {
                    peer.link_up(now, link, address(flight.from).key, *dialled, None);
                }
            }
        }
        peer.update(now);
        while peer.poll_event().is_some() {}
        while let Some(transmit) = peer.poll_transmit() {
            let (link, arrival) = match transmit {
                Transmit::Datagram { link, bytes } => {
                    let mut room = self.spare.pop().unwrap_or_default();
                    bytes.clone_into(&mut room);
                    (link, Arrival::Datagram(room))
                }
                Transmit::Stream { link, lane, bytes } => (link, Arrival::Stream(lane, bytes)),
                Transmit::Close(link) => (link, Arrival::Down),
                Transmit::Dial(address) => {
                    let (from, link) = (address.key.0[0].into(), LinkId(self.links.len() as u64));
                    self.links.push([node, from]);
                    let (due, arrival) = (now + ONE_WAY, Arrival::Up { dialled: true });
                    self.flights.push_back(Flight { due, from, to: node, link, arrival });
                    (link, Arrival::Up { dialled: false })
                }
            };
            let [a, b] = self.links[link.0 as usize];
            let (due, to) = (now + ONE_WAY, a + b - node);
            self.flights.push_back(Flight { due, from: node, to, link, arrival });
        }
        std::hint::black_box(peer.deadline());
    }
}
