//! The commands, and the step from a game's name to its types.

mod check;
mod soak;

use std::sync::Arc;

use clap::{Args, Parser, Subcommand};
use instep_sim::Game;

use crate::args::GameArgs;
use crate::console::Output;
use crate::error::Status;
use crate::title::Listing;
use crate::{Program, Result, Title};

#[derive(Parser)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Print one JSON object a line; progress and logs go to standard error
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Open the window (the default)
    Play(PlayArgs),
    /// Look for nondeterminism in a game
    Check(check::CheckArgs),
    /// Play matches on a virtual network, under faults
    Soak(soak::SoakArgs),
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args, Default)]
pub(crate) struct PlayArgs {
    #[command(flatten)]
    game: GameArgs,
}

pub(crate) fn run(program: &Program, command: Option<Command>, out: &Output) -> Result<Status> {
    let chosen = |args: &GameArgs| program.title(args.game.as_deref());
    match command.unwrap_or(Command::Play(PlayArgs::default())) {
        Command::Play(args) => open_window(program, &args.game),
        Command::Check(args) => chosen(&args.game)?.run(Job::Check(&args), out),
        Command::Soak(args) => chosen(&args.game)?.run(Job::Soak(&args), out),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut program.command(), program.name, &mut script);
            out.say(String::from_utf8(script)?.trim_end());
            Ok(Status::Success)
        }
    }
}

fn open_window(_program: &Program, _game: &GameArgs) -> Result<Status> {
    Err(crate::Error::new("this build has no window; use --bot, or try the demo command"))
}

/// Work that needs a game's types.
pub(crate) enum Job<'a> {
    Check(&'a check::CheckArgs),
    Soak(&'a soak::SoakArgs),
}

/// A [`Title`] of any game.
pub(crate) trait AnyTitle: Send + Sync {
    fn listing(&self) -> &Listing;
    fn run(self: Arc<Self>, job: Job<'_>, out: &Output) -> Result<Status>;
}

impl<G: Game> AnyTitle for Title<G> {
    fn listing(&self) -> &Listing {
        &self.listing
    }

    fn run(self: Arc<Self>, job: Job<'_>, out: &Output) -> Result<Status> {
        match job {
            Job::Check(args) => check::run(&self, args, out),
            Job::Soak(args) => soak::run(&self, args, out),
        }
    }
}
