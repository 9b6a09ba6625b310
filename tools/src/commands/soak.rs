//! The `soak` command.

use clap::Args;
use instep_net::lab::{Count, Counts, Soak, Violation, Wire};
use instep_sim::Tick;
use rayon::iter::{ParallelBridge, ParallelIterator};
use serde_json::{Map, json};

use crate::args::{GameArgs, Seeds, Shard};
use crate::console::Output;
use crate::error::Status;
use crate::{RawTitle, Result};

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

/// What some seeds came to.
#[derive(Default)]
struct Total {
    seeds: u64,
    failed: u64,
    counts: Counts,
}

impl Total {
    fn plus(mut self, other: Self) -> Self {
        self.seeds += other.seeds;
        self.failed += other.failed;
        self.counts += other.counts;
        self
    }
}

pub(super) fn run(title: &RawTitle, args: &SoakArgs, out: &Output) -> Result<Status> {
    let setup = args.game.setup(title)?;
    // A setup or a number of seats that the game refuses is bad usage, and no violation.
    title.seats(&setup, args.players)?;
    let soak = Soak {
        wire: if args.quic { Wire::Quic } else { Wire::Bare },
        seats: args.players,
        ticks: Tick(args.max_ticks),
        ..Soak::with_worlds(title.factory.clone(), setup, title.any_bot())
    };
    let seeds = args.shard.pick(args.seeds.0.clone());
    let progress = out.progress("seeds", seeds.size_hint().1.map(|seeds| seeds as u64));
    let play = |seed| {
        let counts = soak.run(seed).inspect_err(|found| report(title.name(), found, args, out));
        progress.add(1);
        Total { seeds: 1, failed: counts.is_err().into(), counts: counts.unwrap_or_default() }
    };
    let total = seeds.par_bridge().map(play).reduce(Total::default, Total::plus);
    drop(progress);
    summarise(title.name(), &total, out);
    Ok(Status::failed_if(total.failed > 0))
}

fn report(game: &str, violation: &Violation, args: &SoakArgs, out: &Output) {
    let Violation { seed, what, story } = violation;
    let repeat = args.repeat(game, *seed);
    if args.story {
        out.log(story.join("\n"));
    }
    let fields = json!({ "seed": seed, "what": what, "repeat": repeat });
    out.event("violation", fields, format_args!("{violation}\n  To repeat it: {repeat}"));
}

/// Why a match that passes may have no end.
const STANDSTILLS: [(Count, &str); 2] = [
    (Count::QuorumDestroyed, "too few of the players were left running"),
    (Count::Scattered, "the players that were left had no address of each other"),
];

fn summarise(game: &str, total: &Total, out: &Output) {
    let Total { seeds, failed, counts } = total;
    let (mut text, mut named) = (String::new(), Map::new());
    for (count, times) in counts.iter() {
        text += &format!("{times:>12}  {}\n", count.name().replace('_', " "));
        named.insert(count.name().into(), times.into());
    }
    let finished = counts.get(Count::Finished);
    text += &format!("{finished} of {seeds} matches finished.\n");
    for (count, why) in STANDSTILLS.into_iter().filter(|(count, _)| counts.get(*count) > 0) {
        text += &format!("  {} could not, as {why}.\n", counts.get(count));
    }
    let fields = json!({"game": game, "seeds": seeds, "failed": failed, "finished": finished,
        "counts": named});
    out.event(
        "soaked",
        fields,
        format_args!("{text}{game}: {} of {seeds} seeds passed.", seeds - failed),
    );
}

impl SoakArgs {
    /// The command that plays `seed` again, alone.
    fn repeat(&self, game: &str, seed: u64) -> String {
        let mut words = self.game.repeat("soak", game);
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

    use super::*;

    #[test]
    fn the_repeat_command_keeps_all_that_shapes_a_match() {
        let words = ["soak", "--seeds", "0..99", "--players", "3", "--quic", "--data", "my data"];
        let matches = SoakArgs::augment_args(Command::new("soak")).get_matches_from(words);
        let repeat = SoakArgs::from_arg_matches(&matches).unwrap().repeat("tally", 42);
        let tail = " soak --game tally --data 'my data' --seeds 42 --players 3 --quic --story";
        assert!(repeat.ends_with(tail), "{repeat}");
    }
}
