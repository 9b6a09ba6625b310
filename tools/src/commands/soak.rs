//! The `soak` command.

use std::sync::Arc;

use clap::Args;
use instep_net::lab::{Counts, Soak, Violation, Wire};
use instep_sim::{Game, RandomBot, Tick};
use rayon::iter::{ParallelBridge, ParallelIterator};
use serde_json::{Map, json};

use crate::args::{GameArgs, Seeds, Shard};
use crate::console::Output;
use crate::error::Status;
use crate::{Result, Title};

const TICKS: u32 = 3600;

#[derive(Args)]
pub(crate) struct SoakArgs {
    #[command(flatten)]
    pub game: GameArgs,
    /// The seeds to play; a range excludes its end
    #[arg(long, value_name = "A..B", default_value = "0..8")]
    seeds: Seeds,
    /// Do only part I of N
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// The seats of every match [default: each seed chooses]
    #[arg(long, value_name = "N")]
    players: Option<u8>,
    /// End each match at this tick at the latest
    #[arg(long, value_name = "T", default_value_t = TICKS, value_parser = clap::value_parser!(u32).range(1..))]
    max_ticks: u32,
    /// Run real QUIC on the virtual network instead of a model of it, which is slower
    #[arg(long)]
    quic: bool,
    /// Tell all that happened in a match that fails
    #[arg(long)]
    story: bool,
}

pub(super) fn run<G: Game>(title: &Title<G>, args: &SoakArgs, out: &Output) -> Result<Status> {
    let setup = args.game.setup(title)?;
    let soak = Soak {
        wire: if args.quic { Wire::Quic } else { Wire::Bare },
        seats: args.players.map(|players| title.seats(&setup, Some(players))).transpose()?,
        ticks: Tick(args.max_ticks),
        ..Soak::new(setup, title.bot.clone().unwrap_or_else(|| Arc::new(RandomBot)))
    };
    let seeds = args.shard.pick(args.seeds.0.clone());
    let progress = out.progress("seeds", seeds.size_hint().1.map(|seeds| seeds as u64));
    let play = |seed| {
        let counts = soak.run(seed).inspect_err(|violation| report::<G>(violation, args, out));
        progress.add(1);
        (1u64, u64::from(counts.is_err()), counts.unwrap_or_default())
    };
    let (seeds, failed, counts) =
        seeds.par_bridge().map(play).reduce(Default::default, |mut sum, one| {
            sum.2 += one.2;
            (sum.0 + one.0, sum.1 + one.1, sum.2)
        });
    drop(progress);
    summarise::<G>(seeds, failed, &counts, out);
    Ok(Status::failed_if(failed > 0))
}

fn report<G: Game>(violation: &Violation, args: &SoakArgs, out: &Output) {
    let Violation { seed, what, story } = violation;
    let repeat = args.repeat::<G>(*seed);
    if args.story {
        out.log(story.join("\n"));
    }
    let fields = json!({ "seed": seed, "what": what, "repeat": repeat });
    out.event("violation", fields, format_args!("{violation}\n  To repeat it: {repeat}"));
}

fn summarise<G: Game>(seeds: u64, failed: u64, counts: &Counts, out: &Output) {
    let named = || counts.iter().map(|(count, times)| (count.name(), times));
    let table: String =
        named().map(|(name, times)| format!("{times:>12}  {}\n", name.replace('_', " "))).collect();
    let counts: Map<_, _> = named().map(|(name, times)| (name.into(), times.into())).collect();
    let fields = json!({ "game": G::NAME, "seeds": seeds, "failed": failed, "counts": counts });
    let text = format_args!("{table}{}: {} of {seeds} seeds passed.", G::NAME, seeds - failed);
    out.event("soaked", fields, text);
}

impl SoakArgs {
    /// The command that plays `seed` again, alone.
    fn repeat<G: Game>(&self, seed: u64) -> String {
        let program = std::env::args_os().next().unwrap_or_default();
        let mut words = vec![program.display().to_string(), "soak".into()];
        words.extend(self.game.repeat::<G>());
        words.extend(["--seeds".into(), seed.to_string()]);
        if let Some(players) = self.players {
            words.extend(["--players".into(), players.to_string()]);
        }
        if self.max_ticks != TICKS {
            words.extend(["--max-ticks".into(), self.max_ticks.to_string()]);
        }
        words.extend(self.quic.then(|| "--quic".into()));
        words.push("--story".into());
        shlex::try_join(words.iter().map(String::as_str)).expect("arguments hold no NUL")
    }
}

#[cfg(test)]
mod tests {
    use clap::{Command, FromArgMatches};
    use instep_net::lab::Tally;

    use super::*;

    #[test]
    fn the_repeat_command_keeps_all_that_shapes_a_match() {
        let words = ["soak", "--seeds", "0..99", "--players", "3", "--quic", "--data", "my data"];
        let matches = SoakArgs::augment_args(Command::new("soak")).get_matches_from(words);
        let repeat = SoakArgs::from_arg_matches(&matches).unwrap().repeat::<Tally>(42);
        let tail = " soak --game tally --data 'my data' --seeds 42 --players 3 --quic --story";
        assert!(repeat.ends_with(tail), "{repeat}");
    }
}
