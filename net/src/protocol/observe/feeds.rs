//! The source's side.

use std::time::Duration;

use instep_sim::simulation::RawCheckpoint;
use instep_sim::{Tick, limits};

use super::WINDOW;
use crate::protocol::connections::Connections;
use crate::protocol::lobby::Applicant;
use crate::protocol::membership::{Lock, Roster};
use crate::protocol::replica::Replica;
use crate::protocol::tasks::{Observer, Task};
use crate::protocol::wire::{Ask, Message, Reply, Request};
use crate::protocol::{DESYNCS, LinkId, Refusal, Secret, Time};

/// A spectator gets its frames in few, full messages.
const SPECTATOR_PERIOD: Duration = Duration::from_millis(320);
/// A packet for each tick would be nearly all headers, and could fill a joiner's line.
const JOINER_PERIOD: Duration = Duration::from_millis(45);
/// Frames share their stream with votes, so one message holds about this much at most.
const BATCH_BYTES: usize = 64 << 10;
/// A joiner that has missed more than this gets a snapshot, if that is smaller.
const CATCH_UP_BYTES: usize = 4 << 10;
/// Frames kept for an observer that has fallen behind. Further back, it gets another snapshot.
const KEPT: u32 = 4096;
/// A joiner that is behind must gain on the match in one of two such spells.
const PROBATION: Duration = Duration::from_secs(4);
/// A source whose links were congested this recently takes no spectator.
const CONGESTION: Duration = Duration::from_secs(3);
/// Between two spectators that are sent elsewhere, so that the first can show its effect.
const SHED_EVERY: Duration = Duration::from_millis(400);
/// After a recovery a source has no agreed state, and agreement may wait for this very observer.
const NO_SNAPSHOT: Duration = Duration::from_secs(1);

enum Stage {
    /// Its snapshot waits until it has the opening, so that a link never holds both at once.
    Opening,
    WantsSnapshot,
    Exporting,
    Streaming,
    /// Its state differs. This peer's own at the first bad tick, once that has been sent.
    Comparing(Option<RawCheckpoint>),
}

struct Feed {
    observer: Observer,
    applicant: Applicant,
    /// It holds a ticket that may be public.
    is_watch_only: bool,
    pass: Option<Secret>,
    stage: Stage,
    /// The tick that it holds, and could go on from if a snapshot is no shorter way.
    held: Option<Tick>,
    /// The last frame sent, and the tick of the last hash.
    sent: (Tick, Tick),
    sent_at: Time,
    /// How far it has played; `None` until it has the snapshot.
    played: Option<Tick>,
    /// The last hash that it has matched, and whether it has played any tick to get there.
    checked: (Tick, bool),
    probation: Option<Probation>,
    since: Time,
}

/// How a joiner that is behind stood when it was last judged.
#[derive(Clone, Copy)]
struct Probation {
    since: Time,
    played: Tick,
    behind: u32,
    /// It had played, and yet had lost ground. Once may be an outage.
    warned: bool,
}

#[derive(Default)]
pub struct Feeds {
    feeds: Vec<Feed>,
    congested_at: Option<Time>,
    shed_at: Time,
    /// How many observers' desyncs have been looked into.
    desyncs: u8,
}

impl Feeds {
    pub fn len(&self) -> usize {
        self.feeds.len()
    }

    fn feed(&mut self, observer: Observer) -> Option<&mut Feed> {
        self.feeds.iter_mut().find(|feed| feed.observer == observer)
    }

    pub fn serves(&self, link: LinkId) -> bool {
        self.feeds.iter().any(|feed| feed.observer.0 == link)
    }

    /// Whether the observer on `link` wants seats, if there is one.
    pub fn guest_plays(&self, link: LinkId) -> Option<bool> {
        self.feeds.iter().find(|feed| feed.observer.0 == link).map(|feed| feed.applicant.seats > 0)
    }

    pub fn end(&mut self, link: LinkId) {
        self.feeds.retain(|feed| feed.observer.0 != link);
    }

