//! Who played in one's own replays. A replay is made to be shared, so its names are kept beside it.

use std::path::{Path, PathBuf};

use instep_os::fs;
use instep_replay::{Owner, replace_file};
use instep_sim::{Digest, Start, Tick, encoding};

use super::Storage;
use crate::protocol::short_hash;

const FOLDER: &str = "players";
/// Leads each file, so that a later layout can be told from this one.
const LAYOUT: u8 = 1;

/// What a replay says of its match. Two matches that were given one seed share it.
pub(super) struct MatchKey<'a> {
    pub game: &'a str,
    pub start: Start,
    pub first: Tick,
}

impl MatchKey<'_> {
    /// The folder of the match, with a file for each replay that has been recorded of it.
    fn folder(&self, storage: &Storage) -> Option<PathBuf> {
        let key = short_hash(&encoding::encode(&(self.game, self.start, self.first)).ok()?);
        Some(storage.path(FOLDER).ok()??.join(format!("{key:016x}")))
    }

    fn file(&self, storage: &Storage, replay: &Path) -> Option<PathBuf> {
        let replay = fs::canonicalize(replay).ok()?;
        let name = Digest::of(replay.as_os_str().as_encoded_bytes());
        Some(self.folder(storage)?.join(format!("{:.16}", name.to_string())))
    }

    /// Without the note a replay only shows numbered players, so a failure is not worth a word.
    pub fn note(&self, storage: &Storage, replay: &Path, owners: &[Owner]) {
        let file = self.file(storage, replay).zip(encoding::encode(&(LAYOUT, owners)).ok());
        let _ = file.map(|(file, bytes)| replace_file(&file, &bytes));
    }

    /// The owners in `replay`. One that was moved, or that another player recorded, has them if all
    /// matches with this key had the same.
    pub fn owners(&self, storage: &Storage, replay: &Path) -> Option<Vec<Owner>> {
        let read = |file: PathBuf| match encoding::decode(&fs::read(file).ok()?).ok()? {
            (LAYOUT, owners) => Some::<Vec<Owner>>(owners),
            _ => None,
        };
        self.file(storage, replay).and_then(read).or_else(|| {
            let files = fs::read_dir(self.folder(storage)?).ok()?.flatten();
            let mut all = files.filter_map(|file| read(file.path()));
            all.next().filter(|first| all.all(|other| other == *first))
        })
    }
}
