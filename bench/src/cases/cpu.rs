//! What one peer's protocol costs a tick, in lockstep.

use std::path::Path;

use anyhow::{Result, bail};
use instep_net::Config;
use instep_net::lab::Profile;
use instep_replay::Destination;
use instep_sim::GameSimulation;

use crate::Bench;
use crate::inputs::{Input, Inputs, Pad, typed};
use crate::meter::Timer;
use crate::ours::bare::Mesh;
use crate::ours::quic;
use crate::rivals::{self, Fortress, Ggrs, Rival, Settings};
use crate::side::{Side, WARM_UP, take_turns};
use crate::table::Row;
use crate::worlds::Trivial;

/// Two minutes.
const TICKS: usize = 7200;
const NETWORK: &Profile = &Profile::RTT80;

pub fn run(bench: &mut Bench) -> Result<()> {
    let seed = bench.seed;
    for inputs in bench.workloads(TICKS) {
        let name = inputs.name();
        let is_pad = inputs.kind == "pad";
        if !is_pad && (inputs.seats() > 2 || inputs.kind == "idle") {
            continue;
        }
        let mut add = |case: String, ours: &dyn Fn() -> Result<Box<dyn Side>>| {
            if !bench.table.wants(&case) {
                return Ok(());
            }
            bench.table.add(compare(case, ours()?, &inputs, seed)?)
        };
        add(name.clone(), &|| typed!(inputs, I => bare::<I>(&inputs, None, seed)))?;
        if is_pad {
            let folder = tempfile::tempdir()?;
            add(format!("recording: {name}"), &|| bare::<Pad>(&inputs, Some(folder.path()), seed))?;
            add(format!("with QUIC: {name}"), &|| {
                Ok(Box::new(quic::Match::<Pad>::start(&inputs, NETWORK, seed)?))
            })?;
        }
    }
    Ok(())
}

fn compare(case: String, ours: Box<dyn Side>, inputs: &Inputs, seed: u64) -> Result<Row> {
    let mut sides = typed!(
        inputs,
        I => vec![ours, rival::<Ggrs<I>>(inputs, seed)?, rival::<Fortress<I>>(inputs, seed)?],
        vec![ours]
    );
    // Twice through the inputs.
    let mut rivals = take_turns(&mut sides, Timer::Brief, WARM_UP, 24, 10)?;
    let ours = rivals.remove(0);
    let row = Row::new(case, ours.median_nanos, "ns")
        .against(rivals.iter().map(|work| (work.name, work.median_nanos)))
        .with("our_allocations", ours.allocations);
    let least = rivals.iter().map(|work| work.allocations).reduce(f64::min);
    Ok(least.into_iter().fold(row, |row, least| row.with("rival_allocations", least)))
}

/// Ours, which records into `folder` if there is one.
fn bare<I: Input>(inputs: &Inputs, folder: Option<&Path>, seed: u64) -> Result<Box<dyn Side>> {
    Ok(Box::new(Mesh::start(inputs, NETWORK, seed, |node| {
        let record = folder.map(|folder| Destination::new_file(folder.join(node.to_string())));
        (GameSimulation::<Trivial<I>>::new(), Config { record, ..Config::default() })
    })?))
}

/// Called once a frame, which is its cheapest, at the least delay that does not stall it.
fn rival<'a, R: Rival<World = u64> + 'a>(
    inputs: &'a Inputs,
    seed: u64,
) -> Result<Box<dyn Side + 'a>> {
    for settings in (3..30).map(Settings::lockstep) {
        if rivals::play::<R>(inputs, NETWORK, settings, 0.001, seed)?.is_some() {
            return Ok(Box::new(rivals::Match::<R>::start(inputs, NETWORK, settings, &0, seed)?));
        }
    }
    bail!("{} stalls at any delay", R::NAME)
}
