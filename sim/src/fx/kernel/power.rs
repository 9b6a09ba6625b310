//! Exponentials, logarithms and powers.
//!
//! A large `Fx64` has 63 bits to get right, so the leading terms are summed in 128.

use fixed::consts::LOG2_E;

use super::tables::{LOGARITHMS, POWERS_OF_2, Precise, RECIPROCALS};
use super::{by_width, mul, mul_long, polynomial};

/// 1 in Q63, as nearly as it fits.
const ONE: i64 = i64::MAX;
/// (e^r - 1 - r) / r² and (ln(1 + r) - r + r²/2) / r³, as polynomials in Q63.
const EXPONENTIAL: [i64; 5] = [ONE / 2 + 1, ONE / 6, ONE / 24, ONE / 120, ONE / 720];
const LOGARITHM: [i64; 7] = [ONE / 3, -ONE / 4, ONE / 5, -ONE / 6, ONE / 7, -ONE / 8, ONE / 9];

#[inline]
pub fn exp<const F: u32>(power: i64) -> i128 {
    let limit = exponent_limit::<F>() << F;
    exponential::<F>(i128::from(power.clamp(-limit, limit)) << (88 - F))
}

/// `number` is not 0.
#[inline]
pub fn ln<const F: u32>(number: u64) -> i64 {
    ((logarithm::<F>(number, by_width::<F>(0, 2)) + (1 << (119 - F))) >> (120 - F)) as i64
}

/// `base` is not 0.
#[inline]
pub fn pow<const F: u32>(base: u64, power: i64) -> i128 {
    let product = mul_long(logarithm::<F>(base, by_width::<F>(3, 7)), power << (32 - F));
    let limit = i128::from(exponent_limit::<F>()) << 88;
    exponential::<F>(product.clamp(-limit, limit))
}

/// Beyond ± this, an exponential saturates or rounds to 0.
const fn exponent_limit<const F: u32>() -> i64 {
    by_width::<F>(12, 24) as i64
}

/// e^`power` in steps, for a power in Q88: it is 2^(n/256) e^r, where r is below 2^-9.
#[inline]
fn exponential<const F: u32>(power: i128) -> i128 {
    let n = (mul((power >> 32) as i64, (LOG2_E.to_bits() >> 65) as i64) + (1 << 45)) >> 46;
    // Both in Q72.
    let r = ((power - i128::from(n) * (Precise::LN_2.to_bits() >> 40)) >> 16) as i64;
    let growth = r + (mul(mul(r, r), polynomial(r >> 8, &EXPONENTIAL[..by_width::<F>(2, 5)])) >> 7);

    let base = POWERS_OF_2[n as usize % 256];
    let scaled = base + ((i128::from((base >> 58) as i64) * i128::from(growth)) >> 14);
    ((scaled >> (119 - i64::from(F) - (n >> 8))) + 1) >> 1
}

/// The logarithm of `number` steps, in Q120: the number is 2^k (1 + r) / c, where c is one of the
/// reciprocals and r is about 2^-9 at most.
///
/// Next to 1, k and ln c cancel exactly, so a tiny logarithm is exact enough for a huge exponent.
#[inline]
fn logarithm<const F: u32>(number: u64, terms: usize) -> i128 {
    let zeros = number.leading_zeros();
    let k = 63 - i128::from(zeros) - i128::from(F);
    // From 1 to 2, in Q63.
    let mantissa = number << zeros;
    let nearest = ((mantissa >> 54) % 512).div_ceil(2) as usize;
    // In Q87, and then in Q71.
    let exact_r = i128::from(mantissa) * i128::from(RECIPROCALS[nearest]) - (1 << 87);
    let r = (exact_r >> 16) as i64;
    let square = i128::from(r) * i128::from(r);
    let tail = mul_long(square, mul(r, polynomial(r >> 7, &LOGARITHM[..terms])));
    k * LOGARITHMS[256] + LOGARITHMS[nearest] + (exact_r << 33) - (square >> 23) + (tail >> 28)
}
