//! Where cells are on the screen, and drawing at the board's scale.

use instep_sim::grid::{Cell, Rect as Cells, iso};
use instep_sim::{Fx, Vec2 as FxVec2};
use instep_tools::window::egui::{
    Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, vec2,
};
use instep_tools::window::theme;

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

/// Draws around a point, in hundredths of a cell's width, with y pointing up.
#[derive(Clone, Copy)]
pub struct Pen<'a> {
    pub painter: &'a Painter,
    pub origin: Pos2,
    pub scale: f32,
    pub opacity: f32,
    /// How far every colour is washed toward white.
    pub flash: f32,
}

impl<'a> Pen<'a> {
    pub fn new(painter: &'a Painter, origin: Pos2, cell_width: f32) -> Self {
        Self { painter, origin, scale: cell_width / 100.0, opacity: 1.0, flash: 0.0 }
    }

    pub fn at(self, x: f32, y: f32) -> Pos2 {
        self.origin + vec2(x, -y) * self.scale
    }

    pub fn moved(self, x: f32, y: f32) -> Self {
        Self { origin: self.at(x, y), ..self }
    }

    pub fn faded(self, opacity: f32) -> Self {
        Self { opacity: self.opacity * opacity.clamp(0.0, 1.0), ..self }
    }

    fn ink(self, color: Color32) -> Color32 {
        color.lerp_to_gamma(Color32::WHITE, self.flash).gamma_multiply(self.opacity)
    }

    fn stroke(self, width: f32, color: Color32) -> Stroke {
        Stroke::new(width * self.scale, self.ink(color))
    }

    fn points(self, points: &[(f32, f32)]) -> Vec<Pos2> {
        points.iter().map(|&(x, y)| self.at(x, y)).collect()
    }

    /// Fills a convex polygon.
    pub fn fill(self, corners: &[(f32, f32)], color: Color32) {
        self.painter.add(Shape::convex_polygon(
            self.points(corners),
            self.ink(color),
            Stroke::NONE,
        ));
    }

    /// Fills a convex polygon and its mirror image.
    pub fn fill_pair(self, corners: &[(f32, f32)], color: Color32) {
        self.fill(corners, color);
        self.fill(&corners.iter().map(|&(x, y)| (-x, y)).collect::<Vec<_>>(), color);
    }

    pub fn line(self, points: &[(f32, f32)], width: f32, color: Color32) {
        self.painter.line(self.points(points), self.stroke(width, color));
    }

    pub fn oval(self, (x, y): (f32, f32), (across, up): (f32, f32), color: Color32) {
        let radius = vec2(across, up) * self.scale;
        self.painter.add(Shape::ellipse_filled(self.at(x, y), radius, self.ink(color)));
    }

    pub fn dot(self, at: (f32, f32), radius: f32, color: Color32) {
        self.oval(at, (radius, radius), color);
    }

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

    /// Text on a dark plate, so that it can be read over anything. `size` is in points.
    pub fn tag(self, text: impl ToString, size: f32, color: Color32) {
        let text = self.painter.layout_no_wrap(
            text.to_string(),
            FontId::proportional(size),
            self.ink(color),
        );
        let rect = Align2::CENTER_CENTER.anchor_size(self.origin, text.size());
        let plate = theme::BACKGROUND.gamma_multiply(0.85 * self.opacity);
        self.painter.rect_filled(rect.expand2(vec2(size / 3.0, size / 12.0)), 4, plate);
        self.painter.galley(rect.min, text, color);
    }
}

fn diamond(share: f32) -> [(f32, f32); 4] {
    [(0.0, 25.0 * share), (50.0 * share, 0.0), (0.0, -25.0 * share), (-50.0 * share, 0.0)]
}
