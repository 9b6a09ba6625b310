//! The step from a game's name to its screens.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use instep_net::{
    Config, Failure, Hosting, Network, Options, Raw, Relay, Session, Storage, Ticket,
};
use instep_replay::{Label, Report};
use instep_sim::{Game, GameSimulation, Tick, limits};

use super::Viewer;
use super::desync::Desync;
use super::frame::Screen;
use super::live::{GamePresenter, Live, Opening, RawPresenter};
use super::start::Preview;
use crate::args::GameArgs;
use crate::commands::live::args::random_seed;
use crate::commands::live::news::session_error;
use crate::commands::live::runner::{Role, Runner};
use crate::console::Output;
use crate::error::InFile;
use crate::{Error, Program, RawTitle, Result, Title};

/// The person at the window.
#[derive(Clone)]
pub(crate) struct Profile {
    pub name: String,
    pub storage: Storage,
    /// Where to listen. `None` is a free port of every interface.
    pub listen: Option<String>,
}

/// A seat is got back by name, so the name must outlive a crash.
const NAME_FILE: &str = "name.txt";

impl Profile {
    /// Under the name last played with, or else one that says nothing about the person.
    pub fn recall(storage: Storage) -> Self {
        let file = storage.path(NAME_FILE).ok().flatten();
        let kept = file.and_then(|file| fs::read_to_string(file).ok());
        let name = kept.map_or("player".into(), |name| name.trim().into());
        Self { name, storage, listen: None }
    }

    /// A folder that cannot be written is reported when the replay goes there.
    fn remember(&self) -> Option<()> {
        let file = self.storage.path(NAME_FILE).ok()??;
        fs::create_dir_all(file.parent()?).and_then(|()| fs::write(file, &self.name)).ok()
    }
}

/// A match to take part in.
pub(crate) enum Plan<'a> {
    /// The other seats are bots'.
    Alone {
        game: &'a GameArgs,
        seats: u8,
    },
    Host {
        game: &'a GameArgs,
        seats: u8,
        relay: Option<Relay>,
    },
    Join(Ticket),
    Spectate(Ticket),
}

impl Plan<'_> {
    fn prepare(self, title: &RawTitle, profile: Profile) -> Result<(Role, Options<Raw>)> {
        profile.remember();
        let Profile { name, storage, listen } = profile;
        let mut options = Options {
            config: Config { name, rollback: title.rollback, ..Config::default() },
            network: Network { listen, ..Network::default() },
            storage,
            report_dir: None,
        };
        let hosting = |game: &GameArgs, seats| {
            game.setup(title).map(|setup| Hosting::new(setup, seats, random_seed()))
        };
        let role = match self {
            Self::Alone { game, seats } => {
                options.config.local.extend((1..seats).map(|_| Some(title.any_bot())));
                Role::Solo(hosting(game, seats)?)
            }
            Self::Host { game, seats, relay } => {
                options.network.relay = relay;
                Role::Host(hosting(game, seats)?)
            }
            Self::Join(ticket) => Role::Join(ticket),
            Self::Spectate(ticket) => Role::Spectate(ticket),
        };
        Ok((role, options))
    }
}

/// A match's screen, and the ticket that leads to it.
type Attended = (Box<dyn Screen>, Option<Ticket>);

/// What the window does with a [`Title`] of any game.
pub(crate) trait Launch {
    /// The most seats of the setup that `game` describes, and a look at it.
    fn offer(&self, game: &GameArgs) -> Result<(u8, Option<Preview>)>;
    fn launch(self: Arc<Self>, plan: Plan<'_>, profile: Profile) -> Result<Box<dyn Screen>>;
    /// Opens the match of a command, which prints its events to `out`.
    fn attend(self: Arc<Self>, role: Role, options: Options<Raw>, out: &Output)
    -> Result<Attended>;
    fn open_replay(&self, path: &Path, at: Option<Tick>) -> Result<Box<dyn Screen>>;
    fn open_report(&self, path: &Path) -> Result<Box<dyn Screen>>;
}

impl<G: Game> Launch for Title<G> {
    fn offer(&self, game: &GameArgs) -> Result<(u8, Option<Preview>)> {
        let setup = game.typed_setup(self)?;
        Ok((G::max_players(&setup).clamp(1, limits::PLAYERS), Preview::new(self, setup)))
    }

    fn launch(self: Arc<Self>, plan: Plan<'_>, profile: Profile) -> Result<Box<dyn Screen>> {
        let (role, options) = plan.prepare(&self.raw, profile)?;
        Ok(Box::new(Opening::new(Arc::clone(&self), move || session(&self, role, options))))
    }

