//! What the kit needs to know about a simulation's inputs.

use super::Error;
use crate::Rng;
use crate::encoding::Shape;

/// The rules for one seat's input, as bytes. They need no world, so any thread can ask.
pub trait InputRules: Send + Sync + 'static {
    /// The input of an empty seat, and of a player who has given none. No bytes by default.
    fn idle(&self) -> Vec<u8> {
        Vec::new()
    }

    /// Whether these bytes are an input at all. Others count as idle, and their sender is removed.
    fn accepts(&self, _input: &[u8]) -> bool {
        true
    }

    /// Changes an input into the likeliest one to follow it. The default leaves it as it is, which
    /// suits held controls; a game of commands makes it idle.
    fn guess(&self, _input: &mut Vec<u8>) {}

    /// The fields of `input` in order, so that a [`Latch`](super::Latch) can keep short presses
    /// in each. By default, and if they do not add up to its length, every byte is a
    /// [`Field::Byte`]. Inputs of one length have the same fields, unless one is a [`Field::Choice`].
    fn fields(&self, _input: &[u8]) -> Vec<Field> {
        Vec::new()
    }

    /// One input for a tick in which the player held `earlier` and then `later`. With `None`, the
    /// default, the [`Latch`](super::Latch) works field by field.
    fn merge(&self, _earlier: &[u8], _later: &[u8]) -> Option<Vec<u8>> {
        None
    }

    /// A random input, for `check` and `soak`. By default a few random bytes, or as many as
    /// [`idle`](Self::idle) has.
    fn random(&self, rng: &mut Rng) -> Vec<u8> {
        let length = Some(self.idle().len()).filter(|&length| length > 0).unwrap_or(4);
        (0..length).map(|_| rng.next_u64().to_le_bytes()[0]).collect()
    }

    /// Adds what `input` shows of its type to `shape`, as [`Shape::learn`] does. A replay stores
    /// the shape for [`upgrade`](Self::upgrade). By default inputs have none.
    fn learn_shape(&self, _input: &[u8], _shape: &mut Shape) -> bool {
        false
    }

    /// This build's bytes for an input from a replay whose rules version or shape is another, or
    /// whose bytes are refused. With `None`, the default, the bytes are taken as they are.
    fn upgrade(&self, _old: &OldInput<'_>) -> Result<Option<Vec<u8>>, Error> {
        Ok(None)
    }
}

/// An input as another version of the game has recorded it.
#[derive(Clone, Copy, Debug)]
pub struct OldInput<'a> {
    /// Its bytes.
    pub bytes: &'a [u8],
    /// The rules version of its replay.
    pub rules_version: u32,
    /// The shape of that replay's inputs, if it is stored and is not this build's.
    pub shape: Option<&'a Shape>,
}

/// One field of an input. A number in it is a width: 1 to 16 bytes, little-endian.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// A flag or a mask, in which each bit is a button.
    Buttons(usize),
    /// A stick or a position, of which only the latest value counts.
    Analog(usize),
    /// An unsigned integer: a mask or an analog value, as its changes show.
    Unsigned(usize),
    /// A signed integer: an axis of a d-pad or an analog value, as its changes show.
    Signed(usize),
    /// A float, which is treated like a signed integer.
    Float(usize),
    /// A byte of unknown meaning: a mask or a part of a number, as its changes show.
    Byte,
    /// An enum, an option, a list or text.
    Choice {
        /// How many bytes say which variant it is. Each change of them is played.
        tag: usize,
        /// The fields that follow those bytes.
        fields: Vec<Field>,
    },
}

impl Field {
    /// How many bytes it takes.
    pub fn width(&self) -> usize {
        match *self {
            Self::Buttons(width) | Self::Analog(width) => width,
            Self::Unsigned(width) | Self::Signed(width) | Self::Float(width) => width,
            Self::Byte => 1,
            Self::Choice { tag, ref fields } => {
                fields.iter().map(Self::width).fold(tag, usize::saturating_add)
            }
        }
    }
}

/// The default rules: any bytes are held controls, and no bytes are idle.
pub struct OpaqueInputs;

impl InputRules for OpaqueInputs {}
