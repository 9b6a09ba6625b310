//! Players that quit, crash, are kicked or are cut off.

use std::cell::Cell;
use std::rc::Rc;

use instep_net::protocol::Lane;

use crate::support::*;

#[test]
fn the_leave_tick_is_agreed_when_the_last_packets_reach_one_peer() -> Outcome {
    for (seed, lucky) in [(1, HOST), (2, Node(1))] {
        let mut lab = Match { seed, ..of(3) }.start()?;
        lab.join(Node(3), Node(1), spectator());
        wait_for(&mut lab, Node(3), Phase::Spectating)?;
        lab.tap(Node(2), move |sent| if sent.to == lucky { Fate::Send } else { Fate::Drop });
        let cut_at = lab.tick(Node(2));
        lab.run_for(ms(150))?;
        lab.crash(Node(2));
        let verdict = lab.finish()?;
        let [tick] = left_at(&verdict, 2)[..] else { panic!("seat 2 leaves once") };
        assert!(tick > cut_at + 3, "the longest tail counts: {tick} against {cut_at}");
        assert_eq!(verdict.finishers, nodes([0, 1, 3]));
        for node in verdict.finishers {
            assert_eq!(leaves(&lab, node), [(Seat(2), tick, LeaveReason::Silent)]);
        }
    }
    Ok(())
}

#[test]
fn a_survivor_that_ran_ahead_goes_back() -> Outcome {
    // The others' inputs are far ahead, so the leaver's alone decide how far a peer can play.
    let delay = |node| Delay::Fixed(if node == Node(4) { 4 } else { 30 });
    let mut lab = of(5).start_with(|node| Config { delay: delay(node), ..Config::default() })?;
    for other in nodes(0..3) {
        lab.network().cut_one_way(Node(4), other);
        lab.network().cut_one_way(Node(3), other);
    }
    lab.run_for(ms(400))?;
    lab.crash(Node(4));
    let ahead = lab.tick(Node(3));
    lab.run_until(secs(6), |lab| !leaves(lab, HOST).is_empty())?;
    let verdict = lab.finish()?;
    assert!(left_at(&verdict, 4)[0] + 10 < ahead);
    assert!(verdict.void_branches > 0);
    assert_eq!(verdict.finishers, nodes(0..4));
    assert!(saw(&lab, Node(3), |event| matches!(event, Event::Rewound(tick) if *tick < ahead)));
    Ok(())
}

#[test]
fn a_survivor_that_ran_ahead_goes_back_when_only_its_vote_is_late() -> Outcome {
    let delay = |node| Delay::Fixed(if node == Node(4) { 4 } else { 30 });

    let config = |node| Config { delay: delay(node), ..Config::default() };
    let mut lab = of(5).start_with(config)?;
    let held = Rc::new(std::cell::RefCell::new(Vec::new()));
    let (holding, store) = (Rc::new(Cell::new(true)), held.clone());
    let hold = holding.clone();
    lab.tap(Node(3), move |sent| {
        if !hold.get() || sent.lane != Some(Lane::Control) {
            return Fate::Send;
        }
        store.borrow_mut().push(sent.clone());
        Fate::Drop
    });

    lab.tap(Node(4), |sent| if sent.to == Node(3) { Fate::Send } else { Fate::Drop });

    lab.run_for(ms(400))?;
    lab.crash(Node(4));
    lab.run_until(secs(6), |lab| !leaves(lab, HOST).is_empty())?;
    holding.set(false);
    held.take().into_iter().for_each(|sent| _ = lab.inject(Node(3), sent));
    let verdict = lab.finish()?;
    assert!(verdict.void_branches > 0);
    assert!(saw(&lab, Node(3), |event| matches!(event, Event::Rewound(_))));
    assert_eq!((left_at(&verdict, 3), verdict.finishers), (vec![], nodes(0..4)));
    Ok(())
}

#[test]
fn one_failure_ends_no_match_when_one_of_eight_dies_at_a_random_tick() -> Outcome {
    for seed in 0..8 {
        let mut lab = Match { seed, profile: Profile::FAR, ticks: 700, ..of(8) }.start()?;
        lab.run_for(ms(instep_sim::Rng::new(seed).below(3000).into()))?;
        lab.crash(Node(seed as usize));
        let verdict = lab.finish()?;
        assert_eq!(verdict.finishers, nodes((0..8).filter(|&node| node != seed as usize)));
        assert_eq!(verdict.frames.iter().filter(|frame| !frame.left.is_empty()).count(), 1);
    }
    Ok(())
}

