//! Drawing that the two games' views share.

use instep_tools::window::egui::{
    Align2, Color32, FontId, Painter, Pos2, Rect, Response, Sense, Shape, Stroke, StrokeKind, Ui,
    Vec2, vec2,
};
use instep_tools::window::theme;

/// Draws around a point, in hundredths of a cell's width, with y pointing up.
#[derive(Clone, Copy)]
pub struct Pen<'a> {
    pub painter: &'a Painter,
    pub origin: Pos2,
    pub scale: f32,
    pub opacity: f32,
    /// How far every colour is washed toward white.
    pub flash: f32,
    /// Whether x points left.
    pub mirrored: bool,
}

impl<'a> Pen<'a> {
    pub fn new(painter: &'a Painter, origin: Pos2, cell_width: f32) -> Self {
        Self {
            painter,
            origin,
            scale: cell_width / 100.0,
            opacity: 1.0,
            flash: 0.0,
            mirrored: false,
        }
    }

    pub fn at(self, x: f32, y: f32) -> Pos2 {
        self.origin + vec2(if self.mirrored { -x } else { x }, -y) * self.scale
    }

    pub fn moved(self, x: f32, y: f32) -> Self {
        Self { origin: self.at(x, y), ..self }
    }

    pub fn scaled(self, factor: f32) -> Self {
        Self { scale: self.scale * factor, ..self }
    }

    pub fn faded(self, opacity: f32) -> Self {
        Self { opacity: self.opacity * opacity.clamp(0.0, 1.0), ..self }
    }

    fn ink(self, color: Color32) -> Color32 {
        color.lerp_to_gamma(Color32::WHITE, self.flash).gamma_multiply(self.opacity)
    }

    pub fn stroke(self, width: f32, color: Color32) -> Stroke {
        Stroke::new(width * self.scale, self.ink(color))
    }

    pub fn points(self, points: &[(f32, f32)]) -> Vec<Pos2> {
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

    pub fn dot(self, (x, y): (f32, f32), radius: f32, color: Color32) {
        self.painter.circle_filled(self.at(x, y), radius * self.scale, self.ink(color));
    }

    pub fn circle(self, (x, y): (f32, f32), radius: f32, width: f32, color: Color32) {
        self.painter.circle_stroke(self.at(x, y), radius * self.scale, self.stroke(width, color));
    }

    /// Fills the box between two opposite corners.
    pub fn block(self, from: (f32, f32), to: (f32, f32), rounding: f32, color: Color32) {
        let rect = Rect::from_two_pos(self.at(from.0, from.1), self.at(to.0, to.1));
        self.painter.rect_filled(rect, rounding * self.scale, self.ink(color));
    }

    /// Text on a dark plate, so that it can be read over anything. `size` is in points.
    pub fn tag(self, text: impl ToString, size: f32, color: Color32) {
        self.plate(text.to_string(), size, color, theme::BACKGROUND.gamma_multiply(0.85));
    }

    /// Dark text on a plate of `color`, for what must catch the eye.
    pub fn badge(self, text: String, size: f32, color: Color32) {
        self.plate(text, size, Color32::BLACK, color);
    }

    fn plate(self, text: String, size: f32, color: Color32, fill: Color32) {
        let text = self.painter.layout_no_wrap(text, FontId::proportional(size), self.ink(color));
        let rect = Align2::CENTER_CENTER.anchor_size(self.origin, text.size());
        self.painter.rect_filled(rect.expand2(vec2(size / 3.0, size / 24.0)), 4, self.ink(fill));
        self.painter.galley(rect.min, text, color);
    }
}

/// Text with its left middle at `at`.
pub fn write(painter: &Painter, at: Pos2, text: impl ToString, size: f32, color: Color32) {
    painter.text(at, Align2::LEFT_CENTER, text, FontId::proportional(size), color);
}

/// A clickable plate, and a painter that stays inside it.
pub fn plate(ui: &Ui, rect: Rect, label: &str, chosen: bool, usable: bool) -> (Response, Painter) {
    let response = theme::control(ui, rect, label, Sense::click());
    let fill = if usable { theme::RAISED } else { theme::PANEL };
    let edge = match chosen {
        true => (2.0, theme::ACCENT),
        false if usable && response.hovered() => (1.0, theme::MUTED),
        false => (1.0, theme::RAISED),
    };
    ui.painter().rect(rect, theme::CORNER, fill, edge, StrokeKind::Inside);
    (response, ui.painter_at(rect.shrink(3.0)))
}

/// Rises from 0 to 1 and falls back as `share` goes from 0 to 1.
pub fn pulse(share: f32) -> f32 {
    (1.0 - (2.0 * share - 1.0).abs()).max(0.0)
}

/// A burst of sparks, `share` of the way through its life.
pub fn sparks(pen: Pen, share: f32) {
    if (0.0..1.0).contains(&share) {
        for spark in 0..8u8 {
            let ray = Vec2::angled(f32::from(spark) * std::f32::consts::FRAC_PI_4 + 0.3);
            let ends =
                [10.0 + 28.0 * share, 22.0 + 20.0 * share].map(|it| (ray.x * it, ray.y * it));
            pen.faded(1.0 - share).line(&ends, 3.0, theme::ACCENT);
        }
    }
}
