//! Writing a replay as its match is played.

mod bots;
mod excerpt;
mod rewrite;

use std::ops::Range;

pub use bots::BotMatch;
use instep_sim::{Checkpoint, Digest, Frame, Game, Start, Tick, encoding, limits};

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
}

/// Writes a replay. It flushes about once a second of match time, so a crash loses no more.
///
/// Recording never stops a match: a failure is kept for [`Self::take_error`], and what a full disk
/// refuses waits in memory until there is room.
pub struct Recorder<G: Game> {
    archive: Archive,
    to: Destination,
    options: RecordOptions,
    /// The frames not yet flushed. It ends where the next frame belongs.
    block: Block,
    block_bytes: usize,
    flush_every: u32,
    /// The latest input of each seat, so that only changes are encoded.
    inputs: Vec<G::Input>,
    scratch: Vec<u8>,
    /// The chain at the last tick, if it is known.
    chain: Option<Digest>,
    /// The last tick that the limit on length allows.
    longest: Tick,
    /// The first failure, and whether it has been handed out.
    failure: Option<(Error, bool)>,
}

impl<G: Game> Recorder<G> {
    /// Begins a replay. A match that resumes another begins at the checkpoint `origin`.
    pub fn new(
        to: Destination,
        options: RecordOptions,
        setup: &G::Setup,
        start: &Start,
        origin: Option<&Checkpoint<G>>,
    ) -> Result<Self, Error> {
        let header = Header { tick_rate: G::tick_rate(setup), start: *start };
        header.check()?;
        let setup = value::write(Kind::SETUP, Tick::ZERO, setup)?;
        let mut archive = Archive::create(to.create()?, Maker::of::<G>(), header, &setup)?;
        if let Some(origin) = origin {
            archive.append(&value::write(Kind::ORIGIN, origin.tick, origin)?)?;
        }
        let mut recorder = Self::over(archive, to, options);
        recorder.chain = origin.map(|origin| origin.chain);
        recorder.flush();
        Ok(recorder)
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
            flush_every,
            inputs: vec![G::Input::default(); start.seats.into()],
            scratch: Vec::new(),
            chain: None,
            longest: archive.longest(tick_rate),
            failure: None,
            archive,
            to,
            options,
        }
    }

    /// Records where the match begins: at tick 0, or at its origin.
    pub fn begin(&mut self, at: &Checkpoint<G>) {
        if at.tick == self.last() {
            self.chain = Some(at.chain);
        }
        if at.tick == Tick::ZERO {
            self.append(Ok(archive::begin_chunk(at.chain.piece())));
        }
    }

    /// Records the frame just played, and `at`, where it led.
    pub fn frame(&mut self, frame: &Frame<G::Input>, at: &Checkpoint<G>) {
        let tick = frame.tick;
        if tick > self.longest {
            let too_long = self.archive.check_length(tick, self.archive.header.tick_rate);
            return self.note(too_long);
        }
        if tick != self.block.ticks.end {
            self.seal();
            self.void_after(tick - 1);
            self.block.restart(tick);
        }
        if let Err(error) = self.take_inputs(frame) {
            // The block is half written: give up its frames rather than keep a wrong one.
            self.block.restart(self.archive.timeline.last.next());
            (self.longest, self.chain) = (Tick::ZERO, None);
            return self.note(Err(error));
        }
        self.block.tracks[0].set(tick, &block::control(frame));
        self.block.ticks.end = tick.next();
        self.chain = Some(at.chain);
        if tick.0 & (self.block.stride - 1) == 0 {
            self.block.pieces.push(at.chain.piece());
        }
        if self.options.keyframe_every.is_some_and(|every| tick.0.is_multiple_of(every)) {
            self.append(value::write(Kind::KEYFRAME, tick, at));
        } else if tick.0 & (self.flush_every - 1) == 0 || self.block_bytes >= FLUSH_BYTES {
            self.flush();
        }
    }

    fn take_inputs(&mut self, frame: &Frame<G::Input>) -> Result<(), Error> {
        assert_eq!(frame.inputs.len(), self.inputs.len(), "a frame has one input a seat");
        let tracks = self.block.tracks[1..].iter_mut();
        for ((track, last), input) in tracks.zip(&mut self.inputs).zip(&frame.inputs) {
            if input != last || track.is_empty() {
                last.clone_from(input);
                self.scratch.clear();
                encoding::encode_into(input, &mut self.scratch)?;
                let size = self.scratch.len();
                if size > limits::INPUT_BYTES {
                    return Err(Error::too_large("an input", size, limits::INPUT_BYTES));
                }
                track.set(frame.tick, &self.scratch);
                self.block_bytes += size;
            }
        }
        Ok(())
    }

    /// Records that the ticks after `tick` are void. The next frame is the one after it.
    pub fn void_after(&mut self, tick: Tick) {
        if tick < self.last() {
            self.chain = None;
            self.append(Ok(Head::new(Kind::VOID, tick).with_body(&[])));
        }
    }

    /// Records a recovery from a desync: the state and chain at `at.tick` are these,
    /// whatever the frames led to. Later ticks are void.
    pub fn restore(&mut self, at: &Checkpoint<G>) {
        self.go_on_from(Kind::RESTORE, at);
    }

    /// Records the snapshot that a joiner goes on from. Later ticks are void, and earlier ones
    /// that were not recorded are a gap until [`Self::backfill`] fills it.
    pub fn skip_to(&mut self, at: &Checkpoint<G>) {
        self.go_on_from(Kind::SNAPSHOT, at);
    }

    fn go_on_from(&mut self, kind: Kind, at: &Checkpoint<G>) {
        self.void_after(at.tick);
        self.append(value::write(kind, at.tick, at));
        self.chain = (at.tick == self.last()).then_some(at.chain);
    }

    /// The frames of the first gap.
    pub fn missing(&self) -> Option<Range<Tick>> {
        self.archive.timeline.gaps().next()
    }

    /// The last tick recorded.
    pub fn last(&self) -> Tick {
        self.block.ticks.end - 1
    }

    /// The first failure to record, once.
    pub fn take_error(&mut self) -> Option<Error> {
        let (error, taken) = self.failure.as_mut()?;
        (!std::mem::replace(taken, true)).then(|| error.clone())
    }

    /// Ends the replay and rewrites it compactly: beside itself, then in its place.
    /// `outcome` is `None` if the player left before the end.
    pub fn finish(mut self, outcome: Option<&str>) -> Result<Saved, Error> {
        let whole = self.end(outcome)?;
        match (self.to.save(&mut self.archive, self.options.tick_hashes), &self.to) {
            // No room for a second copy: the file is longer than it need be, but it is all there.
            (Err(Error::Io { .. }), Destination::File { path, .. }) if whole && path.exists() => {
                Ok(Saved::File(path.clone()))
            }
            (saved, _) => saved,
        }
    }

    /// Ends the replay and opens it as it was recorded, which saves the time of rewriting it.
    pub fn into_replay(mut self, outcome: Option<&str>) -> Result<Replay, Error> {
        self.end(outcome)?;
        Replay::from_bytes(self.archive.store.read(0..self.archive.store.len())?)
    }

    /// Appends the last chunk, and says whether the storage has taken everything.
    fn end(&mut self, outcome: Option<&str>) -> Result<bool, Error> {
        self.flush();
        self.archive.append_end(&End { chain: self.chain, outcome: outcome.map(Into::into) })?;
        Ok(self.archive.store.flush().is_ok())
    }

    /// Writes `chunks` after the frames so far.
    fn append(&mut self, chunks: Result<Vec<u8>, Error>) {
        self.seal();
        let appended = chunks.and_then(|chunks| self.archive.append(&chunks));
        self.note(appended);
        self.block.restart(self.archive.timeline.last.next());
        self.flush();
    }

    /// Closes the chunk of frames in hand.
    fn seal(&mut self) {
        if self.block.len() > 0 {
            let appended = self.archive.append_block(&self.block);
            self.note(appended);
            self.block.restart(self.block.ticks.end);
            self.block_bytes = 0;
        }
    }

    fn flush(&mut self) {
        self.seal();
        if !self.archive.store.tail.is_empty() {
            let flushed = self.archive.store.flush().map_err(|error| match &self.to {
                Destination::File { path, .. } => Error::writing(path, &error),
                _ => error.into(),
            });
            self.note(flushed);
        }
    }

    fn note(&mut self, result: Result<(), Error>) {
        if let Err(error) = result {
            self.failure.get_or_insert((error, false));
        }
    }
}

/// A panic in the game must not lose the frames that led to it.
impl<G: Game> Drop for Recorder<G> {
    fn drop(&mut self) {
        self.flush();
    }
}
