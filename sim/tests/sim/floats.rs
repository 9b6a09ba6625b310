//! Floats, for a game that chooses them.

use instep_sim::encoding::{self, Codec};
use instep_sim::inspect::{diff, to_value};
use instep_sim::simulation::{Part, Pass};
use instep_sim::{
    Digest, Frame, Game, GameSimulation, Paged, RandomBot, Rng, Runner, Simulation, Start, Step,
    Tick,
};
use serde::{Deserialize, Serialize};

use crate::encoding::everything;

const FLOATS: Codec = Codec::WITH_FLOATS;
const START: Start = Start { seed: 0, seats: 1 };

struct Drift<const CHOSEN: bool>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Boat {
    ticks: u64,
    at: f64,
    wake: Paged<f32, 2>,
}

impl<const CHOSEN: bool> Game for Drift<CHOSEN> {
    const NAME: &'static str = "drift";
    const RULES_VERSION: u32 = 1;
    const FLOATS: bool = CHOSEN;
    type Setup = f64;
    type State = Boat;
    type Input = f32;
    type Event = ();

    fn start(&at: &f64, _: &Start) -> Boat {
        Boat { ticks: 0, at, wake: Paged::new() }
    }

    fn step(_: &f64, boat: &mut Boat, frame: &Frame<f32>, _: &mut Vec<()>) {
        boat.ticks += 1;
        boat.at += f64::from(frame.inputs[0]);
        boat.wake.push(frame.inputs[0]);
    }
}

type World = GameSimulation<Drift<true>>;

fn sailed(inputs: &[f32]) -> World {
    let mut world = World::new();
    world.start(&World::encode(&0.5f64).unwrap(), &START).unwrap();
    for (tick, input) in (1..).zip(inputs) {
        let frame = Frame::new(Tick(tick), vec![World::encode(input).unwrap()]);
        world.step(&frame, &mut Step::new(Pass::New, None));
    }
    world
}

#[test]
fn floats_are_their_bits() {
    let bytes = [0, 0, 0xc0, 0x3f, 0, 0, 0, 0, 0, 0, 0, 0x80];
    assert_eq!(FLOATS.encode(&(1.5f32, -0.0f64)).unwrap(), bytes);
    assert_eq!(FLOATS.hash(&(1.5f32, -0.0f64)), Ok(Digest::of(&bytes)));
    assert_ne!(FLOATS.hash(&0.0f32), FLOATS.hash(&-0.0f32));
    let (a, b): (f32, f64) = FLOATS.decode(&bytes).unwrap();
    assert_eq!((a, b.to_bits()), (1.5, 1 << 63));
}

#[test]
fn there_is_one_nan() {
    for bits in [0x7fc0_0000, 0xffc0_0000, 0x7f80_0001, u32::MAX] {
        assert_eq!(FLOATS.encode(&f32::from_bits(bits)).unwrap(), [0, 0, 0xc0, 0x7f]);
        assert_eq!(FLOATS.decode::<f32>(&bits.to_le_bytes()).unwrap().to_bits(), 0x7fc0_0000);
    }
    assert_eq!(FLOATS.encode(&f64::from_bits(u64::MAX)).unwrap(), [0, 0, 0, 0, 0, 0, 0xf8, 0x7f]);
    assert_eq!(FLOATS.decode::<f64>(&[0xff; 8]).unwrap().to_bits(), 0x7ff8 << 48);
    let paged = |bits| FLOATS.hash(&Paged::<f32>::from(vec![f32::from_bits(bits)]));
    assert_eq!(paged(u32::MAX), paged(0x7fc0_0000));
}

#[test]
fn the_choice_changes_no_other_hash() {
    let value = (everything(3), (0..9).collect::<Paged<u8, 4>>());
    assert_eq!(FLOATS.hash(&value).unwrap(), encoding::hash(&value).unwrap());
}

