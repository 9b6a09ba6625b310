//! The players that this peer knows of, and when to dial each.

use std::time::Duration;

use crate::protocol::membership::Roster;
use crate::protocol::{Address, DialError, Failure, Key, LeaveReason, Route, Time};

/// Routes kept for one player.
const ROUTES: usize = 8;
const ENTRIES: usize = 64;
const REDIAL: Duration = Duration::from_millis(300);
/// A dial repeats its packets ever more rarely, so after this long another one begins beside it.
const DIAL_AGAIN: Duration = Duration::from_secs(4);
/// Between two dials of a player who has been away for longer than the patience.
const SLOW_REDIAL: Duration = Duration::from_secs(20);
/// Of two members, the one with the higher key waits this long to be dialled.
const COURTESY: Duration = Duration::from_millis(1500);
/// Between two dials. Handshakes that fill a narrow link are repeated, and fill it further.
const SPACING: Duration = Duration::from_millis(100);

/// Whom a peer dials.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialling {
    /// The host of a lobby, and a spectator that has a source.
    Nobody,
    /// The members, and those who may not know that they have been dropped.
    Members,
    /// Everyone that it has heard of, because it has lost the match.
    Everyone,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Member,
    /// It was dropped at this time. It may be unable to dial this peer, as after a change of port.
    Dropped(Time),
    /// It has quit, or is only said to be a player.
    Other,
}

struct Entry {
    address: Address,
    part: Part,
    /// It is dialled only to be told so, and its word counts for nothing.
    banned: bool,
    dial_at: Time,
    failure: Option<Failure>,
}

pub struct AddressBook {
    me: Key,
    patience: Duration,
    entries: Vec<Entry>,
    next_dial_at: Time,
    /// The addresses have changed since they were last asked for.
    pub changed: bool,
    /// It takes no more players, since a watcher is told no address of theirs.
    pub is_closed: bool,
}

impl AddressBook {
    pub fn new(me: Key, patience: Duration) -> Self {
        Self {
            me,
            patience,
            entries: Vec::new(),
            next_dial_at: Time::ZERO,
            changed: false,
            is_closed: false,
        }
    }

    /// Notes a player, or more routes to one. It may be dialled from `dial_at` on.
    pub fn add(&mut self, address: &Address, dial_at: Time) {
        if address.key == self.me {
            return;
        }
        if self.entry(address.key).is_none() && !self.is_closed {
            if self.entries.len() >= ENTRIES {
                let Some(oldest) = self.entries.iter().position(|it| it.part == Part::Other) else {
                    return;
                };
                self.entries.remove(oldest);
            }
            let address = Address { key: address.key, routes: Vec::new() };
            let part = Part::Other;
            self.entries.push(Entry { address, part, banned: false, dial_at, failure: None });
        }
        // The first route is the ticket's, which a player may not know of itself.
        let Some(known) = self.entry(address.key).map(|it| &mut it.address.routes) else { return };
        let routes = distinct(known.first().into_iter().chain(&address.routes).chain(&*known));
        let is_news = routes.iter().any(|route| !known.contains(route));
        *known = routes;
        self.changed |= is_news;
    }

    /// A known player has been seen at these routes.
    pub fn refresh(&mut self, address: &Address) {
        if self.entry(address.key).is_some() {
            self.add(address, Time::ZERO);
        }
    }

    /// Takes the players of `roster`. Those that it no longer names stay known.
    pub fn adopt(&mut self, now: Time, roster: &Roster) {
        let members = roster.members.iter().map(|member| &member.address);
        for address in members.chain(roster.absent.iter().map(|absentee| &absentee.address)) {
            self.add(address, if address.key < self.me { now + COURTESY } else { now });
        }
        self.adopt_bans(roster);
        for entry in &mut self.entries {
            let key = entry.address.key;
            let is_dropped = roster.absentee(key).is_some_and(|it| it.reason != LeaveReason::Quit);

            entry.part = match entry.part {
                _ if roster.by_key(key).is_some() => Part::Member,
                Part::Dropped(since) if is_dropped => Part::Dropped(since),
                _ if is_dropped => Part::Dropped(now),
                _ => Part::Other,
            };
        }
    }

    pub fn adopt_bans(&mut self, roster: &Roster) {
        self.entries.iter_mut().for_each(|it| it.banned = roster.ban(it.address.key).is_some());
    }

    fn entry(&mut self, key: Key) -> Option<&mut Entry> {
        self.entries.iter_mut().find(|entry| entry.address.key == key)
    }

    pub fn addresses(&self) -> Vec<Address> {
        let trusted = self.entries.iter().filter(|entry| !entry.banned);
        trusted.map(|entry| entry.address.clone()).collect()
    }

    /// Whether `key` is or has been a player, whose word counts.
    pub fn is_player(&self, key: Key) -> bool {
        self.entries.iter().any(|entry| entry.address.key == key && !entry.banned)
    }

    pub fn is_member(&self, key: Key) -> bool {
        self.entries.iter().any(|entry| entry.address.key == key && entry.part == Part::Member)
    }

    /// Calls `dial` for each player that is due and not `linked`.
    pub fn dial_due(
        &mut self,
        now: Time,
        whom: Dialling,
        linked: impl Fn(Key) -> bool,
        mut dial: impl FnMut(Address),
    ) {
        for entry in &mut self.entries {
            let wait = match (whom, entry.part) {
                (Dialling::Nobody, _) | (Dialling::Members, Part::Other) => continue,
                (_, Part::Dropped(since)) if now > since + self.patience && entry.banned => {
                    continue;
                }
                (Dialling::Members, Part::Dropped(since)) if now > since + self.patience => {
                    SLOW_REDIAL
                }
                _ => Duration::ZERO,
            };
            let is_due = self.next_dial_at.max(entry.dial_at + wait) <= now;
            if is_due && !linked(entry.address.key) {
                (entry.dial_at, self.next_dial_at) = (now + DIAL_AGAIN, now + SPACING);
                dial(entry.address.clone());
            }
        }
    }

    /// A dial of `key` has ended.
    pub fn settle(&mut self, now: Time, key: Key, failure: Option<Failure>) {
        if let Some(entry) = self.entry(key) {
            // After silence, the next dial is under way already.
            if failure != Some(DialError::NoAnswer.into()) {
                entry.dial_at = now + REDIAL;
            }
            entry.failure = failure;
        }
    }

    /// Why nobody can be reached, once every dial has failed. A refusal says more than silence.
    pub fn failure(&self) -> Option<Failure> {
        let failures: Option<Vec<_>> = self.entries.iter().map(|it| it.failure.as_ref()).collect();
        let is_vague = |failure: &&Failure| {
            matches!(failure, Failure::Unreachable(DialError::NoAnswer | DialError::Other(_)))
        };
        failures?.into_iter().min_by_key(is_vague).cloned()
    }
}

/// The first few different routes.
pub fn distinct<'a>(routes: impl Iterator<Item = &'a Route>) -> Vec<Route> {
    let mut kept = Vec::new();
    for route in routes {
        if kept.len() < ROUTES && !kept.contains(route) {
            kept.push(route.clone());
        }
    }
    kept
}
