//! Saves, and the choices in a replay.

use instep_replay::{Error, Owner, Person, Save, SavedMatch};
use instep_sim::{Encoded, Game, GameSimulation, Simulation, TickRate};
use serde::{Deserialize, Serialize};

use super::*;

pub const PINNED: &[u8] = include_bytes!("../save-1/walk.save");

fn owners() -> Vec<Owner> {
    vec![Owner::Bot, Owner::Person(Person { name: "Zoë".into(), id: 0x0102_0304_0506_0708 })]
}

fn saved() -> SavedMatch {
    SavedMatch {
        setup: GameSimulation::<Walk>::encode(&setup()).unwrap().into(),
        start: START,
        tick_rate: TickRate::per_second(60),
        owners: owners(),
        checkpoint: GameSimulation::encode_checkpoint(&truth(100)).unwrap(),
    }
}

fn load<G: Game>(bytes: &[u8]) -> Result<SavedMatch, Error> {
    Save::read(bytes)?.load(&mut GameSimulation::<G>::new())
}

#[test]
fn the_pinned_save_loads_whole_and_a_new_one_does_too() {
    let world = GameSimulation::<Walk>::new();
    let written = saved().to_bytes(&world.identity(), &*world.naming().unwrap()).unwrap();
    for bytes in [PINNED, &written] {
        assert_eq!(load::<Walk>(bytes), Ok(saved()));
    }
    assert_eq!(Replay::from_bytes(PINNED).unwrap_err(), Error::IsASave);
    assert_eq!(Save::read(&recorded(10, PLAIN)[..]).unwrap_err(), Error::NotASave);
}

#[test]
fn a_save_that_is_cut_flipped_or_longer_is_refused() {
    for length in 0..PINNED.len() {
        assert!(Save::read(&PINNED[..length]).is_err(), "cut at {length}");
    }
    for bit in 0..PINNED.len() * 8 {
        let mut bytes = PINNED.to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(Save::read(&bytes[..]).is_err(), "bit {bit}");
    }
    for more in [1, 21, 4096] {
        assert!(Save::read(&[PINNED, &vec![0; more]].concat()[..]).is_err(), "{more} more");
    }
}

#[test]
fn no_change_behind_sound_checksums_makes_the_reader_panic() {
    let mut loaded = 0;
    for seed in 0..3000 {
        let (mut rng, mut parts) = (Rng::new(seed), forge::split(PINNED));
        let body = &mut parts[rng.below(3) as usize].body;
        let at = rng.below(body.len() as u32) as usize;
        body[at] = rng.next_u64() as u8;
        let outcome = std::panic::catch_unwind(|| load::<Walk>(&forge::join(&parts)).is_ok());
        loaded += usize::from(outcome.unwrap_or_else(|_| panic!("seed {seed}")));
    }
    assert!((1..3000).contains(&loaded), "{loaded}");
}

/// [`Walk`] after a patch that gave its state a `Field`.
struct Patched<Field>(Field);

#[derive(Clone, Serialize, Deserialize)]
struct WithDefault {
    places: Vec<i32>,
    #[serde(default)]
    weather: u8,
}

#[derive(Clone, Serialize, Deserialize)]
struct WithoutDefault {
    places: Vec<i32>,
    weather: u8,
}

impl<S: instep_sim::Data + Clone> Game for Patched<S> {
    const NAME: &'static str = "walk";
    const RULES_VERSION: u32 = 2;
    const STATE_VERSION: u32 = 2;
    type Setup = game::Setup;
    type State = S;
    type Input = ();
    type Event = ();

    fn start(_: &game::Setup, _: &Start) -> S {
        Encoded(vec![0; 9]).get().expect("no places, and no weather")
    }

    fn step(_: &game::Setup, _: &mut S, _: &Frame<()>, _: &mut Vec<()>) {}
}

#[test]
fn a_new_field_needs_a_default() {
    let loaded = load::<Patched<WithDefault>>(PINNED).unwrap().checkpoint;
    let state: WithDefault = Encoded(loaded.state.clone()).get().unwrap();
    assert_eq!((state.places, state.weather), (truth(100).state.places, 0));
    assert_eq!(loaded.at.hash, instep_sim::Digest::of(&loaded.state));
    let refusal = load::<Patched<WithoutDefault>>(PINNED).unwrap_err().to_string();
    assert!(
        refusal.contains("missing field `weather`") && refusal.contains("state version 1"),
        "{refusal}"
    );
}

#[test]
fn a_replay_has_format_2_from_its_first_choice_on() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.replay");
    let mut peer = Peer::new(Destination::new_file(&path), PLAIN);
    peer.play_to(70).recorder.flush();
    assert_eq!(Replay::open(&path).unwrap().info().format, 1);
    let chosen = vec![(Seat(0), Encoded(vec![])), (Seat(1), Encoded(vec![7; 255]))];
    let frame = Frame { chosen: chosen.clone(), ..scripted(0, Tick(71)) };
    peer.runner.step(&frame, &mut Vec::new()).unwrap();
    peer.recorder.frame(&frame, peer.runner.checkpoint());
    peer.play_to(100).recorder.flush();
    let pinned = Replay::from_bytes(*include_bytes!("../format-2/choices.replay")).unwrap();
    for replay in [Replay::open(&path).unwrap(), peer.replay(), pinned] {
        let frames = replay.raw_frames().map(Result::unwrap).filter(|it| !it.chosen.is_empty());
        let found: Vec<_> = frames.map(|frame| (frame.tick, frame.chosen)).collect();
        assert_eq!((replay.info().format, found), (2, vec![(Tick(71), chosen.clone())]));
        assert_eq!(replay.verify::<Walk>().unwrap().hash, truth(100).chain);
    }
}
