//! The part of `std::fs` that the kit uses, for files that are kept in the browser.
//!
//! A folder exists while it holds a file. There are no links and no permissions.
#![allow(missing_docs, reason = "each item does what its namesake in `std::fs` does")]

use std::ffi::OsString;
pub use std::fs::TryLockError;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::SystemTime;

use super::disk::{self, Node, disk};
use crate::clock;

/// Why the browser has not stored the last changes, if it has not. Each later change tries again.
pub fn why_not_kept() -> Option<String> {
    disk::why_not_kept()
}

/// A folder whose files last only as long as the page.
pub fn temp_dir() -> &'static Path {
    Path::new(disk::TEMPORARY)
}

#[derive(Debug)]
pub struct File {
    node: Node,
    path: PathBuf,
    position: AtomicUsize,
    /// The name under which it holds a lock.
    lock: OnceLock<String>,
}

impl File {
    fn of(node: Node, path: PathBuf) -> Self {
        Self { node, path, position: AtomicUsize::new(0), lock: OnceLock::new() }
    }

    pub fn options() -> OpenOptions {
        OpenOptions::default()
    }

    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::options().open(path)
    }

    pub fn create_new(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::options().create_new(true).open(path)
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        Ok(Metadata::of(&self.node))
    }

    pub fn set_len(&self, length: u64) -> io::Result<()> {
        let length = to_offset(length)?;
        self.node.change(length).bytes.resize(length, 0);
        Ok(())
    }

    pub fn set_modified(&self, time: SystemTime) -> io::Result<()> {
        self.node.change(usize::MAX).modified = time;
        Ok(())
    }

    /// It cannot wait. `task::write_files` does.
    pub fn sync_all(&self) -> io::Result<()> {
        Ok(())
    }

    pub fn try_lock(&self) -> Result<(), TryLockError> {
        self.try_lock_shared()?;
        disk::lock(self.lock.get_or_init(|| self.path.to_string_lossy().into()));
        Ok(())
    }

    /// It only looks whether another has the file locked.
    pub fn try_lock_shared(&self) -> Result<(), TryLockError> {
        let is_locked = disk::is_locked(&self.path.to_string_lossy());
        if is_locked { Err(TryLockError::WouldBlock) } else { Ok(()) }
    }

    pub fn unlock(&mut self) -> io::Result<()> {
        self.lock.take().into_iter().for_each(|name| disk::unlock(&name));
        Ok(())
    }
}

impl Drop for File {
    fn drop(&mut self) {
        let _ = self.unlock();
    }
}

fn to_offset(position: u64) -> io::Result<usize> {
    position.try_into().map_err(|_| ErrorKind::FileTooLarge.into())
}

impl Read for &File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let contents = self.node.read();
        let mut rest = contents.bytes.get(self.position.load(Relaxed)..).unwrap_or_default();
        rest.read(buffer).inspect(|&length| _ = self.position.fetch_add(length, Relaxed))
    }
}

impl Write for &File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let from = self.position.fetch_add(bytes.len(), Relaxed);
        let mut contents = self.node.change(from);
        contents.modified = clock::now();
        let mut cursor = io::Cursor::new(&mut contents.bytes);
        cursor.set_position(from as u64);
        cursor.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self).read(buffer)
    }
}

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for File {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let contents = self.node.read();
        let mut cursor = io::Cursor::new(&contents.bytes);
        cursor.set_position(self.position.load(Relaxed) as u64);
        let position = cursor.seek(to)?;
        self.position.store(to_offset(position)?, Relaxed);
        Ok(position)
    }
}

/// Every file can be read and written.
#[derive(Clone, Default)]
pub struct OpenOptions {
    truncate: bool,
    create: bool,
    create_new: bool,
}

impl OpenOptions {
    pub fn read(&mut self, _: bool) -> &mut Self {
        self
    }

    pub fn write(&mut self, _: bool) -> &mut Self {
        self
    }

