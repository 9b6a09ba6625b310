//! Replays of one hour and of ten.

use std::path::Path;

use anyhow::{Result, ensure};
use instep_replay::{Destination, RecordOptions};

use super::growth;
use crate::Bench;
use crate::inputs::Inputs;
use crate::meter::Cost;
use crate::ours;
use crate::worlds::Trivial;

type Pads = Trivial<[u8; 8]>;

const HOUR: usize = 216_000;
const STEPS: [&str; 7] =
    ["record", "finish", "open", "verify", "seek to the end", "diff", "rewrite"];

pub fn run(bench: &mut Bench) -> Result<()> {
    let cases = STEPS.map(|step| format!("replay of 10 hours: {step}"));
    if !cases.iter().any(|case| bench.table.wants(case)) {
        return Ok(());
    }
    let inputs = Inputs::pad(2, HOUR, bench.seed);
    let [small, large] = [1, 10].map(|hours| steps(&inputs, hours, tempfile::tempdir()?.path()));
    for ((case, large), small) in cases.iter().zip(large?).zip(small?) {
        bench.table.add(growth(case, large, "1 hour", small))?;
    }
    Ok(())
}

fn steps(inputs: &Inputs, hours: usize, folder: &Path) -> Result<[Cost; STEPS.len()]> {
    let file = |name| Destination::new_file(folder.join(name));
    let mut costs = [Cost::default(); STEPS.len()];
    let [record, finish, open, verify, seek, diff, rewrite] = &mut costs;
    let recorder = record.add(|| ours::recording::<[u8; 8]>(inputs, hours * HOUR, file("a")))?;
    let saved = finish.add(|| recorder.finish(None))?;
    let replay = open.add(|| saved.open())?;
    ensure!(verify.add(|| replay.verify::<Pads>())?.ok(), "the replay does not verify");
    seek.add(|| replay.last_checkpoint::<Pads>())?;
    ensure!(diff.add(|| replay.diff::<Pads>(&replay))?.is_none(), "it differs from itself");
    let options = RecordOptions { tick_hashes: true, ..RecordOptions::default() };
    rewrite.add(|| replay.rewrite::<Pads>(file("b"), options))?;
    Ok(costs)
}
