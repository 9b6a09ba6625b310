//! Stored replays depend on every bit that `Fx`, `Vec2` and `FlowField` give. These hashes come
//! from the algorithms of release 0.1, and must never be regenerated.

use instep_sim::grid::{Cell, FlowField, Rect};
use instep_sim::{Fx, Rng, Vec2, encoding};
use serde::Serialize;

use crate::fx::pairs;

fn hash<T: Serialize>(results: impl Iterator<Item = T>) -> String {
    let digest = encoding::hash(&results.collect::<Vec<T>>()).unwrap();
    digest.to_string()[..16].to_owned()
}

#[test]
fn arithmetic_has_its_released_bits() {
    let numbers = hash(pairs().map(|(a, b)| {
        let (m, n) = (a.to_bits(), b.to_bits());
        let operators = [a + b, a - b, a * b, a / b, a % b, -a, a * n, a / n];
        let methods = [a.abs(), a.fract(), a.signum(), a.sqrt(), a.lerp(b, a), b.lerp(a, a / b)];
        let made = [Fx::ratio(m, n), Fx::from_int(m), [a, b, -a].into_iter().sum()];
        (operators, methods, made, [a.floor(), a.ceil(), a.round(), a.scale(n)])
    }));
    let text = hash(pairs().take(20_000).map(|(a, b)| {
        let vector = Vec2::new(a, b);
        (format!("{vector} {vector:?} {a:8.2}"), a.to_f32().to_bits())
    }));
    assert_eq!([numbers, text], ["3bdf2b3dea1663e2", "ab8e59d86d208064"]);
}

/// A few of these results are not the nearest number, so a more exact algorithm fails here.
#[test]
fn trigonometry_has_its_released_bits() {
    let one_turn = (0..=Fx::TAU.to_bits()).map(Fx::from_bits);
    let angles = one_turn.chain(pairs().map(|pair| pair.0));
    let sines = hash(angles.map(|angle| (angle.sin(), angle.cos())));
    let arctangents = hash(pairs().map(|(y, x)| y.atan2(x)));
    assert_eq!([sines, arctangents], ["be07b8726022a7f3", "14ac7642e3305ec4"]);
}

#[test]
fn vectors_have_their_released_bits() {
    let vectors = hash(pairs().zip(pairs().skip(7)).take(50_000).map(|((a, b), (c, d))| {
        let (u, v) = (Vec2::new(a, b), Vec2::new(c, d));
        let products = [u.dot(v), u.cross(v), u.length_squared(), u.distance_squared(v)];
        let sizes = [u.length(), u.distance(v), u.angle()];
        let operators = [u + v, u - v, u * c, u / c, -u];
        let moved = [u.normalized(), u.with_length(c), u.toward(v, d), u.lerp(v, c), u.rotated(d)];
        (products, sizes, operators, moved, Vec2::from_angle(a), u.within(v, a))
    }));
    assert_eq!(vectors, "0ff666521e9a85cb");
}

/// Each cost is drawn as it is asked for, so the order of the questions counts too.
#[test]
fn flow_fields_have_their_released_ways() {
    let fields = hash((0..60).map(|seed| {
        let mut rng = Rng::new(seed);
        let dearest = *rng.choose(&[1, 4, u32::MAX]).unwrap();
        let goals = [(); 3].map(|()| Cell::new(rng.range(-9..9), rng.range(-9..9)));
        let cost = |_, _| rng.chance(4, 5).then(|| rng.range(0..=dearest));
        FlowField::weighted(Rect::new(Cell::new(-8, -6), Cell::new(7, 9)), goals, cost)
    }));
    assert_eq!(fields, "11d9d329402ca66a");
}
