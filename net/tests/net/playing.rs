//! Matches in which nothing breaks but packets.

use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use instep_net::playing::Playing;
use instep_net::protocol::{Credentials, Key, Secret};
use instep_net::{Certainty, InputError, Speed};
use instep_replay::Destination;
use instep_sim::{GameSimulation, Runner, Start, limits};

use crate::games::Pad;
use crate::support::*;

#[test]
fn three_peers_on_the_bad_profile_end_with_one_hash_and_whole_replays() -> Outcome {
    for wire in WIRES {
        let mut lab = Match { wire, profile: Profile::BAD, ticks: 3600, ..of(3) }.start()?;
        let verdict = finish_undisturbed(&mut lab)?;
        assert_eq!(verdict.finishers, nodes(0..3));
        assert_eq!(verdict.ending.unwrap().tick, Tick(3600));
        assert!(verdict.replays.iter().all(|(_, replay)| replay.info().complete()));
        assert!(verdict.commands > 500, "{}", verdict.commands);
    }
    Ok(())
}

#[test]
fn one_to_sixteen_players_finish() -> Outcome {
    for players in [1, 2, 5, 16] {
        let mut lab = Match { profile: Profile::WIFI, ticks: 600, ..of(players) }.start()?;
        assert_eq!(finish_undisturbed(&mut lab)?.finishers, nodes(0..players));
    }
    Ok(())
}

#[test]
fn one_seed_repeats_a_run_exactly() -> Outcome {
    for wire in WIRES {
        let run = |seed| {
            let mut lab =
                Match { wire, seed, profile: Profile::BAD, ticks: 900, ..of(3) }.start()?;
            lab.crash(Node(1));
            lab.join(Node(1), HOST, Config::default());
            let ending = lab.finish()?.ending;
            Ok((ending, lab.network().traffic(HOST, Node(2)), format!("{:?}", lab.events(Node(1)))))
        };
        let first = run(5)?;
        assert_eq!(first, run(5)?);
        assert_ne!(first.1, run(6)?.1);
    }
    Ok(())
}

#[test]
fn inputs_up_to_the_limit_are_played_and_larger_ones_refused() -> Outcome {
    // A `Vec` is encoded after eight bytes of length.
    let largest = limits::INPUT_BYTES - 8;
    for wire in WIRES {
        let mut lab = Match { wire, profile: Profile::FAR, ..of(3) }.start()?;
        let sizes = [900, 1090, 1100, 1200, 5000, largest, largest, largest];
        for (node, size) in nodes(0..3).into_iter().cycle().zip(sizes) {
            let noise = (0..size as u64).map(|at| instep_sim::Rng::new(at).next_u64() as u8);
            lab.send(node, 0, noise.collect()).unwrap();
        }
        let refused = lab.send(HOST, 0, vec![1; largest + 1]);
        assert_eq!(refused, Err(InputError::TooLarge(limits::INPUT_BYTES + 1)));
        let verdict = finish_undisturbed(&mut lab)?;
        let inputs = verdict.frames.iter().flat_map(|frame| &frame.inputs);
        assert_eq!(inputs.filter(|input| input.len() == largest).count(), 3);
    }
    Ok(())
}

#[test]
fn a_burst_of_commands_is_played_one_a_tick_in_order() -> Outcome {
    let mut lab = Match { profile: Profile::BAD, ..of(2) }.start()?;
    for number in 0..100 {
        lab.send(Node(1), 0, vec![number / 2]).unwrap();
    }
    let verdict = finish_undisturbed(&mut lab)?;
    let short = verdict.frames.iter().map(|frame| &frame.inputs[1]).filter(|it| it.len() == 1);
    assert!(short.map(|input| input[0]).eq((0..100).map(|number| number / 2)));
    Ok(())
}

#[test]
fn several_local_players_share_a_peer_and_leave_and_return_together() -> Outcome {
    let couch = |players| Config { local: vec![None; players], ..Config::default() };
    let game = of(6);
    let mut lab = game.lab();
    lab.host(HOST, game.hosting(), couch(2))?;
    lab.join(Node(1), HOST, couch(3));
    lab.run_for(secs(1))?;
    lab.join(Node(2), HOST, couch(1));
    run_to(&mut lab, HOST, 300)?;
    let seats = |lab: &Lab<_>| [0, 1, 2].map(|node| lab.peer(Node(node), |peer| peer.seats()));
    let before = seats(&lab);
    assert_eq!(before, [0b11, 0b1_1100, 0b10_0000].map(|bits| Some(Seats(bits))));
    lab.join(Node(1), HOST, couch(3));
    lab.settle()?;
    assert_eq!(seats(&lab), before);
    let verdict = lab.finish()?;
    assert!((2..5).all(|seat| left_at(&verdict, seat) == left_at(&verdict, 2)));
    for seat in 0..6 {
        assert!(verdict.frames[1500..].iter().any(|frame| !frame.inputs[seat].is_empty()));
    }
    Ok(())
}

