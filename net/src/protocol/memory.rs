//! What a process leaves on disk for the next one with its key, and what waits for that.

use std::sync::Arc;

use instep_sim::{Encoded, Seat, Start, encoding};
use serde::{Deserialize, Serialize};

use super::membership::{Acceptor, Change, Epoch, Roster, Vote};
use super::party::Round;
use super::{Address, Opening, Secret};

/// Changes with the layout of [`Memory`], which lives no longer than a match.
const LAYOUT: u8 = 3;

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    pub addresses: Vec<Address>,
    pub round: Round,
    /// That of the round's match, once it is known. A replay with another is of another round.
    pub start: Option<Start>,
    /// One a local player.
    pub choices: Vec<Option<Encoded>>,
    pub roster: Option<Roster>,
    /// What this key has promised and accepted in the roster's epoch.
    pub acceptor: Acceptor<Change>,
    /// The same for the epoch in which it left for another fork.
    pub abandoned: Option<(Epoch, Acceptor<Change>)>,
    /// The last decisions, which this process may be the only one to know.
    pub changes: Vec<(Epoch, Change)>,
    /// The replay holds nothing that a decision before this epoch has made void.
    pub replay_epoch: Epoch,
    pub pass: Option<Secret>,
    /// What the match starts from, while a guest of its lobby has no replay to hold that.
    pub opening: Option<Arc<Opening>>,
}

impl Memory {
    pub fn encode(&self) -> Vec<u8> {
        encoding::encode(&(LAYOUT, self)).unwrap_or_default()
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (layout, memory): (u8, Self) = encoding::decode(bytes).ok()?;
        (layout == LAYOUT && memory.roster.iter().all(Roster::is_sound)).then_some(memory)
    }
}

/// A vote for a leader, in an epoch.
pub type Answer = (Epoch, Seat, Vote);

/// Keeps one write of the memory under way at a time, and holds votes back until theirs is done.
#[derive(Default)]
pub struct Journal {
    /// The memory has changed since the last write began.
    is_dirty: bool,
    next: Vec<Answer>,
    /// What waits for the write that is under way.
    writing: Option<Vec<Answer>>,
}

impl Journal {
    pub fn touch(&mut self) {
        self.is_dirty = true;
    }

    pub fn hold(&mut self, answer: Answer) {
        self.next.push(answer);
        self.touch();
    }

    /// Drops the votes that wait, which are of a match that is over.
    pub fn start_over(&mut self) {
        self.next.clear();
        self.writing.iter_mut().for_each(Vec::clear);
        self.touch();
    }

    pub fn is_durable(&self) -> bool {
        !self.is_dirty && self.writing.is_none()
    }

    pub fn wants_write(&self) -> bool {
        self.is_dirty && self.writing.is_none()
    }

    pub fn begin_write(&mut self) {
        (self.is_dirty, self.writing) = (false, Some(std::mem::take(&mut self.next)));
    }

    /// Gives the votes that may now be sent.
    pub fn end_write(&mut self) -> Vec<Answer> {
        self.writing.take().unwrap_or_default()
    }
}

/// How far the replay has been brought into line with the decisions, and whether the disk knows.
///
/// A restarted process cuts its replay back for every revival after the stored epoch. So after a
/// cut no tick is played until that epoch is durable, or the next process would cut it away too.
pub struct ReplayEpoch {
    /// It will be in line with this epoch once the playing side has made its moves.
    pub applied: Epoch,
    noted: Epoch,
    /// A cut is not known to the disk, and whether the write that is under way tells of it.
    unsaved_cut: Option<bool>,
}

impl ReplayEpoch {
    pub fn new(stored: Epoch) -> Self {
        Self { applied: stored, noted: stored, unsaved_cut: None }
    }

    pub fn cut(&mut self) {
        self.unsaved_cut = Some(false);
    }

    /// The playing side has made its moves. Says whether there is something new to store.
    pub fn settle(&mut self) -> bool {
        std::mem::replace(&mut self.noted, self.applied) != self.applied
    }

    /// The epoch for a write that begins.
    pub fn begin_write(&mut self) -> Epoch {
        self.unsaved_cut = self.unsaved_cut.map(|_| self.noted == self.applied);
        self.noted
    }

    pub fn end_write(&mut self) {
        self.unsaved_cut.take_if(|is_written| *is_written);
    }

    pub fn holds_the_game(&self) -> bool {
        self.unsaved_cut.is_some()
    }
}
