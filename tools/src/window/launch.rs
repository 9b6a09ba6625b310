//! The step from a game's name to its screens.

use std::path::Path;
use std::sync::Arc;

use instep_net::{Config, Hosting, Network, Options, Relay, Session, Storage, Ticket};
use instep_replay::{Label, Report};
use instep_sim::{Game, limits};

use super::Viewer;
use super::desync::Desync;
use super::frame::Screen;
use super::live::Live;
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
    /// The most seats of the setup that `game` describes.
    fn most_seats(&self, game: &GameArgs) -> Result<u8>;
    fn launch(self: Arc<Self>, plan: Plan<'_>, profile: Profile) -> Result<Box<dyn Screen>>;
    fn open_file(&self, path: &Path, is_report: bool) -> Result<Box<dyn Screen>>;
}

impl<G: Game> Launch for Title<G> {
    fn most_seats(&self, game: &GameArgs) -> Result<u8> {
        Ok(G::max_players(&*game.setup(self)?).clamp(1, limits::PLAYERS))
    }

    fn launch(self: Arc<Self>, plan: Plan<'_>, profile: Profile) -> Result<Box<dyn Screen>> {
        let Profile { name, storage, listen } = profile;
        let mut options = Options {
            config: Config { name, ..Config::default() },
            network: Network { listen, ..Network::default() },
            storage,
            report_dir: None,
        };
        let hosting = |game: &GameArgs, seats| {
            game.setup(&self).map(|setup| Hosting::new(setup, seats, random_seed()))
        };
        let session = match plan {
            Plan::Alone { game, seats } => {
                options.config.local.extend((1..seats).map(|_| Some(self.any_bot())));
                Session::solo(hosting(game, seats)?, options)
            }
            Plan::Host { game, seats, relay } => {
                options.network.relay = relay;
                Session::host(hosting(game, seats)?, options)
            }
            Plan::Join(ticket) => Session::join(&ticket, options),
            Plan::Spectate(ticket) => Session::spectate(&ticket, options),
        }?;
        Ok(Box::new(Live::new(self, session, Box::new(|_| {}))))
    }

    fn open_file(&self, path: &Path, is_report: bool) -> Result<Box<dyn Screen>> {
        if !is_report {
            return Ok(Box::new(Viewer::open(self, path)?));
        }
        let report = Report::open(path).in_file(path)?;
        Ok(Box::new(Desync::new(self, report)))
    }
}

/// The screen for a replay or a desync report of any of `program`'s games.
pub fn file_screen(program: &Program, path: &Path) -> Result<Box<dyn Screen>> {
    let label = Label::of(path).in_file(path)?;
    program.title_for_file(path)?.open_file(path, label.is_report)
}
