//! A match of any simulation, with the world that it plays.

use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use instep_net::{Client, Error, Event, Match, Options, Raw, Role, Summary};
use instep_sim::simulation::{self, Step};
use instep_sim::{Identity, RawFrame, Simulation};

use crate::RawTitle;

/// Plays on the caller's thread. A panic of the game ends the match, and the replay is saved.
pub(crate) struct Runner {
    pub live: Match,
    pub world: Box<dyn Simulation>,
    panic: Option<Error>,
}

impl Runner {
    pub fn open(title: &RawTitle, role: Role, options: Options<Raw>) -> Result<Self, Error> {
        let mut world = title.world();
        let live = guard(|| Match::open(role, options, &mut *world))??;
        Ok(Self { live, world, panic: None })
    }

    pub fn is_open(&self) -> bool {
        self.panic.is_none() && self.live.is_open()
    }

    /// Plays the ticks of one frame, and gives the events so far.
    #[cfg(feature = "window")]
    pub fn advance(&mut self) -> Vec<Event<Raw>> {
        self.guarded(Match::advance)
    }

    /// Waits up to `limit` for something to play, plays it, and gives the events so far.
    #[cfg(not(target_family = "wasm"))]
    pub fn play(&mut self, limit: Duration) -> Vec<Event<Raw>> {
        self.guarded(|live, world| live.wait_and_advance_for(world, limit))
    }

    fn guarded<T>(
        &mut self,
        play: impl FnOnce(&mut Match, &mut dyn Simulation) -> T,
    ) -> Vec<Event<Raw>> {
        if self.panic.is_none() {
            self.panic = guard(|| play(&mut self.live, &mut *self.world)).err();
        }
        std::iter::from_fn(|| self.live.poll_event()).collect()
    }

    /// Gives the world back too, unless it has panicked.
    pub fn close(self) -> (Summary, Option<Box<dyn Simulation>>) {
        let Self { live, mut world, panic } = self;
        if panic.is_some() {
            world = Box::new(Wreck);
        }
        let closed = guard(|| live.close(&mut *world));
        let mut summary = closed.unwrap_or_else(|panic| Summary {
            ending: Err(panic),
            replay: Ok(None),
            save: None,
            desyncs: 0,
        });
        summary.ending = panic.map_or(summary.ending, Err);
        let has_panicked = matches!(summary.ending, Err(Error::Panicked(_)));
        (summary, (!has_panicked).then_some(world))
    }
}

impl Deref for Runner {
    type Target = Client<Raw>;

    fn deref(&self) -> &Client<Raw> {
        &self.live
    }
}

impl DerefMut for Runner {
    fn deref_mut(&mut self) -> &mut Client<Raw> {
        &mut self.live
    }
}

fn guard<T>(work: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        Error::Panicked(text.or(panic.downcast_ref().copied()).unwrap_or("no message").into())
    })
}

/// Stands in for a world that has panicked, so that the match closes without another step of it.
struct Wreck;

impl Simulation for Wreck {
    fn identity(&self) -> Identity {
        Identity::new("", 0)
    }

    fn step(&mut self, _: &RawFrame, _: &mut Step<'_>) {}

    fn export(&mut self, _: &mut Vec<u8>) -> Result<(), simulation::Error> {
        Err("the game has panicked".into())
    }

    fn import(&mut self, _: &[u8]) -> Result<(), simulation::Error> {
        self.export(&mut Vec::new())
    }
}
