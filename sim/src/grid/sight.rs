//! Line of sight.

use super::Cell;

/// Whether the line between two centres passes through no `obstructed` cell. The ends do not count.
///
/// It is symmetric, and passes between two cells that touch only at a corner.
pub fn line_of_sight(from: Cell, to: Cell, mut obstructed: impl FnMut(Cell) -> bool) -> bool {
    // The line crosses its k-th column boundary at (2k + 1) / 2dx of its length, and likewise for
    // rows. `lead` compares the next of each; they are equal where it goes through a corner.
    let (dx, dy) = (i32::from(from.x.abs_diff(to.x)), i32::from(from.y.abs_diff(to.y)));
    let step = (to - from).signum();
    let mut lead = dx.saturating_sub(dy);
    let mut at = from;
    while at != to {
        let (across, along) = (lead >= 0, lead <= 0);
        if across {
            at += Cell::new(step.x, 0);
            lead = lead.saturating_sub(dy.saturating_mul(2));
        }
        if along {
            at += Cell::new(0, step.y);
            lead = lead.saturating_add(dx.saturating_mul(2));
        }
        if at != to && obstructed(at) {
            return false;
        }
    }
    true
}
