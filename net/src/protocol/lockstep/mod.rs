//! A peer's part in a running match, from its admission until it leaves or is dropped.
//!
//! It writes the local inputs `delay` ticks ahead of the clock, exchanges them, and appends each
//! complete tick to the log. It goes on doing so while the game stands still.

mod agreement;
mod changes;
mod clock;
mod exchange;
mod gauge;
mod governor;
mod recovery;
mod streams;
mod supervisor;
mod throttle;
mod waits;

use std::time::Duration;

use instep_sim::{Seat, Seats, Tick};

use self::agreement::Agreement;
use self::clock::Clock;
use self::exchange::{Exchange, Header, Remote};
use self::governor::Governor;
use self::recovery::Recovery;
use self::streams::Streams;
pub use self::supervisor::Supervisor;
use self::waits::Waits;
use super::connections::Connections;
use super::controls::Controls;
use super::membership::{Epoch, Member, Roster};
use super::replica::Replica;
use super::wire::{Batch, Packet, Status};
use super::{Delay, Inputs, LeaveReason, Settings, Stats, Time, Timing, Trouble};

/// How long inputs go on being written for a game that stands still.
const HITCH: Duration = Duration::from_secs(4);
/// No input is written further past the agreed tick than this, or 1,024 ticks if that is more.
const UNAGREED: Duration = Duration::from_secs(20);
/// No honest member writes this far past another: it is more than a backlog and a delay.
const FAR_AHEAD: u32 = 512;
/// Lateness beyond this is an outage, which no input delay should try to cover.
const OUTAGE: Duration = Duration::from_millis(300);
/// A handshake may have begun this long before its link is known of.
const HANDSHAKE: Duration = Duration::from_millis(1500);
/// A join takes effect this long after it is proposed, plus a few round trips,
/// so that everyone knows of it before it could make them wait.
const NOTICE: Duration = Duration::from_millis(350);
/// A longer round trip is a passing queue, for which no join should be put off.
const FAR: Duration = Duration::from_millis(500);

/// How far a member is on its way out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leaving {
    /// It takes no more commands.
    Settling,
    /// It writes no more inputs either.
    Stopped,
}

pub struct Lockstep {
    /// This peer's own membership.
    pub me: Member,
    pub exchange: Exchange,
    pub agreement: Agreement,
    pub recovery: Recovery,
    pub waits: Waits,
    pub clock: Clock,
    /// It has nothing more to play or to fetch, and stays only for the others.
    pub done: bool,
    pub leaving: Option<Leaving>,
    streams: Streams,
    governor: Governor,
    hiccups: u8,
    epoch: Epoch,
    timing: Timing,
    /// The tick that was due when inputs were last taken.
    due_at_write: Tick,
    predicts: bool,
    /// A newcomer's clock is set by the first packet that it gets.
    clock_is_set: bool,
    /// This member has proposed something for this tick, and writes no input from there on.
    /// Nobody can play a tick without that input, so nobody plays it unaware.
    fence: Option<Tick>,
    /// Seats whose entries are malformed.
    malformed: Seats,
    deadline: Time,
}

impl Lockstep {
    /// Takes up the membership `me`, in the epoch of `roster`.
    pub fn new(
        now: Time,
        me: Member,
        roster: &Roster,
        settings: &Settings,
        connections: &Connections,
    ) -> Self {
        let rate = roster.timing.rate_after(me.hears_from - 1);
        let mut lockstep = Self {
            exchange: Exchange::default(),
            agreement: Agreement::default(),
            recovery: Recovery::default(),
            waits: Waits::default(),
            clock: Clock::new(now, me.hears_from - 1, rate, settings.delay, settings.rollback),
            done: false,
            leaving: None,
            streams: Streams::new(roster.seats, me.hears_from),
            governor: Governor::new(now, rate.unwrap_or(f64::MIN_POSITIVE)),
            epoch: roster.epoch,
            due_at_write: me.hears_from - 1,
            timing: roster.timing,
            hiccups: settings.hiccups,
            predicts: settings.rollback > 0 && rate.is_some(),
            clock_is_set: me.votes(),
            fence: None,
            malformed: Seats::NONE,
            deadline: now,
            me,
        };
        for member in &roster.members {
            member
                .plays_from
                .into_iter()
                .for_each(|first| lockstep.streams.add(member.seats, first));
            if member.id() != lockstep.me.id() {
                lockstep.exchange.add(now, member, &lockstep.clock, connections);
                lockstep.agreement.add(member);
            }
        }
        if let Some(farthest) = lockstep.exchange.remotes().map(|remote| remote.round_trip).max() {
            lockstep.clock.expect(now, farthest / 2);
        }
        lockstep
    }

