//! Packets between members: sending each the inputs that it lacks, and measuring the way to it.

use std::time::Duration;

use instep_sim::{Seat, Seats, Tick};

use super::clock::{Clock, Transit};
use super::gauge::Gauge;
use super::streams::{Streams, Track};
use super::throttle::Throttle;
use crate::protocol::connections::{Connections, Path};
use crate::protocol::membership::{Epoch, Member};
use crate::protocol::wire::{Batch, Message, Packet, Stamp, Status};
use crate::protocol::{MAX_DATAGRAM_BYTES, PeerStats, Time, Trouble};

const STATUS_EVERY: Duration = Duration::from_millis(98);
/// What a datagram holds of inputs, beside the longest header.
const INPUT_ROOM: usize = MAX_DATAGRAM_BYTES - 120;
/// Inputs on a stream are sent again when they go unacknowledged for this long.
const STREAM_PATIENCE: Duration = Duration::from_secs(3);
/// After this long without a packet, what a member has reported is stale.
const STALE: Duration = Duration::from_millis(500);
/// A longer round trip is an outage, or a freeze at either end.
const SLOWEST: Duration = Duration::from_secs(2);
/// How long having been waited for counts against a member's link.
const BLAME: Duration = Duration::from_secs(5);

/// What this member knows of one other.
pub struct Remote {
    pub id: Seat,
    pub member: Member,
    /// The newest epoch that it is known to know.
    pub epoch: Epoch,
    pub heard_at: Time,
    pub status: Status,
    pub done: bool,
    pub round_trip: Duration,
    status_came_at: Option<Time>,
    gauge: Gauge,
    throttle: Throttle,
    /// How many ticks an input may wait for a packet to it.
    wait: u32,
    wait_told: u32,
    path: Option<Path>,
    /// It holds this member's inputs through this tick.
    acked: Tick,
    /// Inputs through this tick have gone on a stream, which last showed progress at this time.
    streamed: (Tick, Time),
    packet_at: Time,
    status_at: Time,
    packets_sent: u8,
    waited_for_at: Option<Time>,
    counts: PeerStats,
}

impl Remote {
    /// Notes `packet`, which brought so many new `entries`.
    pub fn note(&mut self, now: Time, packet: &Packet, entries: u32, clock: &Clock, written: Tick) {
        (self.heard_at, self.epoch) = (now, self.epoch.max(packet.epoch));
        self.done |= packet.done;
        if packet.ack.min(written) > self.acked {
            (self.acked, self.streamed.1) = (packet.ack.min(written), now);
        }
        let wait = packet.status.map_or(0, |status| status.wait).max(self.status.wait);
        let is_newest = self.gauge.sample(clock.peek(now), packet.clock, entries, wait);
        let Some(status) = packet.status.filter(|_| is_newest) else { return };
        self.gauge.count_sent(status.sent);
        let sample = status.echo.map(|echo| echo.age(now));
        sample.into_iter().for_each(|sample| self.throttle.sample(now, sample, self.gauge.loss));
        self.wait = self.throttle.wait(clock.ticks_in(Duration::from_secs(1)));
        if self.throttle.congested_at() == Some(now) {
            // The queue will be drained, so its losses say nothing of the time after.
            self.gauge.excuse();
        }
        if let Some(sample) = sample.filter(|&age| age < SLOWEST) {
            let before = if self.round_trip.is_zero() { sample } else { self.round_trip };
            self.round_trip = (before * 3 + sample) / 4;
        }
        (self.status, self.status_came_at) = (status, Some(now));
    }

    pub fn count_received(&mut self, bytes: usize) {
        self.counts.bytes_received += bytes as u64;
    }

    /// Play waits for it, in a wait that `is_new` or goes on.
    pub fn count_stall(&mut self, now: Time, is_new: bool) {
        self.counts.stalls += u64::from(is_new);
        self.waited_for_at = Some(now);
    }

    /// Whether it has been heard just now.
    pub fn is_fresh(&self, now: Time) -> bool {
        now < self.heard_at + STALE
    }

    /// The measurements both ways, if they are there and fresh.
    pub fn transit(&self, now: Time) -> Option<Transit> {
        let (inbound, outbound) = self.gauge.transit.zip(self.status.transit)?;
        let transit = Transit {
            inbound,
            inbound_tail: self.gauge.tail,
            outbound,
            wait: self.wait,
            status: self.status,
        };
        self.is_fresh(now).then_some(transit)
    }

