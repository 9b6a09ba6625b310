//! What a host decides for everyone, and what each peer decides for itself.

use std::sync::Arc;
use std::time::Duration;

use instep_replay::{Destination, RecordOptions};
use instep_sim::{Simulation, Tick};

use crate::protocol::{Delay, Failure, Settings, Speed};
use crate::{Raw, Types};

/// The match that a host opens.
pub struct Hosting<T: Types> {
    /// The setup, which guests are sent.
    pub setup: Arc<T::Setup>,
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
    pub resume: Option<T::Checkpoint>,
}

impl<T: Types> Hosting<T> {
    /// A match in real time that starts when its `seats` are full.
    pub fn new(setup: impl Into<Arc<T::Setup>>, seats: u8, seed: u64) -> Self {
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

    /// The same with its setup and state as bytes.
    pub fn into_raw(self) -> Result<Hosting<Raw>, Failure> {
        let Self { setup, seed, seats, start_with, max_ticks, speed, resume } = self;
        let invalid =
            |what: &str, why| Failure::Invalid(format!("the {what} cannot be encoded: {why}"));
        let setup = T::raw_setup(&setup).map_err(|why| invalid("setup", why))?;
        let resume =
            resume.map(T::raw_checkpoint).transpose().map_err(|why| invalid("state", why))?;
        Ok(Hosting { setup, seed, seats, start_with, max_ticks, speed, resume })
    }
}

/// One peer's own choices. No two peers need to agree on any of them.
pub struct Config<T: Types> {
    /// The name that others see.
    pub name: String,
    /// One item a local player: a bot, or `None` for a person. Empty to spectate.
    pub local: Vec<Option<T::Bot>>,
    /// The input delay.
    pub delay: Delay,
    /// How many ticks to predict past the confirmed state, at most [`MAX_PREDICTION`](crate::protocol::MAX_PREDICTION).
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
    /// Sees every confirmed tick: an [`OnTick`](crate::OnTick) or a [`RawOnTick`](crate::RawOnTick).
    pub on_tick: Option<T::OnTick>,
}

impl<T: Types> Default for Config<T> {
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

impl<T: Types> Config<T> {
    /// The same for a world that is spoken of in bytes.
    pub fn into_raw(self) -> Config<Raw> {
        let Self {
            name,
            local,
            delay,
            rollback,
            silence,
            patience,
            record,
            record_options,
            inject_desync,
            on_tick,
        } = self;
        let local = local.into_iter().map(|bot| bot.map(T::raw_bot)).collect();
        let on_tick = on_tick.map(T::raw_on_tick);
        Config {
            name,
            local,
            delay,
            rollback,
            silence,
            patience,
            record,
            record_options,
            inject_desync,
            on_tick,
        }
    }

    pub(crate) fn settings(&self, world: &dyn Simulation) -> Settings {
        let Self { delay, rollback, silence, patience, .. } = *self;
        let (game, name, local) = (world.identity(), self.name.clone(), self.local.len());
        Settings { game, name, local, delay, rollback, silence, patience }
    }
}
