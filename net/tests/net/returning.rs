//! Players that come back, or come late.

use std::sync::mpsc;
use std::time::Duration;

use instep_net::lab::Outgoing;
use instep_net::protocol::Lane;

use crate::support::*;

#[test]
fn a_restarted_guest_is_seated_again_within_3_s() -> Outcome {
    for (wire, down) in [(Wire::Bare, 0), (Wire::Bare, 6000), (Wire::Quic, 0), (Wire::Quic, 2500)] {
        let mut lab = Match { wire, ticks: 1200, ..of(3) }.start()?;
        lab.crash(Node(1));
        lab.run_for(ms(down))?;
        lab.join(Node(1), HOST, Config::default());
        let took = wait_for(&mut lab, Node(1), Phase::Playing)?;
        assert!(took < secs(3), "{took:?} after {down} ms on {wire:?}");
        assert_eq!(lab.peer(Node(1), |peer| peer.seats()), Some(Seat(1).into()));
        assert_eq!(lab.finish()?.finishers, nodes(0..3));
    }
    Ok(())
}

#[test]
fn a_player_returns_by_its_old_ticket_when_the_host_is_gone() -> Outcome {
    let mut lab = of(4).start()?;
    lab.crash(HOST);
    lab.run_for(secs(4))?;
    lab.network().change_port(Node(3));
    lab.join(Node(3), HOST, Config::default());
    assert!(wait_for(&mut lab, Node(3), Phase::Playing)? < secs(3));
    lab.join(HOST, Node(3), Config::default());
    lab.settle()?;
    assert_eq!(lab.peer(HOST, |peer| peer.seats()), Some(Seat(0).into()));
    assert_eq!(lab.finish()?.finishers, nodes(0..4));
    Ok(())
}

#[test]
fn a_player_returns_by_itself_after_an_outage_or_a_freeze_of_any_length() -> Outcome {
    for (wire, millis) in [1000, 1950, 2100, 2400, 4000, 7000, 30_000]
        .map(|millis| (Wire::Bare, millis))
        .into_iter()
        .chain([(Wire::Quic, 3000), (Wire::Quic, 7000)])
    {
        for frozen in [false, true] {
            let ticks = 900 + millis as u32 / 16;
            let mut lab = Match { wire, ticks, ..of(3) }.start()?;
            if frozen {
                lab.freeze(HOST, ms(millis))
            } else {
                lab.network().split(&[HOST])
            }
            lab.run_for(ms(millis))?;
            let verdict = lab.finish()?;
            assert!(matches!(verdict.settled, Settled::Playing(took) if took < secs(7)));
            assert_eq!(verdict.finishers, nodes(0..3));
            assert_eq!([left_at(&verdict, 1), left_at(&verdict, 2)], [[], []]);
            assert!(millis > 1500 || left_at(&verdict, 0).is_empty());
        }
    }
    Ok(())
}

#[test]
fn everyone_plays_on_after_a_blackout_of_the_whole_network() -> Outcome {
    for wire in WIRES {
        let mut lab = Match { wire, ..of(3) }.start()?;
        nodes(0..3).into_iter().for_each(|node| lab.network().split(&[node]));
        lab.run_for(secs(12))?;
        assert!(nodes(0..3).into_iter().all(|node| lab.phase(node) == Phase::NoQuorum));
        assert_eq!(lab.finish()?.finishers, nodes(0..3));
    }
    Ok(())
}

#[test]
fn no_way_back_is_blocked_when_two_of_four_rejoin_at_once_while_a_third_leaves() -> Outcome {
    for wait in (0..1500).step_by(100) {
        let mut lab = Match { seed: wait, profile: Profile::WIFI, ..of(4) }.start()?;
        nodes(2..4).into_iter().for_each(|node| lab.crash(node));
        lab.run_for(secs(4))?;
        lab.join(Node(2), HOST, Config::default());
        lab.join(Node(3), Node(1), Config::default());
        lab.run_for(ms(wait))?;
        lab.quit(Node(1));
        assert_eq!(lab.finish()?.finishers, nodes([0, 2, 3]));
        assert_eq!(seated(&lab, HOST), Seats(0b1101));
    }
    Ok(())
}

