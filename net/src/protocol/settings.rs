//! What a host decides for everyone, and what each peer decides for itself.

use std::sync::Arc;
use std::time::Duration;

use instep_sim::simulation::RawCheckpoint;
use instep_sim::{Digest, Encoded, Identity, Start, Tick, TickRate, encoding, limits};
use serde::{Deserialize, Serialize};

use super::short_hash;

/// The longest input delay, in ticks.
pub const MAX_DELAY: u32 = 120;
/// The most ticks that rollback predicts.
pub const MAX_PREDICTION: u32 = 64;

/// How a match begins. The host sends it to everyone.
#[derive(Debug, Serialize, Deserialize)]
pub struct Opening {
    /// The game's setup.
    #[serde(with = "shared_bytes")]
    pub setup: Arc<[u8]>,
    /// The seed and the number of seats.
    pub start: Start,
    /// Where a resumed match begins.
    pub origin: Option<RawCheckpoint>,
    /// Tells it from the other openings that a lobby has had.
    pub id: u64,
}

impl Opening {
    pub fn new(setup: Arc<[u8]>, start: Start, origin: Option<RawCheckpoint>) -> Self {
        let parts = (Digest::of(&setup), start, origin.as_ref().map(|origin| origin.at.chain));
        let id = short_hash(&encoding::encode(&parts).unwrap_or_default());
        Self { setup, start, origin, id }
    }
    /// The tick before the first frame.
    pub fn origin_tick(&self) -> Tick {
        self.origin.as_ref().map_or(Tick::ZERO, |origin| origin.at.tick)
    }
}

mod shared_bytes {
    use std::sync::Arc;

    pub fn serialize<S: serde::Serializer>(bytes: &Arc<[u8]>, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(bytes)
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>>(from: D) -> Result<Arc<[u8]>, D::Error> {
        serde_bytes::deserialize::<Vec<u8>, D>(from).map(Arc::from)
    }
}

/// When a match's ticks are due, and when they end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// The game's own rate.
    pub tick_rate: TickRate,
    /// How fast the match runs.
    pub speed: Speed,
    /// The match ends at this tick at the latest.
    pub max_ticks: Option<Tick>,
    /// The ticks after this one run at this speed instead.
    pub change: Option<(Tick, Speed)>,
}

impl Timing {
    /// Ticks a real second after `tick`, or `None` for as many as possible.
    pub fn rate_after(&self, tick: Tick) -> Option<f64> {
        let Speed::Times(times) = self.speed_after(tick) else { return None };
        Some(
            times * f64::from(self.tick_rate.ticks.get()) / f64::from(self.tick_rate.seconds.get()),
        )
    }

    pub fn speed_after(&self, tick: Tick) -> Speed {
        self.change.filter(|(from, _)| tick >= *from).map_or(self.speed, |(_, speed)| speed)
    }

    /// The same once its change of speed has been made.
    pub(super) fn at_the_end(self) -> Self {
        Self { speed: self.speed_after(Tick::MAX), change: None, ..self }
    }

    pub(super) fn last_tick(&self) -> Tick {
        self.max_ticks.unwrap_or(Tick::MAX)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        match (self.speed, self.change) {
            (Speed::Times(times), _) | (_, Some((_, Speed::Times(times))))
                if !Speed::RANGE.contains(&times) =>
            {
                Err(format!("the speed must be from 0.001 to 1000, not {times}"))
            }
            (Speed::Max, Some(_)) | (_, Some((_, Speed::Max))) => Err(Speed::UNCLOCKED.into()),
            _ => Ok(()),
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

impl Speed {
    pub(super) const RANGE: std::ops::RangeInclusive<f64> = 0.001..=1000.0;
    pub(super) const UNCLOCKED: &str = "a match that runs as fast as it can keeps that speed";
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

/// The part of a peer's [`Config`](crate::Config) that the protocol needs.
#[derive(Clone, Debug)]
pub struct Settings {
    /// What the other peers must have too.
    pub game: Identity,
    /// The name that others see.
    pub name: String,
    /// How many local players there are. None to spectate.
    pub local: usize,
    /// The last so many of them are bots that play beside its player.
    pub bots: usize,
    /// It has a bot for any seat that was a bot's.
    pub has_spare_bot: bool,
    /// What its first player has chosen.
    pub choice: Option<Encoded>,
    /// Its players are not ready until they say so.
    pub waits_for_ready: bool,
    /// After so many matches it goes back to the lobby.
    pub rematches: u32,
    /// The input delay.
    pub delay: Delay,
    /// How many of the worst recent hiccups the input delay need not cover.
    pub hiccups: u8,
    /// How many ticks rollback predicts.
    pub rollback: u32,
    /// How long a player may be silent before it loses its seat.
    pub silence: Duration,
    /// How long to keep trying when cut off from the match.
    pub patience: Duration,
}

impl Settings {
    pub(super) fn check(&self) -> Result<(), String> {
        match *self {
            Self { delay: Delay::Fixed(delay), .. } if delay > MAX_DELAY => {
                Err(format!("the input delay is at most {MAX_DELAY} ticks, not {delay}"))
            }
            Self { rollback, .. } if rollback > MAX_PREDICTION => {
                Err(format!("rollback predicts at most {MAX_PREDICTION} ticks, not {rollback}"))
            }
            Self { silence, patience, .. }
                if silence < Duration::from_millis(200)
                    || silence.max(patience).as_secs() > 86_400 =>
            {
                Err("silence must be at least 0.2 s, and it and patience at most a day".into())
            }
            Self { choice: Some(Encoded(ref bytes)), .. } if bytes.len() > limits::CHOICE_BYTES => {
                Err(format!("a choice takes at most {} bytes", limits::CHOICE_BYTES))
            }
            Self { local, .. } if local > usize::from(limits::PLAYERS) => {
                Err(format!("a match has at most {} players", limits::PLAYERS))
            }
            _ => Ok(()),
        }
    }
}
