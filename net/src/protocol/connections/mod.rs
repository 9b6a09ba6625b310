//! The links of one peer: dialling, greeting, framing, forwarding, liveness and limits.
//!
//! Nothing from a link gets past here before its other end has shown the secret.

mod address_book;
mod greeting;
mod inbox;
mod link;
mod outbox;
mod routes;

use std::time::Duration;

use instep_sim::{Seat, Seats, Tick, encoding, limits};

pub use self::address_book::{AddressBook, Dialling};
use self::greeting::Greeter;
pub use self::greeting::{Introduction, clean_name, clean_text};
pub use self::link::Link;
use self::link::{ProbeKind, round_mark};
use self::outbox::Outbox;
pub use self::routes::Path;
use self::routes::Routes;
use super::membership::{Epoch, Roster};
use super::party::{ProcessId, Round, Whereabouts};
use super::wire::{Censor, Envelope, Message, Reply, Stamp};
use super::{
    Address, Credentials, Key, Lane, LeaveReason, LinkId, Route, Secret, Settings, Time, Transmit,
};

/// Set in a datagram's first byte while its sender hears the receiver on this link.
const HEARS_YOU: u8 = 0x80;

const PROBE_PLAYERS: Duration = Duration::from_millis(220);
const MEASURE_EVERY: Duration = Duration::from_secs(1);
/// In a lobby, and between a spectator and its source.
const PROBE_OTHERS: Duration = Duration::from_millis(450);
const GREETING_TIME: Duration = Duration::from_secs(5);
const STRANGERS: usize = 64;
const LINKS: usize = 2 * (limits::PLAYERS as usize + limits::SPECTATORS);

/// The longest message from a stranger or a spectator, from a player, and with states in it.
const SMALL_MESSAGE: usize = 4 << 10;
const PLAYER_MESSAGE: usize = 32 << 20;
const STATE_MESSAGE: usize = 2 * limits::STATE_BYTES + SMALL_MESSAGE;

/// Datagrams and messages a second on one link at 60 ticks a second:
/// four times what forwarding for a full match takes.
const ALLOWANCE: f64 = 4000.0;

/// Who sent something.
#[derive(Clone, Copy)]
pub struct Sender {
    /// The way back to it.
    pub path: Path,
    /// The member whose key it has.
    pub member: Option<Seat>,
}

/// What a datagram has brought.
pub enum Datagram<'a> {
    Packet(Sender, &'a [u8]),
    /// The other end of the link knows the roster of this epoch, or none.
    Standing(Sender, Option<Epoch>),
}

pub struct Connections {
    pub key: Key,
    pub book: AddressBook,
    pub dialling: Dialling,
    /// Whether any link has ever been greeted.
    pub has_connected: bool,
    /// Whether a message may be as large as two states.
    pub expects_states: bool,
    greeter: Greeter,
    whereabouts: Whereabouts,
    now: Time,
    /// That of this peer's roster.
    epoch: Option<Epoch>,
    links: Vec<Link>,
    routes: Routes,
    outbox: Outbox,
    /// Who has broken a limit. They are not let in again.
    offenders: Vec<(Key, LeaveReason)>,
    /// Until when the handshake of an observer may be felt on this peer's other links.
    greeting_until: Time,
    allowance: u32,
    allowance_renewed_at: Time,
}

impl Connections {
    pub fn new(now: Time, credentials: &Credentials, secret: Secret, settings: &Settings) -> Self {
        Self {
            key: credentials.key,
            book: AddressBook::new(credentials.key, settings.patience),
            dialling: Dialling::Everyone,
            has_connected: false,
            expects_states: true,
            greeter: Greeter::new(credentials, secret, settings),
            now,
            whereabouts: Whereabouts::default(),
            epoch: None,
            links: Vec::new(),
            routes: Routes::default(),
            outbox: Outbox::default(),
            offenders: Vec::new(),
            greeting_until: now,
            allowance: ALLOWANCE as u32,
            allowance_renewed_at: now,
        }
    }

    pub fn set_time(&mut self, now: Time) {
        self.now = now;
    }

    /// What this peer says of itself.
    pub fn me(&self) -> &Introduction {
        &self.greeter.me
    }

    pub fn process(&self) -> ProcessId {
        ProcessId::of(self.key, self.me().incarnation)
    }

