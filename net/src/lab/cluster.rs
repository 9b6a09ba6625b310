//! The machines of one match: starting and killing their processes, and passing time.

use std::fmt::Display;
use std::time::Duration;

use instep_sim::simulation::{Factory, RawBot};
use instep_sim::{Digest, Rng, Tick};

use super::bare::Bare;
use super::carrier::Carrier;
use super::checker::{Checker, Condition, Evening, Record, Violation};
use super::game_loop::{Controls, GameLoop};
use super::machine::{Log, Machine, Observation, Process, Ticks};
use super::quic::Quic;
use super::{Network, Node, Profile};
use crate::playing::{Earlier, Playing};
use crate::protocol::{Address, Credentials, Invitation, Peer, Phase, Route, Secret};
use crate::{Config, Event, Hosting, InputError, Raw};

/// How often the game loop of every process runs.
const LOOP_PERIOD: Duration = Duration::from_millis(50);
/// A line on which a packet waits for so long, or which has dropped one so recently, is overrun.
const OVERRUN: Duration = Duration::from_millis(250);

/// What carries the peers' bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    /// A model of QUIC's links, which is many times faster.
    Bare,
    /// The real driver and quinn, with a resolution of a millisecond.
    Quic,
}

/// What a node's command line holds.
#[derive(Clone)]
pub(super) struct Ticket {
    pub address: Address,
    pub pass: Option<Secret>,
    /// The epoch of the peer that gave it.
    pub epoch: u64,
    pub is_watch_only: bool,
}

/// What stays the same from one process of a node to the next.
#[derive(Default)]
pub(super) struct User {
    incarnation: u64,
    pub ticket: Option<Ticket>,
    pub controls: Controls,
    /// The phase last told in the story.
    phase: Option<Phase>,
}

pub(super) struct Cluster {
    pub seed: u64,
    pub secret: Secret,
    pub factory: Factory,
    pub carrier: Box<dyn Carrier>,
    pub network: Network,
    pub machines: Vec<Machine>,
    pub users: Vec<User>,
    pub checker: Checker,
    /// In an evening this checks what happens, and the checker of one match only keeps its records.
    pub evening: Option<Evening>,
    /// The directions that the fault injector has cut.
    pub cuts: Vec<(Node, Node)>,
    /// A script has had the network or a tap since the last healing, so any path may be cut.
    pub unknown_cuts: bool,
    /// The events that a script has yet to take. `None` if nobody wants them.
    pub events: Option<Vec<(Duration, Node, Event<Raw>)>>,
    game_loop: Option<GameLoop>,
    log: Log,
    story: Vec<(Duration, String)>,
    rng: Rng,
}

impl Cluster {
    pub fn new(factory: Factory, wire: Wire, nodes: usize, profile: Profile, seed: u64) -> Self {
        let mut rng = Rng::new(seed);
        let seeds: Vec<_> = (0..nodes).map(|_| Digest::of(&rng.next_u64().to_le_bytes())).collect();
        let carrier: Box<dyn Carrier> = match wire {
            Wire::Bare => Box::new(Bare::new(&seeds)),
            Wire::Quic => Box::new(Quic::new(&seeds)),
        };
        let network = Network::new(rng.next_u64(), nodes, profile);
        Self {
            seed,
            secret: Secret(u128::from(rng.next_u64()).to_le_bytes()),
            checker: Checker::new(factory(), network.nodes().map(|it| carrier.key(it)).collect()),
            machines: network.nodes().map(|node| Machine::new(node, rng.fork())).collect(),
            users: network.nodes().map(|_| User::default()).collect(),
            factory,
            carrier,
            network,
            evening: None,
            cuts: Vec::new(),
            unknown_cuts: false,
            events: None,
            game_loop: None,
            log: Vec::new(),
            story: Vec::new(),
            rng,
        }
    }

    pub fn evening(&mut self) -> &mut Evening {
        self.evening.as_mut().expect("this is an evening")
    }

    pub fn play_by(&mut self, bot: RawBot) {
        self.game_loop = Some(GameLoop { bot, rng: Rng::new(!self.seed) });
    }

