//! One match a seed, under faults chosen at random.

mod counts;
mod injector;
mod scenario;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use instep_sim::simulation::{Factory, GameSimulation, RawBot};
use instep_sim::{Bot, Game, Rng, Tick};

pub use self::counts::{Count, Counts};
use self::injector::Injector;
use self::scenario::Scenario;
use super::cluster::Cluster;
use super::{Absence, Node, Settled, Verdict, Violation, Wire, checker};
use crate::protocol::Phase;
use crate::{Raw, Types};

/// How to soak a game. A seed decides the rest: players, links, clocks, options and faults.
pub struct Soak<T: Types> {
    /// Makes the world of each process.
    pub factory: Factory,
    /// The setup of every match.
    pub setup: Arc<T::Setup>,
    /// Gives the players' inputs.
    pub bot: T::Bot,
    /// What carries the bytes.
    pub wire: Wire,
    /// The seats of every match. `None` chooses from 2 to the game's limit, mostly few.
    pub seats: Option<u8>,
    /// Where a match ends at the latest.
    pub ticks: Tick,
    /// For how long a match is played under faults. Time to recover from them follows.
    pub faults_for: Duration,
    /// The share of matches that run at 1 to 240 ticks a second, whatever the game's own rate.
    pub other_rates: f64,
    /// Whether a peer may corrupt its state. The game must survive any value changing.
    pub desyncs: bool,
}

impl<G: Game> Soak<G> {
    /// Matches of about 25 s on the bare wire.
    pub fn new(setup: impl Into<Arc<G::Setup>>, bot: Arc<dyn Bot<G>>) -> Self {
        Self::of(GameSimulation::<G>::factory(), setup.into(), bot)
    }
}

impl Soak<Raw> {
    /// Matches of about 25 s on the bare wire, between worlds from `factory`.
    pub fn with_worlds(factory: Factory, setup: impl Into<Arc<[u8]>>, bot: RawBot) -> Self {
        Self::of(factory, setup.into(), bot)
    }
}

impl<T: Types> Soak<T> {
    fn of(factory: Factory, setup: Arc<T::Setup>, bot: T::Bot) -> Self {
        Self {
            factory,
            setup,
            bot,
            wire: Wire::Bare,
            seats: None,
            ticks: Tick::MAX,
            faults_for: Duration::from_secs(10),
            other_rates: 0.125,
            desyncs: false,
        }
    }

    /// Plays and checks the match of `seed`. A panic in the game or the kit is a violation too.
    pub fn run(&self, seed: u64) -> Result<Counts, Violation>
    where
        T::Bot: Clone,
    {
        let Self { wire, seats, ticks, faults_for, other_rates, desyncs, .. } = *self;
        let setup = T::raw_setup(&self.setup).map_err(|why| cannot_start(seed, why))?;
        let (factory, bot) = (self.factory.clone(), T::raw_bot(self.bot.clone()));
        run(
            &Soak { factory, setup, bot, wire, seats, ticks, faults_for, other_rates, desyncs },
            seed,
        )
    }
}

fn cannot_start(seed: u64, why: impl std::fmt::Display) -> Violation {
    Violation { seed, what: format!("the match cannot start: {why}"), story: Vec::new() }
}

fn run(soak: &Soak<Raw>, seed: u64) -> Result<Counts, Violation> {
    let (mut rng, mut made) = (Rng::new(seed).fork(), None);
    let played = catch_unwind(AssertUnwindSafe(|| {
        let scenario =
            Scenario::draw(soak, seed, &mut rng).map_err(|why| cannot_start(seed, why))?;
        let (factory, nodes, profile) =
            (soak.factory.clone(), scenario.roles.len(), scenario.profile.clone());
        let cluster = made.insert(Cluster::new(factory, soak.wire, nodes, profile, seed));
        cluster.play_by(soak.bot.clone());
        play(cluster, &scenario, rng)
    }));
    played.unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(made.map_or_else(|| cannot_start(seed, text), |mut cluster| cluster.panicked(text)))
    })
}

fn play(cluster: &mut Cluster, scenario: &Scenario, rng: Rng) -> Result<Counts, Violation> {
    let mut counts = scenario.counts();
    open(cluster, scenario)?;
    Injector::new(cluster, scenario, &mut counts, rng).run()?;
    let settled = checker::settle(cluster)?;
    let survivor = cluster.running().find(|&node| cluster.phase(node) == Phase::NoQuorum);
    let Some(survivor) = survivor.filter(|_| settled == Settled::NoQuorum) else {
        let verdict = checker::finish(cluster, settled)?;
        counts.add(verdict.standstill.map_or(Count::Finished, Count::of_match), 1);
        count(&verdict, &mut counts);
        return Ok(counts);
    };
    let absence = checker::standstill(cluster).unwrap_or(Absence::NoQuorum);
    counts.add(Count::of_match(absence), 1);
    counts.add(Count::of_process(absence), cluster.running().count() - 1);
    counts.add(Count::Alone, 1);
    cluster.go_on_alone(survivor);
    let settled = checker::settle(cluster)?;
    let verdict = checker::finish(cluster, settled)?;
    if !verdict.finishers.contains(&survivor) {
        return Err(cluster.violation(format!("{survivor} went on alone, and did not finish")));
    }
    count(&verdict, &mut counts);
    Ok(counts)
}

/// Fills the lobby. It returns as the host starts, so that a fault may strike before tick 1.
fn open(cluster: &mut Cluster, scenario: &Scenario) -> Result<(), Violation> {
    let Scenario { profile, tick, ticks, .. } = scenario;
    cluster.note(format_args!("{ticks} ticks of {tick:.1?}, {:?}, on {profile:?}", scenario.speed));
    for (node, role) in scenario.nodes() {
        cluster.note(format_args!("{node} is {role:?}"));
        cluster.machines[node.0].clock_rate = role.clock_rate;
        cluster.users[node.0].controls = role.controls;
        cluster.network.set_uplink(node, role.uplink);
        cluster.network.set_downlink(node, role.downlink);
    }
    let host = Node(0);
    cluster.host(host, scenario.hosting(cluster.seed), scenario.roles[0].config())?;
    for (node, role) in scenario.nodes().skip(1).filter(|(_, role)| !role.late) {
        cluster.join(node, cluster.ticket_from(host), role.config());
    }
    let (limit, period) = (Duration::from_secs(30), Duration::from_millis(10));
    if !cluster.wait(limit, period, |cluster| cluster.phase(host) != Phase::Lobby)? {
        return Err(cluster.violation(format!("the lobby has not filled in {limit:?}")));
    }
    Ok(())
}

fn count(verdict: &Verdict<Raw>, counts: &mut Counts) {
    verdict.absent.iter().for_each(|(_, absence)| counts.add(Count::of_process(*absence), 1));
    counts.add(Count::Finishers, verdict.finishers.len());
    counts.add(Count::Ticks, verdict.frames.len());
    counts.add(Count::Commands, verdict.commands);
    counts.add(Count::HandedBack, verdict.handed_back);
    counts.add(Count::Presses, verdict.presses);
    counts.add(Count::Predictions, verdict.predictions);
    counts.add(Count::Replays, verdict.replays.len());
    let gaps = verdict.replays.iter().filter(|(_, replay)| !replay.info().complete());
    counts.add(Count::Gaps, gaps.count());
    counts.add(Count::VoidBranch, verdict.void_branches as usize);
    counts.add(Count::Revival, verdict.revivals);
    for frame in verdict.frames.iter().skip(1) {
        counts.add(Count::Left, frame.left.len().into());
        counts.add(Count::Joined, frame.joined.len().into());
    }
}
