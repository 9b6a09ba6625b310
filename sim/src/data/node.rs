//! A deserializer over pieces of a JSON text. Each piece is a slice of the file, so it knows its line.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::str::FromStr;
use std::vec;

use serde::de::{self, Deserialize, DeserializeSeed, Error as _, IntoDeserializer, Visitor};
use serde_json::value::RawValue;

use super::same_name;
use crate::limits;

/// A broken rule, which learns its place on the way out of the nodes around it.
#[derive(Debug, thiserror::Error)]
#[error("{rule}")]
pub(super) struct Fault {
    rule: String,
    /// The address of the innermost piece of text.
    address: Option<usize>,
    path: String,
}

impl Fault {
    /// The line, column and path within `text`, the whole file.
    pub(super) fn place(&self, text: &str) -> String {
        let offset = self.address.unwrap_or(0).saturating_sub(text.as_ptr().addr());
        let lines = text.get(..offset).unwrap_or_default().split('\n');
        let column = lines.clone().next_back().unwrap_or_default().chars().count();
        let position = format!("line {}, column {}", lines.count(), column.saturating_add(1));
        match self.path.trim_start_matches('.') {
            "" => position,
            path => format!("{position}, at {path}"),
        }
    }

    fn under(mut self, step: impl Display) -> Self {
        self.path.insert_str(0, &step.to_string());
        self
    }
}

impl de::Error for Fault {
    fn custom<T: Display>(rule: T) -> Self {
        Self { rule: rule.to_string(), address: None, path: String::new() }
    }

    fn missing_field(field: &'static str) -> Self {
        Self::custom(format_args!("the key `{field}` is missing"))
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        let position = format!(" at line {} column {}", error.line(), error.column());
        Self::custom(error.to_string().trim_end_matches(&position))
    }
}

/// One JSON value, known to be well formed.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    json: &'a str,
    depth: usize,
}

impl<'a> Node<'a> {
    pub(super) fn root(raw: &'a RawValue) -> Self {
        Self { json: raw.get(), depth: 0 }
    }

    /// Runs `read` on this node, and blames the node for a fault that has no place yet.
    pub(super) fn read<T>(self, read: impl FnOnce(Self) -> Result<T, Fault>) -> Result<T, Fault> {
        read(self).map_err(|mut fault| {
            fault.address.get_or_insert(self.json.as_ptr().addr());
            fault
        })
    }

    fn child(self, raw: &'a RawValue) -> Self {
        Self { json: raw.get(), depth: self.depth.saturating_add(1) }
    }

    fn parse<T: Deserialize<'a>>(self) -> Result<T, Fault> {
        if self.depth >= limits::NESTING {
            return Err(Fault::custom(format_args!(
                "values nest at most {} deep",
                limits::NESTING
            )));
        }
        Ok(serde_json::from_str(self.json)?)
    }

    fn text(self) -> Result<String, Fault> {
        Ok(self.parse::<String>()?.trim().replace('\u{a0}', " "))
    }

    /// The one of `names` that this string means.
    fn name(self, kind: &str, names: &[&'static str]) -> Result<&'static str, Fault> {
        let typed = self.text()?;
        let exact = names.iter().find(|name| **name == typed);
        exact.or_else(|| names.iter().find(|name| same_name(name, &typed))).copied().ok_or_else(
            || {
                let names = names.join(", ");
                Fault::custom(format_args!("unknown {kind} `{typed}`, expected one of: {names}"))
            },
        )
    }

    fn object(self, fields: Option<&'static [&'static str]>) -> Result<Object<'a>, Fault> {
        let Pairs(pairs) = self.parse()?;
        Ok(Object {
            node: self,
            fields,
            rest: pairs.into_iter(),
            seen: BTreeSet::new(),
            value: None,
        })
    }

    /// Also reads `3.0`, and `"3"`, which is how JSON writes a number that is a key.
    fn integer<T: FromStr + Display>(self, least: T, most: T) -> Result<T, Fault> {
        let typed = self.json.trim_matches('"').trim();
        let whole = match typed.split_once('.') {
            Some((whole, "0" | "00")) => whole,
            _ => typed,
        };
        whole.parse().map_err(|_| {
            let found = self.json;
            Fault::custom(format_args!(
                "expected a whole number from {least} to {most}, not {found:.40}"
            ))
        })
    }
}

