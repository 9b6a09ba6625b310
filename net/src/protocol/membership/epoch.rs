//! The numbers of rosters, and of the forks that they belong to.

use serde::{Deserialize, Serialize};

/// Counts the changes that have been decided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Epoch(pub u64);

impl Epoch {
    const COUNT_BITS: u32 = 24;
    /// A fork takes its number by chance from so many, so that two sides hardly take the same.
    const FORKS: u64 = 1 << 12;

    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    /// Tells apart the matches that began when players went on alone. Forks share no decision.
    pub fn fork(self) -> u64 {
        self.0 >> Self::COUNT_BITS
    }

    /// The first epoch of a new fork, which is later than every epoch of this one.
    pub fn forked(self, chance: u16) -> Self {
        Self((self.fork() + 1 + u64::from(chance) % Self::FORKS) << Self::COUNT_BITS)
    }
}
