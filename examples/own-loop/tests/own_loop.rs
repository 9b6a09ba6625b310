//! The example's own simulation and loop, under the check, the soak and real sockets.

#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../src/main.rs"]
mod example;

use std::sync::Arc;

use example::{Console, play};
use instep_net::lab::{Count, Soak};
use instep_net::{Hosting, Match, Network, Options, Raw, Storage};
use instep_replay::check::RawCheck;
use instep_sim::Tick;
use instep_sim::simulation::{Factory, raw_bot};

fn consoles() -> Factory {
    Arc::new(|| Box::new(Console::default()))
}

#[test]
fn it_passes_the_check() {
    RawCheck::of(consoles(), []).assert();
}

#[test]
fn it_passes_the_soak() {
    let bot = raw_bot(|_: &Console, _, rng| vec![rng.range(0..=3)]);
    let soak = Soak::with_worlds(consoles(), [], bot);
    let finished: u64 = (0..16).map(|seed| soak.run(seed).unwrap().get(Count::Finished)).sum();
    assert!(finished >= 12, "only {finished} of 16 matches finished");
}

#[test]
fn two_loops_end_in_the_same_world() {
    let options = || {
        let network = Network::loopback();
        let mut options =
            Options::<Raw> { network, storage: Storage::Nowhere, ..Options::default() };
        options.config.rollback = 8;
        options
    };
    let hosting = Hosting { max_ticks: Some(Tick(60)), ..Hosting::new([], 2, 0) };
    let mut world = Console::default();
    let host = Match::host(hosting, options(), &mut world).unwrap();
    let ticket = host.ticket().unwrap().clone();
    let guest = std::thread::spawn(move || {
        let mut world = Console::default();
        let guest = Match::join(&ticket, options(), &mut world).unwrap();
        (play(guest, &mut world).unwrap().ending.unwrap(), world.0)
    });
    let ending = play(host, &mut world).unwrap().ending.unwrap();

    assert_eq!(ending.as_ref().unwrap().tick, Tick(60));
    assert_eq!(guest.join().unwrap(), (ending, world.0));
    // Each pad adds 1 a tick, once its input delay has passed.
    assert!(world.0[..2].iter().all(|sum| (1..=60).contains(sum)), "{:?}", world.0);
}

#[test]
fn it_fits_in_sixty_lines() {
    assert!(include_str!("../src/main.rs").lines().count() <= 60);
}
