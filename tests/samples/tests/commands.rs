//! The commands on an opaque simulation, on changed rules and on a real desync.

#[allow(dead_code, reason = "the tests of the main program use the rest")]
#[path = "../../program/process.rs"]
mod process;

#[allow(dead_code, reason = "the program uses the rest")]
#[path = "../src/games.rs"]
mod games;

use instep_net::{Event, Hosting, Network, Options, Session, Storage};
use instep_sim::Seat;
use process::{Home, Process};
use serde_json::json;

const PROGRAM: &str = env!("CARGO_BIN_EXE_instep-samples");
const HOST: &str = "host --bot --name host --listen 127.0.0.1:0 --timeout 60";

fn start_as(home: &Home, variant: &str, arguments: &str) -> Process {
    let mut command = home.command(arguments);
    command.env("VARIANT", variant);
    Process::spawn(command)
}

#[test]
fn an_opaque_simulation_is_checked() {
    let (home, check) = (Home::new(), "check --game machine --seeds 0..2 --max-ticks 100");
    assert_eq!(home.run(check, 0).one("checked")["ticks"], 200);
    let leaky = start_as(&home, "leaky", check).exits_with(1);
    let message = leaky.all("fault")[0]["message"].as_str().unwrap();
    assert!(message.contains("20") && message.contains("--game machine"), "{message}");
}

#[test]
fn an_opaque_simulation_is_soaked_and_a_failure_says_how_to_repeat_it() {
    let home = Home::new();
    let soak = home.run("soak --game machine --seeds 0..4", 0);
    assert!(soak.one("soaked")["finished"].as_u64() > Some(0));
    let leaky = start_as(&home, "leaky", "soak --game machine --seeds 0..4").exits_with(1);
    let violation = leaky.all("violation")[0];
    let (_, arguments) = violation["repeat"].as_str().unwrap().split_once(" soak ").unwrap();
    let again = start_as(&home, "leaky", &format!("soak {arguments}")).exits_with(1);
    assert_eq!(again.one("violation"), violation);
}

#[test]
fn the_demo_of_an_opaque_simulation_leaves_a_replay_for_every_replay_command() {
    let home = Home::new();
    let demo = |seed: u64| {
        home.run(&format!("demo --seed {seed} --rom 3 --max-ticks 120 --record {seed}.replay"), 0)
    };
    let hash = demo(1).one("finished")["hash"].clone();
    let dump = home.run("replay dump 1.replay", 0);
    assert_eq!(dump.one("state")["chain"], hash);
    assert_eq!(dump.one("state")["state"].as_str().map(str::len), Some(64));
    let export = home.run("replay export 1.replay --states", 0);
    assert_eq!(export.one("setup")["setup"].as_str().map(str::len), Some(6));
    assert_eq!((export.all("frame").len(), export.all("state").len()), (120, 121));
    assert_eq!(home.run("replay watch 1.replay", 0).all("snapshot").len(), 2);
    home.run("replay rewrite 1.replay --tick-hashes --output dense.replay", 0);
    assert_eq!(home.run("replay diff 1.replay dense.replay", 0).one("diff")["same"], true);
    demo(2);
    home.run("replay diff 1.replay 2.replay", 1);
    let leaky = start_as(&home, "leaky", "replay verify dense.replay").exits_with(1);
    assert_eq!(leaky.one("verified")["bad_by_tick"], 1);
    assert!(home.run("replay view 1.replay", 2).log().contains("no window"));
}

#[test]
fn an_opaque_simulation_is_hosted_joined_and_watched() {
    let home = Home::new();
    let mut host = home.start(&format!("{HOST} --speed 4 --max-ticks 300"));
    let ticket = host.ticket();
    let join = format!("join {ticket} --bot --timeout 60 --rollback 4");
    assert!(start_as(&home, "other-content", &join).exits_with(3).log().contains("content"));
    let mut watcher = home.start(&format!("join {ticket} --spectate --field 0"));
    watcher.wait_for("lobby");
    let [.., watcher] = home.finish([host, home.start(&join), watcher], 0);
    assert!(watcher.all("snapshot")[0]["state"].is_string());
    assert!(home.run("host", 2).log().contains("--bot"));
}

#[test]
fn a_desync_of_an_opaque_simulation_is_named_by_its_offset() {
    let home = Home::new();
    let demo = home.run("demo --players 3 --max-ticks 200 --inject-desync 50", 1);
    let live = demo.one("desync");
    assert!(live["fields"][0]["path"].as_str().unwrap().contains("16"), "{live}");
    let report = home.run(&format!("replay diff {}", live["report"].as_str().unwrap()), 1);
    assert_eq!(report.one("desync")["fields"], live["fields"]);
}

#[test]
fn a_resumed_match_is_the_saved_world_or_is_refused() {
    let home = Home::new();
    home.run("demo --game gold --players 1 --max-ticks 100 --record old.replay", 0);
    let resume =
        format!("{HOST} --resume old.replay --speed max --max-ticks 110 --record on.replay");
    let changed = start_as(&home, "earns-more", &resume).exits_with(2);
    let log = changed.log();
    assert!(log.contains("old.replay") && log.contains("cannot be resumed"), "{log}");
    assert!(changed.all("ticket").is_empty() && !home.path("on.replay").exists());
    home.run(&resume, 0);
    assert_eq!(home.run("replay dump on.replay", 0).one("state")["state"], 110);
}

