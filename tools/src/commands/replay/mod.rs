//! The `replay` commands.

mod diff;
mod info;
mod rerecord;
mod show;
pub(super) mod verify;

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::Subcommand;
use instep_net::Speed;
use instep_replay::{Destination, RecordOptions, Replay};
use instep_sim::Tick;

use super::screen;
use crate::args::time;
use crate::console::Output;
use crate::error::{InFile, Status};
use crate::{Program, RawTitle, Result};

#[derive(Subcommand)]
pub(crate) enum ReplayCommand {
    /// Say what replays hold, without playing them
    Info {
        #[arg(required = true, value_name = "F")]
        files: Vec<PathBuf>,
    },
    /// Play replays, and compare every hash in them
    Verify(verify::VerifyArgs),
    /// Give replays this build's hashes after a change of the game, and show what differs
    Rerecord(rerecord::RerecordArgs),
    #[command(flatten)]
    Play(FileCommand),
    /// Open a replay or a desync report in the window
    View {
        #[arg(value_name = "F")]
        file: PathBuf,
        /// Open it paused at this tick
        #[arg(long, value_name = "T", value_parser = time::tick)]
        tick: Option<Tick>,
    },
}

/// A command that needs the code of the game that its file names.
#[derive(Subcommand)]
pub(crate) enum FileCommand {
    /// Print the state at one tick
    Dump {
        #[arg(value_name = "F")]
        file: PathBuf,
        /// The tick [default: the last]
        #[arg(long, value_name = "T", value_parser = time::tick)]
        tick: Option<Tick>,
    },
    /// Find where two replays first differ, or repeat the finding of one desync report
    Diff {
        #[arg(value_name = "A")]
        file: PathBuf,
        #[arg(value_name = "B")]
        other: Option<PathBuf>,
    },
    /// Print the watch feed of one field
    Watch {
        #[arg(value_name = "F")]
        file: PathBuf,
        /// The field
        #[arg(long, value_name = "N", default_value_t = 0)]
        field: u8,
        /// A multiple of real time, or max
        #[arg(long, value_name = "X|max", default_value = "max", value_parser = time::speed)]
        speed: Speed,
    },
    /// Print the setup and every frame as JSON Lines
    Export {
        #[arg(value_name = "F")]
        file: PathBuf,
        /// Play the match too, and add each tick's hash and state
        #[arg(long)]
        states: bool,
    },
    /// Write a replay again, with these keyframes and hashes and no others
    Rewrite {
        #[arg(value_name = "F")]
        file: PathBuf,
        /// Store every tick's hash, which places a divergence exactly
        #[arg(long)]
        tick_hashes: bool,
        /// Store the state every so many ticks, for fast seeking
        #[arg(long, value_name = "TICKS")]
        keyframes: Option<NonZeroU32>,
        /// Write a new file instead of replacing F
        #[arg(long, value_name = "NEW")]
        output: Option<PathBuf>,
    },
}

pub(super) fn run(program: &Program, command: &ReplayCommand, out: &Output) -> Result<Status> {
    use FileCommand::{Diff, Dump, Export, Rewrite, Watch};
    match command {
        ReplayCommand::Info { files } => {
            let statuses = files.iter().map(|file| out.settle(info::tell("info", file, out)));
            Ok(statuses.fold(Status::Success, Status::max))
        }
        ReplayCommand::Verify(args) => verify::run(program, args, out),
        ReplayCommand::Rerecord(args) => rerecord::run(program, args, out),
        ReplayCommand::View { file, tick } => screen::view(program, file, *tick),
        ReplayCommand::Play(
            command @ (Dump { file, .. }
            | Diff { file, .. }
            | Watch { file, .. }
            | Export { file, .. }
            | Rewrite { file, .. }),
        ) => play(program.title_for_file(file)?.raw(), command, out),
    }
}

fn play(title: &RawTitle, command: &FileCommand, out: &Output) -> Result<Status> {
    match command {
        FileCommand::Dump { file, tick } => show::dump(title, file, *tick, out),
        FileCommand::Diff { file, other: None } => diff::report(title, file, out),
        FileCommand::Diff { file, other: Some(other) } => diff::replays(title, file, other, out),
        FileCommand::Watch { file, field, speed } => show::watch(title, file, *field, *speed, out),
        FileCommand::Export { file, states } => show::export(title, file, *states, out),
        FileCommand::Rewrite { file, tick_hashes, keyframes, output } => {
            let keyframe_every = keyframes.map(NonZeroU32::get);
            let options = RecordOptions { tick_hashes: *tick_hashes, keyframe_every };
            let path = output.as_ref().unwrap_or(file);
            let to = Destination::File { path: path.clone(), overwrite: output.is_none() };
            open(file)?.rewrite_with(&mut *title.world(), to, options).in_file(file)?;
            info::tell("rewritten", path, out)
        }
    }
}

pub(super) fn open(file: &Path) -> Result<Replay> {
    Replay::open(file).in_file(file)
}
