//! Rewrites a replay in tick order, in long chunks, without what is void.

use std::io::Write;

use instep_sim::Tick;

use super::{Archive, begin_chunk, end_chunk};
use crate::Error;
use crate::format::block::{Block, MOST_TICKS, WIDEST_STRIDE};
use crate::format::chunk::Kind;
use crate::format::pack::Effort;
use crate::format::shape::InputShape;
use crate::format::value;

/// Longer chunks compress better, but a cold seek must decode a whole one.
const CHUNK_WEIGHT: usize = 1 << 20;

/// Writes the compact file. It keeps the hashes of every tick only with `tick_hashes`.
pub fn write(archive: &Archive, tick_hashes: bool, out: &mut dyn Write) -> Result<(), Error> {
    let timeline = &archive.timeline;
    out.write_all(&archive.maker.open_file(Kind::HEADER, &archive.header)?)?;
    out.write_all(&value::repack(&archive.chunk(&archive.setup)?)?)?;
    if let Some(piece) = archive.begin.filter(|_| timeline.origin == Tick::ZERO) {
        out.write_all(&begin_chunk(piece))?;
    }
    let whole = timeline.gaps().next().is_none();
    let kept = timeline.anchors.iter().filter(|(_, at)| !whole || at.kind != Kind::SNAPSHOT);
    let mut anchors = kept.map(|(tick, _)| *tick).peekable();
    let block = Block::new(Tick::ZERO, archive.header.start.seats, WIDEST_STRIDE);
    let mut writer = Writer { archive, block, shape: InputShape::default(), out };
    for span in timeline.spans.values() {
        let source = archive.block(span)?;
        let stride = if tick_hashes && span.stride == 1 { 1 } else { WIDEST_STRIDE };
        let mut from = span.ticks.start;
        while from < span.ticks.end {
            while let Some(tick) = anchors.next_if(|tick| *tick < from) {
                writer.state(tick)?;
            }
            // A chunk ends at each state, so that a seek from there decodes little.
            let stop = anchors.peek().map_or(Tick::MAX, |tick| tick.next());
            from = writer.frames(&source, from, stop.min(span.ticks.end), stride)?;
        }
    }
    anchors.try_for_each(|tick| writer.state(tick))?;
    writer.flush()?;
    let Writer { shape, .. } = writer;
    out.write_all(&shape.write().unwrap_or_default())?;
    if let Some(end) = &archive.end {
        out.write_all(&end_chunk(timeline.last, end)?)?;
    }
    Ok(())
}

struct Writer<'a> {
    archive: &'a Archive,
    block: Block,
    shape: InputShape,
    out: &'a mut dyn Write,
}

impl Writer<'_> {
    /// Takes frames of `source` from `from`, at most until `end`, and says where it stopped.
    fn frames(
        &mut self,
        source: &Block,
        from: Tick,
        end: Tick,
        stride: u32,
    ) -> Result<Tick, Error> {
        if (self.block.ticks.end, self.block.stride) != (from, stride)
            || self.block.len() == MOST_TICKS
            || self.block.weight() + source.weight() > CHUNK_WEIGHT
        {
            self.flush()?;
            self.block.restart(from);
            self.block.stride = stride;
        }
        self.block.extend(source, end.min(self.block.ticks.start + MOST_TICKS));
        Ok(self.block.ticks.end)
    }

    fn state(&mut self, tick: Tick) -> Result<(), Error> {
        self.flush()?;
        Ok(self.out.write_all(&value::repack(&self.archive.state_chunk(tick)?)?)?)
    }

    fn flush(&mut self) -> Result<(), Error> {
        if self.block.len() > 0 {
            if let Some(rules) = &self.archive.input_rules {
                self.shape.learn(&**rules, &self.block);
            }
            let mut chunk = Vec::new();
            self.block.write(Some(Effort::Best), &mut chunk);
            self.out.write_all(&chunk)?;
            self.block.restart(self.block.ticks.end);
        }
        Ok(())
    }
}
