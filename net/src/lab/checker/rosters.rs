//! The rosters and decisions that the processes have learned.

use std::collections::BTreeMap;

use instep_sim::{Seats, Tick};

use crate::lab::Node;
use crate::protocol::{Decision, Key, LeaveReason};

pub(super) struct Rosters {
    keys: Vec<Key>,
    voters: BTreeMap<u64, Vec<(Node, Seats)>>,
    pub decisions: Vec<Decision>,
    /// The node that opened the match, until it first loses its seat.
    pub first_host: Option<Node>,
    /// For each node, a tick of the present history that it is known to hold as agreed.
    held: Vec<Tick>,
    /// For each node, the epoch in which it last lost its seat, and why.
    pub last_leave: Vec<Option<(u64, LeaveReason)>>,
}

/// Whether `present` holds most of the seats of `voters`, or half with the lowest.
pub(super) fn is_quorum(voters: &[(Node, Seats)], present: &[Node]) -> bool {
    let seats = |wanted: bool| -> Seats {
        let side = voters.iter().filter(|(node, _)| present.contains(node) == wanted);
        side.flat_map(|(_, seats)| seats.iter()).collect()
    };
    let (with, without) = (seats(true), seats(false));
    with.len() > without.len() || with.len() == without.len() && with.lowest() < without.lowest()
}

impl Rosters {
    pub fn new(keys: Vec<Key>) -> Self {
        Self {
            voters: BTreeMap::new(),
            decisions: Vec::new(),
            first_host: None,
            held: vec![Tick::ZERO; keys.len()],
            last_leave: vec![None; keys.len()],
            keys,
        }
    }

    pub fn nodes_of(&self, voters: &[(Key, Seats)]) -> Vec<(Node, Seats)> {
        let node = |key| self.keys.iter().position(|it| it == key).map(Node);
        voters.iter().filter_map(|(key, seats)| Some((node(key)?, *seats))).collect()
    }

    pub fn add(&mut self, epoch: u64, voters: &[(Key, Seats)]) {
        let voters = self.nodes_of(voters);
        self.voters.entry(epoch).or_insert(voters);
    }

    pub fn voters(&self, epoch: u64) -> &[(Node, Seats)] {
        self.voters.range(..=epoch).next_back().map_or(&[], |(_, voters)| voters)
    }

    pub fn newest(&self) -> Option<(u64, &[(Node, Seats)])> {
        self.voters.last_key_value().map(|(epoch, voters)| (*epoch, &voters[..]))
    }

    pub fn voter_in(&self, seats: Seats) -> Option<Node> {
        let voters = self.newest()?.1;
        voters.iter().find(|(_, own)| !(*own & seats).is_empty()).map(|(node, _)| *node)
    }

    /// The voter that holds `seats`, or else every node that might be joining in them.
    pub fn holders(&self, seats: Seats) -> Vec<Node> {
        let voters = self.newest().map_or(&[][..], |(_, voters)| voters);
        let others = (0..self.keys.len()).map(Node);
        let others = others.filter(|node| voters.iter().all(|(voter, _)| voter != node));
        self.voter_in(seats).map_or_else(|| others.collect(), |voter| vec![voter])
    }

    /// Whether the match keeps a seat for `node`, and so knows its key.
    pub fn has_seat(&self, node: Node) -> bool {
        let votes = self.newest().is_some_and(|(_, all)| all.iter().any(|(it, _)| *it == node));
        let reserved = |(_, why): (_, LeaveReason)| why != LeaveReason::Quit && !why.bans();
        votes || self.last_leave[node.0].is_some_and(reserved)
    }

    pub fn hold(&mut self, node: Node, epoch: Option<u64>, agreed: Tick) {
        if epoch == self.newest().map(|(newest, _)| newest) {
            self.held[node.0] = agreed;
        }
    }

    pub fn restart(&mut self, node: Node, recorded: Tick) {
        self.held[node.0] = self.held[node.0].min(recorded);
    }

    /// Fails if another process has learned something else for the same epoch.
    pub fn is_new(&self, decision: &Decision) -> Result<bool, String> {
        match self.decisions.iter().find(|known| known.epoch == decision.epoch) {
            Some(known) if known != decision => {
                Err(format!("learned {decision:?}, and another {known:?}"))
            }
            known => Ok(known.is_none()),
        }
    }

    pub fn decide(&mut self, decision: Decision) -> Result<(), String> {
        for &(seats, reason, _) in &decision.left {
            if let Some(node) = self.voter_in(seats) {
                self.last_leave[node.0] = Some((decision.epoch, reason));
                self.first_host.take_if(|host| *host == node);
            }
        }
        if let Some(tick) = decision.revived_at {
            let least = self.held_by_every_quorum();
            if tick < least {
                return Err(format!("revived at tick {tick}, though every quorum holds {least}"));
            }
            self.held.iter_mut().for_each(|held| *held = tick.min(*held));
        }
        self.decisions.push(decision);
        Ok(())
    }

    fn held_by_every_quorum(&self) -> Tick {
        let voters = self.newest().map_or(&[][..], |(_, voters)| voters);
        let mut nodes: Vec<_> = voters.iter().map(|(node, _)| *node).collect();
        nodes.sort_by_key(|node| self.held[node.0]);
        let last = (0..nodes.len()).find(|&last| is_quorum(voters, &nodes[..=last]));
        last.map_or(Tick::ZERO, |last| self.held[nodes[last].0])
    }
}

#[cfg(test)]
mod tests {
    use instep_sim::Seat;

    use super::*;

    #[test]
    fn a_revival_before_a_tick_that_every_quorum_holds_fails() {
        let revive = |tick| {
            let keys: Vec<_> = (0..3).map(|n| Key([n; 32])).collect();
            let mut rosters = Rosters::new(keys.clone());
            rosters
                .add(0, &keys.into_iter().zip((0..).map(|n| Seat(n).into())).collect::<Vec<_>>());
            for (node, held) in [(0, 300), (1, 100), (2, 200)] {
                rosters.hold(Node(node), Some(0), Tick(held));
            }
            let revived_at = Some(Tick(tick));
            rosters.decide(Decision { epoch: 0, left: Vec::new(), revived_at, seated: None })
        };
        assert_eq!(revive(200), Ok(()));
        assert!(revive(199).is_err());
    }
}
