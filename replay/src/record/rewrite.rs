//! Recording a replay's match again: with other options, or with this build's hashes.

use instep_sim::simulation::Position;
use instep_sim::{Digest, Simulation};

use crate::archive::{Anchor, Archive, Store};
use crate::format::chunk::Kind;
use crate::format::header::{End, Maker};
use crate::format::value;
use crate::play::{Move, Playback, export, verify};
use crate::{Destination, Error, RawRecorder, RecordOptions, Replay, Saved, Verification};

/// A replay as this build plays it, in a file that has no name yet.
pub struct Rerecording {
    archive: Archive,
    options: RecordOptions,
    found: Verification,
}

impl Rerecording {
    pub(crate) fn of(
        replay: &Replay,
        world: &mut dyn Simulation,
        options: RecordOptions,
    ) -> Result<Self, Error> {
        let source = &replay.archive;
        let archive = Archive::create(
            Store::in_file(instep_os::fs::tempfile()?, 0),
            Maker::of(world),
            source.header.clone(),
            &source.store.read(source.setup.clone())?,
        )?;
        let recorder = RawRecorder::over(archive, Destination::Memory, options);
        let mut transcript = Transcript { source, recorder, chain: Digest::default() };
        transcript.recorder.name_inputs(world);
        let found =
            verify::verify_each(replay, world, None, &mut |world, playback, came_by, _| {
                transcript.tick(world, playback, came_by)
            })?;
        if !found.unplayed.is_empty() {
            return Err(Error::Unplayable(format!("it is not rewritten, as {found}")));
        }
        let mut archive = transcript.recorder.recorded();
        transcript.recorder.take_error().map_or(Ok(()), Err)?;
        if let Some(End { outcome: recorded, .. }) = source.end.clone() {
            // The game knows no outcome for a match that was stopped early.
            let outcome = found.outcome.clone().filter(|_| !found.ok()).or(recorded);
            archive.append_end(&End { chain: Some(transcript.chain), outcome })?;
        }
        Ok(Self { archive, options, found })
    }

    /// How this build's match compares with the recorded one.
    pub fn found(&self) -> &Verification {
        &self.found
    }

    /// Writes it. `to` may be the file that it came from.
    pub fn save(mut self, to: Destination) -> Result<Saved, Error> {
        to.save(&mut self.archive, self.options.tick_hashes, to.reserve()?)
    }
}

struct Transcript<'a> {
    source: &'a Archive,
    recorder: RawRecorder,
    /// That of the new file. A recovery in the old one brings a chain of the old hashes.
    chain: Digest,
}

impl Transcript<'_> {
    fn tick(
        &mut self,
        world: &mut dyn Simulation,
        playback: &Playback,
        came_by: Move,
    ) -> Result<(), Error> {
        let Self { source, recorder, chain } = self;
        let (timeline, tick) = (&source.timeline, playback.at.tick);
        *chain = match came_by {
            Move::Jumped => playback.at.chain,
            _ => chain.chained(playback.at.hash),
        };
        let at = &Position { chain: *chain, ..playback.at };
        if tick == timeline.origin && tick.0 > 0 {
            let origin = export(world, at)?;
            recorder.append(&value::write_checkpoint(world, Kind::ORIGIN, &origin)?);
        }
        let keyframe = came_by != Move::Jumped && recorder.options.wants_keyframe(tick);
        let recovery = timeline.anchors.get(&tick).is_some_and(Anchor::is_recovery);
        let mut with_state = |record: fn(&mut RawRecorder, &dyn Simulation, &_), to: &mut _| {
            export(world, at).map(|checkpoint| record(to, world, &checkpoint))
        };
        match came_by {
            Move::Jumped if tick == timeline.origin => recorder.begin(at),
            Move::Jumped => with_state(RawRecorder::skip_to, recorder)?,
            _ => recorder.frame(&playback.cursor.frame, at),
        }
        match (recovery, keyframe) {
            (true, _) => with_state(RawRecorder::restore, recorder),
            (_, true) => with_state(RawRecorder::keyframe, recorder),
            _ => Ok(()),
        }
    }
}
