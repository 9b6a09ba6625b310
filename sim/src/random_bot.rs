//! Random inputs for any game, made from the input type's `Deserialize` alone.
#![allow(clippy::arithmetic_side_effects, reason = "operands are small, and divisors not zero")]
#![allow(clippy::cast_possible_truncation, reason = "numbers are cut to their type on purpose")]

use serde::de::value::Error;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Error as _, IntoDeserializer, Visitor};

use crate::{Bot, Game, Rng, Seat};

/// How often a type may refuse what it is offered, as `NonZeroU8` does a zero, before giving up.
const TRIES: usize = 32;
/// After so many parts, lists are empty and options are `None`, which keeps an input small.
const PLENTY: usize = 48;
/// After so many, the try is given up: a recursive enum has not found its way out.
const TOO_MANY: usize = 4096;
/// The same, for depth.
const TOO_DEEP: usize = 32;

/// A bot for every game, which sends random inputs.
///
/// Numbers are mostly small, so that commands are often legal, and otherwise at the edges of their
/// type or anywhere in it.
#[derive(Clone, Copy, Debug, Default)]
pub struct RandomBot;

impl RandomBot {
    /// A random `T`, or `None` if the type refuses every try.
    pub fn value<T: DeserializeOwned>(rng: &mut Rng) -> Option<T> {
        (0..TRIES).find_map(|_| T::deserialize(&mut Dice { rng, parts: 0, depth: 0 }).ok())
    }
}

impl<G: Game> Bot<G> for RandomBot {
    fn input(&self, _: &G::Setup, _: &G::State, _: Seat, rng: &mut Rng) -> G::Input {
        Self::value(rng).unwrap_or_default()
    }
}

/// A deserializer that makes its data up.
struct Dice<'a> {
    rng: &'a mut Rng,
    parts: usize,
    depth: usize,
}

impl Dice<'_> {
    fn below(&mut self, bound: usize) -> usize {
        (self.rng.next_u64() % bound.max(1) as u64) as usize
    }

    /// A number of which the low `bits` count, whether they are read as signed or not.
    fn integer(&mut self, bits: u32) -> u128 {
        let any = u128::from(self.rng.next_u64()) << 64 | u128::from(self.rng.next_u64());
        let sign_bit = 1 << (bits - 1);
        match self.below(20) {
            0..7 => any % 4,
            7..12 => any % 12,
            12..15 => any % 32,
            15 => (any % 16).wrapping_neg(),
            16 => [u128::MAX, sign_bit, sign_bit - 1][self.below(3)],
            17 => (1u128 << self.below(bits as usize)).wrapping_add(any % 3).wrapping_sub(1),
            18 => any >> (127 - self.below(bits as usize)),
            _ => any,
        }
    }

    /// Mostly what a stick or a key gives. Each is exact, so every platform draws the same.
    #[allow(clippy::disallowed_types, clippy::float_arithmetic, reason = "for `Game::FLOATS`")]
    fn float(&mut self) -> f32 {
        const EDGES: [f32; 7] = [
            -0.0,
            f32::MIN_POSITIVE,
            f32::MIN,
            f32::MAX,
            f32::INFINITY,
            f32::NEG_INFINITY,
            f32::NAN,
        ];
        match self.below(20) {
            0..6 => [-1.0, 0.0, 1.0][self.below(3)],
            6..16 => f32::from(self.rng.next_u64() as i16) / 32768.0,
            16..19 => f32::from(self.integer(16) as i16),
            _ => EDGES[self.below(EDGES.len())],
        }
    }

    fn length(&mut self) -> usize {
        match self.below(16) {
            _ if self.parts > PLENTY => 0,
            0..4 => 0,
            4..11 => 1,
            11..15 => 2 + self.below(2),
            _ => self.below(20),
        }
    }

    fn character(&mut self) -> char {
        const SOME: [char; 12] = ['a', 'b', 'c', 'Z', '0', '1', ' ', '\n', '\0', '"', 'é', '🎲'];
        SOME[self.below(SOME.len())]
    }

    fn part<T>(&mut self, make: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.parts > TOO_MANY || self.depth > TOO_DEEP {
            return Err(Error::custom("too big"));
        }
        self.parts += 1;
        self.depth += 1;
        let part = make(self);
        self.depth -= 1;
        part
    }
}

