//! The failure detector: which members can be reached, and which must go.

use std::time::Duration;

use instep_sim::{Seat, Seats};

use super::{Epoch, Roster};
use crate::protocol::{LeaveReason, Time};

struct Watched {
    id: Seat,
    since: Epoch,
    heard_at: Time,
    /// Why it must go, whether or not it is heard.
    suspicion: Option<LeaveReason>,
}

/// Watches the other members of the newest roster.
pub struct Detector {
    silence: Duration,
    /// Silence is not counted from before this time, when this peer itself could not listen.
    listening_since: Time,
    watched: Vec<Watched>,
}

impl Detector {
    pub fn new(now: Time, silence: Duration) -> Self {
        Self { silence, listening_since: now, watched: Vec::new() }
    }

    /// Watches the members of `roster` but `me`, and keeps what it knows of each that stays.
    pub fn watch(&mut self, now: Time, roster: &Roster, me: Option<Seat>) {
        let mut old = std::mem::take(&mut self.watched);
        for member in roster.members.iter().filter(|member| Some(member.id()) != me) {
            let (id, since) = (member.id(), member.since);
            let mut known = old.extract_if(.., |it| (it.id, it.since) == (id, since)).next();
            if let Some(known) = &mut known {
                // It was too slow to get its seat only until it got it.
                known.suspicion.take_if(|it| *it == LeaveReason::TooSlow && member.votes());
            }
            self.watched.push(known.unwrap_or(Watched {
                id,
                since,
                heard_at: now,
                suspicion: None,
            }));
        }
    }

    fn get_mut(&mut self, id: Seat) -> Option<&mut Watched> {
        self.watched.iter_mut().find(|watched| watched.id == id)
    }

    /// Something has come from the key of the member named `id`, from whichever process.
    pub fn hear(&mut self, now: Time, id: Seat) {
        if let Some(watched) = self.get_mut(id) {
            watched.heard_at = now;
        }
    }

    /// Counts every silence from `now` on.
    pub fn listen_anew(&mut self, now: Time) {
        self.listening_since = now;
    }

    pub fn listening_since(&self) -> Time {
        self.listening_since
    }

    /// Has the member named `id` removed. A ban replaces a milder reason.
    pub fn suspect(&mut self, id: Seat, reason: LeaveReason) {
        if let Some(watched) = self.get_mut(id)
            && watched.suspicion.is_none_or(|before| reason.bans() && !before.bans())
        {
            watched.suspicion = Some(reason);
        }
    }

    /// Drops the suspicions for `reason`.
    pub fn acquit(&mut self, reason: LeaveReason) {
        self.watched.iter_mut().for_each(|it| _ = it.suspicion.take_if(|it| *it == reason));
    }

    /// Why the member named `id` must go, if it must.
    pub fn reason(&self, now: Time, id: Seat) -> Option<LeaveReason> {
        let watched = self.watched.iter().find(|watched| watched.id == id)?;
        watched.suspicion.or((!self.is_heard(now, watched)).then_some(LeaveReason::Silent))
    }

    /// The members that must go.
    pub fn suspects(&self, now: Time) -> Seats {
        self.ids(|it| it.suspicion.is_some() || !self.is_heard(now, it))
    }

    /// The members that have broken the protocol. Nothing from them counts any more.
    pub fn offenders(&self) -> Seats {
        self.ids(|it| it.suspicion.is_some_and(|why| why.bans() && why != LeaveReason::Kicked))
    }

    /// The members whose vote can be hoped for.
    pub fn in_reach(&self, now: Time) -> Seats {
        self.ids(|it| self.is_heard(now, it)) - self.offenders()
    }

    /// The members that have really been heard after `time`.
    pub fn heard_after(&self, time: Time) -> Seats {
        self.ids(|it| it.heard_at > time) - self.offenders()
    }

    fn is_heard(&self, now: Time, watched: &Watched) -> bool {
        now < watched.heard_at.max(self.listening_since) + self.silence
    }

    fn ids(&self, chosen: impl Fn(&Watched) -> bool) -> Seats {
        self.watched.iter().filter(|watched| chosen(watched)).map(|watched| watched.id).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::roster::tests::roster;
    use super::*;

    fn detector() -> Detector {
        let mut detector = Detector::new(Time::ZERO, Duration::from_secs(2));
        detector.watch(Time::ZERO, &roster(&[1, 2, 4]), Some(Seat(0)));
        detector
    }

    #[test]
    fn silence_counts_only_while_this_peer_listens() {
        let (mut detector, at) = (detector(), Time::from_secs);
        detector.hear(at(1), Seat(1));
        assert_eq!(detector.suspects(at(2)), Seat(2).into());
        detector.listen_anew(at(10));
        assert_eq!(detector.suspects(at(11)), Seats::NONE);
        assert_eq!(detector.reason(at(12), Seat(1)), Some(LeaveReason::Silent));
    }

    #[test]
    fn a_restarted_member_must_go_and_still_votes() {
        let mut detector = detector();
        detector.suspect(Seat(1), LeaveReason::Restarted);
        detector.suspect(Seat(2), LeaveReason::Nonsense);
        assert_eq!(detector.suspects(Time::ZERO), Seats(6));
        assert_eq!(detector.in_reach(Time::ZERO), Seat(1).into());
    }
}
