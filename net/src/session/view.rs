//! The copies of a [`Game`]'s state that a session's thread leaves for the game to read.

use std::cell::OnceCell;
use std::sync::Arc;

use instep_os::clock::Instant;
use instep_sim::{Checkpoint, Game, GameSimulation, Seats, Tick};
use parking_lot::Mutex;

use super::Client;
use crate::playing::Playing;

/// The match as it is to be drawn.
#[non_exhaustive]
pub struct View<'a, G: Game> {
    /// The match's setup.
    pub setup: &'a G::Setup,
    /// The newest state: under rollback, a predicted one.
    pub state: &'a G::State,
    /// The state that was the newest before it, to interpolate from.
    pub previous: &'a G::State,
    /// The tick of `state`.
    pub tick: Tick,
    /// How far to draw from `previous` towards `state`, from 0 to 1.
    pub fraction: f32,
    /// The local players' seats.
    pub seats: Seats,
    /// Whether the match is paused.
    pub paused: bool,
}

/// What has been published last. Readers share it, so they neither wait nor make anybody wait.
pub(super) struct Published<G: Game> {
    setup: Option<Arc<G::Setup>>,
    states: Option<States<G>>,
}

struct States<G: Game> {
    setup: Arc<G::Setup>,
    /// Under rollback its hashes are those of the confirmed tick.
    shown: Arc<Checkpoint<G>>,
    previous: Arc<Checkpoint<G>>,
    confirmed: Arc<Checkpoint<G>>,
    /// Where the match's clock was at an instant, in ticks, and how many pass in a second.
    clock: Option<(Instant, f64, f64)>,
}

impl<G: Game> States<G> {
    fn share(&self) -> Self {
        let Self { setup, shown, previous, confirmed, .. } = self;
        let [shown, previous, confirmed] = [shown, previous, confirmed].map(Arc::clone);
        Self { setup: setup.clone(), shown, previous, confirmed, clock: None }
    }
}

pub(super) type Board<G> = Arc<Mutex<Arc<Published<G>>>>;

/// The session's thread's end of a [`Board`].
pub(super) struct Publisher<G: Game> {
    pub board: Board<G>,
    /// Copies that nobody reads any more, whose memory is used again.
    spares: Vec<Arc<Checkpoint<G>>>,
    steps: u64,
}

impl<G: Game> Publisher<G> {
    pub fn new() -> Self {
        Self {
            board: Arc::new(Mutex::new(Arc::new(Published { setup: None, states: None }))),
            spares: Vec::new(),
            steps: 0,
        }
    }

    fn copy(
        &mut self,
        at: instep_sim::simulation::Position,
        state: &G::State,
    ) -> Arc<Checkpoint<G>> {
        let free = self.spares.iter().position(|spare| Arc::strong_count(spare) == 1);
        let Some(mut copy) = free.and_then(|index| Arc::into_inner(self.spares.swap_remove(index)))
        else {
            return Arc::new(Checkpoint::new(at, state.clone()));
        };
        copy.state.clone_from(state);
        Arc::new(Checkpoint::new(at, copy.state))
    }

