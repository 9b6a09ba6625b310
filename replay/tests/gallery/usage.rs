//! The check on sound games, on replays, and when it cannot be made.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use instep_replay::check::{Cause, Check, Error};
use instep_replay::{Destination, RecordOptions, Recorder};
use instep_sim::{Frame, Fx, Game, Paged, Rng, Runner, Seat, Start, Tick, fx};

data!(
    struct Farm {
        crops: Paged<u32, 4>,
        sold: BTreeMap<u8, u64>,
    }
);
game!(Sound "sound": Farm, Option<(u8, u32)>, |farm, order| if let Some((crop, amount)) = order {
    farm.crops.resize(16, 0);
    farm.crops[usize::from(crop % 16)] ^= amount;
    *farm.sold.entry(crop % 8).or_default() += u64::from(amount);
});
game!(Counter "counter": u64, bool, |count, press| *count += u64::from(press));

fn farmer(_: &(), farm: &Farm, seat: Seat, rng: &mut Rng) -> Option<(u8, u32)> {
    (farm.sold.len() < 6).then(|| (seat.0, rng.below(9)))
}

#[test]
fn sound_games_pass_and_one_test_may_check_several() {
    let ended = AtomicUsize::new(0);
    Check::<Counter>::new(()).seeds(0..1).assert();
    let check = Check::<Sound>::new(()).bot(farmer).seeds(3..5).max_ticks(300);
    let summary = check.run_with(|_| _ = ended.fetch_add(1, Relaxed)).unwrap();
    assert_eq!(summary.to_string(), "sound passed: 6 matches, 1800 ticks, all alike in every run");
    assert_eq!(ended.into_inner(), 6);
}

#[test]
fn a_bot_that_panics_is_reported_with_its_seed() {
    let bot = |_: &(), count: &u64, _: Seat, _: &mut Rng| {
        assert!(*count < 10, "lost count");
        true
    };
    let summary = Check::<Counter>::new(()).bot(bot).seeds([1]).max_ticks(50).run().unwrap();
    let [failure] = &summary.failures[..] else { panic!("{summary}") };
    assert_eq!(failure.first.message.as_deref(), Some("panic: lost count"));
    assert!(failure.shrunk.is_none() && failure.repeat.starts_with("INSTEP_CHECK=1 cargo test"));
    assert_eq!(summary.verdict(), "counter failed in 2 of 3 matches");
}

/// Fails only on the hundredth press, which the replay below reaches through a recorded state.
struct Brittle;

impl Game for Brittle {
    const NAME: &'static str = Counter::NAME;
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type State = u64;
    type Input = bool;
    type Event = ();

    fn start(_: &(), _: &Start) -> u64 {
        0
    }

    fn step(_: &(), count: &mut u64, frame: &Frame<bool>, events: &mut Vec<()>) {
        Counter::step(&(), count, frame, events);
        assert!(frame.left.is_empty() || *count < 100, "left too late");
    }
}

#[test]
fn a_replay_is_followed_past_a_gap_and_shrunk_from_there() {
    let folder = tempfile::tempdir().unwrap();
    let (path, start) = (folder.path().join("late.replay"), Start { seed: 0, seats: 2 });
    let mut runner = Runner::<Counter>::new(Arc::new(()), &start).unwrap();
    let to = Destination::new_file(&path);
    let mut recorder = Recorder::new(to, RecordOptions::default(), &(), &start, None).unwrap();
    recorder.begin(runner.checkpoint());
    for tick in 1..=120 {
        let mut frame = Frame::new(Tick(tick), vec![true, false]);
        frame.left = if tick == 110 { Seat(1).into() } else { frame.left };
        runner.step(&frame, &mut Vec::new()).unwrap();
        match tick {
            10..97 => {}
            97 => recorder.skip_to(runner.checkpoint()),
            _ => recorder.frame(&frame, runner.checkpoint()),
        }
    }
    recorder.finish(None).unwrap();

    let check =
        |path| Check::<Brittle>::new(()).seeds([]).replay(path).save_in(folder.path()).run();
    let sound = || Check::<Counter>::new(()).seeds([]).replay(&path);
    let refusal = sound().run().unwrap_err().to_string();
    assert!(refusal.ends_with("the replay is not whole: it lacks ticks 10 to 97"), "{refusal}");
    sound().allow_unfinished().assert();

    let summary = check(path.clone()).unwrap();
    let (failure, shrunk) = (&summary.failures[0], summary.failures[0].shrunk.clone().unwrap());
    assert_eq!((failure.first.cause, failure.first.tick), (Cause::Panic, Tick(110)));
    assert_eq!((summary.ticks(), shrunk.finding.tick, shrunk.frames), (9 + 23, Tick(100), 3));
    assert_eq!(check(shrunk.replay.unwrap()).unwrap().failures[0].first.tick, Tick(100));
}

