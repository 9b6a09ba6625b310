//! No press, command or event is lost or doubled.

use std::collections::BTreeMap;

use instep_net::Certainty;
use instep_sim::Rng;

use crate::games::{Controls, Pad};
use crate::support::*;

const GUEST: Node = Node(1);
/// One turn of the game's loop, and the length of a press.
const FRAME_MS: u32 = 8;

/// Where the stick is in a frame of the loop: it swings to and fro once a second.
fn stick(frame: usize) -> i16 {
    ((frame as f64 * 0.05).sin() * 30_000.0) as i16
}

/// The guest presses a button 1,000 times, for one frame each, and moves its stick in every frame.
/// Says whether each press is played for a tick or two, and no stick is sent older than a tick.
///
/// A second player at its machine gives a numbered command for every tick. Both inputs of a tick
/// are taken together, so the frame in which a command leaves the queue dates the stick beside it.
fn press_1000_times(rate: u32, name: &str, profile: Profile, rollback: u32) -> Outcome<bool> {
    let mut lab = Lab::<Pad>::new(Wire::Bare, 2, profile, rate.into());
    let hosting = Hosting::new(TickRate::per_second(rate), 3, 1);
    let config =
        |node: Node| Config { rollback, local: vec![None; 1 + node.0], ..Config::default() };
    gather(&mut lab, Hosting { max_ticks: Some(Tick(4400)), ..hosting }, 2, config)?;
    wait_for(&mut lab, GUEST, Phase::Playing)?;

    let (mut rng, tick_ms) = (Rng::new(7), 1000 / rate);
    let (mut presses, mut next_press) = (0, 0);
    // For each command, the first frame since it was taken in which a packet left.
    let (mut given, mut sent_in) = (0, Vec::new());
    for frame in 0.. {
        let is_pressed = frame == next_press;
        if is_pressed && presses == 1000 {
            break;
        } else if is_pressed {
            // A press and its release need a tick each.
            next_press += (rng.range(3 * tick_ms..4 * tick_ms) / FRAME_MS) as usize + 1;
            presses += 1;
        }
        lab.hold(GUEST, 0, Controls { buttons: is_pressed.into(), stick: stick(frame) }).unwrap();
        let queued =
            |lab: &Lab<Pad>| lab.peer(GUEST, |it| it.pending(1, Tick::MAX).count()).unwrap();
        for _ in queued(&lab)..32 {
            lab.send(GUEST, 1, Controls { buttons: 1, stick: given as i16 }).unwrap();
            given += 1;
        }
        let before = lab.traffic(GUEST, HOST);
        lab.run_for(ms(FRAME_MS.into()))?;
        if lab.traffic(GUEST, HOST) != before {
            sent_in.resize(given - queued(&lab), frame);
        }
    }
    lab.hold(GUEST, 0, Controls::default()).unwrap();

    let frames = finish_undisturbed(&mut lab)?.frames;
    let runs = frames.chunk_by(|a, b| a.inputs[1].buttons == b.inputs[1].buttons);
    let played: Vec<_> = runs.filter(|run| run[0].inputs[1].buttons == 1).collect();
    let longest = played.iter().max_by_key(|run| run.len()).expect("a press is played");
    let ages = frames.iter().filter(|frame| frame.inputs[2].buttons == 1).filter_map(|frame| {
        let sent = *sent_in.get(frame.inputs[2].stick as usize)?;
        let age = (0..=sent).rev().position(|earlier| stick(earlier) == frame.inputs[1].stick);
        Some(((age.expect("the stick has been there") as u32 + 1) * FRAME_MS, frame.tick))
    });
    let (oldest, at) = ages.clone().max().expect("a command is played");
    let too_old = ages.filter(|(age, _)| *age > tick_ms).count();
    println!(
        "{rate} Hz, {name}, rollback {rollback}: {} of 1000 presses, for at most {} ticks (at {}); \
         the stick is at most {oldest} ms old (at {at}), and {too_old} times older than a tick",
        played.len(),
        longest.len(),
        longest[0].tick,
    );
    Ok(played.len() == 1000 && longest.len() <= 2 && too_old == 0)
}

fn on_every_profile(rate: u32) -> Outcome {
    let mut failed = Vec::new();
    for (name, profile) in Profile::STANDARD {
        for rollback in [0, 8] {
            if !press_1000_times(rate, name, profile.clone(), rollback)? {
                failed.push((name, rollback));
            }
        }
    }
    assert_eq!(failed, []);
    Ok(())
}

#[test]
fn every_press_of_8_ms_is_played_and_a_stick_does_not_lag_at_10_hz() -> Outcome {
    on_every_profile(10)
}

