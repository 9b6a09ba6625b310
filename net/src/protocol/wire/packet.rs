//! The datagram that a member sends to every other, each tick.

use instep_sim::{Digest, Seats, Tick};
use serde::{Deserialize, Serialize};

use super::{Malformed, Reader, Stamp, put_signed, put_varint};
use crate::protocol::membership::Epoch;

const STATUS: u8 = 1;
const INPUTS: u8 = 4;
const FRESH: u8 = 8;
const DONE: u8 = 16;

/// Fractions of a tick travel in sixteenths.
const PARTS: f64 = 16.0;
/// A share of full speed travels in so many parts.
const PACE_PARTS: f64 = 1024.0;

#[derive(Debug, PartialEq)]
pub struct Packet<'a> {
    pub epoch: Epoch,
    /// The sender's match clock, in ticks.
    pub clock: f64,
    /// It holds the receiver's inputs through this tick.
    pub ack: Tick,
    /// It needs nothing more from anyone.
    pub done: bool,
    pub status: Option<Status>,
    pub inputs: Option<Batch<&'a [u8]>>,
}

/// Consecutive entries of one stream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Batch<B = Vec<u8>> {
    pub first: Tick,
    pub count: u32,
    /// The changes start from no bytes, instead of from the entry before `first`.
    pub fresh: bool,
    pub changes: B,
}

impl<B> Batch<B> {
    /// The last tick that it covers, or the one before it if it is empty.
    pub fn last(&self) -> Tick {
        self.first + self.count - 1
    }
}

impl Batch {
    pub fn borrowed(&self) -> Batch<&[u8]> {
        Batch { first: self.first, count: self.count, fresh: self.fresh, changes: &self.changes }
    }
}

/// How the sender stands and what it has measured, ten times a second. Times are in ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Status {
    /// It holds everyone's inputs through this tick.
    pub complete: Tick,
    /// A tick that every member holds and the sender has played, with [`Packet::prefix`] of its
    /// chain there. `None` while it goes back or recovers from a desync.
    pub hash: Option<(Tick, u32)>,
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
    /// The share of full speed that its game can keep up with, if that is not all.
    pub pace: Option<f64>,
    /// How many ticks its inputs may wait for a packet to the receiver, because the link is narrow.
    pub wait: u32,
    /// It waits for somebody's input.
    pub waiting: bool,
    /// It has stopped its game to settle a desync.
    pub recovering: bool,
    /// Somebody has just connected to it, which may have filled its link for a moment.
    pub greeting: bool,
}

impl<'a> Packet<'a> {
    /// Three bytes of a chain. One that matches by chance is caught by the next.
    pub fn prefix(chain: Digest) -> u32 {
        chain.piece() & 0x00ff_ffff
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        let flag = |set: bool, bit: u8| if set { bit } else { 0 };
        out.push(
            flag(self.status.is_some(), STATUS)
                | flag(self.inputs.is_some(), INPUTS)
                | flag(self.inputs.as_ref().is_some_and(|batch| batch.fresh), FRESH)
                | flag(self.done, DONE),
        );
        put_varint(out, self.epoch.0);
        put_varint(out, self.ack.0);
        put_ticks(out, self.clock - f64::from(self.ack.0));
        if let Some(status) = &self.status {
            status.write(self.ack, out);
        }
        if let Some(batch) = &self.inputs {
            put_offset(out, self.ack, batch.first);
            put_varint(out, batch.count);
            out.extend_from_slice(batch.changes);
        }
    }

    pub fn read(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut reader = Reader(bytes);
        let [flags] = reader.array()?;
        let epoch = Epoch(reader.varint()?);
        let ack = Tick(reader.varint()?);
        let clock = f64::from(ack.0) + read_ticks(&mut reader)?;
        let status = (flags & STATUS != 0).then(|| Status::read(ack, &mut reader)).transpose()?;
        let inputs = if flags & INPUTS != 0 {
            let (first, count) = (read_offset(&mut reader, ack)?, reader.varint()?);
            Some(Batch { first, count, fresh: flags & FRESH != 0, changes: reader.0 })
        } else if reader.0.is_empty() {
            None
        } else {
            return Err(Malformed);
        };
        Ok(Self { epoch, clock, ack, done: flags & DONE != 0, status, inputs })
    }
}

