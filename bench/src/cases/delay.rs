//! The input delay of lockstep: ours untuned, the rivals' tuned for each network.

use anyhow::{Result, bail};
use instep_net::lab::Profile;

use crate::inputs::{Inputs, Pad, RATE};
use crate::rivals::{self, Fortress, Ggrs, Rival, Settings};
use crate::table::Row;
use crate::{Bench, ours};

/// Ten minutes.
const TICKS: usize = 36_000;
/// The share of ticks that may stall.
const MOST_STALLED: f64 = 0.001;

pub fn run(bench: &mut Bench) -> Result<()> {
    for seats in [2, 4] {
        let (inputs, seed) = (Inputs::pad(seats, TICKS, bench.seed), bench.seed);
        for (name, profile) in &Profile::STANDARD {
            let case = format!("{name}, {seats} players");
            if !bench.table.wants(&case) {
                continue;
            }
            let ours = ours::quic::play::<Pad>(&inputs, profile, seed)?;
            let row = Row::new(case, ours.delay, "ticks")
                .against([
                    least_delay::<Ggrs<Pad>>(&inputs, profile, seed)?,
                    least_delay::<Fortress<Pad>>(&inputs, profile, seed)?,
                ])
                .with("our_ms_to_effect", ours.latency_ms)
                .with("our_packets_a_second", ours.packets_a_second)
                .with("our_percent_stalled", 100.0 * ours.stalled)
                .with("our_percent_run", 100.0 * ours.ticks_run);
            bench.table.add(row)?;
        }
    }
    Ok(())
}

/// The least fixed delay at which a rival stalls seldom enough, however it is polled.
fn least_delay<R: Rival<World = u64>>(
    inputs: &Inputs,
    profile: &Profile,
    seed: u64,
) -> Result<(&'static str, f64)> {
    let one_way = profile.round_trip.as_secs_f64() / 2.0 * f64::from(RATE);
    for delay in one_way as usize..100 {
        for eager in [true, false] {
            let settings = Settings { eager, ..Settings::lockstep(delay) };
            if rivals::play::<R>(inputs, profile, settings, MOST_STALLED, seed)?.is_some() {
                return Ok((R::NAME, delay as f64));
            }
        }
    }
    bail!("{} stalls at any delay", R::NAME)
}
