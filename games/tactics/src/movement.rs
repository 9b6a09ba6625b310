//! Where an entity can go.

use std::collections::{BTreeMap, BTreeSet};

use instep_sim::grid::{Cell, Dir};

use crate::{Battle, CellState, Entity};

/// The cheapest way to a cell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    /// Every cell on the way, slides included, from the mover's own to the last.
    pub path: Vec<Cell>,
    /// The movement that it uses up.
    pub cost: u8,
}

impl Battle {
    /// Whether `mover` can pass through `cell`.
    pub fn can_pass(&self, mover: &Entity, cell: Cell) -> bool {
        let cell = self.properties(mover, cell);
        cell.movable && (cell.walkable || mover.flies)
    }

    /// Whether `mover` can stop on `cell`.
    pub fn can_stop(&self, mover: &Entity, cell: Cell) -> bool {
        self.can_pass(mover, cell) && !self.properties(mover, cell).occupied
    }

    /// Each cell where `mover` can stop with the movement that it has left, its own included.
    pub fn routes(&self, mover: &Entity) -> BTreeMap<Cell, Route> {
        let mut routes = BTreeMap::from([(mover.cell, Route { path: vec![mover.cell], cost: 0 })]);
        let mut open = BTreeSet::from([(0, mover.cell)]);
        while let Some((spent, from)) = open.pop_first().filter(|it| it.0 < mover.movement) {
            let sticky = self.underfoot(mover, from) == Some(CellState::Sticky);
            let cost = spent.saturating_add(if sticky { 2 } else { 1 }).min(mover.movement);
            for dir in Dir::ALL {
                if !self.can_pass(mover, from + dir) {
                    continue;
                }
                let to = self.enter(mover, from, dir).last().unwrap_or(from);
                if routes.get(&to).is_none_or(|known| cost < known.cost) {
                    let mut path = routes[&from].path.clone();
                    path.extend(self.enter(mover, from, dir));
                    routes.insert(to, Route { path, cost });
                    open.insert((cost, to));
                }
            }
        }
        routes.retain(|&cell, _| !self.properties(mover, cell).occupied);
        routes
    }

    /// The cell next to `from`, then those that `mover` slides on to.
    pub(crate) fn enter(&self, mover: &Entity, from: Cell, dir: Dir) -> impl Iterator<Item = Cell> {
        std::iter::successors(Some(from + dir), move |&cell| {
            let slides = self.underfoot(mover, cell) == Some(CellState::Slippery);
            Some(cell + dir).filter(|&next| slides && self.can_stop(mover, next))
        })
    }
}
