//! What a member does: it plays in lockstep, watches the others, serves observers and votes.

use std::time::Duration;

use instep_sim::{Seat, Seats, Tick};

use super::connections::Connections;
use super::lockstep::{Leaving, Lockstep, Supervisor};
use super::membership::{Aim, Change, Member, Roster, Testimony, Voter};
use super::observe::Feeds;
use super::parts::Parts;
use super::replica::Replica;
use super::wire::Message;
use super::{DESYNCS, Failure, LeaveReason, Move, Notice, Speed, Time};

/// How long a leaver plays on, so that it learns the fate of the commands that it has sent.
const SETTLE_COMMANDS: Duration = Duration::from_secs(1);
/// After a kick, the new pass is repeated for members that lacked a link or a seat.
const PASS_EVERY: Duration = Duration::from_secs(2);
/// A finished member stays for an observer that has been heard this recently.
const OBSERVER_SILENCE: Duration = Duration::from_secs(3);

pub struct Participation {
    pub lockstep: Lockstep,
    pub supervisor: Supervisor,
    pub feeds: Feeds,
    /// The speed that its player has asked for, until that is decided.
    pub wanted_speed: Option<Speed>,
    pass_at: Time,
}

impl Participation {
    pub fn new(me: Member, roster: &Roster, parts: &Parts) -> Self {
        let lockstep = Lockstep::new(parts.now, me, roster, &parts.settings, &parts.connections);
        let mut supervisor = Supervisor::default();
        supervisor.enter(parts.now, &lockstep);
        Self {
            lockstep,
            supervisor,
            feeds: Feeds::default(),
            wanted_speed: None,
            pass_at: parts.now,
        }
    }

    pub fn votes(&self) -> bool {
        self.lockstep.me.votes()
    }

    /// The last tick that it needs from a source, if it does not have that yet.
    pub fn lacks_through(&self, replica: &Replica) -> Option<Tick> {
        Some(self.lockstep.me.hears_from - 1)
            .filter(|&last| !self.votes() && replica.complete() < last)
    }

    /// Takes up `change`, and says whether this member can go on.
    pub fn apply(&mut self, change: &Change, roster: &Roster, parts: &mut Parts) -> bool {
        let Parts { now, replica, connections, controls, .. } = parts;
        let had_seat = self.votes();
        let can_go_on = self.lockstep.apply(*now, change, roster, replica, connections);
        self.supervisor.enter(*now, &self.lockstep);
        if self.votes() && !had_seat {
            controls.take_seats(self.lockstep.me.placement());
        }
        self.wanted_speed.take_if(|speed| *speed == roster.timing.speed_after(Tick::MAX));
        self.pass_at = *now;
        can_go_on
    }

    /// Does what is due, and returns when to be called again.
    pub fn update(&mut self, parts: &mut Parts) -> Time {
        let Parts { now, replica, controls, connections, .. } = parts;
        let deadline = self.lockstep.update(*now, replica, controls, connections);
        if self.feeds.len() > 0 {
            let at_once = replica.is_over() || !self.lockstep.clock.is_running();
            self.feeds.send(*now, at_once, replica, connections);
        }
        if self.lockstep.recovery.is_open() {
            self.recover(parts);
        }
        deadline
    }

    fn recover(&mut self, parts: &mut Parts) {
        let Parts { now, membership, replica, connections, .. } = parts;
        let (Some(roster), me) = (membership.roster(), self.lockstep.me.id()) else { return };
        let Some(kept) = self.lockstep.recovery.pursue(*now, me, roster, replica, connections)
        else {
            return;
        };
        if roster.desyncs >= DESYNCS {
            self.lockstep.recovery.stop();
            parts.fail(Failure::Desyncs(DESYNCS));
        } else if let Some(kept) = kept {
            self.lockstep.agreement.recover(kept.earliest().at.tick);
            replica.make(Move::Recover(kept));
        }
    }

    /// Looks after the other members and the observers, twenty times a second.
    pub fn upkeep(&mut self, parts: &mut Parts) {
        let Parts { now, settings, membership, replica, connections, exit, .. } = parts;
        let (now, lockstep) = (*now, &mut self.lockstep);
        lockstep.upkeep(now, replica, connections);
        for remote in lockstep.exchange.remotes() {
            let offence = connections.offence(remote.member.key());
            offence.into_iter().for_each(|reason| membership.detector.suspect(remote.id, reason));
        }
        self.supervisor.suspect(now, lockstep, membership, settings);
        let Some(roster) = membership.roster() else { return };
        if exit.is_open() {
            self.supervisor.ask_for_seat(now, roster.epoch, (lockstep, replica), connections);
        }
        self.feeds.upkeep(now, lockstep.slack(), roster, replica.stable(), connections);
        if membership.cut_off_since().is_some() {
            // The match may be going on elsewhere.
            self.feeds.dismiss(connections);
        }
        self.feeds.shed(
            now,
            lockstep.exchange.congested_at().filter(|_| !replica.is_over()),
            roster.voters().count() > 1,
            connections,
        );
        let is_valid = |pass: &_| roster.lock.is_some_and(|lock| lock.admits(Some(*pass), true));
        if now >= self.pass_at
            && let Some(pass) = membership.pass.filter(is_valid)
        {
            self.pass_at = now + PASS_EVERY;
            let others = lockstep.exchange.voters().map(|remote| remote.id).collect();
            connections.send_to(others, &Message::Pass(pass));
            self.feeds.renew_passes(pass, connections);
        }
        if membership.cut_off_since().is_some_and(|since| now > since + settings.patience) {
            exit.fail(now, Failure::CutOff(settings.patience), replica);
        }
    }

