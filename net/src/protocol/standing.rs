//! This peer's role, and how each new roster changes it.

use std::sync::Arc;
use std::time::Duration;

use instep_sim::{Seat, limits};

use super::connections::Link;
use super::lobby::{Lobby, Table};
use super::membership::{Change, Epoch, Member, Roster, Update};
use super::memory::ReplayEpoch;
use super::participation::{OwnVote, Participation};
use super::parts::Parts;
use super::search::Search;
use super::wire::Message;
use super::{Failure, LeaveReason, LinkId, Move, Notice, Opening, Phase, Refusal, Time};

/// So many admissions in a row that lead to no seat will lead to none.
const ADMISSIONS: u8 = 20;

pub enum Role {
    /// The host, before the start.
    Lobby(Box<Lobby>),
    /// A spectator, or a player on its way in. If the roster still lists its key, it votes.
    Observer,
    Member(Box<Participation>),
}

pub struct Standing {
    pub role: Role,
    pub search: Search,
    /// Why each seat was last left.
    pub reasons: [Option<LeaveReason>; limits::PLAYERS as usize],
    pub has_hosted: bool,
    pub replay_epoch: ReplayEpoch,
    /// What an earlier process has kept of a lobby. A replay takes its place, if there is one.
    pub stored_opening: Option<Arc<Opening>>,
    /// The epoch that began this process's last membership.
    entered: Option<Epoch>,
    failed_admissions: u8,
}

impl Standing {
    pub fn new(search: Search, replay_epoch: Epoch) -> Self {
        let (role, reasons) = (Role::Observer, Default::default());
        Self {
            role,
            search,
            reasons,
            has_hosted: false,
            replay_epoch: ReplayEpoch::new(replay_epoch),
            stored_opening: None,
            entered: None,
            failed_admissions: 0,
        }
    }

    pub fn member(&self) -> Option<&Participation> {
        let Role::Member(member) = &self.role else { return None };
        Some(member)
    }

    pub fn member_mut(&mut self) -> Option<&mut Participation> {
        let Role::Member(member) = &mut self.role else { return None };
        Some(member)
    }

    pub fn phase(&self, parts: &Parts) -> Phase {
        let (follower, has_state) = (&self.search.follower, parts.replica.has_state());
        match &self.role {
            _ if parts.exit.is_closed() => Phase::Closed,
            _ if !parts.exit.is_open() => Phase::Closing,
            Role::Lobby(_) => Phase::Lobby,
            Role::Member(member) if !member.votes() => Phase::Joining,
            Role::Member(_) if parts.membership.cut_off_since().is_some() => Phase::NoQuorum,
            Role::Member(_) => Phase::Playing,
            Role::Observer
                if self
                    .search
                    .lobby
                    .as_ref()
                    .is_some_and(|it| follower.source() == Some(it.host)) =>
            {
                Phase::Lobby
            }
            Role::Observer if follower.is_served() && !parts.is_spectator() => Phase::Joining,
            Role::Observer if follower.is_served() && has_state => Phase::Spectating,
            Role::Observer if has_state || self.entered.is_some() => Phase::Reconnecting,
            Role::Observer => Phase::Connecting,
        }
    }

    /// Whether the frames come from a source, and not from the members' inputs.
    fn follows(&self, parts: &Parts) -> bool {
        match &self.role {
            Role::Lobby(_) => false,
            Role::Observer => true,
            Role::Member(member) => member.lacks_through(&parts.replica).is_some(),
        }
    }

    /// The newest roster, of the match or of its lobby.
    pub fn roster<'a>(&'a self, parts: &'a Parts) -> Option<&'a Roster> {
        parts.membership.roster().or(self.table().map(|table| &table.roster))
    }

    /// The lobby that this peer is in.
    pub fn table(&self) -> Option<&Table> {
        match &self.role {
            Role::Lobby(lobby) => Some(lobby.table()),
            _ => self.search.lobby.as_ref().map(|lobby| &lobby.table),
        }
    }

    /// Whether this process has played or watched any of the round's match.
    pub fn has_taken_part(&self, parts: &Parts) -> bool {
        self.entered.is_some() || parts.replica.has_state()
    }

