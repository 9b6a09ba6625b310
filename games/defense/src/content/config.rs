//! `config.json`: the rules' numbers, and the modes.

use std::collections::BTreeMap;

use instep_sim::data::DataError;
use instep_sim::{Fx, fx};
use serde::{Deserialize, Serialize};

use super::{CONFIG, Check, hundred};

/// The numbers of the rules. Times are real seconds unless they say otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Config {
    /// Game seconds in a real second.
    #[serde(default = "double_time")]
    pub combat_time_scale: u8,
    /// Tiles a game second at a `moveSpeed` of 1.
    #[serde(default = "half_speed")]
    pub move_scale: Fx,
    /// Each player's life points at the start.
    pub start_lp: u8,
    /// The most life points that leaks cost one player in an ordinary round.
    pub leak_cap: u8,
    /// The team's life points after Final Assault that open Hidden Core.
    pub hidden_core_min_lp: u16,
    /// When a boss battle's overtime begins.
    pub boss_overtime_after: u16,
    /// The life points that each whole second of overtime takes.
    pub boss_overtime_drain_per_sec: u8,
    /// How long a round's result is shown.
    pub settlement_time: u16,
    /// Game seconds until a fallen unit returns.
    pub return_time: Fx,
    /// Gold and the shop.
    pub economy: Economy,
    /// The draft.
    pub draft: DraftRules,
    /// What special terrain does.
    pub terrain: TerrainRules,
    /// The mode that is played unless another is chosen.
    pub default_mode: String,
    /// The modes, by name.
    pub modes: BTreeMap<String, Mode>,
}

fn double_time() -> u8 {
    2
}

fn half_speed() -> Fx {
    Fx::HALF
}

/// Gold and the shop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Economy {
    /// Income is this plus the round's number,
    pub base_income: u8,
    /// and at most this.
    pub max_income: u8,
    /// The price of new offers.
    pub reroll_cost: u8,
    /// What a unit sells for.
    pub sell_price: u8,
    /// The most units on a board, summons aside.
    pub board_limit: u8,
    /// An elite's health and attack, in percent of the normal unit's.
    pub elite_percent: u16,
    /// The tiers of units, and with them the levels of the shop, from 1.
    pub tiers: Vec<Tier>,
}

/// A tier of units, and the shop level that first offers it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tier {
    /// What a unit of this tier costs.
    pub price: u8,
    /// Copies of each such unit in the shared pool.
    pub copies: u8,
    /// Units that a shop of this level offers.
    pub offers: u8,
    /// What reaching this level costs, less 1 for each round waited.
    pub level_cost: u8,
}

/// The draft.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DraftRules {
    /// Cards that are dealt.
    pub offers: u8,
    /// The first picker's time.
    pub first_pick_time: u16,
    /// Each later picker's time.
    pub pick_time: u16,
    /// The deck.
    pub cards: Vec<Card>,
}

/// A card of the draft.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    /// What it is called.
    pub name: String,
    /// What it gives.
    pub gift: Gift,
}

/// What a card gives.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Gift {
    /// Gold for this round.
    Gold(u8),
    /// A unit from the pool, so many tiers above the best shop in the match.
    Unit(u8),
    /// A floating platform. It is dealt only if the board has deep sea.
    Platform,
    /// A bonus for the rest of the match.
    Bonus(Bonus),
}

/// What a player's cards add for the rest of the match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Bonus {
    /// Percent more attack for every unit.
    pub attack: u8,
    /// Percent more health for every unit.
    pub health: u8,
    /// More attack speed for every unit.
    pub attack_speed: u8,
    /// More gold a round.
    pub income: u8,
}

/// What special terrain does. Times are game seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TerrainRules {
    /// Mire.
    pub mire: Mire,
    /// Deep sea.
    pub deepsea: DeepSea,
    /// Infection.
    pub infection: Infection,
}

/// Mire gives a stack on entry and one each second.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Mire {
    /// The most stacks.
    pub max_stacks: u8,
    /// Attack speed that each stack costs.
    pub attack_speed_loss: u8,
    /// Percent of an enemy's movement that each stack costs.
    pub move_percent_loss: u8,
}

