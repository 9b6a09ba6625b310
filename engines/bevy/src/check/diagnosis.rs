//! Finds the cause of a failure by experiment: plays its match again with one thing disturbed.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::fmt;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy_ecs::component::ComponentInfo;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{ScheduleBuildSettings, SystemKey, SystemWithAccess};
use instep_replay::Replay;
use instep_replay::check::{Cause, Failure};
use instep_sim::{Digest, Tick};

use super::AddGame;
use super::rebuilt::{entities, reverse_queries};
use crate::mirror::Mirror;
use crate::{BevySimulation, Cues, MatchUpdate, RollbackId, Rules};

/// An experiment disturbs the world before each of so many last ticks of the failing match.
const DISTURBED_TICKS: u32 = 8;

/// What a game depends on that is not a part of its state.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Diagnosis {
    /// The order in which a query gives its entities.
    QueryOrder,
    /// What this system keeps from one run to the next.
    SystemState(String),
    /// This component, which is not registered.
    Unregistered(String),
    /// Something that no experiment has shown. The systems write these types, which are not registered.
    Unknown(Vec<String>),
}

impl Diagnosis {
    /// What to do about it.
    pub fn cure(&self) -> &'static str {
        match self {
            Self::QueryOrder => "use `InOrder` wherever one entity's turn affects another's",
            Self::SystemState(_) => "keep that in a registered resource or component",
            Self::Unregistered(_) => "register it with `rollback_component`",
            Self::Unknown(_) => {
                "register all that the rules read, mark each field that holds an entity with \
                 #[entities], and neither skip a field nor bypass change detection"
            }
        }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::QueryOrder => write!(f, "the order of a query, which differs between peers"),
            Self::SystemState(system) => write!(
                f,
                "the system `{system}` remembers earlier ticks, in a `Local`, a change filter or \
                 a message reader"
            ),
            Self::Unregistered(name) => write!(f, "the component `{name}` is not registered"),
            Self::Unknown(types) if types.is_empty() => write!(f, "something outside the state"),
            Self::Unknown(types) => {
                write!(f, "something outside the state, perhaps the unregistered ")?;
                write!(f, "`{}`", types.join("` or `"))
            }
        }
    }
}

/// `None` if the kit's own words say more.
pub fn diagnose<G: Rules>(game: &AddGame, failure: &Failure) -> Option<Diagnosis> {
    let shrunk = failure.shrunk.as_ref()?;
    if !matches!(shrunk.finding.cause, Cause::Snapshot | Cause::Rollback) {
        return None;
    }
    let replay = Replay::open(shrunk.replay.as_ref().ok()?).ok()?;
    let case = Case::<G> { game, replay, rules: PhantomData };
    let mut unregistered = BTreeSet::new();
    let plain = case.play(|_| (), |world| unregistered.extend(unregistered_components(world)))?;
    let differs =
        |disturb: &dyn Fn(&mut World)| case.play(|_| (), disturb).as_ref() != Some(&plain);

    // First, because taking a component away changes the order too.
    if differs(&reverse_queries) {
        return Some(Diagnosis::QueryOrder);
    }
    if let Some((_, system)) = case.new_systems().iter().find(|(key, _)| case.remembers(*key)) {
        return Some(Diagnosis::SystemState(system.name().shortname().to_string()));
    }
    let culprit = unregistered.into_iter().find(|(_, id)| differs(&|world| strip(world, *id)));
    Some(match culprit {
        Some((name, _)) => Diagnosis::Unregistered(name),
        None => Diagnosis::Unknown(case.unregistered_writes()),
    })
}

/// A failing match.
struct Case<'a, G> {
    game: &'a AddGame,
    replay: Replay,
    rules: PhantomData<G>,
}

