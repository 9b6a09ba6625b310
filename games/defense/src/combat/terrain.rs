//! Lasting effects: special terrain, and auras.

use instep_sim::grid::Cell;
use serde::{Deserialize, Serialize};

use super::Battle;
use crate::content::{DamageKind, Terrain, TerrainRules};
use crate::num::{TICKS_PER_GAME_SECOND, count, index, percent, raised, share, ticks};

const SECOND: u32 = TICKS_PER_GAME_SECOND as u32;

/// What terrain has done to a unit or an enemy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exposure {
    /// Ticks in mire without a break, up to those of the last stack.
    pub mired: u16,
    /// Ticks until the infection ends.
    pub infected: u16,
}

impl Exposure {
    /// The stacks of mire.
    #[inline]
    pub fn mire_stacks(self) -> u32 {
        self.mired.div_ceil(TICKS_PER_GAME_SECOND).into()
    }

    /// Spends one more tick on `terrain`. Returns the true damage a second that is due.
    #[inline]
    fn endure(&mut self, terrain: Option<Terrain>, rules: &TerrainRules) -> u32 {
        let most = TICKS_PER_GAME_SECOND.saturating_mul(rules.mire.max_stacks.into());
        self.mired = match terrain {
            Some(Terrain::Mire) => self.mired.saturating_add(1).min(most),
            _ => 0,
        };
        self.infected = match terrain {
            Some(Terrain::Infection) => ticks(rules.infection.duration),
            _ => self.infected.saturating_sub(1),
        };
        if self.infected > 0 { rules.infection.damage.into() } else { 0 }
    }

    pub(super) fn attack(self, attack: u32, rules: &TerrainRules) -> u32 {
        if self.infected > 0 { raised(attack, rules.infection.attack) } else { attack }
    }

    pub(super) fn attack_speed(self, speed: u32, rules: &TerrainRules) -> u32 {
        let fever = if self.infected > 0 { rules.infection.attack_speed } else { 0 };
        let mire = self.mire_stacks().saturating_mul(rules.mire.attack_speed_loss.into());
        speed.saturating_add(fever.into()).saturating_sub(mire)
    }

    #[inline]
    pub(super) fn movement(self, speed: u32, rules: &TerrainRules) -> u32 {
        let loss = self.mire_stacks().saturating_mul(rules.mire.move_percent_loss.into());
        if loss == 0 { speed } else { percent(speed, 100u32.saturating_sub(loss)) }
    }
}

/// The part of `per_second` that falls on this tick. Any 30 ticks in a row add up to all of it.
fn dose(per_second: u32, clock: u32) -> u32 {
    let by = |ticks| share(per_second, ticks, SECOND);
    let before = clock % SECOND;
    by(before.saturating_add(1)).saturating_sub(by(before))
}

impl Battle<'_> {
    pub(super) fn apply_effects(&mut self) {
        let (setup, ground, clock) = (self.scene.setup, self.scene.ground, self.scene.clock);
        let rules = &setup.config().terrain;
        for enemy in self.field.enemies.iter_mut().filter(|it| !setup.enemy(it.kind).flying) {
            let terrain = ground.terrain(Cell::containing(self.scene.position(enemy)));
            let drowning = if terrain == Some(Terrain::DeepSea) { rules.deepsea.damage } else { 0 };
            let harm = enemy.exposure.endure(terrain, rules).saturating_add(drowning.into());
            if harm > 0 {
                self.scene.wound(enemy, dose(harm, clock), None);
            }
        }
        for number in 0..count(&self.field.fighters) {
            let fighter = &mut self.field.fighters[index(number)];
            if !fighter.stands() {
                continue;
            }
            let harm = fighter.exposure.endure(ground.terrain(fighter.at), rules);
            if clock.is_multiple_of(SECOND)
                && let Some(aura) = setup.unit(fighter.unit).aura
            {
                self.blast(number, aura.radius, aura.power, DamageKind::Magic, 0);
            }
            if harm > 0 {
                self.wound_fighter(number, dose(harm, clock));
            }
        }
    }
}
