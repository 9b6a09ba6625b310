//! The plugin, and the calls that register a game's types.

use std::marker::PhantomData;

use bevy_app::prelude::*;
use bevy_ecs::component::Mutable;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::Relationship;
use bevy_ecs::schedule::{LogLevel, ScheduleBuildSettings, ScheduleLabel, SingleThreadedExecutor};
use instep_sim::Data;

use crate::interpolate::{LastStep, Remember, remember};
use crate::mirror::{Marker, Mirror, Plain, Related, Sources};
use crate::rules::Stateless;
use crate::{
    Cues, Lobby, MatchClosed, MatchEvent, MatchStart, MatchUpdate, Progress, Rules, online,
    playback,
};

/// Plays matches and replays of the game `G` in this app. An app has one such game.
pub struct InstepPlugin<G>(PhantomData<G>);

impl<G> Default for InstepPlugin<G> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

/// Plays the ticks that are due. It runs where Bevy's fixed ticks do: after `PreUpdate`, which is
/// the place to give inputs, and before `Update`, which is the place to draw.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct InstepSystems;

impl<G: Rules> Plugin for InstepPlugin<G> {
    fn build(&self, app: &mut App) {
        assert!(!app.world().contains_resource::<Lobby>(), "an app can have one `InstepPlugin`");
        Mirror::scope(app.world_mut(), |mirror, world| {
            mirror.set_codec(Stateless::<G>::CODEC);
            mirror.add_component::<Marker<Disabled>>(world);
        });
        for label in [MatchStart.intern(), MatchUpdate.intern(), Remember.intern()] {
            app.edit_schedule(label, |schedule| {
                // Systems whose order matters must be given one, or peers could differ in it.
                let ambiguity_detection = LogLevel::Error;
                let settings = ScheduleBuildSettings { ambiguity_detection, ..Default::default() };
                schedule.set_build_settings(settings).set_executor(SingleThreadedExecutor::new());
            });
        }
        let advance = (online::advance::<G>, playback::advance::<G>).chain().in_set(InstepSystems);
        app.rollback_relationship::<ChildOf>()
            .insert_resource(Cues::<G>(Vec::new()))
            .init_resource::<Lobby>()
            .init_resource::<Progress>()
            .init_resource::<LastStep>()
            .add_message::<MatchEvent<G>>()
            .add_message::<MatchClosed>()
            .add_systems(RunFixedMainLoop, advance.in_set(RunFixedMainLoopSystems::FixedMainLoop))
            .add_systems(Last, online::close::<G>.run_if(on_message::<AppExit>));
    }
}

/// Registers the types that make up a match's state. Each is then rolled back, hashed, sent to late
/// joiners, saved and compared. Mark the fields that hold entities with Bevy's `#[entities]`.
///
/// # Panics
///
/// If a match has been started already, or if another registered type has the same name.
pub trait RollbackApp {
    /// Registers a component.
    fn rollback_component<C: Component + Data + Clone>(&mut self) -> &mut Self;

    /// Registers a resource.
    fn rollback_resource<R: Resource<Mutability = Mutable> + Data>(&mut self) -> &mut Self;

    /// Registers both sides of a relationship, with the order of its sources.
    /// `ChildOf` is registered already.
    fn rollback_relationship<R: Relationship + Data + Clone>(&mut self) -> &mut Self;

    /// Keeps each value of `C` for one more tick, for [`Interpolated`](crate::Interpolated).
    fn interpolate<C: Component + Clone>(&mut self) -> &mut Self;
}

impl RollbackApp for App {
    fn rollback_component<C: Component + Data + Clone>(&mut self) -> &mut Self {
        assert!(
            C::relationship_accessor().is_none(),
            "`{}` is a side of a relationship; register it with `rollback_relationship`",
            std::any::type_name::<C>()
        );
        Mirror::scope(self.world_mut(), Mirror::add_component::<Plain<C>>);
        self
    }

    fn rollback_resource<R: Resource<Mutability = Mutable> + Data>(&mut self) -> &mut Self {
        Mirror::scope(self.world_mut(), |mirror, _| mirror.add_resource::<R>());
        self
    }

    fn rollback_relationship<R: Relationship + Data + Clone>(&mut self) -> &mut Self {
        Mirror::scope(self.world_mut(), Mirror::add_component::<Related<R>>);
        Mirror::scope(self.world_mut(), Mirror::add_component::<Sources<R::RelationshipTarget>>);
        self
    }

    fn interpolate<C: Component + Clone>(&mut self) -> &mut Self {
        self.add_systems(Remember, remember::<C>.ambiguous_with_all())
    }
}
