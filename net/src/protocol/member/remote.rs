//! What a member knows of one other member.

use std::time::Duration;

use instep_sim::{Game, Seat, Seats, Tick};

use super::clock::Path;
use super::gauge::Gauge;
use crate::protocol::roster::{Epoch, Roster, Tenure};
use crate::protocol::switchboard::Switchboard;
use crate::protocol::wire::{Envelope, Message, Status};
use crate::protocol::{LeaveReason, LinkId, Time, Trouble};

/// After this long without a packet, what it has reported is stale.
const STALE: Duration = Duration::from_millis(500);
/// A longer round trip is an outage, or a freeze at either end.
pub const SLOWEST: Duration = Duration::from_secs(2);
/// How long having been waited for counts against its link.
const GRUDGE: Duration = Duration::from_secs(5);

pub struct Remote {
    pub id: Seat,
    pub tenure: Tenure,
    /// The direct link to this very process.
    pub link: Option<LinkId>,
    /// Where its packets go: on its own link, or through a member that reaches it.
    pub route: Option<(LinkId, Envelope)>,
    pub heard_at: Time,
    /// When it was admitted.
    pub known_since: Time,
    /// The roster to send it, until it shows that it has one.
    pub entry: Option<Roster>,
    pub told_at: Time,
    pub epoch: Epoch,
    pub status: Status,
    /// When that came.
    pub status_at: Option<Time>,
    pub gauge: Gauge,
    pub round_trip: Duration,

    /// It holds this member's inputs through this tick.
    pub acked: Tick,
    /// Inputs through this tick have gone on a stream, which last showed progress at this time.
    pub streamed: (Tick, Time),
    /// Its chain has matched this member's at this tick.
    pub matched: Tick,
    /// A piece of its chain at a tick that this member has yet to play.
    pub unchecked: Option<(Tick, u32)>,
    /// A tick at which the chains differ.
    pub mismatch: Option<Tick>,
    pub recovering: bool,
    pub evidence_sent_at: Option<Time>,
    pub done: bool,
    /// It has caught up, and asks for its seat.
    pub ready: bool,
    /// Why it must go, whether or not it is heard.
    pub charge: Option<LeaveReason>,

    pub packets_sent: u8,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    pub stalls: u64,
    pub waited_for_at: Option<Time>,
}

impl Remote {
    pub fn new(tenure: Tenure, entry: Option<Roster>, now: Time) -> Self {
        Self {
            id: tenure.id(),
            link: None,
            route: None,
            heard_at: now,
            known_since: now,
            entry,
            told_at: Time::ZERO,
            epoch: tenure.since,
            status: Status::default(),
            status_at: None,
            gauge: Gauge::new(now),
            round_trip: Duration::ZERO,
            acked: Tick::ZERO,
            streamed: (Tick::ZERO, now),
            matched: Tick::ZERO,
            unchecked: None,
            mismatch: None,
            recovering: false,
            evidence_sent_at: None,
            done: false,
            ready: false,
            charge: None,
            packets_sent: 0,
            bytes_sent: 0,
            bytes_received: 0,
            stalls: 0,
            waited_for_at: None,
            tenure,
        }
    }

    pub fn take_status(&mut self, status: Status, now: Time) {
        self.gauge.count_sent(status.sent);
        if let Some(sample) = status.echo.map(|echo| echo.age(now)).filter(|&age| age < SLOWEST) {
            let before = if self.round_trip.is_zero() { sample } else { self.round_trip };
            self.round_trip = (before * 3 + sample) / 4;
        }
        (self.status, self.status_at) = (status, Some(now));
    }

    /// It does not dispute the ticks through this one.
    pub fn agreed(&self) -> Tick {
        self.matched.max(self.tenure.hears_from - 1)
    }

    /// Whether it has broken the protocol. Nothing from it counts any more.
    pub fn is_outlaw(&self) -> bool {
        self.charge.is_some_and(|reason| reason.bans() && reason != LeaveReason::Kicked)
    }

    /// The measurements both ways, if they are there and fresh.
    pub fn path(&self, now: Time) -> Option<Path> {
        let (inbound, outbound) = self.gauge.transit.zip(self.status.transit)?;
        let path = Path { inbound, inbound_tail: self.gauge.tail, outbound, status: self.status };
        self.is_fresh(now).then_some(path)
    }

    /// Whether it has been heard just now.
    pub fn is_fresh(&self, now: Time) -> bool {
        now < self.heard_at + STALE
    }

    pub fn trouble(&self, now: Time) -> Option<Trouble> {
        let waited_for = self.waited_for_at.is_some_and(|at| now < at + GRUDGE);
        if !self.is_fresh(now) {
            Some(Trouble::Silent)
        } else if self.status.slow {
            Some(Trouble::SlowMachine)
        } else if self.status.lag > 0.0 {
            Some(Trouble::SlowLink)
        } else {
            waited_for.then_some(if self.status.waiting {
                Trouble::Waiting
            } else {
                Trouble::SlowLink
            })
        }
    }

    pub fn send<G: Game>(&self, message: &Message<G>, board: &mut Switchboard) {
        if let Some((link, envelope)) = self.route {
            board.send_in(envelope, link, message);
        }
    }
}

/// Finds each member's link and the best way to it. Returns those that are reached directly.
pub fn find_routes(remotes: &mut [Remote], board: &Switchboard, now: Time) -> Seats {
    let mut reached = Seats::NONE;
    let mut direct = [None; instep_sim::limits::PLAYERS as usize];
    for remote in remotes.iter_mut() {
        // A newer process under its key may still have news for a member that is out of date.
        let link = board.link_to(remote.tenure.address.key);
        direct[remote.id.index()] = link.map(|link| link.id);
        if link.is_some_and(|link| link.incarnation() > Some(remote.tenure.incarnation)) {
            remote.charge.get_or_insert(LeaveReason::Restarted);
        }
        let link = link.filter(|link| link.incarnation() == Some(remote.tenure.incarnation));
        remote.link = link.map(|link| link.id);
        if link.is_some_and(|link| link.works(now)) {
            reached |= remote.id.into();
        }
        if remote.round_trip.is_zero() {
            remote.round_trip = link.and_then(|link| link.round_trip).unwrap_or_default();
        }
    }
    for index in 0..remotes.len() {
        let id = remotes[index].id;
        let forwards =
            |other: &&Remote| reached.contains(other.id) && other.status.reaches.contains(id);
        let via = (!reached.contains(id)).then(|| remotes.iter().find(forwards)?.link).flatten();
        let route = (via.map(|link| (link, Envelope::Forward(id))))
            .or(direct[id.index()].map(|link| (link, Envelope::Direct)));
        let remote = &mut remotes[index];
        if remote.route != route {
            // What was on its way by the old route may never arrive.
            (remote.route, remote.streamed.0, remote.evidence_sent_at) = (route, Tick::ZERO, None);
        }
    }
    reached
}
