//! The same match in several libraries, played in turns so that noise meets them alike.

use anyhow::Result;

use crate::inputs::RATE;
use crate::meter::{Cost, Timer, median};

/// The ticks that a match is given to settle before anything is counted.
pub const WARM_UP: usize = 10 * RATE as usize;

/// All the peers of one match, in virtual time.
pub trait Side {
    /// The library's name.
    fn name(&self) -> &'static str;
    /// Lets a 60th of a second pass, and adds what the peers spent to `cost`.
    fn frame(&mut self, cost: &mut Cost) -> Result<()>;
    fn counts(&self) -> Counts;

    /// Lets so many `frames` pass unmeasured.
    fn warm_up(&mut self, frames: usize) -> Result<()> {
        (0..frames).try_for_each(|_| self.frame(&mut Cost::by(Timer::Brief)))
    }
}

/// Sums over all the peers, since the start.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    /// The ticks that have been shown.
    pub ticks: u64,
    /// The calls of the game's `step`, where they are counted.
    pub steps: u64,
}

/// What one side has spent on each tick of each peer.
pub struct Work {
    pub name: &'static str,
    /// In the median second.
    pub median_nanos: f64,
    pub mean_nanos: f64,
    pub allocations: f64,
    pub steps: f64,
    /// Of all the peers together.
    pub ticks_a_second: f64,
}

/// Gives each side so many frames to `warm_up`, and then so many `turns` of so many `seconds`.
pub fn take_turns(
    sides: &mut [Box<dyn Side + '_>],
    timer: Timer,
    warm_up: usize,
    turns: usize,
    seconds: usize,
) -> Result<Vec<Work>> {
    sides.iter_mut().try_for_each(|side| side.warm_up(warm_up))?;
    let mut samples = vec![Vec::new(); sides.len()];
    for _ in 0..turns {
        for (side, samples) in sides.iter_mut().zip(&mut samples) {
            for _ in 0..seconds {
                samples.push(second(&mut **side, timer)?);
            }
        }
    }
    Ok(sides.iter().zip(&samples).map(|(side, samples)| work(side.name(), samples)).collect())
}

fn second(side: &mut dyn Side, timer: Timer) -> Result<(Cost, Counts)> {
    let (before, mut cost) = (side.counts(), Cost::by(timer));
    (0..RATE).try_for_each(|_| side.frame(&mut cost))?;
    let Counts { ticks, steps } = side.counts();
    anyhow::ensure!(ticks > before.ticks, "{} has stood still for a second", side.name());
    Ok((cost, Counts { ticks: ticks - before.ticks, steps: steps - before.steps }))
}

fn work(name: &'static str, seconds: &[(Cost, Counts)]) -> Work {
    let ticks: u64 = seconds.iter().map(|(_, counts)| counts.ticks).sum();
    let mean = |of: fn(&(Cost, Counts)) -> f64| seconds.iter().map(of).sum::<f64>() / ticks as f64;
    let nanos = seconds.iter().map(|(cost, counts)| cost.micros() * 1e3 / counts.ticks as f64);
    Work {
        name,
        median_nanos: median(nanos),
        mean_nanos: mean(|(cost, _)| cost.micros() * 1e3),
        allocations: mean(|(cost, _)| cost.allocations as f64),
        steps: mean(|(_, counts)| counts.steps as f64),
        ticks_a_second: ticks as f64 / seconds.len() as f64,
    }
}
