//! The step from a game's name to its screens.

use std::path::Path;
use std::sync::Arc;

use instep_net::{
    Config, Hosting, Network, Options, Owner, Raw, Relay, Role, Session, Storage, Ticket,
};
use instep_os::fs;
use instep_replay::{Label, Report};
use instep_sim::{Game, Tick};

use super::desync::Desync;
use super::frame::Screen;
use super::live::{GamePresenter, Live, Opening, RawPresenter};
use super::start::Preview;
use super::view::names_of;
use super::way_back::{Offered, WayBack};
use super::{Viewer, platform};
use crate::args::GameArgs;
use crate::console::Output;
use crate::error::InFile;
use crate::live::Wishes;
use crate::live::hosting::random_seed;
use crate::live::news::session_error;
use crate::live::runner::Runner;
use crate::{Error, Program, RawTitle, Result, Title};

/// The person at the window.
#[derive(Clone)]
pub(crate) struct Profile {
    pub name: String,
    pub storage: Storage,
    /// Where to listen. `None` is a free port of every interface.
    pub listen: Option<String>,
    /// A bot plays in the person's place, for one match.
    pub is_bot: bool,
    /// A drill, as in [`Config::inject_desync`].
    pub inject_desync: Option<Tick>,
    /// Where the events of its matches are printed.
    pub out: Option<Output>,
    /// The ticket of a lobby that was lost in a reload, and is to lead to the new one.
    pub lost_lobby: Option<Ticket>,
}

/// A seat is got back by name, so the name must outlive a crash.
const NAME_FILE: &str = "name.txt";

impl Profile {
    /// Under the name last played with, or else one that says nothing about the person.
    pub fn recall(storage: Storage) -> Self {
        let file = storage.path(NAME_FILE).ok().flatten();
        let kept = file.and_then(|file| fs::read_to_string(file).ok());
        let name =
            kept.map_or("player".into(), |name| name.trim_start_matches('\u{feff}').trim().into());
        Self {
            name,
            storage,
            listen: None,
            is_bot: false,
            inject_desync: None,
            out: None,
            lost_lobby: None,
        }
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
    /// From a save or a replay.
    Continue {
        file: &'a Path,
        relay: Option<Relay>,
    },
    Join(Ticket),
    Spectate(Ticket),
}

impl Plan<'_> {
    fn way_back(&self, name: &str) -> WayBack {
        let (ticket, lobby) = match *self {
            Self::Alone { .. } => (None, None),
            Self::Host { game, seats, .. } => {
                (None, Some(Offered::New { options: game.options.0.0.clone(), seats }))
            }
            Self::Continue { file, .. } => (None, Some(Offered::Resumed(file.into()))),
            Self::Join(ref ticket) => (Some(ticket.to_string()), None),
            Self::Spectate(ref ticket) => (Some(ticket.for_watching().to_string()), None),
        };
        WayBack { name: name.into(), ticket, lobby }
    }

    fn prepare(self, title: &RawTitle, profile: Profile) -> Result<(Role, Options<Raw>, Wishes)> {
        profile.remember();
        self.way_back(&profile.name).note();
        let stats = profile.out.is_some();
        let Profile { name, storage, listen, is_bot, inject_desync, lost_lobby, .. } = profile;
        let config = Config {
            name,
            spare_bot: Some(title.any_bot()),
            local: vec![is_bot.then(|| title.any_bot())],
            wait_for_ready: !is_bot,
            rematches: if is_bot { 0 } else { u32::MAX },
            inject_desync,
            rollback: title.rollback,
            ..Config::default()
        };
        let network = Network { listen, ..Network::default() };
        let mut options = Options { config, network, storage, ..Options::default() };
        let page = title.listing.page.clone().or_else(platform::own_page);
        let mut wishes = Wishes { page, stats, ..Wishes::default() };
        if let Self::Alone { game, .. } | Self::Host { game, .. } = self {
            wishes.game = game.clone();
        }
        let hosting = |game: &GameArgs, seats| {
            game.setup(title).map(|setup| Hosting::new(setup, seats, random_seed()))
        };
        let host = |hosting| match lost_lobby {
            Some(ticket) => Role::HostAgain(hosting, ticket),
            None => Role::Host(hosting),
        };
        let role = match self {
            Self::Alone { game, seats } => {
                options.config.local.extend((1..seats).map(|_| Some(title.any_bot())));
                Role::Solo(hosting(game, seats)?)
            }
            Self::Host { game, seats, relay } => {
                options.network.relay = relay;
                host(hosting(game, seats)?)
            }
            Self::Continue { file, relay } => {
                let hosting = title.resuming(file, &options.storage)?;
                let people = hosting.owners.iter().filter(|&owner| *owner != Owner::Bot).count();
                options.network.relay = relay;
                if people == 1 { Role::Solo(hosting) } else { host(hosting) }
            }
            Self::Join(ticket) => Role::Guest(ticket),
            Self::Spectate(ticket) => {
                options.config.local.clear();
                Role::Guest(ticket)
            }
        };
        Ok((role, options, wishes))
    }
}

