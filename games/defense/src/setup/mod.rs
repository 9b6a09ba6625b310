//! Checked content, and the tables that are worked out from it once.

mod ground;
mod range;
mod schedule;

use instep_sim::data::{DataError, same_name};
use instep_sim::grid::{Cell, Dir};
use serde::{Deserialize, Serialize, Serializer};

pub use ground::{Ground, RouteId};
pub(crate) use range::TileSet;
pub use schedule::{Boss, Round, RoundKind, Spawn, Wave};

use crate::area::Arena;
use crate::content::{
    Bonus, CONFIG, Card, Check, Config, Content, ENEMIES, EnemyDef, Revisions, STAGES, StageDef,
    StageKind, Tier, Tile, UNITS, UnitDef, WAVES,
};
use crate::num::{TICKS_PER_GAME_SECOND, index, numbered, percent, raised};
use ground::Map;
use range::Kit;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub u8);
    )*};
}

ids! {
    /// A kind of unit or summon: its position in the roster.
    UnitId
    /// A kind of enemy: its position among the setup's enemies.
    EnemyId
    /// A stage: its position among the setup's stages.
    StageId
    /// A wave: its position among the setup's waves.
    WaveId
    /// A card: its position in the draft's deck.
    CardId
}

/// All that a match is played with. It is checked whenever it is made or decoded, so every setup
/// can be played. Only its [`Content`] travels.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Content")]
pub struct Setup {
    content: Content,
    kits: Vec<Kit>,
    maps: Vec<Map>,
    unite: StageId,
    waves: Vec<Wave>,
    rounds: Vec<Round>,
}

impl Serialize for Setup {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.content.serialize(serializer)
    }
}

impl TryFrom<Content> for Setup {
    type Error = DataError;

    /// A match of the default mode, on a stage that the seed picks.
    fn try_from(content: Content) -> Result<Self, DataError> {
        let Content { config, stages, roster, enemies, waves, revisions } = &content;
        config.check()?;
        Check::new(STAGES, "stages").names(stages.stages.iter().map(|stage| &stage.name))?;
        Check::new(UNITS, "ranges").names(roster.ranges.keys())?;
        Check::new(UNITS, "units").names(roster.units.iter().map(|unit| &unit.name))?;
        Check::new(ENEMIES, "the list").names(enemies.iter().map(|enemy| &enemy.name))?;
        Check::new(WAVES, "the top level").names(waves.keys())?;
        enemies.iter().try_for_each(EnemyDef::check)?;
        let kits = roster.units.iter().map(|unit| Kit::new(unit, &content));
        let kits = kits.collect::<Result<_, _>>()?;
        let (maps, unite) = ground::maps(stages, *revisions)?;
        let waves = waves.iter().map(|(name, groups)| Wave::new(name, groups, enemies));
        let waves = waves.collect::<Result<Vec<_>, _>>()?;
        let rounds = schedule::rounds(&content, &waves)?;
        Ok(Self { content, kits, maps, unite, waves, rounds })
    }
}

impl Setup {
    /// A match of `mode` on `stage`; without them, of the default mode on a stage that the seed
    /// picks. All of the content is checked, and the modes and stages not chosen are left out.
    pub fn new(
        content: Content,
        mode: Option<&str>,
        stage: Option<&str>,
    ) -> Result<Self, DataError> {
        let mut content = Self::try_from(content)?.content;
        let mode = mode.unwrap_or(&content.config.default_mode).to_owned();
        Check::new(CONFIG, "modes").find("mode", &mode, content.mode_names().iter())?;
        content.config.modes.retain(|name, _| same_name(name, &mode));
        content.config.default_mode = content.mode_names().concat();
        if let Some(stage) = stage {
            Check::new(STAGES, "stages").find("stage", stage, content.stage_names().iter())?;
            let needed = |it: &StageDef| it.kind == StageKind::Unite || same_name(&it.name, stage);
            content.stages.stages.retain(needed);
        }
        Self::try_from(content)
    }

    /// What it was made from.
    pub fn content(&self) -> &Content {
        &self.content
    }

    /// The numbers of the rules.
    #[inline]
    pub fn config(&self) -> &Config {
        &self.content.config
    }

    /// Which changed rules the match is played by.
    #[inline]
    pub fn revisions(&self) -> Revisions {
        self.content.revisions
    }

    /// Ticks in a real second.
    pub fn ticks_per_second(&self) -> u32 {
        self.config().real_ticks(1)
    }

    /// A kind of unit or summon.
    #[inline]
    pub fn unit(&self, unit: UnitId) -> &UnitDef {
        entry(&self.content.roster.units, unit.0)
    }

