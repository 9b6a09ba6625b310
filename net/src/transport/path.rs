//! What acknowledgements say about one link's path: its queue and its losses.

use std::collections::VecDeque;
use std::time::Duration;

use instep_os::timer::Instant;

/// The round trip that is assumed until one has been measured.
const FIRST_ROUND_TRIP: Duration = Duration::from_millis(200);
/// How many round trips the jitter is taken over.
const RECENT: usize = 128;
/// A delay must last this long to be a queue. A shorter one may be a busy processor.
const LASTING: Duration = Duration::from_millis(20);
/// On a path without jitter, a transfer slows down for a queue longer than this.
const SHORT_QUEUE: Duration = Duration::from_millis(6);

/// The round trips of a link's segments.
#[derive(Default)]
pub(super) struct Delays {
    base: Option<Duration>,
    /// When each was measured, newest first.
    recent: VecDeque<(Instant, Duration)>,
    /// About how much longer than the base a round trip takes by chance.
    jitter: Duration,
}

impl Delays {
    pub fn note(&mut self, now: Instant, round_trip: Duration) {
        self.base = Some(self.base.map_or(round_trip, |base| base.min(round_trip)));
        self.recent.truncate(RECENT - 1);
        self.recent.push_front((now, round_trip));
        // A queue that grows or drains changes round trips steadily. Jitter makes them zigzag.
        let trip = |i: usize| self.recent[i].1;
        let zigzag = |i: usize| (trip(i - 2) + trip(i)).abs_diff(trip(i - 1) * 2);
        let mut zigzags: Vec<_> = (2..self.recent.len()).map(zigzag).collect();
        if let middle @ 1.. = zigzags.len() / 2 {
            self.jitter = *zigzags.select_nth_unstable(middle).1 * 2;
        }
    }

    /// The round trip without a queue.
    pub fn base(&self) -> Duration {
        self.base.unwrap_or(FIRST_ROUND_TRIP)
    }

    /// The longest delay that is no reason to slow down.
    pub fn tolerance(&self) -> Duration {
        SHORT_QUEUE.max(self.jitter)
    }

    /// The part of a `queue` that jitter does not explain.
    pub fn certain(&self, queue: Duration) -> Duration {
        (queue + SHORT_QUEUE).saturating_sub(self.tolerance())
    }

    /// The least delay of the last few segments. It takes more of them to see through more jitter.
    pub fn queue(&self, now: Instant) -> Duration {
        let needed = (2 + self.jitter.as_millis() as usize / 5).min(8);
        let older = self.recent.iter().take_while(|(at, _)| now < *at + LASTING).count();
        let least = self.recent.iter().take(needed.max(older + 1)).map(|sample| sample.1).min();
        least.map_or(Duration::ZERO, |least| least.saturating_sub(self.base()))
    }

    /// Accepts that the path has become longer.
    pub fn raise(&mut self, by: Duration) {
        self.base = Some(self.base() + by);
    }
}

/// The most that a bad radio link loses at any rate. A new link is taken for one.
const RANDOM_LOSS: f64 = 0.15;
/// Over how many packets the recent share of losses is taken, and the usual one.
const RECENT_PACKETS: f64 = 100.0;
const USUAL_PACKETS: f64 = 2000.0;

/// Tells the losses of a buffer that overflows from those that the path has at any rate.
pub(super) struct Losses {
    recent: Count,
    usual: Count,
}

#[derive(Clone, Copy, Default)]
struct Count {
    all: f64,
    lost: f64,
}

impl Count {
    fn add(&mut self, more: Self) {
        *self = Self { all: self.all + more.all, lost: self.lost + more.lost };
    }

    /// Takes away the share that is beyond `most` packets.
    fn trim(&mut self, most: f64) -> Self {
        let share = (1.0 - most / self.all).max(0.0);
        let taken = Self { all: self.all * share, lost: self.lost * share };
        *self = Self { all: self.all - taken.all, lost: self.lost - taken.lost };
        taken
    }
}

impl Losses {
    pub fn new() -> Self {
        Self { recent: Count::default(), usual: Count { all: 20.0, lost: 20.0 * RANDOM_LOSS } }
    }

    /// Counts more packets, and says whether more were lost than chance explains.
    pub fn count(&mut self, arrived: f64, lost: f64) -> bool {
        self.recent.add(Count { all: arrived + lost, lost });
        let expected = self.recent.all * (self.usual.lost / self.usual.all).min(RANDOM_LOSS);
        let is_heavy = self.recent.lost > expected * 1.5 + expected.sqrt() * 3.0 + 3.0;
        if is_heavy {
            self.recent = Count::default();
        } else {
            self.usual.add(self.recent.trim(RECENT_PACKETS));
            self.usual.trim(USUAL_PACKETS);
        }
        is_heavy
    }
}
