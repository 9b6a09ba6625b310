//! Scripts from replays, and replays from scripts.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use instep_sim::{Checkpoint, Digest, Game, Seats, Tick};

use super::Cause;
use super::finding::attempt;
use super::script::{Origin, Script, step};
use crate::{Destination, EXTENSION, RecordOptions, Recorder, Replay, Saved};

/// The replay's frames, as one script for each stretch between gaps and recoveries.
pub(super) fn load<G: Game>(path: &Path) -> Result<Vec<Script<G>>, crate::Error> {
    let replay = Replay::open(path)?;
    let (info, setup) = (replay.info(), Arc::new(replay.setup::<G>()?));
    let stretch_from = |tick: Tick| -> Result<Script<G>, crate::Error> {
        let mut origin = None;
        if tick != Tick::ZERO {
            let mut player = replay.player::<G>()?;
            player.seek(tick)?;
            origin = Some(Origin::new(player.checkpoint())?);
        }
        Ok(Script { setup: setup.clone(), start: info.start, origin, frames: Vec::new() })
    };

    let mut scripts = Vec::new();
    let (mut script, mut last) = (stretch_from(info.first_tick)?, info.first_tick);
    for frame in replay.frames::<G>()? {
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
pub(super) fn save<G: Game>(
    script: &Script<G>,
    cause: Cause,
    folder: &Path,
) -> Result<PathBuf, Box<dyn Error>> {
    let Saved::Memory(bytes) = record(script)? else { unreachable!("it was recorded in memory") };
    let game = G::NAME.replace(|c: char| !c.is_alphanumeric(), "-");
    let path =
        folder.join(format!("{game}-{}-{:.8}.{EXTENSION}", cause.name(), Digest::of(&bytes)));
    let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, bytes));
    written.map_err(|error| crate::Error::writing(&path, &error))?;
    Ok(path)
}

fn record<G: Game>(script: &Script<G>) -> Result<Saved, Box<dyn Error>> {
    let Script { setup, start, origin, frames } = script;
    let origin = origin.as_ref().map(Origin::checkpoint::<G>).transpose()?;
    let options = RecordOptions { tick_hashes: true, ..RecordOptions::default() };
    let mut recorder =
        Recorder::<G>::new(Destination::Memory, options, setup, start, origin.as_ref())?;
    match script.begin() {
        Ok(mut runner) => {
            recorder.begin(runner.checkpoint());
            for frame in frames {
                // The frame that cannot be played is the one that matters most.
                let _ = step(&mut runner, frame);
                recorder.frame(frame, runner.checkpoint());
            }
        }
        Err(_) => {
            let state = attempt(Tick::ZERO, || Ok(G::start(setup, start)));
            let state = state.map_err(|_| "the match cannot start")?;
            let (hash, chain, seated) =
                (Digest::default(), Digest::default(), Seats::first(start.seats));
            recorder.begin(&Checkpoint {
                tick: Tick::ZERO,
                hash,
                chain,
                seated,
                paused: false,
                state,
            });
        }
    }
    recorder.take_error().map_or(Ok(()), Err)?;
    Ok(recorder.finish(None)?)
}
