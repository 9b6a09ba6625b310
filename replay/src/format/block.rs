//! A stretch of frames, kept as one track of changes a seat.

use std::ops::Range;

use instep_sim::{Encoded, Frame, Seat, Seats, Tick, limits};

use super::chunk::{Chunk, Head, Kind};
use super::pack::{self, Effort, Packed};
use super::{model, runs};
use crate::Error;

/// The most frames in one chunk.
pub const MOST_TICKS: u32 = u16::MAX as u32;
/// The greatest [`Block::weight`] of one chunk.
pub const MOST_WEIGHT: usize = 4 << 20;
/// The most ticks between two pieces of the chain, and the default.
pub const WIDEST_STRIDE: u32 = 256;
/// What a run weighs besides its bytes: the most that its two lengths take.
pub const RUN_WEIGHT: usize = 6;

const WHAT: &str = "a chunk of frames";

/// The values that one seat's input takes, each with the tick from which it holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Track {
    /// A run's first tick, and where its bytes end.
    runs: Vec<(Tick, u32)>,
    bytes: Vec<u8>,
}

impl Track {
    /// From `tick` on, the value is `value`. Returns how many bytes that adds.
    pub fn set(&mut self, tick: Tick, value: &[u8]) -> usize {
        if !self.is_empty() && self.value(self.runs.len() - 1) == value {
            return 0;
        }
        self.bytes.extend(value);
        self.runs.push((tick, self.bytes.len() as u32));
        value.len()
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn value(&self, run: usize) -> &[u8] {
        let start = run.checked_sub(1).map_or(0, |before| self.runs[before].1);
        &self.bytes[start as usize..self.runs[run].1 as usize]
    }

    /// The first tick of `run`, if there is such a run.
    pub fn start(&self, run: usize) -> Option<Tick> {
        self.runs.get(run).map(|(tick, _)| *tick)
    }

    /// The run that holds at `tick`.
    pub fn run_at(&self, tick: Tick) -> usize {
        self.runs.partition_point(|(start, _)| *start <= tick) - 1
    }

    /// Each run's length in ticks and its value, in a block that stops before `end`.
    pub fn runs(&self, end: Tick) -> impl Iterator<Item = (u32, &[u8])> {
        self.runs.iter().enumerate().map(move |(run, (start, _))| {
            (self.start(run + 1).unwrap_or(end).since(*start), self.value(run))
        })
    }
}

/// The length of a value of track 0 that holds no choice.
const CONTROL_BYTES: usize = 5;

/// Makes `value` that of track 0: who joined, who left, whether the frame is paused, and each choice
/// behind its seat and its length. No choice may be past the limit.
pub fn control<I>(frame: &Frame<I>, value: &mut Vec<u8>) {
    let ([a, b], [c, d]) = (frame.joined.0.to_le_bytes(), frame.left.0.to_le_bytes());
    value.clear();
    value.extend([a, b, c, d, frame.paused.into()]);
    for (seat, Encoded(choice)) in &frame.chosen {
        value.extend([seat.0, choice.len() as u8].iter().chain(choice));
    }
}

/// The reverse of [`control`].
pub fn set_control<I>(frame: &mut Frame<I>, value: &[u8]) -> Result<(), Error> {
    let tick = frame.tick;
    let damaged = || Error::damaged(format_args!("the frame of tick {tick}"));
    let Some((&[a, b, c, d, paused @ (0 | 1)], mut choices)) = value.split_first_chunk() else {
        return Err(damaged());
    };
    frame.joined = Seats(u16::from_le_bytes([a, b]));
    frame.left = Seats(u16::from_le_bytes([c, d]));
    frame.paused = paused == 1;
    frame.chosen.clear();
    while let Some((&[seat, length], rest)) = choices.split_first_chunk() {
        let (choice, rest) = rest.split_at_checked(length.into()).ok_or_else(damaged)?;
        frame.chosen.push((Seat(seat), Encoded(choice.to_vec())));
        choices = rest;
    }
    let seats = Seats::first(frame.inputs.len() as u8);
    if !choices.is_empty() {
        Err(damaged())
    } else if ((frame.joined | frame.left) - seats).is_empty()
        && frame.chosen.iter().all(|(seat, _)| seats.contains(*seat))
    {
        Ok(())
    } else {
        Err(Error::damaged(format_args!("tick {tick} names a seat that the match lacks")))
    }
}

/// Consecutive frames, and a piece of the chain at each tick that is a multiple of `stride`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub ticks: Range<Tick>,
    pub stride: u32,
    pub pieces: Vec<u32>,
    /// The control track, then one for each seat.
    pub tracks: Vec<Track>,
}

impl Block {
    /// An empty block whose first frame will be `first`.
    pub fn new(first: Tick, seats: u8, stride: u32) -> Self {
        let tracks = vec![Track::default(); usize::from(seats) + 1];
        Self { ticks: first..first, stride, pieces: Vec::new(), tracks }
    }

    /// Empties it and keeps its memory.
    pub fn restart(&mut self, first: Tick) {
        self.ticks = first..first;
        self.pieces.clear();
        for track in &mut self.tracks {
            track.runs.clear();
            track.bytes.clear();
        }
    }

    pub fn len(&self) -> u32 {
        self.ticks.end.since(self.ticks.start)
    }