#[test]
fn one_failure_ends_no_match_when_the_host_dies() -> Outcome {
    for wire in WIRES {
        let mut lab = Match { wire, ticks: 900, ..of(3) }.start()?;
        lab.crash(HOST);
        let from = lab.tick(Node(1));
        let stood_still = lab.run_until(secs(10), |lab| lab.tick(Node(1)) > from + 15)?;
        assert!(stood_still < secs(3), "{stood_still:?}");
        assert_eq!(lab.finish()?.finishers, nodes(1..3));
    }
    Ok(())
}

#[test]
fn one_failure_ends_no_match_when_the_ballots_leader_dies_after_each_message_in_turn() -> Outcome {
    for survived in 0.. {
        let mut lab = Match { ticks: 900, ..of(5) }.start()?;
        // The first to send a vote's worth of stream after the silence is the leader.
        let (armed, leader) = (Rc::new(Cell::new(false)), Rc::new(Cell::new(None)));
        for node in nodes(0..4) {
            let (armed, leader, mut sent_so_far) = (armed.clone(), leader.clone(), 0);
            lab.tap(node, move |sent| {
                if !armed.get() || sent.lane.is_none() || leader.get().unwrap_or(node) != node {
                    return Fate::Send;
                }
                leader.set(Some(node));
                sent_so_far += 1;
                if sent_so_far > survived { Fate::Crash } else { Fate::Send }
            });
        }
        lab.crash(Node(4));
        lab.run_for(ms(1900))?;
        armed.set(true);
        lab.run_until(secs(10), |lab| nodes(0..4).iter().any(|&n| !leaves(lab, n).is_empty()))?;
        armed.set(false);
        let verdict = lab.finish()?;
        if verdict.finishers.len() == 4 {
            assert!(survived >= 9, "a ballot has three rounds of three messages, not {survived}");
            break;
        }
        assert_eq!(verdict.finishers.len(), 3);
    }
    Ok(())
}

#[test]
fn boundaries_a_player_drops_before_tick_0() -> Outcome {
    for (victim, wait) in
        [0, 1, 2].into_iter().flat_map(|node| [0, 30, 50, 90].map(|ms| (node, ms)))
    {
        let game = Match { ticks: 600, ..of(3) };
        let mut lab = game.lab();
        game.open(&mut lab, |_| Config::default())?;
        lab.run_for(ms(wait))?;
        lab.crash(Node(victim));
        assert_eq!(lab.finish()?.finishers, nodes((0..3).filter(|&node| node != victim)));
    }
    Ok(())
}

#[test]
fn boundaries_a_player_drops_level_with_the_others_a_tick_ahead_or_a_tick_behind() -> Outcome {
    // Its packets stop reaching one survivor up to two ticks before or after the other.
    for (first, second) in [(HOST, Node(1)), (Node(1), HOST)] {
        for gap in [0, 8, 17, 25, 34] {
            let mut lab = Match { ticks: 500, ..of(3) }.start()?;
            lab.network().cut_one_way(Node(2), first);
            lab.run_for(ms(gap))?;
            lab.network().cut_one_way(Node(2), second);
            lab.crash(Node(2));
            assert_eq!(lab.finish()?.finishers, nodes(0..2));
        }
    }
    Ok(())
}

#[test]
fn boundaries_a_player_drops_around_the_last_tick() -> Outcome {
    for (tick, victim) in (288..=300).flat_map(|tick| [(tick, HOST), (tick, Node(2))]) {
        let mut lab = Match { ticks: 300, ..of(3) }.start()?;
        run_to(&mut lab, victim, tick)?;
        lab.network().cut_one_way(victim, Node(1));
        lab.run_for(ms(30))?;
        lab.crash(victim);
        assert_eq!(lab.finish()?.finishers.len(), 2);
    }
    Ok(())
}

