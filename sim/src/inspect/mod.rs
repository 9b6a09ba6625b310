//! Looking inside states: a tree of any serializable value, and the differences between two.
//!
//! ```
//! use instep_sim::inspect::{diff, to_value};
//!
//! #[derive(serde::Serialize)]
//! struct Enemy {
//!     hp: i32,
//! }
//!
//! let ours = to_value(&[Enemy { hp: 5 }, Enemy { hp: 338 }]);
//! let theirs = to_value(&[Enemy { hp: 5 }, Enemy { hp: 340 }]);
//! assert_eq!(diff(&ours, &theirs)[0].to_string(), "[1].hp: 338 against 340");
//! ```
#![allow(clippy::arithmetic_side_effects, reason = "only positions in lists are computed")]
#![allow(clippy::disallowed_types, reason = "it shows floats, and holds no state")]

mod align;
mod build;
mod diff;
mod path;
mod value;

pub use build::to_value;
pub use diff::{Difference, diff};
pub(crate) use path::Step;
pub use value::Value;
