//! Walks a value for bincode. Its own bridge to serde is private, and can neither refuse a
//! float, count depth nor say where it was; this one gives the same bytes.

use bincode::Encode;
use bincode::enc::write::Writer;
use bincode::error::EncodeError;
use serde::ser::{self, Serialize, Serializer};

use super::{CONFIG, EMPTY_ITEMS, Error, Fault};
use crate::inspect::{self, Step};
use crate::limits;

/// Where an encoding goes.
pub(super) trait Sink {
    /// The serializer's `Ok` type, by which a value can tell what it is being walked for.
    type Purpose: Default;

    fn put(&mut self, bytes: &[u8]);

    /// How many bytes have been put.
    fn len(&self) -> usize;

    /// Says that several fields follow.
    #[inline]
    fn make_room(&mut self) {}

    /// Says what the next bytes are.
    #[inline]
    fn mark(&mut self, _: Mark) {}
}

#[derive(Clone, Copy)]
pub(super) enum Mark {
    /// A struct of this name begins.
    Named(&'static str),
    /// An integer of so many bytes.
    Integer(usize),
    /// A boolean, or a variant without data.
    Choice,
}

pub(super) struct Output<S> {
    pub sink: S,
    /// The items of all lists and maps so far.
    items: usize,
}

impl<S: Sink> Output<S> {
    #[inline]
    pub fn new(sink: S) -> Self {
        Self { sink, items: 0 }
    }

    /// Encodes `value` into the sink, which must count no bytes yet.
    #[inline]
    pub fn encode<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.items = 0;
        value.serialize(Encoder { output: self, levels: limits::NESTING })?;
        if self.sink.len() > limits::STATE_BYTES {
            Err(Fault::TooLarge.into())
        } else if self.items > self.sink.len() + EMPTY_ITEMS {
            Err(Fault::TooManyItems.into())
        } else {
            Ok(())
        }
    }
}

impl<S: Sink> Writer for Output<S> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> Result<(), EncodeError> {
        self.sink.put(bytes);
        Ok(())
    }
}

struct Encoder<'a, S> {
    output: &'a mut Output<S>,
    /// How much deeper the value may nest.
    levels: usize,
}

/// A struct, tuple, list or map under way.
struct Parts<'a, S> {
    inner: Encoder<'a, S>,
    variant: Option<&'static str>,
    index: usize,
}

impl<'a, S: Sink> Encoder<'a, S> {
    #[inline]
    fn put(&mut self, leaf: impl Encode) -> S::Purpose {
        bincode::encode_into_writer(leaf, &mut *self.output, CONFIG).expect("sinks never fail");
        S::Purpose::default()
    }

    #[inline]
    fn marked(self, mark: Mark) -> Self {
        self.output.sink.mark(mark);
        self
    }

    #[inline]
    fn deeper(self) -> Result<Self, Error> {
        match self.levels.checked_sub(1) {
            Some(levels) => Ok(Self { levels, ..self }),
            None => Err(Fault::TooDeep.into()),
        }
    }

    #[inline]
    fn parts(self, variant: Option<&'static str>) -> Result<Parts<'a, S>, Error> {
        Ok(Parts { inner: self.deeper()?, variant, index: 0 })
    }

    #[inline]
    fn counted(mut self, len: Option<usize>) -> Result<Parts<'a, S>, Error> {
        let Some(len) = len else {
            return Err(Fault::UnknownLength.into());
        };
        self.output.items = self.output.items.saturating_add(len);
        if self.output.items > limits::STATE_BYTES {
            return Err(Fault::TooLarge.into());
        }
        self.put(len);
        self.parts(None)
    }
}

impl<S: Sink> Parts<'_, S> {
    #[inline]
    fn part<T>(&mut self, value: &T, step: impl FnOnce() -> Step<'static>) -> Result<(), Error>
    where
        T: Serialize + ?Sized,
    {
        match value.serialize(Encoder { output: self.inner.output, levels: self.inner.levels }) {
            Ok(_) => Ok(()),
            Err(error) => Err(locate(error, step(), self.variant)),
        }
    }

    #[inline]
    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        let index = self.index;
        self.index = index + 1;
        self.part(value, || Step::Item(index))
    }
}

#[cold]
fn locate(error: Error, step: Step<'static>, variant: Option<&'static str>) -> Error {
    let variant = variant.map(|name| Step::Name(name.into()));
    variant.into_iter().fold(error.within(step), Error::within)
}

macro_rules! integers {
    ($($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<Self::Ok, Error> {
            Ok(self.marked(Mark::Integer(size_of::<$type>())).put(value))
        }
    )*};
}

