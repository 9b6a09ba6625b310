//! The private file by which a restarted process takes its seat back.
//!
//! It is found by match and name, and locked while its process lives. So several processes with
//! one name each have a file and a seat of their own.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use instep_sim::Digest;

use crate::protocol::{Address, DialError, Key, Secret};
use crate::ticket::{read_address, take, write_address};
use crate::transport::PrivateKey;

const MAGIC: [u8; 8] = *b"instepK1";
const EXTENSION: &str = "key";
/// Twice the longest match.
const STALE: Duration = Duration::from_secs(48 * 3600);
const MOST_BYTES: u64 = 1 << 20;

/// What a process knows of its earlier lives in one match.
pub(super) struct Memory {
    pub key: PrivateKey,
    pub incarnation: u64,
    /// The port it listened on, or 0.
    pub port: u16,
    /// A hash of the path that it recorded to.
    pub replay: Digest,
    pub others: Vec<Address>,
}

impl Memory {
    pub fn fresh() -> Self {
        let key = PrivateKey::generate();
        Self { key, incarnation: 0, port: 0, replay: Digest::default(), others: Vec::new() }
    }

    /// Begins another life, also if the clock has been set back.
    pub fn reincarnate(&mut self) {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        self.incarnation = now.max(self.incarnation.saturating_add(1));
    }

    /// Whom to dial as `own`: the inviter, and everyone known from an earlier life.
    pub fn whom_to_dial(&self, inviter: Address, own: Key) -> Result<Vec<Address>, DialError> {
        let mut known = vec![inviter];
        for other in &self.others {
            match known.iter_mut().find(|it| it.key == other.key) {
                Some(same) => {
                    let new = other.routes.iter().filter(|route| !same.routes.contains(route));
                    same.routes.extend(new.cloned().collect::<Vec<_>>());
                }
                None => known.push(other.clone()),
            }
        }
        known.retain(|address| address.key != own);
        if known.is_empty() { Err(DialError::NoAnswer) } else { Ok(known) }
    }

    /// The key comes first and never changes, so a write that is cut short cannot lose it.
    fn encode(&self) -> Vec<u8> {
        let (incarnation, port) = (self.incarnation.to_le_bytes(), self.port.to_le_bytes());
        let mut bytes = [&MAGIC[..], &self.key.0, &incarnation, &port, &self.replay.0].concat();
        self.others.iter().for_each(|address| write_address(address, &mut bytes));
        bytes
    }

    fn decode(mut bytes: &[u8]) -> Option<Self> {
        take(&mut bytes).filter(|magic| *magic == MAGIC)?;
        Some(Self {
            key: PrivateKey(take(&mut bytes)?),
            incarnation: u64::from_le_bytes(take(&mut bytes)?),
            port: u16::from_le_bytes(take(&mut bytes)?),
            replay: Digest(take(&mut bytes)?),
            others: std::iter::from_fn(|| read_address(&mut bytes)).collect(),
        })
    }
}

/// A key file that this process has locked.
pub(super) struct KeyFile {
    pub path: PathBuf,
    file: File,
}

impl KeyFile {
    /// Locks a file of `name` in the match of `secret` that no live process has, or makes one.
    /// Of several it takes the last one used, and that of `inviter` only if there is no other:
    /// a guest that shares a name with its dead host is still the guest.
    pub fn claim(
        folder: &Path,
        secret: &Secret,
        name: &str,
        inviter: Option<Key>,
    ) -> io::Result<(Self, Memory)> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;

