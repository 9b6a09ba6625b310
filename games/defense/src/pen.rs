//! The preview pen, where the next wave waits during prep.

use instep_sim::grid::Cell;
use instep_sim::{Fx, Vec2};

use crate::area::{Gate, LOWER_PEN, UPPER_PEN};
use crate::num::{count, index, numbered, share};
use crate::setup::{EnemyId, Setup, Spawn};
use crate::state::{Phase, State};

/// The most models in the pen.
const MOST_MODELS: u8 = 50;

/// An enemy that waits in the pen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Model {
    /// Its kind.
    pub enemy: EnemyId,
    /// The gate that it will come by.
    pub gate: Gate,
    /// Where it stands.
    pub at: Vec2,
}

impl State {
    /// The coming battle's enemies in the order of their spawning, a boss first. A wave of over 50
    /// is thinned, each group in proportion. The pen is empty outside the draft and prep.
    pub fn pen(&self, setup: &Setup) -> Vec<Model> {
        if !matches!(self.phase, Phase::Draft | Phase::Prep) {
            return Vec::new();
        }
        let boss = setup.round(self.round).boss.map(|boss| (boss.enemy, Gate::Lower));
        let wave = thinned(&setup.wave(self.wave).spawns, MOST_MODELS.saturating_sub(count(boss)));
        let wave = wave.map(|spawn| (spawn.enemy, spawn.gate.in_round(self.round)));
        let waiting: Vec<_> = boss.into_iter().chain(wave).collect();
        let model = |(position, &(enemy, gate)): (u8, &(EnemyId, Gate))| {
            let same_pen = |(_, other): &&(EnemyId, Gate)| *other == gate;
            let ahead = count(waiting.iter().take(index(position)).filter(same_pen));
            Model { enemy, gate, at: spot(gate, ahead, count(waiting.iter().filter(same_pen))) }
        };
        numbered(&waiting).map(model).collect()
    }
}

/// The first spawns of each group: at least one, and at most `room` in all.
fn thinned(spawns: &[Spawn], room: u8) -> impl Iterator<Item = &Spawn> {
    let groups = spawns.iter().map(|spawn| spawn.group).max().unwrap_or(0);
    let size = |group| count(spawns.iter().filter(|spawn| spawn.group == group));
    let quotas = |of: u8| -> Vec<u32> {
        let total = count(spawns).max(of);
        (0..=groups)
            .map(|group| share(size(group).into(), of.into(), total.into()).max(1))
            .collect()
    };
    // Keeping one of each small group can overfill the pen, so the proportion gives way.
    let fits = |quotas: &Vec<u32>| quotas.iter().sum::<u32>() <= u32::from(room);
    let mut quotas = (0..=room).rev().map(quotas).find(fits).unwrap_or_default();
    spawns.iter().filter(move |spawn| {
        let quota = quotas.get_mut(index(spawn.group)).filter(|quota| **quota > 0);
        quota.map(|quota| *quota = quota.saturating_sub(1)).is_some()
    })
}

/// Where the `nth` of `total` stands: left to right, the upper row first, closer in a crowd.
fn spot(gate: Gate, nth: u8, total: u8) -> Vec2 {
    let pen = if gate == Gate::Upper { UPPER_PEN } else { LOWER_PEN };
    let span = Fx::from(pen.max.x.saturating_sub(pen.min.x));
    let per_row = total.div_ceil(2).max(count(pen.min.x..=pen.max.x));
    let (row, column) = nth.checked_sub(per_row).map_or((pen.max.y, nth), |rest| (pen.min.y, rest));
    let along = span * i32::from(column) / i32::from(per_row.saturating_sub(1));
    Cell::new(pen.min.x, row).center() + Vec2::new(along, Fx::ZERO)
}
