//! Passing the earlier part of a replay to a peer that joined late.

use std::ops::Range;

use instep_sim::{Game, Tick};

use super::Recorder;
use crate::Error;
use crate::format::block::Block;
use crate::format::chunk::{self, Chunk, Kind};
use crate::format::pack::Effort;
use crate::play::Cursor;

impl<G: Game> Recorder<G> {
    /// Chunks for some of `frames`, from their start, or `None` if this replay lacks that frame.
    ///
    /// An excerpt holds at most 4,096 frames or about 256 KiB of them, and at most one state:
    /// that of a recovery at its last tick, or the origin of a resumed match.
    pub fn excerpt(&mut self, frames: Range<Tick>) -> Option<Vec<u8>> {
        if frames.start >= self.block.ticks.start {
            self.flush();
        }
        let (archive, timeline) = (&self.archive, &self.archive.timeline);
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

    /// Fills the start of the first gap from a peer's [`Self::excerpt`]. What is not missing any
    /// more is ignored. An excerpt that is refused changes nothing.
    pub fn backfill(&mut self, excerpt: &[u8]) -> Result<(), Error> {
        self.seal();
        let chunks = chunk::split(excerpt)?;
        let Some(gap) = self.missing() else { return Ok(()) };
        let wanted = match &chunks[..] {
            [origin] if origin.head.kind == Kind::ORIGIN => self.wanted_origin(origin, &gap)?,
            [frames] => self.wanted_frames(frames, None, &gap)?,
            [frames, restore] => self.wanted_frames(frames, Some(restore), &gap)?,
            _ => return Err(not_an_excerpt()),
        };
        self.append(Ok(wanted));
        Ok(())
    }

    fn wanted_origin(&self, origin: &Chunk, gap: &Range<Tick>) -> Result<Vec<u8>, Error> {
        let tick = origin.head.tick;
        if tick == self.archive.timeline.origin {
            return Ok(Vec::new());
        }
        if gap.start != Tick(1) || !gap.contains(&tick) {
            return Err(not_an_excerpt());
        }
        self.archive.checkpoint::<G>(origin)?;
        Ok(origin.to_bytes())
    }

    fn wanted_frames(
        &self,
        frames: &Chunk,
        restore: Option<&Chunk>,
        gap: &Range<Tick>,
    ) -> Result<Vec<u8>, Error> {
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
            Cursor::<G>::new(seats).check(block, &self.archive.maker)?;
        }
        if let Some(restore) = restore {
            if (restore.head.kind, restore.head.tick.next()) != (Kind::RESTORE, block.ticks.end) {
                return Err(not_an_excerpt());
            }
            if gap.contains(&restore.head.tick) {
                self.archive.checkpoint::<G>(restore)?;
                wanted.extend(restore.to_bytes());
            }
        }
        Ok(wanted)
    }
}

fn not_an_excerpt() -> Error {
    Error::damaged("the excerpt is not of the frames that are missing")
}
