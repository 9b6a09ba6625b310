//! Progress of long work: one line redrawn in a terminal, a line now and then in a log.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

const TERMINAL_EVERY_MS: u64 = 200;
const LOG_EVERY_MS: u64 = 5_000;

/// The width of the unfinished line that stands on standard error.
#[derive(Default)]
pub(super) struct StatusLine(Mutex<usize>);

impl StatusLine {
    /// Blanks the line, and keeps other threads from printing while the guard lives.
    pub fn erase(&self) -> MutexGuard<'_, usize> {
        let mut width = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if *width > 0 {
            let _ = write!(io::stderr(), "\r{}\r", " ".repeat(std::mem::take(&mut *width)));
        }
        width
    }
}

/// Counts finished work, from any thread. Short work shows nothing.
pub(crate) struct Progress<'a> {
    line: &'a StatusLine,
    units: &'static str,
    total: Option<u64>,
    done: AtomicU64,
    began: Instant,
    shown_ms: AtomicU64,
    terminal: bool,
}

impl<'a> Progress<'a> {
    pub(super) fn new(line: &'a StatusLine, units: &'static str, total: Option<u64>) -> Self {
        let (began, terminal) = (Instant::now(), io::stderr().is_terminal());
        Self { line, units, total, done: 0.into(), began, shown_ms: 0.into(), terminal }
    }

    /// Counts `units` more as done.
    pub fn add(&self, units: u64) {
        self.show(self.done.fetch_add(units, Relaxed) + units);
    }

    /// Says that `done` units are done.
    pub fn set(&self, done: u64) {
        self.done.store(done, Relaxed);
        self.show(done);
    }

    fn show(&self, done: u64) {
        let now_ms = self.began.elapsed().as_millis() as u64;
        let every_ms = if self.terminal { TERMINAL_EVERY_MS } else { LOG_EVERY_MS };
        let due = |shown_ms| (now_ms >= shown_ms + every_ms).then_some(now_ms);
        if self.shown_ms.fetch_update(Relaxed, Relaxed, due).is_err() {
            return;
        }
        let of_total = self.total.map(|total| format!(" of {total}")).unwrap_or_default();
        let text = format!("{done}{of_total} {} in {} s", self.units, now_ms / 1000);
        let mut width = self.line.erase();
        if self.terminal {
            *width = text.len();
            let _ = write!(io::stderr(), "{text}");
        } else {
            let _ = writeln!(io::stderr(), "{text}");
        }
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        drop(self.line.erase());
    }
}
