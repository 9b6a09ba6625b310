//! Fleet under the check, in the lab, and as whole apps on real sockets.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use fleet::{Fleet, Missile, Score, Setup};
use instep_bevy::prelude::*;
use instep_bevy::replay::{Destination, RawBotMatch, RecordOptions, Replay, Save};
use instep_bevy::sim::simulation::{Factory, RawBot};
use instep_bevy::sim::{Digest, Simulation, Start, Tick, encoding};
use instep_bevy::{BevySimulation, Check, Typed};
use instep_net::lab::{Count, Counts, Lab, Node, Profile, Soak, Wire};
use instep_net::{Config, Event, Network, Phase, Speed, Storage, Types};

/// How long a test on real sockets waits for anything.
const PATIENCE: Duration = Duration::from_secs(120);

fn worlds() -> Factory {
    BevySimulation::<Fleet>::factory(fleet::plugin)
}

fn bot() -> RawBot {
    Typed::<Fleet>::raw_bot(fleet::bot)
}

fn setup(ticks: u32) -> Vec<u8> {
    encoding::encode(&Setup { ticks }).unwrap()
}

#[test]
fn it_passes_the_check() {
    Check::<Fleet>::new(fleet::plugin, &Setup { ticks: 250 }).bot(fleet::bot).seeds([0]).assert();
}

/// `SOAK_SEEDS=0..200` plays more.
#[test]
fn it_passes_the_soak() {
    let seeds = std::env::var("SOAK_SEEDS").unwrap_or_else(|_| "2..5".into());
    let (first, end) = seeds.split_once("..").expect("SOAK_SEEDS is A..B");
    let seeds = first.parse().unwrap()..end.parse::<u64>().unwrap();
    let soak = Soak { desyncs: true, ..Soak::with_worlds(worlds(), setup(u32::MAX), bot()) };
    let mut counts = Counts::default();
    seeds.clone().for_each(|seed| counts += soak.run(seed).unwrap());
    println!("{counts:?}");
    assert!(4 * counts.get(Count::Finished) >= 3 * seeds.count() as u64, "{counts:?}");
}

#[test]
fn it_plays_under_rollback_with_a_late_joiner_and_a_restart() {
    let mut lab = Lab::with_worlds(worlds(), Wire::Bare, 3, Profile::FAR, 7);
    lab.play_by(bot());
    let config = || Config { rollback: 8, ..Config::default() };
    let hosting = instep_net::Hosting::new(setup(720), 3, 7);
    lab.host(Node(0), instep_net::Hosting { start_with: Some(2), ..hosting }, config()).unwrap();
    lab.join(Node(1), Node(0), config());
    lab.run_for(Duration::from_secs(3)).unwrap();
    lab.join(Node(2), Node(0), config());
    lab.run_for(Duration::from_secs(3)).unwrap();
    lab.crash(Node(1));
    lab.run_for(Duration::from_secs(1)).unwrap();
    lab.join(Node(1), Node(0), config());
    lab.run_for(Duration::from_secs(5)).unwrap();
    for node in [0, 1, 2].map(Node) {
        assert!(lab.peer(node, |peer| peer.stats().rollbacks).unwrap() > 0, "{node}");
    }

    // The lab fails on a desync, and verifies each replay.
    let verdict = lab.finish().unwrap();
    assert_eq!(verdict.finishers.len(), 3);
    assert_eq!(verdict.ending.unwrap().tick, Tick(720));
    let mut game = BevySimulation::<Fleet>::new(fleet::plugin);
    verdict.replays[0].1.play_to(&mut game, Tick(720)).unwrap();
    assert!(game.world().resource::<Score>().rocks >= 5, "no turret has been won");
}

#[test]
fn a_desync_names_the_resource_and_the_field() {
    let mut lab = Lab::with_worlds(worlds(), Wire::Bare, 2, Profile::RTT80, 1);
    lab.host(Node(0), instep_net::Hosting::new(setup(90), 2, 1), Config::default()).unwrap();
    lab.join(Node(1), Node(0), Config { inject_desync: Some(Tick(20)), ..Config::default() });
    lab.run_for(Duration::from_secs(1)).unwrap();
    assert_eq!(lab.finish().unwrap().finishers.len(), 2);
    let report = lab.events(Node(1)).iter().find_map(|(_, event)| match event {
        Event::Desync { report, .. } => report.as_ref(),
        _ => None,
    });
    let report = report.unwrap().to_string();
    assert!(report.starts_with("tick 20, seat 1: resources.Chance"), "{report}");
}

