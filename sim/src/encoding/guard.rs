//! Holds any deserializer to the kit's limits.
//!
//! Serde hands control back and forth between a format and a type. One wrapper, [`Guard`], goes
//! round each thing that is handed over, and so sees every level and every item.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Visitor};

use super::{Codec, EMPTY_ITEMS, Error, Fault, float};
use crate::inspect::Step;
use crate::limits;

/// A `T` read from a self-describing format, such as CBOR, within the kit's limits: no float, no
/// deep nesting, and no lists that take more than [`limits::STATE_BYTES`] of memory.
pub struct Guarded<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Guarded<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Budget::read(Codec::STRICT, deserializer).map(Self)
    }
}

/// The same as [`Guarded`], but it may hold floats.
pub(super) struct GuardedFloats<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for GuardedFloats<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Budget::read(Codec::WITH_FLOATS, deserializer).map(Self)
    }
}

/// What one decoding may still use.
pub(super) struct Budget {
    items: Cell<usize>,
    memory: Cell<usize>,
    /// Whether the format can lend text. Asked for its own copy, bincode allocates the claimed
    /// length before it looks whether the bytes are there.
    lends: bool,
    codec: Codec,
    /// The way out from an error, innermost step first.
    trail: RefCell<Vec<Step<'static>>>,
}

impl Budget {
    #[inline]
    fn new(codec: Codec, items: usize, lends: bool) -> Self {
        let memory = limits::STATE_BYTES.into();
        Self { items: items.into(), memory, lends, codec, trail: RefCell::default() }
    }

    #[inline]
    pub(super) fn for_slice(codec: Codec, len: usize) -> Self {
        Self::new(codec, len.min(limits::STATE_BYTES) + EMPTY_ITEMS, true)
    }

    fn read<'de, T, D>(codec: Codec, deserializer: D) -> Result<T, D::Error>
    where
        T: Deserialize<'de>,
        D: Deserializer<'de>,
    {
        Self::new(codec, limits::STATE_BYTES, false).guard(PhantomData).deserialize(deserializer)
    }

    #[inline]
    fn admit_float<E: de::Error>(&self) -> Result<(), E> {
        if self.codec.floats { Ok(()) } else { Err(refuse(Fault::Float)) }
    }

    pub(super) fn guard<T>(&self, inner: T) -> Guard<'_, T> {
        Guard { inner, budget: self, levels: limits::NESTING, shape: Shape::Tuple }
    }

    /// `fault`, at the place where decoding failed.
    pub(super) fn locate(&self, fault: Fault) -> Error {
        self.trail.take().into_iter().fold(fault.into(), Error::within)
    }

    #[inline]
    fn spend<E: de::Error>(&self, items: usize, memory: usize) -> Result<(), E> {
        let Some(items) = self.items.get().checked_sub(items) else {
            return Err(refuse(Fault::TooManyItems));
        };
        let Some(memory) = self.memory.get().checked_sub(memory) else {
            return Err(refuse(Fault::TooLarge));
        };
        self.items.set(items);
        self.memory.set(memory);
        Ok(())
    }

    #[cold]
    fn failed_in(&self, shape: Shape, index: usize) {
        let name = match shape {
            Shape::Named(names) => names.get(index),
            Shape::Tuple | Shape::List => None,
        };
        let step = name.map_or(Step::Item(index), |&name| Step::Name(name.into()));
        self.trail.borrow_mut().push(step);
    }
}

#[cold]
fn refuse<E: de::Error>(fault: Fault) -> E {
    E::custom(fault)
}

/// What the type asked the format for.
#[derive(Clone, Copy)]
enum Shape {
    /// So many parts as the type says.
    Tuple,
    /// The same, with these names.
    Named(&'static [&'static str]),
    /// So many parts as the bytes claim.
    List,
}

pub(super) struct Guard<'a, T> {
    inner: T,
    budget: &'a Budget,
    /// How much deeper the value may nest.
    levels: usize,
    shape: Shape,
}

