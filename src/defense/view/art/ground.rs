//! Tiles. Each kind has a pattern of its own, besides its colour.

use instep_defense::content::{Buildable, Height, Mark, Passable, Terrain, Tile};
use instep_tools::window::egui::Color32;
use instep_tools::window::theme;

use super::{INK, MAGIC, STEEL, WOOD, darker, rgb};
use crate::draw::Pen;

#[derive(Clone, Copy)]
enum Kind {
    Marked(Mark),
    Special(Terrain),
    Wall,
    HighGround,
    Lane,
    Fenced,
    Plaza,
    Road,
}

impl Kind {
    fn of(tile: &Tile) -> Self {
        let by_rules = match (tile.height, tile.buildable, tile.passable) {
            (Height::High, Buildable::None, _) | (_, Buildable::None, Passable::FlyOnly) => {
                Self::Wall
            }
            (Height::High, ..) => Self::HighGround,
            (_, Buildable::None, _) => Self::Lane,
            (.., Passable::FlyOnly) => Self::Fenced,
            (_, Buildable::All, _) => Self::Plaza,
            _ => Self::Road,
        };
        tile.marks.map(Self::Marked).or(tile.terrain.map(Self::Special)).unwrap_or(by_rules)
    }
}

pub fn ground_color(tile: &Tile) -> Color32 {
    rgb(match Kind::of(tile) {
        Kind::Marked(Mark::Gate) => 0x63303a,
        Kind::Marked(Mark::Objective) => 0x27507a,
        Kind::Special(Terrain::Mire) => 0x4d4626,
        Kind::Special(Terrain::Smog) => 0x5c6270,
        Kind::Special(Terrain::DeepSea) => 0x1b4a70,
        Kind::Special(Terrain::Infection) => 0x523562,
        Kind::Wall => 0x242c3b,
        Kind::HighGround => 0x46705a,
        Kind::Lane => 0x4a453f,
        Kind::Fenced => 0x55593f,
        Kind::Plaza | Kind::Road => 0x6c6253,
    })
}

pub fn tile(pen: Pen, tile: &Tile, time: f32) {
    let color = ground_color(tile);
    let (light, dark) = (color.lerp_to_gamma(Color32::WHITE, 0.2), darker(color, 0.3));
    pen.block((-49.0, -49.0), (49.0, 49.0), 5.0, color);
    match Kind::of(tile) {
        Kind::Marked(mark) => landmark(pen, mark, time),
        Kind::Special(terrain) => special(pen, terrain, light, time),
        Kind::Wall => {
            for (left, right, y) in BRICKS {
                pen.block((left, y - 13.0), (right, y + 13.0), 0.0, rgb(0x2e384a));
            }
        }
        Kind::HighGround => {
            pen.block((-49.0, -49.0), (49.0, -33.0), 4.0, darker(color, 0.55));
            pen.line(&[(-46.0, 46.0), (46.0, 46.0)], 4.0, light);
            for (x, y) in [(-32.0, 20.0), (30.0, -20.0)] {
                for lean in [-1.0, 0.0, 1.0] {
                    pen.line(&[(x + 4.0 * lean, y), (x + 8.0 * lean, y + 10.0)], 2.5, light);
                }
            }
        }
        Kind::Lane => {
            for shift in [-44.0_f32, 0.0, 44.0] {
                let (low, high) = (-44.0 + shift.max(0.0), 44.0 + shift.min(0.0));
                pen.line(&[(low, low - shift), (high, high - shift)], 4.0, dark);
            }
        }
        Kind::Fenced => {
            let posts =
                [(-41.0, -41.0), (-41.0, 41.0), (41.0, 41.0), (41.0, -41.0), (-41.0, -41.0)];
            pen.line(&posts, 4.0, WOOD);
            for (x, y) in posts.into_iter().skip(1).chain([(0.0, 41.0), (0.0, -41.0)]) {
                pen.block((x - 5.0, y - 6.0), (x + 5.0, y + 7.0), 0.0, rgb(0xd3a368));
            }
        }
        Kind::Plaza => {
            pen.line(
                &[(0.0, 34.0), (34.0, 0.0), (0.0, -34.0), (-34.0, 0.0), (0.0, 34.0)],
                3.0,
                light,
            );
        }
        Kind::Road => {
            for (x, y, radius) in [(-30.0, 28.0, 3.0), (-22.0, 33.0, 2.0), (31.0, -30.0, 3.0)] {
                pen.dot((x, y), radius, dark);
            }
        }
    }
}

