//! Matches through the real QUIC driver, on the lab's virtual network.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use instep_net::lab::{Lab, Node, Profile, Wire};
use instep_net::protocol::Peer;
use instep_net::{Config, Hosting, OnTick, Phase, Stats};
use instep_sim::simulation::InputRules;
use instep_sim::{Game, GameSimulation, Simulation, TickRate};

use super::Script;
use crate::inputs::{Input, Inputs, RATE};
use crate::meter::Cost;
use crate::side::{Counts, Side, WARM_UP};
use crate::worlds::Trivial;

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

/// A match with every setting at its default. Its cost includes that of the lab and its checker.
pub struct Match<I: Input> {
    lab: Lab<Trivial<I>>,
    script: Script,
    rules: Arc<dyn InputRules>,
    began: Duration,
    frames: usize,
    /// How often an input has changed in the host's frames.
    changes: Arc<AtomicU64>,
}

impl<I: Input> Match<I> {
    /// A match of `inputs`.
    pub fn start(inputs: &Inputs, profile: &Profile, seed: u64) -> Result<Self> {
        let (seats, changes) = (usize::from(inputs.seats()), Arc::<AtomicU64>::default());
        let config = |node| {
            let on_tick = (node == 0).then(|| count_changes::<I>(seats, changes.clone()));
            Config { on_tick, ..Config::default() }
        };
        let lab = Lab::<Trivial<I>>::new(Wire::Quic, seats, profile.clone(), seed);
        let lab = start(lab, Hosting::new((), inputs.seats(), seed), seats, config)?;
        let (script, began) = (Script::of(inputs)?, lab.now());
        let rules = GameSimulation::<Trivial<I>>::new().input_rules();
        Ok(Self { lab, script, rules, began, frames: 0, changes })
    }

    fn play_frame(&mut self) -> Result<()> {
        for seat in 0..self.script.seats.len() {
            let input = self.script.get(seat, self.frames);
            let given = self.lab.steer(Node(seat), |peer| input.give(peer, &*self.rules));
            given.context("a peer has stopped")??;
        }
        self.frames += 1;
        let until = self.began + TickRate::per_second(RATE).duration(self.frames as u32);
        Ok(self.lab.run_for(until - self.lab.now())?)
    }
}

impl<I: Input> Side for Match<I> {
    fn name(&self) -> &'static str {
        "instep"
    }

    fn frame(&mut self, cost: &mut Cost) -> Result<()> {
        cost.add(|| self.play_frame())
    }

    fn counts(&self) -> Counts {
        let ticks = (0..self.script.seats.len()).map(|node| u64::from(self.lab.tick(Node(node)).0));
        Counts { ticks: ticks.sum(), ..Counts::default() }
    }
}

/// Plays all of `inputs`.
pub fn play<I: Input>(inputs: &Inputs, profile: &Profile, seed: u64) -> Result<Played> {
    let mut game = Match::<I>::start(inputs, profile, seed)?;
    game.warm_up(WARM_UP)?;
    let (before, changes_before) = (Reading::of(&mut game.lab)?, game.changes.load(Relaxed));
    (0..inputs.ticks()).try_for_each(|_| game.play_frame())?;
    check_all_was_played::<I>(inputs, game.changes.load(Relaxed) - changes_before)?;
    Ok(Reading::of(&mut game.lab)?.since(&before, inputs.ticks() as f64))
}

fn count_changes<I: Input>(seats: usize, changes: Arc<AtomicU64>) -> OnTick<Trivial<I>> {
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

    fn since(&self, before: &Self, nominal_ticks: f64) -> Played {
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
        }
    }
}
