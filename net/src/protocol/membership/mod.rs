//! Who is in the match: the newest roster, and this key's part in deciding the next.
//!
//! A vote belongs to a key, not to a process. So this works the same for a peer that plays, and for
//! one that was restarted or has lost its place, until a decision takes it off the roster.

mod ballots;
mod change;
mod consensus;
mod detector;
mod epoch;
mod history;
mod lock;
mod member;
mod proposal;
mod roster;

use std::collections::VecDeque;
use std::time::Duration;

use instep_sim::{Seat, Seats, Tick};

pub use self::ballots::{Aim, Hashes, Testimony, Vote};
use self::ballots::{Ballots, Pacing};
pub use self::change::{Change, Departure, Dispute};
pub use self::consensus::Acceptor;
pub use self::detector::Detector;
pub use self::epoch::Epoch;
use self::history::History;
pub use self::lock::Lock;
pub use self::member::Member;
use self::proposal::Findings;
pub use self::roster::Roster;
use super::connections::{Connections, Sender};
use super::memory::{Journal, Memory};
use super::wire::{Malformed, Message};
use super::{Credentials, Decision, Key, LeaveReason, Secret, Time};

const RESIGN_EVERY: Duration = Duration::from_millis(200);
/// A restarted process has no links yet, and handshakes over a lossy path take this long.
const LINKING_TIME: Duration = Duration::from_secs(2);
/// A voter without streams leads no ballot while it has heard one with streams this recently.
const PLAYING_HEARD: Duration = Duration::from_secs(1);
/// How long a member that is shown a newer roster waits for the decisions that lead to it.
const AWAIT_DECISIONS: Duration = Duration::from_millis(1500);

/// What the rest of the peer brings to a vote.
pub trait Voter {
    /// Whether it takes part in the roster's epoch with its streams.
    fn is_playing(&self) -> bool;
    /// Whether it has asked to leave.
    fn is_quitting(&self) -> bool;
    /// A tick at which another voter's chain differs.
    fn mismatch(&self) -> Option<Tick>;
    /// A join or a change of speed that it could propose now.
    fn join(&self, roster: &Roster, connections: &Connections) -> Option<Change>;
    /// It has proposed `change`, and must keep everyone from playing past it unaware.
    fn fence(&mut self, change: &Change);
    /// What it reports for `aim`, or `None` if it cannot yet.
    fn testify(&mut self, aim: Aim, connections: &Connections) -> Option<Testimony>;
    /// The last agreed tick that it could go on from.
    fn holds(&self) -> Option<Tick>;
    fn round_trip(&self) -> Duration;
}

/// How the roster has changed.
pub enum Update {
    /// This change has closed the epoch before the roster's.
    Decided(Change),
    /// It has been replaced, without the decisions between.
    Replaced,
}

pub struct Membership {
    pub detector: Detector,
    pub journal: Journal,
    /// The pass that this peer shows, and puts into tickets.
    pub pass: Option<Secret>,
    key: Key,
    incarnation: u64,
    entropy: [u8; 32],
    roster: Option<Roster>,
    ballots: Ballots,
    abandoned: Option<(Epoch, Acceptor<Change>)>,
    history: History,
    /// Votes from this voter to itself.
    own_votes: VecDeque<Vote>,
    /// Since when too few voters are in reach.
    cut_off_since: Option<Time>,
    playing_heard_at: Option<Time>,
    resigned_at: Option<Time>,
    /// Since when it knows that its epoch is closed.
    behind_since: Option<Time>,
}

impl Membership {
    pub fn new(
        now: Time,
        credentials: &Credentials,
        silence: Duration,
        pass: Option<Secret>,
        memory: Memory,
    ) -> Self {
        let mut membership = Self {
            detector: Detector::new(now, silence),
            journal: Journal::default(),
            pass: pass.or(memory.pass),
            key: credentials.key,
            incarnation: credentials.incarnation,
            entropy: credentials.entropy,
            roster: None,
            ballots: Ballots::default(),
            abandoned: memory.abandoned,
            history: History::default(),
            own_votes: VecDeque::new(),
            cut_off_since: None,
            playing_heard_at: None,
            resigned_at: None,
            behind_since: None,
        };
        if let Some(roster) = memory.roster {
            // The ticket may be newer than the memory, which only a stranger to the roster needs.
            if let Some(pass) = memory.pass.filter(|_| roster.knows(credentials.key)) {
                membership.take_pass(pass, roster.lock);
            }
            membership.history.restart(&roster, memory.changes);
            membership.enter(now, roster);
            membership.detector.listen_anew(now + LINKING_TIME);
            membership.ballots = Ballots::with(memory.acceptor);
        }
        membership
    }

