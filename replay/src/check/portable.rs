//! A script on its way to another build, whose setup or input may have gained a field.

use ciborium::Value;
use instep_sim::simulation::{self, Part};
use instep_sim::{Frame, Simulation, encoding, limits};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::script::Script;
use super::subject::Subject;

/// The CBOR tag of bytes that have no named form. Serde's derives never write a tag.
const OPAQUE: u64 = 0x696e_7374;

/// A setup or an input: one CBOR item with its fields' names, or else the simulation's own bytes.
pub(super) enum Portable {
    Named(Vec<u8>),
    Opaque(Vec<u8>),
}

pub(super) type PortableScript = Script<Portable, Portable>;

pub(super) fn pack(subject: &Subject, script: &Script) -> PortableScript {
    let world = (subject.factory)();
    let pack = |part, bytes: &[u8]| match subject.named(&*world, part, bytes) {
        Some(cbor) => Portable::Named(cbor),
        None => Portable::Opaque(bytes.to_vec()),
    };
    let frames = script.frames.iter().map(|frame| {
        frame.with_inputs(frame.inputs.iter().map(|input| pack(Part::Input, input)).collect())
    });
    let (setup, origin) = (pack(Part::Setup, &script.setup), script.origin.clone());
    Script { setup, start: script.start, origin, frames: frames.collect() }
}

pub(super) fn unpack(
    world: &dyn Simulation,
    Script { setup, start, origin, frames }: PortableScript,
) -> Result<Script, simulation::Error> {
    let unpack = |part, value| match value {
        Portable::Named(cbor) => world.parse_named(part, &cbor),
        Portable::Opaque(bytes) => Ok(bytes),
    };
    let frames = frames.into_iter().map(|mut frame: Frame<Portable>| {
        let inputs = frame.inputs.drain(..).map(|input| unpack(Part::Input, input));
        inputs.collect::<Result<_, _>>().map(|inputs| frame.with_inputs(inputs))
    });
    let setup = unpack(Part::Setup, setup)?.into();
    Ok(Script { setup, start, origin, frames: frames.collect::<Result<_, _>>()? })
}

/// A CBOR item as a tree.
pub(super) fn tree(cbor: &[u8]) -> Option<Value> {
    ciborium::de::from_reader_with_recursion_limit(cbor, 2 * limits::NESTING).ok()
}

impl Serialize for Portable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Named(cbor) => tree(cbor).ok_or_else(|| ser::Error::custom("it is not CBOR"))?,
            Self::Opaque(bytes) => Value::Tag(OPAQUE, Value::Bytes(bytes.clone()).into()),
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Portable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Tag(OPAQUE, bytes) => bytes.into_bytes().ok().map(Self::Opaque),
            named => encoding::to_cbor(&named).map(Self::Named),
        }
        .ok_or_else(|| de::Error::custom("it holds no setup or input"))
    }
}
