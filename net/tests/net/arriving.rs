//! What a peer is told as it arrives.

use std::sync::{Arc, Mutex};

use instep_net::Raw;
use instep_sim::simulation::Factory;
use instep_sim::{Digest, Rng};

use crate::games::{Forgetful, Probe};
use crate::support::*;

#[test]
fn a_skipped_field_is_reported_at_a_late_joiner_and_at_its_source() -> Outcome {
    for local in [vec![None], vec![]] {
        let mut lab = Lab::<Forgetful>::new(Wire::Bare, 3, Profile::RTT80, 1);
        let hosting =
            Hosting { start_with: Some(2), max_ticks: Some(Tick(1800)), ..Hosting::new((), 3, 1) };
        gather(&mut lab, hosting, 2, |_| Config::default())?;
        // The game is at fault, so the joiner's history rightly differs.
        lab.allow_lies();
        run_to(&mut lab, HOST, 120)?;
        lab.join(Node(2), Node(1), Config { local, ..Config::default() });
        assert!(matches!(failure(&mut lab, Node(2), secs(20))?, Failure::Desyncs(_)));

        let reports = |node| {
            let report = |(_, event): &(_, Event<Forgetful>)| match event {
                Event::Desync { report, .. } => {
                    let report = report.as_ref().expect("each desync has a report");
                    Some(format!("{report} {:?}", report.differences()))
                }
                _ => None,
            };
            lab.events(node).iter().filter_map(report).collect::<Vec<_>>()
        };
        for told in [reports(Node(2)), [reports(HOST), reports(Node(1))].concat()] {
            let explains =
                |text: &String| text.contains("position") && text.contains("serde(skip)");
            assert!(!told.is_empty() && told.iter().all(explains), "{told:?}");
        }
        run_to(&mut lab, HOST, 1800)?;
        assert_eq!((seated(&lab, HOST), leaves(&lab, HOST)), (Seats(0b11), vec![]));
    }
    Ok(())
}

#[test]
fn the_events_after_a_snapshot_tell_how_things_stand() -> Outcome {
    for config in [spectator, Config::default] {
        let mut lab = Match { spare_seats: 1, ..of(3) }.start()?;
        lab.quit(Node(1));
        lab.run_for(secs(1))?;
        lab.steer(HOST, |peer| peer.pause(true));
        lab.run_for(secs(5))?;
        lab.join(Node(3), HOST, config());
        lab.run_for(secs(4))?;
        assert!(saw(&lab, Node(3), |event| matches!(event, Event::Paused(true))));
        assert!(matches!(leaves(&lab, Node(3))[..], [(Seat(1), _, LeaveReason::Quit)]));
        lab.steer(HOST, |peer| peer.pause(false));
        assert_eq!(lab.finish()?.finishers, nodes([0, 2, 3]));
    }
    Ok(())
}

#[test]
fn a_setup_of_40_mb_arrives_with_progress_and_the_match_starts() -> Outcome {
    let mut rng = Rng::new(1);
    let block: Vec<_> = (0..1000).map(|_| rng.next_u64() as u8).collect();
    let hosting = Hosting::<Raw>::new(block.repeat(40_000), 2, 1);
    let mut lab = Lab::with_worlds(Probe::factory(), Wire::Bare, 2, Profile::RTT80, 1);
    lab.host(HOST, Hosting { max_ticks: Some(Tick(60)), ..hosting }, Config::default())?;
    lab.join(Node(1), HOST, Config::default());
    let mut progress = Vec::new();
    while lab.tick(Node(1)) == Tick::ZERO {
        assert!(lab.now() < secs(60), "{:?} after {progress:?}", lab.events(Node(1)));
        lab.run_for(secs(1))?;
        progress.extend(stats(&lab, Node(1)).download);
    }
    // At 10 Mbit/s it takes 32 s.
    assert!(progress.len() >= 30 && progress.is_sorted_by(|a, b| a.0 < b.0), "{progress:?}");
    assert!(progress.iter().all(|(_, all)| all / 1000 == 40_000), "{progress:?}");
    assert_eq!(finish_undisturbed(&mut lab)?.finishers, nodes(0..2));
    Ok(())
}

#[test]
fn a_peer_with_other_content_is_refused_and_told_so() -> Outcome {
    let maps = Some(Digest::of(b"the maps"));
    // What the next process to start has loaded.
    let loaded = Arc::new(Mutex::new(maps));
    let content = loaded.clone();
    let factory: Factory = Arc::new(move || Box::new(Probe::with(*content.lock().unwrap())));
    let mut lab = Lab::with_worlds(factory, Wire::Bare, 3, Profile::RTT80, 1);
    let hosting = Hosting { max_ticks: Some(Tick(600)), ..Hosting::new([], 2, 1) };
    lab.host(HOST, hosting, Config::default())?;
    for other in [Some(Digest::of(b"other maps")), None] {
        *loaded.lock().unwrap() = other;
        lab.join(Node(2), HOST, Config::default());
        let failure = failure(&mut lab, Node(2), secs(2))?;
        assert!(failure == Failure::Content && failure.to_string().contains("maps or assets"));
    }
    *loaded.lock().unwrap() = maps;
    lab.join(Node(1), HOST, Config::default());
    assert_eq!(finish_undisturbed(&mut lab)?.finishers, nodes(0..2));
    Ok(())
}