    pub fn set_delay(&mut self, delay: Delay, rollback: u32) {
        self.clock.choose_delay(delay, rollback);
    }

    fn written(&self) -> Option<Tick> {
        self.streams.have(self.me.id())
    }

    fn unagreed_ticks(&self) -> u32 {
        (self.clock.ticks_in(UNAGREED) as u32).clamp(1024, 8192)
    }

    /// How far behind the stable tick an observer seems when it has caught up.
    pub fn slack(&self) -> u32 {
        if self.clock.is_running() {
            self.clock.ticks_in(Duration::from_secs(1)) as u32 + 2
        } else {
            1024
        }
    }

    /// The member named `id`, if what it sent in `epoch` is from and for the memberships of now.
    pub fn current(&mut self, id: Seat, epoch: Epoch) -> Option<&mut Remote> {
        let (since, is_ours) = (self.me.since, epoch.fork() == self.epoch.fork());
        self.exchange
            .remotes_mut(id.into())
            .find(|it| is_ours && epoch >= it.member.since.max(since))
    }

    /// Takes a packet of so many `bytes` from the member named `id`, or says why that must go.
    pub fn take_packet(
        &mut self,
        now: Time,
        id: Seat,
        (packet, bytes): (&Packet, usize),
        controls: &mut Controls,
    ) -> Result<(), LeaveReason> {
        let Some(remote) = self.current(id, packet.epoch) else { return Ok(()) };
        remote.count_received(bytes);
        let (votes, trip) = (remote.member.votes(), remote.round_trip / 2);
        // A newcomer holds nobody up, so the others' clocks have gone on while its own stood.
        let is_behind =
            || packet.clock > self.clock.peek(now) + self.clock.ticks_in(OUTAGE).max(1.0);
        if !self.clock_is_set || !self.me.votes() && votes && self.clock.is_running() && is_behind()
        {
            // No member plays far past the tick at which a newcomer's hashes begin to count.
            let furthest = self.me.hears_from + self.unagreed_ticks() + FAR_AHEAD;
            if !votes || packet.clock > f64::from(furthest.0) {
                return Ok(());
            }
            self.clock.set(now, packet.clock, trip);
            self.clock_is_set = true;
        }
        let inputs = packet.inputs.as_ref();
        let entries =
            inputs.map_or(Ok(0), |batch| self.take_inputs(id, packet.epoch, batch, controls))?;
        let written = self.written().unwrap_or_default();
        for remote in self.exchange.remotes_mut(id.into()) {
            remote.note(now, packet, entries, &self.clock, written);
        }
        if let Some(mut status) = packet.status {
            status.hash.take_if(|_| self.recovery.is_open());
            self.agreement.take(id, &status, packet.epoch == self.epoch, packet.done);
        }
        Ok(())
    }

    /// Takes inputs that the member named `id` sent in `epoch`. Gives how many were new.
    pub fn take_inputs(
        &mut self,
        id: Seat,
        epoch: Epoch,
        batch: &Batch<&[u8]>,
        controls: &mut Controls,
    ) -> Result<u32, LeaveReason> {
        let (written, unagreed) = (self.written(), self.unagreed_ticks());
        let Some(track) = self.streams.of_mut(id) else { return Ok(0) };
        // Nobody gets far past a voter's own inputs; a newcomer can only tell by the stream itself.
        let own = written.unwrap_or(track.stream.have() + unagreed);
        if batch.last() > own.max(track.first) + FAR_AHEAD {
            // In a later epoch this member may be out, and the others rightly far ahead.
            let is_guilty = written.is_some() && epoch <= self.epoch;
            return if is_guilty { Err(LeaveReason::FarAhead) } else { Ok(0) };
        } else if track.frozen {
            return Ok(0);
        }
        let entries = track.stream.take(batch).map_err(|_| LeaveReason::Nonsense)?;
        if let Some((_, [counter, ..])) = track.stream.entry(Tick::MAX).filter(|_| entries > 0) {
            controls.see_pause_counter(*counter, written.is_none());
        }
        Ok(entries)
    }

