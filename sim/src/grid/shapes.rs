//! Sets of cells, in a fixed order. Clip one with `.filter(|&cell| bounds.contains(cell))`.

use super::{Cell, Rect};
use crate::{Fx, Vec2};

/// The cells within `steps` cardinal steps of `center`, itself included: 1, 5, 13, 25, ...
pub fn radius(center: Cell, steps: u8) -> impl Iterator<Item = Cell> + Clone {
    square(center, steps).filter(move |cell| cell.manhattan(center) <= u32::from(steps))
}

/// The square that reaches `steps` cells from `center` each way, itself included: 1, 9, 25, ...
pub fn square(center: Cell, steps: u8) -> impl Iterator<Item = Cell> + Clone {
    let reach = Cell::new(steps.into(), steps.into());
    Rect::new(center - reach, center + reach).cells()
}

/// The `length` cells reached by repeating `step` from `start`, which is left out.
pub fn ray(start: Cell, step: Cell, length: u8) -> impl Iterator<Item = Cell> + Clone {
    (1..=length).map(move |steps| start + step * steps.into())
}

/// The cells that a box of `size` around `center` overlaps. Touching an edge is no overlap.
#[track_caller]
pub fn covered(center: Vec2, size: Vec2) -> Rect {
    let half = size * Fx::HALF;
    let inside = Vec2::new(Fx::EPSILON, Fx::EPSILON);
    Rect::new(Cell::containing(center - half), Cell::containing(center + half - inside))
}
