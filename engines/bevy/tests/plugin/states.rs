//! States as bytes, and what is refused.

use instep_bevy::sim::simulation::Part;

use super::*;

fn populated(more: impl FnOnce(&mut App)) -> Game {
    let mut game = scripted(more);
    tick(&mut game, |world| {
        let parent = world.spawn((health(1), children![health(2), health(3)])).id();
        world.spawn(Aim(parent));
    });
    game
}

#[test]
fn a_reference_is_described_by_the_id_of_its_target() {
    let mut game = populated(|_| ());
    let bytes = export(&mut game);
    assert_eq!(
        game.describe(Part::State, &bytes).unwrap().to_string(),
        "{entities: {2: {Children: [3, 4], Health: {points: 1}}, \
         3: {ChildOf: 2, Health: {points: 2}}, 4: {ChildOf: 2, Health: {points: 3}}, 5: {Aim: 2}}, \
         resources: {Total: 0}, next_id: 6}"
    );
}

#[test]
fn damaged_bytes_are_refused_or_held_exactly() {
    let mut game = populated(|_| ());
    let good = export(&mut game);
    for at in 0..good.len() {
        assert!(game.import(&good[..at]).is_err(), "cut at {at}");
        for flip in [1, 0x80] {
            let mut bytes = good.clone();
            bytes[at] ^= flip;
            if game.import(&bytes).is_ok() {
                assert_eq!(export(&mut game), bytes, "byte {at}");
            }
            game.import(&good).unwrap();
            assert_eq!(game.world().get::<Children>(with(game.world(), 1)).unwrap().len(), 2);
        }
    }
}

#[test]
fn a_save_outlives_a_patch() {
    mod old {
        use super::*;
        #[derive(Component, Clone, Serialize, Deserialize)]
        pub struct Armor {
            pub plates: u8,
        }
        #[derive(Component, Clone, Serialize, Deserialize)]
        pub struct Dropped;
    }
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Armor {
        #[serde(default)]
        rust: u32,
        plates: u8,
    }
    #[derive(Resource, Serialize, Deserialize)]
    struct Weather(u8);

    let mut before = scripted(|app| {
        _ = app.rollback_component::<old::Armor>().rollback_component::<old::Dropped>()
    });
    tick(&mut before, |world| _ = world.spawn((health(1), old::Armor { plates: 4 }, old::Dropped)));
    let bytes = export(&mut before);
    let named = before.to_named(Part::State, &bytes).unwrap();
    let mut after = scripted(|app| {
        app.rollback_component::<Armor>()
            .rollback_resource::<Weather>()
            .insert_resource(Weather(9));
    });
    assert!(after.import(&bytes).unwrap_err().to_string().starts_with("entities[2].Armor: "));
    after.import(&after.parse_named(Part::State, &named).unwrap()).unwrap();
    assert_eq!(after.world().get(with(after.world(), 1)), Some(&Armor { rust: 0, plates: 4 }));
    assert_eq!(after.world().resource::<Weather>().0, 9);
}

#[test]
fn a_value_that_peers_cannot_share_is_named() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Speed {
        x: f32,
    }
    let mut game = scripted(|app| _ = app.rollback_component::<Speed>());
    tick(&mut game, |world| _ = world.spawn(Speed { x: 0.5 }));
    let error = game.hash().unwrap_err().to_string();
    assert!(error.starts_with("entities[2].Speed: x: a float"), "{error}");

    game.start(&[], &Start { seed: 0, seats: 1 }).unwrap();
    let camera = game.world_mut().spawn_empty().id();
    tick(&mut game, move |world| _ = world.spawn(Aim(camera)));
    let error = game.hash().unwrap_err().to_string();
    assert!(error.starts_with("entities[2].Aim: it points at an entity that is not in"), "{error}");
}

#[test]
#[should_panic = "two registered types are called `Health`"]
fn two_types_of_one_name_are_refused() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Health;
    scripted(|app| _ = app.rollback_component::<Health>());
}
