//! Old replays under later versions of a game.

use instep_replay::{Error, Verdict};
use instep_sim::Game;
use serde::{Deserialize, Serialize};

use super::game::{Event, Setup, State};
use super::*;

/// `Walk` under rules that go another way from step `FROM`, or from the start.
struct NewRules<const FROM: u32>;

impl<const FROM: u32> Game for NewRules<FROM> {
    const NAME: &'static str = "walk";
    const RULES_VERSION: u32 = 2;
    type Setup = Setup;
    type State = State;
    type Input = Input;
    type Event = Event;

    fn start(setup: &Setup, start: &Start) -> State {
        State { noise: (FROM == 0).into(), ..Walk::start(setup, start) }
    }

    fn step(setup: &Setup, state: &mut State, frame: &Frame<Input>, events: &mut Vec<Event>) {
        Walk::step(setup, state, frame, events);
        state.places[0] += i32::from(frame.tick.0 == FROM);
    }
}

#[derive(Serialize, Deserialize)]
struct WiderSetup {
    #[serde(default)]
    wind: i32,
    name: String,
    stride: i32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct WiderState {
    rng: Rng,
    #[serde(default)]
    gusts: u32,
    steps: u32,
    places: Vec<i32>,
    noise: u64,
}

struct WithWind;

impl Game for WithWind {
    const NAME: &'static str = "walk";
    const RULES_VERSION: u32 = 2;
    type Setup = WiderSetup;
    type State = State;
    type Input = Input;
    type Event = Event;

    fn start(_: &WiderSetup, start: &Start) -> State {
        Walk::start(&setup(), start)
    }

    fn step(wider: &WiderSetup, state: &mut State, frame: &Frame<Input>, events: &mut Vec<Event>) {
        Walk::step(&Setup { name: String::new(), stride: wider.stride }, state, frame, events);
        state.places[0] += wider.wind;
    }
}

pub struct WithGusts;

impl Game for WithGusts {
    const NAME: &'static str = "walk";
    const RULES_VERSION: u32 = 1;
    const STATE_VERSION: u32 = 2;
    type Setup = Setup;
    type State = WiderState;
    type Input = Input;
    type Event = Event;

    fn start(setup: &Setup, start: &Start) -> WiderState {
        let State { rng, steps, places, noise } = Walk::start(setup, start);
        WiderState { rng, gusts: 0, steps, places, noise }
    }

