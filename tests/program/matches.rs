//! Real processes play over QUIC on loopback.

use std::io::Write;
use std::net::UdpSocket;

use instep_net::Ticket;
use instep_net::protocol::Route;
use instep_sim::Rng;
use serde_json::{Value, json};

use crate::process::{Home, Process};

const HOST: &str = "host --game tactics --seed 5 --bot --name host --record host.replay";
/// At full speed, and never dropping a player because the machine is busy.
const FAST: &str = "--speed max --timeout 60";
/// Eight seconds of real time, for a test that acts during the match.
pub const PACED: &str = "--speed 4 --max-ticks 960";

pub fn host(home: &Home, options: &str) -> (Process, String) {
    let mut host = home.start(&format!("{HOST} --listen 127.0.0.1:0 {options}"));
    let ticket = host.ticket();
    (host, ticket)
}

pub fn join(home: &Home, ticket: &str, name: &str, options: &str) -> Process {
    home.start(&format!("join {ticket} --bot --name {name} --record {name}.replay {options}"))
}

/// A host and two guests, once all three play, with the host's ticket.
fn three(home: &Home, pace: &str, guest_options: [&str; 2]) -> ([Process; 3], String) {
    let (host, ticket) = host(home, pace);
    let ann = join(home, &ticket, "ann", guest_options[0]);
    let bob = join(home, &ticket, "bob", guest_options[1]);
    let mut all = [host, ann, bob];
    all.iter_mut().for_each(|player| drop(player.wait_for("started")));
    (all, ticket)
}

pub fn seat(player: &Process) -> Value {
    player.all("started")[0]["seat"].clone()
}

#[test]
fn the_demo_plays_a_whole_run_of_tactics_and_verifies_its_replay() {
    let home = Home::new();
    let demo = home.run("demo --game tactics --seed 1", 0);
    let (finished, verified) = (demo.one("finished"), demo.one("verified"));
    assert_eq!(finished["peers"], json!([finished["hash"], finished["hash"], finished["hash"]]));
    assert_eq!((&verified["ok"], &verified["complete"]), (&json!(true), &json!(true)));
    assert_eq!(verified["hash"], finished["hash"]);
    let file = std::path::Path::new(verified["file"].as_str().unwrap());
    assert!(file.starts_with(home.path("home")), "{file:?} is in the user's data folder");
    let state = home.run(&format!("replay dump {}", file.display()), 0);
    assert_eq!(state.one("state")["chain"], finished["hash"]);
}

#[test]
fn the_demo_plays_a_whole_match_of_defense_with_one_to_four_players() {
    let home = Home::new();
    for (options, players) in [("", 4), ("--players 3", 3), ("--players 2", 2), ("--players 1", 1)]
    {
        let demo = home.run(&format!("demo --mode short --seed 1 {options}"), 0);
        let finished = demo.one("finished");
        assert_eq!(finished["peers"], json!(vec![&finished["hash"]; players]));
        assert_eq!(demo.one("verified")["outcome"], finished["outcome"]);
    }
}

#[test]
fn the_demo_names_an_injected_desync_and_plays_on() {
    for players in [2, 3] {
        let drill = format!("demo --game tactics --seed 1 --players {players} --inject-desync 300");
        let demo = Home::new().run(&drill, 1);
        let desync = demo.one("desync");
        assert_eq!(desync["tick"], 300);
        assert_eq!(desync["fields"].as_array().map(Vec::len), Some(1), "{desync}");
        assert!(demo.all("left").is_empty());
        assert_eq!(demo.one("verified")["complete"], true);
    }
}

#[test]
fn the_demo_repeats_from_its_seed() {
    let home = Home::new();
    let hash = |seed| {
        let demo = home.run(&format!("demo --game tactics --max-ticks 400 --seed {seed}"), 0);
        demo.one("finished")["hash"].clone()
    };
    assert_eq!(hash(2), hash(2));
    assert_ne!(hash(2), hash(3));
}

#[test]
fn three_processes_end_with_one_hash() {
    let home = Home::new();
    let options = ["--timeout 60 --delay 5", "--timeout 60 --rollback 8"];
    let players = home.finish(three(&home, FAST, options).0, 0);
    let mut seats = players.each_ref().map(|player| seat(player).as_u64());
    seats.sort();
    assert_eq!(seats, [Some(0), Some(1), Some(2)]);
    assert_eq!(home.run("replay diff ann.replay bob.replay", 0).one("diff")["same"], true);
}

#[test]
fn all_name_an_injected_desync_and_finish_with_one_hash() {
    let home = Home::new();
    let options = ["--timeout 60", "--timeout 60 --inject-desync 300 --report-dir reports"];
    let (players, _) = three(&home, &format!("{FAST} --max-ticks 900"), options);
    let players = home.finish(players, 1);
    let fields = &players[2].one("desync")["fields"];
    assert!(fields[0]["path"].as_str().is_some_and(|path| !path.is_empty()), "{fields}");
    for player in &players {
        let live = player.one("desync");
        let offline = home.run(&format!("replay diff {}", live["report"].as_str().unwrap()), 1);
        for desync in [live, offline.one("desync")] {
            assert_eq!(desync["tick"], 300);
            assert_eq!(desync["seats"], json!([seat(&players[2])]));
            assert_eq!(desync["fields"], *fields);
        }
    }
    assert_eq!(std::fs::read_dir(home.path("reports")).unwrap().count(), 1);
}

