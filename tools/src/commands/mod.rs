//! The commands.

mod check;
mod live;
mod other_build;
mod parse;
mod replay;
#[cfg(feature = "iroh")]
mod serve;
mod soak;

use clap::{Args, Parser, Subcommand};

use crate::args::GameArgs;
use crate::console::Output;
use crate::error::Status;
use crate::{Program, Result, screen};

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
    /// Let bots play a whole match over QUIC on loopback, then verify its replay
    Demo(live::demo::DemoArgs),
    /// Open a match, and print the ticket by which others join it
    Host(live::HostArgs),
    /// Join a match, watch it, or take a seat back after a crash
    Join(live::JoinArgs),
    /// Run a relay and serve the game's page, on one port
    #[cfg(feature = "iroh")]
    Serve(serve::ServeArgs),
    /// Inspect, verify and compare replays
    #[command(subcommand)]
    Replay(replay::ReplayCommand),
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
        Command::Play(args) => screen::start(program, &args.game),
        Command::Demo(args) => {
            live::demo::run(program, chosen(&args.rules.game)?.raw(), &args, out)
        }
        Command::Host(args) => {
            let title = match (&args.resume, &args.rules.game.game) {
                (Some(file), None) => program.title_for_file(file)?,
                _ => chosen(&args.rules.game)?,
            };
            live::host(program, title, &args, out)
        }
        Command::Join(args) => live::join(program, &args, out),
        #[cfg(feature = "iroh")]
        Command::Serve(args) => serve::run(&args, out),
        Command::Replay(command) => replay::run(program, &command, out),
        Command::Check(args) => check::run(program, &args, out),
        Command::Soak(args) => {
            let titles = args.game.titles(program)?;
            let statuses =
                titles.iter().map(|title| out.settle(soak::run(title.raw(), &args, out)));
            Ok(statuses.fold(Status::Success, Status::max))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut program.command(), &program.name, &mut script);
            out.say(String::from_utf8(script)?.trim_end());
            Ok(Status::Success)
        }
    }
}