#[test]
fn no_way_back_is_blocked_when_the_donor_dies_during_a_snapshot() -> Outcome {
    let mut lab = Match { ballast: 100_000, spare_seats: 1, ticks: 1200, ..of(3) }.start()?;
    let mut given = 0;
    lab.tap(Node(1), move |sent| {
        if sent.lane == Some(Lane::Bulk) && given < 50_000 {
            sent.bytes.truncate(50_000 - given);
            given += sent.bytes.len();
            return Fate::Send;
        }
        if given < 50_000 { Fate::Send } else { Fate::Drop }
    });
    lab.join(Node(3), Node(1), Config::default());
    lab.run_until(secs(5), |lab| lab.peer(Node(3), Peer::seat_count) == Some(Some(4)))?;
    lab.run_for(ms(500))?;
    assert_eq!(lab.tick(Node(3)), Tick::ZERO, "half of the snapshot has come");
    lab.crash(Node(1));
    assert_eq!(lab.finish()?.finishers, nodes([0, 2, 3]));
    Ok(())
}

#[test]
#[ignore = "slow: `.ci/run slow` runs it"]
fn slow_catching_up_does_not_grow_with_age() -> Outcome {
    let mut lab = Match { spare_seats: 2, ticks: 121 * 3600, ..of(2) }.start()?;
    let mut took = Vec::<Duration>::new();
    for (minute, node) in [(1, Node(2)), (120, Node(3))] {
        lab.run_for(secs(minute * 60) - lab.now())?;
        let began = lab.now();
        lab.join(node, HOST, Config::default());
        let spells = measure(&mut lab, 2, secs(10))?;
        assert!(spells.iter().all(|it| it.ticks >= 598 && it.stalled == 0), "{spells:?}");
        let started = lab.events(node).iter().find(|(_, it)| matches!(it, Event::Started { .. }));
        took.push(started.expect("it is seated").0 - began);
        assert!(stats(&lab, HOST).buffered < 5000, "{}", stats(&lab, HOST).buffered);
        if minute == 1 {
            lab.quit(node);
        }
    }
    assert!(took[0].abs_diff(took[1]) < ms(250), "{took:?}");
    assert_eq!(lab.finish()?.finishers, nodes([0, 1, 3]));
    Ok(())
}

#[test]
fn catching_up_ends_in_a_refusal_for_a_joiner_slower_than_real_time() -> Outcome {
    let mut lab = Match { spare_seats: 1, ticks: 3600, ..of(2) }.start()?;
    lab.run_for(secs(5))?;
    lab.set_tick_cost(Node(2), ms(25));
    lab.join(Node(2), HOST, Config { patience: secs(20), ..Config::default() });
    let spells = measure(&mut lab, 2, secs(40))?;
    assert!(spells.iter().all(|spell| spell.ticks >= 2398 && spell.stalled == 0), "{spells:?}");
    assert_eq!(failure(&mut lab, Node(2), secs(1))?, Failure::Refused(Refusal::TooSlow));
    finish_undisturbed(&mut lab).map(drop)
}

#[test]
fn a_joiner_that_dies_at_any_moment_harms_nobody() -> Outcome {
    for wait in (100..2200).step_by(100) {
        let mut lab = Match { spare_seats: 1, ticks: 800, ..of(2) }.start()?;
        lab.join(Node(2), Node(1), Config::default());
        lab.run_for(ms(wait))?;
        lab.crash(Node(2));
        assert_eq!(lab.finish()?.finishers, nodes(0..2));
    }
    Ok(())
}

