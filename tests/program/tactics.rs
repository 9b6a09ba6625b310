//! The tactics game: its golden replays, and its options and data on the command line.

use std::fs;

use instep_replay::assert_replay_snapshot;
use instep_tactics::Tactics;

use crate::process::Home;

#[test]
fn three_bots_win_a_run() {
    assert_replay_snapshot!(Tactics, "tests/replays/tactics-victory.replay");
}

#[test]
fn one_bot_loses_a_run() {
    assert_replay_snapshot!(Tactics, "tests/replays/tactics-defeat.replay");
}

/// Seat 1 gives random orders, is away from tick 300 to 700, and later lets the timer run out.
#[test]
fn a_bot_plays_beside_an_unruly_partner() {
    assert_replay_snapshot!(Tactics, "tests/replays/tactics-unruly.replay");
}

#[test]
fn options_choose_the_battle_and_the_layout() {
    let home = Home::new();
    let options = ["--battle", "the tar works", "--layout", "ambush"];
    let demo =
        home.command("demo --game tactics --players 1 --record one.replay").args(options).output();
    assert!(demo.unwrap().status.success());
    let replay = instep_replay::Replay::open(home.path("one.replay")).unwrap();
    let player = replay.player::<Tactics>().unwrap();
    let (setup, state) = (player.setup(), player.state());
    assert!(setup.run.iter().map(|battle| &battle.name).eq(["The Tar Works"]));
    assert_eq!(state.battle.layout(setup).unwrap().name, "Ambush");
}

#[test]
fn a_bad_layout_is_refused_with_its_name_the_rule_and_the_cell() {
    let home = Home::new();
    fs::create_dir_all(home.path("mine/tactics")).unwrap();
    for file in fs::read_dir("data/tactics").unwrap().map(Result::unwrap) {
        let text = fs::read_to_string(file.path()).unwrap().replacen("[4, 7]", "[4, 9]", 1);
        fs::write(home.path("mine/tactics").join(file.file_name()), text).unwrap();
    }
    let log = home.run("demo --game tactics --data mine", 2).log();
    let message = "tactics/layouts.json: layout `Courtyard`: \
        player spawn 1 at (4, 9) must lie inside the 9 × 9 grid";
    assert!(log.contains(message), "{log}");
}