    pub fn truncate(&mut self, truncate: bool) -> &mut Self {
        self.truncate = truncate;
        self
    }

    pub fn create(&mut self, create: bool) -> &mut Self {
        self.create = create;
        self
    }

    pub fn create_new(&mut self, create_new: bool) -> &mut Self {
        self.create_new = create_new;
        self
    }

    pub fn open(&self, path: impl AsRef<Path>) -> io::Result<File> {
        let (path, mut disk) = (absolute(path)?, disk());
        let node = match disk.files.get(&path) {
            Some(_) if self.create_new => return Err(ErrorKind::AlreadyExists.into()),
            Some(node) => node.clone(),
            None if self.create || self.create_new => {
                let node = Node::new();
                disk.insert(path.clone(), node.clone());
                node
            }
            None => return Err(ErrorKind::NotFound.into()),
        };
        if self.truncate {
            node.change(0).bytes.clear();
        }
        Ok(File::of(node, path))
    }
}

#[derive(Clone)]
pub struct Metadata {
    length: u64,
    modified: SystemTime,
}

#[allow(clippy::len_without_is_empty)]
impl Metadata {
    fn of(node: &Node) -> Self {
        let contents = node.read();
        Self { length: contents.bytes.len() as u64, modified: contents.modified }
    }

    pub fn len(&self) -> u64 {
        self.length
    }

    pub fn is_file(&self) -> bool {
        true
    }

    pub fn modified(&self) -> io::Result<SystemTime> {
        Ok(self.modified)
    }

    pub fn permissions(&self) -> Permissions {
        Permissions
    }
}

pub struct Permissions;

pub fn set_permissions(_: impl AsRef<Path>, _: Permissions) -> io::Result<()> {
    Ok(())
}

pub struct DirEntry(PathBuf);

impl DirEntry {
    pub fn path(&self) -> PathBuf {
        self.0.clone()
    }

    pub fn file_name(&self) -> OsString {
        self.0.file_name().unwrap_or_default().into()
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        metadata(&self.0)
    }
}

/// Lists the files, and no folders.
pub fn read_dir(folder: impl AsRef<Path>) -> io::Result<std::vec::IntoIter<io::Result<DirEntry>>> {
    let (folder, disk) = (absolute(folder)?, disk());
    let inside = disk.files.keys().filter(|path| path.parent() == Some(&folder));
    Ok(inside.map(|path| Ok(DirEntry(path.clone()))).collect::<Vec<_>>().into_iter())
}

pub fn create_dir_all(_: impl AsRef<Path>) -> io::Result<()> {
    Ok(())
}

pub fn absolute(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    Ok(Path::new("/").join(path).components().collect())
}

pub fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    metadata(&path).and(absolute(path))
}

pub fn metadata(path: impl AsRef<Path>) -> io::Result<Metadata> {
    File::open(path)?.metadata()
}

pub use self::metadata as symlink_metadata;

pub fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    Ok(File::open(path)?.node.read().bytes.clone())
}

pub fn read_to_string(path: impl AsRef<Path>) -> io::Result<String> {
    io::read_to_string(File::open(path)?)
}

pub fn write(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    File::options().create(true).truncate(true).open(path)?.write_all(bytes.as_ref())
}

pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    let mut disk = disk();
    let node = disk.remove(&absolute(from)?).ok_or(ErrorKind::NotFound)?;
    disk.insert(absolute(to)?, node);
    Ok(())
}

/// It makes a copy.
pub fn hard_link(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    read(from).and_then(|bytes| File::create_new(to)?.write_all(&bytes))
}

pub fn remove_file(path: impl AsRef<Path>) -> io::Result<()> {
    disk().remove(&absolute(path)?).map(drop).ok_or(ErrorKind::NotFound.into())
}

/// A file without a name.
pub fn tempfile() -> io::Result<File> {
    Ok(File::of(Node::new(), PathBuf::new()))
}

pub fn tempfile_in(_: impl AsRef<Path>) -> io::Result<File> {
    tempfile()
}
