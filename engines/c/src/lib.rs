//! The C interface of instep. `include/instep.h` is generated from these files, so their comments
//! are written for a C programmer, and the rules for all functions are at the top of that header.
//!
//! | Folder | Job |
//! |---|---|
//! | `boundary` | Checks what C passes in, lends text to it, and keeps panics from it |
//! | `game` | Makes a [`Simulation`](instep_sim::Simulation) of a game's callbacks |
//! | `online` | A [`Match`](instep_net::Match): opening, steering, status and events |
//! | `replay`, `check` | Replays, desync reports and the determinism check |

#![allow(
    clippy::missing_safety_doc,
    reason = "one rule holds for all: a pointer is null, or leads to as many bytes as it claims"
)]

mod boundary;
mod check;
mod game;
mod online;
mod replay;

pub use boundary::*;
pub use check::*;
pub use game::*;
pub use online::*;
pub use replay::*;
