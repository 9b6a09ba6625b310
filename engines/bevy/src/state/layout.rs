//! The registered types, and what can be done with their bytes without a world.

use instep_sim::Data;
use instep_sim::encoding::{self, Codec};
use instep_sim::inspect::{self, Value};
use instep_sim::simulation::Error;

/// The columns of a state.
#[derive(Clone)]
pub struct Layout {
    pub codec: Codec,
    /// In order of their names, so that the order of registration does not matter.
    pub formats: Vec<Format>,
}

impl Default for Layout {
    fn default() -> Self {
        Self { codec: Codec::STRICT, formats: Vec::new() }
    }
}

impl Layout {
    /// The position of the column called `name`, or where it would go.
    pub fn find(&self, name: &str) -> Result<usize, usize> {
        self.formats.binary_search_by(|format| format.name.as_str().cmp(name))
    }
}

/// Turns the bytes of one value into other bytes.
pub type Convert = fn(Codec, &[u8]) -> Result<Vec<u8>, Error>;

/// What a column holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Resource,
    Component,
    /// The order of a relationship's sources, such as that of an entity's children.
    Sources,
}

/// One registered type.
#[derive(Clone)]
pub struct Format {
    /// The type's name without its path, so that moving it to another module changes nothing.
    pub name: String,
    pub kind: Kind,
    pub validate: fn(Codec, &[u8]) -> Result<(), Error>,
    pub describe: fn(Codec, &[u8]) -> Option<Value>,
    pub to_named: Convert,
    pub parse_named: Convert,
    pub tamper: Convert,
}

impl Format {
    /// The format of the type `Live`, whose values are encoded as a `Stored`.
    pub fn of<Live, Stored: Data>(kind: Kind) -> Self {
        Self {
            name: disqualified::ShortName::of::<Live>().to_string(),
            kind,
            validate: |codec, bytes| Ok(codec.decode::<Stored>(bytes).map(drop)?),
            describe: |codec, bytes| Some(inspect::to_value(&codec.decode::<Stored>(bytes).ok()?)),
            to_named: |codec, bytes| {
                Ok(encoding::to_cbor(&codec.decode::<Stored>(bytes)?).ok_or("it has no CBOR")?)
            },
            parse_named: |codec, cbor| Ok(codec.encode(&codec.from_cbor::<Stored>(cbor)?)?),
            tamper: |codec, bytes| {
                let mut value = codec.decode::<Stored>(bytes)?;
                codec.tamper(&mut value)?;
                Ok(codec.encode(&value)?)
            },
        }
    }

    /// Says that the value of `id` in this column has a `fault`.
    pub fn blame(&self, id: u32, fault: impl std::fmt::Display) -> Error {
        match self.kind {
            Kind::Resource => format!("resources.{}: {fault}", self.name).into(),
            _ => format!("entities[{id}].{}: {fault}", self.name).into(),
        }
    }
}
