//! Starting, steering and harming the processes of one match.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use instep_replay::Destination;
use instep_sim::{Bot, Digest, Game, Rng, Seat, Tick, limits};

use super::bare::Bare;
use super::carrier::{Carrier, Log};
use super::judge::{Violation, Witness};
use super::quic::Quic;
use super::{Fate, Network, Node, Outgoing, Profile};
use crate::Peer;
use crate::protocol::{
    Address, Config, Event, Hosting, Identity, InputError, Phase, Player, Route, Secret,
};

/// How often the game loop of every process runs.
const LOOP_PERIOD: Duration = Duration::from_millis(50);
/// A scripted player gives no command while so many of its own are under way.
const COMMANDS_UNDER_WAY: usize = 4;

/// What carries the peers' bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    /// A model of QUIC's links, which is many times faster.
    Bare,
    /// The real driver and quinn, with a resolution of a millisecond.
    Quic,
}

/// One match on virtual machines. Time passes only in the `run` methods, [`Self::settle`] and
/// [`Self::finish`], which fail as soon as the judge sees a fault of the protocol.
pub struct Lab<G: Game> {
    pub(super) seed: u64,
    pub(super) carrier: Box<dyn Carrier<G>>,
    pub(super) network: Network,
    pub(super) witness: Witness<G>,
    pub(super) lives: Vec<Life<G>>,
    /// The last process to be seated in each seat.
    holders: [Option<Node>; limits::PLAYERS as usize],
    /// The players that each seated process knew of when it crashed or quit.
    pub(super) last_views: Vec<Vec<Player>>,
    pub(super) story: Vec<(Duration, String)>,
    player: Option<(Arc<dyn Bot<G>>, Rng)>,
    /// The secret of the tickets given out from now on.
    pub secret: Secret,
}

/// The newest process of one node.
pub(super) struct Life<G: Game> {
    incarnation: u64,
    /// Names it among the players of any peer.
    pub name: String,
    pub duty: Duty,
    phase: Phase,
    /// Which local players are people, and so are scripted.
    people: Vec<usize>,
    pub log: Log<G>,
    /// The script chose where it records, so a failure to write may be meant.
    pub own_storage: bool,
    /// What it would find in its private file after a restart.
    remembered: Vec<Address>,
}

/// What the judge expects of a process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Duty {
    /// It was never started, or has crashed.
    Dead,
    /// To take part until the end.
    Finish,
    /// Only to agree for as long as it takes part, and to close.
    Excused,
}

impl<G: Game> Lab<G> {
    /// So many idle machines, with `profile` between each two.
    pub fn new(wire: Wire, nodes: usize, profile: Profile, seed: u64) -> Self {
        let mut rng = Rng::new(seed);
        let seeds: Vec<_> = (0..nodes).map(|_| Digest::of(&rng.next_u64().to_le_bytes())).collect();
        let unborn = |_| Life {
            incarnation: 0,
            name: String::new(),
            duty: Duty::Dead,
            phase: Phase::Closed,
            people: Vec::new(),
            log: Vec::new(),
            own_storage: false,
            remembered: Vec::new(),
        };
        Self {
            seed,
            carrier: match wire {
                Wire::Bare => Box::new(Bare::new(&seeds)),
                Wire::Quic => Box::new(Quic::new(&seeds)),
            },
            network: Network::new(rng.next_u64(), nodes, profile),
            witness: Witness::new(),
            lives: (0..nodes).map(unborn).collect(),
            holders: Default::default(),
            last_views: Vec::new(),
            story: Vec::new(),
            player: None,
            secret: Secret(u128::from(rng.next_u64()).to_le_bytes()),
        }
    }

    /// From now on `bot` gives the commands of every person in [`Config::local`], through
    /// [`Self::send`], so that the judge can follow each one.
    pub fn play_by(&mut self, bot: Arc<dyn Bot<G>>) {
        self.player = Some((bot, Rng::new(!self.seed)));
    }

