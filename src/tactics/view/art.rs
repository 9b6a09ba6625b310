//! The pictures. Everything has a shape of its own as well as a colour.

use instep_tactics::{CellState, Kind, Setup};
use instep_tools::window::egui::Color32;
use instep_tools::window::theme;

use super::projection::Pen;

const fn rgb(hex: u32) -> Color32 {
    let [_, red, green, blue] = hex.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

pub const FLOOR: [Color32; 2] = [rgb(0x3a4558), rgb(0x343e50)];
pub const CLIFF: [Color32; 2] = [rgb(0x262e3d), rgb(0x1c2330)];
pub const FLAME: Color32 = rgb(0xff8a3c);
const GLOW: Color32 = rgb(0xffe08a);
const DARK: Color32 = rgb(0x0b0e15);
const SKIN: Color32 = rgb(0xf3d9bb);
const STEEL: Color32 = rgb(0xd5dfec);
const WOOD: Color32 = rgb(0xc99a5b);
const BONE: Color32 = rgb(0xf1e6cf);

/// The floor of a cell in `state`. `time` is in seconds.
pub fn cell_state(pen: Pen, state: CellState, time: f32) {
    match state {
        CellState::Burning => {
            pen.tile(0.96, rgb(0x7d3320));
            for (x, y) in [(-24.0, -3.0), (0.0, 7.0), (24.0, -3.0), (0.0, -16.0)] {
                let (pen, tall) = (pen.moved(x, y), 15.0 + 3.0 * (time * 7.0 + x + y).sin());
                pen.fill(&[(-6.0, 3.0), (1.0, tall), (6.0, 3.0), (0.0, -1.0)], FLAME);
                pen.fill(&[(-3.0, 2.0), (0.0, tall / 2.0), (3.0, 2.0), (0.0, 0.0)], GLOW);
            }
        }
        CellState::Slippery => {
            pen.tile(0.96, rgb(0x7fb2cc));
            pen.line(&[(-30.0, -1.0), (0.0, 14.0)], 2.5, rgb(0xeefaff));
            pen.line(&[(-14.0, -7.0), (16.0, 8.0)], 1.5, rgb(0xeefaff));
            pen.line(&[(8.0, -9.0), (26.0, 0.0)], 2.5, rgb(0xeefaff));
        }
        CellState::Sticky => {
            let silk = rgb(0xdfe8b0);
            pen.tile(0.96, rgb(0x4f5b34));
            for (x, y) in [(42.0, 0.0), (0.0, 21.0), (21.0, 10.5), (21.0, -10.5)] {
                pen.line(&[(-x, -y), (x, y)], 1.2, silk);
            }
            pen.outline(0.35, 1.2, silk);
            pen.outline(0.66, 1.2, silk);
        }
        CellState::Oily => {
            pen.oval((-5.0, 1.0), (29.0, 14.0), rgb(0x1d1430));
            pen.oval((16.0, -3.0), (21.0, 9.0), rgb(0x1d1430));
            pen.moved(-10.0, 3.0).ring(13.0, 1.8, rgb(0x9a72dd));
            pen.moved(19.0, -3.0).ring(7.0, 1.8, rgb(0x58b9b0));
        }
        CellState::Pit => {
            pen.tile(0.9, DARK);
            pen.fill(&[(-45.0, 0.0), (0.0, 22.5), (0.0, 9.0), (-31.5, -6.7)], CLIFF[1]);
            pen.fill(&[(45.0, 0.0), (0.0, 22.5), (0.0, 9.0), (31.5, -6.7)], CLIFF[0]);
            pen.outline(0.9, 1.5, rgb(0x8c7a62));
        }
    }
}

/// What a figure stands on: a ring in its player's `color` for a hero, a diamond for an enemy.
pub fn base(pen: Pen, kind: Kind, color: Color32) {
    pen.oval((0.0, 0.0), (24.0, 12.0), Color32::from_black_alpha(90));
    match kind {
        Kind::Hero(_) => pen.ring(26.0, 2.5, color),
        Kind::Enemy(_) => pen.outline(0.66, 2.5, theme::BAD),
        Kind::Cover => {}
    }
}

/// A figure with its feet at the pen. Enemies that neither fly nor are bosses take turns at five looks.
pub fn figure(pen: Pen, setup: &Setup, kind: Kind, time: f32) {
    let unit = kind.unit(setup);
    match kind {
        Kind::Cover => cover(pen),
        Kind::Hero(number) => [shield_bearer, archer, mage][usize::from(number) % 3](pen),
        Kind::Enemy(_) if unit.is_some_and(|it| it.layout.is_some()) => king(pen, time),
        Kind::Enemy(_) if unit.is_some_and(|it| it.flies) => moth(pen, time),
        Kind::Enemy(number) => [rat, slinger, imp, spider, ram][usize::from(number) % 5](pen),
    }
}

fn cover(pen: Pen) {
    pen.fill(&[(-33.0, 0.0), (-33.0, 19.0), (0.0, 3.0), (0.0, -16.0)], rgb(0x7b7468));
    pen.fill(&[(33.0, 0.0), (33.0, 19.0), (0.0, 3.0), (0.0, -16.0)], rgb(0x5c574f));
    pen.moved(0.0, 19.0).tile(0.66, rgb(0xa39b8b));
    pen.line(&[(-33.0, 9.5), (0.0, -6.5), (33.0, 9.5)], 1.2, rgb(0x47433d));
    pen.line(&[(-16.0, 11.0), (-16.0, 1.5)], 1.2, rgb(0x47433d));
    pen.line(&[(16.0, 1.5), (16.0, -8.0)], 1.2, rgb(0x47433d));
}

fn person(pen: Pen, cloth: Color32) {
    pen.fill(&[(-13.0, 0.0), (-8.0, 27.0), (8.0, 27.0), (13.0, 0.0), (0.0, -4.0)], cloth);
    pen.fill(&[(0.0, -4.0), (0.0, 27.0), (8.0, 27.0), (13.0, 0.0)], cloth.lerp_to_gamma(DARK, 0.2));
    pen.dot((0.0, 33.0), 9.0, SKIN);
    eyes(pen, (3.2, 32.0), 1.4, DARK);
}

fn eyes(pen: Pen, (x, y): (f32, f32), radius: f32, color: Color32) {
    pen.dot((-x, y), radius, color);
    pen.dot((x, y), radius, color);
}

fn shield_bearer(pen: Pen) {
    person(pen, rgb(0x4f93e0));
    pen.fill(&[(-10.0, 35.0), (-7.0, 42.0), (0.0, 45.0), (7.0, 42.0), (10.0, 35.0)], STEEL);
    pen.fill(&[(-23.0, 25.0), (-3.0, 25.0), (-3.0, 10.0), (-13.0, 0.0), (-23.0, 10.0)], STEEL);
    pen.line(&[(-13.0, 22.0), (-13.0, 6.0)], 3.5, rgb(0x2d62a6));
    pen.line(&[(15.0, 10.0), (21.0, 40.0)], 3.0, STEEL);
    pen.line(&[(11.0, 18.0), (22.0, 16.0)], 2.5, WOOD);
}

fn archer(pen: Pen) {
    let green = rgb(0x4dbd84);
    pen.fill(&[(-12.0, 28.0), (-10.0, 41.0), (-2.0, 48.0), (10.0, 41.0), (12.0, 28.0)], green);
    person(pen, green);
    pen.line(&[(15.0, 40.0), (22.0, 32.0), (25.0, 21.0), (22.0, 10.0), (15.0, 2.0)], 2.8, WOOD);
    pen.line(&[(15.0, 40.0), (15.0, 2.0)], 1.0, BONE);
}

fn mage(pen: Pen) {
    let violet = rgb(0xa688f0);
    person(pen, violet);
    pen.fill(&[(-15.0, 36.0), (2.0, 53.0), (15.0, 36.0)], violet);
    pen.line(&[(-19.0, 0.0), (-19.0, 36.0)], 2.5, WOOD);
    pen.dot((-19.0, 39.0), 5.5, FLAME);
    pen.dot((-19.0, 39.0), 2.8, GLOW);
}

fn rat(pen: Pen) {
    let fur = rgb(0xc9705e);
    pen.line(&[(12.0, 6.0), (23.0, 9.0), (25.0, 21.0)], 2.0, rgb(0xf0b0a8));
    pen.oval((0.0, 12.0), (17.0, 14.0), fur);
    eyes(pen, (11.0, 27.0), 6.5, fur);
    eyes(pen, (11.0, 27.0), 3.5, rgb(0xf0b0a8));
    eyes(pen, (6.0, 16.0), 2.3, DARK);
    pen.fill_pair(&[(0.5, 10.0), (5.0, 10.0), (2.5, 2.0)], BONE);
}

fn slinger(pen: Pen) {
    pen.fill(&[(-15.0, 0.0), (0.0, 44.0), (15.0, 0.0), (0.0, -4.0)], rgb(0xd8544e));
    pen.oval((0.0, 23.0), (6.5, 6.0), DARK);
    eyes(pen, (2.8, 23.0), 1.6, GLOW);
    pen.line(&[(9.0, 14.0), (19.0, 22.0), (21.0, 35.0)], 1.8, WOOD);
    pen.dot((21.0, 37.0), 4.0, STEEL);
}

fn imp(pen: Pen) {
    pen.fill(&[(0.0, -2.0), (-15.0, 20.0), (0.0, 34.0), (15.0, 20.0)], rgb(0xe0685c));
    pen.fill_pair(&[(5.0, 28.0), (16.0, 42.0), (12.0, 22.0)], BONE);
    eyes(pen, (5.0, 20.0), 2.2, DARK);
}

fn spider(pen: Pen) {
    let shell = rgb(0xc4548c);
    for side in [-1.0, 1.0] {
        for (knee, foot) in [
            ((19.0, 27.0), (29.0, 6.0)),
            ((18.0, 19.0), (23.0, -2.0)),
            ((12.0, 12.0), (13.0, -6.0)),
        ] {
            pen.line(&[(0.0, 12.0), (knee.0 * side, knee.1), (foot.0 * side, foot.1)], 2.2, shell);
        }
    }
    pen.dot((0.0, 24.0), 13.0, shell);
    pen.dot((0.0, 11.0), 9.0, shell.lerp_to_gamma(DARK, 0.4));
    eyes(pen, (3.0, 10.0), 2.0, GLOW);
    eyes(pen, (6.0, 14.0), 1.3, GLOW);
}

fn ram(pen: Pen) {
    pen.fill(
        &[(-18.0, 0.0), (-21.0, 24.0), (-11.0, 37.0), (11.0, 37.0), (21.0, 24.0), (18.0, 0.0)],
        rgb(0xa9503c),
    );
    eyes(pen, (16.0, 33.0), 9.0, BONE);
    eyes(pen, (17.0, 31.0), 4.0, rgb(0x8c7a62));
    pen.fill(&[(-10.0, 34.0), (10.0, 34.0), (6.0, 10.0), (-6.0, 10.0)], rgb(0x54281f));
    eyes(pen, (4.5, 26.0), 2.0, GLOW);
}

fn moth(pen: Pen, time: f32) {
    let (pen, span) =
        (pen.moved(0.0, 27.0 + 2.5 * (time * 3.0).sin()), 24.0 + 3.0 * (time * 11.0).sin());
    pen.fill_pair(&[(2.0, 0.0), (span - 5.0, 17.0), (span, 2.0)], FLAME);
    pen.fill_pair(&[(2.0, 0.0), (span - 5.0, -2.0), (span - 11.0, -13.0)], rgb(0xd8544e));
    eyes(pen, (span - 9.0, 6.0), 2.8, GLOW);
    pen.oval((0.0, 1.0), (4.5, 11.0), BONE);
    eyes(pen, (2.2, 8.0), 1.3, DARK);
}

fn king(pen: Pen, time: f32) {
    let iron = rgb(0x8f3a38);
    pen.fill(
        &[
            (-20.0, 0.0),
            (-27.0, 34.0),
            (-13.0, 46.0),
            (13.0, 46.0),
            (27.0, 34.0),
            (20.0, 0.0),
            (0.0, -6.0),
        ],
        iron,
    );
    pen.oval((0.0, 16.0), (14.0, 11.0), FLAME.lerp_to_gamma(GLOW, 0.5 + 0.5 * (time * 3.0).sin()));
    for x in [-7.0, 0.0, 7.0] {
        pen.line(&[(x, 4.0), (x, 28.0)], 2.8, iron);
    }
    pen.fill_pair(&[(3.0, 35.0), (13.0, 39.0), (11.0, 33.0)], GLOW);
    for x in [-10.0, 0.0, 10.0] {
        pen.fill(&[(x - 6.0, 45.0), (x * 1.4, 58.0), (x + 6.0, 45.0)], theme::ACCENT);
    }
}
