//! The rules of Pile: players drop balls into a bowl, and the oldest ball vanishes when it is full.
//!
//! rapier's world is one registered resource, and each ball is an entity that holds its body's
//! handle. docs/floats.md says which arithmetic is the same on every machine.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use instep_bevy::prelude::*;
use instep_bevy::sim::Seat;
use rapier2d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle, Vector};
use serde::{Deserialize, Serialize};

/// The most balls in the bowl.
pub const BALLS: usize = 6;

/// The game.
pub struct Pile;

impl Rules for Pile {
    const NAME: &'static str = "pile";
    const RULES_VERSION: u32 = 1;
    const FLOATS: bool = true;
    type Setup = ();
    /// Where to drop a ball, from -128 on the left to 127 on the right.
    type Input = Option<i8>;
    type Cue = ();

    fn max_players(_: &()) -> u8 {
        4
    }
}

/// All of rapier's state. Its default step is one tick, a sixtieth of a second.
#[derive(Resource, Default, Serialize, Deserialize)]
struct Physics(PhysicsWorld);

/// Ticks until the next ball may be dropped.
#[derive(Resource, Default, Serialize, Deserialize)]
struct Wait(u8);

/// A ball, and who has dropped it.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Ball(pub Seat);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Body(RigidBodyHandle);

/// Where a ball is, for systems that know nothing of rapier.
#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
pub struct Position(pub Vector);

/// Adds the rules to an app.
pub fn plugin(app: &mut App) {
    app.add_plugins(InstepPlugin::<Pile>::default())
        .rollback_resource::<Physics>()
        .rollback_resource::<Wait>()
        .init_resource::<Wait>()
        .rollback_component::<Ball>()
        .rollback_component::<Body>()
        .rollback_component::<Position>()
        .add_systems(MatchStart, build_bowl)
        .add_systems(MatchUpdate, (drop_balls, remove_oldest, step).chain());
}

fn build_bowl(mut commands: Commands) {
    let mut world = PhysicsWorld::default();
    for (x, y, width, height) in
        [(0.0, -1.0, 3.0, 1.0), (-3.0, 4.0, 1.0, 4.0), (3.0, 4.0, 1.0, 4.0)]
    {
        let wall = RigidBodyBuilder::fixed().translation(Vector::new(x, y));
        world.insert(wall, ColliderBuilder::cuboid(width, height));
    }
    commands.insert_resource(Physics(world));
}

fn drop_balls(
    inputs: Res<Inputs<Pile>>,
    mut wait: ResMut<Wait>,
    mut physics: ResMut<Physics>,
    mut commands: Commands,
) {
    wait.0 = wait.0.saturating_sub(1);
    let first = inputs.by_seat().find_map(|(seat, input)| Some((seat, (*input)?)));
    if let Some((seat, x)) = first.filter(|_| wait.0 == 0) {
        wait.0 = 12;
        let at = Vector::new(f32::from(x) / 100.0, 2.0);
        let body = RigidBodyBuilder::dynamic().translation(at).linvel(Vector::new(0.0, -4.0));
        let (handle, _) = physics.0.insert(body, ColliderBuilder::ball(0.5).restitution(0.4));
        commands.spawn((Ball(seat), Body(handle), Position(at)));
    }
}

// rapier's results depend on the order in which bodies come and go.
fn remove_oldest(
    balls: InOrder<(Entity, &Body)>,
    mut physics: ResMut<Physics>,
    mut commands: Commands,
) {
    for (entity, Body(handle)) in balls.iter().rev().skip(BALLS) {
        physics.0.remove_body(*handle);
        commands.entity(entity).despawn();
    }
}

fn step(mut physics: ResMut<Physics>, balls: Query<(&Body, &mut Position)>) {
    physics.0.step();
    for (Body(handle), mut position) in balls {
        if let Some(body) = physics.0.bodies.get(*handle) {
            position.set_if_neq(Position(body.translation()));
        }
    }
}
