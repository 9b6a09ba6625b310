//! The speed of the defense game, with every tick hashed.

use anyhow::{Result, bail, ensure};
use instep_defense::Defense;
use instep_replay::Destination;
use instep_sim::Frame;

use crate::meter::{Cost, median, race};
use crate::table::Row;
use crate::{Bench, defense};

pub fn run(bench: &mut Bench) -> Result<()> {
    if bench.table.wants("verify") {
        bench.table.add(verify(bench.seed)?)?;
    }
    if bench.table.wants("field") {
        bench.table.add(field(bench.seed)?)?;
    }
    Ok(())
}

/// Plays the same two seconds of a crowded field again and again.
fn field(seed: u64) -> Result<Row> {
    const TICKS: u32 = 120;
    // Enemies fall meanwhile, so it begins with as many as keep the mean at 60.
    for enemies in 60..120 {
        let mut runner = defense::crowded_field(seed, 10, enemies)?;
        let first = runner.checkpoint().clone();
        let (mut frame, mut events, mut met) = (Frame::idle(first.tick, 1), Vec::new(), 0);
        let mut play = || {
            runner.restore(first.clone());
            met = 0;
            for _ in 0..TICKS {
                frame.tick = runner.tick().next();
                runner.step(&frame, &mut events).expect("the state encodes");
                events.clear();
                met += runner.state().fields.iter().map(|field| field.enemies.len()).sum::<usize>();
            }
        };
        let [micros] = race([&mut play]);
        let mean = met as f64 / f64::from(TICKS);
        if mean >= 60.0 {
            let case = "step and hash a field of 60 enemies and 10 units";
            return Ok(Row::new(case, micros / f64::from(TICKS), "us").with("mean_enemies", mean));
        }
    }
    bail!("the field does not stay crowded")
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
