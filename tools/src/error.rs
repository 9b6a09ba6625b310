//! How a command ends.

use std::fmt;
use std::path::Path;
use std::process::ExitCode;

/// The program's exit status. Of two, the greater is the one to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Success = 0,
    /// A desync, a divergence or a failed check.
    Failed = 1,
    /// Bad usage or a bad file.
    BadInput = 2,
    NoConnection = 3,
}

impl Status {
    pub fn failed_if(failed: bool) -> Self {
        if failed { Self::Failed } else { Self::Success }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

/// Why a command cannot go on, in words for its user. `?` makes one from any standard error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub(crate) status: Status,
    message: String,
}

/// The result of a command or of a part of one.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Bad usage or a bad file: the program exits with status 2.
    pub fn new(message: impl fmt::Display) -> Self {
        Self::with_status(Status::BadInput, message)
    }

    pub(crate) fn with_status(status: Status, message: impl fmt::Display) -> Self {
        Self { status, message: message.to_string() }
    }

    pub(crate) fn in_file(path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(format_args!("{}: {cause}", path.display()))
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}

/// Names the file in the error of a library that does not.
pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: fmt::Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::in_file(path, cause))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
