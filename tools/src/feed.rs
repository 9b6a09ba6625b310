//! The watch feed: snapshots of one field, made locally from a replay or a spectated match.

use instep_sim::{Game, Tick, TickRate};
use serde_json::Value;

use crate::Result;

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
