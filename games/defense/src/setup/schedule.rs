//! Waves and rounds, with names resolved and times in ticks.

use instep_sim::data::DataError;

use super::{EnemyId, WaveId, entry};
use crate::area::Gate;
use crate::content::{BossLevel, CONFIG, Check, Content, EnemyDef, Group, Mode, RoundDef, WAVES};
use crate::num::{index, numbered, percent, ticks};

/// The enemies of one battle.
#[derive(Clone, Debug)]
pub struct Wave {
    /// What it is called.
    pub name: String,
    /// Its enemies, in the order in which they come.
    pub spawns: Vec<Spawn>,
}

/// One enemy of a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spawn {
    /// How many ticks of the battle pass before it comes.
    pub after: u32,
    /// Its kind.
    pub enemy: EnemyId,
    /// Where it comes in, once both gates are open.
    pub gate: Gate,
    /// The position of its group in the wave.
    pub group: u8,
}

impl Wave {
    pub(super) fn new(
        name: &str,
        groups: &[Group],
        enemies: &[EnemyDef],
    ) -> Result<Self, DataError> {
        let check = Check::new(WAVES, format_args!("wave `{name}`"));
        check.within("the number of groups", groups.len(), 1..=25)?;
        let mut spawns = Vec::new();
        for (number, group) in numbered(groups) {
            let enemy = check.find("enemy", &group.enemy, enemies.iter().map(|it| &it.name))?;
            let rule = format_args!("`{}` is a boss, and comes only in a boss round", group.enemy);
            check.that(!entry(enemies, enemy).boss, rule)?;
            check.within("count", group.count, 1..=200)?;
            check.seconds("at", group.at)?;
            check.seconds("every", group.every)?;
            let (first, every) = (u32::from(ticks(group.at)), u32::from(ticks(group.every)));
            spawns.extend((0..group.count).map(|nth| Spawn {
                after: first.saturating_add(every.saturating_mul(nth.into())),
                enemy: EnemyId(enemy),
                gate: group.gate,
                group: number,
            }));
        }
        check.within("the number of enemies", spawns.len(), 1..=200)?;
        spawns.sort_by_key(|spawn| spawn.after);
        Ok(Self { name: name.to_owned(), spawns })
    }

    /// How many ticks pass before its last enemy comes.
    pub fn span(&self) -> u32 {
        self.spawns.last().map_or(0, |spawn| spawn.after)
    }
}

/// What a round is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoundKind {
    /// A battle on each board.
    Normal,
    /// The boss round that decides the match.
    FinalAssault,
    /// The boss round after a clear win.
    HiddenCore,
}

/// One round of the mode.
#[derive(Clone, Debug)]
pub struct Round {
    /// What it is.
    pub kind: RoundKind,
    /// Whether a draft comes before prep.
    pub draft: bool,
    /// The ticks of prep.
    pub prep_ticks: u32,
    /// The ticks of the battle's countdown. Only a boss battle goes on past it.
    pub combat_ticks: u32,
    /// The enemies' health and attack, in percent.
    pub strength: u16,
    /// The waves that the seed picks from; in a boss round, the escort.
    pub waves: Vec<WaveId>,
    /// A boss round's boss.
    pub boss: Option<Boss>,
}

/// The boss of a round.
#[derive(Clone, Copy, Debug)]
pub struct Boss {
    /// Its kind.
    pub enemy: EnemyId,
    /// The pool for 1, 2, 3 and 4 survivors.
    pub pools: [u32; 4],
}

/// Checks every mode, and returns the rounds of the default one.
pub(super) fn rounds(content: &Content, waves: &[Wave]) -> Result<Vec<Round>, DataError> {
    let config = &content.config;
    let default = Check::new(CONFIG, "defaultMode").find(
        "mode",
        &config.default_mode,
        config.modes.keys(),
    )?;
    let resolver = Resolver { content, waves };
    let modes = config.modes.iter().map(|(name, mode)| resolver.mode(name, mode));
    Ok(modes.collect::<Result<Vec<_>, _>>()?.swap_remove(index(default)))
}

