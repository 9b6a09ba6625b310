//! What a player can do in a lobby.

use instep_sim::{Encoded, Seat, limits};

use super::{Lobby, Quota, Readiness};
use crate::protocol::parts::Parts;
use crate::protocol::standing::{Role, Standing};
use crate::protocol::{InputError, Task};
use crate::{Hosting, Raw};

/// A [`Peer`](crate::protocol::Peer)'s calls for the lobby. [`Client`](crate::Client) describes each.
pub struct LobbyCalls<'a> {
    pub(in crate::protocol) parts: &'a mut Parts,
    pub(in crate::protocol) standing: &'a mut Standing,
}

impl LobbyCalls<'_> {
    /// The lobby that this peer hosts, while it can still change.
    fn hosted(&mut self) -> Option<(&mut Lobby, &mut Parts)> {
        let Role::Lobby(lobby) = &mut self.standing.role else { return None };
        (!self.parts.replica.has_state()).then_some((lobby, self.parts))
    }

    /// Sets what a local player brings to the next seat that it takes.
    pub fn choose(&mut self, local: usize, choice: Encoded) -> Result<(), InputError> {
        if choice.0.len() > limits::CHOICE_BYTES {
            return Err(InputError::TooLong(choice.0.len()));
        }
        self.parts.controls.choose(local, choice)?;
        self.parts.membership.journal.touch();
        Ok(())
    }

    /// Says that the local players are ready for the lobby as it is now, or that they are not.
    /// False if there is no lobby to be ready for, or its setup is still on its way.
    pub fn set_ready(&mut self, is_ready: bool) -> bool {
        let opening = self.parts.replica.opening().map(|opening| opening.id);
        let table = self.standing.table().filter(|table| Some(table.roster.opening) == opening);
        let changes = table.map(|table| table.changes).filter(|_| is_ready);
        self.parts.controls.readiness = changes.map_or(Readiness::No, Readiness::After);
        table.is_some()
    }

    /// Has the host start once those who are there are ready. The empty seats stay open.
    pub fn start(&mut self) {
        if let Some((lobby, _)) = self.hosted() {
            lobby.quota = Quota::Seats(1);
        }
    }

    /// Has the game try the match of `hosting`, and then offers that. False if this is no host.
    pub fn change_match(&mut self, hosting: Hosting<Raw>) -> bool {
        let Some((lobby, parts)) = self.hosted() else { return false };
        lobby.proposals += 1;
        parts.replica.assign(Task::Propose(Box::new(hosting)));
        true
    }

    /// Swaps whoever is in two seats. False if this is no host, or a seat does not exist.
    pub fn swap_seats(&mut self, one: Seat, other: Seat) -> bool {
        self.hosted().is_some_and(|(lobby, parts)| lobby.swap([one, other], parts))
    }

    /// Lets anybody take a seat that is kept for somebody. False if this is no host, or it is not.
    pub fn open_seat(&mut self, seat: Seat) -> bool {
        self.hosted().is_some_and(|(lobby, parts)| lobby.open_seat(seat, parts))
    }

    /// Gives the last free seat to one more local player. Says whether there was one.
    pub(crate) fn add_bot(&mut self) -> bool {
        self.hosted().is_some_and(|(lobby, parts)| lobby.add_bot(parts))
    }

    /// Takes a bot out of the lobby, and gives the place that it had among the local players.
    pub(crate) fn remove_bot(&mut self, seat: Seat) -> Option<usize> {
        self.hosted().and_then(|(lobby, parts)| lobby.remove_bot(seat, &mut parts.controls))
    }
}
