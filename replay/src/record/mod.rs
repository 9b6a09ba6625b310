//! Writing a replay as its match is played.

pub mod bots;
mod excerpt;
mod rewrite;

use std::ops::Range;

pub use bots::RawBotMatch;
use instep_sim::simulation::{Position, RawCheckpoint};
use instep_sim::{Digest, RawFrame, Simulation, Start, Tick, TickRate, limits};
pub use rewrite::Rerecording;

use crate::archive::{self, Archive};
use crate::format::block::{self, Block, WIDEST_STRIDE};
use crate::format::chunk::{Head, Kind};
use crate::format::header::{End, Header, Maker};
use crate::format::value;
use crate::{Destination, Error, Replay, Saved};

/// A chunk is flushed early once its inputs take this many bytes.
const FLUSH_BYTES: usize = 64 << 10;

/// What a replay holds besides its frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RecordOptions {
    /// A hash for every tick, at 4 bytes each, which places a divergence exactly.
    /// Without them it is placed within 256 ticks.
    pub tick_hashes: bool,
    /// A copy of the state every so many ticks, so that a first seek need not play from the start.
    pub keyframe_every: Option<u32>,
}

impl RecordOptions {
    /// An interval for keyframes that suits most games: about half a minute at 60 ticks a second.
    pub const KEYFRAME_TICKS: u32 = 2048;

    /// Whether a keyframe is due at `tick`.
    pub fn wants_keyframe(&self, tick: Tick) -> bool {
        self.keyframe_every.is_some_and(|every| tick.0.is_multiple_of(every))
    }
}

/// Writes the replay of any [`Simulation`]. It flushes about once a second of match time, so a
/// crash loses no more. A world is asked only for its identity and the names of its fields, so it
/// need not be the one that plays.
///
/// Recording never stops a match: a failure is kept for [`Self::take_error`], and what a full disk
/// refuses waits in memory until there is room.
pub struct RawRecorder {
    archive: Archive,
    to: Destination,
    options: RecordOptions,
    /// The frames not yet flushed. It ends where the next frame belongs.
    block: Block,
    block_bytes: usize,
    /// The value of its first track, for the frame in hand.
    control: Vec<u8>,
    flush_every: u32,
    /// The chain at the last tick, if it is known.
    chain: Option<Digest>,
    /// The last tick that the limit on length allows.
    longest: Tick,
    /// The first tick that could not be recorded. Nothing from there on is, nor an end.
    stopped_at: Option<Tick>,
    /// The last tick that the storage has taken.
    flushed: Tick,
    /// The storage has refused a write before, and that has been noted.
    write_failed: bool,
    errors: Vec<Error>,
}

impl RawRecorder {
    /// Begins a replay. A match that resumes another begins at the checkpoint `origin`.
    pub fn new(
        to: Destination,
        options: RecordOptions,
        world: &dyn Simulation,
        setup: &[u8],
        start: &Start,
        tick_rate: TickRate,
        origin: Option<&RawCheckpoint>,
    ) -> Result<Self, Error> {
        let header = Header { tick_rate, start: *start };
        header.check()?;
        let setup = value::write_setup(world, setup)?;
        let state =
            origin.map(|at| value::write_checkpoint(world, Kind::ORIGIN, at)).transpose()?;
        let mut archive = Archive::create(to.create(0)?, Maker::of(world), header, &setup)?;
        archive.append(&state.unwrap_or_default())?;
        let mut recorder = Self::over(archive, to, options);
        recorder.name_inputs(world);
        recorder.chain = origin.map(|origin| origin.at.chain);
        recorder.flush();
        Ok(recorder)
    }