/// What an app's systems have been told.
#[derive(Resource, Default)]
struct Heard {
    bursts: u32,
    desyncs: Vec<String>,
    /// The chain of hashes at each confirmed tick that a frame has shown.
    chains: BTreeMap<Tick, Digest>,
    finished: bool,
    replay: Option<Replay>,
}

fn listen(
    mut events: MessageReader<MatchEvent<Fleet>>,
    mut closed: MessageReader<MatchClosed>,
    lobby: Res<Lobby>,
    mut heard: ResMut<Heard>,
) {
    heard.chains.extend(lobby.confirmed.map(|at| (at.tick, at.chain)));
    for event in events.read() {
        heard.bursts += u32::from(event.new_cue().is_some());
        match &event.0 {
            Event::Finished(_) => heard.finished = true,
            Event::Desync { report, .. } => heard.desyncs.push(format!("{report:?}")),
            Event::Failed(failure) => panic!("{failure}"),
            _ => {}
        }
    }
    for MatchClosed(summary) in closed.read() {
        heard.replay = summary.replay.as_ref().unwrap().clone().map(|it| it.open().unwrap());
    }
}

/// Gives each missile a child from outside the match, as a game with sprites would.
fn decorate(missiles: Query<Entity, Added<Missile>>, mut commands: Commands) {
    missiles.iter().for_each(|missile| _ = commands.spawn(ChildOf(missile)));
}

fn app() -> App {
    let mut app = App::new();
    app.add_plugins(fleet::plugin).init_resource::<Heard>().add_systems(Update, (listen, decorate));
    app
}

fn options(name: &str, folder: &Path) -> Options<Fleet> {
    let (network, storage) = (Network::loopback(), Storage::In(folder.join(name)));
    let mut options = Options::<Fleet> { network, storage, ..Options::default() }.named(name);
    options.config.rollback = 8;
    // A busy machine must not cost an app its seat.
    (options.config.silence, options.config.patience) = (PATIENCE / 4, PATIENCE);
    options.config.local = vec![Some(fleet::bot)];
    options
}

#[track_caller]
fn run_until(apps: &mut [App], done: impl Fn(&World) -> bool) {
    let began = Instant::now();
    while !apps.iter().all(|app| done(app.world())) {
        assert!(began.elapsed() < PATIENCE, "the apps have not got there");
        apps.iter_mut().for_each(App::update);
        std::thread::yield_now();
    }
}

#[track_caller]
fn play_on(apps: &mut [App], ticks: u32) {
    run_until(apps, |world| world.resource::<Lobby>().phase == Phase::Playing);
    let goal = apps[0].world().resource::<Progress>().tick + ticks;
    run_until(apps, |world| world.resource::<Progress>().tick >= goal);
}

#[test]
fn apps_play_on_loopback_with_a_late_joiner_and_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    // Slowly, since one thread of an unoptimized build must keep up with the clock for three apps.
    let hosting = Hosting::new(Setup { ticks: u32::MAX }, 3, 5);
    let hosting = Hosting { start_with: Some(2), speed: Speed::Times(0.2), ..hosting };
    let mut apps = vec![app()];
    Online::host(apps[0].world_mut(), hosting, options("ash", folder.path())).unwrap();
    let ticket = apps[0].world().resource::<Lobby>().ticket.clone().unwrap();
    let join = |name| {
        let mut app = app();
        Online::join(app.world_mut(), &ticket, options(name, folder.path())).unwrap();
        app
    };
    apps.push(join("birch"));
    play_on(&mut apps, 50);
    apps.push(join("cedar"));
    play_on(&mut apps, 10);
    let seats = apps.remove(1).world().resource::<Lobby>().seats;
    apps.push(join("birch"));
    play_on(&mut apps, 10);
    let lobby = apps[2].world().resource::<Lobby>();
    assert_eq!((lobby.seats, lobby.players.len()), (seats, 3));

    let tick = apps[0].world().resource::<Progress>().tick + 10;
    run_until(&mut apps, |world| world.resource::<Heard>().chains.range(tick..).next().is_some());
    apps[0].world_mut().resource_mut::<Online<Fleet>>().client().leave();
    run_until(&mut apps[..1], |world| world.resource::<Heard>().replay.is_some());
    assert!(!apps[0].world().contains_resource::<Online<Fleet>>());

    // Each app has been where the host's replay leads a world that never rolls back.
    let host = apps[0].world().resource::<Heard>();
    let mut game = worlds()();
    let mut player = host.replay.as_ref().unwrap().player_with(&mut *game).unwrap();
    for heard in apps.iter().map(|app| app.world().resource::<Heard>()) {
        let (&tick, &chain) = heard.chains.range(..=player.nearest(Tick::MAX)).next_back().unwrap();
        player.seek(&mut *game, tick).unwrap();
        assert_eq!((player.position().chain, &heard.desyncs), (chain, &vec![]));
    }
}

