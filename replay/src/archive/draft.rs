//! A file that gets its name only once it is whole, so that a killed process leaves nothing behind.

use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use instep_os::fs::{self, File};

/// No system can move a nameless file over another, so for a moment it has a name that ends so.
const EXTENSION: &str = "instep-draft";

/// Whether `path` is what a process left that was killed in that moment.
pub fn is_left_over(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == EXTENSION)
}

/// The next contents of a file, which need not exist yet.
pub struct Draft {
    pub file: File,
    target: PathBuf,
}

impl Draft {
    pub fn of(path: &Path) -> io::Result<Self> {
        // Through a link, it is the file that is replaced.
        let target = fs::canonicalize(path).or_else(|_| fs::absolute(path))?;
        Ok(Self { file: fs::tempfile_in(target.parent().unwrap_or(&target))?, target })
    }

    /// Puts it in the file's place. `close` is called just before, since Windows does not replace
    /// an open file.
    pub fn publish(mut self, close: impl FnOnce()) -> io::Result<()> {
        // Always the same name, so that one that was left over goes now.
        let name = self.target.file_name().unwrap_or_default().as_encoded_bytes();
        let name = format!(".{:08x}.{EXTENSION}", crc32fast::hash(name));
        let beside = self.target.with_file_name(name);
        let _ = fs::remove_file(&beside);
        let published = self.name(&beside).and_then(|()| {
            if let Ok(earlier) = fs::metadata(&self.target) {
                fs::set_permissions(&beside, earlier.permissions())?;
            }
            close();
            fs::rename(&beside, &self.target)
        });
        published.inspect_err(|_| drop(fs::remove_file(&beside)))
    }

    /// Puts its bytes on the disk under the name `path`: by a link if it can, and else by a copy.
    fn name(&mut self, path: &Path) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        {
            use std::os::fd::AsRawFd;

            use rustix::fs::{AtFlags, CWD, linkat};

            self.file.sync_all()?;
            let itself = format!("/proc/self/fd/{}", self.file.as_raw_fd());
            if linkat(CWD, itself, CWD, path, AtFlags::SYMLINK_FOLLOW).is_ok() {
                return Ok(());
            }
        }
        let mut copy = File::create_new(path)?;
        self.file.rewind()?;
        io::copy(&mut self.file, &mut copy)?;
        copy.sync_all()
    }
}
