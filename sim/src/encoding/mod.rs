//! The canonical encoding: bincode with fixed-width little-endian integers.
//!
//! This is the only module that knows bincode. It refuses, with the path of the field, whatever
//! would not hash alike on every machine or would not come back from its bytes: serde
//! attributes that need field names, anything past the kit's [`limits`], and floats, unless the
//! [`Codec`] allows them.
#![allow(clippy::arithmetic_side_effects, reason = "only sizes of buffers are computed")]
#![allow(clippy::disallowed_types, reason = "it encodes floats, and holds no state")]

mod encoder;
mod error;
mod float;
mod guard;
mod hasher;
mod layout;
mod named;
mod shape;
mod short;
mod tamper;

use std::marker::PhantomData;

use bincode::config::{self, Configuration, Fixint, Limit, LittleEndian};
use serde::Serialize;
use serde::de::{DeserializeOwned, DeserializeSeed};

use crate::{Digest, Game, limits};
use encoder::{Output, Sink};
pub use error::Error;
use error::Fault;
pub(crate) use float::HasFloats;
pub use guard::Guarded;
pub use hasher::Hasher;
pub(crate) use hasher::{PageHash, hash_page, is_hashing};
pub(crate) use layout::fields;
pub use named::to_cbor;
pub use shape::Shape;
pub(crate) use short::decode_short;

const CONFIG: Configuration<LittleEndian, Fixint, Limit<{ limits::STATE_BYTES }>> =
    config::legacy().with_limit();

/// How many more items than bytes the lists of one value may hold. Only items that encode to
/// nothing, like `()`, can outnumber bytes; unbounded, eight bytes could claim an endless list.
const EMPTY_ITEMS: usize = 4096;

/// The encoding with or without floats. A value that has none gets the same bytes and hash from
/// both. The functions of this module are those of [`Codec::STRICT`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Codec {
    floats: bool,
}

impl Codec {
    /// Refuses floats.
    pub const STRICT: Self = Self { floats: false };
    /// Takes floats by their bits, and every NaN as the same one.
    pub const WITH_FLOATS: Self = Self { floats: true };

    /// The one that `G` has chosen with [`Game::FLOATS`].
    pub const fn of<G: Game>() -> Self {
        Self { floats: G::FLOATS }
    }

    /// See [`encode_into`].
    #[inline]
    pub fn encode_into<T>(self, value: &T, out: &mut Vec<u8>) -> Result<(), Error>
    where
        T: Serialize + ?Sized,
    {
        let start = out.len();
        let encoded = Output::new(Appender { out, start }).encode(self, value);
        encoded.inspect_err(|_| out.truncate(start))
    }

    /// See [`encode`].
    pub fn encode<T: Serialize + ?Sized>(self, value: &T) -> Result<Vec<u8>, Error> {
        let mut out = Vec::new();
        self.encode_into(value, &mut out)?;
        Ok(out)
    }

    /// See [`decode_prefix`].
    pub fn decode_prefix<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<(T, &[u8]), Error> {
        self.decode_seed(PhantomData, bytes)
    }

    #[inline]
    fn decode_seed<'de, S: DeserializeSeed<'de>>(
        self,
        seed: S,
        bytes: &'de [u8],
    ) -> Result<(S::Value, &'de [u8]), Error> {
        let budget = guard::Budget::for_slice(self, bytes.len());
        match bincode::serde::seed_decode_from_slice(budget.guard(seed), bytes, CONFIG) {
            Ok((value, used)) => Ok((value, &bytes[used..])),
            Err(error) => Err(budget.locate(Fault::from(error))),
        }
    }

    /// See [`decode`].
    pub fn decode<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<T, Error> {
        match self.decode_prefix(bytes)? {
            (value, []) => Ok(value),
            (_, rest) => Err(Fault::LeftOver(rest.len()).into()),
        }
    }

    /// See [`hash`].
    pub fn hash<T: Serialize + ?Sized>(self, value: &T) -> Result<Digest, Error> {
        hasher::hash(self, value)
    }

    /// See [`from_cbor`].
    pub fn from_cbor<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<T, String> {
        named::from_cbor(self, bytes)
    }

    /// See [`tamper`]. Failing an `Rng`, it changes the last digit of a float, if there is one.
    pub fn tamper<T: Serialize + DeserializeOwned>(self, value: &mut T) -> Result<(), Error> {
        tamper::tamper(self, value)
    }
}

/// Appends the encoding of `value` to `out`, which a failure leaves as it was.
#[inline]
pub fn encode_into<T: Serialize + ?Sized>(value: &T, out: &mut Vec<u8>) -> Result<(), Error> {
    Codec::STRICT.encode_into(value, out)
}

/// The encoding of `value`.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, Error> {
    Codec::STRICT.encode(value)
}

/// Decodes one value from the front of `bytes`, and returns it with the rest.
///
/// The bytes may come from anyone: time, stack and memory are bounded whatever they claim.
pub fn decode_prefix<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), Error> {
    Codec::STRICT.decode_prefix(bytes)
}

/// Decodes a value that fills `bytes`.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    Codec::STRICT.decode(bytes)
}

/// The hash of `value`, as [`Hasher::hash`] gives it.
pub fn hash<T: Serialize + ?Sized>(value: &T) -> Result<Digest, Error> {
    Codec::STRICT.hash(value)
}

/// The value of one CBOR item. The bytes may come from anyone.
pub fn from_cbor<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    Codec::STRICT.from_cbor(bytes)
}

/// Changes exactly one value inside `value`, always the same one, for a desync drill.
///
/// The first choice is an [`Rng`](crate::Rng): any game can go on with another seed, and the
/// change never heals. Failing that, the widest integer that is not zero goes down by one, which
/// keeps a count or an index in range; then a zero goes up, or a flag or a variant changes.
pub fn tamper<T: Serialize + DeserializeOwned>(value: &mut T) -> Result<(), Error> {
    Codec::STRICT.tamper(value)
}

struct Appender<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
}

impl Sink for Appender<'_> {
    type Purpose = ();

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.out.extend_from_slice(bytes);
    }

    #[inline]
    fn len(&self) -> usize {
        self.out.len() - self.start
    }
}
