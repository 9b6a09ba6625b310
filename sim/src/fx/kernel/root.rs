//! Square roots, without a division.

use super::tables::INVERSE_ROOTS;
use super::{by_width, mul};

/// The whole number nearest to the root of `square`, exactly.
#[inline]
pub fn root<const F: u32>(square: u128) -> u128 {
    let guess = u128::from(rough_root::<F>(square));
    // (guess - 1/2)² < square < (guess + 1/2)², with both sides moved so that one test does.
    if square.wrapping_sub(guess * guess).wrapping_add(guess).wrapping_sub(1) < 2 * guess {
        guess
    } else {
        slow_root(square)
    }
}

#[cold]
fn slow_root(square: u128) -> u128 {
    let below = square.isqrt();
    below + u128::from(square > below * (below + 1))
}

/// A root whose highest 34 bits are right for `Fx`, and 57 for `Fx64`. Goldschmidt's method
/// refines the root and half its inverse together, and each round doubles their right bits.
#[inline]
pub fn rough_root<const F: u32>(square: u128) -> u64 {
    if square == 0 {
        return 0;
    }
    let shift = square.leading_zeros() / 2;
    // From 1/4 to 1, in Q62 like the next two.
    let scaled = ((square << (2 * shift)) >> 66) as i64;
    let mut half_inverse = i64::from(INVERSE_ROOTS[(scaled >> 53) as usize % 512]) << 46;
    let mut root = mul(scaled, half_inverse) << 3;
    for _ in 0..by_width::<F>(2, 3) {
        let error = ((1 << 59) - mul(root, half_inverse)) << 4;
        root += mul(root, error);
        half_inverse += mul(half_inverse, error);
    }
    match shift.checked_sub(3) {
        Some(spare) => ((root as u64 >> spare) + 1) >> 1,
        None => (root as u64).saturating_mul(4 >> shift),
    }
}
