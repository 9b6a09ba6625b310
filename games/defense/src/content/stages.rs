//! `stages.json`: rows of glyphs, and their legend.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The maps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stages {
    /// What each glyph stands for.
    pub legend: BTreeMap<char, Tile>,
    /// The playable stages, and one unite map.
    pub stages: Vec<StageDef>,
}

/// One map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageDef {
    /// What it is called.
    pub name: String,
    /// What it is for.
    #[serde(default)]
    pub kind: StageKind,
    /// 19 rows of 21 glyphs as they look on the screen: row 18 first, row 0 last.
    pub rows: Vec<String>,
}

/// What a map is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum StageKind {
    /// A board and a boss field.
    #[default]
    Normal,
    /// The map of every unite battle.
    Unite,
}

/// A kind of tile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tile {
    /// What it is called.
    pub name: String,
    /// Low or high ground.
    pub height: Height,
    /// Who may be deployed on it. Deep sea must say `NONE`.
    pub buildable: Buildable,
    /// Who may be deployed on deep sea once a floating platform lies there.
    #[serde(default)]
    pub buildable_type: Option<Buildable>,
    /// Who can cross it.
    pub passable: Passable,
    /// Its special terrain.
    #[serde(default)]
    pub terrain: Option<Terrain>,
    /// Whether it is a gate or an objective.
    #[serde(default)]
    pub marks: Option<Mark>,
}

impl Tile {
    /// Whether a unit that stands here blocks: not on high ground, and not behind a fence.
    pub fn lets_block(&self) -> bool {
        self.height == Height::Low && self.passable == Passable::All
    }
}

/// Low or high ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Height {
    /// Level with the enemies.
    Low,
    /// Above them.
    High,
}

/// Who may be deployed on a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Buildable {
    /// Any unit that the height allows.
    All,
    /// If the tile is low, melee units, and ranged ones too.
    Melee,
    /// Ranged units, and melee ones with the high-ground trait.
    Ranged,
    /// Nobody.
    None,
}

/// Who can cross a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Passable {
    /// Every enemy.
    All,
    /// Flyers alone.
    FlyOnly,
}

/// Special terrain. [`TerrainRules`](super::TerrainRules) has the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Terrain {
    /// Slows whoever stays in it, more each second.
    Mire,
    /// Hides a unit from all enemies but those it blocks.
    Smog,
    /// Drowns and slows enemies, and takes no unit without a platform.
    DeepSea,
    /// Harms and strengthens whoever touches it.
    Infection,
}

/// A tile with a fixed place in a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Mark {
    /// Enemies come in here.
    Gate,
    /// Enemies leak here.
    Objective,
}
