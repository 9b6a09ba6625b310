//! The defense game: its golden replays, and its options, data and watch feed on the command line.

use std::fs;

use instep_defense::{Defense, bot};
use instep_replay::{BotMatch, Destination, RecordOptions, Replay, assert_replay_snapshot};
use instep_sim::Start;
use serde_json::Value;

use crate::process::Home;

/// A short match, paused for ticks 301 to 420, in its first battle.
const SOLO: &str = "tests/replays/defense-solo.replay";
/// A standard match through Hidden Core. Only this one lacks tick-by-tick hashes.
const WHOLE: &str = "tests/replays/defense-whole.replay";

#[test]
fn one_player_pauses() {
    assert_replay_snapshot!(Defense, SOLO);
}

/// Seat 1 mixes in random commands, and is away from tick 1,000 to 4,000.
#[test]
fn two_players_of_whom_one_leaves_and_returns() {
    assert_replay_snapshot!(Defense, "tests/replays/defense-two.replay");
}

#[test]
fn four_players_in_the_short_mode() {
    assert_replay_snapshot!(Defense, "tests/replays/defense-four.replay");
}

#[test]
fn four_players_in_the_standard_mode() {
    assert_replay_snapshot!(Defense, WHOLE);
}

/// Copies the bundled data to the folder `mine`, with `edit` applied to each file.
fn copy_data(home: &Home, edit: impl Fn(String) -> String) {
    fs::create_dir_all(home.path("mine")).unwrap();
    for name in ["config", "stages", "units", "enemies", "waves"] {
        let text = fs::read_to_string(format!("data/{name}.json")).unwrap();
        fs::write(home.path(format!("mine/{name}.json")), edit(text)).unwrap();
    }
}

#[test]
fn a_four_player_replay_is_at_most_16_kb_with_its_setup() {
    let home = Home::new();
    home.run("demo --max-ticks 1 --record first.replay", 0);
    let setup = Replay::open(home.path("first.replay")).unwrap().setup::<Defense>().unwrap();
    let to = Destination::File { path: home.path("whole.replay"), overwrite: false };
    let bots = BotMatch::<Defense>::new(setup, Start { seed: 1, seats: 4 }, bot);
    let replay = bots.record(to, RecordOptions::default()).unwrap().open().unwrap();
    assert!(replay.info().ticks.0 > 40_000, "the match is a long one");
    let bytes = fs::metadata(home.path("whole.replay")).unwrap().len();
    assert!(bytes <= 16_000, "{bytes} bytes");
}

#[test]
fn a_replay_still_verifies_after_the_data_is_edited() {
    let home = Home::new();
    let hash = |file: &str| {
        let demo = format!("demo --seed 1 --max-ticks 900 --data mine --record {file}");
        home.run(&demo, 0).one("finished")["hash"].clone()
    };
    copy_data(&home, |text| text);
    let before = hash("before.replay");
    copy_data(&home, |text| text.replace(r#""moveScale": 0.5"#, r#""moveScale": 0.7"#));
    assert_ne!(hash("after.replay"), before);
    assert_eq!(home.run("replay verify before.replay", 0).one("verified")["hash"], before);
}

#[test]
fn the_stage_in_the_manual_can_be_played_in_the_short_mode() {
    let manual = fs::read_to_string("docs/defense-data.md").unwrap();
    let stage = manual.split("```").nth(1).unwrap().trim_start_matches("json");
    let home = Home::new();
    copy_data(&home, |text| text.replace(r#""stages": ["#, &format!(r#""stages": [{stage},"#)));
    let mut demo = home.command("demo --max-ticks 60 --data mine --mode short --record a.replay");
    assert!(demo.args(["--stage", "my stage"]).output().unwrap().status.success());
    let player = Replay::open(home.path("a.replay")).unwrap().player::<Defense>().unwrap();
    assert_eq!(player.setup().stage(player.state().stage).name, "My Stage");
    assert_eq!(player.setup().rounds().len(), 5);
}

#[test]
fn limits_that_differ_are_refused_with_status_2() {
    let home = Home::new();
    let listed = r#""standard": {"combatTimeLimit": [44],"#;
    copy_data(&home, |text| text.replace(r#""standard": {"#, listed));
    let log = home.run("demo --data mine", 2).log();
    assert!(log.contains("config.json: mode `standard`, round 1: combatTimeLimit is 45"), "{log}");
}

fn watch(golden: &str) -> Vec<Value> {
    let home = Home::new();
    fs::copy(golden, home.path("a.replay")).unwrap();
    home.run("replay watch a.replay --field 0", 0).all("snapshot").into_iter().cloned().collect()
}

#[test]
fn the_watch_feed_moves_the_deadline_on_by_the_paused_time_and_tells_of_overtime() {
    let snapshots = watch(SOLO);
    let at = |tick: usize, key: &str| snapshots[tick / 3 - 1][key].clone();
    let ms = |value: &Value| value.as_i64().unwrap();
    assert_eq!([300, 360, 423].map(|tick| at(tick, "paused")), [false, true, false]);
    assert_eq!(at(300, "battle"), at(420, "battle"));
    assert_eq!(at(300, "deadline"), at(420, "deadline"), "it stands still meanwhile");
    assert_eq!(ms(&at(423, "deadline")) - ms(&at(300, "deadline")), 2000);
    assert_eq!((at(300, "phase"), at(300, "overtimeAt")), ("combat".into(), Value::Null));

    assert!(snapshots.iter().all(|snapshot| ms(&snapshot["serverNow"]) == ms(&snapshot["now"])));

    let boss: Vec<_> = snapshots.iter().filter(|snapshot| snapshot["phase"] == "boss").collect();
    let last = boss.last().unwrap();
    assert!(ms(&last["deadline"]) < ms(&last["now"]), "the battle outlasts its countdown");
    assert!(boss.iter().all(|snapshot| snapshot["deadline"] == last["deadline"]));
    assert_eq!(ms(&last["overtimeAt"]) - ms(&last["deadline"]), 30_000);
}

/// At 90 ticks a second, three ticks are no whole number of milliseconds.
#[test]
fn a_deadline_is_steady_at_any_tick_rate() {
    let home = Home::new();
    copy_data(&home, |text| text.replace(r#""combatTimeScale": 2"#, r#""combatTimeScale": 3"#));
    home.run("demo --players 1 --seed 1 --max-ticks 300 --data mine --record a.replay", 0);
    let watch = home.run("replay watch a.replay", 0);
    let mut combat = watch.all("snapshot");
    combat.retain(|snapshot| snapshot["phase"] == "combat");
    assert!(combat.len() > 50);
    assert!(combat.iter().all(|snapshot| snapshot["deadline"] == combat[0]["deadline"]));
}
