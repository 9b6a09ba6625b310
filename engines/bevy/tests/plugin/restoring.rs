//! What a world holds after a rollback or a late join.

use bevy_ecs::entity::MapEntities;
use bevy_ecs::entity_disabling::Disabled;
use instep_bevy::sim::Rng;

use super::*;

/// Plays `first`, and then looks at a world that has played `wrong` and gone back, and at one that
/// has joined late.
fn after_both(
    register: fn(&mut App),
    first: fn(&mut World),
    wrong: fn(&mut World),
    look: impl Fn(&World),
) {
    let (mut game, mut joiner) = (scripted(register), scripted(register));
    tick(&mut game, first);
    let (saved, bytes) = (game.save(None).unwrap(), export(&mut game));
    tick(&mut game, wrong);
    assert_ne!(export(&mut game), bytes);
    game.load(&*saved).unwrap();
    joiner.import(&bytes).unwrap();
    for game in [&mut game, &mut joiner] {
        look(game.world());
        tick(game, touch_all);
        assert_eq!(export(game), bytes);
    }
}

fn children(world: &World, points: u32) -> Vec<u32> {
    let children = world.get::<Children>(with(world, points)).into_iter().flatten();
    children.map(|&child| world.get::<Health>(child).unwrap().points).collect()
}

#[test]
fn a_despawned_family_comes_back_with_all_that_pointed_at_it() {
    #[derive(Resource, MapEntities, Serialize, Deserialize)]
    #[component(map_entities)]
    struct Leader(#[entities] Entity);
    after_both(
        |app| _ = app.rollback_resource::<Leader>(),
        |world| {
            let parent = world.spawn((health(1), children![health(2), health(3)])).id();
            world.entity_mut(parent).get_mut::<Children>().unwrap().swap(0, 1);
            world.spawn((health(4), Aim(with(world, 3))));
            world.insert_resource(Leader(parent));
        },
        |world| _ = world.despawn(with(world, 1)),
        |world| {
            assert_eq!(children(world, 1), [3, 2]);
            assert_eq!(world.get::<Aim>(with(world, 4)).unwrap().0, with(world, 3));
            assert_eq!(world.resource::<Leader>().0, with(world, 1));
        },
    );
}

#[test]
fn a_child_outlives_a_parent_that_never_was() {
    after_both(
        |_| (),
        |world| _ = world.spawn((health(1), children![health(2), health(3)])),
        |world| {
            let child = with(world, 2);
            world.spawn(health(9)).add_child(child);
        },
        |world| assert_eq!(children(world, 1), [2, 3]),
    );
}

#[test]
fn references_to_despawned_entities_stay_apart() {
    after_both(
        |_| (),
        |world| {
            let gone = [(); 2].map(|()| world.spawn(health(0)).id());
            world.spawn_batch([(1, 0), (2, 0), (3, 1)].map(|(n, at)| (health(n), Aim(gone[at]))));
            world.spawn((health(4), Aim(Entity::PLACEHOLDER)));
            gone.into_iter().for_each(|entity| _ = world.despawn(entity));
        },
        // So many that the despawned entities are swept.
        |world| (0..1000).for_each(|_| world.spawn(health(0)).despawn()),
        |world| {
            let [a, b, c, d] = [1, 2, 3, 4].map(|n| world.get::<Aim>(with(world, n)).unwrap().0);
            assert!(a == b && b != c && d == Entity::PLACEHOLDER);
            assert!(world.get_entity(a).is_err() && world.get_entity(c).is_err());
        },
    );
}

#[test]
fn a_relationship_of_the_games_own_keeps_its_order() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[relationship(relationship_target = Crew)]
    struct Serves {
        #[relationship]
        ship: Entity,
        rank: u8,
    }
    #[derive(Component)]
    #[relationship_target(relationship = Serves)]
    struct Crew(Vec<Entity>);
    fn enlist(world: &mut World, rank: u8) {
        let ship = with(world, 1);
        for sailor in [3, 2].map(|points| with(world, points)) {
            world.entity_mut(sailor).insert(Serves { ship, rank });
        }
    }
    after_both(
        |app| _ = app.rollback_relationship::<Serves>(),
        |world| {
            world.spawn_batch([1, 2, 3].map(health));
            enlist(world, 0);
        },
        |world| enlist(world, 1),
        |world| {
            let crew = &world.get::<Crew>(with(world, 1)).unwrap().0;
            assert_eq!(crew, &[with(world, 3), with(world, 2)]);
            assert_eq!(world.get::<Serves>(crew[0]).unwrap().rank, 0);
        },
    );
}

