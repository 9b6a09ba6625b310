//! Why a session cannot begin or go on.

use std::future::poll_fn;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::task::Poll;

use crate::protocol::Failure;

/// Why a session cannot begin or go on. No message holds a key or a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The peer gave up.
    #[error(transparent)]
    Failed(#[from] Failure),
    /// The game's code panicked, or the kit's did.
    #[error("the match stopped with a panic: {0}")]
    Panicked(String),
    /// The ticket is for another game.
    #[error("the ticket is for the game {ticket}, and this is {ours}")]
    OtherGame {
        /// The ticket's.
        ticket: String,
        /// This session's.
        ours: String,
    },
    /// The socket cannot be opened.
    #[error("cannot listen on {address:?}: {cause}")]
    Listen {
        /// As it was asked for.
        address: String,
        /// What the system said.
        cause: io::Error,
    },
    /// An advertised address is malformed.
    #[error(
        "cannot advertise {0:?}: give HOST:PORT, such as example.org:4000 or [2001:db8::7]:4000"
    )]
    Advertise(String),
    /// A relay's URL is malformed.
    #[error("{0:?} is no relay: give `public`, or a URL that begins with https:// or http://")]
    RelayUrl(String),
    /// A relay is needed, and this build has no way to use one.
    #[error("this build cannot play through a relay: build it again with `--features iroh`")]
    NoRelaySupport,
    /// A browser can reach others only through a relay, and this match has none.
    #[error("a browser needs a match with a relay: its host must choose to play over the internet")]
    RelayNeeded,
    /// The relay does not answer, or refuses.
    #[error("cannot play over the internet: {0}")]
    Relay(String),
    /// The transport or its thread cannot be started.
    #[error("cannot start the network: {0}")]
    Start(io::Error),
    /// The system names no data folder.
    #[error("this user has no data folder: name one in the environment variable INSTEP_HOME")]
    NoDataFolder,
    /// The replay would replace a file.
    #[error("{0:?} exists already, and is not overwritten: record to another path")]
    Exists(PathBuf),
    /// A file or folder cannot be written.
    #[error("cannot write to {path:?}: {cause}")]
    File {
        /// Which.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl Error {
    /// Whether the match could not be reached or would not have this peer,
    /// as opposed to a mistake on this machine or a desync.
    pub fn is_connection(&self) -> bool {
        match self {
            Self::Failed(Failure::Invalid(_) | Failure::Desyncs(_)) => false,
            Self::Failed(_) | Self::Relay(_) => true,
            _ => false,
        }
    }

    pub(super) fn file(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::File { path: path.into(), cause }
    }
}

/// Turns a panic into an error. What it leaves behind is only read, or saved as a replay.
pub(super) fn guard<T>(work: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        Error::Panicked(text.or(panic.downcast_ref().copied()).unwrap_or("no message").into())
    })
}

/// The same for work that waits.
pub(super) async fn guard_async<T>(work: impl Future<Output = T>) -> Result<T, Error> {
    let mut work = pin!(work);
    poll_fn(|cx| match guard(|| work.as_mut().poll(cx)) {
        Ok(polled) => polled.map(Ok),
        Err(panic) => Poll::Ready(Err(panic)),
    })
    .await
}
