//! instep beside ggrs and fortress-rollback, in one run and on the same work.
//! `docs/performance.md` describes each method.

mod cases;
mod defense;
mod inputs;
mod live;
mod meter;
mod ours;
mod rivals;
mod side;
mod table;
mod usage;
mod worlds;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use crate::inputs::Inputs;
use crate::table::Table;

/// Side-by-side benchmarks. Build with --release.
#[derive(Parser)]
struct Options {
    /// What to measure
    name: Name,
    /// A folder of recorded human inputs, listed in its index.json
    dir: Option<PathBuf>,
    /// Print one JSON object a case
    #[arg(long)]
    json: bool,
    /// The seed of the inputs, the network and the matches
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Measure only the cases whose names contain this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    only: String,
    /// Also put each table between its two `<!-- NAME -->` lines in this Markdown file
    #[arg(long, value_name = "FILE", conflicts_with = "only")]
    page: Option<PathBuf>,
    /// Be a process that `process` or `serve` starts
    #[arg(long, hide = true)]
    peer: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Name {
    /// Bytes a second on one link
    Wire,
    /// Input delay on six networks
    Delay,
    /// The protocol's work a tick
    Cpu,
    /// The steps and the whole cost of a tick under rollback
    Rollback,
    /// A whole process's CPU time and wake-ups, over loopback sockets
    Process,
    /// How long a game's loop waits, and how evenly it plays
    GameLoop,
    /// The size of replay files
    ReplaySize,
    /// The speed of the defense game
    Sim,
    /// Seeking in an hour's replay
    Seek,
    /// Writing and loading saves
    Saves,
    /// Hashing and keeping a state
    Hash,
    /// How cost grows with the job; needs the instep program, built in the same profile
    Width,
    /// Each of the above
    All,
    /// What `instep serve` needs for 50 matches; needs the instep program, and Linux
    Serve,
}

/// What every benchmark is given.
struct Bench {
    seed: u64,
    traces: Vec<inputs::Trace>,
    table: Table,
}

impl Bench {
    /// The made-up inputs at 2, 4 and 8 players, then two players of each kind of human trace.
    fn workloads(&self, ticks: usize) -> Vec<Inputs> {
        let kinds = [Inputs::idle, Inputs::pad, Inputs::cmd].into_iter();
        let made_up = kinds.flat_map(|kind| [2, 4, 8].map(|seats| kind(seats, ticks, self.seed)));
        made_up.chain(inputs::duels(&self.traces, ticks)).collect()
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(part) = &options.peer {
        return match options.name {
            Name::Serve => cases::serve::run_isolated(part),
            _ => cases::process::peer::run(part),
        };
    }
    let traces = options.dir.as_deref().map(inputs::traces).transpose()?.unwrap_or_default();
    let table = Table::new(options.json, options.only);
    let mut bench = Bench { seed: options.seed, traces, table };
    let chosen = |name: &&Name| {
        options.name == **name || (options.name == Name::All && **name != Name::Serve)
    };
    for name in Name::value_variants().iter().filter(chosen) {
        match name {
            Name::Wire => cases::wire::run(&mut bench),
            Name::Delay => cases::delay::run(&mut bench),
            Name::Cpu => cases::cpu::run(&mut bench),
            Name::Rollback => cases::rollback::run(&mut bench),
            Name::Process => cases::process::run(&mut bench),
            Name::GameLoop => cases::game_loop::run(&mut bench),
            Name::ReplaySize => cases::replay_size::run(&mut bench),
            Name::Sim => cases::sim::run(&mut bench),
            Name::Seek => cases::seek::run(&mut bench),
            Name::Saves => cases::saves::run(&mut bench),
            Name::Hash => cases::hash::run(&mut bench),
            Name::Width => cases::width::run(&mut bench),
            Name::Serve => cases::serve::run(&mut bench),
            Name::All => continue,
        }?;
        let value = name.to_possible_value().expect("no name is hidden");
        bench.table.finish(value.get_name(), options.page.as_deref())?;
    }
    Ok(())
}
