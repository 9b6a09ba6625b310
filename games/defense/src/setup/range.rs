//! Range grids: extended, rotated, and laid over every tile of a field.

use std::ops::{BitOr, BitOrAssign};

use instep_sim::data::DataError;
use instep_sim::grid::{Cell, Dir, Rect};

use super::UnitId;
use crate::area::{BOARD, STAGE, tile};
use crate::content::{Check, Content, UNITS, UnitDef};
use crate::num::index;

/// Tiles of one field. No field has more than 6 rows of 21, so they fit in 128 bits, and a unit
/// learns with one `and` whether any enemy is in its range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TileSet(u128);

/// The tiles that the bits stand for. The board's rows share the bits of the lowest rows.
const FRAME: Rect = Rect::new(tile(0, 0), tile(5, STAGE.max.x));

impl TileSet {
    #[inline]
    fn bit(cell: Cell) -> Option<u32> {
        let row = if cell.y >= BOARD.min.y { cell.y.wrapping_sub(BOARD.min.y) } else { cell.y };
        let start = u32::from(row.unsigned_abs()).wrapping_mul(FRAME.width());
        FRAME.contains(tile(row, cell.x)).then(|| start.wrapping_add(cell.x.unsigned_abs().into()))
    }

    #[inline]
    pub(crate) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl From<Cell> for TileSet {
    #[inline]
    fn from(cell: Cell) -> Self {
        Self(Self::bit(cell).map_or(0, |bit| 1u128.wrapping_shl(bit)))
    }
}

impl From<Rect> for TileSet {
    fn from(rect: Rect) -> Self {
        let Rect { min, max } = rect.intersection(STAGE);
        let run = 1u128.wrapping_shl(Rect::new(min, max).width()).wrapping_sub(1);
        let row_starts = (min.y..=max.y).filter_map(|row| Self::bit(tile(row, min.x)));
        Self(row_starts.fold(0, |all, start| all | run.wrapping_shl(start)))
    }
}

impl FromIterator<Cell> for TileSet {
    fn from_iter<T: IntoIterator<Item = Cell>>(cells: T) -> Self {
        cells.into_iter().fold(Self::default(), |all, cell| all | cell.into())
    }
}

impl BitOr for TileSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for TileSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// One range grid.
#[derive(Clone, Debug)]
pub(super) struct Range {
    /// From a unit that faces right.
    offsets: Vec<Cell>,
    /// For each tile of the frame and each facing, worked out when it is first needed.
    covered: std::sync::OnceLock<Vec<[TileSet; 4]>>,
}

impl Range {
    fn new(grid: &[(i8, i8)], extend: u8) -> Self {
        let given = || grid.iter().map(|&(row, column)| tile(row.into(), column.into()));
        let ends_row = |end: &Cell| !given().any(|other| other.y == end.y && other.x > end.x);
        let beyond = |end: Cell| (1..=extend).map(move |tiles| end + tile(0, tiles.into()));
        let mut offsets: Vec<_> =
            given().chain(given().filter(ends_row).flat_map(beyond)).collect();
        offsets.sort_unstable();
        offsets.dedup();
        Self { offsets, covered: Default::default() }
    }

    pub(super) fn cells(&self, at: Cell, facing: Dir) -> impl Iterator<Item = Cell> {
        self.offsets.iter().map(move |offset| at + offset.rotated(facing))
    }

    #[inline]
    pub(super) fn tiles(&self, at: Cell, facing: Dir) -> TileSet {
        let covered = self.covered.get_or_init(|| {
            let from = |at, facing| self.cells(at, facing).filter(|&cell| FRAME.contains(cell));
            FRAME.cells().map(|at| Dir::ALL.map(|facing| from(at, facing).collect())).collect()
        });
        let facings = TileSet::bit(at).and_then(|bit| covered.get(index(bit)));
        facings.map_or(TileSet::default(), |facings| facings[index(facing as u8)])
    }
}

/// What a unit's names stand for.
#[derive(Clone, Debug)]
pub(super) struct Kit {
    pub(super) range: Range,
    pub(super) skill_range: Range,
    pub(super) summon: Option<UnitId>,
}

impl Kit {
    pub(super) fn new(unit: &UnitDef, content: &Content) -> Result<Self, DataError> {
        unit.check()?;
        let check = unit.place();
        let roster = &content.roster;
        let tiers = content.config.economy.tiers.len();
        check.within("tier", index(unit.tier.unwrap_or(1)), 1..=tiers)?;

        let range = |name: &str, extend| {
            let position = check.find("range", name, roster.ranges.keys())?;
            let grid = roster.ranges.values().nth(index(position)).map_or(&[][..], Vec::as_slice);
            let check = Check::new(UNITS, format_args!("range `{name}`"));
            check.within("the number of tiles", grid.len(), 1..=100)?;
            Ok(Range::new(grid, extend))
        };
        let targeting = unit.skill.as_ref().map(|skill| &skill.targeting);
        let skill_grid = targeting.and_then(|it| it.range.as_ref()).unwrap_or(&unit.range);
        let unextended = targeting.is_some_and(|it| it.no_range_extend);

        let summon = |name: &String| {
            let id = check.find("summon", name, roster.units.iter().map(|unit| &unit.name))?;
            let tierless = roster.units.get(index(id)).is_some_and(|it| it.tier.is_none());
            check.that(tierless, format_args!("`{name}` has a tier, so it cannot be a summon"))?;
            Ok(UnitId(id))
        };
        Ok(Self {
            range: range(&unit.range, unit.range_extend)?,
            skill_range: range(skill_grid, if unextended { 0 } else { unit.range_extend })?,
            summon: unit.summon.as_ref().map(summon).transpose()?,
        })
    }
}
