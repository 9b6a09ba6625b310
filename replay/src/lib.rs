//! Compact replays and the determinism check for instep games.

mod archive;

mod error;
mod format;
mod play;
mod record;
mod replay;
mod report;

pub use archive::{Destination, Saved, Storage};
pub use error::Error;
pub use format::header::Versions;
pub use play::{Mismatch, Parting, Player, Verdict, Verification};
pub use record::{BotMatch, RecordOptions, Recorder};
pub use replay::{EXTENSION, Info, Label, Replay};
pub use report::Report;
