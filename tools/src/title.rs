//! The one value that describes a game to the command line and the window.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use instep_sim::{Bot, Game, RandomBot, limits};
use serde_json::Value;

use crate::data::{DataFiles, Embedded};
use crate::feed::{Feed, Moment};
use crate::{Error, Program, Result};

/// A game with all that the tools need beyond its rules. Only the setup is required.
pub struct Title<G: Game> {
    pub(crate) listing: Listing,
    build: Box<Build<G>>,
    pub(crate) bot: Option<Arc<dyn Bot<G>>>,
    pub(crate) feed: Feed<G>,
    pub(crate) rollback: u32,
    #[cfg(feature = "window")]
    pub(crate) view: Option<crate::window::ViewKind<G>>,
}

type Build<G> = dyn Fn(&DataFiles, &Options) -> Result<<G as Game>::Setup> + Send + Sync;
type Values = dyn Fn(&DataFiles) -> Result<Vec<String>> + Send + Sync;

/// The part of a [`Title`] that does not depend on the game's types.
pub(crate) struct Listing {
    pub name: &'static str,
    pub about: &'static str,
    /// The seats of a match when the user names no number.
    pub players: u8,
    pub options: Vec<GameOption>,
    embedded: Embedded,
}

/// One of a game's own options, such as `--mode`.
pub(crate) struct GameOption {
    pub name: &'static str,
    pub help: &'static str,
    /// What the user may choose from. Empty if any text will do.
    pub values: Box<Values>,
}

/// What the user chose for a game's own options.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options(pub(crate) BTreeMap<String, String>);

impl Options {
    /// The value of `--name`, if it was given.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Chooses `value` for `--name`.
    pub fn set(&mut self, name: &str, value: &str) {
        self.0.insert(name.to_owned(), value.to_owned());
    }
}

impl<G: Game<Setup: Default>> Default for Title<G> {
    fn default() -> Self {
        Self::new(|_, _| Ok(G::Setup::default()))
    }
}

impl<G: Game> Title<G> {
    /// A game whose setup is built from its data files and the user's options.
    pub fn new(
        setup: impl Fn(&DataFiles, &Options) -> Result<G::Setup> + Send + Sync + 'static,
    ) -> Self {
        Self {
            listing: Listing {
                name: G::NAME,
                about: "",
                players: 2,
                options: vec![],
                embedded: &[],
            },
            build: Box::new(setup),
            bot: None,
            feed: Feed::whole_state(),
            rollback: 0,
            #[cfg(feature = "window")]
            view: None,
        }
    }

    /// Says in one line what the game is, for the help and the start screen.
    pub fn about(mut self, line: &'static str) -> Self {
        self.listing.about = line;
        self
    }

    /// The seats of a match when the user names no number. Without this call there are two.
    pub fn players(mut self, players: u8) -> Self {
        self.listing.players = players;
        self
    }

    /// Builds data files into the program, as `("map.json", include_str!("../data/map.json"))`.
    /// `--data DIR` replaces them all.
    pub fn data(mut self, files: Embedded) -> Self {
        self.listing.embedded = files;
        self
    }

    /// Adds the option `--name`. `values` lists what may be chosen, given the data files:
    /// the window offers these, and the command line refuses others. An empty list allows any text.
    pub fn option(
        mut self,
        name: &'static str,
        help: &'static str,
        values: impl Fn(&DataFiles) -> Result<Vec<String>> + Send + Sync + 'static,
    ) -> Self {
        self.listing.options.push(GameOption { name, help, values: Box::new(values) });
        self
    }

    /// The bot for `demo`, `--bot`, `check` and `soak`. Without one, bots play at random.
    pub fn bot(mut self, bot: impl Bot<G>) -> Self {
        self.bot = Some(Arc::new(bot));
        self
    }

    /// Has players predict up to so many ticks, as an action game wants, unless `--rollback` says
    /// otherwise. Without this call they play in plain lockstep.
    pub fn rollback(mut self, ticks: u32) -> Self {
        self.rollback = ticks;
        self
    }

    /// The watch feed. Every `every_ticks`, `snapshot` returns a JSON object with a `deadline` and
    /// whatever else shows the field, or `None` while there is nothing to show. The kit adds `tick`,
    /// `field` and `now`. Without this call, the feed shows the whole state every 60 ticks.
    pub fn watch(
        mut self,
        every_ticks: u32,
        snapshot: impl Fn(&G::Setup, &G::State, &Moment) -> Result<Option<Value>>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        self.feed = Feed { every_ticks, snapshot: Box::new(snapshot) };
        self
    }

    /// Draws and controls the game in the window. Without this call, the window shows the state's
    /// tree.
    #[cfg(feature = "window")]
    pub fn view<V: crate::window::View<G> + Default>(mut self) -> Self {
        self.view = Some(crate::window::ViewKind::of::<V>());
        self
    }

    /// Runs the command line and the window for this one game. For several, see [`Program`].
    pub fn run(self) -> ExitCode {
        Program::new(G::NAME, format!("rules {}", G::RULES_VERSION)).game(self).run()
    }

    /// The setup for `options`, from the data in `folder` or else from the built-in data.
    pub fn setup(&self, folder: Option<&Path>, options: &Options) -> Result<G::Setup> {
        let files = self.listing.files(folder);
        let setup = (self.build)(&files, &self.listing.resolve(&files, options)?)?;
        G::check_setup(&setup).map_err(Error::new)?;
        Ok(setup)
    }

    /// The game's bot, or one that plays at random.
    pub(crate) fn any_bot(&self) -> Arc<dyn Bot<G>> {
        self.bot.clone().unwrap_or_else(|| Arc::new(RandomBot))
    }

    /// The seats of a match on `setup`: as many as the user `asked` for, if the game has them.
    pub(crate) fn seats(&self, setup: &G::Setup, asked: Option<u8>) -> Result<u8> {
        let most = G::max_players(setup).min(limits::PLAYERS);
        match asked.unwrap_or(self.listing.players.min(most)) {
            seats if (1..=most).contains(&seats) => Ok(seats),
            seats => Err(Error::new(format!("{} takes 1 to {most} players, not {seats}", G::NAME))),
        }
    }
}

impl Listing {
    pub fn files(&self, folder: Option<&Path>) -> DataFiles {
        DataFiles::new(self.embedded, folder)
    }

    /// `given`, with each value spelt as the game spells it.
    fn resolve(&self, files: &DataFiles, given: &Options) -> Result<Options> {
        let mut resolved = Options::default();
        for (name, value) in &given.0 {
            let Some(option) = self.options.iter().find(|option| option.name == name) else {
                return Err(Error::new(format!("{} has no option --{name}", self.name)));
            };
            let values = (option.values)(files)?;
            let alike = || values.iter().find(|known| known.eq_ignore_ascii_case(value.trim()));
            let known =
                if values.is_empty() || values.contains(value) { Some(value) } else { alike() };
            let known = known.ok_or_else(|| {
                Error::new(format!(
                    "there is no --{name} {value:?}; choose from {}",
                    values.join(", ")
                ))
            })?;
            resolved.set(name, known);
        }
        Ok(resolved)
    }
}
