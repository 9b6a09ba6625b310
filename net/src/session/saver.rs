//! The thread that writes saves, so that neither the game nor the network waits for the disk.

use std::path::{Path, PathBuf};

use instep_os::fs;
use instep_os::task::Background;
use instep_replay::SAVE_EXTENSION;

use super::storage::ReplayPath;
use super::{Error, Storage, names};
use crate::playing::{Errand, SaveFile};
use crate::protocol::{Notice, Task};
use crate::transport::SharedPeer;

/// Where a save is, or why it could not be written.
pub(super) type Written = Result<PathBuf, String>;

pub(super) struct Saver {
    errands: Option<flume::Sender<Option<Errand>>>,
    thread: Option<Background<Option<Written>>>,
}

/// Where one peer's saves go.
pub(super) struct Shelf {
    pub game: String,
    pub storage: Storage,
    /// The file that the user has named.
    pub named: Option<PathBuf>,
    pub replay: ReplayPath,
}

impl Saver {
    /// Each save is reported through `peer`.
    pub fn spawn(shelf: Shelf, peer: SharedPeer) -> Result<Self, Error> {
        let (errands, queue) = flume::unbounded();
        let work = move || async move {
            let (mut own, mut last) = (None, None);
            while let Ok(Some(errand)) = queue.recv_async().await {
                match errand {
                    Errand::Save(file, to) => {
                        let Some(written) = shelf.write(&file, to, &mut own) else { continue };
                        last = Some(written.clone());
                        peer.lock().playback().assign(Task::Tell(Notice::Saved(written)));
                    }
                    Errand::Names(start, first, owners) => {
                        let replay = shelf.replay.lock().clone();
                        let key = names::MatchKey { game: &shelf.game, start, first };
                        replay.iter().for_each(|replay| key.note(&shelf.storage, replay, &owners));
                    }
                    Errand::Close { is_over } => {
                        // A save that stays would offer to go on with a match that is over.
                        let _ = own.take().filter(|_| is_over).map(fs::remove_file);
                        last.take_if(|_| is_over);
                    }
                }
            }
            last
        };
        let thread = Background::spawn("instep saves", work);
        Ok(Self { errands: Some(errands), thread: Some(thread.map_err(Error::Start)?) })
    }

    /// What [`Playing`](crate::playing::Playing) hands its errands to.
    pub fn inbox(&self) -> Box<dyn FnMut(Errand) + Send> {
        let errands = self.errands.clone();
        Box::new(move |errand| drop(errands.as_ref().map(|errands| errands.send(Some(errand)))))
    }

    /// Waits for the errands so far, and gives the last save of a match that is not over.
    pub fn finish(&mut self) -> Option<Written> {
        let _ = self.errands.take()?.send(None);
        let panicked = || Some(Err("the game panicked while its save was encoded".into()));
        self.thread.take()?.join().unwrap_or_else(panicked)
    }
}

impl Shelf {
    /// Writes `file` `to` the path given, or to the user's, or to the match's `own` in the storage.
    /// `None` if nothing is kept.
    fn write(
        &self,
        file: &SaveFile,
        to: Option<PathBuf>,
        own: &mut Option<PathBuf>,
    ) -> Option<Written> {
        let path = match to.or_else(|| self.named.clone()) {
            Some(path) => path,
            None if own.is_some() => own.clone()?,
            None => own.insert(self.new_path()?).clone(),
        };
        let written = file.saved.write(&file.identity, &*file.naming, &path);
        Some(written.map(|()| path).map_err(|error| error.to_string()))
    }

    /// Named after a replay in the storage, so that a restarted process goes on with the same file.
    fn new_path(&self) -> Option<PathBuf> {
        let is_stored = |path: &PathBuf| self.storage.keeps_replay(path);
        let replay = self.replay.lock().clone().filter(is_stored);
        let name = replay.as_deref().and_then(Path::file_name).map(PathBuf::from);
        let name = name.unwrap_or_else(|| super::storage::fresh_name(&self.game).into());
        Some(self.storage.saves().ok()??.join(name).with_extension(SAVE_EXTENSION))
    }
}
