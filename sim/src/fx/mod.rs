//! Fixed-point numbers: the same bits on every platform and in every build.
//!
//! Each file holds one macro, which it expands for both widths. Traits would not do: their methods
//! cannot be `const`, and Clippy's settings know these types by name.
#![allow(
    clippy::arithmetic_side_effects,
    reason = "integers are widened before they could overflow, and debug builds test the edges"
)]

mod drawing;
mod exact;
mod functions;
mod kernel;
mod number;
mod quat;
mod text;
mod vec2;
mod vec3;
mod vector;

use fixed::types::{I16F16, I32F32};

pub use quat::{Fx64Quat, Quat};
pub use text::ParseFxError;
pub use vec2::{Fx64Vec2, Vec2};
pub use vec3::{Fx64Vec3, Vec3};

/// A number from -32768 to just under 32768, in steps of 1/65536. It takes four bytes.
///
/// No operation panics. A result is rounded to the nearest step, halves away from zero, so
/// mirrored inputs give mirrored results. One that does not fit becomes [`Fx::MIN`] or
/// [`Fx::MAX`], as does a division by zero, except that 0 / 0 is 0.
/// [`saturation`](crate::saturation) finds where that happens.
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

/// A number from -2,147,483,648 to just under 2,147,483,648, in steps of 2^-32. It takes eight
/// bytes.
///
/// It has the methods of [`Fx`], and the same rules for rounding and overflow.
///
/// ```
/// use instep_sim::{Fx64, fx, fx64};
///
/// assert_eq!(fx64!(50_000) * fx64!(1.5), fx64!(75_000));
/// assert_eq!(Fx64::from(fx!(0.25)).sqrt().narrow(), fx!(0.5));
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fx64(I32F32);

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

/// The [`Fx64`] nearest to a decimal literal, found at compile time and without floats.
#[macro_export]
macro_rules! fx64 {
    (- $number:literal) => {
        const { $crate::Fx64::literal(concat!("-", stringify!($number))) }
    };
    ($number:literal) => {
        const { $crate::Fx64::literal(stringify!($number)) }
    };
}

impl From<Fx> for Fx64 {
    #[inline]
    fn from(number: Fx) -> Self {
        Self(number.0.into())
    }
}

impl From<i32> for Fx64 {
    fn from(whole: i32) -> Self {
        Self::from_int(whole)
    }
}

impl Fx64 {
    /// The nearest [`Fx`].
    #[inline]
    #[track_caller]
    pub fn narrow(self) -> Fx {
        Fx::from_scaled(self.to_bits(), Self::FRACTION_BITS - Fx::FRACTION_BITS)
    }
}

/// Implements a binary operator and its assigning form.
macro_rules! operator {
    ($Op:ident $op:ident, $Assign:ident $assign:ident, |$a:ident: $A:ty, $b:ident: $B:ty| $body:expr) => {
        impl $Op<$B> for $A {
            type Output = Self;

            #[inline]
            #[track_caller]
            fn $op(self, $b: $B) -> Self {
                let $a = self;
                $body
            }
        }

        impl $Assign<$B> for $A {
            #[inline]
            #[track_caller]
            fn $assign(&mut self, other: $B) {
                *self = $Op::$op(*self, other);
            }
        }
    };
}
pub(crate) use operator;
