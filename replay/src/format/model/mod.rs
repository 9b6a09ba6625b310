//! An adaptive model of players' inputs.
//!
//! General compressors look for repeated strings, and a thumb on a stick makes few. This model
//! knows that an input resembles the one before it, byte for byte, and that numbers move smoothly.

mod coder;
mod mixer;

use coder::{Coder, Decoder, Encoder};
use mixer::{CONTEXTS, Mixer, context, join};

use super::block::{Block, RUN_WEIGHT};
use crate::Error;

/// The kinds of decision. Each has weights of its own, and a byte has a set for each bit.
mod set {
    pub const RETURNS: usize = 0;
    pub const SAME_SIZE: usize = 1;
    pub const SIZE: usize = 2;
    pub const TICKS: usize = 5;
    pub const SAME_BYTE: usize = 8;
    pub const HELD_BYTE: usize = 16;
    pub const COMMAND_BYTE: usize = 24;
}

pub fn encode(block: &Block) -> Vec<u8> {
    let mut model = Model::new(Encoder::new(), block.weight());
    for track in &block.tracks {
        model.past = Past::default();
        for (ticks, value) in track.runs(block.ticks.end) {
            let size = model.size(value);
            model.value(size, value);
            model.ticks(ticks);
        }
    }
    model.mixer.coder.finish()
}

/// Fills the tracks of `block`, whose ticks are known, with runs of this `weight` in all.
pub fn decode(data: &[u8], weight: usize, block: &mut Block) -> Result<(), Error> {
    let mut model = Model::new(Decoder::new(data), weight);
    let mut left = weight;
    for track in 0..block.tracks.len() {
        model.past = Past::default();
        let mut tick = block.ticks.start;
        while tick < block.ticks.end {
            let size = model.size(&[]);
            let bytes = size.unwrap_or(model.past.older.len());
            left = left.checked_sub(bytes + RUN_WEIGHT).ok_or_else(|| block.damaged())?;
            model.value(size, &[]);
            let ticks = model.ticks(1);
            block.check_run(tick, ticks, bytes)?;
            block.tracks[track].set(tick, &model.past.last);
            tick = tick + ticks;
        }
    }
    if left == 0 { Ok(()) } else { Err(block.damaged()) }
}

/// What a track has held so far.
#[derive(Default)]
struct Past {
    last: Vec<u8>,
    older: Vec<u8>,
    /// Hashes of the last three values, newest first.
    hashes: [u32; 3],
    /// Which bytes changed in the last two values, newest first.
    changes: [u32; 2],
    /// The lengths of the last three runs, newest first.
    ticks: [u32; 3],
    /// One bit a run: whether it returned to the value before the last.
    returns: u32,
}

/// Each method codes one part of a run. A decoder passes anything, and gets what was encoded.
struct Model<C> {
    mixer: Mixer<C>,
    past: Past,
    /// The newest bytes of commands, the latest lowest.
    recent: u64,
    /// The latest byte of a command, by its size and the bytes left in it.
    columns: Vec<u8>,
    next: Vec<u8>,
}

impl<C: Coder> Model<C> {
    fn new(coder: C, weight: usize) -> Self {
        let (mixer, columns) = (Mixer::new(coder, weight), vec![0; 1 << 16]);
        Self { mixer, past: Past::default(), recent: 0, columns, next: Vec::new() }
    }

    /// The contexts of all that is not a byte.
    fn run_contexts(&self, set: usize) -> [u32; CONTEXTS] {
        let Past { last, older, hashes, changes, ticks, returns } = &self.past;
        let (size, [t0, t1, t2]) = (last.len() as u32, ticks.map(scale));
        [
            context([size, returns & 1]),
            context([hashes[0]]),
            context([hashes[0], hashes[1]]),
            context([hashes[0], hashes[1], hashes[2]]),
            context([hashes[0], t0]),
            context([changes[0], t0]),
            context([changes[0], changes[1], returns & 3]),
            context([size, t0, t1, t2]),
            context([size, older.len() as u32, returns & 15]),
            context([changes[0], byte(last, 0), byte(last, 1)]),
        ]
        .map(|hash| join(hash, set as u32))
    }

    /// The size of the next value, or `None` if it is the value before the last again.
    fn size(&mut self, value: &[u8]) -> Option<usize> {
        let returns = self.flag(set::RETURNS, value == self.past.older);
        let last = self.past.last.len();
        let size = (!returns).then(|| match self.flag(set::SAME_SIZE, value.len() == last) {
            true => last,
            false => self.number(set::SIZE, value.len() as u32 + 1) as usize - 1,
        });
        self.past.returns = self.past.returns << 1 | u32::from(returns);
        size
    }

    fn ticks(&mut self, ticks: u32) -> u32 {
        let ticks = self.number(set::TICKS, ticks);
        self.past.ticks = [ticks, self.past.ticks[0], self.past.ticks[1]];
        ticks
    }

    fn flag(&mut self, set: usize, flag: bool) -> bool {
        self.mixer.code(set, &self.run_contexts(set), 0, flag)
    }

