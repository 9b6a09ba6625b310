//! The `replay` commands, on files made here.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::Arc;

use instep_replay::{Destination, RecordOptions, Recorder};
use instep_sim::{Digest, Frame, Pilot, Runner, Seat, Start, Tick};
use instep_tactics::{Setup, Tactics, TacticsBot};
use serde_json::{Value, json};

use crate::process::Home;

const TICKS: u32 = 600;
const RESUME: &str = "host --bot --listen 127.0.0.1:0 --speed max --max-ticks 610 --resume";

/// A match of one bot. With a `fault`, its recorder saw a state that playback does not reach.
struct Recording {
    seed: u64,
    fault: Option<Tick>,
    finished: bool,
}

const GOOD: Recording = Recording { seed: 1, fault: None, finished: true };

impl Recording {
    /// Writes the replay, and returns the chain at each tick.
    fn save(&self, home: &Home, name: &str) -> Vec<Digest> {
        let data = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("data");
        let read = |name: &str| instep_tools::DataFiles::new(&[], Some(&data)).text(name);
        let setup = Arc::new(Setup::from_files(read).unwrap());
        let start = Start { seed: self.seed, seats: 1 };
        let to = Destination::File { path: home.path(name), overwrite: false };
        let options = RecordOptions { tick_hashes: self.fault.is_some(), keyframe_every: None };
        let mut recorder = Recorder::<Tactics>::new(to, options, &setup, &start, None).unwrap();
        let mut runner = Runner::<Tactics>::new(Arc::clone(&setup), &start).unwrap();
        let mut pilot = Pilot::<Tactics>::new(Arc::new(TacticsBot), Seat(0), self.seed);
        runner.inject_desync(self.fault).unwrap();
        recorder.begin(runner.checkpoint());
        let mut chains = vec![runner.checkpoint().chain];
        for tick in (1..=TICKS).map(Tick) {
            let frame = Frame::new(tick, vec![pilot.input(&setup, runner.state(), tick - 1, tick)]);
            runner.step(&frame, &mut Vec::new()).unwrap();
            recorder.frame(&frame, runner.checkpoint());
            chains.push(runner.checkpoint().chain);
        }
        if self.finished {
            recorder.finish(None).unwrap();
        }
        chains
    }
}

fn files(events: &[&Value]) -> Vec<String> {
    let name = |event: &&Value| event["file"].as_str().unwrap().replace('\\', "/");
    events.iter().map(name).collect()
}

#[test]
fn info_verify_and_dump_agree_with_the_match_as_played() {
    let home = Home::new();
    let chains = GOOD.save(&home, "a.replay");
    let last = json!(chains[TICKS as usize].to_string());
    let info = home.run("replay info a.replay", 0);
    let info = info.one("info");
    assert_eq!(
        [&info["game"], &info["seed"], &info["hash"]],
        [&json!("tactics"), &json!(1), &last]
    );
    let verify = home.run("replay verify a.replay", 0);
    let expected =
        json!({"file": "a.replay", "ok": true, "complete": true, "ticks": TICKS, "hash": last});
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(verify.one("verified")[key], *value, "{key}");
    }
    for tick in [0, 123] {
        let text = home.text(&format!("replay dump a.replay --tick {tick}"), 0);
        let dump: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(dump["chain"], chains[tick].to_string());
        assert!(dump["state"].is_object());
    }
    assert!(home.run("replay dump a.replay --tick 601", 2).log().contains("nearest is 600"));
}

