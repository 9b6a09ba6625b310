//! One match a seed, under faults chosen at random.

mod counts;
mod evening;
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
    /// Each seed that is a multiple of this also plays an evening: lobbies, rematches and a resumed
    /// save, under the same faults. 0 plays none.
    pub evening_every: u64,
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
            evening_every: 4,
        }
    }

    /// Plays and checks the match of `seed`. A panic in the game or the kit is a violation too.
    pub fn run(&self, seed: u64) -> Result<Counts, Violation> {
        let mut counts = guarded(&self.raw(seed)?, seed, play)?;
        if self.evening_every > 0 && seed.is_multiple_of(self.evening_every) {
            counts += self.run_evening(seed)?;
        }
        Ok(counts)
    }

    /// Plays and checks only the evening of `seed`.
    pub fn run_evening(&self, seed: u64) -> Result<Counts, Violation> {
        let soak = self.raw(seed)?;
        guarded(&soak, seed, |cluster, scenario, mut rng| {
            let (scenario, mut counts) = (scenario.into_evening(&mut rng), Counts::default());
            let save = evening::sit(cluster, (&soak, &scenario), None, &mut counts, rng.fork())?;
            if save.is_some() {
                *cluster = machines(&soak, &scenario, !seed);
                cluster.seed = seed;
                evening::sit(cluster, (&soak, &scenario), save, &mut counts, rng)?;
            }
            Ok(counts)
        })
    }

    fn raw(&self, seed: u64) -> Result<Soak<Raw>, Violation> {
        let Self { wire, seats, ticks, faults_for, other_rates, desyncs, evening_every, .. } =
            *self;
        let setup = T::raw_setup(&self.setup).map_err(|why| cannot_start(seed, why))?;
        let (factory, bot) = (self.factory.clone(), T::raw_bot(self.bot.clone()));
        Ok(Soak {
            factory,
            setup,
            bot,
            wire,
            seats,
            ticks,
            faults_for,
            other_rates,
            desyncs,
            evening_every,
        })
    }
}

fn cannot_start(seed: u64, why: impl std::fmt::Display) -> Violation {
    Violation { seed, what: format!("the match cannot start: {why}"), story: Vec::new() }
}

fn machines(soak: &Soak<Raw>, scenario: &Scenario, seed: u64) -> Cluster {
    let (factory, nodes, profile) =
        (soak.factory.clone(), scenario.roles.len(), scenario.profile.clone());
    let mut cluster = Cluster::new(factory, soak.wire, nodes, profile, seed);
    cluster.play_by(soak.bot.clone());
    cluster
}

/// Has `play` run the scenario of `seed`, and turns a panic into a violation.
fn guarded(
    soak: &Soak<Raw>,
    seed: u64,
    play: impl FnOnce(&mut Cluster, Scenario, Rng) -> Result<Counts, Violation>,
) -> Result<Counts, Violation> {
    let (mut rng, mut made) = (Rng::new(seed).fork(), None);
    let played = catch_unwind(AssertUnwindSafe(|| {
        let scenario =
            Scenario::draw(soak, seed, &mut rng).map_err(|why| cannot_start(seed, why))?;
        play(made.insert(machines(soak, &scenario, seed)), scenario, rng)
    }));
    played.unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(made.map_or_else(|| cannot_start(seed, text), |mut cluster| cluster.panicked(text)))
    })
}

fn play(cluster: &mut Cluster, scenario: Scenario, rng: Rng) -> Result<Counts, Violation> {
    let mut counts = scenario.counts();
    open(cluster, &scenario)?;
    Injector::new(cluster, &scenario, &mut counts, rng).run(&mut |_| {})?;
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
    scenario.equip(cluster);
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
