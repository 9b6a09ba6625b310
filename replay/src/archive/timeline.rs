//! The one history that a file's chunks add up to, and where in the file each part of it lies.

use std::collections::BTreeMap;
use std::ops::Range;

use instep_sim::Tick;

use crate::Error;
use crate::format::block::Block;
use crate::format::chunk::{Head, Kind};
use crate::format::pack;

/// A recorder's short chunks are indexed together up to these bounds, which keeps the index small.
const SPAN_TICKS: u32 = 4096;
const SPAN_BYTES: u64 = 256 << 10;

/// Frames in chunks that lie one after another.
#[derive(Clone, Debug)]
pub struct Span {
    /// The ticks that count. The chunks may hold more, which are void.
    pub ticks: Range<Tick>,
    pub bytes: Range<u64>,
    pub stride: u32,
    stored: bool,
}

/// A chunk that holds a state.
#[derive(Clone, Debug)]
pub struct Anchor {
    pub kind: Kind,
    pub bytes: Range<u64>,
}

impl Anchor {
    pub fn is_recovery(&self) -> bool {
        self.kind == Kind::RESTORE
    }

    /// Whether the match is in this state whatever the frames led to.
    pub fn binds(&self) -> bool {
        matches!(self.kind, Kind::ORIGIN | Kind::RESTORE)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// By first tick.
    pub spans: BTreeMap<Tick, Span>,
    pub anchors: BTreeMap<Tick, Anchor>,
    /// Where the replay begins: 0, unless the match resumes another.
    pub origin: Tick,
    pub last: Tick,
    /// No frame is missing up to here.
    whole_to: Tick,
}

impl Timeline {
    /// Takes in the chunk with this `head`, which lies at `bytes`.
    pub fn add(&mut self, head: &Head, bytes: Range<u64>) -> Result<(), Error> {
        let (kind, tick) = (head.kind, head.tick);
        let misplaced = || {
            let (kind, at) = (kind.0, bytes.start);
            Error::damaged(format_args!("a chunk of kind {kind} is out of place at byte {at}"))
        };
        if tick < self.origin || tick == Tick::MAX {
            return Err(misplaced());
        }
        match kind {
            Kind::FRAMES => {
                let ticks = Block::ticks_of(head)?;
                if tick == self.origin || self.holds_any(ticks.clone()) {
                    return Err(misplaced());
                }
                self.last = self.last.max(ticks.end - 1);
                let (stride, stored) = (1 << head.detail, head.codec == pack::STORED);
                self.add_span(Span { ticks, bytes, stride, stored });
            }
            Kind::VOID => self.void_after(tick),
            Kind::ORIGIN if self.holds_any(Tick::ZERO..tick.next()) => return Err(misplaced()),
            Kind::ORIGIN | Kind::RESTORE | Kind::SNAPSHOT | Kind::KEYFRAME => {
                self.add_anchor(tick, Anchor { kind, bytes });
            }
            Kind::END if tick >= self.last => self.last = tick,
            _ => return Err(misplaced()),
        }
        while let Some(span) = self.span_at(self.whole_to.next()) {
            self.whole_to = span.ticks.end - 1;
        }
        Ok(())
    }

    fn add_span(&mut self, new: Span) {
        if let Some((_, span)) = self.spans.range_mut(..new.ticks.start).next_back()
            && (span.ticks.end, span.bytes.end) == (new.ticks.start, new.bytes.start)
            && span.stored
            && new.stored
            && span.stride == new.stride
            && new.ticks.end.since(span.ticks.start) <= SPAN_TICKS
            && new.bytes.end - span.bytes.start <= SPAN_BYTES
        {
            (span.ticks.end, span.bytes.end) = (new.ticks.end, new.bytes.end);
        } else {
            self.spans.insert(new.ticks.start, new);
        }
    }

    fn add_anchor(&mut self, tick: Tick, new: Anchor) {
        if new.kind == Kind::ORIGIN {
            self.anchors = self.anchors.split_off(&tick);
            self.origin = tick;
            self.whole_to = tick;
        }
        self.last = self.last.max(tick);
        if new.binds() || !self.anchors.get(&tick).is_some_and(Anchor::binds) {
            self.anchors.insert(tick, new);
        }
    }

    fn void_after(&mut self, tick: Tick) {
        self.spans.split_off(&tick.next());
        self.anchors.split_off(&tick.next());
        if let Some(mut span) = self.spans.last_entry() {
            let ticks = &mut span.get_mut().ticks;
            ticks.end = ticks.end.min(tick.next());
        }
        self.last = self.last.min(tick);
        self.whole_to = self.whole_to.min(tick);
    }

    /// Whether any of `ticks`, which must not be empty, has a frame.
    pub fn holds_any(&self, ticks: Range<Tick>) -> bool {
        let before = self.spans.range(..ticks.end).next_back();
        before.is_some_and(|(_, span)| span.ticks.end > ticks.start)
    }

    /// The span that holds the frame of `tick`.
    pub fn span_at(&self, tick: Tick) -> Option<&Span> {
        let (_, span) = self.spans.range(..=tick).next_back()?;
        span.ticks.contains(&tick).then_some(span)
    }

    /// The stretches of missing frames, in order.
    pub fn gaps(&self) -> impl Iterator<Item = Range<Tick>> {
        let mut from = self.whole_to.next();
        let spans = self.spans.range(from..).map(|(_, span)| span.ticks.clone());
        spans.chain(std::iter::once(self.last.next()..Tick::MAX)).filter_map(move |held| {
            let gap = std::mem::replace(&mut from, held.end)..held.start;
            (!gap.is_empty()).then_some(gap)
        })
    }

    /// The first state after `tick` from which playback can go on.
    pub fn landing_after(&self, tick: Tick) -> Option<Tick> {
        let mut later = self.anchors.range(tick.next()..);
        later.find(|(_, anchor)| anchor.kind != Kind::KEYFRAME).map(|(tick, _)| *tick)
    }

    /// The last tick, up to `tick`, whose state playback passes through; else the origin.
    pub fn reached_by(&self, tick: Tick) -> Tick {
        let mut landed = self.origin;
        for gap in self.gaps().take_while(|gap| gap.start <= tick) {
            if gap.end > landed.next() {
                let stop = landed.max(gap.start - 1);
                let landings = std::iter::successors(Some(stop), |at| self.landing_after(*at));
                for landing in landings.take_while(|landing| *landing <= tick) {
                    landed = landing;
                    if landed.next() >= gap.end {
                        break;
                    }
                }
                if landed.next() < gap.end {
                    return landed;
                }
            }
        }
        tick.clamp(self.origin, self.last)
    }
}