    /// Where this peer has last said that it is.
    pub fn whereabouts(&self) -> Whereabouts {
        self.whereabouts
    }

    /// Tells every link where this peer is, if that is news.
    pub fn tell_whereabouts(&mut self, whereabouts: Whereabouts) {
        if std::mem::replace(&mut self.whereabouts, whereabouts) != whereabouts {
            let links: Vec<_> = self.links_of_all_rounds().map(|link| link.id).collect();
            links.into_iter().for_each(|link| self.send(link, &Message::Whereabouts(whereabouts)));
        }
    }

    /// From now on this peer is in `round`, and knows nothing of it.
    pub fn enter(&mut self, round: Round) {
        self.tell_whereabouts(Whereabouts {
            round,
            can_host: self.whereabouts.can_host,
            ..Whereabouts::default()
        });
        self.links.iter_mut().for_each(|link| link.locate(link.whereabouts, round, true));
        self.adopt(None);
    }

    /// The other end of a link has said where it is.
    pub fn hear_whereabouts(&mut self, id: LinkId, whereabouts: Whereabouts) {
        let round = self.whereabouts.round;
        self.any_link_mut(id).into_iter().for_each(|link| link.locate(whereabouts, round, false));
        self.find_routes();
    }

    /// The links to the players in reach, in whatever round.
    pub fn party(&self) -> impl Iterator<Item = &Link> {
        // A lobby's links are probed rarely, so one lost probe must not count.
        let is_heard = |link: &Link| self.now < link.heard_at + 4 * PROBE_OTHERS;
        self.links_of_all_rounds().filter(move |it| is_heard(it) && self.book.is_player(it.key))
    }

    /// The players in reach who will be in this peer's lobby in a moment, or are.
    pub fn coming(&self) -> impl Iterator<Item = Key> {
        self.party().filter(|link| link.whereabouts.is_between_matches()).map(|link| link.key)
    }

    /// From now on the match is as `roster` says, or unknown.
    pub fn adopt(&mut self, roster: Option<&Roster>) {
        (self.epoch, self.routes) = (roster.map(|roster| roster.epoch), Routes::default());
        let Some(roster) = roster else { return };
        self.book.adopt(self.now, roster);
        self.routes.adopt(roster, self.key);
        self.find_routes();
        // A faster match may send more; one without a clock, any amount.
        let allowance = |rate: f64| (ALLOWANCE * (rate / 60.0).max(1.0)) as u32;
        let rates = [Tick::ZERO, Tick::MAX].map(|tick| roster.timing.rate_after(tick));
        self.allowance =
            rates[0].zip(rates[1]).map_or(u32::MAX, |(one, other)| allowance(one.max(other)));
    }

    fn find_routes(&mut self) {
        self.routes.refresh(self.now, &self.links, &self.book);
    }

    /// The best way to the member named `id`.
    pub fn path_to(&self, id: Seat) -> Option<Path> {
        self.routes.best(id)
    }

    /// Whether a stranger to the match has just connected.
    pub fn is_greeting(&self) -> bool {
        self.now < self.greeting_until
    }

    /// The members with a working direct link.
    pub fn reached(&self) -> Seats {
        self.routes.reached
    }

    /// The links whose other end has shown the secret: at most one a key.
    pub fn links_of_all_rounds(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(|link| link.introduction.is_some())
    }