macro_rules! integers {
    ($($method:ident $visit:ident $integer:ty,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            visitor.$visit(self.integer(<$integer>::MIN, <$integer>::MAX)?)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Node<'de> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.json.as_bytes().first() {
            Some(b'{') => visitor.visit_map(self.object(None)?),
            Some(b'"') => visitor.visit_string(self.text()?),
            Some(b'[') => {
                let items: Vec<&RawValue> = self.parse()?;
                let count = items.len();
                let mut list = List { node: self, rest: items.into_iter().enumerate() };
                let value = visitor.visit_seq(&mut list)?;
                match list.rest.next() {
                    None => Ok(value),
                    Some((wanted, _)) => {
                        Err(Fault::custom(format_args!("expected {wanted} items, found {count}")))
                    }
                }
            }
            _ => Ok(self.parse::<serde_json::Value>()?.deserialize_any(visitor)?),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.json == "null" { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        if self.json.starts_with('{') {
            visitor.visit_map(self.object(Some(fields))?)
        } else {
            self.deserialize_any(visitor)
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        if !self.json.starts_with('{') {
            let name = self.name("value", variants)?;
            return visitor.visit_enum(name.into_deserializer()).map_err(|_: Fault| {
                Fault::custom(format_args!("`{name}` needs a value: write {{\"{name}\": ...}}"))
            });
        }
        let object = self.object(Some(variants))?;
        if object.rest.len() != 1 {
            let variants = variants.join(", ");
            return Err(Fault::custom(format_args!("expected exactly one key of: {variants}")));
        }
        visitor.visit_enum(object)
    }

    integers! {
        deserialize_i8 visit_i8 i8,
        deserialize_i16 visit_i16 i16,
        deserialize_i32 visit_i32 i32,
        deserialize_i64 visit_i64 i64,
        deserialize_i128 visit_i128 i128,
        deserialize_u8 visit_u8 u8,
        deserialize_u16 visit_u16 u16,
        deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64,
        deserialize_u128 visit_u128 u128,
    }

    serde::forward_to_deserialize_any! {
        bool f32 f64 char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map
        identifier ignored_any
    }
}

struct List<'a> {
    node: Node<'a>,
    rest: std::iter::Enumerate<vec::IntoIter<&'a RawValue>>,
}

impl<'de> de::SeqAccess<'de> for List<'de> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        let Some((index, raw)) = self.rest.next() else { return Ok(None) };
        let item = self.node.child(raw).read(|node| seed.deserialize(node));
        item.map(Some).map_err(|fault| fault.under(format_args!("[{index}]")))
    }
}

/// A map, a struct, or an enum's variant with its value.
struct Object<'a> {
    node: Node<'a>,
    /// The keys that are allowed, unless any is.
    fields: Option<&'static [&'static str]>,
    rest: vec::IntoIter<(&'a RawValue, &'a RawValue)>,
    seen: BTreeSet<String>,
    /// The key just read, and its value.
    value: Option<(String, Node<'a>)>,
}

impl<'a> Object<'a> {
    fn read_value<T>(
        &mut self,
        read: impl FnOnce(Node<'a>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let (key, node) = self.value.take().ok_or_else(|| Fault::custom("a value has no key"))?;
        node.read(read).map_err(|fault| fault.under(format_args!(".{key}")))
    }
}

impl<'de> de::MapAccess<'de> for Object<'de> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        let Some((key, value)) = self.rest.next() else { return Ok(None) };
        self.node.child(key).read(|key| {
            let (name, read) = match self.fields {
                Some(fields) => {
                    let name = key.name("key", fields)?;
                    (name.to_owned(), seed.deserialize(name.into_deserializer()))
                }
                None => (key.text()?, seed.deserialize(key)),
            };
            if !self.seen.insert(name.to_lowercase()) {
                return Err(Fault::custom(format_args!("the key `{name}` is given twice")));
            }
            self.value = Some((name, self.node.child(value)));
            read.map(Some)
        })
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        self.read_value(|node| seed.deserialize(node))
    }
}

impl<'de> de::EnumAccess<'de> for Object<'de> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> Result<(S::Value, Self), Fault> {
        let variant = de::MapAccess::next_key_seed(&mut self, seed)?;
        Ok((variant.ok_or_else(|| Fault::custom("expected a key"))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Object<'de> {
    type Error = Fault;

    fn unit_variant(mut self) -> Result<(), Fault> {
        self.read_value(<()>::deserialize)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> Result<S::Value, Fault> {
        self.read_value(|node| seed.deserialize(node))
    }

    fn tuple_variant<V: Visitor<'de>>(mut self, _: usize, visitor: V) -> Result<V::Value, Fault> {
        self.read_value(|node| de::Deserializer::deserialize_any(node, visitor))
    }

    fn struct_variant<V: Visitor<'de>>(
        mut self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.read_value(|node| de::Deserializer::deserialize_struct(node, "", fields, visitor))
    }
}

/// An object's keys and values in the file's order, repeats included.
struct Pairs<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for Pairs<'de> {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Pairs<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}
