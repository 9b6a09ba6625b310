//! Looking for the match, as a guest, a spectator or a player who has lost its place.

use std::time::Duration;

use super::connections::Link;
use super::lobby::{LobbyView, Sheet};
use super::membership::{Epoch, Roster};
use super::observe::Follower;
use super::parts::Parts;
use super::wire::{Ask, Branch, Request, Serial};
use super::{DESYNCS, DialError, Failure, Key, Notice, Time};

/// How long a restarted process listens for another fork before it goes on with its own.
const LISTEN_FOR_FORKS: Duration = Duration::from_millis(1200);
/// The game is told when nobody has answered for so long.
const TELL_AFTER: Duration = Duration::from_secs(2);

pub struct Search {
    pub follower: Follower,
    pub lobby: Option<LobbyView>,
    /// The key in the ticket, unless that is this peer's own.
    inviter: Option<Key>,
    began_at: Time,
    /// The sheet that the source of this request has been sent.
    sent_sheet: Option<(Serial, Sheet)>,
    /// The game has been told that nobody answers.
    has_told: bool,
    /// The last fork heard of that is not this peer's.
    other_fork: Option<u64>,
    /// The fork that it has left its own for, until it has that one's roster.
    wanted_fork: Option<u64>,
}

impl Search {
    pub fn new(now: Time, inviter: Option<Key>) -> Self {
        let mut follower = Follower::default();
        follower.served_at = now;
        Self {
            follower,
            lobby: None,
            inviter,
            began_at: now,
            sent_sheet: None,
            has_told: false,
            other_fork: None,
            wanted_fork: None,
        }
    }

    /// Keeps a source, and gives up on a match that cannot be found.
    pub fn upkeep(&mut self, parts: &mut Parts) {
        let wanted = self.wanted_fork.map(|fork| Branch { fork, revived: Epoch(0) });
        let ask = Ask {
            serial: Serial::default(),
            seats: parts.controls.count(),
            bots: parts.controls.bots(),
            pass: parts.membership.pass,
            opening: parts.replica.opening().map(|opening| opening.id),
            branch: parts.membership.roster().map(Roster::branch).or(wanted),
            at: None,
        };
        self.follower.upkeep(
            parts.now,
            parts.settings.silence,
            ask,
            &mut parts.replica,
            &mut parts.connections,
        );
        self.attend_the_lobby(parts);
        if let Some(failure) = self.failure(parts) {
            return parts.fail(failure);
        }
        let error = match parts.connections.book.failure() {
            Some(Failure::Unreachable(error)) => Some(error),
            _ => (parts.now > self.follower.served_at + TELL_AFTER).then_some(DialError::NoAnswer),
        };
        if parts.connections.party().next().is_some() {
            self.has_told = false;
        } else if let Some(error) = error.filter(|_| !self.has_told) {
            self.has_told = true;
            parts.replica.tell(Notice::Waiting(error));
        }
    }

    /// Tells the host of a lobby what this peer has chosen, and what it has seen.
    fn attend_the_lobby(&mut self, parts: &mut Parts) {
        let Some(host) = self.follower.source().filter(|_| parts.membership.roster().is_none())
        else {
            return;
        };
        let sheet = (self.follower.serial(), parts.controls.sheet());
        if !parts.is_spectator() && self.sent_sheet.as_ref() != Some(&sheet) {
            parts.connections.send(host, &Request::Sheet(sheet.1.clone()).into());
            self.sent_sheet = Some(sheet);
        }
        self.lobby.iter_mut().for_each(|lobby| lobby.confirm(host, parts));
    }