    /// Begins to serve `ask`, or says why not.
    pub fn ask(
        &mut self,
        now: Time,
        link: LinkId,
        ask: Ask,
        roster: &Roster,
        replica: &Replica,
        connections: &mut Connections,
    ) {
        self.end(link);
        let asker =
            connections.link(link).and_then(|it| Some((it.applicant(&ask)?, it.is_watch_only)));
        let Some(((applicant, is_watch_only), opening)) = asker.zip(replica.opening()) else {
            return;
        };
        let has_opening = ask.opening == Some(roster.opening);
        let spectators = self.feeds.iter().filter(|feed| feed.applicant.seats == 0).count();
        let is_congested = self.congested_at.is_some_and(|at| now < at + CONGESTION);
        if let Some(refusal) = roster.refusal(&applicant, ask.pass) {
            return connections.send(link, &Reply::Refused(refusal).into());
        } else if ask.seats == 0 && (spectators >= limits::SPECTATORS || is_congested) {
            return send_elsewhere(link, Some(Refusal::Crowded), connections);
        }
        connections.send(link, &Reply::Serving(ask.serial, roster.clone().into()).into());
        let is_held = |&(tick, chain): &(Tick, _)| {
            ask.branch == Some(roster.branch())
                && (replica.floor()..=replica.agreed()).contains(&tick)
                && replica.chain_at(tick) == Some(chain)
        };
        let held = ask.at.filter(is_held).map(|(tick, _)| tick);
        let is_short = |&tick: &Tick| ask.seats == 0 || frames_fit(replica, tick, CATCH_UP_BYTES);
        let from = held.filter(is_short);
        let stage = match from {
            _ if !has_opening => Stage::Opening,
            Some(_) => Stage::Streaming,
            None => Stage::WantsSnapshot,
        };
        if !has_opening {
            connections.send(link, &Reply::Opening(opening.clone()).into());
        }
        let tick = from.unwrap_or(replica.agreed());
        self.feeds.push(Feed {
            observer: Observer(link, ask.serial),
            applicant,
            is_watch_only,
            pass: ask.pass,
            stage,
            held: held.filter(|_| from.is_none()),
            sent: (tick, tick),
            sent_at: Time::ZERO,
            played: from,
            checked: (tick, from.is_some()),
            probation: None,
            since: now,
        });
    }

    /// Takes any request but the first.
    pub fn request(&mut self, link: LinkId, request: Request, replica: &mut Replica) {
        let Some(feed) = self.feeds.iter_mut().find(|feed| feed.observer.0 == link) else { return };
        let is_current = |serial| serial == feed.observer.1;
        match (request, &mut feed.stage) {
            (Request::Enough, _) => self.end(link),
            (Request::Opened(_), stage @ Stage::Opening) => *stage = Stage::WantsSnapshot,
            (Request::Progress(serial, played, checked), Stage::Streaming)
                if is_current(serial)
                    && checked <= played
                    && (feed.checked.0..=feed.sent.0).contains(&played) =>
            {
                feed.played = Some(played);
                feed.checked = feed.checked.max((checked, checked > feed.checked.0));
            }
            (Request::Diverged(serial, first, prefixes), stage @ Stage::Streaming)
                if is_current(serial) =>
            {
                let mut theirs = (first.0..=replica.agreed().0).map(Tick).zip(prefixes);
                let differs = |(tick, prefix): &(Tick, u32)| {
                    replica.chain_at(*tick).is_some_and(|own| own.piece() != *prefix)
                };
                // An observer must not be able to keep this peer's game busy.
                let tick = theirs.find(differs).filter(|_| self.desyncs < 4 * DESYNCS);
                (*stage, self.desyncs) = (Stage::Comparing(None), self.desyncs.saturating_add(1));
                replica.assign(Task::Export(
                    feed.observer,
                    Some(tick.map_or(Tick::MAX, |(tick, _)| tick)),
                ));
            }
            (Request::State(serial, theirs), Stage::Comparing(own)) if is_current(serial) => {
                // A stranger must not be able to raise an alarm, or to fill the disk with reports.
                let is_news =
                    |own: &RawCheckpoint| own.at.tick == theirs.at.tick && !feed.is_watch_only;
                if let Some(own) = own.take().filter(is_news) {
                    replica.assign(Task::ReportObserver(own, theirs));
                }
                self.end(link);
            }
            _ => {}
        }
    }

