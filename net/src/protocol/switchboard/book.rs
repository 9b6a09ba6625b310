//! The players that this peer knows of, and when to dial each.

use std::time::Duration;

use crate::protocol::{Address, Failure, Key, Route, Time};

/// Routes kept for one player.
const ROUTES: usize = 8;
const REDIAL: Duration = Duration::from_millis(500);

struct Entry {
    address: Address,
    /// `None` while a dial is under way.
    dial_at: Option<Time>,
    failure: Option<Failure>,
}

#[derive(Default)]
pub struct Book {
    players: Vec<Entry>,
    /// Former players, and until when they are dialled.
    lost: Vec<(Entry, Time)>,
}

impl Book {
    /// From now on, the players are these. New ones may be dialled from `dial_at` on.
    pub fn replace<'a>(
        &mut self,
        players: impl Iterator<Item = &'a Address>,
        dial_at: impl Fn(Key) -> Time,
    ) {
        let mut old = std::mem::take(&mut self.players);
        for Address { key, routes } in players {
            old.extend(
                self.lost.extract_if(.., |(entry, _)| entry.address.key == *key).map(|it| it.0),
            );
            let known = old.iter().position(|entry| entry.address.key == *key);
            let mut entry = known.map(|index| old.swap_remove(index)).unwrap_or_else(|| Entry {
                address: Address { key: *key, routes: Vec::new() },
                dial_at: Some(dial_at(*key)),
                failure: None,
            });
            // The first route is the ticket's, which a player may not know of itself.
            let first = entry.address.routes.first().cloned();
            entry.address.routes =
                distinct(first.iter().chain(routes).chain(&entry.address.routes));
            self.players.push(entry);
        }
    }

    pub fn keep_dialling(&mut self, key: Key, until: Time) {
        let lost = self.players.extract_if(.., |entry| entry.address.key == key);
        self.lost.extend(lost.map(|entry| (entry, until)));
    }

    fn entries(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.players.iter_mut().chain(self.lost.iter_mut().map(|(entry, _)| entry))
    }

    pub fn addresses(&self) -> Vec<Address> {
        self.players.iter().map(|entry| entry.address.clone()).collect()
    }

    pub fn contains(&self, key: Key) -> bool {
        self.players.iter().any(|entry| entry.address.key == key)
    }

    /// Calls `dial` for each player that is due and not `linked`.
    pub fn dial_due(
        &mut self,
        now: Time,
        linked: impl Fn(Key) -> bool,
        mut dial: impl FnMut(Address),
    ) {
        self.lost.retain(|(_, until)| now < *until);
        for entry in self.entries() {
            if entry.dial_at.is_some_and(|at| at <= now) && !linked(entry.address.key) {
                entry.dial_at = None;
                dial(entry.address.clone());
            }
        }
    }

    /// A dial of `key` has ended, or its link has.
    pub fn settle(&mut self, now: Time, key: Key, failure: Option<Failure>) {
        if let Some(entry) = self.entries().find(|entry| entry.address.key == key) {
            entry.dial_at = Some(now + REDIAL);
            entry.failure = failure;
        }
    }

    /// Why nobody can be reached, once every dial has failed. A refusal says more than silence.
    pub fn failure(&self) -> Option<Failure> {
        let failures: Option<Vec<_>> =
            self.players.iter().map(|entry| entry.failure.as_ref()).collect();
        failures?
            .into_iter()
            .min_by_key(|failure| matches!(failure, Failure::Unreachable(_)))
            .cloned()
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