    pub fn host(
        &mut self,
        node: Node,
        hosting: Hosting<Raw>,
        mut config: Config<Raw>,
    ) -> Result<(), Violation> {
        self.crash(node);
        self.note(format_args!("{node} hosts {} seats", hosting.seats));
        self.users[node.0].ticket = Some(self.ticket_from(node));
        let opened = self.checker.open(node, &hosting);
        let (credentials, ticks) = self.prepare(node, &mut config, &Earlier::default());
        let (now, mut world) = (Duration::ZERO, (self.factory)());
        let playing = Playing::host(now, credentials, self.secret, hosting, config, &mut *world);
        let playing = playing.map_err(|failure| failure.to_string());
        let playing = playing.and_then(|playing| opened.map(|()| playing));
        let playing =
            playing.map_err(|why| self.violation(format!("{node} cannot host: {why}")))?;
        self.launch(node, Process::new(playing, world, ticks));
        Ok(())
    }

    /// The ticket that `node` shows now.
    pub fn ticket_from(&self, node: Node) -> Ticket {
        let shown = self.peer(node, |peer| (peer.invitation().pass, peer.epoch()));
        let (pass, epoch) = shown.unwrap_or_default();
        Ticket {
            address: self.address(node),
            pass,
            epoch: epoch.unwrap_or(0),
            is_watch_only: false,
        }
    }

    /// Kills any process of `node`, and starts one with `ticket` and what is on the disk.
    pub fn join(&mut self, node: Node, ticket: Ticket, mut config: Config<Raw>) {
        self.crash(node);
        self.note(format_args!("{node} starts, with {} local players", config.local.len()));
        let spectates = config.local.is_empty();
        let earlier =
            if spectates { Earlier::default() } else { self.machines[node.0].disk.earlier() };
        let (credentials, ticks) = self.prepare(node, &mut config, &earlier);
        let invitation =
            Invitation { secret: self.secret, pass: ticket.pass, is_watch_only: false };
        let invitation = if ticket.is_watch_only { invitation.for_watching() } else { invitation };
        let known = Some(ticket.address.clone()).filter(|address| address.key != credentials.key);
        self.users[node.0].ticket = Some(ticket);
        let (now, known, mut world) = (Duration::ZERO, Vec::from_iter(known), (self.factory)());
        let playing =
            Playing::join(now, credentials, invitation, known, earlier, config, &mut *world);
        self.launch(node, Process::new(playing, world, ticks));
    }

    fn prepare(
        &mut self,
        node: Node,
        config: &mut Config<Raw>,
        earlier: &Earlier,
    ) -> (Credentials, Ticks) {
        let Address { key, routes } = self.address(node);
        let user = &mut self.users[node.0];
        user.incarnation += 1;
        let scripted = self.game_loop.is_some();
        self.checker
            .start(self.network.now(), Record::new(node, config, earlier, user.controls, scripted));
        config.name = node.to_string();
        config.record.get_or_insert_with(|| self.machines[node.0].disk.new_recording());
        let entropy = Digest::of(&self.rng.next_u64().to_le_bytes()).0;
        (
            Credentials {
                key,
                incarnation: user.incarnation,
                person: node.0 as u64 + 1,
                routes,
                entropy,
            },
            Ticks::of(config),
        )
    }

    fn launch(&mut self, node: Node, mut process: Process) {
        let machine = &mut self.machines[node.0];
        if let Some(evening) = &mut self.evening {
            evening.restart(node);
            machine.is_in_an_evening = true;
            machine.disk.serve(&mut process.playing);
        }
        self.carrier.launch(
            &self.network,
            node,
            process.playing.peer().clone(),
            machine.clock_rate,
        );
        machine.process = Some(process);
    }

    pub fn address(&self, node: Node) -> Address {
        let routes = vec![Route::Udp(self.network.address(node))];
        Address { key: self.carrier.key(node), routes }
    }

    pub fn crash(&mut self, node: Node) {
        if self.checker.kill(self.now(), node) {
            self.note(format_args!("{node} is killed"));
            self.carrier.kill(node);
            self.machines[node.0].kill(self.network.now());
        }
    }

    pub fn quit(&mut self, node: Node) {
        if self.steer(node, Peer::leave).is_some() {
            self.note(format_args!("{node} quits"));
            self.checker.quit(self.network.now(), node);
        }
    }

    /// Says whether `victim` held a seat, and `by` was allowed to kick it.
    pub fn kick(&mut self, by: Node, victim: Node) -> bool {
        let Some(Some(seat)) = self.peer(victim, |peer| peer.seats().lowest()) else {
            return false;
        };
        let allowed = self.steer(by, |peer| peer.kick(seat)) == Some(true);
        self.note(format_args!("{by} kicks {victim}: allowed {allowed}"));
        if allowed {
            self.checker.kick(by, victim);
        }
        allowed
    }

    pub fn go_on_alone(&mut self, node: Node) {
        self.note(format_args!("{node} goes on alone"));
        self.checker.fork(node);
        self.steer(node, Peer::go_on_alone);
    }

