//! Old replays after a change of the input's type, and recording them anew.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use instep_replay::{BotMatch, Error, Verdict};
use instep_sim::encoding::{self, Shape};
use instep_sim::{Data, Fx, Game, RandomBot, fx, fx64};
use serde::{Deserialize, Serialize};

use super::drift::WithGusts;
use super::game::{Event, Setup, State};
use super::*;

/// An input that stands for one of `Walk`'s.
trait Patched: Data + Clone + Default + PartialEq + Into<Input> {
    const RULES_VERSION: u32 = 1;

    fn migrate(_: Input) -> Option<Self> {
        None
    }
}

struct WalkWith<I>(PhantomData<I>);

impl<I: Patched> Game for WalkWith<I> {
    const NAME: &'static str = "walk";
    const RULES_VERSION: u32 = I::RULES_VERSION;
    type Setup = Setup;
    type State = State;
    type Input = I;
    type Event = Event;

    fn start(setup: &Setup, start: &Start) -> State {
        Walk::start(setup, start)
    }

    fn step(setup: &Setup, state: &mut State, frame: &Frame<I>, events: &mut Vec<Event>) {
        let inputs = frame.inputs.iter().cloned().map(Into::into).collect();
        Walk::step(setup, state, &frame.with_inputs(inputs), events);
    }

    fn migrate_input(rules_version: u32, bytes: &[u8]) -> Option<I> {
        I::migrate(encoding::decode(bytes).ok().filter(|_| rules_version == 1)?)
    }
}

/// A struct, and what it means.
macro_rules! input {
    ($name:ident { $($fields:tt)* } |$it:ident| $push:expr, $shout:expr) => {
        #[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
        struct $name { $($fields)* }

        impl From<$name> for Input {
            fn from($it: $name) -> Self {
                Self { push: $push, shout: $shout }
            }
        }
    };
}

fn one() -> i8 {
    1
}