    /// Whether the peer on `link` is a player or a spectator, if it has been let in at all.
    pub fn guest_plays(&self, link: LinkId, parts: &Parts) -> Option<bool> {
        let is_player = parts.connections.book.is_player(parts.connections.any_link(link)?.key);
        match &self.role {
            _ if is_player => Some(true),
            Role::Lobby(lobby) => lobby.guest_plays(link),
            Role::Member(member) => member.feeds.guest_plays(link),
            Role::Observer => None,
        }
    }

    /// Runs the lobby. The host's replay and its guests' addresses are stored before anybody hears
    /// of the start, so that the match can be revived from its very first moment.
    pub fn host(&mut self, parts: &mut Parts) {
        let Role::Lobby(lobby) = &mut self.role else { return };
        if !parts.exit.is_open() {
            lobby.close(&mut parts.connections);
            (self.role, self.has_hosted) = (Role::Observer, true);
        } else if !parts.replica.has_state() {
            if lobby.update(parts) {
                parts.replica.make(Move::Begin);
                parts.connections.book.adopt(parts.now, &lobby.table().roster);
                parts.membership.journal.touch();
            }
        } else if parts.replica.is_settled() && parts.membership.journal.is_durable() {
            lobby.send_off(&mut parts.connections);
            let roster = lobby.table().roster.clone();
            parts.controls.set_choices(lobby.table().sheets[0].choices.clone());
            self.role = Role::Observer;
            self.adopt(roster, parts);
        }
    }

    /// Takes `roster`, if it is news.
    pub fn adopt(&mut self, roster: Roster, parts: &mut Parts) {
        if self.search.wants(&roster) {
            let update = parts.membership.adopt(parts.now, roster, self.member().is_some());
            self.follow_roster(update, parts);
        }
    }

    /// Checks what has come from the source, and says when a spectator's next tick is due.
    pub fn follow(&mut self, parts: &mut Parts) -> Option<Time> {
        let is_joiner = self.follows(parts).then(|| !parts.is_spectator())?;
        let Parts { now, membership, replica, connections, .. } = parts;
        self.search.follower.check(*now, is_joiner, replica, connections);
        let rate =
            membership.roster()?.timing.rate_after(replica.played()).filter(|_| !is_joiner)?;
        self.search.follower.advance(*now, rate, replica.complete())
    }

    /// Keeps or regains this peer's place, twenty times a second.
    pub fn upkeep(&mut self, parts: &mut Parts) {
        if let Some(member) = self.member_mut() {
            member.upkeep(parts);
            let is_stranded =
                !member.votes() && !parts.membership.has_quorum(parts.now) && parts.exit.is_open();
            let has_diverged = !member.votes() && self.search.follower.needs_snapshot;
            if is_stranded || has_diverged || !parts.replica.has_state() {
                self.step_out(None, parts);
            }
        }
        if !self.follows(parts) {
            self.search.follower.release(&mut parts.connections);
            self.search.follower.served_at = parts.now;
        } else if parts.exit.is_open() {
            self.search.upkeep(parts);
        }
        if self.member().is_none() {
            let is_newcomer = parts.membership.listed().is_some_and(|me| !me.votes());
            let has_diverged = is_newcomer && self.search.follower.has_diverged();
            let reason = match has_diverged {
                true => LeaveReason::Diverged,
                false if parts.exit.is_quitting() => LeaveReason::Quit,
                false => LeaveReason::Restarted,
            };
            parts.membership.resign(parts.now, reason, &mut parts.connections);
        }
        if parts.exit.is_open() && self.search.watch_forks(self.entered.is_some(), parts) {
            self.join_fork(parts);
        }
        self.consider_ballot(parts);
    }

    /// Moves on towards closing, and says whether nobody needs this peer any more.
    /// Its replay `is_whole`, or as whole as it will get.
    pub fn wind_down(&mut self, since: Time, is_whole: bool, parts: &mut Parts) -> bool {
        if let Some(member) = self.member_mut() {
            return member.wind_down(since, is_whole, parts);
        }
        let Parts { now, membership, connections, exit, .. } = parts;
        let Some(roster) = membership.roster() else { return true };
        // A voter that has missed this peer's leave may be unable to decide it again without it.
        let is_behind = |link: &Link| {
            let is_older =
                |epoch: Epoch| epoch < roster.epoch && epoch.fork() == roster.epoch.fork();
            roster.by_key(link.key).is_some() && link.epoch.is_some_and(is_older)
        };
        let mut links = connections.links().filter(|link| link.works(*now));
        match exit.ending() {
            Some(_) => is_whole || links.next().is_none() && *now > since + Duration::from_secs(2),
            None => self.entered.is_none() || !links.any(is_behind),
        }
    }

