//! The parts that a peer has in every role.

use super::connections::Connections;
use super::controls::Controls;
use super::exit::Exit;
use super::lobby::Applicant;
use super::membership::{Lock, Membership};
use super::replica::Replica;
use super::{Failure, Notice, Secret, Settings, Time};

pub struct Parts {
    pub now: Time,
    pub settings: Settings,
    pub connections: Connections,
    pub membership: Membership,
    pub replica: Replica,
    pub controls: Controls,
    pub exit: Exit,
}

impl Parts {
    /// Gives up, unless the peer is on its way out already.
    pub fn fail(&mut self, failure: impl Into<Failure>) {
        self.exit.fail(self.now, failure.into(), &mut self.replica);
    }

    pub fn is_spectator(&self) -> bool {
        self.controls.count() == 0
    }

    /// This peer, as it asks for seats.
    pub fn applicant(&self) -> Applicant {
        let (key, person) = (self.connections.key, self.connections.me().person());
        Applicant { key, person, seats: self.controls.count(), bots: self.controls.bots() }
    }

    /// Keeps `pass` if it fits `lock` better than the one that tickets have held so far.
    pub fn take_pass(&mut self, pass: Secret, lock: Option<Lock>) {
        if self.membership.take_pass(pass, lock) {
            self.replica.tell(Notice::TicketChanged);
        }
    }
}
