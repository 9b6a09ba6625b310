//! Where cells are on the screen, and drawing at the board's scale.

use instep_sim::grid::{Cell, Rect as Cells, iso};
use instep_sim::{Fx, Vec2 as FxVec2};
use instep_tools::window::egui::{Color32, Painter, Pos2, Rect, Shape, vec2};

pub use crate::draw::Pen;

/// Places a grid in a part of the screen.
#[derive(Clone, Copy, Default)]
pub struct Projection {
    /// The top corner of cell (0, 0).
    origin: Pos2,
    /// The width of a cell.
    pub width: f32,
}

impl Projection {
    /// The largest view of `cells` within `room`, with space above for those who stand at the top.
    pub fn fit(cells: Cells, room: Rect) -> Self {
        let (across, along) = (cells.width() as f32, cells.height() as f32);
        let size = vec2((across + along) / 2.0, (across + along) / 4.0 + 0.7);
        let width = (room.size() / size).min_elem().min(104.0);
        let corner = room.center() - size * width / 2.0;
        Self { origin: corner + vec2(along / 2.0, 0.5) * width, width }
    }

    /// The middle of `cell`.
    pub fn center(self, cell: Cell) -> Pos2 {
        let at = iso::center(cell, Fx::ONE);
        self.origin + vec2(at.x.to_f32(), at.y.to_f32()) * self.width
    }

    /// The cell whose floor is under `point`, on the grid or not.
    pub fn cell_at(self, point: Pos2) -> Cell {
        let fixed = |value: f32| Fx::from_bits((value * Fx::ONE.to_bits() as f32).floor() as i32);
        let at = (point - self.origin) / self.width;
        iso::cell_at(FxVec2::new(fixed(at.x), fixed(at.y)), Fx::ONE)
    }

    /// A pen on the middle of `cell`.
    pub fn pen(self, painter: &Painter, cell: Cell) -> Pen<'_> {
        Pen::new(painter, self.center(cell), self.width)
    }
}

impl Pen<'_> {
    /// A circle that lies on the floor.
    pub fn ring(self, radius: f32, width: f32, color: Color32) {
        let radius = vec2(radius, radius / 2.0) * self.scale;
        self.painter.add(Shape::ellipse_stroke(self.origin, radius, self.stroke(width, color)));
    }

    /// Fills `share` of a cell's floor.
    pub fn tile(self, share: f32, color: Color32) {
        self.fill(&diamond(share), color);
    }

    /// Outlines `share` of a cell's floor.
    pub fn outline(self, share: f32, width: f32, color: Color32) {
        self.painter
            .add(Shape::closed_line(self.points(&diamond(share)), self.stroke(width, color)));
    }
}

fn diamond(share: f32) -> [(f32, f32); 4] {
    [(0.0, 25.0 * share), (50.0 * share, 0.0), (0.0, -25.0 * share), (-50.0 * share, 0.0)]
}
