//! Keeps a [`State`] in step with a Bevy world, in both directions.
//!
//! After each tick, the values that Bevy marks as changed are encoded into the state. To go to
//! another state, only the values in which the two differ are written to the world.

mod forms;
mod ids;
mod references;
mod trackers;

use std::any::TypeId;
use std::collections::HashSet;
use std::marker::PhantomData;
use std::sync::Arc;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
pub use forms::{Form, Marker, Plain, Related, Sources};
pub use ids::RollbackId;
use ids::{Ids, living};
use instep_sim::Data;
use instep_sim::encoding::Codec;
use instep_sim::simulation::Error;
use trackers::{Capture, ComponentTracker, Links, ResourceTracker, Tracker, Written};

use crate::state::{Edits, FIRST_ID, Format, Kind, State};

/// How often a restore undoes what hooks and observers have done in answer to it.
const MOST_PASSES: usize = 8;

struct Registered {
    type_id: TypeId,
    tracker: Box<dyn Tracker>,
    links: Links,
}

#[derive(Resource)]
pub struct Mirror {
    /// One for each column of the state.
    types: Vec<Registered>,
    state: State,
    /// Why the state does not match the world, if a value could not be encoded.
    fault: Option<Error>,
    /// The registered resources as they were before the first match.
    pristine: Option<State>,
    captured: Tick,
    edits: Edits,
}

impl FromWorld for Mirror {
    fn from_world(world: &mut World) -> Self {
        world.get_resource_or_init::<Ids>().next = FIRST_ID;
        Self {
            types: Vec::new(),
            state: State::empty(Arc::default()),
            fault: None,
            pristine: None,
            captured: Tick::new(0),
            edits: Edits::default(),
        }
    }
}

