//! Playing a replay: straight through here, and with seeking, checking or comparing beside.

mod cursor;
mod diff;
mod player;
mod summary;
mod verify;

use std::sync::Arc;

pub use cursor::Cursor;
pub use diff::{Mismatch, Parting};
use instep_sim::{Checkpoint, Digest, Frame, Game, Runner, Tick, encoding};
pub use player::Player;
pub use verify::{Verdict, Verification};

use crate::archive::Archive;
use crate::{Error, Replay};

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

/// A replay's frames and states, in order, through the game's one runner.
pub struct Playback<G: Game> {
    archive: Arc<Archive>,
    runner: Runner<G>,
    cursor: Cursor<G>,
}

impl<G: Game> Playback<G> {
    pub fn new(replay: &Replay) -> Result<Self, Error> {
        let archive = replay.archive.clone();
        let (setup, start) = (Arc::new(replay.setup::<G>()?), archive.header.start);
        let origin = archive.timeline.origin;
        let runner = match archive.timeline.anchors.get(&origin) {
            Some(anchor) if anchor.binds() => Runner::resume(setup, load(&archive, origin)?),
            _ => Runner::new(setup, &start)?,
        };
        Ok(Self { archive, runner, cursor: Cursor::new(start.seats) })
    }

    pub fn at(&self) -> &Checkpoint<G> {
        self.runner.checkpoint()
    }

    /// The frame last played.
    pub fn frame(&self) -> &Frame<G::Input> {
        &self.cursor.frame
    }

    /// Goes to the next tick that the replay holds; `None` at its end.
    pub fn advance(&mut self, events: &mut Vec<G::Event>) -> Result<Option<Move>, Error> {
        let (archive, tick) = (&*self.archive, self.runner.tick().next());
        if !self.cursor.load(archive, tick)? {
            let Some(landing) = archive.timeline.landing_after(self.runner.tick()) else {
                return Ok(None);
            };
            self.runner.restore(load(archive, landing)?);
            return Ok(Some(Move::Jumped));
        }
        self.runner.step(&self.cursor.frame, events)?;
        if archive.timeline.anchors.get(&tick).is_some_and(|anchor| anchor.binds()) {
            return Ok(Some(Move::Restored(self.runner.restore(load(archive, tick)?).chain)));
        }
        Ok(Some(Move::Played))
    }
}

/// The recorded state at `tick`, which must have one.
fn recorded<G: Game>(archive: &Archive, tick: Tick) -> Result<Checkpoint<G>, Error> {
    archive.checkpoint(&archive.state_chunk(tick)?)
}

/// The same with the hash that it has in this build, where the state may have another layout.
fn load<G: Game>(archive: &Archive, tick: Tick) -> Result<Checkpoint<G>, Error> {
    let at = recorded::<G>(archive, tick)?;
    Ok(Checkpoint { hash: encoding::hash(&at.state)?, ..at })
}
