//! The links of one peer: dialling, greeting, framing, liveness and limits.
//!
//! Nothing from a link gets past here before its other end has shown the secret.

mod book;
mod greeting;
mod outbox;

use std::time::Duration;

use bytes::{Buf, BytesMut};
use instep_sim::{Game, encoding, limits};

use self::book::Book;
pub use self::greeting::{Introduction, clean_name};
use self::outbox::Outbox;
use super::wire::{Envelope, Message, Stamp};
use super::{
    Address, Failure, Identity, Key, Lane, LeaveReason, LinkId, Route, Secret, Time, Transmit,
    Version,
};

/// Set in a datagram's first byte while its sender hears the receiver on this link.
const HEARS_YOU: u8 = 0x80;
/// Tells the answer to a probe from the probe.
const ECHO: u8 = 1;

const PROBE_WHEN_IDLE: Duration = Duration::from_millis(150);
/// A link that has been quiet for this long is routed around.
const QUIET: Duration = Duration::from_millis(600);
const GREETING_TIME: Duration = Duration::from_secs(5);
/// Of two members, the one with the higher key waits this long to be dialled.
const DIAL_COURTESY: Duration = Duration::from_millis(400);
const STRANGERS: usize = 64;
const LINKS: usize = 2 * (limits::PLAYERS as usize + limits::SPECTATORS);

/// The longest message from a stranger or a spectator, from a player, and with states in it.
const SMALL_MESSAGE: usize = 4 << 10;
const PLAYER_MESSAGE: usize = 32 << 20;
const STATE_MESSAGE: usize = 2 * limits::STATE_BYTES + SMALL_MESSAGE;

/// Datagrams and messages a second on one link at 60 ticks a second:
/// four times what forwarding for a full match takes.
const ALLOWANCE: f64 = 4000.0;

pub struct Link {
    pub id: LinkId,
    pub key: Key,
    /// `None` until it has shown the secret.
    pub introduction: Option<Introduction>,
    pub heard_at: Time,
    pub round_trip: Option<Duration>,
    /// When it was last told of decisions that it had missed.
    pub told_at: Time,
    dialled: bool,
    seen_at: Option<Route>,
    hears_us: bool,
    sent_at: Option<Time>,
    /// What it has used of this second's allowance.
    spent: u32,
    /// The same for requests, whose allowance does not grow with the match's speed.
    requested: u32,
    inboxes: [BytesMut; 2],
}

impl Link {
    /// Whether datagrams get through both ways.
    pub fn works(&self, now: Time) -> bool {
        self.hears_us && now < self.heard_at + QUIET
    }

    pub fn incarnation(&self) -> Option<u64> {
        self.introduction.as_ref().map(|said| said.incarnation)
    }
}

/// What a link's streams yield.
pub enum Arrival {
    Greeted,
    /// This link, now greeted, takes the place of one to an older process under the same key.
    Replaces(LinkId),
    Message(Lane, Envelope, BytesMut),
}

pub struct Switchboard {
    pub key: Key,
    pub me: Introduction,
    /// Whether any link has ever been greeted.
    pub has_connected: bool,
    /// Whether to keep a link to every player, as all but a spectator with a donor do.
    pub dials: bool,
    /// Whether a message may be as large as two states.
    pub expects_states: bool,
    /// Who has broken a limit. They are not let in again.
    pub offenders: Vec<(Key, LeaveReason)>,
    secret: Secret,
    version: Version,
    now: Time,
    links: Vec<Link>,
    book: Book,
    outbox: Outbox,
    allowance: u32,
    allowance_renewed_at: Time,
}

impl Switchboard {
    pub fn new(
        now: Time,
        identity: Identity,
        name: &str,
        secret: Secret,
        version: Version,
    ) -> Self {
        let Identity { key, incarnation, routes } = identity;
        let routes = book::distinct(routes.iter());
        Self {
            key,
            me: Introduction { incarnation, name: clean_name(name), routes },
            has_connected: false,
            dials: true,
            expects_states: true,
            offenders: Vec::new(),
            secret,
            version,
            now,
            links: Vec::new(),
            book: Book::default(),
            outbox: Outbox::default(),
            allowance: ALLOWANCE as u32,
            allowance_renewed_at: now,
        }
    }

