//! Passing the earlier part of a replay to a peer that joined late.

use std::ops::Range;

use instep_sim::{Simulation, Tick};

use crate::Error;
use crate::archive::Archive;
use crate::format::block::Block;
use crate::format::chunk::{self, Chunk, Kind};
use crate::format::pack::Effort;
use crate::format::value;
use crate::play::Cursor;

/// Chunks for some of `frames`, from their start.
pub fn write(archive: &Archive, frames: Range<Tick>) -> Option<Vec<u8>> {
    let timeline = &archive.timeline;
    if frames.is_empty() || frames.start == Tick::ZERO {
        return None;
    }
    if frames.start <= timeline.origin {
        return Some(archive.state_chunk(timeline.origin).ok()?.to_bytes());
    }
    let span = timeline.span_at(frames.start)?;
    let end = span.ticks.end.min(frames.end);
    let restore = timeline.anchors.range(frames.start..end).find(|(_, at)| at.binds());
    let end = restore.map_or(end, |(tick, _)| tick.next());
    let mut out = Vec::new();
    archive.block(span).ok()?.slice(frames.start..end).write(Some(Effort::Quick), &mut out);
    if let Some((_, anchor)) = restore {
        out.extend(archive.store.read(anchor.bytes.clone()).ok()?);
    }
    Some(out)
}

/// The chunks of `excerpt` that fill the start of the first gap in `archive`.
pub fn wanted(archive: &Archive, world: &dyn Simulation, excerpt: &[u8]) -> Result<Vec<u8>, Error> {
    let chunks = chunk::split(excerpt)?;
    let Some(ticks) = archive.timeline.gaps().next() else { return Ok(Vec::new()) };
    let gap = Gap { archive, world, ticks };
    match &chunks[..] {
        [origin] if origin.head.kind == Kind::ORIGIN => gap.wanted_origin(origin),
        [frames] => gap.wanted_frames(frames, None),
        [frames, restore] => gap.wanted_frames(frames, Some(restore)),
        _ => Err(not_an_excerpt()),
    }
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

    fn wanted_frames(&self, frames: &Chunk, restore: Option<&Chunk>) -> Result<Vec<u8>, Error> {
        let gap = &self.ticks;
        if frames.head.kind != Kind::FRAMES || frames.head.tick > gap.start {
            return Err(not_an_excerpt());
        }
        let seats = self.archive.header.start.seats;
        let block = Block::read(frames, seats)?;
        let mut wanted = Vec::new();
        let end = block.ticks.end.min(gap.end);
        if gap.start < end {
            let block = block.slice(gap.start..end);
            block.write(Some(Effort::Quick), &mut wanted);
            Cursor::checked(seats, self.world, &self.archive.maker).check(block)?;
        }
        if let Some(restore) = restore {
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
