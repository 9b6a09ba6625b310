//! Floats for drawing. Nothing that is computed from them may reach the state.
#![allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "the way out of the simulation"
)]

use super::{Fx, Fx64, Fx64Quat, Fx64Vec2, Fx64Vec3, Quat, Vec2, Vec3};

macro_rules! number {
    ($($Fx:ident)+) => {$(
        impl $Fx {
            /// The nearest float, for drawing. Nothing computed from it may reach the state.
            pub fn to_f32(self) -> f32 {
                self.0.to_num()
            }

            /// Like [`Self::to_f32`], with 53 bits in place of 24.
            pub fn to_f64(self) -> f64 {
                self.0.to_num()
            }
        }
    )+};
}
number!(Fx Fx64);

macro_rules! parts {
    ($($Type:ident)+, $N:literal, $Mint:ident) => {$(
        impl $Type {
            /// The parts as floats, for drawing: what glam's `from_array` takes.
            pub fn to_f32(self) -> [f32; $N] {
                self.to_array().map(|part| part.to_f32())
            }
        }

        #[cfg(feature = "mint")]
        impl From<$Type> for mint::$Mint<f32> {
            fn from(fixed: $Type) -> Self {
                fixed.to_f32().into()
            }
        }

        #[cfg(feature = "mint")]
        impl From<$Type> for mint::$Mint<f64> {
            fn from(fixed: $Type) -> Self {
                fixed.to_array().map(|part| part.to_f64()).into()
            }
        }
    )+};
}
parts!(Vec2 Fx64Vec2, 2, Vector2);
parts!(Vec3 Fx64Vec3, 3, Vector3);
parts!(Quat Fx64Quat, 4, Quaternion);