#[test]
fn a_late_joiner_and_its_source_name_the_field_that_a_snapshot_got_wrong() {
    let home = Home::new();
    let mut host = home.start(&format!("{HOST} --game runner --start-with 1 --speed 8 --stats"));
    let ticket = host.ticket();
    host.wait_for("stats");
    let mut late = home.start(&format!("join {ticket} --bot"));
    for player in [&mut late, &mut host] {
        let desync = player.wait_for("desync");
        assert_eq!(desync["fields"][0]["path"], "distance", "{desync}");
        assert!(desync["message"].as_str().unwrap().contains("serde(skip)"), "{desync}");
        home.run(&format!("replay diff {}", desync["report"].as_str().unwrap()), 1);
    }
}

#[test]
fn a_setup_of_40_mb_arrives_and_one_past_the_limit_is_refused_at_once() {
    let home = Home::new();
    let mut host = home.start("host --bot --listen 127.0.0.1:0 --rom 40000000 --max-ticks 180");
    let guest = home.start(&format!("join {} --bot", host.ticket()));
    let [host, guest] = home.finish([host, guest], 0);
    assert!(guest.all("download")[0]["total"].as_u64() >= Some(40_000_000));
    assert!(host.all("left").is_empty() && guest.all("dropped").is_empty());
    let refused = home.run(&format!("{HOST} --rom 270000000"), 2);
    assert!(refused.all("ticket").is_empty() && refused.log().contains("MiB"), "{}", refused.log());
}

#[test]
fn a_slow_machine_is_named() {
    let home = Home::new();
    let mut host = home.start(HOST);
    let _slow = start_as(&home, "slow", &format!("join {} --bot --timeout 60", host.ticket()));
    assert_eq!(host.wait_for("slowed")["seats"], json!([1]));
}

#[test]
fn a_panic_in_the_game_is_a_failure_that_leaves_the_replay() {
    let home = Home::new();
    let host = start_as(&home, "panics", &format!("{HOST} --players 1 --speed max")).exits_with(1);
    assert!(host.one("error")["message"].as_str().unwrap().contains("a bug in the game"));
    let verify =
        home.run(&format!("replay verify {}", host.one("saved")["file"].as_str().unwrap()), 0);
    assert_eq!(verify.one("verified")["ticks"], 99);
}

#[test]
fn after_a_kick_a_player_prints_a_new_ticket_and_the_old_one_admits_nobody() {
    let home = Home::new();
    let options =
        Options { network: Network::loopback(), storage: Storage::Nowhere, ..Options::default() };
    let mut host = Session::<games::Gold<1>>::host(Hosting::new((), 3, 1), options).unwrap();
    let join =
        |ticket: &str, name| home.start(&format!("join {ticket} --bot --name {name} --timeout 60"));
    let ticket = host.ticket().unwrap().to_string();
    let (mut ann, mut bob) = (join(&ticket, "ann"), join(&ticket, "bob"));
    let old = ann.ticket();
    let seat = bob.wait_for("started")["seat"].as_u64().unwrap();
    host.events().find(|event| matches!(event, Event::Started { .. }));
    assert!(host.kick(Seat(seat as u8)));
    assert!(bob.exits_with(3).log().contains("kicked"));
    let new = ann.ticket();
    assert!(join(&old, "cy").exits_with(3).log().contains("no longer valid"));
    assert_eq!(join(&new, "cy").wait_for("started")["seat"], seat);
}

#[test]
fn check_and_soak_take_every_game_that_has_the_options_given() {
    let games = |arguments, event, status| {
        let done = Home::new().run(arguments, status);
        done.all(event).iter().map(|it| it["game"].clone()).collect::<Vec<_>>()
    };
    // The runner has a skipped cache, and the games after it are still checked.
    let all = ["machine", "runner", "farm", "gold"];
    assert_eq!(games("check --seeds 0 --max-ticks 20", "checked", 1), all);
    assert_eq!(games("soak --seeds 0 --max-ticks 1 --players 1", "soaked", 0), all);
    assert_eq!(games("check --seeds 0 --max-ticks 20 --rom 1", "checked", 0), ["machine"]);
}

#[test]
fn a_replay_is_recorded_anew_after_a_patch_unless_it_goes_another_way() {
    let home = Home::new();
    home.run("demo --game farm --max-ticks 20 --record old.replay", 0);
    let before = std::fs::read(home.path("old.replay")).unwrap();
    let unchanged = || std::fs::read(home.path("old.replay")).unwrap() == before;
    assert_eq!(home.run("replay rerecord old.replay", 0).one("rerecorded")["written"], false);

    let mut compared = home.command("replay rerecord old.replay --against");
    compared.arg(format!("env VARIANT= '{PROGRAM}'")).env("VARIANT", "patched");
    let refused = Process::spawn(compared).exits_with(1);
    let refused = refused.one("rerecorded");
    assert_eq!(refused["layout"][2], "rain is new");
    assert_eq!(refused["differences"][0], "days was 20 at the end, and is 40");
    start_as(&home, "patched", "replay rerecord old.replay --dry-run").exits_with(0);
    assert!(unchanged());

    start_as(&home, "patched", "replay verify old.replay").exits_with(1);
    start_as(&home, "patched", "replay rerecord old.replay").exits_with(0);
    start_as(&home, "patched", "replay verify old.replay").exits_with(0);
}
