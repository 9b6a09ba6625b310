//! Pile under the check, and under rollback with a late joiner.

use std::time::Duration;

use bevy_ecs::world::World;
use instep_bevy::sim::{Rng, Seat, Tick};
use instep_bevy::{BevySimulation, Check, Typed};
use instep_net::lab::{Lab, Node, Profile, Wire};
use instep_net::{Config, Hosting, Types};
use pile::{BALLS, Pile, Position};

fn bot(_: &World, _: Seat, rng: &mut Rng) -> Option<i8> {
    Some(rng.range(-128..=127))
}

#[test]
fn it_passes_the_check() {
    let check = Check::<Pile>::new(pile::plugin, &()).seeds([0]).max_ticks(100);
    check.with(|check| check.seats(4)).assert();
}

#[test]
fn a_late_joiner_ends_with_the_same_pile() {
    let factory = BevySimulation::<Pile>::factory(pile::plugin);
    let mut lab = Lab::with_worlds(factory, Wire::Bare, 3, Profile::WIFI, 1);
    lab.play_by(Typed::<Pile>::raw_bot(bot));
    let config = || Config { rollback: 8, ..Config::default() };
    let hosting = Hosting::new([], 3, 1);
    let hosting = Hosting { start_with: Some(2), max_ticks: Some(Tick(300)), ..hosting };
    lab.host(Node(0), hosting, config()).unwrap();
    lab.join(Node(1), Node(0), config());
    lab.run_for(Duration::from_secs(2)).unwrap();
    lab.join(Node(2), Node(0), config());
    lab.run_for(Duration::from_secs(2)).unwrap();
    assert!(lab.peer(Node(2), |peer| peer.stats().rollbacks).unwrap() > 0);

    let verdict = lab.finish().unwrap();
    assert_eq!(verdict.finishers.len(), 3);
    let mut game = BevySimulation::<Pile>::new(pile::plugin);
    verdict.replays[0].1.play_to(&mut game, Tick(300)).unwrap();
    let balls = game.world().iter_entities().filter_map(|it| it.get::<Position>());
    let heights: Vec<_> = balls.map(|position| position.0.y).collect();
    assert_eq!(heights.len(), BALLS);
    // A ball has reached the floor, and none has fallen through it.
    assert!(heights.iter().all(|&y| y > 0.3) && heights.iter().any(|&y| y < 1.0), "{heights:?}");
}
