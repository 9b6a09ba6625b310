//! Adding keyframes or tick hashes to a replay, or taking them out.

use instep_sim::Game;

use crate::archive::{Archive, Store};
use crate::format::chunk::Kind;
use crate::format::header::{End, Maker};
use crate::play::{Move, Playback};
use crate::{Destination, Error, RecordOptions, Recorder, Replay, Saved};

impl Replay {
    /// Writes the same match again with `options`; `to` may be the file that it came from.
    ///
    /// A replay that does not verify is refused, since new hashes would hide that.
    pub fn rewrite<G: Game>(self, to: Destination, options: RecordOptions) -> Result<Saved, Error> {
        let verification = self.verify::<G>()?;
        if !verification.ok() {
            return Err(Error::Unplayable(format!("it is not rewritten, as {verification}")));
        }
        let mut recorder = self.record_again::<G>(options)?;
        drop(self);
        to.reserve()?;
        to.save(&mut recorder.archive, options.tick_hashes)
    }

    fn record_again<G: Game>(&self, options: RecordOptions) -> Result<Recorder<G>, Error> {
        let source = &self.archive;
        let mut archive = Archive::create(
            Store::in_file(tempfile::tempfile()?, 0),
            // It has just verified, and keyframes serve only the version that the file names.
            Maker::of::<G>(),
            source.header.clone(),
            &source.store.read(source.setup.clone())?,
        )?;
        let origin = source.timeline.origin;
        if let Some(anchor) = source.timeline.anchors.get(&origin).filter(|at| at.binds()) {
            let mut chunk = source.chunk(&anchor.bytes)?;
            if origin.0 > 0 {
                chunk.head.kind = Kind::ORIGIN;
            }
            archive.append(&chunk.to_bytes())?;
        }
        let mut recorder = Recorder::over(archive, Destination::Memory, options);
        let (mut playback, mut events) = (Playback::<G>::new(self)?, Vec::new());
        recorder.begin(playback.at());
        while let Some(step) = playback.advance(&mut events)? {
            events.clear();
            if step != Move::Jumped {
                recorder.frame(playback.frame(), playback.at());
            }
            if source.timeline.anchors.get(&playback.at().tick).is_some_and(|at| at.binds()) {
                recorder.restore(playback.at());
            } else if step == Move::Jumped {
                recorder.skip_to(playback.at());
            }
        }
        recorder.flush();
        recorder.take_error().map_or(Ok(()), Err)?;
        if let Some(end) = &source.end {
            let chain = Some(playback.at().chain);
            recorder.archive.append_end(&End { chain, ..end.clone() })?;
        }
        Ok(recorder)
    }
}
