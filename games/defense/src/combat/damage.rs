//! Attacks on their way, and what they do.

use instep_sim::{Fx, Seat, Vec2, fx};

use super::{Aim, Battle, Enemy, Exposure, Field, Scene, Shot};
use crate::content::{Charge, DamageKind, EnemyDef, Position, UnitDef};
use crate::event::Cue;
use crate::num::{TICKS_PER_GAME_SECOND, count, index, percent, raised, thousandths, ticks};
use crate::setup::UnitId;

/// 12 tiles a game second. `Fx` is just under 0.4, so one step more keeps the pace.
const SHOT_STEP: Fx = Fx::from_bits(fx!(0.4).to_bits() + 1);

/// The damage that `attack` does through `defence` or `resistance`: at least 5% of it.
pub fn mitigated(attack: u32, kind: DamageKind, defence: u32, resistance: u8) -> u32 {
    let through = match kind {
        DamageKind::Physical => attack.saturating_sub(defence),
        DamageKind::Magic | DamageKind::Healing => {
            percent(attack, 100u8.saturating_sub(resistance))
        }
    };
    through.max(attack.div_ceil(20))
}

/// The ticks between attacks, for a `base` interval in game seconds. An attack speed under 10
/// counts as 10.
pub fn attack_interval(base: Fx, attack_speed: u32) -> u16 {
    // base × 100 / speed seconds, where base is in thousandths.
    let scaled = thousandths(base).saturating_mul(TICKS_PER_GAME_SECOND.into());
    scaled.div_ceil(attack_speed.max(10).saturating_mul(10)).try_into().unwrap_or(u16::MAX)
}

impl UnitDef {
    /// Melee units cannot hit flyers.
    #[inline]
    pub(super) fn can_hit(&self, enemy: &EnemyDef) -> bool {
        self.position == Position::Ranged || !enemy.flying
    }
}

impl Field {
    fn living(&self, id: u16) -> Option<&Enemy> {
        self.enemies.iter().find(|enemy| enemy.id == id && enemy.health > 0)
    }

    /// Whose unit of `kind` struck `target` with an attack that came by way of `from`.
    ///
    /// A blow comes from the unit's own tile. A shot does not record who fired it, so where both
    /// defenders have that kind, it goes to the nearest such unit on the side that it came from.
    /// Only cues depend on the answer.
    fn striker(&self, kind: UnitId, from: Vec2, target: Vec2) -> Seat {
        if self.partner.is_none() {
            return self.seat;
        }
        let side = |at: Vec2| at.x.cmp(&target.x);
        let doubt = |at: Vec2| (side(at) != side(from), at.distance_squared(from));
        let kin = self.fighters.iter().filter(|fighter| fighter.unit == kind);
        kin.min_by_key(|fighter| doubt(fighter.at.center())).map_or(self.seat, |it| it.seat)
    }
}

impl Scene<'_> {
    /// Takes `damage` from an enemy, or from the pool if it is a boss.
    pub(super) fn wound(&mut self, enemy: &mut Enemy, damage: u32, by: Option<Seat>) {
        if self.setup.enemy(enemy.kind).boss {
            self.boss_damage = self.boss_damage.saturating_add(damage);
            return;
        }
        enemy.health = enemy.health.saturating_sub(damage);
        if enemy.health == 0 {
            self.cue(self.position(enemy), Cue::Killed { enemy: enemy.kind, by });
        }
    }

    fn hit(&mut self, enemy: &mut Enemy, power: u32, kind: DamageKind, by: Seat) {
        let def = self.setup.enemy(enemy.kind);
        let damage = mitigated(power, kind, def.defence.into(), def.resistance);
        self.cue(self.position(enemy), Cue::EnemyHit { enemy: enemy.kind, damage, by });
        self.wound(enemy, damage, Some(by));
    }
}

