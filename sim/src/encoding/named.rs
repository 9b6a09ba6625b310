//! CBOR, which names its fields, so that a later version of a game can add one with a default.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Codec;
use super::guard::{Guarded, GuardedFloats};
use crate::limits;

/// `value` as one CBOR item, unless it cannot be written or is past the limit for a state.
pub fn to_cbor<T: Serialize>(value: &T) -> Option<Vec<u8>> {
    let mut cbor = Vec::new();
    ciborium::into_writer(value, &mut cbor).ok()?;
    (cbor.len() <= limits::STATE_BYTES).then_some(cbor)
}

pub(super) fn from_cbor<T: DeserializeOwned>(codec: Codec, bytes: &[u8]) -> Result<T, String> {
    match codec.floats {
        true => read(bytes).map(|GuardedFloats(value)| value),
        false => read(bytes).map(|Guarded(value)| value),
    }
}

fn read<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    use ciborium::de::Error::{Io, RecursionLimitExceeded, Semantic, Syntax};
    // The guard counts the nesting of fields. CBOR's own count also covers those it skips.
    let value = ciborium::de::from_reader_with_recursion_limit(bytes, 2 * limits::NESTING);
    value.map_err(|error| match error {
        Io(_) => "it ends too soon".into(),
        Syntax(at) => format!("it is not CBOR at byte {at}"),
        Semantic(_, reason) => reason,
        RecursionLimitExceeded => format!("it nests past the limit of {}", limits::NESTING),
    })
}
