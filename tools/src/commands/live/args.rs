//! The options of a match and of one peer in it.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, value_parser};
use instep_net::protocol::{MAX_DELAY, MAX_PREDICTION};
use instep_net::{Config, Delay, Hosting, Network, Options, Raw};
use instep_replay::{Destination, RecordOptions};
use instep_sim::{Tick, TickRate, limits};

use crate::args::{GameArgs, time};
use crate::commands::replay;
use crate::error::InFile;
use crate::{Error, RawTitle, Result};

/// What a host decides for everyone.
#[derive(Args)]
pub(crate) struct MatchArgs {
    #[command(flatten)]
    pub game: GameArgs,
    /// How many seats the match has [default: the game's usual number]
    #[arg(long, value_name = "N")]
    players: Option<u8>,
    /// The seed of the match's chance [default: random]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// End the match at this tick at the latest
    #[arg(long, value_name = "T", value_parser = time::tick)]
    max_ticks: Option<Tick>,
}

impl MatchArgs {
    /// A new match, and its tick rate.
    pub fn hosting(&self, title: &RawTitle) -> Result<(Hosting<Raw>, TickRate)> {
        let setup = self.game.setup(title)?;
        let (seats, terms) = title.seats(&setup, self.players)?;
        let hosting = Hosting::new(setup, seats, self.seed.unwrap_or_else(random_seed));
        Ok((Hosting { max_ticks: self.max_ticks, ..hosting }, terms.tick_rate))
    }

    /// A match that goes on from the end of the replay in `file`.
    pub fn resumed(&self, title: &RawTitle, file: &Path) -> Result<Hosting<Raw>> {
        let (replay, world) = (replay::open(file)?, &mut *title.world());
        let start = replay.info().start;
        let (setup, checkpoint) = replay.last_checkpoint_with(world).in_file(file)?;
        let at = checkpoint.at;
        let refusal = if let Some(outcome) = world.outcome() {
            format!("this match is over: {outcome}")
        } else if self.players.is_some_and(|players| players != start.seats) {
            format!(
                "this match has {} seats; --start-with K starts it with fewer players",
                start.seats
            )
        } else if self.max_ticks.is_some_and(|last| last <= at.tick) {
            format!(
                "this match has reached tick {}, and --max-ticks counts from its start",
                at.tick
            )
        } else if self.game.options.0 != crate::Options::default() {
            "a resumed match keeps its setup, so it takes none of the game's options".into()
        } else {
            let hosting = Hosting::new(setup, start.seats, start.seed);
            return Ok(Hosting { max_ticks: self.max_ticks, resume: Some(checkpoint), ..hosting });
        };
        Err(Error::in_file(file, refusal))
    }
}

/// Short enough to read out, and exact in any JSON reader.
pub(crate) fn random_seed() -> u64 {
    RandomState::new().hash_one(()) % 1_000_000_000
}

/// The files that a match leaves behind.
#[derive(Args)]
#[command(next_help_heading = "Files")]
pub(crate) struct FileArgs {
    /// Save the replay here [default: a new file in the user's data folder]
    #[arg(long, value_name = "F")]
    record: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "record")]
    overwrite: bool,
    /// Store every tick's hash, which places a divergence exactly
    #[arg(long)]
    tick_hashes: bool,
    /// Store the state every so many ticks, for fast seeking
    #[arg(long, value_name = "TICKS")]
    keyframes: Option<NonZeroU32>,
    /// Save desync reports here [default: the user's data folder]
    #[arg(long, value_name = "D")]
    report_dir: Option<PathBuf>,
}

impl FileArgs {
    pub fn apply(&self, options: &mut Options<Raw>) {
        let overwrite = self.overwrite;
        options.config.record =
            self.record.clone().map(|path| Destination::File { path, overwrite });
        options.config.record_options = RecordOptions {
            tick_hashes: self.tick_hashes,
            keyframe_every: self.keyframes.map(NonZeroU32::get),
        };
        options.report_dir.clone_from(&self.report_dir);
    }
}

