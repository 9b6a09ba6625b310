//! Follows one registered type: encodes what has changed, and writes values back.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::Mutable;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::prelude::*;
use instep_sim::Data;
use instep_sim::encoding::Codec;
use instep_sim::simulation::Error;

use super::forms::Form;
use super::ids::{Ids, RollbackId, ToEntities, ToIds, admits, adopt, living};
use super::references::Targets;
use crate::state::{Edits, RESOURCE};

/// For each value of a column that points at entities, their ids.
#[derive(Default)]
pub struct Links(pub BTreeMap<u32, Vec<u32>>);

impl Links {
    #[inline]
    pub fn set(&mut self, id: u32, targets: Vec<u32>) {
        if !targets.is_empty() {
            self.0.insert(id, targets);
        } else if !self.0.is_empty() {
            self.0.remove(&id);
        }
    }
}

/// Where a tracker puts what it finds.
pub struct Capture<'a> {
    pub codec: Codec,
    /// The tick of Bevy's change detection at the last capture.
    pub since: Tick,
    pub edits: &'a mut Edits,
    pub links: &'a mut Links,
    /// The first value that cannot be encoded.
    pub fault: Option<(u32, Error)>,
}

impl Capture<'_> {
    /// Takes a `value` whose entities `mapped` has turned into ids.
    #[inline]
    fn set(&mut self, id: u32, value: &impl Data, mapped: ToIds<'_>) {
        if let Err(why) = self.edits.set(id, |out| self.codec.encode_into(value, out)) {
            self.refuse(id, why.into());
        }
        self.links.set(id, mapped.targets);
    }

    fn remove(&mut self, id: u32) {
        self.edits.remove(id);
        self.links.set(id, Vec::new());
    }

    #[inline]
    fn refuse_living(&mut self, id: u32, strangers: &[Entity], world: &World) {
        if strangers.iter().any(|&entity| world.entities().contains_spawned(entity)) {
            let why = "it points at an entity that is not in the match; spawn that one in \
                       `MatchStart` or `MatchUpdate`, with a component that the game registers";
            self.refuse(id, why.into());
        }
    }

    #[cold]
    fn refuse(&mut self, id: u32, why: Error) {
        self.fault.get_or_insert((id, why));
    }
}

/// What writing a value has led to.
#[derive(Default)]
pub struct Written {
    /// The ids that it points at.
    pub targets: Vec<u32>,
    /// Whether the world may hold something else than was written, as it may after a hook has run.
    pub has_effects: bool,
}

pub trait Tracker: Send + Sync {
    /// Reports the values that have changed or gone since the last capture.
    fn capture(&mut self, world: &mut World, capture: &mut Capture<'_>);

    fn write(
        &self,
        world: &mut World,
        id: u32,
        codec: Codec,
        bytes: &[u8],
    ) -> Result<Written, Error>;

    fn erase(&self, world: &mut World, id: u32);

    /// What an encoded value points at.
    fn targets(&self, codec: Codec, bytes: &[u8]) -> Result<Targets, Error>;
}

/// The ids of the entities that have lost a `C` since the last capture.
#[derive(Resource)]
struct Lost<C: Component>(Vec<u32>, PhantomData<C>);

fn note_loss<C: Component>(removed: On<Remove, C>, ids: Res<Ids>, mut lost: ResMut<Lost<C>>) {
    lost.0.extend(ids.id(removed.entity));
}

type Changes<C> = QueryState<(&'static RollbackId, &'static C), Changed<C>>;

pub struct ComponentTracker<F: Form>(Changes<F::Live>);

impl<F: Form> ComponentTracker<F> {
    pub fn new(world: &mut World) -> Self {
        world.insert_resource(Lost::<F::Live>(Vec::new(), PhantomData));
        if admits::<F::Live>() {
            world.add_observer(adopt::<F::Live>);
        }
        world.add_observer(note_loss::<F::Live>);
        // Disabled entities are a part of the state too.
        let filters = world.remove_resource::<DefaultQueryFilters>();
        let changes = world.query_filtered();
        filters.into_iter().for_each(|filters| world.insert_resource(filters));
        Self(changes)
    }
}

impl<F: Form> Tracker for ComponentTracker<F> {
    fn capture(&mut self, world: &mut World, capture: &mut Capture<'_>) {
        // A component that has come back since counts as changed, and is set again below.
        world.resource_mut::<Lost<F::Live>>().0.drain(..).for_each(|id| capture.remove(id));
        world.last_change_tick_scope(capture.since, |world| {
            let ids = world.resource::<Ids>();
            self.0.iter(world).for_each(|(&RollbackId(id), live)| {
                let Some(mut stored) = F::read(live, ids) else { return capture.remove(id) };
                let mut mapper = ToIds { ids, targets: Vec::new(), strangers: Vec::new() };
                F::map(&mut stored, &mut mapper);
                capture.refuse_living(id, &mapper.strangers, world);
                capture.set(id, &stored, mapper);
            });
        });
    }

