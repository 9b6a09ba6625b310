//! Real processes that save, quit or crash, and go on another day.

#![cfg(unix)]

#[allow(dead_code, reason = "the tests of the main program use the rest")]
#[path = "../../program/process.rs"]
mod process;

use std::process::Stdio;

use process::{Home, Process};
use serde_json::{Value, json};

const PROGRAM: &str = env!("CARGO_BIN_EXE_instep-samples");
const NAMES: [&str; 3] = ["ann", "bob", "cy"];
const PEER: &str = "--bot --listen 127.0.0.1:0 --timeout 60";

/// Three people, each with a machine of their own.
struct Party([Home; 3]);

impl Party {
    fn start(&self, who: usize, variant: &str, arguments: &str) -> Process {
        let mut command = self.0[who].command(&format!("{arguments} {PEER} --name {}", NAMES[who]));
        command.env("VARIANT", variant);
        Process::spawn(command)
    }

    /// The first of `order` hosts, and the others join one after another. Gives their processes in
    /// the order of [`NAMES`], once each has been seated as that order has it.
    fn sit(&self, order: [usize; 3], variant: &str, host: &str) -> [Process; 3] {
        let mut first = self.start(order[0], variant, &format!("host {host}"));
        let join = format!("join {}", first.ticket());
        let second = self.start(order[1], variant, &join);
        while first.wait_for("lobby")["taken"] != 2 {}
        let mut seated = [
            (order[0], first),
            (order[1], second),
            (order[2], self.start(order[2], variant, &join)),
        ];
        seated.sort_by_key(|(who, _)| *who);
        seated.map(|(who, mut process)| {
            assert_eq!(process.wait_for("started")["seat"], who, "{order:?}");
            process
        })
    }

    /// A first evening in which ann, bob and cy have taken the seats 0, 1 and 2, and have been saved.
    fn first_evening(&self) -> [Process; 3] {
        let mut players = self.sit([0, 1, 2], "", "--game farm --players 3 --record 1.replay");
        players.iter_mut().for_each(|player| drop(player.wait_for("save")));
        players
    }

    fn state(&self, who: usize, variant: &str, arguments: &str) -> Value {
        let mut command = self.0[who].command(&format!("replay dump {arguments}"));
        command.env("VARIANT", variant);
        Process::spawn(command).exits_with(0).one("state").clone()
    }

    /// Goes on from `file` of the first of `order` for 20 ticks. Gives the state that everyone has
    /// begun from, and the one that everyone has ended in.
    fn resume(&self, order: [usize; 3], variant: &str, file: &str, tick: u64) -> [Value; 2] {
        let host = format!("--resume {file} --speed max --max-ticks {}", tick + 20);
        let players = self.sit(order, variant, &host).map(|player| player.exits_with(0));
        [format!("--tick {tick}"), String::new()].map(|at| {
            let replay = |who: usize| players[who].one("saved")["file"].as_str().unwrap();
            let states =
                [0, 1, 2].map(|who| self.state(who, variant, &format!("{} {at}", replay(who))));
            assert!(states.iter().all(|state| *state == states[0]), "{states:?}");
            states[0].clone()
        })
    }

    /// The last save of `player`, and its tick.
    fn save_of(&self, who: usize, player: &Process) -> (String, u64) {
        let file = player.all("save").last().unwrap()["file"].as_str().unwrap().to_owned();
        let info = self.0[who].run(&format!("replay info {file}"), 0).one("save_info").clone();
        assert_eq!(info["owners"], json!(NAMES));
        (file, info["ticks"].as_u64().unwrap())
    }
}

fn party() -> Party {
    Party([(); 3].map(|()| Home::new()))
}

fn quit(players: [Process; 3]) -> [Process; 3] {
    players.iter().for_each(Process::interrupt);
    players.map(|player| player.exits_with(0))
}

#[test]
fn seats_and_world_come_back_under_every_host_in_every_order_and_after_a_patch() {
    let party = party();
    let players = quit(party.first_evening());
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let (host, (file, tick)) = (order[0], party.save_of(order[0], &players[order[0]]));
        let replay = players[host].one("saved")["file"].as_str().unwrap();
        let [begun, _] = party.resume(order, "", &file, tick);
        assert_eq!(begun, party.state(host, "", &format!("{replay} --tick {tick}")));
    }

    let (file, tick) = party.save_of(1, &players[1]);
    let [before, _] = party.resume([1, 2, 0], "", &file, tick);
    let [begun, ended] =
        party.resume([1, 2, 0], "patched", &file, tick).map(|it| it["state"].clone());
    assert_eq!((&begun["crops"], &begun["rain"]), (&before["state"]["crops"], &json!(0)));
    let days = begun["days"].as_u64().unwrap();
    assert_eq!((&ended["days"], &ended["rain"]), (&json!(days + 2 * 20), &json!(20)));
}

