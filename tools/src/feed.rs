//! The watch feed: snapshots of one field, made locally from a replay or a spectated match.

use std::sync::{Arc, OnceLock};
use std::time::UNIX_EPOCH;

use instep_net::{Config, Raw};
use instep_sim::simulation::{Position, StateRef};
use instep_sim::{Game, GameSimulation, Simulation, Tick, TickRate};
use serde_json::{Value, json};

use crate::console::Output;
use crate::{Error, Result, describe};

/// How often a game without a feed of its own shows its whole state.
pub(crate) const WHOLE_STATE_EVERY: u32 = 60;

/// What a snapshot is taken of, and when.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    /// The part of the match that `--field` chose.
    pub field: u8,
    /// The last tick played.
    pub tick: Tick,
    /// Whether the match is paused.
    pub paused: bool,
    /// The time of `tick`, in milliseconds since the Unix epoch.
    pub now_ms: u64,
    /// The same for the last tick that was not paused. Deadlines count from it, so they stand
    /// still during a pause, and then move on by its length.
    pub stepped_ms: u64,
    /// The match's tick rate.
    pub rate: TickRate,
}

impl Moment {
    /// The time `ticks` after the game's last step, in milliseconds since the Unix epoch: for deadlines.
    pub fn after_ms(&self, ticks: u32) -> u64 {
        self.stepped_ms.saturating_add(self.rate.duration(ticks).as_millis() as u64)
    }
}

/// A [`Moment`] without the tick rate, which follows from the setup.
#[derive(Clone, Copy)]
struct Stamp {
    field: u8,
    at: Position,
    now_ms: u64,
    stepped_ms: u64,
}

type Snapshot = dyn Fn(StateRef<'_>, Stamp) -> Result<Option<Value>> + Send + Sync;

/// What a game's feed shows, and how often.
#[derive(Clone)]
pub(crate) struct Feed {
    every_ticks: u32,
    /// Without one, the feed shows what the world exports.
    snapshot: Option<Arc<Snapshot>>,
}

impl Feed {
    pub const EXPORTED: Self = Self { every_ticks: WHOLE_STATE_EVERY, snapshot: None };

    pub fn of_game<G: Game>(
        every_ticks: u32,
        snapshot: impl Fn(&G::Setup, &G::State, &Moment) -> Result<Option<Value>>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let snapshot = move |state: StateRef<'_>, Stamp { field, at, now_ms, stepped_ms }| {
            let Some(world) = GameSimulation::<G>::look(state) else { return Ok(None) };
            let (Position { tick, paused, .. }, rate) = (at, G::tick_rate(&world.setup));
            let moment = Moment { field, tick, paused, now_ms, stepped_ms, rate };
            snapshot(&world.setup, &world.state, &moment)
        };
        Self { every_ticks: every_ticks.max(1), snapshot: Some(Arc::new(snapshot)) }
    }
}

/// One reader of a feed.
pub(crate) struct Watcher {
    feed: Feed,
    field: u8,
    last: Option<Stamp>,
    out: Output,
}

impl Watcher {
    pub fn new(feed: &Feed, field: u8, out: &Output) -> Self {
        Self { feed: feed.clone(), field, last: None, out: out.clone() }
    }

    /// Call it whenever `world` has moved on: it prints a snapshot when one is due.
    pub fn print(&mut self, world: &mut dyn Simulation, at: Position, now_ms: u64) -> Result<()> {
        let snapshot = self.feed.snapshot.clone();
        self.print_with(at, now_ms, |stamp| match snapshot {
            Some(snapshot) => snapshot(StateRef::World(world), stamp),
            None => Ok(Some(json!({"state": describe::state(world)?}))),
        })
    }

    fn print_with(
        &mut self,
        at: Position,
        now_ms: u64,
        snapshot: impl FnOnce(Stamp) -> Result<Option<Value>>,
    ) -> Result<()> {
        let stepped_ms = self.last.filter(|_| at.paused).map_or(now_ms, |last| last.stepped_ms);
        let (field, every) = (self.field, self.feed.every_ticks);
        let stamp = Stamp { field, at, now_ms, stepped_ms };
        let before = self.last.replace(stamp).map_or(at.tick - 1, |last| last.at.tick);
        let is_due = at.tick.0 / every > before.0 / every;
        let mut line = match is_due.then(|| snapshot(stamp)).transpose()?.flatten() {
            None => return Ok(()),
            Some(object @ Value::Object(_)) => object,
            Some(other) => json!({"value": other}),
        };
        (line["tick"], line["field"], line["now"]) = (json!(at.tick), json!(field), json!(now_ms));
        line["deadline"] = line["deadline"].take();
        self.out.json_line("snapshot", line);
        Ok(())
    }
}

/// A spectator's feed. A [`Game`]'s state is looked at as each tick is played. Any other world can
/// be exported only between two calls that play it, which may be a few ticks after the due one.
pub(crate) struct LiveFeed {
    exporter: Option<Watcher>,
    error: Arc<OnceLock<Error>>,
}

impl LiveFeed {
    pub fn new(feed: &Feed, field: u8, config: &mut Config<Raw>, out: &Output) -> Self {
        let (mut watcher, error) = (Watcher::new(feed, field, out), Arc::new(OnceLock::new()));
        config.rollback = 0;
        let Some(snapshot) = feed.snapshot.clone() else {
            return Self { exporter: Some(watcher), error };
        };
        let first_error = Arc::clone(&error);
        config.on_tick = Some(Box::new(move |_, at, state| {
            if let Err(cause) = watcher.print_with(*at, now_ms(), |stamp| snapshot(state, stamp)) {
                first_error.get_or_init(|| cause);
            }
        }));
        Self { exporter: None, error }
    }

    /// Call it after playing. It says whether the feed still works.
    pub fn follow(&mut self, world: &mut dyn Simulation, at: Option<Position>) -> bool {
        if let Some((watcher, at)) = self.exporter.as_mut().zip(at)
            && let Err(cause) = watcher.print(world, at, now_ms())
        {
            self.error.get_or_init(|| cause);
        }
        self.error.get().is_none()
    }

    pub fn error(self) -> Option<Error> {
        self.error.get().cloned()
    }
}

/// Milliseconds since the Unix epoch.
pub(crate) fn now_ms() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}
