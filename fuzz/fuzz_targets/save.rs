//! Any bytes as a save. From the repository's root:
//! `cargo +nightly fuzz run save fuzz/corpus/save replay/tests/save-1`

#![no_main]

#[allow(dead_code, reason = "the replay target uses the rest")]
#[path = "../../replay/tests/replay/forge.rs"]
mod forge;
#[path = "../../replay/tests/replay/game.rs"]
mod game;

use instep_replay::Save;
use instep_sim::{GameSimulation, Simulation};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let _ = Save::read(file);
    // With its checksums repaired, a mutation gets past the first check.
    let mut world = GameSimulation::<game::Walk>::new();
    let repaired = forge::join(&forge::split(file));
    if let Ok(saved) = Save::read(&repaired[..]).and_then(|save| save.load(&mut world)) {
        let naming = world.naming().expect("a game names its fields");
        let again = saved.to_bytes(&world.identity(), &*naming).expect("what loads can be saved");
        assert_eq!(Save::read(&again[..]).and_then(|save| save.load(&mut world)), Ok(saved));
    }
});