    /// Starts a process on `node` that opens the match. The lab names it, and has it record to
    /// memory unless `config` says where.
    pub fn host(
        &mut self,
        node: Node,
        hosting: Hosting<G>,
        config: Config<G>,
    ) -> Result<(), Violation> {
        self.note(format_args!("{node} hosts {} seats", hosting.seats));
        let (identity, config) = self.prepare(node, config);
        let peer = Peer::host(Duration::ZERO, identity, self.secret, hosting, config);
        let peer =
            peer.map_err(|failure| self.violation(format!("{node} cannot host: {failure}")))?;
        self.carrier.launch(&self.network, node, peer);
        Ok(())
    }

    /// Starts a process on `node` with a ticket from `via`. If the node has had one before, that
    /// one is killed, and the new one has its key and the addresses that it remembered.
    pub fn join(&mut self, node: Node, via: Node, config: Config<G>) {
        self.join_at(node, self.address(via), config);
    }

    /// Like [`Self::join`], with any address in the ticket.
    pub fn join_at(&mut self, node: Node, ticket: Address, config: Config<G>) {
        let (identity, config) = self.prepare(node, config);
        self.note(format_args!("{node} starts, with {} local players", config.local.len()));
        let known = [ticket].into_iter().chain(self.lives[node.0].remembered.clone()).collect();
        let peer = Peer::join(Duration::ZERO, identity, self.secret, known, config);
        self.carrier.launch(&self.network, node, peer);
    }

    fn prepare(&mut self, node: Node, mut config: Config<G>) -> (Identity, Config<G>) {
        self.crash(node);
        let life = &mut self.lives[node.0];
        life.incarnation += 1;
        life.name = format!("{node}.{}", life.incarnation);
        life.duty = Duty::Finish;
        life.people = (0..config.local.len()).filter(|&i| config.local[i].is_none()).collect();
        life.log.clear();
        config.name.clone_from(&life.name);
        life.own_storage = config.record.is_some();
        config.record.get_or_insert(Destination::Memory);
        self.witness.watch(node, &mut config);
        let (incarnation, Address { key, routes }) = (life.incarnation, self.address(node));
        (Identity { key, incarnation, routes }, config)
    }

    /// What a ticket from `node` holds besides the secret.
    pub fn address(&self, node: Node) -> Address {
        Address {
            key: self.carrier.key(node),
            routes: vec![Route::Udp(self.network.address(node))],
        }
    }

    /// Kills the process of `node`, if there is one, without a word to anybody.
    pub fn crash(&mut self, node: Node) {
        if std::mem::replace(&mut self.lives[node.0].duty, Duty::Dead) != Duty::Dead {
            self.note(format_args!("{node} is killed"));
            self.keep_view(node);
            self.carrier.kill(node);
        }
    }

    fn keep_view(&mut self, node: Node) {
        if self.seated().any(|seated| seated == node) {
            self.last_views.extend(self.peer(node, Peer::players));
        }
    }

    /// Has `node` say goodbye.
    pub fn quit(&mut self, node: Node) {
        self.note(format_args!("{node} quits"));
        self.keep_view(node);
        self.steer(node, Peer::leave);
        self.excuse(node);
    }

    /// Has `by` kick `victim`, and says whether that held a seat to be kicked from.
    pub fn kick(&mut self, by: Node, victim: Node) -> bool {
        let Some(Some(seat)) = self.peer(victim, |peer| peer.seats().lowest()) else {
            return false;
        };
        self.note(format_args!("{by} kicks {victim}"));
        self.steer(by, |peer| peer.kick(seat));
        self.excuse(victim);
        true
    }

    /// Has `node` go on alone. The old match must have lost its quorum for good, for from now
    /// on the new one is judged.
    pub fn go_on_alone(&mut self, node: Node) {
        self.note(format_args!("{node} goes on alone"));
        let own = self.peer(node, Peer::seats).unwrap_or_default();
        self.witness.fork(own);
        self.network.nodes().filter(|&other| other != node).for_each(|other| self.excuse(other));
        self.steer(node, Peer::go_on_alone);
    }

