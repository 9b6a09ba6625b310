//! What can go wrong with a replay.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use instep_sim::{Tick, encoding, simulation};

use crate::format::FORMAT;
use crate::format::header::printable;

/// Why a replay, a save or a desync report could not be read, played or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused a read or a write.
    #[error("{message}")]
    Io {
        /// The system's reason.
        kind: io::ErrorKind,
        /// The reason in words.
        message: String,
    },
    /// Recording would replace a file, and nobody asked for that.
    #[error("{} exists already, and is not overwritten unasked", .0.display())]
    Exists(PathBuf),
    /// Another recorder holds the file.
    #[error("another replay is being recorded to {}", .0.display())]
    InUse(PathBuf),
    /// The file does not begin as a replay does.
    #[error("not an instep replay, or its first bytes are damaged")]
    NotAReplay,
    /// The file is a desync report.
    #[error("this is a desync report, not a replay")]
    IsAReport,
    /// The file is a replay.
    #[error("this is a replay, not a desync report")]
    NotAReport,
    /// The file is a save.
    #[error("this is a save, not a replay: it holds a match's last state, and none of its ticks")]
    IsASave,
    /// The file does not begin as a save does.
    #[error("not an instep save, or its first bytes are damaged")]
    NotASave,
    /// A later version of instep wrote the save.
    #[error("the file has save format {0}, which only a later version reads")]
    NewerSave(u16),
    /// The bytes are not the ones that were written.
    #[error("damaged: {0}")]
    Damaged(String),
    /// A later version of instep wrote the file.
    #[error("the file has replay format {0}, and this version reads formats up to {FORMAT}")]
    NewerFormat(u16),
    /// The file is of another game.
    #[error("the file is of the game {found:?}, not of {expected:?}")]
    OtherGame {
        /// The game in the file.
        found: String,
        /// The game that was to play it.
        expected: String,
    },
    /// One of the kit's limits is exceeded.
    #[error("{what} is over the limit of {limit}")]
    Limit {
        /// What is too large.
        what: String,
        /// The limit, with its unit.
        limit: String,
    },
    /// The file is sound, but this build of the game cannot use a setup, state or input in it.
    #[error("{0}")]
    Unplayable(String),
    /// The replay has no state at this tick: it lies before the start, in a gap or past the end.
    #[error("the replay does not hold tick {tick}; the nearest is {nearest}")]
    NoSuchTick {
        /// The tick that was asked for.
        tick: Tick,
        /// The nearest that it does hold.
        nearest: Tick,
    },
    /// The replay was cut short or has a gap, and a test needs all of it.
    #[error("the replay is not whole: {0}")]
    Incomplete(String),
    /// This build cannot vouch that the world it would resume is the one that was saved.
    #[error("the match cannot be resumed: {0}")]
    NotResumable(String),
    /// The match goes on, but its replay does not. It is saved as unfinished, with no outcome.
    #[error("the replay stops at tick {last}, as {cause}")]
    Stopped {
        /// The last tick that the replay holds.
        last: Tick,
        /// Why it holds no more.
        cause: Box<Error>,
    },
    /// The disk took only the first part of a replay, which opens, plays and resumes.
    #[error("{} holds the match only up to tick {ticks}: {reason}", path.display())]
    CutShort {
        /// The file.
        path: PathBuf,
        /// The last tick that it can be played to.
        ticks: Tick,
        /// The system's reason.
        reason: String,
    },
    /// The simulation refused what was asked of it.
    #[error(transparent)]
    Simulation(#[from] simulation::Error),
    /// The game's own data cannot be encoded.
    #[error(transparent)]
    Encoding(#[from] encoding::Error),
}

impl Error {
    pub(crate) fn damaged(reason: impl fmt::Display) -> Self {
        Self::Damaged(reason.to_string())
    }

    /// Says that this build cannot use `what`. `versions` is from `Maker::versus`.
    pub(crate) fn unplayable(what: &str, why: impl fmt::Display, versions: &str) -> Self {
        Self::Unplayable(format!("{what} does not suit this build: {}{versions}", printable(why)))
    }

    pub(crate) fn too_large(what: &str, bytes: usize, limit: usize) -> Self {
        let limit = match limit >> 20 {
            0 => format!("{} KiB", limit >> 10),
            mib => format!("{mib} MiB"),
        };
        Self::Limit { what: format!("{what} of {bytes} bytes"), limit }
    }

    pub(crate) fn writing(path: &Path, error: &io::Error) -> Self {
        let message = format!("cannot write {}: {error}", path.display());
        Self::Io { kind: error.kind(), message }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io { kind: error.kind(), message: error.to_string() }
    }
}
