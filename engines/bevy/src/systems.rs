//! The schedules of a match, and what their systems are given.

use std::ops::Deref;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_ecs::query::{IterQueryData, QueryData, QueryEntityError, QueryFilter, ROQueryItem};
use bevy_ecs::schedule::ScheduleLabel;
use bevy_ecs::system::SystemParam;
use instep_sim::simulation::Pass;
use instep_sim::{Frame, Start, TickRate};

use crate::{RollbackId, Rules};

/// Builds tick 0 from the [`MatchSetup`]. It runs for every match, also on a peer that joins late,
/// and again whenever the lobby's setup changes.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct MatchStart;

/// Plays one tick with the [`Inputs`]. In one frame it may run several times, or not at all.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct MatchUpdate;

/// What every peer starts from. It dereferences to the game's setup, and exists once a match has
/// been started in this world.
#[derive(Resource)]
pub struct MatchSetup<G: Rules> {
    /// What the host has sent.
    pub setup: Arc<G::Setup>,
    /// The seed and the number of seats.
    pub start: Start,
    /// Ticks a second. Use it where a game would use `Time`.
    pub tick_rate: TickRate,
}

impl<G: Rules> Deref for MatchSetup<G> {
    type Target = G::Setup;

    fn deref(&self) -> &G::Setup {
        &self.setup
    }
}

/// The tick that is being played. It dereferences to its [`Frame`]: the tick's number, every seat's
/// input, who joins or leaves, and their choices.
#[derive(Resource)]
pub struct Inputs<G: Rules> {
    pub(crate) frame: Frame<G::Input>,
    /// Whether the tick is played again. It must not change what happens to the state.
    pub pass: Pass,
}

impl<G: Rules> Deref for Inputs<G> {
    type Target = Frame<G::Input>;

    fn deref(&self) -> &Self::Target {
        &self.frame
    }
}

/// Takes events for sound and effects from the systems of [`MatchUpdate`]. Each comes out as a
/// [`MatchEvent`](crate::MatchEvent) that is new once, however often its tick is played.
#[derive(Resource)]
pub struct Cues<G: Rules>(pub(crate) Vec<G::Cue>);

impl<G: Rules> Cues<G> {
    /// Reports `cue`.
    pub fn write(&mut self, cue: G::Cue) {
        self.0.push(cue);
    }
}

/// A `Query` over the match's entities that iterates in the order of their spawning, which is the
/// same on every peer. Use it wherever one entity's turn affects another's: to spawn, to draw from
/// an `Rng`, to pick a first or a nearest one, or to add up floats.
#[derive(SystemParam)]
pub struct InOrder<'w, 's, D: QueryData + 'static, F: QueryFilter + 'static = ()> {
    query: Query<'w, 's, (&'static RollbackId, D), F>,
}

impl<'s, D: QueryData, F: QueryFilter> InOrder<'_, 's, D, F> {
    /// The read-only items, oldest entity first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = ROQueryItem<'_, 's, D>> {
        sorted(self.query.iter())
    }

    /// The items, oldest entity first.
    pub fn iter_mut(&mut self) -> impl DoubleEndedIterator<Item = D::Item<'_, 's>>
    where
        D: IterQueryData,
    {
        sorted(self.query.iter_mut())
    }

    /// The read-only item of `entity`.
    pub fn get(&self, entity: Entity) -> Result<ROQueryItem<'_, 's, D>, QueryEntityError> {
        Ok(self.query.get(entity)?.1)
    }

    /// The item of `entity`.
    pub fn get_mut(&mut self, entity: Entity) -> Result<D::Item<'_, 's>, QueryEntityError> {
        Ok(self.query.get_mut(entity)?.1)
    }
}

fn sorted<'a, T>(
    items: impl Iterator<Item = (&'a RollbackId, T)>,
) -> impl DoubleEndedIterator<Item = T> {
    let mut items: Vec<_> = items.map(|(&id, item)| (id, item)).collect();
    // The stable sort is quick on long sorted runs, which is how tables mostly are.
    items.sort_by_key(|(id, _)| *id);
    items.into_iter().map(|(_, item)| item)
}