#[test]
fn a_desync_names_the_entity_the_component_and_the_field() {
    let folder = tempfile::tempdir().unwrap();
    let mut apps = [app(), app()];
    // One peer's build has a system that the other's lacks.
    let nudge = |inputs: Res<Inputs<Fleet>>, ships: Query<(&fleet::Ship, &mut fleet::Position)>| {
        for (_, mut position) in ships.into_iter().filter(|(ship, _)| ship.0.0 == 0) {
            position.0.y += instep_bevy::sim::Fx::ONE * i32::from(inputs.tick == Tick(10));
        }
    };
    apps[1].add_systems(MatchUpdate, nudge.ambiguous_with_all());
    let hosting = Hosting::new(Setup { ticks: 600 }, 2, 5);
    Online::host(apps[0].world_mut(), hosting, options("ash", folder.path())).unwrap();
    let ticket = apps[0].world().resource::<Lobby>().ticket.clone().unwrap();
    Online::join(apps[1].world_mut(), &ticket, options("birch", folder.path())).unwrap();
    run_until(&mut apps, |world| !world.resource::<Heard>().desyncs.is_empty());
    let report = &apps[0].world().resource::<Heard>().desyncs[0];
    let expected = "tick 10, seat 1: entities[2].Position.y is -19, the others have -20";
    assert!(report.contains(expected), "{report}");
}

#[test]
fn a_replay_plays_and_seeks_in_an_app() {
    let start = Start { seed: 3, seats: 2 };
    let played = RawBotMatch { setup: setup(300), start, bot: Some(bot()), max_ticks: None };
    let saved = played.record(&mut *worlds()(), Destination::Memory, RecordOptions::default());
    let replay = saved.unwrap().open().unwrap();
    let mut apps = [app()];
    Playback::open::<Fleet>(apps[0].world_mut(), &replay).unwrap();
    apps[0].world_mut().resource_mut::<Playback>().speed = 50.0;
    run_until(&mut apps, |world| world.resource::<Playback>().is_at_end());
    let [app] = &mut apps;
    let rocks = app.world().resource::<Score>().rocks;
    assert!(rocks > 0 && app.world().resource::<Heard>().bursts >= rocks);

    app.world_mut().resource_mut::<Playback>().speed = 0.0;
    for tick in [100, 0, 290, 129, 128, 300].map(Tick) {
        app.world_mut().resource_mut::<Playback>().seek(tick);
        app.update();
        assert_eq!(app.world().resource::<Progress>().tick, tick);
        assert_eq!(app.world().resource::<Score>().ticks_left, 300 - tick.0);
        let straight = replay.play_to(&mut *worlds()(), tick).unwrap().hash;
        assert_eq!(BevySimulation::<Fleet>::of(app.world_mut()).hash().unwrap(), Some(straight));
    }
}

#[test]
fn a_match_that_exits_is_saved_and_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("slot.save");
    let options = || Options { save_file: Some(file.clone()), ..options("ash", folder.path()) };
    let mut first = [app()];
    Online::solo(first[0].world_mut(), Hosting::new(Setup { ticks: 200 }, 1, 5), options())
        .unwrap();
    play_on(&mut first, 60);
    first[0].world_mut().write_message(AppExit::Success);
    first[0].update();
    let save = Save::open(&file).unwrap();
    assert!(save.tick() >= Tick(50));

    let mut second = [app()];
    Online::resume(second[0].world_mut(), &save, options()).unwrap();
    assert_eq!(second[0].world().resource::<Score>().ticks_left, 200 - save.tick().0);
    run_until(&mut second, |world| world.resource::<Heard>().finished);
    assert_eq!(second[0].world().resource::<Progress>().tick, Tick(200));
}
