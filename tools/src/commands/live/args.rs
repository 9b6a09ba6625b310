//! The options of a match and of one peer in it.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, value_parser};
use instep_net::protocol::{MAX_DELAY, MAX_PREDICTION};
use instep_net::{Config, Delay, Hosting, Network, Options, Owner, Raw, Storage};
use instep_replay::{Destination, RecordOptions, Save};
use instep_sim::{Tick, TickRate, limits};

use crate::args::{GameArgs, time};
use crate::live::Wishes;
use crate::live::hosting::random_seed;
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

    /// A match that goes on from the save or the replay in `file`.
    pub fn resumed(&self, title: &RawTitle, file: &Path) -> Result<Hosting<Raw>> {
        let hosting = title.resuming(file, &Storage::User)?;
        let (seats, tick) =
            (hosting.seats, hosting.resume.as_ref().map_or(Tick::ZERO, |it| it.at.tick));
        let refusal = if self.players.is_some_and(|players| players != seats) {
            format!("this match has {seats} seats; --start-with K starts it with fewer players")
        } else if self.max_ticks.is_some_and(|last| last <= tick) {
            format!("this match has reached tick {tick}, and --max-ticks counts from its start")
        } else if self.game.options.0 != crate::Options::default() {
            "a resumed match keeps its setup, so it takes none of the game's options".into()
        } else {
            return Ok(Hosting { max_ticks: self.max_ticks, ..hosting });
        };
        Err(Error::in_file(file, refusal))
    }
}

/// The files that a match leaves behind.
#[derive(Args)]
#[command(next_help_heading = "Files")]
pub(crate) struct FileArgs {
    /// Save the replay here [default: a new file in the user's data folder]
    #[arg(long, value_name = "F")]
    record: Option<PathBuf>,
    /// Replace the file of --record or --save if it exists
    #[arg(long)]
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
    /// What to bring into the match, such as a hero, if the game offers a choice
    #[arg(long, value_name = "NAME")]
    pub choose: Option<String>,
    /// Stay with the others for so many matches [default: 1 with --bot; in the window, any number]
    #[arg(long, value_name = "N")]
    matches: Option<NonZeroU32>,
    /// Read chat and commands from standard input, such as /ready, /speed 2 and /save
    #[arg(long, requires = "bot")]
    pub console: bool,
    /// Be ready only once /ready has been typed
    #[arg(long, requires = "console")]
    pub wait: bool,
    /// Save the match here, every minute and on leaving [default: a file in the user's data folder]
    #[arg(long, value_name = "F")]
    save: Option<PathBuf>,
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
    /// How long another player may be silent before it loses its seat [default: 2].
    /// Through a relay it gets 2 more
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

fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

impl PeerArgs {
    /// Whether `--record` names the existing `file`, under any spelling.
    pub fn records_to(&self, file: &Path) -> bool {
        self.files.record.as_ref().is_some_and(|record| is_same_file(record, file))
    }

    /// Fails if `--save` would replace a file unasked. The file that is `resumed` may be replaced.
    pub fn check_save(&self, resumed: Option<&Path>) -> Result<()> {
        let Some(file) = self.save.as_ref().filter(|file| file.exists()) else { return Ok(()) };
        let why = if !Save::is_at(file) {
            "this is no save, so --save does not replace it"
        } else if self.files.overwrite || resumed.is_some_and(|it| is_same_file(it, file)) {
            return Ok(());
        } else {
            "this save exists. A host goes on from it with --resume, and --overwrite replaces it"
        };
        Err(Error::in_file(file, why))
    }

    /// What this peer asks for, which hosts with the options `game` if it hosts.
    pub fn wishes(&self, game: GameArgs) -> Wishes {
        Wishes { game, choice: self.choose.clone(), page: None, stats: self.link.stats }
    }

    fn name(&self) -> String {
        let unnamed = || if self.bot { "bot".to_owned() } else { Config::<Raw>::default().name };
        self.name.clone().unwrap_or_else(unnamed)
    }

    /// Whether this peer is one of `owners`, and its bots need none of the others' seats.
    pub fn fits_among(&self, owners: &[Owner]) -> bool {
        let name = self.name();
        let is_own = |owner: &Owner| owner.person().is_some_and(|it| it.is_called(&name));
        let usable = owners.iter().filter(|owner| is_own(owner) || owner.person().is_none());
        owners.iter().any(is_own) && usable.count() >= usize::from(self.local)
    }

    /// The options of a peer that `has_window`, or has none.
    pub fn options(&self, title: &RawTitle, has_window: bool) -> Result<Options<Raw>> {
        let (link, usual) = (&self.link, Config::<Raw>::default());
        if link.timeout.is_some_and(|timeout| timeout.is_zero()) {
            return Err(Error::new("--timeout 0 would drop every other player at once"));
        }
        let patience = link.patience.unwrap_or(usual.patience);

        let config = Config {
            name: self.name(),
            local: (0..self.local).map(|n| (self.bot || n > 0).then(|| title.any_bot())).collect(),
            spare_bot: Some(title.any_bot()),
            wait_for_ready: has_window || self.wait || self.choose.is_some(),
            rematches: self
                .matches
                .map_or(if has_window { u32::MAX } else { 0 }, |it| it.get() - 1),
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
        let mut options =
            Options { config, network, save_file: self.save.clone(), ..Options::default() };
        self.files.apply(&mut options);
        Ok(options)
    }
}
