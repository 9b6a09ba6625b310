//! `enemies.json` and `waves.json`.

use instep_sim::data::DataError;
use instep_sim::{Fx, fx};
use serde::{Deserialize, Serialize};

use super::{Check, DamageKind, ENEMIES, one};
use crate::area::Gate;

/// A kind of enemy. Times are game seconds, and lengths are tiles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EnemyDef {
    /// What it is called.
    pub name: String,
    /// One line for its card.
    #[serde(default)]
    pub description: String,
    /// A boss draws on the pool, cannot be stunned, and walks again after it leaks.
    #[serde(default)]
    pub boss: bool,
    /// Hit points.
    pub health: u32,
    /// Damage of one attack. With 0 it never attacks.
    pub attack: u16,
    /// Taken off each physical hit.
    #[serde(default)]
    pub defence: u16,
    /// Percent taken off each magic hit.
    #[serde(default)]
    pub resistance: u8,
    /// Physical or magic.
    #[serde(default)]
    pub damage: DamageKind,
    /// The time between attacks at an attack speed of 100.
    pub attack_interval: Fx,
    /// Times `moveScale`, its tiles a second. A boss with 0 stands in the middle of the field.
    pub move_speed: Fx,
    /// How far it shoots. With 0 it attacks only its blocker.
    #[serde(default)]
    pub range_radius: Fx,
    /// Its hits also strike the units this near to the target.
    #[serde(default)]
    pub splash: Fx,
    /// A flyer goes straight, ignores terrain, and cannot be blocked or hit by melee units.
    #[serde(default)]
    pub flying: bool,
    /// The body of a huge enemy, which cannot be blocked.
    #[serde(default)]
    pub hit_area: Option<HitArea>,
}

/// The rectangle by which a huge enemy is hit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HitArea {
    /// Its width.
    pub columns: Fx,
    /// Its height.
    pub rows: Fx,
    /// How far its centre is above the enemy's position.
    pub up: Fx,
}

/// Enemies of one kind that come one after another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// The kind's name.
    pub enemy: String,
    /// How many.
    #[serde(default = "one")]
    pub count: u8,
    /// Where they come in.
    #[serde(default)]
    pub gate: Gate,
    /// The game second at which the first comes.
    #[serde(default)]
    pub at: Fx,
    /// Game seconds from one to the next.
    #[serde(default)]
    pub every: Fx,
}

impl EnemyDef {
    pub(crate) fn check(&self) -> Result<(), DataError> {
        let check = Check::new(ENEMIES, format_args!("enemy `{}`", self.name));
        check.text(&self.description)?;
        check.within("health", self.health, 1..=10_000_000)?;
        check.within("resistance", self.resistance, 0..=100)?;
        check.that(self.damage != DamageKind::Healing, "damage must be physical or magic")?;
        check.within("attackInterval", self.attack_interval, fx!(0.1)..=fx!(60))?;
        check.within("moveSpeed", self.move_speed, Fx::ZERO..=fx!(10))?;
        check.distance("rangeRadius", self.range_radius)?;
        check.distance("splash", self.splash)?;
        if let Some(area) = self.hit_area {
            check.within("hitArea.columns", area.columns, fx!(0.1)..=fx!(10))?;
            check.within("hitArea.rows", area.rows, fx!(0.1)..=fx!(5))?;
            check.within("hitArea.up", area.up, fx!(-1)..=fx!(1))?;
        }
        Ok(())
    }
}