/// Each brick's left and right end, and its height.
const BRICKS: [(f32, f32, f32); 7] = [
    (-45.0, -2.0, 31.0),
    (2.0, 45.0, 31.0),
    (-45.0, -25.0, 0.0),
    (-21.0, 21.0, 0.0),
    (25.0, 45.0, 0.0),
    (-45.0, -2.0, -31.0),
    (2.0, 45.0, -31.0),
];

fn landmark(pen: Pen, mark: Mark, time: f32) {
    match mark {
        Mark::Gate => {
            for (half, color) in [(33.0, theme::BAD), (26.0, INK)] {
                pen.dot((0.0, 6.0), half, color);
                pen.block((-half, -40.0), (half, 6.0), 0.0, color);
            }
            for x in [-13.0, 0.0, 13.0] {
                pen.line(&[(x, 28.0), (x, 8.0)], 3.0, darker(theme::BAD, 0.4));
            }
        }
        Mark::Objective => {
            pen.circle((0.0, 0.0), 41.0, 3.0, theme::INFO);
            let gem = pen.moved(0.0, 3.0 * (time * 2.0).sin());
            gem.fill(&[(0.0, 33.0), (21.0, 4.0), (0.0, -31.0), (-21.0, 4.0)], theme::INFO);
            gem.fill(&[(0.0, 33.0), (0.0, -31.0), (-21.0, 4.0)], rgb(0xc4e5ff));
        }
    }
}

fn special(pen: Pen, terrain: Terrain, light: Color32, time: f32) {
    let drift = 4.0 * (time * 1.3).sin();
    match terrain {
        Terrain::Mire => {
            for (x, y, age) in [(-22.0, -24.0, 0.0), (4.0, 24.0, 0.4), (26.0, -8.0, 0.7)] {
                pen.circle((x, y), 4.0 + 8.0 * (time * 0.4 + age).fract(), 2.5, light);
            }
            for x in [-36.0, -27.0] {
                pen.line(&[(x, 8.0), (x + 2.0, 32.0)], 2.5, rgb(0x93a84f));
                pen.dot((x + 2.0, 34.0), 4.0, WOOD);
            }
        }
        Terrain::Smog => {
            for (x, y) in [(-14.0 + drift, 20.0), (14.0 - drift, -22.0)] {
                pen.block((x - 26.0, y - 12.0), (x + 26.0, y + 3.0), 8.0, rgb(0x8d94a3));
                pen.dot((x - 8.0, y + 3.0), 12.0, rgb(0x8d94a3));
                pen.dot((x + 9.0, y + 2.0), 9.0, rgb(0x8d94a3));
            }
        }
        Terrain::DeepSea => {
            for (y, shift) in [(26.0, drift), (0.0, -drift), (-26.0, drift)] {
                let crest = |step: i8| {
                    (f32::from(step) * 11.0 + shift, y + f32::from(step % 2).abs() * 7.0)
                };
                pen.line(&[-3, -2, -1, 0, 1, 2, 3].map(crest), 3.0, rgb(0x4f96c9));
            }
        }
        Terrain::Infection => {
            for (x, y, size) in [(-26.0, 10.0, 13.0), (24.0, 18.0, 10.0), (6.0, -38.0, 12.0)] {
                pen.fill(&[(x - size, y), (x, y + size * 2.3), (x + size, y)], darker(MAGIC, 0.25));
                pen.fill(&[(x - size, y), (x, y + size * 2.3), (x, y)], MAGIC);
            }
        }
    }
}

/// The floating platform.
pub fn raft(pen: Pen) {
    for y in [-30.0, -10.0, 10.0, 30.0] {
        pen.block((-42.0, y - 9.0), (42.0, y + 9.0), 7.0, WOOD);
    }
    for x in [-26.0, 26.0] {
        pen.line(&[(x, -40.0), (x, 40.0)], 3.0, darker(STEEL, 0.2));
    }
}