    pub fn set_time(&mut self, now: Time) {
        self.now = now;
    }

    /// A faster match may send more; one without a clock, any amount.
    pub fn allow_for(&mut self, ticks_per_second: Option<f64>) {
        self.allowance =
            ticks_per_second.map_or(u32::MAX, |rate| (ALLOWANCE * (rate / 60.0).max(1.0)) as u32);
    }

    /// From now on, the other players are these.
    pub fn set_players<'a>(&mut self, players: impl Iterator<Item = &'a Address>) {
        let (me, now, in_mesh) = (self.key, self.now, self.has_connected);
        let dial_at = |key| if in_mesh && key < me { now + DIAL_COURTESY } else { now };
        self.book.replace(players.filter(|address| address.key != me), dial_at);
    }

    /// Takes `more` for players too, as far as a match could have them.
    pub fn add_players(&mut self, more: Vec<Address>) {
        let mut players = self.addresses();
        for address in more {
            if players.len() < 2 * usize::from(limits::PLAYERS)
                && players.iter().all(|known| known.key != address.key)
            {
                players.push(address);
            }
        }
        self.set_players(players.iter());
    }

    /// The player with `key` is one no more, but is still dialled until then.
    pub fn keep_dialling(&mut self, key: Key, until: Time) {
        self.book.keep_dialling(key, until);
    }

    pub fn addresses(&self) -> Vec<Address> {
        self.book.addresses()
    }

    pub fn is_player(&self, key: Key) -> bool {
        self.book.contains(key)
    }

    /// Why no player could be reached, once every dial has failed.
    pub fn dial_failure(&self) -> Option<Failure> {
        self.book.failure()
    }

    /// The links whose other end has shown the secret: at most one a key.
    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(|link| link.introduction.is_some())
    }

    /// The link to a player after the one `after`, going round.
    pub fn next_player(&self, after: Option<LinkId>) -> Option<LinkId> {
        let players = self.links().filter(|link| link.works(self.now) && self.is_player(link.key));
        players.map(|link| link.id).min_by_key(|&id| (Some(id) <= after, id))
    }

    pub fn link(&self, id: LinkId) -> Option<&Link> {
        self.links.iter().find(|link| link.id == id)
    }

    pub fn link_mut(&mut self, id: LinkId) -> Option<&mut Link> {
        self.links.iter_mut().find(|link| link.id == id)
    }

    pub fn link_to(&self, key: Key) -> Option<&Link> {
        self.links().find(|link| link.key == key)
    }

    pub fn buffered(&self) -> usize {
        self.links.iter().flat_map(|link| &link.inboxes).map(BytesMut::len).sum()
    }

    pub fn link_up(&mut self, id: LinkId, key: Key, dialled: bool, seen_at: Option<Route>) {
        if dialled {
            self.book.settle(self.now, key, None);
        }
        let strangers = || self.links.iter().filter(|link| link.introduction.is_none());
        // The oldest stranger makes room, so that idle ones cannot lock a guest out.
        if let Some(oldest) = strangers().next().filter(|_| strangers().count() >= STRANGERS) {
            self.close(oldest.id);
        }
        if key == self.key || self.offenders.iter().any(|(offender, _)| *offender == key) {
            return self.outbox.push(Transmit::Close(id));
        }
        // Nor can holders of the ticket lock a player out.
        let is_spare =
            |link: &&Link| self.links.len() >= LINKS + STRANGERS && !self.is_player(link.key);
        if let Some(oldest) = self.links.iter().find(is_spare) {
            self.close(oldest.id);
        }
        self.links.push(Link {
            id,
            key,
            introduction: None,
            heard_at: self.now,
            round_trip: None,
            told_at: Time::ZERO,
            dialled,
            seen_at,
            hears_us: true,
            sent_at: None,
            spent: 0,
            requested: 0,
            inboxes: Default::default(),
        });
        if dialled {
            self.say_hello(id);
        }
    }

    pub fn link_down(&mut self, id: LinkId) {
        self.links.retain(|link| link.id != id);
    }

    pub fn dial_failed(&mut self, key: Key, failure: Failure) {
        self.book.settle(self.now, key, Some(failure));
    }

    pub fn close(&mut self, id: LinkId) {
        if self.link(id).is_some() {
            self.link_down(id);
            self.outbox.push(Transmit::Close(id));
        }
    }

    pub fn close_all(&mut self) {
        self.links.drain(..).for_each(|link| self.outbox.push(Transmit::Close(link.id)));
    }

    /// Closes a link whose other end has broken the protocol.
    pub fn punish(&mut self, id: LinkId, reason: LeaveReason) {
        if let Some(link) = self.link(id).filter(|link| link.introduction.is_some()) {
            let offence = (link.key, reason);
            if self.offenders.len() >= LINKS {
                self.offenders.remove(0);
            }
            self.offenders.push(offence);
        }
        self.close(id);
    }

    /// Counts a datagram or a message against the link's allowance.
    fn charge(&mut self, id: LinkId) -> bool {
        self.charge_request(id, 0)
    }

    /// Counts a request that causes `cost` in work. Returns whether the link is still there.
    pub fn charge_request(&mut self, id: LinkId, cost: u32) -> bool {
        let allowance = self.allowance;
        let Some(link) = self.link_mut(id) else { return false };
        link.spent = link.spent.saturating_add(1);
        link.requested += cost;
        let within = link.spent <= allowance && link.requested <= ALLOWANCE as u32;
        if !within {
            self.punish(id, LeaveReason::Flooded);
        }
        within
    }

    /// Takes a datagram in. Returns its envelope unless it was only about the link.
    pub fn datagram(&mut self, id: LinkId, bytes: &[u8]) -> Option<Envelope> {
        let now = self.now;
        let link = self.link_mut(id).filter(|link| link.introduction.is_some())?;
        let &first = bytes.first()?;
        (link.heard_at, link.hears_us) = (now, first & HEARS_YOU != 0);
        let envelope = Envelope::of(first);
        if let (Envelope::Link, &[_, low, high]) = (envelope, bytes) {
            if first & ECHO == 0 {
                self.send_datagram(id, |out| out.extend([envelope.byte() | ECHO, low, high]));
            } else {
                link.round_trip = Some(Stamp([low, high]).age(now));
            }
        }
        (self.charge(id) && envelope != Envelope::Link).then_some(envelope)
    }

    pub fn stream_data(&mut self, id: LinkId, lane: Lane, bytes: &[u8]) {
        let now = self.now;
        let Some(link) = self.link_mut(id) else { return };
        let inbox = &mut link.inboxes[lane as usize];
        inbox.extend_from_slice(bytes);
        if link.introduction.is_some() {
            link.heard_at = now;
        } else if lane == Lane::Bulk && inbox.len() > SMALL_MESSAGE {
            self.close(id);
        }
    }

    /// The next thing that has arrived whole on a link.
    pub fn next_arrival(&mut self, id: LinkId) -> Option<Arrival> {
        let index = self.links.iter().position(|link| link.id == id)?;
        if self.links[index].introduction.is_none() {
            let (_, body) = self.next_frame(id, Lane::Control)?;
            return self.greet(index, &body);
        }
        let (lane, (envelope, body)) = [Lane::Control, Lane::Bulk]
            .into_iter()
            .find_map(|lane| Some((lane, self.next_frame(id, lane)?)))?;
        self.charge(id).then_some(Arrival::Message(lane, envelope, body))
    }

    fn next_frame(&mut self, id: LinkId, lane: Lane) -> Option<(Envelope, BytesMut)> {
        let index = self.links.iter().position(|link| link.id == id)?;
        let link = &self.links[index];
        let &[a, b, c, d, envelope] = link.inboxes[lane as usize].first_chunk()?;
        let len = u32::from_le_bytes([a, b, c, d]) as usize;
        let limit = match link.introduction.is_some() && self.is_player(link.key) {
            false => SMALL_MESSAGE,
            true if lane == Lane::Bulk && self.expects_states => STATE_MESSAGE,
            true => PLAYER_MESSAGE,
        };
        if len > limit {
            // Not held against it: it may be a player that this peer has yet to hear of.
            self.close(link.id);
            return None;
        }
        let inbox = &mut self.links[index].inboxes[lane as usize];
        if inbox.len() < 5 + len {
            return None;
        }
        inbox.advance(5);
        let body = inbox.split_to(len);
        if inbox.is_empty() {
            *inbox = BytesMut::new();
        }
        Some((Envelope::of(envelope), body))
    }

    fn greet(&mut self, index: usize, body: &[u8]) -> Option<Arrival> {
        let Link { id, key, dialled, .. } = self.links[index];
        let rival = self.link_to(key).map(|old| (old.id, old.incarnation(), old.dialled));
        if let Err(failure) = self.read_greeting(index, body) {
            if dialled {
                self.dial_failed(key, failure);
            }
            self.close(id);
            return None;
        }
        self.has_connected = true;
        self.links[index].heard_at = self.now;
        let incarnation = self.links[index].incarnation();
        match rival {
            None => {}
            Some((old, older, _)) if older < incarnation => return Some(Arrival::Replaces(old)),
            // Both ends must choose alike: of two crossed dials, the lower key's stays.
            Some((old, same, old_dialled))
                if same == incarnation
                    && (old_dialled == dialled || dialled == (self.key < key)) =>
            {
                self.close(old);
            }
            Some(_) => {
                self.close(id);
                return None;
            }
        }
        Some(Arrival::Greeted)
    }

    /// Sends the datagram that `write` appends, and returns its length.
    pub fn send_datagram(&mut self, id: LinkId, write: impl FnOnce(&mut Vec<u8>)) -> usize {
        let now = self.now;
        let Some(link) = self.link_mut(id) else { return 0 };
        link.sent_at = Some(now);
        let hears = now < link.heard_at + QUIET;
        let bytes = self.outbox.datagram(id, write);
        bytes[0] = bytes[0] & !HEARS_YOU | if hears { HEARS_YOU } else { 0 };
        bytes.len()
    }

    pub fn send<G: Game>(&mut self, id: LinkId, message: &Message<G>) {
        self.send_in(Envelope::Direct, id, message);
    }

    pub fn send_in<G: Game>(&mut self, envelope: Envelope, id: LinkId, message: &Message<G>) {
        match encoding::encode(message) {
            Ok(body) => self.send_encoded(envelope, id, message.lane(), &body),
            // Only a state past the limit gets here. The other end must not wait for it.
            Err(_) => self.close(id),
        }
    }

    pub fn send_encoded(&mut self, envelope: Envelope, id: LinkId, lane: Lane, body: &[u8]) {
        if self.link(id).is_some() {
            self.outbox.frame(id, lane, envelope.byte(), body);
        }
    }

    /// Dials, probes idle links and sends strangers away.
    pub fn upkeep(&mut self) {
        let now = self.now;
        if self.dials {
            let linked = |key| self.links.iter().any(|link| link.key == key);
            self.book.dial_due(now, linked, |address| self.outbox.push(Transmit::Dial(address)));
        }
        if now >= self.allowance_renewed_at + Duration::from_secs(1) {
            self.allowance_renewed_at = now;
            self.links.iter_mut().for_each(|link| (link.spent, link.requested) = (0, 0));
        }
        for index in (0..self.links.len()).rev() {
            let link = &self.links[index];
            if link.introduction.is_none() {
                if now > link.heard_at + GREETING_TIME {
                    self.close(link.id);
                }
            } else if link.sent_at.is_none_or(|at| now >= at + PROBE_WHEN_IDLE) {
                let Stamp([low, high]) = Stamp::of(now);
                self.send_datagram(link.id, |out| out.extend([Envelope::Link.byte(), low, high]));
            }
        }
    }

    pub fn poll_transmit(&mut self) -> Option<Transmit<'_>> {
        self.outbox.pop()
    }
}
