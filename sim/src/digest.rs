//! Hashes of states, and the chain that links them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A blake3 hash: of one state, or of a chain of them. It prints as hex.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    /// The hash of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }

    /// This chain with one more tick's `hash`. A chain starts from the default, all zeros.
    pub fn chained(self, hash: Self) -> Self {
        Self::of([self.0, hash.0].as_flattened())
    }

    /// The first four bytes, little-endian: what packets and replays carry in passing.
    pub fn piece(self) -> u32 {
        let [a, b, c, d, ..] = self.0;
        u32::from_le_bytes([a, b, c, d])
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&blake3::Hash::from(self.0).to_hex())
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:.16}")
    }
}