#[test]
fn a_folder_with_one_diverging_replay_fails_and_says_where() {
    let home = Home::new();
    fs::create_dir_all(home.path("all/deeper")).unwrap();
    fs::write(home.path("all/notes.txt"), "not a replay").unwrap();
    fs::write(home.path("all/.gitkeep"), "").unwrap();
    GOOD.save(&home, "all/a.replay");
    GOOD.save(&home, "all/b.other-name");
    Recording { fault: Some(Tick(300)), ..GOOD }.save(&home, "all/deeper/c.replay");

    let verify = home.run("replay verify all --junit report.xml", 1);
    let xml = fs::read_to_string(home.path("report.xml")).unwrap();
    assert!(xml.contains(r#"tests="3" failures="1""#), "{xml}");
    assert!(xml.contains(r#"">it diverges at tick 300"#), "the reason is in the body: {xml}");
    let found = verify.all("verified");
    assert_eq!(files(&found), ["all/a.replay", "all/b.other-name", "all/deeper/c.replay"]);
    assert_eq!(found.iter().map(|one| one["ok"] == true).collect::<Vec<_>>(), [true, true, false]);
    assert_eq!([&found[2]["last_good_tick"], &found[2]["bad_by_tick"]], [299, 300]);
    assert!(home.text("replay verify all", 1).contains("c.replay: it diverges at tick 300"));

    let shard = |part, status| home.run(&format!("replay verify all --shard {part}/2"), status);
    assert_eq!(files(&shard(1, 1).all("verified")), ["all/a.replay", "all/deeper/c.replay"]);
    assert_eq!(files(&shard(2, 0).all("verified")), ["all/b.other-name"]);

    fs::create_dir(home.path("empty")).unwrap();
    assert!(home.run("replay verify empty", 2).log().contains("no replay"));
    assert_eq!(home.run("replay verify missing all/a.replay", 2).all("verified").len(), 2);
}

/// The format's own tests try every byte and bit; this one tries what the program makes of them.
#[test]
fn a_cut_replay_is_unfinished_and_a_damaged_one_is_refused() {
    let home = Home::new();
    let chains = Recording { finished: false, ..GOOD }.save(&home, "live.replay");
    let bytes = fs::read(home.path("live.replay")).unwrap();
    let mut last_ticks = None;
    for length in (0..24).map(|step| bytes.len() * step / 24).chain([bytes.len() - 1]) {
        fs::write(home.path("cut.replay"), &bytes[..length]).unwrap();
        let output =
            home.command("replay verify cut.replay --json --allow-unfinished").output().unwrap();
        let found: Value = serde_json::from_slice(&output.stdout).unwrap();
        let ticks = found["ticks"].as_u64();
        assert!(ticks >= last_ticks, "cut at {length}");
        assert_eq!(found["complete"], false);
        assert_eq!(output.status.code(), Some(if ticks.is_some() { 0 } else { 2 }));
        let word = if ticks.is_some() { "unfinished" } else { "damaged" };
        assert!(found["message"].as_str().unwrap().contains(word), "{found}");
        assert_eq!(found["hash"], json!(ticks.map(|tick| chains[tick as usize].to_string())));
        last_ticks = ticks;
    }
    assert!(last_ticks > Some(500));

    for place in (0..12).map(|step| (bytes.len() - 1) * step / 11) {
        let mut flipped = bytes.clone();
        flipped[place] ^= 1 << (place % 8);
        fs::write(home.path("flipped.replay"), flipped).unwrap();
        assert!(home.run("replay verify flipped.replay", 2).log().contains("damaged"), "{place}");
    }
}

#[test]
fn diff_finds_the_first_difference() {
    let home = Home::new();
    GOOD.save(&home, "a.replay");
    GOOD.save(&home, "same.replay");
    Recording { seed: 2, ..GOOD }.save(&home, "b.replay");
    assert_eq!(home.run("replay diff a.replay same.replay", 0).one("diff")["same"], true);
    let diff = home.run("replay diff a.replay b.replay", 1);
    assert_eq!(diff.one("diff")["fields"], json!([{"path": "seed", "left": 1, "right": 2}]));
    assert!(home.run("replay diff a.replay", 2).log().contains("a second one"));
}

#[test]
fn rewrite_adds_hashes_and_keyframes_and_keeps_the_match() {
    let home = Home::new();
    let last = GOOD.save(&home, "a.replay")[TICKS as usize].to_string();
    let rewrite = home.run("replay rewrite a.replay --tick-hashes --keyframes 250", 0);
    assert_eq!(rewrite.one("rewritten")["tick_hashes"], true);
    assert_eq!(rewrite.one("rewritten")["keyframes"], 2);
    assert_eq!(home.run("replay verify a.replay", 0).one("verified")["hash"], last);
    fs::write(home.path("taken"), "mine").unwrap();
    home.run("replay rewrite a.replay --output taken", 2);
    assert_eq!(fs::read(home.path("taken")).unwrap(), b"mine");
}

#[test]
fn export_prints_every_frame_and_on_request_every_state() {
    let home = Home::new();
    let chains = GOOD.save(&home, "a.replay");
    let (frames, states) =
        (home.run("replay export a.replay", 0), home.run("replay export a.replay --states", 0));
    assert!(frames.one("setup")["setup"].is_object());
    assert_eq!(frames.all("frame").len(), TICKS as usize);
    assert_eq!(frames.all("frame"), states.all("frame"));
    let printed = states.all("state").into_iter().map(|state| state["chain"].as_str().unwrap());
    assert!(printed.eq(chains.iter().map(Digest::to_string)));
}

#[test]
fn watch_prints_a_snapshot_every_three_ticks_with_deadlines_on_its_clock() {
    let home = Home::new();
    home.run("demo --players 2 --seed 1 --max-ticks 600 --record a.replay", 0);
    let watch = home.run("replay watch a.replay --field 1", 0);
    let snapshots = watch.all("snapshot");
    assert_eq!(snapshots.len(), 200);
    let number = |snapshot: &Value, key| snapshot[key].as_u64().unwrap();
    for (count, snapshot) in (0..).zip(&snapshots) {
        assert_eq!([number(snapshot, "tick"), number(snapshot, "field")], [3 + 3 * count, 1]);
        assert_eq!(number(snapshot, "now") - number(snapshots[0], "now"), 50 * count);
    }
    // The first prep lasts 65 s, of which three ticks have passed.
    assert_eq!(number(snapshots[0], "deadline") - number(snapshots[0], "now"), 64_950);
    assert!(home.run("replay watch a.replay --field 9", 2).log().contains("field"));
}

#[test]
fn a_reader_that_stops_reading_is_no_error() {
    let home = Home::new();
    GOOD.save(&home, "a.replay");
    let mut command = home.command("replay export a.replay --states");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]));
}

#[test]
fn neither_junit_nor_a_resumed_match_overwrites_a_replay() {
    let home = Home::new();
    GOOD.save(&home, "a.replay");
    GOOD.save(&home, "b.replay");
    let before = fs::read(home.path("a.replay")).unwrap();
    assert!(home.run("replay verify --junit a.replay b.replay", 2).log().contains("overwrite"));
    let resume = format!("{RESUME} a.replay --record ./a.replay --overwrite");
    assert!(home.run(&resume, 2).log().contains("another file"));
    assert_eq!(fs::read(home.path("a.replay")).unwrap(), before);
    for _ in 0..2 {
        home.run("replay verify --junit results.xml b.replay", 0);
    }
}

#[test]
fn a_diverging_replay_is_not_resumed() {
    let home = Home::new();
    Recording { fault: Some(Tick(300)), ..GOOD }.save(&home, "a.replay");
    assert!(home.run(&format!("{RESUME} a.replay"), 2).log().contains("differently by tick 300"));
}

#[test]
fn a_replay_that_is_not_whole_fails_unless_that_is_allowed() {
    let home = Home::new();
    let whole = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/replays/defense-four.replay"));
    let whole = whole.unwrap();
    fs::write(home.path("cut.replay"), &whole[..whole.len() - 71]).unwrap();
    for (option, status) in [("", 1), ("--allow-unfinished", 0)] {
        let verify = home.run(&format!("replay verify cut.replay --junit r.xml {option}"), status);
        assert_eq!(verify.one("verified")["complete"], false);
        let xml = fs::read_to_string(home.path("r.xml")).unwrap();
        assert!(xml.contains(&format!(r#"tests="1" failures="{status}""#)), "{xml}");
        assert_eq!(xml.contains(r#"">the replay is not whole"#), status == 1, "{xml}");
    }
    assert!(!home.text("replay verify cut.replay", 1).contains("it verifies"));
}

#[test]
fn a_crashed_players_replay_resumes() {
    let home = Home::new();
    let chains = Recording { finished: false, ..GOOD }.save(&home, "a.replay");
    home.run(&format!("{RESUME} a.replay --record on.replay"), 0);
    let seam = home.run("replay info on.replay", 0).one("info")["first_tick"].as_u64().unwrap();
    let dump = home.run(&format!("replay dump on.replay --tick {seam}"), 0);
    assert!(seam > 500 && dump.one("state")["chain"] == chains[seam as usize].to_string());
}

#[cfg(unix)]
#[test]
fn a_rewrite_that_is_killed_leaves_only_the_replay() {
    let home = Home::new();
    fs::create_dir(home.path("all")).unwrap();
    GOOD.save(&home, "all/a.replay");
    // The system kills it as its first file outgrows the limit.
    let rewrite = "replay rewrite all/a.replay --keyframes 1";
    assert_eq!(home.start_after("ulimit -c 0; ulimit -f 4", rewrite).status(), None);
    assert_eq!(fs::read_dir(home.path("all")).unwrap().count(), 1);
    // What a kill in the last moment would leave.
    fs::copy(home.path("all/a.replay"), home.path("all/.0.instep-draft")).unwrap();
    assert_eq!(files(&home.run("replay verify all", 0).all("verified")), ["all/a.replay"]);
}
