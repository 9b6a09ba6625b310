//! Scripts from replays, and replays from scripts.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use instep_sim::simulation::Position;
use instep_sim::{Digest, Tick};

use super::Cause;
use super::finding::attempt;
use super::script::{Origin, Script};
use super::subject::Subject;
use crate::play::export;
use crate::{Destination, EXTENSION, RawRecorder, RecordOptions, Replay, Saved};

/// The replay's frames, as one script for each stretch between gaps and recoveries.
pub(super) fn load(subject: &Subject, path: &Path) -> Result<Vec<Script>, crate::Error> {
    let (replay, mut world) = (Replay::open(path)?, (subject.factory)());
    let (info, setup) = (replay.info(), Arc::<[u8]>::from(replay.raw_setup(&*world)?));
    // A panic is no fault of the file. It is found when the script is played.
    attempt(Tick::ZERO, || Ok(replay.archive.start(&mut *world))).unwrap_or(Ok(()))?;
    let stretch_from = |tick: Tick| -> Result<Script, crate::Error> {
        let mut origin = None;
        if tick != Tick::ZERO {
            let world = &mut *(subject.factory)();
            let mut player = replay.player_with(world)?;
            player.seek(world, tick)?;
            origin = Some(Origin::new(&export(world, player.position())?)?);
        }
        Ok(Script { setup: setup.clone(), start: info.start, origin, frames: Vec::new() })
    };

    let mut scripts = Vec::new();
    let (mut script, mut last) = (stretch_from(info.first_tick)?, info.first_tick);
    for frame in replay.frames_with(&*world)? {
        let frame = frame?;
        if frame.tick != last.next() || info.recoveries.contains(&last) {
            scripts.push(std::mem::replace(&mut script, stretch_from(frame.tick - 1)?));
        }
        last = frame.tick;
        script.frames.push(frame);
    }
    scripts.push(script);
    Ok(scripts)
}

/// Saves `script` in `folder`, under a name made from its bytes, so that it replaces no other.
pub(super) fn save(
    subject: &Subject,
    script: &Script,
    cause: Cause,
    folder: &Path,
) -> Result<PathBuf, Box<dyn Error>> {
    let Saved::Memory(bytes) = record(subject, script)? else {
        unreachable!("it was recorded in memory")
    };
    let game = subject.identity.name.replace(|c: char| !c.is_alphanumeric(), "-");
    let path =
        folder.join(format!("{game}-{}-{:.8}.{EXTENSION}", cause.name(), Digest::of(&bytes)));
    let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, bytes));
    written.map_err(|error| crate::Error::writing(&path, &error))?;
    Ok(path)
}

fn record(subject: &Subject, script: &Script) -> Result<Saved, Box<dyn Error>> {
    let Script { setup, start, origin, frames } = script;
    let origin = origin.as_ref().map(Origin::checkpoint).transpose()?;
    let mut world = (subject.factory)();
    let terms = attempt(Tick::ZERO, || world.start(setup, start));
    let rate = terms.map_err(|_| "the match cannot start")?.tick_rate;
    let (to, options) =
        (Destination::Memory, RecordOptions { tick_hashes: true, keyframe_every: None });
    let mut recorder = RawRecorder::new(to, options, &*world, setup, start, rate, origin.as_ref())?;
    match subject.begin(script) {
        Ok(mut run) => {
            recorder.begin(&run.at);
            for frame in frames {
                // The frame that cannot be played is the one that matters most.
                let _ = run.step(frame);
                recorder.frame(frame, &run.at);
            }
        }
        Err(_) => recorder.begin(&Position::default()),
    }
    recorder.take_error().map_or(Ok(()), Err)?;
    Ok(recorder.finish(None)?)
}
