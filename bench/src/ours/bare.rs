//! Peers with nothing around them, so that only the protocol's and the game's work is counted.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use instep_net::lab::{Network, Node, Profile};
use instep_net::playing::{Earlier, Playing};
use instep_net::protocol::{
    Address, Credentials, Invitation, Key, Lane, LinkEvent, LinkId, MAX_DATAGRAM_BYTES, Route,
    Secret, Transmit,
};
use instep_net::{Config, Event, Hosting, Raw};
use instep_sim::simulation::InputRules;
use instep_sim::{Simulation, TickRate};

use super::{Given, Script};
use crate::inputs::{Inputs, RATE};
use crate::meter::Cost;
use crate::side::{Counts, Side};

type Arrival = LinkEvent<Vec<u8>>;

/// What a peer has asked of its transport.
enum Sent {
    Datagram(LinkId, Vec<u8>),
    Stream(LinkId, Lane, Vec<u8>),
    Dial(Key),
    Close(LinkId),
}

struct Process<W> {
    playing: Playing,
    world: W,
    rules: Arc<dyn InputRules>,
    inbox: Vec<Arrival>,
    outbox: Vec<Sent>,
    /// Room for datagrams, made beforehand so that it does not count as the peer's allocations.
    spare: Vec<Vec<u8>>,
}

/// A match in which only datagrams suffer loss and jitter. Each peer is called as `Match` calls it:
/// the protocol whenever something arrives and at its deadline, and the game once a frame.
pub struct Mesh<W> {
    processes: Vec<Process<W>>,
    script: Script,
    network: Network,
    /// The two ends of each link.
    links: Vec<[usize; 2]>,
    /// By arrival and in the order sent: to whom, and what.
    flights: BTreeMap<(Duration, u64), (usize, Arrival)>,
    sent: u64,
    frames: usize,
}

fn address(node: usize) -> Address {
    Address { key: Key([node as u8; 32]), routes: vec![Route::Other(node.to_string())] }
}

impl<W: Simulation> Mesh<W> {
    /// A match of `inputs`. `peer` gives each node's world and options.
    pub fn start(
        inputs: &Inputs,
        profile: &Profile,
        seed: u64,
        peer: impl Fn(usize) -> (W, Config<Raw>),
    ) -> Result<Self> {
        let seats = usize::from(inputs.seats());
        let process = |node| {
            let (world, config) = peer(node);
            Process::start(node, inputs.seats(), world, config)
        };
        Ok(Self {
            processes: (0..seats).map(process).collect::<Result<_>>()?,
            script: Script::of(inputs)?,
            network: Network::new(seed, seats, profile.clone()),
            links: Vec::new(),
            flights: BTreeMap::new(),
            sent: 0,
            frames: 0,
        })
    }

    pub fn world(&self, node: usize) -> &W {
        &self.processes[node].world
    }

    fn run_until(&mut self, until: Duration, cost: &mut Cost) {
        loop {
            let deadlines = self.processes.iter().map(Process::deadline);
            let arrival = self.flights.keys().next().map(|(due, _)| *due);
            let Some(due) = deadlines.chain(arrival).min().filter(|due| *due < until) else {
                return self.network.advance(until);
            };
            let now = due.max(self.network.now());
            self.network.advance(now);
            while let Some(flight) = self.flights.first_entry().filter(|it| it.key().0 <= now) {
                let (to, arrival) = flight.remove();
                self.processes[to].inbox.push(arrival);
            }
            for node in 0..self.processes.len() {
                let process = &mut self.processes[node];
                if !process.inbox.is_empty() || process.deadline() <= now {
                    process.spare.resize_with(64, || Vec::with_capacity(MAX_DATAGRAM_BYTES));
                    cost.add(|| process.serve(now));
                    self.carry_from(node);
                }
            }
        }
    }

    fn carry_from(&mut self, from: usize) {
        let mut outbox = std::mem::take(&mut self.processes[from].outbox);
        for sent in outbox.drain(..) {
            match sent {
                Sent::Datagram(link, bytes) => {
                    let to = self.other_end(link, from);
                    // None of the profiles doubles a packet.
                    if let [Some(due), _] = self.network.carry(Node(from), Node(to), bytes.len()) {
                        self.deliver(due, to, LinkEvent::Datagram(link, bytes));
                    }
                }
                Sent::Stream(link, lane, bytes) => {
                    self.send_reliably(link, from, LinkEvent::Stream(link, lane, bytes));
                }
                Sent::Close(link) => self.send_reliably(link, from, LinkEvent::Down(link)),
                Sent::Dial(key) => {
                    let (to, link) = (key.0[0].into(), LinkId(self.links.len() as u64));
                    self.links.push([from, to]);
                    for end in [from, to] {
                        let (key, dialled) = (address(end).key, end == to);
                        let up = LinkEvent::Up { link, key, dialled, seen_at: None };
                        self.send_reliably(link, end, up);
                    }
                }
            }
        }
        self.processes[from].outbox = outbox;
    }

