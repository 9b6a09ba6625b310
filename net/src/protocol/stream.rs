//! An append-only sequence with one entry of bytes a tick, kept and sent as its changes.

use std::collections::VecDeque;

use instep_sim::{Tick, limits};

use super::wire::{Batch, Malformed, Reader, put_varint};

/// How long a reader keeps the entry that a writer may still code a batch against.
const BASE_TICKS: u32 = 8192;

pub struct Stream {
    /// Entries are held through this tick.
    have: Tick,
    longest_entry: usize,
    /// The entry that its writer last coded a batch against, and may again.
    base: Tick,
    /// The ticks at which the entry changes, with the new entry.
    changes: VecDeque<(Tick, Vec<u8>)>,
    spare: Vec<Vec<u8>>,
    scratch: Vec<u8>,
}

impl Stream {
    /// A stream whose entries come after the tick `have`, and hold the inputs of so many `seats`.
    pub fn new(have: Tick, seats: u8) -> Self {
        Self {
            have,
            longest_entry: (usize::from(seats) + 1)
                * (limits::INPUT_BYTES + limits::CHOICE_BYTES + 6),
            base: Tick::MAX,
            changes: VecDeque::new(),
            spare: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// The last tick that has an entry.
    pub fn have(&self) -> Tick {
        self.have
    }

    /// How many changes lie at or before `tick`. Those of interest are near the end.
    #[inline]
    fn changes_through(&self, tick: Tick) -> usize {
        match self.changes.iter().rev().take(16).position(|(at, _)| *at <= tick) {
            Some(later) => self.changes.len() - later,
            None => self.changes.partition_point(|(at, _)| *at <= tick),
        }
    }

    /// The entry at `tick`, or the newest if `tick` has yet to come, with the tick that it dates from.
    #[inline]
    pub fn entry(&self, tick: Tick) -> Option<(Tick, &[u8])> {
        let (since, entry) = &self.changes[self.changes_through(tick).checked_sub(1)?];
        Some((*since, entry))
    }

    pub fn buffered(&self) -> usize {
        self.changes.len()
    }

    /// Forgets what only the ticks before `tick` need.
    #[inline]
    pub fn prune(&mut self, tick: Tick) {
        let needed = self.base.clamp(tick - BASE_TICKS, tick);
        while self.changes.get(1).is_some_and(|(tick, _)| *tick <= needed) {
            self.spare.extend(self.changes.pop_front().map(|(_, entry)| entry));
        }
    }

    pub fn push(&mut self, entry: &[u8]) {
        (self.have, self.base) = (self.have.next(), Tick::MAX);
        self.note(self.have, entry);
    }

    /// Appends the last entry once more.
    pub fn repeat(&mut self) {
        self.have = self.have.next();
    }

    fn note(&mut self, tick: Tick, entry: &[u8]) {
        if self.changes.back().is_none_or(|(_, last)| last != entry) {
            let mut kept = self.spare.pop().unwrap_or_default();
            entry.clone_into(&mut kept);
            self.changes.push_back((tick, kept));
        }
    }

    /// Codes the entries from `first` through `last` into `out`. Each change is the count of
    /// unchanged ticks before it with a bit for "a new length follows", then for every eight bytes
    /// a mask and the bytes that differ.
    pub fn batch<'a>(
        &self,
        first: Tick,
        last: Tick,
        fresh: bool,
        out: &'a mut Vec<u8>,
    ) -> Batch<&'a [u8]> {
        out.clear();
        let count = last.next().since(first);
        // A fresh batch spells out its first entry, whenever that last changed.
        let start = match fresh {
            true => self.changes_through(first).saturating_sub(1),
            false => self.changes_through(first - 1),
        };
        let mut base =
            start.checked_sub(1).filter(|_| !fresh).map(|index| &self.changes[index].1[..]);
        let mut cursor = first;
        for (tick, entry) in
            self.changes.range(start..).take_while(|(tick, _)| count > 0 && *tick <= last)
        {
            let resized = base.is_none_or(|base| base.len() != entry.len());
            put_varint(out, u64::from(tick.since(cursor)) << 1 | u64::from(resized));
            if resized {
                put_varint(out, entry.len() as u64);
            }
            put_difference(base.unwrap_or_default(), entry, out);
            (base, cursor) = (Some(&entry[..]), first.max(*tick).next());
        }
        Batch { first, count, fresh, changes: out }
    }

