//! Peers whose states differ.

use instep_net::Speed;
use instep_net::protocol::Lane;
use instep_replay::Report;

use crate::support::*;

fn drill(odd: Node, tick: u32) -> impl Fn(Node) -> Config<Tally> {
    move |node| Config { inject_desync: (node == odd).then_some(Tick(tick)), ..Config::default() }
}

fn play(game: Match, config: impl Fn(Node) -> Config<Tally>) -> Outcome<Lab<Tally>> {
    let mut lab = game.lab();
    game.open(&mut lab, config)?;
    let verdict = finish_undisturbed(&mut lab)?;
    assert_eq!(verdict.finishers, nodes(0..game.players));
    assert!(verdict.replays.iter().all(|(_, replay)| replay.verify::<Tally>().unwrap().ok()));
    Ok(lab)
}

/// The one desync that `node` has reported.
fn desync(lab: &Lab<Tally>, node: Node) -> (Tick, Seats, &Report<Tally>) {
    let mut desyncs = lab.events(node).iter().filter_map(|(_, event)| match event {
        Event::Desync { tick, seats, report, .. } => Some((*tick, *seats, report.as_deref())),
        _ => None,
    });
    let (tick, seats, report) = desyncs.next().unwrap_or_else(|| panic!("{node} saw none"));
    assert!(desyncs.next().is_none(), "{node} saw two");
    (tick, seats, report.unwrap_or_else(|| panic!("{node} has no report")))
}

#[test]
fn every_peer_reports_a_changed_state_at_exactly_its_tick_and_play_goes_on() -> Outcome {
    for (wire, odd, tick) in [(Wire::Bare, 0, 333), (Wire::Bare, 3, 64), (Wire::Quic, 1, 255)] {
        let game = Match { wire, profile: Profile::BAD, ticks: 900, ..of(4) };
        let lab = play(game, drill(Node(odd), tick))?;
        for node in nodes(0..4) {
            let (found, seats, report) = desync(&lab, node);
            assert_eq!((found, seats, report.majority), (Tick(tick), Seat(odd as u8).into(), true));
            assert!(saw(&lab, node, |event| matches!(event, Event::Recovered(_))) || node.0 != odd);
        }
    }
    Ok(())
}

#[test]
fn something_to_diagnose_with_names_the_tick_the_peer_the_field_and_both_values() -> Outcome {
    let lab =
        play(Match { profile: Profile::steady(300), ticks: 900, ..of(3) }, drill(Node(1), 500))?;
    for node in nodes(0..3) {
        let (tick, seats, report) = desync(&lab, node);
        assert_eq!((tick, seats, report.reproduced), (Tick(500), Seat(1).into(), true));
        assert_eq!((report.kept.tick, report.odd.tick), (tick, tick));
        let [difference] = &report.differences()[..] else { panic!("one field differs") };
        let (line, kept, odd) =
            (difference.to_string(), report.kept.state.mix, report.odd.state.mix);
        assert!(
            ["mix".into(), kept.to_string(), odd.to_string()].iter().all(|it| line.contains(it)),
            "{line}"
        );
    }
    Ok(())
}

#[test]
fn evidence_stays_for_a_divergence_at_tick_0_at_tick_1_and_on_the_last_tick() -> Outcome {
    for (players, tick) in
        [2, 3].into_iter().flat_map(|players| [0, 1, 299, 300].map(|it| (players, it)))
    {
        let lab = play(Match { ticks: 300, ..of(players) }, drill(Node(1), tick))?;
        for node in nodes(0..players) {
            let saved = desync(&lab, node).2.to_bytes().unwrap();
            let report = Report::<Tally>::read(&saved[..]).unwrap();
            assert_eq!((report.tick, report.seats), (Tick(tick), Seat(1).into()));
            assert!(report.reproduced && report.differences().len() == 1);
        }
    }
    Ok(())
}

#[test]
fn in_a_tie_the_lowest_seats_state_is_kept() -> Outcome {
    let lab = play(Match { ticks: 600, ..of(2) }, drill(HOST, 200))?;
    let (tick, seats, report) = desync(&lab, HOST);
    assert_eq!((tick, seats, report.majority), (Tick(200), Seat(1).into(), false));
    Ok(())
}

#[test]
fn a_desync_is_settled_though_a_peer_dies_meanwhile() -> Outcome {
    for (victim, wait) in
        [0, 1, 3].into_iter().flat_map(|node| [0, 60, 120, 200, 300].map(|ms| (node, ms)))
    {
        let mut lab = Match { ticks: 900, ..of(4) }.start_with(drill(Node(1), 200))?;
        run_to(&mut lab, Node(1), 200)?;
        lab.run_for(ms(wait))?;
        lab.crash(Node(victim));
        assert_eq!(lab.finish()?.finishers.len(), 3);
    }
    Ok(())
}

#[test]
fn a_desync_is_settled_though_play_has_run_as_far_ahead_as_it_may() -> Outcome {
    for (players, seed) in
        [2, 3].into_iter().flat_map(|players| (0..8).map(move |it| (players, it)))
    {
        let profile = Profile { round_trip: ms(1) / 5, jitter: ms(1) / 20, ..Profile::steady(0) };
        let game = Match { profile, seed, ticks: 6000, ..of(players) };
        let (mut lab, config) = (game.lab(), drill(Node(1), 300));
        lab.host(HOST, Hosting { speed: Speed::Max, ..game.hosting() }, config(HOST))?;
        nodes(1..players).into_iter().for_each(|node| lab.join(node, HOST, config(node)));
        assert_eq!(finish_undisturbed(&mut lab)?.finishers, nodes(0..players));
        assert!(nodes(0..players).into_iter().all(|node| desync(&lab, node).0 == Tick(300)));
    }
    Ok(())
}

#[test]
fn a_player_that_leaves_during_a_recovery_has_reported_the_desync() -> Outcome {
    let mut lab = Match { ticks: 900, ..of(3) }.start_with(drill(Node(1), 200))?;
    lab.tap(Node(1), |sent| if sent.lane == Some(Lane::Bulk) { Fate::Drop } else { Fate::Send });
    lab.run_for(secs(4))?;
    let reported = |lab: &Lab<Tally>| saw(lab, Node(2), |it| matches!(it, Event::Desync { .. }));
    assert!(!reported(&lab), "the evidence is still awaited");
    lab.quit(Node(2));
    wait_for(&mut lab, Node(2), Phase::Closed)?;
    assert!(reported(&lab));
    Ok(())
}

#[test]
fn a_spectator_or_joiner_that_diverges_disturbs_no_player() -> Outcome {
    for local in [vec![], vec![None]] {
        let mut lab = Match { spare_seats: 1, ..of(2) }.start()?;
        let inject_desync = Some(lab.tick(HOST) + 25);
        lab.join(Node(2), HOST, Config { local, inject_desync, ..Config::default() });
        lab.excuse(Node(2));
        finish_undisturbed(&mut lab)?;
        assert!(saw(&lab, Node(2), |it| matches!(it, Event::Desync { .. } | Event::Dropped(_))));
    }
    Ok(())
}

#[test]
fn no_false_alarm_in_100_000_ticks_of_loss_and_reordering_with_rollback() -> Outcome {
    let profile = Profile { duplicates: 0.05, stragglers: 0.05, ..Profile::BAD };
    let predicting = |_| Config { rollback: 16, delay: Delay::Fixed(2), ..Config::default() };
    let lab = play(Match { profile, ticks: 100_000, ..of(2) }, predicting)?;
    assert!(!saw(&lab, HOST, |event| matches!(event, Event::Desync { .. })));
    Ok(())
}