    /// The playing side has given the state that `observer` waits for.
    pub fn exported(
        &mut self,
        observer: Observer,
        state: Option<RawCheckpoint>,
        replica: &Replica,
        connections: &mut Connections,
    ) {
        let Some(feed) = self.feed(observer) else { return };
        let Observer(link, serial) = observer;
        match (&mut feed.stage, state) {
            (Stage::Exporting, Some(state)) => {
                let is_shorter = |&held: &Tick| {
                    held >= replica.floor()
                        && (held >= state.at.tick || frames_fit(replica, held, state.state.len()))
                };
                if let Some(held) = feed.held.take().filter(is_shorter) {
                    (feed.stage, feed.played) = (Stage::Streaming, Some(held));
                    return (feed.sent, feed.checked) = ((held, held), (held, true));
                }
                let tick = state.at.tick;
                (feed.stage, feed.sent, feed.checked) =
                    (Stage::Streaming, (tick, tick), (tick, false));
                connections.send(link, &Reply::Snapshot(serial, state).into());
            }
            (Stage::Exporting, None) => feed.stage = Stage::WantsSnapshot,
            (Stage::Comparing(own), state) => {
                connections.invite_state(link, state.as_ref().map_or(0, |it| it.state.len()));
                connections.send(link, &Reply::State(serial, state.clone()).into());
                *own = state;
            }
            _ => {}
        }
    }

    /// Sends `message` to every observer.
    pub fn announce(&self, message: &Message, connections: &mut Connections) {
        self.feeds.iter().for_each(|feed| connections.send(feed.observer.0, message));
    }

    /// Gives the observers that were here before a kick the pass with which to change their source.
    pub fn renew_passes(&mut self, pass: Secret, connections: &mut Connections) {
        let to_watch = Lock::weaken(pass);
        let has_none = |feed: &&mut Feed| {
            feed.applicant.seats == 0 && ![Some(pass), Some(to_watch)].contains(&feed.pass)
        };
        for feed in self.feeds.iter_mut().filter(has_none) {
            feed.pass = Some(to_watch);
            connections.send(feed.observer.0, &Message::Pass(to_watch));
        }
    }

    /// Sends every observer to another source.
    pub fn dismiss(&mut self, connections: &mut Connections) {
        self.feeds.drain(..).for_each(|feed| send_elsewhere(feed.observer.0, None, connections));
    }

    /// The oldest tick that an observer may still need the frames or the state after.
    pub fn needed(&self, agreed: Tick) -> Tick {
        let served = self
            .feeds
            .iter()
            .filter(|it| matches!(it.stage, Stage::Streaming | Stage::Comparing(_)));
        served.map(|feed| feed.checked.0).fold(agreed, Tick::min).max(agreed - KEPT)
    }

    /// The observers that want seats, have played through `tick`, and have shown that they get the
    /// same hashes from their snapshot on. Each comes with its pass.
    pub fn joiners_past(
        &self,
        tick: Tick,
    ) -> impl Iterator<Item = (LinkId, &Applicant, Option<Secret>)> {
        let streaming = self.feeds.iter().filter(|feed| matches!(feed.stage, Stage::Streaming));
        let ready = streaming
            .filter(move |it| it.applicant.seats > 0 && it.checked.1 && it.played >= Some(tick));
        ready.map(|feed| (feed.observer.0, &feed.applicant, feed.pass))
    }

    /// Sends the snapshots and the frames that are due. With `at_once`, all frames are.
    pub fn send(
        &mut self,
        now: Time,
        at_once: bool,
        replica: &mut Replica,
        connections: &mut Connections,
    ) {
        for feed in &mut self.feeds {
            if matches!(feed.stage, Stage::Streaming) && feed.sent.0 < replica.floor() {
                (feed.stage, feed.played) = (Stage::WantsSnapshot, None);
            }
            let period = if feed.applicant.seats > 0 { JOINER_PERIOD } else { SPECTATOR_PERIOD };
            match feed.stage {
                Stage::WantsSnapshot if replica.can_export() => {
                    feed.stage = Stage::Exporting;
                    replica.assign(Task::Export(feed.observer, None));
                }
                Stage::Streaming if at_once || now >= feed.sent_at + period => {
                    feed.send_frames(now, replica, connections);
                }
                _ => {}
            }
        }
    }