    /// Every kind of unit and summon.
    pub fn units(&self) -> impl Iterator<Item = (UnitId, &UnitDef)> {
        numbered(&self.content.roster.units).map(|(id, unit)| (UnitId(id), unit))
    }

    /// The summon that `unit` brings.
    pub fn summon(&self, unit: UnitId) -> Option<UnitId> {
        self.kit(unit).summon
    }

    /// A tier of units and level of the shop, counted from 1.
    pub fn tier(&self, tier: u8) -> &Tier {
        entry(&self.config().economy.tiers, tier.saturating_sub(1))
    }

    /// What the shop asks for `unit`.
    pub fn price(&self, unit: UnitId) -> u8 {
        self.unit(unit).tier.map_or(0, |tier| self.tier(tier).price)
    }

    /// A unit's full health.
    #[inline]
    pub fn unit_health(&self, unit: UnitId, elite: bool, bonus: Bonus) -> u32 {
        raised(self.ranked(self.unit(unit).health, elite), bonus.health)
    }

    /// A unit's attack, before its skill and the terrain.
    pub fn unit_attack(&self, unit: UnitId, elite: bool, bonus: Bonus) -> u32 {
        raised(self.ranked(self.unit(unit).attack, elite), bonus.attack)
    }

    #[inline]
    fn ranked(&self, base: u16, elite: bool) -> u32 {
        if elite { percent(base.into(), self.config().economy.elite_percent) } else { base.into() }
    }

    /// The tiles that `unit` attacks from `at`. Some may lie outside the field.
    pub fn range(&self, unit: UnitId, at: Cell, facing: Dir) -> impl Iterator<Item = Cell> {
        self.kit(unit).range.cells(at, facing)
    }

    /// The tiles that `unit` attacks from `at` while its skill runs.
    pub fn skill_range(&self, unit: UnitId, at: Cell, facing: Dir) -> impl Iterator<Item = Cell> {
        self.kit(unit).skill_range.cells(at, facing)
    }

    /// The same tiles as a set, for combat.
    #[inline]
    pub(crate) fn reach(&self, unit: UnitId, at: Cell, facing: Dir, skill: bool) -> TileSet {
        let kit = self.kit(unit);
        if skill { &kit.skill_range } else { &kit.range }.tiles(at, facing)
    }

    #[inline]
    fn kit(&self, unit: UnitId) -> &Kit {
        entry(&self.kits, unit.0)
    }

    /// A kind of enemy.
    #[inline]
    pub fn enemy(&self, enemy: EnemyId) -> &EnemyDef {
        entry(&self.content.enemies, enemy.0)
    }

    /// A card of the draft.
    pub fn card(&self, card: CardId) -> &Card {
        entry(&self.config().draft.cards, card.0)
    }

    /// A stage's name and rows.
    pub fn stage(&self, stage: StageId) -> &StageDef {
        entry(&self.content.stages.stages, stage.0)
    }

    /// The stages that the seed picks from.
    pub fn stages(&self) -> impl Iterator<Item = StageId> {
        numbered(&self.maps).map(|(id, _)| StageId(id)).filter(|&id| id != self.unite)
    }

    /// The tile of `stage` at `cell`, if that is on the stage.
    pub fn tile(&self, stage: StageId, cell: Cell) -> Option<&Tile> {
        self.ground(stage, Arena::Normal).tile(cell)
    }

    /// The tiles and paths of `arena` in a match on `stage`. Unite is always on its own map.
    #[inline]
    pub fn ground(&self, stage: StageId, arena: Arena) -> &Ground {
        let stage = if arena == Arena::Unite { self.unite } else { stage };
        entry(&self.maps, stage.0).ground(arena)
    }

    /// A wave.
    #[inline]
    pub fn wave(&self, wave: WaveId) -> &Wave {
        entry(&self.waves, wave.0)
    }

    /// The mode's rounds, the boss rounds last.
    pub fn rounds(&self) -> &[Round] {
        &self.rounds
    }

    /// A round, counted from 1.
    #[inline]
    pub fn round(&self, round: u8) -> &Round {
        entry(&self.rounds, round.saturating_sub(1))
    }
}

impl Config {
    /// Real seconds as ticks.
    pub fn real_ticks(&self, seconds: u16) -> u32 {
        let per_second = TICKS_PER_GAME_SECOND.saturating_mul(self.combat_time_scale.into());
        u32::from(seconds).saturating_mul(per_second.into())
    }
}

/// A state may come from a peer, so a number past the end of a list gives its first entry.
#[inline]
fn entry<T>(list: &[T], number: u8) -> &T {
    list.get(index(number)).or(list.first()).expect("a setup's lists are checked to have entries")
}
