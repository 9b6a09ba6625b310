//! The step from a game's name to its screens.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use instep_net::{Config, Hosting, Network, Options, Relay, Session, Storage, Ticket};
use instep_replay::{Label, Report};
use instep_sim::{Game, Tick, limits};

use super::Viewer;
use super::desync::Desync;
use super::frame::Screen;
use super::live::Opening;
use super::start::Preview;
use crate::args::GameArgs;
use crate::commands::live::args::random_seed;
use crate::error::InFile;
use crate::{Program, Result, Title};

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

/// What the window does with a [`Title`] of any game.
pub(crate) trait Launch {
    /// The most seats of the setup that `game` describes, and a look at it.
    fn offer(&self, game: &GameArgs) -> Result<(u8, Option<Preview>)>;
    fn launch(self: Arc<Self>, plan: Plan<'_>, profile: Profile) -> Result<Box<dyn Screen>>;
    fn open_replay(&self, path: &Path, at: Option<Tick>) -> Result<Box<dyn Screen>>;
    fn open_report(&self, path: &Path) -> Result<Box<dyn Screen>>;
}

impl<G: Game> Launch for Title<G> {
    fn offer(&self, game: &GameArgs) -> Result<(u8, Option<Preview>)> {
        let setup = game.setup(self)?;
        Ok((G::max_players(&setup).clamp(1, limits::PLAYERS), Preview::new(self, setup)))
    }

    fn launch(self: Arc<Self>, plan: Plan<'_>, profile: Profile) -> Result<Box<dyn Screen>> {
        profile.remember();
        let Profile { name, storage, listen } = profile;
        let mut options = Options {
            config: Config { name, rollback: self.rollback, ..Config::default() },
            network: Network { listen, ..Network::default() },
            storage,
            report_dir: None,
        };
        let hosting = |game: &GameArgs, seats| {
            game.setup(&self).map(|setup| Hosting::new(setup, seats, random_seed()))
        };
        Ok(Box::new(match plan {
            Plan::Alone { game, seats } => {
                options.config.local.extend((1..seats).map(|_| Some(self.any_bot())));
                let hosting = hosting(game, seats)?;
                Opening::new(self, || Session::solo(hosting, options))
            }
            Plan::Host { game, seats, relay } => {
                options.network.relay = relay;
                let hosting = hosting(game, seats)?;
                Opening::new(self, || Session::host(hosting, options))
            }
            Plan::Join(ticket) => Opening::new(self, move || Session::join(&ticket, options)),
            Plan::Spectate(ticket) => {
                Opening::new(self, move || Session::spectate(&ticket, options))
            }
        }))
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

/// The screen for a replay or a desync report of any of `program`'s games.
pub fn file_screen(program: &Program, path: &Path, at: Option<Tick>) -> Result<Box<dyn Screen>> {
    let title = program.title_for_file(path)?;
    let is_report = Label::of(path).in_file(path)?.is_report;
    if is_report { title.open_report(path) } else { title.open_replay(path, at) }
}
