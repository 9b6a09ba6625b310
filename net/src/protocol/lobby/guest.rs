//! A guest's side of a lobby.

use std::time::Duration;

use super::Table;
use crate::protocol::parts::Parts;
use crate::protocol::wire::Request;
use crate::protocol::{LinkId, Time};

/// How long a guest holds the start up for its links to the other guests.
const MESH_TIME: Duration = Duration::from_millis(2500);

/// A lobby as its host has last described it.
pub struct LobbyView {
    pub table: Table,
    /// The link to the host.
    pub host: LinkId,
    /// The host's round trip to each member.
    pub pings: Vec<Option<Duration>>,
    /// Its version and when that came, until the host has been told that it is seen.
    unconfirmed: Option<(u32, Time)>,
    /// The opening that has been put into the memory.
    stored: Option<u64>,
}

impl LobbyView {
    /// The lobby at `version`, which follows the view `before`.
    pub fn new(now: Time, host: LinkId, version: u32, table: Table, before: Option<Self>) -> Self {
        let same_members = |it: &Self| it.table.roster.members == table.roster.members;
        let stored = before.as_ref().and_then(|before| before.stored);
        let pings = before.filter(same_members).map(|before| before.pings).unwrap_or_default();
        Self { table, host, pings, unconfirmed: Some((version, now)), stored }
    }

    /// Lets the host start once the links to the other players are up, or seem to be impossible.
    /// Their handshakes would otherwise compete with the first inputs, which the host would forward.
    pub fn confirm(&mut self, host: LinkId, parts: &mut Parts) {
        let (roster, plays) = (&self.table.roster, !parts.is_spectator());
        if plays {
            // Should all die as the match starts, any player must be able to begin it again.
            if parts.replica.opening().is_none_or(|opening| opening.id != roster.opening) {
                return;
            } else if self.stored.replace(roster.opening) != Some(roster.opening) {
                parts.membership.journal.touch();
            }
            if !parts.membership.journal.is_durable() {
                return;
            }
        }
        let connections = &mut parts.connections;
        let is_linked = |key| key == connections.key || connections.link_to(key).is_some();
        let waits = plays && !roster.members.iter().all(|it| is_linked(it.key()));
        if let Some((version, _)) =
            self.unconfirmed.take_if(|(_, since)| !waits || parts.now > *since + MESH_TIME)
        {
            connections.send(host, &Request::Seen(version).into());
        }
    }
}
