//! `--game`, `--data` and the options that games add.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::PossibleValue;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use instep_sim::Game;

use crate::title::{AnyTitle, Listing};
use crate::{Options, Program, RawTitle, Result, Title};

const HEADING: &str = "Game";
/// Begins the argument ID of every option that a game adds.
const OPTION_PREFIX: &str = "option:";

/// Which game to play, and on what setup.
#[derive(Args, Clone, Debug, Default)]
pub(crate) struct GameArgs {
    #[arg(long, value_name = "G", ignore_case = true, help_heading = HEADING)]
    pub game: Option<String>,
    /// Read the game's data files from this folder instead of the built-in ones
    #[arg(long, value_name = "DIR", help_heading = HEADING)]
    pub data: Option<PathBuf>,
    #[command(flatten)]
    pub options: GivenOptions,
}

impl GameArgs {
    pub fn setup(&self, title: &RawTitle) -> Result<Arc<[u8]>> {
        title.build(self.data.as_deref(), &self.options.0)
    }

    /// For a command that takes every game unless told otherwise: those that have the options
    /// given. A data folder holds one game's files, so with one it is the default game.
    pub fn titles(&self, program: &Program) -> Result<Vec<Arc<dyn AnyTitle>>> {
        let suits = |title: &&Arc<dyn AnyTitle>| {
            let has = |name: &String| title.raw().listing.options.iter().any(|it| it.name == name);
            self.game.is_none() && self.data.is_none() && self.options.0.0.keys().all(has)
        };
        let titles: Vec<_> = program.titles.iter().filter(suits).cloned().collect();
        Ok(if titles.is_empty() { vec![program.title(self.game.as_deref())?] } else { titles })
    }

    /// The setup as the game's own type.
    pub fn typed_setup<G: Game>(&self, title: &Title<G>) -> Result<Arc<G::Setup>> {
        title.setup(self.data.as_deref(), &self.options.0).map(Arc::new)
    }

    /// The words that run `command` of this program again, on the same game and setup.
    pub fn repeat(&self, command: &str, game: &str) -> Vec<String> {
        let program = std::env::args_os().next().unwrap_or_default().display().to_string();
        let mut words = vec![program, command.into(), "--game".into(), game.into()];
        if let Some(folder) = &self.data {
            words.extend(["--data".to_owned(), folder.display().to_string()]);
        }
        for (name, value) in &self.options.0.0 {
            words.extend([format!("--{name}"), value.clone()]);
        }
        words
    }
}

/// The games' own options, which [`add_games`] declares once the games are known.
#[derive(Clone, Debug, Default)]
pub(crate) struct GivenOptions(pub Options);

impl Args for GivenOptions {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

impl FromArgMatches for GivenOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Self::default();
        given.update_from_arg_matches(matches)?;
        Ok(given)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for id in matches.ids().map(clap::Id::as_str) {
            if let Some(name) = id.strip_prefix(OPTION_PREFIX)
                && let Some(value) = matches.get_one::<String>(id)
            {
                self.0.set(name, value);
            }
        }
        Ok(())
    }
}

/// Tells a command that has [`GameArgs`] which games there are, and adds their options.
pub(crate) fn add_games(command: Command, games: &[&Listing]) -> Command {
    let mut helps = BTreeMap::<_, Vec<_>>::new();
    for game in games {
        for option in &game.options {
            helps.entry(option.name).or_default().push(format!("{}: {}", game.name, option.help));
        }
    }
    let options = helps.into_iter().map(|(name, helps)| {
        let arg = Arg::new(format!("{OPTION_PREFIX}{name}")).long(name).help_heading(HEADING);
        arg.value_name(name.to_uppercase()).help(helps.join("; "))
    });
    let names: Vec<_> = games.iter().map(|game| PossibleValue::new(&game.name)).collect();
    let usual = match command.get_name() {
        "check" | "soak" => "each in turn",
        _ => games.first().map_or("", |game| &game.name),
    };
    let help = format!("The game to play [default: {usual}]");
    command
        .mut_arg("game", |arg| arg.value_parser(names).help(help).hide(games.len() < 2))
        .args(options)
}
