//! A Bevy world as a [`Simulation`], through which all of the kit works on it.

use std::marker::PhantomData;
use std::sync::Arc;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use instep_sim::inspect::Value;
use instep_sim::simulation::{Error, Factory, InputRules, Naming, Part, Snapshot, Terms};
use instep_sim::{Digest, Identity, RawFrame, Simulation, Start, Step};

use crate::interpolate::{LastStep, Remember};
use crate::mirror::Mirror;
use crate::rules::Stateless;
use crate::state::State;
use crate::{Cues, Inputs, InstepPlugin, MatchSetup, MatchStart, MatchUpdate, Rules};

/// A world that plays the game `G`, for the parts of the kit that take a [`Simulation`]: the soak,
/// the lab, saves, and verifying or comparing replays.
#[repr(transparent)]
pub struct BevySimulation<G>(World, PhantomData<G>);

/// Is in a world that no app updates.
#[derive(Resource)]
struct Headless;

impl<G: Rules> BevySimulation<G> {
    /// The world of a new app to which `game` has added the [`InstepPlugin`], the registered types
    /// and the systems. The app is updated once, so that its `Startup` runs.
    pub fn new(game: impl FnOnce(&mut App)) -> Self {
        let mut app = App::new();
        game(&mut app);
        assert!(app.is_plugin_added::<InstepPlugin<G>>(), "the game must add its `InstepPlugin`");
        app.insert_resource(Headless).finish();
        app.cleanup();
        app.update();
        Self(std::mem::take(app.world_mut()), PhantomData)
    }

    /// Makes such worlds.
    pub fn factory(game: impl Fn(&mut App) + Send + Sync + 'static) -> Factory {
        Arc::new(move || Box::new(Self::new(&game)))
    }

    /// The world of a running app as a simulation.
    ///
    /// # Panics
    ///
    /// If the app lacks the game's [`InstepPlugin`].
    #[allow(unsafe_code, reason = "a `Simulation` cannot borrow, since it is `'static`")]
    pub fn of(world: &mut World) -> &mut Self {
        assert!(world.contains_resource::<Cues<G>>(), "the app lacks the game's `InstepPlugin`");
        // SAFETY: `Self` is a transparent wrapper of `World`, and the borrow is passed on.
        unsafe { &mut *std::ptr::from_mut(world).cast() }
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.0
    }

    /// The world, to be changed.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.0
    }

    pub(crate) fn mirror(&self) -> &Mirror {
        self.0.resource()
    }

    /// Reads exported bytes.
    pub(crate) fn read(&self, bytes: &[u8]) -> Result<State, Error> {
        State::read(&self.mirror().last_state().layout, bytes)
    }

    pub(crate) fn restore(&mut self, state: &State) -> Result<(), Error> {
        self.0.resource_mut::<LastStep>().0 = None;
        Mirror::scope(&mut self.0, |mirror, world| mirror.restore(world, state))
    }

    fn run(&mut self, schedule: impl ScheduleLabel) {
        // Hooks and observers may have left cues while a state was restored.
        self.0.resource_mut::<Cues<G>>().0.clear();
        Mirror::run(&mut self.0, |world| world.run_schedule(schedule));
        Mirror::scope(&mut self.0, Mirror::capture);
        if self.0.contains_resource::<Headless>() {
            // Bevy would otherwise keep a record of every removal.
            self.0.clear_trackers();
        }
    }
}

impl<G: Rules> Simulation for BevySimulation<G> {
    fn identity(&self) -> Identity {
        Stateless::<G>::new().identity()
    }

    fn start(&mut self, setup: &[u8], start: &Start) -> Result<Terms, Error> {
        let mut stateless = Stateless::<G>::new();
        let terms = stateless.start(setup, start)?;
        let setup = stateless.world().ok_or("the match has not started")?.setup.clone();
        Mirror::scope(&mut self.0, Mirror::reset)?;
        self.0.resource_mut::<LastStep>().0 = None;
        self.0.insert_resource(MatchSetup::<G> {
            setup,
            start: *start,
            tick_rate: terms.tick_rate,
        });
        self.run(MatchStart);
        self.mirror().state().map(|_| terms)
    }

    fn step(&mut self, frame: &RawFrame, step: &mut Step<'_>) {
        let decode = |bytes: &Vec<u8>| Stateless::<G>::decode(bytes).unwrap_or_default();
        let frame = frame.with_inputs(frame.inputs.iter().map(decode).collect());
        self.0.resource_mut::<LastStep>().0 = Some(frame.tick);
        self.0.insert_resource(Inputs::<G> { frame, pass: step.pass });
        self.0.run_schedule(Remember);
        self.run(MatchUpdate);
        self.0.resource_mut::<Cues<G>>().0.drain(..).for_each(|cue| step.cue(cue));
    }

    fn export(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        self.mirror().state()?.export(out)
    }

    fn import(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let state = self.read(bytes)?;
        self.mirror().check_references(&state)?;
        // This may be the cure for a desync, so what other schedules have changed must go too.
        Mirror::scope(&mut self.0, Mirror::capture);
        self.restore(&state)
    }

    fn outcome(&self) -> Option<String> {
        G::outcome(&self.0)
    }

    fn may_pause(&self) -> bool {
        G::may_pause(&self.0)
    }

    fn hash(&mut self) -> Result<Option<Digest>, Error> {
        self.mirror().state()?.hash().map(Some)
    }

    fn save(&mut self, _: Option<Box<dyn Snapshot>>) -> Result<Box<dyn Snapshot>, Error> {
        Ok(Box::new(self.mirror().state()?.clone()))
    }

    fn load(&mut self, snapshot: &dyn Snapshot) -> Result<(), Error> {
        self.restore(snapshot.downcast_ref().ok_or("the snapshot is of another game")?)
    }

    fn input_rules(&self) -> Arc<dyn InputRules> {
        Stateless::<G>::new().input_rules()
    }

    fn describe(&self, part: Part, bytes: &[u8]) -> Option<Value> {
        match part {
            Part::State => self.read(bytes).ok()?.describe(),
            _ => Stateless::<G>::new().describe(part, bytes),
        }
    }

    fn to_named(&self, part: Part, bytes: &[u8]) -> Option<Vec<u8>> {
        self.naming()?(part, bytes)
    }

    fn naming(&self) -> Option<Arc<Naming>> {
        let layout = self.mirror().last_state().layout.clone();
        Some(Arc::new(move |part, bytes| match part {
            Part::State => State::read(&layout, bytes).ok()?.to_named(),
            _ => Stateless::<G>::new().to_named(part, bytes),
        }))
    }

    fn parse_named(&self, part: Part, cbor: &[u8]) -> Result<Vec<u8>, Error> {
        if part != Part::State {
            return Stateless::<G>::new().parse_named(part, cbor);
        }
        // The kit reads a save just after `start`, so a new resource gets its value at tick 0.
        let mut bytes = Vec::new();
        self.mirror().last_state().parse_named(cbor)?.export(&mut bytes).map(|()| bytes)
    }

    fn tamper(&mut self) -> Result<(), Error> {
        let state = self.mirror().state()?.tampered();
        self.restore(&state.ok_or("the state has no value to change")?)
    }
}