/// A match's screen, and the ticket that leads to it.
type Attended = (Box<dyn Screen>, Option<Ticket>);

/// What the window does with a [`Title`] of any game.
pub(crate) trait Launch {
    /// A look at the setup that `game` describes, if the game has a view.
    fn preview(&self, game: &GameArgs) -> Option<Preview>;
    fn launch(self: Arc<Self>, plan: Plan<'_>, profile: Profile) -> Result<Box<dyn Screen>>;
    /// Opens the match of a command, which prints its events to `out`.
    fn attend(
        self: Arc<Self>,
        role: Role,
        options: Options<Raw>,
        wishes: Wishes,
        out: &Output,
    ) -> Result<Attended>;
    fn open_replay(
        &self,
        path: &Path,
        at: Option<Tick>,
        storage: &Storage,
    ) -> Result<Box<dyn Screen>>;
    fn open_report(&self, path: &Path) -> Result<Box<dyn Screen>>;
}

impl<G: Game> Launch for Title<G> {
    fn preview(&self, game: &GameArgs) -> Option<Preview> {
        Preview::new(self, game.typed_setup(self).ok()?)
    }

    fn launch(self: Arc<Self>, plan: Plan<'_>, profile: Profile) -> Result<Box<dyn Screen>> {
        let out = profile.out.clone();
        let (role, options, wishes) = plan.prepare(&self.raw, profile)?;
        Ok(Box::new(Opening::new(self, wishes, out, move || Session::open(role, options))))
    }

    fn attend(
        self: Arc<Self>,
        role: Role,
        options: Options<Raw>,
        wishes: Wishes,
        out: &Output,
    ) -> Result<Attended> {
        let session = Session::open(role, options).map_err(session_error)?;
        let ticket = session.ticket().cloned();
        Ok((
            Box::new(Live::new(GamePresenter::new(self), session, wishes, Some(out.clone()))),
            ticket,
        ))
    }

    fn open_replay(
        &self,
        path: &Path,
        at: Option<Tick>,
        storage: &Storage,
    ) -> Result<Box<dyn Screen>> {
        let mut viewer = Viewer::open_named(self, path, |info| {
            names_of(&storage.owners_in(path, info).unwrap_or_default())
        })?;
        at.into_iter().for_each(|tick| viewer.pause_at(tick));
        Ok(Box::new(viewer))
    }

    fn open_report(&self, path: &Path) -> Result<Box<dyn Screen>> {
        let report = Report::open(path).in_file(path)?;
        Ok(Box::new(Desync::new(self, report)))
    }
}

impl Launch for RawTitle {
    fn preview(&self, _: &GameArgs) -> Option<Preview> {
        None
    }

    fn launch(self: Arc<Self>, plan: Plan<'_>, profile: Profile) -> Result<Box<dyn Screen>> {
        let out = profile.out.clone();
        let (role, options, wishes) = plan.prepare(&self, profile)?;
        let runner = Runner::open(&self, role, options).map_err(session_error)?;
        Ok(Box::new(Live::new(RawPresenter::new(self, &runner), runner, wishes, out)))
    }

    fn attend(
        self: Arc<Self>,
        role: Role,
        options: Options<Raw>,
        wishes: Wishes,
        out: &Output,
    ) -> Result<Attended> {
        let runner = Runner::open(&self, role, options).map_err(session_error)?;
        let (ticket, game) = (runner.ticket().cloned(), RawPresenter::new(self, &runner));
        Ok((Box::new(Live::new(game, runner, wishes, Some(out.clone()))), ticket))
    }

    fn open_replay(&self, _: &Path, _: Option<Tick>, _: &Storage) -> Result<Box<dyn Screen>> {
        let (name, instead) = (self.name(), "use `replay dump` or `replay export`");
        Err(Error::new(format!("there is no window for the replays of {name}: {instead}")))
    }

    fn open_report(&self, _: &Path) -> Result<Box<dyn Screen>> {
        let (name, instead) = (self.name(), "use `replay diff`");
        Err(Error::new(format!("there is no window for the reports of {name}: {instead}")))
    }
}

/// The screen for a replay or a desync report of any of `program`'s games.
pub fn file_screen(
    program: &Program,
    path: &Path,
    at: Option<Tick>,
    storage: &Storage,
) -> Result<Box<dyn Screen>> {
    let title = program.title_for_file(path)?;
    let is_report = Label::of(path).in_file(path)?.is_report;
    if is_report { title.open_report(path) } else { title.open_replay(path, at, storage) }
}
