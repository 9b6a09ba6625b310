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
    /// The match's tick rate.
    pub rate: TickRate,
}

impl Moment {
    /// The time `ticks` from now, in milliseconds since the Unix epoch: for deadlines.
    pub fn after_ms(&self, ticks: u32) -> u64 {
        self.now_ms.saturating_add(self.rate.duration(ticks).as_millis() as u64)
    }
}

pub(crate) type Snapshot<G> = dyn Fn(&<G as Game>::Setup, &<G as Game>::State, &Moment) -> Result<Option<Value>>
    + Send
    + Sync;

pub(crate) struct Feed<G: Game> {
    pub every_ticks: u32,
    pub snapshot: Box<Snapshot<G>>,
}

impl<G: Game> Feed<G> {
    /// The feed of a game that has none of its own.
    pub fn whole_state() -> Self {
        let snapshot = |_: &G::Setup, state: &G::State, _: &Moment| {
            Ok(Some(json!({"state": inspect::to_value(state)})))
        };
        Self { every_ticks: 60, snapshot: Box::new(snapshot) }
    }

    /// Prints the snapshot of `field`, if one is due at this tick.
    pub fn print(
        &self,
        setup: &G::Setup,
        at: &Checkpoint<G>,
        field: u8,
        now_ms: u64,
        out: &Output,
    ) -> Result<()> {
        if !at.tick.0.is_multiple_of(self.every_ticks.max(1)) {
            return Ok(());
        }
        let rate = G::tick_rate(setup);
        let moment = Moment { field, tick: at.tick, paused: at.paused, now_ms, rate };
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