    fn attend(
        self: Arc<Self>,
        role: Role,
        options: Options<Raw>,
        out: &Output,
    ) -> Result<Attended> {
        let session = session(&self, role, options).map_err(session_error)?;
        let ticket = session.ticket().cloned();
        Ok((Box::new(Live::new(GamePresenter::new(self), session, Some(out.clone()))), ticket))
    }

    fn open_replay(&self, path: &Path, at: Option<Tick>) -> Result<Box<dyn Screen>> {
        let mut viewer = Viewer::open(self, path)?;
        at.into_iter().for_each(|tick| viewer.pause_at(tick));
        Ok(Box::new(viewer))
    }

    fn open_report(&self, path: &Path) -> Result<Box<dyn Screen>> {
        let report = Report::open(path).in_file(path)?;
        Ok(Box::new(Desync::new(self, report)))
    }
}

impl Launch for RawTitle {
    fn offer(&self, game: &GameArgs) -> Result<(u8, Option<Preview>)> {
        let (_, terms) = self.seats(&game.setup(self)?, None)?;
        Ok((terms.max_players.clamp(1, limits::PLAYERS), None))
    }

    fn launch(self: Arc<Self>, plan: Plan<'_>, profile: Profile) -> Result<Box<dyn Screen>> {
        let (role, options) = plan.prepare(&self, profile)?;
        let runner = Runner::open(&self, role, options).map_err(session_error)?;
        Ok(Box::new(Live::new(RawPresenter::new(self, &runner), runner, None)))
    }

    fn attend(
        self: Arc<Self>,
        role: Role,
        options: Options<Raw>,
        out: &Output,
    ) -> Result<Attended> {
        let runner = Runner::open(&self, role, options).map_err(session_error)?;
        let (ticket, game) = (runner.ticket().cloned(), RawPresenter::new(self, &runner));
        Ok((Box::new(Live::new(game, runner, Some(out.clone()))), ticket))
    }

    fn open_replay(&self, _: &Path, _: Option<Tick>) -> Result<Box<dyn Screen>> {
        let (name, instead) = (self.name(), "use `replay dump` or `replay export`");
        Err(Error::new(format!("there is no window for the replays of {name}: {instead}")))
    }

    fn open_report(&self, _: &Path) -> Result<Box<dyn Screen>> {
        let (name, instead) = (self.name(), "use `replay diff`");
        Err(Error::new(format!("there is no window for the reports of {name}: {instead}")))
    }
}

/// Opens a session in the game's own types.
fn session<G: Game>(
    title: &Title<G>,
    role: Role,
    options: Options<Raw>,
) -> Result<Session<G>, instep_net::Error> {
    let Options { config, network, storage, report_dir } = options;
    let Config {
        name,
        local,
        delay,
        rollback,
        silence,
        patience,
        record,
        record_options,
        inject_desync,
        on_tick: _,
    } = config;
    let local = local.iter().map(|bot| bot.as_ref().map(|_| title.any_bot())).collect();
    let config = Config {
        name,
        local,
        delay,
        rollback,
        silence,
        patience,
        record,
        record_options,
        inject_desync,
        on_tick: None,
    };
    let options = Options { config, network, storage, report_dir };
    let typed = |hosting| typed::<G>(hosting).map_err(|why| Failure::Invalid(why.to_string()));
    match role {
        Role::Solo(hosting) => Session::solo(typed(hosting)?, options),
        Role::Host(hosting) => Session::host(typed(hosting)?, options),
        Role::Join(ticket) => Session::join(&ticket, options),
        Role::Spectate(ticket) => Session::spectate(&ticket, options),
    }
}

fn typed<G: Game>(hosting: Hosting<Raw>) -> Result<Hosting<G>> {
    let Hosting { setup, seed, seats, start_with, max_ticks, speed, resume } = hosting;
    let setup: Arc<G::Setup> = GameSimulation::<G>::decode(&setup)?;
    let resume = resume.map(|at| GameSimulation::decode_checkpoint(&*setup, &at)).transpose()?;
    Ok(Hosting { setup, seed, seats, start_with, max_ticks, speed, resume })
}

/// The screen for a replay or a desync report of any of `program`'s games.
pub fn file_screen(program: &Program, path: &Path, at: Option<Tick>) -> Result<Box<dyn Screen>> {
    let title = program.title_for_file(path)?;
    let is_report = Label::of(path).in_file(path)?.is_report;
    if is_report { title.open_report(path) } else { title.open_replay(path, at) }
}