#[test]
fn a_joiner_that_is_cut_off_as_it_gets_its_seat_still_votes() -> Outcome {
    for wait in (700..1700).step_by(25) {
        let mut lab = Match { spare_seats: 1, ticks: 1000, ..of(2) }.start()?;
        lab.join(Node(2), HOST, Config::default());
        lab.run_for(ms(wait))?;
        lab.network().split(&[Node(2)]);
        lab.run_for(ms(300))?;
        lab.crash(Node(1));
        lab.run_for(secs(3))?;
        assert_eq!(lab.finish()?.finishers, nodes([0, 2]));
    }
    Ok(())
}

#[test]
fn a_joiner_gets_in_though_an_outage_strikes_at_any_moment() -> Outcome {
    for (wait, outage) in (400..1400).step_by(100).flat_map(|wait| [(wait, 2500), (wait, 4500)]) {
        let mut lab = Match { spare_seats: 1, ticks: 1200, ..of(2) }.start()?;
        lab.join(Node(2), HOST, Config::default());
        lab.run_for(ms(wait))?;
        lab.network().cut_one_way(HOST, Node(2));
        lab.network().cut_one_way(Node(1), Node(2));
        lab.run_for(ms(outage))?;
        assert_eq!(lab.finish()?.finishers, nodes(0..3));
    }
    Ok(())
}

#[test]
fn a_donor_with_faster_links_than_the_others_gets_its_joiner_admitted() -> Outcome {
    let mut lab = Match { profile: Profile::RTT200, ..of(6) }.start()?;
    lab.network().set_all_of(Node(4), &Profile::steady(2));
    lab.run_for(secs(3))?;
    lab.join(Node(5), Node(4), Config::default());
    assert!(wait_for(&mut lab, Node(5), Phase::Playing)? < secs(4));
    lab.finish().map(drop)
}

#[test]
fn a_spectator_outlives_the_player_that_served_it() -> Outcome {
    let mut lab = of(3).start()?;
    lab.join(Node(3), Node(2), spectator());
    wait_for(&mut lab, Node(3), Phase::Spectating)?;
    lab.crash(Node(2));
    assert_eq!(lab.finish()?.finishers, nodes([0, 1, 3]));
    Ok(())
}

#[test]
fn a_spectator_ignores_a_snapshot_that_answers_an_earlier_request() -> Outcome {
    let (watcher, (bulk, sent_in_bulk)) = (Node(1), mpsc::channel());
    let mut lab = of(1).start()?;
    lab.tap(HOST, move |sent| {
        if sent.to == watcher && sent.lane == Some(Lane::Bulk) {
            bulk.send(sent.bytes.clone()).unwrap();
        }
        Fate::Send
    });
    lab.join(watcher, HOST, spectator());
    run_to(&mut lab, watcher, 600)?;
    lab.network().split(&[watcher]);
    wait_for(&mut lab, watcher, Phase::Reconnecting)?;
    lab.network().mend(HOST, watcher);
    wait_for(&mut lab, watcher, Phase::Spectating)?;

    // The terms came first.
    let bytes = sent_in_bulk.try_iter().nth(1).expect("the snapshot was sent");
    assert!(lab.inject(HOST, Outgoing { to: watcher, lane: Some(Lane::Bulk), bytes }));
    let before = lab.tick(watcher);
    lab.run_until(secs(5), |lab| !(before..before + 200).contains(&lab.tick(watcher)))?;
    assert!(lab.tick(watcher) > before, "it went back from {before} to {}", lab.tick(watcher));
    assert_eq!(lab.finish()?.finishers, [HOST, watcher]);
    Ok(())
}

#[test]
fn the_replay_is_whole_after_every_player_has_restarted_in_turn() -> Outcome {
    let mut lab = Match { ticks: 2400, ..of(3) }.start()?;
    for node in 0..3 {
        lab.join(Node(node), Node((node + 1) % 3), Config::default());
        lab.settle()?;
    }
    let verdict = lab.finish()?;
    assert_eq!(verdict.replays.iter().filter(|(_, replay)| replay.info().complete()).count(), 3);
    Ok(())
}
