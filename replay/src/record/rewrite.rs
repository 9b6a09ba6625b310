//! Adding keyframes or tick hashes to a replay, or taking them out.

use instep_sim::Game;

use crate::archive::{Anchor, Archive, Store};
use crate::format::header::{End, Maker};
use crate::play::Move;
use crate::{Destination, Error, RecordOptions, Recorder, Replay, Saved};

impl Replay {
    /// Writes the same match again with `options`; `to` may be the file that it came from.
    ///
    /// A replay that does not verify is refused, since new hashes would hide that. The hashes
    /// of a desync that the recorder recovered from are replaced by the true ones. Optional
    /// chunks, which this version does not know, are dropped.
    pub fn rewrite<G: Game>(self, to: Destination, options: RecordOptions) -> Result<Saved, Error> {
        let mut recorder = self.record_again::<G>(options)?;
        drop(self);
        to.reserve()?;
        to.save(&mut recorder.archive, options.tick_hashes)
    }

    fn record_again<G: Game>(&self, options: RecordOptions) -> Result<Recorder<G>, Error> {
        let (source, timeline) = (&self.archive, &self.archive.timeline);
        let mut archive = Archive::create(
            Store::in_file(tempfile::tempfile()?, 0),
            // It is kept only if it verifies, and keyframes serve only the version that it names.
            Maker::of::<G>(),
            source.header.clone(),
            &source.store.read(source.setup.clone())?,
        )?;
        if timeline.origin.0 > 0 {
            archive.append(&source.state_chunk(timeline.origin)?.to_bytes())?;
        }
        let mut recorder = Recorder::over(archive, Destination::Memory, options);
        let found = self.verify_each::<G>(|playback, came_by, _| {
            let (at, first) = (playback.at(), playback.at().tick == timeline.origin);
            match came_by {
                Move::Jumped if first => recorder.begin(at),
                Move::Jumped => recorder.skip_to(at),
                _ => recorder.frame(playback.frame(), at),
            }
            if timeline.anchors.get(&at.tick).is_some_and(Anchor::is_recovery) {
                recorder.restore(at);
            }
        })?;
        if !found.ok() {
            return Err(Error::Unplayable(format!("it is not rewritten, as {found}")));
        }
        recorder.flush();
        recorder.take_error().map_or(Ok(()), Err)?;
        if let Some(end) = &source.end {
            recorder.archive.append_end(&End { chain: Some(found.hash), ..end.clone() })?;
        }
        Ok(recorder)
    }
}