impl<G: Rules> Case<'_, G> {
    fn new_world(&self) -> BevySimulation<G> {
        BevySimulation::new(&**self.game)
    }

    /// The hash of every tick, unless the game panics or fails.
    fn play(
        &self,
        prepare: impl Fn(&mut World),
        mut disturb: impl FnMut(&mut World),
    ) -> Option<Vec<Digest>> {
        let play = AssertUnwindSafe(|| {
            let (mut game, mut hashes) = (self.new_world(), Vec::new());
            prepare(game.world_mut());
            let mut player = self.replay.player_with(&mut game).ok()?;
            let last = player.nearest(Tick::MAX);
            while player.tick() < last {
                if last.since(player.tick()) <= DISTURBED_TICKS {
                    disturb(game.world_mut());
                }
                player.step(&mut game, &mut Vec::new()).ok()??;
                hashes.push(player.position().hash);
            }
            Some(hashes)
        });
        catch_unwind(play).ok()?
    }

    /// The systems of a tick, before any world has run them.
    fn new_systems(&self) -> Vec<(SystemKey, SystemWithAccess)> {
        let schedule = self.new_world().world_mut().resource_mut::<Schedules>().remove(MatchUpdate);
        let Some(mut schedule) = schedule else { return Vec::new() };
        let keys: Vec<_> = schedule.graph().systems.iter().map(|(key, ..)| key).collect();
        let take = |key| Some((key, replace_system(&mut schedule, key, || {})?));
        keys.into_iter().filter_map(take).collect()
    }

    /// Whether the match goes otherwise if one system is replaced with a new copy of itself.
    fn remembers(&self, key: SystemKey) -> bool {
        let prepare = |world: &mut World| Hosted::stand_in_for(world, key);
        let renew = |world: &mut World| {
            let copies = self.new_systems().into_iter().filter(|(other, _)| *other == key);
            copies.for_each(|(_, system)| Hosted::install(world, system));
        };
        self.play(prepare, |_| ()) != self.play(prepare, renew)
    }

    fn unregistered_writes(&self) -> Vec<String> {
        let (mut game, mut names) = (self.new_world(), BTreeSet::new());
        for (_, mut system) in self.new_systems() {
            let access = system.initialize(game.world_mut());
            let written =
                access.combined_access().try_writes().into_iter().flat_map(|it| it.iter());
            let written = written.filter_map(|id| game.world().components().get_info(id));
            let written = written.filter(|info| info.type_id() != Some(TypeId::of::<Cues<G>>()));
            names.extend(written.filter_map(|info| name_if_unregistered(game.world(), info)));
        }
        names.into_iter().collect()
    }
}

fn name_if_unregistered(world: &World, info: &ComponentInfo) -> Option<String> {
    let type_id = info.type_id().filter(|&type_id| type_id != TypeId::of::<RollbackId>())?;
    let is_registered = world.resource::<Mirror>().is_registered(type_id);
    (!is_registered).then(|| info.name().shortname().to_string())
}

/// The unregistered components on the match's entities.
fn unregistered_components(world: &World) -> Vec<(String, TypeId)> {
    let infos = entities(world).into_iter().flat_map(|it| world.inspect_entity(it)).flatten();
    infos.filter_map(|info| name_if_unregistered(world, info).zip(info.type_id())).collect()
}

fn strip(world: &mut World, type_id: TypeId) {
    let Some(id) = world.components().get_id(type_id) else { return };
    for entity in entities(world) {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.remove_by_id(id);
        }
    }
}

/// The copy of a system that a stand-in runs.
#[derive(Resource)]
struct Hosted(SystemWithAccess);

impl Hosted {
    fn install(world: &mut World, mut system: SystemWithAccess) {
        system.initialize(world);
        world.insert_resource(Self(system));
    }

    /// Puts a stand-in in the place of a system, which can then be exchanged between two ticks.
    /// Bevy lets nobody replace a system once its schedule has run.
    fn stand_in_for(world: &mut World, key: SystemKey) {
        let run = |world: &mut World| {
            world.resource_scope(|world, mut hosted: Mut<'_, Self>| _ = hosted.0.run((), world));
        };
        let original = world.schedule_scope(MatchUpdate, |_, schedule| {
            // An exclusive system conflicts with every other.
            schedule.set_build_settings(ScheduleBuildSettings::default());
            replace_system(schedule, key, run)
        });
        original.into_iter().for_each(|system| Self::install(world, system));
    }
}

fn replace_system<M>(
    schedule: &mut Schedule,
    key: SystemKey,
    new: impl IntoSystem<(), (), M>,
) -> Option<SystemWithAccess> {
    let new = SystemWithAccess::new(Box::new(IntoSystem::into_system(new)));
    Some(std::mem::replace(schedule.graph_mut().systems.get_mut(key)?, new))
}
