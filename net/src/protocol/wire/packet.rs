//! The datagram that a member sends to every other, each tick.

use instep_sim::{Digest, Seats, Tick};
use serde::{Deserialize, Serialize};

use super::{Malformed, Reader, Stamp, put_signed, put_varint};
use crate::protocol::roster::Epoch;

const STATUS: u8 = 1;
const PIECE: u8 = 2;
const INPUTS: u8 = 4;
const FRESH: u8 = 8;
const DONE: u8 = 16;

/// Fractions of a tick travel in sixteenths.
const PARTS: f64 = 16.0;

#[derive(Debug, PartialEq)]
pub struct Packet<'a> {
    pub epoch: Epoch,
    /// The last tick that the sender has played.
    pub played: Tick,
    /// [`Packet::piece_of`] its chain there; `None` while it recovers from a desync.
    pub piece: Option<u32>,
    /// The sender's match clock, in ticks.
    pub clock: f64,
    /// It holds the receiver's inputs through this tick.
    pub ack: Tick,
    /// It needs nothing more from anyone.
    pub done: bool,
    pub status: Option<Status>,
    pub inputs: Option<Batch<&'a [u8]>>,
}

/// Consecutive entries of one member's input stream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Batch<B = Vec<u8>> {
    pub first: Tick,
    pub count: u32,
    /// The changes start from no bytes, instead of from the entry before `first`.
    pub fresh: bool,
    pub changes: B,
}

impl Batch {
    pub fn borrowed(&self) -> Batch<&[u8]> {
        Batch { first: self.first, count: self.count, fresh: self.fresh, changes: &self.changes }
    }
}

/// What the sender has measured, ten times a second. Times are in ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Status {
    /// The mean of its clock when the receiver's packets arrive, less their `clock`.
    pub transit: Option<f64>,
    /// How much later than that the receiver's inputs can be.
    pub tail: f64,
    /// How far behind the match clock it means to run.
    pub lag: f64,
    /// How long inputs take from the member nearest to it.
    pub nearest: f64,
    pub delay: u32,
    /// The members that it has a working link to.
    pub reaches: Seats,
    /// Packets sent to the receiver, wrapping.
    pub sent: u8,
    /// Its wall clock.
    pub stamp: Stamp,
    /// The receiver's last `stamp`, plus the time since that came.
    pub echo: Option<Stamp>,
    /// It cannot keep up.
    pub slow: bool,
    /// It waits for somebody's input.
    pub waiting: bool,
}

impl<'a> Packet<'a> {
    /// Three bytes of a chain. One that matches by chance is caught a tick later.
    pub fn piece_of(chain: Digest) -> u32 {
        chain.piece() & 0x00ff_ffff
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        let flag = |set: bool, bit: u8| if set { bit } else { 0 };
        out.push(
            flag(self.status.is_some(), STATUS)
                | flag(self.piece.is_some(), PIECE)
                | flag(self.inputs.is_some(), INPUTS)
                | flag(self.inputs.as_ref().is_some_and(|batch| batch.fresh), FRESH)
                | flag(self.done, DONE),
        );
        let offset = |tick: Tick| tick.0.wrapping_sub(self.played.0).cast_signed();
        put_varint(out, self.epoch.0);
        put_varint(out, self.played.0);
        put_ticks(out, self.clock - f64::from(self.played.0));
        put_signed(out, offset(self.ack));
        if let Some(piece) = self.piece {
            out.extend_from_slice(&piece.to_le_bytes()[..3]);
        }
        if let Some(status) = &self.status {
            status.write(out);
        }
        if let Some(batch) = &self.inputs {
            put_signed(out, offset(batch.first));
            put_varint(out, batch.count);
            out.extend_from_slice(batch.changes);
        }
    }

