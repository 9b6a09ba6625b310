//! When a match may stand still for good: only if too many of its players have really died.

use instep_sim::{Game, Seats};

use super::{Settled, Violation};
use crate::Peer;
use crate::lab::script::Duty;
use crate::lab::{Lab, Node};
use crate::protocol::{Failure, Phase, Player, Presence, Refusal};

impl<G: Game> Lab<G> {
    /// Passes a standstill if no survivor has a quorum left and each says so.
    pub(super) fn excuse_standstill(&self, complaint: String) -> Result<Settled, Violation> {
        let seated: Vec<_> = self.seated().collect();
        let says_so = |node: &Node| self.phase(*node) == Phase::NoQuorum;
        let lacks = |view: &Vec<Player>| !self.has_quorum(view, None);
        let lost = if seated.is_empty() {
            self.last_views.iter().any(lacks) || self.with_duty(Duty::Finish).next().is_none()
        } else {
            let mut views = seated.iter().filter_map(|&node| self.peer(node, Peer::players));
            seated.iter().all(says_so) && views.all(|view| lacks(&view))
        };
        if lost { Ok(Settled::NoQuorum) } else { Err(self.violation(complaint)) }
    }

    /// The processes that believe that they hold a seat in the match.
    pub(in crate::lab) fn seated(&self) -> impl Iterator<Item = Node> {
        self.network
            .nodes()
            .filter(|&node| matches!(self.phase(node), Phase::Playing | Phase::NoQuorum))
    }

    /// Whether the living among the players of `view`, not counting `without`, hold most seats,
    /// or exactly half with the lowest. A restarted process is not the one that was seated.
    pub(in crate::lab) fn has_quorum(&self, view: &[Player], without: Option<Node>) -> bool {
        let lives = |player: &&Player| {
            self.network.nodes().filter(|&node| Some(node) != without).any(|node| {
                let life = &self.lives[node.0];
                let stays = life.duty == Duty::Finish
                    || life.duty == Duty::Excused && self.phase(node) != Phase::Closed;
                // Its host died before telling it of the start, or of the others.
                let closed = Some(&Failure::Refused(Refusal::LobbyClosed));
                let left_in_lobby = self.peer(node, |peer| peer.failure() == closed) == Some(true);
                life.name == player.name && stays && !left_in_lobby
            })
        };
        let members = view.iter().filter(|player| player.presence == Presence::Present);
        let seats = |player: &Player| player.seats.iter();
        let living: Seats = members.clone().filter(lives).flat_map(seats).collect();
        let dead = members.flat_map(seats).collect::<Seats>() - living;
        living.len() > dead.len() || living.len() == dead.len() && living.lowest() < dead.lowest()
    }
}