    /// Goes on with the replay of a process that crashed or left: copies all of `earlier` but its
    /// end to `to`, and appends from there. `to` may be the file that `earlier` came from.
    pub fn reopen(
        to: Destination,
        options: RecordOptions,
        earlier: &Replay,
    ) -> Result<Self, Error> {
        let earlier = &*earlier.archive;
        let bytes = earlier.store.read(0..earlier.len_without_end())?;
        let index = Archive::scan(&bytes[..])?;
        let mut store = to.create(bytes.len() as u64)?;
        store.tail = bytes;
        let mut recorder = Self::over(index.reopened(store), to, options);
        let end = earlier.end.as_ref().filter(|_| earlier.timeline.last == recorder.last());
        recorder.chain = end.and_then(|end| end.chain);
        recorder.flush();
        Ok(recorder)
    }

    /// Has the finished replay name the fields of `world`'s inputs, so that it still plays once
    /// they have changed. Only a recorder from [`Self::reopen`] needs to be told.
    pub fn name_inputs(&mut self, world: &dyn Simulation) {
        self.archive.input_rules = Some(world.input_rules());
    }

    fn over(archive: Archive, to: Destination, options: RecordOptions) -> Self {
        let Header { tick_rate, start } = archive.header;
        // A power of two, so that each chunk ends with a hash that the compact file may keep.
        let near_a_second = tick_rate.ticks_in(std::time::Duration::from_millis(1500));
        let flush_every = 1 << near_a_second.clamp(1, WIDEST_STRIDE).ilog2();
        let stride = if options.tick_hashes { 1 } else { flush_every };
        Self {
            block: Block::new(archive.timeline.last.next(), start.seats, stride),
            block_bytes: 0,
            control: Vec::new(),
            flush_every,
            chain: None,
            longest: archive.longest(tick_rate),
            stopped_at: None,
            flushed: Tick::ZERO,
            write_failed: false,
            errors: Vec::new(),
            archive,
            to,
            options,
        }
    }

    /// Records where the match begins: at tick 0, or at its origin.
    pub fn begin(&mut self, at: &Position) {
        if at.tick == self.last() {
            self.chain = Some(at.chain);
        }
        if at.tick == Tick::ZERO {
            self.append(&archive::begin_chunk(at.chain.piece()));
        }
    }

    /// Records the frame just played, and `at`, where it led. Each input must be one that the
    /// simulation [accepts](instep_sim::simulation::InputRules::accepts), an empty seat's too.
    pub fn frame(&mut self, frame: &RawFrame, at: &Position) {
        assert_eq!(frame.inputs.len() + 1, self.block.tracks.len(), "a frame has one input a seat");
        let tick = frame.tick;
        self.void_after(tick - 1);
        let size = frame.inputs.iter().map(Vec::len).max().unwrap_or(0);
        if size > limits::INPUT_BYTES {
            self.stop(tick, Error::too_large("an input", size, limits::INPUT_BYTES));
        }
        if let Some(size) = frame.chosen.iter().map(|(_, choice)| choice.0.len()).max() {
            let allowed = match size {
                ..=limits::CHOICE_BYTES => self.archive.allow_choices(),
                _ => Err(Error::Limit {
                    what: format!("a choice of {size} bytes"),
                    limit: format!("{} bytes", limits::CHOICE_BYTES),
                }),
            };
            allowed.unwrap_or_else(|cause| self.stop(tick, cause));
        }
        if !self.takes(tick) {
            return;
        }
        if tick != self.block.ticks.end {
            self.seal();
            self.block.restart(tick);
        }
        block::control(frame, &mut self.control);
        self.block.tracks[0].set(tick, &self.control);
        for (track, input) in self.block.tracks[1..].iter_mut().zip(&frame.inputs) {
            self.block_bytes += track.set(tick, input);
        }
        self.block.ticks.end = tick.next();
        self.chain = Some(at.chain);
        if tick.0 & (self.block.stride - 1) == 0 {
            self.block.pieces.push(at.chain.piece());
        }
        if tick.0 & (self.flush_every - 1) == 0 || self.block_bytes >= FLUSH_BYTES {
            self.flush();
        }
    }

