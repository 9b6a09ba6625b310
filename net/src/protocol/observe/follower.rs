//! The observer's side.

use std::collections::VecDeque;
use std::time::Duration;

use instep_sim::Tick;
use instep_sim::simulation::RawCheckpoint;

use super::WINDOW;
use crate::protocol::connections::Connections;
use crate::protocol::replica::Replica;
use crate::protocol::tasks::{Move, Task};
use crate::protocol::wire::{Ask, Batch, Branch, Malformed, Request, Serial};
use crate::protocol::{LinkId, Refusal, Time};

const ASK_AGAIN: Duration = Duration::from_millis(200);
/// After a desync the same snapshot could lead to it again, so the source gets time to take another.
const NEWER_SNAPSHOT: Duration = Duration::from_secs(1);
const REPORT_EVERY: Duration = Duration::from_millis(450);
const SPECTATOR_REPORT_EVERY: Duration = Duration::from_secs(2);
/// How far a spectator stays behind its source, to play smoothly what comes in batches.
const CUSHION_SECONDS: f64 = 0.4;

/// The player that this peer has asked.
struct Source {
    link: LinkId,
    asked_at: Time,
    /// The history that it serves, once it does.
    serves: Option<Branch>,
    /// A snapshot that has overtaken the word of that.
    snapshot: Option<RawCheckpoint>,
    /// The state is the one that its frames follow from.
    in_step: bool,
    /// What it was last told of the progress, and when.
    reported: Option<(Tick, Tick, Time)>,
    /// The first tick at which the states were found to differ, and whether it has been looked into.
    diverged: Option<(Tick, bool)>,
}

#[derive(Default)]
pub struct Follower {
    source: Option<Source>,
    serial: Serial,
    last_asked: Option<LinkId>,
    ask_at: Time,
    /// The source's hashes at ticks that have yet to be played.
    checks: VecDeque<(Tick, u32)>,
    /// Its state has differed from the players'.
    pub needs_snapshot: bool,
    pub desyncs: u8,
    /// When a source last served it.
    pub served_at: Time,
    /// Why a source last sent it elsewhere, and since when that has been so.
    pub turned_away: Option<(Refusal, Time)>,
    /// Where a spectator's picture is, in ticks, and when it was there.
    position: (f64, Time),
}

impl Follower {
    pub fn source(&self) -> Option<LinkId> {
        self.source.as_ref().map(|source| source.link)
    }

    pub fn serial(&self) -> Serial {
        self.serial
    }

    pub fn is_served(&self) -> bool {
        self.source.as_ref().is_some_and(|source| source.serves.is_some())
    }

    /// Whether an answer on `link` is to the request that stands.
    pub fn is_current(&self, link: LinkId, serial: Serial) -> bool {
        self.source() == Some(link) && serial == self.serial
    }

    pub fn buffered(&self) -> usize {
        self.checks.len()
    }

    /// Forgets the source and all that it has said.
    pub fn start_over(&mut self, now: Time, replica: &mut Replica) {
        self.give_up(now, replica);
        self.checks.clear();
    }

    /// Forgets the source. Its hashes still count, since the last of them may be the match's end.
    pub fn give_up(&mut self, now: Time, replica: &mut Replica) {
        let Some(source) = self.source.take() else { return };
        self.ask_at = now + ASK_AGAIN;
        if let Some((tick, is_reported)) = source.diverged {
            self.checks.clear();
            if !is_reported {
                replica.assign(Task::Compare(self.serial, tick, None));
            }
            (self.needs_snapshot, self.desyncs) = (true, self.desyncs.saturating_add(1));
            self.ask_at = now + NEWER_SNAPSHOT;
            replica.make(Move::Rewind(replica.agreed()));
        }
    }

    /// Lets the source go, now that the frames come from the members' inputs.
    pub fn release(&mut self, connections: &mut Connections) {
        self.last_asked
            .take()
            .into_iter()
            .for_each(|link| connections.send(link, &Request::Enough.into()));
        (self.source, self.ask_at) = (None, Time::ZERO);
        self.checks.clear();
    }

