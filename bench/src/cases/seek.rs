//! Going to any tick of an hour of defense.

use anyhow::Result;
use instep_defense::Defense;
use instep_replay::{Destination, Player, RecordOptions, Saved};
use instep_sim::{Rng, Tick};

use crate::meter::{Cost, median, quantile};
use crate::table::Row;
use crate::{Bench, defense};

pub fn run(bench: &mut Bench) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = |name| Destination::new_file(folder.path().join(name));
    let plain = defense::hour(bench.seed, file("plain"))?;
    let keyframe_every = Some(RecordOptions::KEYFRAME_TICKS);
    let options = RecordOptions { keyframe_every, ..RecordOptions::default() };
    let keyed = plain.open()?.rewrite::<Defense>(file("keyed"), options)?;
    let (last, mut rng) = (plain.open()?.info().ticks, Rng::new(bench.seed));
    let ticks: Vec<_> = (0..300).map(|_| Tick(rng.below(last.0 + 1))).collect();

    let (indexing, player) = Cost::of(|| cold(&plain, last));
    let mut player = player?;
    let indexed = slowest("slowest, indexed", &ticks, |tick| Ok(player.seek(tick)?))?;
    bench.table.add(indexed.with("index_MB", indexing.peak_mb()))?;
    let row = slowest("slowest, cold, keyframes", &ticks, |tick| cold(&keyed, tick).map(drop))?;
    bench.table.add(row.with("file_KB", keyed.open()?.info().bytes as f64 / 1e3))?;
    let row = Row::new("to the end, cold, no keyframes", indexing.millis(), "ms");
    bench.table.add(row.with("file_KB", plain.open()?.info().bytes as f64 / 1e3))
}

/// Opens the file and goes to `tick`.
fn cold(saved: &Saved, tick: Tick) -> Result<Player<Defense>> {
    let mut player = saved.open()?.player()?;
    player.seek(tick)?;
    Ok(player)
}

/// Seeks to all of `ticks` three times over, and takes each one's median.
fn slowest(case: &str, ticks: &[Tick], mut seek: impl FnMut(Tick) -> Result<()>) -> Result<Row> {
    let mut samples = vec![Vec::new(); ticks.len()];
    for _ in 0..3 {
        for (tick, samples) in ticks.iter().zip(&mut samples) {
            let (cost, sought) = Cost::of(|| seek(*tick));
            sought?;
            samples.push(cost.millis());
        }
    }
    let times: Vec<_> = samples.into_iter().map(median).collect();
    Ok(Row::new(case, quantile(times.clone(), 1.0), "ms").with("median", median(times)))
}
