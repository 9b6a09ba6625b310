//! The bytes that peers exchange: one [`Packet`] a tick in a datagram, and [`Message`]s on streams.

mod censor;
mod message;
mod packet;

use std::time::Duration;

use instep_sim::Seat;

use super::Time;
pub use censor::Censor;
pub use message::{Ask, Branch, Evidence, Message, Reply, Request, Serial};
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

/// A time in milliseconds, wrapping: enough to measure a round trip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp(pub [u8; 2]);

impl Stamp {
    pub fn of(time: Time) -> Self {
        Self((time.as_millis() as u16).to_le_bytes())
    }

    /// The time from this stamp until `now`.
    pub fn age(self, now: Time) -> Duration {
        let millis = (now.as_millis() as u16).wrapping_sub(u16::from_le_bytes(self.0));
        // Rounding can put an echo a millisecond into the future.
        Duration::from_millis(millis.cast_signed().try_into().unwrap_or(0))
    }

    pub fn later_by(self, time: Duration) -> Self {
        Self::of(Duration::from_millis(u16::from_le_bytes(self.0).into()) + time)
    }
}

/// Appends a LEB128 integer.
#[inline]
pub fn put_varint(out: &mut Vec<u8>, value: impl Into<u64>) {
    let mut value = value.into();
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Appends a LEB128 integer in which 0, -1, 1 and so on are 0, 1, 2.
#[inline]
pub fn put_signed(out: &mut Vec<u8>, value: i32) {
    put_varint(out, (value << 1 ^ value >> 31).cast_unsigned());
}

/// Reads untrusted bytes from the front.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn varint<T: TryFrom<u64>>(&mut self) -> Result<T, Malformed> {
        let (mut value, mut shift) = (0, 0);
        loop {
            let byte = *self.0.split_off_first().ok_or(Malformed)?;
            value |= u64::from(byte & 0x7f).checked_shl(shift).ok_or(Malformed)?;
            if byte < 0x80 {
                return T::try_from(value).map_err(|_| Malformed);
            }
            shift += 7;
        }
    }

    #[inline]
    pub fn signed(&mut self) -> Result<i32, Malformed> {
        let value: u32 = self.varint()?;
        Ok((value >> 1).cast_signed() ^ -(value & 1).cast_signed())
    }

    #[inline]
    pub fn bytes(&mut self, len: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..len).ok_or(Malformed)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        self.bytes(N)?.try_into().map_err(|_| Malformed)
    }
}
