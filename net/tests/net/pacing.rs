//! When ticks are played and how often, and what a slow machine does to the others.

use std::collections::HashMap;
use std::time::Duration;

use instep_net::Raw;
use instep_sim::Rng;

use crate::games::{Pad, Probe};
use crate::support::*;

/// Lets `time` pass, and gives the times between the ticks that `node` shows, shortest first.
fn gaps<T: Types>(lab: &mut Lab<T>, node: Node, time: Duration) -> Outcome<Vec<Duration>> {
    let shown = |lab: &Lab<T>| lab.playing(node).unwrap().tick();
    let (until, mut last, mut gaps) = (lab.now() + time, (lab.now(), shown(lab)), Vec::new());
    while lab.now() < until {
        lab.run_for(ms(1))?;
        if shown(lab) != last.1 {
            gaps.push(lab.now() - std::mem::replace(&mut last, (lab.now(), shown(lab))).0);
        }
    }
    gaps.push(lab.now() - last.0);
    gaps.sort();
    Ok(gaps)
}

/// `harm` strikes one player of two or three. For 6 s the others must play at full speed.
fn others_keep_full_speed(what: &str, harm: impl Fn(&mut Lab<Tally>, Node)) -> Outcome {
    for (players, victim, rollback) in [(2, 0, 0), (2, 1, 0), (2, 1, 8), (3, 0, 8), (3, 2, 0)] {
        let game = Match { spare_seats: 1, ticks: 1500, ..of(players) };
        let mut lab = game.start_with(|_| Config { rollback, ..Config::default() })?;
        lab.run_for(secs(5))?;
        let other = Node((victim + 1) % players);
        let before = lab.tick(other);
        harm(&mut lab, Node(victim));
        let longest = *gaps(&mut lab, other, secs(6))?.last().unwrap();
        let ticks = lab.tick(other).since(before);
        let figures = format!(
            "{what} at {victim} of {players}, rollback {rollback}: \
             another plays {ticks} ticks in 6 s, at most {longest:?} apart"
        );
        println!("{figures}");
        assert!(ticks >= 358 && longest <= ms(34), "{figures}");
        assert!(lab.tick(Node(victim)) + 10 > lab.tick(other), "it has not caught up");
        finish_undisturbed(&mut lab)?;
    }
    Ok(())
}

#[test]
fn a_hitch_of_3_s_leaves_the_others_at_full_speed_and_costs_no_seat() -> Outcome {
    others_keep_full_speed("a hitch", |lab, node| lab.hitch(node, secs(3)))
}

#[test]
fn a_disk_that_stalls_for_3_s_leaves_the_others_at_full_speed_and_costs_no_seat() -> Outcome {
    // The game's side waits to write the replay.
    others_keep_full_speed("a stalled disk", |lab, node| {
        lab.stall_disk(node, secs(3));
        lab.hitch(node, secs(3));
    })
}

#[test]
fn a_disk_that_stalls_during_a_vote_leaves_the_others_at_full_speed() -> Outcome {
    others_keep_full_speed("a stalled vote", |lab, node| {
        lab.stall_disk(node, secs(3));
        lab.join(Node(4), HOST, Config::default());
    })
}

#[test]
fn a_machine_that_needs_45_ms_a_step_at_30_hz_slows_the_match_evenly_and_is_named() -> Outcome {
    for (slow, other) in [(Node(1), HOST), (HOST, Node(1))] {
        let mut lab = two_pads(Profile::RTT80, 30, 1800, |_| Config::default())?;
        lab.set_tick_cost(slow, ms(45));
        let gaps = gaps(&mut lab, other, secs(60))?;
        let (p99, longest) = (gaps[gaps.len() * 99 / 100], gaps[gaps.len() - 1]);
        let named = [HOST, Node(1)].map(|node| stats(&lab, node).slowed_by);
        let figures = format!(
            "{slow} is slow: the other plays {} ticks in 60 s, {p99:?} apart at the 99th \
             percentile and {longest:?} at most; named: {named:.2?}",
            gaps.len()
        );
        println!("{figures}");
        // The slow machine can play 1,333.
        assert!(p99 <= ms(70) && gaps.len() >= 1200, "{figures}");
        let seats = named.map(|named| named.map(|(seats, _)| seats));
        assert_eq!(seats, [Some(Seat(slow.0 as u8).into()); 2], "{figures}");
        finish_undisturbed(&mut lab)?;
    }
    Ok(())
}

