//! Real processes are killed, quit or sleep, and get back into their match.

use std::net::UdpSocket;
use std::time::{Duration, Instant};

use crate::matches::{PACED, host, join, seat};
use crate::process::{Home, Process};

/// Starts `name` again by the command that the manual gives.
fn rejoin(home: &Home, ticket: &str, name: &str) -> Process {
    home.start(&format!("join {ticket} --bot --name {name}"))
}

/// A host and a guest that have played for a second, with the host's ticket.
fn two(home: &Home, host_options: &str, guest_options: &str) -> (Process, Process, String) {
    let (mut host, ticket) = host(home, &format!("--players 2 {PACED} {host_options}"));
    let mut guest = join(home, &ticket, "ann", &format!("--stats {guest_options}"));
    host.wait_for("started");
    guest.wait_for("stats");
    (host, guest, ticket)
}

#[test]
fn the_killed_host_of_two_is_seated_again() {
    let home = Home::new();
    let (mut host, guest, ticket) = two(&home, "", "");
    host.kill();
    let (began, mut again) = (Instant::now(), rejoin(&home, &ticket, "host"));
    assert_eq!(again.wait_for("started")["seat"], 0);
    println!("the host was seated after {:?}", began.elapsed());
    home.finish([again, guest], 0);
}

#[test]
#[ignore = "slow: `.ci/run slow` runs it"]
fn slow_both_killed_players_are_seated_again_in_either_order() {
    for order in [[("host", 0), ("ann", 1)], [("ann", 1), ("host", 0)]] {
        let home = Home::new();
        let (mut host, mut guest, ticket) = two(&home, "", "");
        host.kill();
        guest.kill();
        let (began, mut again) =
            (Instant::now(), order.map(|(name, _)| rejoin(&home, &ticket, name)));
        for (player, (_, seat)) in again.iter_mut().zip(order) {
            assert_eq!(player.wait_for("started")["seat"], seat);
        }
        println!("both were seated after {:?}", began.elapsed());
        home.finish(again, 0);
    }
}

#[test]
fn a_restarted_host_says_that_it_waits_for_its_guest() {
    let home = Home::new();
    let (mut host, mut guest, ticket) = two(&home, "", "");
    host.kill();
    guest.kill();
    let mut again = rejoin(&home, &ticket, "host");
    again.wait_for("waiting");
    home.finish([again, rejoin(&home, &ticket, "ann")], 0);
}

#[test]
#[ignore = "slow: `.ci/run slow` runs it"]
fn slow_a_guest_that_gave_up_gets_its_seat_back() {
    for patience in [1, 60] {
        let home = Home::new();
        let (host, mut guest, ticket) = two(&home, "", &format!("--patience {patience}"));
        host.signal("STOP");
        guest.wait_for("quorum_lost");
        if patience == 1 {
            guest.exits_with(3);
        } else {
            guest.interrupt();
            guest.exits_with(0);
        }
        host.signal("CONT");
        let [_, again] = home.finish([host, rejoin(&home, &ticket, "ann")], 0);
        assert_eq!(seat(&again), 1);
    }
}

#[test]
fn a_guest_that_quit_gets_its_seat_back() {
    let home = Home::new();
    let (mut host, guest, ticket) = two(&home, "", "");
    guest.interrupt();
    guest.exits_with(0);
    assert_eq!(host.wait_for("left")["reason"], "quit");
    let [_, again] = home.finish([host, rejoin(&home, &ticket, "ann")], 0);
    assert_eq!(seat(&again), 1);
}

#[test]
#[ignore = "slow: `.ci/run slow` runs it"]
fn slow_both_sides_of_a_fork_are_told_and_one_joins_the_other_by_its_ticket() {
    let home = Home::new();
    let (mut host, ticket) = host(&home, "--players 2 --max-ticks 600");
    let mut guest = join(&home, &ticket, "ann", "--stats --alone-after 0.1");
    let guests_ticket = guest.ticket();
    guest.wait_for("stats");
    host.signal("STOP");
    guest.wait_for("alone");
    guest.wait_for("quorum_regained");
    host.signal("CONT");
    host.wait_for("forked");
    guest.wait_for("forked");
    host.interrupt();
    host.exits_with(0);
    let [again, _] = home.finish([rejoin(&home, &guests_ticket, "host"), guest], 0);
    assert_eq!(seat(&again), 0);
    home.run("replay verify host.replay", 0);
}

#[test]
#[ignore = "slow: `.ci/run slow` runs it"]
fn slow_joiners_say_what_they_wait_for_and_keep_trying() {
    let home = Home::new();
    let (host, ticket) = host(&home, "--players 2 --speed 4 --max-ticks 600");
    host.signal("STOP");
    let mut joiners =
        [join(&home, &ticket, "ann", ""), home.start(&format!("join {ticket} --spectate"))];
    for joiner in &mut joiners {
        let waiting = joiner.wait_for("waiting");
        assert!(waiting["reason"].as_str().unwrap().contains("answer"), "{waiting}");
    }
    wait_for_a_joiner_to_give_up(6);
    host.signal("CONT");
    let [guest, watcher] = joiners;
    home.finish([host, guest, watcher], 0);
}

#[test]
#[ignore = "slow: `.ci/run slow` runs it"]
fn slow_an_old_lobby_keeps_a_guest_that_slept_and_ends_well_on_ctrl_c() {
    let home = Home::new();
    let (mut host, ticket) = host(&home, "--players 3");
    let mut guest = join(&home, &ticket, "ann", "");
    let mut wait_for_lobby_of = |taken: u8| while host.wait_for("lobby")["taken"] != taken {};
    wait_for_lobby_of(2);
    guest.wait_for("lobby");
    guest.signal("STOP");
    wait_for_lobby_of(1);
    wait_for_a_joiner_to_give_up(11);
    guest.signal("CONT");
    wait_for_lobby_of(2);
    host.interrupt();
    assert!(host.exits_with(0).all("error").is_empty());
    assert!(guest.exits_with(3).log().contains("closed the lobby"));
}

/// Lets `seconds` pass, and shows that a joiner which nobody answers tries for just so long.
fn wait_for_a_joiner_to_give_up(seconds: u64) {
    let (home, silent) = (Home::new(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let (_host, ticket) = host(&home, &format!("--advertise {}", silent.local_addr().unwrap()));
    let began = Instant::now();
    join(&home, &ticket, "bob", &format!("--patience {seconds}")).exits_with(3);
    assert!(began.elapsed() >= Duration::from_secs(seconds));
}
