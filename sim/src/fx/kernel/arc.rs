//! Arctangent, arcsine and arccosine.

use super::root::rough_root;
use super::tables::{ARCTANGENTS, Precise};
use super::{by_width, polynomial, released, round, signed};

/// π in Q60.
const HALF_TURN: i64 = (Precise::PI.to_bits() >> 60) as i64;

#[inline]
pub fn atan2<const F: u32>(y: i64, x: i64) -> i64 {
    let angle = mirrored(acute::<F>(y.unsigned_abs(), x.unsigned_abs()), x);
    if released::decides::<F>(angle) { released::atan2(y, x) } else { signed(round::<F>(angle), y) }
}

#[inline]
pub fn asin<const F: u32>(sine: i64) -> i64 {
    let (rise, run) = legs::<F>(sine);
    signed(round::<F>(acute::<F>(rise, run)), sine)
}

#[inline]
pub fn acos<const F: u32>(cosine: i64) -> i64 {
    let (run, rise) = legs::<F>(cosine);
    round::<F>(mirrored(acute::<F>(rise, run), cosine))
}

/// The legs of a right triangle whose hypotenuse is 1, given the first. Both are in Q(2`F` - 1).
#[inline]
fn legs<const F: u32>(first: i64) -> (u64, u64) {
    let leg = first.unsigned_abs().min(1 << F) << (F - 1);
    (leg, rough_root::<F>((1 << (4 * F - 2)) - u128::from(leg) * u128::from(leg)))
}

/// The angle of a slope from 0 to π/2, in Q60.
#[inline]
fn acute<const F: u32>(rise: u64, run: u64) -> i64 {
    let (short, long) = (rise.min(run), rise.max(run).max(1));
    // From 0 to 1, in Q62. `Fx` makes do with the faster division.
    let slope = match F {
        16 => (((short << 32) / long) << 30) as i64,
        _ => ((u128::from(short) << 62) / u128::from(long)) as i64,
    };
    let nearest = (slope + (1 << 54)) >> 55;
    let series = &ARCTANGENTS[nearest as usize][..by_width::<F>(4, 5)];
    let angle = polynomial((slope - (nearest << 55)) << 2, series);
    std::hint::select_unpredictable(rise > run, HALF_TURN / 2 - angle, angle)
}

/// An acute `angle`, mirrored in the y axis if `x` is negative.
#[inline]
fn mirrored(angle: i64, x: i64) -> i64 {
    std::hint::select_unpredictable(x < 0, HALF_TURN - angle, angle)
}
