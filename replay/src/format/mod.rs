//! The bytes of a replay, as `docs/replay-format.md` specifies them. Nothing here knows a game.

pub mod block;
pub mod chunk;
pub mod header;
mod model;
pub mod pack;
mod runs;
pub mod value;

/// What every replay and desync report begins with.
pub const MAGIC: [u8; 8] = *b"\x89INSTEP\n";
/// The version of the format.
pub const FORMAT: u16 = 1;
