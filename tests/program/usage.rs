//! Mistakes on the command line end with status 2 and their cause, before anything is changed.

use std::fs;

use crate::process::Home;

const HOST: &str = "host --game tactics --listen 127.0.0.1:0";

#[test]
fn each_mistake_is_named() {
    let home = Home::new();
    for (arguments, cause) in [
        ("demo --game chess", "tactics"),
        ("demo --game tactics --players 4", "1 to 3 players"),
        ("demo --game tactics --players 0", "1 to 3 players"),
        ("demo --game tactics --layout nowhere", "choose from"),
        ("demo --game tactics --data nowhere", "nowhere"),
        ("demo --game tactics --record .", "not a regular file"),
        ("demo --game tactics --mode short", "tactics has no option --mode"),
        (&format!("{HOST} --bot --speed 0"), "0.001"),
        (&format!("{HOST} --bot --speed nan"), "0.001"),
        (&format!("{HOST} --bot --start-with 4"), "--start-with"),
        (&format!("{HOST} --bot --local 4"), "3"),
        (&format!("{HOST} --bot --resume nothing.replay"), "nothing.replay"),
        ("join nonsense --bot", "ticket"),
        ("replay info nothing.replay", "nothing.replay"),
        ("replay verify . --shard 3/2", "I/N"),
        ("check --seeds 5..5", "excludes its end"),
    ] {
        let log = home.run(arguments, 2).log();
        assert!(log.contains(cause), "{arguments}: {log}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_display_the_message_points_to_bots() {
    for arguments in ["", "play", HOST] {
        let refused = Home::new().run(arguments, 2);
        assert!(refused.log().contains("--bot") && refused.log().contains("demo"));
        assert!(refused.all("ticket").is_empty());
    }
}

#[test]
fn a_file_is_not_overwritten_unasked() {
    let home = Home::new();
    fs::write(home.path("mine"), "precious").unwrap();
    let demo = "demo --game tactics --players 1 --max-ticks 10 --record mine";
    assert!(home.run(demo, 2).log().contains("exists"));
    assert_eq!(fs::read(home.path("mine")).unwrap(), b"precious");
    home.run(&format!("{demo} --overwrite"), 0);
    assert_eq!(home.run("replay info mine", 0).one("info")["ticks"], 10);
}

#[test]
fn a_data_file_past_the_limit_is_refused() {
    let home = Home::new();
    fs::create_dir_all(home.path("data/tactics")).unwrap();
    for name in ["rules", "heroes", "enemies", "layouts", "run"] {
        let file = fs::File::create(home.path(format!("data/tactics/{name}.json"))).unwrap();
        file.set_len((16 << 20) + 1).unwrap();
    }
    assert!(home.run("demo --game tactics --data data", 2).log().contains("16 MiB"));
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let log = Home::new().run("replay info \u{1b}[2J", 2).log();
    assert!(log.contains("\\u001b[2J") && !log.contains('\u{1b}'), "{log:?}");
}

#[test]
fn completions_know_the_games_and_their_options() {
    let script = Home::new().text("completions bash", 0);
    assert!(["tactics", "--layout", "--inject-desync"].iter().all(|word| script.contains(word)));
}

#[test]
fn a_ticket_in_the_wrong_place_is_not_printed() {
    let home = Home::new();
    let ticket = home.start(&format!("{HOST} --bot")).ticket();
    let cut = &ticket[..ticket.len() - 9];
    for arguments in [&ticket, cut, &format!("host {ticket}"), &format!("join {ticket} {ticket}")] {
        let log = home.run(arguments, 2).log();
        assert!(log.contains("instep join TICKET") && !log.contains(cut), "{log}");
    }
}