#[test]
fn start_with_fewer_leaves_the_other_seats_empty_until_somebody_joins() -> Outcome {
    let mut lab = Match { spare_seats: 2, ..of(2) }.start()?;
    assert_eq!(seated(&lab, HOST), Seats(0b11));
    lab.join(Node(2), Node(1), Config::default());
    lab.settle()?;
    assert_eq!(seated(&lab, HOST), Seats(0b111));
    let verdict = lab.finish()?;
    assert_eq!((verdict.frames[0].left, verdict.finishers), (Seats(0b1100), nodes(0..3)));
    Ok(())
}

#[test]
fn a_match_resumes_from_its_replay() -> Outcome {
    let first = Match { ticks: 400, ..of(3) }.start()?.finish()?;
    let (_, at) = first.replays[1].1.last_checkpoint::<Tally>().unwrap();
    let mut runner = Runner::resume(Arc::new(0), at.clone());

    let game = Match { ticks: 1200, ..of(3) };
    let mut lab = game.lab();
    lab.host(HOST, Hosting { resume: Some(at), ..game.hosting() }, Config::default())?;
    nodes(1..3).into_iter().for_each(|node| lab.join(node, HOST, Config::default()));
    let second = lab.finish()?;
    assert_eq!((second.frames[0].tick, second.finishers), (Tick(401), nodes(0..3)));
    second.frames.iter().for_each(|frame| runner.step(frame, &mut Vec::new()).unwrap());
    assert_eq!(runner.checkpoint().chain, second.ending.unwrap().chain);
    Ok(())
}

#[test]
fn a_match_that_is_resumed_near_tick_2_to_the_31_plays_across_it() -> Outcome {
    let first = Match { ticks: 150, ..of(3) }.start()?.finish()?;
    let (_, mut at) = first.replays[0].1.last_checkpoint::<Tally>().unwrap();
    at.tick = Tick((1 << 31) - 300);
    let game = Match { ticks: (1 << 31) + 900, profile: Profile::FAR, ..of(3) };
    let mut lab = game.lab();
    let config = |node: Node| Config { rollback: 4 * node.0 as u32, ..Config::default() };
    gather(&mut lab, Hosting { resume: Some(at), ..game.hosting() }, 3, config)?;
    lab.run_for(secs(4))?;
    lab.join(Node(1), HOST, Config::default());
    lab.join(Node(3), HOST, spectator());
    let verdict = lab.finish()?;
    assert_eq!((verdict.frames.len(), verdict.finishers), (1200, nodes(0..4)));
    assert_eq!(verdict.ending.unwrap().tick, Tick(game.ticks));
    Ok(())
}

#[test]
fn a_match_below_1_hz_keeps_its_rate_and_takes_a_restarted_player_back() -> Outcome {
    for (wire, seconds) in [(Wire::Bare, 2), (Wire::Bare, 10), (Wire::Quic, 3)] {
        let mut lab = Lab::<Pad>::new(wire, 3, Profile::WIFI, 1);
        lab.play_by(Arc::new(Pad::bot));
        let hosting = Hosting::new(TickRate::new(1, seconds), 3, 1);
        let hosting = Hosting { max_ticks: Some(Tick(60)), ..hosting };
        gather(&mut lab, hosting, 3, |_| Config::default())?;
        lab.run_for(secs(20) * seconds)?;
        assert!((19..=20).contains(&lab.tick(HOST).0), "{}", lab.tick(HOST));
        assert_eq!(leaves(&lab, HOST), []);
        lab.join(Node(2), HOST, Config::default());
        assert_eq!(lab.finish()?.finishers, nodes(0..3));
        assert_eq!(seated(&lab, HOST), Seats::first(3));
    }
    Ok(())
}

#[test]
fn spectators_come_and_go_at_any_time_and_never_slow_the_players() -> Outcome {
    let game = Match { ticks: 2400, ..of(2) };
    let mut lab = game.lab();
    lab.host(HOST, game.hosting(), Config::default())?;
    lab.join(Node(2), HOST, spectator());
    lab.run_for(secs(1))?;
    lab.join(Node(1), HOST, Config::default());
    lab.run_for(secs(10))?;
    lab.network().set_all_of(Node(3), &Profile::BAD);
    for node in nodes(3..6) {
        lab.join(node, Node(1), spectator());
    }
    lab.run_for(secs(3))?;
    lab.crash(Node(4));
    lab.freeze(Node(5), secs(4));
    let spells = measure(&mut lab, 2, secs(10))?;
    assert!(spells.iter().all(|spell| spell.ticks >= 599 && spell.stalled == 0), "{spells:?}");
    assert_eq!(finish_undisturbed(&mut lab)?.finishers, nodes([0, 1, 2, 3, 5]));
    Ok(())
}

