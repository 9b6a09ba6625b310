//! Replays and reports of a simulation that is no `Game`.

use instep_replay::{Error, Mismatch, RawBotMatch, RawRecorder, RawReport, Verdict};
use instep_sim::simulation::{Position, RawCheckpoint, raw_bot};
use instep_sim::{Digest, RawFrame, Seats, TickRate};

use super::console::Console;
use super::*;

const SETUP: &[u8] = b"cartridge";

/// Seat 0 gives a 3 at every tick. Seat 1 gives nothing but a 1 at every tenth.
fn frame(tick: u32) -> RawFrame {
    Frame::new(Tick(tick), vec![vec![3], if tick.is_multiple_of(10) { vec![1] } else { vec![] }])
}

/// The match at `tick`, worked out with neither the simulation nor the kit.
fn at(tick: u32) -> RawCheckpoint {
    let memory =
        |tick: u32| [&[(3 * tick) as u8, (tick / 10) as u8][..], &[0; 13], &[tick as u8]].concat();
    let hash = |tick| Digest::of(&memory(tick));
    let chain = (0..=tick).map(hash).fold(Digest::default(), Digest::chained);
    let (seated, state) = (Seats::first(2), memory(tick));
    let at = Position { tick: Tick(tick), hash: hash(tick), chain, seated, paused: false };
    RawCheckpoint { at, state }
}

fn recorder(to: Destination, origin: Option<&RawCheckpoint>) -> RawRecorder {
    let (world, rate) = (Console::default(), TickRate::per_second(60));
    let mut recorder = RawRecorder::new(to, HASHED, &world, SETUP, &START, rate, origin).unwrap();
    recorder.begin(&origin.map_or(at(0).at, |origin| origin.at));
    recorder
}

fn record_to(recorder: &mut RawRecorder, last: u32) {
    for tick in recorder.last().0 + 1..=last {
        recorder.frame(&frame(tick), &at(tick).at);
    }
    assert_eq!(recorder.take_error(), None);
}

fn recorded_to(last: u32) -> RawRecorder {
    let mut recorder = recorder(Destination::Memory, None);
    record_to(&mut recorder, last);
    recorder
}

fn finished(recorder: RawRecorder) -> Replay {
    recorder.finish(None).unwrap().open().unwrap()
}

#[track_caller]
fn assert_passes(replay: &Replay, last: u32) {
    let found = replay.verify_with(&mut Console::default()).unwrap();
    assert!(found.passes(), "{found}");
    assert_eq!((found.ticks, found.hash), (Tick(last), at(last).at.chain));
}

#[test]
fn it_is_recorded_and_verified() {
    let replay = finished(recorded_to(300));
    assert_passes(&replay, 300);
    assert_eq!(replay.raw_setup(&Console::default()).unwrap(), SETUP);
    assert!(replay.raw_frames().map(Result::unwrap).eq((1..=300).map(frame)));
    assert!(replay.summary_with(&mut Console::default()).unwrap().contains("1 events"));

    let other_start = replay.verify_with(&mut Console([1; 16])).unwrap().verdict;
    assert_eq!(other_start, Verdict::Diverged { last_good_tick: None, bad_by_tick: Tick::ZERO });
    assert!(matches!(replay.verify::<Walk>(), Err(Error::OtherGame { .. })));
}

#[test]
fn it_is_sought_both_ways_with_keyframes_and_without() {
    let plain = finished(recorded_to(400));
    let options = RecordOptions { keyframe_every: Some(100), ..PLAIN };
    let keyed = plain.clone().rewrite_with(&mut Console::default(), Destination::Memory, options);
    let keyed = keyed.unwrap().open().unwrap();
    assert_eq!(keyed.info().keyframes, 4);
    for replay in [plain, keyed] {
        let mut world = Console::default();
        let mut player = replay.player_with(&mut world).unwrap();
        for tick in [350, 0, 400, 129, 128, 255] {
            player.seek(&mut world, Tick(tick)).unwrap();
            assert_eq!(RawCheckpoint { at: *player.position(), state: world.0.into() }, at(tick));
        }
        let mut cues = Vec::new();
        assert_eq!(player.step(&mut world, &mut cues).unwrap(), Some(&frame(256)));
        assert_eq!(cues[0].downcast_ref(), Some(&"wrapped"));
    }
}

