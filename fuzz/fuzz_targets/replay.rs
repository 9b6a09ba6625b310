//! Everything that reads a replay, a desync report or a peer's excerpt.
//!
//! `mkdir -p fuzz/corpus/replay && cargo +nightly fuzz run replay fuzz/corpus/replay replay/tests/format-1`

#![no_main]

#[path = "../../replay/tests/replay/forge.rs"]
mod forge;
#[path = "../../replay/tests/replay/game.rs"]
mod game;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let _ = instep_replay::Replay::from_bytes(file);
    // With its checksums repaired, a mutation gets past the first check.
    forge::exercise(&forge::join(&forge::split(file)));
});
