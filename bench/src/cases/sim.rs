//! The speed of the defense game, with every tick hashed.

use anyhow::{Result, ensure};
use instep_defense::Defense;
use instep_replay::Destination;

use crate::meter::{Cost, median};
use crate::table::Row;
use crate::{Bench, defense};

pub fn run(bench: &mut Bench) -> Result<()> {
    if bench.table.wants("verify") {
        bench.table.add(verify(bench.seed)?)?;
    }
    Ok(())
}

/// Opens and verifies five matches.
fn verify(seed: u64) -> Result<Row> {
    let (mut played, mut spent, mut ticks) = (0.0, 0.0, 0.0);
    for n in 0..5 {
        let saved = defense::standard(seed.wrapping_add(n), Destination::Memory)?;
        let once = |_| {
            let (cost, found) = Cost::of(|| saved.open()?.verify::<Defense>());
            ensure!(found?.ok(), "a match does not verify");
            Ok(cost.time.as_secs_f64())
        };
        let info = saved.open()?.info();
        spent += median((0..3).map(once).collect::<Result<Vec<_>>>()?);
        played += info.tick_rate.duration(info.ticks.0).as_secs_f64();
        ticks += f64::from(info.ticks.0);
    }
    let row = Row::new("verify a match of 4 bots", played / spent, "x real time");
    Ok(row.with("us_a_tick", spent * 1e6 / ticks).with("ticks_a_match", (ticks / 5.0).round()))
}