impl<'a, S: Sink> Serializer for Encoder<'a, S> {
    type Ok = S::Purpose;
    type Error = Error;
    type SerializeSeq = Parts<'a, S>;
    type SerializeTuple = Parts<'a, S>;
    type SerializeTupleStruct = Parts<'a, S>;
    type SerializeTupleVariant = Parts<'a, S>;
    type SerializeMap = Parts<'a, S>;
    type SerializeStruct = Parts<'a, S>;
    type SerializeStructVariant = Parts<'a, S>;

    integers!(serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64));
    integers!(serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64));
    integers!(serialize_i128(i128) serialize_u128(u128));

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<Self::Ok, Error> {
        Ok(self.marked(Mark::Choice).put(value))
    }

    fn serialize_f32(self, _: f32) -> Result<Self::Ok, Error> {
        Err(Fault::Float.into())
    }

    fn serialize_f64(self, _: f64) -> Result<Self::Ok, Error> {
        Err(Fault::Float.into())
    }

    fn serialize_char(mut self, value: char) -> Result<Self::Ok, Error> {
        Ok(self.put(value))
    }

    fn serialize_str(mut self, value: &str) -> Result<Self::Ok, Error> {
        Ok(self.put(value))
    }

    fn serialize_bytes(mut self, value: &[u8]) -> Result<Self::Ok, Error> {
        Ok(self.put(value))
    }

    #[inline]
    fn serialize_none(mut self) -> Result<Self::Ok, Error> {
        Ok(self.put(0u8))
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(mut self, value: &T) -> Result<Self::Ok, Error> {
        self.put(1u8);
        value.serialize(self.deeper()?)
    }

    #[inline]
    fn serialize_unit(self) -> Result<Self::Ok, Error> {
        Ok(S::Purpose::default())
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Result<Self::Ok, Error> {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: &str, index: u32, _: &str) -> Result<Self::Ok, Error> {
        Ok(self.marked(Mark::Choice).put(index))
    }

    #[inline]
    fn serialize_newtype_struct<T>(self, name: &'static str, value: &T) -> Result<Self::Ok, Error>
    where
        T: Serialize + ?Sized,
    {
        value.serialize(self.marked(Mark::Named(name)).deeper()?)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        mut self,
        _: &'static str,
        index: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<Self::Ok, Error> {
        self.put(index);
        value.serialize(self.deeper()?).map_err(|error| error.within(Step::Name(variant.into())))
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<Parts<'a, S>, Error> {
        self.counted(len)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Parts<'a, S>, Error> {
        self.parts(None)
    }

    #[inline]
    fn serialize_tuple_struct(self, name: &'static str, len: usize) -> Result<Parts<'a, S>, Error> {
        if len > 2 {
            self.output.sink.make_room();
        }
        self.marked(Mark::Named(name)).parts(None)
    }

    #[inline]
    fn serialize_tuple_variant(
        mut self,
        _: &'static str,
        index: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Parts<'a, S>, Error> {
        self.put(index);
        self.parts(Some(variant))
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Result<Parts<'a, S>, Error> {
        self.counted(len)
    }

    #[inline]
    fn serialize_struct(self, name: &'static str, len: usize) -> Result<Parts<'a, S>, Error> {
        self.serialize_tuple_struct(name, len)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<Parts<'a, S>, Error> {
        self.serialize_tuple_variant(name, index, variant, len)
    }
}

/// Implements one of serde's traits for things with parts; they all end the same way.
macro_rules! parts {
    ($($kind:ident),+ => $methods:tt) => {$( parts!(@one $kind $methods); )*};
    (@one $kind:ident { $($methods:tt)* }) => {
        impl<S: Sink> ser::$kind for Parts<'_, S> {
            type Ok = S::Purpose;
            type Error = Error;

            $($methods)*

            #[inline]
            fn end(self) -> Result<Self::Ok, Error> {
                Ok(S::Purpose::default())
            }
        }
    };
}

parts!(SerializeSeq, SerializeTuple => {
    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.item(value)
    }
});

parts!(SerializeTupleStruct, SerializeTupleVariant => {
    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.item(value)
    }
});

parts!(SerializeStruct, SerializeStructVariant => {
    #[inline]
    fn serialize_field<T>(&mut self, name: &'static str, value: &T) -> Result<(), Error>
    where
        T: Serialize + ?Sized,
    {
        self.part(value, || Step::Name(name.into()))
    }

    fn skip_field(&mut self, name: &'static str) -> Result<(), Error> {
        Err(locate(Fault::Skipped.into(), Step::Name(name.into()), self.variant))
    }
});

parts!(SerializeMap => {
    #[inline]
    fn serialize_entry<K, V>(&mut self, key: &K, value: &V) -> Result<(), Error>
    where
        K: Serialize + ?Sized,
        V: Serialize + ?Sized,
    {
        let step = || Step::Name(inspect::to_value(key).into_name());
        self.part(key, step)?;
        self.part(value, step)
    }

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        let index = self.index;
        self.part(key, || Step::Item(index))
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.item(value)
    }
});