#[test]
fn strangers_get_nothing_and_disturb_nobody() {
    let home = Home::new();
    let (host, text) = host(&home, &format!("{FAST} --players 2 --max-ticks 200"));
    let ticket: Ticket = text.parse().unwrap();
    let Route::Udp(address) = ticket.address.routes[0] else { panic!("a QUIC ticket") };
    assert!(address.ip().is_loopback());
    let (noise, mut rng) = (UdpSocket::bind("127.0.0.1:0").unwrap(), Rng::new(1));
    for length in (0..1400).step_by(7) {
        let packet: Vec<u8> = (0..length).map(|_| rng.next_u64() as u8).collect();
        noise.send_to(&packet, address).unwrap();
    }
    let (mut wrong_secret, mut wrong_key) = (ticket.clone(), ticket);
    wrong_secret.secret.0[0] ^= 1;
    wrong_key.address.key.0[0] ^= 1;
    for (forged, cause) in [(wrong_secret, "secret"), (wrong_key, "key")] {
        let stranger = join(&home, &forged.to_string(), "eve", "").exits_with(3);
        assert!(stranger.log().contains(cause), "{}", stranger.log());
        assert!(stranger.all("lobby").is_empty() && !home.path("eve.replay").exists());
    }
    let guest = join(&home, &text, "ann", "--timeout 60");
    let [host, _] = home.finish([host, guest], 0);
    assert!(host.all("lobby").iter().all(|lobby| !lobby["names"].to_string().contains("eve")));
}

#[test]
fn an_address_that_drops_every_packet_is_no_connection() {
    let home = Home::new();
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let (_host, ticket) = host(&home, &format!("--advertise {}", silent.local_addr().unwrap()));
    let guest = join(&home, &ticket, "ann", "--patience 1").exits_with(3);
    assert_eq!(guest.one("error")["status"], 3);
    assert!(guest.log().contains("answer"), "{}", guest.log());
}

#[test]
fn the_guests_finish_after_the_host_is_killed() {
    let home = Home::new();
    let ([mut host, mut ann, bob], _) = three(&home, PACED, ["--stats", ""]);
    assert_eq!(ann.wait_for("stats")["peers"].as_array().map(Vec::len), Some(2));
    host.kill();
    let [ann, bob] = home.finish([ann, bob], 0);
    assert_eq!(ann.one("left"), bob.one("left"));
    assert_eq!(ann.one("left")["seat"], 0);
    let crashed = home.run("replay verify host.replay", 1);
    assert_eq!(crashed.one("verified")["complete"], false);
}

#[test]
fn a_killed_guest_takes_its_seat_back_with_the_same_command() {
    let home = Home::new();
    let (host, ticket) = host(&home, PACED);
    let ann = join(&home, &ticket, "ann", "");
    let command = format!("join {ticket} --bot --name bob --record bob.replay --stats");
    let mut bob = home.start(&command);
    bob.wait_for("stats");
    bob.kill();
    let [host, ann, again] = home.finish([host, ann, home.start(&command)], 0);
    assert_eq!(seat(&again), seat(&bob));
    assert_eq!(host.one("joined"), ann.one("joined"));
    assert_eq!(host.one("joined")["seat"], seat(&bob));
}

#[test]
fn a_late_guest_and_a_spectator_end_with_the_whole_match() {
    let home = Home::new();
    let (mut host, ticket) = host(&home, &format!("{PACED} --local 2 --start-with 2"));
    assert_eq!(host.wait_for("started")["seats"], json!([0, 1]));
    let mut late = join(&home, &ticket, "ann", "");
    let watcher = home.start(&format!("join {ticket} --spectate --field 0"));
    assert_eq!(late.wait_for("started")["seat"], 2);
    assert!(join(&home, &ticket, "bob", "").exits_with(3).log().contains("full"));
    let [_, _, watcher] = home.finish([host, late, watcher], 0);
    assert_eq!(seat(&watcher), Value::Null);
    assert!(watcher.all("snapshot").iter().any(|snapshot| snapshot["field"] == 0));
}