    /// Forgets the match, for the round with this `tag`.
    pub fn start_over(&mut self, now: Time, tag: &[u8], silence: Duration) {
        // A player who is kicked in this round may know the passes of the last.
        let entropy = instep_sim::Digest::of(&[&self.entropy[..], tag].concat()).0;
        let (key, incarnation) = (self.key, self.incarnation);
        let credentials = Credentials { key, incarnation, person: 0, routes: Vec::new(), entropy };
        let fresh = Self::new(now, &credentials, silence, self.pass, Memory::default());
        self.journal = std::mem::replace(self, fresh).journal;
        self.journal.start_over();
    }

    /// This part of what must outlive the process.
    pub fn memory(&self) -> Memory {
        Memory {
            roster: self.roster.clone(),
            acceptor: self.ballots.acceptor.clone(),
            abandoned: self.abandoned.clone(),
            changes: self.history.latest(2),
            pass: self.pass,
            ..Memory::default()
        }
    }

    pub fn roster(&self) -> Option<&Roster> {
        self.roster.as_ref()
    }

    /// The member that has this peer's key, whichever process that was.
    pub fn listed(&self) -> Option<&Member> {
        self.roster.as_ref()?.by_key(self.key)
    }

    pub fn decisions(&self) -> impl Iterator<Item = &Decision> {
        self.history.summaries()
    }

    pub fn decided_at(&self) -> Time {
        self.history.decided_at()
    }

    pub fn is_voting(&self) -> bool {
        self.ballots.is_active()
    }

    pub fn cut_off_since(&self) -> Option<Time> {
        self.cut_off_since
    }

    /// This process has stood still until `now`, which is nobody's fault.
    pub fn wake(&mut self, now: Time) {
        self.detector.listen_anew(now);
        self.cut_off_since = self.cut_off_since.map(|_| now);
    }

    /// The pass that this peer would bring in with a kick in `epoch`.
    pub fn draw_pass(&self, epoch: Epoch) -> Secret {
        Secret::derive(&[&self.entropy[..], &epoch.0.to_le_bytes()].concat(), "instep new pass")
    }

    /// Takes `pass` if it lets in more than the one that this peer has. Says whether it did.
    pub fn take_pass(&mut self, pass: Secret, lock: Option<Lock>) -> bool {
        let worth = |pass| [true, false].map(|plays| lock.is_some_and(|it| it.admits(pass, plays)));
        let is_better = worth(Some(pass)) > worth(self.pass);
        if is_better {
            self.pass = Some(pass);
            self.journal.touch();
        }
        is_better
    }

    fn enter(&mut self, now: Time, roster: Roster) {
        let word = self.abandoned.take_if(|(epoch, _)| *epoch == roster.epoch);
        self.ballots = Ballots::with(word.map(|(_, acceptor)| acceptor).unwrap_or_default());
        self.own_votes.clear();
        self.detector.watch(now, &roster, roster.by_key(self.key).map(Member::id));
        (self.roster, self.behind_since) = (Some(roster), None);
        self.journal.touch();
    }

    /// Takes `roster` in place of the one that it has, if that is news. A member that `plays`
    /// and would stay one waits a moment for the decisions instead.
    pub fn adopt(&mut self, now: Time, roster: Roster, plays: bool) -> Option<Update> {
        let is_older =
            |own: &Roster| own.epoch < roster.epoch && own.epoch.fork() == roster.epoch.fork();
        let since = |member: Option<&Member>| member.map(|member| member.since);
        let stays = plays && since(self.listed()) == since(roster.by_key(self.key));
        if !self.roster.as_ref().is_none_or(is_older)
            || stays && now < *self.behind_since.get_or_insert(now) + AWAIT_DECISIONS
        {
            return None;
        }
        self.history.restart(&roster, Vec::new());
        self.enter(now, roster);
        Some(Update::Replaced)
    }

    /// Closes the epoch `closed` with `change`, if that is the roster's.
    pub fn decide(
        &mut self,
        now: Time,
        closed: Epoch,
        change: Change,
    ) -> Result<Option<Update>, Malformed> {
        let Some(roster) = self.roster.as_ref().filter(|it| it.epoch == closed) else {
            return Ok(None);
        };
        let next = roster.after(&change).ok_or(Malformed)?;
        self.history.push(now, roster, change.clone());
        self.enter(now, next);
        Ok(Some(Update::Decided(change)))
    }

    /// Moves the roster to a new fork, in which this peer decides `change` alone.
    pub fn fork(
        &mut self,
        now: Time,
        change: impl FnOnce(&Roster) -> Option<Change>,
    ) -> Option<Update> {
        let mut roster = self.roster.clone()?;
        let [low, high, ..] = self.draw_pass(roster.epoch).0;
        roster.epoch = roster.epoch.forked(u16::from_le_bytes([low, high]));
        let change = change(&roster).filter(|change| roster.after(change).is_some())?;
        self.leave_fork();
        self.history.restart(&roster, Vec::new());
        let epoch = self.roster.insert(roster).epoch;
        self.decide(now, epoch, change).ok()?
    }

