//! The canonical encoding: bincode with fixed-width little-endian integers.
//!
//! This is the only module that knows bincode. It refuses, with the path of the field, whatever
//! would not hash alike on every machine or would not come back from its bytes: floats, serde
//! attributes that need field names, and anything past the kit's [`limits`].
#![allow(clippy::arithmetic_side_effects, reason = "only sizes of buffers are computed")]
#![allow(clippy::disallowed_types, reason = "it refuses floats, and holds no state")]

mod encoder;
mod error;
mod guard;
mod hasher;
mod named;
mod tamper;

use std::marker::PhantomData;

use bincode::config::{self, Configuration, Fixint, Limit, LittleEndian};
use serde::{Serialize, de::DeserializeOwned};

use crate::limits;
use encoder::{Output, Sink};
pub use error::Error;
use error::Fault;
pub use guard::Guarded;
pub use hasher::{Hasher, hash};
pub(crate) use hasher::{hash_page, is_hashing};
pub use named::{from_cbor, to_cbor};
pub use tamper::tamper;

const CONFIG: Configuration<LittleEndian, Fixint, Limit<{ limits::STATE_BYTES }>> =
    config::legacy().with_limit();

/// How many more items than bytes the lists of one value may hold. Only items that encode to
/// nothing, like `()`, can outnumber bytes; unbounded, eight bytes could claim an endless list.
const EMPTY_ITEMS: usize = 4096;

/// Appends the encoding of `value` to `out`, which a failure leaves as it was.
#[inline]
pub fn encode_into<T: Serialize + ?Sized>(value: &T, out: &mut Vec<u8>) -> Result<(), Error> {
    let start = out.len();
    let encoded = Output::new(Appender { out, start }).encode(value);
    encoded.inspect_err(|_| out.truncate(start))
}

/// The encoding of `value`.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, Error> {
    let mut out = Vec::new();
    encode_into(value, &mut out)?;
    Ok(out)
}

/// Decodes one value from the front of `bytes`, and returns it with the rest.
///
/// The bytes may come from anyone: time, stack and memory are bounded whatever they claim.
pub fn decode_prefix<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), Error> {
    let budget = guard::Budget::for_slice(bytes.len());
    match bincode::serde::seed_decode_from_slice(budget.guard(PhantomData::<T>), bytes, CONFIG) {
        Ok((value, used)) => Ok((value, &bytes[used..])),
        Err(error) => Err(budget.locate(Fault::from(error))),
    }
}

/// Decodes a value that fills `bytes`.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    match decode_prefix(bytes)? {
        (value, []) => Ok(value),
        (_, rest) => Err(Fault::LeftOver(rest.len()).into()),
    }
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
