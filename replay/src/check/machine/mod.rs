//! Makes a process look like another machine to the game that it plays.
//!
//! The clock, the system's random numbers, the number of cores and the start of threads are put
//! under control. So a run can be repeated with exactly one of them changed, which shows a cause.
//! Only a process that is there to answer does this.

use serde::{Deserialize, Serialize};

#[cfg(has_stand_ins)]
mod imports;
#[cfg(has_stand_ins)]
mod stand_ins;

/// Whether [`Machine::enter`] does anything on this system.
pub(super) const IS_SUPPORTED: bool = cfg!(has_stand_ins);

/// What the system tells the game.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Machine {
    /// Every reading of a clock finds that much time has passed, and the date is another.
    pub is_slow: bool,
    /// The seed of the system's random numbers.
    pub random: u64,
    pub cores: u8,
    pub threads: Threads,
}

/// How the threads that a game starts are run.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Threads {
    /// Each ends before the next begins.
    InTurn,
    /// Some begin late, so that later ones overtake them.
    OutOfTurn,
}

impl Machine {
    /// The one that experiments begin from.
    pub const PLAIN: Self = Self { is_slow: false, random: 0, cores: 1, threads: Threads::InTurn };

    /// One that differs from any real machine in as many ways as it can.
    pub fn strange(cores: u8) -> Self {
        let threads = if cores == 1 { Threads::InTurn } else { Threads::OutOfTurn };
        Self { is_slow: true, random: 1, cores, threads }
    }

    /// From now on this thread, and each that it starts, is on this machine.
    pub fn enter(self) {
        #[cfg(has_stand_ins)]
        stand_ins::enter(self);
    }
}
