//! A list whose hashes and copies cost only what changed.
#![allow(clippy::arithmetic_side_effects, reason = "only positions in the list are computed")]

use std::cmp::Ordering;
use std::iter::FlatMap;
use std::ops::{Bound, Index, IndexMut, Range, RangeBounds};
use std::sync::{Arc, OnceLock};
use std::{fmt, slice};

use serde::ser::SerializeSeq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Digest;
use crate::encoding::{self, HasFloats, PageHash};

/// A list to use like a `Vec`, for the big parts of a state.
///
/// Its items lie in pages of `PAGE`, which copies share until one of them writes, and each page
/// remembers its hash. So a tick's hash, a checkpoint and a rollback cost the pages touched. A
/// page forgets its hash before it lends out a `&mut`, and every page but the last is full, so
/// the hash depends on the items alone. Snapshots and diffs see a plain list.
///
/// Aim for pages of 16 KiB, as with items of 32 bytes; `PAGE` is part of the state's layout. An item must not change
/// behind a shared reference, as an atomic can: the determinism check reports one that does.
///
/// ```
/// use instep_sim::{Paged, encoding::hash};
///
/// let mut health: Paged<i32> = (0..100_000).collect();
/// let checkpoint = health.clone();
/// health[70_000] -= 1; // copies one page
/// assert_ne!(hash(&health), hash(&checkpoint));
/// ```
pub struct Paged<T, const PAGE: usize = 512> {
    /// None is empty.
    pages: Vec<Shared<T>>,
}

/// Public only because the iterators' types name it.
#[derive(Clone)]
pub struct Page<T> {
    items: Vec<T>,
    hash: OnceLock<PageHash>,
}

type Iter<'a, T> = FlatMap<slice::Iter<'a, Shared<T>>, &'a [T], fn(&Shared<T>) -> &[T]>;
type IterMut<'a, T> =
    FlatMap<slice::IterMut<'a, Shared<T>>, &'a mut Vec<T>, fn(&mut Shared<T>) -> &mut Vec<T>>;
type Shared<T> = Arc<Page<T>>;

impl<T> Page<T> {
    fn shared(items: Vec<T>) -> Arc<Self> {
        Arc::new(Self { items, hash: OnceLock::new() })
    }

    /// The only way to a page's items that can change them.
    fn edit(page: &mut Arc<Self>) -> &mut Vec<T>
    where
        T: Clone,
    {
        let page = Arc::make_mut(page);
        page.hash.take();
        &mut page.items
    }

    fn hash(&self) -> Option<&PageHash>
    where
        T: Serialize,
    {
        self.hash.get().or_else(|| {
            let hash = encoding::hash_page(&self.items).ok()?;
            Some(self.hash.get_or_init(|| hash))
        })
    }
}

impl<T, const PAGE: usize> Paged<T, PAGE> {
    /// An empty list.
    pub const fn new() -> Self {
        const { assert!(PAGE > 0, "a page holds at least one item") };
        Self { pages: Vec::new() }
    }

    /// How many items there are.
    pub fn len(&self) -> usize {
        self.pages.split_last().map_or(0, |(last, full)| full.len() * PAGE + last.items.len())
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.pages.is_empty()
    }

    /// The item at `index`, if there is one.
    pub fn get(&self, index: usize) -> Option<&T> {
        self.pages.get(index / PAGE)?.items.get(index % PAGE)
    }

    /// The first item.
    pub fn first(&self) -> Option<&T> {
        self.get(0)
    }

    /// The last item.
    pub fn last(&self) -> Option<&T> {
        self.pages.last()?.items.last()
    }

