//! How each sort of component is read from an entity and written back to it.

use std::marker::PhantomData;

use bevy_ecs::component::ComponentMutability;
use bevy_ecs::entity::{EntityHashMap, EntityMapper, MapEntities};
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::{Relationship, RelationshipHookMode, RelationshipSourceCollection};
use instep_sim::Data;
use instep_sim::simulation::Error;

use super::ids::Ids;
use crate::state::Kind;

/// A component, and the value that stands for it in the state.
pub trait Form: Send + Sync + 'static {
    type Live: Component;
    type Stored: Data;
    const KIND: Kind = Kind::Component;

    /// `None` if it counts as absent.
    fn read(live: &Self::Live, ids: &Ids) -> Option<Self::Stored>;

    fn map(stored: &mut Self::Stored, mapper: &mut impl EntityMapper);

    /// Refuses a value that Bevy would panic on.
    fn validate(_stored: &Self::Stored, _world: &World) -> Result<(), Error> {
        Ok(())
    }

    /// Says whether the world may hold something else than was written, as it may after a hook.
    fn write(entity: EntityWorldMut<'_>, stored: Self::Stored) -> bool;

    fn erase(mut entity: EntityWorldMut<'_>) {
        entity.remove::<Self::Live>();
    }
}

/// A component that is stored as it is.
pub struct Plain<C>(PhantomData<C>);

impl<C: Component + Data + Clone> Form for Plain<C> {
    type Live = C;
    type Stored = C;

    fn read(live: &C, _: &Ids) -> Option<C> {
        Some(live.clone())
    }

    fn map(stored: &mut C, mapper: &mut impl EntityMapper) {
        C::map_entities(stored, mapper);
    }

    #[allow(unsafe_code, reason = "Bevy has no safe way to ask if a generic component is mutable")]
    fn write(mut entity: EntityWorldMut<'_>, stored: C) -> bool {
        if C::Mutability::MUTABLE
            // SAFETY: `C` is mutable.
            && let Some(mut live) = unsafe { entity.get_mut_assume_mutable::<C>() }
        {
            *live = stored;
            return false;
        }
        entity.insert(stored);
        true
    }
}

/// A component that is only there or not, and has no serde derives.
pub struct Marker<C>(PhantomData<C>);

impl<C: Component + Default> Form for Marker<C> {
    type Live = C;
    type Stored = ();

    fn read(_: &C, _: &Ids) -> Option<()> {
        Some(())
    }

    fn map((): &mut (), _: &mut impl EntityMapper) {}

    fn write(mut entity: EntityWorldMut<'_>, (): ()) -> bool {
        entity.insert(C::default());
        true
    }
}

/// The side of a relationship that points, such as `ChildOf`.
pub struct Related<R>(PhantomData<R>);

impl<R: Relationship + Data + Clone> Form for Related<R> {
    type Live = R;
    type Stored = R;

    fn read(live: &R, _: &Ids) -> Option<R> {
        Some(live.clone())
    }

    fn map(stored: &mut R, mapper: &mut impl EntityMapper) {
        stored.set_risky(mapper.get_mapped(stored.get()));
    }

    fn validate(stored: &R, world: &World) -> Result<(), Error> {
        let exists = world.entities().contains_spawned(stored.get());
        exists.then_some(()).ok_or_else(|| "it relates to an entity that does not exist".into())
    }

    fn write(mut entity: EntityWorldMut<'_>, stored: R) -> bool {
        // Bevy's hooks would move the entity to the end of its siblings.
        let stays = entity.get::<R>().is_some_and(|live| live.get() == stored.get());
        let mode = if stays { RelationshipHookMode::Skip } else { RelationshipHookMode::Run };
        entity.insert_with_relationship_hook_mode(stored, mode);
        true
    }
}

/// The side that is pointed at, such as `Children`. Bevy keeps its members, so only their order is
/// restored. Members from outside the match, such as sprites, are left out.
pub struct Sources<T>(PhantomData<T>);

impl<T: RelationshipTarget> Form for Sources<T> {
    type Live = T;
    type Stored = Vec<Entity>;
    const KIND: Kind = Kind::Sources;

    fn read(live: &T, ids: &Ids) -> Option<Vec<Entity>> {
        let sources: Vec<_> = live.iter().filter(|&source| ids.id(source).is_some()).collect();
        (!sources.is_empty()).then_some(sources)
    }

    fn map(stored: &mut Vec<Entity>, mapper: &mut impl EntityMapper) {
        stored.map_entities(mapper);
    }

    /// Says whether the members differ from `stored`.
    fn write(mut entity: EntityWorldMut<'_>, stored: Vec<Entity>) -> bool {
        if let Some(mut live) = entity.get_mut::<T>() {
            let places: EntityHashMap<usize> = stored.iter().zip(0..).collect();
            let mut sources: Vec<_> = live.iter().collect();
            sources.sort_by_key(|source| places.get(source).copied().unwrap_or(usize::MAX));
            live.collection_mut_risky().clear();
            live.collection_mut_risky().extend_from_iter(sources);
        }
        entity.get::<T>().and_then(|live| Self::read(live, entity.resource())) != Some(stored)
    }

    fn erase(mut entity: EntityWorldMut<'_>) {
        // So that the next capture finds any members that remain.
        entity.get_mut::<T>().into_iter().for_each(|mut live| live.set_changed());
    }
}
