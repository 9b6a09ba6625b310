//! Changes one value of a state on purpose.

use std::cmp::Reverse;
use std::ops::Range;

use serde::{Serialize, de::DeserializeOwned};

use super::encoder::{Mark, Output, Sink};
use super::{Codec, Error, Fault};

/// Each try decodes the whole state, so only the most promising places are tried.
const TRIES: usize = 32;

pub(super) fn tamper<T>(codec: Codec, value: &mut T) -> Result<(), Error>
where
    T: Serialize + DeserializeOwned,
{
    let mut survey = Output::new(Survey::default());
    survey.encode(codec, value)?;
    let Survey { bytes, mut places, .. } = survey.sink;
    places.sort_by_cached_key(|place| {
        let zero = bytes[place.bytes.clone()].iter().all(|&byte| byte == 0);
        (place.kind, zero, Reverse(place.bytes.len()))
    });
    for place in places.into_iter().take(TRIES) {
        let mut changed = bytes.clone();
        nudge(&mut changed[place.bytes]);
        // A type may refuse the new value, or tidy it away, as a set does with a duplicate.
        if let Ok(candidate) = codec.decode::<T>(&changed)
            && codec.encode(&candidate)? == changed
        {
            *value = candidate;
            return Ok(());
        }
    }
    codec.decode::<T>(&bytes)?;
    Err(Fault::NothingToChange.into())
}

/// Takes one from a little-endian number, or makes it one if it is zero.
fn nudge(number: &mut [u8]) {
    match number.iter().position(|&byte| byte != 0) {
        Some(lowest) => {
            number[..lowest].fill(u8::MAX);
            number[lowest] -= 1;
        }
        None => number[0] = 1,
    }
}

/// In order of preference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Seed,
    /// Before integers, which in a physics engine are mostly indices that must not dangle.
    Float,
    Integer,
    Choice,
}

struct Place {
    kind: Kind,
    bytes: Range<usize>,
}

/// An encoding, with the places where it can be changed.
#[derive(Default)]
struct Survey {
    bytes: Vec<u8>,
    places: Vec<Place>,
    in_rng: bool,
}

impl Sink for Survey {
    type Purpose = ();

    fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn len(&self) -> usize {
        self.bytes.len()
    }

    fn mark(&mut self, mark: Mark) {
        let (kind, width) = match mark {
            Mark::Named(name) => return self.in_rng |= name == "Rng",
            Mark::Unsigned(width) | Mark::Signed(width) => {
                (if std::mem::take(&mut self.in_rng) { Kind::Seed } else { Kind::Integer }, width)
            }
            Mark::Float(width) => (Kind::Float, width),
            Mark::Flag | Mark::Variant => (Kind::Choice, 1),
            Mark::Bytes(_) | Mark::Open | Mark::Close => return,
        };
        self.places.push(Place { kind, bytes: self.len()..self.len() + width });
    }
}
