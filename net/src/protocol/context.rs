//! What all the parts of a peer share.

use instep_sim::Game;

use super::controls::Controls;
use super::event::Events;
use super::roster::Roster;
use super::switchboard::Switchboard;
use super::{Config, Event, Failure, LeaveReason, Time};

pub struct Context<G: Game> {
    pub now: Time,
    pub config: Config<G>,
    pub board: Switchboard,
    pub controls: Controls<G>,
    pub events: Events<G>,
    /// The newest roster heard of, to show and to dial from.
    pub roster: Roster,
    pub failure: Option<Failure>,
}

impl<G: Game> Context<G> {
    /// Gives up. Only the first cause is reported.
    pub fn fail(&mut self, failure: impl Into<Failure>) {
        if self.failure.is_none() {
            let failure = failure.into();
            self.events.push(Event::Failed(failure.clone()));
            self.failure = Some(failure);
        }
    }

    /// Gives up because the game's own data cannot be used.
    pub fn fail_on(&mut self, error: impl ToString) {
        self.fail(Failure::Invalid(error.to_string()));
    }

    pub fn learn(&mut self, roster: &Roster) {
        self.roster.clone_from(roster);
        let before = self.board.addresses();
        // One that was cut off may be unable to dial this peer, as after a change of port.
        for absentee in roster.absent.iter().filter(|gone| {
            matches!(gone.reason, LeaveReason::Silent | LeaveReason::Stalled)
                && roster.by_key(gone.key).is_none()
        }) {
            self.board.keep_dialling(absentee.key, self.now + self.config.patience);
        }
        self.board.set_players(roster.members.iter().map(|member| &member.address));
        if self.board.addresses() != before {
            self.events.push(Event::Addresses);
        }
    }
}