    fn failure(
        &self,
        Parts { now, settings, connections, membership, .. }: &Parts,
    ) -> Option<Failure> {
        let patience = settings.patience.max(2 * settings.silence);
        let is_new = membership.roster().is_none() && !connections.has_connected;
        let may_pass = |it: &Failure| {
            matches!(it, Failure::Unreachable(DialError::NoAnswer | DialError::Other(_)))
        };
        let dialled = connections.book.failure();
        match self.follower.turned_away {
            _ if self.follower.desyncs >= DESYNCS => Some(Failure::Desyncs(DESYNCS)),
            Some((why, since)) if *now > since + patience && !self.follower.is_served() => {
                Some(why.into())
            }
            _ if *now <= self.follower.served_at + patience => {
                dialled.filter(|it| is_new && !may_pass(it))
            }
            Some((why, _)) => Some(why.into()),
            None if connections.has_connected => Some(Failure::CutOff(settings.patience)),
            None => dialled.or(Some(DialError::NoAnswer.into())),
        }
    }

    /// Whether a restarted sole voter must not yet revive its match: its ticket may lead to another.
    pub fn listens_for_forks(&self, now: Time, roster: &Roster) -> bool {
        self.inviter.is_some()
            && roster.voters().count() == 1
            && now < self.began_at + LISTEN_FOR_FORKS
    }

    /// Looks for players who are in another fork, and tells the game of them. Says whether to join
    /// them unasked, as a process does that has not `played` if its ticket leads there, or if
    /// nobody is left in its own fork.
    pub fn watch_forks(&mut self, played: bool, parts: &mut Parts) -> bool {
        let Parts { now, settings, connections, membership, replica, .. } = parts;
        let Some(own) = membership.roster().map(|roster| roster.epoch.fork()) else { return false };
        let heard = || {
            connections
                .links()
                .filter(|link| link.works(*now) && connections.book.is_player(link.key))
        };
        let fork_of = |link: &Link| link.epoch.map(Epoch::fork);
        let strangers = heard().filter(|link| fork_of(link).is_some_and(|fork| fork != own));
        let Some(other) =
            strangers.max_by_key(|link| (Some(link.key) == self.inviter, fork_of(link)))
        else {
            return false;
        };
        let wait = if replica.has_state() { 2 * settings.silence } else { LISTEN_FOR_FORKS };
        let is_deserted =
            *now > self.follower.served_at + wait && heard().all(|link| fork_of(link) != Some(own));
        let joins =
            !played && (is_deserted || Some(other.key) == self.inviter && !replica.has_state());
        if std::mem::replace(&mut self.other_fork, fork_of(other)) != fork_of(other) && !joins {
            replica.tell(Notice::Forked);
        }
        joins
    }

    /// Sets out for the fork that was last heard of, if there is one.
    pub fn choose_other_fork(&mut self) -> bool {
        self.other_fork.take().inspect(|&fork| self.wanted_fork = Some(fork)).is_some()
    }

    /// Whether `roster` is of the match that this peer is looking for.
    pub fn wants(&self, roster: &Roster) -> bool {
        self.wanted_fork.is_none_or(|fork| fork == roster.epoch.fork())
    }

    /// Takes no frames from a source that has missed a revival.
    pub fn keep_to_the_branch(&mut self, parts: &mut Parts) {
        if let Some(roster) = parts.membership.roster() {
            self.follower.keep_to(parts.now, roster.branch(), &mut parts.replica);
        }
    }

    /// This peer has a roster, so the lobby is over and any change of fork is made.
    pub fn settle(&mut self, parts: &mut Parts) {
        self.wanted_fork = None;
        self.keep_to_the_branch(parts);
        let Some(lobby) = self.lobby.take() else { return };
        // The match has the choices that everyone saw, not one that crossed the start.
        let shown = lobby.table.sheet(parts.connections.key).filter(|sheet| sheet.is_sound());
        let is_founder = parts.membership.listed().is_some_and(|me| me.since == Epoch(0));
        if let Some(sheet) = shown.filter(|_| is_founder) {
            parts.controls.set_choices(sheet.choices.clone());
        }
        if !self.follower.is_served() {
            self.follower.give_up(parts.now, &mut parts.replica);
        }
    }
}
