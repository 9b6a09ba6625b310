//! `instep check`. The faults that it finds are in the replay crate's gallery.

use std::fs;

use crate::process::Home;

#[test]
fn both_games_pass() {
    for (game, ticks) in [("tactics", 100_000), ("defense", 4000)] {
        let check =
            Home::new().run(&format!("check --game {game} --seeds 2 --max-ticks {ticks}"), 0);
        let checked = check.one("checked");
        assert!(checked["ok"] == true && checked["matches"] == 3, "{checked}");
        assert!(checked["ticks"].as_u64() > Some(1000), "{checked}");
    }
}

#[test]
fn shards_split_the_seeds_and_junit_lists_every_match() {
    let home = Home::new();
    home.run("check --game tactics --seeds 0..4 --shard 2/2 --max-ticks 20 --junit ci/out.xml", 0);
    let xml = fs::read_to_string(home.path("ci/out.xml")).unwrap();
    assert!(xml.contains(r#"name="check tactics" tests="6" failures="0""#), "{xml}");
    assert_eq!(
        [0, 1, 2, 3].map(|seed| xml.matches(&format!("\"seed {seed} ")).count()),
        [0, 3, 0, 3]
    );
}

#[test]
fn another_build_is_asked_and_must_answer() {
    let home = Home::new();
    let against = |command: &str| {
        let mut check = home.command("check --game tactics --seeds 0 --max-ticks 20 --against");
        check.arg(command).output().unwrap()
    };
    let itself = format!("'{}'", crate::PROGRAM);
    assert_eq!(against(&itself).status.code(), Some(0));
    for broken in [format!("{itself} --version"), "./missing".into(), "'unclosed".into()] {
        assert_eq!(against(&broken).status.code(), Some(2), "{broken}");
    }
}

#[test]
fn a_check_of_nothing_does_not_pass() {
    let home = Home::new();
    fs::create_dir(home.path("empty")).unwrap();
    for arguments in ["--replay empty", "--replay missing.replay", "--seeds 0..9999999999"] {
        home.run(&format!("check --game tactics {arguments}"), 2).one("error");
    }
}
