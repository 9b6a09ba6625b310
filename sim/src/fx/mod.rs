//! Fixed-point numbers: the same bits on every platform and in every build.

mod text;
mod trig;
mod vec2;

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, Sub, SubAssign};

use fixed::types::I16F16;

pub use text::ParseFxError;
pub use vec2::Vec2;

/// A number from -32768 to just under 32768, in steps of 1/65536. It takes four bytes.
///
/// No operation panics. A result is rounded to the nearest step, halves away from zero, so
/// mirrored inputs give mirrored results. One that does not fit becomes [`Fx::MIN`] or
/// [`Fx::MAX`], as does a division by zero, except that 0 / 0 is 0.
///
/// ```
/// use instep_sim::{Fx, fx};
///
/// assert_eq!(fx!(1.5) * fx!(-0.25), fx!(-0.375));
/// assert_eq!(fx!(1) / Fx::ZERO, Fx::MAX);
/// assert_eq!(fx!(0.2).scale(1_000), 200);
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fx(I16F16);

/// The [`Fx`] nearest to a decimal literal, found at compile time and without floats.
#[macro_export]
macro_rules! fx {
    (- $number:literal) => {
        const { $crate::Fx::literal(concat!("-", stringify!($number))) }
    };
    ($number:literal) => {
        const { $crate::Fx::literal(stringify!($number)) }
    };
}

/// Steps in one.
const SCALE: i64 = 1 << 16;

impl Fx {
    /// 0.
    pub const ZERO: Self = Self(I16F16::ZERO);
    /// 1/2.
    pub const HALF: Self = fx!(0.5);
    /// 1.
    pub const ONE: Self = Self(I16F16::ONE);
    /// One step, 1/65536.
    pub const EPSILON: Self = Self(I16F16::DELTA);
    /// -32768.
    pub const MIN: Self = Self(I16F16::MIN);
    /// One step under 32768.
    pub const MAX: Self = Self(I16F16::MAX);
    /// Half a turn, in radians.
    pub const PI: Self = fx!(3.141592654);
    /// A whole turn, in radians.
    pub const TAU: Self = fx!(6.283185307);

    /// What [`fx!`] expands to.
    #[doc(hidden)]
    pub const fn literal(decimal: &str) -> Self {
        Self(I16F16::lit(decimal))
    }

    /// So many steps of 1/65536.
    pub const fn from_bits(bits: i32) -> Self {
        Self(I16F16::from_bits(bits))
    }

    /// The number of steps of 1/65536.
    pub const fn to_bits(self) -> i32 {
        self.0.to_bits()
    }

    /// A whole number.
    pub const fn from_int(whole: i32) -> Self {
        Self::from_bits(whole.saturating_mul(1 << 16))
    }

    /// `numerator / denominator`. Either may be far outside the range of `Fx`.
    pub fn ratio(numerator: i32, denominator: i32) -> Self {
        Self::from_quotient(product(numerator, 1 << 16), denominator.into())
    }

    /// `whole` times this, to the nearest whole number: for hit points and other large counts.
    pub fn scale(self, whole: i32) -> i32 {
        Self::from_quotient(product(self.to_bits(), whole), SCALE).to_bits()
    }

    /// The greatest whole number that is not above this.
    pub const fn floor(self) -> i32 {
        self.to_bits() >> 16
    }

    /// The least whole number that is not below this.
    pub fn ceil(self) -> i32 {
        self.floor().saturating_add((self.fract() > Self::ZERO).into())
    }

    /// The nearest whole number, halves upward: `floor(self + 1/2)`.
    pub fn round(self) -> i32 {
        self.floor().saturating_add((self.fract() >= Self::HALF).into())
    }

    /// What lies above [`Self::floor`].
    pub const fn fract(self) -> Self {
        Self(self.0.frac())
    }

    /// The distance from zero.
    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// -1, 0 or 1.
    pub const fn signum(self) -> Self {
        Self(self.0.signum())
    }

