//! The window's copy of who is in a match, and how they are doing.

use instep_net::{Client, Phase, Player, Stats, Types};
use instep_sim::{Seat, Seats};

use crate::window::view::seat_name;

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
            names: names(&players, client.seat_count().unwrap_or(0)),
            seat: client.seats().lowest(),
            players,
        }
    }

    /// Of `seats`, the first of each player: its bots share its link and its machine.
    pub fn without_bots(&self, seats: Seats) -> Seats {
        self.players.iter().filter_map(|player| (player.seats & seats).lowest()).collect()
    }

    /// The names of `seats`, as one phrase.
    pub fn named(&self, seats: Seats) -> String {
        let name = |seat: Seat| self.names.get(seat.index()).cloned().unwrap_or(seat_name(seat));
        seats.iter().map(name).collect::<Vec<_>>().join(" and ")
    }
}

fn names(players: &[Player], seats: u8) -> Vec<String> {
    let name = |seat: Seat| {
        let player = players.iter().rfind(|player| player.seats.contains(seat))?;
        let namesakes = players.iter().filter(|other| other.name == player.name).count();
        let number = seat.index() + 1;
        Some(match (player.seats.lowest() == Some(seat), namesakes) {
            (false, _) => format!("Bot {number}"),
            (true, 1) => format!("{:.20}", player.name),
            (true, _) => format!("{:.17} {number}", player.name),
        })
    };
    (0..seats).map(Seat).map(|seat| name(seat).unwrap_or_else(|| seat_name(seat))).collect()
}
