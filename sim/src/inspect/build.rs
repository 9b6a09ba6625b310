//! Makes a [`Value`] of anything that serializes.

use std::borrow::Cow;

use serde::de::value::Error;
use serde::ser::{self, Error as _, Serialize, Serializer};

use super::Value;
use crate::limits;

/// The tree of `value`, in its human-readable form, so that an `Fx` is a decimal.
///
/// It cannot fail: a part that refuses to be serialized, or lies deeper than
/// [`limits::NESTING`], becomes a text that says so.
pub fn to_value<T: Serialize + ?Sized>(value: &T) -> Value {
    Builder { depth: 0 }.build(value)
}

#[derive(Clone, Copy)]
struct Builder {
    depth: usize,
}

impl Builder {
    fn build<T: Serialize + ?Sized>(self, value: &T) -> Value {
        let built = if self.depth > limits::NESTING {
            Err(Error::custom("nested too deeply"))
        } else {
            value.serialize(Self { depth: self.depth + 1 })
        };
        built.unwrap_or_else(|error| Value::text(format_args!("<{error}>")))
    }

    fn parts<P>(self, variant: Option<&'static str>, len: usize) -> Result<Parts<P>, Error> {
        Ok(Parts { builder: self, variant, parts: Vec::with_capacity(len.min(1 << 20)) })
    }
}

fn tagged(variant: Option<&'static str>, value: Value) -> Value {
    match variant {
        Some(name) => Value::Record([(name.into(), value)].into()),
        None => value,
    }
}

type Field = (Cow<'static, str>, Value);

/// A list or a record under way.
struct Parts<P> {
    builder: Builder,
    variant: Option<&'static str>,
    parts: Vec<P>,
}

macro_rules! leaves {
    ($make:path: $($method:ident($type:ty))*) => {$(
        fn $method(self, value: $type) -> Result<Value, Error> {
            Ok($make(value))
        }
    )*};
}

impl Serializer for Builder {
    type Ok = Value;
    type Error = Error;
    type SerializeSeq = Parts<Value>;
    type SerializeTuple = Parts<Value>;
    type SerializeTupleStruct = Parts<Value>;
    type SerializeTupleVariant = Parts<Value>;
    type SerializeMap = Parts<Field>;
    type SerializeStruct = Parts<Field>;
    type SerializeStructVariant = Parts<Field>;

    leaves!(Value::Bool: serialize_bool(bool));
    leaves!(Value::text: serialize_char(char) serialize_str(&str));
    leaves!(Value::float: serialize_f32(f32) serialize_f64(f64));
    leaves!(Value::integer: serialize_i8(i8) serialize_i16(i16) serialize_i32(i32));
    leaves!(Value::integer: serialize_u8(u8) serialize_u16(u16) serialize_u32(u32));
    leaves!(Value::integer: serialize_i64(i64) serialize_i128(i128));
    leaves!(Value::integer: serialize_u64(u64) serialize_u128(u128));

    fn serialize_bytes(self, bytes: &[u8]) -> Result<Value, Error> {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Result<Value, Error> {
        Ok(Value::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Value, Error> {
        let value = self.build(value);
        // `Some(None)` must not look like `None`.
        let ambiguous = value == Value::Null || value.get("Some").is_some();
        Ok(tagged(ambiguous.then_some("Some"), value))
    }

    fn serialize_unit(self) -> Result<Value, Error> {
        Ok(Value::Null)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<Value, Error> {
        Ok(Value::Null)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<Value, Error> {
        Ok(Value::Text(variant.into()))
    }

    fn serialize_newtype_struct<T>(self, _: &'static str, value: &T) -> Result<Value, Error>
    where
        T: Serialize + ?Sized,
    {
        Ok(self.build(value))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<Value, Error> {
        Ok(tagged(Some(variant), self.build(value)))
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Parts<Value>, Error> {
        self.parts(None, len.unwrap_or(0))
    }

    fn serialize_tuple(self, len: usize) -> Result<Parts<Value>, Error> {
        self.parts(None, len)
    }

    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Result<Parts<Value>, Error> {
        self.parts(None, len)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<Parts<Value>, Error> {
        self.parts(Some(variant), len)
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Parts<Field>, Error> {
        self.parts(None, len.unwrap_or(0))
    }

    fn serialize_struct(self, _: &'static str, len: usize) -> Result<Parts<Field>, Error> {
        self.parts(None, len)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<Parts<Field>, Error> {
        self.parts(Some(variant), len)
    }
}

macro_rules! lists {
    ($($kind:ident::$method:ident)*) => {$(
        impl ser::$kind for Parts<Value> {
            type Ok = Value;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Error> {
                self.parts.push(self.builder.build(item));
                Ok(())
            }

            fn end(self) -> Result<Value, Error> {
                Ok(tagged(self.variant, Value::List(self.parts.into())))
            }
        }
    )*};
}

lists!(SerializeSeq::serialize_element SerializeTuple::serialize_element);
lists!(SerializeTupleStruct::serialize_field SerializeTupleVariant::serialize_field);

macro_rules! records {
    ($($kind:ident)*) => {$(
        impl ser::$kind for Parts<Field> {
            type Ok = Value;
            type Error = Error;

            fn serialize_field<T>(&mut self, name: &'static str, value: &T) -> Result<(), Error>
            where
                T: Serialize + ?Sized,
            {
                self.parts.push((name.into(), self.builder.build(value)));
                Ok(())
            }

            fn end(self) -> Result<Value, Error> {
                ser::SerializeMap::end(self)
            }
        }
    )*};
}

records!(SerializeStruct SerializeStructVariant);

impl ser::SerializeMap for Parts<Field> {
    type Ok = Value;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.parts.push((self.builder.build(key).into_name(), Value::Null));
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        let entry = self.parts.last_mut().ok_or_else(|| Error::custom("a value without a key"))?;
        entry.1 = self.builder.build(value);
        Ok(())
    }

    fn end(self) -> Result<Value, Error> {
        Ok(tagged(self.variant, Value::Record(self.parts.into())))
    }
}
