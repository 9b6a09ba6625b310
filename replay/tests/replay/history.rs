//! Whatever a peer goes through, its replay holds the one history.

use instep_replay::{BotMatch, Error, Verdict};
use instep_sim::{RandomBot, Rng, limits};
use proptest::prelude::*;

use super::*;

#[test]
fn every_frame_comes_back() {
    // Past the most that one chunk holds.
    let replay = Replay::from_bytes(recorded(70_000, PLAIN)).unwrap();
    let frames: Vec<_> = replay.frames::<Walk>().unwrap().map(Result::unwrap).collect();
    assert!(frames.into_iter().eq((1..=70_000).map(|tick| scripted(0, Tick(tick)))));
    assert_whole(&replay, 70_000);
}

#[test]
fn info_needs_no_game() {
    let options = RecordOptions { tick_hashes: true, keyframe_every: Some(100) };
    let info = Replay::from_bytes(recorded(350, options)).unwrap().info();
    assert_eq!((info.game.as_str(), info.start, info.ticks), ("walk", START, Tick(350)));
    assert_eq!((info.outcome.as_deref(), info.hash), (Some("over"), Some(truth(350).chain)));
    assert!(info.complete() && info.tick_hashes && info.keyframes == 3);
}

#[test]
fn a_match_of_no_ticks_is_a_replay() {
    assert_whole(&Peer::in_memory(PLAIN).replay(), 0);
}

#[test]
fn void_ticks_leave_no_trace() {
    let mut peer = Peer::in_memory(PLAIN);
    peer.play_to(100).script = 9;
    peer.play_to(400).script = 0;
    peer.go_back_to(truth(100)).play_to(600);
    assert_eq!(bytes_of(peer.finish()), recorded(600, PLAIN));
}

#[test]
fn a_joiner_ends_with_the_same_file_as_its_donor() {
    let (mut donor, mut joiner) = (Peer::in_memory(PLAIN), Peer::in_memory(PLAIN));
    donor.play_to(20_000);
    joiner.skip_to(truth(9_000)).play_to(9_100).skip_to(truth(19_990)).play_to(20_000);
    assert_eq!(joiner.recorder.missing(), Some(Tick(1)..Tick(9_001)));
    assert!(joiner.recorder.excerpt(Tick(1)..Tick(9)).is_none());
    joiner.fill_from(&mut donor);
    assert_eq!(bytes_of(joiner.finish()), bytes_of(donor.finish()));
}

#[test]
fn a_gap_is_jumped_and_reported() {
    let mut joiner = Peer::in_memory(PLAIN);
    joiner.play_to(50).skip_to(truth(300)).play_to(700);
    let replay = joiner.replay();
    let found = replay.verify::<Walk>().unwrap();
    assert!(found.ok() && !found.complete && found.hash == truth(700).chain);
    let mut player = replay.player::<Walk>().unwrap();
    assert_eq!(player.seek(Tick(99)), Err(Error::NoSuchTick { tick: Tick(99), nearest: Tick(50) }));
    player.seek(Tick(50)).unwrap();
    assert_eq!(player.step(&mut Vec::new()).unwrap().unwrap().tick, Tick(301));
}

#[test]
fn a_frame_out_of_turn_costs_none_of_those_before_it() {
    let mut peer = Peer::in_memory(PLAIN);
    peer.play_to(50).runner.restore(truth(99));
    assert_eq!(peer.play_to(200).recorder.missing(), Some(Tick(51)..Tick(100)));
    peer.fill_from(Peer::in_memory(PLAIN).play_to(99));
    assert_whole(&peer.replay(), 200);
}

#[test]
fn a_resumed_match_begins_at_its_origin_for_its_joiners_too() {
    let first = Replay::from_bytes(recorded(500, PLAIN)).unwrap();
    let (_, origin) = first.last_checkpoint::<Walk>().unwrap();
    let mut host = Peer::resuming(origin, Destination::Memory, PLAIN);
    let mut joiner = Peer::in_memory(PLAIN);
    joiner.skip_to(truth(800)).play_to(900).fill_from(host.play_to(900));
    for replay in [host.replay(), joiner.replay()] {
        assert_whole(&replay, 900);
        assert_eq!(replay.info().first_tick, Tick(500));
    }
}

#[test]
fn the_odd_peers_replay_verifies_once_it_has_recovered() {
    for bad in [0, 1, 250] {
        let mut odd = Peer::in_memory(HASHED);
        odd.runner.inject_desync(Some(Tick(bad))).unwrap();
        odd.recorder.begin(odd.runner.checkpoint());
        odd.play_to(280).restore(truth(270)).play_to(600);
        let replay = odd.replay();
        assert_whole(&replay, 600);
        assert_eq!(replay.info().recoveries, [Tick(270)]);
    }
}

#[test]
fn a_desync_with_no_recovery_does_not_verify() {
    let mut odd = Peer::in_memory(HASHED);
    odd.runner.inject_desync(Some(Tick(250))).unwrap();
    odd.play_to(280);
    let verdict = Verdict::Diverged { last_good_tick: Some(Tick(249)), bad_by_tick: Tick(250) };
    assert_eq!(odd.replay().verify::<Walk>().unwrap().verdict, verdict);
}

