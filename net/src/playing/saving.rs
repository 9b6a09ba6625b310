//! When a match is saved. The state is only copied here: somebody else encodes and writes it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use instep_replay::{Owner, SavedMatch};
use instep_sim::simulation::{Naming, Part, RawCheckpoint};
use instep_sim::{Identity, Simulation, Start, Tick};

use super::stage::Stage;
use crate::protocol::Time;

const SAVE_EVERY: Duration = Duration::from_secs(60);

/// Work for the disk, which may take long.
pub enum Errand {
    /// Write this save: to the file that the game has named, or else to the match's own.
    Save(Box<SaveFile>, Option<PathBuf>),
    /// Note who plays the match that has this start, and begins at this tick.
    Names(Start, Tick, Vec<Owner>),
    /// The match is put away. If it is over, so that its save leads nowhere, this says so.
    Close {
        /// Whether the match has reached its end.
        is_over: bool,
    },
}

/// All that it takes to write a save without its world.
pub struct SaveFile {
    /// The match.
    pub saved: SavedMatch,
    /// Its game.
    pub identity: Identity,
    /// Gives its fields' names.
    pub naming: Arc<Naming>,
}

pub struct Saving {
    pub errands: Option<Box<dyn FnMut(Errand) + Send>>,
    identity: Identity,
    naming: Option<Arc<Naming>>,
    due_at: Time,
    /// This peer has had a seat in the match.
    pub has_played: bool,
}

impl Saving {
    pub fn new(world: &dyn Simulation) -> Self {
        let (identity, naming) = (world.identity(), world.naming());
        Self { errands: None, identity, naming, due_at: Time::ZERO, has_played: false }
    }

    /// The players have changed, so the last save would seat them wrongly.
    pub fn hurry(&mut self) {
        self.due_at = Time::ZERO;
    }

    /// Whether the match should be saved now. It will be again in a minute.
    pub fn take_turn(&mut self, now: Time) -> bool {
        let is_due = now >= self.due_at && self.errands.is_some();
        self.due_at = if is_due { now + SAVE_EVERY } else { self.due_at };
        is_due
    }

    /// The match is put away. It `is_over`, or has been left.
    pub fn close(&mut self, is_over: bool) {
        (self.has_played, self.due_at) = (false, Time::ZERO);
        self.send(Errand::Close { is_over });
    }

    fn send(&mut self, errand: Errand) {
        if let Some(errands) = &mut self.errands {
            errands(errand);
        }
    }

    pub fn note_names(&mut self, stage: &Stage, owners: Vec<Owner>) {
        self.send(Errand::Names(stage.opening.start, stage.opening.origin_tick(), owners));
    }

    /// Has `checkpoint` saved. A `world` that can name its fields only by itself is asked now.
    pub fn save(
        &mut self,
        stage: &Stage,
        (checkpoint, owners): (RawCheckpoint, Vec<Owner>),
        world: Option<&dyn Simulation>,
        to: Option<PathBuf>,
    ) {
        let (setup, start) = (stage.opening.setup.clone(), stage.opening.start);
        let naming = self.naming.clone().unwrap_or_else(|| {
            let named = |part, bytes| world?.to_named(part, bytes);
            let (setup, state) =
                (named(Part::Setup, &setup), named(Part::State, &checkpoint.state));
            Arc::new(move |part, _: &[u8]| {
                if part == Part::Setup { &setup } else { &state }.clone()
            })
        });
        let saved = SavedMatch { setup, start, tick_rate: stage.tick_rate, owners, checkpoint };
        let file = SaveFile { saved, identity: self.identity.clone(), naming };
        self.send(Errand::Save(Box::new(file), to));
    }
}
