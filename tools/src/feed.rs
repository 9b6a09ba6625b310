//! The watch feed: snapshots of one field, made locally from a replay or a spectated match.

use std::sync::{Arc, OnceLock};

use instep_net::{Config, Raw};
use instep_sim::simulation::{Position, StateRef};
use instep_sim::{Game, GameSimulation, Simulation, Tick, TickRate};
use serde_json::{Value, json};

use crate::console::Output;
use crate::{Error, Result, describe};

/// How often a game without a feed of its own shows its whole state.
pub(crate) const WHOLE_STATE_EVERY: u32 = 60;

/// How far a tick may come from its time before the match counts as stalled, or as catching up.
const JITTER_MS: u64 = 500;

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
    /// When the last tick that was not paused was due. Deadlines count from it, so they stand
    /// still during a pause, and then move on by its length. A stall moves them too; jitter does not.
    pub stepped_ms: u64,
    /// The match's tick rate.
    pub rate: TickRate,
    /// The last tick that was not paused.
    stepped: Tick,
    timetable: Timetable,
}

impl Moment {
    /// The time `ticks` after the game's last step, in milliseconds since the Unix epoch: for deadlines.
    pub fn after_ms(&self, ticks: u32) -> u64 {
        self.timetable.due_ms(Tick(self.stepped.0.saturating_add(ticks)), self.rate)
    }

    /// The time `ticks` before the game's last step: for a deadline that has passed.
    pub fn before_ms(&self, ticks: u32) -> u64 {
        self.timetable.due_ms(Tick(self.stepped.0.saturating_sub(ticks)), self.rate)
    }
}

/// When each tick is due. Ticks reach a spectator a little early or late, and a deadline that
/// counted from their arrival would never be the same twice.
#[derive(Clone, Copy, Debug, Default)]
struct Timetable {
    /// When tick 0 was due, once a tick has been seen.
    origin_ms: Option<u64>,
    /// Whether the last tick seen moved the origin.
    moved: bool,
}

impl Timetable {
    fn due_ms(self, tick: Tick, rate: TickRate) -> u64 {
        self.origin_ms.unwrap_or(0).saturating_add(rate.duration(tick.0).as_millis() as u64)
    }

    /// Moves the timetable if the tick `at` is too far from its time.
    fn follow(&mut self, at: Tick, paused: bool, now_ms: u64, rate: TickRate) {
        let seen = now_ms.saturating_sub(rate.duration(at.0).as_millis() as u64);
        let origin = self.origin_ms.get_or_insert(seen);
        // A backlog is followed to its end, or up to the whole allowance would stay as an error.
        let catches_up = self.moved && seen < *origin;
        self.moved = !paused && (catches_up || seen.abs_diff(*origin) > JITTER_MS);
        if self.moved {
            *origin = seen;
        }
    }
}

/// A [`Moment`] without the tick rate, which follows from the setup.
#[derive(Clone, Copy)]
struct Stamp {
    field: u8,
    at: Position,
    now_ms: u64,
    stepped: Tick,
}

type Snapshot = dyn Fn(StateRef<'_>, Stamp, &mut Timetable) -> Result<Option<Value>> + Send + Sync;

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
        let snapshot = move |state: StateRef<'_>, stamp: Stamp, timetable: &mut Timetable| {
            let Some(world) = GameSimulation::<G>::look(state) else { return Ok(None) };
            let Stamp { field, at: Position { tick, paused, .. }, now_ms, stepped } = stamp;
            let rate = G::tick_rate(&world.setup);
            timetable.follow(tick, paused, now_ms, rate);
            let (timetable, stepped_ms) = (*timetable, timetable.due_ms(stepped, rate));
            let moment =
                Moment { field, tick, paused, now_ms, stepped_ms, rate, stepped, timetable };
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
    timetable: Timetable,
    out: Output,
}

impl Watcher {
    pub fn new(feed: &Feed, field: u8, out: &Output) -> Self {
        Self {
            feed: feed.clone(),
            field,
            last: None,
            timetable: Timetable::default(),
            out: out.clone(),
        }
    }

    /// Call it whenever `world` has moved on: it prints a snapshot when one is due.
    pub fn print(&mut self, world: &mut dyn Simulation, at: Position, now_ms: u64) -> Result<()> {
        let snapshot = self.feed.snapshot.clone();
        self.print_with(at, now_ms, |stamp, timetable| match snapshot {
            Some(snapshot) => snapshot(StateRef::World(world), stamp, timetable),
            None => Ok(Some(json!({"state": describe::state(world)?}))),
        })
    }

    fn print_with(
        &mut self,
        at: Position,
        now_ms: u64,
        snapshot: impl FnOnce(Stamp, &mut Timetable) -> Result<Option<Value>>,
    ) -> Result<()> {
        let stepped = self.last.filter(|_| at.paused).map_or(at.tick, |last| last.stepped);
        let (field, every) = (self.field, self.feed.every_ticks);
        let stamp = Stamp { field, at, now_ms, stepped };
        let before = self.last.replace(stamp).map_or(at.tick - 1, |last| last.at.tick);
        let is_due = at.tick.0 / every > before.0 / every;
        let mut line =
            match is_due.then(|| snapshot(stamp, &mut self.timetable)).transpose()?.flatten() {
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
            let take = |stamp, timetable: &mut Timetable| snapshot(state, stamp, timetable);
            if let Err(cause) = watcher.print_with(*at, now_ms(), take) {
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
    instep_os::clock::unix_time().as_millis() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    /// When tick 1,000 is due at 50 ticks a second, after each of these ticks has come at its time.
    fn deadlines(arrivals: &[(u32, bool, u64)]) -> Vec<u64> {
        let (mut timetable, rate) = (Timetable::default(), TickRate::per_second(50));
        let after = |&(tick, paused, now_ms)| {
            timetable.follow(Tick(tick), paused, now_ms, rate);
            timetable.due_ms(Tick(1000), rate)
        };
        arrivals.iter().map(after).collect()
    }

    #[test]
    fn jitter_does_not_move_a_deadline() {
        let arrivals = [(5, 10_100), (10, 10_193), (15, 10_420), (20, 10_421), (25, 10_499)];
        assert_eq!(deadlines(&arrivals.map(|(tick, ms)| (tick, false, ms))), [30_000; 5]);
    }

    #[test]
    fn a_stall_moves_a_deadline_by_its_length_but_not_during_a_pause() {
        let arrivals =
            [(5, false, 10_100), (10, true, 12_200), (15, false, 12_300), (20, false, 12_410)];
        assert_eq!(deadlines(&arrivals), [30_000, 30_000, 32_000, 32_000]);
    }

    #[test]
    fn a_spectator_that_catches_up_ends_on_the_time_of_the_match() {
        let arrivals = [(5, 12_000), (90, 12_000), (100, 12_000), (105, 12_110), (110, 12_195)];
        let deadlines = deadlines(&arrivals.map(|(tick, ms)| (tick, false, ms)));
        assert_eq!(deadlines[2..], [30_000; 3]);
    }
}