macro_rules! integers {
    ($($method:ident $visit:ident $type:ty,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            visitor.$visit(self.integer(<$type>::BITS) as $type)
        }
    )*};
}

/// Methods that differ only in what they hand to the visitor.
macro_rules! offers {
    ($dice:ident, $visitor:ident; $($method:ident($($name:tt: $type:ty),*) => $offer:expr;)*) => {$(
        fn $method<V>($dice, $($name: $type,)* $visitor: V) -> Result<V::Value, Error>
        where
            V: Visitor<'de>,
        {
            $offer
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de> de::Deserializer<'de> for &mut Dice<'_> {
    type Error = Error;

    integers! {
        deserialize_i8 visit_i8 i8, deserialize_i16 visit_i16 i16, deserialize_i32 visit_i32 i32,
        deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32,
        deserialize_i64 visit_i64 i64, deserialize_i128 visit_i128 i128,
        deserialize_u64 visit_u64 u64, deserialize_u128 visit_u128 u128,
    }

    offers! { self, visitor;
        deserialize_any() => visitor.visit_unit();
        deserialize_bool() => visitor.visit_bool(self.below(2) == 1);
        deserialize_char() => visitor.visit_char(self.character());
        deserialize_f32() => visitor.visit_f32(self.float());
        deserialize_f64() => visitor.visit_f64(self.float().into());
        deserialize_str() => self.deserialize_string(visitor);
        deserialize_string() => {
            visitor.visit_string((0..self.length()).map(|_| self.character()).collect())
        };
        deserialize_bytes() => self.deserialize_byte_buf(visitor);
        deserialize_byte_buf() => {
            visitor.visit_byte_buf((0..self.length()).map(|_| self.integer(8) as u8).collect())
        };
        deserialize_option() => match self.length() {
            0 => visitor.visit_none(),
            _ => self.part(|dice| visitor.visit_some(dice)),
        };
        deserialize_newtype_struct(_: &'static str) => visitor.visit_newtype_struct(self);
        deserialize_seq() => visitor.visit_seq(Parts { left: self.length(), dice: self });
        deserialize_map() => visitor.visit_map(Parts { left: self.length(), dice: self });
        deserialize_tuple(len: usize) => visitor.visit_seq(Parts { left: len, dice: self });
        deserialize_tuple_struct(_: &'static str, len: usize) => self.deserialize_tuple(len, visitor);
        deserialize_struct(_: &'static str, fields: Names) => {
            self.deserialize_tuple(fields.len(), visitor)
        };
        deserialize_enum(_: &'static str, variants: Names) => {
            visitor.visit_enum(Variant { index: self.below(variants.len()), dice: self })
        };
    }

    serde::forward_to_deserialize_any!(unit unit_struct identifier ignored_any);

    fn is_human_readable(&self) -> bool {
        false
    }
}

struct Parts<'a, 'r> {
    dice: &'a mut Dice<'r>,
    left: usize,
}

impl<'de> de::SeqAccess<'de> for Parts<'_, '_> {
    type Error = Error;

    fn next_element_seed<S>(&mut self, seed: S) -> Result<Option<S::Value>, Error>
    where
        S: DeserializeSeed<'de>,
    {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        self.dice.part(|dice| seed.deserialize(dice)).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Parts<'_, '_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.dice.part(|dice| seed.deserialize(dice))
    }
}

struct Variant<'a, 'r> {
    dice: &'a mut Dice<'r>,
    index: usize,
}

impl<'de> de::EnumAccess<'de> for Variant<'_, '_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((seed.deserialize(self.index.into_deserializer())?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, '_> {
    type Error = Error;

    offers! { self, visitor;
        tuple_variant(len: usize) => visitor.visit_seq(Parts { left: len, dice: self.dice });
        struct_variant(fields: Names) => self.tuple_variant(fields.len(), visitor);
    }

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        self.dice.part(|dice| seed.deserialize(dice))
    }
}
