//! Enemies: no coats, no bases, and glowing eyes. They face left.

use instep_defense::content::{DamageKind, EnemyDef};
use instep_tools::window::egui::Color32;
use instep_tools::window::theme;

use super::{FIRE, INK, MAGIC, STEEL, darker, rgb};
use crate::draw::Pen;

/// `beat` swings from -1 to 1 as it walks or flies. An enemy that the data adds is drawn after what
/// it does.
pub fn enemy(pen: Pen, enemy: &EnemyDef, beat: f32) {
    let walking = pen.moved(0.0, 2.0 * beat.abs());
    match &*enemy.name {
        _ if enemy.hit_area.is_some() => wreck(pen, beat),
        _ if enemy.boss => king(walking, beat),
        "Storm Kite" => flyer(pen, rgb(0x74d0e8), beat),
        _ if enemy.flying => flyer(pen, rgb(0xcdb4e8), beat),
        "Mudling" => blob(walking.scaled(0.8), rgb(0xd98a4b)),
        "Skitter" => skitter(pen, beat),
        "Ironback" => ironback(walking, beat),
        "Ravager" => brute(walking, rgb(0xf0508a), 22.0, beat),
        "Colossus" => brute(walking.scaled(1.45), rgb(0xa39ab0), 0.0, beat),
        _ if enemy.damage == DamageKind::Magic => hexer(walking),
        _ if enemy.range_radius > instep_sim::Fx::ZERO => {
            walking.block((-34.0, -8.0), (-10.0, 6.0), 4.0, rgb(0x7aa82e));
            blob(walking, rgb(0xb2d94a));
        }
        _ => brute(walking, rgb(0xe0564f), 11.0, beat),
    }
}

fn eyes(pen: Pen) {
    pen.block((-13.0, -4.5), (13.0, 5.0), 4.0, INK);
    pen.fill_pair(&[(2.0, -2.5), (10.0, -2.5), (10.0, 3.5)], rgb(0xfff07a));
}

fn legs(pen: Pen, color: Color32, beat: f32) {
    for (x, swing) in [(-9.0, beat), (9.0, -beat)] {
        pen.line(&[(x, -12.0), (x + 5.0 * swing, -27.0)], 8.0, darker(color, 0.35));
    }
}

fn blob(pen: Pen, color: Color32) {
    pen.dot((0.0, -2.0), 23.0, INK);
    pen.dot((0.0, -2.0), 21.0, color);
    pen.block((-25.0, -25.0), (25.0, -10.0), 7.0, color);
    eyes(pen.moved(-4.0, 3.0));
}

fn skitter(pen: Pen, beat: f32) {
    let shell = rgb(0xf2c14e);
    for (x, swing) in [(-11.0, beat), (1.0, -beat), (13.0, beat)] {
        pen.line(&[(x, -8.0), (x * 1.6, -14.0), (x * 1.6 + 4.0 * swing, -25.0)], 3.0, shell);
    }
    pen.fill(&[(-23.0, -6.0), (-11.0, 8.0), (27.0, 6.0), (8.0, -13.0), (-12.0, -13.0)], shell);
    eyes(pen.moved(-8.0, -3.0).scaled(0.75));
}

fn brute(pen: Pen, color: Color32, horns: f32, beat: f32) {
    legs(pen, color, beat);
    pen.fill_pair(&[(7.0, 19.0), (21.0, 20.0 + horns), (18.0, 11.0)], STEEL);
    pen.block((-21.0, -18.0), (21.0, 23.0), 10.0, INK);
    pen.block((-19.0, -16.0), (19.0, 21.0), 9.0, color);
    pen.dot((-23.0, -6.0 - 3.0 * beat), 7.5, darker(color, 0.25));
    pen.dot((23.0, -6.0 + 3.0 * beat), 7.5, darker(color, 0.25));
    eyes(pen.moved(-3.0, 8.0));
}

