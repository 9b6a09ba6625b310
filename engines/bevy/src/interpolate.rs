//! Drawing between two ticks.

use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use bevy_ecs::schedule::ScheduleLabel;
use instep_sim::Tick;

use crate::RollbackId;

/// Where the world stands in its match or replay. It is for drawing, not for the rules.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// The tick that the world is at. Under rollback it is a predicted one.
    pub tick: Tick,
    /// How far to draw from the tick before towards this one, from 0 to 1.
    pub fraction: f32,
}

/// The tick whose step has led to the world as it is, unless a state has been loaded since.
#[derive(Resource, Default)]
pub struct LastStep(pub Option<Tick>);

impl Progress {
    pub(crate) fn publish(world: &mut World, tick: Tick, fraction: f32) {
        // After a paused tick or a jump, there is no earlier value to come from.
        let moves = world.resource::<LastStep>().0 == Some(tick);
        *world.resource_mut() = Self { tick, fraction: if moves { fraction } else { 1.0 } };
    }
}

/// Runs before each tick.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Remember;

#[derive(Component)]
pub struct Previous<C: Component>(C);

type Moved<'w, 's, C> = Query<
    'w,
    's,
    (Entity, &'static C, Option<&'static mut Previous<C>>),
    (Changed<C>, With<RollbackId>),
>;

pub fn remember<C: Component + Clone>(moved: Moved<'_, '_, C>, mut commands: Commands) {
    for (entity, current, previous) in moved {
        match previous {
            Some(mut previous) => previous.0.clone_from(current),
            None => _ = commands.entity(entity).insert(Previous(current.clone())),
        }
    }
}

/// Queries a component together with its value one tick earlier. The earlier one is kept for the
/// types given to [`interpolate`](crate::RollbackApp::interpolate).
#[derive(QueryData)]
pub struct Interpolated<C: Component> {
    current: &'static C,
    previous: Option<&'static Previous<C>>,
}

impl<C: Component> InterpolatedItem<'_, '_, C> {
    /// The earlier and the present value, to blend by [`Progress::fraction`].
    /// A new entity has the present one twice.
    pub fn ends(&self) -> (&C, &C) {
        (self.previous.map_or(self.current, |previous| &previous.0), self.current)
    }
}
