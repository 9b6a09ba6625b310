//! Finds the members that are heard and still hold the match up, and the newcomers that are ready.

use std::time::Duration;

use instep_sim::{Seat, Seats};

use super::Lockstep;
use crate::protocol::connections::Connections;
use crate::protocol::membership::{Epoch, Membership};
use crate::protocol::replica::Replica;
use crate::protocol::wire::Message;
use crate::protocol::{LeaveReason, Settings, Time};

/// A newcomer that has no seat after this long, and a few ticks, is too slow for one.
const SEATING_TIME: Duration = Duration::from_secs(12);
const READY_EVERY: Duration = Duration::from_millis(250);
/// How long a finished member stays for one that has fallen silent.
const LINGER: Duration = Duration::from_secs(5);

struct Newcomer {
    id: Seat,
    since: Epoch,
    waited_from: Time,
    /// It has caught up, and asks for its seat.
    is_ready: bool,
}

#[derive(Default)]
pub struct Supervisor {
    newcomers: Vec<Newcomer>,
    /// When this peer, as a newcomer, may ask for its seat again.
    ready_at: Time,
}

impl Supervisor {
    /// The newcomer named `id` asks for its seat.
    pub fn note_ready(&mut self, id: Seat) {
        self.newcomers.iter_mut().filter(|it| it.id == id).for_each(|it| it.is_ready = true);
    }

    /// A newcomer that asks for its seat.
    pub fn ready(&self) -> Option<Seat> {
        self.newcomers.iter().find(|it| it.is_ready).map(|it| it.id)
    }

    /// Keeps its list of newcomers as `lockstep` has it.
    pub fn enter(&mut self, now: Time, lockstep: &Lockstep) {
        let mut old = std::mem::take(&mut self.newcomers);
        for remote in lockstep.exchange.remotes().filter(|remote| !remote.member.votes()) {
            let (id, since) = (remote.id, remote.member.since);
            let known = old.extract_if(.., |it| (it.id, it.since) == (id, since)).next();
            self.newcomers.push(known.unwrap_or(Newcomer {
                id,
                since,
                waited_from: now,
                is_ready: false,
            }));
        }
    }

    /// Asks the voters for this peer's seat, if it is a newcomer that is ready for it.
    pub fn ask_for_seat(
        &mut self,
        now: Time,
        epoch: Epoch,
        (lockstep, replica): (&Lockstep, &Replica),
        connections: &mut Connections,
    ) {
        if now >= self.ready_at && lockstep.is_ready(now, replica) {
            self.ready_at = now + READY_EVERY;
            let voters = lockstep.exchange.voters().map(|remote| remote.id).collect();
            connections.send_to(voters, &Message::Ready(epoch));
        }
    }

    /// Tells the failure detector who holds the match up.
    pub fn suspect(
        &mut self,
        now: Time,
        lockstep: &mut Lockstep,
        membership: &mut Membership,
        settings: &Settings,
    ) {
        // Time spent in a ballot, without a quorum or in a wait for a voter is nobody's fault.
        if membership.is_voting() || membership.cut_off_since().is_some() {
            lockstep.waits.excuse(now);
        }
        let voters: Seats = lockstep.exchange.voters().map(|remote| remote.id).collect();
        let decided_at = membership.decided_at();
        let is_stalled = membership.is_voting() || !(lockstep.waits.awaited & voters).is_empty();
        let detector = &mut membership.detector;
        let seating_time = SEATING_TIME + lockstep.clock.time_of(12.0);
        for newcomer in &mut self.newcomers {
            if is_stalled {
                newcomer.waited_from =
                    newcomer.waited_from.max(now.saturating_sub(seating_time / 2));
            }
            if lockstep.agreement.diverged_newcomers().contains(newcomer.id) {
                detector.suspect(newcomer.id, LeaveReason::Diverged);
            } else if now > newcomer.waited_from.max(detector.listening_since()) + seating_time {
                detector.suspect(newcomer.id, LeaveReason::TooSlow);
            }
        }
        let (malformed, waits) = (lockstep.take_malformed(), &lockstep.waits);
        let since =
            waits.since().map(|since| since.max(detector.listening_since()).max(decided_at));
        let is_recovering = lockstep.recovery.holds_the_game();
        for remote in lockstep.exchange.remotes() {
            let limit = match (remote.status.recovering || is_recovering, remote.status.waiting) {
                (true, _) => settings.patience,
                (false, true) => settings.silence * 5,
                (false, false) => settings.silence * 2,
            };
            // At one tick a second, two clocks may be seconds apart.
            let limit = limit.max(lockstep.clock.time_of(8.0));
            let withholds_evidence =
                lockstep.recovery.awaited().contains(remote.id) && now > decided_at + limit;
            let is_awaited =
                waits.awaited.contains(remote.id) && since.is_some_and(|it| now > it + limit);
            if malformed.contains(remote.id) {
                detector.suspect(remote.id, LeaveReason::Nonsense);
            } else if withholds_evidence || is_awaited {
                detector.suspect(remote.id, LeaveReason::Stalled);
            }
        }
    }

    /// Whether no other member needs this one any more.
    pub fn is_free_to_go(now: Time, lockstep: &Lockstep, connections: &Connections) -> bool {
        lockstep.exchange.remotes().all(|remote| {
            let linger =
                if connections.path_to(remote.id).is_some() { LINGER } else { LINGER / 10 };
            remote.done || now > remote.heard_at + linger
        })
    }
}