    /// The square root, or 0 for a negative number.
    pub fn sqrt(self) -> Self {
        Self::from_root(u64::try_from(self.to_bits()).unwrap_or(0) << 16)
    }

    /// The point `share` of the way from this to `other`.
    pub fn lerp(self, other: Self, share: Self) -> Self {
        let span = other.wide().saturating_sub(self.wide());
        let moved = span.saturating_mul(share.wide());
        Self::from_quotient((self.wide() << 16).saturating_add(moved), SCALE)
    }

    /// The nearest float, for drawing. Nothing that is computed from it may reach the state.
    #[allow(clippy::disallowed_types, reason = "the way out of the simulation")]
    pub fn to_f32(self) -> f32 {
        self.0.to_num()
    }

    fn wide(self) -> i64 {
        self.to_bits().into()
    }

    /// `numerator / denominator` steps. All rounding and saturation of products is done here.
    #[inline]
    fn from_quotient(numerator: i64, denominator: i64) -> Self {
        let (top, bottom) = (numerator.unsigned_abs(), denominator.unsigned_abs());
        let size = top.saturating_add(bottom / 2).checked_div(bottom);
        let size = size.unwrap_or(if top == 0 { 0 } else { u64::MAX });
        let negative = (numerator < 0) != (denominator < 0);
        match (i32::try_from(size), negative) {
            (Ok(size), false) => Self::from_bits(size),
            (Ok(size), true) => Self::from_bits(size.saturating_neg()),
            (Err(_), false) => Self::MAX,
            (Err(_), true) => Self::MIN,
        }
    }

    /// The square root of `square` steps.
    fn from_root(square: u64) -> Self {
        let below = square.isqrt();
        let nearer_above = square > below.saturating_mul(below.saturating_add(1));
        i32::try_from(below.saturating_add(nearer_above.into())).map_or(Self::MAX, Self::from_bits)
    }
}

/// An exact product.
#[inline]
fn product(a: i32, b: i32) -> i64 {
    i64::from(a).wrapping_mul(b.into())
}

impl From<i16> for Fx {
    fn from(whole: i16) -> Self {
        Self(whole.into())
    }
}

impl From<u8> for Fx {
    fn from(whole: u8) -> Self {
        Self(whole.into())
    }
}

/// Implements a binary operator and its assigning form.
macro_rules! operator {
    ($Op:ident $op:ident, $Assign:ident $assign:ident, |$a:ident: $A:ty, $b:ident: $B:ty| $body:expr) => {
        impl $Op<$B> for $A {
            type Output = Self;

            #[inline]
            fn $op(self, $b: $B) -> Self {
                let $a = self;
                $body
            }
        }

        impl $Assign<$B> for $A {
            #[inline]
            fn $assign(&mut self, other: $B) {
                *self = $Op::$op(*self, other);
            }
        }
    };
}
pub(crate) use operator;

operator!(Add add, AddAssign add_assign, |a: Fx, b: Fx| Fx(a.0.saturating_add(b.0)));
operator!(Sub sub, SubAssign sub_assign, |a: Fx, b: Fx| Fx(a.0.saturating_sub(b.0)));
operator!(Mul mul, MulAssign mul_assign, |a: Fx, b: Fx| Fx::from_bits(a.scale(b.to_bits())));
operator!(Div div, DivAssign div_assign, |a: Fx, b: Fx| Fx::ratio(a.to_bits(), b.to_bits()));
operator!(Mul mul, MulAssign mul_assign, |a: Fx, b: i32| Fx(a.0.saturating_mul_int(b)));
operator!(Div div, DivAssign div_assign, |a: Fx, b: i32| Fx::from_quotient(a.wide(), b.into()));

impl Rem for Fx {
    type Output = Self;

    /// Has the sign of `self`, like the remainder of integers. The remainder by zero is 0.
    fn rem(self, other: Self) -> Self {
        Self(self.0.checked_rem(other.0).unwrap_or_default())
    }
}

impl Neg for Fx {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl Sum for Fx {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}