    /// Keeps a source that is heard within `silence`. `ask` says what to ask a new one.
    pub fn upkeep(
        &mut self,
        now: Time,
        silence: Duration,
        ask: Ask,
        replica: &mut Replica,
        connections: &mut Connections,
    ) {
        if let Some(source) = &self.source {
            match connections.link(source.link).filter(|link| now < link.heard_at + silence) {
                Some(_) if source.serves.is_some() || now > source.asked_at + silence => {
                    self.served_at = now
                }
                Some(_) => {}
                None => self.give_up(now, replica),
            }
        } else if now >= self.ask_at
            && replica.is_settled()
            && let Some(link) = connections.next_player(self.last_asked)
        {
            if let Some(before) = self.last_asked.replace(link).filter(|&before| before != link) {
                connections.send(before, &Request::Enough.into());
            }
            self.serial.0 = self.serial.0.wrapping_add(1);
            let agreed =
                Some(replica.agreed()).filter(|_| replica.has_state() && !self.needs_snapshot);
            let at = agreed.and_then(|tick| Some((tick, replica.chain_at(tick)?)));
            let (serves, in_step) = (None, false);
            self.source = Some(Source {
                link,
                asked_at: now,
                serves,
                snapshot: None,
                in_step,
                reported: None,
                diverged: None,
            });
            connections.send(link, &Request::Ask(Ask { serial: self.serial, at, ..ask }).into());
        }
    }

    /// Leaves a source that serves another history than `branch`, and may not know that it is void.
    pub fn keep_to(&mut self, now: Time, branch: Branch, replica: &mut Replica) {
        if self.source.as_ref().and_then(|source| source.serves).is_some_and(|it| it != branch) {
            self.start_over(now, replica);
        }
    }

    pub fn serve(&mut self, now: Time, branch: Branch) {
        self.source.iter_mut().for_each(|source| source.serves = Some(branch));
        self.served_at = now;
        self.turned_away.take_if(|(why, _)| *why == Refusal::Crowded);
    }

    pub fn receive_snapshot(&mut self, snapshot: RawCheckpoint) {
        if let Some(source) = self.source.as_mut().filter(|it| it.diverged.is_none()) {
            source.snapshot = Some(snapshot);
        }
    }

    /// Loads the snapshot that has come, once it is known which history that is of. Gives its tick.
    pub fn load_snapshot(&mut self, replica: &mut Replica) -> Option<Tick> {
        let source = self.source.as_mut().filter(|source| source.serves.is_some())?;
        let snapshot = source.snapshot.take()?;
        (source.in_step, source.reported, self.needs_snapshot) = (true, None, false);
        self.checks.clear();
        let tick = snapshot.at.tick;
        replica.make(Move::Load(snapshot));
        Some(tick)
    }

    /// Takes stable `frames` as far as the tick `last`, and the source's hash at one tick.
    pub fn take_frames(
        &mut self,
        frames: &Batch,
        last: Tick,
        check: (Tick, u32),
        replica: &mut Replica,
    ) -> Result<(), Malformed> {
        let (played, agreed) = (replica.played(), replica.agreed());
        let source = self.source.as_mut().filter(|source| source.diverged.is_none());
        let Some((source, log)) = source.zip(replica.log_mut()) else { return Ok(()) };
        source.in_step = true;
        if log.have() < last {
            if frames.first > log.have().next() || frames.last() > played.max(log.have()) + WINDOW {
                return Err(Malformed);
            }
            log.take(&frames.borrowed())?;
            log.truncate(last);
        }
        replica.stabilise(frames.last().min(last));
        if check.0 > self.checks.back().map_or(agreed, |(tick, _)| *tick)
            && check.0 <= frames.last()
        {
            self.checks.push_back(check);
        }
        Ok(())
    }