    /// A positive number of at most 17 bits: how many follow the leading 1, then those.
    fn number(&mut self, set: usize, number: u32) -> u32 {
        let contexts = self.run_contexts(set);
        let mut bits = 0;
        while bits < 16
            && self.mixer.code(set + usize::from(bits > 0), &contexts, bits, number >> bits > 1)
        {
            bits += 1;
        }
        (0..bits).rev().fold(1, |known, place| {
            let bit = number >> place & 1 == 1;
            known << 1 | u32::from(self.mixer.code(set + 2, &contexts, known << 5 | bits, bit))
        })
    }

    fn value(&mut self, size: Option<usize>, value: &[u8]) {
        self.next.clear();
        match size {
            None => self.next.extend(&self.past.older),
            Some(size) if size == self.past.last.len() => self.held(size, value),
            Some(size) => self.command(size, value),
        }
        let past = &mut self.past;
        let hash = self.next.iter().fold(0, |hash, byte| join(hash, (*byte).into()));
        let changes = if self.next.len() == past.last.len() {
            self.next.iter().zip(&past.last).fold(0, |all, (a, b)| all << 1 | u32::from(a != b))
        } else {
            !(self.next.len() as u32)
        };
        past.hashes = [hash, past.hashes[0], past.hashes[1]];
        past.changes = [changes, past.changes[0]];
        std::mem::swap(&mut past.older, &mut past.last);
        std::mem::swap(&mut past.last, &mut self.next);
    }

    /// A value as long as the last: most of its bytes are the same, and the rest are near.
    fn held(&mut self, size: usize, value: &[u8]) {
        let Past { last, older, hashes, changes, ticks, .. } = &self.past;
        let (mut prefix, mut changed, mut moved) = (0, 0u32, 0);
        let held_for = scale(ticks[0]);
        for at in 0..size {
            let (was, before, place) = (byte(last, at), byte(older, at), at as u32);
            let (left, right) = (byte(&self.next, at.wrapping_sub(1)), byte(last, at + 1));
            let speed = signed_scale(was.wrapping_sub(before));
            let contexts = [
                context([was]),
                context([was, before]),
                context([was, left]),
                context([hashes[0], prefix]),
                context([hashes[0], hashes[1], prefix]),
                context([prefix]),
                context([changed, changes[0], held_for.min(4)]),
                context([was, right, changed & 3]),
                context([speed, held_for, moved]),
                context([changed, was, held_for]),
            ]
            .map(|hash| join(hash, place));
            let wanted = byte(value, at);
            let set = set::SAME_BYTE + usize::from(changed != 0);
            let mut is = was;
            if !self.mixer.code(set, &contexts, 0, wanted == was) {
                is = (0..8).rev().fold(1, |known: u32, bit| {
                    // Where the last value lies from the point that this bit decides.
                    let middle = (known << 1 | 1) << bit;
                    let from = signed_scale(was.wrapping_sub(middle));
                    let ahead = signed_scale((2 * was).wrapping_sub(before).wrapping_sub(middle));
                    let mut exact = contexts.map(|hash| join(hash, known));
                    exact[4] = context([place, bit, from, moved]);
                    exact[8] = context([place, bit, from, speed, held_for.min(2)]);
                    exact[9] = context([place, bit, ahead, held_for.min(2)]);
                    let set = set::HELD_BYTE + bit as usize;
                    known << 1 | u32::from(self.mixer.code(set, &exact, 1, wanted >> bit & 1 == 1))
                }) & 0xff;
            }
            self.next.push(is as u8);
            prefix = join(prefix, is);
            changed = changed << 1 | u32::from(is != was);
            moved = signed_scale(is.wrapping_sub(was));
        }
    }

    /// A value of another size: bytes that follow from the bytes before them.
    fn command(&mut self, size: usize, value: &[u8]) {
        let mut prefix = 0;
        for at in 0..size {
            let (recent, left) = (self.recent, (size - at) as u32);
            let (a, b) = (recent as u32, (recent >> 32) as u32);
            let column = (size & 0xff) << 8 | (size - at).min(0xff);
            let contexts = [
                context([a & 0xff]),
                context([a & 0xffff]),
                context([a & 0xff_ffff]),
                context([a]),
                context([a, b]),
                context([self.columns[column].into(), a & 0xff]),
                context([size as u32, prefix]),
                context([size as u32, left]),
                context([left.min(32), a & 0xff, byte(&self.past.older, at)]),
                context([a >> 16, b & 0xffff]),
            ];
            let wanted = byte(value, at);
            let is = (0..8).rev().fold(1, |known, bit| {
                let set = set::COMMAND_BYTE + bit;
                known << 1
                    | u32::from(self.mixer.code(set, &contexts, known, wanted >> bit & 1 == 1))
            }) as u8;
            self.next.push(is);
            self.recent = recent << 8 | u64::from(is);
            self.columns[column] = is;
            prefix = join(prefix, is.into());
        }
    }
}

fn byte(bytes: &[u8], at: usize) -> u32 {
    bytes.get(at).copied().unwrap_or(0).into()
}

/// Small numbers as they are, then two steps for each doubling.
fn scale(number: u32) -> u32 {
    match number {
        0..4 => number,
        _ => 2 * number.ilog2() + (number >> (number.ilog2() - 1) & 1),
    }
}

/// The scale of a difference between two bytes, with its sign.
fn signed_scale(difference: u32) -> u32 {
    let difference = difference as i8;
    scale(difference.unsigned_abs().into()) << 1 | u32::from(difference < 0)
}
