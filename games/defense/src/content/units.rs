//! `units.json`: units, summons, skills and ranges.

use std::collections::BTreeMap;

use instep_sim::data::DataError;
use instep_sim::{Fx, fx};
use serde::{Deserialize, Serialize};

use super::{Buildable, Check, Height, Tile, UNITS, one};

/// Units, summons and their ranges.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Roster {
    /// Range grids by name: `[dRow, dCol]` from a unit that faces right.
    pub ranges: BTreeMap<String, Vec<(i8, i8)>>,
    /// Units and summons.
    pub units: Vec<UnitDef>,
}

/// A kind of unit or summon. Times are game seconds, and lengths are tiles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UnitDef {
    /// What it is called.
    pub name: String,
    /// One line for its card.
    #[serde(default)]
    pub description: String,
    /// The shop level that first offers it. A summon has none.
    #[serde(default)]
    pub tier: Option<u8>,
    /// Melee or ranged.
    pub position: Position,
    /// The trait that lets a melee unit stand on ranged tiles too.
    #[serde(default)]
    pub high_ground: bool,
    /// The summon must stand within its owner's range.
    #[serde(default)]
    pub owner_range: bool,
    /// The summon must stand outside its owner's range.
    #[serde(default)]
    pub owner_range_outside: bool,
    /// It must stand on high ground.
    #[serde(default)]
    pub ranged_tiles_only: bool,
    /// The summon that comes to the hand when this is deployed.
    #[serde(default)]
    pub summon: Option<String>,
    /// How many enemies it can block.
    pub block: u8,
    /// The name of its range grid.
    pub range: String,
    /// Tiles added to the far end of each row of the grid.
    #[serde(default)]
    pub range_extend: u8,
    /// Hit points.
    pub health: u16,
    /// Damage, or healing, of one attack.
    pub attack: u16,
    /// Taken off each physical hit.
    #[serde(default)]
    pub defence: u16,
    /// Percent taken off each magic hit.
    #[serde(default)]
    pub resistance: u8,
    /// What its attacks do.
    #[serde(default)]
    pub damage: DamageKind,
    /// The time between attacks at an attack speed of 100.
    pub attack_interval: Fx,
    /// How many it attacks at once.
    #[serde(default = "one")]
    pub targets: u8,
    /// Its hits also strike the enemies whose positions are this near to the target's.
    #[serde(default)]
    pub splash: Fx,
    /// What it does each second to the enemies around it.
    #[serde(default)]
    pub aura: Option<Aura>,
    /// Its skill.
    #[serde(default)]
    pub skill: Option<Skill>,
}

/// Where a unit belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Position {
    /// Stands on low tiles, strikes at once, and cannot hit flyers.
    Melee,
    /// Stands on high or low tiles, and shoots.
    Ranged,
}

/// What an attack does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum DamageKind {
    /// Attack less defence.
    #[default]
    Physical,
    /// Attack cut by resistance.
    Magic,
    /// Restores an ally's health.
    Healing,
}

/// Magic damage each second to the enemies around a unit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aura {
    /// How far it reaches.
    pub radius: Fx,
    /// Percent of the unit's attack.
    pub power: u16,
}

/// A skill. It casts itself once it is charged and, unless hits charge it, has a target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Skill {
    /// What it is called.
    pub name: String,
    /// What charges it.
    pub charge: Charge,
    /// The seconds, attacks or hits that it takes.
    pub cost: u8,
    /// How long `attack`, `attackSpeed`, `defence` and `targeting` apply.
    #[serde(default)]
    pub duration: Fx,
    /// Percent more attack.
    #[serde(default)]
    pub attack: u16,
    /// More attack speed.
    #[serde(default)]
    pub attack_speed: u8,
    /// Percent more defence.
    #[serde(default)]
    pub defence: u16,
    /// Another range, or more targets.
    #[serde(default)]
    pub targeting: Targeting,
    /// Percent of its own health that casting restores.
    #[serde(default)]
    pub heal: u8,
    /// What casting does to the enemies around.
    #[serde(default)]
    pub burst: Option<Burst>,
}

