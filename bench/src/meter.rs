//! Time and memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use crate::usage::thread_time;

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
    static LIVE_BYTES: Cell<i64> = const { Cell::new(0) };
    static PEAK_BYTES: Cell<i64> = const { Cell::new(0) };
}

/// The system's allocator, counted by thread. It adds a few instructions and no atomic one,
/// so that it does not slow whoever allocates most.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(allocations: u64, bytes: i64) {
    ALLOCATIONS.set(ALLOCATIONS.get() + allocations);
    LIVE_BYTES.set(LIVE_BYTES.get() + bytes);
    PEAK_BYTES.set(PEAK_BYTES.get().max(LIVE_BYTES.get()));
}

// SAFETY: every call goes on to the system's allocator unchanged.
#[expect(unsafe_code, reason = "an allocator cannot be written without it")]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(1, layout.size() as i64);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(1, layout.size() as i64);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(1, size as i64 - layout.size() as i64);
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(0, -(layout.size() as i64));
        unsafe { System.dealloc(block, layout) }
    }
}

/// How often this thread has allocated.
pub fn allocations() -> u64 {
    ALLOCATIONS.get()
}

/// The bytes that this thread holds.
pub fn live_bytes() -> i64 {
    LIVE_BYTES.get()
}

/// What times a piece of work.
#[derive(Clone, Copy, Default)]
pub enum Timer {
    /// The thread's CPU time, to which other programs add nothing.
    #[default]
    Cpu,
    /// The time of day, for work of a microsecond, which a system call would disturb. Such work is
    /// seldom interrupted, so a median is safe.
    Brief,
}

impl Timer {
    fn time<T>(self, work: impl FnOnce() -> T) -> (Duration, T) {
        match self {
            Self::Cpu => {
                let (began, result) = (thread_time(), black_box(work()));
                (thread_time() - began, result)
            }
            Self::Brief => {
                let (began, result) = (Instant::now(), black_box(work()));
                (began.elapsed(), result)
            }
        }
    }

    /// The least that timing nothing gives. It would weigh on whoever is called most often.
    fn own_cost(self) -> Duration {
        static COSTS: LazyLock<[Duration; 2]> = LazyLock::new(|| {
            let least = |timer: Timer| (0..1000).map(|_| timer.time(|| ()).0).min();
            [Timer::Cpu, Timer::Brief].map(|timer| least(timer).unwrap_or_default())
        });
        COSTS[self as usize]
    }
}

/// What some work took.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    timer: Timer,
    pub time: Duration,
    pub allocations: u64,
    /// The most that it held at once, beyond what was held before.
    pub peak_bytes: i64,
}

impl Cost {
    pub fn by(timer: Timer) -> Self {
        Self { timer, ..Self::default() }
    }

    /// Does `work` and adds what it took.
    // Kept apart so that `callgrind --toggle-collect='*Cost*add*'` counts the same work.
    #[inline(never)]
    pub fn add<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (allocations, live) = (ALLOCATIONS.get(), LIVE_BYTES.get());
        PEAK_BYTES.set(live);
        let (time, result) = self.timer.time(work);
        self.time += time.saturating_sub(self.timer.own_cost());
        self.allocations += ALLOCATIONS.get() - allocations;
        self.peak_bytes = self.peak_bytes.max(PEAK_BYTES.get() - live);
        result
    }

    pub fn of<T>(work: impl FnOnce() -> T) -> (Self, T) {
        let mut cost = Self::default();
        let result = cost.add(work);
        (cost, result)
    }

    pub fn millis(&self) -> f64 {
        self.time.as_secs_f64() * 1e3
    }

    pub fn micros(&self) -> f64 {
        self.time.as_secs_f64() * 1e6
    }

    pub fn peak_mb(&self) -> f64 {
        self.peak_bytes as f64 / 1e6
    }
}

/// The value below which `share` of `samples` lie.
pub fn quantile(samples: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples[((samples.len() - 1) as f64 * share).round() as usize]
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    quantile(samples, 0.5)
}

/// The median microseconds of each of `works`. They take turns, so that noise meets them alike.
pub fn race<const N: usize>(mut works: [&mut dyn FnMut(); N]) -> [f64; N] {
    let repeats = works.each_mut().map(|work| {
        work();
        (1000.0 / Cost::of(work).0.micros()).clamp(3.0, 1000.0) as u32
    });
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..41 {
        for ((work, samples), repeats) in works.iter_mut().zip(&mut samples).zip(repeats) {
            let (cost, ()) = Cost::of(|| (0..repeats).for_each(|_| work()));
            samples.push(cost.micros() / f64::from(repeats));
        }
    }
    samples.map(median)
}
