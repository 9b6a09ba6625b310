//! Packets between members: inputs, acknowledgements, clocks and hashes.

use std::time::Duration;

use instep_sim::{Game, Seat, Tick};

use super::{Member, UNAGREED};
use crate::protocol::context::Context;
use crate::protocol::roster::Epoch;
use crate::protocol::timeline::Timeline;
use crate::protocol::wire::{Batch, Envelope, Malformed, Message, Packet, Stamp, Status};
use crate::protocol::{LeaveReason, LinkId, MAX_DATAGRAM_BYTES, Time};

const STATUS_EVERY: Duration = Duration::from_millis(100);
/// What a datagram holds of inputs, beside the longest header.
const INPUT_ROOM: usize = MAX_DATAGRAM_BYTES - 100;
/// Inputs on a stream are sent again when they go unacknowledged for this long.
const STREAM_PATIENCE: Duration = Duration::from_secs(3);
/// No honest member writes this far past another: it is more than a backlog and a delay.
const FAR_AHEAD: u32 = 512;

impl<G: Game> Member<G> {
    /// The member at the other end of `link`.
    pub fn sender(&self, link: LinkId) -> Option<Seat> {
        let remote = self.remotes.iter().find(|remote| remote.link == Some(link))?;
        (!remote.is_outlaw()).then_some(remote.id)
    }

    /// The direct link to the member named `id`.
    pub fn link_to(&self, id: Seat) -> Option<LinkId> {
        self.remote(id)?.link
    }

    /// The index of the member named `id`, if what it sent in `epoch` is from and for the tenures of now.
    pub(super) fn current(&self, id: Seat, epoch: Epoch) -> Option<usize> {
        self.remotes.iter().position(|remote| {
            remote.id == id
                && epoch.fork() == self.roster.epoch.fork()
                && epoch >= remote.tenure.since.max(self.tenure.since)
                && !remote.is_outlaw()
        })
    }

    pub fn packet(
        &mut self,
        from: Seat,
        bytes: &[u8],
        timeline: &mut Timeline<G>,
        now: Time,
    ) -> Result<(), Malformed> {
        let packet = Packet::read(bytes)?;
        let Some(index) = self.current(from, packet.epoch) else { return Ok(()) };
        if !self.clock_is_set && self.remotes[index].tenure.votes() {
            // No member plays far past the tick at which a newcomer's hashes begin to count.
            if packet.clock > f64::from((self.tenure.hears_from + UNAGREED + FAR_AHEAD).0) {
                return Ok(());
            }
            self.clock.set(now, packet.clock, self.remotes[index].round_trip / 2);
            self.clock_is_set = true;
        }
        let entries =
            packet.inputs.as_ref().map_or(Ok(0), |batch| self.take_inputs(index, batch))?;
        let written = self.streams.of(self.id).map_or(Tick::ZERO, |own| own.have);
        let remote = &mut self.remotes[index];
        remote.heard_at = now;
        remote.entry = None;
        remote.bytes_received += bytes.len() as u64;
        remote.epoch = remote.epoch.max(packet.epoch);
        remote.done |= packet.done;
        if packet.ack.min(written) > remote.acked {
            (remote.acked, remote.streamed.1) = (packet.ack.min(written), now);
        }
        if self.clock_is_set && remote.gauge.sample(self.clock.peek(now), packet.clock, entries) {
            remote.recovering = packet.piece.is_none();
            if let Some(status) = packet.status {
                remote.take_status(status, now);
            }
        }
        let Some(piece) = packet.piece.filter(|_| self.recovery.is_none()) else { return Ok(()) };
        let here = (timeline.tick(), Packet::piece_of(timeline.at().chain));
        if packet.done
            && remote.tenure.votes()
            && timeline.is_over()
            && (packet.played, piece) == here
        {
            // It has seen everyone agree on the end.
            timeline.agree(here.0, Tick::ZERO);
        }
        // Chains of different epochs may rightly differ, until a member has gone back.
        if packet.epoch == self.roster.epoch && packet.played > remote.matched {
            if packet.played > timeline.tick() {
                remote.unchecked.get_or_insert((packet.played, piece));
            } else {
                remote.compare(packet.played, piece, timeline);
            }
        }
        Ok(())
    }

