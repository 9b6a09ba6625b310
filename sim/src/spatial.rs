//! Finding what lies near a point.

use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize};

use crate::{Fx64, Fx64Vec2};

/// Items at points of the plane, to find by place. It takes points of either width.
///
/// Build one anew in each tick in which its items move. It cuts the plane into rows, and every
/// query answers in one order: by row from the lowest, then by `x`, then by `y`, and at the same
/// point in the order given. Its size depends on the items, not on how far apart they are.
///
/// ```
/// use instep_sim::{SpatialIndex, Vec2, fx};
///
/// let at = |x: i16, y: i16| Vec2::new(x.into(), y.into());
/// let index = SpatialIndex::new(fx!(8), [(at(3, 4), 'a'), (at(0, 1), 'b'), (at(90, 0), 'c')]);
/// assert!(index.within(at(0, 0), fx!(5)).eq(&['b', 'a']));
/// assert_eq!(index.nearest(at(0, 0), fx!(100), |&item| item != 'b'), Some(&'a'));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SpatialIndex<T> {
    row_height: Fx64,
    /// In the order of answers.
    entries: Vec<(Fx64Vec2, T)>,
    /// The rows that are not empty, and where their entries are.
    #[serde(skip)]
    rows: Vec<(i64, Range<usize>)>,
}

impl<T> SpatialIndex<T> {
    /// Indexes `items`. Queries are fastest if `row_height` is about twice their usual radius.
    /// It is rounded down to a power of two, and it changes only the order of an answer.
    pub fn new<P: Into<Fx64Vec2>>(
        row_height: impl Into<Fx64>,
        items: impl IntoIterator<Item = (P, T)>,
    ) -> Self {
        let row_height = Fx64::from_bits(1 << row_height.into().to_bits().max(1).ilog2());
        let mut entries: Vec<_> = items.into_iter().map(|(at, item)| (at.into(), item)).collect();
        entries.sort_by_key(|(at, _)| order(row_of(at.y, row_height), *at));
        let mut rows: Vec<(i64, Range<usize>)> = Vec::new();
        for ((at, _), end) in entries.iter().zip(1..) {
            match (rows.last_mut(), row_of(at.y, row_height)) {
                (Some((last, range)), row) if *last == row => range.end = end,
                (_, row) => rows.push((row, end.saturating_sub(1)..end)),
            }
        }
        Self { row_height, entries, rows }
    }

    /// The items at most `radius` from `center`, exactly.
    pub fn within(
        &self,
        center: impl Into<Fx64Vec2>,
        radius: impl Into<Fx64>,
    ) -> impl Iterator<Item = &T> {
        self.circle(center.into(), radius.into()).map(|(_, item)| item)
    }

    /// The items in the rectangle that has these opposite corners, its edges included.
    pub fn in_rect<P: Into<Fx64Vec2>>(&self, a: P, b: P) -> impl Iterator<Item = &T> {
        let (a, b) = (a.into(), b.into());
        let min = Fx64Vec2::new(a.x.min(b.x), a.y.min(b.y));
        let max = Fx64Vec2::new(a.x.max(b.x), a.y.max(b.y));
        let inside =
            self.candidates(min, max).filter(move |(at, _)| (min.y..=max.y).contains(&at.y));
        inside.map(|(_, item)| item)
    }

    /// The nearest item within `radius` of `center` that is `wanted`. Of equally near ones it is
    /// the one with the least `x`, then `y`, and then the first given.
    pub fn nearest(
        &self,
        center: impl Into<Fx64Vec2>,
        radius: impl Into<Fx64>,
        wanted: impl Fn(&T) -> bool,
    ) -> Option<&T> {
        let (center, radius) = (center.into(), radius.into());
        // A growing circle, so that a large radius costs little in a crowd.
        let mut reach = self.row_height.min(radius);
        loop {
            let found = self.circle(center, reach).filter(|(_, item)| wanted(item));
            let best = found.min_by_key(|(at, _)| (at.squared_steps_to(center), at.x, at.y));
            if best.is_some() || reach == radius {
                return best.map(|(_, item)| item);
            }
            reach = shifted(reach, reach.to_bits()).min(radius);
        }
    }

    fn circle(&self, center: Fx64Vec2, radius: Fx64) -> impl Iterator<Item = &(Fx64Vec2, T)> {
        let corner = |by| Fx64Vec2::new(shifted(center.x, by), shifted(center.y, by));
        let (min, max) = (corner(radius.to_bits().saturating_neg()), corner(radius.to_bits()));
        self.candidates(min, max).filter(move |(at, _)| center.within(*at, radius))
    }

    /// The entries from `min.x` to `max.x` in the rows that the rectangle touches.
    fn candidates(&self, min: Fx64Vec2, max: Fx64Vec2) -> impl Iterator<Item = &(Fx64Vec2, T)> {
        let (lowest, highest) = (row_of(min.y, self.row_height), row_of(max.y, self.row_height));
        let rows = &self.rows[self.rows.partition_point(|(row, _)| *row < lowest)..];
        rows.iter().take_while(move |(row, _)| *row <= highest).flat_map(move |(_, range)| {
            let row = &self.entries[range.clone()];
            let first = row.partition_point(|(at, _)| at.x < min.x);
            row[first..].iter().take_while(move |(at, _)| at.x <= max.x)
        })
    }
}

/// `row_height` is a power of two.
#[inline]
fn row_of(y: Fx64, row_height: Fx64) -> i64 {
    y.to_bits() >> row_height.to_bits().trailing_zeros()
}

/// The row and `x` as one number, which compares without a branch, and then `y`.
#[inline]
fn order(row: i64, at: Fx64Vec2) -> (i128, Fx64) {
    (i128::from(row) << 64 | i128::from(at.x.to_bits().abs_diff(i64::MIN)), at.y)
}

/// A query may reach past the end of the numbers. That is no saturation in the game's arithmetic.
#[inline]
fn shifted(number: Fx64, steps: i64) -> Fx64 {
    Fx64::from_bits(number.to_bits().saturating_add(steps))
}

impl<T> Default for SpatialIndex<T> {
    fn default() -> Self {
        Self { row_height: Fx64::ONE, entries: Vec::new(), rows: Vec::new() }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for SpatialIndex<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(rename = "SpatialIndex")]
        struct Unsorted<T> {
            row_height: Fx64,
            entries: Vec<(Fx64Vec2, T)>,
        }
        Unsorted::deserialize(deserializer).map(|read| Self::new(read.row_height, read.entries))
    }
}