struct Resolver<'a> {
    content: &'a Content,
    waves: &'a [Wave],
}

impl Resolver<'_> {
    fn mode(&self, name: &str, mode: &Mode) -> Result<Vec<Round>, DataError> {
        let at = |part: &str| Check::new(CONFIG, format_args!("mode `{name}`, {part}"));
        at("rounds").within("the number of rounds", mode.rounds.len(), 1..=50)?;
        at("combatTimeLimit").that(
            mode.combat_time_limit.len() <= mode.rounds.len(),
            "there are more limits than rounds",
        )?;
        let mut rounds = Vec::new();
        for (position, round) in numbered(&mode.rounds) {
            let check = at(&format!("round {}", position.saturating_add(1)));
            let listed = mode.combat_time_limit.get(index(position)).copied();
            rounds.push(self.normal(round, listed, &check)?);
        }
        rounds.push(self.boss(
            &mode.final_assault,
            RoundKind::FinalAssault,
            &at("finalAssault"),
        )?);
        if let Some(level) = &mode.hidden_core {
            rounds.push(self.boss(level, RoundKind::HiddenCore, &at("hiddenCore"))?);
        }
        Ok(rounds)
    }

    fn normal(
        &self,
        round: &RoundDef,
        listed_limit: Option<u16>,
        check: &Check,
    ) -> Result<Round, DataError> {
        let limit = match (round.combat_time_limit, listed_limit) {
            (Some(own), Some(listed)) if own != listed => Err(check.fail(format_args!(
                "combatTimeLimit is {own} in the round and {listed} in the mode's list"
            ))),
            (own, listed) => own.or(listed).ok_or_else(|| {
                check.fail("combatTimeLimit is missing, in the round and in the mode's list")
            }),
        }?;
        let combat_ticks = self.ticks("combatTimeLimit", limit, check)?;
        check.within("the number of waves", round.waves.len(), 1..=20)?;
        let wave = |name: &String| {
            let id = self.wave(name, check)?;
            let rule = format_args!("wave `{name}` is still spawning at the time limit");
            check.that(entry(self.waves, id.0).span() < combat_ticks, rule).map(|()| id)
        };
        check.within("strength", round.strength, 1..=10_000)?;
        Ok(Round {
            kind: RoundKind::Normal,
            draft: round.draft,
            prep_ticks: self.ticks("prepTime", round.prep_time, check)?,
            combat_ticks,
            strength: round.strength,
            waves: round.waves.iter().map(wave).collect::<Result<_, _>>()?,
            boss: None,
        })
    }

    fn boss(&self, level: &BossLevel, kind: RoundKind, check: &Check) -> Result<Round, DataError> {
        let enemies = &self.content.enemies;
        let id = check.find("enemy", &level.boss, enemies.iter().map(|it| &it.name))?;
        let boss = entry(enemies, id);
        check.that(boss.boss, format_args!("`{}` is not marked as a boss", boss.name))?;
        for share in level.pool_percent {
            check.within("poolPercent", share, 1..=10_000)?;
        }
        check.within("strength", level.strength, 1..=10_000)?;
        let pools = level.pool_percent.map(|share| percent(boss.health, share).max(1));
        Ok(Round {
            kind,
            draft: false,
            prep_ticks: self.ticks("prepTime", level.prep_time, check)?,
            combat_ticks: self.ticks("levelMaxPlayTime", level.level_max_play_time, check)?,
            strength: level.strength,
            waves: vec![self.wave(&level.escort, check)?],
            boss: Some(Boss { enemy: EnemyId(id), pools }),
        })
    }

    fn wave(&self, name: &str, check: &Check) -> Result<WaveId, DataError> {
        check.find("wave", name, self.content.waves.keys()).map(WaveId)
    }

    fn ticks(&self, what: &str, seconds: u16, check: &Check) -> Result<u32, DataError> {
        check.within(what, seconds, 1..=3600).map(|()| self.content.config.real_ticks(seconds))
    }
}