impl Mirror {
    /// Lends out the world's mirror together with the world.
    pub fn scope<T>(world: &mut World, work: impl FnOnce(&mut Self, &mut World) -> T) -> T {
        world.init_resource::<Self>();
        world.resource_scope(|world, mut mirror: Mut<'_, Self>| work(&mut mirror, world))
    }

    pub fn set_codec(&mut self, codec: Codec) {
        Arc::make_mut(&mut self.state.layout).codec = codec;
    }

    pub fn add_component<F: Form>(&mut self, world: &mut World) {
        let format = Format::of::<F::Live, F::Stored>(F::KIND);
        self.add(TypeId::of::<F::Live>(), format, || Box::new(ComponentTracker::<F>::new(world)));
    }

    pub fn add_resource<R: Resource<Mutability = Mutable> + Data>(&mut self) {
        let format = Format::of::<R, R>(Kind::Resource);
        self.add(TypeId::of::<R>(), format, || Box::new(ResourceTracker::<R>(PhantomData)));
    }

    fn add(&mut self, type_id: TypeId, format: Format, track: impl FnOnce() -> Box<dyn Tracker>) {
        if self.is_registered(type_id) {
            return;
        }
        let name = &format.name;
        assert!(self.pristine.is_none(), "`{name}` must be registered before the first match");
        let Err(index) = self.state.layout.find(name) else {
            panic!("two registered types are called `{name}`; rename one of them");
        };
        self.types.insert(index, Registered { type_id, tracker: track(), links: Links::default() });
        Arc::make_mut(&mut self.state.layout).formats.insert(index, format);
        self.state.columns.insert(index, Default::default());
    }

    pub fn is_registered(&self, type_id: TypeId) -> bool {
        self.types.iter().any(|registered| registered.type_id == type_id)
    }

    /// The world's state as of the last capture, whether or not all of it could be encoded.
    pub fn last_state(&self) -> &State {
        &self.state
    }

    /// The world's state as of the last capture.
    pub fn state(&self) -> Result<&State, Error> {
        self.fault.clone().map_or(Ok(&self.state), Err)
    }

    /// Refuses a state from outside whose references no match could have made.
    pub fn check_references(&self, state: &State) -> Result<(), Error> {
        references::check(&self.types, state)
    }

    /// Runs code of the match, whose new entities join it. A [capture](Self::capture) must follow.
    pub fn run<T>(world: &mut World, code: impl FnOnce(&mut World) -> T) -> T {
        let since = world.increment_change_tick();
        world.resource_mut::<Ids>().open_since = Some(since);
        let result = code(world);
        world.flush();
        world.resource_mut::<Ids>().open_since = None;
        result
    }

    /// Takes the world back to before its first match.
    pub fn reset(&mut self, world: &mut World) -> Result<(), Error> {
        self.capture(world);
        let pristine = match &self.pristine {
            Some(pristine) => pristine.clone(),
            None => self.pristine.insert(self.state()?.clone()).clone(),
        };
        self.restore(world, &pristine)
    }

    /// Brings the state up to date with the world.
    pub fn capture(&mut self, world: &mut World) {
        let Self { types, state, edits, .. } = self;
        let since = std::mem::replace(&mut self.captured, world.increment_change_tick());
        for id in std::mem::take(&mut world.resource_mut::<Ids>().touched) {
            match living(world, id) {
                Some(_) => edits.set(id, |_| ()),
                None => edits.remove(id),
            }
        }
        state.entities.apply(edits);
        state.next_id = world.resource::<Ids>().next;
        if std::mem::take(&mut world.resource_mut::<Ids>().ran_out) {
            self.fault.get_or_insert("the match has no id left for a new entity".into());
        }
        for (index, Registered { tracker, links, .. }) in types.iter_mut().enumerate() {
            let mut capture =
                Capture { codec: state.layout.codec, since, edits, links, fault: None };
            tracker.capture(world, &mut capture);
            if let Some((id, why)) = capture.fault {
                self.fault.get_or_insert(state.layout.formats[index].blame(id, why));
            }
            state.columns[index].apply(edits);
        }
        if world.resource::<Ids>().needs_sweep() {
            let targets = types.iter().flat_map(|it| it.links.0.values().flatten().copied());
            let keep = state.entities.iter().map(|(id, _)| id).chain(targets).collect();
            world.resource_mut::<Ids>().sweep(&keep);
        }
    }

    /// Makes the world hold `target`. Whatever hooks, observers and required components add to
    /// the state on the way is taken out again.
    pub fn restore(&mut self, world: &mut World, target: &State) -> Result<(), Error> {
        for _ in 0..MOST_PASSES {
            // What hooks spawn must not get an id that is in use, on either side.
            world.resource_mut::<Ids>().next = self.state.next_id.max(target.next_id);
            let written = Self::run(world, |world| self.write_differences(world, target));
            // After a refusal the world is half written, and the state must know how far.
            let has_effects = written.inspect_err(|_| self.capture(world))?;
            (self.state, self.fault) = (target.clone(), None);
            if has_effects {
                self.capture(world);
            }
            if !has_effects || self.state()?.holds_the_same(target) {
                self.state.next_id = target.next_id;
                world.resource_mut::<Ids>().next = target.next_id;
                return Ok(());
            }
        }
        let difference = self.state.first_difference(target).map(|it| format!(" ({it})"));
        Err(Error::new(format_args!(
            "the world does not keep a state that is put into it{}: a hook or an observer changes \
             it each time, the two sides of a relationship disagree, or a value does not come back \
             from its bytes, as a HashMap does not",
            difference.unwrap_or_default()
        )))
    }

    /// Says whether the world may hold something else than was written, as it may after a hook.
    fn write_differences(&mut self, world: &mut World, target: &State) -> Result<bool, Error> {
        let ids = self.state.entities.differences(&target.entities);
        let (missing, surplus): (HashSet<u32>, HashSet<u32>) =
            ids.iter().partition(|&&id| target.has_entity(id));
        for &id in ids.iter().filter(|id| missing.contains(id)) {
            let entity = world.spawn(RollbackId(id)).id();
            world.resource_mut::<Ids>().add(id, entity);
        }
        let mut has_effects = !ids.is_empty();
        has_effects |= self.write_columns(world, target, Kind::Resource, &missing)?;
        has_effects |= self.write_columns(world, target, Kind::Component, &missing)?;
        // Only now, when no entity that stays is the child of one that goes.
        for &id in ids.iter().filter(|id| surplus.contains(id)) {
            living(world, id).map(|entity| world.despawn(entity));
        }
        Ok(self.write_columns(world, target, Kind::Sources, &missing)? | has_effects)
    }

    fn write_columns(
        &mut self,
        world: &mut World,
        target: &State,
        kind: Kind,
        respawned: &HashSet<u32>,
    ) -> Result<bool, Error> {
        let mut any_effects = false;
        let columns = self.types.iter_mut().zip(&self.state.columns).zip(target.named_columns());
        for ((Registered { tracker, links, .. }, current), (format, wanted)) in columns {
            if format.kind != kind {
                continue;
            }
            let mut ids = current.differences(wanted);
            if !respawned.is_empty() {
                // A respawned entity is a new `Entity`, so even an unchanged reference is stale.
                let stale =
                    links.0.iter().filter(|it| it.1.iter().any(|id| respawned.contains(id)));
                ids.extend(stale.map(|(id, _)| id));
            }
            for id in ids {
                let written = match wanted.get(id) {
                    Some(bytes) => tracker.write(world, id, target.layout.codec, bytes),
                    None => {
                        // An entity that goes keeps its components for the observers of its despawn.
                        if kind == Kind::Resource || target.has_entity(id) {
                            tracker.erase(world, id);
                        }
                        Ok(Written { targets: Vec::new(), has_effects: true })
                    }
                };
                let Written { targets, has_effects } =
                    written.map_err(|why| format.blame(id, why))?;
                links.set(id, targets);
                any_effects |= has_effects;
            }
        }
        Ok(any_effects)
    }
}
