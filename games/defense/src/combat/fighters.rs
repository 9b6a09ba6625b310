//! The units' turn: skill, then attack. And the return of the fallen.

use instep_sim::Fx;

use super::enemies::Occupied;
use super::{Aim, Battle, Fighter, Scene, attack_interval};
use crate::content::{Charge, DamageKind, Position, Skill, UnitDef};
use crate::event::Cue;
use crate::num::{count, index, numbered, percent, raised, share, ticks};
use crate::setup::{Setup, TileSet};

/// Orders targets, the first choice least: whether another or nobody blocks it, its path left,
/// and when it spawned. The last part is its `id`.
type Priority = (bool, Fx, u32, u16);

impl Fighter {
    /// Charges its skill, if `source` is what charges it and it is not running.
    #[inline]
    pub(super) fn gain_charge(&mut self, setup: &Setup, source: Charge) {
        if let Some(skill) = &setup.unit(self.unit).skill
            && skill.charge == source
            && self.casting == 0
            && self.stands()
        {
            self.charge = self.charge.saturating_add(1).min(skill.full_charge());
        }
    }
}

impl Scene<'_> {
    /// A fighter's attack as it is now.
    pub(super) fn attack(&self, fighter: &Fighter) -> u32 {
        let own = self.setup.unit_attack(fighter.unit, fighter.elite, self.bonus(fighter.seat));
        let skilled = raised(own, fighter.running_skill(self.setup).map_or(0, |it| it.attack));
        fighter.exposure.attack(skilled, &self.setup.config().terrain)
    }

    fn attack_speed(&self, fighter: &Fighter) -> u32 {
        let skill = fighter.running_skill(self.setup).map_or(0, |skill| skill.attack_speed);
        let speed = [100, skill, self.bonus(fighter.seat).attack_speed].map(u32::from);
        fighter.exposure.attack_speed(speed.iter().sum(), &self.setup.config().terrain)
    }

    fn heal(&mut self, fighter: &mut Fighter, amount: u32) {
        let healed = amount.min(self.max_health(fighter).saturating_sub(fighter.health));
        fighter.health = fighter.health.saturating_add(healed);
        if healed > 0 {
            self.cue(fighter.at.center(), Cue::Healed(healed));
        }
    }
}

