//! Bytes a second on one directed link, with every header, while every tick's hash is compared.

use anyhow::{Context, Result};
use instep_net::lab::Profile;

use crate::inputs::{Inputs, typed};
use crate::rivals::{self, Fortress, Ggrs, Rival, Settings};
use crate::table::Row;
use crate::{Bench, ours};

/// Two minutes.
const TICKS: usize = 7200;

pub fn run(bench: &mut Bench) -> Result<()> {
    let seed = bench.seed;
    for inputs in bench.workloads(TICKS) {
        if !bench.table.wants(&inputs.name()) {
            continue;
        }
        let ours = typed!(inputs, I => ours::quic::play::<I>(&inputs, &Profile::RTT80, seed))?;
        let both = |checksums| -> Result<Vec<_>> {
            typed!(inputs, I => Ok(vec![
                rival::<Ggrs<I>>(&inputs, checksums, seed)?,
                rival::<Fortress<I>>(&inputs, checksums, seed)?,
            ]), Ok(vec![]))
        };
        let mut row = Row::new(inputs.name(), ours.bytes_a_second, "B/s").against(both(true)?);
        if let Some(least) = both(false)?.into_iter().map(|(_, bytes)| bytes).reduce(f64::min) {
            row = row.with("best_rival_unchecked", least);
        }
        bench.table.add(row.with("our_packets_a_second", ours.packets_a_second))?;
    }
    Ok(())
}

/// Neither notices a desync in lockstep, so they predict.
fn rival<R: Rival<World = u64>>(
    inputs: &Inputs,
    checksums: bool,
    seed: u64,
) -> Result<(&'static str, f64)> {
    let settings = Settings { checksums, ..Settings::ROLLBACK };
    let played = rivals::play::<R>(inputs, &Profile::RTT80, settings, 0.01, seed)?;
    Ok((R::NAME, played.context("a rival stalled")?))
}
