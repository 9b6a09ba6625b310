//! What a host decides for everyone, and what each peer decides for itself.

use std::cell::RefCell;
use std::ffi::c_char;
use std::time::Duration;

use instep_net::{Config, Delay, Hosting, Network, Options, Raw, Speed, Storage};
use instep_replay::{Destination, RecordOptions};
use instep_sim::{Encoded, Tick, limits};

use crate::boundary::arguments::{at_most, optional_path, optional_text, texts, unless_zero};
use crate::boundary::error::{Result, bad_argument, guard, in_file};
use crate::boundary::growable::{self, Form, growable};
use crate::boundary::lent::Lent;
use crate::game::world::{Game, World};
use crate::{InstepBytes, InstepGame, InstepResult};

/// The match that a host opens. Only `seat_count` or `resume` is needed.
#[repr(C)]
pub struct InstepHosting {
    /// `sizeof(InstepHosting)`.
    pub size: usize,
    /// What every peer's `start` gets, such as a map.
    pub setup: InstepBytes,
    /// The path of a save or a replay to go on from. It brings its own setup, seed and seats.
    pub resume: *const c_char,
    /// The seed of the match's chance.
    pub seed: u64,
    /// A multiple of the tick rate, or `INFINITY` for as fast as inputs arrive. Default 1.
    pub speed: f64,
    /// How many seats there are.
    pub seat_count: u32,
    /// Start once so many seats are taken, and leave the rest open. Default: all.
    pub start_with: u32,
    /// End the match at this tick at the latest. Default: never.
    pub max_ticks: u32,
    /// Leave it 0.
    pub reserved: u32,
}
growable!(InstepHosting, first ended with reserved: u32);

impl InstepHosting {
    pub(super) unsafe fn to_hosting(
        &self,
        world: &mut World,
        storage: &Storage,
    ) -> Result<Hosting<Raw>> {
        at_most(0, self.reserved, "InstepHosting.reserved")?;
        let start_with = at_most(limits::PLAYERS, self.start_with, "start_with")?;
        let hosting = match unsafe { optional_path(self.resume, "resume") }? {
            Some(file) => Hosting::from_file_with(&file, world, storage).map_err(in_file(&file))?,
            None => Hosting::new(
                unsafe { self.setup.get("the setup", limits::STATE_BYTES) }?,
                at_most(limits::PLAYERS, self.seat_count, "seat_count")?,
                self.seed,
            ),
        };
        Ok(Hosting {
            start_with: (start_with > 0).then_some(start_with),
            max_ticks: unless_zero(self.max_ticks).map(Tick),
            speed: match self.speed {
                0.0 => hosting.speed,
                f64::INFINITY => Speed::Max,
                times => Speed::Times(times),
            },
            ..hosting
        })
    }
}

/// One peer's own choices. No two peers need to agree on any of them, and all have defaults.
#[repr(C)]
pub struct InstepOptions {
    /// `sizeof(InstepOptions)`.
    pub size: usize,
    /// What the others see, and the name under which a seat is taken back. Default "player".
    pub name: *const c_char,
    /// What the first local player has chosen, in at most 255 bytes.
    pub choice: InstepBytes,
    /// "HOST:PORT", or a port alone. Default: a free port of every interface.
    pub listen: *const c_char,
    /// What the others dial instead of this machine's addresses: "HOST:PORT" each, then a null.
    pub advertise: *const *const c_char,
    /// "public" or a relay's URL. It needs a library that was built with the feature `iroh`.
    pub relay: *const c_char,
    /// The folder for keys, replays, saves and reports. Default: the user's data folder.
    pub storage: *const c_char,
    /// The replay's path, which must not exist yet. Default: a fresh file in the storage.
    pub record: *const c_char,
    /// The save's path. Default: a file in the storage.
    pub save_file: *const c_char,
    /// The folder for desync reports. Default: one in the storage.
    pub report_dir: *const c_char,
    /// Write only the files that are named here. A seat cannot then be taken back after a crash.
    pub no_storage: bool,
    /// The game's `bot` plays for the local players.
    pub played_by_bot: bool,
    /// Hold the start up until `instep_set_ready`.
    pub wait_for_ready: bool,
    /// Keep the input delay at `delay`. By default it tunes itself.
    pub fixed_delay: bool,
    /// Record a hash for every tick, which places a divergence exactly.
    pub tick_hashes: bool,
    /// With `fixed_delay`: the input delay in ticks, at most 120.
    pub delay: u32,
    /// How many ticks may be predicted, at most 64. Default 0, which is plain lockstep.
    pub rollback: u32,
    /// How many players there are at this machine. Default 1.
    pub local_players: u32,
    /// How often to go back to the lobby after a match.
    pub rematches: u32,
    /// How long another player may be silent before it loses its seat. Default 2000.
    pub silence_ms: u32,
    /// How long to keep trying when the match cannot be reached. Default 60000.
    pub patience_ms: u32,
    /// Record the state every so many ticks, so that a first seek is quick. Default: never.
    pub keyframe_every: u32,
    /// A drill: at this tick, flip a bit in the middle of the saved state. Default: never.
    pub inject_desync: u32,
}
growable!(InstepOptions, first ended with inject_desync: u32);

