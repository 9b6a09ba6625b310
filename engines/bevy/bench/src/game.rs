//! The game that both sides play.

use std::time::Duration;

use bevy::prelude::*;
use cpu_time::ThreadTime;
use instep_bevy::sim::Rng;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Position([i32; 3]);

#[derive(Component, Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Velocity([i32; 3]);

#[derive(Component, Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Unit {
    number: u32,
    health: u32,
}

#[derive(Resource, Clone, Copy)]
pub struct Case {
    pub entities: u32,
    /// Every so many entities, one changes in a tick.
    pub stride: u32,
    /// Whether the tables hold the entities in random order, as after much spawning and despawning.
    pub shuffled: bool,
}

impl Case {
    pub fn units(self) -> impl Iterator<Item = (Unit, Position, Velocity)> {
        let unit = |number| Unit { number, health: u32::MAX };
        (0..self.entities).map(move |number| (unit(number), Position([0; 3]), Velocity([1; 3])))
    }
}

/// The processor time of the game's own system, which neither side is charged for.
#[derive(Resource, Default)]
pub struct GameTime(pub Duration);

/// Changes all three components of some entities. They are spread evenly, and are others in each
/// tick, so that neighbours in memory do not change together.
pub fn play(
    In(tick): In<u32>,
    case: Res<Case>,
    units: Query<(&mut Unit, &mut Position, &mut Velocity)>,
    mut time: ResMut<GameTime>,
) {
    let began = ThreadTime::now();
    for (mut unit, mut position, mut velocity) in units {
        if (unit.number + tick).is_multiple_of(case.stride) {
            unit.health -= 1;
            velocity.0 = velocity.0.map(|speed| speed.wrapping_add_unsigned(tick ^ unit.number));
            position.0 = [0, 1, 2].map(|axis| position.0[axis].wrapping_add(velocity.0[axis]));
        }
    }
    time.0 += began.elapsed();
}

/// Every entity, in the order of their numbers.
pub fn survey(world: &mut World) -> Vec<(Entity, (Unit, Position, Velocity))> {
    let mut query = world.query::<(Entity, &Unit, &Position, &Velocity)>();
    let mut all: Vec<_> = query.iter(world).map(|(it, &a, &b, &c)| (it, (a, b, c))).collect();
    all.sort_by_key(|(_, (unit, ..))| unit.number);
    all
}

pub fn shuffle(world: &mut World) {
    #[derive(Component)]
    struct Moved;
    let mut all = survey(world);
    Rng::new(1).shuffle(&mut all);
    for (entity, _) in all {
        world.entity_mut(entity).insert(Moved);
    }
}
