//! Playback that can seek both ways.

use std::collections::BTreeMap;
use std::sync::Arc;

use instep_sim::{Checkpoint, Frame, Game, Tick, encoding};

use super::{Move, Playback, recorded};
use crate::format::chunk::Kind;
use crate::{Error, Replay, Versions};

/// The states kept for seeking take about this much at most, measured by their encoding.
const INDEX_BYTES: usize = 32 << 20;
/// They lie this many ticks apart, and twice as far each time that they would take more.
const FIRST_SPACING: u32 = 64;

/// Plays a replay and seeks in it. It keeps some of the states that it passes, in bounded memory,
/// so a seek to any tick that it has passed plays only a few frames.
pub struct Player<G: Game> {
    playback: Playback<G>,
    /// Each with its size.
    index: BTreeMap<Tick, (Checkpoint<G>, usize)>,
    index_bytes: usize,
    spacing: u32,
    scratch: Vec<u8>,
}

impl Replay {
    /// A player at the replay's first tick.
    pub fn player<G: Game>(&self) -> Result<Player<G>, Error> {
        let mut playback = Playback::<G>::new(self)?;
        playback.cursor.keep_blocks();
        let index = BTreeMap::from([(playback.at().tick, (playback.at().clone(), 0))]);
        Ok(Player { playback, index, index_bytes: 0, spacing: FIRST_SPACING, scratch: Vec::new() })
    }
}

impl<G: Game> Player<G> {
    /// The match's setup.
    pub fn setup(&self) -> &Arc<G::Setup> {
        self.playback.runner.setup()
    }

    /// The match as it stands.
    pub fn checkpoint(&self) -> &Checkpoint<G> {
        self.playback.at()
    }

    /// The game's state.
    pub fn state(&self) -> &G::State {
        &self.playback.at().state
    }

    /// The last tick played.
    pub fn tick(&self) -> Tick {
        self.playback.at().tick
    }

    /// How the match ended, or `None` if it goes on at this tick.
    pub fn outcome(&self) -> Option<String> {
        self.playback.runner.outcome()
    }

    /// Plays the next frame, jumping any gap before it, and adds its events to `events`.
    /// Returns the frame, or `None` at the end.
    pub fn step(&mut self, events: &mut Vec<G::Event>) -> Result<Option<&Frame<G::Input>>, Error> {
        loop {
            match self.advance(events)? {
                None => return Ok(None),
                Some(Move::Jumped) => {}
                Some(_) => return Ok(Some(self.playback.frame())),
            }
        }
    }

    /// The last tick up to `tick` that the replay holds, or its first.
    /// `nearest(Tick::MAX)` is its end.
    pub fn nearest(&self, tick: Tick) -> Tick {
        self.playback.archive.timeline.reached_by(tick)
    }

    /// Goes to `tick`, forwards or backwards. The state there is that of straight playback.
    pub fn seek(&mut self, tick: Tick) -> Result<(), Error> {
        let nearest = self.nearest(tick);
        if nearest != tick {
            return Err(Error::NoSuchTick { tick, nearest });
        }
        let (_, (indexed, _)) =
            self.index.range(..=tick).next_back().expect("the first tick stays in the index");
        let here = Some(self.tick()).filter(|here| (indexed.tick..=tick).contains(here));
        let stored = self.stored_state(here.unwrap_or(indexed.tick), tick);
        if let Some(base) = stored.or_else(|| here.is_none().then(|| indexed.clone())) {
            self.playback.runner.restore(base);
        }
        let mut events = Vec::new();
        while self.tick() < tick && self.advance(&mut events)?.is_some() {
            events.clear();
        }
        Ok(())
    }

    /// The latest state in the file, after `after` and up to `tick`, that playback would reach.
    fn stored_state(&self, after: Tick, tick: Tick) -> Option<Checkpoint<G>> {
        let archive = &self.playback.archive;
        // Under other rules, the frames may lead elsewhere than they did.
        let same_game = archive.maker.versions == Versions::of::<G>();
        let mut anchors = archive.timeline.anchors.range(after..=tick).rev();
        let (found, anchor) = anchors.find(|(_, anchor)| same_game || anchor.binds())?;
        // Decoding a state costs about as much as playing a few frames.
        if *found == after || (anchor.kind == Kind::KEYFRAME && found.since(after) < 16) {
            return None;
        }
        let at = recorded::<G>(archive, *found).ok()?;
        let hash = encoding::hash(&at.state).ok()?;
        (anchor.binds() || hash == at.hash).then_some(Checkpoint { hash, ..at })
    }

    fn advance(&mut self, events: &mut Vec<G::Event>) -> Result<Option<Move>, Error> {
        let step = self.playback.advance(events)?;
        let at = self.playback.at();
        if at.tick.0 & (self.spacing - 1) == 0 && !self.index.contains_key(&at.tick) {
            self.scratch.clear();
            encoding::encode_into(&at.state, &mut self.scratch)?;
            let size = self.scratch.len() + size_of::<Checkpoint<G>>() + 256;
            self.index.insert(at.tick, (at.clone(), size));
            self.index_bytes += size;
            self.thin();
        }
        Ok(step)
    }

    fn thin(&mut self) {
        let first = self.playback.archive.timeline.origin;
        while self.index_bytes > INDEX_BYTES && self.spacing < 1 << 31 {
            self.spacing *= 2;
            self.index.retain(|tick, _| *tick == first || tick.0.is_multiple_of(self.spacing));
            self.index_bytes = self.index.values().map(|(_, size)| size).sum();
        }
    }
}
