//! The tree, and how it is printed and stored.

use std::borrow::Cow;
use std::fmt::{self, Write};

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::path::{is_identifier, is_literal};

/// Any value, in the shapes of JSON. It goes through JSON or CBOR and comes back equal.
///
/// It prints on one line, with control characters escaped. A precision, as in `{:.60}`, cuts it
/// short.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    /// In a [`Difference`](super::Difference), the side that lacks the item.
    #[default]
    Absent,
    /// `None` or `()`.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer that every JSON reader takes exactly: less than 2⁵³ in size.
    Int(i64),
    /// Text, a variant without data, or the decimal digits of any other number.
    Text(Box<str>),
    /// A sequence or a tuple.
    List(Box<[Value]>),
    /// A struct, a map with its keys as text, or a variant's name with its data. Order is kept.
    Record(Box<[(Cow<'static, str>, Value)]>),
}

impl Value {
    /// The field, map entry or variant called `name`.
    pub fn get(&self, name: &str) -> Option<&Self> {
        let Self::Record(fields) = self else { return None };
        fields.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// Whether this is [`Value::Absent`].
    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    pub(super) fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string().into())
    }

    /// The shortest digits that read back as the same float, with an exponent if it is extreme.
    pub(super) fn float(number: impl fmt::Debug) -> Self {
        Self::text(format_args!("{number:?}"))
    }

    pub(super) fn integer(number: impl TryInto<i64> + ToString + Copy) -> Self {
        match number.try_into() {
            Ok(small) if i64::unsigned_abs(small) < 1 << 53 => Self::Int(small),
            _ => Self::text(number),
        }
    }

    /// This value as a map's key.
    pub(crate) fn into_name(self) -> Cow<'static, str> {
        match self {
            Self::Text(text) => String::from(text).into(),
            other => other.to_string().into(),
        }
    }

    fn write(&self, out: &mut impl Write) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { ", " };
        match self {
            Self::Absent => out.write_str("absent"),
            Self::Null => out.write_str("null"),
            Self::Bool(flag) => write!(out, "{flag}"),
            Self::Int(number) => write!(out, "{number}"),
            Self::Text(text) if is_number(text) || is_float(text) => out.write_str(text),
            Self::Text(text) => write!(out, "{text:?}"),
            Self::List(items) => {
                out.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    out.write_str(comma(index))?;
                    item.write(out)?;
                }
                out.write_char(']')
            }
            Self::Record(fields) => {
                out.write_char('{')?;
                for (index, (name, value)) in fields.iter().enumerate() {
                    if is_identifier(name) || is_literal(name) {
                        write!(out, "{}{name}: ", comma(index))?;
                    } else {
                        write!(out, "{}{name:?}: ", comma(index))?;
                    }
                    value.write(out)?;
                }
                out.write_char('}')
            }
        }
    }
}

pub(super) fn is_number(text: &str) -> bool {
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    text.strip_prefix('-').unwrap_or(text).splitn(2, '.').all(digits)
}

/// Whether [`Value::float`] writes this, as it does `1e-40`, `inf` and `NaN`.
fn is_float(text: &str) -> bool {
    text.parse::<f64>().is_ok_and(|number| format!("{number:?}") == text)
}

/// Takes so many characters and then fails, which stops the walk of a large value.
struct Excerpt {
    text: String,
    room: usize,
}

impl Write for Excerpt {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            self.room = self.room.checked_sub(1).ok_or(fmt::Error)?;
            self.text.push(character);
        }
        Ok(())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(room) = f.precision() else { return self.write(f) };
        let mut excerpt = Excerpt { text: String::new(), room };
        let ending = if self.write(&mut excerpt).is_ok() { "" } else { "…" };
        write!(f, "{}{ending}", excerpt.text)
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Absent | Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Int(number) => serializer.serialize_i64(*number),
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            Self::Record(fields) => serializer.collect_map(fields.iter().map(|(k, v)| (k, v))),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("null, a boolean, an integer, text, a list or a record")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Value, E> {
        Ok(Value::integer(number))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Value, E> {
        Ok(Value::integer(number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let fields = std::iter::from_fn(|| fields.next_entry().transpose());
        fields.collect::<Result<_, _>>().map(Value::Record)
    }
}
