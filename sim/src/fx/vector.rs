//! What vectors have in common, whatever their width and their dimensions.

/// The parts of a vector or a quaternion: making, measuring and converting them.
macro_rules! parts {
    ($Type:ident, $Fx:ident, $N:literal, $($part:ident)+) => {
        impl $Type {
            /// The one that has these parts.
            #[inline]
            pub const fn new($($part: $Fx),+) -> Self {
                Self { $($part),+ }
            }

            /// The one that has these parts.
            #[inline]
            pub const fn from_array([$($part),+]: [$Fx; $N]) -> Self {
                Self { $($part),+ }
            }

            /// The parts, in their order.
            #[inline]
            pub const fn to_array(self) -> [$Fx; $N] {
                [$(self.$part),+]
            }

            /// The dot product.
            #[inline]
            #[track_caller]
            pub fn dot(self, other: Self) -> $Fx {
                $Fx::from_product($Fx::dot(self.to_array(), other.to_array()))
            }

            /// The length.
            #[inline]
            #[track_caller]
            pub fn length(self) -> $Fx {
                $Fx::from_root($Fx::squared_steps(self.to_array(), [$Fx::ZERO; $N]))
            }

            /// The one of this direction and length 1. Zero stays zero.
            #[inline]
            pub fn normalized(self) -> Self {
                Self::from_array($Fx::resized(self.to_array(), $Fx::ONE))
            }
        }

        impl std::ops::Neg for $Type {
            type Output = Self;

            #[inline]
            #[track_caller]
            fn neg(self) -> Self {
                Self::new($(-self.$part),+)
            }
        }

        impl std::fmt::Display for $Type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "({})", self.to_array().map(|part| part.to_string()).join(", "))
            }
        }
    };
}
pub(super) use parts;

/// Conversions between the two widths.
macro_rules! widths {
    ($Narrow:ident, $Wide:ident, $($part:ident)+) => {
        impl From<$Narrow> for $Wide {
            #[inline]
            fn from(narrow: $Narrow) -> Self {
                Self::new($(narrow.$part.into()),+)
            }
        }

        impl $Wide {
            #[doc = concat!("The nearest [`", stringify!($Narrow), "`].")]
            #[inline]
            #[track_caller]
            pub fn narrow(self) -> $Narrow {
                $Narrow::new($(self.$part.narrow()),+)
            }
        }
    };
}
pub(super) use widths;

/// Points and displacements. The caller imports `operator!` and the operators' traits.
macro_rules! vector {
    ($Vec:ident, $Fx:ident, $N:literal, $($part:ident)+) => {
        super::vector::parts!($Vec, $Fx, $N, $($part)+);

        impl $Vec {
            /// The origin.
            pub const ZERO: Self = Self::from_array([$Fx::ZERO; $N]);

            /// The square of the length. It saturates past a length of 181, or of 46,340 in 64
            /// bits; [`Self::within`] does not.
            #[inline]
            #[track_caller]
            pub fn length_squared(self) -> $Fx {
                self.dot(self)
            }

            /// The distance to `other`.
            #[inline]
            #[track_caller]
            pub fn distance(self, other: Self) -> $Fx {
                $Fx::from_root($Fx::squared_steps(self.to_array(), other.to_array()))
            }

            /// The square of the distance to `other`. It saturates like [`Self::length_squared`].
            #[inline]
            #[track_caller]
            pub fn distance_squared(self, other: Self) -> $Fx {
                (other - self).length_squared()
            }

            /// Whether `other` is at most `radius` away. Exact, and needs no square root.
            #[inline]
            pub fn within(self, other: Self, radius: $Fx) -> bool {
                let square = $Fx::squared_steps(self.to_array(), other.to_array());
                radius >= $Fx::ZERO && square <= radius.product(radius).cast_unsigned()
            }

            /// The vector of this direction and the given `length`. Zero stays zero.
            #[inline]
            #[track_caller]
            pub fn with_length(self, length: $Fx) -> Self {
                Self::from_array($Fx::resized(self.to_array(), length))
            }

            /// This point, moved `step` toward `target`; exactly `target` if that is within reach.
            #[inline]
            #[track_caller]
            pub fn toward(self, target: Self, step: $Fx) -> Self {
                if self.within(target, step) {
                    target
                } else {
                    self + (target - self).with_length(step)
                }
            }

            /// The point `share` of the way from this to `other`.
            #[inline]
            #[track_caller]
            pub fn lerp(self, other: Self, share: $Fx) -> Self {
                Self::new($(self.$part.lerp(other.$part, share)),+)
            }
        }

        operator!(Add add, AddAssign add_assign, |a: $Vec, b: $Vec| {
            Self::new($(a.$part + b.$part),+)
        });
        operator!(Sub sub, SubAssign sub_assign, |a: $Vec, b: $Vec| {
            Self::new($(a.$part - b.$part),+)
        });
        operator!(Mul mul, MulAssign mul_assign, |a: $Vec, b: $Fx| Self::new($(a.$part * b),+));
        operator!(Div div, DivAssign div_assign, |a: $Vec, b: $Fx| Self::new($(a.$part / b),+));
    };
}
pub(super) use vector;
