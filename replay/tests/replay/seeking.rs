//! Seeking, and adding what makes it quick.

use instep_replay::Error;
use instep_sim::Game;

use super::*;

const HOUR: u32 = 216_000;

#[test]
fn a_hundred_seeks_in_an_hour_each_equal_straight_playback() {
    let mut rng = Rng::new(3);
    let ticks: Vec<u32> =
        (0..98).map(|_| (rng.next_u64() % u64::from(HOUR)) as u32).chain([HOUR, 0]).collect();
    let mut sorted = ticks.clone();
    sorted.sort_unstable();
    for keyframe_every in [None, Some(2048)] {
        let mut peer = Peer::in_memory(RecordOptions { keyframe_every, ..PLAIN });
        let straight: Vec<_> =
            sorted.iter().map(|tick| peer.play_to(*tick).runner.checkpoint().clone()).collect();
        let mut player = peer.replay().player::<Walk>().unwrap();
        for tick in &ticks {
            player.seek(Tick(*tick)).unwrap();
            let (found, wanted) =
                (player.checkpoint(), &straight[sorted.binary_search(tick).unwrap()]);
            assert_eq!((found.chain, found.seated), (wanted.chain, wanted.seated), "tick {tick}");
            assert_eq!(found.state, wanted.state, "tick {tick}");
        }
    }
}

#[test]
fn playing_half_leaves_nothing_behind() {
    let replay = Replay::from_bytes(recorded(1000, PLAIN)).unwrap();
    let mut player = replay.player::<Walk>().unwrap();
    player.seek(Tick(500)).unwrap();
    assert_whole(&replay, 1000);
    player.seek(Tick::ZERO).unwrap();
    while player.step(&mut Vec::new()).unwrap().is_some() {}
    assert_eq!(player.checkpoint().chain, truth(1000).chain);
    let past_the_end = Error::NoSuchTick { tick: Tick(1001), nearest: Tick(1000) };
    assert_eq!(player.seek(Tick(1001)), Err(past_the_end));
}

#[test]
fn keyframes_and_tick_hashes_are_added_in_place_and_taken_out_again() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.replay");
    std::fs::write(&path, recorded(1000, PLAIN)).unwrap();
    for options in [RecordOptions { tick_hashes: true, keyframe_every: Some(300) }, PLAIN] {
        let to = Destination::File { path: path.clone(), overwrite: true };
        let saved = Replay::open(&path).unwrap().rewrite::<Walk>(to, options).unwrap();
        assert_eq!(bytes_of(saved), recorded(1000, options));
    }
}

#[test]
fn rewriting_keeps_origins_gaps_and_recoveries() {
    for name in ["eventful.replay", "eventful-live.replay", "gap.replay"] {
        let old = Replay::open(golden::path(name)).unwrap();
        let new = old.clone().rewrite::<Walk>(Destination::Memory, HASHED).unwrap().open().unwrap();
        assert_eq!(new.verify::<Walk>(), old.verify::<Walk>(), "{name}");
        assert!(new.frames::<Walk>().unwrap().eq(old.frames::<Walk>().unwrap()), "{name}");
        let (new, old) = (new.info(), old.info());
        assert!(new.tick_hashes && (new.first_tick, new.gaps) == (old.first_tick, old.gaps));
    }
}

/// A state that is large when encoded, and costs nothing to make.
struct Heavy;

impl Game for Heavy {
    const NAME: &'static str = "heavy";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type State = String;
    type Input = ();
    type Event = ();

    fn start((): &(), _: &Start) -> String {
        "x".repeat(256 << 10)
    }

    fn step((): &(), _: &mut String, _: &Frame<()>, _: &mut Vec<()>) {}
}

#[test]
fn the_states_kept_for_seeking_stay_within_a_bound() {
    let runner = Runner::<Heavy>::new(().into(), &START).unwrap();
    let mut recorder = Recorder::new(Destination::Memory, PLAIN, &(), &START, None).unwrap();
    for tick in 1..=12_800 {
        recorder.frame(&Frame::idle(Tick(tick), START.seats), runner.checkpoint());
    }
    let replay = recorder.finish(None).unwrap().open().unwrap();
    // One state in 64 ticks would take 50 MiB.
    let used = allocation_counter::measure(|| {
        replay.player::<Heavy>().unwrap().seek(Tick(12_800)).unwrap()
    });
    assert!(used.bytes_max < 36 << 20, "{used:?}");
}
