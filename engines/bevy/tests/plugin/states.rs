//! States as bytes, and what is refused.

use instep_bevy::sim::simulation::Part;
use instep_bevy::sim::{Data, encoding};
use serde_bytes::ByteBuf;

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
                tick(&mut game, touch_all);
                assert_eq!(export(&mut game), bytes, "byte {at}");
            }
            game.import(&good).unwrap();
            assert_eq!(game.world().get::<Children>(with(game.world(), 1)).unwrap().len(), 2);
        }
    }
}

/// The exported bytes of a state, to be edited.
#[derive(Serialize, Deserialize)]
struct Document {
    next_id: u32,
    entities: Vec<u32>,
    columns: Vec<(String, Vec<(u32, ByteBuf)>)>,
}

impl Document {
    fn column(&mut self, name: &str) -> &mut Vec<(u32, ByteBuf)> {
        &mut self.columns.iter_mut().find(|it| it.0 == name).unwrap().1
    }

    fn set(&mut self, id: u32, name: &str, value: impl Data) {
        let column = self.column(name);
        column.retain(|it| it.0 != id);
        column.push((id, encoding::encode(&value).unwrap().into()));
        column.sort();
    }
}

fn edited(game: &mut Game, edit: impl FnOnce(&mut Document)) -> Vec<u8> {
    let mut document = encoding::decode(&export(game)).unwrap();
    edit(&mut document);
    encoding::encode(&document).unwrap()
}

/// Both the world that the state came from and a new one refuse it, and take a good one afterwards.
#[track_caller]
fn assert_refused(edit: impl FnOnce(&mut Document), message: &str) {
    let mut source = populated(|_| ());
    let (good, bad) = (export(&mut source), edited(&mut source, edit));
    for mut game in [source, scripted(|_| ())] {
        let error = game.import(&bad).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
        game.import(&good).unwrap();
        tick(&mut game, touch_all);
        assert_eq!(export(&mut game), good);
    }
}

#[test]
fn a_next_id_past_the_last_is_refused() {
    assert_refused(|it| it.next_id = u32::MAX, "next_id is 4294967295, but ids end");
}

#[test]
fn running_out_of_ids_is_an_error() {
    let mut game = populated(|_| ());
    let bytes = edited(&mut game, |it| it.next_id = u32::MAX - 2);
    game.import(&bytes).unwrap();
    tick(&mut game, |world| _ = world.spawn(health(7)));
    scripted(|_| ()).import(&export(&mut game)).unwrap();
    tick(&mut game, |world| _ = world.spawn_batch([8, 9].map(health)));
    assert_eq!(game.hash().unwrap_err().to_string(), "the match has no id left for a new entity");
    game.start(&[], &Start { seed: 0, seats: 1 }).unwrap();
}

#[test]
fn a_cycle_of_parents_is_refused() {
    for parent in [2, 4u64] {
        let edit = |it: &mut Document| {
            it.set(2, "ChildOf", parent);
            it.set(4, "Children", vec![2u64]);
        };
        assert_refused(edit, "entities[2].ChildOf: the entity is its own ancestor");
    }
}

#[test]
fn a_reference_to_a_future_id_is_refused() {
    for id in [6, (1u64 << 32) + 2] {
        let message = format!("entities[5].Aim: it points at {id}, an id that no entity has had");
        assert_refused(|it| it.set(5, "Aim", id), &message);
    }
}

#[test]
fn children_that_disagree_with_their_parents_are_refused() {
    for members in [vec![3u64], vec![3, 5], vec![3, 4, 4], vec![]] {
        assert_refused(|it| it.set(2, "Children", members), "entities[2].Children");
    }
    assert_refused(|it| it.set(5, "Children", vec![3u64]), "entities[5].Children");
    assert_refused(|it| it.column("Children").clear(), "entities[2].Children");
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