    /// Does what is due, and returns when to be called again.
    pub fn update(
        &mut self,
        now: Time,
        replica: &mut Replica,
        controls: &mut Controls,
        connections: &mut Connections,
    ) -> Time {
        if let Some(late) = now.checked_sub(self.deadline) {
            self.clock.note_timer(late);
        }
        let is_running = self.clock.is_running();
        self.clock.follow(if is_running { self.streams.complete() } else { replica.played() });
        self.clock.advance(now);
        self.keep_the_speed(now);
        let wrote = self.write(now, replica, controls);
        self.assemble(replica);
        let (stable, agreed, vouched) = (replica.stable(), replica.agreed(), replica.vouched());
        self.agreement.advance(replica, !self.recovery.is_open());
        if replica.stable() > stable {
            self.streams.prune(replica.stable());
        }
        if replica.agreed() > agreed {
            controls.settle(replica.agreed());
        }
        self.note_waiting(now, replica);
        let has_news = self.is_urgent(replica) && replica.vouched() != vouched;
        if wrote || has_news || now >= self.exchange.sent_at() + self.clock.heartbeat {
            self.send(now, replica, connections);
        }
        if is_running {
            self.clock.follow(self.streams.complete());
        }
        let heartbeat = self.exchange.sent_at() + self.clock.heartbeat;
        self.deadline = self.clock.next_tick_at().map_or(heartbeat, |tick| tick.min(heartbeat));
        self.deadline
    }

    /// Changes the speed once the clock has passed the tick for that.
    fn keep_the_speed(&mut self, now: Time) {
        let rate = self
            .timing
            .change
            .and_then(|_| self.timing.rate_after(Tick(self.clock.reading() as u32)));
        if let Some((rate, factor)) = rate.and_then(|rate| Some((rate, self.clock.set_rate(rate)?)))
        {
            self.exchange.rescale(factor, &self.clock);
            self.governor = Governor::new(now, rate);
        }
    }

    /// Whether a packet may let it go on at once. Otherwise what one brings can wait for the next tick.
    pub fn awaits_packets(&self, replica: &Replica) -> bool {
        !self.clock.is_running()
            || self.clock.stands()
            || replica.is_over()
            || !self.predicts && self.clock.due() > replica.complete()
    }

    fn is_urgent(&self, replica: &Replica) -> bool {
        !self.clock.is_running()
            || replica.is_over() && replica.played() >= replica.stable() && !self.done
    }

    /// Appends what is complete to the log.
    pub fn assemble(&mut self, replica: &mut Replica) {
        if let Some(log) = replica.log_mut() {
            self.malformed |= self.streams.assemble(log);
        }
    }

    /// The members whose entries have been malformed.
    pub fn take_malformed(&mut self) -> Seats {
        std::mem::take(&mut self.malformed)
    }

    /// Takes local inputs until they are `delay` ticks ahead of the clock.
    fn write(&mut self, now: Time, replica: &Replica, controls: &mut Controls) -> bool {
        let hitch = self.clock.ticks_in(HITCH) as u32 + 2;
        let target =
            (self.clock.due().min(replica.played() + hitch) + self.clock.delay)
                .min(replica.agreed() + self.unagreed_ticks())
                .min(self.fence.map_or(self.timing.last_tick(), |fence| {
                    self.timing.last_tick().min(fence - 1)
                }));
        let Some(own) = self.streams.of_mut(self.me.id()) else { return false };
        let (have, due) = (own.stream.have(), self.clock.due());
        let passed = due.since(std::mem::replace(&mut self.due_at_write, due));
        // Entries of one instant hold the same buttons, so a delay that jumps would stretch a press.
        let is_under_way = self.clock.is_running() && have >= own.first;
        let target =
            if is_under_way { target.min((have + 2 * passed).max(due.next())) } else { target };
        if have >= target
            || own.frozen
            || self.leaving == Some(Leaving::Stopped)
            || replica.is_over()
        {
            return false;
        }
        while own.stream.have() < target {
            let tick = own.stream.have().next();
            own.stream.push(controls.entry(tick, self.leaving.is_none()));
            self.waits.wrote(now, tick);
        }
        true
    }

    fn note_waiting(&mut self, now: Time, replica: &Replica) {
        let (complete, due, is_running) =
            (self.streams.complete(), self.clock.due(), self.clock.is_running());
        let playable = if is_running { complete.min(due) } else { complete };
        self.waits.count(now, playable, self.clock.delay);
        let agreed = replica.agreed();
        let is_stuck =
            if self.predicts { self.clock.stands() } else { due > complete || !is_running };
        let awaits_hashes = replica.is_over() || complete >= agreed + self.unagreed_ticks();
        let (awaited, progress) = match awaits_hashes {
            _ if !self.me.votes() || self.done => (Seats::NONE, playable),
            true if agreed < replica.played() => (self.agreement.behind(agreed), agreed),
            false if is_stuck => (self.streams.missing(complete.next()) - self.me.seats, playable),
            _ => (Seats::NONE, playable),
        };
        let is_new = self.waits.wait(now, awaited, progress);
        if is_running && !awaits_hashes && !awaited.is_empty() {
            self.waits.note_late(if self.predicts { complete.next() } else { due });
            self.exchange.remotes_mut(awaited).for_each(|remote| remote.count_stall(now, is_new));
        }
    }

