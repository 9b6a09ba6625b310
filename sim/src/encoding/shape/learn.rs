//! Walks a value, and notes its shape.

use serde::ser::{self, Serialize, Serializer};

use super::{Error, Kind, Shape};

pub(super) struct Learner<'a>(pub &'a mut Shape);

/// A struct, tuple, list or map under way.
pub(super) struct Parts<'a> {
    shape: &'a mut Shape,
    next: u32,
}

type Name = &'static str;

fn part<'a>(shape: &'a mut Shape, position: u32, name: Name) -> Learner<'a> {
    Learner(&mut shape.parts.entry(position).or_insert_with(|| (name.into(), Shape::default())).1)
}

impl<'a> Learner<'a> {
    fn is(self, kind: Kind) -> &'a mut Shape {
        self.0.kind = kind;
        self.0
    }

    fn leaf(self, kind: Kind) -> Result<(), Error> {
        self.is(kind);
        Ok(())
    }

    fn parts(self, kind: Kind) -> Result<Parts<'a>, Error> {
        Ok(Parts { shape: self.is(kind), next: 0 })
    }

    fn variant(self, position: u32, name: Name) -> Self {
        part(self.is(Kind::Enum), position, name)
    }
}

impl Parts<'_> {
    fn field(&mut self, name: Name) -> Learner<'_> {
        self.next += 1;
        part(self.shape, self.next - 1, name)
    }
}

macro_rules! leaves {
    ($($method:ident($type:ty) $kind:expr),*) => {$(
        fn $method(self, _: $type) -> Result<(), Error> {
            self.leaf($kind)
        }
    )*};
}

impl<'a> Serializer for Learner<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Parts<'a>;
    type SerializeTuple = Parts<'a>;
    type SerializeTupleStruct = Parts<'a>;
    type SerializeTupleVariant = Parts<'a>;
    type SerializeMap = Parts<'a>;
    type SerializeStruct = Parts<'a>;
    type SerializeStructVariant = Parts<'a>;

    leaves! {
        serialize_u8(u8) Kind::Unsigned(1), serialize_i8(i8) Kind::Signed(1),
        serialize_u16(u16) Kind::Unsigned(2), serialize_i16(i16) Kind::Signed(2),
        serialize_u32(u32) Kind::Unsigned(4), serialize_i32(i32) Kind::Signed(4),
        serialize_u64(u64) Kind::Unsigned(8), serialize_i64(i64) Kind::Signed(8),
        serialize_u128(u128) Kind::Unsigned(16), serialize_i128(i128) Kind::Signed(16),
        serialize_f32(f32) Kind::Float(4), serialize_f64(f64) Kind::Float(8),
        serialize_bool(bool) Kind::Bool, serialize_char(char) Kind::Char,
        serialize_str(&str) Kind::Text, serialize_bytes(&[u8]) Kind::Bytes,
        serialize_unit_struct(Name) Kind::Unit
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_unit(self) -> Result<(), Error> {
        self.leaf(Kind::Unit)
    }

    fn serialize_none(self) -> Result<(), Error> {
        self.leaf(Kind::Option)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        value.serialize(part(self.is(Kind::Option), 0, ""))
    }

    fn serialize_newtype_struct<T>(self, _: Name, value: &T) -> Result<(), Error>
    where
        T: Serialize + ?Sized,
    {
        value.serialize(self)
    }

    fn serialize_unit_variant(self, _: Name, position: u32, name: Name) -> Result<(), Error> {
        self.variant(position, name).leaf(Kind::Nothing)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        position: u32,
        name: Name,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self.variant(position, name))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Parts<'a>, Error> {
        self.parts(Kind::List)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Parts<'a>, Error> {
        self.parts(Kind::Map)
    }

    fn serialize_tuple(self, _: usize) -> Result<Parts<'a>, Error> {
        self.parts(Kind::Tuple)
    }

    fn serialize_tuple_struct(self, _: Name, _: usize) -> Result<Parts<'a>, Error> {
        self.parts(Kind::Tuple)
    }

    fn serialize_struct(self, _: Name, _: usize) -> Result<Parts<'a>, Error> {
        self.parts(Kind::Struct)
    }

    fn serialize_tuple_variant(
        self,
        _: Name,
        position: u32,
        name: Name,
        _: usize,
    ) -> Result<Parts<'a>, Error> {
        self.variant(position, name).parts(Kind::Tuple)
    }

    fn serialize_struct_variant(
        self,
        _: Name,
        position: u32,
        name: Name,
        _: usize,
    ) -> Result<Parts<'a>, Error> {
        self.variant(position, name).parts(Kind::Struct)
    }
}

/// Implements serde's traits for things with parts. Each method says where its value goes.
macro_rules! parts {
    ($($kind:ident { $($method:ident($parts:ident $(, $name:ident)?) => $place:expr),+ })*) => {$(
        impl ser::$kind for Parts<'_> {
            type Ok = ();
            type Error = Error;

            $(fn $method<T>(&mut self, $($name: Name,)? value: &T) -> Result<(), Error>
            where
                T: Serialize + ?Sized,
            {
                let $parts = self;
                value.serialize($place)
            })+

            fn end(self) -> Result<(), Error> {
                Ok(())
            }
        }
    )*};
}

parts! {
    SerializeSeq { serialize_element(list) => part(list.shape, 0, "") }
    SerializeTuple { serialize_element(tuple) => tuple.field("") }
    SerializeTupleStruct { serialize_field(tuple) => tuple.field("") }
    SerializeTupleVariant { serialize_field(tuple) => tuple.field("") }
    SerializeStruct { serialize_field(fields, name) => fields.field(name) }
    SerializeStructVariant { serialize_field(fields, name) => fields.field(name) }
    SerializeMap {
        serialize_key(map) => part(map.shape, 0, ""),
        serialize_value(map) => part(map.shape, 1, "")
    }
}