#[test]
fn a_recovery_binds_whatever_the_frames_led_to_and_reaches_joiners() {
    let mut other = Peer::in_memory(PLAIN);
    other.script = 5;
    let elsewhere = other.play_to(200).runner.checkpoint().clone();
    let (mut donor, mut joiner) = (Peer::in_memory(PLAIN), Peer::in_memory(PLAIN));
    let end = donor.play_to(210).restore(elsewhere).play_to(600).runner.checkpoint().clone();
    joiner.skip_to(end.clone()).fill_from(&mut donor);
    for replay in [donor.replay(), joiner.replay()] {
        let found = replay.verify::<Walk>().unwrap();
        assert!(found.complete && found.hash == end.chain, "{found}");
        assert!(found.verdict == Verdict::Partial && !found.ok(), "{found}");
        assert!(found.to_string().contains("ticks 1 to 200 are unchecked"), "{found}");
        assert!(replay.rewrite::<Walk>(Destination::Memory, HASHED).is_err());
    }
}

#[test]
fn a_kept_state_that_went_astray_vouches_for_the_frames_before_it() {
    let mut keeper = Peer::in_memory(PLAIN);
    keeper.runner.inject_desync(Some(Tick(400))).unwrap();
    let kept = keeper.play_to(400).runner.checkpoint().clone();
    let verify = |script| {
        let mut peer = Peer::in_memory(PLAIN);
        peer.play_to(300).script = script;
        peer.play_to(410).script = 0;
        peer.restore(kept.clone()).play_to(600);
        peer.replay().verify::<Walk>().unwrap()
    };
    assert_eq!(verify(0).verdict, Verdict::Verified);
    let other_inputs = verify(5);
    assert_eq!(other_inputs.verdict, Verdict::Partial);
    assert_eq!(other_inputs.unchecked, vec![Tick(257)..Tick(401); 1]);
}

#[test]
fn frames_that_cannot_be_reached_are_neither_verified_nor_rewritten() {
    for (later_snapshot, last_unplayed) in [(false, 200), (true, 300)] {
        let mut peer = Peer::in_memory(PLAIN);
        peer.play_to(50).runner.restore(truth(99));
        peer.play_to(200);
        if later_snapshot {
            peer.skip_to(truth(300)).play_to(400);
        }
        let replay = peer.replay();
        let found = replay.verify::<Walk>().unwrap();
        let words = format!("ticks 51 to {last_unplayed} are not played");
        assert!(!found.ok() && found.to_string().contains(&words), "{found}");
        let refusal = replay.rewrite::<Walk>(Destination::Memory, PLAIN).unwrap_err();
        assert!(refusal.to_string().contains(&words), "{refusal}");
    }
}

#[test]
fn inputs_may_be_as_large_as_the_limit() {
    let mut peer = Peer::in_memory(PLAIN);
    let mut rng = Rng::new(1);
    // An input is its push, a length of 8 bytes and its shout.
    let shouts = (0..100).map(|_| limits::INPUT_BYTES - 9).chain([limits::INPUT_BYTES]);
    for (tick, size) in (1..).map(Tick).zip(shouts) {
        let mut frame = scripted(0, tick);
        frame.inputs[0].shout = vec![rng.next_u64() as u8; size];
        frame.inputs[0].shout[0] = tick.0 as u8;
        peer.runner.step(&frame, &mut Vec::new()).unwrap();
        peer.recorder.frame(&frame, peer.runner.checkpoint());
    }
    assert!(peer.recorder.take_error().unwrap().to_string().contains("limit of 64 KiB"));
    let found = peer.replay().verify::<Walk>().unwrap();
    assert!(found.ok() && found.ticks == Tick(100), "{found}");
}

#[test]
fn bots_record_the_same_file_each_time() {
    let record = || {
        let game = BotMatch::<Walk>::new(setup(), START, RandomBot).max_ticks(300);
        game.record(Destination::Memory, PLAIN).unwrap()
    };
    assert_eq!(record(), record());
    let found = record().open().unwrap().verify::<Walk>().unwrap();
    assert!(found.ok() && found.complete && found.ticks == Tick(300));
}

#[test]
fn recording_allocates_nothing_from_tick_to_tick() {
    let folder = tempfile::tempdir().unwrap();
    let mut peer = Peer::new(Destination::new_file(folder.path().join("a")), PLAIN);
    let at = peer.runner.checkpoint();
    let mut frame = Frame::<Input>::idle(Tick::ZERO, START.seats);
    let mut record = |ticks: std::ops::Range<u32>| {
        for tick in ticks {
            (frame.tick, frame.inputs[0].push) = (Tick(tick), tick as i8);
            peer.recorder.frame(&frame, at);
        }
    };
    record(1..200);
    assert_eq!(allocation_counter::measure(|| record(200..20_000)).count_total, 0);
}

proptest! {
    #![proptest_config(crate::hostile::seeded(60))]

    #[test]
    fn any_series_of_mishaps_ends_in_the_true_history(
        mishaps in prop::collection::vec((0..6u8, 0..400u32), 1..14),
        tick_hashes: bool,
        keyframe_every in prop::option::of(50..300u32),
    ) {
        let mut donor = Peer::in_memory(PLAIN);
        let mut peer = Peer::in_memory(RecordOptions { tick_hashes, keyframe_every });
        for (mishap, ticks) in mishaps {
            let now = peer.runner.tick().0;
            match mishap {
                0 => peer.go_back_to(truth(now.saturating_sub(ticks))),
                1 => peer.skip_to(truth((now + ticks).saturating_sub(100))),
                2 => peer.restore(truth((now + ticks).saturating_sub(300))),
                3 => {
                    if let Some(gap) = peer.recorder.missing() {
                        let part = gap.start..gap.start + 1 + ticks;
                        let excerpt = donor.play_to(now).recorder.excerpt(part).unwrap();
                        peer.recorder.backfill(&excerpt).unwrap();
                    }
                    &mut peer
                }
                _ => peer.play_to(now + ticks),
            };
        }
        let last = peer.runner.tick().0;
        peer.fill_from(donor.play_to(last));
        assert_whole(&peer.replay(), last);
    }
}