    fn step(_: &Setup, state: &mut WiderState, _: &Frame<Input>, _: &mut Vec<Event>) {
        state.steps += 1;
    }
}

fn verdict<G: Game>(options: RecordOptions) -> Verdict {
    Replay::from_bytes(recorded(1000, options)).unwrap().verify::<G>().unwrap().verdict
}

fn diverged(good: Option<u32>, bad: u32) -> Verdict {
    Verdict::Diverged { last_good_tick: good.map(Tick), bad_by_tick: Tick(bad) }
}

#[test]
fn the_data_changes_and_it_verifies() {
    let old = Setup { stride: 11, ..setup() };
    let game = instep_replay::BotMatch::<Walk>::new(old.clone(), START, instep_sim::RandomBot);
    let replay = game.max_ticks(99).record(Destination::Memory, PLAIN).unwrap().open().unwrap();
    assert_eq!(replay.setup::<Walk>().unwrap(), old);
    assert!(replay.verify::<Walk>().unwrap().ok());
}

#[test]
fn the_setup_gains_a_field_and_it_verifies() {
    assert_eq!(verdict::<WithWind>(PLAIN), Verdict::Verified);
}

#[test]
fn the_state_gains_a_field_and_it_plays_but_is_not_called_verified() {
    let options = RecordOptions { keyframe_every: Some(100), ..PLAIN };
    let mut peer = Peer::resuming(truth(300), Destination::Memory, options);
    peer.play_to(650);
    let replay = peer.replay();
    let found = replay.verify::<WithGusts>().unwrap();
    assert!(found.verdict == Verdict::Incomparable && !found.ok() && found.ticks == Tick(650));
    assert!(found.to_string().contains("cannot be compared"));
    let mut player = replay.player::<WithGusts>().unwrap();
    player.seek(Tick(650)).unwrap();
    // Five of the ticks before the origin were paused.
    assert_eq!(player.state().steps, 645);
}

#[test]
fn the_rules_change_and_the_message_has_both_versions_and_the_place() {
    let replay = Replay::from_bytes(recorded(1000, PLAIN)).unwrap();
    assert_eq!(
        replay.verify::<NewRules<600>>().unwrap().to_string(),
        "it diverges after tick 512, by tick 768: \
         it was recorded with rules version 1, and this build has 2"
    );
    let rewritten = replay.rewrite::<NewRules<600>>(Destination::Memory, HASHED);
    assert!(matches!(rewritten, Err(Error::Unplayable(_))));
}

#[test]
fn tick_hashes_place_a_divergence_exactly_at_either_end() {
    assert_eq!(verdict::<NewRules<0>>(PLAIN), diverged(None, 0));
    assert_eq!(verdict::<NewRules<1>>(HASHED), diverged(Some(0), 1));
    assert_eq!(verdict::<NewRules<600>>(HASHED), diverged(Some(599), 600));
    assert_eq!(verdict::<NewRules<1000>>(HASHED), diverged(Some(999), 1000));
    assert_eq!(verdict::<NewRules<1000>>(PLAIN), diverged(Some(768), 1000));
    assert_eq!(verdict::<NewRules<1001>>(PLAIN), Verdict::Verified);
}

#[test]
fn a_recovery_does_not_excuse_other_rules() {
    let mut peer = Peer::in_memory(HASHED);
    peer.play_to(700).restore(truth(700)).play_to(800).restore(truth(800));
    let found = peer.replay().verify::<NewRules<600>>().unwrap();
    assert_eq!(found.verdict, diverged(Some(599), 600));
}

#[test]
fn keyframes_of_other_rules_are_not_used() {
    let options = RecordOptions { keyframe_every: Some(100), ..PLAIN };
    let replay = Replay::from_bytes(recorded(1000, options)).unwrap();
    let mut player = replay.player::<NewRules<600>>().unwrap();
    player.seek(Tick(1000)).unwrap();
    assert_eq!(player.state().places[0], truth(1000).state.places[0] + 1);
}

#[test]
fn a_summary_stays_the_same_up_to_where_behaviour_changes() {
    let replay = Replay::from_bytes(recorded(1000, HASHED)).unwrap();
    let (old, new) =
        (replay.summary::<Walk>().unwrap(), replay.summary::<NewRules<600>>().unwrap());
    let mut rows = old.lines().zip(new.lines()).skip_while(|(row, _)| !row.is_empty());
    let (first_changed, _) = rows.find(|(old, new)| old != new).unwrap();
    assert!(first_changed.trim_start().starts_with("608 "), "{first_changed}");
    assert!(new.contains("it diverges at tick 600"));
}

/// Its setup is one that CBOR would read back as `None`.
struct Nested;

impl Game for Nested {
    const NAME: &'static str = "nested";
    const RULES_VERSION: u32 = 1;
    type Setup = Option<Option<u8>>;
    type State = ();
    type Input = ();
    type Event = ();

    fn start(_: &Self::Setup, _: &Start) {}

    fn step(_: &Self::Setup, (): &mut (), _: &Frame<()>, _: &mut Vec<()>) {}
}

#[test]
fn a_setup_comes_back_exactly_and_only_to_its_own_game() {
    let recorder = Recorder::<Nested>::new(Destination::Memory, PLAIN, &Some(None), &START, None);
    let replay = recorder.unwrap().finish(None).unwrap().open().unwrap();
    assert_eq!(replay.setup::<Nested>(), Ok(Some(None)));
    let other = Error::OtherGame { found: "nested".into(), expected: "walk".into() };
    assert_eq!(replay.verify::<Walk>(), Err(other));
}

/// A match that is won as it begins.
struct Won<const RULES: u32>;

impl<const RULES: u32> Game for Won<RULES> {
    const NAME: &'static str = "won";
    const RULES_VERSION: u32 = RULES;
    type Setup = ();
    type State = ();
    type Input = ();
    type Event = ();

    fn start((): &(), _: &Start) {}

    fn step((): &(), (): &mut (), _: &Frame<()>, _: &mut Vec<()>) {}

    fn outcome((): &(), (): &()) -> Option<String> {
        Some("won".into())
    }
}

#[test]
fn the_recorded_outcome_must_be_the_one_that_the_same_rules_give() {
    let claiming = |outcome| {
        let recorder = Recorder::<Won<1>>::new(Destination::Memory, PLAIN, &(), &START, None);
        recorder.unwrap().into_replay(outcome).unwrap()
    };
    for honest in [Some("won"), None] {
        assert!(claiming(honest).verify::<Won<1>>().unwrap().ok());
    }
    let found = claiming(Some("lost")).verify::<Won<1>>().unwrap();
    assert_eq!(found.verdict, Verdict::OtherOutcome);
    assert_eq!(found.to_string(), r#"it records the outcome "lost", but the match ends in "won""#);
    assert!(claiming(Some("lost")).verify::<Won<2>>().unwrap().ok());
}