    /// Forgets the roster, to take that of another fork. Its votes stay on record.
    pub fn leave_fork(&mut self) {
        if let Some(roster) = self.roster.take() {
            self.abandoned = Some((roster.epoch, std::mem::take(&mut self.ballots).acceptor));
            self.journal.touch();
        }
    }

    /// The peer on a path knows the roster of `theirs`. Tells it what it has missed, if it may know.
    pub fn remind(
        &mut self,
        now: Time,
        from: Sender,
        theirs: Option<Epoch>,
        connections: &mut Connections,
    ) {
        let Some(roster) = &self.roster else { return };
        let is_behind = |it: Epoch| it < roster.epoch && it.fork() == roster.epoch.fork();
        let is_known = |link: &super::connections::Link| {
            connections.book.is_player(link.key) || roster.ban(link.key).is_some()
        };
        if theirs.is_none_or(is_behind) && connections.link(from.path.link).is_some_and(is_known) {
            self.history.remind(now, from.path, theirs, roster, connections);
        }
    }

    /// A packet of `epoch` has come from the member named `id`, which therefore has its streams.
    pub fn hear_packet(&mut self, now: Time, id: Seat, epoch: Epoch) {
        let is_current = |roster: &Roster| {
            roster.epoch.fork() == epoch.fork()
                && roster.member(id).is_some_and(|it| it.votes() && it.since <= epoch)
        };
        if self.roster.as_ref().is_some_and(is_current) {
            self.playing_heard_at = Some(now);
        }
    }

    /// The member named `id` gives up the membership that began in `since`.
    pub fn hear_resignation(&mut self, id: Seat, since: Epoch, reason: LeaveReason) {
        if self.roster.as_ref().and_then(|it| it.member(id)).is_some_and(|it| it.since == since) {
            self.detector.suspect(id, if reason.bans() { LeaveReason::Restarted } else { reason });
        }
    }

    /// Takes a vote of the roster's epoch from the voter named `from`.
    pub fn take_vote(
        &mut self,
        now: Time,
        from: Seat,
        vote: Vote,
        is_playing: bool,
        connections: &mut Connections,
    ) -> Result<Option<Update>, Malformed> {
        let Some(roster) = &self.roster else { return Ok(None) };
        let votes = |member: Option<&Member>| member.is_some_and(Member::votes);
        if !votes(roster.member(from)) || !votes(self.listed()) {
            return Ok(None);
        }
        if matches!(
            vote,
            Vote::Prepare(_, Aim { revival: true, .. }) | Vote::Promise(.., Testimony::Out(..))
        ) {
            self.detector.suspect(from, LeaveReason::Restarted);
        }
        if is_playing && matches!(vote, Vote::Prepare(_, Aim { revival: true, .. })) {
            return Ok(None);
        }
        let Some(change) = self.ballots.take(now, from, vote, roster)? else { return Ok(None) };
        let (closed, members) = (roster.epoch, roster.members.iter().map(Member::id).collect());
        connections.send_to(members, &Message::Decided(closed, change.clone()));
        self.decide(now, closed, change)
    }

    /// The memory is durable, so the votes that waited for it go out.
    pub fn stored(&mut self, connections: &mut Connections) {
        for (epoch, leader, vote) in self.journal.end_write() {
            if self.roster.as_ref().is_some_and(|roster| roster.epoch == epoch) {
                self.send_vote(leader.into(), vote, connections);
            }
        }
    }

    fn send_vote(&mut self, to: Seats, vote: Vote, connections: &mut Connections) {
        let Some((roster, me)) = self.roster.as_ref().zip(self.listed().map(Member::id)) else {
            return;
        };
        if to.contains(me) {
            self.own_votes.push_back(vote.clone());
        }
        connections.send_to(to - me.into(), &Message::Vote(roster.epoch, me, vote));
    }

    /// The voters in reach, this one included.
    fn voters_in_reach(&self, now: Time, roster: &Roster) -> Seats {
        let me = self.listed().map_or(Seats::NONE, |me| me.id().into());
        (self.detector.in_reach(now) | me) & roster.voter_ids()
    }

    /// Whether the voters in reach are a quorum.
    pub fn has_quorum(&self, now: Time) -> bool {
        self.roster.as_ref().is_some_and(|it| it.is_quorum(self.voters_in_reach(now, it)))
    }

