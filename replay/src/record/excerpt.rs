//! Passing the earlier part of a replay to a peer that joined late.

use std::ops::Range;

use instep_sim::{Simulation, Tick};

use crate::Error;
use crate::archive::Archive;
use crate::format::block::Block;
use crate::format::chunk::{self, Chunk, Kind};
use crate::format::pack::Effort;
use crate::format::value;
use crate::play::{Cursor, Inputs};

/// The largest snapshot that an excerpt begins with.
const STATE_BYTES: usize = 8 << 20;

/// Chunks for the first of `frames` that the archive has.
pub fn write(archive: &Archive, mut frames: Range<Tick>) -> Option<Vec<u8>> {
    let timeline = &archive.timeline;
    if frames.is_empty() || frames.start == Tick::ZERO {
        return None;
    }
    if frames.start <= timeline.origin {
        return Some(archive.state_chunk(timeline.origin).ok()?.to_bytes());
    }
    let mut out = Vec::new();
    if let Some(gap) = timeline.gaps().find(|gap| gap.contains(&frames.start)) {
        // The frames after a gap are of no use without the state that they follow from.
        let is_useful = gap.end < frames.end && timeline.anchors.contains_key(&(gap.end - 1));
        let state = is_useful.then(|| archive.state_chunk(gap.end - 1))?.ok()?;
        (out, frames.start) =
            (Some(state.to_bytes()).filter(|it| it.len() <= STATE_BYTES)?, gap.end);
    }
    let span = timeline.span_at(frames.start)?;
    let end = span.ticks.end.min(frames.end);
    let restore = timeline.anchors.range(frames.start..end).find(|(_, at)| at.binds());
    let end = restore.map_or(end, |(tick, _)| tick.next());
    archive.block(span).ok()?.slice(frames.start..end).write(Some(Effort::Quick), &mut out);
    if let Some((_, anchor)) = restore {
        out.extend(archive.store.read(anchor.bytes.clone()).ok()?);
    }
    Some(out)
}

/// The chunks of `excerpt` that fill a part of a gap in `archive`.
pub fn wanted(archive: &Archive, world: &dyn Simulation, excerpt: &[u8]) -> Result<Vec<u8>, Error> {
    let chunks = chunk::split(excerpt)?;
    let first = chunks.first().ok_or_else(not_an_excerpt)?.head.tick;
    let mut gaps = archive.timeline.gaps();
    let Some(ticks) = gaps.find(|gap| gap.end > first) else { return Ok(Vec::new()) };
    let gap = Gap { archive, world, ticks };
    match &chunks[..] {
        [origin] if origin.head.kind == Kind::ORIGIN => gap.wanted_origin(origin),
        [state, frames, rest @ ..] if state.head.kind != Kind::FRAMES => {
            let is_state = matches!(state.head.kind, Kind::SNAPSHOT | Kind::RESTORE);
            if !is_state || !gap.ticks.contains(&first) || frames.head.tick != first.next() {
                return Err(not_an_excerpt());
            }
            let later = Gap { ticks: first.next()..gap.ticks.end, ..gap };
            Ok([later.checked_state(state)?, later.wanted_frames(frames, rest)?].concat())
        }
        [frames, rest @ ..] => gap.wanted_frames(frames, rest),
        _ => Err(not_an_excerpt()),
    }
}

/// Whether any frame in `excerpt` has a choice.
pub fn has_choices(excerpt: &[u8], seats: u8) -> Result<bool, Error> {
    let chunks = chunk::split(excerpt)?;
    let frames = chunks.iter().find(|chunk| chunk.head.kind == Kind::FRAMES);
    frames.map_or(Ok(false), |frames| Ok(Block::read(frames, seats)?.has_choices()))
}

struct Gap<'a> {
    archive: &'a Archive,
    world: &'a dyn Simulation,
    ticks: Range<Tick>,
}

impl Gap<'_> {
    fn wanted_origin(&self, origin: &Chunk) -> Result<Vec<u8>, Error> {
        let tick = origin.head.tick;
        if tick == self.archive.timeline.origin {
            return Ok(Vec::new());
        }
        if self.ticks.start != Tick(1) || !self.ticks.contains(&tick) {
            return Err(not_an_excerpt());
        }
        self.checked_state(origin)
    }

    fn wanted_frames(&self, frames: &Chunk, rest: &[Chunk]) -> Result<Vec<u8>, Error> {
        let gap = &self.ticks;
        if frames.head.kind != Kind::FRAMES || frames.head.tick > gap.start || rest.len() > 1 {
            return Err(not_an_excerpt());
        }
        let seats = self.archive.header.start.seats;
        let block = Block::read(frames, seats)?;
        let mut wanted = Vec::new();
        let end = block.ticks.end.min(gap.end);
        if gap.start < end {
            let block = block.slice(gap.start..end);
            block.write(Some(Effort::Quick), &mut wanted);
            Cursor::checked(seats, Inputs::exactly(self.world)).check(block)?;
        }
        if let [restore] = rest {
            if (restore.head.kind, restore.head.tick.next()) != (Kind::RESTORE, block.ticks.end) {
                return Err(not_an_excerpt());
            }
            if gap.contains(&restore.head.tick) {
                wanted.extend(self.checked_state(restore)?);
            }
        }
        Ok(wanted)
    }

    fn checked_state(&self, chunk: &Chunk) -> Result<Vec<u8>, Error> {
        value::read_checkpoint(self.world, chunk, &self.archive.maker)?;
        Ok(chunk.to_bytes())
    }
}

fn not_an_excerpt() -> Error {
    Error::damaged("the excerpt is not of the frames that are missing")
}
