//! Chunks that hold a setup or a state.

use instep_sim::{Game, Tick, encoding, limits};
use serde::{Serialize, de::DeserializeOwned};

use super::chunk::{Chunk, Head, Kind};
use super::header::Maker;
use super::pack::{self, Effort, Packed};
use crate::Error;

/// Names its fields, so a later version of the game can add one with a default.
const CBOR: u8 = 0;
/// The encoding that is hashed: exact and quick, but tied to the layout.
const CANONICAL: u8 = 1;

const WHAT: &str = "a setup or a state";

/// A whole chunk that holds `value`.
pub fn write<T>(kind: Kind, tick: Tick, value: &T) -> Result<Vec<u8>, Error>
where
    T: Serialize + DeserializeOwned,
{
    let canonical = encoding::encode(value)?;
    // A keyframe serves only the version that wrote it.
    let cbor = if kind == Kind::KEYFRAME { None } else { faithful_cbor(value, &canonical) };
    let (form, plain) = cbor.map_or((CANONICAL, canonical), |cbor| (CBOR, cbor));
    if plain.len() > limits::STATE_BYTES {
        return Err(Error::too_large(WHAT, plain.len(), limits::STATE_BYTES));
    }
    Ok(pack(Head { detail: form, ..Head::new(kind, tick) }, plain, Effort::Quick))
}

/// CBOR, unless it would lose something: it cannot tell `Some(None)` from `None`, for one.
fn faithful_cbor<T: Serialize + DeserializeOwned>(value: &T, canonical: &[u8]) -> Option<Vec<u8>> {
    let mut cbor = Vec::new();
    ciborium::into_writer(value, &mut cbor).ok()?;
    let again = encoding::encode(&from_cbor::<T>(&cbor).ok()?).ok()?;
    (again == canonical && cbor.len() <= limits::STATE_BYTES).then_some(cbor)
}

fn from_cbor<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    use ciborium::de::Error::{Io, RecursionLimitExceeded, Semantic, Syntax};
    // The guard counts the nesting of fields. CBOR's own count also covers those it skips.
    let value = ciborium::de::from_reader_with_recursion_limit(bytes, 2 * limits::NESTING);
    value.map(|encoding::Guarded(value)| value).map_err(|error| match error {
        Io(_) => "it ends too soon".into(),
        Syntax(at) => format!("it is not CBOR at byte {at}"),
        Semantic(_, reason) => reason,
        RecursionLimitExceeded => format!("it nests past the limit of {}", limits::NESTING),
    })
}

fn pack(head: Head, plain: Vec<u8>, effort: Effort) -> Vec<u8> {
    let packed = Packed::new(plain, effort);
    Head { codec: packed.codec, ..head }.with_body(&packed.bytes)
}

/// The same chunk, as small as it gets.
pub fn repack(chunk: &Chunk) -> Result<Vec<u8>, Error> {
    let plain = pack::unpack(chunk.head.codec, &chunk.body, WHAT, limits::STATE_BYTES)?;
    Ok(pack(chunk.head, plain.into_owned(), Effort::Best))
}

/// The value in a chunk of `maker`'s.
pub fn read<G: Game, T: DeserializeOwned>(chunk: &Chunk, maker: &Maker) -> Result<T, Error> {
    let plain = pack::unpack(chunk.head.codec, &chunk.body, WHAT, limits::STATE_BYTES)?;
    let value = match chunk.head.detail {
        CBOR => from_cbor(&plain),
        CANONICAL => encoding::decode(&plain).map_err(|error| error.to_string()),
        form => return Err(Error::damaged(format_args!("{WHAT} has the unknown form {form}"))),
    };
    value.map_err(|why| match chunk.head.kind {
        Kind::SETUP => maker.unplayable::<G>("the setup", why),
        _ => maker.unplayable::<G>(format_args!("the state at tick {}", chunk.head.tick), why),
    })
}