    /// The items in order.
    pub fn iter(&self) -> Iter<'_, T> {
        self.pages.iter().flat_map(|page| &page.items)
    }

    /// The items in `range`, which must lie within the list.
    pub fn range(&self, range: impl RangeBounds<usize>) -> impl DoubleEndedIterator<Item = &T> {
        let (pages, part) = self.locate(range);
        let pages = pages.clone().zip(&self.pages[pages]);
        pages.flat_map(move |(number, page)| &page.items[part(number)])
    }

    /// Removes all items.
    pub fn clear(&mut self) {
        self.pages.clear();
    }

    /// The pages that `range` touches, and which part of each.
    fn locate<R: RangeBounds<usize>>(
        &self,
        range: R,
    ) -> (Range<usize>, impl Fn(usize) -> Range<usize> + use<T, PAGE, R>) {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len(),
        };
        let len = self.len();
        assert!(start <= end && end <= len, "{start}..{end} is not within a list of {len}");
        let pages = if start == end { 0..0 } else { start / PAGE..end.div_ceil(PAGE) };
        (pages, move |page| start.saturating_sub(page * PAGE)..PAGE.min(end - page * PAGE))
    }
}

impl<T: Clone, const PAGE: usize> Paged<T, PAGE> {
    /// The item at `index`, to change. Its page counts as touched.
    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        Page::edit(self.pages.get_mut(index / PAGE)?).get_mut(index % PAGE)
    }

    /// The items in order, to change. Each page that the iterator reaches counts as touched.
    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        self.pages.iter_mut().flat_map(Page::edit)
    }

    /// The items in `range`, to change. It must lie within the list.
    pub fn range_mut(
        &mut self,
        range: impl RangeBounds<usize>,
    ) -> impl DoubleEndedIterator<Item = &mut T> {
        let (pages, part) = self.locate(range);
        let pages = pages.clone().zip(&mut self.pages[pages]);
        pages.flat_map(move |(number, page)| &mut Page::edit(page)[part(number)])
    }

    /// Adds an item at the end.
    pub fn push(&mut self, item: T) {
        match self.pages.last_mut() {
            Some(last) if last.items.len() < PAGE => Page::edit(last).push(item),
            _ => self.pages.push(Page::shared(vec![item])),
        }
    }

    /// Removes the last item.
    pub fn pop(&mut self) -> Option<T> {
        let item = Page::edit(self.pages.last_mut()?).pop();
        self.pages.pop_if(|last| last.items.is_empty());
        item
    }

    /// Exchanges two items.
    pub fn swap(&mut self, a: usize, b: usize) {
        let item = self[a].clone();
        self[a] = std::mem::replace(&mut self[b], item);
    }

    /// Removes the item at `index` and puts the last in its place, which touches two pages.
    pub fn swap_remove(&mut self, index: usize) -> T {
        self.swap(index, self.len().saturating_sub(1));
        self.pop().expect("`swap` found an item")
    }

    /// Puts `item` at `index` and moves the later ones up, which touches all their pages.
    pub fn insert(&mut self, index: usize, mut item: T) {
        self.range_mut(index..).for_each(|slot| std::mem::swap(slot, &mut item));
        self.push(item);
    }

    /// Removes the item at `index` and moves the later ones down, which touches all their pages.
    pub fn remove(&mut self, index: usize) -> T {
        assert!(index < self.len(), "no item {index} in a list of {}", self.len());
        let mut item = self.pop().expect("the list has an item at `index`");
        self.range_mut(index..).rev().for_each(|slot| std::mem::swap(slot, &mut item));
        item
    }

    /// Keeps the first `len` items.
    pub fn truncate(&mut self, len: usize) {
        self.pages.truncate(len.div_ceil(PAGE));
        if self.len() > len
            && let Some(last) = self.pages.last_mut()
        {
            Page::edit(last).truncate(len % PAGE);
        }
    }

    /// Cuts the list to `len`, or fills it up with copies of `item`.
    pub fn resize(&mut self, len: usize, item: T) {
        self.truncate(len);
        self.extend(std::iter::repeat_n(item, len - self.len()));
    }

    /// Keeps the items that `keep` accepts. Pages before the first removal are not touched.
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        let Some(first) = self.iter().position(|item| !keep(item)) else { return };
        let kept: Vec<T> = self.range(first + 1..).filter(|item| keep(item)).cloned().collect();
        self.truncate(first);
        self.extend(kept);
    }

    /// Sorts the items, keeping the order of equal ones. A sorted list is not touched.
    pub fn sort_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        if !self.iter().is_sorted_by(|a, b| compare(a, b).is_le()) {
            let mut items = self.to_vec();
            items.sort_by(compare);
            *self = items.into();
        }
    }

    /// A copy of the items.
    pub fn to_vec(&self) -> Vec<T> {
        self.iter().cloned().collect()
    }
}