    pub fn has_choices(&self) -> bool {
        self.tracks[0].runs(self.ticks.end).any(|(_, value)| value.len() > CONTROL_BYTES)
    }

    fn runs(&self) -> usize {
        self.tracks.iter().map(|track| track.runs.len()).sum()
    }

    /// A bound on its size, uncompressed.
    pub fn weight(&self) -> usize {
        self.tracks.iter().map(|track| track.bytes.len()).sum::<usize>() + RUN_WEIGHT * self.runs()
    }

    /// The recorded piece of the chain at `tick`, one of this block's.
    pub fn piece(&self, tick: Tick) -> Option<u32> {
        let index = || self.multiples_before(tick);
        tick.0.is_multiple_of(self.stride).then(|| self.pieces[index()])
    }

    fn multiples_before(&self, tick: Tick) -> usize {
        (tick.0.div_ceil(self.stride) - self.ticks.start.0.div_ceil(self.stride)) as usize
    }

    /// Adds the frames of `other` from this block's end until `end`.
    /// The stride of `other` must be no wider.
    pub fn extend(&mut self, other: &Self, end: Tick) {
        let start = self.ticks.end;
        for (track, from) in self.tracks.iter_mut().zip(&other.tracks) {
            let mut run = from.run_at(start);
            while let Some(tick) = from.start(run).filter(|tick| *tick < end) {
                track.set(tick.max(start), from.value(run));
                run += 1;
            }
        }
        let multiples = start.0.div_ceil(self.stride)..end.0.div_ceil(self.stride);
        let stride = self.stride;
        self.pieces.extend(multiples.filter_map(|n| other.piece(Tick(n * stride))));
        self.ticks.end = end;
    }

    /// The frames `ticks`, which must be some of this block's.
    pub fn slice(&self, ticks: Range<Tick>) -> Self {
        let mut part = Self::new(ticks.start, self.tracks.len() as u8 - 1, self.stride);
        part.extend(self, ticks.end);
        part
    }

    /// Appends the block to `out` as a chunk. Without an `effort` it is not compressed,
    /// and nothing is allocated.
    pub fn write(&self, effort: Option<Effort>, out: &mut Vec<u8>) -> Head {
        let (detail, ticks) = (self.stride.ilog2() as u8, self.len() as u16);
        let mut written = Head { detail, ticks, ..Head::new(Kind::FRAMES, self.ticks.start) };
        written.write(out, |head, out| {
            out.extend(self.pieces.iter().flat_map(|piece| piece.to_le_bytes()));
            let Some(effort) = effort else { return runs::write(self, out) };
            let packed = self.pack(effort);
            (head.codec, written.codec) = (packed.codec, packed.codec);
            out.extend(packed.bytes);
        });
        written
    }

    fn pack(&self, effort: Effort) -> Packed {
        let mut plain = Vec::new();
        runs::write(self, &mut plain);
        // The model is for what people press and click. On bulk data it would only be slow.
        let weight = self.weight();
        let modelled = (effort == Effort::Best && weight <= 256 * self.runs())
            .then(|| Packed::sized(pack::MODELLED, weight, &model::encode(self)));
        Packed::new(plain, effort).or_smaller(modelled)
    }

    /// The ticks of a chunk of frames, if its head is sound.
    pub fn ticks_of(head: &Head) -> Result<Range<Tick>, Error> {
        let end = head.tick + head.ticks.into();
        let narrow = u32::from(head.detail) <= WIDEST_STRIDE.ilog2();
        if narrow && Tick::ZERO < head.tick && head.tick < end && end < Tick::MAX {
            return Ok(head.tick..end);
        }
        Err(Error::damaged(format_args!("the head of the frames from tick {}", head.tick)))
    }

    /// The frames in `chunk`.
    pub fn read(chunk: &Chunk, seats: u8) -> Result<Self, Error> {
        let ticks = Self::ticks_of(&chunk.head)?;
        let mut block = Self { ticks, ..Self::new(Tick::ZERO, seats, 1 << chunk.head.detail) };
        let split = chunk.body.split_at_checked(4 * block.multiples_before(block.ticks.end));
        let (pieces, rest) = split.ok_or_else(|| block.damaged())?;
        block.pieces = pieces.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        if chunk.head.codec == pack::MODELLED {
            let (weight, data) = pack::sized(rest, WHAT, MOST_WEIGHT)?;
            model::decode(data, weight, &mut block)?;
        } else {
            runs::read(&pack::unpack(chunk.head.codec, rest, WHAT, MOST_WEIGHT)?, &mut block)?;
        }
        match block.weight() {
            ..=MOST_WEIGHT => Ok(block),
            weight => Err(Error::too_large(WHAT, weight, MOST_WEIGHT)),
        }
    }

    /// Refuses a decoded run of `ticks` from `tick`, of `size` bytes, unless it fits.
    pub fn check_run(&self, tick: Tick, ticks: u32, size: usize) -> Result<(), Error> {
        if size > limits::INPUT_BYTES {
            return Err(Error::too_large("an input", size, limits::INPUT_BYTES));
        }
        if (1..=self.ticks.end.since(tick)).contains(&ticks) { Ok(()) } else { Err(self.damaged()) }
    }

    pub fn damaged(&self) -> Error {
        Error::damaged(format_args!("the frames from tick {} do not decode", self.ticks.start))
    }
}
