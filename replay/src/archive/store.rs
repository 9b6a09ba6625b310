//! Where a replay's bytes are.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Anything that behaves like a file.
pub trait Storage: Read + Write + Seek + Send {}

impl<T: Read + Write + Seek + Send> Storage for T {}

type Shared = Arc<Mutex<dyn Storage>>;

/// Bytes that are only appended: in a file, but for a tail that it has not taken yet.
/// Without a file, all is tail.
#[derive(Clone, Default)]
pub struct Store {
    file: Option<Shared>,
    written: u64,
    pub tail: Vec<u8>,
}

impl Store {
    pub fn in_memory(bytes: Vec<u8>) -> Self {
        Self { tail: bytes, ..Self::default() }
    }

    /// A store in an empty `storage`.
    pub fn in_storage(storage: Shared) -> Self {
        Self { file: Some(storage), ..Self::default() }
    }

    /// A store in `file`, which holds `written` bytes.
    pub fn in_file(file: impl Storage + 'static, written: u64) -> Self {
        Self { written, ..Self::in_storage(Arc::new(Mutex::new(file))) }
    }

    pub fn len(&self) -> u64 {
        self.written + self.tail.len() as u64
    }

    /// Moves the tail to the file. What a full disk refuses stays here for the next try.
    pub fn flush(&mut self) -> io::Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        let mut file = lock(file);
        file.seek(SeekFrom::Start(self.written))?;
        while !self.tail.is_empty() {
            match file.write(&self.tail) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(taken) => self.written += self.tail.drain(..taken).len() as u64,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        file.flush()
    }

    /// Writes `front` over the first bytes.
    pub fn replace_front(&mut self, front: &[u8]) -> io::Result<()> {
        let (written, waiting) = front.split_at(front.len().min(self.written as usize));
        self.tail[..waiting.len()].copy_from_slice(waiting);
        self.file.iter().try_for_each(|file| {
            let mut file = lock(file);
            file.rewind().and_then(|()| file.write_all(written))
        })
    }

    pub fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; range.end.min(self.written).saturating_sub(range.start) as usize];
        if let Some(file) = &self.file {
            let mut file = lock(file);
            file.seek(SeekFrom::Start(range.start))?;
            file.read_exact(&mut bytes)?;
        }
        let in_tail = |offset: u64| offset.saturating_sub(self.written) as usize;
        bytes.extend(&self.tail[in_tail(range.start)..in_tail(range.end)]);
        Ok(bytes)
    }
}

/// Every use seeks first, so a panic in another leaves nothing to repair.
fn lock(file: &Shared) -> MutexGuard<'_, dyn Storage + 'static> {
    file.lock().unwrap_or_else(PoisonError::into_inner)
}
