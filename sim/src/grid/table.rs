//! A value for every cell of a rectangle.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::{Cell, Rect};

/// A value for every cell of a rectangle. Indexing panics outside it; [`Grid::get`] does not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked<T>")]
pub struct Grid<T> {
    bounds: Rect,
    cells: Vec<T>,
}

impl<T> Grid<T> {
    /// The same `value` everywhere.
    pub fn filled(bounds: Rect, value: T) -> Self
    where
        T: Clone,
    {
        Self::from_fn(bounds, |_| value.clone())
    }

    /// Asks for each cell's value, row by row from the lowest.
    pub fn from_fn(bounds: Rect, value: impl FnMut(Cell) -> T) -> Self {
        Self { bounds, cells: bounds.cells().map(value).collect() }
    }

    /// Takes values row by row from the lowest. `None` unless there is exactly one for each cell.
    pub fn from_vec(bounds: Rect, cells: Vec<T>) -> Option<Self> {
        let area = u64::from(bounds.width()).saturating_mul(bounds.height().into());
        (u64::try_from(cells.len()) == Ok(area)).then_some(Self { bounds, cells })
    }

    /// The cells that have a value.
    pub fn bounds(&self) -> Rect {
        self.bounds
    }

    /// The value at `cell`, if that is inside.
    #[inline]
    pub fn get(&self, cell: Cell) -> Option<&T> {
        self.cells.get(self.position(cell)?)
    }

    /// The value at `cell`, if that is inside.
    #[inline]
    pub fn get_mut(&mut self, cell: Cell) -> Option<&mut T> {
        let position = self.position(cell)?;
        self.cells.get_mut(position)
    }

    /// Every cell and its value, row by row from the lowest.
    pub fn iter(&self) -> impl Iterator<Item = (Cell, &T)> {
        self.bounds.cells().zip(&self.cells)
    }

    /// Every cell and its value, row by row from the lowest.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Cell, &mut T)> {
        self.bounds.cells().zip(&mut self.cells)
    }

    #[inline]
    fn position(&self, cell: Cell) -> Option<usize> {
        let Rect { min, .. } = Some(self.bounds).filter(|bounds| bounds.contains(cell))?;
        let row_start = u32::from(cell.y.abs_diff(min.y)).wrapping_mul(self.bounds.width());
        row_start.wrapping_add(cell.x.abs_diff(min.x).into()).try_into().ok()
    }
}

impl<T> Index<Cell> for Grid<T> {
    type Output = T;

    fn index(&self, cell: Cell) -> &T {
        self.get(cell).expect("the cell is inside the grid")
    }
}

impl<T> IndexMut<Cell> for Grid<T> {
    fn index_mut(&mut self, cell: Cell) -> &mut T {
        self.get_mut(cell).expect("the cell is inside the grid")
    }
}

#[derive(Deserialize)]
#[serde(rename = "Grid")]
struct Unchecked<T> {
    bounds: Rect,
    cells: Vec<T>,
}

impl<T> TryFrom<Unchecked<T>> for Grid<T> {
    type Error = &'static str;

    fn try_from(grid: Unchecked<T>) -> Result<Self, Self::Error> {
        Self::from_vec(grid.bounds, grid.cells).ok_or("a grid needs one value for each cell")
    }
}
