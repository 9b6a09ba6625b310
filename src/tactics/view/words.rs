//! The setup's numbers, put into words.

use instep_tactics::{Ability, Battle, CellState, Combat, EntityId, HEROES, Setup, Shape};

/// What `id` is called. Heroes of one kind are numbered by their slots.
pub fn name(setup: &Setup, battle: &Battle, id: EntityId) -> String {
    let Some(kind) = battle.entity(id).map(|it| it.kind) else { return String::new() };
    let name = kind.unit(setup).map_or("Cover", |unit| &unit.name);
    let party = (0..HEROES).filter_map(|slot| battle.entity(EntityId(slot.into())));
    match party.filter(|it| it.kind == kind).count() {
        0 | 1 => name.to_owned(),
        _ => format!("{name} {}", id.0 + 1),
    }
}

pub fn combat(combat: Combat) -> &'static str {
    match combat {
        Combat::Normal => "Battle",
        Combat::Elite => "Elite battle",
        Combat::Boss => "Boss battle",
    }
}

pub fn turns(count: u8) -> String {
    if count == 1 { "1 turn".to_owned() } else { format!("{count} turns") }
}

pub fn state_name(state: CellState) -> &'static str {
    match state {
        CellState::Burning => "Fire",
        CellState::Slippery => "Ice",
        CellState::Sticky => "Web",
        CellState::Oily => "Oil",
        CellState::Pit => "Pit",
    }
}

pub fn state_effect(setup: &Setup, state: CellState) -> String {
    match state {
        CellState::Burning => {
            format!("{} damage as a turn starts and ends", setup.rules.burn_damage)
        }
        CellState::Slippery => "Who enters slides on".to_owned(),
        CellState::Sticky => "Leaving costs 2 steps".to_owned(),
        CellState::Oily => "Spreads fire".to_owned(),
        CellState::Pit => "Cannot be walked on".to_owned(),
    }
}

/// What `ability` does, such as "2 damage, push, ice".
pub fn effect(ability: &Ability) -> String {
    let parts = [
        (ability.damage > 0).then(|| format!("{} damage", ability.damage)),
        (ability.heal > 0).then(|| format!("heals {}", ability.heal)),
        ability.push.then(|| "push".to_owned()),
        ability.leaves.map(|leaves| state_name(leaves.state).to_lowercase()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Where `ability` does it, such as "radius 1, range 4".
pub fn reach(ability: &Ability) -> String {
    let shape = match ability.shape {
        Shape::Cell => "one cell".to_owned(),
        Shape::Adjacent => "all adjacent".to_owned(),
        Shape::Radius(size) => format!("radius {size}"),
        Shape::Square(size) => format!("{0} × {0}", 2 * u16::from(size) + 1),
        Shape::CardinalLine(length) => format!("line of {length}"),
        Shape::DiagonalLine(length) => format!("diagonal of {length}"),
    };
    match ability.range {
        0 => shape,
        range => format!("{shape}, range {range}"),
    }
}

/// All there is to know about `ability`.
pub fn details(ability: &Ability) -> String {
    let parts = [
        Some(effect(ability)),
        Some(reach(ability)),
        ability.needs_sight.then(|| "needs line of sight".to_owned()),
        (ability.cooldown > 0).then(|| format!("then rests {}", turns(ability.cooldown))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