        let owner = [&secret.0, name.trim().as_bytes()].concat();
        let owner = blake3::Hash::from(blake3::derive_key("instep key file name", &owner));
        let prefix = format!("{:.24}-", owner.to_hex());
        let mut free = Vec::new();
        for entry in fs::read_dir(folder)?.flatten() {
            let Ok(used) = entry.metadata().and_then(|about| about.modified()) else { continue };
            let is_stale = used.elapsed().is_ok_and(|age| age > STALE);
            let is_ours = entry.file_name().to_string_lossy().starts_with(&prefix);
            if entry.path().extension().is_some_and(|it| it == EXTENSION)
                && (is_stale || is_ours)
                && let Ok(Some(mut file)) = Self::lock(entry.path(), false)
            {
                if is_stale {
                    file.remove();
                } else if let Some(memory) = file.load() {
                    let is_inviter = Some(memory.key.public()) == inviter;
                    free.push(((is_inviter, Reverse(used)), (file, memory)));
                }
            }
        }
        if let Some((_, found)) = free.into_iter().min_by_key(|(rank, _)| *rank) {
            return Ok(found);
        }
        let mut slots = (0u32..).map(|slot| folder.join(format!("{prefix}{slot}.{EXTENSION}")));
        let file = slots.find_map(|path| Self::lock(path, true).transpose());
        Ok((file.expect("some slot is free")?, Memory::fresh()))
    }

    /// `None` if another process has the file.
    fn lock(path: PathBuf, create: bool) -> io::Result<Option<Self>> {
        let mut options = File::options();
        // On Windows the user's data folder is private already.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = match options.read(true).write(true).create_new(create).open(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(None),
            file => file?,
        };
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { path, file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    fn load(&mut self) -> Option<Memory> {
        let mut bytes = Vec::new();
        (&self.file).take(MOST_BYTES).read_to_end(&mut bytes).ok()?;
        Memory::decode(&bytes)
    }

    /// Writes in place, because a new file would not have the lock.
    pub fn save(&mut self, memory: &Memory) -> io::Result<()> {
        let bytes = memory.encode();
        self.file.rewind()?;
        self.file.write_all(&bytes)?;
        self.file.set_len(bytes.len() as u64)
    }

    /// A file that cannot be removed now will be when it is stale.
    pub fn remove(self) {
        let _ = fs::remove_file(&self.path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::Route;

    const SECRET: Secret = Secret([7; 16]);

    fn claim(folder: &Path, name: &str, inviter: Option<Key>) -> (KeyFile, Key) {
        let (mut file, memory) = KeyFile::claim(folder, &SECRET, name, inviter).unwrap();
        file.save(&memory).unwrap();
        (file, memory.key.public())
    }

    #[test]
    fn a_restart_remembers_its_key_port_and_peers() {
        let folder = tempfile::tempdir().unwrap();
        let (mut file, mut memory) = KeyFile::claim(folder.path(), &SECRET, "ann", None).unwrap();
        let routes = vec![Route::Udp("[::1]:9".parse().unwrap()), Route::Other("home:9".into())];
        memory.others = vec![Address { key: Key([1; 32]), routes }];
        (memory.port, memory.incarnation) = (4000, u64::MAX - 1);
        file.save(&memory).unwrap();
        drop(file);

        let (_, mut again) = KeyFile::claim(folder.path(), &SECRET, "ann", None).unwrap();
        again.reincarnate();
        assert_eq!((again.key.0, again.port, again.others), (memory.key.0, 4000, memory.others));
        assert_eq!(again.incarnation, u64::MAX);
        assert_ne!(claim(folder.path(), "bob", None).1, memory.key.public());
        let (_, other) = KeyFile::claim(folder.path(), &Secret([8; 16]), "ann", None).unwrap();
        assert_ne!(other.key.0, memory.key.0);
    }

    #[test]
    fn live_processes_of_one_name_keep_their_own_keys() {
        let folder = tempfile::tempdir().unwrap();
        let (host_file, host) = claim(folder.path(), "player", None);
        let (guest_file, guest) = claim(folder.path(), "player", Some(host));
        assert_ne!(host, guest);

        host_file.file.set_modified(SystemTime::now() + Duration::from_secs(9)).unwrap();
        drop((host_file, guest_file));
        let (_held, first) = claim(folder.path(), "player", Some(host));
        assert_eq!((first, claim(folder.path(), "player", Some(host)).1), (guest, host));
    }

    #[test]
    fn stale_files_go_unless_they_are_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let [(left, _), (held, _)] = ["left", "held"].map(|name| claim(folder.path(), name, None));
        for file in [&left, &held] {
            file.file.set_modified(SystemTime::now() - STALE * 2).unwrap();
        }
        let KeyFile { path: left, file } = left;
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
        assert_eq!(file.file.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}