    /// Records a state to seek from. Call it right after [`Self::frame`] at each tick for which
    /// [`RecordOptions::wants_keyframe`].
    pub fn keyframe(&mut self, world: &dyn Simulation, at: &RawCheckpoint) {
        if at.at.tick == self.last() {
            self.append_state(world, Kind::KEYFRAME, at);
        }
    }

    /// Records that the ticks after `tick` are void. The next frame is the one after it.
    /// It may go back any distance, as far as the replay's origin.
    pub fn void_after(&mut self, tick: Tick) {
        self.stopped_at.take_if(|stopped| tick < *stopped);
        let tick = tick.max(self.archive.timeline.origin);
        if tick < self.last() {
            self.chain = None;
            self.append(&Head::new(Kind::VOID, tick).with_body(&[]));
        }
    }

    /// Records a recovery from a desync: the state and chain at this tick are these,
    /// whatever the frames led to. Later ticks are void.
    pub fn restore(&mut self, world: &dyn Simulation, at: &RawCheckpoint) {
        self.go_on_from(world, Kind::RESTORE, at);
    }

    /// Records the snapshot that a joiner goes on from. Later ticks are void, and earlier ones
    /// that were not recorded are a gap until [`Self::backfill`] fills it.
    pub fn skip_to(&mut self, world: &dyn Simulation, at: &RawCheckpoint) {
        self.go_on_from(world, Kind::SNAPSHOT, at);
    }

    fn go_on_from(&mut self, world: &dyn Simulation, kind: Kind, state: &RawCheckpoint) {
        let Position { tick, chain, .. } = state.at;
        self.void_after(tick);
        self.append_state(world, kind, state);
        self.chain = (tick == self.last()).then_some(chain).or(self.chain);
    }

    /// The frames of the first gap.
    pub fn missing(&self) -> Option<Range<Tick>> {
        self.gaps().next()
    }

    /// The frames of each gap, in order.
    pub fn gaps(&self) -> impl Iterator<Item = Range<Tick>> {
        self.archive.timeline.gaps()
    }

    /// The last tick recorded.
    pub fn last(&self) -> Tick {
        self.block.ticks.end - 1
    }

    /// The last tick that the storage has taken.
    pub fn flushed(&self) -> Tick {
        self.flushed
    }

    /// Writes what has been recorded so far, without waiting for the next second.
    pub fn flush(&mut self) {
        self.seal();
        if self.archive.store.tail.is_empty() {
            return;
        }
        match self.archive.store.flush() {
            Ok(()) => self.flushed = self.last(),
            Err(error) if !self.write_failed => {
                self.write_failed = true;
                self.errors.push(self.to.refused(&error, self.flushed));
            }
            Err(_) => {}
        }
    }

    /// The next failure that the player should be told of. A full disk is reported once.
    pub fn take_error(&mut self) -> Option<Error> {
        (!self.errors.is_empty()).then(|| self.errors.remove(0))
    }

    /// Chunks for the first of `frames` that this replay has, or `None` if it has none.
    ///
    /// An excerpt holds at most 4,096 frames or about 256 KiB of them. After a gap it begins with
    /// the snapshot that they follow from, and it ends with the state of any recovery at its last
    /// tick. The origin of a resumed match is an excerpt of its own.
    pub fn excerpt(&mut self, frames: Range<Tick>) -> Option<Vec<u8>> {
        if frames.start >= self.block.ticks.start {
            self.flush();
        }
        excerpt::write(&self.archive, frames)
    }

    /// Fills a part of a gap from a peer's [`Self::excerpt`]. What is not missing any
    /// more is ignored. An excerpt that is refused changes nothing.
    pub fn backfill(&mut self, world: &dyn Simulation, excerpt: &[u8]) -> Result<(), Error> {
        self.seal();
        let wanted = excerpt::wanted(&self.archive, world, excerpt)?;
        if excerpt::has_choices(&wanted, self.archive.header.start.seats)? {
            self.archive.allow_choices()?;
        }
        self.append(&wanted);
        Ok(())
    }

