//! The names that the encoding leaves out, so that bytes outlive a change of their type.

mod learn;

use std::collections::BTreeMap;

use ciborium::Value;
use serde::{Deserialize, Serialize};

use super::{EMPTY_ITEMS, Error, Fault};

/// A byte stands for at most so many values and bytes of names, whatever a shape from a file says.
const EXPANSION: usize = 256;

/// The fields, variants and widths of a type, as far as the values seen so far show them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    kind: Kind,
    /// Fields and variants by their positions, each with its name if it has one.
    parts: BTreeMap<u32, (String, Shape)>,
}

/// Replays hold these by position, so a new one goes at the end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Kind {
    /// A variant without data.
    #[default]
    Nothing,
    Unit,
    Bool,
    Unsigned(u8),
    Signed(u8),
    Float(u8),
    Char,
    Text,
    Bytes,
    Option,
    List,
    Map,
    Tuple,
    Struct,
    Enum,
}

impl Shape {
    /// Adds what `value` shows, and says whether any of it is new.
    pub fn learn<T: Serialize>(&mut self, value: &T) -> bool {
        let before = self.size();
        value.serialize(learn::Learner(self)).is_ok() && self.size() > before
    }

    /// The `bytes` of a value of this shape, as CBOR with the names of its fields and variants.
    pub fn to_named(&self, bytes: &[u8]) -> Result<Vec<u8>, Error> {
        let mut reader = Reader { bytes, fuel: bytes.len() * EXPANSION + EMPTY_ITEMS };
        let value = reader.value(self)?;
        match reader.bytes.len() {
            0 => Ok(super::to_cbor(&value).ok_or(Fault::TooLarge)?),
            left => Err(Fault::LeftOver(left).into()),
        }
    }

    fn size(&self) -> usize {
        let parts = self.parts.values().map(|(_, part)| 1 + part.size());
        usize::from(self.kind != Kind::Nothing) + parts.sum::<usize>()
    }

    fn part(&self, position: u32) -> Result<&(String, Self), Fault> {
        self.parts.get(&position).ok_or_else(misfit)
    }
}

fn misfit() -> Fault {
    Fault::Other("the bytes do not fit the shape that was stored with them".into())
}

struct Reader<'a> {
    bytes: &'a [u8],
    fuel: usize,
}

impl<'a> Reader<'a> {
    fn value(&mut self, shape: &Shape) -> Result<Value, Fault> {
        self.spend(1)?;
        Ok(match shape.kind {
            Kind::Nothing | Kind::Unit => Value::Null,
            Kind::Bool => Value::Bool(self.number::<u8>(1)? != 0),
            Kind::Unsigned(width) => self.number::<u128>(width)?.into(),
            Kind::Signed(width) => {
                let bits = self.number::<u128>(width)?.cast_signed();
                let spare = 128 - 8 * u32::from(width);
                (bits << spare >> spare).into()
            }
            Kind::Float(4) => f32::from_bits(self.number(4)?).into(),
            Kind::Float(_) => f64::from_bits(self.number(8)?).into(),
            Kind::Char => {
                let letter: char;
                (letter, self.bytes) = super::decode_prefix(self.bytes).map_err(|_| misfit())?;
                letter.into()
            }
            Kind::Text => str::from_utf8(self.counted()?).map_err(|_| misfit())?.into(),
            Kind::Bytes => self.counted()?.into(),
            Kind::Option if self.number::<u8>(1)? == 0 => Value::Null,
            Kind::Option => match self.part(shape, 0)? {
                Value::Null => {
                    Err(Fault::Other("names cannot tell this `Some` from `None`".into()))?
                }
                content => content,
            },
            Kind::List => {
                let items = (0..self.number::<u64>(8)?).map(|_| self.part(shape, 0));
                Value::Array(items.collect::<Result<_, _>>()?)
            }
            Kind::Map => {
                let entries = (0..self.number::<u64>(8)?)
                    .map(|_| Ok((self.part(shape, 0)?, self.part(shape, 1)?)));
                Value::Map(entries.collect::<Result<_, Fault>>()?)
            }
            Kind::Tuple => {
                let items = shape.parts.values().map(|(_, item)| self.value(item));
                Value::Array(items.collect::<Result<_, _>>()?)
            }
            Kind::Struct => {
                let fields = shape.parts.values().map(|field| self.named(field));
                Value::Map(fields.collect::<Result<_, _>>()?)
            }
            Kind::Enum => {
                let variant = shape.part(self.number(4)?)?;
                match self.named(variant)? {
                    (name, _) if variant.1.kind == Kind::Nothing => name,
                    with_data => Value::Map(vec![with_data]),
                }
            }
        })
    }

    fn part(&mut self, shape: &Shape, position: u32) -> Result<Value, Fault> {
        self.value(&shape.part(position)?.1)
    }

    fn named(&mut self, (name, shape): &(String, Shape)) -> Result<(Value, Value), Fault> {
        self.spend(name.len())?;
        Ok((name.as_str().into(), self.value(shape)?))
    }

    fn number<T: TryFrom<u128>>(&mut self, width: u8) -> Result<T, Fault> {
        let mut bytes = [0; 16];
        let low = bytes.get_mut(..width.into()).filter(|low| !low.is_empty()).ok_or_else(misfit)?;
        low.copy_from_slice(self.take(width.into())?);
        u128::from_le_bytes(bytes).try_into().map_err(|_| misfit())
    }

    fn counted(&mut self) -> Result<&'a [u8], Fault> {
        self.number(8).and_then(|count| self.take(count))
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8], Fault> {
        self.bytes.split_off(..count).ok_or(Fault::Cut)
    }

    fn spend(&mut self, fuel: usize) -> Result<(), Fault> {
        self.fuel.checked_sub(fuel).map(|left| self.fuel = left).ok_or(Fault::TooManyItems)
    }
}
