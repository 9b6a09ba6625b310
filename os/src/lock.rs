//! File locks that end when their holder says so.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Deref;

use crate::fs::File;

/// A file that gives up its lock when it is dropped.
///
/// Closing it is not enough. While any thread starts a program, the new process has a copy of
/// every open file, and would keep the lock for that moment.
pub struct Lockable(pub File);

impl Drop for Lockable {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

impl Deref for Lockable {
    type Target = File;

    fn deref(&self) -> &File {
        &self.0
    }
}

impl Read for Lockable {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.0.read(into)
    }
}

impl Write for Lockable {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Seek for Lockable {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_of_the_open_file_does_not_keep_the_lock() {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let open = || Lockable(File::open(&path).unwrap());
        let holder = open();
        holder.try_lock().unwrap();
        let _as_in_a_new_process = holder.try_clone().unwrap();
        assert!(open().try_lock().is_err());
        drop(holder);
        open().try_lock().unwrap();
    }
}
