//! Points and displacements in space.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Sub, SubAssign};

use serde::{Deserialize, Serialize};

use super::vector::{vector, widths};
use super::{Fx, Fx64, Fx64Vec2, Vec2, operator};

macro_rules! vec3 {
    ($Vec:ident, $Flat:ident, $Fx:ident, $Wide:ident) => {
        #[doc = concat!("A point or a displacement in space, made of [`", stringify!($Fx), "`].")]
        ///
        /// Lengths and distances are worked out in twice the bits, so they hold where a square
        /// would not fit.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $Vec {
            /// The first coordinate.
            pub x: $Fx,
            /// The second coordinate.
            pub y: $Fx,
            /// The third coordinate.
            pub z: $Fx,
        }

        vector!($Vec, $Fx, 3, x y z);

        impl $Vec {
            /// Length 1 along the x axis.
            pub const X: Self = Self { x: $Fx::ONE, ..Self::ZERO };
            /// Length 1 along the y axis.
            pub const Y: Self = Self { y: $Fx::ONE, ..Self::ZERO };
            /// Length 1 along the z axis.
            pub const Z: Self = Self { z: $Fx::ONE, ..Self::ZERO };

            /// This point without `z`: its place on the ground, if z points up.
            pub const fn xy(self) -> $Flat {
                $Flat::new(self.x, self.y)
            }

            /// This point without `y`: its place on the ground, if y points up.
            pub const fn xz(self) -> $Flat {
                $Flat::new(self.x, self.z)
            }

            /// The cross product. That of the x and y axes is the z axis.
            #[inline]
            #[track_caller]
            pub fn cross(self, other: Self) -> Self {
                let [x, y, z] = self.exact_cross(other);
                Self::new($Fx::from_product(x), $Fx::from_product(y), $Fx::from_product(z))
            }

            /// The angle to `other`, from 0 to π. It is 0 if either vector is zero.
            pub fn angle_between(self, other: Self) -> $Fx {
                // At a common large length, the products neither overflow nor lose their digits.
                let [a, b] = [self, other].map(|vector| vector.with_length($Fx::MAX / 2));
                let dot = $Fx::dot(a.to_array(), b.to_array());
                let cross = a.exact_cross(b);
                let shrink = |part: $Wide| $Fx::from_scaled(part, 2 * $Fx::FRACTION_BITS);
                Self::from_array(cross.map(shrink)).length().atan2(shrink(dot))
            }

            #[inline]
            pub(super) fn exact_cross(self, other: Self) -> [$Wide; 3] {
                [
                    self.y.product(other.z) - self.z.product(other.y),
                    self.z.product(other.x) - self.x.product(other.z),
                    self.x.product(other.y) - self.y.product(other.x),
                ]
            }
        }
    };
}
vec3!(Vec3, Vec2, Fx, i64);
vec3!(Fx64Vec3, Fx64Vec2, Fx64, i128);
widths!(Vec3, Fx64Vec3, x y z);
