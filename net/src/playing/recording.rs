//! Writing the replay. It takes only agreed ticks, so that a restarted process can trust all of it.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::{Path, PathBuf};

use instep_os::fs;
use instep_replay::{Destination, EXTENSION, Error, RawRecorder, RecordOptions, Replay, Saved};
use instep_sim::simulation::{Position, RawCheckpoint};
use instep_sim::{Simulation, Tick, TickRate};

use super::history::History;
use crate::protocol::{Ending, Opening, Time};

const FLUSH_EVERY: Time = Time::from_millis(1500);
const GAPS_ASKED: usize = 32;

/// A state that goes into the replay once its tick does.
pub enum Attachment {
    Keyframe,
    /// No frame leads to what a drill has made, and a restarted process may have to go on from it.
    Drill,
    Recovery,
}

pub struct Recording {
    /// `None` if nothing is to be recorded, or the replay could not be created.
    to: Option<Destination>,
    /// Where each later match goes.
    pub next: Box<dyn FnMut() -> Option<Destination> + Send>,
    options: RecordOptions,
    recorder: Option<RawRecorder>,
    attachments: VecDeque<(Attachment, RawCheckpoint)>,
    /// When [`Self::keep_fresh`] last looked, and the last tick recorded by then.
    looked: (Time, Tick),
    errors: Vec<Error>,
}

impl Recording {
    pub fn new(to: Option<Destination>, options: RecordOptions) -> Self {
        let records = to.is_some();
        Self {
            to,
            next: Box::new(move || records.then_some(Destination::Memory)),
            options,
            recorder: None,
            attachments: VecDeque::new(),
            looked: Default::default(),
            errors: Vec::new(),
        }
    }

    /// Goes on with the replay of an earlier process. It is kept in memory if it cannot be written,
    /// since the match may have to be revived from it.
    pub fn reopen(&mut self, world: &dyn Simulation, earlier: &Replay) {
        let reopen = |to| RawRecorder::reopen(to, self.options, earlier);
        let written =
            self.to.clone().and_then(|to| reopen(to).map_err(|error| self.errors.push(error)).ok());
        self.recorder = written.or_else(|| reopen(Destination::Memory).ok());
        self.recorder.iter_mut().for_each(|recorder| recorder.name_inputs(world));
    }

    /// Creates the replay, unless it exists. The match begins at `origin`.
    pub fn create(
        &mut self,
        world: &dyn Simulation,
        opening: &Opening,
        tick_rate: TickRate,
        origin: &Position,
    ) {
        let Some(to) = self.to.clone().filter(|_| self.recorder.is_none()) else { return };
        let Opening { setup, start, origin: state, .. } = opening;
        match RawRecorder::new(to, self.options, world, setup, start, tick_rate, state.as_ref()) {
            Ok(recorder) => self.recorder.insert(recorder).begin(origin),
            Err(error) => {
                self.to = None;
                self.errors.push(error);
            }
        }
    }

    /// The last tick in the replay.
    fn last(&self) -> Tick {
        self.recorder.as_ref().map_or(Tick::MAX, RawRecorder::last)
    }

    pub fn wants_keyframe(&self, tick: Tick) -> bool {
        self.options.wants_keyframe(tick) && tick > self.last()
    }

    pub fn attach(&mut self, kind: Attachment, state: RawCheckpoint) {
        if state.at.tick > self.last() {
            self.attachments.push_back((kind, state));
        }
    }

    /// Records the ticks through `last` that the replay lacks.
    pub fn record(&mut self, world: &dyn Simulation, history: &History, last: Tick) {
        let Some(recorder) = self.recorder.as_mut().filter(|recorder| recorder.last() < last)
        else {
            return;
        };
        for record in history.records(recorder.last().next(), last) {
            recorder.frame(&record.frame, &record.at);
            while let Some((kind, state)) =
                self.attachments.pop_front_if(|(_, it)| it.at.tick <= record.at.tick)
            {
                match kind {
                    Attachment::Keyframe => recorder.keyframe(world, &state),
                    Attachment::Drill => recorder.skip_to(world, &state),
                    Attachment::Recovery => recorder.restore(world, &state),
                }
            }
        }
    }

    /// The recorder flushes by the ticks. In a match that runs slowly, this does by the time.
    pub fn keep_fresh(&mut self, now: Time) {
        let (at, last) = self.looked;
        if let Some(recorder) = self.recorder.as_mut().filter(|_| now >= at + FLUSH_EVERY) {
            if recorder.flushed() <= last {
                recorder.flush();
            }
            self.looked = (now, recorder.last());
        }
    }

