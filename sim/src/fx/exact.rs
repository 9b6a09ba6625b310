//! Exact results in integers of twice the width, and the way back. All rounding and saturation of
//! products, quotients and roots is done here.

use super::{Fx, Fx64, kernel};
use crate::saturation;

macro_rules! exact {
    ($Fx:ident, $Bits:ident, $Wide:ident, $Unsigned:ident) => {
        impl $Fx {
            /// What stands for a result that does not fit.
            #[cold]
            #[track_caller]
            pub(super) fn limit(negative: bool) -> Self {
                saturation::report();
                if negative { Self::MIN } else { Self::MAX }
            }

            /// The number of steps.
            #[inline]
            pub(super) fn wide(self) -> $Wide {
                self.to_bits().into()
            }

            /// The product, with twice the fraction bits.
            #[inline]
            pub(super) fn product(self, other: Self) -> $Wide {
                self.wide() * other.wide()
            }

            /// So many steps.
            #[inline]
            #[track_caller]
            pub(super) fn from_steps<T: TryInto<$Bits> + Ord + Default + Copy>(steps: T) -> Self {
                match steps.try_into() {
                    Ok(bits) => Self::from_bits(bits),
                    Err(_) => Self::limit(steps < T::default()),
                }
            }

            /// `scaled / 2^shift` steps.
            #[inline]
            #[track_caller]
            pub(super) fn from_scaled(scaled: $Wide, shift: u32) -> Self {
                let half = (1 << (shift - 1)) - $Wide::from(scaled < 0);
                // A sum that wraps is far out of range at the other end.
                match (scaled.wrapping_add(half) >> shift).try_into() {
                    Ok(bits) => Self::from_bits(bits),
                    Err(_) => Self::limit(scaled < 0),
                }
            }

            /// The number nearest to a [`Self::product`], or to a sum of some.
            #[inline]
            #[track_caller]
            pub(super) fn from_product(product: $Wide) -> Self {
                Self::from_scaled(product, Self::FRACTION_BITS)
            }

            /// `numerator / denominator` steps.
            #[inline]
            #[track_caller]
            pub(super) fn from_quotient(numerator: $Wide, denominator: $Wide) -> Self {
                let (top, bottom) = (numerator.unsigned_abs(), denominator.unsigned_abs());
                let negative = (numerator < 0) != (denominator < 0);
                match (top + bottom / 2).checked_div(bottom).map($Unsigned::cast_signed) {
                    Some(size) => Self::from_steps(if negative { -size } else { size }),
                    None if top == 0 => Self::ZERO,
                    None => Self::limit(negative),
                }
            }

            /// The square root of `square` steps.
            #[inline]
            #[track_caller]
            pub(super) fn from_root(square: $Unsigned) -> Self {
                Self::from_steps(kernel::root::<{ Self::FRACTION_BITS }>(square.into()))
            }

            /// The sum of the products of `a` and `b`, pair by pair.
            #[inline]
            pub(super) fn dot<const N: usize>(a: [Self; N], b: [Self; N]) -> $Wide {
                (0..N).fold(0, |sum, n| a[n].product(b[n]).saturating_add(sum))
            }

            /// The square of the distance between two points, in steps.
            #[inline]
            pub(super) fn squared_steps<const N: usize>(a: [Self; N], b: [Self; N]) -> $Unsigned {
                (0..N).fold(0, |sum, n| {
                    let apart = $Unsigned::from(a[n].to_bits().abs_diff(b[n].to_bits()));
                    (apart * apart).saturating_add(sum)
                })
            }

            /// Numbers in the same proportions as `parts`, however large those are.
            #[inline]
            pub(super) fn proportional<const N: usize>(parts: [$Wide; N]) -> [Self; N] {
                let shift = ($Bits::BITS + 1).saturating_sub(Self::spare_bits(parts));
                parts.map(|part| Self::from_steps(part >> shift))
            }

            /// The vector of this direction and the given `length`. Zero stays zero.
            #[inline]
            #[track_caller]
            pub(super) fn resized<const N: usize>(
                mut vector: [Self; N],
                length: Self,
            ) -> [Self; N] {
                // Scaled up first, to know a tiny vector's length as finely as a large one's.
                let shift =
                    Self::spare_bits(vector.map(Self::wide)).saturating_sub($Bits::BITS + 1);
                let large = vector.map(|part| Self::from_steps(part.wide() << shift));
                let norm = Self::squared_steps(large, [Self::ZERO; N]).isqrt().cast_signed();
                for n in 0..N {
                    vector[n] = Self::from_quotient(large[n].product(length), norm);
                }
                vector
            }

            /// The leading zeros of the largest of `parts`.
            #[inline]
            fn spare_bits<const N: usize>(parts: [$Wide; N]) -> u32 {
                parts.iter().fold(1, |any, part| any | part.unsigned_abs()).leading_zeros()
            }
        }
    };
}
exact!(Fx, i32, i64, u64);
exact!(Fx64, i64, i128, u128);
