//! Turning tracks back into frames.

use std::collections::BTreeMap;
use std::sync::Arc;

use instep_sim::{RawFrame, Tick};

use super::Inputs;
use crate::Error;
use crate::archive::Archive;
use crate::format::block::{self, Block};

/// How much of the decoded frames is kept for later seeks.
const CACHE_WEIGHT: usize = 16 << 20;

/// Holds one frame, and reads only the inputs that change on the way to the next.
pub struct Cursor {
    pub frame: RawFrame,
    block: Arc<Block>,
    /// For each track, the next run and its first tick.
    upcoming: Vec<(usize, Tick)>,
    /// By first tick, for a cursor that seeks.
    cache: Option<BTreeMap<Tick, Arc<Block>>>,
    cache_weight: usize,
    /// Without them, inputs are given as they are stored.
    inputs: Option<Inputs>,
}

impl Cursor {
    pub fn new(seats: u8) -> Self {
        Self {
            frame: RawFrame::idle(Tick::ZERO, seats),
            block: Arc::new(Block::new(Tick::ZERO, seats, 1)),
            upcoming: Vec::new(),
            cache: None,
            cache_weight: 0,
            inputs: None,
        }
    }

    /// A cursor that reads each input through `inputs`.
    pub fn checked(seats: u8, inputs: Inputs) -> Self {
        Self { inputs: Some(inputs), ..Self::new(seats) }
    }

    /// From now on, keeps what it decodes.
    pub fn keep_blocks(&mut self) {
        self.cache.get_or_insert_default();
    }

    /// Goes to the frame of `tick`, if the replay has it.
    pub fn load(&mut self, archive: &Archive, tick: Tick) -> Result<bool, Error> {
        if !self.block.ticks.contains(&tick) {
            let Some(span) = archive.timeline.span_at(tick) else { return Ok(false) };
            let cached = self.cache.as_ref().and_then(|cache| cache.get(&span.ticks.start));
            self.block = match cached {
                Some(block) => block.clone(),
                None => self.remember(archive.block(span)?),
            };
            self.upcoming.clear();
        }
        self.read(tick).inspect_err(|_| self.upcoming.clear())?;
        Ok(true)
    }

    fn remember(&mut self, block: Block) -> Arc<Block> {
        let block = Arc::new(block);
        if let Some(cache) = &mut self.cache {
            if self.cache_weight > CACHE_WEIGHT {
                cache.clear();
                self.cache_weight = 0;
            }
            self.cache_weight += block.weight() + 4 * block.pieces.len() + 1024;
            cache.insert(block.ticks.start, block.clone());
        }
        block
    }

    fn read(&mut self, tick: Tick) -> Result<(), Error> {
        let tracks = &self.block.tracks;
        if self.upcoming.is_empty() || tick != self.frame.tick.next() {
            self.upcoming.clear();
            self.upcoming.extend(tracks.iter().map(|track| (track.run_at(tick), tick)));
        }
        self.frame.tick = tick;
        for (index, (run, start)) in self.upcoming.iter_mut().enumerate() {
            if *start != tick {
                continue;
            }
            let value = tracks[index].value(*run);
            match index.checked_sub(1) {
                None => block::set_control(&mut self.frame, value)?,
                Some(seat) => {
                    let what = || format!("the input of seat {seat} at tick {tick}");
                    match &self.inputs {
                        Some(inputs) => inputs.read(value, &mut self.frame.inputs[seat], what)?,
                        None => value.clone_into(&mut self.frame.inputs[seat]),
                    }
                }
            }
            *run += 1;
            *start = tracks[index].start(*run).unwrap_or(Tick::MAX);
        }
        Ok(())
    }

    /// The recorded piece of the chain after the frame in hand.
    pub fn piece(&self) -> Option<u32> {
        self.block.piece(self.frame.tick)
    }

    /// Refuses `block` unless all its frames decode.
    pub fn check(mut self, block: Block) -> Result<(), Error> {
        let ticks = block.ticks.start.0..block.ticks.end.0;
        self.block = Arc::new(block);
        ticks.map(Tick).try_for_each(|tick| self.read(tick))
    }
}
