//! Playing a replay: straight through here, and with seeking, checking or comparing beside.

mod cursor;
pub mod diff;
mod inputs;
mod player;
pub mod resume;
pub mod summary;
pub mod verify;

use std::sync::Arc;

pub use cursor::Cursor;
pub use diff::{Mismatch, Parting};
pub use inputs::Inputs;
use instep_sim::simulation::{self, Cue, Pass, Position, RawCheckpoint};
use instep_sim::{Digest, RawFrame, Simulation, Step, Tick};
pub use player::RawPlayer;
pub use verify::{Verdict, Verification, Verifier};

use crate::Error;
use crate::archive::{Anchor, Archive};

/// The events of the ticks played.
pub type Cues = Vec<Box<dyn Cue>>;

/// How playback came to its tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// By a frame.
    Played,
    /// By a frame, which led to this chain, and then by the state of a recovery.
    Restored(Digest),
    /// Over a gap.
    Jumped,
}

/// Plays `frame` in a world that is at `before`, and says where that leads.
pub fn play_frame(
    world: &mut dyn Simulation,
    before: &Position,
    frame: &RawFrame,
    step: &mut Step<'_>,
    scratch: &mut Vec<u8>,
) -> Result<Position, simulation::Error> {
    if !frame.paused {
        world.step(frame, step);
    }
    Ok(before.after(frame, world.digest(scratch)?))
}

/// The state of `world`, which is at `at`, as bytes.
pub fn export(world: &mut dyn Simulation, at: &Position) -> Result<RawCheckpoint, Error> {
    let mut state = Vec::new();
    world.export(&mut state)?;
    Ok(RawCheckpoint { at: *at, state })
}

/// Feeds a replay's frames and states, in order, to one world.
pub struct Playback {
    archive: Arc<Archive>,
    /// Where the world is.
    pub at: Position,
    pub cursor: Cursor,
    scratch: Vec<u8>,
}

impl Playback {
    /// Starts `world`, and takes it to the replay's first tick.
    pub fn new(archive: &Arc<Archive>, world: &mut dyn Simulation) -> Result<Self, Error> {
        archive.start(world)?;
        let (start, origin) = (archive.header.start, archive.timeline.origin);
        let mut playback = Self {
            archive: archive.clone(),
            at: Position::default(),
            cursor: Cursor::checked(start.seats, Inputs::of(archive, world)),
            scratch: Vec::new(),
        };
        if archive.timeline.anchors.get(&origin).is_some_and(Anchor::binds) {
            playback.load_state(world, origin)?;
        } else {
            playback.at = Position::first(&start, world.digest(&mut playback.scratch)?);
        }
        Ok(playback)
    }

    /// Goes to the next tick that the replay holds; `None` at its end.
    pub fn advance(
        &mut self,
        world: &mut dyn Simulation,
        step: &mut Step<'_>,
    ) -> Result<Option<Move>, Error> {
        let tick = self.at.tick.next();
        if !self.cursor.load(&self.archive, tick)? {
            let Some(landing) = self.archive.timeline.landing_after(self.at.tick) else {
                return Ok(None);
            };
            self.load_state(world, landing)?;
            return Ok(Some(Move::Jumped));
        }
        self.at = play_frame(world, &self.at, &self.cursor.frame, step, &mut self.scratch)?;
        if self.archive.timeline.anchors.get(&tick).is_some_and(Anchor::binds) {
            let led_to = self.at.chain;
            self.load_state(world, tick)?;
            return Ok(Some(Move::Restored(led_to)));
        }
        Ok(Some(Move::Played))
    }

    /// The same without events.
    pub fn advance_quietly(&mut self, world: &mut dyn Simulation) -> Result<Option<Move>, Error> {
        self.advance(world, &mut Step::new(Pass::Again, None))
    }

    /// Goes to the state that is stored at `tick`, and says whether it has its recorded hash.
    /// It does not if this build gives the state another layout.
    pub fn load_state(&mut self, world: &mut dyn Simulation, tick: Tick) -> Result<bool, Error> {
        let RawCheckpoint { at, state } = self.archive.checkpoint(world, tick)?;
        let imported = world.import(&state);
        imported.map_err(|why| self.archive.maker.unplayable_state(world, tick, why))?;
        self.at = Position { hash: world.digest(&mut self.scratch)?, ..at };
        Ok(self.at.hash == at.hash)
    }
}
