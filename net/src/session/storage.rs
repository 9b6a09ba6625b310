//! The folder in which sessions keep keys, replays, saves and reports.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use instep_os::Lockable;
use instep_os::clock;
use instep_os::fs::{self, File, TryLockError};
use instep_replay::{Destination, EXTENSION, Info, Owner, replace_file};
use parking_lot::Mutex;

use super::names::MatchKey;
use super::{Error, key_file};
use crate::Ticket;
use crate::playing::name_beside;
use crate::protocol::short_hash;
use crate::ticket::label;
use crate::transport::random;

/// The file that the present match is recorded to, for the threads that note it.
pub(super) type ReplayPath = Arc<Mutex<Option<PathBuf>>>;

/// A match in which a seat may still wait for this user.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unfinished {
    /// What to join with.
    pub ticket: Ticket,
    /// The name to join under.
    pub name: String,
    /// When its players last changed.
    pub changed: SystemTime,
}

/// Where a session keeps its key, its replay, its save and its desync reports.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    /// `instep` in the user's data folder, or the folder that `INSTEP_HOME` names.
    /// In a browser, the storage of the page's site.
    #[default]
    User,
    /// This folder.
    In(PathBuf),
    /// Nowhere: only files that are named in the [`Options`](super::Options) are written,
    /// and a seat cannot be taken back after a crash.
    Nowhere,
}

impl Storage {
    /// The folder of replays. It may not exist yet.
    pub fn replays(&self) -> Result<Option<PathBuf>, Error> {
        self.path("replays")
    }

    /// The folder of desync reports. It may not exist yet.
    pub fn reports(&self) -> Result<Option<PathBuf>, Error> {
        self.path("reports")
    }

    /// The folder of saves. It may not exist yet.
    pub fn saves(&self) -> Result<Option<PathBuf>, Error> {
        self.path("saves")
    }

    /// The matches of the last two days that this user has left or crashed out of, newest first.
    /// Whether the others still play shows only on joining.
    pub fn unfinished(&self) -> Vec<Unfinished> {
        let keys = self.path("keys").ok().flatten();
        let mut found = keys.map(|keys| key_file::unfinished(&keys)).unwrap_or_default();
        found.sort_by_key(|it| std::cmp::Reverse(it.changed));
        found
    }

    /// Who had each seat in the replay at `path`, if this user was in that match.
    pub fn owners_in(&self, path: &Path, info: &Info) -> Option<Vec<Owner>> {
        MatchKey { game: &info.game, start: info.start, first: info.first_tick }.owners(self, path)
    }

    /// Tells the player `name` of this machine from others of that name. 0 if nothing can be kept.
    pub(super) fn person(&self, name: &str) -> u64 {
        let id = || {
            let file = self.path("machine-id").ok()??;
            if fs::metadata(&file).is_err() {
                // Processes that start together must end up with one id, so no file is replaced.
                let draft = file.with_extension(format!("{:08x}", u32::from_le_bytes(random())));
                replace_file(&draft, &random::<16>()).ok()?;
                let _ = fs::hard_link(&draft, &file).or_else(|error| match error.kind() {
                    io::ErrorKind::AlreadyExists => Ok(()),
                    _ => fs::rename(&draft, &file),
                });
                let _ = fs::remove_file(draft);
            }
            fs::read(file).ok()
        };
        id().map_or(0, |id| short_hash(&[&id, name.trim().as_bytes()].concat()))
    }

    pub(super) fn keeps_replay(&self, path: &Path) -> bool {
        self.replays().is_ok_and(|folder| folder.as_deref() == path.parent())
    }

    /// A fresh path for a replay of `game`, in a folder that exists.
    pub(super) fn new_replay(&self, game: &str) -> Result<Option<PathBuf>, Error> {
        let Some(folder) = self.replays()? else { return Ok(None) };
        fs::create_dir_all(&folder).map_err(Error::file(&folder))?;
        Ok(Some(folder.join(fresh_name(game))))
    }

    /// Where `name` is in the data folder. It may not exist yet.
    pub fn path(&self, name: &str) -> Result<Option<PathBuf>, Error> {
        let root = match self {
            Self::Nowhere => return Ok(None),
            Self::In(root) => root.clone(),
            Self::User => user_folder()?,
        };
        Ok(Some(root.join(name)))
    }
}

#[cfg(not(target_family = "wasm"))]
fn user_folder() -> Result<PathBuf, Error> {
    match std::env::var_os("INSTEP_HOME") {
        Some(root) if !root.is_empty() => Ok(root.into()),
        // The local one: on Windows the other roams, and keys should stay put.
        _ => Ok(dirs::data_local_dir().ok_or(Error::NoDataFolder)?.join("instep")),
    }
}

#[cfg(target_family = "wasm")]
fn user_folder() -> Result<PathBuf, Error> {
    Ok("/instep".into())
}

pub(super) fn is_file(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| found.is_file())
}

/// A new name for a replay of `game`. Names sort by time.
pub(super) fn fresh_name(game: &str) -> String {
    let time = humantime::format_rfc3339_seconds(clock::now()).to_string();
    let (time, chance) = (time.replace(':', ""), u32::from_le_bytes(random()));
    format!("{}-{time}-{chance:08x}.{EXTENSION}", label(game))
}

/// Makes way for a replay at `to`. If that is the path of an `earlier` process's replay, that one is
/// moved aside: the same command must work after a crash. Gives where the earlier one is now.
pub(super) fn prepare(
    to: Option<&Destination>,
    earlier: Option<PathBuf>,
) -> Result<Option<PathBuf>, Error> {
    let Some(Destination::File { path, overwrite }) = to else { return Ok(earlier) };
    if is_being_recorded(path) {
        return Err(Error::file(path)(io::Error::other("another replay is being recorded to it")));
    }
    let is_in_the_way = earlier == path_of(to) && !overwrite && is_file(path);
    let aside = is_in_the_way.then(|| name_beside(path));
    aside.iter().try_for_each(|aside| fs::rename(path, aside)).map_err(Error::file(path))?;
    check_writable(path, *overwrite).map(|()| aside.or(earlier))
}

/// The whole path of the file that a replay goes to.
pub(super) fn path_of(to: Option<&Destination>) -> Option<PathBuf> {
    let Some(Destination::File { path, .. }) = to else { return None };
    fs::absolute(path).ok()
}

/// A recorder locks its file.
fn is_being_recorded(path: &Path) -> bool {
    let is_locked =
        |file| matches!(Lockable(file).try_lock_shared(), Err(TryLockError::WouldBlock));
    is_file(path) && File::open(path).is_ok_and(is_locked)
}

/// Finds out now, and not once all have gathered, whether a replay can go to `path`.
fn check_writable(path: &Path, overwrite: bool) -> Result<(), Error> {
    let probe = match fs::metadata(path) {
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(_) if overwrite => File::options().write(true).open(path).map(drop),
        Ok(_) => return Err(Error::Exists(path.into())),
        Err(_) => fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| File::create_new(path).map(drop))
            .and_then(|()| fs::remove_file(path)),
    };
    probe.map_err(Error::file(path))
}
