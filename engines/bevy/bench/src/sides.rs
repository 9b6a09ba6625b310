//! The two plugins, each driven as its own session would drive it.

use std::collections::VecDeque;

use bevy::prelude::*;
use bevy_ggrs::{
    AdvanceWorld, Checksum, ChecksumPlugin, ConfirmedFrameCount, EntityChecksumPlugin, LoadWorld,
    Rollback, RollbackFrameCount, SaveWorld, SnapshotPlugin,
};
use instep_bevy::sim::simulation::{Pass, Snapshot};
use instep_bevy::sim::{RawFrame, Simulation, Start, Step, Tick};
use instep_bevy::{BevySimulation, Inputs, InstepPlugin, MatchStart, MatchUpdate, Rules};

use crate::game::{Case, GameTime, Position, Unit, Velocity, play};

/// How many frames a rollback goes back.
pub const DEPTH: u32 = 8;

pub trait Side {
    fn world(&mut self) -> &mut World;
    /// Plays `tick`, saves it, forgets the state that is out of reach, and gives the hash.
    fn frame(&mut self, tick: u32) -> u128;
    /// Goes back by [`DEPTH`] frames, to `tick`.
    fn load(&mut self, tick: u32);
}

pub struct Crowd;

impl Rules for Crowd {
    const NAME: &'static str = "crowd";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type Input = ();
    type Cue = ();
}

pub struct Instep {
    game: BevySimulation<Crowd>,
    saved: VecDeque<Box<dyn Snapshot>>,
}

impl Instep {
    pub fn new(case: Case) -> Self {
        use instep_bevy::RollbackApp;
        let mut game = BevySimulation::new(|app| {
            app.add_plugins(InstepPlugin::<Crowd>::default())
                .insert_resource(case)
                .init_resource::<GameTime>()
                .rollback_component::<Unit>()
                .rollback_component::<Position>()
                .rollback_component::<Velocity>()
                .add_systems(MatchStart, move |mut all: Commands| all.spawn_batch(case.units()))
                .add_systems(MatchUpdate, (|inputs: Res<Inputs<Crowd>>| inputs.tick.0).pipe(play));
        });
        game.start(&[], &Start { seed: 0, seats: 1 }).expect("the game starts");
        Self { game, saved: VecDeque::new() }
    }
}

impl Side for Instep {
    fn world(&mut self) -> &mut World {
        self.game.world_mut()
    }

    fn frame(&mut self, tick: u32) -> u128 {
        self.game.step(&RawFrame::idle(Tick(tick), 1), &mut Step::new(Pass::New, None));
        let saved = self.game.save(None).expect("the state can be encoded");
        // A match hashes confirmed ticks only. This hashes every one, as bevy_ggrs does.
        let hash = saved.hash().expect("the state can be hashed");
        self.saved.push_back(saved);
        if self.saved.len() > DEPTH as usize + 1 {
            self.saved.pop_front();
        }
        u128::from_le_bytes(hash.0.as_chunks().0[0])
    }

    fn load(&mut self, _: u32) {
        self.saved.truncate(1);
        self.game.load(&*self.saved[0]).expect("the state can be loaded");
    }
}

pub struct Ggrs(App);

impl Ggrs {
    pub fn new(case: Case) -> Self {
        use bevy_ggrs::RollbackApp;
        let mut app = App::new();
        // These are the parts of `GgrsPlugin` that save and hash.
        app.add_plugins((SnapshotPlugin, ChecksumPlugin, EntityChecksumPlugin))
            .insert_resource(case)
            .init_resource::<GameTime>()
            .rollback_component_with_copy::<Unit>()
            .rollback_component_with_copy::<Position>()
            .rollback_component_with_copy::<Velocity>()
            .checksum_component_with_hash::<Unit>()
            .checksum_component_with_hash::<Position>()
            .checksum_component_with_hash::<Velocity>()
            .add_systems(AdvanceWorld, (|at: Res<RollbackFrameCount>| at.0 as u32).pipe(play));
        case.units().for_each(|unit| _ = app.world_mut().spawn((unit, Rollback)));
        Self(app)
    }
}

impl Side for Ggrs {
    fn world(&mut self) -> &mut World {
        self.0.world_mut()
    }

    fn frame(&mut self, tick: u32) -> u128 {
        let world = self.0.world_mut();
        world.resource_mut::<RollbackFrameCount>().0 = tick as i32;
        world.resource_mut::<ConfirmedFrameCount>().0 = tick as i32 - DEPTH as i32;
        world.run_schedule(AdvanceWorld);
        world.run_schedule(SaveWorld);
        world.resource::<Checksum>().0
    }

    fn load(&mut self, tick: u32) {
        self.0.world_mut().resource_mut::<RollbackFrameCount>().0 = tick as i32;
        self.0.world_mut().run_schedule(LoadWorld);
    }
}
