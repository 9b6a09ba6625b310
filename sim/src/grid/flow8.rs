//! Cheapest paths from everywhere to a goal, with diagonal steps.

use serde::{Deserialize, Serialize};

use super::flow::descend;
use super::{Cell, Grid, Rect};

/// The eight steps, in the order in which ties are broken.
const STEPS: [Cell; 8] = {
    let ([a, b, c, d], [e, f, g, h]) = (Cell::CARDINALS, Cell::DIAGONALS);
    [a, b, c, d, e, f, g, h]
};
const UNREACHED: Way = Way { distance: u32::MAX, step: u8::MAX };
const ARRIVED: Way = Way { distance: 0, step: u8::MAX };

/// For each cell, how far the nearest goal is by steps in eight directions, and which way to go.
///
/// A step costs [`Self::STRAIGHT`] or [`Self::DIAGONAL`] times the cost of the cell that it
/// leaves. A diagonal step needs both cells beside it to be passable, so no path cuts a corner.
/// Among equally cheap ways, the first in the order of [`Cell::adjacent`] wins.
///
/// ```
/// use instep_sim::grid::{Cell, FlowField8, Rect};
///
/// let cost = |cell| (cell != Cell::new(1, 0)).then_some(1); // one wall
/// let field = FlowField8::new(Rect::sized(4, 3), [Cell::ZERO], cost);
/// assert_eq!(field.direction(Cell::new(3, 0)), Some(Cell::new(-1, 1)));
/// assert_eq!(field.distance(Cell::new(3, 0)), Some(14 + 10 + 10 + 10));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FlowField8(Grid<Way>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Way {
    distance: u32,
    /// A position in [`STEPS`], or beyond it where there is no step to take.
    step: u8,
}

impl FlowField8 {
    /// The cost of a step to a cell that shares a side, from a cell of cost 1.
    pub const STRAIGHT: u32 = 10;
    /// The cost of a step to a cell that shares only a corner, from a cell of cost 1.
    pub const DIAGONAL: u32 = 14;

    /// Paths over cells that have a `cost`, or `None` where they are barred. It is asked once for
    /// each cell, row by row from the lowest, and a cost of 0 counts as 1.
    ///
    /// A goal need not be passable, and one outside the `bounds` is ignored. A way whose cost does
    /// not fit a `u32` counts as none.
    pub fn new(
        bounds: Rect,
        goals: impl IntoIterator<Item = Cell>,
        mut cost: impl FnMut(Cell) -> Option<u8>,
    ) -> Self {
        let map = Bordered::new(bounds);
        let mut costs = vec![0; map.len()];
        bounds.cells().for_each(|cell| costs[map.at(cell)] = cost(cell).map_or(0, |n| n.max(1)));
        let goals = goals.into_iter().filter(|&goal| bounds.contains(goal));
        let ways = map.search(&costs, goals.map(|goal| map.at(goal)).collect());
        Self(Grid::from_fn(bounds, |cell| ways[map.at(cell)]))
    }

    /// The cost of the way from `cell` to a goal, if there is one.
    #[inline]
    pub fn distance(&self, cell: Cell) -> Option<u32> {
        self.0.get(cell).map(|way| way.distance).filter(|&distance| distance < UNREACHED.distance)
    }

    /// The offset of the step to take from `cell`. `None` on a goal, and where there is no way.
    #[inline]
    pub fn direction(&self, cell: Cell) -> Option<Cell> {
        STEPS.get(usize::from(self.0.get(cell)?.step)).copied()
    }

    /// The cell to go to from `cell`. `None` on a goal, and where there is no way.
    #[inline]
    pub fn next(&self, cell: Cell) -> Option<Cell> {
        self.direction(cell).map(|step| cell + step)
    }

    /// The cells from `start` to a goal, both included. It is empty if there is no way.
    pub fn path(&self, start: Cell) -> impl Iterator<Item = Cell> {
        descend(start, |cell| self.distance(cell), |cell| self.next(cell))
    }
}

/// Numbers the cells of a rectangle and of a barred border around it, so that a neighbour is a
/// fixed offset away and never outside.
struct Bordered {
    bounds: Rect,
    width: usize,
}

#[allow(clippy::arithmetic_side_effects, reason = "positions in the map, and small products")]
impl Bordered {
    fn new(bounds: Rect) -> Self {
        Self { bounds, width: bounds.width() as usize + 2 }
    }

    fn len(&self) -> usize {
        self.width.saturating_mul(self.bounds.height() as usize + 2)
    }

    #[inline]
    fn at(&self, Cell { x, y }: Cell) -> usize {
        let Cell { x: left, y: lowest } = self.bounds.min;
        (usize::from(y.abs_diff(lowest)) + 1) * self.width + usize::from(x.abs_diff(left)) + 1
    }

    /// Dijkstra's algorithm with Dial's queue: a ring of buckets, one for each distance that a
    /// single step can add. A cost of 0 bars a cell.
    fn search(&self, costs: &[u8], goals: Vec<usize>) -> Vec<Way> {
        let mut ways = vec![UNREACHED; costs.len()];
        goals.iter().for_each(|&goal| ways[goal] = ARRIVED);
        let dearest = usize::from(costs.iter().copied().max().unwrap_or(0));
        let last = (dearest * FlowField8::DIAGONAL as usize + 1).next_power_of_two() - 1;
        let mut buckets = vec![Vec::new(); last + 1];
        let (mut waiting, mut bucket, mut distance) = (goals.len(), goals, 0u32);
        loop {
            waiting -= bucket.len();
            for to in bucket.drain(..) {
                // A cheaper way was found after this one was queued.
                if ways[to].distance != distance {
                    continue;
                }
                self.steps_to(to, costs, |from, step, cost| {
                    let way = Way { distance: distance.saturating_add(cost), step };
                    let known = &mut ways[from];
                    if way.distance < known.distance {
                        *known = way;
                        buckets[way.distance as usize & last].push(from);
                        waiting += 1;
                    } else if way.distance == known.distance && way.distance < UNREACHED.distance {
                        known.step = known.step.min(step);
                    }
                });
            }
            if waiting == 0 {
                return ways;
            }
            while bucket.is_empty() {
                distance += 1;
                std::mem::swap(&mut bucket, &mut buckets[distance as usize & last]);
            }
        }
    }

    /// Visits each allowed step that ends at `to`: where it starts, which it is, and its cost.
    #[inline]
    fn steps_to(&self, to: usize, costs: &[u8], mut visit: impl FnMut(usize, u8, u32)) {
        let back = |Cell { x, y }| {
            to.wrapping_add_signed(-isize::from(x) - isize::from(y) * self.width.cast_signed())
        };
        for (step, offset) in (0..).zip(STEPS) {
            let from = back(offset);
            let beside = [back(Cell { x: 0, ..offset }), back(Cell { y: 0, ..offset })];
            let length = match offset.x != 0 && offset.y != 0 {
                false => FlowField8::STRAIGHT,
                true if beside.iter().all(|&cell| costs[cell] > 0) => FlowField8::DIAGONAL,
                true => continue,
            };
            if costs[from] > 0 {
                visit(from, step, length * u32::from(costs[from]));
            }
        }
    }
}