#[test]
fn what_cannot_be_checked_is_an_error_and_never_a_pass() {
    let check = || Check::<Counter>::new(()).seeds([0]).max_ticks(5);
    let message = |check: Check<Counter>| check.run().unwrap_err().to_string();
    assert_eq!(message(check().seats(17)), "counter takes 1 to 16 players, not 17");
    assert!(message(check().replay("Cargo.toml")).starts_with("Cargo.toml: not an instep replay"));
    assert!(matches!(check().against(["./no such program"]).run(), Err(Error::Program { .. })));

    let tests = std::env::current_exe().unwrap();
    let silent = message(check().against([tests.to_str().unwrap(), "--list"]));
    assert!(silent.contains("it ended without an answer"), "{silent}");
}

#[test]
fn a_budget_cuts_long_matches_short_and_says_so() {
    game!(Endless "endless": u64, bool, |count, press| *count += u64::from(press));
    let check = Check::<Endless>::new(()).bot(|_: &(), _: &u64, _: Seat, _: &mut Rng| true);
    let summary = check.max_ticks(u32::MAX).budget(Duration::ZERO).run().unwrap();
    assert_eq!((summary.passed(), summary.cut_short(), summary.skipped), (true, 1, 23));
    let text = summary.to_string();
    assert!(text.contains("1 match was cut short and 23 left out"), "{text}");
}

#[test]
fn saturation_fails_a_match_of_bots_and_is_only_noted_under_random_inputs() {
    data!(
        struct Ship {
            at: Fx,
            ports: Vec<Fx>,
        }
    );
    game!(Sea "sea": Ship, u8, |ship, _| {
        ship.at += fx!(10_000);
        ship.ports = vec![Fx::ONE, Fx::from_int(50_000)];
    });
    let check = || Check::<Sea>::new(()).seeds([1]).max_ticks(9);
    let with_bot = || check().bot(|_: &(), _: &Ship, _: Seat, _: &mut Rng| 0);
    let noted = check().run().unwrap();
    let notes = noted.saturations().into_iter().map(|(_, at)| (&*at.place, at.tick.0));
    let notes: Vec<_> = notes.collect();
    assert!(noted.passed() && notes[0].0.starts_with(file!()) && notes[0].1 == 4, "{noted}");
    assert_eq!(notes[1..], [("at", 9), ("ports[]", 9)]);

    let failure = with_bot().run().unwrap().failures.remove(0);
    assert_eq!((failure.finding().cause, failure.finding().tick), (Cause::Saturation, Tick(4)));
    assert_eq!(failure.finding().location.as_deref(), Some(notes[0].0));
    with_bot().allow_saturation().assert();
}

#[test]
fn with_little_time_a_late_stretch_is_compared_and_its_fault_is_shrunk_from_there() {
    data!(
        struct Mine {
            depth: u32,
            #[serde(skip)]
            shifts: u32,
            gold: u32,
        }
    );
    game!(Deep "deep": Mine, (), |mine, ()| {
        (mine.depth, mine.shifts) = (mine.depth + 1, mine.shifts + 1);
        mine.gold = if mine.depth > 21 { mine.shifts } else { 0 };
    });
    let check = |seed| Check::<Deep>::new(()).seats(1).seeds([seed]).budget(Duration::ZERO);
    check(0).assert();
    let summary = check(1).run().unwrap();
    let failure = &summary.failures[0];
    assert_eq!((failure.finding().cause, failure.first.tick), (Cause::Snapshot, Tick(22)));
    let saved = failure.shrunk.clone().unwrap().replay.unwrap();
    assert!(!Check::<Deep>::new(()).seeds([]).replay(saved).run().unwrap().passed());
}
