//! One match that a test scripts by hand.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use instep_sim::simulation::{Factory, GameSimulation, Position, RawBot, Simulation};
use instep_sim::{Bot, Game, Tick};

use super::checker::{self, Settled, Verdict, Violation};
use super::cluster::{Cluster, Ticket, Wire};
use super::{Fate, Network, Node, Outgoing, Profile, Traffic};
use crate::playing::Playing;
use crate::protocol::{Address, Peer, Phase, Secret, Time};
use crate::{Config, Event, Hosting, InputError, Raw, Types};

/// One match on virtual machines. Time passes only in the `run` methods, [`Self::settle`] and
/// [`Self::finish`], which fail as soon as the checker sees a fault of the protocol.
pub struct Lab<T: Types> {
    cluster: Cluster,
    events: Vec<Vec<(Duration, Event<T>)>>,
    /// When the newest process of each node started.
    started: Vec<Duration>,
    /// The secret of the processes that start from now on.
    pub secret: Secret,
}

impl<G: Game> Lab<G> {
    /// So many idle machines, with `profile` between each two.
    pub fn new(wire: Wire, nodes: usize, profile: Profile, seed: u64) -> Self {
        Self::of(Cluster::new(GameSimulation::<G>::factory(), wire, nodes, profile, seed))
    }

    /// From now on `bot` gives the commands of every person in [`Config::local`], and the
    /// checker follows each one.
    pub fn play_by(&mut self, bot: Arc<dyn Bot<G>>) {
        self.cluster.play_by(GameSimulation::bot(bot));
    }
}

impl Lab<Raw> {
    /// So many idle machines, whose processes each get a world from `factory`.
    pub fn with_worlds(
        factory: Factory,
        wire: Wire,
        nodes: usize,
        profile: Profile,
        seed: u64,
    ) -> Self {
        Self::of(Cluster::new(factory, wire, nodes, profile, seed))
    }

    /// From now on `bot` gives the commands of every person in [`Config::local`], and the
    /// checker follows each one.
    pub fn play_by(&mut self, bot: RawBot) {
        self.cluster.play_by(bot);
    }
}

impl<T: Types> Lab<T> {
    fn of(mut cluster: Cluster) -> Self {
        cluster.events = Some(Vec::new());
        let events = cluster.network.nodes().map(|_| Vec::new()).collect();
        let started = cluster.network.nodes().map(|_| Duration::ZERO).collect();
        Self { secret: cluster.secret, cluster, events, started }
    }

    /// Starts a process on `node` that opens the match. The lab names it, and has it record to
    /// the node's disk unless `config` says where.
    pub fn host(
        &mut self,
        node: Node,
        hosting: Hosting<T>,
        config: Config<T>,
    ) -> Result<(), Violation> {
        let hosting = hosting.into_raw();
        let hosting =
            hosting.map_err(|why| self.cluster.violation(format!("{node} cannot host: {why}")))?;
        self.prepare(node);
        self.cluster.host(node, hosting, config.into_raw())
    }

    /// Starts a process on `node` with a ticket from `via`. If the node has had one before, this
    /// is a restart: that one is killed, and the new one has its key and what it left on the disk.
    /// It also has its ticket, if that was from `via`.
    pub fn join(&mut self, node: Node, via: Node, config: Config<T>) {
        let fresh = self.cluster.ticket_from(via);
        let old = self.cluster.users[node.0].ticket.take();
        let ticket = old.filter(|old| old.address.key == fresh.address.key).unwrap_or(fresh);
        self.prepare(node);
        self.cluster.join(node, ticket, config.into_raw());
    }

    /// Like [`Self::join`], with any address in a ticket from before the first kick.
    pub fn join_at(&mut self, node: Node, address: Address, config: Config<T>) {
        self.prepare(node);
        self.cluster.join(
            node,
            Ticket { address, pass: None, epoch: 0, is_watch_only: false },
            config.into_raw(),
        );
    }

    /// Starts a process on `node` with a ticket for watching from `via`.
    pub fn join_to_watch(&mut self, node: Node, via: Node, config: Config<T>) {
        let ticket = Ticket { is_watch_only: true, ..self.cluster.ticket_from(via) };
        self.prepare(node);
        self.cluster.join(node, ticket, config.into_raw());
    }

    fn prepare(&mut self, node: Node) {
        self.cluster.secret = self.secret;
        self.events[node.0].clear();
        self.started[node.0] = self.now();
    }

