//! What a setup must satisfy. The limits bound the work of a tick, whoever sent the setup.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::ops::RangeInclusive;

use instep_sim::data::DataError;

use crate::setup::file;
use crate::{Ability, Encounter, HEROES, Layout, Rules, Setup, Shape, Unit};

const ENEMY_SPAWNS: usize = 10;
/// The longest move, range or line.
const MOST_REACH: u8 = 12;
/// The largest radius or square.
const MOST_SPREAD: u8 = 4;
const MOST_ABILITIES: usize = 4;
/// The most kinds of enemy, layouts in one list, or battles in a run.
const MOST_ENTRIES: usize = 255;
const MOST_NAME_CHARS: usize = 32;

/// `Err` holds the rule that is broken.
type Verdict = Result<(), String>;

impl Setup {
    /// Finds the first mistake, and names the data file that it belongs to.
    pub fn check(&self) -> Result<(), DataError> {
        let whole = |file, verdict: Verdict| {
            verdict.map_err(|rule| DataError::new(file, "the whole file", rule))
        };
        let (party, layouts) = (usize::from(HEROES), &self.layouts);
        whole(file::RULES, rules(&self.rules))?;
        whole(file::HEROES, count("heroes", self.heroes.len(), party..=party))?;
        whole(file::ENEMIES, count("enemies", self.enemies.len(), 1..=MOST_ENTRIES))?;
        whole(file::LAYOUTS, count("layouts in `pool`", layouts.pool.len(), 1..=MOST_ENTRIES))?;
        whole(file::LAYOUTS, count("layouts in `bosses`", layouts.bosses.len(), 0..=MOST_ENTRIES))?;
        whole(file::RUN, count("battles", self.run.len(), 1..=MOST_ENTRIES))?;

        entries(file::LAYOUTS, "layout", layouts.all().map(|it| (&it.name, layout(it))))?;
        entries(file::HEROES, "hero", self.heroes.iter().map(|it| (&it.name, hero(it))))?;
        entries(file::ENEMIES, "enemy", self.enemies.iter().map(|it| (&it.name, enemy(self, it))))?;
        entries(file::RUN, "battle", self.run.iter().map(|it| (&it.name, encounter(self, it))))
    }
}

/// Reports the first entry of a file that has a bad name or a bad verdict.
fn entries<'a>(
    file: &str,
    kind: &str,
    verdicts: impl Iterator<Item = (&'a String, Verdict)>,
) -> Result<(), DataError> {
    let mut seen = BTreeSet::new();
    for (entry, verdict) in verdicts {
        name(entry)
            .and(require(seen.insert(entry.to_lowercase()), format_args!("the name is used twice")))
            .and(verdict)
            .map_err(|rule| DataError::new(file, format_args!("{kind} `{entry}`"), rule))?;
    }
    Ok(())
}

fn require(holds: bool, rule: impl Display) -> Verdict {
    if holds { Ok(()) } else { Err(rule.to_string()) }
}

fn within<T: PartialOrd + Display>(key: &str, value: T, allowed: RangeInclusive<T>) -> Verdict {
    let (least, most) = (allowed.start(), allowed.end());
    require(
        allowed.contains(&value),
        format_args!("`{key}` must be {least} to {most}, not {value}"),
    )
}

fn count(what: &str, found: usize, allowed: RangeInclusive<usize>) -> Verdict {
    let wanted = match allowed.clone().into_inner() {
        (least, most) if least == most => format!("exactly {most}"),
        (least, most) => format!("{least} to {most}"),
    };
    require(allowed.contains(&found), format_args!("there must be {wanted} {what}, not {found}"))
}

fn name(name: &str) -> Verdict {
    count("characters in a name", name.chars().count(), 1..=MOST_NAME_CHARS)?;
    require(!name.contains(char::is_control), "a name must hold no control characters")
}

fn rules(rules: &Rules) -> Verdict {
    within("ticks_per_second", rules.ticks_per_second, 1..=240)?;
    within("turn_ticks", rules.turn_ticks, 1..=u32::MAX)?;
    within("cover_health", rules.cover_health, 1..=u16::MAX)
}

fn layout(layout: &Layout) -> Verdict {
    let Layout { width, height, .. } = *layout;
    count("player spawns", layout.player_spawns.len(), HEROES.into()..=HEROES.into())?;
    count("enemy spawns", layout.enemy_spawns.len(), ENEMY_SPAWNS..=ENEMY_SPAWNS)?;
    let mut taken = BTreeMap::new();
    for (kind, spawns) in [
        ("player", &layout.player_spawns),
        ("enemy", &layout.enemy_spawns),
        ("cover", &layout.cover_spawns),
    ] {
        for (number, &cell) in (1..=u32::MAX).zip(spawns) {
            let inside = layout.bounds().contains(cell);
            let spawn = format_args!("{kind} spawn {number} at {cell}");
            require(inside, format_args!("{spawn} must lie inside the {width} × {height} grid"))?;
            if let Some((kind, number)) = taken.insert(cell, (kind, number)) {
                return Err(format!("{spawn} must not overlap {kind} spawn {number}"));
            }
        }
    }
    Ok(())
}

fn hero(hero: &Unit) -> Verdict {
    require(hero.layout.is_none(), "only an enemy may name a `layout`")?;
    unit(hero)
}

fn enemy(setup: &Setup, enemy: &Unit) -> Verdict {
    if let Some(layout) = &enemy.layout {
        name(layout)?;
        let known = setup.layouts.named(layout).is_some();
        require(known, format_args!("the layout `{layout}` is not in {}", file::LAYOUTS))?;
    }
    unit(enemy)
}

fn unit(unit: &Unit) -> Verdict {
    within("health", unit.health, 1..=u16::MAX)?;
    within("movement", unit.movement, 0..=MOST_REACH)?;
    count("abilities", unit.abilities.len(), 1..=MOST_ABILITIES)?;
    unit.abilities
        .iter()
        .try_for_each(|it| ability(it).map_err(|rule| format!("ability `{}`: {rule}", it.name)))
}

fn ability(ability: &Ability) -> Verdict {
    name(&ability.name)?;
    within("range", ability.range, 0..=MOST_REACH)?;
    match ability.shape {
        Shape::Cell => require(!ability.spares_centre, "a `cell` cannot spare its centre")?,
        Shape::Adjacent => {}
        Shape::Radius(size) | Shape::Square(size) => within("shape", size, 1..=MOST_SPREAD)?,
        Shape::CardinalLine(length) | Shape::DiagonalLine(length) => {
            within("shape", length, 1..=MOST_REACH)?;
            require(ability.range == 0, "a line starts at its user, so it has no `range`")?;
        }
    }
    ability.leaves.map_or(Ok(()), |leaves| within("turns", leaves.turns, 1..=u8::MAX))
}

fn encounter(setup: &Setup, encounter: &Encounter) -> Verdict {
    count("enemies", encounter.enemies.len(), 1..=ENEMY_SPAWNS)?;
    let mut layouts = BTreeSet::new();
    for enemy in &encounter.enemies {
        name(enemy)?;
        let unknown = || format!("the enemy `{enemy}` is not in {}", file::ENEMIES);
        let (_, unit) = setup.enemy(enemy).ok_or_else(unknown)?;
        layouts.extend(unit.layout.as_deref().map(str::to_lowercase));
    }
    require(layouts.len() <= 1, "its bosses must not name different layouts")
}