    pub fn read(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut reader = Reader(bytes);
        let [flags] = reader.array()?;
        let epoch = Epoch(reader.varint()?);
        let played = Tick(reader.varint()?);
        let tick = |reader: &mut Reader| {
            played.0.checked_add_signed(reader.signed()?).map(Tick).ok_or(Malformed)
        };
        let clock = f64::from(played.0) + read_ticks(&mut reader)?;
        let ack = tick(&mut reader)?;
        let piece = (flags & PIECE != 0).then(|| reader.array()).transpose()?;
        let piece = piece.map(|[a, b, c]| u32::from_le_bytes([a, b, c, 0]));
        let status = (flags & STATUS != 0).then(|| Status::read(&mut reader)).transpose()?;
        let inputs = if flags & INPUTS != 0 {
            let (first, count) = (tick(&mut reader)?, reader.varint()?);
            Some(Batch { first, count, fresh: flags & FRESH != 0, changes: reader.0 })
        } else if reader.0.is_empty() {
            None
        } else {
            return Err(Malformed);
        };
        Ok(Self { epoch, played, piece, clock, ack, done: flags & DONE != 0, status, inputs })
    }
}

impl Status {
    fn write(&self, out: &mut Vec<u8>) {
        let flags = [self.transit.is_some(), self.slow, self.waiting, self.echo.is_some()];
        out.push(flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u8::from(flag)));
        out.push(self.sent);
        out.extend(self.stamp.0);
        out.extend(self.echo.unwrap_or_default().0);
        for ticks in [self.transit.unwrap_or(0.0), self.tail, self.lag, self.nearest] {
            put_ticks(out, ticks);
        }
        put_varint(out, self.delay);
        put_varint(out, self.reaches.0);
    }

    fn read(reader: &mut Reader) -> Result<Self, Malformed> {
        let [flags, sent] = reader.array()?;
        Ok(Self {
            stamp: Stamp(reader.array()?),
            echo: Some(Stamp(reader.array()?)).filter(|_| flags & 8 != 0),
            transit: Some(read_ticks(reader)?).filter(|_| flags & 1 != 0),
            tail: read_ticks(reader)?,
            lag: read_ticks(reader)?,
            nearest: read_ticks(reader)?,
            delay: reader.varint()?,
            reaches: Seats(reader.varint()?),
            sent,
            slow: flags & 2 != 0,
            waiting: flags & 4 != 0,
        })
    }
}

fn put_ticks(out: &mut Vec<u8>, ticks: f64) {
    put_signed(out, (ticks * PARTS + 0.5_f64.copysign(ticks)) as i32);
}

fn read_ticks(reader: &mut Reader) -> Result<f64, Malformed> {
    Ok(f64::from(reader.signed()?) / PARTS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ordinary_packet_has_the_documented_bytes() {
        let packet = Packet {
            epoch: Epoch(2),
            played: Tick(300),
            piece: Some(0x00c0_ffee),
            clock: 300.25,
            ack: Tick(301),
            done: false,
            status: None,
            inputs: Some(Batch { first: Tick(299), count: 5, fresh: false, changes: &[] }),
        };
        let mut bytes = Vec::new();
        packet.write(&mut bytes);
        assert_eq!(bytes, [6, 2, 0xac, 2, 8, 2, 0xee, 0xff, 0xc0, 1, 5]);
        assert_eq!(Packet::read(&bytes), Ok(packet));
        assert!((0..bytes.len()).all(|cut| Packet::read(&bytes[..cut]).is_err()));
    }

    #[test]
    fn a_status_survives_the_trip() {
        let status = Status {
            transit: Some(-1.5),
            tail: 2.0625,
            lag: 9.0,
            nearest: 0.5,
            delay: 18,
            reaches: Seats(0x8001),
            sent: 255,
            stamp: Stamp([1, 2]),
            echo: Some(Stamp([3, 4])),
            slow: false,
            waiting: true,
        };
        let mut bytes = Vec::new();
        status.write(&mut bytes);
        assert_eq!(Status::read(&mut Reader(&bytes)), Ok(status));
    }
}
