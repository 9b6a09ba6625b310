//! The command line and the window for any instep game.
//!
//! One call gives a game `demo`, `host`, `join`, `replay`, `check`, `soak` and, with the `window`
//! feature, `play`:
//!
//! ```no_run
//! use instep_sim::{Frame, Game, Start};
//!
//! struct Count;
//!
//! impl Game for Count {
//!     const NAME: &'static str = "count";
//!     const RULES_VERSION: u32 = 1;
//!     type Setup = ();
//!     type State = u64;
//!     type Input = bool;
//!     type Event = ();
//!
//!     fn start(_: &(), _: &Start) -> u64 {
//!         0
//!     }
//!
//!     fn step(_: &(), presses: &mut u64, frame: &Frame<bool>, _: &mut Vec<()>) {
//!         *presses += frame.inputs.iter().filter(|pressed| **pressed).count() as u64;
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     instep_tools::Title::<Count>::default().run()
//! }
//! ```
//!
//! A [`Title`] may add data files, options, a bot, a watch feed and a view.
//! A [`Program`] holds several titles.

mod args;
mod commands;
mod console;
mod data;
mod error;
mod feed;
mod interrupt;
mod junit;
mod program;
mod title;
#[cfg(feature = "window")]
pub mod window;

pub use data::{DataFiles, Embedded};
pub use error::{Error, Result};
pub use feed::Moment;
pub use program::Program;
pub use title::{Options, Title};
