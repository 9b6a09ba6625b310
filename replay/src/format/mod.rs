//! The bytes of a replay, as `docs/replay-format.md` specifies them. Nothing here knows a game.

pub mod block;
pub mod chunk;
pub mod header;
mod model;
pub mod pack;
mod runs;
pub mod shape;
pub mod value;

/// What every replay, desync report and save begins with.
pub const MAGIC: [u8; 8] = *b"\x89INSTEP\n";
/// The format of a file without choices, which every release reads.
pub const PLAIN_FORMAT: u16 = 1;
/// The newest format. It adds the players' choices to the frames.
pub const FORMAT: u16 = 2;