#[test]
fn every_press_of_8_ms_is_played_and_a_stick_does_not_lag_at_30_hz() -> Outcome {
    on_every_profile(30)
}

#[test]
fn every_press_of_8_ms_is_played_and_a_stick_does_not_lag_at_60_hz() -> Outcome {
    on_every_profile(60)
}

#[test]
fn a_press_that_is_released_at_once_is_played_for_one_tick() -> Outcome {
    let mut lab = two_pads(Profile::RTT80, 30, 150, |_| Config::default())?;
    for buttons in [1, 0] {
        lab.hold(GUEST, 0, Controls { buttons, stick: 0 }).unwrap();
    }
    let frames = finish_undisturbed(&mut lab)?.frames;
    assert_eq!(frames.iter().filter(|frame| frame.inputs[1].buttons == 1).count(), 1);
    Ok(())
}

type HandedBack = Vec<(u8, bool)>;

/// Cuts the guest off amid 40 commands, and gives the numbers of those that were played, and of
/// those that came back with whether they may have been played.
fn drop_amid_commands(patience: u64) -> Outcome<(Vec<u8>, HandedBack)> {
    let config = |_| Config { patience: secs(patience), ..Config::default() };
    let mut lab = Match { ticks: 1200, ..of(3) }.start_with(config)?;
    (0..40).for_each(|number| lab.send(GUEST, 0, vec![number]).unwrap());
    lab.run_for(ms(300))?;
    lab.network().split(&[GUEST]);
    lab.run_for(secs(10))?;
    if lab.phase(GUEST) == Phase::Closed {
        lab.excuse(GUEST);
    }
    let verdict = lab.finish()?;
    assert_eq!(left_at(&verdict, 1).len(), 1);
    // The bot's commands are longer.
    let number = |command: &[u8]| (command.len() == 1).then(|| command[0]);
    let played = verdict.frames.iter().filter_map(|frame| number(&frame.inputs[1]));
    let back = lab.events(GUEST).iter().filter_map(|(_, event)| match event {
        Event::Unplayed { command, maybe_played, .. } => Some((number(command)?, *maybe_played)),
        _ => None,
    });
    Ok((played.collect(), back.collect()))
}

#[test]
fn the_commands_of_a_dropped_player_are_played_once_when_it_returns() -> Outcome {
    assert_eq!(drop_amid_commands(60)?, (Vec::from_iter(0..40), vec![]));
    Ok(())
}

#[test]
fn the_commands_of_a_dropped_player_are_handed_back_when_it_gives_up() -> Outcome {
    let (played, back) = drop_amid_commands(5)?;
    assert!((1..40).contains(&played.len()), "{played:?}");
    let (doubtful, unplayed): (Vec<_>, Vec<_>) = back.iter().partition(|it| played.contains(&it.0));
    assert!(doubtful.iter().all(|(_, maybe_played)| *maybe_played), "{played:?} and {back:?}");
    assert!(played.iter().copied().chain(unplayed.iter().map(|it| it.0)).eq(0..40), "{back:?}");
    Ok(())
}

#[test]
fn an_event_that_a_remote_input_moves_to_another_tick_is_new_once() -> Outcome {
    for profile in [Profile::RTT80, Profile::RTT200] {
        let predicting = |_| Config { rollback: 8, delay: Delay::Fixed(0), ..Config::default() };
        let (mut lab, mut rng) = (two_pads(profile, 60, 9000, predicting)?, Rng::new(1));
        while lab.tick(HOST) < Tick(8900) {
            for (buttons, millis) in [(1, 8..50), (0, 100..600)] {
                lab.hold(GUEST, 0, Controls { buttons, stick: 0 }).unwrap();
                lab.run_for(ms(rng.range(millis)))?;
            }
        }
        finish_undisturbed(&mut lab)?;

        // The ticks at which each bell was new, and at which it really rang.
        let mut bells = BTreeMap::<u32, (Vec<Tick>, Vec<Tick>)>::new();
        for (_, event) in lab.events(HOST) {
            let Event::Game { tick, event, certainty } = *event else { continue };
            let (new, rang) = bells.entry(event).or_default();
            new.extend(certainty.is_new().then_some(tick));
            rang.extend(matches!(certainty, Certainty::Confirmed { .. }).then_some(tick));
        }
        bells.retain(|_, (_, rang)| !rang.is_empty());
        let moved = bells.values().filter(|(new, rang)| new != rang).count();
        assert!(bells.len() > 400 && moved > 20, "{moved} of {} moved", bells.len());
        assert_eq!(bells.iter().find(|(_, (new, rang))| (new.len(), rang.len()) != (1, 1)), None);
    }
    Ok(())
}
