use fixed_analytics as reference;

use super::super::Exact;
use super::Fx;
use super::measure::{any, below, exact, lists, measure, pairs, seeded, singles, up_to};

#[track_caller]
fn unary(
    name: &str,
    steps: f64,
    more: impl Iterator<Item = Fx>,
    ours: fn(Fx) -> Fx,
    reference: fn(Exact) -> Exact,
) {
    measure(name, steps, singles().chain(more), |x| [ours(x)], |x| [reference(exact(x))]);
}

#[track_caller]
fn binary(name: &str, steps: f64, ours: fn(Fx, Fx) -> Fx, reference: fn(Exact, Exact) -> Exact) {
    measure(name, steps, pairs(), |(a, b)| [ours(a, b)], |(a, b)| [reference(exact(a), exact(b))]);
}

/// Numbers at all distances from 1.
fn near_one(rng: &mut instep_sim::Rng) -> Fx {
    Fx::ONE + up_to(rng, 1) / (1 << rng.below(31))
}

#[test]
fn arithmetic() {
    binary("+", 0.0, |a, b| a + b, |a, b| a + b);
    binary("-", 0.0, |a, b| a - b, |a, b| a - b);
    binary("*", 0.5, |a, b| a * b, Exact::saturating_mul);
    binary("/", 0.5, |a, b| a / b, reference::div_or_saturate);
    binary("%", 0.0, |a, b| a % b, |a, b| a.checked_rem(b).unwrap_or_default());
    binary("* whole", 0.0, |a, b| a * b.floor(), |a, b| a.saturating_mul(b.floor()));
    binary("/ whole", 0.5, |a, b| a / b.floor(), |a, b| reference::div_or_saturate(a, b.floor()));
    unary("sqrt", 0.5, seeded(|rng| any(rng).abs()), Fx::sqrt, |x| x.max(Exact::ZERO).sqrt());
    let lerp = |[a, b, t]: [Exact; 3]| [(b - a).saturating_mul(t).saturating_add(a)];
    measure("lerp", 0.5, lists(), |[a, b, t]| [a.lerp(b, t)], |list| lerp(list.map(exact)));
    for number in singles() {
        let x = exact(number);
        let whole = [x.floor(), x.ceil(), (x + Exact::ONE / 2).floor()];
        let whole = whole.map(Exact::saturating_to_num::<i32>);
        assert_eq!([number.floor(), number.ceil(), number.round()], whole, "{number}");
    }
}

#[test]
fn trigonometry() {
    let turns = || seeded(|rng| up_to(rng, 7));
    unary("sin", 0.501, turns(), Fx::sin, reference::sin);
    unary("cos", 0.501, turns(), Fx::cos, reference::cos);
    let near_poles = seeded(|rng| {
        let pole = Exact::FRAC_PI_2 * i128::from((any(rng).floor() / 2) | 1);
        below(pole + exact(near_one(rng)) - Exact::ONE)
    });
    unary("tan", 0.501, turns().chain(near_poles), Fx::tan, reference::tan);

    fn sines() -> impl Iterator<Item = Fx> {
        seeded(|rng| [up_to(rng, 1), near_one(rng), -near_one(rng)]).flatten()
    }
    fn clamped(x: Exact) -> Exact {
        x.clamp(-Exact::ONE, Exact::ONE)
    }
    unary("asin", 0.501, sines(), Fx::asin, |x| reference::asin(clamped(x)).unwrap());
    unary("acos", 0.501, sines(), Fx::acos, |x| reference::acos(clamped(x)).unwrap());
    let points = pairs().chain(seeded(|rng| (up_to(rng, 9), up_to(rng, 9))));
    let atan2 = |(y, x)| [reference::atan2(exact(y), exact(x))];
    measure("atan2", 0.501, points, |(y, x): (Fx, Fx)| [y.atan2(x)], atan2);
}

#[test]
fn powers() {
    // The greatest results need the most bits.
    let top = Fx::MAX.ln();
    let exponent = |rng: &mut _| [up_to(rng, 25), top - up_to(rng, 1).abs()];
    unary("exp", 0.51, seeded(exponent).flatten(), Fx::exp, reference::exp);
    unary("ln", 0.501, seeded(near_one), Fx::ln, |x| reference::ln(x).unwrap_or(Exact::MIN));

    // Most pairs saturate or vanish, so these aim at results within the range.
    let aimed = seeded(|rng| {
        let base = if rng.chance(1, 2) { near_one(rng) } else { any(rng).abs() };
        let ln = reference::ln(exact(base)).unwrap_or_default();
        exponent(rng).map(|aim| (base, below(reference::div_or_saturate(exact(aim), ln))))
    });
    let whole = seeded(|rng| (up_to(rng, 9), Fx::from_int(rng.range(-12..=12))));
    let inputs = pairs().chain(aimed.flatten()).chain(whole);
    let pow = |(base, power): (Fx, Fx)| {
        let undefined = if base == Fx::ZERO { Exact::MAX } else { Exact::ZERO };
        [reference::pow(exact(base), exact(power)).unwrap_or(undefined)]
    };
    measure("pow", 0.51, inputs, |(base, power)| [base.pow(power)], pow);
}

#[test]
fn mirrored_inputs_give_mirrored_results() {
    for (a, b) in pairs().filter(|&(a, _)| a != Fx::MIN) {
        let odd = |a: Fx| [a * b, a / b, a.sin(), a.tan(), a.asin()].map(|n| n.max(-Fx::MAX));
        assert_eq!(odd(-a), odd(a).map(|n| -n), "{a}, {b}");
        assert_eq!((-a).cos(), a.cos(), "{a}");
    }
}
