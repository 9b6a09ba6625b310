//! Numbers as decimal text for people, and as bits for machines.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use fixed::traits::ToFixed;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Fx, Fx64};

/// The text is not a decimal number in the range of [`Fx`], or of [`Fx64`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not {1}")]
pub struct ParseFxError(String, &'static str);

/// Reads a number from any form that a human-readable format may give it.
struct AnyForm<T>(PhantomData<T>);

macro_rules! text {
    ($Fx:ident, $expected:literal) => {
        impl FromStr for $Fx {
            type Err = ParseFxError;

            fn from_str(text: &str) -> Result<Self, ParseFxError> {
                let refused = |_| ParseFxError(text.chars().take(40).collect(), $expected);
                text.trim().parse().map(Self).map_err(refused)
            }
        }

        /// The shortest decimal that reads back as the same number.
        impl fmt::Display for $Fx {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl fmt::Debug for $Fx {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        // Binary formats get the bits inside a tuple. That costs nothing in the canonical encoding,
        // and in CBOR it tells bits from a whole number: serde's buffer for tagged enums and
        // flattened fields claims to be human-readable, whatever format it was filled from.
        impl Serialize for $Fx {
            #[inline]
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                if serializer.is_human_readable() {
                    serializer.collect_str(self)
                } else {
                    self.to_tuple().serialize(serializer)
                }
            }
        }

        impl<'de> Deserialize<'de> for $Fx {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                if deserializer.is_human_readable() {
                    deserializer.deserialize_any(AnyForm::<Self>(PhantomData))
                } else {
                    deserializer.deserialize_tuple(Self::TUPLE_LEN, AnyForm::<Self>(PhantomData))
                }
            }
        }

        impl AnyForm<$Fx> {
            /// Converts in integer arithmetic, so that every platform agrees.
            fn nearest<E: de::Error>(number: impl ToFixed + fmt::Debug + Copy) -> Result<$Fx, E> {
                let out_of_range = || E::custom(format_args!("{number:?} is not {}", $expected));
                number.checked_to_fixed().map($Fx).ok_or_else(out_of_range)
            }
        }

        impl<'de> Visitor<'de> for AnyForm<$Fx> {
            type Value = $Fx;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str($expected)
            }

            fn visit_i64<E: de::Error>(self, whole: i64) -> Result<$Fx, E> {
                Self::nearest(whole)
            }

            fn visit_u64<E: de::Error>(self, whole: u64) -> Result<$Fx, E> {
                Self::nearest(whole)
            }

            #[allow(clippy::disallowed_types, reason = "how a parser hands over a bare decimal")]
            fn visit_f64<E: de::Error>(self, number: f64) -> Result<$Fx, E> {
                Self::nearest(number)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<$Fx, E> {
                text.parse().map_err(E::custom)
            }

            #[inline]
            fn visit_seq<A: SeqAccess<'de>>(self, tuple: A) -> Result<$Fx, A::Error> {
                $Fx::from_tuple(tuple)?.ok_or_else(|| de::Error::invalid_length(0, &self))
            }
        }
    };
}
text!(Fx, "a decimal number from -32768 to 32767.99998");
text!(Fx64, "a decimal number from -2147483648 to 2147483647.9999999998");

impl Fx {
    const TUPLE_LEN: usize = 1;

    #[inline]
    fn to_tuple(self) -> (i32,) {
        (self.to_bits(),)
    }

    #[inline]
    fn from_tuple<'de, A: SeqAccess<'de>>(mut tuple: A) -> Result<Option<Self>, A::Error> {
        let bits = tuple.next_element()?;
        match tuple.next_element()? {
            None => Ok(bits.map(Self::from_bits)),
            Some(()) => Err(de::Error::custom("an Fx64 stands where an Fx is wanted")),
        }
    }
}

/// A unit follows its bits. That takes no byte of the canonical encoding, and in CBOR it tells the
/// widths apart, so a field that was stored as an `Fx` can become an `Fx64`.
impl Fx64 {
    const TUPLE_LEN: usize = 2;

    #[inline]
    fn to_tuple(self) -> (i64, ()) {
        (self.to_bits(), ())
    }

    #[inline]
    fn from_tuple<'de, A: SeqAccess<'de>>(mut tuple: A) -> Result<Option<Self>, A::Error> {
        let bits: Option<i64> = tuple.next_element()?;
        Ok(match tuple.next_element()? {
            Some(()) => bits.map(Self::from_bits),
            None => bits.and_then(|bits| Some(Fx::from_bits(bits.try_into().ok()?).into())),
        })
    }
}
