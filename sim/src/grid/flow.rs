//! Shortest paths from everywhere to a goal.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Cell, Dir, Grid, Rect};

/// For each cell, how far the nearest goal is by cardinal steps, and which way to go.
///
/// Among equally short ways, the first in [`Dir::ALL`] wins. No path leaves the bounds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FlowField(Grid<Option<Way>>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Way {
    distance: u32,
    /// `None` on a goal.
    dir: Option<Dir>,
}

impl FlowField {
    /// Paths over the `passable` cells, each step costing 1. A goal need not be passable.
    pub fn new(
        bounds: Rect,
        goals: impl IntoIterator<Item = Cell>,
        mut passable: impl FnMut(Cell) -> bool,
    ) -> Self {
        Self::weighted(bounds, goals, |from, _| passable(from).then_some(1))
    }

    /// Paths on which the step `from` a cell `to` its neighbour nearer the goal has a `cost`, or
    /// `None` where it is barred. A cost of 0 counts as 1.
    ///
    /// To find where a unit can go, make its own cell the goal and read each step backward.
    pub fn weighted(
        bounds: Rect,
        goals: impl IntoIterator<Item = Cell>,
        mut cost: impl FnMut(Cell, Cell) -> Option<u32>,
    ) -> Self {
        let mut ways = Grid::filled(bounds, None);
        let arrived = Way { distance: 0, dir: None };
        let mut open = Queue::default();
        goals.into_iter().for_each(|goal| open.push(arrived, goal));
        while let Some((way, to)) = open.pop() {
            let Some(unsettled @ None) = ways.get_mut(to) else { continue };
            *unsettled = Some(way);
            for dir in Dir::ALL {
                let from = to + dir.opposite();
                if ways.get(from) == Some(&None)
                    && let Some(cost) = cost(from, to)
                {
                    let distance = way.distance.saturating_add(cost.max(1));
                    open.push(Way { distance, dir: Some(dir) }, from);
                }
            }
        }
        Self(ways)
    }

    /// The cost of the way from `cell` to a goal, if there is one.
    #[inline]
    pub fn distance(&self, cell: Cell) -> Option<u32> {
        Some(self.0.get(cell)?.as_ref()?.distance)
    }

    /// Which way to go from `cell`. `None` on a goal, and where there is no way.
    #[inline]
    pub fn direction(&self, cell: Cell) -> Option<Dir> {
        self.0.get(cell)?.as_ref()?.dir
    }

    /// The cell to go to from `cell`. `None` on a goal, and where there is no way.
    #[inline]
    pub fn next(&self, cell: Cell) -> Option<Cell> {
        self.direction(cell).map(|dir| cell + dir)
    }

    /// The cells from `start` to a goal, both included. It is empty if there is no way.
    pub fn path(&self, start: Cell) -> impl Iterator<Item = Cell> {
        descend(start, |cell| self.distance(cell), |cell| self.next(cell))
    }

    /// Every cell that has a way to a goal, with its cost, row by row from the lowest.
    pub fn reached(&self) -> impl Iterator<Item = (Cell, u32)> {
        self.0.iter().filter_map(|(cell, way)| Some((cell, way.as_ref()?.distance)))
    }
}

/// Ways to cells, to be taken by distance, then direction, then cell. Sorting all of one distance
/// at once is much faster than a heap.
#[derive(Default)]
struct Queue {
    distance: u32,
    /// The ways of that distance, with the next at the end.
    nearest: Vec<(Option<Dir>, Cell)>,
    further: BTreeMap<u32, Vec<(Option<Dir>, Cell)>>,
}

impl Queue {
    #[inline]
    fn push(&mut self, Way { distance, dir }: Way, cell: Cell) {
        if distance == self.distance && !self.nearest.is_empty() {
            // Only once distances saturate.
            let place = self.nearest.partition_point(|&other| other > (dir, cell));
            self.nearest.insert(place, (dir, cell));
        } else {
            self.further.entry(distance).or_default().push((dir, cell));
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<(Way, Cell)> {
        if self.nearest.is_empty() {
            (self.distance, self.nearest) = self.further.pop_first()?;
            self.nearest.sort_by_key(|&(dir, Cell { x, y })| {
                let rank = dir.map_or(-1, |dir| dir as i64);
                rank << 32 | i64::from(x.abs_diff(i16::MIN)) << 16 | i64::from(y.abs_diff(i16::MIN))
            });
            self.nearest.reverse();
        }
        self.nearest.pop().map(|(dir, cell)| (Way { distance: self.distance, dir }, cell))
    }
}

/// The path from `start` through a flow field.
pub(super) fn descend(
    start: Cell,
    distance: impl Fn(Cell) -> Option<u32>,
    next: impl Fn(Cell) -> Option<Cell>,
) -> impl Iterator<Item = Cell> {
    let first = distance(start).map(|_| start);
    // Each step must get nearer, so that even a field decoded from bad bytes has an end.
    std::iter::successors(first, move |&at| next(at).filter(|&to| distance(to) < distance(at)))
}
