//! A program: one or more games behind one command line.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use clap::error::ErrorKind;
use clap::{Arg, CommandFactory, FromArgMatches};
use instep_net::Ticket;
use instep_replay::Label;
use instep_sim::Game;

use crate::commands::{self, AnyTitle, Cli};
use crate::console::Output;
use crate::error::InFile;
use crate::{Error, RawTitle, Result, Title, args};

/// The command line and the window for several games. The first is the default, `--game` chooses
/// another, and tickets and replays name their own.
pub struct Program {
    pub(crate) name: String,
    version: String,
    about: Option<&'static str>,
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
    pub fn run(self) -> ExitCode {
        let matches = self.command().try_get_matches();
        let matches = matches.unwrap_or_else(|error| self.without_tickets(error).exit());
        let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        let out = Output::new(cli.json);
        let result = commands::run(&self, cli.command, &out);
        out.settle(result.and_then(|status| out.check().map(|()| status))).into()
    }

    /// A usage error quotes what it does not understand, and a ticket holds the match's secret.
    fn without_tickets(&self, error: clap::Error) -> clap::Error {
        if !error.use_stderr() || !quotes_a_ticket(&error.to_string()) {
            return error;
        }
        let advice = format!("a ticket does not go there: use `{} join TICKET`", self.name);
        self.command().error(ErrorKind::UnknownArgument, advice)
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

    /// The whole command line, with the games' names and their own options.
    pub(crate) fn command(&self) -> clap::Command {
        let listings: Vec<_> = self.titles.iter().map(|title| &title.raw().listing).collect();
        let about = self.about.or(listings.first().map(|listing| listing.about));
        Cli::command()
            .name(&self.name)
            .version(self.version.clone())
            .about(about.unwrap_or_default())
            .mut_subcommands(|command| {
                let chooses_game = command.get_arguments().map(Arg::get_id).any(|id| id == "game");
                if chooses_game { args::add_games(command, &listings) } else { command }
            })
    }
}

/// By its looks, since a ticket that is mistyped or cut short gives its secret away too.
fn quotes_a_ticket(text: &str) -> bool {
    const LONGER_THAN_ANY_WORD: usize = 32;
    let code_length = |rest: &str| rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
    text.split('_').skip(1).any(|rest| code_length(rest) >= LONGER_THAN_ANY_WORD)
}