    /// Where a ticket from `node` leads.
    pub fn address(&self, node: Node) -> Address {
        self.cluster.address(node)
    }

    /// Kills the process of `node`, if there is one, without a word to anybody.
    pub fn crash(&mut self, node: Node) {
        self.cluster.crash(node);
    }

    /// Has `node` say goodbye.
    pub fn quit(&mut self, node: Node) {
        self.cluster.quit(node);
    }

    /// Has `by` kick `victim`, and says whether that held a seat and `by` may kick.
    pub fn kick(&mut self, by: Node, victim: Node) -> bool {
        self.cluster.kick(by, victim)
    }

    /// Has `node` go on alone. From now on it is its side that must reach the end.
    pub fn go_on_alone(&mut self, node: Node) {
        self.cluster.go_on_alone(node);
    }

    /// Tells the checker that the process of `node` is not meant to reach the end of the match.
    pub fn excuse(&mut self, node: Node) {
        self.cluster.checker.excuse(node);
    }

    /// Stops `node` for `time`, as a debugger or a closed lid does.
    pub fn freeze(&mut self, node: Node, time: Duration) {
        self.cluster.freeze(node, time);
    }

    /// Stops the game of `node` for `time`, while its network side goes on.
    pub fn hitch(&mut self, node: Node, time: Duration) {
        self.cluster.hitch(node, time);
    }

    /// For `time`, nothing that the peer of `node` begins to store becomes durable.
    pub fn stall_disk(&mut self, node: Node, time: Duration) {
        self.cluster.stall_disk(node, time);
    }

    /// The clock of each process that starts on `node` from now on runs `rate` times as fast.
    pub fn set_clock_rate(&mut self, node: Node, rate: f64) {
        self.cluster.machines[node.0].clock_rate = rate;
    }

    /// From now on the game of `node` needs `cost` for each step, predicted ones too.
    pub fn set_tick_cost(&mut self, node: Node, cost: Duration) {
        self.cluster.set_tick_cost(node, cost);
    }

    /// Shows `tap` all that the present process of `node` sends, to change or to stop.
    ///
    /// # Panics
    /// On [`Wire::Quic`], whose packets are encrypted.
    pub fn tap(&mut self, node: Node, tap: impl FnMut(&mut Outgoing) -> Fate + 'static) {
        self.cluster.checker.allow_forgery();
        self.cluster.carrier.as_bare().expect("taps need Wire::Bare").tap(node, Box::new(tap));
    }

    /// Peers trust each other not to lie about inputs and votes. After this call time passes even
    /// if histories differ, and only livelocks and growing queues are violations.
    pub fn allow_lies(&mut self) {
        self.cluster.checker.lies = true;
    }

    /// Sends `outgoing` as if the peer of `from` had, and says whether it had a link for that.
    ///
    /// # Panics
    /// On [`Wire::Quic`].
    pub fn inject(&mut self, from: Node, outgoing: Outgoing) -> bool {
        self.cluster.checker.allow_forgery();
        let bare = self.cluster.carrier.as_bare().expect("injection needs Wire::Bare");
        bare.inject(&mut self.cluster.network, from, outgoing)
    }

    /// The paths between the nodes, to read or to change.
    pub fn network(&mut self) -> &mut Network {
        self.cluster.unknown_cuts = true;
        &mut self.cluster.network
    }

    /// What `from` has sent to `to` so far.
    pub fn traffic(&self, from: Node, to: Node) -> Traffic {
        self.cluster.network.traffic(from, to)
    }

    /// The virtual time since the lab was made.
    pub fn now(&self) -> Duration {
        self.cluster.now()
    }

    /// Looks at the peer of `node`. `None` if no process runs there.
    pub fn peer<R>(&self, node: Node, look: impl FnOnce(&Peer) -> R) -> Option<R> {
        self.cluster.peer(node, look)
    }

    /// Changes the peer of `node`, as its game would. `None` if no process runs there.
    pub fn steer<R>(&mut self, node: Node, change: impl FnOnce(&mut Peer) -> R) -> Option<R> {
        self.cluster.steer(node, change)
    }

    /// The world of `node`, which rollback may have run ahead. `None` if no process runs there.
    pub fn world(&self, node: Node) -> Option<&dyn Simulation> {
        Some(&*self.cluster.process(node)?.world)
    }

    /// The game's side of the peer of `node`. `None` if no process runs there.
    pub fn playing(&self, node: Node) -> Option<&Playing> {
        Some(&self.cluster.process(node)?.playing)
    }