/// Three players on the far profile, each of whom changes its input in `changes` of 100 frames.
/// Gives how often each world has been stepped for a tick.
fn steps_a_tick(rollback: u32, changes: u32) -> Outcome<Vec<f64>> {
    const TICKS: u32 = 1800;
    let mut lab = Lab::with_worlds(Probe::factory(), Wire::Bare, 3, Profile::FAR, 1);
    let hosting = Hosting::<Raw> { max_ticks: Some(Tick(TICKS)), ..Hosting::new([], 3, 1) };
    let delay = if rollback > 0 { Delay::Fixed(1) } else { Delay::Auto };
    gather(&mut lab, hosting, 3, |_| Config { rollback, delay, ..Config::default() })?;
    let mut rng = Rng::new(1);
    while lab.tick(HOST) < Tick(TICKS) {
        for node in nodes(0..3) {
            if rng.chance(changes, 100) {
                lab.hold(node, 0, vec![rng.next_u64() as u8]).unwrap();
            }
        }
        lab.run_for(ms(16))?;
    }
    finish_undisturbed(&mut lab)?;
    let count = |node| {
        let probe: &Probe = lab.world(node).unwrap().downcast_ref().unwrap();
        let mut states = HashMap::new();
        for &(tick, state) in &probe.stepped {
            let was_right = states.insert(tick, state) == Some(state);
            assert!(!was_right, "{node} stepped tick {tick} again, to the same state");
        }
        let hashed: Vec<_> = probe.hashed().into_iter().filter(|&tick| tick > 0).collect();
        let odd = hashed.iter().zip(1..).find(|(hashed, tick)| *hashed != tick);
        assert_eq!((odd, hashed.len()), (None, TICKS as usize), "what {node} hashed");
        probe.stepped.len() as f64 / f64::from(TICKS)
    };
    let steps: Vec<_> = nodes(0..3).into_iter().map(count).collect();
    println!("rollback {rollback}, {changes}% changes: {steps:.3?} steps and 1 hash a tick");
    Ok(steps)
}

#[test]
fn no_tick_is_stepped_twice_unless_a_guess_was_wrong_and_each_is_hashed_once() -> Outcome {
    assert_eq!(steps_a_tick(0, 5)?, [1.0; 3]);
    assert_eq!(steps_a_tick(12, 0)?, [1.0; 3]);
    assert!(steps_a_tick(12, 5)?.iter().all(|&steps| steps > 1.1));
    Ok(())
}

/// Draws one frame as `Match::advance` does, and says how many ticks it played.
fn draw(lab: &mut Lab<Pad>, node: Node) -> u32 {
    let advanced = lab.drive(node, |playing, world, now| {
        let before = playing.tick();
        playing.begin_frame(now);
        while playing.work(world, now) {}
        playing.tick().since(before)
    });
    advanced.unwrap()
}

#[test]
fn a_steady_60_hz_loop_plays_exactly_one_tick_in_99_of_100_frames() -> Outcome {
    const FRAMES: u32 = 1800;
    for (rollback, phase) in [0, 8].into_iter().flat_map(|it| (0..8).map(move |at| (it, at))) {
        let bots = |_| Config::<Pad> {
            rollback,
            local: vec![Some(std::sync::Arc::new(Pad::bot))],
            ..Config::default()
        };
        let mut lab = two_pads(Profile::RTT80, 60, 2 * FRAMES, bots)?;
        // The loop begins anywhere within a tick, and each frame is up to 1 ms early or late.
        let (begin, mut rng) = (lab.now() + ms(2 + 2 * phase), Rng::new(phase));
        let mut even = [0; 2];
        for frame in 0..FRAMES {
            let jitter = Duration::from_micros(rng.below(2000).into());
            let wait = begin + secs(1) * frame / 60 + jitter - lab.now();
            // Between two frames the game's side does nothing.
            nodes(0..2).into_iter().for_each(|node| lab.hitch(node, wait + ms(1)));
            lab.run_for(wait)?;
            for node in nodes(0..2) {
                even[node.0] += u32::from(draw(&mut lab, node) == 1);
            }
        }
        let figures = format!("rollback {rollback}, phase {phase}: {even:?} of {FRAMES} frames");
        println!("{figures}");
        assert!(even.iter().all(|even| even * 100 >= FRAMES * 99), "{figures}");
    }
    Ok(())
}