    /// Those of them whose other end is in this peer's round.
    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.links_of_all_rounds().filter(|link| !link.is_aside)
    }

    /// The working link to a player after the one `after`, going round. A member comes first,
    /// and before the start the lobby's host is the only one.
    pub fn next_player(&self, after: Option<LinkId>) -> Option<LinkId> {
        let players = self.links().filter(|it| it.works(self.now) && self.book.is_player(it.key));
        let order = |link: &&Link| {
            (after.is_none() && !self.book.is_member(link.key), Some(link.id) <= after, link.id)
        };
        let gathers = self.links().all(|link| !link.whereabouts.has_started());
        let host = self.whereabouts.round.host.filter(|_| gathers);
        let is_host = |link: &Link| host.is_some() && link.process() == host;
        players.min_by_key(|link| (!is_host(link), order(link))).map(|link| link.id)
    }

    /// A link, unless its other end is in another round.
    pub fn link(&self, id: LinkId) -> Option<&Link> {
        self.any_link(id).filter(|link| !link.is_aside)
    }

    pub fn link_mut(&mut self, id: LinkId) -> Option<&mut Link> {
        self.any_link_mut(id).filter(|link| !link.is_aside)
    }

    pub fn any_link(&self, id: LinkId) -> Option<&Link> {
        self.links.iter().find(|link| link.id == id)
    }

    fn any_link_mut(&mut self, id: LinkId) -> Option<&mut Link> {
        self.links.iter_mut().find(|link| link.id == id)
    }

    pub fn link_to(&self, key: Key) -> Option<&Link> {
        self.links().find(|link| link.key == key)
    }

    /// Whether the other end of `link` is or has been a player, whose word counts.
    pub fn is_player(&self, link: LinkId) -> bool {
        self.link(link).is_some_and(|link| self.book.is_player(link.key))
    }

    /// Why `key` has been shut out.
    pub fn offence(&self, key: Key) -> Option<LeaveReason> {
        self.offenders.iter().find(|(offender, _)| *offender == key).map(|(_, reason)| *reason)
    }

    pub fn buffered(&self) -> usize {
        self.links.iter().flat_map(|link| &link.inboxes).map(|inbox| inbox.len()).sum()
    }

    /// The bytes that are here of the largest message that is arriving, and its length.
    pub fn download(&self) -> Option<(u64, u64)> {
        let (length, here) = self.links().filter_map(|link| link.arriving(Lane::Bulk)).max()?;
        (length > 16 * SMALL_MESSAGE).then_some((here as u64, length as u64))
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
        if key == self.key || self.offence(key).is_some() {
            return self.outbox.push(Transmit::Close(id));
        }
        // Nor can holders of the ticket lock a player out.
        let is_full = self.links.len() >= LINKS + STRANGERS;
        let guests = self.links.iter().filter(|it| is_full && !self.book.is_player(it.key));
        if let Some(oldest) = guests.min_by_key(|link| !link.is_watch_only) {
            self.close(oldest.id);
        }
        self.links.push(Link::new(self.now, id, key, dialled, seen_at));
        if dialled {
            let hello = self.greeter.hello(self.whereabouts, false);
            self.outbox.frame(id, Lane::Control, Envelope::Link.byte(), &hello);
        }
    }

    /// The other end of a link is now seen at `route`.
    pub fn link_moved(&mut self, id: LinkId, route: Route) {
        let Some(link) = self.any_link_mut(id) else { return };
        if let Some(said) = &mut link.introduction {
            said.routes = address_book::distinct([&route].into_iter().chain(&said.routes));
            let address = Address { key: link.key, routes: vec![route] };
            self.book.refresh(&address);
        }
    }

    pub fn link_down(&mut self, id: LinkId) {
        self.links.retain(|link| link.id != id);
        self.find_routes();
    }

    pub fn close(&mut self, id: LinkId) {
        if self.any_link(id).is_some() {
            self.link_down(id);
            self.outbox.push(Transmit::Close(id));
        }
    }

    pub fn close_all(&mut self) {
        self.links.drain(..).for_each(|link| self.outbox.push(Transmit::Close(link.id)));
        self.find_routes();
    }

    /// Closes a link whose other end has broken the protocol.
    pub fn punish(&mut self, id: LinkId, reason: LeaveReason) {
        if let Some(link) = self.any_link(id).filter(|link| link.introduction.is_some()) {
            let offence = (link.key, reason);
            if self.offenders.len() >= LINKS {
                self.offenders.remove(0);
            }
            self.offenders.push(offence);
        }
        self.close(id);
    }

    /// Counts a datagram or a message against the link's allowance, and `cost` for the work that
    /// it asks for. Returns whether the link is still there.
    pub fn spend(&mut self, id: LinkId, cost: u32) -> bool {
        let allowance = self.allowance;
        let Some(link) = self.any_link_mut(id) else { return false };
        link.spent = link.spent.saturating_add(1);
        link.requested += cost;
        let within = link.spent <= allowance && link.requested <= ALLOWANCE as u32;
        if !within {
            self.punish(id, LeaveReason::Flooded);
        }
        within
    }

    /// Lets the other end of a link send one state of about so many bytes.
    pub fn invite_state(&mut self, id: LinkId, bytes: usize) {
        self.any_link_mut(id).into_iter().for_each(|link| link.invited_bytes = 2 * bytes);
    }

    /// Sends the packet that `write` appends, and returns its length.
    pub fn send_packet(&mut self, path: Path, write: impl FnOnce(&mut Vec<u8>)) -> usize {
        self.emit(path.link, path.beyond.is_none(), |out| {
            out.extend(path.beyond.map(|_| path.envelope().byte()));
            write(out);
        })
    }

    /// A datagram that `speaks` for this peer saves the link a probe.
    fn emit(&mut self, id: LinkId, speaks: bool, write: impl FnOnce(&mut Vec<u8>)) -> usize {
        let now = self.now;
        let Some(link) = self.any_link_mut(id) else { return 0 };
        link.spoke_at = if speaks { Some(now) } else { link.spoke_at };
        let hears = link.is_heard(now);
        let bytes = self.outbox.datagram(id, |out| {
            out.extend(round_mark(self.whereabouts.round.number));
            write(out);
        });
        bytes[0] = bytes[0] & !HEARS_YOU | if hears { HEARS_YOU } else { 0 };
        bytes.len()
    }

    pub fn send(&mut self, to: impl Into<Path>, message: &Message) {
        let (path, now) = (to.into(), self.now);
        let is_player = self.is_player(path.link);
        let Some(link) = self.any_link_mut(path.link) else { return };
        if !is_player && matches!(message, Message::Reply(Reply::Frames(..))) {
            link.spoke_at = Some(now);
        }
        let is_watch_only = link.is_watch_only;
        let censor = Censor { source: self.key, secret: self.greeter.secret };
        let amended = is_watch_only.then(|| censor.amend(message)).flatten();
        match encoding::encode(amended.as_ref().unwrap_or(message)) {
            Ok(mut body) => {
                body.extend(
                    message
                        .is_of_a_round()
                        .then(|| self.whereabouts.round.tag())
                        .into_iter()
                        .flatten(),
                );
                self.outbox.frame(path.link, message.lane(), path.envelope().byte(), &body);
            }
            // Only a state past the limit gets here. The other end must not wait for it.
            Err(_) => self.close(path.link),
        }
    }

    /// Sends `message` to the members named in `ids`, as far as there is a way.
    pub fn send_to(&mut self, ids: Seats, message: &Message) {
        for id in ids.iter() {
            self.path_to(id).into_iter().for_each(|path| self.send(path, message));
        }
    }

    /// Dials, finds routes, probes idle links and sends strangers away.
    pub fn upkeep(&mut self, is_hosting: bool) {
        let now = self.now;
        // A link that has long been quiet may lead to a port that is gone.
        let linked = |key| {
            self.links.iter().any(|link| link.key == key && now < link.heard_at + GREETING_TIME / 2)
        };
        self.book.dial_due(now, self.dialling, linked, |to| self.outbox.push(Transmit::Dial(to)));
        if now >= self.allowance_renewed_at + Duration::from_secs(1) {
            self.allowance_renewed_at = now;
            self.links.iter_mut().for_each(|link| (link.spent, link.requested) = (0, 0));
        }
        self.find_routes();
        for index in (0..self.links.len()).rev() {
            let link = &self.links[index];
            let is_idle = |time| link.spoke_at.is_none_or(|at| now >= at + time);
            let in_mesh = || self.dialling != Dialling::Nobody && self.book.is_player(link.key);
            if link.introduction.is_none() {
                if now > link.heard_at + GREETING_TIME {
                    self.close(link.id);
                }
            } else if is_idle(if self.epoch.is_some() && in_mesh() {
                PROBE_PLAYERS
            } else {
                PROBE_OTHERS
            }) {
                let is_stale = link.measured_at.is_none_or(|at| now >= at + MEASURE_EVERY);
                let measures = is_stale && (is_hosting || in_mesh());
                let kind = if measures { ProbeKind::WantsEcho } else { ProbeKind::Plain };
                self.probe(link.id, kind, Stamp::of(now));
            }
        }
    }

    pub fn has_transmit(&self) -> bool {
        !self.outbox.is_empty()
    }

    pub fn poll_transmit(&mut self) -> Option<Transmit<'_>> {
        self.outbox.pop()
    }
}
