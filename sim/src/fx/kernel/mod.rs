//! The algorithms behind roots, trigonometry and powers, on plain integers.
//!
//! Each function takes and gives steps of 2^-`F`, where `F` is 16 or 32. It looks up a nearby
//! point in a table, covers the rest of the way with a few terms of a Taylor series, and rounds
//! once. The widths differ in the number of terms.
//!
//! "Q62" means an integer that counts units of 2^-62. Changing any result breaks stored replays.
#![allow(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "casts pick bits out of numbers whose size is known"
)]

mod arc;
mod power;
mod released;
mod root;
mod sine;
mod tables;

pub use arc::{acos, asin, atan2};
pub use power::{exp, ln, pow};
pub use root::root;
pub use sine::{cos, sin, tan};

/// `narrow` for `Fx`, and `wide` for `Fx64`.
#[inline]
const fn by_width<const F: u32>(narrow: usize, wide: usize) -> usize {
    if F == 16 { narrow } else { wide }
}

/// The high half of a product: Q`a` times Q`b` gives Q(`a` + `b` - 64).
#[inline]
fn mul(a: i64, b: i64) -> i64 {
    ((i128::from(a) * i128::from(b)) >> 64) as i64
}

/// Like [`mul`], for a first factor of 128 bits.
#[inline]
fn mul_long(a: i128, b: i64) -> i128 {
    (a >> 64) * i128::from(b) + ((i128::from(a as u64) * i128::from(b)) >> 64)
}

/// `c[0] + c[1] x + c[2] x² + …` for `x` in Q64, in the format of the coefficients.
#[inline]
fn polynomial(x: i64, coefficients: &[i64]) -> i64 {
    coefficients.iter().rev().fold(0, |inner, c| c + mul(inner, x))
}

/// The steps nearest to a number in Q60.
#[inline]
fn round<const F: u32>(number: i64) -> i64 {
    (number + (1 << (59 - F))) >> (60 - F)
}

/// `size`, negated if `like` is negative.
#[inline]
fn signed(size: i64, like: i64) -> i64 {
    if like < 0 { -size } else { size }
}
