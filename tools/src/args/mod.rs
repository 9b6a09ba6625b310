//! Arguments that several commands share.

mod game;
mod split;
pub(crate) mod time;

pub(crate) use game::{GameArgs, add_games};
pub(crate) use split::{Seeds, Shard};
