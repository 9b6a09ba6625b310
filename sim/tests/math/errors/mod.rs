//! Each function's greatest error, in steps. The same tests run on both widths.
//!
//! The reference is `fixed_analytics` on numbers with 92 fraction bits. `--nocapture` prints the
//! errors, and `SAMPLES` sets how many seeded values each function gets besides the edges.
#![allow(clippy::duplicate_mod, reason = "one file for both widths")]
#![allow(clippy::useless_conversion, clippy::unnecessary_cast, reason = "needed in one width")]

type Exact = fixed::types::I36F92;

#[path = "."]
mod narrow {
    use instep_sim::{Fx, Quat, Vec2, Vec3};
    type Bits = i32;

    mod measure;
    mod numbers;
    mod space;
}

#[path = "."]
mod wide {
    use instep_sim::{Fx64 as Fx, Fx64Quat as Quat, Fx64Vec2 as Vec2, Fx64Vec3 as Vec3};
    type Bits = i64;

    mod measure;
    mod numbers;
    mod space;
}
