//! Where a replay goes, and how it gets there without harming another file.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fmt, mem};

use instep_os::Lockable;
use instep_os::fs::{self, File, TryLockError};
use instep_sim::Tick;

use super::draft::Draft;
use super::{Archive, Storage, Store, compact};
use crate::{Error, Replay};

/// Where a replay is written.
#[derive(Clone)]
pub enum Destination {
    /// Nowhere but memory.
    Memory,
    /// A file, which is locked while it is recorded. Missing folders are made.
    File {
        /// The file.
        path: PathBuf,
        /// Whether a file that is there already may be replaced.
        overwrite: bool,
    },
    /// Empty storage of your own. It takes the chunks as they are recorded,
    /// and the compact replay comes back in memory.
    Custom(Arc<Mutex<dyn Storage>>),
}

impl fmt::Debug for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Memory => f.write_str("Memory"),
            Self::File { path, .. } => path.fmt(f),
            Self::Custom(_) => f.write_str("Custom"),
        }
    }
}

/// A replay that has been written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Saved {
    /// It is in this file.
    File(PathBuf),
    /// These are its bytes.
    Memory(Vec<u8>),
}

impl Saved {
    /// Opens it for reading.
    pub fn open(&self) -> Result<Replay, Error> {
        match self {
            Self::File(path) => Replay::open(path),
            Self::Memory(bytes) => Replay::from_bytes(bytes.clone()),
        }
    }
}

impl Destination {
    /// A file that must not exist yet.
    pub fn new_file(path: impl Into<PathBuf>) -> Self {
        Self::File { path: path.into(), overwrite: false }
    }

    /// An empty store whose first `len` bytes are about to be written. A file is cut only to that
    /// length, so one that is copied onto itself is never without them.
    pub(crate) fn create(&self, len: u64) -> Result<Store, Error> {
        Ok(match self {
            Self::Memory => Store::default(),
            Self::File { path, overwrite } => {
                let file = claim(path, *overwrite)?;
                let cut = file.metadata().and_then(|found| file.set_len(found.len().min(len)));
                cut.map_err(|error| Error::writing(path, &error))?;
                Store::in_file(file, 0)
            }
            Self::Custom(storage) => Store::in_storage(storage.clone()),
        })
    }

    /// Says that a write failed with `error`, after the ticks up to `held` were taken.
    pub(crate) fn refused(&self, error: &io::Error, held: Tick) -> Error {
        let name = match self {
            Self::File { path, .. } => path.display().to_string(),
            _ => "the replay".into(),
        };
        let message = format!("cannot write {name}: {error}; it holds the match up to tick {held}");
        Error::Io { kind: error.kind(), message }
    }

    /// Makes sure that the file may be written, and locks one that is there. It makes no file.
    pub(crate) fn reserve(&self) -> Result<Option<Lockable>, Error> {
        match self {
            Self::File { path, overwrite } if fs::metadata(path).is_ok() => {
                claim(path, *overwrite).map(Some)
            }
            Self::File { path, .. } => make_folder(path).map(|()| None),
            _ => Ok(None),
        }
    }

    /// Writes `archive` compactly. A file is replaced whole or not at all, and a `reserved` one
    /// stays locked until then.
    pub(crate) fn save(
        &self,
        archive: &mut Archive,
        tick_hashes: bool,
        reserved: Option<Lockable>,
    ) -> Result<Saved, Error> {
        let Self::File { path, .. } = self else {
            let mut bytes = Vec::new();
            compact::write(archive, tick_hashes, &mut bytes)?;
            return Ok(Saved::Memory(bytes));
        };
        let failed = |error: io::Error| Error::writing(path, &error);
        let draft = Draft::of(path).map_err(failed)?;
        let mut out = BufWriter::new(&draft.file);
        compact::write(archive, tick_hashes, &mut out).map_err(|error| match error {
            Error::Io { kind, message } => failed(io::Error::new(kind, message)),
            other => other,
        })?;
        out.flush().map_err(failed)?;
        drop(out);
        draft.publish(|| drop((reserved, mem::take(&mut archive.store)))).map_err(failed)?;
        Ok(Saved::File(path.clone()))
    }
}

fn make_folder(file: &Path) -> Result<(), Error> {
    file.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| Error::writing(file, &error))
}

/// Opens and locks `path` for reading and writing, as a new file unless `overwrite`.
fn claim(path: &Path, overwrite: bool) -> Result<Lockable, Error> {
    let failed = |error: io::Error| Error::writing(path, &error);
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Err(failed(io::Error::other("it is not a regular file")));
    }
    make_folder(path)?;
    let mut options = File::options();
    options.read(true).write(true).create(overwrite).create_new(!overwrite);
    let file = options.open(path).map(Lockable).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Error::Exists(path.into()),
        _ => failed(error),
    })?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(Error::InUse(path.into())),
        // A file system without locks must still take replays.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(file),
    }
}
