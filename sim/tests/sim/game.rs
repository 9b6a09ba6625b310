//! The hooks of `Game` that its adapter calls.

use instep_sim::simulation::{Pass, RawCheckpoint};
use instep_sim::{Digest, Frame, Game, GameSimulation, Runner, Simulation, Start, Step, Tick};
use serde::{Deserialize, Serialize};

/// Its speed is the setup's pace times the level, and is cached.
struct Race;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Car {
    level: u32,
    at: u16,
    #[serde(skip)]
    speed: u32,
}

impl Game for Race {
    const NAME: &'static str = "race";
    const RULES_VERSION: u32 = 1;
    type Setup = u32;
    type State = Car;
    type Input = ();
    type Event = ();

    fn start(pace: &u32, _: &Start) -> Car {
        Car { level: 3, at: 0, speed: pace * 3 }
    }

    fn step(_: &u32, car: &mut Car, _: &Frame<()>, _: &mut Vec<()>) {
        car.at += car.speed as u16;
    }

    fn restored(pace: &u32, car: &mut Car) {
        car.speed = pace * car.level;
    }

    fn content() -> Option<Digest> {
        Some(Digest::of(b"the track"))
    }
}

type World = GameSimulation<Race>;
const START: Start = Start { seed: 0, seats: 1 };

fn started() -> World {
    let mut world = World::new();
    world.start(&World::encode(&10u32).unwrap(), &START).unwrap();
    world
}

#[test]
fn a_cache_is_rebuilt_whenever_a_state_comes_from_bytes() {
    let state = World::encode(&Car { level: 5, at: 7, speed: 0 }).unwrap();
    let mut world = started();
    world.import(&state).unwrap();
    world.step(&Frame::idle(Tick(1), 1), &mut Step::new(Pass::New, None));
    assert_eq!(world.world().unwrap().state, Car { level: 5, at: 57, speed: 50 });

    let raw = RawCheckpoint { state, ..RawCheckpoint::default() };
    assert_eq!(World::decode_checkpoint(&2, &raw).unwrap().state.speed, 10);
}

#[test]
fn a_drill_leaves_the_cache_whole() {
    let (mut world, drilled) = (started(), Car { level: 2, at: 0, speed: 20 });
    world.tamper().unwrap();
    assert_eq!(world.world().unwrap().state, drilled);

    let mut runner = Runner::<Race>::new(10.into(), &START).unwrap();
    runner.inject_desync(Some(Tick::ZERO)).unwrap();
    assert_eq!(*runner.state(), drilled);
}

#[test]
fn the_content_is_part_of_the_identity() {
    assert_eq!(World::new().identity().content, Some(Digest::of(b"the track")));
}
