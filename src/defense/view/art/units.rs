//! Units: a coat, a hat and a tool each. They face right.

use instep_defense::content::{DamageKind, Position, UnitDef};
use instep_tools::window::egui::Color32;
use instep_tools::window::theme;

use super::{FIRE, INK, MAGIC, STEEL, WOOD, darker, rgb};
use crate::draw::Pen;

const SKIN: Color32 = rgb(0xf3cfa8);

#[derive(Clone, Copy)]
enum Hat {
    Helm,
    Plumed,
    Cap,
    Hood,
    Pointed,
}

/// A unit that the data adds is dressed after what it does.
pub fn unit(pen: Pen, unit: &UnitDef) {
    use Hat::{Cap, Helm, Hood, Plumed, Pointed};
    let (coat, hat, tool): (u32, Hat, fn(Pen)) = match (&*unit.name, unit.damage, unit.position) {
        ("Hound", ..) => return hound(pen),
        ("Turret", ..) => return turret(pen),
        ("Coral", ..) => return coral(pen),
        ("Porter", ..) => (0x6f93c4, Helm, shield),
        ("Slinger", ..) => (0xd8b25a, Cap, sling),
        ("Wickwright", ..) => (0xe2803f, Pointed, |pen| staff(pen, FIRE)),
        ("Grappler", ..) => (0x4fb5a8, Cap, hook),
        ("Bombardier", ..) => (0xb9774f, Helm, bomb),
        ("Houndmaster", ..) => (0x8dab55, Hood, bow),
        ("Reaper", ..) => (0x8e84b8, Hood, scythe),
        ("Bellwarden", ..) => (0xc99a4a, Plumed, bell),
        ("Longshot", ..) => (0x5fa3d9, Plumed, |pen| gun(pen, &[0.0])),
        ("Tinker", ..) => (0xe0c565, Helm, |pen| hammer(pen.scaled(0.85))),
        ("Censer", ..) => (0xc884b0, Hood, censer),
        ("Rampart", ..) => (0x93a0b4, Plumed, hammer),
        ("Tidecaller", ..) => (0x54c3d6, Pointed, cross),
        ("Stormglass", ..) => (0x7d8cf0, Pointed, bolt),
        ("Gatling", ..) => (0x7f9a86, Cap, |pen| gun(pen, &[-8.0, 0.0, 8.0])),
        ("Dawnblade", ..) => (0xf4ecd2, Plumed, |pen| sword(pen, theme::ACCENT)),
        (_, DamageKind::Healing, _) => (0x7fcf8f, Hood, cross),
        (_, DamageKind::Magic, _) => (0xa283dd, Pointed, |pen| staff(pen, MAGIC)),
        (.., Position::Ranged) => (0xc7a06a, Cap, bow),
        (.., Position::Melee) => (0xd9705f, Helm, |pen| sword(pen, STEEL)),
    };
    let coat = rgb(coat);
    pen.fill(&[(-16.0, 6.0), (8.0, 6.0), (16.0, -28.0), (-24.0, -28.0)], INK);
    pen.fill(&[(-14.0, 4.0), (6.0, 4.0), (13.0, -25.0), (-21.0, -25.0)], coat);
    pen.block((-17.0, -14.0), (9.0, -10.0), 0.0, darker(coat, 0.5));
    head(pen.moved(-4.0, 14.0), hat, coat);
    tool(pen.moved(19.0, -8.0));
    pen.dot((15.0, -8.0), 4.5, SKIN);
}

fn head(pen: Pen, hat: Hat, coat: Color32) {
    pen.dot((0.0, 0.0), 15.5, INK);
    pen.dot((0.0, 0.0), 13.5, SKIN);
    let dome = [(-15.0, 2.0), (-12.0, 11.0), (-4.0, 16.0), (4.0, 16.0), (12.0, 11.0), (15.0, 2.0)];
    match hat {
        Hat::Helm => pen.fill(&dome, STEEL),
        Hat::Plumed => {
            pen.fill(&[(3.0, 14.0), (-4.0, 26.0), (-20.0, 21.0), (-9.0, 12.0)], coat);
            pen.fill(&dome, STEEL);
        }
        Hat::Cap => {
            pen.fill(&dome, coat);
            pen.line(&[(-15.0, 4.0), (22.0, 4.0)], 4.0, darker(coat, 0.35));
        }
        Hat::Hood => {
            pen.fill(&[(-22.0, 15.0), (0.0, 15.0), (-12.0, -6.0)], coat);
            pen.dot((0.0, 1.0), 15.0, coat);
            pen.dot((4.0, -2.0), 9.5, SKIN);
        }
        Hat::Pointed => {
            pen.fill(&[(-13.0, 6.0), (-5.0, 31.0), (13.0, 6.0)], coat);
            pen.line(&[(-20.0, 6.0), (20.0, 6.0)], 4.5, darker(coat, 0.3));
        }
    }
    pen.dot((1.0, -3.0), 1.9, INK);
    pen.dot((8.0, -3.0), 1.9, INK);
}

fn pole(pen: Pen) {
    pen.line(&[(-2.0, -19.0), (3.0, 28.0)], 4.0, WOOD);
}

fn sword(pen: Pen, blade: Color32) {
    pen.fill(&[(-4.0, 6.0), (7.0, 36.0), (14.0, 42.0), (15.0, 33.0), (4.0, 3.0)], blade);
    pen.line(&[(-9.0, 8.0), (9.0, 1.0)], 4.0, WOOD);
}

fn shield(pen: Pen) {
    let face = [(-8.0, 16.0), (18.0, 16.0), (18.0, -8.0), (5.0, -21.0), (-8.0, -8.0)];
    pen.fill(&face, STEEL);
    pen.moved(1.5, 0.0).scaled(0.7).fill(&face, rgb(0x41618f));
}

