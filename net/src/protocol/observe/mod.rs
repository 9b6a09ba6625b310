//! Watching a match from outside, as spectators do and as joiners do until they have caught up.
//!
//! One player, the donor, sends a snapshot and then the frames that all members have agreed on.
//! Those are final, so an observer never has to go back, and no player ever waits for it.

mod backfill;
mod feeds;
mod follower;

pub use backfill::{Backfill, serve_history};
pub use feeds::Feeds;
pub use follower::Follower;

/// Frames that a donor may send past what its observer has played.
const WINDOW: u32 = 512;
