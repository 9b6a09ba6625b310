//! The canonical encoding: bincode with fixed-width little-endian integers.

use serde::{Serialize, de::DeserializeOwned};

use crate::{Digest, limits};

/// Why a value could not be encoded or decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Appends the encoding of `value` to `out`.
pub fn encode_into<T: Serialize + ?Sized>(value: &T, out: &mut Vec<u8>) -> Result<(), Error> {
    bincode::serde::encode_into_std_write(value, out, bincode::config::legacy())
        .map(drop)
        .map_err(|error| Error(error.to_string()))
}

/// The encoding of `value`.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, Error> {
    let mut out = Vec::new();
    encode_into(value, &mut out)?;
    Ok(out)
}

/// Decodes one value from the front of `bytes`, and returns it with the rest.
pub fn decode_prefix<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), Error> {
    let config = bincode::config::legacy().with_limit::<{ limits::STATE_BYTES }>();
    let (value, used) = bincode::serde::decode_from_slice(bytes, config)
        .map_err(|error| Error(error.to_string()))?;
    Ok((value, &bytes[used..]))
}

/// Decodes a value that fills `bytes`.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    match decode_prefix(bytes)? {
        (value, []) => Ok(value),
        (_, rest) => Err(Error(format!("{} bytes are left over", rest.len()))),
    }
}

/// Hashes values, and keeps its buffer between them.
#[derive(Default)]
pub struct Hasher(Vec<u8>);

impl Hasher {
    /// The hash of `value`.
    pub fn hash<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<Digest, Error> {
        self.0.clear();
        encode_into(value, &mut self.0)?;
        Ok(Digest::of(&self.0))
    }
}

/// The hash of `value`.
pub fn hash<T: Serialize + ?Sized>(value: &T) -> Result<Digest, Error> {
    Hasher::default().hash(value)
}

/// Changes one value inside `value`, for a desync drill.
pub fn tamper<T: Serialize + DeserializeOwned>(value: &mut T) -> Result<(), Error> {
    let mut bytes = encode(value)?;
    if let Some(byte) = bytes.first_mut() {
        *byte ^= 1;
    }
    *value = decode(&bytes)?;
    Ok(())
}
