//! One type's encoded values by entity, in pages that copies share until they differ.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// A page holds so many consecutive ids, one for each bit of a `u64`.
const PAGE_IDS: u32 = u64::BITS;

/// A map from ids to bytes. A clone copies one pointer a page.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Column {
    /// In order of their numbers. None is empty, so equal contents have equal pages.
    pages: Vec<(u32, Arc<Page>)>,
}

/// Edits that wait to be applied to a column.
#[derive(Default)]
pub struct Edits {
    /// Each id, with the place of its new value in `bytes`, or `None` to remove it.
    entries: Vec<(u32, Option<Range<usize>>)>,
    bytes: Vec<u8>,
}

impl Edits {
    /// Gives `id` the bytes that `write` appends.
    #[inline]
    pub fn set<R>(&mut self, id: u32, write: impl FnOnce(&mut Vec<u8>) -> R) -> R {
        let start = self.bytes.len();
        let result = write(&mut self.bytes);
        self.entries.push((id, Some(start..self.bytes.len())));
        result
    }

    pub fn remove(&mut self, id: u32) {
        self.entries.push((id, None));
    }
}

impl Column {
    pub fn is_empty(&self) -> bool {
        self.pages.is_empty()
    }

    pub fn get(&self, id: u32) -> Option<&[u8]> {
        self.page(id / PAGE_IDS)?.get(id % PAGE_IDS)
    }

    /// All entries, in order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &[u8])> {
        self.pages.iter().flat_map(|(number, page)| {
            slots(page.present).map(move |slot| (number * PAGE_IDS + slot, page.value(slot)))
        })
    }

    /// Applies `edits` in order, and empties them. A page whose values stay the same stays shared.
    pub fn apply(&mut self, edits: &mut Edits) {
        let Edits { entries, bytes } = edits;
        for run in entries.chunk_by(|a, b| a.0 / PAGE_IDS == b.0 / PAGE_IDS) {
            let number = run[0].0 / PAGE_IDS;
            let index = self.find(number).unwrap_or_else(|index| {
                self.pages.insert(index, (number, Arc::default()));
                index
            });
            let page = &mut self.pages[index].1;
            let values =
                run.iter().map(|(id, at)| (id % PAGE_IDS, at.clone().map(|at| &bytes[at])));
            if values.clone().any(|(slot, value)| page.get(slot) != value) {
                let page = Arc::make_mut(page);
                page.hash.take();
                values.for_each(|(slot, value)| page.set(slot, value));
            }
            if page.present == 0 {
                self.pages.remove(index);
            }
        }
        entries.clear();
        bytes.clear();
    }

    /// The ids whose entries differ in `other`, in rising order. Shared pages are skipped.
    pub fn differences(&self, other: &Self) -> Vec<u32> {
        let (mut ids, empty) = (Vec::new(), Page::default());
        let mut compare = |number: u32, a: &Page, b: &Page| {
            if !std::ptr::eq(a, b) {
                let differing = slots(a.present | b.present).filter(|&at| a.get(at) != b.get(at));
                ids.extend(differing.map(|slot| number * PAGE_IDS + slot));
            }
        };
        let mut theirs = other.pages.iter().peekable();
        for (number, page) in &self.pages {
            while let Some((earlier, page)) = theirs.next_if(|(other, _)| other < number) {
                compare(*earlier, &empty, page);
            }
            let twin = theirs.next_if(|(other, _)| other == number);
            compare(*number, page, twin.map_or(&empty, |(_, page)| page));
        }
        theirs.for_each(|(number, page)| compare(*number, &empty, page));
        ids
    }

    /// A hash of the entries. Only the pages that have not been hashed before are read.
    pub fn hash(&self) -> u128 {
        let mut hasher = Xxh3::new();
        for (number, page) in &self.pages {
            // An encoded value tells its own length, so `ends` need not be hashed.
            let hash = page.hash.get_or_init(|| xxh3_128(&page.bytes));
            hasher.update(&number.to_le_bytes());
            hasher.update(&page.present.to_le_bytes());
            hasher.update(&hash.to_le_bytes());
        }
        hasher.digest128()
    }

    fn find(&self, number: u32) -> Result<usize, usize> {
        // Until many entities have gone, a page's number is its position.
        match self.pages.get(number as usize) {
            Some((found, _)) if *found == number => Ok(number as usize),
            _ => self.pages.binary_search_by_key(&number, |(number, _)| *number),
        }
    }

    fn page(&self, number: u32) -> Option<&Page> {
        Some(&self.pages[self.find(number).ok()?].1)
    }
}

