//! Keeping the players together from one match to the next.
//!
//! Each lobby, with the match that it starts, is a *round*. Every peer tells all its links which
//! round it is in, and sees only the links of that round. One that is in no match follows the
//! greatest round that it hears of. If a round's host does not answer, anybody names the next one
//! under a higher term. Nothing of a match is decided here, so this needs no vote.

mod round;

use std::sync::Arc;

use instep_sim::Start;

pub use self::round::{ProcessId, Progression, Round, Whereabouts, short_hash};
use super::connections::Link;
use super::lobby::Lobby;
use super::membership::Roster;
use super::parts::Parts;
use super::standing::{Role, Standing};
use super::{Key, Opening, Phase, Refusal, Time};

/// Seeds stay short enough to read out.
const SEEDS: u64 = 1_000_000_000;

pub struct Party {
    /// After so many more matches this peer goes back to the lobby.
    rematches: u32,
    /// The newest match or lobby that this peer has left. The next lobby is like it.
    last: Option<(Arc<Opening>, Roster)>,
    /// When the round was last in order: its host was heard, or its match went on.
    sound_at: Time,
}

impl Party {
    pub fn new(now: Time, rematches: u32) -> Self {
        Self { rematches, last: None, sound_at: now }
    }

    /// Whether this peer goes back to the lobby after the round's match.
    pub fn stays(&self) -> bool {
        self.rematches > 0
    }

    pub fn leave(&mut self) {
        self.rematches = 0;
    }

    /// This process has stood still until `now`, which is no fault of the host's.
    pub fn wake(&mut self, now: Time) {
        self.sound_at = now;
    }

    /// The round's host has said that it leaves.
    pub fn lose_host(&mut self) {
        self.sound_at = Time::ZERO;
    }

    /// Tells the links where this peer is, and gives where it should go, if that is elsewhere.
    pub fn review(&mut self, standing: &Standing, parts: &mut Parts) -> Option<Whereabouts> {
        let own = self.whereabouts(standing, parts);
        parts.connections.tell_whereabouts(own);
        if !parts.exit.is_open() {
            return None;
        }
        let ahead = greatest(parts).filter(|other| other.rank() > own.rank());
        match ahead {
            _ if own.has_started() => self.give_up_the_match(ahead?, standing, parts),
            Some(other) if other.round != own.round => Some(other),
            Some(_) => None,
            None => self.replace_the_host(own, standing, parts),
        }
    }

    fn whereabouts(&self, standing: &Standing, parts: &Parts) -> Whereabouts {
        let Parts { connections, membership, replica, exit, .. } = parts;
        let before = connections.whereabouts();
        let progression = match exit.ending() {
            Some(_) => Progression::Ended,
            None if membership.roster().is_some() || replica.has_state() => Progression::Started,
            None => before.progression,
        };
        let knows_a_match =
            self.last.is_some() || replica.opening().is_some() && standing.roster(parts).is_some();
        let is_needed = self.stays() || progression == Progression::Gathering && exit.is_open();
        let can_host =
            is_needed && knows_a_match && !parts.is_spectator() && exit.failure().is_none();
        Whereabouts { round: before.round, progression, can_host }
    }

    /// Leaves a match that has ended without this peer, as the whereabouts of a player `ahead` show.
    fn give_up_the_match(
        &mut self,
        ahead: Whereabouts,
        standing: &Standing,
        parts: &mut Parts,
    ) -> Option<Whereabouts> {
        // A fork that has its quorum plays on to its own end.
        let goes_on = matches!(standing.phase(parts), Phase::Playing | Phase::Spectating);
        if ahead.round.number == parts.connections.whereabouts().round.number || goes_on {
            self.sound_at = parts.now;
        }
        if parts.now < self.sound_at + parts.settings.silence {
            return None;
        } else if !self.stays() && standing.has_taken_part(parts) {
            parts.fail(Refusal::MatchOver);
            return None;
        }
        Some(ahead)
    }

