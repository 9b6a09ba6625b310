//! Points and displacements in the plane.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Sub, SubAssign};

use serde::{Deserialize, Serialize};

use super::vector::{vector, widths};
use super::{Fx, Fx64, operator};

macro_rules! vec2 {
    ($Vec:ident, $Fx:ident) => {
        /// A point or a displacement in the plane,
        #[doc = concat!("made of [`", stringify!($Fx), "`].")]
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
        }

        vector!($Vec, $Fx, 2, x y);

        impl $Vec {
            /// The vector of length 1 at `radians` from the x axis, turning toward the y axis.
            #[inline]
            pub fn from_angle(radians: $Fx) -> Self {
                Self::new(radians.cos(), radians.sin())
            }

            /// The angle from the x axis, from -π to π.
            #[inline]
            pub fn angle(self) -> $Fx {
                self.y.atan2(self.x)
            }

            /// This vector, turned by `radians`.
            #[inline]
            #[track_caller]
            pub fn rotated(self, radians: $Fx) -> Self {
                let Self { x: cos, y: sin } = Self::from_angle(radians);
                Self::new(self.dot(Self::new(cos, -sin)), self.dot(Self::new(sin, cos)))
            }

            /// The cross product: positive if `other` lies to the left, when y points up.
            #[inline]
            #[track_caller]
            pub fn cross(self, other: Self) -> $Fx {
                $Fx::from_product(self.x.product(other.y) - self.y.product(other.x))
            }
        }
    };
}
vec2!(Vec2, Fx);
vec2!(Fx64Vec2, Fx64);
widths!(Vec2, Fx64Vec2, x y);

impl Fx64Vec2 {
    /// The square of the distance to `other`, in steps: for comparing distances exactly.
    #[inline]
    pub(crate) fn squared_steps_to(self, other: Self) -> u128 {
        Fx64::squared_steps(self.to_array(), other.to_array())
    }
}
