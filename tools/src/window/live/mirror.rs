//! The window's copy of who is in a match, and how they are doing.

use instep_net::protocol::Presence;
use instep_net::{Client, Owner, Phase, Player, Stats, Types};
use instep_sim::{Seat, Seats};

use crate::window::view::{names_of, seat_name};

pub struct Mirror {
    pub phase: Phase,
    pub players: Vec<Player>,
    pub stats: Stats,
    /// A name for each seat.
    pub names: Vec<String>,
    /// The person's seat. Any other local seats are bots'.
    pub seat: Option<Seat>,
}

impl Mirror {
    pub fn of<T: Types>(client: &Client<T>) -> Self {
        let players = client.players();
        Self {
            phase: client.phase(),
            stats: client.stats(),
            names: names(client, &players),
            seat: client.seat_of(0),
            players,
        }
    }

    /// These seats and names, and all else as it is `now`.
    pub fn with_the_state_of(&self, now: Self) -> Self {
        match self.names.is_empty() {
            true => now,
            false => Self { names: self.names.clone(), seat: self.seat, ..now },
        }
    }

    /// Of `seats`, the first of each player: its bots share its link and its machine.
    pub fn without_bots(&self, seats: Seats) -> Seats {
        self.players
            .iter()
            .filter_map(|player| ((player.seats - player.bots) & seats).lowest())
            .collect()
    }

    /// Whether one person and its bots have all the seats that are taken.
    pub fn is_one_person(&self) -> bool {
        let mut present = self.players.iter().filter(|it| it.presence == Presence::Present);
        present.next().is_some_and(|player| player.local && player.seats.len() > 1)
            && present.next().is_none()
    }

    /// The names of `seats`, as one phrase.
    pub fn named(&self, seats: Seats) -> String {
        let name = |seat: Seat| self.names.get(seat.index()).cloned().unwrap_or(seat_name(seat));
        seats.iter().map(name).collect::<Vec<_>>().join(" and ")
    }
}

fn names<T: Types>(client: &Client<T>, players: &[Player]) -> Vec<String> {
    let mut owners = client.owners();
    // A player who was kicked owns no seat, and is still spoken of.
    for (seat, owner) in (0..).map(Seat).zip(&mut owners).filter(|(_, it)| **it == Owner::Nobody) {
        let last = players.iter().find(|player| player.seats.contains(seat));
        *owner = last.map_or(Owner::Nobody, |player| Owner::named(&player.name));
    }
    names_of(&owners)
}
