//! A match goes on once enough of its players are running and can reach each other.

use instep_net::protocol::DialError;
use instep_replay::{Destination, Replay};

use crate::support::*;

const GUEST: Node = Node(1);

fn all_play(lab: &Lab<Tally>, players: usize) -> bool {
    let plays =
        |node| lab.phase(node) == Phase::Playing && seated(lab, node).len() == players as u8;
    nodes(0..players).into_iter().all(plays)
}

fn finish_with_whole_replays(lab: &mut Lab<Tally>, players: usize) -> Outcome<Verdict<Tally>> {
    let verdict = lab.finish()?;
    assert_eq!(verdict.finishers, nodes(0..players));
    assert_eq!(verdict.replays.iter().filter(|(_, it)| it.info().complete()).count(), players);
    Ok(verdict)
}

#[test]
fn the_host_of_two_is_killed_and_seated_again_within_3_s() -> Outcome {
    for (wire, down) in [(Wire::Bare, 0), (Wire::Bare, 20), (Wire::Quic, 0), (Wire::Quic, 7)] {
        let mut lab = Match { wire, ticks: 900, ..of(2) }.start()?;
        lab.crash(HOST);
        lab.run_for(secs(down))?;
        let agreed = stats(&lab, GUEST).agreed;
        lab.join(HOST, HOST, Config::default());
        let took = lab.run_until(secs(20), |lab| all_play(lab, 2))?;
        println!("{wire:?}, down for {down} s: both play after {took:?}");
        assert!(took < secs(3), "{took:?} after {down} s on {wire:?}");
        assert_eq!(lab.peer(HOST, Peer::seats), Some(Seat(0).into()));
        finish_with_whole_replays(&mut lab, 2)?;
        assert!(!saw(&lab, GUEST, |it| matches!(it, Event::Rewound(tick) if *tick < agreed)));
    }
    Ok(())
}

#[test]
fn everybody_is_killed_and_the_match_goes_on_from_what_their_disks_hold() -> Outcome {
    for (wire, players) in [(Wire::Bare, 2), (Wire::Bare, 3), (Wire::Bare, 4), (Wire::Quic, 2)] {
        let mut lab = Match { wire, ticks: 1500, ..of(players) }.start()?;
        run_to(&mut lab, HOST, 600)?;
        nodes(0..players).into_iter().for_each(|node| lab.crash(node));
        nodes(0..players).into_iter().for_each(|node| lab.join(node, HOST, Config::default()));
        let on_disk = nodes(0..players).into_iter().map(|node| lab.recorded(node)).min().unwrap();
        let took = lab.run_until(secs(20), |lab| all_play(lab, players))?;
        println!("{wire:?}, {players} players: all play after {took:?}");
        assert!(players > 2 || took < secs(3), "{took:?} on {wire:?}");
        for node in nodes(0..players) {
            assert_eq!(lab.peer(node, Peer::seats), Some(Seat(node.0 as u8).into()));
            let too_early = |it: &_| matches!(it, Event::Started { tick, .. } if *tick <= on_disk);
            assert!(on_disk > Tick(450) && !saw(&lab, node, too_early), "{on_disk}");
        }
        assert_eq!(finish_with_whole_replays(&mut lab, players)?.revivals, 1);
    }
    Ok(())
}

#[test]
fn two_forks_are_both_told_and_either_can_join_the_other_and_keeps_its_own_replay() -> Outcome {
    for (mover, stayer) in [(HOST, GUEST), (GUEST, HOST)] {
        let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let file = |node: Node| Destination::new_file(folders[node.0].path().join("own.replay"));
        let mut lab =
            of(2).start_with(|node| Config { record: Some(file(node)), ..Config::default() })?;
        // The checker follows one history, and here there are two.
        lab.allow_lies();
        lab.freeze(HOST, secs(8));
        wait_for(&mut lab, GUEST, Phase::NoQuorum)?;
        lab.go_on_alone(GUEST);
        let is_told = |lab: &Lab<_>, node| saw(lab, node, |event| matches!(event, Event::Forked));
        lab.run_until(secs(12), |lab| is_told(lab, HOST) && is_told(lab, GUEST))?;
        lab.run_for(secs(8))?;
        assert_eq!([seated(&lab, HOST), seated(&lab, GUEST)], [Seats(0b01), Seats(0b10)]);

        let left_off = *lab.confirmed(mover).unwrap();
        assert_eq!(lab.steer(mover, Peer::join_fork), Some(true));
        lab.run_until(secs(5), |lab| all_play(lab, 2))?;
        lab.run_until(secs(60), |lab| [HOST, GUEST].map(|it| lab.phase(it)) == [Phase::Closed; 2])?;
        let ending = |node| lab.peer(node, |peer| peer.ending().cloned()).flatten().unwrap();
        let end = ending(HOST);
        assert_eq!(end, ending(GUEST));
        drop(lab);

        let replays_of = |node: Node| {
            let verified = std::fs::read_dir(&folders[node.0]).unwrap().map(|entry| {
                let found = Replay::open(entry.unwrap().path()).unwrap().verify::<Tally>().unwrap();
                assert!(found.ok(), "{found}");
                (found.ticks, found.hash)
            });
            let mut verified: Vec<_> = verified.collect();
            verified.sort_by_key(|(ticks, _)| *ticks);
            verified
        };
        assert_eq!(replays_of(stayer), [(end.tick, end.chain)]);
        let [(own, _), joined] = replays_of(mover)[..] else { panic!("{:?}", replays_of(mover)) };
        assert!(own.0.abs_diff(left_off.tick.0) < 30, "{own} against {}", left_off.tick);
        assert_eq!(joined, (end.tick, end.chain));
    }
    Ok(())
}

