//! A small value of a game's own type, on its way through the kit.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::encoding::{self, Codec};

/// A player's choice or a signal: any value of the game's, which the kit carries as bytes.
///
/// ```
/// # use instep_sim::Encoded;
/// let choice = Encoded::of(&("elves", 3u8))?;
/// assert_eq!(choice.get(), Some(("elves".to_owned(), 3u8)));
/// assert_eq!(choice.get::<bool>(), None);
/// # Ok::<(), instep_sim::encoding::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Encoded(#[serde(with = "serde_bytes")] pub Vec<u8>);

impl Encoded {
    /// `value` in the canonical encoding.
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Result<Self, encoding::Error> {
        Codec::WITH_FLOATS.encode(value).map(Self)
    }

    /// The value, unless the bytes are no `T`. A peer can send any bytes.
    pub fn get<T: DeserializeOwned>(&self) -> Option<T> {
        Codec::WITH_FLOATS.decode(&self.0).ok()
    }
}
