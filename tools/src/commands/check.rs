//! The `check` command.

use clap::Args;
use instep_sim::Game;

use crate::args::{GameArgs, Seeds, Shard};
use crate::console::Output;
use crate::error::Status;
use crate::{Error, Result, Title};

#[derive(Args)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    pub game: GameArgs,
    /// The seeds to play; a range excludes its end
    #[arg(long, value_name = "A..B", default_value = "0..8")]
    seeds: Seeds,
    /// Do only part I of N
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
}

pub(super) fn run<G: Game>(title: &Title<G>, args: &CheckArgs, _out: &Output) -> Result<Status> {
    let _setup = args.game.setup(title)?;
    let _seeds = args.shard.pick(args.seeds.0.clone());
    Err(Error::new("check is not written yet"))
}