    /// Leads a ballot if one is needed.
    fn consider_ballot(&mut self, parts: &mut Parts) {
        let Parts { now, membership, replica, connections, exit, .. } = parts;
        let listens = membership.roster().is_some_and(|it| self.search.listens_for_forks(*now, it));
        if self.member().is_some() || exit.is_open() && !listens {
            membership.consider_ballot(
                *now,
                &OwnVote { member: self.member_mut(), replica },
                connections,
            );
        }
    }

    /// Answers, proposes and decides as far as the votes that are here allow.
    pub fn vote(&mut self, parts: &mut Parts) {
        while parts.membership.is_busy() {
            let mut voter = OwnVote { member: self.member_mut(), replica: &mut parts.replica };
            let Some(update) =
                parts.membership.pursue(parts.now, &mut voter, &mut parts.connections)
            else {
                break;
            };
            self.follow_roster(Some(update), parts);
        }
    }

    /// Brings everything into line with the roster after `update`.
    pub fn follow_roster(&mut self, update: Option<Update>, parts: &mut Parts) {
        let Some((update, roster)) = update.zip(parts.membership.roster().cloned()) else { return };
        parts.connections.adopt(Some(&roster));
        self.search.settle(parts);
        for absentee in &roster.absent {
            absentee
                .seats
                .iter()
                .for_each(|seat| self.reasons[seat.index()] = Some(absentee.reason));
        }
        let (closed, key) = (Epoch(roster.epoch.0.saturating_sub(1)), parts.connections.key);
        parts.take_pass(parts.membership.draw_pass(closed), roster.lock);
        if let Some(member) = self.member_mut() {
            let (id, since) = (member.lockstep.me.id(), member.lockstep.me.since);
            let stays = roster.by_key(key).is_some_and(|listed| listed.since == since);
            let (news, can_go_on) = match &update {
                Update::Decided(change) => (
                    Message::Decided(closed, change.clone()),
                    stays && member.apply(change, &roster, parts),
                ),
                Update::Replaced => (Message::Roster(roster.clone().into()), false),
            };
            member.feeds.announce(&news, &mut parts.connections);
            if !can_go_on {
                let absence = roster.absentee(key).filter(|_| member.votes()).map(|it| it.reason);
                self.step_out(reason_in(&update, id).or(absence), parts);
            } else if member.votes() {
                (self.failed_admissions, self.search.follower.turned_away) = (0, None);
            }
        }
        if let Some(reason) = roster.ban(key) {
            parts.fail(Refusal::Banned(reason));
        }
        // In this order, so that the commands of a fork that is left behind are not played again.
        self.reconcile(&roster, parts);
        if let Some(absentee) = roster.absentee(key) {
            parts.controls.take_back(absentee.last);
        }
        if let Some(me) = roster.by_key(key) {
            self.enter(me, &roster, parts);
        }
        self.note_moves(parts);
    }

    /// Gives up the part of the own history that the match has not kept.
    fn reconcile(&mut self, roster: &Roster, parts: &mut Parts) {
        let (applied, Parts { now, replica, controls, exit, .. }) =
            (std::mem::replace(&mut self.replay_epoch.applied, roster.epoch), parts);
        let cut = if applied.fork() != roster.epoch.fork() {
            controls.take_back(replica.agreed());
            controls.forget_sent();
            Move::Abandon
        } else if let Some(kept) = roster.kept_since(applied) {
            controls.take_back(kept);
            Move::Void(kept)
        } else {
            return;
        };
        let has_history = replica.has_state() || replica.holds().is_some() || !replica.is_settled();
        if has_history && exit.ending().is_none() {
            self.search.follower.start_over(*now, replica);
            replica.make(cut);
            if controls.count() > 0 {
                self.replay_epoch.cut();
            }
        }
    }

    /// Notes for the next process how far the replay has been brought into line.
    pub fn note_moves(&mut self, parts: &mut Parts) {
        if parts.replica.is_settled() && self.replay_epoch.settle() {
            parts.membership.journal.touch();
        }
    }

