//! Playing and seeking in a replay of a [`Game`].

use std::sync::{Arc, OnceLock};

use instep_sim::simulation::GameSnapshot;
use instep_sim::{Checkpoint, Frame, Game, GameSimulation, Simulation, Tick};

use crate::{Error, RawPlayer, Replay};

/// Plays a replay and seeks in it: a [`RawPlayer`] with a world of its own.
pub struct Player<G: Game> {
    raw: RawPlayer,
    world: GameSimulation<G>,
    frame: Option<Frame<G::Input>>,
    /// A copy of the state, made only if it is asked for.
    checkpoint: OnceLock<Checkpoint<G>>,
}

impl<G: Game> Player<G> {
    pub(crate) fn new(replay: &Replay) -> Result<Self, Error> {
        let mut world = GameSimulation::new();
        let raw = replay.player_with(&mut world)?;
        Ok(Self { raw, world, frame: None, checkpoint: OnceLock::new() })
    }

    fn started(&self) -> &GameSnapshot<G> {
        self.world.world().expect("a player starts its world")
    }

    /// The match's setup.
    pub fn setup(&self) -> &Arc<G::Setup> {
        &self.started().setup
    }

    /// The match as it stands.
    pub fn checkpoint(&self) -> &Checkpoint<G> {
        self.checkpoint.get_or_init(|| Checkpoint::new(*self.raw.position(), self.state().clone()))
    }

    /// The game's state.
    pub fn state(&self) -> &G::State {
        &self.started().state
    }

    /// The last tick played.
    pub fn tick(&self) -> Tick {
        self.raw.tick()
    }

    /// How the match ended, or `None` if it goes on at this tick.
    pub fn outcome(&self) -> Option<String> {
        self.world.outcome()
    }

    /// Plays the next frame, jumping any gap before it, and adds its events to `events`.
    /// Returns the frame, or `None` at the end.
    pub fn step(&mut self, events: &mut Vec<G::Event>) -> Result<Option<&Frame<G::Input>>, Error> {
        self.checkpoint.take();
        let mut cues = Vec::new();
        self.frame = self.raw.step(&mut self.world, &mut cues)?.map(super::decode_frame::<G>);
        events.extend(cues.into_iter().filter_map(|cue| cue.downcast()));
        Ok(self.frame.as_ref())
    }

    /// The last tick up to `tick` that the replay holds, or its first.
    /// `nearest(Tick::MAX)` is its end.
    pub fn nearest(&self, tick: Tick) -> Tick {
        self.raw.nearest(tick)
    }

    /// Goes to `tick`, forwards or backwards. The state there is that of straight playback.
    pub fn seek(&mut self, tick: Tick) -> Result<(), Error> {
        self.checkpoint.take();
        self.raw.seek(&mut self.world, tick)
    }
}