    /// What has been recorded so far, to be read while recording goes on.
    pub fn so_far(&mut self) -> Result<Replay, Error> {
        Ok(Replay { archive: self.recorded().into() })
    }

    fn recorded(&mut self) -> Archive {
        self.flush();
        self.archive.clone()
    }

    /// Ends the replay and rewrites it compactly: beside itself, then in its place.
    /// `outcome` is `None` if the player left before the end.
    ///
    /// A replay that [stopped](Error::Stopped) before the match did is saved as unfinished.
    /// A file that the disk had no room for is an [`Error::CutShort`].
    pub fn finish(mut self, outcome: Option<&str>) -> Result<Saved, Error> {
        self.end(outcome)?;
        let flushed = self.archive.store.flush();
        let saved = self.to.save(&mut self.archive, self.options.tick_hashes, None);
        let (Err(Error::Io { .. }), Destination::File { path, .. }) = (&saved, &self.to) else {
            return saved;
        };
        match (flushed, Replay::open(path)) {
            // No room for a second copy: the file is longer than it need be, but it is all there.
            (Ok(()), Ok(_)) => Ok(Saved::File(path.clone())),
            (Err(why), Ok(held)) => {
                let (path, ticks) = (path.clone(), held.last_playable());
                Err(Error::CutShort { path, ticks, reason: why.to_string() })
            }
            (_, Err(_)) => saved,
        }
    }

    /// Ends the replay and opens it as it was recorded, which saves the time of rewriting it.
    pub fn into_replay(mut self, outcome: Option<&str>) -> Result<Replay, Error> {
        self.end(outcome)?;
        Replay::from_bytes(self.archive.store.read(0..self.archive.store.len())?)
    }

    fn end(&mut self, outcome: Option<&str>) -> Result<(), Error> {
        self.flush();
        if self.stopped_at.is_some() {
            return Ok(());
        }
        self.archive.append_end(&End { chain: self.chain, outcome: outcome.map(Into::into) })
    }

    /// Whether `tick` is still recorded.
    fn takes(&mut self, tick: Tick) -> bool {
        if tick > self.longest
            && self.stopped_at.is_none()
            && let Err(too_long) = self.archive.check_length(tick, self.archive.header.tick_rate)
        {
            self.stop(tick, too_long);
        }
        self.stopped_at.is_none()
    }

    /// Gives up recording from `tick` on.
    pub(crate) fn stop(&mut self, tick: Tick, cause: Error) {
        if self.stopped_at.is_none() {
            self.stopped_at = Some(tick);
            self.errors.push(Error::Stopped { last: self.last(), cause: cause.into() });
            self.flush();
        }
    }

    fn append_state(&mut self, world: &dyn Simulation, kind: Kind, state: &RawCheckpoint) {
        if self.takes(state.at.tick) {
            match value::write_checkpoint(world, kind, state) {
                Ok(chunk) => self.append(&chunk),
                Err(error) => self.stop(state.at.tick, error),
            }
        }
    }

    /// Writes `chunks` after the frames so far.
    fn append(&mut self, chunks: &[u8]) {
        self.seal();
        self.errors.extend(self.archive.append(chunks).err());
        self.block.restart(self.archive.timeline.last.next());
        self.longest = self.archive.longest(self.archive.header.tick_rate);
        self.flush();
    }

    /// Closes the chunk of frames in hand.
    fn seal(&mut self) {
        if self.block.len() > 0 {
            self.errors.extend(self.archive.append_block(&self.block).err());
            self.block.restart(self.block.ticks.end);
            self.block_bytes = 0;
        }
    }
}

/// A panic in the game must not lose the frames that led to it.
impl Drop for RawRecorder {
    fn drop(&mut self) {
        self.flush();
    }
}
