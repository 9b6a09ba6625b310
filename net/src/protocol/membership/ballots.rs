//! One epoch's voting in time: when to lead a ballot, whom to wait for, and what to answer.
//!
//! Timeouts start ballots and never decide them.

use std::time::Duration;

use instep_sim::{Seat, Seats, Tick};
use serde::{Deserialize, Serialize};

use super::consensus::{Acceptor, Ballot, Proposer};
use super::{Change, Roster};
use crate::protocol::Time;
use crate::protocol::connections::Introduction;
use crate::protocol::wire::{Batch, Malformed};

/// Voters take turns to start the ballot that they all want.
const TURN: Duration = Duration::from_millis(120);
const BALLOT_TIME: Duration = Duration::from_millis(500);
/// A ballot waits this long for voters that it does not need, so that hardly anyone has to go back.
const WAIT_FOR_ALL: Duration = Duration::from_millis(200);
/// A desync's ballot waits longer, since a missing voter could turn the majority.
const WAIT_FOR_HASHES: Duration = Duration::from_secs(1);
/// A promise can be long and take its time on a narrow link. It is repeated after this long, and
/// then ever more rarely.
const ANSWER_AGAIN: Duration = Duration::from_secs(2);
/// A request is repeated for voters that had no link when it was sent, each time after twice as long.
const REPEAT: Duration = Duration::from_millis(150);

/// What a ballot is about, which says what voters must report.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Aim {
    pub leavers: Seats,
    /// Some of them are kicked, which only the host may ask.
    pub kicks: bool,
    /// A tick at which two chains differ.
    pub mismatch: Option<Tick>,
    /// The leader has no streams. A voter that has takes no part, and leads a ballot itself.
    pub revival: bool,
}

/// What a voter reports with its promise.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Testimony {
    Playing {
        /// The end of each leaver's stream, of which the voter takes no more.
        tails: Vec<(Seat, Batch)>,
        hashes: Option<Hashes>,
    },
    /// It was restarted or has lost its place, and holds the agreed history through this tick.
    Out(Option<Tick>, Introduction),
}

/// A voter's part in finding a desync.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hashes {
    /// A prefix of its chain at each tick from `first` on.
    pub first: Tick,
    pub prefixes: Vec<u32>,
    /// Its game goes no further until the ballot has ended.
    pub halted_at: Tick,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Vote {
    Prepare(Ballot, Aim),
    Promise(Ballot, Option<(Ballot, Change)>, Testimony),
    Accept(Ballot, Change),
    Accepted(Ballot),
    /// The voter heeds this higher ballot.
    Outbid(Ballot),
}

/// This voter's place among the others, which sets its timeouts.
#[derive(Clone, Copy, Default)]
pub struct Pacing {
    /// How many voters it lets go first.
    pub rank: u8,
    pub round_trip: Duration,
}

impl Pacing {
    fn turn(self) -> Duration {
        (TURN + self.round_trip / 2) * self.rank.into()
    }

    fn wait_for_all(self, aim: Aim) -> Duration {
        match aim {
            Aim { mismatch: Some(_), .. } => WAIT_FOR_HASHES + 2 * self.round_trip,
            Aim { leavers: Seats::NONE, .. } => Duration::ZERO,
            _ => WAIT_FOR_ALL + self.round_trip,
        }
    }
}

struct Campaign {
    proposer: Proposer<Change>,
    aim: Aim,
    impatient_at: Time,
    testimonies: Vec<(Seat, Testimony)>,
    /// What it asks of the voters now, who has yet to answer, and when to ask them again.
    request: (Vote, Seats, Time),
    repeats: u32,
}

