//! From a process's arguments to a command.

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{Arg, CommandFactory, FromArgMatches};

use super::Cli;
use crate::console::Output;
use crate::{Program, args};

impl Program {
    pub(crate) fn run_command(self) -> ExitCode {
        let matches = self.command().try_get_matches();
        let matches = matches.unwrap_or_else(|error| self.without_tickets(error).exit());
        let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        let out = Output::new(cli.json);
        let result = super::run(&self, cli.command, &out);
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