#[test]
fn a_game_that_has_not_chosen_them_is_told_of_the_choice() {
    let error = Runner::<Drift<false>>::new(0.5.into(), &START).err().unwrap().to_string();
    assert!(error.starts_with("at: a float") && error.ends_with("`Game::FLOATS`"), "{error}");
    let error = GameSimulation::<Drift<false>>::new().start(&[0; 8], &START).unwrap_err();
    assert!(error.to_string().ends_with("`Game::FLOATS`"), "{error}");
    assert!(GameSimulation::<Drift<false>>::encode(&1.0f32).is_err());
}

#[test]
fn a_cached_page_hides_no_float() {
    let nested: Paged<Paged<Option<f32>, 2>, 2> =
        vec![vec![None].into(), vec![None, None, Some(1.0)].into()].into();
    FLOATS.hash(&nested).unwrap();
    assert_eq!(encoding::hash(&nested).unwrap_err().path(), "[1][2]");
}

#[test]
fn the_runner_and_the_adapter_agree() {
    let inputs = [0.1, -0.0, 1e-40];
    let mut runner = Runner::<Drift<true>>::new(0.5.into(), &START).unwrap();
    for (tick, input) in (1..).zip(inputs) {
        runner.step(&Frame::new(Tick(tick), vec![input]), &mut Vec::new()).unwrap();
    }
    assert_eq!(runner.state().at, 0.5 + f64::from(0.1f32));

    let (mut world, mut joiner, mut bytes) = (sailed(&inputs), sailed(&[]), Vec::new());
    world.export(&mut bytes).unwrap();
    joiner.import(&bytes).unwrap();
    assert_eq!(joiner.hash(), Ok(Some(runner.checkpoint().hash)));
    assert_eq!(world.save(None).unwrap().hash(), Ok(runner.checkpoint().hash));
}

#[test]
fn cbor_keeps_every_bit() {
    let mut world = sailed(&[0.1, -0.0, 1e-40, f32::MAX, f32::NEG_INFINITY, -f32::NAN]);
    let mut bytes = Vec::new();
    world.export(&mut bytes).unwrap();
    let cbor = world.to_named(Part::State, &bytes).unwrap();
    assert_eq!(world.parse_named(Part::State, &cbor), Ok(bytes));
    assert!(encoding::from_cbor::<Boat>(&cbor).unwrap_err().starts_with("a float"));
}

#[test]
fn a_diff_shows_numbers() {
    let left = to_value(&(0.1f32, 0.0f32, f32::NAN, 1e-300, f32::NAN));
    let right = to_value(&(0.1f32.next_up(), -0.0f32, f32::INFINITY, 2e-300, -f32::NAN));
    let lines: Vec<String> = diff(&left, &right).iter().map(ToString::to_string).collect();
    let expected = [
        "[0]: 0.1 against 0.10000001",
        "[1]: 0.0 against -0.0",
        "[2]: NaN against inf",
        "[3]: 1e-300 against 2e-300",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn a_drill_changes_the_last_digit_of_a_float() {
    let mut world = sailed(&[0.25]);
    world.tamper().unwrap();
    let boat = Boat { ticks: 1, at: 0.75f64.next_down(), wake: vec![0.25].into() };
    assert_eq!(world.world().unwrap().state, boat);

    let mut odd = (f32::NAN, 1.0f32);
    FLOATS.tamper(&mut odd).unwrap();
    assert!(odd.0.is_nan() && odd.1 == 1.0f32.next_down());
}

#[test]
fn random_floats_are_mostly_a_sticks_and_reach_the_edges() {
    let mut rng = Rng::new(1);
    let draws: Vec<f32> = (0..2000).map(|_| RandomBot::value(&mut rng).unwrap()).collect();
    assert!(draws.iter().filter(|draw| draw.abs() <= 1.0).count() > 1500);
    assert!(draws.iter().any(|draw| draw.fract() != 0.0 && draw.is_finite()));
    assert!(draws.iter().any(|draw| draw.is_nan()) && draws.contains(&f32::INFINITY));

    let rules = World::new().input_rules();
    assert!((0..100).all(|_| rules.accepts(&rules.random(&mut rng))));
}