fn ironback(pen: Pen, beat: f32) {
    let hide = rgb(0xd9705f);
    legs(pen.moved(3.0, 0.0), hide, beat);
    pen.dot((-24.0, -7.0), 12.0, hide);
    let shell =
        [(-22.0, -17.0), (-17.0, 8.0), (-4.0, 20.0), (14.0, 20.0), (27.0, 8.0), (32.0, -17.0)];
    pen.fill(&shell, rgb(0xa7b3c4));
    pen.line(&[(-4.0, 20.0), (-4.0, -2.0), (14.0, -2.0), (14.0, 20.0)], 2.5, INK);
    pen.line(&[(-21.0, -15.0), (31.0, -15.0)], 4.0, rgb(0x5b6678));
    eyes(pen.moved(-26.0, -5.0).scaled(0.7));
}

fn hexer(pen: Pen) {
    pen.fill(&[(-25.0, -27.0), (3.0, 39.0), (25.0, -27.0)], INK);
    pen.fill(&[(-22.0, -25.0), (3.0, 34.0), (22.0, -25.0)], rgb(0xb04fd0));
    eyes(pen.moved(-1.0, 3.0).scaled(0.9));
    pen.dot((-27.0, 6.0), 7.0, MAGIC);
}

fn flyer(pen: Pen, color: Color32, beat: f32) {
    let tip = 16.0 + 11.0 * beat;
    pen.fill_pair(&[(4.0, 8.0), (38.0, tip), (30.0, -6.0), (4.0, -8.0)], color);
    pen.fill(&[(0.0, 20.0), (13.0, 3.0), (0.0, -24.0), (-13.0, 3.0)], darker(color, 0.4));
    eyes(pen.moved(0.0, 4.0).scaled(0.8));
}

fn king(pen: Pen, beat: f32) {
    let robe = rgb(0x8c2f4f);
    legs(pen.moved(0.0, -14.0), robe, beat);
    pen.fill(&[(-22.0, 22.0), (22.0, 22.0), (42.0, -34.0), (-38.0, -34.0)], robe);
    pen.dot((0.0, -6.0), 12.0, INK);
    pen.circle((0.0, -6.0), 12.0, 3.0, FIRE);
    pen.dot((0.0, 32.0), 19.0, STEEL);
    eyes(pen.moved(-2.0, 31.0));
    for x in [-13.0, 0.0, 13.0] {
        pen.fill(&[(x - 7.0, 44.0), (x * 1.4, 64.0), (x + 7.0, 44.0)], theme::ACCENT);
    }
    pen.line(&[(-42.0, -38.0), (-42.0, 46.0)], 6.0, STEEL);
}

/// It fills one tile here; the field scales it to its rectangle.
fn wreck(pen: Pen, beat: f32) {
    let bronze = rgb(0x4f8f84);
    pen.circle((0.0, 38.0), 7.0, 3.5, darker(bronze, 0.3));
    pen.dot((9.0 * beat, -37.0), 8.0, darker(bronze, 0.45));
    pen.dot((0.0, 9.0), 27.0, bronze);
    pen.fill(&[(-27.0, 9.0), (27.0, 9.0), (38.0, -28.0), (-38.0, -28.0)], bronze);
    pen.block((-46.0, -35.0), (46.0, -25.0), 4.0, darker(bronze, 0.25));
    pen.line(&[(-29.0, -8.0), (29.0, -8.0)], 2.0, darker(bronze, 0.35));
    pen.line(&[(14.0, -25.0), (19.0, -15.0), (13.0, -7.0), (20.0, 2.0)], 1.5, INK);
    for (at, radius) in [((-24.0, -18.0), 3.5), ((-17.0, -21.0), 2.2), ((17.0, 22.0), 3.0)] {
        pen.circle(at, radius, 1.5, STEEL);
    }
    eyes(pen.moved(0.0, 9.0).scaled(1.3));
}