    /// Returns how many of the entries were new.
    pub(super) fn take_inputs(
        &mut self,
        index: usize,
        batch: &Batch<&[u8]>,
    ) -> Result<u32, Malformed> {
        let remote = &mut self.remotes[index];
        let written = self.streams.of(self.id).map(|own| own.have);
        let Some(stream) = self.streams.of_mut(remote.id) else { return Ok(0) };
        // Nobody gets far past a voter's own inputs; a newcomer can only tell by the stream itself.
        if batch.last()
            > written.unwrap_or(stream.have + 4 * FAR_AHEAD).max(stream.first) + FAR_AHEAD
        {
            // In a later epoch this member may be out, and the others rightly far ahead.
            if written.is_some()
                && remote.epoch <= self.roster.epoch
                && self.cut_off_since.is_none()
            {
                remote.charge = Some(LeaveReason::FarAhead);
            }
            return Ok(0);
        }
        if stream.frozen { Ok(0) } else { stream.take(batch) }
    }

    /// When a packet must go out even though there is no new input.
    pub(super) fn heartbeat_at(&self) -> Time {
        self.sent_at + self.clock.heartbeat
    }

    /// Sends every member the inputs that it has not acknowledged.
    pub fn send_packets(&mut self, timeline: &Timeline<G>, cx: &mut Context<G>) {
        self.sent_at = cx.now;
        if !self.clock_is_set {
            return;
        }
        let status = (cx.now >= self.status_at).then(|| self.status());
        if status.is_some() {
            self.status_at = cx.now + STATUS_EVERY - Duration::from_millis(2);
        }
        let (epoch, played) = (self.roster.epoch, timeline.tick());
        let piece = self.recovery.is_none().then(|| Packet::piece_of(timeline.at().chain));
        let own = self.streams.of(self.id);
        // Members that have acknowledged the same are sent the same.
        let mut coded = None;
        for remote in &mut self.remotes {
            let Some((link, envelope)) = remote.route else { continue };
            let mut inputs = own.map(|own| {
                let start = own.first.max(remote.tenure.hears_from);
                let first =
                    remote.acked.max(remote.streamed.0).max(timeline.agreed()).next().max(start);
                let unknown = self.fences.iter().filter(|(epoch, _)| remote.epoch <= *epoch);
                let last = unknown.fold(own.have, |last, (_, fence)| last.min(*fence - 1));
                let fresh = first == start;
                if coded.replace((first, last, fresh)) != Some((first, last, fresh)) {
                    own.batch(first, last, fresh, &mut self.scratch);
                }
                Batch { first, count: last.next().since(first), fresh, changes: &self.scratch[..] }
            });
            if let Some(Batch { first, count, fresh, changes }) =
                inputs.take_if(|batch| batch.changes.len() > INPUT_ROOM)
            {
                let batch = Batch { first, count, fresh, changes: changes.to_vec() };
                let waiting_since =
                    if remote.streamed.0 > remote.acked { remote.streamed.1 } else { cx.now };
                remote.streamed = (batch.last(), waiting_since);
                remote.send::<G>(&Message::Inputs(epoch, batch), &mut cx.board);
            } else if remote.streamed.0 > remote.acked
                && cx.now > remote.streamed.1 + STREAM_PATIENCE
            {
                remote.streamed.0 = Tick::ZERO;
            }
            remote.packets_sent = remote.packets_sent.wrapping_add(1);
            let packet = Packet {
                epoch,
                played,
                piece,
                clock: self.clock.reading(),
                ack: self.streams.of(remote.id).map_or(played, |theirs| theirs.have),
                done: self.done,
                status: status.map(|status| Status {
                    transit: remote.gauge.transit,
                    tail: remote.gauge.tail,
                    sent: remote.packets_sent,
                    stamp: Stamp::of(cx.now),
                    echo: remote.status_at.map(|at| remote.status.stamp.later_by(cx.now - at)),
                    ..status
                }),
                inputs: inputs.filter(|batch| batch.count > 0),
            };
            remote.bytes_sent += cx.board.send_datagram(link, |out| {
                if envelope != Envelope::Direct {
                    out.push(envelope.byte());
                }
                packet.write(out);
            }) as u64;
        }
    }

    fn status(&self) -> Status {
        Status {
            lag: self.clock.wanted_lag,
            nearest: self.clock.nearest,
            delay: self.clock.delay,
            reaches: self.reached,
            slow: self.tardiness > self.clock.time_of(1.0).as_secs_f64().max(0.01),
            waiting: self.waiting_since.is_some(),
            ..Status::default()
        }
    }
}

impl super::Remote {
    /// Checks a piece of its chain against a tick that has been played here.
    pub(super) fn compare<G: Game>(&mut self, tick: Tick, piece: u32, timeline: &Timeline<G>) {
        match timeline.chain_at(tick).map(Packet::piece_of) {
            Some(own) if own == piece && self.mismatch.is_none() => {
                self.matched = self.matched.max(tick)
            }
            Some(_) => _ = self.mismatch.get_or_insert(tick),
            None => {}
        }
    }
}