    pub fn trouble(&self, now: Time) -> Option<Trouble> {
        let waited_for = self.waited_for_at.is_some_and(|at| now < at + BLAME);
        match self.status {
            _ if !self.is_fresh(now) => Some(Trouble::Silent),
            Status { pace: Some(_), .. } => Some(Trouble::SlowMachine),
            Status { lag, .. } if lag > 0.0 => Some(Trouble::SlowLink),
            Status { waiting: true, .. } if waited_for => Some(Trouble::Waiting),
            _ => waited_for.then_some(Trouble::SlowLink),
        }
    }

    pub fn stats(&self, now: Time) -> PeerStats {
        PeerStats {
            seats: self.member.seats,
            round_trip: self.round_trip,
            loss: self.gauge.loss,
            delay: self.status.delay,
            forwarded: self.path.is_some_and(|path| path.beyond.is_some()),
            trouble: self.trouble(now),
            ..self.counts.clone()
        }
    }

    /// `status`, with what this member has measured of the way from it.
    fn status_for(&self, now: Time, status: Status) -> Status {
        Status {
            transit: self.gauge.transit,
            tail: self.gauge.tail,
            sent: self.packets_sent,
            wait: self.wait,
            stamp: Stamp::of(now),
            echo: self.status_came_at.map(|at| self.status.stamp.later_by(now - at)),
            ..status
        }
    }
}

/// What every packet of one round says.
pub struct Header {
    pub epoch: Epoch,
    /// A newcomer sends nothing until a packet has set its clock.
    pub clock: Option<f64>,
    pub done: bool,
    /// Every packet carries a status, and no link is throttled.
    pub urgent: bool,
    /// Every member holds the inputs through this tick.
    pub stable: Tick,
}

#[derive(Default)]
pub struct Exchange {
    remotes: Vec<Remote>,
    /// A member still in this epoch or an earlier one gets no input from this tick on.
    fences: Vec<(Epoch, Tick)>,
    sent_at: Time,
    scratch: Vec<u8>,
}

impl Exchange {
    pub fn add(&mut self, now: Time, member: &Member, clock: &Clock, connections: &Connections) {
        let link = connections.link_to(member.key());
        self.remotes.push(Remote {
            id: member.id(),
            member: member.clone(),
            epoch: member.since,
            heard_at: now,
            status: Status::default(),
            done: false,
            round_trip: link.and_then(|link| link.round_trip).unwrap_or_default(),
            status_came_at: None,
            gauge: Gauge::new(now),
            throttle: Throttle::new(
                now,
                clock.time_of(1.0).min(clock.heartbeat),
                link.and_then(|link| link.least_round_trip),
            ),
            wait: 0,
            wait_told: 0,
            path: None,
            acked: Tick::ZERO,
            streamed: (Tick::ZERO, now),
            packet_at: now,
            status_at: now,
            packets_sent: 0,
            waited_for_at: None,
            counts: PeerStats::default(),
        });
    }

    /// A new epoch has begun with these `members`.
    pub fn enter(&mut self, members: &[Member]) {
        self.remotes.retain_mut(|remote| {
            let member = members.iter().find(|member| member.id() == remote.id);
            member.inspect(|member| remote.member.plays_from = member.plays_from).is_some()
        });
    }

    /// Keeps the inputs from `tick` on from members that do not know how `epoch` was closed.
    pub fn fence(&mut self, epoch: Epoch, tick: Tick) {
        self.fences.push((epoch, tick));
    }

    pub fn remotes(&self) -> impl Iterator<Item = &Remote> + Clone {
        self.remotes.iter()
    }

    pub fn voters(&self) -> impl Iterator<Item = &Remote> + Clone {
        self.remotes().filter(|remote| remote.member.votes())
    }

    pub fn remotes_mut(&mut self, ids: Seats) -> impl Iterator<Item = &mut Remote> {
        self.remotes.iter_mut().filter(move |remote| ids.contains(remote.id))
    }

    pub fn longest_round_trip(&self) -> Duration {
        // The figure of a member that is no longer heard may be an outage's, and never recovers.
        let heard = self.remotes().filter(|remote| remote.is_fresh(self.sent_at));
        heard.map(|remote| remote.round_trip).max().unwrap_or_default().min(SLOWEST)
    }

    /// When the queues of all links were last seen to be long, as they are behind a narrow uplink.
    pub fn congested_at(&self) -> Option<Time> {
        let heard = self.remotes().filter(|remote| remote.transit(self.sent_at).is_some());
        heard.map(|remote| remote.throttle.congested_at()).min().flatten()
    }

