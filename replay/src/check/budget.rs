//! Shares the check's time among its matches, and a match's among its runs.

use std::sync::Mutex;
use std::time::{Duration, Instant};

/// The part of a budget that goes to playing. The rest is kept for explaining a failure.
const PLAYING: f64 = 0.8;
/// All the runs of a match take about as long as playing it so many times.
const RUNS: f64 = 14.0;
/// A match that is begun gets so many ticks, whatever the time.
pub(super) const LEAST_TICKS: usize = 4;
/// Shrinking stops after this long, and the best match so far will do.
const PATIENCE: Duration = Duration::from_secs(20);

/// How long one plain run of a match may take, if there is a limit.
#[derive(Clone, Copy)]
pub(super) struct Slice(pub Option<Duration>);

impl Slice {
    /// Says whether the time of so many `runs` has passed since this call.
    pub fn timer(self, runs: u32) -> impl Fn() -> bool {
        let end = self.0.map(|slice| Instant::now() + slice * runs);
        move || end.is_some_and(|end| Instant::now() > end)
    }
}

/// The time of a whole check.
pub(super) struct Budget {
    began: Instant,
    whole: Option<Duration>,
    playing: Mutex<Option<Duration>>,
}

impl Budget {
    pub fn new(whole: Option<Duration>) -> Self {
        let playing = whole.map(|whole| whole.mul_f64(PLAYING)).into();
        Self { began: Instant::now(), whole, playing }
    }

    pub fn spent(&self) -> Duration {
        self.began.elapsed()
    }

    /// The slice of the match at `position` among `count`, unless the time is up.
    ///
    /// Some faults show only late in a match, and others only with some seeds or seats. So the
    /// first matches get much, the later ones ever less, and each what those before it have left.
    pub fn slice(&self, position: usize, count: usize) -> Option<Slice> {
        let Some(playing) = *self.playing() else { return Some(Slice(None)) };
        let left = playing.saturating_sub(self.spent());
        let weight = |position: usize| (position as f64 + 1.0).powf(-1.5);
        let weights: f64 = (position..count.min(position + 1024)).map(weight).sum();
        let share = rayon::current_num_threads() as f64 * weight(position) / weights;
        // The first is played whatever the time, so that no check passes on nothing.
        (position == 0 || !left.is_zero()).then(|| Slice(Some(left.mul_f64(share.min(1.0) / RUNS))))
    }

    /// Whether enough time is left to begin with more seeds.
    pub fn has_room(&self) -> bool {
        self.playing().is_some_and(|playing| self.spent() < playing.mul_f64(0.9))
    }

    /// Once a fault is found, more time goes to explaining it.
    pub fn note_fault(&self) {
        *self.playing() = self.whole.map(|whole| whole.mul_f64(PLAYING / 2.0));
    }

    pub fn is_spent(&self) -> bool {
        self.whole.is_some_and(|whole| self.spent() > whole)
    }

    /// How long shrinking may take. Showing the cause needs as much again.
    pub fn patience(&self) -> Duration {
        self.whole.map_or(PATIENCE, |whole| (whole.saturating_sub(self.spent()) / 2).min(PATIENCE))
    }

    fn playing(&self) -> std::sync::MutexGuard<'_, Option<Duration>> {
        self.playing.lock().expect("nothing panics under this lock")
    }
}

/// Chooses the ticks at which a run is restored or rolled back: all, if there is time for that.
pub(super) struct Sampler {
    /// What each tick adds to the time that may be spent.
    allowance: Option<Duration>,
    allowed: Duration,
    spent: Duration,
    ticks_left: u32,
    /// How many ticks were chosen.
    pub taken: u64,
}

impl Sampler {
    /// The last ticks are always chosen, since a shrunk match ends with its fault.
    const LAST_TICKS: u32 = 4;

    pub fn new(slice: Slice, ticks: usize) -> Self {
        let ticks_left = ticks as u32;
        let allowance = slice.0.map(|slice| slice * 2 / ticks_left.max(1));
        Self { allowance, allowed: Duration::ZERO, spent: Duration::ZERO, ticks_left, taken: 0 }
    }

    /// Does `work` at this tick, or not. Half of the time is kept for `eventful` ticks, where a
    /// player has just acted and a cache is likeliest to be wrong.
    pub fn offer<E>(
        &mut self,
        eventful: bool,
        work: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        self.ticks_left = self.ticks_left.saturating_sub(1);
        self.allowed += self.allowance.unwrap_or_default();
        let is_affordable = self.spent <= if eventful { self.allowed } else { self.allowed / 2 };
        if self.allowance.is_some() && !is_affordable && self.ticks_left >= Self::LAST_TICKS {
            return Ok(());
        }
        let began = Instant::now();
        work()?;
        self.spent += began.elapsed();
        self.taken += 1;
        Ok(())
    }
}
