//! Which entities are in the match, and the ids by which all peers know them.

use std::any::TypeId;
use std::collections::{HashMap, HashSet};
use std::fmt;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::entity::{Entities, EntityHashMap, EntityMapper};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemChangeTick;
use bevy_ecs::world::DeferredWorld;

use crate::state::{FIRST_ID, ID_LIMIT};

/// Marks an entity of the match. Unlike an `Entity`, it is the same on every peer and after a
/// rollback. Ids rise in the order of spawning, and a desync names an entity by its id.
///
/// The plugin adds it to every entity that [`MatchStart`](crate::MatchStart) or
/// [`MatchUpdate`](crate::MatchUpdate) spawns with a component that the game has registered.
/// `ChildOf`, `Children` and `Disabled` do not count.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[component(immutable, clone_behavior = Ignore, on_remove = note_removal)]
pub struct RollbackId(pub(super) u32);

impl RollbackId {
    /// Its number.
    pub fn get(self) -> u32 {
        self.0
    }
}

impl fmt::Display for RollbackId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn note_removal(mut world: DeferredWorld<'_>, HookContext { entity, .. }: HookContext) {
    let Some(&id) = world.get::<RollbackId>(entity) else { return };
    world.get_resource_mut::<Ids>().into_iter().for_each(|mut ids| ids.touched.push(id.0));
    // Only a despawn takes an entity out of the match; `clear` and `retain` do not.
    world.commands().entity(entity).try_insert(id);
}

/// The two-way map of entities and ids. It keeps despawned entities for as long as a value points
/// at them, since such a reference must encode alike on every peer too.
#[derive(Resource, Default)]
pub struct Ids {
    by_entity: EntityHashMap<u32>,
    by_id: HashMap<u32, Entity>,
    pub next: u32,
    /// Whether an entity has found no id left since the last capture.
    pub ran_out: bool,
    /// While the match's code runs: entities that are spawned after this tick join the match.
    pub open_since: Option<Tick>,
    /// The ids that were spawned or despawned since the last capture.
    pub touched: Vec<u32>,
    /// How many entries the last sweep left.
    swept_to: usize,
}

impl Ids {
    pub fn id(&self, entity: Entity) -> Option<u32> {
        self.by_entity.get(&entity).copied()
    }

    pub fn entity(&self, id: u32) -> Option<Entity> {
        self.by_id.get(&id).copied()
    }

    /// Notes that `entity` has been spawned as `id`.
    pub fn add(&mut self, id: u32, entity: Entity) {
        self.bind(id, entity);
        self.touched.push(id);
    }

    fn bind(&mut self, id: u32, entity: Entity) {
        if let Some(former) = self.by_id.insert(id, entity) {
            self.by_entity.remove(&former);
        }
        self.by_entity.insert(entity, id);
    }

    /// Whether the code of the match that is running `now` has made an entity `spawned` then.
    fn is_new(&self, spawned: Tick, now: Tick) -> bool {
        self.open_since.is_some_and(|since| spawned.is_newer_than(since, now))
    }

    /// Whether the map has grown enough since the last sweep to pay for another.
    pub fn needs_sweep(&self) -> bool {
        self.by_id.len() > 2 * self.swept_to + 256
    }

    pub fn sweep(&mut self, keep: &HashSet<u32>) {
        self.by_id.retain(|id, _| keep.contains(id));
        self.by_entity.retain(|_, id| keep.contains(id));
        self.swept_to = self.by_id.len();
    }
}

/// The entity of `id`, if it is alive.
pub fn living(world: &World, id: u32) -> Option<Entity> {
    world.resource::<Ids>().entity(id).filter(|&entity| world.entities().contains_spawned(entity))
}

/// Whether a registered `C` takes a new entity into the match. Those that the plugin registers do
/// not: an observer may give them to a sprite in the middle of a tick, on some peers only.
pub fn admits<C: Component>() -> bool {
    let built_in = [TypeId::of::<ChildOf>(), TypeId::of::<Children>(), TypeId::of::<Disabled>()];
    !built_in.contains(&TypeId::of::<C>())
}

/// Takes an entity into the match as it gets a registered component, if the match has spawned it.
pub fn adopt<C: Component>(
    added: On<Add, C>,
    mut ids: ResMut<Ids>,
    entities: &Entities,
    ticks: SystemChangeTick,
    mut commands: Commands,
) {
    let (entity, id) = (added.entity, ids.next);
    let spawned = entities.entity_get_spawn_or_despawn_tick(entity);
    let is_new = spawned.is_some_and(|spawned| ids.is_new(spawned, ticks.this_run()));
    if !is_new || ids.id(entity).is_some() {
        return;
    }
    if id < ID_LIMIT {
        ids.next = id + 1;
        ids.add(id, entity);
        commands.entity(entity).try_insert(RollbackId(id));
    } else {
        ids.ran_out = true;
    }
}

/// Turns entities into stand-ins whose bits are their ids, before a value is encoded.
pub struct ToIds<'a> {
    pub ids: &'a Ids,
    /// The ids that the value points at.
    pub targets: Vec<u32>,
    /// The entities that it points at and that have no id.
    pub strangers: Vec<Entity>,
}

impl EntityMapper for ToIds<'_> {
    fn get_mapped(&mut self, entity: Entity) -> Entity {
        let Some(id) = self.ids.id(entity) else {
            self.strangers.push(entity);
            return Entity::PLACEHOLDER;
        };
        self.targets.push(id);
        Entity::from_bits(id.into())
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

/// The reverse of [`ToIds`], after a value is decoded.
pub struct ToEntities<'a> {
    pub world: &'a mut World,
    /// The ids that the value points at.
    pub targets: Vec<u32>,
}

impl EntityMapper for ToEntities<'_> {
    fn get_mapped(&mut self, stand_in: Entity) -> Entity {
        let Ok(id @ FIRST_ID..) = u32::try_from(stand_in.to_bits()) else {
            return Entity::PLACEHOLDER;
        };
        self.targets.push(id);
        self.world.resource::<Ids>().entity(id).unwrap_or_else(|| {
            // It was despawned before this world heard of it, so any despawned entity will do.
            let entity = self.world.spawn_empty().id();
            self.world.despawn(entity);
            self.world.resource_mut::<Ids>().bind(id, entity);
            entity
        })
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entity_is_new_only_if_this_run_has_spawned_it() {
        for since in [5, u32::MAX] {
            let at = |offset| Tick::new(since.wrapping_add(offset));
            let ids = Ids { open_since: Some(at(0)), ..Ids::default() };
            assert!(ids.is_new(at(1), at(9)) && ids.is_new(at(9), at(9)));
            // Bevy lets a tick grow older than 2^31.
            for age in [0, 1, 3_000_000_000u32] {
                assert!(!ids.is_new(at(age.wrapping_neg()), at(9)), "{age} before {since}");
            }
        }
    }
}