    /// Takes up the membership `me`, if `roster` is the one that gives it to this process.
    fn enter(&mut self, me: &Member, roster: &Roster, parts: &mut Parts) {
        let is_ours = me.incarnation == parts.connections.me().incarnation
            && parts.controls.fits(me.seats.len())
            && parts.replica.opening().is_some_and(|opening| {
                opening.start.seats == roster.seats
                    && (opening.id == roster.opening || !parts.replica.can_reopen())
            });
        if !is_ours
            || me.since != roster.epoch
            || self.entered == Some(me.since)
            || !parts.exit.is_open()
        {
            return;
        }
        match me.plays_from {
            Some(_) if me.since > Epoch(0) && !parts.replica.awaits_start => {
                parts.replica.make(Move::Revive(me.hears_from - 1));
            }
            Some(_) if !parts.replica.has_state() => parts.replica.make(Move::Begin),
            None if !parts.replica.has_state() || self.search.follower.has_diverged() => return,
            _ => {}
        }
        if let Some(first) = me.plays_from {
            self.search.follower.release(&mut parts.connections);
            self.search.follower.needs_snapshot = false;
            parts.controls.take_seats(me.placement());
            parts.replica.tell(Notice::Started(me.placement(), first));
        }
        self.entered = Some(me.since);
        self.role = Role::Member(Box::new(Participation::new(me.clone(), roster, parts)));
    }

    /// Stops being a member, and unless it is closing asks to be let in again.
    /// Without a `reason`, it has lost its place by itself.
    pub fn step_out(&mut self, reason: Option<LeaveReason>, parts: &mut Parts) {
        let Role::Member(member) = std::mem::replace(&mut self.role, Role::Observer) else {
            return;
        };
        let (was_seated, follower) = (member.votes(), &mut self.search.follower);
        follower.start_over(parts.now, &mut parts.replica);
        follower.served_at = parts.now;
        member.end(parts);
        // Whom it waited for while it was losing its place says nothing about them.
        parts.membership.detector.acquit(LeaveReason::Stalled);
        parts.membership.detector.acquit(LeaveReason::TooSlow);
        let reason = reason.unwrap_or(LeaveReason::Restarted);
        if reason == LeaveReason::TooSlow {
            follower.turned_away.get_or_insert((Refusal::TooSlow, parts.now));
        }
        self.failed_admissions += u8::from(!was_seated);
        if was_seated && parts.exit.is_open() && !reason.bans() {
            parts.replica.tell(Notice::Dropped(reason));
        } else if self.failed_admissions >= ADMISSIONS {
            parts.fail(Failure::CutOff(parts.settings.patience));
        }
    }

    /// Without a quorum, removes all the others in a fork of the match.
    pub fn go_on_alone(&mut self, parts: &mut Parts) {
        let is_cut_off = parts.membership.cut_off_since().is_some() && parts.exit.is_open();
        let Some(member) = self.member_mut().filter(|_| is_cut_off) else { return };
        let departures = member.lockstep.depart_all(parts.replica.stable());
        let update = parts.membership.fork(parts.now, |_| Some(Change::Leave(departures, None)));
        // The history so far belongs to the fork too.
        self.replay_epoch.applied =
            parts.membership.roster().map_or(self.replay_epoch.applied, |roster| roster.epoch);
        self.follow_roster(update, parts);
    }

    /// Leaves this match for the fork that was last heard of.
    pub fn join_fork(&mut self, parts: &mut Parts) -> bool {
        let joins = parts.exit.is_open() && self.search.choose_other_fork();
        if joins {
            if self.member().is_some() {
                self.step_out(Some(LeaveReason::Quit), parts);
            }
            self.search.follower.start_over(parts.now, &mut parts.replica);
            self.search.follower.served_at = parts.now;
            parts.membership.leave_fork();
            parts.connections.adopt(None);
        }
        joins
    }
}

/// Why the member named `id` has had to go in `update`.
fn reason_in(update: &Update, id: Seat) -> Option<LeaveReason> {
    let Update::Decided(Change::Leave(departures, _)) = update else { return None };
    departures.iter().find(|departure| departure.id == id).map(|departure| departure.reason)
}
