//! Things that come and go, under ids that are never given twice.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Items under generational ids: the units, bullets or buildings of a state.
///
/// A new item takes the lowest free slot, and items are visited in the order of their slots. Both
/// follow from what is serialized, so a restored store plays exactly like the original.
///
/// ```
/// use instep_sim::Store;
///
/// let mut units = Store::new();
/// let scout = units.insert("scout");
/// units.remove(scout);
/// let tank = units.insert("tank"); // in the same slot, under another id
/// assert_eq!((units.get(scout), units.get(tank)), (None, Some(&"tank")));
/// ```
#[derive(Clone)]
pub struct Store<T> {
    slots: Vec<Slot<T>>,
    /// The positions of the slots that [`Slot::is_free`].
    free: BinaryHeap<Reverse<u32>>,
    len: usize,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Slot<T> {
    /// How many items have been removed from here.
    generation: u32,
    item: Option<T>,
}

/// Names one item of a [`Store`], and nothing once that is removed. It takes eight bytes.
///
/// Any id is safe to look up, so an input may hold one. Ids sort in the store's order.
#[derive(Serialize, Deserialize)]
#[serde(bound = "", deny_unknown_fields)]
pub struct Id<T> {
    index: u32,
    generation: u32,
    #[serde(skip)]
    of: PhantomData<fn() -> T>,
}

impl<T> Slot<T> {
    /// A slot that has run out of generations is not used again.
    fn is_free(&self) -> bool {
        self.item.is_none() && self.generation < u32::MAX
    }
}

impl<T> Store<T> {
    /// An empty store.
    pub const fn new() -> Self {
        Self { slots: Vec::new(), free: BinaryHeap::new(), len: 0 }
    }

    /// How many items there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Adds `item`, and gives its id.
    pub fn insert(&mut self, item: T) -> Id<T> {
        let index = self.free.pop().map(|Reverse(index)| index).unwrap_or_else(|| {
            let index = self.slots.len().try_into().expect("a store has at most 2^32 slots");
            self.slots.push(Slot { generation: 0, item: None });
            index
        });
        let slot = &mut self.slots[index as usize];
        slot.item = Some(item);
        self.len = self.len.saturating_add(1);
        Id::new(index, slot.generation)
    }

    /// Takes out the item, if it is still there.
    pub fn remove(&mut self, id: Id<T>) -> Option<T> {
        let slot = self.slot_mut(id)?;
        let item = slot.item.take()?;
        slot.generation = slot.generation.saturating_add(1);
        if slot.is_free() {
            self.free.push(Reverse(id.index));
        }
        self.len = self.len.saturating_sub(1);
        Some(item)
    }

    /// Keeps the items that `keep` accepts. It is asked in the store's order.
    pub fn retain(&mut self, mut keep: impl FnMut(Id<T>, &mut T) -> bool) {
        let refused = self.iter_mut().filter_map(|(id, item)| (!keep(id, item)).then_some(id));
        for id in refused.collect::<Vec<_>>() {
            self.remove(id);
        }
    }

    /// Whether the item is still there.
    pub fn contains(&self, id: Id<T>) -> bool {
        self.get(id).is_some()
    }

    /// The item, if it is still there.
    #[inline]
    pub fn get(&self, id: Id<T>) -> Option<&T> {
        let slot = self.slots.get(id.index as usize)?;
        slot.item.as_ref().filter(|_| slot.generation == id.generation)
    }

    /// The item, if it is still there.
    #[inline]
    pub fn get_mut(&mut self, id: Id<T>) -> Option<&mut T> {
        self.slot_mut(id)?.item.as_mut()
    }

    /// Two items to change at once, if both are there and they are not the same.
    pub fn get_pair_mut(&mut self, a: Id<T>, b: Id<T>) -> Option<(&mut T, &mut T)> {
        self.get(a).and(self.get(b))?;
        let [a, b] = self.slots.get_disjoint_mut([a.index as usize, b.index as usize]).ok()?;
        a.item.as_mut().zip(b.item.as_mut())
    }

    /// The items and their ids, in the store's order.
    pub fn iter(&self) -> impl Iterator<Item = (Id<T>, &T)> + Clone {
        let slots = self.slots.iter().zip(0..);
        slots.filter_map(|(slot, index)| {
            Some((Id::new(index, slot.generation), slot.item.as_ref()?))
        })
    }

    /// The items and their ids, in the store's order.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Id<T>, &mut T)> {
        let slots = self.slots.iter_mut().zip(0..);
        slots.filter_map(|(slot, index)| {
            Some((Id::new(index, slot.generation), slot.item.as_mut()?))
        })
    }

    /// The ids, in the store's order.
    pub fn ids(&self) -> impl Iterator<Item = Id<T>> + Clone {
        self.iter().map(|(id, _)| id)
    }

    /// The items, in the store's order.
    pub fn values(&self) -> impl Iterator<Item = &T> + Clone {
        self.iter().map(|(_, item)| item)
    }

    /// The items, in the store's order.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.iter_mut().map(|(_, item)| item)
    }

    fn slot_mut(&mut self, id: Id<T>) -> Option<&mut Slot<T>> {
        self.slots.get_mut(id.index as usize).filter(|slot| slot.generation == id.generation)
    }

    /// Any list of slots is a sound store, so one that is read from bytes needs no check.
    fn from_slots(slots: Vec<Slot<T>>) -> Self {
        let free = slots.iter().zip(0..).filter(|(slot, _)| slot.is_free());
        let free = free.map(|(_, index)| Reverse(index)).collect();
        Self { free, len: slots.iter().filter(|slot| slot.item.is_some()).count(), slots }
    }
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: fmt::Debug> fmt::Debug for Store<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

/// Equal stores also give the same ids from now on.
impl<T: PartialEq> PartialEq for Store<T> {
    fn eq(&self, other: &Self) -> bool {
        self.slots == other.slots
    }
}

impl<T: Eq> Eq for Store<T> {}

impl<T> Index<Id<T>> for Store<T> {
    type Output = T;

    #[track_caller]
    fn index(&self, id: Id<T>) -> &T {
        let Some(item) = self.get(id) else { missing(id) };
        item
    }
}

impl<T> IndexMut<Id<T>> for Store<T> {
    #[track_caller]
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        let Some(item) = self.get_mut(id) else { missing(id) };
        item
    }
}

#[cold]
#[track_caller]
fn missing<T>(id: Id<T>) -> ! {
    panic!("the store has no item {id:?}")
}

impl<T> FromIterator<T> for Store<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let slots = items.into_iter().map(|item| Slot { generation: 0, item: Some(item) });
        Self::from_slots(slots.collect())
    }
}

impl<T: Serialize> Serialize for Store<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.slots.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Store<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from_slots)
    }
}

impl<T> Id<T> {
    const fn new(index: u32, generation: u32) -> Self {
        Self { index, generation, of: PhantomData }
    }

    /// The item's slot, which no other item has at the same time: for tables beside the store.
    pub const fn index(self) -> u32 {
        self.index
    }

    fn key(self) -> (u32, u32) {
        (self.index, self.generation)
    }
}

// Deriving these would ask the same of `T`.
impl<T> Copy for Id<T> {}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Eq for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl<T> Ord for Id<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl<T> PartialOrd for Id<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Hash for Id<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key().hash(hasher);
    }
}

/// The slot and its generation, as in `17v2`.
impl<T> fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index, self.generation)
    }
}
