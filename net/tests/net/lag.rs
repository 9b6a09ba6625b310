//! Slow links, slow machines, wrong clocks, and peers that hold the others up.

use instep_net::protocol::Trouble;

use crate::support::*;

#[test]
fn one_bad_link_does_not_slow_all() -> Outcome {
    for (wire, unlucky) in [(Wire::Bare, 0), (Wire::Quic, 3)] {
        let mut lab = Match { wire, profile: Profile::steady(20), ticks: 9000, ..of(4) }.start()?;
        let mut spell = |round_trip_ms, settling| {
            lab.network().set_all_of(Node(unlucky), &Profile::steady(round_trip_ms));
            lab.run_for(secs(settling))?;
            measure(&mut lab, 4, secs(10))
        };
        let (before, during, after) = (spell(20, 10)?, spell(300, 20)?, spell(20, 60)?);
        for node in 0..4 {
            let delays = [&before, &during, &after].map(|spells| spells[node].mean_delay);
            let rise = delays[1] - delays[0];
            assert!(if node == unlucky { rise > 8.0 } else { rise <= 1.0 }, "{node}: {delays:?}");
            assert!(delays[2] - delays[0] <= 1.0, "{node}: {delays:?}");
            assert!(during[node].ticks >= 597 && during[node].stalled <= 1, "{during:?}");
        }
        finish_undisturbed(&mut lab)?;
    }
    Ok(())
}

#[test]
fn everybody_knows_who_lags_and_why() -> Outcome {
    let mut lab = Match { profile: Profile::steady(20), ..of(4) }.start()?;
    lab.network().set_all_of(Node(2), &Profile { loss: 0.1, ..Profile::steady(300) });
    lab.set_tick_cost(Node(3), ms(22));
    lab.run_for(secs(15))?;
    for node in nodes(0..2) {
        let peers = stats(&lab, node).peers;
        let of = |seat| peers.iter().find(|peer| peer.seats.contains(Seat(seat))).unwrap();
        assert_eq!(of(2).trouble, Some(Trouble::SlowLink), "{peers:?}");
        assert_eq!(of(3).trouble, Some(Trouble::SlowMachine), "{peers:?}");
        assert!(matches!(of(1 - node.0 as u8).trouble, None | Some(Trouble::Waiting)), "{peers:?}");
        assert!(of(2).round_trip.abs_diff(ms(300)) < ms(40), "{peers:?}");
        assert!((0.03..0.2).contains(&of(2).loss), "{peers:?}");
    }
    lab.crash(Node(2));
    lab.run_for(ms(1500))?;
    assert_eq!(stats(&lab, HOST).waiting_for, Some((Seat(2).into(), Trouble::Silent)));
    lab.finish().map(drop)
}

#[test]
#[ignore = "slow: `.ci/run slow` runs it"]
fn slow_drift_for_an_hour_on_unequal_routes_moves_neither_rate_nor_delay() -> Outcome {
    let game = Match { ticks: 62 * 3600, ..of(3) };
    let mut lab = game.lab();
    lab.set_clock_rate(HOST, 1.01);
    lab.set_clock_rate(Node(2), 0.99);
    lab.network().set_one_way(HOST, Node(1), &Profile::steady(20));
    lab.network().set_one_way(Node(1), HOST, &Profile::steady(140));
    game.open(&mut lab, |_| Config::default())?;
    lab.run_for(secs(30))?;
    let first = measure(&mut lab, 3, secs(60))?;
    let hour = measure(&mut lab, 3, secs(3480))?;
    let last = measure(&mut lab, 3, secs(60))?;
    for node in 0..3 {
        // No match can run faster than its slowest clock allows.
        assert!((0.985..1.01).contains(&(hour[node].ticks as f64 / (3480.0 * 60.0))), "{hour:?}");
        assert!(hour[node].stalled * 1000 <= hour[node].ticks, "{hour:?}");
        assert!(last[node].mean_delay <= first[node].mean_delay + 0.5, "{first:?}\n{last:?}");
    }
    Ok(())
}

#[test]
fn waiting_ends_by_timeout_or_kick_when_a_live_link_brings_no_input() -> Outcome {
    for kick in [false, true] {
        let game = of(3);
        let mut lab = game.lab();
        game.open(&mut lab, |_| Config::default())?;
        // Its transport and its streams go on working.
        lab.tap(Node(2), |sent| if sent.lane.is_none() { Fate::Drop } else { Fate::Send });
        lab.excuse(Node(2));
        if kick {
            lab.run_for(ms(500))?;
            lab.kick(HOST, Node(2));
        }
        let waited = run_to(&mut lab, HOST, 60)?;
        assert!(waited < secs(if kick { 2 } else { 12 }), "{waited:?}");
        assert!(matches!(leaves(&lab, Node(1))[..], [(Seat(2), ..)]));
        let spells = measure(&mut lab, 2, secs(15))?;
        assert!(spells[0].ticks > 800, "it does not come back to stall again: {spells:?}");
        lab.crash(Node(2));
        assert_eq!(lab.finish()?.finishers, nodes(0..2));
    }
    Ok(())
}

