//! Walks a value for bincode. Its own bridge to serde is private, and can neither refuse a
//! float, count depth nor say where it was; this one gives the same bytes.

use bincode::Encode;
use bincode::enc::write::Writer;
use bincode::error::EncodeError;
use serde::ser::{self, Serialize, Serializer};

use super::{CONFIG, Codec, EMPTY_ITEMS, Error, Fault, float};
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
    /// An unsigned integer of so many bytes.
    Unsigned(usize),
    /// A signed integer of so many bytes.
    Signed(usize),
    /// A float of so many bytes.
    Float(usize),
    /// A boolean.
    Flag,
    /// A variant without data.
    Variant,
    /// A count, and then so many bytes of unknown meaning.
    Bytes(usize),
    /// The parts of a value follow. Its variant, count or text, if it has any, has just been put.
    Open,
    /// Those parts have ended.
    Close,
}

pub(super) struct Output<S> {
    pub sink: S,
    /// The items of all lists and maps so far.
    items: usize,
    codec: Codec,
    /// Whether the last value held a float.
    pub met_float: bool,
}

impl<S: Sink> Output<S> {
    #[inline]
    pub fn new(sink: S) -> Self {
        Self { sink, items: 0, codec: Codec::STRICT, met_float: false }
    }

    /// Encodes `value` into the sink, which must count no bytes yet.
    #[inline]
    pub fn encode<T: Serialize + ?Sized>(&mut self, codec: Codec, value: &T) -> Result<(), Error> {
        (self.items, self.codec, self.met_float) = (0, codec, false);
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

    /// Puts a value that has no parts, though another value of its type may have.
    #[inline]
    fn whole(mut self, leaf: impl Encode) -> S::Purpose {
        let done = self.put(leaf);
        self.marked(Mark::Open).marked(Mark::Close);
        done
    }

    /// Puts the one part of a variant.
    #[inline]
    fn content<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Purpose, Error> {
        let Self { output, levels } = self.deeper()?.marked(Mark::Open);
        let done = value.serialize(Encoder { output, levels })?;
        output.sink.mark(Mark::Close);
        Ok(done)
    }

    #[inline]
    fn admit_float(self) -> Result<Self, Error> {
        self.output.met_float = true;
        if self.output.codec.floats { Ok(self) } else { Err(Fault::Float.into()) }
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
        Ok(Parts { inner: self.deeper()?.marked(Mark::Open), variant, index: 0 })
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
    ($mark:ident: $($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<Self::Ok, Error> {
            Ok(self.marked(Mark::$mark(size_of::<$type>())).put(value))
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

    integers!(Signed: serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64));
    integers!(Unsigned: serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64));
    integers!(Signed: serialize_i128(i128));
    integers!(Unsigned: serialize_u128(u128));

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<Self::Ok, Error> {
        Ok(self.marked(Mark::Flag).put(value))
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result<Self::Ok, Error> {
        Ok(self.admit_float()?.marked(Mark::Float(4)).put(float::bits32(value)))
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<Self::Ok, Error> {
        Ok(self.admit_float()?.marked(Mark::Float(8)).put(float::bits64(value)))
    }

    fn serialize_char(self, value: char) -> Result<Self::Ok, Error> {
        Ok(self.whole(value))
    }

    fn serialize_str(self, value: &str) -> Result<Self::Ok, Error> {
        Ok(self.whole(value))
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<Self::Ok, Error> {
        Ok(self.marked(Mark::Bytes(value.len())).put(value))
    }

    #[inline]
    fn serialize_none(self) -> Result<Self::Ok, Error> {
        Ok(self.whole(0u8))
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(mut self, value: &T) -> Result<Self::Ok, Error> {
        self.put(1u8);
        self.content(value)
    }

    #[inline]
    fn serialize_unit(self) -> Result<Self::Ok, Error> {
        Ok(S::Purpose::default())
    }

    #[inline]
    fn serialize_unit_struct(self, name: &'static str) -> Result<Self::Ok, Error> {
        if name == float::STAND_IN { self.admit_float()? } else { self }.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: &str, index: u32, _: &str) -> Result<Self::Ok, Error> {
        Ok(self.marked(Mark::Variant).whole(index))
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
        self.content(value).map_err(|error| error.within(Step::Name(variant.into())))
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
                self.inner.marked(Mark::Close);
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
