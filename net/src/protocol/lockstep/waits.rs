//! Whom play is waiting for, since when, and how often it has had to.

use std::collections::VecDeque;

use instep_sim::{Seats, Tick};

use crate::protocol::{Stats, Time};

#[derive(Default)]
pub struct Waits {
    /// The members that play waits for.
    pub awaited: Seats,
    /// Since when it has, and how far it had come.
    since: Option<(Time, Tick)>,
    /// The ticks through this one were not complete when due.
    late_through: Tick,
    /// When each entry that is yet to be played was written, oldest first.
    written_at: VecDeque<(Tick, Time)>,
    counts: Stats,
}

impl Waits {
    pub fn wrote(&mut self, now: Time, tick: Tick) {
        self.written_at.push_back((tick, now));
    }

    /// The ticks through `playable` are complete and due, under an input delay of `delay`.
    pub fn count(&mut self, now: Time, playable: Tick, delay: u32) {
        while let Some((tick, at)) = self.written_at.pop_front_if(|(tick, _)| *tick <= playable) {
            self.counts.ticks += 1;
            self.counts.stalled_ticks += u64::from(tick <= self.late_through);
            self.counts.total_delay += u64::from(delay);
            self.counts.total_latency += now - at;
        }
    }

    /// Play stands at `progress`, and waits for the members `awaited`. Says whether that is a new
    /// wait, as it is after any progress.
    pub fn wait(&mut self, now: Time, awaited: Seats, progress: Tick) -> bool {
        self.awaited = awaited;
        self.since.take_if(|(_, before)| awaited.is_empty() || *before != progress);
        let is_new = self.since.is_none() && !awaited.is_empty();
        if is_new {
            self.since = Some((now, progress));
        }
        is_new
    }

    pub fn note_late(&mut self, through: Tick) {
        self.late_through = through;
    }

    pub fn since(&self) -> Option<Time> {
        self.since.map(|(since, _)| since)
    }

    /// The time until `now` is nobody's fault.
    pub fn excuse(&mut self, now: Time) {
        self.since.iter_mut().for_each(|(since, _)| *since = now);
    }

    pub fn stats(&self) -> Stats {
        Stats { buffered: self.written_at.len(), ..self.counts.clone() }
    }
}