impl Battle<'_> {
    /// Lands the attack of one who is at `from` at once, or fires it if it is `ranged`.
    pub(super) fn launch(&mut self, aim: Aim, power: u32, from: Vec2, ranged: bool) {
        if ranged {
            self.field.shots.push(Shot { id: self.field.next_shot, at: from, power, aim });
            self.field.next_shot = self.field.next_shot.wrapping_add(1);
        } else if let Some(target) = self.target_position(aim) {
            self.land(aim, power, from, target);
        }
    }

    pub(super) fn move_shots(&mut self) {
        let mut shots = std::mem::take(&mut self.field.shots);
        shots.retain_mut(|shot| {
            let Some(target) = self.target_position(shot.aim) else { return false };
            let from = shot.at;
            shot.at = from.toward(target, SHOT_STEP);
            if shot.at == target {
                self.land(shot.aim, shot.power, from, target);
            }
            shot.at != target
        });
        self.field.shots = shots;
    }

    fn target_position(&self, aim: Aim) -> Option<Vec2> {
        match aim {
            Aim::AtEnemy { enemy, .. } => Some(self.scene.position(self.field.living(enemy)?)),
            Aim::AtFighter { fighter, .. } => {
                let fighter = self.field.fighters.get(index(fighter))?;
                fighter.stands().then(|| fighter.at.center())
            }
        }
    }

    /// Strikes the target, which is at `center`, and whoever the splash reaches.
    fn land(&mut self, aim: Aim, power: u32, from: Vec2, center: Vec2) {
        let setup = self.scene.setup;
        match aim {
            Aim::AtEnemy { by, enemy: id } => {
                let (unit, seat) = (setup.unit(by), self.field.striker(by, from, center));
                for enemy in self.field.enemies.iter_mut().filter(|enemy| enemy.health > 0) {
                    let splashed = unit.splash > Fx::ZERO
                        && unit.can_hit(setup.enemy(enemy.kind))
                        && center.within(self.scene.position(enemy), unit.splash);
                    if enemy.id == id || splashed {
                        self.scene.hit(enemy, power, unit.damage, seat);
                    }
                }
            }
            Aim::AtFighter { by, .. } => {
                let enemy = setup.enemy(by);
                for number in 0..count(&self.field.fighters) {
                    let fighter = &self.field.fighters[index(number)];
                    if fighter.stands() && center.within(fighter.at.center(), enemy.splash) {
                        self.hit_fighter(number, power, enemy.damage);
                    }
                }
            }
        }
    }

    /// Strikes every enemy within `radius` of a fighter with `power` percent of its attack.
    pub(super) fn blast(
        &mut self,
        number: u8,
        radius: Fx,
        power: u16,
        kind: DamageKind,
        stun: u16,
    ) {
        let (setup, fighter) = (self.scene.setup, &self.field.fighters[index(number)]);
        let power = percent(self.scene.attack(fighter), power);
        for enemy in self.field.enemies.iter_mut().filter(|enemy| enemy.health > 0) {
            let def = setup.enemy(enemy.kind);
            if setup.unit(fighter.unit).can_hit(def)
                && def.is_within(self.scene.position(enemy), fighter.at.center(), radius)
            {
                self.scene.hit(enemy, power, kind, fighter.seat);
                // The timer runs before the enemy's next turn, which would cost it a tick.
                if stun > 0 && !def.boss {
                    enemy.stunned = enemy.stunned.max(stun.saturating_add(1));
                }
            }
        }
    }

    fn hit_fighter(&mut self, number: u8, power: u32, kind: DamageKind) {
        let (setup, fighter) = (self.scene.setup, &mut self.field.fighters[index(number)]);
        let unit = setup.unit(fighter.unit);
        let braced = fighter.running_skill(setup).map_or(0, |skill| skill.defence);
        let damage = mitigated(power, kind, raised(unit.defence.into(), braced), unit.resistance);
        fighter.gain_charge(setup, Charge::Hit);
        self.scene.cue(fighter.at.center(), Cue::UnitHit(damage));
        self.wound_fighter(number, damage);
    }

    pub(super) fn wound_fighter(&mut self, number: u8, damage: u32) {
        let fighter = &mut self.field.fighters[index(number)];
        fighter.health = fighter.health.saturating_sub(damage);
        if fighter.stands() {
            return;
        }
        fighter.wait = ticks(self.scene.setup.config().return_time);
        (fighter.charge, fighter.casting, fighter.exposure) = (0, 0, Exposure::default());
        self.scene.cue(fighter.at.center(), Cue::Fell(fighter.unit));
        for enemy in self.field.enemies.iter_mut().filter(|enemy| enemy.blocker == Some(number)) {
            enemy.blocker = None;
        }
    }
}
