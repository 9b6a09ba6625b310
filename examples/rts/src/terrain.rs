//! The world, which is too large for `Fx`, and the ways across it.

use std::collections::BTreeMap;
use std::sync::Arc;

use instep_sim::grid::{Cell, FlowField8, Grid, Rect};
use instep_sim::{Fx64, Fx64Vec2, Rng, Seat, fx64};
use serde::{Deserialize, Serialize};

/// The length of the world's side.
pub const SIDE: Fx64 = fx64!(50_000);
/// The length of a cell's side.
pub const CELL: Fx64 = fx64!(500);
/// There is one for each army.
pub const BASES: u8 = 4;
pub const BASE_RADIUS: Fx64 = fx64!(5000);
const CELLS: Rect = Rect::sized(100, 100);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Ground {
    Plain,
    Marsh,
    Rock,
}

impl Ground {
    /// How many times as long as a plain it takes to cross, if it can be crossed.
    pub fn cost(self) -> Option<u8> {
        match self {
            Self::Plain => Some(1),
            Self::Marsh => Some(3),
            Self::Rock => None,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Terrain(pub Grid<Ground>);

impl Terrain {
    /// Round patches of rock and marsh, which leave the bases clear.
    pub fn generate(rng: &mut Rng) -> Self {
        let patch = |ground| {
            let middle = center(Cell::new(rng.range(0..100), rng.range(0..100)));
            (ground, middle, CELL * rng.range(2..6))
        };
        let patches: Vec<_> =
            [[Ground::Rock, Ground::Marsh]; 25].concat().into_iter().map(patch).collect();
        Self(Grid::from_fn(CELLS, |cell| {
            let at = center(cell);
            let is_clear = (0..BASES).any(|army| at.within(base(Seat(army)), BASE_RADIUS + CELL));
            let patch = patches.iter().find(|(_, middle, radius)| at.within(*middle, *radius));
            patch.filter(|_| !is_clear).map_or(Ground::Plain, |(ground, ..)| *ground)
        }))
    }

    /// The cost of the ground at a point. Beyond the world's edge there is rock.
    pub fn cost_at(&self, at: Fx64Vec2) -> Option<u8> {
        let is_inside = at.to_array().iter().all(|part| (Fx64::ZERO..SIDE).contains(part));
        self.0.get(cell_at(at)).filter(|_| is_inside)?.cost()
    }
}

/// The middle of an army's base.
pub fn base(army: Seat) -> Fx64Vec2 {
    let (x, y) = [(22, 22), (77, 77), (22, 77), (77, 22)][army.index()];
    center(Cell::new(x, y))
}

/// The cell that is nearest to a point, which may come from a peer and lie anywhere.
pub fn cell_at(at: Fx64Vec2) -> Cell {
    let part = |of: Fx64| i16::try_from((of / CELL).floor().clamp(0, 99)).unwrap_or_default();
    Cell::new(part(at.x), part(at.y))
}

pub fn center(cell: Cell) -> Fx64Vec2 {
    Fx64Vec2::from(cell.center()) * CELL
}

/// A flow field for each goal that a unit is marching to. Copies of the state share them.
#[derive(Clone, Default)]
pub struct Paths(BTreeMap<Cell, Arc<FlowField8>>);

impl Paths {
    /// Makes every field that `goals` need, however many those are: a limit on the new ones would
    /// hold back a restored peer, and no other.
    pub fn keep_only(&mut self, goals: impl Iterator<Item = Cell>, terrain: &Terrain) {
        let mut old = std::mem::take(&mut self.0);
        for goal in goals {
            let make = || FlowField8::new(CELLS, [goal], |cell| terrain.0.get(cell)?.cost()).into();
            self.0.entry(goal).or_insert_with(|| old.remove(&goal).unwrap_or_else(make));
        }
    }

    /// The offset of the cell to go to from `at`. `None` at the `goal`, and if there is no way.
    pub fn direction(&self, at: Fx64Vec2, goal: Cell) -> Option<Cell> {
        self.0.get(&goal)?.direction(cell_at(at))
    }
}