impl<'a, T> Guard<'a, T> {
    #[inline]
    fn around<U>(&self, inner: U, shape: Shape) -> Guard<'a, U> {
        Guard { inner, budget: self.budget, levels: self.levels, shape }
    }

    /// A guard one level down, counted as the encoder counts.
    #[inline]
    fn below<U, E: de::Error>(&self, inner: U) -> Result<Guard<'a, U>, E> {
        match self.levels.checked_sub(1) {
            Some(levels) => Ok(Guard { levels, ..self.around(inner, self.shape) }),
            None => Err(refuse(Fault::TooDeep)),
        }
    }

    /// A guard for the parts of a compound that claims to have `claimed` of them.
    #[inline]
    fn parts<A, E>(&self, access: A, claimed: Option<usize>) -> Result<Guard<'a, Parts<A>>, E>
    where
        E: de::Error,
    {
        if matches!(self.shape, Shape::List) && claimed > Some(self.budget.items.get()) {
            return Err(refuse(Fault::TooManyItems));
        }
        self.below(Parts { access, index: 0 })
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Guard<'_, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        let deserializer = self.around(deserializer, Shape::Tuple);
        self.inner.deserialize(deserializer)
    }
}

macro_rules! requests {
    ($($method:ident($($argument:ident: $type:ty),*) $shape:expr;)*) => {$(
        #[inline]
        fn $method<V>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, D::Error>
        where
            V: Visitor<'de>,
        {
            let visitor = self.around(visitor, $shape);
            self.inner.$method($($argument,)* visitor)
        }
    )*};
}

