//! What one peer's protocol costs a tick, in lockstep.

use anyhow::{Context, Result};
use instep_net::Config;
use instep_net::lab::Profile;
use instep_replay::Destination;

use crate::Bench;
use crate::inputs::{Input, Inputs, RATE, typed};
use crate::meter::{Cost, median};
use crate::ours::bare::Mesh;
use crate::ours::quic::{self, WARM_UP};
use crate::rivals::{self, Fortress, Ggrs, Rival, Settings};
use crate::table::Row;

/// Two minutes.
const TICKS: usize = 7200;

/// One peer's share of a tick.
#[derive(Clone, Copy)]
struct Work {
    nanos: f64,
    allocations: f64,
}

impl Work {
    /// From what all the peers spent in each second.
    fn of(seconds: &[Cost], inputs: &Inputs) -> Self {
        let shares = f64::from(RATE) * f64::from(inputs.seats());
        let allocations: u64 = seconds.iter().map(|cost| cost.allocations).sum();
        Self {
            nanos: median(seconds.iter().map(|cost| cost.micros() * 1e3)) / shares,
            allocations: allocations as f64 / seconds.len() as f64 / shares,
        }
    }
}

pub fn run(bench: &mut Bench) -> Result<()> {
    let seed = bench.seed;
    for inputs in bench.workloads(TICKS) {
        let name = inputs.name();
        let is_pad = inputs.kind == "pad";
        if !is_pad && (inputs.seats() > 2 || inputs.kind == "idle") {
            continue;
        }
        let rivals = || -> Result<Vec<_>> {
            typed!(inputs, I => Ok(vec![
                rival::<I, Ggrs<I>>(&inputs, seed)?,
                rival::<I, Fortress<I>>(&inputs, seed)?,
            ]), Ok(vec![]))
        };
        let mut add = |case: String, ours: &dyn Fn() -> Result<Work>| {
            if !bench.table.wants(&case) {
                return Ok(());
            }
            let (ours, rivals) = (ours()?, rivals()?);
            let mut row = Row::new(case, ours.nanos, "ns")
                .against(rivals.iter().map(|(name, work)| (*name, work.nanos)))
                .with("our_allocations", ours.allocations);
            if let Some(least) = rivals.iter().map(|(_, work)| work.allocations).reduce(f64::min) {
                row = row.with("rival_allocations", least);
            }
            bench.table.add(row)
        };
        add(name.clone(), &|| typed!(inputs, I => bare::<I>(&inputs, false)))?;
        if is_pad {
            add(format!("recording: {name}"), &|| bare::<[u8; 8]>(&inputs, true))?;
            add(format!("with QUIC: {name}"), &|| {
                let played = quic::play::<[u8; 8]>(&inputs, &Profile::RTT80, 0, seed)?;
                Ok(Work::of(&played.costs, &inputs))
            })?;
        }
    }
    Ok(())
}

fn bare<I: Input>(inputs: &Inputs, recording: bool) -> Result<Work> {
    let folder = tempfile::tempdir()?;
    let mut mesh = Mesh::<I>::new(inputs.seats(), |node| Config {
        record: recording.then(|| Destination::new_file(folder.path().join(node.to_string()))),
        ..Config::default()
    })?;
    let seconds = (0..(WARM_UP + TICKS) / RATE as usize).map(|_| mesh.second(inputs));
    let seconds = seconds.collect::<Result<Vec<_>>>()?;
    Ok(Work::of(&seconds[WARM_UP / RATE as usize..], inputs))
}

/// Called once a frame, which is its cheapest, at the least delay that does not stall it.
fn rival<I: Input, R: Rival<I>>(inputs: &Inputs, seed: u64) -> Result<(&'static str, Work)> {
    let played = (3..30).find_map(|delay| {
        let settings = Settings { delay, prediction: 0, checksums: false, eager: false };
        rivals::play::<I, R>(inputs, &Profile::RTT80, settings, 0.001, seed).transpose()
    });
    Ok((R::NAME, Work::of(&played.context("a rival stalled")??.costs, inputs)))
}