#[test]
fn a_guest_that_sleeps_10_s_in_the_lobby_plays() -> Outcome {
    for wire in WIRES {
        let game = Match { wire, ticks: 400, ..of(3) };
        let mut lab = game.lab();
        lab.host(HOST, game.hosting(), Config::default())?;
        lab.join(GUEST, HOST, Config::default());
        wait_for(&mut lab, GUEST, Phase::Lobby)?;
        lab.freeze(GUEST, secs(10));
        lab.run_for(secs(13))?;
        assert_eq!(lab.phase(GUEST), Phase::Lobby);
        assert_eq!(lab.peer(HOST, |host| host.players().len()), Some(2));
        lab.join(Node(2), HOST, Config::default());
        assert_eq!(finish_undisturbed(&mut lab)?.finishers, nodes(0..3));
    }
    Ok(())
}

#[test]
fn a_guest_whose_host_vanishes_from_the_lobby_names_no_cause_that_it_does_not_know() -> Outcome {
    let game = of(3);
    let mut lab = game.lab();
    lab.host(HOST, game.hosting(), Config::default())?;
    lab.join(GUEST, HOST, Config { patience: secs(20), ..Config::default() });
    wait_for(&mut lab, GUEST, Phase::Lobby)?;
    lab.network().split(&[HOST]);
    lab.run_for(secs(18))?;
    assert_eq!(lab.phase(GUEST), Phase::Connecting);
    let failure = failure(&mut lab, GUEST, secs(8))?;
    assert!(matches!(failure, Failure::CutOff(_) | Failure::Unreachable(_)), "{failure:?}");
    Ok(())
}

#[test]
fn a_host_that_closes_an_old_lobby_has_not_failed() -> Outcome {
    let game = of(2);
    let mut lab = game.lab();
    lab.host(HOST, game.hosting(), Config::default())?;
    lab.run_for(secs(90))?;
    lab.quit(HOST);
    wait_for(&mut lab, HOST, Phase::Closed)?;
    assert_eq!(lab.peer(HOST, |host| host.failure().cloned()), Some(None));
    Ok(())
}

#[test]
fn a_joiner_and_a_spectator_say_what_they_wait_for_while_the_host_is_out_of_reach() -> Outcome {
    for wire in WIRES {
        let mut lab = Match { wire, spare_seats: 1, ticks: 1200, ..of(1) }.start()?;
        lab.network().split(&[HOST]);
        lab.join(Node(1), HOST, Config::default());
        lab.join(Node(2), HOST, spectator());
        lab.run_for(secs(6))?;
        for node in nodes(1..3) {
            assert_eq!(lab.phase(node), Phase::Connecting);
            assert!(saw(&lab, node, |it| matches!(it, Event::Waiting(DialError::NoAnswer))));
        }
        assert_eq!(lab.finish()?.finishers, nodes(0..3));
    }
    Ok(())
}

#[test]
fn the_guests_play_when_the_host_dies_before_one_of_them_has_the_roster() -> Outcome {
    for unlucky in nodes(1..3) {
        let game = Match { ticks: 600, ..of(3) };
        let mut lab = game.lab();
        lab.host(
            HOST,
            Hosting { start_with: None, seats: 4, ..game.hosting() },
            Config::default(),
        )?;
        nodes(1..3).into_iter().for_each(|node| lab.join(node, HOST, Config::default()));
        lab.run_for(secs(2))?;
        lab.network().cut_one_way(HOST, unlucky);
        lab.steer(HOST, Peer::start);
        let lucky = Node(3 - unlucky.0);
        lab.run_until(secs(1), |lab| lab.peer(lucky, Peer::epoch) == Some(Some(0)))?;
        lab.crash(HOST);
        assert_eq!(lab.peer(unlucky, Peer::epoch), Some(None));
        assert_eq!(lab.finish()?.finishers, nodes(1..3));
    }
    Ok(())
}

#[test]
fn the_guests_play_whichever_message_of_the_start_is_the_hosts_last() -> Outcome {
    for survived in 0..16 {
        let game = Match { ticks: 600, ..of(3) };
        let mut lab = game.lab();
        lab.host(HOST, game.hosting(), Config::default())?;
        lab.join(Node(1), HOST, Config::default());
        lab.run_for(secs(1))?;
        let mut sent = 0;
        lab.tap(HOST, move |outgoing| {
            sent += u32::from(outgoing.lane.is_some());
            if sent > survived { Fate::Crash } else { Fate::Send }
        });
        lab.join(Node(2), HOST, Config::default());
        lab.run_for(secs(2))?;
        lab.crash(HOST);
        let has_begun = nodes(1..3).iter().any(|&it| lab.peer(it, Peer::epoch) != Some(None));
        assert!(has_begun || survived < 15, "the start takes fewer messages than that");
        if has_begun {
            assert_eq!(lab.finish()?.finishers, nodes(1..3));
        }
    }
    Ok(())
}