#[test]
fn it_is_played_to_a_tick_and_resumed_from_its_origin() {
    let mut resumed = recorder(Destination::Memory, Some(&at(50)));
    record_to(&mut resumed, 90);
    resumed.skip_to(&Console::default(), &at(200));
    record_to(&mut resumed, 210);
    let replay = finished(resumed);
    assert_eq!(replay.origin(&Console::default()), Ok(Some(at(50))));
    assert_eq!(finished(recorded_to(9)).origin(&Console::default()), Ok(None));
    assert_eq!(replay.last_playable(), Tick(210));
    for (asked, reached) in [(0, 50), (70, 70), (150, 90), (205, 205), (999, 210)] {
        let mut world = Console::default();
        assert_eq!(replay.play_to(&mut world, Tick(asked)), Ok(at(reached).at));
        assert_eq!(world.0[..], at(reached).state);
    }
    assert_eq!(replay.last_checkpoint_with(&mut Console::default()), Ok((SETUP.into(), at(210))));
}

#[test]
fn a_state_that_the_world_refuses_is_named() {
    let short = RawCheckpoint { state: vec![1], ..at(5) };
    let replay = finished(recorder(Destination::Memory, Some(&short)));
    assert_eq!(
        replay.verify_with(&mut Console::default()).unwrap_err().to_string(),
        "the state at tick 5 does not suit this build: the memory is 16 bytes"
    );
}

#[test]
fn a_difference_is_named_by_its_byte() {
    let diff = |other| {
        let worlds = (&mut Console::default(), &mut Console::default());
        finished(recorded_to(60)).diff_with(worlds.0, &finished(other), worlds.1).unwrap()
    };
    assert_eq!(diff(recorded_to(60)), None);

    let (mut other, mut odd) = (recorded_to(40), at(40));
    odd.state[7] = 9;
    other.restore(&Console::default(), &odd);
    let parting = diff(other).unwrap();
    assert_eq!((parting.tick, parting.what), (Tick(40), Mismatch::State));
    assert_eq!(parting.differences[0].to_string(), "byte 7: 0 against 9");

    let mut other = recorded_to(20);
    other.frame(&Frame::new(Tick(21), vec![vec![4], vec![]]), &at(21).at);
    assert_eq!(diff(other).unwrap().differences[0].to_string(), "inputs[0].byte 0: 3 against 4");
}

fn report(seats: Seats, odd: Vec<u8>) -> RawReport {
    let odd = RawCheckpoint { state: odd, ..at(20) };
    RawReport::new(&Console::default(), SETUP.into(), Tick(20), seats, true, true, at(20), odd)
}

#[test]
fn a_report_names_the_byte_and_comes_back_from_its_file() {
    let (world, folder, mut odd) = (Console::default(), tempfile::tempdir().unwrap(), at(20).state);
    (odd[1], odd[15]) = (7, 0);
    let path = report(Seat(1).into(), odd.clone()).save_in(&world, folder.path()).unwrap();
    let read = RawReport::open(&world, path).unwrap();
    assert_eq!(read.to_string(), "tick 20, seat 1: byte 1 is 7, the others have 2 (and 1 more)");
    assert_eq!((&read.setup[..], read.kept, read.odd.state), (SETUP, at(20), odd));
}

#[test]
fn a_report_of_a_joiner_gives_the_likely_cause_and_the_cure() {
    let line = report(Seats::NONE, at(21).state).to_string();
    assert!(
        line.starts_with("tick 20, a spectator or late joiner: byte 0 is 63, its source has 60")
    );
    assert!(line.contains("#[serde(skip)]") && line.contains("`Game::restored`"), "{line}");
}

