//! The state of one battle.

use instep_sim::grid::{Cell, Dir};
use instep_sim::{Fx, Seat, Vec2};
use serde::{Deserialize, Serialize};

use super::Exposure;
use crate::area::Arena;
use crate::content::{Charge, Skill};
use crate::num::{TICKS_PER_GAME_SECOND, percent};
use crate::setup::{EnemyId, Ground, RouteId, Setup, UnitId};
use crate::state::State;

/// One battle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// Its kind, which gives its rectangle.
    pub arena: Arena,
    /// Its defender: in unite the first, and against a boss the left one.
    pub seat: Seat,
    /// Its other defender.
    pub partner: Option<Seat>,
    /// How many spawns of the schedule have come.
    pub spawned: u32,
    /// The next enemy's `id`.
    pub next_enemy: u16,
    /// The next shot's `id`.
    pub next_shot: u16,
    /// The units and summons. They keep their positions in the list for the whole battle.
    pub fighters: Vec<Fighter>,
    /// The living enemies, the earliest spawned first.
    pub enemies: Vec<Enemy>,
    /// The projectiles in flight.
    pub shots: Vec<Shot>,
}

/// A unit or summon in battle. Its timers count ticks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fighter {
    /// Its kind.
    pub unit: UnitId,
    /// Whether it is an elite.
    pub elite: bool,
    /// Whose it is.
    pub seat: Seat,
    /// Its tile.
    pub at: Cell,
    /// The way that it faces.
    pub facing: Dir,
    /// How many were deployed before it. A return counts as a deployment.
    pub rank: u8,
    /// Hit points. At 0 it has fallen.
    pub health: u32,
    /// Until its next attack, or once fallen until it returns.
    pub wait: u16,
    /// Its skill's charge, out of [`Skill::full_charge`].
    pub charge: u16,
    /// Until its skill stops running.
    pub casting: u16,
    /// What terrain has done to it.
    pub exposure: Exposure,
}

/// An enemy in battle. Its timers count ticks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Enemy {
    /// Tells it from the others of its field.
    pub id: u16,
    /// Its kind.
    pub kind: EnemyId,
    /// Who pays if it leaks.
    pub owner: Seat,
    /// The way that it takes.
    pub route: RouteId,
    /// The tiles that it has left to go, from which [`Enemy::position`] follows.
    pub left: Fx,
    /// The part of a step of `Fx` that it has moved besides, so that no distance is lost.
    pub carry: u16,
    /// Hit points. A boss shows the pool.
    pub health: u32,
    /// Until its next attack.
    pub wait: u16,
    /// Until it moves and attacks again.
    pub stunned: u16,
    /// The position of the fighter that blocks it.
    pub blocker: Option<u8>,
    /// What terrain has done to it.
    pub exposure: Exposure,
}

/// A projectile. It follows its target, and is gone if the target is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shot {
    /// Tells it from the others of its field.
    pub id: u16,
    /// Where it is.
    pub at: Vec2,
    /// The attack that it carries.
    pub power: u32,
    /// Who fired at whom.
    pub aim: Aim,
}

/// Who attacks whom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Aim {
    /// A unit attacks an enemy.
    AtEnemy {
        /// The attacker's kind.
        by: UnitId,
        /// The enemy's `id`.
        enemy: u16,
    },
    /// An enemy attacks a unit.
    AtFighter {
        /// The attacker's kind.
        by: EnemyId,
        /// The position of the fighter.
        fighter: u8,
    },
}

/// An enemy that got through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leak {
    /// Its kind.
    pub enemy: EnemyId,
    /// Who pays for it.
    pub owner: Seat,
}

impl Field {
    /// The tiles and paths that it is fought on.
    pub fn ground<'a>(&self, setup: &'a Setup, state: &State) -> &'a Ground {
        setup.ground(state.stage, self.arena)
    }
}

impl Fighter {
    /// Whether it has not fallen.
    #[inline]
    pub fn stands(&self) -> bool {
        self.health > 0
    }

    /// Its health when whole.
    pub fn max_health(&self, setup: &Setup, state: &State) -> u32 {
        let bonus = state.player(self.seat).map(|player| player.bonus).unwrap_or_default();
        setup.unit_health(self.unit, self.elite, bonus)
    }

    /// Its skill, while that runs.
    #[inline]
    pub fn running_skill<'a>(&self, setup: &'a Setup) -> Option<&'a Skill> {
        if self.casting > 0 { setup.unit(self.unit).skill.as_ref() } else { None }
    }
}

impl Enemy {
    /// Where it is on its field's `ground`.
    #[inline]
    pub fn position(&self, setup: &Setup, ground: &Ground) -> Vec2 {
        ground.position(self.route, setup.enemy(self.kind).flying, self.left)
    }

    /// Its health when whole; for a boss, the full pool.
    pub fn max_health(&self, setup: &Setup, state: &State) -> u32 {
        state.enemy_health(setup, self.kind)
    }
}

impl State {
    /// The health of a whole enemy of `kind` in this round; for the boss, the full pool.
    pub fn enemy_health(&self, setup: &Setup, kind: EnemyId) -> u32 {
        let (round, def) = (setup.round(self.round), setup.enemy(kind));
        match round.boss {
            Some(_) if def.boss => self.full_boss_pool(setup),
            _ => percent(def.health, round.strength).max(1),
        }
    }
}

impl Skill {
    /// The charge at which it can be cast: ticks, attacks or hits.
    #[inline]
    pub fn full_charge(&self) -> u16 {
        let unit = if self.charge == Charge::Time { TICKS_PER_GAME_SECOND } else { 1 };
        unit.saturating_mul(self.cost.into())
    }
}