#[test]
fn what_observers_and_required_components_add_is_undone() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[require(Health = health(7))]
    struct Ghost;
    after_both(
        |app| {
            app.rollback_component::<Ghost>().add_observer(
                |_: On<Add, Ghost>, mut total: ResMut<Total>, mut commands: Commands| {
                    total.0 += 1;
                    commands.spawn(health(5));
                },
            );
        },
        |world| _ = world.spawn(Ghost).remove::<Health>(),
        |world| {
            let ghost = world.query_filtered::<Entity, With<Ghost>>().single(world).unwrap();
            world.despawn(ghost);
        },
        |world| {
            assert_eq!(world.resource::<Total>().0, 1);
            let all: Vec<_> = world.iter_entities().filter_map(|it| it.get::<Health>()).collect();
            assert_eq!(all, [&health(5)]);
        },
    );
}

#[test]
fn disabled_and_cleared_entities_and_removed_resources_come_back() {
    after_both(
        |_| (),
        |world| {
            world.spawn((health(1), Disabled));
            world.spawn(health(2));
            world.resource_mut::<Total>().0 = 3;
        },
        |world| {
            world.entity_mut(with(world, 1)).insert(health(8));
            world.entity_mut(with(world, 2)).clear().insert(Disabled);
            world.remove_resource::<Total>();
        },
        |world| {
            assert!(world.entity(with(world, 1)).contains::<Disabled>());
            assert!(!world.entity(with(world, 2)).contains::<Disabled>());
            assert_eq!(world.resource::<Total>().0, 3);
        },
    );
}

#[test]
fn a_rollback_touches_only_what_differs_and_nothing_outside_the_match() {
    let mut game = scripted(|_| ());
    let camera = game.world_mut().spawn(health(100)).id();
    tick(&mut game, |world| _ = world.spawn_batch([1, 2].map(health)));
    let saved = game.save(None).unwrap();
    let ([one, two], world) = ([1, 2].map(|n| with(game.world(), n)), game.world_mut());
    let sprite = world.spawn(ChildOf(one)).id();
    tick(&mut game, |_| ());
    assert_eq!(game.hash().unwrap(), Some(saved.hash().unwrap()));

    tick(&mut game, move |world| world.insert_batch([(one, health(5)), (camera, health(6))]));
    let changed =
        |game: &Game| game.world().entity(two).get_change_ticks::<Health>().unwrap().changed;
    let before = changed(&game);
    game.load(&*saved).unwrap();
    assert_eq!([1, 2, 6].map(|n| with(game.world(), n)), [one, two, camera]);
    assert_eq!(game.world().get::<Children>(one).unwrap()[..], [sprite]);
    assert_eq!(changed(&game), before);
}

#[test]
fn sprites_that_an_observer_adds_stay_outside_the_match() {
    #[derive(Component)]
    struct Sprite;
    fn draw(app: &mut App) {
        app.add_observer(|added: On<Add, Health>, mut commands: Commands| {
            commands.spawn((Sprite, ChildOf(added.entity), children![(Sprite, Disabled)]));
        });
    }
    let [mut headless, mut windowed, mut joiner] =
        [scripted(|_| ()), scripted(draw), scripted(draw)];
    for game in [&mut headless, &mut windowed] {
        tick(game, |world| _ = world.spawn((health(1), children![health(2)])));
    }
    joiner.import(&export(&mut headless)).unwrap();
    for game in [&mut windowed, &mut joiner] {
        tick(game, touch_all);
        assert_eq!(game.hash(), headless.hash());
        let sprites = game.world().iter_entities().filter(|it| it.contains::<Sprite>());
        assert_eq!(Vec::from_iter(sprites.map(|it| it.contains::<RollbackId>())), [false; 4]);
    }
}

#[test]
fn a_group_joins_the_match_by_a_registered_marker() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Group;
    let mut game = scripted(|_| ());
    tick(&mut game, |world| _ = world.spawn(children![health(1)]));
    let error = game.hash().unwrap_err().to_string();
    assert!(
        error.starts_with("entities[2].ChildOf: it points at an entity that is not"),
        "{error}"
    );

    fn group(world: &World) -> Entity {
        world.get::<ChildOf>(with(world, 2)).unwrap().0
    }
    after_both(
        |app| _ = app.rollback_component::<Group>(),
        |world| _ = world.spawn((health(1), children![(Group, children![health(2)])])),
        |world| _ = world.despawn(group(world)),
        |world| assert_eq!(world.get::<Children>(with(world, 1)).unwrap()[..], [group(world)]),
    );
}

