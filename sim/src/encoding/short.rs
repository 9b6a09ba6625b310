//! Reads a struct from bytes that were written before it had its last fields.

use serde::de::value::Error;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, SeqAccess, Visitor};

use super::Codec;

/// `None` unless `T` is a struct, and each field that the bytes lack has a serde default.
pub(crate) fn decode_short<T: DeserializeOwned>(codec: Codec, bytes: &[u8]) -> Option<T> {
    let mut fields = Fields { codec, bytes };
    T::deserialize(&mut fields).ok().filter(|_| fields.bytes.is_empty())
}

struct Fields<'de> {
    codec: Codec,
    bytes: &'de [u8],
}

impl<'de> SeqAccess<'de> for Fields<'de> {
    type Error = Error;

    fn next_element_seed<S>(&mut self, seed: S) -> Result<Option<S::Value>, Error>
    where
        S: DeserializeSeed<'de>,
    {
        if self.bytes.is_empty() {
            return Ok(None);
        }
        let (field, rest) = self.codec.decode_seed(seed, self.bytes).map_err(de::Error::custom)?;
        self.bytes = rest;
        Ok(Some(field))
    }
}

impl<'de> Deserializer<'de> for &mut Fields<'de> {
    type Error = Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_seq(self)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(de::Error::custom("it is no struct"))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
