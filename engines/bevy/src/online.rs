//! The kit's [`Match`] as resources and messages.

use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use bevy_ecs::prelude::*;
use instep_net::{Client, Error, Event, InputError, Match, Phase, Player, Role, Summary, Ticket};
use instep_replay::Save;
use instep_sim::Seats;
use instep_sim::simulation::Position;

use crate::{BevySimulation, Hosting, Options, Playback, Progress, Rules, Typed};

/// This app's part in a match. The resource exists from the call that opens it until [`MatchClosed`].
///
/// Opening a match closes the match or the replay before it.
#[derive(Resource)]
pub struct Online<G: Rules>(
    // It is never locked. A resource must be `Sync`, and a `Match` is not.
    Mutex<Match<Typed<G>>>,
);

impl<G: Rules> Online<G> {
    /// Opens a lobby, to which [`Lobby::ticket`] leads.
    pub fn host(world: &mut World, hosting: Hosting<G>, options: Options<G>) -> Result<(), Error> {
        Self::open(world, Role::Host(hosting.into_raw()?), options)
    }

    /// Joins the match of `ticket`, or takes back the seat that was played under the same name.
    /// Without local players in the `options`, it watches.
    pub fn join(world: &mut World, ticket: &Ticket, options: Options<G>) -> Result<(), Error> {
        Self::open(world, Role::Guest(ticket.clone()), options)
    }

    /// Starts a match of the local players alone, without a socket.
    pub fn solo(world: &mut World, hosting: Hosting<G>, options: Options<G>) -> Result<(), Error> {
        Self::open(world, Role::Solo(hosting.into_raw()?), options)
    }

    /// Opens a lobby that goes on from `save`, in which each player gets the seat that it had.
    pub fn resume(world: &mut World, save: &Save, options: Options<G>) -> Result {
        // Reading a save puts it into the world.
        vacate::<G>(world);
        let hosting = instep_net::Hosting::from_save_with(save, BevySimulation::<G>::of(world))?;
        Ok(Self::open(world, Role::Host(hosting), options)?)
    }

    /// Takes part in any `role`.
    pub fn open(world: &mut World, role: Role, options: Options<G>) -> Result<(), Error> {
        vacate::<G>(world);
        let game = Match::open(role, options, BevySimulation::<G>::of(world))?;
        world.resource_mut::<Lobby>().update(&game);
        world.insert_resource(Self(Mutex::new(game)));
        Ok(())
    }

    /// Sets a local player's held controls, which are played every tick until they are set again.
    pub fn hold(&mut self, local: usize, input: G::Input) -> Result<(), InputError> {
        self.client().hold(local, input)
    }

    /// Gives a local player's command, which is played once.
    pub fn send(&mut self, local: usize, input: G::Input) -> Result<(), InputError> {
        self.client().send(local, input)
    }

    /// All other steering: getting ready, choosing, chat, pausing, saving, kicking and leaving.
    pub fn client(&mut self) -> &mut Client<Typed<G>> {
        self.game()
    }

    fn game(&mut self) -> &mut Match<Typed<G>> {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Who is in the lobby or the match, as of this frame.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct Lobby {
    /// What this peer is doing. Without a match it is [`Phase::Closed`].
    pub phase: Phase,
    /// What to give to others so that they can join.
    pub ticket: Option<Ticket>,
    /// Each player, with its name, seats, choices, ready flag and ping.
    pub players: Vec<Player>,
    /// The local players' seats.
    pub seats: Seats,
    /// Whether this peer may change the match and kick.
    pub is_host: bool,
    /// The last tick that was played with everyone's real inputs, and its hash.
    pub confirmed: Option<Position>,
}

impl Default for Lobby {
    fn default() -> Self {
        let (phase, players, seats) = (Phase::Closed, Vec::new(), Seats::NONE);
        Self { phase, ticket: None, players, seats, is_host: false, confirmed: None }
    }
}

impl Lobby {
    fn update<G: Rules>(&mut self, game: &Match<Typed<G>>) {
        *self = Self {
            phase: game.phase(),
            ticket: game.ticket().cloned(),
            players: game.players(),
            seats: game.seats(),
            is_host: game.is_host(),
            confirmed: game.confirmed().copied(),
        };
    }
}

/// One of the kit's events: a join, a line of chat, a desync, the end, or one of the game's cues.
#[derive(Message)]
pub struct MatchEvent<G: Rules>(pub Event<Typed<G>>);

impl<G: Rules> MatchEvent<G> {
    /// The game's cue, if this is the first word of one: the moment to play its sound.
    pub fn new_cue(&self) -> Option<&G::Cue> {
        match &self.0 {
            Event::Game { event, certainty, .. } if certainty.is_new() => Some(event),
            _ => None,
        }
    }
}

impl<G: Rules> Deref for MatchEvent<G> {
    type Target = Event<Typed<G>>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// This peer has left its match, and the replay is saved. The world still shows the last tick.
#[derive(Message)]
pub struct MatchClosed(pub Summary);

pub(crate) fn advance<G: Rules>(world: &mut World) {
    let is_open = world.try_resource_scope(|world, mut online: Mut<'_, Online<G>>| {
        let game = online.game();
        game.advance(BevySimulation::<G>::of(world));
        publish(world, game);
        game.is_open()
    });
    if is_open == Some(false) {
        close::<G>(world);
    }
}

/// Ends whatever the world is playing.
pub(crate) fn vacate<G: Rules>(world: &mut World) {
    close::<G>(world);
    world.remove_resource::<Playback>();
}

/// Leaves the match, if there is one, and waits until the others know and the replay is saved.
pub(crate) fn close<G: Rules>(world: &mut World) {
    let Some(Online::<G>(game)) = world.remove_resource() else { return };
    let mut game = game.into_inner().unwrap_or_else(PoisonError::into_inner);
    game.leave();
    // `Match::close` would do this too, but drop the last events.
    while game.wait_and_advance(BevySimulation::<G>::of(world)) {}
    publish(world, &mut game);
    let summary = game.close(BevySimulation::<G>::of(world));
    world.insert_resource(Lobby::default());
    world.resource_mut::<Progress>().fraction = 1.0;
    world.write_message(MatchClosed(summary));
}

fn publish<G: Rules>(world: &mut World, game: &mut Match<Typed<G>>) {
    world.write_message_batch(std::iter::from_fn(|| game.poll_event()).map(MatchEvent));
    world.resource_mut::<Lobby>().update(game);
    Progress::publish(world, game.tick(), game.fraction());
}