/// What charges a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Charge {
    /// Time.
    Time,
    /// The unit's attacks.
    Attack,
    /// Being hit.
    Hit,
}

/// Whom a unit attacks while its skill runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Targeting {
    /// The name of the range grid that replaces the unit's.
    pub range: Option<String>,
    /// The unit's `rangeExtend` does not apply.
    pub no_range_extend: bool,
    /// How many it attacks at once.
    pub targets: Option<u8>,
}

/// One blow to every enemy around a unit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Burst {
    /// How far it reaches.
    pub radius: Fx,
    /// Percent of the unit's attack.
    pub power: u16,
    /// How long those struck neither move nor attack.
    #[serde(default)]
    pub stun: Fx,
}

impl UnitDef {
    /// Whether it may be deployed on `tile`, with or without a floating `platform` there.
    pub fn may_stand(&self, tile: &Tile, platform: bool) -> bool {
        let buildable = tile.buildable_type.filter(|_| platform).unwrap_or(tile.buildable);
        let low = tile.height == Height::Low;
        let melee_tile = low && matches!(buildable, Buildable::All | Buildable::Melee);
        let ranged_tile = matches!(buildable, Buildable::All | Buildable::Ranged);
        let climbs = self.position == Position::Ranged || self.high_ground;
        (melee_tile || climbs && ranged_tile) && !(self.ranged_tiles_only && low)
    }

    /// Whether this summon may stand on a tile that is, or is not, in its owner's range.
    pub(crate) fn suits_owner(&self, in_range: bool) -> bool {
        if in_range { !self.owner_range_outside } else { !self.owner_range }
    }

    pub(crate) fn check(&self) -> Result<(), DataError> {
        let check = self.place();
        check.text(&self.description)?;
        check.within("block", self.block, 1..=3)?;
        check.within("rangeExtend", self.range_extend, 0..=10)?;
        check.within("health", self.health, 1..=u16::MAX)?;
        check.within("resistance", self.resistance, 0..=100)?;
        check.within("attackInterval", self.attack_interval, fx!(0.1)..=fx!(60))?;
        check.within("targets", self.targets, 1..=10)?;
        check.distance("splash", self.splash)?;
        check.distance("aura.radius", self.aura.map_or(Fx::ZERO, |aura| aura.radius))?;
        check.that(
            !(self.owner_range && self.owner_range_outside),
            "ownerRange and ownerRangeOutside exclude each other",
        )?;
        check.that(
            self.tier.is_none() || !(self.owner_range || self.owner_range_outside),
            "only a summon, which has no tier, has an owner's range to keep to",
        )?;
        check
            .that(self.tier.is_some() || self.summon.is_none(), "a summon cannot have a summon")?;
        let Some(skill) = &self.skill else { return Ok(()) };
        check.text(&skill.name)?;
        check.within("skill.cost", skill.cost, 1..=u8::MAX)?;
        check.seconds("skill.duration", skill.duration)?;
        check.within("skill.targeting.targets", skill.targeting.targets.unwrap_or(1), 1..=10)?;
        let lasting = (skill.attack, skill.attack_speed, skill.defence) != (0, 0, 0)
            || skill.targeting != Targeting::default();
        check.that(
            !lasting || skill.duration > Fx::ZERO,
            "a skill with attack, attackSpeed, defence or targeting needs a duration",
        )?;
        skill.burst.map_or(Ok(()), |burst| {
            check.distance("skill.burst.radius", burst.radius)?;
            check.seconds("skill.burst.stun", burst.stun)
        })
    }

    /// Where its mistakes are reported.
    pub(crate) fn place(&self) -> Check {
        Check::new(UNITS, format_args!("unit `{}`", self.name))
    }
}
