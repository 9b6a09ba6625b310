//! The size of a whole replay file.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use instep_replay::Destination;

use crate::inputs::{Input, Inputs, typed};
use crate::table::Row;
use crate::worlds::Trivial;
use crate::{Bench, defense, ours, rivals};

pub fn run(bench: &mut Bench) -> Result<()> {
    let mut kinds = BTreeMap::<&str, (f64, f64)>::new();
    for trace in bench.traces.iter().filter(|trace| bench.table.wants(&trace.inputs.kind)) {
        let (ours, xz) = kinds.entry(&trace.inputs.kind).or_default();
        *ours += typed!(trace.inputs, I => size::<I>(&trace.inputs))?;
        *xz += trace.xz_bytes as f64;
    }
    for (kind, (ours, xz)) in kinds {
        bench.table.add(Row::new(kind, ours, "bytes").against([("xz -9e", xz)]))?;
    }
    for make in [Inputs::pad, Inputs::cmd] {
        // Half an hour.
        let inputs = make(4, 108_000, bench.seed);
        if bench.table.wants(&inputs.kind) {
            let fortress = |checksums| typed!(inputs, I => rivals::replay_bytes::<I>(&inputs, checksums), unreachable!());
            let row = Row::new(&inputs.kind, typed!(inputs, I => size::<I>(&inputs))?, "bytes")
                .against([("fortress", fortress(true)? as f64)])
                .with("fortress_without_checksums", fortress(false)? as f64);
            bench.table.add(row)?;
        }
    }
    if bench.table.wants("defense") {
        let info = |seed| Ok(defense::standard(seed, Destination::Memory)?.open()?.info());
        let infos = (0..8).map(|n| info(bench.seed.wrapping_add(n))).collect::<Result<Vec<_>>>()?;
        let largest = infos.iter().max_by_key(|info| info.bytes).expect("there are eight");
        let row = Row::new("defense, 4 bots, largest of 8", largest.bytes as f64, "bytes");
        bench.table.add(row.with("ticks", largest.ticks.0.into()))?;
    }
    Ok(())
}

/// The size of the replay, once it has given back every input.
fn size<I: Input>(inputs: &Inputs) -> Result<f64> {
    let replay = ours::replay::<I>(inputs)?.open()?;
    let frames = replay.frames::<Trivial<I>>()?.collect::<Result<Vec<_>, _>>()?;
    let exact = frames.iter().enumerate().all(|(tick, frame)| {
        frame.inputs.iter().enumerate().all(|(seat, input)| *input == inputs.get(seat, tick))
    });
    ensure!(exact && frames.len() == inputs.ticks(), "a replay of {} lost inputs", inputs.kind);
    Ok(replay.info().bytes as f64)
}
