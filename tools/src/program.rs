//! A program: one or more games behind one command line.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use instep_net::Ticket;
use instep_replay::Label;
use instep_sim::Game;

use crate::error::InFile;
use crate::title::AnyTitle;
use crate::{Error, RawTitle, Result, Title};

/// The command line and the window for several games. The first is the default, `--game` chooses
/// another, and tickets and replays name their own.
pub struct Program {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) about: Option<&'static str>,
    pub(crate) titles: Vec<Arc<dyn AnyTitle>>,
}

impl Program {
    /// A program without games so far. `--version` prints `name` and `version`.
    pub fn new(name: &'static str, version: impl Into<String>) -> Self {
        Self::named(name.into(), version.into())
    }

    /// A program that has the name and the version of its only game.
    pub(crate) fn of_one(title: &RawTitle) -> Self {
        let identity = title.world().identity();
        Self::named(identity.name, format!("rules {}", identity.rules))
    }

    fn named(name: String, version: String) -> Self {
        Self { name, version, about: None, titles: Vec::new() }
    }

    /// The first line of the help.
    pub fn about(mut self, line: &'static str) -> Self {
        self.about = Some(line);
        self
    }

    /// Adds a game.
    pub fn game<G: Game>(mut self, title: Title<G>) -> Self {
        self.titles.push(Arc::new(title));
        self
    }

    /// Adds a game that is any [`Simulation`](instep_sim::Simulation).
    pub fn simulation(mut self, title: RawTitle) -> Self {
        self.titles.push(Arc::new(title));
        self
    }

    /// Does what the process's arguments say. Return the result from `main`.
    ///
    /// In a browser it starts the window in the page, and returns at once.
    pub fn run(self) -> ExitCode {
        #[cfg(target_family = "wasm")]
        return crate::window::run_in_page(self);
        #[cfg(not(target_family = "wasm"))]
        self.run_command()
    }

    /// The game called `name`, or else the default game.
    pub(crate) fn title(&self, name: Option<&str>) -> Result<Arc<dyn AnyTitle>> {
        self.find(name.unwrap_or_default(), |game| {
            name.is_none_or(|name| name.eq_ignore_ascii_case(game))
        })
    }

    /// The game that `ticket` leads to.
    pub(crate) fn title_for_ticket(&self, ticket: &Ticket) -> Result<Arc<dyn AnyTitle>> {
        self.find(ticket.game(), |game| ticket.is_for(game))
    }

    /// The game of a replay or a desync report.
    pub(crate) fn title_for_file(&self, file: &Path) -> Result<Arc<dyn AnyTitle>> {
        self.title(Some(&Label::of(file).in_file(file)?.game)).in_file(file)
    }

    fn find(&self, wanted: &str, fits: impl Fn(&str) -> bool) -> Result<Arc<dyn AnyTitle>> {
        self.titles.iter().find(|title| fits(title.raw().name())).cloned().ok_or_else(|| {
            let known: Vec<_> = self.titles.iter().map(|title| title.raw().name()).collect();
            Error::new(format!("{} has no game {wanted:?}, only {}", self.name, known.join(", ")))
        })
    }
}
