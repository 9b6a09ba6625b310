//! Chunks that hold a setup or a checkpoint.

use std::borrow::Cow;
use std::io::Read;

use instep_sim::simulation::{Part, Position, RawCheckpoint};
use instep_sim::{Simulation, Tick, encoding, limits};

use super::chunk::{Chunk, Head, Kind};
use super::header::Maker;
use super::pack::{self, Effort, Packed};
use crate::Error;

/// Names its fields, so a later version of the game can add one with a default.
const CBOR: u8 = 0;
/// The simulation's own bytes: exact and quick, but tied to the layout.
const CANONICAL: u8 = 1;

/// In CBOR a checkpoint is a map of six: the five fields of its position, then this key.
const STATE_KEY: &[u8] = b"\x65state";
const MAP_OF_FIVE: u8 = 0xa5;
const MAP_OF_SIX: u8 = 0xa6;

const WHAT: &str = "a setup or a state";

/// A whole chunk that holds `setup`.
pub fn write_setup(world: &dyn Simulation, setup: &[u8]) -> Result<Vec<u8>, Error> {
    write_named_setup(world.to_named(Part::Setup, setup), setup)
}

/// The same, given its `named` form if it has one.
pub fn write_named_setup(named: Option<Vec<u8>>, setup: &[u8]) -> Result<Vec<u8>, Error> {
    let head = Head::new(Kind::SETUP, Tick::ZERO);
    match named {
        Some(cbor) => write(head, CBOR, cbor),
        None => write(head, CANONICAL, setup.to_vec()),
    }
}

/// A whole chunk that holds `checkpoint`.
pub fn write_checkpoint(
    world: &dyn Simulation,
    kind: Kind,
    checkpoint: &RawCheckpoint,
) -> Result<Vec<u8>, Error> {
    // A keyframe serves only the version that wrote it.
    let named = (kind != Kind::KEYFRAME).then(|| world.to_named(Part::State, &checkpoint.state));
    write_named_checkpoint(named.flatten(), kind, checkpoint)
}

/// The same, given the `named` form of its state if that has one.
pub fn write_named_checkpoint(
    named: Option<Vec<u8>>,
    kind: Kind,
    checkpoint: &RawCheckpoint,
) -> Result<Vec<u8>, Error> {
    let RawCheckpoint { at, state } = checkpoint;
    let head = Head::new(kind, at.tick);
    let cbor = named
        .zip(encoding::to_cbor(at))
        .map(|(state, at)| [&[MAP_OF_SIX], &at[1..], STATE_KEY, &state].concat());
    match cbor.filter(|cbor| cbor.len() <= limits::STATE_BYTES) {
        Some(cbor) => write(head, CBOR, cbor),
        None => write(head, CANONICAL, [&encoding::encode(at)?[..], state].concat()),
    }
}

fn write(head: Head, form: u8, plain: Vec<u8>) -> Result<Vec<u8>, Error> {
    if plain.len() > limits::STATE_BYTES {
        return Err(Error::too_large(WHAT, plain.len(), limits::STATE_BYTES));
    }
    Ok(pack(Head { detail: form, ..head }, plain, Effort::Quick))
}

fn pack(head: Head, plain: Vec<u8>, effort: Effort) -> Vec<u8> {
    let packed = Packed::new(plain, effort);
    Head { codec: packed.codec, ..head }.with_body(&packed.bytes)
}

/// The same chunk, as small as it gets.
pub fn repack(chunk: &Chunk) -> Result<Vec<u8>, Error> {
    Ok(pack(chunk.head, unpack(chunk)?.into_owned(), Effort::Best))
}

fn unpack(chunk: &Chunk) -> Result<Cow<'_, [u8]>, Error> {
    if let form @ 2.. = chunk.head.detail {
        return Err(Error::damaged(format_args!("{WHAT} has the unknown form {form}")));
    }
    pack::unpack(chunk.head.codec, &chunk.body, WHAT, limits::STATE_BYTES)
}

/// Whether the value in `chunk` names its fields, and so outlives a change of layout.
pub fn is_named(chunk: &Chunk) -> bool {
    chunk.head.detail == CBOR
}

/// The setup in a chunk of `maker`'s, as `world` would write it.
pub fn read_setup(world: &dyn Simulation, chunk: &Chunk, maker: &Maker) -> Result<Vec<u8>, Error> {
    let plain = unpack(chunk)?;
    if !is_named(chunk) {
        return Ok(plain.into_owned());
    }
    world.parse_named(Part::Setup, &plain).map_err(|why| maker.unplayable(world, "the setup", why))
}

/// The checkpoint in a chunk of `maker`'s, with its state as `world` would write it.
pub fn read_checkpoint(
    world: &dyn Simulation,
    chunk: &Chunk,
    maker: &Maker,
) -> Result<RawCheckpoint, Error> {
    let plain = unpack(chunk)?;
    let (at, state) = split(chunk, &plain)?;
    if !is_named(chunk) {
        return Ok(RawCheckpoint { at, state: state.to_vec() });
    }
    match world.parse_named(Part::State, state) {
        Ok(state) => Ok(RawCheckpoint { at, state }),
        Err(why) => Err(maker.unplayable_state(world, at.tick, why)),
    }
}

/// The checkpoint in `chunk`, without its state.
pub fn read_position(chunk: &Chunk) -> Result<Position, Error> {
    Ok(split(chunk, &unpack(chunk)?)?.0)
}

/// The position at the front of a checkpoint's `plain` bytes, and the state that follows it.
fn split<'a>(chunk: &Chunk, plain: &'a [u8]) -> Result<(Position, &'a [u8]), Error> {
    let tick = chunk.head.tick;
    let parts =
        if is_named(chunk) { split_named(plain) } else { encoding::decode_prefix(plain).ok() };
    match parts {
        Some(parts) if parts.0.tick == tick => Ok(parts),
        Some(_) => Err(Error::damaged(format_args!("the state at tick {tick} is of another"))),
        None => Err(Error::damaged(format_args!("the state at tick {tick} is no checkpoint"))),
    }
}

fn split_named(cbor: &[u8]) -> Option<(Position, &[u8])> {
    let mut rest = cbor.strip_prefix(&[MAP_OF_SIX])?;
    let at = ciborium::from_reader([MAP_OF_FIVE].chain(&mut rest)).ok()?;
    Some((at, rest.strip_prefix(STATE_KEY)?))
}