    pub fn sent_at(&self) -> Time {
        self.sent_at
    }

    pub fn buffered(&self) -> usize {
        self.fences.len()
    }

    /// Forgets what the links have shown since a handshake may have filled their queues.
    pub fn excuse(&mut self, since: Time) {
        for remote in &mut self.remotes {
            remote.throttle.excuse(since);
            remote.gauge.excuse();
        }
    }

    /// The `clock` now runs faster by `factor`.
    pub fn rescale(&mut self, factor: f64, clock: &Clock) {
        for Remote { gauge, status, throttle, .. } in &mut self.remotes {
            gauge.rescale(factor);
            status.transit.iter_mut().chain([&mut status.tail]).for_each(|ticks| *ticks *= factor);
            throttle.tick = clock.time_of(1.0).min(clock.heartbeat).as_secs_f64();
        }
    }

    /// Lateness beyond `outage` ticks is not worth a delay, nor are the worst few `hiccups`.
    pub fn upkeep(&mut self, now: Time, outage: f64, hiccups: u8) {
        self.remotes.iter_mut().for_each(|remote| remote.gauge.upkeep(now, outage, hiccups));
        let oldest = self.remotes().map(|remote| remote.epoch).min();
        self.fences.retain(|&(epoch, _)| oldest.is_some_and(|oldest| oldest <= epoch));
    }

    /// Sends every member the inputs of the `own` track that it has not acknowledged.
    pub fn send(
        &mut self,
        now: Time,
        Header { epoch, clock, done, urgent, stable }: Header,
        status: impl Fn() -> Status,
        (own, streams): (Option<&Track>, &Streams),
        connections: &mut Connections,
    ) {
        self.sent_at = now;
        let Some(clock) = clock else { return };
        // Members that have acknowledged the same are sent the same.
        let (mut coded, mut made) = (None, None);
        for remote in &mut self.remotes {
            let path = connections.path_to(remote.id);
            if std::mem::replace(&mut remote.path, path) != path {
                // What was on its way by the old path may never arrive.
                remote.streamed.0 = Tick::ZERO;
            }
            let Some(path) = path.filter(|_| urgent || now >= remote.packet_at) else { continue };
            let mut inputs = own.map(|own| {
                let start = own.first.max(remote.member.hears_from);
                let first = remote.acked.max(remote.streamed.0).max(stable).next().max(start);
                let unknown = self.fences.iter().filter(|(epoch, _)| remote.epoch <= *epoch);
                let last = unknown.fold(own.stream.have(), |last, (_, fence)| last.min(*fence - 1));
                let fresh = first == start;
                if coded.replace((first, last, fresh)) != Some((first, last, fresh)) {
                    own.stream.batch(first, last, fresh, &mut self.scratch);
                }
                Batch { first, count: last.next().since(first), fresh, changes: &self.scratch[..] }
            });
            let is_streaming = remote.streamed.0 > remote.acked;
            if let Some(Batch { first, count, fresh, changes }) =
                inputs.take_if(|batch| batch.changes.len() > INPUT_ROOM)
            {
                let batch = Batch { first, count, fresh, changes: changes.to_vec() };
                remote.streamed =
                    (batch.last(), if is_streaming { remote.streamed.1 } else { now });
                connections.send(path, &Message::Inputs(epoch, batch));
            } else if is_streaming && now > remote.streamed.1 + STREAM_PATIENCE {
                remote.streamed.0 = Tick::ZERO;
            }
            let (inputs, has_status) = (
                inputs.filter(|batch| batch.count > 0),
                urgent || now >= remote.status_at || remote.wait > remote.wait_told,
            );
            if has_status {
                (remote.status_at, remote.wait_told) = (now + STATUS_EVERY, remote.wait);
            } else if inputs.is_none() {
                continue;
            }
            remote.packets_sent = remote.packets_sent.wrapping_add(1);
            // Without an answer there is no round trip to show that the link is full.
            let is_new = !remote.member.votes() && remote.status_came_at.is_none();
            let least = if is_new || !remote.is_fresh(now) { STATUS_EVERY } else { Duration::ZERO };
            remote.packet_at = now + remote.throttle.gap().max(least);
            let packet = Packet {
                epoch,
                clock,
                ack: streams.have(remote.id).unwrap_or(stable),
                done,
                status: has_status
                    .then(|| remote.status_for(now, *made.get_or_insert_with(&status))),
                inputs,
            };
            remote.counts.bytes_sent +=
                connections.send_packet(path, |out| packet.write(out)) as u64;
        }
    }
}