    fn replace_the_host(
        &mut self,
        own: Whereabouts,
        standing: &Standing,
        parts: &Parts,
    ) -> Option<Whereabouts> {
        let Round { number, term, host } = own.round;
        let is_coming =
            |it: Whereabouts| it.round == own.round || it.progression == Progression::Ended;
        let helpers = || hosts(parts).filter(|link| is_coming(link.whereabouts));
        if matches!(standing.role, Role::Lobby(_)) || helpers().any(|link| link.process() == host) {
            self.sound_at = parts.now;
        }
        if host.is_none() || !own.can_host || parts.now < self.sound_at + 2 * parts.settings.silence
        {
            return None;
        }
        // Another player may reach both this peer and the host that it cannot reach.
        let host =
            self.first_of(helpers(), None, standing, parts).or(parts.connections.process().into());
        let round = Round { number, term: term.saturating_add(1), host };
        Some(Whereabouts { round, ..Whereabouts::default() })
    }

    /// Where to go now that the match has ended.
    pub fn after_the_end(&self, standing: &Standing, parts: &Parts) -> Whereabouts {
        let own = parts.connections.whereabouts();
        greatest(parts).filter(|other| other.round.number > own.round.number).unwrap_or_else(|| {
            let me = (parts.connections.key, parts.connections.process());
            let players = hosts(parts).filter(|link| link.whereabouts.round == own.round);
            let host = self.first_of(players, own.can_host.then_some(me), standing, parts);
            // Nobody will open a lobby if all who stay are spectators.
            let host = host.or(Some(me.1));
            let round = Round { number: own.round.number.saturating_add(1), term: 0, host };
            Whereabouts { round, ..Whereabouts::default() }
        })
    }

    /// Of `links` and `me`, the one who was host, or else has been in the party longest.
    fn first_of<'a>(
        &self,
        links: impl Iterator<Item = &'a Link>,
        me: Option<(Key, ProcessId)>,
        standing: &Standing,
        parts: &Parts,
    ) -> Option<ProcessId> {
        let roster = standing.roster(parts).or(self.last.as_ref().map(|(_, roster)| roster))?;
        let seniority = |key| {
            let member = roster.by_key(key).map(|member| (member.since, member.id()));
            (key != roster.founder, member.is_none(), member, key)
        };
        let players = links.filter_map(|link| Some((link.key, link.process()?))).chain(me);
        players.min_by_key(|(key, _)| seniority(*key)).map(|(_, process)| process)
    }

    /// Keeps what the next lobby is made from, as this peer leaves its round.
    pub fn leave_round(&mut self, standing: &Standing, parts: &Parts) {
        self.sound_at = parts.now;
        self.rematches = self.rematches.saturating_sub(standing.has_taken_part(parts).into());
        if let Some((opening, roster)) = parts.replica.opening().zip(standing.roster(parts))
            && opening.start.seats == roster.seats
        {
            self.last = Some((opening.clone(), roster.clone()));
        }
    }

    /// The lobby of the round that this peer has entered, if it is that round's host.
    pub fn open_lobby(&self, parts: &mut Parts) -> Option<Lobby> {
        let round = parts.connections.whereabouts().round;
        let is_host = round.host == Some(parts.connections.process()) && !parts.is_spectator();
        let (opening, roster) = self.last.as_ref().filter(|_| is_host)?;
        let seed =
            short_hash(&[opening.start.seed, round.number.into()].map(u64::to_le_bytes).concat());
        let start = Start { seed: seed % SEEDS, seats: opening.start.seats };
        let opening = Arc::new(Opening::new(opening.setup.clone(), start, None));
        parts.replica.open(opening.clone());
        Some(Lobby::rematch(opening, roster, parts))
    }
}

/// The players in reach that could host.
fn hosts(parts: &Parts) -> impl Iterator<Item = &Link> {
    parts.connections.party().filter(|link| link.whereabouts.can_host)
}

fn greatest(parts: &Parts) -> Option<Whereabouts> {
    parts.connections.party().map(|link| link.whereabouts).max_by_key(Whereabouts::rank)
}