#[derive(Default)]
pub struct Ballots {
    pub acceptor: Acceptor<Change>,
    pub pacing: Pacing,
    /// Votes to send at once.
    pub requests: Vec<(Seats, Vote)>,
    /// Votes to send once the acceptor is durable.
    pub answers: Vec<(Seat, Vote)>,
    /// The highest round heard of.
    round: Option<u32>,
    /// Ballots since this voter last had reason to hope. Each gets more time than the one before.
    attempts: u32,
    /// A ballot that has been promised to, and is yet to be answered.
    unanswered: Option<(Ballot, Aim)>,
    /// When this process last set out to answer one.
    asked_at: Option<Time>,
    /// How often it has answered one again.
    repeats: u32,
    campaign: Option<Campaign>,
    /// When this voter may start a ballot; `None` until it wants to.
    turn_at: Option<Time>,
}

impl Ballots {
    pub fn with(acceptor: Acceptor<Change>) -> Self {
        Self { round: acceptor.promised().map(|ballot| ballot.round), acceptor, ..Self::default() }
    }

    /// Whether a ballot has begun. Promises freeze things, so it must then be brought to an end.
    pub fn is_active(&self) -> bool {
        self.acceptor.promised().is_some()
    }

    /// Whether anything waits to be answered, proposed or sent.
    pub fn is_busy(&self) -> bool {
        self.unanswered.is_some()
            || self.campaign.is_some()
            || !(self.requests.is_empty() && self.answers.is_empty())
    }

    /// Forgets how long this voter meant to wait, and any ballot of its own.
    pub fn start_over(&mut self) {
        (self.turn_at, self.attempts, self.campaign) = (None, 0, None);
    }

    /// Leads a ballot for `aim` if it is this voter's turn. `at_once` skips the first wait.
    pub fn lead(&mut self, now: Time, me: (Seat, u64), voters: Seats, aim: Aim, at_once: bool) {
        // Voters report only the streams of the leavers that a ballot names.
        let is_outdated = self.campaign.as_ref().is_some_and(|campaign| {
            !campaign.proposer.has_proposed() && !(aim.leavers - campaign.aim.leavers).is_empty()
        });
        let first_turn = now + if at_once { Duration::ZERO } else { self.pacing.turn() };
        if now < *self.turn_at.get_or_insert(first_turn) && !is_outdated {
            return;
        }
        let round = self.round.map_or(0, |seen| seen.saturating_add(1));
        let ballot = Ballot { round, leader: me.0, incarnation: me.1 };
        self.stand_back(now, ballot, self.pacing.wait_for_all(aim));
        self.campaign = Some(Campaign {
            proposer: Proposer::new(ballot),
            aim,
            impatient_at: now + self.pacing.wait_for_all(aim),
            testimonies: Vec::new(),
            request: (Vote::Prepare(ballot, aim), voters, now),
            repeats: 0,
        });
    }

    /// Gives `ballot` time to finish.
    fn stand_back(&mut self, now: Time, ballot: Ballot, extra: Duration) {
        self.attempts += u32::from(self.round < Some(ballot.round));
        self.round = self.round.max(Some(ballot.round));
        self.campaign.take_if(|campaign| campaign.proposer.ballot() < ballot);
        let time = (BALLOT_TIME + 3 * self.pacing.round_trip) * (1 + self.attempts.min(9) / 3);
        self.turn_at = Some(now + time + extra + self.pacing.turn());
    }

