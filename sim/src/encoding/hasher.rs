//! Hashes an encoding as it is made, a block at a time, so that it never leaves the cache.

use std::any::type_name;
use std::cell::RefCell;

use serde::{Serialize, Serializer};

use super::encoder::{Output, Sink};
use super::{Codec, Error};
use crate::Digest;

/// blake3 is fastest on whole, aligned groups of 16 chunks; this is four of them.
const BLOCK: usize = 64 * blake3::CHUNK_LEN;

/// Room past a block's end, so that a struct that begins in a block can be finished there.
const SLACK: usize = 1024;

/// Hashes values, and keeps its buffer between them.
pub struct Hasher(Box<Output<Stream>>);

impl Default for Hasher {
    fn default() -> Self {
        let (block, tree) = ([0; BLOCK + SLACK], blake3::Hasher::new());
        Self(Box::new(Output::new(Stream { block, filled: 0, tree, spilled: 0 })))
    }
}

impl Hasher {
    /// The hash of `value`: blake3 of its encoding, in which a [`Paged`](crate::Paged) stands as
    /// the hashes of its pages.
    pub fn hash<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<Digest, Error> {
        self.hash_with(Codec::STRICT, value)
    }

    fn hash_with<T>(&mut self, codec: Codec, value: &T) -> Result<Digest, Error>
    where
        T: Serialize + ?Sized,
    {
        match self.stream(codec, value) {
            Ok(stream) => Ok(stream.finish()),
            // The hash of a page does not say which of its items is at fault. The encoding does.
            Err(error) if error.is_float() => Err(codec.encode(value).err().unwrap_or(error)),
            Err(error) => Err(error),
        }
    }

    fn stream<T>(&mut self, codec: Codec, value: &T) -> Result<&mut Stream, Error>
    where
        T: Serialize + ?Sized,
    {
        (self.0.sink.filled, self.0.sink.spilled) = (0, 0);
        self.0.encode(codec, value)?;
        self.0.sink.make_room();
        Ok(&mut self.0.sink)
    }
}

pub(super) fn hash<T: Serialize + ?Sized>(codec: Codec, value: &T) -> Result<Digest, Error> {
    with_spare_hasher(|hasher| hasher.hash_with(codec, value))
}

/// What a page of a [`Paged`](crate::Paged) remembers. It serves either [`Codec`].
#[derive(Clone, Copy)]
pub(crate) struct PageHash {
    pub digest: Digest,
    pub has_floats: bool,
}

/// The hash of one page of a [`Paged`](crate::Paged): of its encoding, padded with zeros.
///
/// blake3 takes 4, 8 or 16 chunks at once and the rest one by one, so on something this short
/// more bytes take less time. An encoding says where it ends, so the padding hides nothing.
pub(crate) fn hash_page<T: Serialize>(items: &[T]) -> Result<PageHash, Error> {
    with_spare_hasher(|hasher| {
        let stream = hasher.stream(Codec::WITH_FLOATS, &Page(items))?;
        let padded = match stream.len() {
            short if short <= 2 * blake3::CHUNK_LEN => short,
            few if few <= BLOCK / 4 => few.next_power_of_two(),
            many => many.next_multiple_of(BLOCK / 4),
        } - stream.spilled;
        stream.block[stream.filled..padded].fill(0);
        stream.filled = padded;
        Ok(PageHash { digest: stream.finish(), has_floats: hasher.0.met_float })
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

/// The block lies beside its count, not behind a pointer, so that the compiler can see that
/// writing the one does not change the other.
struct Stream {
    block: [u8; BLOCK + SLACK],
    filled: usize,
    /// Has taken the `spilled` bytes before the block.
    tree: blake3::Hasher,
    spilled: usize,
}

impl Stream {
    /// Hashes the full block, and moves what lies past it to the front.
    #[cold]
    fn spill(&mut self) {
        let Self { block, tree, .. } = self;
        if self.spilled == 0 {
            tree.reset();
        }
        tree.update(&block[..BLOCK]);
        block.copy_within(BLOCK..self.filled, 0);
        (self.filled, self.spilled) = (self.filled - BLOCK, self.spilled.saturating_add(BLOCK));
    }

    #[cold]
    fn put_in_pieces(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(SLACK) {
            self.make_room();
            self.put(piece);
        }
    }

    fn finish(&mut self) -> Digest {
        let Self { block, tree, .. } = self;
        let rest = &block[..self.filled];
        if self.spilled == 0 {
            Digest::of(rest)
        } else {
            Digest(tree.update(rest).finalize().into())
        }
    }
}

impl Sink for Stream {
    type Purpose = Hashing;

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        let filled = self.filled;
        if bytes.len() <= SLACK && filled <= BLOCK + SLACK - bytes.len() {
            self.block[filled..][..bytes.len()].copy_from_slice(bytes);
            self.filled = filled + bytes.len();
        } else {
            self.put_in_pieces(bytes);
        }
    }

    #[inline]
    fn make_room(&mut self) {
        if self.filled >= BLOCK {
            self.spill();
        }
        // This changes nothing, but the compiler now knows that the next fields fit. It drops
        // their checks and copies them together, which makes encoding several times faster.
        self.filled %= BLOCK;
    }

    #[inline]
    fn len(&self) -> usize {
        self.spilled.saturating_add(self.filled)
    }
}