    /// Writes out all that has been recorded. `at` is the confirmed tick.
    pub fn flush(&mut self, at: &Position) {
        if let Some(recorder) = &mut self.recorder {
            // An earlier process may have recorded that tick, and its file lacks the chain.
            Some(at)
                .filter(|at| at.tick > Tick::ZERO)
                .into_iter()
                .for_each(|at| recorder.begin(at));
            recorder.flush();
        }
    }

    /// The ticks after `last` are played again. Those that are in the replay stay.
    pub fn rewind(&mut self, last: Tick) {
        self.attachments.retain(|(_, state)| state.at.tick <= last);
    }

    /// The ticks after `last` are not part of the match.
    pub fn void_after(&mut self, last: Tick) {
        self.rewind(last);
        self.recorder.iter_mut().for_each(|recorder| recorder.void_after(last));
    }

    /// The match goes on from `snapshot`.
    pub fn skip_to(&mut self, world: &dyn Simulation, snapshot: &RawCheckpoint) {
        self.attachments.clear();
        if let Some(recorder) =
            self.recorder.as_mut().filter(|recorder| recorder.last() < snapshot.at.tick)
        {
            recorder.skip_to(world, snapshot);
        }
    }

    /// The match goes on from the state that was `kept` after a desync.
    pub fn restore(&mut self, world: &dyn Simulation, kept: &RawCheckpoint) {
        self.rewind(kept.at.tick - 1);
        match &mut self.recorder {
            Some(recorder) if recorder.last() >= kept.at.tick => recorder.restore(world, kept),
            Some(_) => self.attachments.push_back((Attachment::Recovery, kept.clone())),
            None => {}
        }
    }

    /// Ends the replay of a fork that is left behind. A file is kept, under another name.
    pub fn abandon(&mut self) {
        match (&self.to, self.recorder.take()) {
            (Some(Destination::File { path, .. }), Some(recorder)) => {
                self.errors.extend(recorder.finish(None).err());
                // If it stays, creating the next replay reports that.
                let _ = fs::rename(path, name_beside(path));
            }
            (_, recorder) => self.recorder = recorder,
        }
        self.void_after(Tick::ZERO);
    }

    pub fn so_far(&mut self) -> Option<Replay> {
        self.recorder.as_mut()?.so_far().ok()
    }

    /// The first few gaps.
    pub fn missing(&self) -> Vec<Range<Tick>> {
        self.recorder.iter().flat_map(RawRecorder::gaps).take(GAPS_ASKED).collect()
    }

    /// The first stretch of the `wanted` frames that this replay has.
    pub fn excerpt(&mut self, wanted: Vec<Range<Tick>>) -> Option<Vec<u8>> {
        let recorder = self.recorder.as_mut()?;
        wanted.into_iter().take(GAPS_ASKED).find_map(|frames| recorder.excerpt(frames))
    }

    /// Fills a part of a gap, and says whether any has become smaller.
    pub fn backfill(&mut self, world: &dyn Simulation, excerpt: &[u8]) -> bool {
        let before = self.missing();
        self.recorder.as_mut().is_some_and(|it| it.backfill(world, excerpt).is_ok())
            && self.missing() != before
    }

    pub fn take_error(&mut self) -> Option<Error> {
        self.errors.pop().or_else(|| self.recorder.as_mut()?.take_error())
    }

    pub fn take_recorder(&mut self) -> Option<RawRecorder> {
        self.recorder.take().inspect(|_| self.to = None)
    }

    /// Ends the replay of a match that has had this `ending`, or has been left.
    pub fn finish(&mut self, ending: Option<&Ending>) -> Result<Option<Saved>, Error> {
        self.attachments.clear();
        let Some(recorder) = self.take_recorder() else { return Ok(None) };
        let ending = ending.filter(|ending| recorder.last() == ending.tick);
        recorder.finish(ending.map(|ending| ending.outcome.as_str())).map(Some)
    }

    /// Has the next match recorded elsewhere. A place that is still unused is kept.
    pub fn move_on(&mut self) {
        if self.to.is_none() {
            (self.to, self.looked) = ((self.next)(), Default::default());
        }
    }
}

/// A name beside the replay at `path` that no file has: `match.1.replay` for `match.replay`.
pub(crate) fn name_beside(path: &Path) -> PathBuf {
    let mut names = (1u32..).map(|n| path.with_extension(format!("{n}.{EXTENSION}")));
    names.find(|name| fs::symlink_metadata(name).is_err()).expect("some name is free")
}