    /// Ends the feeds that lead nowhere. A joiner more than `slack` ticks behind is on probation.
    pub fn upkeep(
        &mut self,
        now: Time,
        slack: u32,
        roster: &Roster,
        stable: Tick,
        connections: &mut Connections,
    ) {
        self.feeds.retain_mut(|feed| {
            let Some(link) = connections.link(feed.observer.0) else { return false };
            let id = link.id;
            // Ground lost in an outage says nothing of its machine.
            feed.probation.take_if(|_| now > link.heard_at + Duration::from_secs(1));
            let refusal = roster.refusal(&feed.applicant, feed.pass);
            if let Some(refusal) =
                refusal.filter(|it| feed.applicant.seats > 0 || *it != Refusal::OldTicket)
            {
                connections.send(id, &Reply::Refused(refusal).into());
            } else if feed.applicant.seats > 0 && feed.fails_probation(now, slack, stable) {
                send_elsewhere(id, Some(Refusal::TooSlow), connections);
            } else if matches!(feed.stage, Stage::WantsSnapshot) && now > feed.since + NO_SNAPSHOT {
                send_elsewhere(id, None, connections);
            } else {
                return true;
            }
            false
        });
    }

    /// The links to the other members were last congested then. While they are, spectators go,
    /// and so does a joiner that has had its time, if there `are_others` to serve it.
    pub fn shed(
        &mut self,
        now: Time,
        congested_at: Option<Time>,
        are_others: bool,
        connections: &mut Connections,
    ) {
        self.congested_at = congested_at;
        if congested_at.is_none_or(|at| at <= self.shed_at + SHED_EVERY || now >= at + SHED_EVERY) {
            return;
        }
        let is_stuck = |feed: &Feed| {
            are_others && feed.probation.is_some() && now > feed.since + PROBATION / 2
        };
        let spectator = self.feeds.iter().rposition(|feed| feed.applicant.seats == 0);
        if let Some(index) = spectator.or_else(|| self.feeds.iter().position(is_stuck)) {
            self.shed_at = now;
            send_elsewhere(
                self.feeds.remove(index).observer.0,
                spectator.map(|_| Refusal::Crowded),
                connections,
            );
        }
    }
}

/// Whether the agreed frames after `tick` take at most so many `bytes`.
fn frames_fit(replica: &Replica, tick: Tick, bytes: usize) -> bool {
    let last = replica.agreed();
    replica.log().is_some_and(|log| log.last_within(tick.next(), last, bytes) >= last)
}

/// Tells the observer on `link` to ask another player.
pub fn send_elsewhere(link: LinkId, why: Option<Refusal>, connections: &mut Connections) {
    connections.send(link, &Reply::Busy(why, connections.book.addresses()).into());
}

impl Feed {
    fn send_frames(&mut self, now: Time, replica: &Replica, connections: &mut Connections) {
        let Some((played, log)) = self.played.zip(replica.log()) else { return };
        let (first, newest) = (self.sent.0.next(), replica.stable().min(played + WINDOW));
        let last = log.last_within(first, newest, BATCH_BYTES).max(self.sent.0);
        let checked = replica.agreed().min(last);
        let hash = replica.chain_at(checked).filter(|_| replica.is_settled());
        let (checked, prefix) = hash.map_or((Tick::ZERO, 0), |chain| (checked, chain.piece()));
        if last > self.sent.0 || checked > self.sent.1 {
            let frames = log.excerpt(first, last);
            connections.send(
                self.observer.0,
                &Reply::Frames(self.observer.1, frames, checked, prefix).into(),
            );
            (self.sent, self.sent_at) = ((last, checked.max(self.sent.1)), now);
        }
    }

    fn fails_probation(&mut self, now: Time, slack: u32, stable: Tick) -> bool {
        let Some(played) = self.played else { return false };
        let (behind, before) = (stable.since(played), self.probation);
        if behind > slack && before.is_some_and(|before| now < before.since + PROBATION) {
            return false;
        }
        let warned = before.is_some_and(|before| played > before.played && behind >= before.behind);
        self.probation =
            (behind > slack).then_some(Probation { since: now, played, behind, warned });
        warned && before.is_some_and(|before| before.warned)
    }
}