#[test]
fn splits_2_and_2_and_1_and_1_let_the_lowest_seats_side_go_on() -> Outcome {
    for (wire, players) in [(Wire::Bare, 4), (Wire::Bare, 2), (Wire::Quic, 4)] {
        let mut lab = Match { wire, ..of(players) }.start()?;
        let (near, far) = (nodes(0..players / 2), nodes(players / 2..players));
        lab.network().split(&near);
        lab.run_for(secs(8))?;
        assert!(near.iter().all(|&node| lab.tick(node) > Tick(400)));
        for &node in &far {
            assert_eq!(lab.phase(node), Phase::NoQuorum);
            assert!(saw(&lab, node, |event| matches!(event, Event::QuorumLost)));
            assert!(lab.tick(node) < Tick(140));
        }
        lab.settle()?;
        assert_eq!(seated(&lab, HOST), Seats::first(players as u8));
        assert_eq!(lab.finish()?.finishers, nodes(0..players));
    }
    Ok(())
}

#[test]
fn splits_a_one_way_link_is_forwarded_around() -> Outcome {
    for (wire, from, to) in [(Wire::Bare, 0, 2), (Wire::Bare, 2, 1), (Wire::Quic, 1, 0)] {
        let mut lab = Match { wire, ..of(3) }.start()?;
        lab.network().cut_one_way(Node(from), Node(to));
        lab.run_for(secs(15))?;
        assert!(lab.tick(HOST) > Tick(900), "{}", lab.tick(HOST));
        finish_undisturbed(&mut lab)?;
    }
    Ok(())
}

#[test]
fn splits_a_peer_that_only_hears_or_is_only_heard_is_left_behind() -> Outcome {
    for (odd, mute) in [(HOST, true), (HOST, false), (Node(2), true), (Node(2), false)] {
        let mut lab = of(3).start()?;
        for other in nodes(0..3) {
            let (from, to) = if mute { (odd, other) } else { (other, odd) };
            lab.network().cut_one_way(from, to);
        }
        lab.run_for(secs(12))?;
        assert!(lab.tick(Node(1)) > Tick(400), "{}", lab.tick(Node(1)));
        assert!(matches!(lab.phase(odd), Phase::NoQuorum | Phase::Reconnecting));
        assert_eq!(lab.finish()?.finishers, nodes(0..3));
    }
    Ok(())
}

#[test]
fn splits_a_link_between_two_guests_is_forwarded_around() -> Outcome {
    for wire in WIRES {
        let mut lab = Match { wire, ..of(3) }.start()?;
        lab.network().cut(Node(1), Node(2));
        lab.run_for(secs(15))?;
        assert!(lab.tick(HOST) > Tick(900), "{}", lab.tick(HOST));
        let forwarded = |node| stats(&lab, node).peers.iter().filter(|it| it.forwarded).count();
        assert_eq!([0, 1, 2].map(Node).map(forwarded), [0, 1, 1]);
        finish_undisturbed(&mut lab)?;
    }
    Ok(())
}

#[test]
fn one_reachable_host_is_enough_to_play_leave_and_return() -> Outcome {
    let game = Match { ticks: 2400, ..of(4) };
    let mut lab = game.lab();
    for (a, b) in [(1, 2), (1, 3), (2, 3)] {
        lab.network().cut(Node(a), Node(b));
    }
    game.open(&mut lab, |_| Config::default())?;
    lab.run_for(secs(5))?;
    lab.send(Node(1), 0, (0..5000u32).map(|at| (at * at / 7) as u8).collect()).unwrap();
    lab.run_for(secs(5))?;
    assert!(lab.tick(HOST) > Tick(500), "{}", lab.tick(HOST));
    assert_eq!(leaves(&lab, HOST), []);
    lab.join(Node(3), HOST, Config::default());
    wait_for(&mut lab, Node(3), Phase::Playing)?;
    lab.run_for(secs(8))?;
    assert_eq!(seated(&lab, Node(1)), Seats::first(4));
    assert_eq!(lab.finish()?.finishers, nodes(0..4));
    Ok(())
}

#[test]
fn a_quit_holds_nobody_up_even_when_the_lower_of_two_quits() -> Outcome {
    for (players, quitter) in [(2, 0), (2, 1), (3, 0), (4, 2)] {
        let mut lab = Match { ticks: 600, ..of(players) }.start()?;
        let other = Node((quitter + 1) % players);
        lab.quit(Node(quitter));
        lab.run_for(secs(2))?;
        assert_eq!(lab.phase(Node(quitter)), Phase::Closed);
        assert!(lab.tick(other) > Tick(210), "{}", lab.tick(other));
        assert!(matches!(leaves(&lab, other)[..], [(_, _, LeaveReason::Quit)]));
        assert_eq!(lab.finish()?.finishers.len(), players - 1);
    }
    Ok(())
}

