//! A world that keeps as little as it can when it takes a state from bytes.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use instep_sim::inspect::Value;
use instep_sim::simulation::{Error, InputRules, Part, Snapshot, Terms};
use instep_sim::{Digest, Identity, RawFrame, Simulation, Start, Step};

use crate::{BevySimulation, RollbackId, Rules};

/// The match's entities, oldest first.
pub fn entities(world: &World) -> Vec<Entity> {
    let all = world.iter_entities().filter_map(|it| Some((*it.get::<RollbackId>()?, it.id())));
    let mut all: Vec<_> = all.collect();
    all.sort();
    all.into_iter().map(|(_, entity)| entity).collect()
}

/// Moves an entity to another table.
#[derive(Component)]
struct Moved;

/// Makes queries give the newest entity first, and changes nothing else.
pub fn reverse_queries(world: &mut World) {
    for entity in entities(world).into_iter().rev() {
        world.entity_mut(entity).remove::<Moved>().insert(Moved);
    }
}

/// A real `import` touches only what differs, which would hide most faults from the check. This
/// one is the worst case of a late join: every entity is new, and in an unusual order.
pub struct Rebuilt<G>(pub BevySimulation<G>);

impl<G: Rules> Simulation for Rebuilt<G> {
    fn import(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let emptied = self.0.mirror().last_state().without_entities();
        self.0.restore(&emptied)?;
        self.0.import(bytes)?;
        reverse_queries(self.0.world_mut());
        Ok(())
    }

    fn identity(&self) -> Identity {
        self.0.identity()
    }

    fn start(&mut self, setup: &[u8], start: &Start) -> Result<Terms, Error> {
        self.0.start(setup, start)
    }

    fn step(&mut self, frame: &RawFrame, step: &mut Step<'_>) {
        self.0.step(frame, step);
    }

    fn export(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        self.0.export(out)
    }

    fn outcome(&self) -> Option<String> {
        self.0.outcome()
    }

    fn may_pause(&self) -> bool {
        self.0.may_pause()
    }

    fn hash(&mut self) -> Result<Option<Digest>, Error> {
        self.0.hash()
    }

    fn save(&mut self, spare: Option<Box<dyn Snapshot>>) -> Result<Box<dyn Snapshot>, Error> {
        self.0.save(spare)
    }

    fn load(&mut self, snapshot: &dyn Snapshot) -> Result<(), Error> {
        self.0.load(snapshot)
    }

    fn input_rules(&self) -> Arc<dyn InputRules> {
        self.0.input_rules()
    }

    fn describe(&self, part: Part, bytes: &[u8]) -> Option<Value> {
        self.0.describe(part, bytes)
    }

    fn to_named(&self, part: Part, bytes: &[u8]) -> Option<Vec<u8>> {
        self.0.to_named(part, bytes)
    }

    fn parse_named(&self, part: Part, cbor: &[u8]) -> Result<Vec<u8>, Error> {
        self.0.parse_named(part, cbor)
    }
}