impl Status {
    fn write(&self, base: Tick, out: &mut Vec<u8>) {
        let flags = [
            self.transit.is_some(),
            self.echo.is_some(),
            self.hash.is_some(),
            self.pace.is_some(),
            self.waiting,
            self.recovering,
            self.greeting,
            self.wait > 0,
        ];
        out.push(flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u8::from(flag)));
        out.push(self.sent);
        out.extend(self.stamp.0);
        out.extend(self.echo.unwrap_or_default().0);
        for ticks in [self.transit.unwrap_or(0.0), self.tail, self.lag, self.nearest] {
            put_ticks(out, ticks);
        }
        put_varint(out, self.delay);
        put_varint(out, self.reaches.0);
        put_offset(out, base, self.complete);
        if let Some((tick, prefix)) = self.hash {
            put_offset(out, base, tick);
            out.extend_from_slice(&prefix.to_le_bytes()[..3]);
        }
        if let Some(pace) = self.pace {
            put_varint(out, (pace * PACE_PARTS) as u16);
        }
        if self.wait > 0 {
            put_varint(out, self.wait);
        }
    }

    fn read(base: Tick, reader: &mut Reader) -> Result<Self, Malformed> {
        let [flags, sent] = reader.array()?;
        let has = |bit: u8| flags >> bit & 1 == 1;
        let hash = |reader: &mut Reader| {
            let (tick, [a, b, c]) = (read_offset(reader, base)?, reader.array()?);
            Ok((tick, u32::from_le_bytes([a, b, c, 0])))
        };
        let pace = |parts: u16| f64::from(parts).clamp(1.0, PACE_PARTS) / PACE_PARTS;
        Ok(Self {
            stamp: Stamp(reader.array()?),
            echo: Some(Stamp(reader.array()?)).filter(|_| has(1)),
            transit: Some(read_ticks(reader)?).filter(|_| has(0)),
            tail: read_ticks(reader)?,
            lag: read_ticks(reader)?,
            nearest: read_ticks(reader)?,
            delay: reader.varint()?,
            reaches: Seats(reader.varint()?),
            complete: read_offset(reader, base)?,
            hash: has(2).then(|| hash(reader)).transpose()?,
            pace: has(3).then(|| reader.varint()).transpose()?.map(pace),
            wait: if has(7) { reader.varint()? } else { 0 },
            sent,
            waiting: has(4),
            recovering: has(5),
            greeting: has(6),
        })
    }
}

fn put_offset(out: &mut Vec<u8>, base: Tick, tick: Tick) {
    put_signed(out, tick.0.wrapping_sub(base.0).cast_signed());
}

fn read_offset(reader: &mut Reader, base: Tick) -> Result<Tick, Malformed> {
    Ok(Tick(base.0.wrapping_add_signed(reader.signed()?)))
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
            clock: 300.25,
            ack: Tick(301),
            done: false,
            status: None,
            inputs: Some(Batch { first: Tick(299), count: 5, fresh: false, changes: &[] }),
        };
        let mut bytes = Vec::new();
        packet.write(&mut bytes);
        assert_eq!(bytes, [4, 2, 0xad, 2, 23, 3, 5]);
        assert_eq!(Packet::read(&bytes), Ok(packet));
        assert!((0..bytes.len()).all(|cut| Packet::read(&bytes[..cut]).is_err()));
    }

    #[test]
    fn a_status_survives_the_trip() {
        let status = Status {
            complete: Tick(98),
            hash: Some((Tick(80), 0x00c0_ffee)),
            transit: Some(-1.5),
            tail: 2.0625,
            lag: 9.0,
            nearest: 0.5,
            delay: 18,
            reaches: Seats(0x8001),
            sent: 255,
            stamp: Stamp([1, 2]),
            echo: Some(Stamp([3, 4])),
            pace: Some(0.75),
            wait: 3,
            waiting: true,
            recovering: false,
            greeting: true,
        };
        let mut bytes = Vec::new();
        status.write(Tick(100), &mut bytes);
        assert_eq!(Status::read(Tick(100), &mut Reader(&bytes)), Ok(status));
    }
}
