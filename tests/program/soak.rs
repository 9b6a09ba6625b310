//! `instep soak`.

use crate::process::Home;

#[test]
fn both_games_survive_a_soak_and_its_faults_are_counted() {
    for game in ["tactics", "defense"] {
        let soak = Home::new().run(&format!("soak --game {game} --seeds 0..8 --shard 1/2"), 0);
        let soaked = soak.one("soaked");
        assert_eq!((&soaked["seeds"], &soaked["failed"]), (&4.into(), &0.into()));
        let count = |name: &str| soaked["counts"][name].as_u64().unwrap_or(0);
        let unfinished = count("matches_without_quorum") + count("matches_without_addresses");
        assert_eq!(soaked["finished"], 4 - unfinished, "every match is accounted for");
        assert!(soaked["counts"]["commands"].as_u64() > Some(0), "{soaked}");
        assert!(soaked["counts"]["seats_regained"].as_u64() > Some(0), "{soaked}");
    }
}
