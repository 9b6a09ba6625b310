//! Constants, conversions and operators.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, Sub, SubAssign};

use fixed::types::{I16F16, I32F32};

use super::{Fx, Fx64, operator};
use crate::saturation;

macro_rules! number {
    ($Fx:ident, $Fixed:ident, $Bits:ident) => {
        impl $Fx {
            /// 0.
            pub const ZERO: Self = Self($Fixed::ZERO);
            /// 1/2.
            pub const HALF: Self = Self::literal("0.5");
            /// 1.
            pub const ONE: Self = Self($Fixed::ONE);
            /// One step: the least number above 0.
            pub const EPSILON: Self = Self($Fixed::DELTA);
            /// The least number.
            pub const MIN: Self = Self($Fixed::MIN);
            /// The greatest number.
            pub const MAX: Self = Self($Fixed::MAX);
            /// Half a turn, in radians.
            pub const PI: Self = Self::literal("3.14159265358979");
            /// A whole turn, in radians.
            pub const TAU: Self = Self::literal("6.28318530717959");

            pub(super) const FRACTION_BITS: u32 = $Fixed::FRAC_NBITS;

            /// What the macro for literals expands to.
            #[doc(hidden)]
            pub const fn literal(decimal: &str) -> Self {
                Self($Fixed::lit(decimal))
            }

            /// So many steps.
            #[inline]
            pub const fn from_bits(bits: $Bits) -> Self {
                Self($Fixed::from_bits(bits))
            }

            /// The number of steps.
            #[inline]
            pub const fn to_bits(self) -> $Bits {
                self.0.to_bits()
            }

            /// A whole number.
            #[inline]
            pub const fn from_int(whole: i32) -> Self {
                Self($Fixed::ONE.saturating_mul_int(whole as $Bits))
            }

            /// `numerator / denominator`. Either may be far outside the range of this type.
            #[inline]
            #[track_caller]
            pub fn ratio(numerator: $Bits, denominator: $Bits) -> Self {
                Self::from_bits(numerator) / Self::from_bits(denominator)
            }

            /// `whole` times this, to the nearest whole number: for hit points and other large
            /// counts.
            #[inline]
            #[track_caller]
            pub fn scale(self, whole: $Bits) -> $Bits {
                (self * Self::from_bits(whole)).to_bits()
            }

            /// The greatest whole number that is not above this.
            #[inline]
            #[allow(clippy::cast_possible_truncation, reason = "32 bits are left at most")]
            pub const fn floor(self) -> i32 {
                (self.to_bits() >> Self::FRACTION_BITS) as i32
            }

            /// The least whole number that is not below this.
            #[inline]
            #[track_caller]
            pub fn ceil(self) -> i32 {
                carry(self.floor(), self.fract() > Self::ZERO)
            }

            /// The nearest whole number, halves upward: `floor(self + 1/2)`.
            #[inline]
            #[track_caller]
            pub fn round(self) -> i32 {
                carry(self.floor(), self.fract() >= Self::HALF)
            }

            /// What lies above [`Self::floor`].
            #[inline]
            pub const fn fract(self) -> Self {
                Self(self.0.frac())
            }

            /// The distance from zero.
            #[inline]
            pub const fn abs(self) -> Self {
                Self(self.0.saturating_abs())
            }

            /// -1, 0 or 1.
            #[inline]
            pub const fn signum(self) -> Self {
                Self(self.0.signum())
            }

            /// The point `share` of the way from this to `other`.
            #[inline]
            #[track_caller]
            pub fn lerp(self, other: Self, share: Self) -> Self {
                let moved = (other.wide() - self.wide()).saturating_mul(share.wide());
                Self::from_product(self.product(Self::ONE).saturating_add(moved))
            }

            #[inline]
            #[track_caller]
            fn or_limit(result: Option<$Fixed>, negative: bool) -> Self {
                match result {
                    Some(result) => Self(result),
                    None => Self::limit(negative),
                }
            }
        }

        impl From<i16> for $Fx {
            fn from(whole: i16) -> Self {
                Self(whole.into())
            }
        }

        impl From<u8> for $Fx {
            fn from(whole: u8) -> Self {
                Self(whole.into())
            }
        }

        operator!(Add add, AddAssign add_assign, |a: $Fx, b: $Fx| {
            Self::or_limit(a.0.checked_add(b.0), b < Self::ZERO)
        });
        operator!(Sub sub, SubAssign sub_assign, |a: $Fx, b: $Fx| {
            Self::or_limit(a.0.checked_sub(b.0), b > Self::ZERO)
        });
        operator!(Mul mul, MulAssign mul_assign, |a: $Fx, b: $Fx| Self::from_product(a.product(b)));
        operator!(Div div, DivAssign div_assign, |a: $Fx, b: $Fx| {
            Self::from_quotient(a.product(Self::ONE), b.wide())
        });
        operator!(Mul mul, MulAssign mul_assign, |a: $Fx, b: i32| {
            Self::or_limit(a.0.checked_mul_int(b.into()), (a < Self::ZERO) != (b < 0))
        });
        operator!(Div div, DivAssign div_assign, |a: $Fx, b: i32| {
            Self::from_quotient(a.wide(), b.into())
        });

        impl Rem for $Fx {
            type Output = Self;

            /// Has the sign of `self`, like the remainder of integers. The remainder by zero is 0.
            #[inline]
            fn rem(self, other: Self) -> Self {
                Self(self.0.checked_rem(other.0).unwrap_or_default())
            }
        }

        impl Neg for $Fx {
            type Output = Self;

            #[inline]
            #[track_caller]
            fn neg(self) -> Self {
                Self::ZERO - self
            }
        }

        impl Sum for $Fx {
            fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
                terms.fold(Self::ZERO, Add::add)
            }
        }
    };
}
number!(Fx, I16F16, i32);
number!(Fx64, I32F32, i64);

#[inline]
#[track_caller]
fn carry(whole: i32, one_more: bool) -> i32 {
    if whole == i32::MAX && one_more {
        saturation::report();
    }
    whole.saturating_add(one_more.into())
}
