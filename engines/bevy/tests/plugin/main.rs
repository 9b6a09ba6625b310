//! The plugin on small games, each made to show one thing.

mod faults;
mod restoring;
mod states;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::RelationshipHookMode;
use instep_bevy::BevySimulation;
use instep_bevy::prelude::*;
use instep_bevy::sim::simulation::Pass;
use instep_bevy::sim::{RawFrame, Simulation, Start, Step, Tick};
use serde::{Deserialize, Serialize};

struct Toy;

impl Rules for Toy {
    const NAME: &'static str = "toy";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type Input = u8;
    type Cue = ();

    fn max_players(_: &()) -> u8 {
        1
    }
}

type Game = BevySimulation<Toy>;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Health {
    points: u32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Aim(#[entities] Entity);

#[derive(Resource, Default, Serialize, Deserialize)]
struct Total(u32);

fn toy(app: &mut App) {
    app.add_plugins(InstepPlugin::<Toy>::default())
        .rollback_component::<Health>()
        .rollback_component::<Aim>()
        .rollback_resource::<Total>()
        .init_resource::<Total>();
}

/// What the next tick does.
#[derive(Resource)]
struct Script(Box<dyn FnOnce(&mut World) + Send + Sync>);

/// A started game whose ticks are given to [`tick`].
fn scripted(more: impl FnOnce(&mut App)) -> Game {
    let mut game = Game::new(|app| {
        more(app.add_plugins(toy));
        app.add_systems(MatchUpdate, |world: &mut World| {
            world.remove_resource::<Script>().into_iter().for_each(|Script(run)| run(world));
        });
    });
    game.start(&[], &Start { seed: 0, seats: 1 }).unwrap();
    game
}

fn tick(game: &mut Game, run: impl FnOnce(&mut World) + Send + Sync + 'static) {
    game.world_mut().insert_resource(Script(Box::new(run)));
    game.step(&RawFrame::new(Tick(1), vec![vec![0]]), &mut Step::new(Pass::New, None));
}

/// Has every value encoded anew, so that an export shows the world and not what was loaded.
fn touch_all(world: &mut World) {
    world.query::<&mut Health>().iter_mut(world).for_each(|mut it| it.set_changed());
    world.query::<&mut Aim>().iter_mut(world).for_each(|mut it| it.set_changed());
    world.query::<&mut Children>().iter_mut(world).for_each(|mut it| it.set_changed());
    world.get_resource_mut::<Total>().into_iter().for_each(|mut it| it.set_changed());
    let mut links = world.query::<(Entity, &ChildOf)>();
    for (child, link) in Vec::from_iter(links.iter(world).map(|it| (it.0, it.1.clone()))) {
        let mut child = world.entity_mut(child);
        child.insert_with_relationship_hook_mode(link, RelationshipHookMode::Skip);
    }
}

fn export(game: &mut Game) -> Vec<u8> {
    let mut bytes = Vec::new();
    game.export(&mut bytes).unwrap();
    bytes
}

fn health(points: u32) -> Health {
    Health { points }
}

/// The one entity that has so many points.
#[track_caller]
fn with(world: &World, points: u32) -> Entity {
    let all = world.iter_entities().filter(|it| it.get() == Some(&health(points)));
    let [entity] = all.map(|it| it.id()).collect::<Vec<_>>()[..] else {
        panic!("not one entity has {points} points");
    };
    entity
}
