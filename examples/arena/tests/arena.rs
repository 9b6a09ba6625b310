//! The tests that every game should have, and one that keeps the tutorial true.

use arena::Arena;
use instep_net::{Event, Hosting, Network, Options, Session, Speed, Storage};
use instep_replay::check::Check;

#[test]
fn arena_is_deterministic() {
    Check::<Arena>::new(()).bot(arena::bot).max_ticks(2000).assert();
}

#[test]
fn a_recorded_match_still_plays_the_same() {
    instep_replay::assert_replay_snapshot!(Arena, "tests/replays/brawl.replay");
}

#[test]
fn two_peers_with_rollback_end_alike() -> Result<(), instep_net::Error> {
    let options = || {
        let network = Network::loopback();
        let mut options = Options { network, storage: Storage::Nowhere, ..Options::default() };
        options.config.rollback = 8;
        options.played_by(arena::bot)
    };
    let max_ticks = Some(instep_sim::Tick(600));
    let hosting = Hosting { speed: Speed::Times(20.0), max_ticks, ..Hosting::new((), 2, 7) };
    let host = Session::<Arena>::host(hosting, options())?;
    let guest = Session::join(host.ticket().expect("a host has one"), options())?;

    let ending = |session: &Session<Arena>| {
        session.events().find_map(|event| match event {
            Event::Finished(ending) => Some(ending),
            _ => None,
        })
    };
    assert_eq!(ending(&host).expect("the match ends"), ending(&guest).expect("for both"));
    Ok(())
}

#[test]
fn the_tutorial_quotes_this_crate() {
    let unindented = |text: &str| text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let sources = [
        include_str!("../src/lib.rs"),
        include_str!("../src/main.rs"),
        include_str!("../src/view.rs"),
        include_str!("arena.rs"),
    ];
    let code = unindented(&sources.concat());
    let tutorial = unindented(include_str!("../../../docs/tutorial.md"));
    let blocks: Vec<_> = tutorial.split("```rust\n").skip(1).collect();
    assert!(blocks.len() >= 5);
    for block in blocks.iter().filter_map(|rest| rest.split("```").next()) {
        assert!(code.contains(block), "the tutorial has code that the crate lacks:\n{block}");
    }
}