    /// Lends that side with its world and the time on its clock, as a game's own loop has them.
    pub fn drive<R>(
        &mut self,
        node: Node,
        frame: impl FnOnce(&mut Playing, &mut dyn Simulation, Time) -> R,
    ) -> Option<R> {
        let Cluster { machines, carrier, network, .. } = &mut self.cluster;
        let time = (network.now() - self.started[node.0]).mul_f64(machines[node.0].clock_rate);
        let process = machines[node.0].process.as_mut()?;
        let result = frame(&mut process.playing, &mut *process.world, time);
        carrier.wake(network, node);
        Some(result)
    }

    /// The last tick of the replay that earlier processes have left on the disk of `node`, or 0.
    pub fn recorded(&self, node: Node) -> Tick {
        let replay = self.cluster.machines[node.0].disk.earlier().replay;
        replay.map_or(Tick::ZERO, |replay| replay.info().ticks)
    }

    /// The last tick that `node` has confirmed, with its hashes and seats.
    pub fn confirmed(&self, node: Node) -> Option<&Position> {
        self.cluster.process(node)?.playing.confirmed()
    }

    /// What `node` is doing; [`Phase::Closed`] if no process runs there.
    pub fn phase(&self, node: Node) -> Phase {
        self.cluster.phase(node)
    }

    /// The last tick that `node` has confirmed, or 0.
    pub fn tick(&self, node: Node) -> Tick {
        self.cluster.tick(node)
    }

    /// All that the newest process of `node` has reported, with the time of each.
    pub fn events(&self, node: Node) -> &[(Duration, Event<T>)] {
        &self.events[node.0]
    }

    /// Gives a command for a local player of `node`. The checker expects it to be played once.
    pub fn send(&mut self, node: Node, local: usize, input: T::Input) -> Result<(), InputError> {
        self.cluster.send(node, local, T::raw_input(&input)?)
    }

    /// Sets the held controls of a local player of `node`.
    pub fn hold(&mut self, node: Node, local: usize, input: T::Input) -> Result<(), InputError> {
        let (input, rules) = (T::raw_input(&input)?, self.cluster.checker.rules());
        let held = self.steer(node, |peer| peer.latch(local).map(|it| it.set(&input, &*rules)));
        held.ok_or(InputError::NoSuchPlayer(local))??;
        let ledger = self.cluster.checker.record_mut(node).ledgers.get_mut(local);
        ledger.into_iter().for_each(|ledger| ledger.untracked = true);
        Ok(())
    }

    /// Adds a line to the story that a [`Violation`] tells.
    pub fn note(&mut self, what: impl Display) {
        self.cluster.note(what);
    }

    /// Lets `time` pass.
    pub fn run_for(&mut self, time: Duration) -> Result<(), Violation> {
        self.run(|cluster| cluster.run_for(time))
    }

    /// Lets time pass until `done`, which is asked every 10 ms, and says how long that took.
    /// Fails after `limit`.
    #[track_caller]
    pub fn run_until(
        &mut self,
        limit: Duration,
        done: impl Fn(&Self) -> bool,
    ) -> Result<Duration, Violation> {
        let (began, caller) = (self.now(), std::panic::Location::caller());
        while !done(self) {
            if self.now() >= began + limit {
                let what = format!("what {caller} waits for took over {limit:?}");
                return Err(self.cluster.violation(what));
            }
            self.run_for(Duration::from_millis(10))?;
        }
        Ok(self.now() - began)
    }

    /// Mends every cut and waits until everyone is back in the match. Fails if that takes over
    /// 12 s and 16 ticks, unless each process that is not back has an [`Absence`](super::Absence).
    pub fn settle(&mut self) -> Result<Settled, Violation> {
        self.run(checker::settle)
    }

    /// [Settles](Self::settle), plays the match to its end, and checks all of it.
    /// The match must have an end: the game's own, or [`Hosting::max_ticks`].
    pub fn finish(&mut self) -> Result<Verdict<T>, Violation> {
        self.run(|cluster| {
            let settled = checker::settle(cluster)?;
            checker::finish(cluster, settled)
        })
        .map(Verdict::from_raw)
    }

    fn run<R>(&mut self, pass_time: impl FnOnce(&mut Cluster) -> R) -> R {
        let result = pass_time(&mut self.cluster);
        for (at, node, event) in self.cluster.events.iter_mut().flat_map(|it| it.drain(..)) {
            self.events[node.0].push((at, Event::from_raw(event)));
        }
        result
    }
}