    /// Publishes what has changed. `now` is the instant of the last work.
    pub fn publish(&mut self, playing: &Playing, world: &GameSimulation<G>, now: Instant) {
        let old = self.board.lock().clone();
        let Some(present) = world.world().filter(|_| playing.setup().is_some()) else { return };
        // Each start of the world decodes its setup anew.
        let is_same = old.setup.as_ref().is_some_and(|setup| Arc::ptr_eq(setup, &present.setup));
        let confirmed = playing
            .confirmed()
            .zip(playing.confirmed_state(world).and_then(GameSimulation::<G>::look));
        let (tick, has_stepped) = (
            playing.tick(),
            std::mem::replace(&mut self.steps, playing.steps()) != playing.steps(),
        );
        let earlier = old.states.as_ref().filter(|old| Arc::ptr_eq(&old.setup, &present.setup));
        let states = match (confirmed, earlier) {
            (None, _) if is_same => return,
            // The end of a match is still to be seen in the lobby after it.
            (None, _) => old.states.as_ref().map(States::share),
            (Some((at, _)), Some(old))
                if old.confirmed.position() == *at && old.shown.tick == tick && !has_stepped =>
            {
                return;
            }
            (Some((&at, confirmed)), old) => {
                let same = old.map(|old| old.confirmed.clone()).filter(|old| old.position() == at);
                let confirmed = same.unwrap_or_else(|| self.copy(at, &confirmed.state));
                let shown = if tick == at.tick {
                    confirmed.clone()
                } else {
                    self.copy(instep_sim::simulation::Position { tick, ..at }, &present.state)
                };
                let before = |old: &States<G>| {
                    if old.shown.tick == tick { old.previous.clone() } else { old.shown.clone() }
                };
                let previous = old.map_or_else(|| shown.clone(), before);
                let rate = playing.peer().lock().ticks_per_second();
                let clock = playing.clock().zip(rate).map(|(position, rate)| (now, position, rate));
                Some(States { setup: present.setup.clone(), shown, previous, confirmed, clock })
            }
        };
        *self.board.lock() = Arc::new(Published { setup: Some(present.setup.clone()), states });
        for copy in old.states.iter().flat_map(|old| [&old.previous, &old.confirmed]) {
            if self.spares.len() < 4 && !self.spares.iter().any(|spare| Arc::ptr_eq(spare, copy)) {
                self.spares.push(copy.clone());
            }
        }
    }
}

impl<G: Game> Published<G> {
    pub fn view(&self, seats: Seats) -> Option<View<'_, G>> {
        let States { setup, shown, previous, confirmed, clock } = self.states.as_ref()?;
        let ahead = |(at, position, rate): (Instant, f64, f64)| {
            position + at.elapsed().as_secs_f64() * rate - f64::from(shown.tick.0)
        };
        Some(View {
            setup,
            state: &shown.state,
            previous: &previous.state,
            tick: shown.tick,
            fraction: clock.map_or(1.0, ahead).clamp(0.0, 1.0) as f32,
            seats,
            paused: confirmed.paused,
        })
    }
}

/// All that a [`Session`](crate::Session) knows at one moment. It has the methods of [`Client`] too.
pub struct Peer<'a, G: Game> {
    client: &'a Client<G>,
    published: Arc<Published<G>>,
    pending: [OnceCell<Vec<G::Input>>; instep_sim::limits::PLAYERS as usize],
}

impl<'a, G: Game> Peer<'a, G> {
    pub(super) fn new(client: &'a Client<G>, published: Arc<Published<G>>) -> Self {
        Self { client, published, pending: Default::default() }
    }

    /// The match's setup, once it is here. It is that of [`state`](Self::state), if there is one.
    pub fn setup(&self) -> Option<&Arc<G::Setup>> {
        self.published.states.as_ref().map(|states| &states.setup).or(self.lobby_setup())
    }

    /// The setup that the lobby offers. After a match, the state is still that match's last.
    pub fn lobby_setup(&self) -> Option<&Arc<G::Setup>> {
        self.published.setup.as_ref()
    }

    /// The state to draw: the predicted one under rollback, or else the confirmed one.
    pub fn state(&self) -> Option<&G::State> {
        self.published.states.as_ref().map(|states| &states.shown.state)
    }

    /// The tick of [`state`](Self::state).
    pub fn tick(&self) -> Tick {
        self.published.states.as_ref().map_or(Tick::ZERO, |states| states.shown.tick)
    }

    /// The match as played with everyone's real inputs.
    pub fn confirmed(&self) -> Option<&Checkpoint<G>> {
        self.published.states.as_ref().map(|states| &*states.confirmed)
    }

    /// The commands of a local player that [`state`](Self::state) does not show yet, oldest first.
    pub fn pending(&self, local: usize) -> impl Iterator<Item = &G::Input> {
        let pending = self
            .pending
            .get(local)
            .map(|cell| cell.get_or_init(|| self.client.pending(local, self.tick())));
        pending.into_iter().flatten()
    }
}

impl<G: Game> std::ops::Deref for Peer<'_, G> {
    type Target = Client<G>;

    fn deref(&self) -> &Client<G> {
        self.client
    }
}
