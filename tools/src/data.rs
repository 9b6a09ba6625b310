//! A game's data files: built into the program, or read from `--data DIR`.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use instep_sim::limits::DATA_FILE_BYTES;

use crate::error::InFile;
use crate::{Error, Result};

/// Files built into the program: each one's name and text.
pub type Embedded = &'static [(&'static str, &'static str)];

/// Where a game's data files come from.
#[derive(Clone, Debug)]
pub struct DataFiles {
    embedded: Embedded,
    folder: Option<PathBuf>,
}

impl DataFiles {
    /// The files in `folder` or, without one, the `embedded` files.
    pub fn new(embedded: Embedded, folder: Option<&Path>) -> Self {
        Self { embedded, folder: folder.map(Path::to_owned) }
    }

    /// The text of the file `name`, such as `maps/first.json`. Refuses one over 16 MiB.
    pub fn text(&self, name: &str) -> Result<Cow<'static, str>> {
        if let Some(folder) = &self.folder {
            let path = folder.join(name);
            return read(&path).map(Cow::Owned).in_file(&path);
        }
        let found = self.embedded.iter().find(|(embedded, _)| *embedded == name);
        found.map(|(_, text)| Cow::Borrowed(*text)).ok_or_else(|| {
            Error::new(format!("{name} is not built in; name its folder with --data DIR"))
        })
    }
}

fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(DATA_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > DATA_FILE_BYTES {
        return Err(Error::new(format!("a data file may hold {} MiB", DATA_FILE_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(|cause| Error::new(format!("save it as UTF-8 ({cause})")))
}
