//! Many peers, long matches and large states.

use std::time::Duration;

use anyhow::{Result, ensure};
use instep_net::lab::{Lab, Node, Profile, Wire};
use instep_net::{Config, Event, Hosting, Phase};
use instep_replay::Destination;
use instep_sim::{Frame, Game, GameSimulation, Paged, Start};

use super::growth;
use crate::Bench;
use crate::cases::hash::{Entity, entities};
use crate::inputs::{Inputs, Pad, RATE};
use crate::meter::{self, Cost};
use crate::ours::bare::Mesh;
use crate::ours::quic::start;
use crate::side::{Side, WARM_UP};
use crate::table::Row;
use crate::worlds::Trivial;

const PATIENCE: Duration = Duration::from_secs(120);

pub fn run(Bench { table, seed, .. }: &mut Bench) -> Result<()> {
    let case = "10 s of 16 players and 64 spectators, 184 links";
    if table.wants(case) {
        let (large, small) = (crowd(16, 64, *seed)?, crowd(5, 8, *seed)?);
        table.add(growth(case, large, "5 and 8, 18 links", small))?;
    }
    let case = "memory of a recording peer after 10 hours";
    if table.wants(case) {
        let hourly = memory_by_hour(*seed)?;
        table.add(Row::new(case, hourly[9], "KB").against([("1 hour", hourly[0])]))?;
    }
    let case = "join with a state of 8 MB";
    if table.wants(case) {
        let ((large, waited), (small, _)) = (join(250_000, *seed)?, join(25_000, *seed)?);
        table.add(growth(case, large, "0.8 MB", small).with("virtual_s", waited.as_secs_f64()))?;
    }
    let case = "desync found and named in a state of 8 MB";
    if table.wants(case) {
        table.add(growth(case, desync(250_000, *seed)?, "0.8 MB", desync(25_000, *seed)?))?;
    }
    Ok(())
}

/// What all the processes of a match cost, through QUIC.
fn crowd(players: u8, spectators: usize, seed: u64) -> Result<Cost> {
    let (seats, nodes) = (usize::from(players), usize::from(players) + spectators);
    let lab = Lab::<Trivial<Pad>>::new(Wire::Quic, nodes, Profile::RTT80, seed);
    let mut lab = start(lab, Hosting::new((), players, seed), seats, |_| Config::default())?;
    for node in seats..nodes {
        lab.join(Node(node), Node(0), Config { local: Vec::new(), ..Config::default() });
    }
    lab.run_for(Duration::from_secs(5))?;
    let (cost, ran) = Cost::of(|| lab.run_for(Duration::from_secs(10)));
    ran?;
    ensure!((0..nodes).all(|node| lab.tick(Node(node)).0 > 800), "somebody fell behind");
    Ok(cost)
}

/// The kilobytes that each of two peers holds at the end of each of ten hours.
fn memory_by_hour(seed: u64) -> Result<Vec<f64>> {
    let (inputs, folder) = (Inputs::pad(2, 36_000, seed), tempfile::tempdir()?);
    let mut mesh = Mesh::start(&inputs, &Profile::RTT80, seed, |node| {
        let record = Some(Destination::new_file(folder.path().join(node.to_string())));
        (GameSimulation::<Trivial<Pad>>::new(), Config { record, ..Config::default() })
    })?;
    mesh.warm_up(WARM_UP)?;
    let before = meter::live_bytes();
    let hour = |_| {
        mesh.warm_up(3600 * RATE as usize)?;
        Ok((meter::live_bytes() - before) as f64 / 2e3)
    };
    (0..10).map(hour).collect()
}

/// A large state, of which little changes. Its setup is the number of entities.
struct World;

impl Game for World {
    const NAME: &'static str = "world";
    const RULES_VERSION: u32 = 1;
    type Setup = u32;
    type State = Paged<Entity>;
    type Input = ();
    type Event = ();

    fn start(count: &u32, start: &Start) -> Self::State {
        entities(*count as usize, start.seed).into()
    }

    fn step(count: &u32, state: &mut Self::State, frame: &Frame<()>, _: &mut Vec<()>) {
        state.swap(0, (frame.tick.0 % count) as usize);
    }
}

fn world(
    count: u32,
    seed: u64,
    config: impl Fn(usize) -> Config<World>,
    players: u8,
) -> Result<Lab<World>> {
    let hosting = Hosting { start_with: Some(players), ..Hosting::new(count, 3, seed) };
    start(Lab::new(Wire::Quic, 3, Profile::RTT80, seed), hosting, players.into(), config)
}

/// What three processes spend until the third is seated, and the virtual time that takes.
fn join(count: u32, seed: u64) -> Result<(Cost, Duration)> {
    let mut lab = world(count, seed, |_| Config::default(), 2)?;
    lab.run_for(Duration::from_secs(2))?;
    lab.join(Node(2), Node(0), Config::default());
    let (cost, waited) =
        Cost::of(|| lab.run_until(PATIENCE, |lab| lab.phase(Node(2)) == Phase::Playing));
    Ok((cost, waited?))
}

/// What three processes spend until each has a report, with the fields that differ.
fn desync(count: u32, seed: u64) -> Result<Cost> {
    let odd = |node| Config {
        inject_desync: (node == 2).then_some(instep_sim::Tick(60)),
        ..Config::default()
    };
    let mut lab = world(count, seed, odd, 3)?;
    let told = |lab: &Lab<World>, node| {
        lab.events(Node(node)).iter().any(|(_, event)| matches!(event, Event::Desync { .. }))
    };
    let (cost, waited) =
        Cost::of(|| lab.run_until(PATIENCE, |lab| (0..3).all(|node| told(lab, node))));
    waited?;
    Ok(cost)
}
