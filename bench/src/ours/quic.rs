//! Matches through the real QUIC driver, on the lab's virtual network.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use instep_net::lab::{Lab, Node, Profile, Wire};
use instep_net::{Config, Hosting, Peer, Phase, Stats};
use instep_sim::{Game, TickRate};

use super::{Trivial, give};
use crate::inputs::{Input, Inputs, RATE};
use crate::meter::Cost;

/// The ticks that a match is given to settle before anything is counted.
pub const WARM_UP: usize = 10 * RATE as usize;

/// What a match came to, after its warm-up.
pub struct Played {
    /// The mean over all directed links.
    pub bytes_a_second: f64,
    pub packets_a_second: f64,
    /// The worst of the peers' means, in ticks.
    pub delay: f64,
    pub latency_ms: f64,
    /// The worst of the peers' shares.
    pub stalled: f64,
    pub ticks_run: f64,
    /// For all the peers and the lab, one sample a second.
    pub costs: Vec<Cost>,
}

/// A lab in which `players` play, and `idle` more machines wait.
pub fn start<G: Game>(
    mut lab: Lab<G>,
    hosting: Hosting<G>,
    players: usize,
    config: impl Fn(usize) -> Config<G>,
) -> Result<Lab<G>> {
    lab.host(Node(0), hosting, config(0))?;
    (1..players).for_each(|node| lab.join(Node(node), Node(0), config(node)));
    let playing = |lab: &Lab<G>| (0..players).all(|node| lab.phase(Node(node)) == Phase::Playing);
    lab.run_until(Duration::from_secs(60), playing)?;
    Ok(lab)
}

/// Plays `inputs`, with every setting at its default but `rollback`.
pub fn play<I: Input>(
    inputs: &Inputs,
    profile: &Profile,
    rollback: u32,
    seed: u64,
) -> Result<Played> {
    let seats = usize::from(inputs.seats());
    let lab = Lab::<Trivial<I>>::new(Wire::Quic, seats, profile.clone(), seed);
    let changes = Arc::new(AtomicU64::new(0));
    let config = |node| {
        let on_tick = (node == 0).then(|| count_changes(seats, changes.clone()));
        Config { rollback, on_tick, ..Config::default() }
    };
    let mut lab = start(lab, Hosting::new((), inputs.seats(), seed), seats, config)?;
    let began = lab.now();
    let run = |lab: &mut Lab<_>, tick: usize| -> Result<()> {
        for seat in 0..seats {
            let input = inputs.get::<I>(seat, tick);
            lab.steer(Node(seat), |peer| give(peer, input)).context("a peer has stopped")??;
        }
        let until = began + TickRate::per_second(RATE).duration(tick as u32 + 1);
        Ok(lab.run_for(until - lab.now())?)
    };
    (0..WARM_UP).try_for_each(|tick| run(&mut lab, tick))?;
    let (before, changes_before) = (Reading::of(&mut lab)?, changes.load(Relaxed));
    let mut costs = vec![Cost::default(); inputs.ticks().div_ceil(RATE as usize)];
    for tick in 0..inputs.ticks() {
        costs[tick / RATE as usize].add(|| run(&mut lab, WARM_UP + tick))?;
    }
    check_all_was_played::<I>(inputs, changes.load(Relaxed) - changes_before)?;
    Ok(Reading::of(&mut lab)?.since(&before, inputs.ticks() as f64, costs))
}

fn count_changes<I: Input>(
    seats: usize,
    changes: Arc<AtomicU64>,
) -> instep_net::protocol::OnTick<Trivial<I>> {
    let mut last = vec![I::default(); seats];
    Box::new(move |(), frame, _| {
        let changed = frame.inputs.iter().zip(&last).filter(|(now, last)| now != last).count();
        changes.fetch_add(changed as u64, Relaxed);
        last.clone_from(&frame.inputs);
    })
}

/// Our clock and the loop's are not one, so now and then a held control is missed.
/// More than that would make our work lighter than the rivals'.
fn check_all_was_played<I: Input>(inputs: &Inputs, played: u64) -> Result<()> {
    let changes = |seat| {
        let changes =
            move |tick: &usize| inputs.get::<I>(seat, *tick) != inputs.get(seat, tick - 1);
        (1..inputs.ticks()).filter(changes).count() as u64
    };
    let given: u64 = (0..inputs.seats().into()).map(changes).sum();
    ensure!(played * 100 >= given * 95, "only {played} of {given} changes of input were played");
    Ok(())
}

/// The counters at one moment.
struct Reading {
    bytes: u64,
    packets: u64,
    stats: Vec<Stats>,
}

impl Reading {
    fn of<G: Game>(lab: &mut Lab<G>) -> Result<Self> {
        let nodes: Vec<_> = lab.network().nodes().collect();
        let stats = nodes.iter().map(|node| lab.peer(*node, Peer::stats)).collect::<Option<_>>();
        let mut reading =
            Self { bytes: 0, packets: 0, stats: stats.context("a peer has stopped")? };
        for (from, to) in nodes.iter().flat_map(|from| nodes.iter().map(move |to| (from, to))) {
            let traffic = lab.network().traffic(*from, *to);
            reading.bytes += traffic.bytes;
            reading.packets += traffic.packets;
        }
        Ok(reading)
    }

    fn since(&self, before: &Self, nominal_ticks: f64, costs: Vec<Cost>) -> Played {
        let links = (self.stats.len() * (self.stats.len() - 1)) as f64;
        let link_seconds = links * nominal_ticks / f64::from(RATE);
        let pairs = || self.stats.iter().zip(&before.stats);
        let worst = |sum: fn(&Stats) -> f64| {
            let mean = |(a, b): (&Stats, &Stats)| (sum(a) - sum(b)) / (a.ticks - b.ticks) as f64;
            pairs().map(mean).fold(0.0, f64::max)
        };
        let fewest = pairs().map(|(now, before)| now.ticks - before.ticks).min().unwrap_or(0);
        Played {
            bytes_a_second: (self.bytes - before.bytes) as f64 / link_seconds,
            packets_a_second: (self.packets - before.packets) as f64 / link_seconds,
            delay: worst(|stats| stats.total_delay as f64),
            latency_ms: worst(|stats| stats.total_latency.as_secs_f64() * 1e3),
            stalled: worst(|stats| stats.stalled_ticks as f64),
            ticks_run: fewest as f64 / nominal_ticks,
            costs,
        }
    }
}