    pub fn freeze(&mut self, node: Node, time: Duration) {
        self.note(format_args!("{node} freezes for {time:.2?}"));
        let until = &mut self.machines[node.0].frozen_until;
        *until = (self.network.now() + time).max(*until);
    }

    pub fn hitch(&mut self, node: Node, time: Duration) {
        self.note(format_args!("the game of {node} hitches for {time:.2?}"));
        self.machines[node.0].hitch_until = self.now() + time;
    }

    pub fn stall_disk(&mut self, node: Node, time: Duration) {
        self.note(format_args!("the disk of {node} stalls for {time:.2?}"));
        self.machines[node.0].disk.stalled_until = self.now() + time;
    }

    pub fn set_tick_cost(&mut self, node: Node, cost: Duration) {
        self.note(format_args!("{node} needs {cost:.2?} a tick"));
        self.machines[node.0].tick_cost = cost;
    }

    /// Mends every cut, and waits for the last freeze, hitch and stall to end.
    pub fn heal(&mut self) -> Result<(), Violation> {
        self.network.mend_all();
        (self.cuts, self.unknown_cuts) = (Vec::new(), false);
        let ends = |it: &Machine| it.frozen_until.max(it.hitch_until).max(it.disk.stalled_until);
        let last = self.machines.iter().map(ends).max().unwrap_or_default();
        self.run_for(last.saturating_sub(self.now()))
    }

    pub fn now(&self) -> Duration {
        self.network.now()
    }

    pub fn process(&self, node: Node) -> Option<&Process> {
        self.machines[node.0].process.as_ref()
    }

    pub fn peer<R>(&self, node: Node, look: impl FnOnce(&Peer) -> R) -> Option<R> {
        Some(look(&self.process(node)?.playing.peer().lock()))
    }

    pub fn steer<R>(&mut self, node: Node, change: impl FnOnce(&mut Peer) -> R) -> Option<R> {
        let result = change(&mut self.process(node)?.playing.peer().lock());
        self.carrier.wake(&self.network, node);
        Some(result)
    }

    pub fn phase(&self, node: Node) -> Phase {
        self.peer(node, Peer::phase).unwrap_or(Phase::Closed)
    }

    pub fn tick(&self, node: Node) -> Tick {
        self.process(node).and_then(|it| it.playing.confirmed()).map_or(Tick::ZERO, |at| at.tick)
    }

    /// The nodes whose processes have not closed.
    pub fn running(&self) -> impl Iterator<Item = Node> {
        self.network.nodes().filter(|&node| self.phase(node) != Phase::Closed)
    }

    pub fn send(&mut self, node: Node, local: usize, command: Vec<u8>) -> Result<(), InputError> {
        self.steer(node, |peer| peer.send(local, &command))
            .ok_or(InputError::NoSuchPlayer(local))??;
        if command != self.checker.idle() {
            let ledger = self.checker.record_mut(node).ledgers.get_mut(local);
            ledger.into_iter().for_each(|ledger| ledger.give(command.clone()));
        }
        Ok(())
    }

    pub fn note(&mut self, what: impl Display) {
        self.story.push((self.now(), what.to_string()));
    }

    pub fn run_for(&mut self, time: Duration) -> Result<(), Violation> {
        let until = self.now() + time;
        while self.now() < until {
            self.step(LOOP_PERIOD.min(until - self.now())).map_err(|what| self.violation(what))?;
        }
        Ok(())
    }

    /// Lets time pass until `done`, and says whether that came within `limit`.
    pub fn wait(
        &mut self,
        limit: Duration,
        period: Duration,
        done: impl Fn(&Self) -> bool,
    ) -> Result<bool, Violation> {
        let until = self.now() + limit;
        while !done(self) {
            if self.now() >= until {
                return Ok(false);
            }
            self.run_for(period)?;
        }
        Ok(true)
    }

