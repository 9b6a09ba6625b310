//! The commands, and the step from a game's name to its types.

mod check;
pub(crate) mod live;
mod replay;
#[cfg(not(feature = "window"))]
mod screen;
mod soak;

use std::sync::Arc;

use clap::{Args, Parser, Subcommand};
use instep_replay::{Replay, Verification};
use instep_sim::Game;

use crate::args::GameArgs;
use crate::console::Output;
use crate::error::Status;
use crate::title::Listing;
#[cfg(feature = "window")]
use crate::window::entry as screen;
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
    /// Let bots play a whole match over QUIC on loopback, then verify its replay
    Demo(live::demo::DemoArgs),
    /// Open a match, and print the ticket by which others join it
    Host(live::HostArgs),
    /// Join a match, watch it, or take a seat back after a crash
    Join(live::JoinArgs),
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
        Command::Demo(args) => chosen(&args.rules.game)?.run(program, Job::Demo(&args), out),
        Command::Host(args) => match (&args.resume, &args.rules.game.game) {
            (Some(file), None) => program.title_for_file(file)?,
            _ => chosen(&args.rules.game)?,
        }
        .run(program, Job::Host(&args), out),
        Command::Join(args) => {
            let ticket = args.ticket(out)?;
            program.title_for_ticket(&ticket)?.run(program, Job::Join(&args, &ticket), out)
        }
        Command::Replay(command) => replay::run(program, &command, out),
        Command::Check(args) => chosen(&args.game)?.run(program, Job::Check(&args), out),
        Command::Soak(args) => chosen(&args.game)?.run(program, Job::Soak(&args), out),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut program.command(), program.name, &mut script);
            out.say(String::from_utf8(script)?.trim_end());
            Ok(Status::Success)
        }
    }
}

/// Work that needs a game's types.
pub(crate) enum Job<'a> {
    Demo(&'a live::demo::DemoArgs),
    Host(&'a live::HostArgs),
    Join(&'a live::JoinArgs, &'a instep_net::Ticket),
    File(&'a replay::FileCommand),
    Check(&'a check::CheckArgs),
    Soak(&'a soak::SoakArgs),
}

/// A [`Title`] of any game.
pub(crate) trait AnyTitle: screen::Launch + Send + Sync {
    fn listing(&self) -> &Listing;
    fn run(self: Arc<Self>, program: &Program, job: Job<'_>, out: &Output) -> Result<Status>;
    fn verify(&self, replay: &Replay) -> Result<Verification>;
}

impl<G: Game> AnyTitle for Title<G> {
    fn listing(&self) -> &Listing {
        &self.listing
    }

    fn verify(&self, replay: &Replay) -> Result<Verification> {
        Ok(replay.verify::<G>()?)
    }

    fn run(self: Arc<Self>, program: &Program, job: Job<'_>, out: &Output) -> Result<Status> {
        match job {
            Job::Demo(args) => live::demo::run(program, &self, args, out),
            Job::Host(args) => live::host(program, self, args, out),
            Job::Join(args, ticket) => live::join(program, self, args, ticket, out),
            Job::File(command) => replay::play(&self, command, out),
            Job::Check(args) => check::run(&self, args, out),
            Job::Soak(args) => soak::run(&self, args, out),
        }
    }
}
