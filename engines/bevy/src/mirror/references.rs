//! Checks the references of a state from outside, before any of it is written to the world.

use std::any::TypeId;
use std::collections::BTreeMap;

use bevy_ecs::entity::EntityMapper;
use bevy_ecs::prelude::*;
use instep_sim::simulation::Error;

use super::Registered;
use crate::state::State;

/// Collects the ids that a decoded value points at. In damaged bytes they may not fit a `u32`.
#[derive(Default)]
pub struct Targets(Vec<u64>);

impl EntityMapper for Targets {
    fn get_mapped(&mut self, stand_in: Entity) -> Entity {
        self.0.push(stand_in.to_bits());
        stand_in
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

/// Refuses a reference to an id that has not been given out, which a later entity would take over,
/// and a cycle of parents, in which Bevy's walks of a hierarchy would never end.
pub(super) fn check(types: &[Registered], state: &State) -> Result<(), Error> {
    for (registered, (format, column)) in types.iter().zip(state.named_columns()) {
        let mut parents = BTreeMap::new();
        for (id, bytes) in column.iter() {
            for target in registered.tracker.targets(state.layout.codec, bytes)?.0 {
                let Some(target) = u32::try_from(target).ok().filter(|&it| it < state.next_id)
                else {
                    let why = format!("it points at {target}, an id that no entity has had yet");
                    return Err(format.blame(id, why));
                };
                if registered.type_id == TypeId::of::<ChildOf>() {
                    parents.insert(id, target);
                }
            }
        }
        if let Some(id) = find_cycle(parents) {
            return Err(format.blame(id, "the entity is its own ancestor"));
        }
    }
    Ok(())
}

/// An id that is its own ancestor. Each link is followed once.
fn find_cycle(mut parents: BTreeMap<u32, u32>) -> Option<u32> {
    while let Some((child, mut ancestor)) = parents.pop_first() {
        let mut path = vec![child];
        while let Some(parent) = parents.remove(&ancestor) {
            path.push(std::mem::replace(&mut ancestor, parent));
        }
        if path.contains(&ancestor) {
            return Some(ancestor);
        }
    }
    None
}