impl<T, const PAGE: usize> Clone for Paged<T, PAGE> {
    fn clone(&self) -> Self {
        Self { pages: self.pages.clone() }
    }
}

impl<T, const PAGE: usize> Default for Paged<T, PAGE> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: fmt::Debug, const PAGE: usize> fmt::Debug for Paged<T, PAGE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<T: PartialEq, const PAGE: usize> PartialEq for Paged<T, PAGE> {
    fn eq(&self, other: &Self) -> bool {
        let mut pairs = self.pages.iter().zip(&other.pages);
        self.len() == other.len() && pairs.all(|(a, b)| Arc::ptr_eq(a, b) || a.items == b.items)
    }
}

impl<T: Eq, const PAGE: usize> Eq for Paged<T, PAGE> {}

impl<T, const PAGE: usize> Index<usize> for Paged<T, PAGE> {
    type Output = T;

    #[track_caller]
    fn index(&self, index: usize) -> &T {
        let Some(item) = self.get(index) else { out_of_range(index, self.len()) };
        item
    }
}

impl<T: Clone, const PAGE: usize> IndexMut<usize> for Paged<T, PAGE> {
    #[track_caller]
    fn index_mut(&mut self, index: usize) -> &mut T {
        let len = self.len();
        let Some(item) = self.get_mut(index) else { out_of_range(index, len) };
        item
    }
}

#[cold]
#[track_caller]
fn out_of_range(index: usize, len: usize) -> ! {
    panic!("no item {index} in a list of {len}")
}

impl<T: Clone, const PAGE: usize> Extend<T> for Paged<T, PAGE> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        let mut items = items.into_iter().fuse();
        let room = self.pages.len() * PAGE - self.len();
        items.by_ref().take(room).for_each(|item| self.push(item));
        self.pages.append(&mut Self::from_iter(items).pages);
    }
}

impl<T, const PAGE: usize> FromIterator<T> for Paged<T, PAGE> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let (mut items, mut list) = (items.into_iter().fuse().peekable(), Self::new());
        while items.peek().is_some() {
            list.pages.push(Page::shared(items.by_ref().take(PAGE).collect()));
        }
        list
    }
}

impl<T, const PAGE: usize> From<Vec<T>> for Paged<T, PAGE> {
    fn from(items: Vec<T>) -> Self {
        items.into_iter().collect()
    }
}

impl<'a, T, const PAGE: usize> IntoIterator for &'a Paged<T, PAGE> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Clone, const PAGE: usize> IntoIterator for &'a mut Paged<T, PAGE> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T: Serialize, const PAGE: usize> Serialize for Paged<T, PAGE> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // A page that cannot be hashed is walked item by item, so that the error gets its path.
        if encoding::is_hashing::<S>()
            && let Some(floats) =
                self.pages.iter().try_fold(false, |any, page| Some(any | page.hash()?.has_floats))
        {
            return (self.len(), Digests(&self.pages), HasFloats(floats)).serialize(serializer);
        }
        let mut list = serializer.serialize_seq(Some(self.len()))?;
        self.iter().try_for_each(|item| list.serialize_element(item))?;
        list.end()
    }
}

struct Digests<'a, T>(&'a [Shared<T>]);

impl<T: Serialize> Serialize for Digests<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // As two wide integers a digest is two writes, not thirty-two; the bytes are the same.
        let halves = |digest: &Digest| {
            let (halves, _) = digest.0.as_chunks();
            (u128::from_le_bytes(halves[0]), u128::from_le_bytes(halves[1]))
        };
        let digests = self.0.iter().map(|page| &page.hash().expect("every page was hashed").digest);
        serializer.collect_seq(digests.map(halves))
    }
}

impl<'de, T: Deserialize<'de>, const PAGE: usize> Deserialize<'de> for Paged<T, PAGE> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from)
    }
}
