//! Adding keyframes or tick hashes to a replay, or taking them out.

use instep_sim::Simulation;

use crate::archive::{Anchor, Archive, Store};
use crate::format::header::{End, Maker};
use crate::play::{Move, export, verify};
use crate::{Destination, Error, RawRecorder, RecordOptions, Replay};

/// The match in `replay`, recorded with `options` in a file that has no name.
pub fn record_again(
    replay: &Replay,
    world: &mut dyn Simulation,
    options: RecordOptions,
) -> Result<Archive, Error> {
    let (source, timeline) = (&replay.archive, &replay.archive.timeline);
    let mut archive = Archive::create(
        Store::in_file(instep_os::fs::tempfile()?, 0),
        // It is kept only if it verifies, and keyframes serve only the version that it names.
        Maker::of(world),
        source.header.clone(),
        &source.store.read(source.setup.clone())?,
    )?;
    if timeline.origin.0 > 0 {
        archive.append(&source.state_chunk(timeline.origin)?.to_bytes())?;
    }
    let mut recorder = RawRecorder::over(archive, Destination::Memory, options);
    let found = verify::verify_each(replay, world, None, &mut |world, playback, came_by, _| {
        let at = &playback.at;
        let keyframe = came_by != Move::Jumped && options.wants_keyframe(at.tick);
        let recovery = timeline.anchors.get(&at.tick).is_some_and(Anchor::is_recovery);
        let mut with_state = |record: fn(&mut RawRecorder, &dyn Simulation, &_), to: &mut _| {
            export(world, at).map(|checkpoint| record(to, world, &checkpoint))
        };
        match came_by {
            Move::Jumped if at.tick == timeline.origin => recorder.begin(at),
            Move::Jumped => with_state(RawRecorder::skip_to, &mut recorder)?,
            _ => recorder.frame(&playback.cursor.frame, at),
        }
        match (recovery, keyframe) {
            (true, _) => with_state(RawRecorder::restore, &mut recorder),
            (_, true) => with_state(RawRecorder::keyframe, &mut recorder),
            _ => Ok(()),
        }
    })?;
    if !found.ok() {
        return Err(Error::Unplayable(format!("it is not rewritten, as {found}")));
    }
    let mut archive = recorder.recorded();
    recorder.take_error().map_or(Ok(()), Err)?;
    if let Some(end) = &source.end {
        archive.append_end(&End { chain: Some(found.hash), ..end.clone() })?;
    }
    Ok(archive)
}
