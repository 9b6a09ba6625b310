//! Playback that can seek both ways.

use std::collections::BTreeMap;
use std::sync::Arc;

use instep_sim::simulation::{Cue, Pass, Position, Snapshot};
use instep_sim::{RawFrame, Simulation, Step, Tick};

use super::{Move, Playback};
use crate::archive::Archive;
use crate::format::chunk::Kind;
use crate::{Error, Versions};

/// The states kept for seeking take about this much at most, measured by their exported bytes.
const INDEX_BYTES: usize = 32 << 20;
/// What a kept state takes besides those bytes, roughly.
const ENTRY_BYTES: usize = 384;
/// They lie this many ticks apart, and twice as far each time that they would take more.
const FIRST_SPACING: u32 = 64;
/// Decoding a keyframe costs about as much as playing this many frames.
const KEYFRAME_COST: u32 = 16;

/// Plays a replay in a world that the caller owns, and seeks in it. Every call must be given the
/// world that [`Replay::player_with`](crate::Replay::player_with) started.
///
/// It keeps some of the states that it passes, in bounded memory, so a seek to any tick that it
/// has passed plays only a few frames.
pub struct RawPlayer {
    playback: Playback,
    /// The file is of this build's versions, so its frames lead to its keyframes.
    same_versions: bool,
    index: BTreeMap<Tick, Kept>,
    index_bytes: usize,
    spacing: u32,
}

struct Kept {
    at: Position,
    state: Box<dyn Snapshot>,
    size: usize,
}

impl RawPlayer {
    pub(crate) fn new(archive: &Arc<Archive>, world: &mut dyn Simulation) -> Result<Self, Error> {
        let mut playback = Playback::new(archive, world)?;
        playback.cursor.keep_blocks();
        let first = Kept { at: playback.at, state: world.save(None)?, size: 0 };
        Ok(Self {
            playback,
            same_versions: archive.maker.versions == Versions::from(&world.identity()),
            index: BTreeMap::from([(first.at.tick, first)]),
            index_bytes: 0,
            spacing: FIRST_SPACING,
        })
    }

    /// Where the world is.
    pub fn position(&self) -> &Position {
        &self.playback.at
    }

    /// The last tick played.
    pub fn tick(&self) -> Tick {
        self.playback.at.tick
    }

    /// Plays the next frame, jumping any gap before it, and adds its events to `cues`.
    /// Returns the frame, or `None` at the end.
    pub fn step(
        &mut self,
        world: &mut dyn Simulation,
        cues: &mut Vec<Box<dyn Cue>>,
    ) -> Result<Option<&RawFrame>, Error> {
        loop {
            match self.advance(world, &mut Step::new(Pass::New, Some(cues)))? {
                None => return Ok(None),
                Some(Move::Jumped) => {}
                Some(_) => return Ok(Some(&self.playback.cursor.frame)),
            }
        }
    }

    /// The last tick up to `tick` that the replay holds, or its first.
    /// `nearest(Tick::MAX)` is its end.
    pub fn nearest(&self, tick: Tick) -> Tick {
        self.playback.archive.timeline.reached_by(tick)
    }

    /// Goes to `tick`, forwards or backwards. The state there is that of straight playback.
    pub fn seek(&mut self, world: &mut dyn Simulation, tick: Tick) -> Result<(), Error> {
        let nearest = self.nearest(tick);
        if nearest != tick {
            return Err(Error::NoSuchTick { tick, nearest });
        }
        let (_, kept) = self.index.range(..=tick).next_back().expect("the first tick is kept");
        let here = Some(self.tick()).filter(|here| (kept.at.tick..=tick).contains(here));
        let on_the_way = match self.stored_state(here.unwrap_or(kept.at.tick), tick) {
            Some((stored, binds)) => {
                self.playback.load_state(world, stored).is_ok_and(|sound| sound || binds)
            }
            None => here.is_some(),
        };
        if !on_the_way {
            world.load(&*kept.state)?;
            self.playback.at = kept.at;
        }
        while self.tick() < tick {
            let pass = if self.tick().next() == tick { Pass::New } else { Pass::Again };
            if self.advance(world, &mut Step::new(pass, None))?.is_none() {
                break;
            }
        }
        Ok(())
    }

    /// The latest state in the file, after `after` and up to `tick`, that playback would reach,
    /// and whether it holds whatever the frames lead to.
    fn stored_state(&self, after: Tick, tick: Tick) -> Option<(Tick, bool)> {
        let mut anchors = self.playback.archive.timeline.anchors.range(after..=tick).rev();
        let (&found, anchor) = anchors.find(|(_, anchor)| self.same_versions || anchor.binds())?;
        let least = if anchor.kind == Kind::KEYFRAME { KEYFRAME_COST } else { 1 };
        (found.since(after) >= least).then_some((found, anchor.binds()))
    }

    fn advance(
        &mut self,
        world: &mut dyn Simulation,
        step: &mut Step<'_>,
    ) -> Result<Option<Move>, Error> {
        let moved = self.playback.advance(world, step)?;
        let Playback { at, scratch, .. } = &mut self.playback;
        if at.tick.0 & (self.spacing - 1) == 0 && !self.index.contains_key(&at.tick) {
            scratch.clear();
            world.export(scratch)?;
            let size = scratch.len() + ENTRY_BYTES;
            self.index.insert(at.tick, Kept { at: *at, state: world.save(None)?, size });
            self.index_bytes += size;
            self.thin();
        }
        Ok(moved)
    }

    fn thin(&mut self) {
        let first = self.playback.archive.timeline.origin;
        while self.index_bytes > INDEX_BYTES && self.spacing < 1 << 31 {
            self.spacing *= 2;
            self.index.retain(|tick, _| *tick == first || tick.0.is_multiple_of(self.spacing));
            self.index_bytes = self.index.values().map(|kept| kept.size).sum();
        }
    }
}
