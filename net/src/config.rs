//! What a host decides for everyone, and what each peer decides for itself.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use instep_replay::{Destination, Label, Owner, RecordOptions, Replay, Save};
use instep_sim::{Encoded, Game, GameSimulation, Simulation, Tick};

use crate::protocol::{Delay, Failure, Settings, Speed};
use crate::{Raw, Storage, Types};

/// The match that a host opens.
pub struct Hosting<T: Types> {
    /// The setup, which guests are sent.
    pub setup: Arc<T::Setup>,
    /// The seed of the match's chance.
    pub seed: u64,
    /// How many seats there are.
    pub seats: u8,
    /// Start once so many seats are taken. `None` waits for all, or for all `owners`.
    pub start_with: Option<u8>,
    /// End the match at this tick at the latest.
    pub max_ticks: Option<Tick>,
    /// How fast the match runs.
    pub speed: Speed,
    /// Go on from here instead of tick 0.
    pub resume: Option<T::Checkpoint>,
    /// Whom each seat is kept for, as in a saved match. Empty if anybody may sit anywhere.
    pub owners: Vec<Owner>,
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
            owners: Vec::new(),
        }
    }

    /// The same with its setup and state as bytes.
    pub fn into_raw(self) -> Result<Hosting<Raw>, Failure> {
        let Self { setup, seed, seats, start_with, max_ticks, speed, resume, owners } = self;
        let invalid =
            |what: &str, why| Failure::Invalid(format!("the {what} cannot be encoded: {why}"));
        let setup = T::raw_setup(&setup).map_err(|why| invalid("setup", why))?;
        let resume =
            resume.map(T::raw_checkpoint).transpose().map_err(|why| invalid("state", why))?;
        Ok(Hosting { setup, seed, seats, start_with, max_ticks, speed, resume, owners })
    }
}

impl Hosting<Raw> {
    /// A match that goes on from `save`, in which each player gets the seat that it had.
    /// `world` is used to read it.
    pub fn from_save_with(
        save: &Save,
        world: &mut dyn Simulation,
    ) -> Result<Self, instep_replay::Error> {
        let saved = save.load(world)?;
        let hosting = Self::new(saved.setup, saved.start.seats, saved.start.seed);
        Ok(Self { resume: Some(saved.checkpoint), owners: saved.owners, ..hosting })
    }

    /// A match that goes on from a save, or from the end of a replay. The players of a replay are
    /// known only to a `storage` that was used in its match.
    pub fn from_file_with(
        file: &Path,
        world: &mut dyn Simulation,
        storage: &Storage,
    ) -> Result<Self, instep_replay::Error> {
        let hosting = if Label::of(file)?.is_save {
            Self::from_save_with(&Save::open(file)?, world)?
        } else {
            let replay = Replay::open(file)?;
            let ((setup, checkpoint), info) = (replay.last_checkpoint_with(world)?, replay.info());
            let owners = storage.owners_in(file, &info).unwrap_or_default();
            let hosting = Self::new(setup, info.start.seats, info.start.seed);
            Self { resume: Some(checkpoint), owners, ..hosting }
        };
        let is_over =
            |outcome| instep_replay::Error::Unplayable(format!("this match is over: {outcome}"));
        world.outcome().map(is_over).map_or(Ok(hosting), Err)
    }
}

impl<G: Game> Hosting<G> {
    /// A match that goes on from `save`, in which each player gets the seat that it had.
    pub fn from_save(save: &Save) -> Result<Self, instep_replay::Error> {
        let saved = save.load(&mut GameSimulation::<G>::new())?;
        let setup: Arc<G::Setup> = GameSimulation::<G>::decode(&saved.setup)?;
        let resume = Some(GameSimulation::decode_checkpoint(&*setup, &saved.checkpoint)?);
        Ok(Self {
            resume,
            owners: saved.owners,
            ..Self::new(setup, saved.start.seats, saved.start.seed)
        })
    }
}

/// One peer's own choices. No two peers need to agree on any of them.
pub struct Config<T: Types> {
    /// The name that others see.
    pub name: String,
    /// One item a local player: a bot, or `None` for a person. Empty to spectate.
    pub local: Vec<Option<T::Bot>>,
    /// Plays the seats that were bots' in a saved match, or in the match before a rematch or a
    /// restart. Without it those seats are left open.
    pub spare_bot: Option<T::Bot>,
    /// What the first local player has chosen, for [`Frame::choices`](instep_sim::Frame::choices).
    pub choice: Option<Encoded>,
    /// Hold the start up until [`Client::set_ready`](crate::Client::set_ready) is called.
    /// Otherwise this peer is always ready.
    pub wait_for_ready: bool,
    /// After so many matches it goes back to the lobby with the others, instead of closing.
    /// `u32::MAX` stays until it leaves.
    pub rematches: u32,
    /// The input delay.
    pub delay: Delay,
    /// How many of the worst hiccups of the last 24 s the others' input delay need not cover.
    /// More of them mean less delay and more stalls. A match with a relay adds 4.
    pub hiccups: u8,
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
            spare_bot: None,
            choice: None,
            wait_for_ready: false,
            rematches: 0,
            delay: Delay::Auto,
            hiccups: 0,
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
        Config {
            name: self.name,
            local: self.local.into_iter().map(|bot| bot.map(T::raw_bot)).collect(),
            spare_bot: self.spare_bot.map(T::raw_bot),
            choice: self.choice,
            wait_for_ready: self.wait_for_ready,
            rematches: self.rematches,
            delay: self.delay,
            hiccups: self.hiccups,
            rollback: self.rollback,
            silence: self.silence,
            patience: self.patience,
            record: self.record,
            record_options: self.record_options,
            inject_desync: self.inject_desync,
            on_tick: self.on_tick.map(T::raw_on_tick),
        }
    }

    pub(crate) fn settings(&self, world: &dyn Simulation) -> Settings {
        let Self { delay, rollback, silence, patience, .. } = *self;
        let (game, name, local) = (world.identity(), self.name.clone(), self.local.len());
        Settings {
            game,
            name,
            local,
            bots: self.local.iter().skip(1).rev().take_while(|bot| bot.is_some()).count(),
            has_spare_bot: self.spare_bot.is_some(),
            choice: self.choice.clone(),
            waits_for_ready: self.wait_for_ready,
            rematches: self.rematches,
            delay,
            hiccups: self.hiccups,
            rollback,
            silence,
            patience,
        }
    }
}
