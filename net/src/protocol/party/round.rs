//! Names one lobby, and the match that it starts, among all those of a party.

use instep_sim::Digest;
use serde::{Deserialize, Serialize};

use crate::protocol::Key;

/// Names one process, and does not reveal its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ProcessId(u64);

impl ProcessId {
    pub fn of(key: Key, incarnation: u64) -> Self {
        Self(short_hash(&[&key.0[..], &incarnation.to_le_bytes()].concat()))
    }
}

/// The first eight bytes of a hash.
pub fn short_hash(bytes: &[u8]) -> u64 {
    let [a, b, c, d, e, f, g, h, ..] = Digest::of(bytes).0;
    u64::from_le_bytes([a, b, c, d, e, f, g, h])
}

/// One lobby and its match. The default is a party's first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Round {
    /// How many matches the party has finished before.
    pub number: u32,
    /// How many hosts have been given up since the last of them.
    pub term: u32,
    /// Who opens the lobby. The first round's host is whoever made the ticket.
    pub host: Option<ProcessId>,
}

impl Round {
    /// What follows each message of this round, so that a late one is not taken for the next's.
    pub fn tag(&self) -> Vec<u8> {
        let Some(ProcessId(host)) = self.host else { return Vec::new() };
        let words = [self.number.into(), self.term.into(), host].map(u64::to_le_bytes);
        Digest::of(words.as_flattened()).piece().to_le_bytes().into()
    }
}

/// How far a round has come for one peer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Progression {
    #[default]
    Gathering,
    Started,
    Ended,
}

/// Where a peer is, as it tells everyone that it has a link to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Whereabouts {
    pub round: Round,
    pub progression: Progression,
    /// It stays for the next match, and knows enough to open its lobby.
    pub can_host: bool,
}

impl Whereabouts {
    pub fn has_started(&self) -> bool {
        self.progression > Progression::Gathering
    }

    /// Whether it stays for the next match, and is not busy with one.
    pub fn is_between_matches(&self) -> bool {
        self.can_host && self.progression != Progression::Started
    }

    /// Peers that are in no match go where this is greatest.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.round.number, self.has_started(), self.round.term, self.round.host)
    }
}