impl InstepOptions {
    pub(super) unsafe fn to_options(&self, game: &Game) -> Result<Options<Raw>> {
        let relay = unsafe { optional_text(self.relay, "relay") }?;
        let network = Network {
            listen: unsafe { optional_text(self.listen, "listen") }?.map(String::from),
            advertise: unsafe { texts(self.advertise, "advertise") }?,
            relay: relay.map(str::parse).transpose().map_err(bad_argument)?,
            ..Network::default()
        };
        Ok(Options {
            config: unsafe { self.to_config(game) }?,
            network,
            storage: unsafe { self.to_storage() }?,
            report_dir: unsafe { optional_path(self.report_dir, "report_dir") }?,
            save_file: unsafe { optional_path(self.save_file, "save_file") }?,
        })
    }

    unsafe fn to_storage(&self) -> Result<Storage> {
        match (unsafe { optional_path(self.storage, "storage") }?, self.no_storage) {
            (Some(_), true) => Err(bad_argument("set either storage or no_storage, not both")),
            (Some(folder), false) => Ok(Storage::In(folder)),
            (None, true) => Ok(Storage::Nowhere),
            (None, false) => Ok(Storage::User),
        }
    }

    unsafe fn to_config(&self, game: &Game) -> Result<Config<Raw>> {
        let usual = Config::<Raw>::default();
        let time = |ms| unless_zero(ms).map(|ms| Duration::from_millis(ms.into()));
        let players = at_most(limits::PLAYERS, self.local_players.max(1), "local_players")?;
        let player = self.played_by_bot.then(|| super::bot_of(game)).transpose()?;
        let choice = unsafe { self.choice.get("the choice", limits::CHOICE_BYTES) }?;
        if self.delay > 0 && !self.fixed_delay {
            return Err(bad_argument("delay is set, but fixed_delay is not"));
        }
        Ok(Config {
            name: unsafe { optional_text(self.name, "name") }?.map_or(usual.name, String::from),
            local: vec![player; players.into()],
            spare_bot: game.bot(),
            choice: (!choice.is_empty()).then(|| Encoded(choice.into())),
            wait_for_ready: self.wait_for_ready,
            rematches: self.rematches,
            delay: if self.fixed_delay { Delay::Fixed(self.delay) } else { Delay::Auto },
            rollback: self.rollback,
            silence: time(self.silence_ms).unwrap_or(usual.silence),
            patience: time(self.patience_ms).unwrap_or(usual.patience),
            record: unsafe { optional_path(self.record, "record") }?.map(Destination::new_file),
            record_options: RecordOptions {
                tick_hashes: self.tick_hashes,
                keyframe_every: unless_zero(self.keyframe_every),
            },
            inject_desync: unless_zero(self.inject_desync).map(Tick),
            ..usual
        })
    }
}

/// A match in which a seat may still wait for this user.
#[repr(C)]
pub struct InstepUnfinished {
    /// `sizeof(InstepUnfinished)`.
    pub size: usize,
    /// What to join with.
    pub ticket: *const c_char,
    /// The name to join under.
    pub name: *const c_char,
}
growable!(InstepUnfinished, first ended with name: *const c_char);

/// Finds the matches of `game` that were left or crashed out of in the last two days, in the storage
/// of `options`, which may be null. `index` 0 is the newest. Answers 1, or 0 past the last.
///
/// Threads: any. Memory: the texts are lent until its next call on this thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_unfinished(
    game: *const InstepGame,
    options: *const InstepOptions,
    index: u32,
    out: *mut InstepUnfinished,
) -> InstepResult {
    thread_local!(static LENT: RefCell<Lent> = RefCell::default());
    guard(|| {
        let (form, game) = unsafe { (Form::new(out)?, Game::read(game)?) };
        let all = unsafe { growable::read_or_default(options)?.to_storage() }?.unfinished();
        let mut ours = all.iter().filter(|found| found.ticket.is_for(game.name()));
        let Some(found) = ours.nth(index as usize) else { return Ok(false) };
        form.fill(Lent::on_thread(&LENT, |lent| InstepUnfinished {
            size: 0,
            ticket: lent.text(&found.ticket),
            name: lent.text(&found.name),
        }));
        Ok(true)
    })
}
