//! What the data files say, as they say it. A [`Setup`](crate::Setup) is made of this.
//!
//! Replays store these types, so a field that is added later needs a default that keeps the
//! earlier rules.

mod check;
mod config;
mod enemies;
mod revisions;
mod stages;
mod units;

use std::collections::BTreeMap;

use instep_sim::data::{self, DataError};
use serde::{Deserialize, Serialize};

pub(crate) use check::Check;
pub use config::{
    Bonus, BossLevel, Card, Config, DeepSea, DraftRules, Economy, Gift, Infection, Mire, Mode,
    RoundDef, TerrainRules, Tier,
};
pub use enemies::{EnemyDef, Group, HitArea};
pub use revisions::Revisions;
pub use stages::{Buildable, Height, Mark, Passable, StageDef, StageKind, Stages, Terrain, Tile};
pub use units::{Aura, Burst, Charge, DamageKind, Position, Roster, Skill, Targeting, UnitDef};

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const STAGES: &str = "stages.json";
pub(crate) const UNITS: &str = "units.json";
pub(crate) const ENEMIES: &str = "enemies.json";
pub(crate) const WAVES: &str = "waves.json";

/// The texts of the five data files.
#[derive(Clone, Copy, Debug)]
pub struct Files<'a> {
    /// `config.json`
    pub config: &'a str,
    /// `stages.json`
    pub stages: &'a str,
    /// `units.json`
    pub units: &'a str,
    /// `enemies.json`
    pub enemies: &'a str,
    /// `waves.json`
    pub waves: &'a str,
}

/// The five data files, read but not yet checked against each other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Content {
    /// The rules' numbers, and the modes.
    pub config: Config,
    /// The maps.
    pub stages: Stages,
    /// Units, summons and their ranges.
    pub roster: Roster,
    /// Enemies and bosses.
    pub enemies: Vec<EnemyDef>,
    /// The waves, by name.
    pub waves: BTreeMap<String, Vec<Group>>,
    /// Which changed rules apply. It comes from no file.
    #[serde(default)]
    pub revisions: Revisions,
}

impl Content {
    /// Reads the files, for a match by the present rules.
    pub fn read(files: Files<'_>) -> Result<Self, DataError> {
        Ok(Self {
            config: data::read(CONFIG, files.config)?,
            stages: data::read(STAGES, files.stages)?,
            roster: data::read(UNITS, files.units)?,
            enemies: data::read(ENEMIES, files.enemies)?,
            waves: data::read(WAVES, files.waves)?,
            revisions: Revisions::ALL,
        })
    }

    /// The names of the modes, the default first.
    pub fn mode_names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.config.modes.keys().cloned().collect();
        names.sort_by_key(|name| !data::same_name(name, &self.config.default_mode));
        names
    }

    /// The names of the stages that a match can be played on.
    pub fn stage_names(&self) -> Vec<String> {
        let playable = self.stages.stages.iter().filter(|stage| stage.kind == StageKind::Normal);
        playable.map(|stage| stage.name.clone()).collect()
    }
}

/// The default of a count that is seldom more.
fn one() -> u8 {
    1
}

/// The default of a percentage.
fn hundred() -> u16 {
    100
}
