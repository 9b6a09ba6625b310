//! Rotations in space.

use std::ops::{Mul, MulAssign};

use serde::{Deserialize, Serialize};

use super::vector::{parts, widths};
use super::{Fx, Fx64, Fx64Vec3, Vec3, operator};

macro_rules! quat {
    ($Quat:ident, $Vec:ident, $Fx:ident) => {
        /// A rotation in space: a quaternion of length 1,
        #[doc = concat!("made of [`", stringify!($Fx), "`].")]
        ///
        /// `rotation * vector` turns a vector, and `a * b` turns by `b` and then by `a`, as in
        /// glam. Rounding lets the length drift over many products, so keep a rotation that is
        /// multiplied every tick [`Self::normalized`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $Quat {
            /// The axis's first coordinate, times the sine of half the angle.
            pub x: $Fx,
            /// Likewise, the second.
            pub y: $Fx,
            /// Likewise, the third.
            pub z: $Fx,
            /// The cosine of half the angle.
            pub w: $Fx,
        }

        parts!($Quat, $Fx, 4, x y z w);

        impl $Quat {
            /// No rotation. It is the default.
            pub const IDENTITY: Self = Self::new($Fx::ZERO, $Fx::ZERO, $Fx::ZERO, $Fx::ONE);

            /// The rotation by `radians` around `axis`, which may have any length. Around z, it
            /// turns x toward y. There is no rotation around a zero axis.
            pub fn from_axis_angle(axis: $Vec, radians: $Fx) -> Self {
                if axis == $Vec::ZERO {
                    return Self::IDENTITY;
                }
                let half = radians / 2;
                let $Vec { x, y, z } = axis.with_length(half.sin());
                Self::new(x, y, z, half.cos())
            }

            /// The shortest rotation from one direction to another. They may have any lengths.
            pub fn from_rotation_arc(from: $Vec, to: $Vec) -> Self {
                // Opposite directions have no cross product, and any axis across them will do.
                let axes = [to, $Vec::X, $Vec::Y].map(|other| from.exact_cross(other));
                let axis = axes.into_iter().find(|&axis| axis != [0; 3]).unwrap_or_default();
                let axis = $Vec::from_array($Fx::proportional(axis));
                Self::from_axis_angle(axis, from.angle_between(to))
            }

            /// The axis, of length 1, and the angle from 0 to 2π. The identity's axis is zero.
            #[track_caller]
            pub fn to_axis_angle(self) -> ($Vec, $Fx) {
                let axis = $Vec::new(self.x, self.y, self.z);
                (axis.normalized(), axis.length().atan2(self.w) * 2)
            }

            /// The rotation that undoes this one.
            #[inline]
            #[track_caller]
            pub fn inverse(self) -> Self {
                Self::new(-self.x, -self.y, -self.z, self.w)
            }

            /// The rotation `share` of the way from this to `other`, by the shorter way and at an
            /// even speed.
            #[track_caller]
            pub fn slerp(self, other: Self, share: $Fx) -> Self {
                let between = self.inverse() * other;
                let shorter = if between.w < $Fx::ZERO { -between } else { between };
                let (axis, angle) = shorter.to_axis_angle();
                (self * Self::from_axis_angle(axis, angle * share)).normalized()
            }
        }

        impl Default for $Quat {
            fn default() -> Self {
                Self::IDENTITY
            }
        }

        operator!(Mul mul, MulAssign mul_assign, |a: $Quat, b: $Quat| {
            let (a, Self { x, y, z, w }) = (a.to_array(), b);
            Self::new(
                $Fx::from_product($Fx::dot(a, [w, z, -y, x])),
                $Fx::from_product($Fx::dot(a, [-z, w, x, y])),
                $Fx::from_product($Fx::dot(a, [y, -x, w, z])),
                $Fx::from_product($Fx::dot(a, [-x, -y, -z, w])),
            )
        });

        impl Mul<$Vec> for $Quat {
            type Output = $Vec;

            #[inline]
            #[track_caller]
            fn mul(self, vector: $Vec) -> $Vec {
                // The rotation's matrix has no entry above 1. With the bits that this leaves
                // over it is finer than the quaternion, and each coordinate is rounded once.
                let (q, Self { x, y, z, w }) = (self.to_array(), self);
                let matrix = [
                    [[x, -y, -z, w], [y, x, -w, -z], [z, w, x, y]],
                    [[y, x, w, z], [-x, y, -z, w], [-w, z, y, -x]],
                    [[z, -w, x, -y], [w, z, y, x], [-x, -y, z, w]],
                ];
                let (mut turned, mut row) = ([$Fx::ZERO; 3], [$Fx::ZERO; 3]);
                for i in 0..3 {
                    for j in 0..3 {
                        row[j] = $Fx::from_scaled($Fx::dot(q, matrix[i][j]), 2);
                    }
                    let exact = $Fx::dot(row, vector.to_array());
                    turned[i] = $Fx::from_scaled(exact, 2 * $Fx::FRACTION_BITS - 2);
                }
                $Vec::from_array(turned)
            }
        }
    };
}
quat!(Quat, Vec3, Fx);
quat!(Fx64Quat, Fx64Vec3, Fx64);
widths!(Quat, Fx64Quat, x y z w);
