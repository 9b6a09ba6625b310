//! The window's copy of a running match, so that drawing never holds the match up.

use std::sync::Arc;

use instep_net::{Peer, Phase, Player, Session, Stats};
use instep_sim::{Game, Seat, Seats, Tick};

use crate::window::Scene;
use crate::window::view::seat_name;

/// A state that lies more ticks than this after the last one drawn is shown as a jump.
const MOST_SMOOTH_TICKS: u32 = 30;

pub struct Mirror<G: Game> {
    pub phase: Phase,
    pub players: Vec<Player>,
    pub stats: Stats,
    /// A name for each seat.
    pub names: Vec<String>,
    /// The person's seat. Any other local seats are bots'.
    pub seat: Option<Seat>,
    pub picture: Option<Picture<G>>,
    pub events: Vec<G::Event>,
    pub jumped: bool,
    pending: Vec<G::Input>,
}

/// The match, once it has begun.
pub struct Picture<G: Game> {
    pub setup: Arc<G::Setup>,
    pub state: G::State,
    pub paused: bool,
    pub seated: Seats,
    previous: G::State,
    /// The ticks of `previous` and of `state`.
    ticks: [Tick; 2],
    /// Under rollback, a state can change while its tick does not.
    confirmed: Tick,
    fraction: f32,
}

impl<G: Game> Mirror<G> {
    pub fn new() -> Self {
        Self {
            phase: Phase::Connecting,
            players: Vec::new(),
            stats: Stats::default(),
            names: Vec::new(),
            seat: None,
            picture: None,
            events: Vec::new(),
            jumped: false,
            pending: Vec::new(),
        }
    }

    pub fn update(&mut self, session: &Session<G>) {
        self.phase = session.phase();
        session.read(|peer| {
            (self.players, self.stats) = (peer.players(), peer.stats());
            self.seat = peer.seats().lowest();
            self.pending = peer.pending(0).cloned().collect();
            self.names = names(&self.players, peer.seat_count().unwrap_or(0));
            self.follow(peer);
        });
        if let Some(picture) = &mut self.picture {
            // A tick may have been played since the copy was made.
            let now = session.view(|view| (view.tick, view.fraction));
            picture.fraction = now.filter(|now| now.0 == picture.ticks[1]).map_or(1.0, |now| now.1);
        }
    }

    fn follow(&mut self, peer: &Peer<G>) -> Option<()> {
        let (setup, state, confirmed) = (peer.setup()?, peer.state()?, peer.confirmed()?);
        let tick = peer.tick();
        let smooth =
            |old: &Picture<G>| (old.ticks[1]..=old.ticks[1] + MOST_SMOOTH_TICKS).contains(&tick);
        self.jumped |= self.picture.as_ref().is_some_and(|old| !smooth(old));
        self.picture.take_if(|_| self.jumped);
        let picture = self.picture.get_or_insert_with(|| Picture {
            setup: Arc::clone(setup),
            state: state.clone(),
            paused: false,
            seated: Seats::NONE,
            previous: state.clone(),
            ticks: [tick; 2],
            confirmed: confirmed.tick,
            fraction: 1.0,
        });
        if tick != picture.ticks[1] {
            std::mem::swap(&mut picture.previous, &mut picture.state);
            picture.state.clone_from(state);
            picture.ticks = [picture.ticks[1], tick];
        } else if confirmed.tick != picture.confirmed {
            picture.state.clone_from(state);
        }
        picture.confirmed = confirmed.tick;
        (picture.paused, picture.seated) = (confirmed.paused, confirmed.seated);
        Some(())
    }

    /// Keeps `event` for the next frame, unless no frame has been drawn for long.
    pub fn keep(&mut self, event: G::Event) {
        if self.events.len() > 4096 {
            self.events.clear();
            self.jumped = true;
        }
        self.events.push(event);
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

    pub fn scene(&self) -> Option<Scene<'_, G>> {
        let picture = self.picture.as_ref()?;
        // Frames and ticks are out of step, so `previous` may be several ticks old.
        let span = picture.ticks[1].since(picture.ticks[0]).max(1) as f32;
        Some(Scene {
            previous: &picture.previous,
            fraction: (span - 1.0 + picture.fraction) / span,
            events: &self.events,
            jumped: self.jumped,
            paused: picture.paused,
            seat: self.seat,
            seated: picture.seated,
            names: &self.names,
            pending: &self.pending,
            ..Scene::still(&*picture.setup, &picture.state, picture.ticks[1])
        })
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
