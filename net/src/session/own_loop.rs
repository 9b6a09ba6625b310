//! A match that the game's own loop plays.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use instep_sim::simulation::Position;
use instep_sim::{Simulation, Tick};

use super::engine::{Engine, Role};
use super::{Client, Error, Options, Summary};
use crate::{Event, Hosting, Raw, Ticket, Types};

/// How long one call goes on catching up, so that a late joiner's window stays alive.
const FRAME_BUDGET: Duration = Duration::from_millis(50);

/// One peer's part in a match of any [`Simulation`], played on the caller's thread.
///
/// The caller owns the world, and passes the same one to every call. [`advance`](Self::advance)
/// plays what is due, once a frame. The network has a thread of its own, so a loop that stands still
/// for up to 3 s holds nobody up. Inputs are given through the methods of [`Client`].
///
/// `Match` speaks in bytes. `Match<G>` speaks in the types of a [`Game`](instep_sim::Game), whose
/// world is a [`GameSimulation`](instep_sim::GameSimulation).
pub struct Match<T: Types = Raw> {
    client: Client<T>,
    engine: Engine,
}

impl<T: Types> Match<T> {
    /// Starts `world`, and opens a lobby to which [`ticket`](Client::ticket) leads.
    /// With a [`Relay`](crate::Relay), this waits until the relay answers, except in a browser.
    pub fn host(
        hosting: Hosting<T>,
        options: Options<T>,
        world: &mut dyn Simulation,
    ) -> Result<Self, Error> {
        Self::open(Role::Host(hosting.into_raw()?), options, world)
    }

    /// Begins to join the match of `ticket`, or to take back the seat that was played under the
    /// same name. [`Event::Started`] or [`Event::Failed`] tells how that went.
    pub fn join(
        ticket: &Ticket,
        options: Options<T>,
        world: &mut dyn Simulation,
    ) -> Result<Self, Error> {
        Self::open(Role::Guest(ticket.clone()), options, world)
    }

    /// Begins to watch the match of `ticket`.
    pub fn spectate(
        ticket: &Ticket,
        mut options: Options<T>,
        world: &mut dyn Simulation,
    ) -> Result<Self, Error> {
        options.config.local.clear();
        Self::join(ticket, options, world)
    }

    /// Starts a match of the local players alone, without a socket.
    pub fn solo(
        hosting: Hosting<T>,
        options: Options<T>,
        world: &mut dyn Simulation,
    ) -> Result<Self, Error> {
        Self::open(Role::Solo(hosting.into_raw()?), options, world)
    }

    /// Takes part in any `role`.
    pub fn open(
        role: Role,
        options: Options<T>,
        world: &mut dyn Simulation,
    ) -> Result<Self, Error> {
        let (engine, handle) = Engine::open(role, options.into_raw(), world)?;
        Ok(Self { client: Client::new(handle), engine })
    }

    /// Plays the ticks that are due, after rolling back if a guess was wrong. Call it once a frame,
    /// in the lobby too, and then draw the world. Gives by how many ticks the world has moved on.
    ///
    /// After [`Event::Finished`] the world shows the end until the next call, which may start a rematch.
    pub fn advance(&mut self, world: &mut dyn Simulation) -> u32 {
        let (before, now) = (self.tick(), self.engine.now());
        self.engine.playing.begin_frame(now);
        self.engine.play(world, now, FRAME_BUDGET);
        self.tick().since(before)
    }

    /// Blocks until there is something to play, and plays it: for a program without frames.
    /// Says whether the match is still [open](Self::is_open).
    #[cfg(not(target_family = "wasm"))]
    pub fn wait_and_advance(&mut self, world: &mut dyn Simulation) -> bool {
        self.wait_and_advance_for(world, Duration::MAX)
    }

    /// The same, but it waits no longer than `limit`.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait_and_advance_for(&mut self, world: &mut dyn Simulation, limit: Duration) -> bool {
        self.engine.playing.stop_pacing();
        if self.is_open() && !self.engine.playing.peer().lock().has_work() {
            self.engine.wait(limit);
        }
        self.engine.play(world, self.engine.now(), FRAME_BUDGET);
        self.is_open()
    }

    /// The next event, if one is waiting. Events come about in [`advance`](Self::advance).
    pub fn poll_event(&mut self) -> Option<Event<T>> {
        self.engine.playing.poll_event().map(Event::from_raw)
    }

    /// Whether anything more will be played. Once not, [`close`](Self::close) hardly waits.
    pub fn is_open(&self) -> bool {
        self.engine.is_open()
    }

    /// The tick that the world is at: under rollback, a predicted one.
    pub fn tick(&self) -> Tick {
        self.engine.playing.tick()
    }

    /// The last tick that has been played with everyone's real inputs.
    /// `None` while the world is not in the match yet.
    pub fn confirmed(&self) -> Option<&Position> {
        self.engine.playing.confirmed()
    }

    /// How far the next tick had come at the last [`advance`](Self::advance), from 0 to 1,
    /// for smooth drawing.
    pub fn fraction(&self) -> f32 {
        let ahead =
            self.engine.playing.clock().map_or(1.0, |position| position - f64::from(self.tick().0));
        ahead.clamp(0.0, 1.0) as f32
    }

    /// Leaves the match if it still runs, and plays on until the others know and the replay is
    /// saved. That takes a round trip or two, and some seconds if the others do not answer.
    ///
    /// Dropping a match also leaves and saves, but may leave its last ticks out of the replay. To
    /// hear of unplayed commands, [`leave`](Client::leave) and go on until it is not open.
    /// A browser cannot wait, so there this is like dropping it.
    pub fn close(mut self, world: &mut dyn Simulation) -> Summary {
        self.leave();
        #[cfg(not(target_family = "wasm"))]
        while self.wait_and_advance(world) {}
        #[cfg(target_family = "wasm")]
        self.advance(world);
        self.engine.finish()
    }
}

impl<T: Types> Deref for Match<T> {
    type Target = Client<T>;

    fn deref(&self) -> &Client<T> {
        &self.client
    }
}

impl<T: Types> DerefMut for Match<T> {
    fn deref_mut(&mut self) -> &mut Client<T> {
        &mut self.client
    }
}
