//! Cells and the four directions.

use std::fmt;
use std::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use serde::{Deserialize, Serialize};

use crate::fx::operator;
use crate::{Fx, Vec2};

/// A cell, or the offset between two. Its arithmetic saturates. Cells sort by `x`, then `y`.
///
/// A data file may write one as `{"x": 1, "y": 2}` or as `[1, 2]`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(deny_unknown_fields)]
pub struct Cell {
    /// The column.
    pub x: i16,
    /// The row.
    pub y: i16,
}

impl Cell {
    /// The origin.
    pub const ZERO: Self = Self::new(0, 0);
    /// The offsets of the cells that share a side, in the order of [`Dir::ALL`].
    pub const CARDINALS: [Self; 4] =
        [Self::new(0, 1), Self::new(1, 0), Self::new(0, -1), Self::new(-1, 0)];
    /// The offsets of the cells that share a corner and no side.
    pub const DIAGONALS: [Self; 4] =
        [Self::new(1, 1), Self::new(1, -1), Self::new(-1, -1), Self::new(-1, 1)];

    /// The cell in column `x` and row `y`.
    pub const fn new(x: i16, y: i16) -> Self {
        Self { x, y }
    }

    /// The cell whose centre is nearest to `point`. A point on an edge is in the higher cell.
    pub fn containing(point: Vec2) -> Self {
        let nearest = |at: Fx| i16::try_from(at.round()).unwrap_or(i16::MAX);
        Self::new(nearest(point.x), nearest(point.y))
    }

    /// The centre, which has the cell's own coordinates.
    pub fn center(self) -> Vec2 {
        Vec2::new(self.x.into(), self.y.into())
    }

    /// The number of cardinal steps to `other`.
    pub fn manhattan(self, other: Self) -> u32 {
        u32::from(self.x.abs_diff(other.x)).saturating_add(self.y.abs_diff(other.y).into())
    }

    /// The number of steps to `other`, if they may be diagonal.
    pub fn chebyshev(self, other: Self) -> u32 {
        self.x.abs_diff(other.x).max(self.y.abs_diff(other.y)).into()
    }

    /// The four cells that share a side with this one, in the order of [`Dir::ALL`].
    pub fn cardinals(self) -> [Self; 4] {
        Self::CARDINALS.map(|offset| self + offset)
    }

    /// The four cells that share only a corner with this one.
    pub fn diagonals(self) -> [Self; 4] {
        Self::DIAGONALS.map(|offset| self + offset)
    }

    /// The eight cells that share a side or a corner with this one.
    pub fn adjacent(self) -> impl Iterator<Item = Self> {
        self.cardinals().into_iter().chain(self.diagonals())
    }

    /// This offset, given for one who faces [`Dir::Right`], for one who faces `facing`.
    pub fn rotated(self, facing: Dir) -> Self {
        let left_turn = Self::new(self.y.saturating_neg(), self.x);
        match facing {
            Dir::Right => self,
            Dir::Up => left_turn,
            Dir::Left => -self,
            Dir::Down => -left_turn,
        }
    }

    /// This offset with each coordinate cut to -1, 0 or 1.
    pub fn signum(self) -> Self {
        Self::new(self.x.signum(), self.y.signum())
    }

    /// The one cardinal or diagonal step that, repeated, leads to `other`, if there is one.
    pub fn step_toward(self, other: Self) -> Option<Self> {
        let (across, along) = (self.x.abs_diff(other.x), self.y.abs_diff(other.y));
        let in_line = across == 0 || along == 0 || across == along;
        (in_line && self != other).then(|| (other - self).signum())
    }
}

operator!(Add add, AddAssign add_assign, |a: Cell, b: Cell| {
    Cell::new(a.x.saturating_add(b.x), a.y.saturating_add(b.y))
});
operator!(Sub sub, SubAssign sub_assign, |a: Cell, b: Cell| {
    Cell::new(a.x.saturating_sub(b.x), a.y.saturating_sub(b.y))
});
operator!(Mul mul, MulAssign mul_assign, |a: Cell, times: i16| {
    Cell::new(a.x.saturating_mul(times), a.y.saturating_mul(times))
});
operator!(Add add, AddAssign add_assign, |a: Cell, dir: Dir| a + dir.offset());

impl Neg for Cell {
    type Output = Self;

    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

/// A cardinal direction, named as on a map whose y axis points up. `cell + dir` takes one step.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Dir {
    /// Toward greater `y`.
    Up,
    /// Toward greater `x`.
    #[default]
    Right,
    /// Toward smaller `y`.
    Down,
    /// Toward smaller `x`.
    Left,
}

impl Dir {
    /// All four, clockwise: the order in which ties are broken.
    pub const ALL: [Self; 4] = [Self::Up, Self::Right, Self::Down, Self::Left];

    /// One step this way.
    pub const fn offset(self) -> Cell {
        let [up, right, down, left] = Cell::CARDINALS;
        match self {
            Self::Up => up,
            Self::Right => right,
            Self::Down => down,
            Self::Left => left,
        }
    }

    /// A quarter turn to the right.
    pub const fn clockwise(self) -> Self {
        match self {
            Self::Up => Self::Right,
            Self::Right => Self::Down,
            Self::Down => Self::Left,
            Self::Left => Self::Up,
        }
    }

    /// Half a turn.
    pub const fn opposite(self) -> Self {
        self.clockwise().clockwise()
    }

    /// Left for right and right for left. Up and down stay.
    pub const fn mirrored(self) -> Self {
        match self {
            Self::Left | Self::Right => self.opposite(),
            Self::Up | Self::Down => self,
        }
    }
}
