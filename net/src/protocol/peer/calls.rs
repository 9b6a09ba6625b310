//! What the game asks of a peer.

use instep_sim::simulation::Latch;
use instep_sim::{Encoded, Seat, Tick};

use super::Peer;
use crate::protocol::chat::Content;
use crate::protocol::lobby::LobbyCalls;
use crate::protocol::membership::{Epoch, Roster};
use crate::protocol::standing::Role;
use crate::protocol::{Delay, InputError, LeaveReason, Speed};

impl Peer {
    /// Queues a command of a local player. Each is played once, in order, or handed back.
    pub fn send(&mut self, local: usize, command: &[u8]) -> Result<(), InputError> {
        if self.is_closed() {
            return Err(InputError::Closed);
        }
        self.parts.controls.send(local, command, None)
    }

    /// What a local player holds in every tick without a command.
    pub fn latch(&mut self, local: usize) -> Result<&mut Latch, InputError> {
        self.parts.controls.latch(local)
    }

    /// The commands of a local player that a state at tick `shown` does not show yet, oldest first.
    pub fn pending(&self, local: usize, shown: Tick) -> impl Iterator<Item = &[u8]> {
        self.parts.controls.pending(local, shown)
    }

    /// Asks to pause, which the game may refuse, or to go on, which anyone may.
    pub fn pause(&mut self, paused: bool) {
        self.parts.controls.pause(paused);
    }

    /// Changes the input delay during play. More than [`MAX_DELAY`](crate::protocol::MAX_DELAY) counts as that.
    pub fn set_delay(&mut self, delay: Delay) {
        self.parts.settings.delay = delay;
        let rollback = self.parts.settings.rollback;
        self.standing
            .member_mut()
            .into_iter()
            .for_each(|it| it.lockstep.set_delay(delay, rollback));
    }

    /// Leaves, and tells the others, so that they need not wait.
    pub fn leave(&mut self) {
        self.party.leave();
        self.parts.exit.leave(self.parts.now);
        self.hurry();
    }

    /// Whether this peer may kick: it opened the match, or has been in it longest while that
    /// player is away.
    pub fn is_host(&self) -> bool {
        let host = self.parts.membership.roster().and_then(Roster::host);
        match &self.standing.role {
            Role::Lobby(_) => true,
            Role::Observer => false,
            Role::Member(_) => host.is_some_and(|host| host.key() == self.parts.connections.key),
        }
    }

    /// Removes the player in `seat` for the rest of the match. Older tickets then admit no new
    /// player. Says whether this peer [may](Self::is_host), and there is such a player.
    pub fn kick(&mut self, seat: Seat) -> bool {
        self.hurry();
        let roster = self
            .standing
            .roster(&self.parts)
            .filter(|_| self.is_host() && self.parts.exit.is_open());
        let mut others = roster
            .iter()
            .flat_map(|it| &it.members)
            .filter(|it| it.key() != self.parts.connections.key);
        let Some((id, key)) =
            others.find(|it| it.seats.contains(seat)).map(|it| (it.id(), it.key()))
        else {
            return false;
        };
        match &mut self.standing.role {
            Role::Lobby(_) if self.parts.replica.has_state() => return false,
            Role::Lobby(lobby) => {
                let pass = self
                    .parts
                    .membership
                    .draw_pass(Epoch(!(lobby.table().roster.banned.len() as u64)));
                lobby.kick(key, pass, &mut self.parts.connections);
                self.parts.take_pass(pass, lobby.table().roster.lock);
            }
            _ => self.parts.membership.detector.suspect(id, LeaveReason::Kicked),
        }
        true
    }

    /// The calls for the lobby.
    pub fn lobby(&mut self) -> LobbyCalls<'_> {
        self.hurry();
        LobbyCalls { parts: &mut self.parts, standing: &mut self.standing }
    }

    /// Has the host start once those who are there are ready. The empty seats stay open.
    pub fn start(&mut self) {
        self.lobby().start();
    }

    /// Sends everyone a line of text.
    pub fn chat(&mut self, text: &str) -> Result<(), InputError> {
        self.chat.say(
            self.seat_of(0),
            Content::Text(text.into()),
            &self.standing,
            &mut self.parts,
        )?;
        self.hurry();
        Ok(())
    }

    /// Sends everyone a small value of the game's, from a local player.
    pub fn signal(&mut self, local: usize, signal: Encoded) -> Result<(), InputError> {
        let seat = self.seat_of(local).ok_or(InputError::NoSuchPlayer(local))?;
        self.chat.say(Some(seat), Content::Signal(signal), &self.standing, &mut self.parts)?;
        self.hurry();
        Ok(())
    }

    /// Asks that the match run at so many `times` its tick rate.
    pub fn set_speed(&mut self, times: f64) -> Result<(), InputError> {
        let speed = self.parts.membership.roster().map(|it| it.timing.speed_after(Tick::MAX));
        let member = self.standing.member_mut().filter(|member| member.votes());
        match member.zip(speed) {
            // The next change takes a few ticks, and must not take minutes.
            _ if !(0.1..=*Speed::RANGE.end()).contains(&times) => {
                Err("a new speed must be from 0.1 to 1000")
            }
            None => Err("only a player of a running match can change the speed"),
            Some((_, Speed::Max)) => Err(Speed::UNCLOCKED),
            Some((member, speed)) => {
                member.wanted_speed = Some(Speed::Times(times)).filter(|wanted| *wanted != speed);
                Ok(())
            }
        }
        .map_err(InputError::Speed)
    }

    /// Without a quorum, goes on from the present state as a fork: a match of its own.
    pub fn go_on_alone(&mut self) {
        self.standing.go_on_alone(&mut self.parts);
        self.hurry();
    }

    /// Leaves this match for the fork that [`Event::Forked`](crate::Event::Forked) has told of.
    /// Says whether there is one.
    pub fn join_fork(&mut self) -> bool {
        self.hurry();
        self.standing.join_fork(&mut self.parts)
    }
}