#[test]
fn peers_with_a_fixed_delay_or_at_full_speed_finish() -> Outcome {
    let fixed = |node: Node| Config { delay: Delay::Fixed(node.0 as u32 * 9), ..Config::default() };
    let mut lab = Match { ticks: 900, ..of(3) }.start_with(fixed)?;
    assert_eq!(stats(&lab, Node(2)).delay, 18);
    finish_undisturbed(&mut lab)?;

    let game = Match { profile: Profile::steady(2), ticks: 6000, ..of(3) };
    let mut lab = game.lab();
    lab.host(HOST, Hosting { speed: Speed::Max, ..game.hosting() }, Config::default())?;
    nodes(1..3).into_iter().for_each(|node| lab.join(node, HOST, Config::default()));
    assert_eq!(finish_undisturbed(&mut lab)?.finishers, nodes(0..3));
    assert!(lab.now() < secs(20), "{:?}", lab.now());
    Ok(())
}

#[test]
fn rollback_confirms_the_hashes_and_events_of_plain_lockstep() -> Outcome {
    let predicting = |_| Config { rollback: 12, delay: Delay::Fixed(1), ..Config::default() };
    let mut lab = Match { profile: Profile::FAR, ..of(3) }.start_with(predicting)?;
    lab.run_for(secs(10))?;
    assert!(stats(&lab, HOST).rollbacks > 20);
    assert!(lab.playing(HOST).unwrap().tick() > lab.tick(HOST));
    let verdict = finish_undisturbed(&mut lab)?;

    let mut plain = Runner::<Tally>::new(Arc::new(0), &Start { seed: 1, seats: 3 }).unwrap();
    let mut expected = Vec::new();
    for frame in &verdict.frames {
        let mut events = Vec::new();
        plain.step(frame, &mut events).unwrap();
        expected.extend(events.into_iter().map(|event| (frame.tick, event)));
    }
    assert_eq!(plain.checkpoint().chain, verdict.ending.unwrap().chain);
    for node in nodes(0..3) {
        let (mut confirmed, mut open, mut cancelled) = (Vec::new(), Vec::new(), 0);
        for (_, event) in lab.events(node) {
            let Event::Game { tick, event, certainty } = *event else { continue };
            if matches!(certainty, Certainty::Cancelled | Certainty::Confirmed { predicted: true })
            {
                let guess = open.iter().position(|guess| *guess == (tick, event));
                open.remove(guess.expect("only what was predicted is resolved"));
            }
            match certainty {
                Certainty::Predicted => open.push((tick, event)),
                Certainty::Confirmed { .. } => confirmed.push((tick, event)),
                Certainty::Cancelled => cancelled += 1,
            }
        }
        assert_eq!(confirmed, expected);
        assert_eq!(open, []);
        assert!(cancelled > 0);
    }
    Ok(())
}

/// Takes so many bytes and no more.
struct SmallDisk(Cursor<Vec<u8>>, u64);

impl Write for SmallDisk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.1.saturating_sub(self.0.position()) as usize {
            0 => Err(io::ErrorKind::StorageFull.into()),
            room => self.0.write(&bytes[..room.min(bytes.len())]),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for SmallDisk {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.0.read(bytes)
    }
}

impl Seek for SmallDisk {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

#[test]
fn the_disk_fills_and_the_match_goes_on() -> Outcome {
    let disk = Arc::new(Mutex::new(SmallDisk(Cursor::default(), 2000)));
    let record = |node| (node == HOST).then(|| Destination::Custom(disk.clone()));
    let mut lab = of(3).start_with(|node| Config { record: record(node), ..Config::default() })?;
    assert_eq!(finish_undisturbed(&mut lab)?.finishers, nodes(0..3));
    let failed = |(_, event): &&(_, _)| matches!(event, Event::RecordingFailed(_));
    assert_eq!(lab.events(HOST).iter().filter(failed).count(), 1);
    let written = disk.lock().unwrap().0.get_ref().clone();
    let found = instep_replay::Replay::from_bytes(written).unwrap().verify::<Tally>().unwrap();
    assert!(found.ok() && !found.complete && found.ticks > Tick::ZERO, "{found}");
    Ok(())
}

#[test]
fn a_piece_of_work_plays_at_most_one_tick_and_keeps_the_backlog() {
    let credentials = Credentials {
        key: Key([1; 32]),
        incarnation: 1,
        person: 0,
        routes: Vec::new(),
        entropy: [3; 32],
    };
    let alone = Hosting::<Tally>::new(0, 1, 1).into_raw().unwrap();
    let (secret, world) = (Secret([2; 16]), &mut GameSimulation::<Tally>::new());
    let mut playing =
        Playing::host(ms(0), credentials, secret, alone, Config::default(), world).unwrap();
    let mut ticks = vec![0];
    // At 60 a second, 12 ticks are due after 205 ms.
    for now in [ms(0), ms(205)] {
        for _ in 0..50 {
            playing.peer().lock().update(now);
            if playing.peer().lock().poll_store().is_some() {
                playing.peer().lock().stored(now);
            }
            playing.work(world, now);
            ticks.push(playing.tick().0);
        }
    }
    ticks.dedup();
    assert_eq!(ticks, Vec::from_iter(0..=12));
    assert!(playing.peer().lock().deadline() > ms(205));
}