    fn write(
        &self,
        world: &mut World,
        id: u32,
        codec: Codec,
        bytes: &[u8],
    ) -> Result<Written, Error> {
        let mut stored = codec.decode(bytes)?;
        let mut mapper = ToEntities { world, targets: Vec::new() };
        F::map(&mut stored, &mut mapper);
        let ToEntities { world, targets } = mapper;
        F::validate(&stored, world)?;
        let entity = living(world, id);
        let has_effects = entity.is_none_or(|entity| F::write(world.entity_mut(entity), stored));
        if has_effects && entity.is_some_and(|entity| world.get::<F::Live>(entity).is_none()) {
            // The value has not arrived, and no change tick would tell the next capture so.
            world.resource_mut::<Lost<F::Live>>().0.push(id);
        }
        Ok(Written { targets, has_effects })
    }

    fn erase(&self, world: &mut World, id: u32) {
        if let Some(entity) = living(world, id) {
            F::erase(world.entity_mut(entity));
        }
    }

    fn targets(&self, codec: Codec, bytes: &[u8]) -> Result<Targets, Error> {
        let mut targets = Targets::default();
        F::map(&mut codec.decode(bytes)?, &mut targets);
        Ok(targets)
    }
}

pub struct ResourceTracker<R>(pub PhantomData<R>);

impl<R: Resource<Mutability = Mutable> + Data> Tracker for ResourceTracker<R> {
    fn capture(&mut self, world: &mut World, capture: &mut Capture<'_>) {
        let now = world.change_tick();
        match world.get_resource_change_ticks::<R>() {
            None => return capture.remove(RESOURCE),
            Some(ticks) if !ticks.is_changed(capture.since, now) => return,
            Some(_) => {}
        }
        // A resource may be large or not `Clone`, so its entities are mapped in place and back.
        let ids = std::mem::take(&mut *world.resource_mut::<Ids>());
        let mut live = world.resource_mut::<R>();
        let live = live.bypass_change_detection();
        let mut mapper = ToIds { ids: &ids, targets: Vec::new(), strangers: Vec::new() };
        R::map_entities(live, &mut mapper);
        let strangers = std::mem::take(&mut mapper.strangers);
        let pair = |&id: &u32| Some((Entity::from_bits(id.into()), ids.entity(id)?));
        let mut back: EntityHashMap<_> = mapper.targets.iter().filter_map(pair).collect();
        capture.set(RESOURCE, &*live, mapper);
        R::map_entities(live, &mut back);
        capture.refuse_living(RESOURCE, &strangers, world);
        *world.resource_mut::<Ids>() = ids;
    }

    fn write(
        &self,
        world: &mut World,
        _: u32,
        codec: Codec,
        bytes: &[u8],
    ) -> Result<Written, Error> {
        let mut value: R = codec.decode(bytes)?;
        let mut mapper = ToEntities { world, targets: Vec::new() };
        R::map_entities(&mut value, &mut mapper);
        let ToEntities { world, targets } = mapper;
        let has_effects = !world.contains_resource::<R>();
        match world.get_resource_mut::<R>() {
            Some(mut live) => *live = value,
            None => world.insert_resource(value),
        }
        Ok(Written { targets, has_effects })
    }

    fn erase(&self, world: &mut World, _: u32) {
        world.remove_resource::<R>();
    }

    fn targets(&self, codec: Codec, bytes: &[u8]) -> Result<Targets, Error> {
        let mut targets = Targets::default();
        R::map_entities(&mut codec.decode(bytes)?, &mut targets);
        Ok(targets)
    }
}