fn paused(lab: &Lab<Tally>, node: Node) -> bool {
    lab.confirmed(node).unwrap().paused
}

#[test]
fn pause_race_of_two_peers_within_one_delay_window() -> Outcome {
    for (gap, second) in [0, 10, 20, 40, 80].into_iter().flat_map(|gap| [(gap, true), (gap, false)])
    {
        let mut lab = Match { ticks: 700, ..of(3) }.start()?;
        lab.steer(Node(1), |peer| peer.pause(true));
        lab.run_for(ms(gap))?;
        lab.steer(Node(2), |peer| peer.pause(second));
        lab.run_for(secs(1))?;
        assert!(nodes(1..3).into_iter().all(|node| paused(&lab, node) == paused(&lab, HOST)));
        assert!(paused(&lab, HOST) || !second, "two who pause do not cancel each other");
        lab.steer(HOST, |peer| peer.pause(false));
        lab.run_for(secs(1))?;
        assert!(nodes(0..3).into_iter().all(|node| !paused(&lab, node)));
        finish_undisturbed(&mut lab)?;
    }
    Ok(())
}

#[test]
fn a_pause_about_as_short_as_the_delay_or_shorter_keeps_commands_in_order() -> Outcome {
    let delay = |node| Delay::Fixed(if node == Node(1) { 40 } else { 4 });
    let config = |node| Config { delay: delay(node), ..Config::default() };
    // A tick is paused once every player's input asks for it, so the shortest pause stops none.
    for (millis, paused_ticks) in [(50, 0..10), (800, 1..48)] {
        let mut lab = Match { ticks: 700, ..of(2) }.start_with(config)?;
        (0..60).for_each(|number| lab.send(Node(1), 0, vec![number]).unwrap());
        lab.run_for(ms(800))?;
        lab.steer(HOST, |peer| peer.pause(true));
        lab.run_for(ms(millis))?;
        lab.steer(HOST, |peer| peer.pause(false));
        let frames = finish_undisturbed(&mut lab)?.frames;
        assert!(paused_ticks.contains(&frames.iter().filter(|frame| frame.paused).count()));
        let short = frames.iter().map(|frame| &frame.inputs[1]).filter(|it| it.len() == 1);
        assert!(short.map(|input| input[0]).eq(0..60));
    }
    Ok(())
}

#[test]
fn pause_race_when_the_pauser_leaves() -> Outcome {
    for wait in [0, 20, 60, 1000] {
        let mut lab = Match { ticks: 900, ..of(3) }.start()?;
        lab.steer(Node(2), |peer| peer.pause(true));
        lab.network().cut_one_way(Node(2), HOST);
        lab.run_for(ms(wait))?;
        lab.crash(Node(2));
        lab.run_for(secs(4))?;
        assert_eq!(paused(&lab, HOST), paused(&lab, Node(1)));
        lab.steer(Node(1), |peer| peer.pause(false));
        let verdict = lab.finish()?;
        assert_eq!(left_at(&verdict, 2).len(), 1);
        assert!(!verdict.frames[500].paused);
    }
    Ok(())
}

#[test]
fn a_player_returns_during_a_pause_and_commands_wait_for_its_end() -> Outcome {
    let mut lab = of(3).start()?;
    lab.steer(HOST, |peer| peer.pause(true));
    lab.run_for(secs(1))?;
    lab.send(Node(1), 0, vec![7]).unwrap();
    lab.join(Node(2), HOST, Config::default());
    lab.run_for(secs(6))?;
    assert!(paused(&lab, Node(2)));
    lab.steer(Node(2), |peer| peer.pause(false));
    let verdict = lab.finish()?;
    let played = verdict.frames.iter().find(|frame| frame.inputs[1] == [7]).expect("it is played");
    assert!(played.tick > Tick(400) && verdict.finishers == nodes(0..3));
    Ok(())
}

#[test]
fn a_host_whose_address_changes_finds_its_guest_again() -> Outcome {
    for wire in WIRES {
        let mut lab = Match { wire, ..of(2) }.start()?;
        lab.network().change_port(HOST);
        assert_eq!(lab.finish()?.finishers, nodes(0..2));
    }
    Ok(())
}

#[test]
fn the_address_changes_and_play_goes_on() -> Outcome {
    for (wire, players, mover) in
        [(Wire::Bare, 3, 1), (Wire::Quic, 3, 1), (Wire::Quic, 3, 2), (Wire::Quic, 2, 1)]
    {
        let mut lab = Match { wire, ticks: 1200, ..of(players) }.start()?;
        lab.network().change_port(Node(mover));
        lab.run_for(secs(10))?;
        assert!(lab.tick(HOST) > Tick(660), "{}", lab.tick(HOST));
        finish_undisturbed(&mut lab)?;
    }
    Ok(())
}