#[test]
fn a_new_match_begins_like_the_first() {
    let mut game = scripted(|_| ());
    let first = export(&mut game);
    tick(&mut game, |world| {
        world.spawn(health(1));
        world.resource_mut::<Total>().0 = 4;
    });
    game.start(&[], &Start { seed: 0, seats: 1 }).unwrap();
    assert_eq!((export(&mut game), game.world().resource::<Total>().0), (first, 0));
    assert!(!game.world().iter_entities().any(|it| it.contains::<Health>()));
}

#[test]
fn interpolation_spans_the_last_tick_also_after_a_rollback() {
    let mut game = scripted(|app| _ = app.interpolate::<Health>());
    let set = |from, to| {
        move |world: &mut World| _ = world.entity_mut(with(world, from)).insert(health(to))
    };
    let ends = |game: &mut Game| {
        let mut query = game.world_mut().query::<Interpolated<Health>>();
        let item = query.single(game.world()).unwrap();
        (item.ends().0.points, item.ends().1.points)
    };
    tick(&mut game, |world| _ = world.spawn(health(1)));
    assert_eq!(ends(&mut game), (1, 1));
    let saved = game.save(None).unwrap();
    tick(&mut game, set(1, 2));
    tick(&mut game, set(2, 3));
    assert_eq!(ends(&mut game), (2, 3));
    game.load(&*saved).unwrap();
    tick(&mut game, set(1, 7));
    assert_eq!(ends(&mut game), (1, 7));
    tick(&mut game, |_| ());
    assert_eq!(ends(&mut game), (7, 7));
}

/// The match's entities by id, read from the world alone.
fn survey(world: &World) -> Vec<String> {
    let id = |entity| world.get::<RollbackId>(entity).copied();
    let lines = world.iter_entities().filter_map(|it| {
        let aim = it.get::<Aim>().map(|aim| id(aim.0));
        let parent = it.get::<ChildOf>().map(|parent| id(parent.0));
        let children = it.get::<Children>().map(|all| Vec::from_iter(all.iter().map(id)));
        Some(format!("{} {:?} {aim:?} {parent:?} {children:?}", id(it.id())?, it.get::<Health>()))
    });
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    lines
}

fn change_at_random(world: &mut World, rng: &mut Rng) {
    let mut all: Vec<_> = world.query::<(&RollbackId, Entity)>().iter(world).collect();
    all.sort();
    let picks = [(); 2].map(|()| rng.choose(&all).map(|it| (*it.0, it.1)));
    let ([Some((id, one)), Some((other_id, other))], 2..) = (picks, rng.range(0..=8)) else {
        world.spawn(health(rng.range(0..=99)));
        return;
    };
    let mut entity = world.entity_mut(one);
    match rng.range(0..=6) {
        0 => entity.despawn(),
        1 => _ = entity.insert(Aim(other)),
        2 => _ = entity.remove::<(Aim, ChildOf)>(),
        3 => _ = entity.insert(health(rng.range(0..=99))),
        // A parent is younger than its child, so there are no cycles.
        _ if other_id > id => _ = entity.insert(ChildOf(other)),
        _ => {}
    }
}

#[test]
fn any_earlier_or_later_state_can_be_restored() {
    for seed in 0..4 {
        let (mut rng, mut kept) = (Rng::new(seed), Vec::new());
        let (mut game, mut joiner) = (scripted(|_| ()), scripted(|_| ()));
        for _ in 0..100 {
            let mut chance = rng.fork();
            tick(&mut game, move |world| (0..5).for_each(|_| change_at_random(world, &mut chance)));
            kept.push((game.save(None).unwrap(), survey(game.world())));
            joiner.import(&export(&mut game)).unwrap();
            assert_eq!(survey(joiner.world()), survey(game.world()), "seed {seed}");
            assert_eq!(joiner.hash(), game.hash(), "seed {seed}");
            if rng.chance(1, 3) {
                let (saved, surveyed) = rng.choose(&kept).unwrap();
                game.load(&**saved).unwrap();
                assert_eq!(&survey(game.world()), surveyed, "seed {seed}");
            }
        }
    }
}