/// What each peer decides for itself.
#[derive(Args)]
#[command(next_help_heading = "Player")]
pub(crate) struct PeerArgs {
    /// The name that others see, and under which a seat is taken back after a crash
    #[arg(long)]
    name: Option<String>,
    /// Let a bot play, without a window
    #[arg(long)]
    pub bot: bool,
    /// Take so many seats. In the window you play the first, and bots play the others
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u8).range(1..=i64::from(limits::PLAYERS)))]
    local: u8,
    /// A drill: change one value of the local state as this tick ends
    #[arg(long, value_name = "TICK", value_parser = time::tick)]
    inject_desync: Option<Tick>,
    #[command(flatten)]
    pub link: LinkArgs,
    #[command(flatten)]
    files: FileArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Network")]
pub(crate) struct LinkArgs {
    /// HOST:PORT, or a port alone [default: a free port of every interface]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// What others dial instead of this machine's own addresses; may be repeated
    #[arg(long, value_name = "HOST:PORT")]
    advertise: Vec<String>,
    /// A fixed input delay [default: it tunes itself]
    #[arg(long, value_name = "TICKS", value_parser = value_parser!(u32).range(..=i64::from(MAX_DELAY)))]
    delay: Option<u32>,
    /// Predict up to so many ticks, and roll back after a wrong guess [default: the game's]
    #[arg(long, value_name = "TICKS")]
    #[arg(value_parser = value_parser!(u32).range(..=i64::from(MAX_PREDICTION)))]
    rollback: Option<u32>,
    /// How long another player may be silent before it loses its seat [default: 2]
    #[arg(long, value_name = "SECONDS", value_parser = time::seconds)]
    timeout: Option<Duration>,
    /// How long to keep trying to reach the match, at first or when cut off [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = time::seconds)]
    patience: Option<Duration>,
    /// After so long without a quorum, go on alone instead of waiting for the others
    #[arg(long, value_name = "SECONDS", value_parser = time::seconds, requires = "bot")]
    pub alone_after: Option<Duration>,
    /// Print round trips, losses, delays and stalls every second
    #[arg(long)]
    pub stats: bool,
}

impl PeerArgs {
    /// Whether `--record` names the existing `file`, under any spelling.
    pub fn records_to(&self, file: &Path) -> bool {
        let record = self.files.record.as_ref().and_then(|path| path.canonicalize().ok());
        record.is_some_and(|record| file.canonicalize().is_ok_and(|file| file == record))
    }

    pub fn options(&self, title: &RawTitle) -> Result<Options<Raw>> {
        let (link, usual) = (&self.link, Config::<Raw>::default());
        if link.timeout.is_some_and(|timeout| timeout.is_zero()) {
            return Err(Error::new("--timeout 0 would drop every other player at once"));
        }
        let patience = link.patience.unwrap_or(usual.patience);
        let unnamed = if self.bot { "bot" } else { &usual.name };
        let config = Config {
            name: self.name.as_deref().unwrap_or(unnamed).to_owned(),
            local: (0..self.local).map(|n| (self.bot || n > 0).then(|| title.any_bot())).collect(),
            delay: link.delay.map_or(Delay::Auto, Delay::Fixed),
            rollback: link.rollback.unwrap_or(title.rollback),
            silence: link.timeout.unwrap_or(usual.silence),
            // A peer that is to go on alone must not give up first.
            patience: patience + link.alone_after.unwrap_or_default(),
            inject_desync: self.inject_desync,
            ..usual
        };
        let (listen, advertise) = (link.listen.clone(), link.advertise.clone());
        let network = Network { listen, advertise, ..Network::default() };
        let mut options = Options { config, network, ..Options::default() };
        self.files.apply(&mut options);
        Ok(options)
    }
}
