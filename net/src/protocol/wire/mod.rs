//! The bytes that peers exchange: one [`Packet`] a tick in a datagram, and [`Message`]s on streams.

mod message;
mod packet;

use instep_sim::Seat;
use integer_encoding::VarInt;

pub use message::{Ask, Evidence, Message, Terms};
pub use packet::{Batch, Packet, Status};

/// Bytes that no honest peer sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;

/// Whom a datagram or a message is for: bits 5 and 6 of its first byte, and a seat below them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Envelope {
    /// For the other end of the link. A packet keeps its own flags in the low bits.
    Direct,
    /// To be passed on to this member.
    Forward(Seat),
    /// Passed on from this member.
    Forwarded(Seat),
    /// About the link itself: a greeting or a probe.
    Link,
}

impl Envelope {
    pub fn byte(self) -> u8 {
        match self {
            Self::Direct => 0,
            Self::Forward(seat) => 0x20 | seat.0,
            Self::Forwarded(seat) => 0x40 | seat.0,
            Self::Link => 0x60,
        }
    }

    pub fn of(byte: u8) -> Self {
        let seat = Seat(byte & 0x1f);
        match byte & 0x60 {
            0 => Self::Direct,
            0x20 => Self::Forward(seat),
            0x40 => Self::Forwarded(seat),
            _ => Self::Link,
        }
    }
}

/// Appends a LEB128 integer, zigzagged if it is signed.
pub fn put_varint(out: &mut Vec<u8>, value: impl VarInt) {
    let mut bytes = [0; 10];
    let len = value.encode_var(&mut bytes);
    for &byte in &bytes[..len] {
        out.push(byte);
    }
}

/// Reads untrusted bytes from the front.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn varint<T: VarInt>(&mut self) -> Result<T, Malformed> {
        let (value, len) = T::decode_var(self.0).ok_or(Malformed)?;
        self.0 = &self.0[len..];
        Ok(value)
    }

    pub fn bytes(&mut self, len: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..len).ok_or(Malformed)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        self.bytes(N)?.try_into().map_err(|_| Malformed)
    }
}
