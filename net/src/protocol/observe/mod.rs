//! Watching a match from outside, as spectators do and as joiners do until they have caught up.
//!
//! One player, the source, sends a snapshot and then the frames that every member holds. No leave
//! can change those, and no player ever waits for an observer.

mod backfill;
mod feeds;
mod follower;

pub use backfill::Backfill;
pub use feeds::{Feeds, send_elsewhere};
pub use follower::Follower;

/// Frames that a source may send past what its observer has played.
const WINDOW: u32 = 768;