    /// Notes whether this voter has a quorum in reach, and says so when that has changed.
    pub fn count_quorum(&mut self, now: Time) -> Option<bool> {
        let Some((roster, me)) = self.roster.as_ref().zip(self.listed().filter(|me| me.votes()))
        else {
            self.cut_off_since = None;
            return None;
        };
        let in_reach = self.voters_in_reach(now, roster);
        let Some(since) = self.cut_off_since else {
            self.cut_off_since = (!roster.is_quorum(in_reach)).then_some(now);
            return self.cut_off_since.map(|_| false);
        };
        if !roster.is_quorum(in_reach & (self.detector.heard_after(since) | me.id().into())) {
            return None;
        }
        // The others' links may need a moment longer to heal.
        self.cut_off_since = None;
        self.detector.listen_anew(now);
        self.ballots.start_over();
        Some(true)
    }

    /// Tells the voters that the membership on the roster is over, so that they end it.
    pub fn resign(&mut self, now: Time, reason: LeaveReason, connections: &mut Connections) {
        if let Some((roster, me)) = self.roster.as_ref().zip(self.listed())
            && self.resigned_at.is_none_or(|at| now >= at + RESIGN_EVERY)
        {
            let to = roster.voter_ids() - me.id().into();
            connections
                .send_to(to, &Message::Resigned { epoch: roster.epoch, since: me.since, reason });
            self.resigned_at = to.iter().any(|id| connections.path_to(id).is_some()).then_some(now);
        }
    }

    /// Starts a ballot if one is needed and it is this voter's turn.
    pub fn consider_ballot(&mut self, now: Time, voter: &impl Voter, connections: &Connections) {
        let Some((roster, me)) = self.roster.as_ref().zip(self.listed().filter(|me| me.votes()))
        else {
            return;
        };
        let (id, revival) = (me.id(), !voter.is_playing());
        if roster.host().map(Member::id) != Some(id) || revival {
            self.detector.acquit(LeaveReason::Kicked);
        }
        let suspects = self.detector.suspects(now);
        let quits = voter.is_quitting() && roster.voters().count() > 1;
        let leavers = suspects | if quits || revival { id.into() } else { Seats::NONE };
        let kicks =
            suspects.iter().any(|id| self.detector.reason(now, id) == Some(LeaveReason::Kicked));
        let aim = Aim {
            leavers,
            kicks,
            mismatch: voter.mismatch().filter(|_| leavers.is_empty()),
            revival,
        };

        let others = self.voters_in_reach(now, roster) - id.into();
        let before = if revival { others } else { others - suspects } & Seats::first(id.0);
        self.ballots.pacing = Pacing { rank: before.len(), round_trip: voter.round_trip() };
        let join = voter.join(roster, connections);
        let is_own = quits || kicks || matches!(join, Some(Change::Admit(_) | Change::Speed(..)));
        let is_wanted = !leavers.is_empty() || aim.mismatch.is_some() || join.is_some();
        let defers = revival && self.playing_heard_at.is_some_and(|at| now < at + PLAYING_HEARD);
        if self.cut_off_since.is_some() || defers || !(is_wanted || self.ballots.is_active()) {
            return self.ballots.start_over();
        }
        self.ballots.lead(now, (id, self.incarnation), roster.voter_ids(), aim, is_own);
    }

    /// Answers, proposes and sends whatever the ballots have made possible. Call it until it
    /// gives no update.
    pub fn pursue(
        &mut self,
        now: Time,
        voter: &mut impl Voter,
        connections: &mut Connections,
    ) -> Option<Update> {
        loop {
            let (roster, me) = self.roster.as_ref().zip(self.listed().map(Member::id))?;
            let (epoch, in_reach) = (roster.epoch, self.voters_in_reach(now, roster));
            let own_reason = match voter.is_playing() {
                true => voter.is_quitting().then_some(LeaveReason::Quit),
                false => Some(LeaveReason::Restarted),
            };
            let reason = &|id| if id == me { own_reason } else { self.detector.reason(now, id) };
            let pass = self.draw_pass(epoch);
            self.ballots.answer(|aim| voter.testify(aim, connections));
            self.ballots.pursue(now, roster, in_reach, |aim, testimonies| {
                let (lock, held) = (Lock::of(pass), voter.holds());
                let change = Findings { roster, aim, testimonies, reason, in_reach, held, lock }
                    .choose(|| voter.join(roster, connections).unwrap_or(Change::Nothing))?;
                voter.fence(&change);
                Some(change)
            });
            for (leader, vote) in self.ballots.answers.drain(..) {
                self.journal.hold((epoch, leader, vote));
            }
            for (to, vote) in std::mem::take(&mut self.ballots.requests) {
                self.send_vote(to, vote, connections);
            }
            let vote = self.own_votes.pop_front()?;
            // A bad proposal of its own can only stem from another's promise, and is let lapse.
            if let Ok(Some(update)) = self.take_vote(now, me, vote, voter.is_playing(), connections)
            {
                return Some(update);
            }
        }
    }

    /// Whether [`Self::pursue`] could have anything to do.
    pub fn is_busy(&self) -> bool {
        self.ballots.is_busy() || !self.own_votes.is_empty()
    }
}
