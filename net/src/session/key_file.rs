//! The private files by which a restarted process takes its seat back.
//!
//! They are found by match and name, and the key's is locked while its process lives. So several
//! processes with one name each have a key and a seat of their own.

use std::cmp::Reverse;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, UdpSocket};
use std::path::{Path, PathBuf};
use std::time::Duration;

use instep_os::Lockable;
use instep_os::clock;
use instep_os::fs::{self, File, OpenOptions, TryLockError};
use instep_sim::encoding;
use serde::{Deserialize, Serialize};

use super::Unfinished;
use crate::protocol::{Key, Secret};
use crate::transport::PrivateKey;

const MAGIC: &[u8] = b"instepK2";
const EXTENSION: &str = "key";
/// Twice the longest match.
const STALE: Duration = Duration::from_secs(48 * 3600);

/// A path as it is noted. serde takes one that is not UTF-8 only as an `OsString`, and that only on
/// Unix and Windows.
#[cfg(any(unix, windows))]
type FileName = std::ffi::OsString;
#[cfg(not(any(unix, windows)))]
type FileName = PathBuf;

/// What a process leaves for the next one with its key.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Notes {
    pub incarnation: u64,
    /// The port it listened on, or 0.
    pub port: u16,
    /// The file that it recorded to.
    pub replay: Option<FileName>,
    /// The file that its first match went to, if that was another.
    pub first_replay: Option<FileName>,
    /// The ticket and the name by which it would come back.
    pub way_back: (String, String),
    /// It is in a match, and not in a lobby.
    pub has_begun: bool,
    /// The protocol's roster and votes.
    #[serde(with = "serde_bytes")]
    pub memory: Vec<u8>,
}

impl Notes {
    /// Begins another incarnation, also if the clock has been set back.
    pub fn reincarnate(&mut self) {
        let now = clock::unix_time().as_millis() as u64;
        self.incarnation = now.max(self.incarnation.saturating_add(1));
    }
}

/// A key that this process has claimed. Its notes are in a file beside it, which is replaced whole.
pub(super) struct KeyFile {
    pub path: PathBuf,
    pub key: PrivateKey,
    /// Holds the lock.
    file: Lockable,
}

impl KeyFile {
    /// Claims a key of `name` in the match of `secret` that no live process has, or makes one.
    /// Of several it takes the last one used, and that of `inviter` only if there is no other:
    /// a guest that shares a name with its dead host is still the guest.
    pub fn claim(
        folder: &Path,
        secret: &Secret,
        name: &str,
        inviter: Option<Key>,
    ) -> io::Result<Self> {
        create_private_folder(folder)?;

        let owner = [&secret.0, name.trim().as_bytes()].concat();
        let owner = blake3::Hash::from(blake3::derive_key("instep key file name", &owner));
        let prefix = format!("{:.24}-", owner.to_hex());
        let mut free = Vec::new();
        for entry in fs::read_dir(folder)?.flatten() {
            let Ok(used) = entry.metadata().and_then(|about| about.modified()) else { continue };
            let is_stale = clock::age(used) > STALE;
            let is_ours = entry.file_name().to_string_lossy().starts_with(&prefix);
            if entry.path().extension().is_some_and(|it| it == EXTENSION) && (is_stale || is_ours) {
                match Self::open(entry.path()) {
                    Ok(Some(file)) if !is_stale => {
                        free.push(((Some(file.key.public()) == inviter, Reverse(used)), file))
                    }
                    Ok(Some(_)) | Err(_) if is_stale => remove(&entry.path()),
                    _ => {}
                }
            }
        }
        if let Some((_, found)) = free.into_iter().min_by_key(|(rank, _)| *rank) {
            return Ok(found);
        }
        let mut slots = (0u32..).map(|slot| folder.join(format!("{prefix}{slot}.{EXTENSION}")));
        slots.find_map(|path| Self::create(path).transpose()).expect("some slot is free")
    }

    /// `None` if a live process has it.
    fn open(path: PathBuf) -> io::Result<Option<Self>> {
        let mut file = Lockable(File::options().read(true).write(true).open(&path)?);
        let is_taken = match file.try_lock() {
            Ok(()) => false,
            Err(TryLockError::WouldBlock) => true,
            // In a folder without locks, the port tells whether its process lives.
            Err(TryLockError::Error(_)) => is_bound(read_notes(&path).port),
        };
        if is_taken {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        (&mut file).take(64).read_to_end(&mut bytes)?;
        let key = bytes
            .strip_prefix(MAGIC)
            .and_then(|key| key.try_into().ok())
            .ok_or(ErrorKind::InvalidData)?;
        Ok(Some(Self { path, key: PrivateKey(key), file }))
    }

    /// `None` if the name is taken.
    fn create(path: PathBuf) -> io::Result<Option<Self>> {
        let mut file = match private().create_new(true).open(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(None),
            file => Lockable(file?),
        };
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Ok(None);
        }
        let key = PrivateKey::generate();
        let _ = fs::remove_file(notes_of(&path));
        file.write_all(&[MAGIC, &key.0].concat())?;
        file.sync_all()?;
        Ok(Some(Self { path, key, file }))
    }

    pub fn notes(&self) -> Notes {
        read_notes(&self.path)
    }

