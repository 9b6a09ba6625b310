//! What a peer tells about itself and its match.

use instep_replay::Owner;
use instep_sim::{Seat, Seats, Tick};

use super::Peer;
use crate::protocol::lobby::Placement;
use crate::protocol::membership::Roster;
use crate::protocol::parts::Parts;
use crate::protocol::{
    Address, Decision, Ending, Failure, Invitation, Key, Phase, Player, Speed, Stats, stats,
};

impl Peer {
    /// What a ticket from this peer must hold now.
    pub fn invitation(&self) -> Invitation {
        Invitation { pass: self.parts.membership.pass, ..self.invitation }
    }

    /// Whether a new player can come in with that. After a kick it cannot, until the new pass is here.
    pub fn can_invite(&self) -> bool {
        let lock = self.standing.roster(&self.parts).and_then(|roster| roster.lock);
        lock.is_none_or(|lock| lock.admits(self.parts.membership.pass, true))
    }

    /// What the peer is doing.
    pub fn phase(&self) -> Phase {
        self.standing.phase(&self.parts)
    }

    /// Whether nothing more will happen. The last transmits may still wait.
    pub fn is_closed(&self) -> bool {
        self.parts.exit.is_closed()
    }

    /// How the match ended, once all players agree on that.
    pub fn ending(&self) -> Option<&Ending> {
        self.parts.exit.ending()
    }

    /// Why the peer gave up, if it did.
    pub fn failure(&self) -> Option<&Failure> {
        self.parts.exit.failure()
    }

    /// Whether a match may still keep a seat or a vote for this key.
    pub fn may_have_seat(&self) -> bool {
        let Parts { membership, connections, .. } = &self.parts;
        // A guest may be on the first roster without knowing it.
        let is_guest = connections.has_connected && !self.standing.has_hosted;
        let is_known = membership.roster().is_some() || is_guest || self.has_memory;
        is_known && self.ending().is_none() && !self.parts.is_spectator()
    }

    /// How many seats the match has, once that is known.
    pub fn seat_count(&self) -> Option<u8> {
        let offered = self.parts.replica.opening().map(|opening| opening.start.seats);
        self.standing.table().map(|table| table.roster.seats).or(offered)
    }

    /// How many ticks pass in a second at full speed, if the match has begun and has a clock.
    pub fn ticks_per_second(&self) -> Option<f64> {
        self.parts.membership.roster()?.timing.rate_after(self.tick())
    }

    /// How fast the match runs, or will once it starts.
    pub fn speed(&self) -> Option<Speed> {
        self.standing.roster(&self.parts).map(|roster| roster.timing.speed_after(self.tick()))
    }

    /// Where the match ends at the latest.
    pub fn max_ticks(&self) -> Option<Tick> {
        self.standing.roster(&self.parts)?.timing.max_ticks
    }

    /// Whether the match goes on from a saved state.
    pub fn is_resumed(&self) -> bool {
        self.parts.replica.opening().is_some_and(|opening| opening.origin.is_some())
    }

    /// Whether this peer is ready for the lobby as it is now, though the host may not know yet.
    pub fn is_ready(&self) -> bool {
        self.standing
            .table()
            .is_some_and(|table| self.parts.controls.readiness.holds(table.changes))
    }

    /// How many matches the party has finished.
    pub fn matches_played(&self) -> u32 {
        self.parts.connections.whereabouts().round.number
    }

    /// The round that both the protocol and the playing side are in.
    #[cfg(feature = "lab")]
    pub(crate) fn round(&self) -> Option<crate::protocol::Round> {
        (!self.parts.replica.is_clearing()).then(|| self.parts.connections.whereabouts().round)
    }

    /// Whether this peer could open the next lobby.
    #[cfg(feature = "lab")]
    pub(crate) fn can_host(&self) -> bool {
        self.parts.connections.whereabouts().can_host
    }

    /// The setup of the match or the lobby, once the game has accepted it.
    pub fn setup(&self) -> Option<std::sync::Arc<[u8]>> {
        self.parts.replica.opening().map(|opening| opening.setup.clone())
    }

    /// Who has each seat, last had it, or is awaited in it.
    pub fn owners(&self) -> Vec<Owner> {
        self.standing.roster(&self.parts).map(Roster::owners).unwrap_or_default()
    }

    /// The last tick that the game has played with everyone's real inputs.
    pub fn tick(&self) -> Tick {
        self.parts.replica.played()
    }

    /// The local players' seats; none while it has none.
    pub fn seats(&self) -> Seats {
        self.placement().seats
    }

    /// The seat of a local player, while it has one.
    pub fn seat_of(&self, local: usize) -> Option<Seat> {
        self.placement().in_order().nth(local)
    }

    fn placement(&self) -> Placement {
        let (key, incarnation) =
            (self.parts.connections.key, self.parts.connections.me().incarnation);
        let is_out = self.standing.member().is_none() && self.parts.membership.roster().is_some();
        let own = self
            .standing
            .roster(&self.parts)
            .filter(|_| !is_out)
            .and_then(|roster| roster.by_key(key));
        own.filter(|own| own.incarnation == incarnation)
            .map(|own| own.placement())
            .unwrap_or_default()
    }

    /// Everyone who has or had a seat, lowest first.
    pub fn players(&self) -> Vec<Player> {
        let told = self.standing.search.lobby.as_ref().map_or(&[][..], |lobby| &lobby.pings);
        let list = |roster| {
            stats::players(
                roster,
                self.standing.table(),
                &self.stats().peers,
                told,
                &self.parts.connections,
            )
        };
        self.standing.roster(&self.parts).map(list).unwrap_or_default()
    }

    /// How the match and the links are doing.
    pub fn stats(&self) -> Stats {
        let Parts { now, settings, membership, replica, connections, .. } = &self.parts;
        let member = self.standing.member();
        let stats = member.map(|member| member.lockstep.stats(*now)).unwrap_or_default();
        let cut_off_since = membership.cut_off_since().filter(|_| member.is_some());
        let follower = &self.standing.search.follower;
        Stats {
            tick: replica.played(),
            agreed: replica.agreed(),
            rollbacks: replica.rollbacks.0,
            rolled_back_ticks: replica.rollbacks.1,
            download: connections.download(),
            gives_up_in: cut_off_since
                .map(|since| (since + settings.patience).saturating_sub(*now)),
            spectators: member.map_or(0, |member| member.feeds.len()),
            buffered: stats.buffered
                + replica.buffered()
                + follower.buffered()
                + connections.buffered(),
            ..stats
        }
    }

    /// Where the other players are.
    pub fn addresses(&self) -> Vec<Address> {
        self.parts.connections.book.addresses()
    }

    /// The epoch of the newest roster: it counts the changes of players.
    pub fn epoch(&self) -> Option<u64> {
        self.parts.membership.roster().map(|roster| roster.epoch.0)
    }

    /// The keys that vote on the next change of players, with their seats.
    pub fn voters(&self) -> Vec<(Key, Seats)> {
        let voters = self.parts.membership.roster().into_iter().flat_map(Roster::voters);
        voters.map(|voter| (voter.key(), voter.seats)).collect()
    }

    /// The last few changes of players that this process has seen decided, oldest first.
    pub fn decisions(&self) -> impl Iterator<Item = Decision> {
        self.parts.membership.decisions().cloned()
    }
}
