//! What a host decides for everyone, and what each peer decides for itself.

use std::sync::Arc;
use std::time::Duration;

use instep_replay::{Destination, RecordOptions};
use instep_sim::{Bot, Checkpoint, Frame, Game, Tick};
use serde::{Deserialize, Serialize};

/// The longest input delay, in ticks.
pub const MAX_DELAY: u32 = 120;
/// The most ticks that rollback predicts.
pub const MAX_PREDICTION: u32 = 64;

/// The match that a host opens.
pub struct Hosting<G: Game> {
    /// The setup, which guests are sent.
    pub setup: Arc<G::Setup>,
    /// The seed of the match's chance.
    pub seed: u64,
    /// How many seats there are.
    pub seats: u8,
    /// Start once so many seats are taken. `None` waits for all.
    pub start_with: Option<u8>,
    /// End the match at this tick at the latest.
    pub max_ticks: Option<Tick>,
    /// How fast the match runs.
    pub speed: Speed,
    /// Go on from here instead of tick 0.
    pub resume: Option<Checkpoint<G>>,
}

impl<G: Game> Hosting<G> {
    /// A match in real time that starts when its `seats` are full.
    pub fn new(setup: impl Into<Arc<G::Setup>>, seats: u8, seed: u64) -> Self {
        Self {
            setup: setup.into(),
            seed,
            seats,
            start_with: None,
            max_ticks: None,
            speed: Speed::Times(1.0),
            resume: None,
        }
    }
}

/// How fast a match runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "u64", into = "u64")]
pub enum Speed {
    /// A multiple of the game's tick rate, from 0.001 to 1000.
    Times(f64),
    /// As fast as inputs arrive.
    Max,
}

// The canonical encoding refuses floats, so a speed travels as its bits.
impl From<u64> for Speed {
    fn from(bits: u64) -> Self {
        Some(f64::from_bits(bits)).filter(|times| times.is_finite()).map_or(Self::Max, Self::Times)
    }
}

impl From<Speed> for u64 {
    fn from(speed: Speed) -> Self {
        match speed {
            Speed::Times(times) => times.to_bits(),
            Speed::Max => f64::INFINITY.to_bits(),
        }
    }
}

/// How many ticks pass between an input and its effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Delay {
    /// As few as the links allow, tuned up and down during play.
    #[default]
    Auto,
    /// Always so many, at most [`MAX_DELAY`].
    Fixed(u32),
}

/// Called with each frame that has been played, and where it led.
/// A tick comes again if the peer has had to go back before it.
pub type OnTick<G> =
    Box<dyn FnMut(&<G as Game>::Setup, &Frame<<G as Game>::Input>, &Checkpoint<G>) + Send>;

/// One peer's own choices. No two peers need to agree on any of them.
pub struct Config<G: Game> {
    /// The name that others see.
    pub name: String,
    /// One item a local player: a bot, or `None` for a person. Empty to spectate.
    pub local: Vec<Option<Arc<dyn Bot<G>>>>,
    /// The input delay.
    pub delay: Delay,
    /// How many ticks to predict past the confirmed state, at most [`MAX_PREDICTION`].
    /// 0 is plain lockstep.
    pub rollback: u32,
    /// How long a player may be silent before it loses its seat.
    pub silence: Duration,
    /// How long to keep trying when cut off from the match.
    pub patience: Duration,
    /// Where the replay goes.
    pub record: Option<Destination>,
    /// What the replay holds besides inputs.
    pub record_options: RecordOptions,
    /// A drill: change one value of the local state as this tick ends.
    pub inject_desync: Option<Tick>,
    /// Sees every tick.
    pub on_tick: Option<OnTick<G>>,
}

impl<G: Game> Default for Config<G> {
    fn default() -> Self {
        Self {
            name: "player".into(),
            local: vec![None],
            delay: Delay::Auto,
            rollback: 0,
            silence: Duration::from_secs(2),
            patience: Duration::from_secs(60),
            record: None,
            record_options: RecordOptions::default(),
            inject_desync: None,
            on_tick: None,
        }
    }
}