    pub fn send(&mut self, now: Time, replica: &Replica, connections: &mut Connections) {
        let header = Header {
            epoch: self.epoch,
            clock: self.clock_is_set.then(|| self.clock.reading()),
            done: self.done,
            urgent: self.is_urgent(replica),
            stable: replica.stable(),
        };
        let (reaches, greeting) = (connections.reached(), connections.is_greeting());
        let recovering = self.recovery.is_under_way(replica);
        let status = || Status {
            complete: self.streams.complete(),
            hash: (replica.vouched().filter(|_| !self.recovery.is_open()))
                .and_then(|tick| Some((tick, Packet::prefix(replica.chain_at(tick)?)))),
            lag: self.clock.wanted_lag,
            nearest: self.clock.nearest,
            delay: self.clock.delay,
            reaches,
            greeting,
            pace: self.governor.limit(),
            waiting: self.waits.since().is_some(),
            recovering,
            ..Status::default()
        };
        let streams = (self.streams.of(self.me.id()), &self.streams);
        self.exchange.send(now, header, status, streams, connections);
    }

    /// Steers the clock and the delay, twenty times a second.
    pub fn upkeep(&mut self, now: Time, replica: &Replica, connections: &Connections) {
        self.exchange.upkeep(now, self.clock.ticks_in(OUTAGE).max(2.0), self.hiccups);
        if self.me.votes() && self.clock.is_running() {
            let playable = replica.complete().min(self.clock.due()).min(self.recovery.limit());
            self.governor.observe(now, replica.played(), playable);
        }
        let speed = self.slowest(now).map_or(1.0, |(_, speed)| speed);
        self.clock.tune(
            now,
            speed,
            self.exchange.voters().filter_map(|remote| remote.transit(now)),
        );
        // A handshake takes a narrow link for a moment. A short stall is better than a longer delay.
        let is_greeting = |remote: &Remote| remote.status.greeting && remote.is_fresh(now);
        if connections.is_greeting() || self.exchange.remotes().any(is_greeting) {
            self.exchange.excuse(now.saturating_sub(HANDSHAKE));
            self.clock.excuse(now, now.saturating_sub(HANDSHAKE));
        }
    }

    /// The seats of the slowest machine that cannot keep up, and the share of full speed that it can.
    fn slowest(&self, now: Time) -> Option<(Seats, f64)> {
        let heard = self.exchange.voters().filter(|remote| remote.is_fresh(now));
        let others = heard.filter_map(|remote| Some((remote.member.seats, remote.status.pace?)));
        let own = self.governor.limit().map(|speed| (self.me.seats, speed));
        others.chain(own).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Where the clock is at `now`, in ticks, if it runs.
    pub fn position(&self, now: Time) -> Option<f64> {
        (self.clock.is_running() && self.clock_is_set).then(|| self.clock.position_at(now))
    }

    /// The last ticks that the game may play and may predict when the clock is at `position`.
    pub fn playable(&self, position: Option<f64>, replica: &Replica) -> (Tick, Tick) {
        let limit = self.recovery.limit().min(self.timing.last_tick());
        let due = position.map_or(Tick::MAX, |it| Tick(it as u32).max(self.me.hears_from - 1));
        let playable = replica.complete().min(due).min(limit);
        let guessable =
            self.predicts.then(|| self.written()).flatten().map(|own| own.min(due).min(limit));
        (playable, guessable.unwrap_or(playable).max(playable))
    }

    /// Makes `inputs` what is known so far of an incomplete `tick`.
    pub fn guess(&self, tick: Tick, inputs: &mut Inputs) {
        self.streams.fill(tick, inputs);
    }

    pub fn stats(&self, now: Time) -> Stats {
        let awaited =
            self.exchange.remotes().filter(|remote| self.waits.awaited.contains(remote.id));
        let culprit = awaited
            .map(|remote| (remote.member.seats, remote.trouble(now).unwrap_or(Trouble::SlowLink)))
            .min_by_key(|&(_, trouble)| (trouble != Trouble::Silent, trouble == Trouble::Waiting));
        let counts = self.waits.stats();
        Stats {
            delay: self.clock.delay,
            lag: self.clock.lag,
            waiting_for: culprit,
            slowed_by: self.slowest(now),
            peers: self.exchange.remotes().map(|remote| remote.stats(now)).collect(),
            buffered: counts.buffered + self.streams.buffered() + self.exchange.buffered(),
            ..counts
        }
    }
}
