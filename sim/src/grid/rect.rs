//! Rectangles of cells.

use serde::{Deserialize, Serialize};

use super::Cell;

/// The cells from `min` to `max`, both included. It is empty if `max` is below `min` on an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rect {
    /// The corner with the lowest coordinates.
    pub min: Cell,
    /// The corner with the highest coordinates.
    pub max: Cell,
}

impl Rect {
    /// The cells from `min` to `max`, both included.
    pub const fn new(min: Cell, max: Cell) -> Self {
        Self { min, max }
    }

    /// `width` by `height` cells, starting at the origin.
    pub const fn sized(width: i16, height: i16) -> Self {
        Self::new(Cell::ZERO, Cell::new(width.saturating_sub(1), height.saturating_sub(1)))
    }

    /// The smallest rectangle that holds both cells.
    pub fn spanning(a: Cell, b: Cell) -> Self {
        Self::new(Cell::new(a.x.min(b.x), a.y.min(b.y)), Cell::new(a.x.max(b.x), a.y.max(b.y)))
    }

    /// The number of columns.
    pub fn width(self) -> u32 {
        count(self.min.x, self.max.x)
    }

    /// The number of rows.
    pub fn height(self) -> u32 {
        count(self.min.y, self.max.y)
    }

    /// Whether `cell` is inside.
    #[inline]
    pub fn contains(self, cell: Cell) -> bool {
        (self.min.x..=self.max.x).contains(&cell.x) && (self.min.y..=self.max.y).contains(&cell.y)
    }

    /// The cells that both hold.
    pub fn intersection(self, other: Self) -> Self {
        let min = Cell::new(self.min.x.max(other.min.x), self.min.y.max(other.min.y));
        Self::new(min, Cell::new(self.max.x.min(other.max.x), self.max.y.min(other.max.y)))
    }

    /// Every cell, row by row from the lowest.
    pub fn cells(self) -> impl Iterator<Item = Cell> + Clone {
        (self.min.y..=self.max.y)
            .flat_map(move |y| (self.min.x..=self.max.x).map(move |x| Cell::new(x, y)))
    }
}

#[inline]
fn count(first: i16, last: i16) -> u32 {
    if last < first { 0 } else { u32::from(last.abs_diff(first)).saturating_add(1) }
}