fn sling(pen: Pen) {
    pen.line(&[(-2.0, 0.0), (3.0, 13.0), (-3.0, 27.0)], 4.0, WOOD);
    pen.line(&[(3.0, 13.0), (15.0, 23.0)], 4.0, WOOD);
    pen.dot((6.0, 27.0), 5.0, STEEL);
}

fn staff(pen: Pen, flame: Color32) {
    pole(pen);
    pen.fill(&[(-4.0, 33.0), (5.0, 48.0), (11.0, 32.0)], flame);
    pen.dot((3.5, 30.0), 8.0, flame);
    pen.dot((3.5, 30.0), 3.5, theme::TEXT);
}

fn cross(pen: Pen) {
    pole(pen);
    pen.dot((4.0, 29.0), 11.5, theme::TEXT);
    pen.block((1.5, 21.0), (6.5, 37.0), 0.0, rgb(0x1f9d5f));
    pen.block((-4.0, 26.5), (12.0, 31.5), 0.0, rgb(0x1f9d5f));
}

fn bolt(pen: Pen) {
    pole(pen);
    pen.fill(&[(11.0, 48.0), (-5.0, 29.0), (6.0, 29.0)], theme::ACCENT);
    pen.fill(&[(-1.0, 15.0), (15.0, 34.0), (3.0, 34.0)], theme::ACCENT);
}

fn hook(pen: Pen) {
    pen.line(&[(-3.0, 0.0), (7.0, 17.0)], 3.0, WOOD);
    pen.line(&[(7.0, 17.0), (5.0, 31.0), (12.0, 37.0), (20.0, 32.0), (19.0, 23.0)], 4.5, STEEL);
}

fn bomb(pen: Pen) {
    pen.dot((6.0, 6.0), 14.0, STEEL);
    pen.dot((6.0, 6.0), 12.0, INK);
    pen.line(&[(9.0, 18.0), (14.0, 26.0)], 3.0, WOOD);
    pen.dot((15.0, 28.0), 4.5, FIRE);
}

fn bow(pen: Pen) {
    pen.line(&[(-1.0, 28.0), (10.0, 17.0), (13.0, 4.0), (10.0, -9.0), (-1.0, -20.0)], 4.5, WOOD);
    pen.line(&[(-1.0, 28.0), (-1.0, -20.0)], 1.5, STEEL);
    pen.line(&[(-4.0, 4.0), (23.0, 4.0)], 2.5, STEEL);
}

fn scythe(pen: Pen) {
    pen.line(&[(-3.0, -19.0), (1.0, 42.0)], 4.0, WOOD);
    pen.fill(&[(0.0, 43.0), (16.0, 39.0), (27.0, 22.0), (0.0, 33.0)], STEEL);
}

fn bell(pen: Pen) {
    pen.dot((6.0, -16.0), 4.5, STEEL);
    pen.dot((6.0, 10.0), 10.0, theme::ACCENT);
    pen.fill(&[(-4.0, 10.0), (16.0, 10.0), (22.0, -14.0), (-10.0, -14.0)], theme::ACCENT);
}

fn gun(pen: Pen, barrels: &[f32]) {
    for y in barrels {
        pen.line(&[(0.0, y + 2.0), (27.0, y + 2.0)], 5.0, STEEL);
    }
    pen.block((-14.0, -3.0), (4.0, 7.0), 2.0, WOOD);
    pen.line(&[(14.0, -12.0), (14.0, 16.0)], 4.0, WOOD);
}

fn hammer(pen: Pen) {
    pole(pen);
    pen.block((-8.0, 20.0), (20.0, 38.0), 3.0, STEEL);
}

fn censer(pen: Pen) {
    pen.line(&[(-3.0, 0.0), (11.0, 6.0), (12.0, -6.0)], 2.5, STEEL);
    pen.dot((12.0, -11.0), 8.5, theme::ACCENT);
    for (at, radius) in [((17.0, 12.0), 4.0), ((11.0, 23.0), 6.0), ((17.0, 36.0), 7.5)] {
        pen.faded(0.8).dot(at, radius, MAGIC);
    }
}

fn hound(pen: Pen) {
    let fur = rgb(0xd0a070);
    pen.line(&[(-22.0, -2.0), (-33.0, 12.0)], 5.0, fur);
    pen.line(&[(-19.0, -27.0), (-17.0, -6.0), (10.0, -6.0), (12.0, -27.0)], 7.0, darker(fur, 0.25));
    pen.block((-25.0, -15.0), (17.0, 5.0), 9.0, fur);
    pen.dot((17.0, 10.0), 12.0, fur);
    pen.block((20.0, 2.0), (37.0, 12.0), 4.0, fur);
    pen.fill(&[(7.0, 16.0), (9.0, 31.0), (18.0, 20.0)], darker(fur, 0.4));
    pen.dot((21.0, 14.0), 2.0, INK);
    pen.dot((36.0, 10.0), 3.0, INK);
}

fn turret(pen: Pen) {
    pen.line(&[(-20.0, -27.0), (-2.0, 0.0), (16.0, -27.0)], 6.0, WOOD);
    pen.line(&[(0.0, 8.0), (34.0, 8.0)], 9.0, STEEL);
    pen.dot((-2.0, 8.0), 17.0, rgb(0xe0c565));
    pen.dot((-2.0, 8.0), 6.0, INK);
}

fn coral(pen: Pen) {
    for (x, height) in [(-27.0, 10.0), (-11.0, 28.0), (10.0, 22.0), (27.0, 5.0)] {
        pen.line(&[(0.0, -27.0), (x * 0.8, -7.0), (x, height)], 8.0, rgb(0xf58a9b));
        pen.dot((x, height), 6.5, rgb(0xffc1c9));
    }
}