    fn step(&mut self, time: Duration) -> Result<(), String> {
        let (before, until) = (self.now(), self.now() + time);
        for node in self.network.nodes() {
            let condition = self.condition(node);
            self.checker.sample(before..until, node, &condition);
        }
        let ran =
            self.carrier.run_until(&mut self.network, &mut self.machines, &mut self.log, until);
        self.check_log().and(ran)?;
        self.checker.pass(before..until);
        let crossed = |period: Duration| {
            before.as_nanos() / period.as_nanos() != until.as_nanos() / period.as_nanos()
        };
        for node in self.network.nodes() {
            let Some(phase) = self.peer(node, Peer::phase) else {
                // A tap may have killed it.
                self.crash(node);
                continue;
            };
            if self.users[node.0].phase.replace(phase) != Some(phase) {
                self.note(format_args!("    {node} is {phase:?} at tick {}", self.tick(node)));
            }
            let closed = self.process(node).is_some_and(|it| it.playing.is_closed());
            self.checker.record_mut(node).set_phase(phase, closed);
            if crossed(LOOP_PERIOD) {
                self.play(node);
            }
            if crossed(Duration::from_secs(1))
                && self.evening.is_none()
                && let Some((stats, epoch)) = self.peer(node, |peer| (peer.stats(), peer.epoch()))
            {
                self.checker.check_stats(node, &stats, epoch)?;
            }
        }
        Ok(())
    }

    fn check_log(&mut self) -> Result<(), String> {
        for (at, node, observation) in self.log.drain(..) {
            match &observation {
                Observation::Event(
                    Event::Game { .. } | Event::Chat { .. } | Event::Unplayed { .. },
                ) if self.evening.is_some() => {}
                Observation::Event(Event::Game { .. }) => {}
                Observation::Began { round, .. } => {
                    self.story.push((at, format!("    {node} plays {round:?}")))
                }
                Observation::Event(event) => {
                    self.story.push((at, format!("    {node}: {event:?}")))
                }
                Observation::Roster { epoch, decisions, .. } => {
                    let last = decisions.iter().max_by_key(|decision| decision.epoch);
                    self.story.push((at, format!("    {node} is in epoch {epoch}: {last:?}")));
                }
                _ => {}
            }
            if let Some(evening) = &mut self.evening {
                evening.observe(at, node, observation).map_err(|why| format!("{node} {why}"))?;
                continue;
            }
            let event = self
                .checker
                .observe(at, node, observation)
                .map_err(|why| format!("{node} {why}"))?;
            if let (Some(events), Some(event)) = (&mut self.events, event) {
                events.push((at, node, event));
            }
        }
        Ok(())
    }

    /// What is wrong with `node` now.
    fn condition(&self, node: Node) -> Condition {
        let (machine, now, net) = (&self.machines[node.0], self.now(), &self.network);
        let broken = |a, b| {
            self.cuts.contains(&(a, b))
                || net.queue(a, b) >= OVERRUN
                || net.overflows(a, b, OVERRUN)
        };
        let mut players = net.nodes().filter(|&other| other != node && self.checker.plays(other));
        Condition {
            address: net.address(node),
            unreachable: self.unknown_cuts
                || machine.frozen_until > now
                || players.any(|other| broken(node, other) || broken(other, node)),
            hitching: machine.hitch_until > now,
            disk_stalled: machine.disk.stalled_until > now,
            tick_cost: machine.tick_cost,
        }
    }

    fn play(&mut self, node: Node) {
        let machine = &self.machines[node.0];
        let (Some(game_loop), Some(process)) = (&mut self.game_loop, &machine.process) else {
            return;
        };
        if machine.frozen_until.max(machine.hitch_until) <= self.network.now() {
            for local in self.checker.record_mut(node).people.clone() {
                if game_loop.play(node, local, process, &mut self.checker) {
                    self.carrier.wake(&self.network, node);
                }
            }
        }
    }

    pub fn violation(&self, what: String) -> Violation {
        let mut story = self.story.clone();
        story.sort_by_key(|(at, _)| *at);
        story.extend(self.network.nodes().filter_map(|node| {
            let standing = self.peer(node, |peer| {
                let players = peer.players().into_iter().map(|it| (it.name, it.seats, it.presence));
                format!(
                    "{node} is {:?} at tick {} in epoch {:?} of {:?}, waits for {:?}, and knows {:?}", peer.phase(), peer.tick(), peer.epoch(), peer.round(),
                    peer.stats().waiting_for,
                    players.collect::<Vec<_>>(),
                )
            });
            Some((self.now(), standing?))
        }));
        self.tell(what, &story)
    }

    /// A violation that does not look at the peers, which a panic may have left broken.
    pub fn panicked(&mut self, text: &str) -> Violation {
        let _ = self.check_log();
        self.story.sort_by_key(|(at, _)| *at);
        self.tell(format!("panic at {:.3?}: {text}", self.now()), &self.story)
    }

    fn tell(&self, what: String, story: &[(Duration, String)]) -> Violation {
        let story = story.iter().map(|(at, line)| format!("{:8.3} s  {line}", at.as_secs_f64()));
        Violation { seed: self.seed, what, story: story.collect() }
    }
}