impl Battle<'_> {
    pub(super) fn fighters_act(&mut self, occupied: Occupied) {
        for number in 0..count(&self.field.fighters) {
            let fighter = self.fighter(number);
            let unit = self.scene.setup.unit(fighter.unit);
            if !fighter.stands() {
                continue;
            }
            if let Some(skill) = &unit.skill
                && fighter.charge >= skill.full_charge()
                && (skill.charge == Charge::Hit || self.has_target(number, unit, true, occupied))
            {
                self.cast(number, unit, skill);
            }
            let fighter = self.fighter(number);
            if fighter.wait == 0 && self.has_target(number, unit, fighter.casting > 0, occupied) {
                self.fighter_attacks(number, unit);
            }
        }
    }

    #[inline]
    fn fighter(&self, number: u8) -> &Fighter {
        &self.field.fighters[index(number)]
    }

    #[inline]
    fn reach(&self, number: u8, with_skill: bool) -> TileSet {
        let Fighter { unit, at, facing, .. } = *self.fighter(number);
        self.scene.setup.reach(unit, at, facing, with_skill)
    }

    fn has_target(&self, number: u8, unit: &UnitDef, with_skill: bool, occupied: Occupied) -> bool {
        let reach = self.reach(number, with_skill);
        if unit.damage == DamageKind::Healing {
            return self.patient(reach, TileSet::default()).is_some();
        }
        // Most units have no target in most ticks, and learn so here.
        let near = reach.meets(occupied.by_walkers)
            || unit.position == Position::Ranged && reach.meets(occupied.by_flyers)
            || occupied.blockers.meets(self.fighter(number).at.into());
        near && self.target(number, unit, reach, None).is_some()
    }

    /// The enemy that a fighter prefers, among those that it likes less than the one `after`.
    fn target(
        &self,
        number: u8,
        unit: &UnitDef,
        reach: TileSet,
        after: Option<Priority>,
    ) -> Option<Priority> {
        let mut best = None;
        for (spawned, enemy) in (0..u32::MAX).zip(&self.field.enemies) {
            let blocked = enemy.blocker == Some(number);
            let priority = (!blocked, enemy.left, spawned, enemy.id);
            let def = self.scene.setup.enemy(enemy.kind);
            if best.is_none_or(|best| priority < best)
                && Some(priority) > after
                && enemy.health > 0
                && unit.can_hit(def)
                && (blocked || reach.meets(def.tile_set(self.scene.position(enemy))))
            {
                best = Some(priority);
            }
        }
        best
    }

    /// The wounded ally with the lowest share of its health, but for those already `treated`.
    fn patient(&self, reach: TileSet, treated: TileSet) -> Option<u8> {
        let wounded = |(number, ally): (u8, &Fighter)| {
            let tile = ally.at.into();
            if !ally.stands() || !reach.meets(tile) || treated.meets(tile) {
                return None;
            }
            let whole = self.scene.max_health(ally);
            (ally.health < whole).then(|| (share(ally.health, u32::MAX, whole), number))
        };
        numbered(&self.field.fighters).filter_map(wounded).min().map(|(_, number)| number)
    }

    fn cast(&mut self, number: u8, unit: &UnitDef, skill: &Skill) {
        let fighter = &mut self.field.fighters[index(number)];
        fighter.charge = 0;
        fighter.casting = ticks(skill.duration);
        self.scene.cue(fighter.at.center(), Cue::Cast(fighter.unit));
        self.scene.heal(fighter, percent(self.scene.max_health(fighter), skill.heal));
        if let Some(burst) = skill.burst {
            self.blast(number, burst.radius, burst.power, unit.damage, ticks(burst.stun));
        }
    }

    fn fighter_attacks(&mut self, number: u8, unit: &UnitDef) {
        let (setup, fighter) = (self.scene.setup, &mut self.field.fighters[index(number)]);
        fighter.wait = attack_interval(unit.attack_interval, self.scene.attack_speed(fighter));
        fighter.gain_charge(setup, Charge::Attack);
        let (by, at, power) = (fighter.unit, fighter.at.center(), self.scene.attack(fighter));
        let skill = fighter.running_skill(setup);
        let reach = self.reach(number, skill.is_some());
        self.scene.cue(at, Cue::Attacked(by));

        let (mut treated, mut struck) = (TileSet::default(), None);
        for _ in 0..skill.and_then(|skill| skill.targeting.targets).unwrap_or(unit.targets) {
            if unit.damage == DamageKind::Healing {
                let Some(ally) = self.patient(reach, treated) else { break };
                let ally = &mut self.field.fighters[index(ally)];
                treated |= ally.at.into();
                self.scene.heal(ally, power);
            } else {
                struck = self.target(number, unit, reach, struck);
                let Some((.., enemy)) = struck else { break };
                self.launch(
                    Aim::AtEnemy { by, enemy },
                    power,
                    at,
                    unit.position == Position::Ranged,
                );
            }
        }
    }

    pub(super) fn return_the_fallen(&mut self) {
        let fighters = &mut self.field.fighters;
        while let Some(due) = fighters.iter().position(|it| !it.stands() && it.wait == 0) {
            let old_rank = fighters[due].rank;
            for later in fighters.iter_mut().filter(|fighter| fighter.rank > old_rank) {
                later.rank = later.rank.saturating_sub(1);
            }
            fighters[due].rank = count(&*fighters).saturating_sub(1);
            fighters[due].health = self.scene.max_health(&fighters[due]);
            self.scene.cue(fighters[due].at.center(), Cue::Returned(fighters[due].unit));
        }
    }
}
