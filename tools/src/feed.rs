//! The watch feed: snapshots of one field, made locally from a replay or a spectated match.

use std::time::UNIX_EPOCH;

use instep_sim::{Checkpoint, Game, Tick, TickRate, inspect};
use serde_json::{Value, json};

use crate::Result;
use crate::console::Output;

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

pub(crate) type Snapshot<G> = dyn Fn(&<G as Game>::Setup, &<G as Game>::State, &Moment) -> Result<Option<Value>>
    + Send
    + Sync;

pub(crate) struct Feed<G: Game> {
    pub every_ticks: u32,
    pub snapshot: Box<Snapshot<G>>,
}

/// One reader of a feed.
pub(crate) struct Watcher {
    field: u8,
    stepped_ms: Option<u64>,
}

impl Watcher {
    pub fn of(field: u8) -> Self {
        Self { field, stepped_ms: None }
    }
}

impl<G: Game> Feed<G> {
    /// The feed of a game that has none of its own.
    pub fn whole_state() -> Self {
        let snapshot = |_: &G::Setup, state: &G::State, _: &Moment| {
            Ok(Some(json!({"state": inspect::to_value(state)})))
        };
        Self { every_ticks: 60, snapshot: Box::new(snapshot) }
    }

    /// Call it for every tick: it prints a snapshot when one is due.
    pub fn print(
        &self,
        setup: &G::Setup,
        at: &Checkpoint<G>,
        watcher: &mut Watcher,
        now_ms: u64,
        out: &Output,
    ) -> Result<()> {
        let stepped_ms = watcher.stepped_ms.filter(|_| at.paused).unwrap_or(now_ms);
        watcher.stepped_ms = Some(stepped_ms);
        if !at.tick.0.is_multiple_of(self.every_ticks.max(1)) {
            return Ok(());
        }
        let (field, rate) = (watcher.field, G::tick_rate(setup));
        let moment = Moment { field, tick: at.tick, paused: at.paused, now_ms, stepped_ms, rate };
        let mut line = match (self.snapshot)(setup, &at.state, &moment)? {
            None => return Ok(()),
            Some(object @ Value::Object(_)) => object,
            Some(other) => json!({"value": other}),
        };
        (line["tick"], line["field"], line["now"]) = (json!(at.tick), json!(field), json!(now_ms));
        line["deadline"] = line["deadline"].take();
        out.json_line("snapshot", line);
        Ok(())
    }
}

/// Milliseconds since the Unix epoch.
pub(crate) fn now_ms() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}
