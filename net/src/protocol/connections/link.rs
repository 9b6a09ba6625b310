//! One link: who is at its other end, whether it works, and the messages arriving on it.

use std::time::Duration;

use bytes::{Buf, BytesMut};
use instep_sim::Seats;

use super::Introduction;
use crate::protocol::lobby::Applicant;
use crate::protocol::membership::Epoch;
use crate::protocol::party::{ProcessId, Round, Whereabouts};
use crate::protocol::wire::{Ask, Envelope, Malformed, Reader, Stamp, put_varint};
use crate::protocol::{Key, Lane, LinkId, Route, Time};

/// A link that has been quiet for this long is routed around.
const QUIET: Duration = Duration::from_millis(600);
/// A message's length and its envelope.
const HEAD_BYTES: usize = 5;

pub struct Link {
    pub id: LinkId,
    pub key: Key,
    /// `None` until it has shown the secret.
    pub introduction: Option<Introduction>,
    pub whereabouts: Whereabouts,
    /// Its other end has shown only the secret for watching.
    pub is_watch_only: bool,
    /// Its other end is in another round, so that only the party and the chat use it.
    pub(super) is_aside: bool,
    pub heard_at: Time,
    pub round_trip: Option<Duration>,
    pub least_round_trip: Option<Duration>,
    /// The members that its other end has a working link to.
    pub reaches: Seats,
    /// That of the roster which its other end has.
    pub epoch: Option<Epoch>,
    pub(super) measured_at: Option<Time>,
    pub(super) dialled: bool,
    pub(super) seen_at: Option<Route>,
    pub(super) hears_us: bool,
    /// When it was last sent something that says how this peer stands.
    pub(super) spoke_at: Option<Time>,
    /// What it has used of this second's allowance.
    pub(super) spent: u32,
    /// The same for requests, whose allowance does not grow with the match's speed.
    pub(super) requested: u32,
    /// A larger message than its part allows has been asked of it.
    pub(super) invited_bytes: usize,
    pub(super) inboxes: [BytesMut; 2],
}

impl Link {
    pub(super) fn new(now: Time, id: LinkId, key: Key, dialled: bool, seen: Option<Route>) -> Self {
        Self {
            id,
            key,
            introduction: None,
            whereabouts: Whereabouts::default(),
            is_watch_only: false,
            is_aside: false,
            heard_at: now,
            round_trip: None,
            least_round_trip: None,
            reaches: Seats::NONE,
            epoch: None,
            measured_at: None,
            dialled,
            seen_at: seen,
            hears_us: true,
            spoke_at: None,
            spent: 0,
            requested: 0,
            invited_bytes: 0,
            inboxes: Default::default(),
        }
    }

    /// Its other end is at `whereabouts`, and this peer in `round`, which it may have just `entered`.
    pub(super) fn locate(&mut self, whereabouts: Whereabouts, round: Round, entered: bool) {
        if entered || whereabouts.round != self.whereabouts.round {
            (self.epoch, self.reaches) = (None, Seats::NONE);
        }
        (self.whereabouts, self.is_aside) = (whereabouts, whereabouts.round != round);
    }

    pub(super) fn measure(&mut self, now: Time, round_trip: Duration) {
        self.least_round_trip =
            Some(self.least_round_trip.map_or(round_trip, |least| least.min(round_trip)));
        (self.round_trip, self.measured_at) = (Some(round_trip), Some(now));
    }

    pub(super) fn is_heard(&self, now: Time) -> bool {
        now < self.heard_at + QUIET
    }

    /// Whether datagrams get through both ways.
    pub fn works(&self, now: Time) -> bool {
        self.hears_us && self.is_heard(now)
    }

    pub fn incarnation(&self) -> Option<u64> {
        self.introduction.as_ref().map(|said| said.incarnation)
    }

    pub fn process(&self) -> Option<ProcessId> {
        self.incarnation().map(|incarnation| ProcessId::of(self.key, incarnation))
    }

    /// Its other end, as it makes `ask`.
    pub fn applicant(&self, ask: &Ask) -> Option<Applicant> {
        let person = self.introduction.as_ref()?.person();
        Some(Applicant { key: self.key, person, seats: ask.seats, bots: ask.bots })
    }

    /// The length of the next message on `lane`, and how much of it is here.
    pub(super) fn arriving(&self, lane: Lane) -> Option<(usize, usize)> {
        let inbox = &self.inboxes[lane as usize];
        let &[a, b, c, d, _] = inbox.first_chunk::<HEAD_BYTES>()?;
        Some((u32::from_le_bytes([a, b, c, d]) as usize, inbox.len() - HEAD_BYTES))
    }

    /// Takes the next message on `lane`, if it is whole.
    pub(super) fn take_message(&mut self, lane: Lane) -> Option<(Envelope, BytesMut)> {
        let (length, _) = self.arriving(lane).filter(|(length, here)| here >= length)?;
        let inbox = &mut self.inboxes[lane as usize];
        let envelope = Envelope::of(inbox[HEAD_BYTES - 1]);
        inbox.advance(HEAD_BYTES);
        let body = inbox.split_to(length);
        if inbox.is_empty() {
            *inbox = BytesMut::new();
        }
        Some((envelope, body))
    }
}

/// The byte in front of each datagram in the round `number`, so that a late one of the last match
/// is not taken for the next's. It is a probe of a fourth kind, and every eighth round needs none.
pub fn round_mark(number: u32) -> Option<u8> {
    Some(number as u8 & 7).filter(|&low| low > 0).map(|low| Envelope::Link.byte() | low << 2 | 3)
}

/// The mark in front of a datagram, if it has one, and the rest.
pub fn split_round_mark(bytes: &[u8]) -> (Option<u8>, &[u8]) {
    match bytes {
        [first, rest @ ..] if Envelope::of(*first) == Envelope::Link && first & 3 == 3 => {
            (Some(first & 0x7f), rest)
        }
        _ => (None, bytes),
    }
}

/// What a peer sends on a link that carries no packets of its own.
pub struct Probe {
    pub kind: ProbeKind,
    pub stamp: Stamp,
    pub reaches: Seats,
    /// That of the sender's roster.
    pub epoch: Option<Epoch>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ProbeKind {
    Plain,
    WantsEcho,
    /// Its stamp is that of the probe which it answers.
    Echo,
}

impl Probe {
    pub fn write(&self, out: &mut Vec<u8>) {
        out.push(Envelope::Link.byte() | self.kind as u8);
        out.extend(self.stamp.0);
        put_varint(out, self.reaches.0);
        self.epoch.iter().for_each(|epoch| put_varint(out, epoch.0));
    }

    pub fn read(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut reader = Reader(bytes);
        let [first, low, high] = reader.array()?;
        let kinds = [ProbeKind::Plain, ProbeKind::WantsEcho, ProbeKind::Echo];
        Ok(Self {
            kind: *kinds.get(usize::from(first & 3)).ok_or(Malformed)?,
            stamp: Stamp([low, high]),
            reaches: Seats(reader.varint()?),
            epoch: (!reader.0.is_empty()).then(|| reader.varint().map(Epoch)).transpose()?,
        })
    }
}