#[test]
fn states_that_differ_everywhere_give_a_short_list() {
    let state = |byte, len| RawCheckpoint { state: vec![byte; len], ..at(0) };
    let (world, kept, odd) = (Console::default(), state(1, 1 << 20), state(2, 1 << 19));
    let report = RawReport::new(&world, SETUP.into(), Tick(1), Seats::NONE, true, true, kept, odd);
    let [listed @ .., rest, length] = report.differences() else { panic!("{report}") };
    assert_eq!((listed.len(), &*rest.path), (256, "the hash of the bytes from 256 on"));
    assert_eq!(length.to_string(), "the length in bytes: 524288 against 1048576");
}

#[test]
fn bots_and_random_inputs_play_it() {
    let bot = raw_bot(|_: &Console, seat, _| vec![seat.0 + 1]);
    let play = |bot| {
        let game = RawBotMatch { setup: SETUP.into(), start: START, bot, max_ticks: Some(50) };
        let saved = game.record(&mut Console::default(), Destination::Memory, PLAIN).unwrap();
        saved.open().unwrap().last_checkpoint_with(&mut Console::default()).unwrap().1.state
    };
    assert_eq!(play(Some(bot))[..2], [50, 100]);
    assert_ne!(play(None)[..2], [0, 0]);
}

#[test]
fn a_replay_cut_at_any_byte_is_reopened_in_its_own_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.replay");
    let to = || Destination::File { path: path.clone(), overwrite: true };
    let mut first = recorder(to(), None);
    record_to(&mut first, 70);
    first.flush();
    let live = std::fs::read(&path).unwrap();
    let compact = bytes_of(first.finish(Some("left")).unwrap());
    let mut reopened = 0;
    for file in [&live, &compact] {
        for len in (0..=file.len()).rev().step_by(23) {
            std::fs::write(&path, &file[..len]).unwrap();
            let Ok(earlier) = Replay::open(&path) else { continue };
            let mut again = RawRecorder::reopen(to(), PLAIN, &earlier).unwrap();
            let on_disk = Replay::open(&path).unwrap().info();
            assert_eq!((on_disk.ticks, on_disk.finished), (earlier.info().ticks, false));
            record_to(&mut again, 80);
            assert_passes(&again.into_replay(None).unwrap(), 80);
            reopened += 1;
        }
    }
    assert!(reopened > 20, "{reopened}");
}

#[test]
fn a_reopened_replay_keeps_its_gap_until_it_is_filled() {
    let (world, mut joiner) = (Console::default(), recorded_to(10));
    joiner.skip_to(&world, &at(100));
    record_to(&mut joiner, 120);
    let mut again = RawRecorder::reopen(Destination::Memory, PLAIN, &finished(joiner)).unwrap();
    assert_eq!((again.missing(), again.last()), (Some(Tick(11)..Tick(101)), Tick(120)));
    let mut source = recorded_to(100);
    // An excerpt may hold only the first of the frames asked for.
    while let Some(gap) = again.missing() {
        again.backfill(&world, &source.excerpt(gap).unwrap()).unwrap();
    }
    assert_passes(&finished(again), 120);
}

#[test]
fn ticks_are_voided_past_snapshots_recoveries_and_gaps() {
    let (world, mut recorder) = (Console::default(), recorded_to(100));
    recorder.restore(&world, &RawCheckpoint { state: vec![9; 16], ..at(90) });
    recorder.skip_to(&world, &at(200));
    record_to(&mut recorder, 220);
    let before = recorder.so_far().unwrap();
    recorder.void_after(Tick(30));
    assert_eq!((recorder.last(), recorder.missing()), (Tick(30), None));
    record_to(&mut recorder, 250);
    assert_passes(&finished(recorder), 250);
    // What was handed out stays as it was.
    assert_eq!(before.play_to(&mut Console::default(), Tick::MAX), Ok(at(220).at));
}

#[test]
fn a_file_is_read_while_it_is_recorded() {
    let folder = tempfile::tempdir().unwrap();
    let mut recorder = recorder(Destination::new_file(folder.path().join("live")), None);
    for last in [5, 70, 71] {
        record_to(&mut recorder, last);
        let so_far = recorder.so_far().unwrap();
        assert_eq!(so_far.play_to(&mut Console::default(), Tick::MAX), Ok(at(last).at));
    }
    assert_passes(&finished(recorder), 71);
}