/// Requests that cannot lead to anything nested, and so need no guard.
macro_rules! leaf_requests {
    ($($method:ident $(or $borrowing:ident)?),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
            $(if self.budget.lends {
                return self.inner.$borrowing(visitor);
            })?
            self.inner.$method(visitor)
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Guard<'_, D> {
    type Error = D::Error;

    leaf_requests!(deserialize_i8, deserialize_i16, deserialize_i32, deserialize_i64);
    leaf_requests!(deserialize_u8, deserialize_u16, deserialize_u32, deserialize_u64);
    leaf_requests!(deserialize_i128, deserialize_u128, deserialize_bool, deserialize_char);
    leaf_requests!(deserialize_unit, deserialize_identifier, deserialize_str, deserialize_bytes);
    leaf_requests!(deserialize_string or deserialize_str, deserialize_byte_buf or deserialize_bytes);

    requests! {
        deserialize_any() Shape::List;
        deserialize_ignored_any() Shape::List;
        deserialize_seq() Shape::List;
        deserialize_map() Shape::List;
        deserialize_f32() Shape::Tuple;
        deserialize_f64() Shape::Tuple;
        deserialize_option() Shape::Tuple;
        deserialize_unit_struct(name: &'static str) Shape::Tuple;
        deserialize_newtype_struct(name: &'static str) Shape::Tuple;
        deserialize_tuple(len: usize) Shape::Tuple;
        deserialize_tuple_struct(name: &'static str, len: usize) Shape::Tuple;
        deserialize_struct(name: &'static str, fields: Names) Shape::Named(fields);
        deserialize_enum(name: &'static str, variants: Names) Shape::Tuple;
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }
}

macro_rules! leaf_visits {
    ($($method:ident($($value:ident: $type:ty)?))*) => {$(
        fn $method<E: de::Error>(self, $($value: $type)?) -> Result<V::Value, E> {
            self.inner.$method($($value)?)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Guard<'_, V> {
    type Value = V::Value;

    // Serde widens the narrower integers to these.
    leaf_visits!(visit_i64(v: i64) visit_u64(v: u64) visit_i128(v: i128) visit_u128(v: u128));
    leaf_visits!(visit_none() visit_unit() visit_bool(v: bool) visit_char(v: char));
    leaf_visits!(visit_str(v: &str) visit_borrowed_str(v: &'de str) visit_string(v: String));
    leaf_visits!(visit_bytes(v: &[u8]) visit_borrowed_bytes(v: &'de [u8]));
    leaf_visits!(visit_byte_buf(v: Vec<u8>));

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    fn visit_f32<E: de::Error>(self, value: f32) -> Result<V::Value, E> {
        self.budget.admit_float()?;
        self.inner.visit_f32(f32::from_bits(float::bits32(value)))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<V::Value, E> {
        self.budget.admit_float()?;
        self.inner.visit_f64(f64::from_bits(float::bits64(value)))
    }

    #[inline]
    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        let deserializer = self.below(deserializer)?;
        self.inner.visit_some(deserializer)
    }

    #[inline]
    fn visit_newtype_struct<D: Deserializer<'de>>(self, content: D) -> Result<V::Value, D::Error> {
        let content = self.below(content)?;
        self.inner.visit_newtype_struct(content)
    }

    #[inline]
    fn visit_seq<A: de::SeqAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        let claimed = access.size_hint();
        let parts = self.parts(access, claimed)?;
        self.inner.visit_seq(parts)
    }

    #[inline]
    fn visit_map<A: de::MapAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        let claimed = access.size_hint();
        let parts = self.parts(access, claimed)?;
        self.inner.visit_map(parts)
    }

    #[inline]
    fn visit_enum<A: de::EnumAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        let access = self.around(access, Shape::Tuple);
        self.inner.visit_enum(access)
    }
}

struct Parts<A> {
    access: A,
    index: usize,
}

impl<A> Guard<'_, Parts<A>> {
    /// Charges a list, whose length the bytes chose, for so many `items` and one `T`.
    #[inline]
    fn charge<T, E: de::Error>(&self, items: usize) -> Result<(), E> {
        match self.shape {
            Shape::List => self.budget.spend(items, size_of::<T>()),
            Shape::Tuple | Shape::Named(_) => Ok(()),
        }
    }

    #[inline]
    fn failed<E>(&self, error: E) -> E {
        self.budget.failed_in(self.shape, self.inner.index);
        error
    }
}

impl<'de, A: de::SeqAccess<'de>> de::SeqAccess<'de> for Guard<'_, Parts<A>> {
    type Error = A::Error;

    // Inlined, a struct's shape is a constant and all that concerns lists falls away.
    #[inline(always)]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>, A::Error> {
        self.next_element_seed(PhantomData)
    }

    #[inline(always)]
    fn next_element_seed<S>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error>
    where
        S: DeserializeSeed<'de>,
    {
        match self.inner.access.next_element_seed(self.around(seed, Shape::Tuple)) {
            Ok(Some(item)) => {
                self.charge::<S::Value, _>(1)?;
                self.inner.index += 1;
                Ok(Some(item))
            }
            Ok(None) => Ok(None),
            Err(error) => Err(self.failed(error)),
        }
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.inner.access.size_hint()
    }
}

impl<'de, A: de::MapAccess<'de>> de::MapAccess<'de> for Guard<'_, Parts<A>> {
    type Error = A::Error;

    fn next_key_seed<S>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error>
    where
        S: DeserializeSeed<'de>,
    {
        let key = self.inner.access.next_key_seed(self.around(seed, Shape::Tuple));
        let key = key.map_err(|error| self.failed(error))?;
        if key.is_some() {
            self.charge::<S::Value, _>(1)?;
        }
        Ok(key)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.charge::<S::Value, _>(0)?;
        let value = self.inner.access.next_value_seed(self.around(seed, Shape::Tuple));
        let value = value.map_err(|error| self.failed(error))?;
        self.inner.index += 1;
        Ok(value)
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.access.size_hint()
    }
}

impl<'a, 'de, A: de::EnumAccess<'de>> de::EnumAccess<'de> for Guard<'a, A> {
    type Error = A::Error;
    type Variant = Guard<'a, A::Variant>;

    #[inline]
    fn variant_seed<S>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error>
    where
        S: DeserializeSeed<'de>,
    {
        let Self { inner, budget, levels, shape } = self;
        let (tag, inner) = inner.variant_seed(seed)?;
        Ok((tag, Guard { inner, budget, levels, shape }))
    }
}

impl<'de, A: de::VariantAccess<'de>> de::VariantAccess<'de> for Guard<'_, A> {
    type Error = A::Error;

    #[inline]
    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        let seed = self.below(seed)?;
        self.inner.newtype_variant_seed(seed)
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, A::Error> {
        let visitor = self.around(visitor, Shape::Tuple);
        self.inner.tuple_variant(len, visitor)
    }

    #[inline]
    fn struct_variant<V>(self, fields: Names, visitor: V) -> Result<V::Value, A::Error>
    where
        V: Visitor<'de>,
    {
        let visitor = self.around(visitor, Shape::Named(fields));
        self.inner.struct_variant(fields, visitor)
    }
}
