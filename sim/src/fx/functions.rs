//! Roots, trigonometry and powers: their domains and their special cases.

use super::{Fx, Fx64, kernel};

macro_rules! functions {
    ($Fx:ident) => {
        impl $Fx {
            /// The square root, or 0 for a negative number.
            #[inline]
            pub fn sqrt(self) -> Self {
                Self::from_root(self.max(Self::ZERO).product(Self::ONE).cast_unsigned())
            }

            /// The sine of this angle in radians.
            #[inline]
            pub fn sin(self) -> Self {
                Self::from_steps(kernel::sin::<{ Self::FRACTION_BITS }>(self.steps()))
            }

            /// The cosine of this angle in radians.
            #[inline]
            pub fn cos(self) -> Self {
                Self::from_steps(kernel::cos::<{ Self::FRACTION_BITS }>(self.steps()))
            }

            /// The tangent of this angle in radians. It saturates next to a right angle.
            #[inline]
            #[track_caller]
            pub fn tan(self) -> Self {
                Self::from_steps(kernel::tan::<{ Self::FRACTION_BITS }>(self.steps()))
            }

            /// The angle from -π/2 to π/2 that has this sine. Beyond ±1 it is that of ±1.
            #[inline]
            pub fn asin(self) -> Self {
                Self::from_steps(kernel::asin::<{ Self::FRACTION_BITS }>(self.steps()))
            }

            /// The angle from 0 to π that has this cosine. Beyond ±1 it is that of ±1.
            #[inline]
            pub fn acos(self) -> Self {
                Self::from_steps(kernel::acos::<{ Self::FRACTION_BITS }>(self.steps()))
            }

            /// The angle from the x axis to the point (`x`, `self`), from -π to π. It is 0 at the
            /// origin.
            #[inline]
            pub fn atan2(self, x: Self) -> Self {
                Self::from_steps(kernel::atan2::<{ Self::FRACTION_BITS }>(self.steps(), x.steps()))
            }

            /// e to this power.
            #[inline]
            #[track_caller]
            pub fn exp(self) -> Self {
                Self::from_steps(kernel::exp::<{ Self::FRACTION_BITS }>(self.steps()))
            }

            /// The natural logarithm. At 0 and below it saturates, to [`Self::MIN`].
            #[inline]
            #[track_caller]
            pub fn ln(self) -> Self {
                if self <= Self::ZERO {
                    return Self::limit(true);
                }
                Self::from_steps(kernel::ln::<{ Self::FRACTION_BITS }>(self.steps().unsigned_abs()))
            }

            /// This to the power of `exponent`.
            ///
            /// Any number to the power of 0 is 1, and a negative power of 0 saturates. A negative
            /// number has only whole powers: any other is 0, like its square root.
            #[inline]
            #[track_caller]
            pub fn pow(self, exponent: Self) -> Self {
                let (base, power) = (self.steps(), exponent.steps());
                match (base, power) {
                    (_, 0) => Self::ONE,
                    (0, ..0) => Self::limit(false),
                    (0, _) => Self::ZERO,
                    (..0, _) if exponent.fract() != Self::ZERO => Self::ZERO,
                    _ => {
                        let size =
                            kernel::pow::<{ Self::FRACTION_BITS }>(base.unsigned_abs(), power);
                        let negative = base < 0 && exponent.floor() % 2 != 0;
                        Self::from_steps(if negative { -size } else { size })
                    }
                }
            }

            #[inline]
            fn steps(self) -> i64 {
                self.to_bits().into()
            }
        }
    };
}
functions!(Fx);
functions!(Fx64);
