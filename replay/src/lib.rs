//! Compact replays and the determinism check for instep games.
