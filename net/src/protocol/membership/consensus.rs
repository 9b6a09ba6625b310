//! Single-decree Paxos: how the voters of an epoch agree on the change that closes it.
//!
//! It knows no time, no link and no disk. Its caller decides when to lead a ballot and what to
//! propose, and makes the [`Acceptor`] durable before it lets any answer out.

use instep_sim::{Seat, Seats};
use serde::{Deserialize, Serialize};

/// Orders the attempts to decide. No two processes use the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ballot {
    pub round: u32,
    pub leader: Seat,
    /// The leader's, so that a restarted one cannot propose a second value in an old ballot.
    pub incarnation: u64,
}

/// A voter's word, which belongs to its key and outlives its process.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Acceptor<V> {
    promised: Option<Ballot>,
    accepted: Option<(Ballot, V)>,
}

impl<V> Default for Acceptor<V> {
    fn default() -> Self {
        Self { promised: None, accepted: None }
    }
}

impl<V> Acceptor<V> {
    /// The highest ballot heard of. Once there is one, the epoch must be brought to an end.
    pub fn promised(&self) -> Option<Ballot> {
        self.promised
    }

    /// What a promise has to report.
    pub fn accepted(&self) -> Option<&(Ballot, V)> {
        self.accepted.as_ref()
    }

    /// Heeds no ballot below `ballot` from now on, or names the higher one that it heeds.
    pub fn promise(&mut self, ballot: Ballot) -> Result<(), Ballot> {
        if let Some(higher) = self.promised.filter(|promised| *promised > ballot) {
            return Err(higher);
        }
        self.promised = Some(ballot);
        Ok(())
    }

    /// Accepts `value`, or names the higher ballot that it heeds.
    pub fn accept(&mut self, ballot: Ballot, value: V) -> Result<(), Ballot> {
        self.promise(ballot)?;
        self.accepted = Some((ballot, value));
        Ok(())
    }
}

/// The leader's side of one ballot.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Proposer<V> {
    ballot: Ballot,
    promised_by: Seats,
    /// Of the values that the promises report, the one of the highest ballot.
    earlier: Option<(Ballot, V)>,
    proposal: Option<V>,
    accepted_by: Seats,
}

impl<V> Proposer<V> {
    pub fn new(ballot: Ballot) -> Self {
        let (promised_by, accepted_by) = (Seats::NONE, Seats::NONE);
        Self { ballot, promised_by, earlier: None, proposal: None, accepted_by }
    }

    pub fn ballot(&self) -> Ballot {
        self.ballot
    }

    pub fn promised_by(&self) -> Seats {
        self.promised_by
    }

    pub fn has_proposed(&self) -> bool {
        self.proposal.is_some()
    }

    /// `voter` has promised, and had `accepted` this before.
    pub fn take_promise(&mut self, voter: Seat, accepted: Option<(Ballot, V)>) {
        self.promised_by |= voter.into();
        let ballot = |vote: &Option<(Ballot, V)>| vote.as_ref().map(|(ballot, _)| *ballot);
        if ballot(&accepted) > ballot(&self.earlier) {
            self.earlier = accepted;
        }
    }

    /// Fixes the value to send out, once a quorum has promised. A value that may already have been
    /// chosen goes first; only without one is `choose` asked, which may want to wait.
    pub fn propose(
        &mut self,
        is_quorum: impl Fn(Seats) -> bool,
        choose: impl FnOnce() -> Option<V>,
    ) -> Option<&V> {
        if self.has_proposed() || !is_quorum(self.promised_by) {
            return None;
        }
        self.proposal = self.earlier.take().map(|(_, value)| value).or_else(choose);
        self.proposal.as_ref()
    }

    /// `voter` has accepted. Gives the value once it is chosen.
    pub fn take_acceptance(
        &mut self,
        voter: Seat,
        is_quorum: impl Fn(Seats) -> bool,
    ) -> Option<&V> {
        self.accepted_by |= voter.into();
        self.proposal.as_ref().filter(|_| is_quorum(self.accepted_by))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeSet, HashSet};

    use super::*;

    /// Three voters and one ballot a leader, each of which wants its own value.
    #[derive(Clone, PartialEq, Eq, Hash)]
    struct World {
        acceptors: [Acceptor<usize>; 3],
        proposers: Vec<Proposer<usize>>,
        restarts_left: u8,
        chosen: BTreeSet<usize>,
    }

    fn majority(voters: Seats) -> bool {
        voters.len() >= 2
    }

    impl World {
        /// Every state that one more request and its answer can lead to. A lost answer is a step
        /// of its own; a late one has the effect of a prompt one that the leader acts on later.
        fn successors(&self, forgets: bool) -> Vec<Self> {
            let mut next = Vec::new();
            for (leader, voter) in
                (0..self.proposers.len()).flat_map(|l| (0..3).map(move |v| (l, v)))
            {
                let (ballot, seat) = (self.proposers[leader].ballot, Seat(voter as u8));
                let mut world = self.clone();
                if world.acceptors[voter].promise(ballot).is_ok() {
                    next.push(world.clone());
                    let accepted = world.acceptors[voter].accepted().cloned();
                    if !world.proposers[leader].has_proposed() {
                        world.proposers[leader].take_promise(seat, accepted);
                        next.push(world.clone());
                        world.proposers[leader].propose(majority, || Some(leader));
                        next.push(world);
                    }
                }
                let mut world = self.clone();
                if let Some(value) = self.proposers[leader].proposal
                    && world.acceptors[voter].accept(ballot, value).is_ok()
                {
                    next.push(world.clone());
                    world.chosen.extend(world.proposers[leader].take_acceptance(seat, majority));
                    next.push(world);
                }
            }
            for voter in (0..3).filter(|_| forgets && self.restarts_left > 0) {
                let mut world = Self { restarts_left: self.restarts_left - 1, ..self.clone() };
                world.acceptors[voter] = Acceptor::default();
                next.push(world);
            }
            next
        }
    }

    /// The sets of values that can come to be chosen, over every order of events.
    fn outcomes(ballots: &[(u32, u8, u64)], forgets: bool) -> BTreeSet<BTreeSet<usize>> {
        let proposer = |&(round, seat, incarnation)| {
            Proposer::new(Ballot { round, leader: Seat(seat), incarnation })
        };
        let first = World {
            acceptors: Default::default(),
            proposers: ballots.iter().map(proposer).collect(),
            restarts_left: 1,
            chosen: BTreeSet::new(),
        };
        let (mut seen, mut open) = (HashSet::from([first.clone()]), vec![first]);
        while let Some(world) = open.pop() {
            open.extend(world.successors(forgets).into_iter().filter(|it| seen.insert(it.clone())));
        }
        seen.into_iter().map(|world| world.chosen).collect()
    }

    #[test]
    #[ignore = "slow: `.ci/run slow` runs it"]
    fn slow_in_no_order_of_events_are_two_values_chosen() {
        // The third ballot is the first one's leader after a restart.
        let found = outcomes(&[(0, 0, 1), (0, 1, 1), (0, 0, 2)], false);
        assert_eq!(found, [[].into(), [0].into(), [1].into(), [2].into()].into());
    }

    #[test]
    fn a_voter_that_forgets_its_word_lets_two_values_be_chosen() {
        assert!(outcomes(&[(0, 0, 1), (0, 1, 1)], true).contains(&[0, 1].into()));
    }
}