    /// Takes the entries of `batch` that come next, and returns how many there were.
    pub fn take(&mut self, batch: &Batch<&[u8]>) -> Result<u32, Malformed> {
        let (last, had) = (batch.last(), self.have);
        if last <= had || batch.first > had.next() {
            return Ok(0);
        }
        self.base = batch.first - 1;
        let mut entry = std::mem::take(&mut self.scratch);
        match (batch.fresh, self.entry(batch.first - 1)) {
            (true, _) => entry.clear(),
            (false, Some((_, base))) => base.clone_into(&mut entry),
            (false, None) => return Ok(0),
        }
        let (mut reader, mut cursor) = (Reader(batch.changes), batch.first);
        while !reader.0.is_empty() {
            let header = reader.varint::<u64>()?;
            let tick = cursor + u32::try_from(header >> 1).map_err(|_| Malformed)?;
            if tick > last {
                return Err(Malformed);
            }
            self.extend(tick - 1, &entry);
            if header & 1 == 1 {
                let longest = self.longest_entry;
                entry.resize(
                    Some(reader.varint()?).filter(|&len| len <= longest).ok_or(Malformed)?,
                    0,
                );
            }
            read_difference(&mut reader, &mut entry)?;
            cursor = tick.next();
        }
        self.extend(last, &entry);
        self.scratch = entry;
        Ok(last.since(had))
    }

    /// Repeats `entry` through `tick`.
    fn extend(&mut self, tick: Tick, entry: &[u8]) {
        if tick > self.have {
            self.note(self.have.next(), entry);
            self.have = tick;
        }
    }

    /// Drops the entries after `last`.
    pub fn truncate(&mut self, last: Tick) {
        self.changes.truncate(self.changes_through(last));
        self.have = self.have.min(last);
    }

    /// The last tick up to `last` through which the changes after `first` take at most `bytes`.
    pub fn last_within(&self, first: Tick, last: Tick, bytes: usize) -> Tick {
        let mut sum = 0;
        let mut changes =
            self.changes.range(self.changes_through(first)..).take_while(|(tick, _)| *tick <= last);
        let excess = changes.find(|(_, entry)| {
            sum += entry.len();
            sum > bytes
        });
        excess.map_or(last, |(tick, _)| *tick - 1)
    }

    /// The entries from `first` through `last`, for a reader that may hold none before them.
    pub fn excerpt(&self, first: Tick, last: Tick) -> Batch {
        let mut changes = Vec::new();
        let count = self.batch(first, last, true, &mut changes).count;
        Batch { first, count, fresh: true, changes }
    }
}

fn put_difference(base: &[u8], entry: &[u8], out: &mut Vec<u8>) {
    let mut old = base.chunks(8);
    for group in entry.chunks(8) {
        let mut differing = word(group) ^ word(old.next().unwrap_or_default());
        let mask = out.len();
        out.push(0);
        while let Some(&byte) = group.get(differing.trailing_zeros() as usize / 8) {
            let index = differing.trailing_zeros() / 8;
            out[mask] |= 1 << index;
            out.push(byte);
            differing &= !(0xff << (8 * index));
        }
    }
}

/// Up to eight bytes, little-endian.
fn word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(&whole) => u64::from_le_bytes(whole),
        None => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

fn read_difference(reader: &mut Reader, entry: &mut [u8]) -> Result<(), Malformed> {
    for group in entry.chunks_mut(8) {
        let [mut mask] = reader.array()?;
        for &byte in reader.bytes(mask.count_ones() as usize)? {
            *group.get_mut(mask.trailing_zeros() as usize).ok_or(Malformed)? = byte;
            mask &= mask - 1;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use instep_sim::Rng;

    use super::*;

    #[test]
    fn overlapping_batches_rebuild_every_entry() {
        for seed in 0..200 {
            let mut rng = Rng::new(seed);
            let mut draw = |below: u32| (rng.next_u64() % u64::from(below)) as u32;
            let heard = Tick(1 + draw(5));
            let mut writer = Stream::new(Tick::ZERO, 1);
            let mut reader = Stream::new(heard - 1, 1);
            let (mut entries, mut entry) = (Vec::new(), Vec::new());
            for _ in 0..80 {
                match draw(4) {
                    0 => entry.resize(draw(20) as usize, 7),
                    1 => entry
                        .iter_mut()
                        .step_by(1 + draw(5) as usize)
                        .for_each(|byte| *byte = draw(3) as u8),
                    _ => {}
                }
                writer.push(&entry);
                entries.push(entry.clone());
                let first = (reader.have.next() - draw(4)).max(heard);
                let mut bytes = Vec::new();
                let batch = writer.batch(first, writer.have, first == heard, &mut bytes);
                if draw(3) > 0 || writer.have == Tick(80) {
                    reader.take(&batch).unwrap();
                }
            }
            for tick in heard.0..=80 {
                assert_eq!(
                    reader.entry(Tick(tick)).map(|(_, entry)| entry),
                    Some(&entries[tick as usize - 1][..]),
                    "seed {seed}"
                );
            }
        }
    }
}
