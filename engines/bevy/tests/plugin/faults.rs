//! The check catches and names each planted fault, and passes its cure.

use instep_bevy::{Check, Diagnosis};

use super::*;

fn check(systems: fn(&mut App)) -> Check<Toy> {
    let game = move |app: &mut App| systems(app.add_plugins(toy).add_systems(MatchStart, spawn));
    // Two faults may shrink to the same match, whose file would then have the same name.
    let test = std::thread::current().name().unwrap_or_default().replace("::", "-");
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(test);
    Check::new(game, &()).seeds([0]).max_ticks(80).with(|check| check.save_in(folder))
}

#[track_caller]
fn assert_caught(systems: fn(&mut App), diagnosis: Diagnosis, lines: [&str; 2]) {
    let report = check(systems).run().unwrap();
    println!("{report}");
    assert_eq!(report.diagnoses, [Some(diagnosis)], "{report}");
    assert!(lines.iter().all(|line| report.to_string().contains(line)), "{report}");
}

#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Poison(u32);

/// It is not registered, and no rule reads it.
#[derive(Component)]
struct Glow;

fn spawn(mut commands: Commands) {
    commands.spawn_batch([10, 20, 30].map(|points| (health(points), Glow)));
}

fn poison(healthy: Query<Entity, (With<Health>, Without<Poison>)>, mut commands: Commands) {
    healthy.iter().for_each(|entity| _ = commands.entity(entity).insert(Poison(0)));
}

fn hurt(poisoned: Query<(&mut Health, &mut Poison)>) {
    for (mut health, mut poison) in poisoned {
        poison.0 += 1;
        health.points = health.points.saturating_sub(poison.0);
    }
}

#[test]
fn an_unregistered_component() {
    assert_caught(
        |app| _ = app.add_systems(MatchUpdate, (poison, hurt).chain()),
        Diagnosis::Unregistered("Poison".into()),
        ["tick 2: entities[2].Health.points is 7, but 8", "`Poison` is not registered"],
    );
}

fn fold<'a>(total: &mut Total, all: impl Iterator<Item = &'a Health>) {
    total.0 = all.fold(0, |digits, health| digits * 100 + health.points);
}

#[test]
fn query_order() {
    fn list(mut total: ResMut<Total>, all: Query<&Health>) {
        fold(&mut total, all.iter());
    }
    assert_caught(
        |app| _ = app.add_systems(MatchUpdate, list),
        Diagnosis::QueryOrder,
        ["tick 1: resources.Total is 102030, but 302010", "the order of a query"],
    );
}

#[test]
fn a_local() {
    fn count(mut total: ResMut<Total>, mut runs: Local<u32>) {
        *runs += 1;
        total.0 = *runs;
    }
    fn innocent(mut scratch: Local<Vec<u32>>, all: Query<&Health>) {
        scratch.clear();
        scratch.extend(all.iter().map(|health| health.points));
    }
    assert_caught(
        |app| _ = app.add_systems(MatchUpdate, (innocent, count)),
        Diagnosis::SystemState("count".into()),
        ["tick 2: resources.Total is 2, but 1", "the system `count` remembers"],
    );
}

#[test]
fn an_unregistered_resource() {
    #[derive(Resource, Default)]
    struct Clock(u32);
    fn count(mut total: ResMut<Total>, mut clock: ResMut<Clock>) {
        clock.0 += 1;
        total.0 = clock.0;
    }
    assert_caught(
        |app| _ = app.init_resource::<Clock>().add_systems(MatchUpdate, count),
        Diagnosis::Unknown(vec!["Clock".into()]),
        ["tick 2: resources.Total is 2, but 1", "the unregistered `Clock`"],
    );
}

#[test]
fn the_cures_pass() {
    fn list(mut total: ResMut<Total>, all: InOrder<&Health>) {
        fold(&mut total, all.iter());
    }
    check(|app| {
        app.rollback_component::<Poison>().add_systems(MatchUpdate, (poison, hurt, list).chain());
    })
    .assert();
}