    fn other_end(&self, link: LinkId, from: usize) -> usize {
        let [a, b] = self.links[link.0 as usize];
        a + b - from
    }

    fn send_reliably(&mut self, link: LinkId, from: usize, arrival: Arrival) {
        let to = self.other_end(link, from);
        let one_way = self.network.profile(Node(from), Node(to)).round_trip / 2;
        self.deliver(self.network.now() + one_way, to, arrival);
    }

    fn deliver(&mut self, due: Duration, to: usize, arrival: Arrival) {
        self.sent += 1;
        self.flights.insert((due, self.sent), (to, arrival));
    }
}

impl<W: Simulation> Side for Mesh<W> {
    fn name(&self) -> &'static str {
        "instep"
    }

    fn frame(&mut self, cost: &mut Cost) -> Result<()> {
        self.run_until(TickRate::per_second(RATE).duration(self.frames as u32), cost);
        let now = self.network.now();
        for (seat, process) in self.processes.iter_mut().enumerate() {
            let input = self.script.get(seat, self.frames);
            cost.add(|| process.frame(now, input))?;
            let behind = self.frames.saturating_sub(process.playing.tick().0 as usize);
            ensure!(behind < 300 + self.frames / 200, "the match has fallen {behind} ticks behind");
        }
        self.frames += 1;
        Ok(())
    }

    fn counts(&self) -> Counts {
        let all = || self.processes.iter().map(|process| &process.playing);
        let ticks = all().map(|playing| u64::from(playing.tick().0)).sum();
        Counts { ticks, steps: all().map(Playing::steps).sum() }
    }
}

impl<W: Simulation> Process<W> {
    fn start(node: usize, seats: u8, mut world: W, config: Config<Raw>) -> Result<Self> {
        let (now, secret) = (Duration::ZERO, Secret([7; 16]));
        let Address { key, routes } = address(node);
        let own = Credentials { key, incarnation: 1, person: 0, routes, entropy: key.0 };
        let playing = if node == 0 {
            Playing::host(now, own, secret, Hosting::new(vec![], seats, 1), config, &mut world)?
        } else {
            let (invitation, host) =
                (Invitation { secret, pass: None, is_watch_only: false }, vec![address(0)]);
            Playing::join(now, own, invitation, host, Earlier::default(), config, &mut world)
        };
        let rules = world.input_rules();
        Ok(Self { playing, world, rules, inbox: vec![], outbox: vec![], spare: vec![] })
    }

    fn deadline(&self) -> Duration {
        let peer = self.playing.peer().lock();
        if peer.has_output() { Duration::ZERO } else { peer.deadline() }
    }

    /// The network's side: takes what has arrived, updates the protocol and collects what it sends.
    #[inline(never)]
    fn serve(&mut self, now: Duration) {
        let mut peer = self.playing.peer().lock();
        for arrival in self.inbox.drain(..) {
            match arrival {
                LinkEvent::Datagram(link, room) => {
                    peer.handle(now, LinkEvent::Datagram(link, &room));
                    self.spare.push(room);
                }
                other => peer.handle(now, other),
            }
        }
        peer.update(now);
        while let Some(transmit) = peer.poll_transmit() {
            self.outbox.push(match transmit {
                Transmit::Datagram { link, bytes } => {
                    let mut room = self.spare.pop().unwrap_or_default();
                    bytes.clone_into(&mut room);
                    Sent::Datagram(link, room)
                }
                Transmit::Stream { link, lane, bytes } => Sent::Stream(link, lane, bytes),
                Transmit::Dial(address) => Sent::Dial(address.key),
                Transmit::Close(link) => Sent::Close(link),
            });
        }
        if peer.poll_store().is_some() {
            peer.stored(now);
        }
        std::hint::black_box((peer.has_work(), peer.deadline()));
    }

    /// The game's side: gives an input, and plays what is due.
    #[inline(never)]
    fn frame(&mut self, now: Duration, input: Given<'_>) -> Result<()> {
        input.give(&mut self.playing.peer().lock(), &*self.rules)?;
        self.playing.begin_frame(now);
        while self.playing.work(&mut self.world, now) {}
        while let Some(event) = self.playing.poll_event() {
            if matches!(event, Event::Desync { .. } | Event::Failed(_)) {
                bail!("the match went wrong: {event:?}");
            }
        }
        Ok(())
    }
}
