//! Points and displacements in the plane.

use std::fmt;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use serde::{Deserialize, Serialize};

use super::{Fx, SCALE, operator, product};

/// A point or a displacement. Its arithmetic is that of [`Fx`].
///
/// Lengths and distances are worked out in 64 bits, so they hold where a square would not fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vec2 {
    /// The first coordinate.
    pub x: Fx,
    /// The second coordinate.
    pub y: Fx,
}

impl Vec2 {
    /// The origin.
    pub const ZERO: Self = Self::new(Fx::ZERO, Fx::ZERO);

    /// The vector (`x`, `y`).
    pub const fn new(x: Fx, y: Fx) -> Self {
        Self { x, y }
    }

    /// The vector of length 1 at `radians` from the x axis, turning toward the y axis.
    pub fn from_angle(radians: Fx) -> Self {
        Self::new(radians.cos(), radians.sin())
    }

    /// The angle from the x axis, from -π to π.
    pub fn angle(self) -> Fx {
        self.y.atan2(self.x)
    }

    /// This vector, turned by `radians`.
    pub fn rotated(self, radians: Fx) -> Self {
        let Self { x: cos, y: sin } = Self::from_angle(radians);
        Self::new(self.dot(Self::new(cos, -sin)), self.dot(Self::new(sin, cos)))
    }

    /// The dot product.
    pub fn dot(self, other: Self) -> Fx {
        Fx::from_quotient(exact(self.x, other.x).saturating_add(exact(self.y, other.y)), SCALE)
    }

    /// The cross product: positive if `other` lies to the left, when y points up.
    pub fn cross(self, other: Self) -> Fx {
        Fx::from_quotient(exact(self.x, other.y).saturating_sub(exact(self.y, other.x)), SCALE)
    }

    /// The length.
    pub fn length(self) -> Fx {
        self.distance(Self::ZERO)
    }

    /// The square of the length. It saturates past a length of 181; [`Self::within`] does not.
    pub fn length_squared(self) -> Fx {
        self.dot(self)
    }

    /// The distance to `other`.
    pub fn distance(self, other: Self) -> Fx {
        Fx::from_root(self.squared_steps_to(other))
    }

    /// The square of the distance to `other`. It saturates like [`Self::length_squared`].
    pub fn distance_squared(self, other: Self) -> Fx {
        (other - self).length_squared()
    }

    /// Whether `other` is at most `radius` away. Exact, and needs no square root.
    #[inline]
    pub fn within(self, other: Self, radius: Fx) -> bool {
        radius >= Fx::ZERO && self.squared_steps_to(other) <= exact(radius, radius).unsigned_abs()
    }

    /// The vector of this direction and length 1. Zero stays zero.
    pub fn normalized(self) -> Self {
        self.with_length(Fx::ONE)
    }

    /// The vector of this direction and the given `length`. Zero stays zero.
    pub fn with_length(self, length: Fx) -> Self {
        // Scaled up first, so that a tiny vector's length is known as finely as a large one's.
        let (x, y) = (self.x.wide(), self.y.wide());
        let shift = (x.unsigned_abs() | y.unsigned_abs() | 1).leading_zeros().saturating_sub(33);
        let (x, y) = (x << shift, y << shift);
        let square = |n: i64| n.saturating_mul(n).unsigned_abs();
        let norm = square(x).saturating_add(square(y)).isqrt().cast_signed();
        let part = |n: i64| Fx::from_quotient(n.saturating_mul(length.wide()), norm);
        Self::new(part(x), part(y))
    }

    /// This point, moved `step` toward `target`; exactly `target` if that is within reach.
    pub fn toward(self, target: Self, step: Fx) -> Self {
        if self.within(target, step) { target } else { self + (target - self).with_length(step) }
    }

    /// The point `share` of the way from this to `other`.
    pub fn lerp(self, other: Self, share: Fx) -> Self {
        Self::new(self.x.lerp(other.x, share), self.y.lerp(other.y, share))
    }

    #[inline]
    fn squared_steps_to(self, other: Self) -> u64 {
        let square = |a: Fx, b: Fx| u64::from(a.to_bits().abs_diff(b.to_bits())).wrapping_pow(2);
        square(self.x, other.x).saturating_add(square(self.y, other.y))
    }
}

#[inline]
fn exact(a: Fx, b: Fx) -> i64 {
    product(a.to_bits(), b.to_bits())
}

operator!(Add add, AddAssign add_assign, |a: Vec2, b: Vec2| Vec2::new(a.x + b.x, a.y + b.y));
operator!(Sub sub, SubAssign sub_assign, |a: Vec2, b: Vec2| Vec2::new(a.x - b.x, a.y - b.y));
operator!(Mul mul, MulAssign mul_assign, |a: Vec2, b: Fx| Vec2::new(a.x * b, a.y * b));
operator!(Div div, DivAssign div_assign, |a: Vec2, b: Fx| Vec2::new(a.x / b, a.y / b));

impl Neg for Vec2 {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.x, -self.y)
    }
}

impl fmt::Display for Vec2 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}
