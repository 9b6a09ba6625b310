//! Going on from a save or from the end of a replay.

use std::path::Path;

use instep_net::{Hosting, Raw, Save, Storage};
use instep_replay::{Label, Replay};

use crate::error::InFile;
use crate::{Error, RawTitle, Result};

/// The match that goes on from `file`. The players of a replay are known only to a `storage` that
/// was used in its match.
pub(crate) fn hosting(title: &RawTitle, file: &Path, storage: &Storage) -> Result<Hosting<Raw>> {
    let world = &mut *title.world();
    let hosting = if Label::of(file).in_file(file)?.is_save {
        Save::open(file).and_then(|save| Hosting::from_save_with(&save, world)).in_file(file)?
    } else {
        let replay = Replay::open(file).in_file(file)?;
        let (info, (setup, checkpoint)) =
            (replay.info(), replay.last_checkpoint_with(world).in_file(file)?);
        let owners = storage.owners_in(file, &info).unwrap_or_default();
        Hosting {
            resume: Some(checkpoint),
            owners,
            ..Hosting::new(setup, info.start.seats, info.start.seed)
        }
    };
    match world.outcome() {
        Some(outcome) => Err(Error::in_file(file, format!("this match is over: {outcome}"))),
        None => Ok(hosting),
    }
}
