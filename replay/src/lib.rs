//! Compact replays and the determinism check for instep games.
//!
//! A network session records a [`Replay`] by itself, through a [`Recorder`]. A replay can be
//! [verified](Replay::verify), [played and sought](Replay::player) and [compared](Replay::diff);
//! the module `check`, behind the default feature of that name, finds nondeterminism before
//! players do.
//!
//! All of it works on any [`Simulation`](instep_sim::Simulation), through [`RawRecorder`],
//! [`RawPlayer`], [`RawReport`] and methods such as [`Replay::verify_with`]. The types and methods
//! that take a [`Game`](instep_sim::Game) are a thin layer over those.
//!
//! ```
//! use instep_replay::{BotMatch, Destination, RecordOptions};
//! use instep_sim::{Frame, Game, RandomBot, Start, Tick};
//!
//! struct TugOfWar;
//!
//! impl Game for TugOfWar {
//!     const NAME: &'static str = "tug-of-war";
//!     const RULES_VERSION: u32 = 1;
//!     type Setup = ();
//!     type State = i32;
//!     type Input = bool;
//!     type Event = ();
//!
//!     fn start(_: &(), _: &Start) -> i32 {
//!         0
//!     }
//!
//!     fn step(_: &(), rope: &mut i32, frame: &Frame<bool>, _: &mut Vec<()>) {
//!         for (seat, pulls) in frame.by_seat() {
//!             *rope += i32::from(*pulls) * if seat.0 % 2 == 0 { 1 } else { -1 };
//!         }
//!     }
//! }
//!
//! let game = BotMatch::<TugOfWar>::new((), Start { seed: 1, seats: 2 }, RandomBot).max_ticks(600);
//! let replay = game.record(Destination::Memory, RecordOptions::default())?.open()?;
//! assert!(replay.verify::<TugOfWar>()?.ok());
//!
//! let mut player = replay.player::<TugOfWar>()?;
//! player.seek(Tick(300))?;
//! println!("halfway, the rope is at {}", player.state());
//! # Ok::<(), instep_replay::Error>(())
//! ```

mod archive;
#[cfg(feature = "check")]
pub mod check;
mod differences;
mod error;
mod format;
mod play;
mod record;
mod replay;
mod report;
mod save;
mod typed;

pub use archive::{Destination, Saved, Storage};
pub use error::Error;
pub use format::header::Versions;
pub use play::{Mismatch, Parting, RawPlayer, Verdict, Verification, Verifier};
pub use record::{RawBotMatch, RawRecorder, RecordOptions, Rerecording};
pub use replay::{EXTENSION, Info, Label, Replay};
pub use report::RawReport;
pub use save::{Owner, Person, SAVE_EXTENSION, Save, SavedMatch, replace_file};
pub use typed::{BotMatch, Player, Recorder, Report};
