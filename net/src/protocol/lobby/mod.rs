//! The time before the start: who sits where, what each has chosen, and who is ready.
//!
//! The host decides all of it, and sends each version to its guests. It starts only once every guest
//! has seen the last one, so all begin from the same setup, seats and choices.

mod calls;
mod guest;
mod host;
mod seating;

use std::sync::Arc;

use instep_replay::Owner;
use instep_sim::{Encoded, Seat, limits};
use serde::{Deserialize, Serialize};

pub use self::calls::LobbyCalls;
pub use self::guest::LobbyView;
pub use self::host::{Lobby, Quota};
pub use self::seating::{Applicant, Placement, Seating};
use super::membership::Roster;
use super::{Key, Opening, Timing};

/// The match that a host offers, once its game has accepted it.
pub struct Plan {
    pub opening: Arc<Opening>,
    pub timing: Timing,
    /// Start once so many seats are taken.
    pub start_with: Option<u8>,
    /// Whom each seat is kept for. Empty if anybody may sit anywhere.
    pub owners: Vec<Owner>,
}

/// One version of a lobby.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub roster: Roster,
    /// Counts the host's changes, each of which clears every ready flag.
    pub changes: u32,
    /// One a member of the roster.
    pub sheets: Vec<Sheet>,
}

impl Table {
    pub fn sheet(&self, key: Key) -> Option<&Sheet> {
        self.sheets.get(self.roster.members.iter().position(|member| member.key() == key)?)
    }

    pub fn is_ready(&self, key: Key) -> bool {
        self.sheet(key).is_some_and(|sheet| sheet.readiness.holds(self.changes))
    }

    /// What the players of `key` have chosen, by seat.
    pub fn choices(&self, key: Key) -> Vec<(Seat, Encoded)> {
        let seats = self.roster.by_key(key).into_iter().flat_map(|it| it.placement().in_order());
        let choices = self.sheet(key).into_iter().flat_map(|sheet| &sheet.choices);
        seats.zip(choices).filter_map(|(seat, choice)| Some((seat, choice.clone()?))).collect()
    }
}

/// What one peer has said in a lobby.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sheet {
    /// One a local player.
    pub choices: Vec<Option<Encoded>>,
    pub readiness: Readiness,
}

impl Sheet {
    /// That of a guest who has yet to say anything.
    const BLANK: Self = Self { choices: Vec::new(), readiness: Readiness::No };
    pub fn is_sound(&self) -> bool {
        self.choices.len() <= usize::from(limits::PLAYERS)
            && self.choices.iter().flatten().all(|choice| choice.0.len() <= limits::CHOICE_BYTES)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Readiness {
    No,
    /// Ready for the lobby as it was after so many changes, and for no later one.
    After(u32),
    Always,
}

impl Readiness {
    /// Whether it counts in a lobby that has had so many `changes`.
    pub fn holds(self, changes: u32) -> bool {
        [Self::Always, Self::After(changes)].contains(&self)
    }
}
