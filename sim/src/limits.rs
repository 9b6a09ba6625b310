//! The kit's limits. Each is checked before anything is allocated for it.

/// Seats in one match.
pub const PLAYERS: u8 = 16;
/// Spectators that one player serves.
pub const SPECTATORS: usize = 64;
/// One seat's input for one tick, encoded.
pub const INPUT_BYTES: usize = 64 << 10;
/// One player's choice, and one signal, encoded.
pub const CHOICE_BYTES: usize = 255;
/// One line of chat, in characters.
pub const CHAT_CHARS: usize = 300;
/// A setup or a state, encoded.
pub const STATE_BYTES: usize = 256 << 20;
/// One of a game's data files.
pub const DATA_FILE_BYTES: usize = 16 << 20;
/// How deep anything encoded or decoded may nest.
pub const NESTING: usize = 128;
/// The length of a replay, at its own tick rate.
pub const REPLAY_HOURS: u32 = 24;