    /// Compares the hashes that are there, and tells the source how far this peer has come.
    pub fn check(
        &mut self,
        now: Time,
        is_joiner: bool,
        replica: &mut Replica,
        connections: &mut Connections,
    ) {
        let matches = |&mut (tick, prefix): &mut (Tick, u32), replica: &Replica| {
            replica.is_settled() && replica.chain_at(tick).is_some_and(|it| it.piece() == prefix)
        };
        while let Some((tick, _)) = self.checks.pop_front_if(|check| matches(check, replica)) {
            replica.agree(tick);
        }
        let is_ready = |source: &&mut Source| source.in_step && source.diverged.is_none();
        let Some(source) = self.source.as_mut().filter(is_ready).filter(|_| replica.is_settled())
        else {
            return;
        };
        let played = replica.played();
        // The source's match goes on, so one that is over here has gone another way.
        if let Some((tick, _)) =
            self.checks.pop_front_if(|(tick, _)| *tick <= played || replica.is_over())
        {
            let (first, mut prefixes) = replica.prefixes(replica.agreed().next(), tick);
            prefixes.truncate(WINDOW as usize);
            source.diverged = Some((tick.min(played), false));
            return connections
                .send(source.link, &Request::Diverged(self.serial, first, prefixes).into());
        }
        let agreed = replica.agreed();
        let is_due = source.reported.is_none_or(|(was_played, was_agreed, at)| {
            let is_idle = is_joiner && played == replica.complete();
            let has_moved = (played, agreed) != (was_played, was_agreed);
            played.since(was_played) >= WINDOW / 8
                || has_moved
                    && (is_idle
                        || now
                            >= at + if is_joiner { REPORT_EVERY } else { SPECTATOR_REPORT_EVERY })
        });
        if is_due {
            source.reported = Some((played, agreed, now));
            connections.send(source.link, &Request::Progress(self.serial, played, agreed).into());
        }
    }

    /// The source has answered a desync with its `state`.
    pub fn take_state(&mut self, state: Option<RawCheckpoint>, replica: &mut Replica) {
        if let Some((tick, is_reported @ false)) =
            self.source.as_mut().and_then(|it| it.diverged.as_mut())
        {
            *is_reported = true;
            replica.assign(Task::Compare(self.serial, *tick, state));
        }
    }

    /// The playing side has reported the desync, and given its own `state` for the source.
    pub fn compared(
        &mut self,
        now: Time,
        serial: Serial,
        state: Option<RawCheckpoint>,
        replica: &mut Replica,
        connections: &mut Connections,
    ) {
        if let Some(link) = self.source().filter(|_| serial == self.serial) {
            state
                .into_iter()
                .for_each(|state| connections.send(link, &Request::State(serial, state).into()));
            self.give_up(now, replica);
        }
    }

    /// Whether its game must stand still, so that its state can be compared.
    pub fn has_diverged(&self) -> bool {
        self.needs_snapshot || self.source.as_ref().is_some_and(|source| source.diverged.is_some())
    }

    /// Where a spectator's picture should be at `now`, in ticks, when the frames go through `last`.
    pub fn position(&self, now: Time, rate: f64, last: Tick) -> f64 {
        let ((position, at), last) = (self.position, f64::from(last.0));
        let cushion = CUSHION_SECONDS * rate + 1.0;
        // A little faster or slower, to keep the cushion.
        let pace = 1.0 + ((last - position - cushion) / (2.0 * rate).max(8.0)).clamp(-0.5, 0.5);
        let position = (position + now.saturating_sub(at).as_secs_f64() * rate * pace).min(last);
        if last - position > 3.0 * cushion { last - cushion } else { position }
    }

    /// Moves a spectator's picture on, and says when its next tick is due.
    pub fn advance(&mut self, now: Time, rate: f64, last: Tick) -> Option<Time> {
        let position = self.position(now, rate, last);
        self.position = (position, now);
        let wait = Duration::from_secs_f64(((1.0 - position.fract()) / rate).min(3600.0));
        (position < f64::from(last.0)).then(|| now + wait.max(Duration::from_millis(1)))
    }
}