#[test]
fn all_but_one_quit_at_once() -> Outcome {
    for stayer in 0..4 {
        let mut lab = Match { ticks: 600, ..of(4) }.start()?;
        (0..4).filter(|&node| node != stayer).for_each(|node| lab.quit(Node(node)));
        assert_eq!(lab.finish()?.finishers, [Node(stayer)]);
    }
    Ok(())
}

#[test]
fn a_kicked_player_is_told_and_stays_out() -> Outcome {
    let banned = Failure::Refused(Refusal::Banned(LeaveReason::Kicked));
    let mut lab = of(3).start()?;
    lab.kick(HOST, Node(2));
    assert_eq!(failure(&mut lab, Node(2), secs(2))?, banned);
    lab.join(Node(2), Node(1), Config::default());
    assert_eq!(failure(&mut lab, Node(2), secs(2))?, banned);
    assert_eq!(lab.finish()?.finishers, nodes(0..2));
    assert!(matches!(leaves(&lab, Node(1))[..], [(Seat(2), _, LeaveReason::Kicked)]));
    Ok(())
}

#[test]
fn a_decision_that_only_the_removed_player_has_heard_of_is_not_lost() -> Outcome {
    // The host is in no hurry, so seat 2 calls the ballot.
    let silence = |node| secs(if node == HOST { 4 } else { 2 });
    let mut lab =
        of(3).start_with(|node| Config { silence: silence(node), ..Config::default() })?;
    // The host votes on seat 2's ballot, and is sent nothing after that: not the decision.
    let mut to_host = 0;
    lab.tap(Node(2), move |sent| {
        to_host += u32::from(sent.to == HOST && sent.lane.is_some());
        if sent.to == HOST && to_host > 2 { Fate::Drop } else { Fate::Send }
    });
    lab.network().cut(HOST, Node(1));

    lab.freeze(Node(1), secs(3));
    lab.run_until(secs(8), |lab| saw(lab, Node(1), |it| matches!(it, Event::Dropped(_))))?;
    lab.crash(Node(2));
    assert_eq!(lab.finish()?.finishers, nodes(0..2));
    Ok(())
}

#[test]
fn the_survivor_without_a_quorum_says_so_and_may_go_on_alone() -> Outcome {
    let mut lab = Match { ticks: 600, ..of(2) }.start()?;
    lab.crash(HOST);
    assert!(wait_for(&mut lab, Node(1), Phase::NoQuorum)? < secs(3));
    assert_eq!(lab.settle()?, Settled::NoQuorum);
    lab.go_on_alone(Node(1));
    lab.run_for(secs(2))?;
    assert_eq!((lab.phase(Node(1)), seated(&lab, Node(1))), (Phase::Playing, Seats(0b10)));
    let replays = lab.finish()?.replays;
    assert_eq!((replays[0].0, replays[0].1.info().ticks), (Node(1), Tick(600)));
    Ok(())
}

#[test]
fn a_side_without_a_quorum_gives_up_after_its_patience() -> Outcome {
    let mut lab = of(3).start_with(|_| Config { patience: secs(10), ..Config::default() })?;
    lab.network().split(&[Node(2)]);
    assert_eq!(failure(&mut lab, Node(2), secs(14))?, Failure::CutOff(secs(10)));
    assert_eq!(lab.finish()?.finishers, nodes(0..2));
    Ok(())
}

#[test]
fn a_freeze_is_not_taken_for_a_dead_players_round_trip() -> Outcome {
    let mut lab = of(3).start()?;
    lab.freeze(Node(1), secs(4));
    lab.run_for(ms(300))?;
    lab.crash(Node(2));
    lab.run_for(ms(3720))?;
    // Ballots are timed by round trips, and nothing would ever correct this one.
    let peers = stats(&lab, Node(1)).peers;
    let dead = peers.iter().find(|peer| peer.seats.contains(Seat(2))).expect("it is not out yet");
    assert!(dead.round_trip < ms(100), "{dead:?}");
    lab.finish().map(drop)
}