#[derive(Clone)]
struct Page {
    /// A bit for each slot that has a value.
    present: u64,
    /// Slot `n` has the bytes from `bounds[n]` up to `bounds[n + 1]`.
    bounds: [u32; PAGE_IDS as usize + 1],
    bytes: Vec<u8>,
    hash: OnceLock<u128>,
}

impl Default for Page {
    fn default() -> Self {
        Self { present: 0, bounds: [0; _], bytes: Vec::new(), hash: OnceLock::new() }
    }
}

impl PartialEq for Page {
    fn eq(&self, other: &Self) -> bool {
        (self.present, &self.bounds, &self.bytes) == (other.present, &other.bounds, &other.bytes)
    }
}

impl Eq for Page {}

impl Page {
    fn range(&self, slot: u32) -> Range<usize> {
        self.bounds[slot as usize] as usize..self.bounds[slot as usize + 1] as usize
    }

    fn value(&self, slot: u32) -> &[u8] {
        &self.bytes[self.range(slot)]
    }

    fn get(&self, slot: u32) -> Option<&[u8]> {
        (self.present >> slot & 1 == 1).then(|| self.value(slot))
    }

    fn set(&mut self, slot: u32, value: Option<&[u8]>) {
        self.present = self.present & !(1 << slot) | u64::from(value.is_some()) << slot;
        let (range, value) = (self.range(slot), value.unwrap_or_default());
        if range.len() == value.len() {
            return self.bytes[range].copy_from_slice(value);
        }
        let growth = (value.len() as u32).wrapping_sub(range.len() as u32);
        self.bytes.splice(range, value.iter().copied());
        for bound in &mut self.bounds[slot as usize + 1..] {
            *bound = bound.wrapping_add(growth);
        }
    }
}

/// The positions of the bits that are set.
fn slots(mut bits: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let slot = (bits != 0).then(|| bits.trailing_zeros())?;
        bits &= bits - 1;
        Some(slot)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use instep_sim::Rng;

    use super::*;

    type Model = BTreeMap<u32, Vec<u8>>;

    fn built_from(model: &Model) -> Column {
        let (mut column, mut edits) = (Column::default(), Edits::default());
        model.iter().for_each(|(&id, value)| edits.set(id, |out| out.extend(value)));
        column.apply(&mut edits);
        column
    }

    #[test]
    fn a_column_acts_like_a_map_whatever_its_history() {
        for seed in 0..20 {
            let (mut rng, mut edits) = (Rng::new(seed), Edits::default());
            let (mut column, mut model) = (Column::default(), Model::new());
            for _ in 0..100 {
                let (old_column, old_model) = (column.clone(), model.clone());
                for _ in 0..rng.range(0..=6) {
                    let id = rng.range(0..=5u32) * 100 + rng.range(0..=2u32) * 31;
                    if rng.chance(1, 2) {
                        edits.remove(id);
                        model.remove(&id);
                    } else {
                        // Like an encoded value, it tells its own length.
                        let length = rng.range(1..=4u8);
                        edits.set(id, |out| out.extend(vec![length; length.into()]));
                        model.insert(id, vec![length; length.into()]);
                    }
                }
                column.apply(&mut edits);

                let mut ids: BTreeSet<_> = model.keys().chain(old_model.keys()).copied().collect();
                ids.retain(|id| model.get(id) != old_model.get(id));
                assert_eq!(old_column.differences(&column), Vec::from_iter(ids), "seed {seed}");
                assert!(column.iter().eq(model.iter().map(|(id, v)| (*id, &v[..]))), "seed {seed}");
                assert!(old_column == built_from(&old_model), "seed {seed}");
                assert_eq!(column.hash(), built_from(&model).hash(), "seed {seed}");
                assert_eq!(column.hash() == old_column.hash(), model == old_model, "seed {seed}");
            }
        }
    }

    #[test]
    fn only_a_page_that_changes_is_copied() {
        let before = built_from(&(0..640).map(|id| (id, vec![1])).collect());
        let (mut after, mut edits) = (before.clone(), Edits::default());
        edits.set(70, |out| out.push(2));
        edits.set(300, |out| out.push(1));
        after.apply(&mut edits);
        let pairs = before.pages.iter().zip(&after.pages);
        assert_eq!(pairs.filter(|(a, b)| !Arc::ptr_eq(&a.1, &b.1)).count(), 1);
    }
}
