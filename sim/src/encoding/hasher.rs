//! Hashes an encoding as it is made, a block at a time, so that it never leaves the cache.

use std::any::type_name;
use std::cell::RefCell;

use serde::{Serialize, Serializer};

use super::Error;
use super::encoder::{self, Sink};
use crate::Digest;

/// blake3 is fastest on whole, aligned groups of 16 chunks; this is four of them.
const BLOCK: usize = 64 * blake3::CHUNK_LEN;

/// Hashes values, and keeps its buffer between them.
pub struct Hasher(Box<Buffers>);

struct Buffers {
    block: [u8; BLOCK],
    /// Has taken the full blocks so far.
    tree: blake3::Hasher,
}

impl Default for Hasher {
    fn default() -> Self {
        Self(Box::new(Buffers { block: [0; BLOCK], tree: blake3::Hasher::new() }))
    }
}

impl Hasher {
    /// The hash of `value`: blake3 of its encoding, in which a [`Paged`](crate::Paged) stands as
    /// the hashes of its pages.
    pub fn hash<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<Digest, Error> {
        Ok(self.stream(value)?.finish())
    }

    fn stream<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<Stream<'_>, Error> {
        encoder::run(value, Stream { buffers: &mut self.0, filled: 0, spilled: 0 })
    }
}

/// The hash of `value`, as [`Hasher::hash`] gives it.
pub fn hash<T: Serialize + ?Sized>(value: &T) -> Result<Digest, Error> {
    with_spare_hasher(|hasher| hasher.hash(value))
}

/// The hash of one page of a [`Paged`](crate::Paged): of its encoding, padded with zeros.
///
/// blake3 takes 4, 8 or 16 chunks at once and the rest one by one, so on something this short
/// more bytes take less time. An encoding says where it ends, so the padding hides nothing.
pub(crate) fn hash_page<T: Serialize>(items: &[T]) -> Result<Digest, Error> {
    with_spare_hasher(|hasher| {
        let mut stream = hasher.stream(&Page(items))?;
        let padded = match stream.filled {
            short if short <= 2 * blake3::CHUNK_LEN => short,
            few if few <= BLOCK / 4 => few.next_power_of_two(),
            many => many.next_multiple_of(BLOCK / 4),
        };
        stream.buffers.block[stream.filled..padded].fill(0);
        stream.filled = padded;
        Ok(stream.finish())
    })
}

/// Items without their count, which would push a page of a round size just over it.
struct Page<'a, T>(&'a [T]);

impl<T: Serialize> Serialize for Page<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeTuple;
        let mut items = serializer.serialize_tuple(self.0.len())?;
        self.0.iter().try_for_each(|item| items.serialize_element(item))?;
        items.end()
    }
}

thread_local!(static SPARE: RefCell<Vec<Hasher>> = const { RefCell::new(Vec::new()) });

/// Lends a hasher that this thread used before. There are several, since pages nest.
#[inline]
fn with_spare_hasher<R>(work: impl FnOnce(&mut Hasher) -> R) -> R {
    let mut hasher = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
    let result = work(&mut hasher);
    SPARE.with_borrow_mut(|spare| spare.push(hasher));
    result
}

/// The `Ok` type of the serializer that hashes.
#[derive(Default)]
struct Hashing;

/// Whether `S` is the serializer that hashes, to which a digest is as good as what it stands for.
pub(crate) fn is_hashing<S: Serializer>() -> bool {
    // `TypeId` would need `S::Ok: 'static`, which serde does not promise.
    type_name::<S::Ok>() == type_name::<Hashing>()
}

struct Stream<'a> {
    buffers: &'a mut Buffers,
    filled: usize,
    spilled: usize,
}

impl Stream<'_> {
    #[cold]
    fn put_across_blocks(&mut self, mut bytes: &[u8]) {
        let Buffers { block, tree } = self.buffers;
        if self.spilled == 0 {
            tree.reset();
        }
        while let Some(head) = bytes.split_off(..BLOCK - self.filled) {
            block[self.filled..].copy_from_slice(head);
            tree.update(block);
            (self.filled, self.spilled) = (0, self.spilled.saturating_add(BLOCK));
        }
        block[..bytes.len()].copy_from_slice(bytes);
        self.filled = bytes.len();
    }

    fn finish(self) -> Digest {
        let Buffers { block, tree } = self.buffers;
        let rest = &block[..self.filled];
        if self.spilled == 0 {
            Digest::of(rest)
        } else {
            Digest(tree.update(rest).finalize().into())
        }
    }
}

impl Sink for Stream<'_> {
    type Purpose = Hashing;

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        let filled = self.filled;
        if bytes.len() <= BLOCK && filled <= BLOCK - bytes.len() {
            self.buffers.block[filled..][..bytes.len()].copy_from_slice(bytes);
            self.filled = filled + bytes.len();
        } else {
            self.put_across_blocks(bytes);
        }
    }

    #[inline]
    fn len(&self) -> usize {
        self.spilled.saturating_add(self.filled)
    }
}