input!(AtTheEnd { push: i8, shout: Vec<u8>, #[serde(default = "one")] gear: i8 }
    |it| it.push * it.gear, it.shout);
input!(InTheMiddle { shout: Vec<u8>, #[serde(default = "one")] gear: i8, push: i32 }
    |it| it.push as i8 * it.gear, it.shout);
input!(Swapped { shout: Vec<u8>, push: i8 } |it| it.push, it.shout);
input!(NoDefault { push: i8, shout: Vec<u8>, gear: i8 } |it| it.push * it.gear, it.shout);
input!(Mirrored { pull: i8, cry: Vec<u8> } |it| -it.pull, it.cry);

impl Patched for AtTheEnd {}
impl Patched for InTheMiddle {}
impl Patched for Swapped {}
impl Patched for NoDefault {}
impl Patched for Mirrored {
    const RULES_VERSION: u32 = 2;

    fn migrate(old: Input) -> Option<Self> {
        Some(Self { pull: -old.push, cry: old.shout })
    }
}

fn verdict<I: Patched>(replay: &Replay) -> Result<Verdict, Error> {
    replay.verify::<WalkWith<I>>().map(|found| found.verdict)
}

#[test]
fn fields_are_matched_by_name() {
    let replay = Replay::from_bytes(recorded(1000, PLAIN)).unwrap();
    assert_eq!(verdict::<AtTheEnd>(&replay), Ok(Verdict::Verified));
    assert_eq!(verdict::<InTheMiddle>(&replay), Ok(Verdict::Verified));
    assert_eq!(verdict::<Swapped>(&replay), Ok(Verdict::Verified));
    assert_eq!(verdict::<Mirrored>(&replay), Ok(Verdict::Verified));
    assert_eq!(
        verdict::<NoDefault>(&replay).unwrap_err().to_string(),
        "the input of seat 0 at tick 1 does not suit this build: missing field `gear`"
    );
}

#[test]
fn a_file_of_the_first_release_takes_a_last_field_or_a_migration_until_it_is_rewritten() {
    let replay = Replay::open(golden::path("eventful.replay")).unwrap();
    assert_eq!(verdict::<AtTheEnd>(&replay), Ok(Verdict::Verified));
    assert_eq!(verdict::<Mirrored>(&replay), Ok(Verdict::Verified));
    assert!(verdict::<InTheMiddle>(&replay).is_err() && verdict::<NoDefault>(&replay).is_err());
    let rewritten = replay.rewrite::<Walk>(Destination::Memory, PLAIN).unwrap().open().unwrap();
    assert_eq!(verdict::<InTheMiddle>(&rewritten), Ok(Verdict::Verified));
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Order {
    Halt,
    Push { by: i8 },
    Shout(u8, Option<u8>),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum LaterOrder {
    Dance,
    Shout(u8, Option<u8>),
    Push {
        #[serde(default)]
        is_queued: bool,
        by: i8,
    },
    Halt,
}

input!(Orders { list: Vec<Order> } |it| it.list.len() as i8, it.list.iter().map(|order| match *order {
    Order::Halt => 0,
    Order::Push { by } => by as u8 ^ 1,
    Order::Shout(word, more) => word ^ more.unwrap_or(9),
}).collect());
input!(LaterOrders { list: Vec<LaterOrder> } |it| it.list.len() as i8, it.list.iter().map(|order| match *order {
    LaterOrder::Halt => 0,
    LaterOrder::Push { by, is_queued: false } => by as u8 ^ 1,
    LaterOrder::Shout(word, more) => word ^ more.unwrap_or(9),
    _ => panic!("nobody gave this order"),
}).collect());
impl Patched for Orders {}
impl Patched for LaterOrders {}

#[test]
fn so_are_variants_and_their_fields_inside_a_list() {
    let game = BotMatch::<WalkWith<Orders>>::new(setup(), START, RandomBot).max_ticks(300);
    let replay = game.record(Destination::Memory, PLAIN).unwrap().open().unwrap();
    assert_eq!(verdict::<LaterOrders>(&replay), Ok(Verdict::Verified));
}

#[test]
fn a_shape_gives_the_names_that_serde_gives_and_no_bytes_make_it_panic() {
    #[derive(Serialize, Deserialize)]
    struct Nothing;
    type Numbers = (u8, i8, u16, i16, u32, i32, u64, i64, u128, i128, Fx);
    type Any =
        (Numbers, bool, char, String, Nothing, Result<(), [u8; 2]>, BTreeMap<u8, Vec<Order>>);
    let mut shape = Shape::default();
    for seed in 0..500 {
        let mut rng = Rng::new(seed);
        let value: Any = RandomBot::value(&mut rng).unwrap();
        shape.learn(&value);
        let mut bytes = encoding::encode(&value).unwrap();
        assert_eq!(shape.to_named(&bytes).ok(), encoding::to_cbor(&value), "seed {seed}");
        assert!(shape.to_named(&bytes[1..2]).is_err());
        let at = rng.below(bytes.len() as u32) as usize;
        bytes[at] = 255;
        let _ = shape.to_named(&bytes);
    }
    let mut endless = Shape::default();
    endless.learn(&vec![()]);
    assert!(endless.to_named(&[255; 8]).is_err());
}

#[test]
fn after_a_change_of_the_layout_a_new_recording_verifies() {
    // It is resumed, and has a recovery and keyframes.
    let old = Replay::open(golden::path("eventful.replay")).unwrap();
    let (options, before) = (old.options(), old.info());
    assert_eq!(options, RecordOptions { tick_hashes: true, keyframe_every: Some(800) });
    let world = &mut instep_sim::GameSimulation::<WithGusts>::new();
    let again = old.rerecord_with(world, options).unwrap();
    assert_eq!(again.found().verdict, Verdict::Incomparable);
    let new = again.save(Destination::Memory).unwrap().open().unwrap();
    let (found, now) = (new.verify::<WithGusts>().unwrap(), new.info());
    assert!(found.passes(), "{found}");
    assert_eq!(
        (now.first_tick, now.ticks, now.versions.state),
        (before.first_tick, before.ticks, 2)
    );
}

#[test]
fn a_number_keeps_its_value_when_it_is_widened_and_nothing_is_lost_unsaid() {
    fn patched<New: Data>(old: impl Serialize) -> Option<New> {
        let mut shape = Shape::default();
        shape.learn(&old);
        encoding::from_cbor(&shape.to_named(&encoding::encode(&old).unwrap()).ok()?).ok()
    }
    assert_eq!(patched([fx!(-2.5), fx!(300)]), Some([fx64!(-2.5), fx64!(300)]));
    assert_eq!(patched(fx64!(-2.5)), Some(fx64!(-2.5)));
    assert_eq!(patched::<Fx>(fx64!(0.25)), None);
    assert_eq!(patched::<Option<()>>(Some(())), None);
}
