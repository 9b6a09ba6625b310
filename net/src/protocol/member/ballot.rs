//! Single-decree Paxos: how the members of an epoch agree on the change that closes it.
//!
//! Timeouts start ballots and never decide them.

use std::time::Duration;

use instep_sim::{Game, Seat, Seats, Tick};
use serde::{Deserialize, Serialize};

use super::Member;
use crate::protocol::Time;
use crate::protocol::context::Context;
use crate::protocol::roster::Change;
use crate::protocol::timeline::Timeline;
use crate::protocol::wire::{Batch, Malformed, Message};

/// Members take turns to start the ballot that they all want.
const TURN: Duration = Duration::from_millis(120);
const BALLOT_TIME: Duration = Duration::from_millis(500);
/// A ballot waits this long for voters that it does not need, so that hardly anyone has to go back.
const WAIT_FOR_ALL: Duration = Duration::from_millis(200);
/// A desync's ballot waits longer, since a missing voter could turn the majority.
const WAIT_FOR_HASHES: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ballot {
    round: u32,
    leader: Seat,
}

/// What a ballot is about, which says what voters must report.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Aim {
    pub leavers: Seats,
    /// A tick at which two chains differ.
    pub mismatch: Option<Tick>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Promise {
    accepted: Option<(Ballot, Change)>,
    /// The end of each leaver's stream, of which the voter takes no more.
    pub tails: Vec<(Seat, Batch)>,
    /// A piece of the voter's chain at each tick from this one to where it has halted.
    pub chain: Option<(Tick, Vec<u32>)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Vote {
    Prepare(Ballot, Aim),
    Promise(Ballot, Promise),
    Accept(Ballot, Change),
    Accepted(Ballot),
}

struct Campaign {
    ballot: Ballot,
    aim: Aim,
    impatient_at: Time,
    promises: Vec<(Seat, Promise)>,
    proposal: Option<Change>,
    accepted_by: Seats,
}

/// One epoch's voting.
#[derive(Default)]
pub struct Ballots {
    /// This member has reported its hashes, and plays no further.
    pub halted: bool,
    /// This member has proposed something for this tick, and writes no input from there on.
    /// Nobody can play a tick without that input, so nobody plays it unaware.
    pub fence: Option<Tick>,
    promised: Option<Ballot>,
    accepted: Option<(Ballot, Change)>,
    /// A request for hashes that this member does not have yet.
    postponed: Option<(Ballot, Aim)>,
    campaign: Option<Campaign>,
    /// When this member may start one; `None` until it wants to.
    turn_at: Option<Time>,
}

impl Ballots {
    /// Forgets how long this member meant to wait for a ballot that had no quorum.
    pub fn take_turn_anew(&mut self) {
        self.turn_at = None;
    }

    /// Whether a ballot has begun. Promises freeze things, so it must then be brought to an end.
    pub fn is_active(&self) -> bool {
        self.promised.is_some()
    }
}

impl<G: Game> Member<G> {
    /// Starts a ballot if one is needed and it is this member's turn.
    pub(super) fn consider_ballot(&mut self, timeline: &mut Timeline<G>, cx: &mut Context<G>) {
        if !self.tenure.votes() || self.cut_off_since.is_some() {
            return;
        }
        let aim = self.aim(cx);
        let shared = !aim.leavers.is_empty() || aim.mismatch.is_some();
        let own = self.quitting || self.admission(timeline, cx).is_some();
        if !(shared || own || self.ballots.is_active() || self.seating().is_some()) {
            self.ballots.turn_at = None;
            return;
        }
        let first_turn = cx.now + if own { Duration::ZERO } else { self.turn(cx) };
        if cx.now < *self.ballots.turn_at.get_or_insert(first_turn) {
            return;
        }
        let round = self.ballots.promised.map_or(0, |seen| seen.round.saturating_add(1));
        let ballot = Ballot { round, leader: self.id };
        let impatient_at = cx.now + self.wait_for_all(aim);
        self.ballots.campaign = Some(Campaign {
            ballot,
            aim,
            impatient_at,
            promises: Vec::new(),
            proposal: None,
            accepted_by: Seats::NONE,
        });
        // On a fast link this could overtake the decision that opened its epoch, and be ignored.
        for remote in self.remotes.iter().filter(|remote| remote.tenure.votes()) {
            self.news.since(remote.epoch).for_each(|news| remote.send::<G>(&news, &mut cx.board));
        }
        self.call(Vote::Prepare(ballot, aim), timeline, cx);
    }

    /// How long this member lets those in lower seats go first.
    fn turn(&self, cx: &Context<G>) -> Duration {
        let before = self.voters_in_reach(cx) & Seats::first(self.id.0);
        (TURN + self.longest_round_trip() / 2) * before.len().into()
    }

    fn wait_for_all(&self, aim: Aim) -> Duration {
        match aim {
            Aim { mismatch: Some(_), .. } => WAIT_FOR_HASHES + 2 * self.longest_round_trip(),
            Aim { leavers: Seats::NONE, .. } => Duration::ZERO,
            _ => WAIT_FOR_ALL + self.longest_round_trip(),
        }
    }

    /// Sends `vote` to every voter, this member last, since its own answer may close the epoch.
    fn call(&mut self, vote: Vote, timeline: &mut Timeline<G>, cx: &mut Context<G>) {
        let message = Message::<G>::Vote(self.roster.epoch, vote.clone());
        let voters = self.remotes.iter().filter(|remote| remote.tenure.votes());
        voters.for_each(|remote| remote.send(&message, &mut cx.board));
        self.answer(self.id, vote, timeline, cx);
    }

    fn answer(&mut self, to: Seat, vote: Vote, timeline: &mut Timeline<G>, cx: &mut Context<G>) {
        match self.remote(to) {
            Some(remote) => {
                remote.send::<G>(&Message::Vote(self.roster.epoch, vote), &mut cx.board)
            }
            // A bad proposal of its own can only stem from another's promise, and is let lapse.
            None => _ = self.vote(to, vote, timeline, cx),
        }
    }

    pub(super) fn vote(
        &mut self,
        from: Seat,
        vote: Vote,
        timeline: &mut Timeline<G>,
        cx: &mut Context<G>,
    ) -> Result<(), Malformed> {
        if !self.tenure.votes() || !self.roster.member(from).is_some_and(|member| member.votes()) {
            return Ok(());
        }
        match vote {
            Vote::Prepare(ballot, _) | Vote::Accept(ballot, _) if ballot.leader != from => {
                return Err(Malformed);
            }
            Vote::Prepare(ballot, _) | Vote::Accept(ballot, _)
                if Some(ballot) < self.ballots.promised => {}
            Vote::Prepare(ballot, aim) => {
                self.stand_back(ballot, self.wait_for_all(aim), cx);
                self.ballots.postponed = Some((ballot, aim));
                self.promise(timeline, cx);
            }
            Vote::Accept(ballot, change) => {
                self.check(&change, timeline)?;
                self.stand_back(ballot, Duration::ZERO, cx);
                self.ballots.accepted = Some((ballot, change));
                self.answer(from, Vote::Accepted(ballot), timeline, cx);
            }
            Vote::Promise(ballot, promise) => {
                if let Some(campaign) =
                    self.campaign(ballot).filter(|campaign| campaign.proposal.is_none())
                {
                    campaign.promises.retain(|(voter, _)| *voter != from);
                    campaign.promises.push((from, promise));
                    self.propose(timeline, cx);
                }
            }
            Vote::Accepted(ballot) => {
                let Some(campaign) = self.campaign(ballot) else { return Ok(()) };
                campaign.accepted_by |= from.into();
                let (voters, change) = (campaign.accepted_by, campaign.proposal.clone());
                if let Some(change) = change.filter(|_| self.roster.is_quorum(voters)) {
                    let news = Message::<G>::Decided(self.roster.epoch, change.clone());
                    self.remotes.iter().for_each(|remote| remote.send(&news, &mut cx.board));
                    self.decide(change, timeline, cx)?;
                }
            }
        }
        Ok(())
    }

    fn campaign(&mut self, ballot: Ballot) -> Option<&mut Campaign> {
        self.ballots.campaign.as_mut().filter(|campaign| campaign.ballot == ballot)
    }

    /// Heeds no ballot below `ballot` from now on, and gives it time to finish.
    fn stand_back(&mut self, ballot: Ballot, extra: Duration, cx: &Context<G>) {
        self.ballots.promised = Some(ballot);
        self.ballots.postponed = None;
        let time = (BALLOT_TIME + 3 * self.longest_round_trip()) * (1 + ballot.round.min(12) / 3);
        self.ballots.turn_at = Some(cx.now + time + extra + self.turn(cx));
    }

    pub(super) fn pursue_ballot(&mut self, timeline: &mut Timeline<G>, cx: &mut Context<G>) {
        self.promise(timeline, cx);
        self.propose(timeline, cx);
    }

    /// Answers the ballot that waits, once this member has the hashes that it asks for.
    fn promise(&mut self, timeline: &mut Timeline<G>, cx: &mut Context<G>) {
        let can_go_on = !self.ballots.halted && !timeline.is_over();
        let behind = |aim: &Aim| {
            self.recovery.is_some() || can_go_on && Some(timeline.tick()) < aim.mismatch
        };
        let answerable = |(_, aim): &(Ballot, Aim)| aim.mismatch.is_none() || !behind(aim);
        let Some((ballot, aim)) = self.ballots.postponed.filter(answerable) else { return };
        self.ballots.postponed = None;
        self.ballots.halted |= aim.mismatch.is_some();
        let promise = Promise {
            accepted: self.ballots.accepted.clone(),
            tails: aim
                .leavers
                .iter()
                .filter_map(|id| Some((id, self.freeze(id, timeline)?)))
                .collect(),
            chain: aim.mismatch.map(|_| super::recovery::recent_chain(timeline)),
        };
        self.answer(ballot.leader, Vote::Promise(ballot, promise), timeline, cx);
    }

    /// Moves this member's own ballot on to its proposal, once enough voters have promised.
    fn propose(&mut self, timeline: &mut Timeline<G>, cx: &mut Context<G>) {
        let Some(campaign) =
            self.ballots.campaign.as_ref().filter(|campaign| campaign.proposal.is_none())
        else {
            return;
        };
        let Campaign { ballot, aim, impatient_at, ref promises, .. } = *campaign;
        let promised: Seats = promises.iter().map(|(voter, _)| *voter).collect();
        let expected = self.voters_in_reach(cx) - aim.leavers - promised;
        if !self.roster.is_quorum(promised) || !expected.is_empty() && cx.now < impatient_at {
            return;
        }
        let earlier = promises
            .iter()
            .filter_map(|(_, promise)| promise.accepted.as_ref())
            .max_by_key(|(ballot, _)| *ballot);
        let change = match earlier {
            Some((_, change)) => change.clone(),
            None => {
                let change = self.choose(aim, promises, timeline, cx);
                self.ballots.fence = self.ballots.fence.into_iter().chain(change.fence()).min();
                change
            }
        };
        if let Some(campaign) = self.campaign(ballot) {
            campaign.proposal = Some(change.clone());
        }
        self.call(Vote::Accept(ballot, change), timeline, cx);
    }
}