#[test]
fn without_a_quorum_a_bot_says_so_and_gives_up_or_goes_on_alone() {
    for (options, status) in [("--patience 1", 3), ("--alone-after 0.5", 0)] {
        let home = Home::new();
        let (mut host, ticket) = host(&home, "--players 2 --speed 4 --max-ticks 300");
        let mut guest = join(&home, &ticket, "ann", &format!("--timeout 1 {options}"));
        guest.wait_for("started");
        host.kill();
        guest.wait_for("quorum_lost");
        let guest = guest.exits_with(status);
        assert_eq!(guest.all("finished").len(), usize::from(status == 0));
        home.run("replay verify ann.replay", 0);
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_says_goodbye_and_leaves_a_replay_to_resume() {
    let home = Home::new();
    let ([host, mut ann, bob], _) = three(&home, "--speed 4", ["--stats", ""]);
    ann.wait_for("stats");
    host.interrupt();
    assert!(host.exits_with(0).all("finished").is_empty());
    let left = ann.wait_for("left");
    assert_eq!((&left["seat"], &left["reason"]), (&json!(0), &json!("quit")));
    drop((ann, bob));

    let verify = home.run("replay verify host.replay", 0);
    assert_eq!(verify.one("verified")["complete"], true);
    let stopped = verify.one("verified")["ticks"].as_u64().unwrap();
    let resume = "host --resume host.replay --bot --local 3 --listen 127.0.0.1:0 --speed max";
    let resumed = home.start(&format!("{resume} --record on.replay --max-ticks {}", stopped + 50));
    assert_eq!(home.finish([resumed], 0)[0].one("finished")["ticks"], stopped + 50);
    let at_the_seam = |file| home.text(&format!("replay dump {file} --tick {stopped}"), 0);
    assert_eq!(at_the_seam("on.replay"), at_the_seam("host.replay"));
}

#[test]
fn of_two_players_that_record_to_one_file_one_saves_it_and_the_other_fails() {
    for overwrite in ["", "--overwrite"] {
        let home = Home::new();
        let (mut host, ticket) = host(&home, "--speed 4 --max-ticks 240 --timeout 60");
        let guest = |name| {
            let options = format!("--timeout 60 --record same.replay {overwrite}");
            let mut guest = home.start(&format!("join {ticket} --bot --name {name} {options}"));
            guest.ticket();
            guest
        };
        let mut guests = [guest("ann"), guest("bob")];
        let hash = host.wait_for("finished")["hash"].clone();
        let mut statuses = guests.each_mut().map(Process::status);
        statuses.sort();
        assert_eq!(statuses, [Some(0), Some(2)], "{overwrite}");
        assert_eq!(home.run("replay verify same.replay", 0).one("verified")["hash"], hash);
    }
}

#[test]
fn a_ticket_comes_from_standard_input_or_a_variable() {
    let home = Home::new();
    let (host, ticket) = host(&home, &format!("{FAST} --max-ticks 60"));
    // The pipe stays open, as a terminal would.
    let (input, mut typed) = std::io::pipe().unwrap();
    write!(typed, "\n{ticket}\r\n").unwrap();
    let mut ann = home.command("join - --bot --name ann --timeout 60");
    ann.stdin(input);
    let mut bob = home.command("join --bot --name bob --timeout 60");
    bob.env("INSTEP_TICKET", &ticket);
    home.finish([host, Process::spawn(ann), Process::spawn(bob)], 0);
    assert!(home.run("join --bot", 2).log().contains("INSTEP_TICKET"));
    assert!(home.run("join - --bot", 2).log().contains("no ticket on standard input"));
}

#[cfg(unix)]
#[test]
fn a_hangup_ends_a_match_unless_it_is_ignored() {
    // Under `nohup` every child ignores it, and no shell can undo that.
    let shell = std::process::Command::new("sh").args(["-c", "kill -HUP $$"]).status();
    let is_inherited = shell.unwrap().success();
    for (prelude, finishes) in [("trap '' HUP", 1), (":", usize::from(is_inherited))] {
        let alone = format!("{HOST} --listen 127.0.0.1:0 --local 3 --max-ticks 60");
        let home = Home::new();
        let mut host = home.start_after(prelude, &alone);
        host.wait_for("started");
        host.signal("HUP");
        assert_eq!(host.exits_with(0).all("finished").len(), finishes, "{prelude}");
        home.run("replay verify host.replay", 0);
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_names_the_file_and_what_it_holds() {
    let home = Home::new();
    let alone = format!("{HOST} --listen 127.0.0.1:0 --local 3 --speed max --tick-hashes");
    home.run(&format!("{alone} --max-ticks 1"), 0);
    let blocks = home.path("host.replay").metadata().unwrap().len() / 512 + 8;
    let full = format!("rm host.replay; trap '' XFSZ; ulimit -f {blocks}");
    let host = home.start_after(&full, &format!("{alone} --max-ticks 3000")).exits_with(2);
    let verify = home.run("replay verify host.replay --allow-unfinished", 0);
    let held = verify.one("verified")["ticks"].as_u64().unwrap();
    assert!(0 < held && Some(held) < host.one("finished")["ticks"].as_u64(), "{held}");
    let message = host.one("error")["message"].as_str().unwrap();
    assert!(message.contains(&format!("host.replay holds the match only up to tick {held}:")));
    assert!(!message.contains("no replay"), "{message}");
    host.one("recording_failed");
}
