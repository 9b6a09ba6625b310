//! How enemies choose their actions, which makes it part of the rules. The bot borrows it.

use std::collections::BTreeSet;

use instep_sim::grid::{Cell, FlowField, shapes};

use crate::{Ability, Action, Battle, CellState, Entity, Kind, Setup, Shape};

/// Scores are in tenths of a point of health.
const HEALTH: i64 = 10;
/// Taking an opponent off the grid.
const KILL: i64 = 3 * HEALTH;
/// Leaving an opponent on a cell with a state.
const HINDRANCE: i64 = 4;
/// Each unit of the caller's `threat`.
const THREAT: i64 = 2;
/// The steps that breaking through cover, or waiting for an ally to move, counts as.
const DETOUR: u32 = 4;

/// What `actor` should do next, if anything: attack, else close in, else break cover in its way.
///
/// Every action uses up movement or the ability, so asking again and again comes to an end.
pub(crate) fn next_action(
    setup: &Setup,
    battle: &Battle,
    actor: &Entity,
    threat: impl Fn(Cell) -> i64,
) -> Option<Action> {
    let planner = Planner { setup, battle, actor };
    // What stopping on each cell costs. Of two equal cells, staying put is better.
    let stops: Vec<(Cell, i64)> = battle
        .routes(actor)
        .into_iter()
        .map(|(cell, route)| {
            let risk = threat(cell).saturating_mul(THREAT).saturating_add(planner.hazard(cell));
            (cell, risk.saturating_add(route.cost.min(1).into()))
        })
        .collect();
    let go = |cell: Cell| (cell != actor.cell).then_some(Action::Move(cell));
    if !actor.may_act {
        return go(stops.iter().min_by_key(|stop| stop.1)?.0);
    }

    let fighters: Vec<_> = battle.fighters().map(|(_, it)| it.cell).collect();
    let worth = |ability: &_, from, target| planner.worth(ability, from, target);
    if let Some((from, action)) = planner.best_use(&stops, &fighters, worth) {
        return go(from).or(Some(action));
    }

    let field = planner.ways_to_opponents();
    let steps = |cell| i64::from(field.distance(cell).unwrap_or(u32::MAX));
    let nearest =
        stops.iter().min_by_key(|it| steps(it.0).saturating_mul(HEALTH).saturating_add(it.1));
    go(nearest?.0).or_else(|| {
        let cover = field.path(actor.cell).find(|&cell| battle.obstructed(cell))?;
        let damage = |ability: &Ability, from, target| {
            let hits = battle.area(ability, from, target).contains(&cover);
            if hits { ability.damage.into() } else { 0 }
        };
        Some(planner.best_use(&[(actor.cell, 0)], &[cover], damage)?.1)
    })
}

/// The most cardinal steps between the user of `ability` and a cell that it affects.
pub(crate) fn reach(ability: &Ability) -> u8 {
    ability.range.saturating_add(match ability.shape {
        Shape::Cell => 0,
        Shape::Adjacent => 2,
        Shape::Radius(size) | Shape::CardinalLine(size) => size,
        Shape::Square(size) | Shape::DiagonalLine(size) => size.saturating_mul(2),
    })
}

struct Planner<'a> {
    setup: &'a Setup,
    battle: &'a Battle,
    actor: &'a Entity,
}

impl Planner<'_> {
    /// The use of an ability on any of `marks` that is worth most, and the stop to use it from.
    fn best_use(
        &self,
        stops: &[(Cell, i64)],
        marks: &[Cell],
        worth: impl Fn(&Ability, Cell, Cell) -> i64,
    ) -> Option<(Cell, Action)> {
        let mut best = None;
        for (number, ability) in (0..=u8::MAX).zip(self.actor.kind.abilities(self.setup)) {
            if self.actor.ready(self.setup, number).is_err() {
                continue;
            }
            let spread = match ability.shape {
                Shape::Radius(size) | Shape::Square(size) => size,
                shape => u8::from(shape == Shape::Adjacent),
            };
            let near: BTreeSet<_> =
                marks.iter().flat_map(|&it| shapes::square(it, spread)).collect();
            for &(from, cost) in stops {
                for &target in &near {
                    if self.battle.check_aim(ability, from, target).is_err() {
                        continue;
                    }
                    let worth = worth(ability, from, target);
                    let score = worth.saturating_sub(cost);
                    if worth > 0 && best.is_none_or(|(most, _, _)| score > most) {
                        best = Some((score, from, Action::Use { ability: number, target }));
                    }
                }
            }
        }
        best.map(|(_, from, action)| (from, action))
    }

    /// An estimate of the good that `ability` does the actor's team.
    fn worth(&self, ability: &Ability, from: Cell, target: Cell) -> i64 {
        let worth = |cell| match self.occupant(from, cell) {
            None | Some(Entity { kind: Kind::Cover, .. }) => 0,
            Some(ally) if ally.kind.team() == self.actor.kind.team() => {
                let missing = ally.kind.full_health(self.setup).saturating_sub(ally.health);
                let harm =
                    ability.leaves.filter(|_| !ally.flies).map_or(0, |it| self.harm(it.state));
                // Healing is worth a little less than damage, which ends the battle.
                i64::from(ability.heal.min(missing)).saturating_mul(HEALTH - 3).saturating_sub(harm)
            }
            Some(opponent) => {
                let next = cell + ability.push_dir(from, target, cell);
                let blocked = !self.battle.contains(next) || self.occupant(from, next).is_some();
                let collision =
                    if ability.push && blocked { self.setup.rules.collision_damage } else { 0 };
                let damage = ability.damage.saturating_add(collision).min(opponent.health);
                let bonus = match ability.leaves {
                    _ if damage == opponent.health => KILL,
                    Some(leaves) if !opponent.flies => self.harm(leaves.state),
                    _ => 0,
                };
                i64::from(damage).saturating_mul(HEALTH).saturating_add(bonus)
            }
        };
        self.battle.area(ability, from, target).into_iter().map(worth).fold(0, i64::saturating_add)
    }

    /// Who is on `cell` once the actor has gone to `from`.
    fn occupant(&self, from: Cell, cell: Cell) -> Option<&Entity> {
        if cell == from {
            return Some(self.actor);
        }
        self.battle.occupant(cell).filter(|_| cell != self.actor.cell).map(|(_, it)| it)
    }

    fn harm(&self, state: CellState) -> i64 {
        match state {
            CellState::Burning => i64::from(self.setup.rules.burn_damage).saturating_mul(HEALTH),
            _ => HINDRANCE,
        }
    }

    fn hazard(&self, cell: Cell) -> i64 {
        self.battle.underfoot(self.actor, cell).map_or(0, |state| self.harm(state))
    }

    fn ways_to_opponents(&self) -> FlowField {
        let Self { battle, actor, .. } = *self;
        let opponents = battle.fighters().filter(|(_, it)| it.kind.team() != actor.kind.team());
        FlowField::weighted(battle.bounds(), opponents.map(|(_, it)| it.cell), |_, to| {
            Some(if battle.can_stop(actor, to) { 1 } else { DETOUR })
        })
    }
}