    /// Tells the judge that the process of `node` is not meant to reach the end of the match.
    pub fn excuse(&mut self, node: Node) {
        if self.lives[node.0].duty == Duty::Finish {
            self.lives[node.0].duty = Duty::Excused;
        }
    }

    /// Stops `node` for `time`, as a debugger or a closed lid does.
    pub fn freeze(&mut self, node: Node, time: Duration) {
        self.note(format_args!("{node} freezes for {time:.2?}"));
        let until = self.now() + time;
        self.carrier.machine(node, &mut |machine| machine.frozen_until = until);
    }

    /// The clock of each process that starts on `node` from now on runs `rate` times as fast.
    pub fn set_clock_rate(&mut self, node: Node, rate: f64) {
        self.carrier.machine(node, &mut |machine| machine.clock_rate = rate);
    }

    /// From now on `node` needs `cost` for each tick that it confirms.
    pub fn set_tick_cost(&mut self, node: Node, cost: Duration) {
        self.note(format_args!("{node} needs {cost:.2?} a tick"));
        self.carrier.machine(node, &mut |machine| machine.tick_cost = cost);
    }

    /// When the last freeze ends.
    pub(super) fn thawed_at(&mut self) -> Duration {
        let mut last = Duration::ZERO;
        for node in self.network.nodes() {
            self.carrier.machine(node, &mut |machine| last = last.max(machine.frozen_until));
        }
        last
    }

    /// Shows `tap` all that the present process of `node` sends, to change or to stop.
    ///
    /// # Panics
    /// On [`Wire::Quic`], whose packets are encrypted.
    pub fn tap(&mut self, node: Node, tap: impl FnMut(&mut Outgoing) -> Fate + 'static) {
        self.carrier.as_bare().expect("taps need Wire::Bare").tap(node, Box::new(tap));
    }

    /// Peers trust each other not to lie about inputs and votes. After this call time passes even
    /// if histories differ, and only livelocks and growing queues are violations.
    pub fn allow_lies(&mut self) {
        self.witness.lies = true;
    }

    /// Sends `outgoing` as if the peer of `from` had, and says whether it had a link for that.
    ///
    /// # Panics
    /// On [`Wire::Quic`].
    pub fn inject(&mut self, from: Node, outgoing: Outgoing) -> bool {
        let bare = self.carrier.as_bare().expect("injection needs Wire::Bare");
        bare.inject(&mut self.network, from, outgoing)
    }

    /// The paths between the nodes, to read or to change.
    pub fn network(&mut self) -> &mut Network {
        &mut self.network
    }

    /// The virtual time since the lab was made.
    pub fn now(&self) -> Duration {
        self.network.now()
    }

    /// Looks at the peer of `node`. `None` if no process runs there.
    pub fn peer<T>(&self, node: Node, look: impl FnOnce(&Peer<G>) -> T) -> Option<T> {
        let (mut look, mut seen) = (Some(look), None);
        self.carrier.read(node, &mut |peer| seen = look.take().map(|look| look(peer)));
        seen
    }

    /// Changes the peer of `node`, as its game would. `None` if no process runs there.
    pub fn steer<T>(&mut self, node: Node, change: impl FnOnce(&mut Peer<G>) -> T) -> Option<T> {
        let (mut change, mut result) = (Some(change), None);
        let change = &mut |peer: &mut Peer<G>| result = change.take().map(|change| change(peer));
        self.carrier.steer(&self.network, node, change);
        result
    }

    /// What `node` is doing; [`Phase::Closed`] if no process runs there.
    pub fn phase(&self, node: Node) -> Phase {
        self.peer(node, Peer::phase).unwrap_or(Phase::Closed)
    }

    /// The last tick that `node` has confirmed, or 0.
    pub fn tick(&self, node: Node) -> Tick {
        self.peer(node, |peer| Some(peer.confirmed()?.tick)).flatten().unwrap_or_default()
    }

    /// All that the newest process of `node` has reported, with the time of each.
    pub fn events(&self, node: Node) -> &[(Duration, Event<G>)] {
        &self.lives[node.0].log
    }

