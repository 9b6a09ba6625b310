//! The pictures. Each is drawn around the middle of its tile, which is 100 wide.

mod enemies;
mod ground;
mod units;

pub use enemies::enemy;
pub use ground::{ground_color, raft, tile};
use instep_sim::grid::Dir;
use instep_tools::window::egui::{Color32, Vec2, vec2};
use instep_tools::window::theme;
pub use units::unit;

use crate::draw::Pen;

pub const fn rgb(hex: u32) -> Color32 {
    let [_, red, green, blue] = hex.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

pub const INK: Color32 = rgb(0x171a24);
pub const STEEL: Color32 = rgb(0xd5dee9);
pub const WOOD: Color32 = rgb(0xa9763f);
pub const MAGIC: Color32 = rgb(0xc79bff);
pub const FIRE: Color32 = rgb(0xff9142);

pub fn darker(color: Color32, by: f32) -> Color32 {
    color.lerp_to_gamma(INK, by)
}

/// One step in the direction `facing`, with y pointing up.
pub fn heading(facing: Dir) -> Vec2 {
    vec2(facing.offset().x.into(), facing.offset().y.into())
}

/// A triangle that points along `toward`, with its base `from` the middle.
pub fn arrow(pen: Pen, toward: Vec2, from: f32, size: f32, color: Color32) {
    let (base, side) = (toward * from, toward.rot90() * size);
    pen.fill(&[base + side, base + toward * size * 1.15, base - side].map(Into::into), color);
}

pub fn star(pen: Pen, radius: f32, color: Color32) {
    let ray = |number: f32, length: f32| -> (f32, f32) {
        (Vec2::angled(std::f32::consts::TAU * (0.25 + number / 5.0)) * length * radius).into()
    };
    for point in [0.0, 1.0, 2.0, 3.0, 4.0] {
        pen.fill(&[ray(point, 1.0), ray(point + 1.5, 0.42), ray(point - 1.5, 0.42)], color);
    }
}

pub fn coin(pen: Pen) {
    pen.dot((0.0, 0.0), 42.0, darker(theme::ACCENT, 0.35));
    pen.dot((0.0, 3.0), 38.0, theme::ACCENT);
    pen.block((-6.0, -15.0), (6.0, 21.0), 4.0, darker(theme::ACCENT, 0.35));
}

pub fn heart(pen: Pen) {
    pen.dot((-19.0, 14.0), 23.0, theme::BAD);
    pen.dot((19.0, 14.0), 23.0, theme::BAD);
    pen.fill(&[(-37.0, 0.0), (0.0, 18.0), (37.0, 0.0), (0.0, -40.0)], theme::BAD);
}

pub fn banner(pen: Pen) {
    pen.line(&[(-24.0, -42.0), (-24.0, 42.0)], 6.0, WOOD);
    pen.fill(&[(-21.0, 40.0), (40.0, 18.0), (-21.0, -6.0)], theme::INFO);
    star(pen.moved(-1.0, 17.0), 12.0, theme::TEXT);
}
