//! A replay claims only what it holds, and a result that may be wrong is refused.

use instep_replay::{BotMatch, Error, assert_replay_snapshot};
use instep_sim::{Game, RandomBot, TickRate};

use super::*;

/// Earns `PAY` gold a tick, at one tick a second.
struct Gold<const PAY: u32, const RULES: u32, const STATE: u32>;

/// The version that records.
type First = Gold<1, 1, 1>;

impl<const PAY: u32, const RULES: u32, const STATE: u32> Game for Gold<PAY, RULES, STATE> {
    const NAME: &'static str = "gold";
    const RULES_VERSION: u32 = RULES;
    const STATE_VERSION: u32 = STATE;
    type Setup = ();
    type State = u32;
    type Input = ();
    type Event = ();

    fn start((): &(), _: &Start) -> u32 {
        0
    }

    fn step((): &(), gold: &mut u32, _: &Frame<()>, _: &mut Vec<()>) {
        *gold += PAY;
    }

    fn tick_rate((): &()) -> TickRate {
        TickRate::per_second(1)
    }
}

fn earn(ticks: u32) -> (Recorder<First>, Runner<First>) {
    let mut runner = Runner::new(().into(), &START).unwrap();
    let mut recorder = Recorder::new(Destination::Memory, PLAIN, &(), &START, None).unwrap();
    recorder.begin(runner.checkpoint());
    for tick in 1..=ticks {
        let frame = Frame::idle(Tick(tick), START.seats);
        runner.step(&frame, &mut Vec::new()).unwrap();
        recorder.frame(&frame, runner.checkpoint());
    }
    (recorder, runner)
}

fn without_its_end(file: &[u8]) -> Vec<u8> {
    forge::join(forge::split(file).split_last().unwrap().1)
}

/// The gold that `G` resumes with, or why it does not.
fn resumed<G: Game<State = u32>>(file: &[u8]) -> Result<u32, String> {
    match Replay::from_bytes(file).unwrap().last_checkpoint::<G>() {
        Ok((_, at)) => Ok(at.state),
        Err(Error::NotResumable(why)) => Err(why),
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn a_match_resumes_in_the_saved_world_or_not_at_all() {
    let file = bytes_of(earn(100).0.finish(None).unwrap());
    assert_eq!(resumed::<First>(&file), Ok(100));
    // Other rules that play this match alike.
    assert_eq!(resumed::<Gold<1, 2, 1>>(&file), Ok(100));
    assert_eq!(
        resumed::<Gold<2, 2, 2>>(&file).unwrap_err(),
        "the state has another layout now, so no hash can be compared (the file has rules version \
         1 and state version 1; this build has rules version 2 and state version 2)"
    );
    assert!(resumed::<Gold<2, 1, 2>>(&file).unwrap_err().contains("another layout"));
    for changed in [resumed::<Gold<2, 2, 1>>(&file), resumed::<Gold<2, 1, 1>>(&file)] {
        assert!(changed.unwrap_err().starts_with("this build plays it differently by tick 100"));
    }
}

#[test]
fn ticks_without_a_hash_resume_only_under_the_same_versions() {
    let cut = without_its_end(&bytes_of(earn(300).0.finish(None).unwrap()));
    assert_eq!(resumed::<First>(&cut), Ok(300));
    let refusal = resumed::<Gold<1, 2, 1>>(&cut).unwrap_err();
    assert!(refusal.starts_with("no hash shows that this build plays ticks 257 to 300"));
    let cut = without_its_end(&bytes_of(earn(100).0.finish(None).unwrap()));
    assert!(resumed::<Gold<2, 2, 1>>(&cut).unwrap_err().contains("ticks 1 to 100"));
}

#[test]
fn a_state_at_the_last_tick_resumes_under_any_versions() {
    let at = earn(100).1.checkpoint().clone();
    let save = Recorder::<First>::new(Destination::Memory, PLAIN, &(), &START, Some(&at));
    assert_eq!(resumed::<Gold<2, 2, 2>>(&bytes_of(save.unwrap().finish(None).unwrap())), Ok(100));

    let options = RecordOptions { keyframe_every: Some(50), ..PLAIN };
    let game = BotMatch::<First>::new((), START, RandomBot).max_ticks(100);
    let keyed = bytes_of(game.record(Destination::Memory, options).unwrap());
    assert_eq!(resumed::<Gold<2, 2, 1>>(&keyed), Ok(100));
    // A keyframe is tied to the layout that wrote it.
    assert!(resumed::<Gold<2, 2, 2>>(&keyed).is_err());
}

#[test]
fn a_match_that_outlasts_the_limit_says_so_and_claims_no_end() {
    let (mut recorder, runner) = earn(87_400);
    assert_eq!(
        recorder.take_error().unwrap().to_string(),
        "the replay stops at tick 86400, as a replay of 86401 ticks, at 1 a second, is over the \
         limit of 24 hours"
    );
    // Nor may a later recovery carry the file past the limit, where it would not open.
    recorder.restore(runner.checkpoint());
    assert_eq!(recorder.take_error(), None);
    let replay = recorder.finish(Some("won")).unwrap().open().unwrap();
    let info = replay.info();
    assert_eq!((info.ticks, info.complete(), info.outcome), (Tick(86_400), false, None));
    assert_eq!(replay.last_checkpoint::<First>().unwrap().1.state, 86_400);
}

#[test]
fn a_replay_that_is_not_whole_fails_its_snapshot_test_and_still_resumes() {
    let folder = tempfile::tempdir().unwrap();
    let cut = folder.path().join("cut.replay");
    std::fs::write(&cut, without_its_end(&recorded(100, PLAIN))).unwrap();
    let files = [
        (cut, "it stops at tick 100 without an end", 100),
        (golden::path("gap.replay"), "it lacks ticks 71 to 300", 600),
    ];
    for (path, lack, last) in files {
        let panic = std::panic::catch_unwind(|| assert_replay_snapshot!(Walk, &path)).unwrap_err();
        let expected = format!("{}: the replay is not whole: {lack}", path.display());
        assert_eq!(panic.downcast_ref(), Some(&expected));
        let replay = Replay::open(&path).unwrap();
        assert!(!replay.verify::<Walk>().unwrap().passes());
        assert_eq!(replay.last_checkpoint::<Walk>().unwrap().1.state, truth(last).state);
    }
}

#[test]
#[should_panic(expected = r#"the file is of the game "walk", not of "console""#)]
fn a_snapshot_test_takes_any_world() {
    assert_replay_snapshot!(world = console::Console::default(), golden::path("compact.replay"));
}
