//! Sine, cosine and tangent.

use fixed::consts::{FRAC_1_TAU, FRAC_2_PI};

use super::tables::{Precise, SINES};
use super::{by_width, mul, polynomial, released, round, signed};

/// (sin d - d) / d³ and (cos d - 1) / d² as polynomials in d², in Q64.
const SINE: [i64; 2] = [i64::MIN / 3, i64::MAX / 60];
const COSINE: [i64; 2] = [i64::MIN, i64::MAX / 12];
/// (1/d - cot d) / d, likewise.
const COTANGENT: [i64; 2] = [i64::MAX / 3 * 2, i64::MAX / 45 * 2];
/// π/2 in Q132, without the five highest bits, which do not fit.
const QUARTER_TURN: i128 = 0x21fb_5444_2d18_4698_98cc_5170_1b83_9a25;

#[inline]
pub fn sin<const F: u32>(angle: i64) -> i64 {
    let sine = sin_cos::<F>(angle).0 >> 2;
    if released::decides::<F>(sine) {
        released::sin(angle)
    } else {
        signed(round::<F>(sine), angle)
    }
}

#[inline]
pub fn cos<const F: u32>(angle: i64) -> i64 {
    let cosine = sin_cos::<F>(angle).1 >> 2;
    if released::decides::<F>(cosine) { released::cos(angle) } else { round::<F>(cosine) }
}

#[inline]
pub fn tan<const F: u32>(angle: i64) -> i128 {
    let (sine, cosine) = sin_cos::<F>(angle);
    // Below this, 62 bits of the cosine are too few for the quotient.
    if cosine.abs() < 1 << (22 + F) {
        return steep_tan::<F>(angle);
    }
    let half_steps =
        (u128::from(sine.unsigned_abs()) << (F + 1)) / u128::from(cosine.unsigned_abs());
    signed((half_steps as i64 + 1) >> 1, sine ^ cosine ^ angle).into()
}

/// The sine and cosine of the size of `angle`, in Q62.
#[inline]
fn sin_cos<const F: u32>(angle: i64) -> (i64, i64) {
    // A share of a turn, in Q64. Whole turns fall away as the product wraps.
    let phase =
        (u128::from(angle.unsigned_abs()).wrapping_mul(FRAC_1_TAU.to_bits() >> F) >> 64) as u64;
    let nearest = (phase.wrapping_add(1 << 54) >> 55) as usize;
    let (sine, cosine) = (SINES[nearest], SINES[(nearest + 128) % 512]);

    // The angle from there, in Q64.
    let d = mul((phase << 9) as i64, (Precise::TAU.to_bits() >> 65) as i64);
    let (square, terms) = (mul(d, d), by_width::<F>(1, 2));
    let sin_d = d + mul(mul(d, square), polynomial(square, &SINE[..terms]));
    let cos_d_less_1 = mul(square, polynomial(square, &COSINE[..terms]));
    (
        sine + mul(sine, cos_d_less_1) + mul(cosine, sin_d),
        cosine + mul(cosine, cos_d_less_1) - mul(sine, sin_d),
    )
}

/// Within 2^-8 of an odd number of right angles, where tan(π/2 + d) = -cot d.
#[cold]
fn steep_tan<const F: u32>(angle: i64) -> i128 {
    let size = u128::from(angle.unsigned_abs()) << (32 - F);
    let quarters = (size * (FRAC_2_PI.to_bits() >> 64) + (1 << 95)) >> 96;
    // In Q132. Both terms wrap, and their small difference is left.
    let past = ((size << 100) as i128).wrapping_sub((quarters as i128).wrapping_mul(QUARTER_TURN));
    // Any nearer, the tangent saturates all the same.
    let distance = past.abs().max(1 << 96);
    let d = (distance >> 68) as i64;
    // Both in Q88.
    let inverse = (Precise::from_bits(1 << 100) / Precise::from_bits(distance)).to_bits();
    let cotangent = inverse - (i128::from(mul(d, polynomial(mul(d, d), &COTANGENT))) << 24);
    let steps = (cotangent + (1 << (87 - F))) >> (88 - F);
    if (past < 0) == (angle < 0) { -steps } else { steps }
}
