//! The 2:1 isometric projection. Cell (0, 0) is at the top, with its top corner at the screen's
//! origin; x runs to the lower right and y to the lower left. The screen's y axis points down.

use super::Cell;
use crate::{Fx, Vec2};

/// Where the top corner of `cell` is on the screen, when a cell is `width` wide.
#[track_caller]
pub fn top_corner(cell: Cell, width: Fx) -> Vec2 {
    let Vec2 { x, y } = cell.center();
    Vec2::new((x - y) * Fx::HALF * width, (x + y) / 4 * width)
}

/// Where the middle of `cell` is on the screen, when a cell is `width` wide.
#[track_caller]
pub fn center(cell: Cell, width: Fx) -> Vec2 {
    top_corner(cell, width) + Vec2::new(Fx::ZERO, width / 4)
}

/// The cell under the screen's `point`, exactly. A cell owns its two upper edges.
pub fn cell_at(point: Vec2, width: Fx) -> Cell {
    let (across, down) = (i64::from(point.x.to_bits()), i64::from(point.y.to_bits()) << 1);
    let whole_cells = |steps: i64| {
        let cells = steps.checked_div_euclid(width.to_bits().into()).unwrap_or(0);
        i16::try_from(cells).unwrap_or(if cells < 0 { i16::MIN } else { i16::MAX })
    };
    Cell::new(whole_cells(down.saturating_add(across)), whole_cells(down.saturating_sub(across)))
}