    /// Returns once `notes` would outlive a power cut.
    pub fn save(&self, notes: &Notes) -> io::Result<()> {
        let draft = self.path.with_extension("draft");
        let mut file = private().create(true).truncate(true).open(&draft)?;
        file.write_all(&encoding::encode(notes).map_err(io::Error::other)?)?;
        file.sync_all()?;
        fs::rename(draft, notes_of(&self.path))?;
        // Not every system can sync a folder, or stamp a file.
        let _ = self.path.parent().map(|folder| File::open(folder)?.sync_all());
        let _ = self.file.set_modified(clock::now());
        Ok(())
    }

    pub fn remove(self) {
        remove(&self.path);
    }
}

/// The matches that the keys in `folder` were playing, and that no live process plays.
pub(super) fn unfinished(folder: &Path) -> Vec<Unfinished> {
    let left = |entry: fs::DirEntry| {
        let changed = entry.metadata().ok()?.modified().ok()?;
        let path =
            Some(entry.path()).filter(|it| it.extension().is_some_and(|it| it == EXTENSION))?;
        let Notes { way_back: (ticket, name), has_begun, .. } = KeyFile::open(path).ok()??.notes();
        let is_fresh = clock::age(changed) <= STALE;
        (has_begun && is_fresh).then_some(Unfinished {
            ticket: ticket.parse().ok()?,
            name,
            changed,
        })
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(left).collect()
}

/// A file that cannot be removed now will be when it is stale.
fn remove(key: &Path) {
    for path in [key, &notes_of(key), &key.with_extension("draft")] {
        let _ = fs::remove_file(path);
    }
}

fn notes_of(key: &Path) -> PathBuf {
    key.with_extension("notes")
}

fn read_notes(key: &Path) -> Notes {
    fs::read(notes_of(key)).ok().and_then(|bytes| encoding::decode(&bytes).ok()).unwrap_or_default()
}

fn is_bound(port: u16) -> bool {
    UdpSocket::bind((Ipv4Addr::LOCALHOST, port))
        .is_err_and(|error| error.kind() == ErrorKind::AddrInUse)
}

fn create_private_folder(folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut fs::DirBuilder::new(), 0o700)
        .recursive(true)
        .create(folder)?;
    fs::create_dir_all(folder)
}

/// On Windows the user's data folder is private already.
fn private() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: Secret = Secret([7; 16]);

    fn claim(folder: &Path, name: &str, inviter: Option<Key>) -> (KeyFile, Key) {
        let file = KeyFile::claim(folder, &SECRET, name, inviter).unwrap();
        file.save(&Notes::default()).unwrap();
        let key = file.key.public();
        (file, key)
    }

    #[test]
    fn a_restart_remembers_its_key_and_its_notes() {
        let folder = tempfile::tempdir().unwrap();
        let (file, key) = claim(folder.path(), "ann", None);
        let replay = Some("a.replay".into());
        file.save(&Notes {
            incarnation: u64::MAX - 1,
            port: 4000,
            replay,
            memory: vec![1, 2],
            ..Notes::default()
        })
        .unwrap();
        drop(file);

        let again = KeyFile::claim(folder.path(), &SECRET, "ann", None).unwrap();
        let mut notes = again.notes();
        notes.reincarnate();
        assert_eq!((again.key.public(), notes.port, notes.incarnation), (key, 4000, u64::MAX));
        assert_eq!((notes.replay, notes.memory), (Some("a.replay".into()), vec![1, 2]));
        assert_ne!(claim(folder.path(), "bob", None).1, key);
        assert_ne!(
            KeyFile::claim(folder.path(), &Secret([8; 16]), "ann", None).unwrap().key.public(),
            key
        );
    }

    #[test]
    fn live_processes_of_one_name_keep_their_own_keys() {
        let folder = tempfile::tempdir().unwrap();
        let (host_file, host) = claim(folder.path(), "player", None);
        let (guest_file, guest) = claim(folder.path(), "player", Some(host));
        assert_ne!(host, guest);

        host_file.file.set_modified(clock::now() + Duration::from_secs(9)).unwrap();
        drop((host_file, guest_file));
        let (_held, first) = claim(folder.path(), "player", Some(host));
        assert_eq!((first, claim(folder.path(), "player", Some(host)).1), (guest, host));
    }

    #[test]
    fn stale_files_go_unless_they_are_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let [(left, _), (held, _)] = ["left", "held"].map(|name| claim(folder.path(), name, None));
        for file in [&left, &held] {
            file.file.set_modified(clock::now() - STALE * 2).unwrap();
        }
        let KeyFile { path: left, file, .. } = left;
        drop(file);
        claim(folder.path(), "new", None);
        assert!(!left.exists() && held.path.exists());
    }

    #[test]
    fn a_damaged_file_gives_a_new_key() {
        let folder = tempfile::tempdir().unwrap();
        let (file, key) = claim(folder.path(), "ann", None);
        file.file.set_len(20).unwrap();
        drop(file);
        assert_ne!(claim(folder.path(), "ann", None).1, key);
    }

    #[cfg(unix)]
    #[test]
    fn only_the_owner_can_read_it() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let (file, _) = claim(&folder.path().join("keys"), "ann", None);
        for path in [&file.path, &notes_of(&file.path)] {
            assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
        }
    }
}