    /// Takes a vote from the voter named `from`. Gives the change once it is chosen.
    pub fn take(
        &mut self,
        now: Time,
        from: Seat,
        vote: Vote,
        roster: &Roster,
    ) -> Result<Option<Change>, Malformed> {
        let promised = self.acceptor.promised();
        match vote {
            Vote::Prepare(ballot, _) | Vote::Accept(ballot, _) if ballot.leader != from => {
                return Err(Malformed);
            }
            Vote::Prepare(_, aim) if aim.kicks && roster.host().map(|it| it.id()) != Some(from) => {
            }
            Vote::Prepare(ballot, aim) => match self.acceptor.promise(ballot) {
                Ok(()) => {
                    let is_new = promised != Some(ballot);
                    if is_new {
                        self.stand_back(now, ballot, self.pacing.wait_for_all(aim));
                    }
                    let wait = ANSWER_AGAIN * (1 << (2 * self.repeats).min(4));
                    if is_new || self.asked_at.is_none_or(|at| now > at + wait) {
                        self.repeats += u32::from(!is_new);
                        (self.unanswered, self.asked_at) = (Some((ballot, aim)), Some(now));
                    }
                }
                Err(higher) => self.requests.push((from.into(), Vote::Outbid(higher))),
            },
            Vote::Accept(ballot, change) => {
                roster.after(&change).ok_or(Malformed)?;
                match self.acceptor.accept(ballot, change) {
                    Ok(()) => {
                        self.stand_back(now, ballot, Duration::ZERO);
                        self.unanswered = None;
                        self.answers.push((from, Vote::Accepted(ballot)));
                    }
                    Err(higher) => self.requests.push((from.into(), Vote::Outbid(higher))),
                }
            }
            Vote::Promise(ballot, accepted, testimony) => {
                if let Some(campaign) =
                    self.campaign(ballot).filter(|it| !it.proposer.has_proposed())
                {
                    campaign.proposer.take_promise(from, accepted);
                    campaign.request.1 = campaign.request.1 - from.into();
                    campaign.testimonies.retain(|(voter, _)| *voter != from);
                    campaign.testimonies.push((from, testimony));
                }
            }
            Vote::Accepted(ballot) => {
                let Some(campaign) = self.campaign(ballot) else { return Ok(None) };
                campaign.request.1 = campaign.request.1 - from.into();
                let is_quorum = |ids| roster.is_quorum(ids);
                return Ok(campaign.proposer.take_acceptance(from, is_quorum).cloned());
            }
            Vote::Outbid(higher) => {
                self.round = self.round.max(Some(higher.round));
                // Its leader may have given up. If not, that ballot reaches this voter in time.
                if self.campaign.take_if(|it| it.proposer.ballot() < higher).is_some() {
                    self.turn_at = Some(now + TURN + self.pacing.round_trip + self.pacing.turn());
                }
            }
        }
        Ok(None)
    }

    fn campaign(&mut self, ballot: Ballot) -> Option<&mut Campaign> {
        self.campaign.as_mut().filter(|campaign| campaign.proposer.ballot() == ballot)
    }

    /// Answers the ballot that waits, if `testify` has what it asks for.
    pub fn answer(&mut self, testify: impl FnOnce(Aim) -> Option<Testimony>) {
        if let Some((ballot, aim)) = self.unanswered
            && let Some(testimony) = testify(aim)
        {
            let accepted = self.acceptor.accepted().cloned();
            self.answers.push((ballot.leader, Vote::Promise(ballot, accepted, testimony)));
            self.unanswered = None;
        }
    }

    /// Moves this voter's own ballot on: proposes what `choose` makes of the testimonies once
    /// those `in_reach` have given theirs, and asks whoever has not answered.
    pub fn pursue(
        &mut self,
        now: Time,
        roster: &Roster,
        in_reach: Seats,
        choose: impl FnOnce(Aim, &[(Seat, Testimony)]) -> Option<Change>,
    ) {
        let Some(campaign) = &mut self.campaign else { return };
        let Campaign { proposer, aim, impatient_at, testimonies, request, repeats } = campaign;
        let (ballot, expected) =
            (proposer.ballot(), in_reach - aim.leavers - proposer.promised_by());
        if (expected.is_empty() || now >= *impatient_at)
            && let Some(change) =
                proposer.propose(|ids| roster.is_quorum(ids), || choose(*aim, testimonies))
        {
            *request = (Vote::Accept(ballot, change.clone()), roster.voter_ids(), now);
            *repeats = 0;
        }
        let (vote, silent, repeat_at) = request;
        if now >= *repeat_at && !silent.is_empty() {
            *repeat_at = now + REPEAT * (1 << *repeats) + 2 * self.pacing.round_trip;
            *repeats = (*repeats + 1).min(4);
            self.requests.push((*silent, vote.clone()));
        }
    }
}