#[test]
fn after_all_were_killed_a_save_and_a_replay_both_give_each_its_seat() {
    let party = party();
    let mut players = party.first_evening();
    players.iter_mut().for_each(Process::kill);
    let (file, tick) = party.save_of(2, &players[2]);
    party.resume([2, 1, 0], "", &file, tick);
    let tick = party.0[0].run("replay info 1.replay", 0).one("info")["ticks"].as_u64().unwrap();
    party.resume([0, 2, 1], "", "1.replay", tick);
}

#[test]
fn a_stranger_needs_to_be_given_a_seat() {
    let (party, stranger) = (party(), Home::new());
    let (file, _) = party.save_of(0, &quit(party.first_evening())[0]);
    let refused = stranger.run(&format!("host --resume {file} {PEER} --name dan"), 2);
    assert!(refused.log().contains("kept for ann, bob, cy"), "{}", refused.log());
    for (given, status) in [("", Some(3)), ("--seat 1=Dan --start-with 2", None)] {
        let mut host = party.start(0, "", &format!("host --resume {file} {given}"));
        let mut dan = stranger.start(&format!("join {} {PEER} --name dan", host.ticket()));
        match status {
            Some(status) => assert!(dan.exits_with(status).log().contains("are kept for")),
            None => assert_eq!(dan.wait_for("started")["seat"], 1),
        }
    }
}

#[test]
fn a_saved_world_is_not_lost_by_a_slip() {
    let home = Home::new();
    let host = format!("host {PEER} --save week.save");
    let mut first = home.start(&format!("{host} --game farm --players 2 --local 2 --name ann"));
    first.wait_for("save");
    first.interrupt();
    first.exits_with(0);
    let again = home.run(&format!("{host} --game farm"), 2);
    assert!(again.log().contains("--resume"), "{}", again.log());
    let stranger = home.run(&format!("{host} --resume week.save --name zed"), 2);
    assert!(stranger.log().contains("none is left for zed"), "{}", stranger.log());

    let seats = "--seat 0=bot --seat 1=ann";
    let mut command =
        home.command(&format!("{host} --resume week.save {seats} --name ann --console --wait"));
    command.stdin(Stdio::piped());
    let mut ann = Process::spawn(command);
    ann.wait_for("lobby");
    ann.type_line("/set players 2");
    assert!(ann.wait_for("refused")["message"].as_str().unwrap().contains("keeps its setup"));
    ann.type_line("/ready");
    let started = ann.wait_for("started");
    assert!(started["seat"] == 1 && started["tick"].as_u64() > Some(1), "{started}");
    std::fs::write(home.path("notes.txt"), "mine").unwrap();
    ann.type_line("/save notes.txt");
    assert!(ann.wait_for("save_failed").to_string().contains("is no save"));
    assert_eq!(std::fs::read(home.path("notes.txt")).unwrap(), b"mine");
}

#[test]
fn the_console_chats_chooses_changes_the_lobby_and_plays_again() {
    let home = Home::new();
    let console = |arguments: &str| {
        let mut command = home.command(&format!("{arguments} {PEER} --console --wait --matches 2"));
        command.stdin(Stdio::piped());
        Process::spawn(command)
    };
    let mut ann =
        console("host --game farm --players 3 --max-ticks 90 --name ann --record a.replay");
    let mut bob = console(&format!("join {} --name bob --choose RYE", ann.ticket()));
    while ann.wait_for("lobby")["players"][1]["choice"] != "rye" {}
    bob.type_line("\u{feff}hello \u{1b}[2J\r");
    assert_eq!(ann.wait_for("chat")["text"], "hello [2J");
    ann.type_line("/choose barley");
    assert!(ann.wait_for("refused")["message"].as_str().unwrap().contains("choose from oats, rye"));
    ann.type_line("/set players 2");
    ann.type_line("/swap 0 1");
    while bob.wait_for("lobby")["players"][0]["name"] != "bob" {}
    let mut hashes = Vec::new();
    for round in 0..2 {
        [&mut ann, &mut bob].into_iter().for_each(|player| player.type_line("/ready"));
        assert_eq!(bob.wait_for("started")["seat"], 0);
        bob.type_line("/speed 2");
        if round == 0 {
            assert_eq!(ann.wait_for("speed")["speed"], 2.0);
        }
        hashes.push(ann.wait_for("finished")["hash"].clone());
        if round == 0 {
            [&mut ann, &mut bob]
                .into_iter()
                .for_each(|it| while it.wait_for("lobby")["taken"] != 2 {});
        }
    }
    drop([ann, bob].map(|player| player.exits_with(0)));
    for (file, hash) in ["a.replay", "a.1.replay"].into_iter().zip(hashes) {
        let end = home.run(&format!("replay dump {file}"), 0).one("state").clone();
        assert_eq!((&end["chain"], &end["state"]["grains"]), (&hash, &json!([2, 0])));
    }
}