    /// Gives a command for a local player of `node`. The judge expects it to be played once.
    pub fn send(&mut self, node: Node, local: usize, input: G::Input) -> Result<(), InputError> {
        let seen = self.tick(node);
        let seat = self.steer(node, |peer| {
            peer.send(local, input.clone()).map(|()| peer.seats().iter().nth(local))
        });
        if let Some(seat) = seat.ok_or(InputError::NoSuchPlayer(local))?? {
            self.witness.given(seat, input, seen);
        }
        Ok(())
    }

    /// Adds a line to the story that a [`Violation`] tells.
    pub fn note(&mut self, what: impl Display) {
        self.story.push((self.now(), what.to_string()));
    }

    /// Lets `time` pass.
    pub fn run_for(&mut self, time: Duration) -> Result<(), Violation> {
        let until = self.now() + time;
        while self.now() < until {
            self.step(LOOP_PERIOD.min(until - self.now()))?;
        }
        Ok(())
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
                return Err(self.violation(format!("what {caller} waits for took over {limit:?}")));
            }
            self.step(Duration::from_millis(10))?;
        }
        Ok(self.now() - began)
    }

    fn step(&mut self, time: Duration) -> Result<(), Violation> {
        let (before, until) = (self.now(), self.now() + time);
        let ran = self.carrier.run_until(&mut self.network, until);
        let crossed = |period: Duration| {
            before.as_nanos() / period.as_nanos() != until.as_nanos() / period.as_nanos()
        };
        let mut judged = ran.and_then(|()| self.witness.objection());
        for node in self.network.nodes() {
            judged = judged.and(self.hear(node));
            if crossed(LOOP_PERIOD) {
                self.play(node);
            }
            if crossed(Duration::from_secs(1)) {
                judged = judged.and(self.check_backlog(node));
            }
        }
        judged.map_err(|what| self.violation(what))
    }

    /// Takes the news of one process.
    fn hear(&mut self, node: Node) -> Result<(), String> {
        let life = &mut self.lives[node.0];
        let old = life.log.len();
        self.carrier.take_events(node, &mut life.log);
        let mut judged = Ok(());
        for (at, event) in &life.log[old..] {
            match event {
                Event::Game { .. } => continue,
                Event::Addresses => {
                    self.carrier.read(node, &mut |peer| life.remembered = peer.addresses());
                    continue;
                }
                Event::Started { seats, tick } => {
                    for (local, seat) in seats.iter().enumerate() {
                        self.holders[seat.index()] = Some(node);
                        self.witness.seated(seat, *tick, life.people.contains(&local));
                    }
                }
                Event::Desync { .. } if !self.witness.expects_desync() => {
                    judged = Err(format!("{node} raised a false alarm: {event:?}"));
                }
                _ => {}
            }
            self.story.push((*at, format!("    {node}: {event:?}")));
        }
        match self.peer(node, Peer::phase) {
            Some(phase) if std::mem::replace(&mut self.lives[node.0].phase, phase) != phase => {
                self.note(format_args!("    {node} is {phase:?} at tick {}", self.tick(node)))
            }
            Some(_) => {}
            // A tap has killed it.
            None => self.crash(node),
        }
        judged
    }

    /// The part of a game loop that gives commands.
    fn play(&mut self, node: Node) {
        for person in 0..self.lives[node.0].people.len() {
            let Some((bot, rng)) = &mut self.player else { return };
            let (local, mut input) = (self.lives[node.0].people[person], None);
            let holds = |seat: &Seat| self.holders[seat.index()] == Some(node);
            self.carrier.read(node, &mut |peer| {
                if peer.phase() == Phase::Playing
                    && peer.pending(local).count() < COMMANDS_UNDER_WAY
                    && let Some(seat) = peer.seats().iter().nth(local).filter(holds)
                    && let (Some(setup), Some(at)) = (peer.setup(), peer.confirmed())
                {
                    input = Some(bot.input(setup, &at.state, seat, rng));
                }
            });
            if let Some(input) = input.filter(|input| *input != G::Input::default()) {
                // A refused command is not owed, and the bot will think of another.
                let _ = self.send(node, local, input);
            }
        }
    }
}