    /// Moves on towards closing, and says whether nobody needs this member any more.
    /// Its replay `is_whole`, or as whole as it will get.
    pub fn wind_down(&mut self, since: Time, is_whole: bool, parts: &mut Parts) -> bool {
        let Parts { now, membership, replica, controls, connections, exit, .. } = parts;
        if exit.stops_everyone() {
            self.lockstep.done |= is_whole || exit.ending().is_none();
            let is_member = |key| membership.roster().is_some_and(|it| it.by_key(key).is_some());
            let is_observed = exit.ending().is_some()
                && connections
                    .links()
                    .any(|link| *now < link.heard_at + OBSERVER_SILENCE && !is_member(link.key));
            return self.lockstep.done
                && !is_observed
                && Supervisor::is_free_to_go(*now, &self.lockstep, connections);
        } else if !self.votes() {
            membership.resign(*now, LeaveReason::Quit, connections);
            return true;
        }
        let waits = controls.awaits_commands(replica.agreed()) && *now < since + SETTLE_COMMANDS;
        let leaving = if waits { Leaving::Settling } else { Leaving::Stopped };
        self.lockstep.leaving = self.lockstep.leaving.max(Some(leaving));
        // The last voter keeps its vote, so that the match can go on if it returns.
        let is_last = self.lockstep.exchange.voters().next().is_none();
        membership.cut_off_since().is_some() || is_last && !waits
    }

    /// Ends the membership. The others may decide otherwise on any tick that is not agreed.
    pub fn end(mut self, parts: &mut Parts) {
        self.feeds.dismiss(&mut parts.connections);
        self.lockstep.recovery.abandon(&mut parts.replica);
        parts.replica.void_after(parts.replica.agreed());
    }

    /// Tells the game when a voter loses its quorum, or regains it.
    pub fn tell_quorum(change: Option<bool>, replica: &mut Replica) {
        let notice =
            |has_quorum| if has_quorum { Notice::QuorumRegained } else { Notice::QuorumLost };
        change.into_iter().for_each(|has_quorum| replica.tell(notice(has_quorum)));
    }

    /// The member whose input `seat` had at `tick`.
    pub fn holder(&self, seat: Seat, tick: Tick) -> Option<Seat> {
        let plays = |member: &Member| {
            member.seats.contains(seat) && member.plays_from.is_some_and(|it| it <= tick)
        };
        self.lockstep
            .exchange
            .remotes()
            .find(|remote| plays(&remote.member))
            .map(|remote| remote.id)
    }

    /// The seats that it plays.
    pub fn seats(&self) -> Seats {
        if self.votes() { self.lockstep.me.seats } else { Seats::NONE }
    }
}

/// This key as a voter: with its membership, or out of it.
pub struct OwnVote<'a> {
    pub member: Option<&'a mut Participation>,
    pub replica: &'a mut Replica,
}

impl Voter for OwnVote<'_> {
    fn is_playing(&self) -> bool {
        self.member.is_some()
    }

    fn is_quitting(&self) -> bool {
        self.member.as_ref().is_some_and(|member| member.lockstep.leaving == Some(Leaving::Stopped))
    }

    fn mismatch(&self) -> Option<Tick> {
        let lockstep = &self.member.as_ref()?.lockstep;
        lockstep.agreement.mismatch().filter(|_| !lockstep.recovery.is_open() && !lockstep.done)
    }

    fn join(&self, roster: &Roster, connections: &Connections) -> Option<Change> {
        let member = self
            .member
            .as_ref()
            .filter(|member| member.votes() && member.lockstep.leaving.is_none())?;
        let Participation { lockstep, supervisor, feeds, .. } = &**member;
        if self.replica.is_over() || lockstep.recovery.holds_the_game() {
            return None;
        }
        let from = || lockstep.after_notice(roster.settled);
        if let Some(id) = supervisor.ready() {
            return Some(Change::Seat(id, from()));
        }
        let admit = |(link, applicant, pass)| {
            let link = connections.link(link).filter(|link| roster.by_key(link.key).is_none())?;
            let seats =
                roster.seats_for(applicant).filter(|_| roster.bar(applicant, pass).is_none())?;
            let (said, since) = (link.introduction.as_ref()?, roster.epoch.next());
            Some(Change::Admit(Member::newcomer(link.key, said, seats, since, from())))
        };
        // The roster has room for one change of speed, so everyone must be past the one before.
        let may_change = roster.timing.change.is_none_or(|(tick, _)| self.replica.agreed() >= tick);
        let speed = member.wanted_speed.filter(|_| may_change);
        let admission =
            feeds.joiners_past(self.replica.stable() - lockstep.slack()).find_map(admit);
        admission.or_else(|| speed.map(|speed| Change::Speed(from(), speed.into())))
    }

    fn fence(&mut self, change: &Change) {
        self.member.iter_mut().for_each(|member| member.lockstep.fence(change));
    }

    fn testify(&mut self, aim: Aim, connections: &Connections) -> Option<Testimony> {
        match &mut self.member {
            Some(member) => member.lockstep.testify(aim, self.replica),
            None if self.replica.is_settled() => {
                Some(Testimony::Out(self.replica.holds(), connections.me().clone()))
            }
            None => None,
        }
    }

    fn holds(&self) -> Option<Tick> {
        self.replica.holds()
    }

    fn round_trip(&self) -> Duration {
        self.member
            .as_ref()
            .map_or(Duration::from_millis(100), |it| it.lockstep.exchange.longest_round_trip())
    }
}
