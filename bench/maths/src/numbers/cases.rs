//! The cases of one width.

use std::hint::black_box;

use fixed_analytics::{self as analytics, Rounding};

use super::super::{Exact, NANOSECONDS, arguments, arrays, side, typed};
use super::{Fx, GREATEST_EXPONENT, NAME, Theirs, Vec3};
use crate::race::Table;

/// `fixed_analytics` is both a rival and, on much longer numbers, the reference.
macro_rules! case {
    ($table:ident, $name:literal, $ranges:expr, $ours:expr, $analytics:expr $(, $other:literal, $theirs:expr)*) => {
        let case = format!("{NAME} {}", $name);
        if $table.wants(&case) {
            let inputs = arguments::<Theirs>($ranges);
            let reference = typed::<Exact>($analytics);
            let exact = inputs.iter().map(|(a, b)| reference(a.to_num(), b.to_num()));
            let given = (&inputs[..], &exact.collect::<Vec<_>>()[..]);
            let sides = vec![
                side("instep", given, adapted($ours)),
                side("fixed_analytics", given, $analytics),
                $(side($other, given, $theirs)),*
            ];
            $table.race(&case, NANOSECONDS, sides);
        }
    };
}

/// Our function on the rivals' type, which has the same bits.
fn adapted(function: impl Fn(Fx, Fx) -> Fx) -> impl Fn(Theirs, Theirs) -> Theirs {
    move |a, b| {
        let result = function(Fx::from_bits(a.to_bits()), Fx::from_bits(b.to_bits()));
        Theirs::from_bits(result.to_bits())
    }
}

pub fn run(table: &mut Table) {
    sums(table);
    arithmetic(table);
    trigonometry(table);
    powers(table);
    vectors(table);
}

fn sums(table: &mut Table) {
    let (inputs, ours) = (arguments::<Theirs>([-99..99, -99..99]), || adapted(|a, b| a + b));
    let case = format!("{NAME} +");
    if table.wants(&case) {
        let exact: Vec<Exact> = inputs.iter().map(|(a, b)| (a + b).to_num()).collect();
        let given = (&inputs[..], &exact[..]);
        let sides =
            vec![side("instep", given, ours()), side("fixed", given, Theirs::saturating_add)];
        table.race(&case, NANOSECONDS, sides);
    }
    let case = format!("{NAME} +, whole arrays");
    if table.wants(&case) {
        let (a, b): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let theirs = arrays("fixed", (&a, &b), Theirs::saturating_add);
        table.race(&case, NANOSECONDS, vec![arrays("instep", (&a, &b), ours()), theirs]);
    }
}

#[rustfmt::skip]
fn arithmetic(table: &mut Table) {
    case!(table, "*", [-99..99, -99..99], |a, b| a * b,
        |a, b| analytics::mul_rounded(a, b, Rounding::Nearest), "fixed", Theirs::saturating_mul);
    case!(table, "/", [-999..999, 1..99], |a, b| a / b,
        analytics::div_or_saturate, "fixed", Theirs::saturating_div);
    case!(table, "sqrt", [0..9999, 0..1], |a, _| a.sqrt(), |a, _| analytics::sqrt_or_zero(a),
        "fixed", |a, _| a.sqrt(), "cordic", |a, _| cordic::sqrt(a));
}

#[rustfmt::skip]
fn trigonometry(table: &mut Table) {
    case!(table, "sin", [-7..7, 0..1], |a, _| a.sin(),
        |a, _| analytics::sin(a), "cordic", |a, _| cordic::sin(a));
    case!(table, "cos", [-7..7, 0..1], |a, _| a.cos(),
        |a, _| analytics::cos(a), "cordic", |a, _| cordic::cos(a));
    // cordic's `tan` is this, but for a panic where its cosine is 0.
    let tan = |a: Theirs, _| {
        let (sin, cos) = cordic::sin_cos(a);
        sin.checked_div(cos).unwrap_or(Theirs::MAX)
    };
    case!(table, "tan", [-7..7, 0..1], |a, _| a.tan(), |a, _| analytics::tan(a), "cordic", tan);
    case!(table, "asin", [-1..1, 0..1], |a, _| a.asin(),
        |a, _| analytics::asin(a).unwrap(), "cordic", |a, _| cordic::asin(a));
    case!(table, "acos", [-1..1, 0..1], |a, _| a.acos(),
        |a, _| analytics::acos(a).unwrap(), "cordic", |a, _| cordic::acos(a));
    case!(table, "atan2", [-99..99, -99..99], Fx::atan2, analytics::atan2, "cordic", cordic::atan2);
}

#[rustfmt::skip]
fn powers(table: &mut Table) {
    case!(table, "exp", [-GREATEST_EXPONENT..GREATEST_EXPONENT, 0..1], |a, _| a.exp(),
        |a, _| analytics::exp(a), "cordic", |a, _| cordic::exp(a));
    case!(table, "ln", [1..9999, 0..1], |a, _| a.ln(), |a, _| analytics::ln(a).unwrap());
    case!(table, "pow", [1..20, -3..3], Fx::pow, |a, b| analytics::pow(a, b).unwrap());
}

#[rustfmt::skip]
fn vectors(table: &mut Table) {
    case!(table, "dot", [-99..99, -99..99], |a, b| Vec3::new(a, b, a).dot(Vec3::new(a, b, b)),
        |a, b| analytics::dot(&[a, b, a], &[a, b, b]));
    case!(table, "length", [-999..999, -999..999], |a, b| Vec3::new(a, b, a).length(),
        |a, b| analytics::norm(&[a, b, a]));
    case!(table, "normalized", [-999..999, -999..999],
        |a, b| black_box(Vec3::new(a, b, a + b).normalized()).x,
        |a, b| black_box(analytics::normalize([a, b, a + b]).unwrap())[0]);
}