/// Deep sea harms the enemies that wade through it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeepSea {
    /// True damage a second.
    pub damage: u16,
    /// Attack speed lost.
    pub attack_speed_loss: u8,
    /// Percent of movement kept.
    pub move_percent: u8,
}

/// Infection harms and strengthens whoever touches it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Infection {
    /// True damage a second.
    pub damage: u16,
    /// Percent more attack.
    pub attack: u8,
    /// More attack speed.
    pub attack_speed: u8,
    /// How long it lasts after the last contact.
    pub duration: Fx,
}

/// The rounds of a match.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Mode {
    /// The rounds before Final Assault.
    pub rounds: Vec<RoundDef>,
    /// The rounds' time limits, for those who would sooner write them in one list.
    #[serde(default)]
    pub combat_time_limit: Vec<u16>,
    /// The boss round that decides the match.
    pub final_assault: BossLevel,
    /// The boss round after it, for a team with enough life points.
    #[serde(default)]
    pub hidden_core: Option<BossLevel>,
}

/// An ordinary round.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RoundDef {
    /// The time for prep.
    pub prep_time: u16,
    /// The time for the battle, and again for unite.
    #[serde(default)]
    pub combat_time_limit: Option<u16>,
    /// Whether a draft comes before prep.
    #[serde(default)]
    pub draft: bool,
    /// The enemies' health and attack, in percent.
    #[serde(default = "hundred")]
    pub strength: u16,
    /// The waves, of which the seed picks one.
    pub waves: Vec<String>,
}

/// A boss round.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BossLevel {
    /// The time for prep.
    pub prep_time: u16,
    /// The countdown. The battle goes on past it.
    pub level_max_play_time: u16,
    /// The boss.
    pub boss: String,
    /// The pool for 1, 2, 3 and 4 survivors, in percent of the boss's health.
    pub pool_percent: [u16; 4],
    /// The escort's health and every enemy's attack, in percent.
    #[serde(default = "hundred")]
    pub strength: u16,
    /// The wave that comes, again and again, at each player.
    pub escort: String,
}

impl Config {
    /// Checks all but the modes, which are checked as they are resolved.
    pub(crate) fn check(&self) -> Result<(), DataError> {
        let top = Check::new(CONFIG, "the top level");
        top.within("combatTimeScale", self.combat_time_scale, 1..=8)?;
        top.within("moveScale", self.move_scale, fx!(0.01)..=fx!(2))?;
        top.within("startLp", self.start_lp, 1..=u8::MAX)?;
        top.within("bossOvertimeAfter", self.boss_overtime_after, 0..=3600)?;
        // Without a drain, a boss battle need never end.
        top.within("bossOvertimeDrainPerSec", self.boss_overtime_drain_per_sec, 1..=u8::MAX)?;
        top.within("settlementTime", self.settlement_time, 0..=60)?;
        top.seconds("returnTime", self.return_time)?;
        top.within("the number of modes", self.modes.len(), 1..=20)?;
        Check::new(CONFIG, "modes").names(self.modes.keys())?;
        Check::new(CONFIG, "terrain.infection")
            .seconds("duration", self.terrain.infection.duration)?;

        let economy = Check::new(CONFIG, "economy");
        economy.within("boardLimit", self.economy.board_limit, 1..=16)?;
        economy.within("elitePercent", self.economy.elite_percent, 100..=1000)?;
        economy.within("the number of tiers", self.economy.tiers.len(), 1..=10)?;
        for tier in &self.economy.tiers {
            economy.within("a tier's offers", tier.offers, 1..=8)?;
        }

        let draft = Check::new(CONFIG, "draft");
        draft.within("offers", self.draft.offers, 1..=12)?;
        draft.within("firstPickTime", self.draft.first_pick_time, 1..=3600)?;
        draft.within("pickTime", self.draft.pick_time, 1..=3600)?;
        Check::new(CONFIG, "draft.cards").names(self.draft.cards.iter().map(|card| &card.name))
    }
}
