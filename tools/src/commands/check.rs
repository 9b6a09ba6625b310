//! The `check` command.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use instep_net::Storage;
use instep_replay::Label;
use instep_replay::check::{self, Case, Failure, Played, RawCheck, Summary};
use serde_json::json;

use super::other_build::{CommandLine, command_line};
use super::replay::verify;
use crate::args::{GameArgs, Seeds, Shard, time};
use crate::console::Output;
use crate::error::Status;
use crate::junit::{self, TestCase, TestFailure};
use crate::title::AnyTitle;
use crate::{Error, Program, Result};

/// Each match leaves a line for the report, and this many take days.
const MOST_SEEDS: usize = 1_000_000;

#[derive(Args, Clone)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    pub game: GameArgs,
    /// The seeds to play; a range excludes its end [default: 0..8, or none with --replay]
    #[arg(long, value_name = "A..B")]
    seeds: Option<Seeds>,
    /// Spend about so many seconds on each game [default: 60, or no limit with --seeds or --replay]
    #[arg(long, value_name = "S", value_parser = time::seconds)]
    budget: Option<Duration>,
    /// Pass even if fixed-point arithmetic saturates
    #[arg(long)]
    allow_saturation: bool,
    /// Play this replay, or the game's replays in this folder; may be repeated
    #[arg(long, value_name = "PATH")]
    replay: Vec<PathBuf>,
    /// Accept a replay that was cut short or has a gap
    #[arg(long, requires = "replay")]
    allow_unfinished: bool,
    /// Also compare with another build, such as target/debug/instep; may be repeated
    #[arg(long, value_name = "CMD", value_parser = command_line)]
    against: Vec<CommandLine>,
    /// Do only part I of N
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// Write the results to this file as JUnit XML
    #[arg(long, value_name = "F")]
    junit: Option<PathBuf>,
    /// The seats of every match [default: each seed chooses]
    #[arg(long, value_name = "N")]
    players: Option<u8>,
    /// End each match at this tick at the latest
    #[arg(long, value_name = "T", default_value_t = check::MAX_TICKS)]
    max_ticks: u32,
    /// Save shrunk replays here [default: the user's data folder]
    #[arg(long, value_name = "D")]
    report_dir: Option<PathBuf>,
    /// Play for another process's check, on standard input and output
    #[arg(long, hide = true)]
    answer: bool,
}

pub(super) fn run(program: &Program, args: &CheckArgs, out: &Output) -> Result<Status> {
    let titles = args.game.titles(program)?;
    if args.answer {
        check::answer_with(titles[0].raw().factory.clone())?;
        return Ok(Status::Success);
    }
    let games: Vec<_> = titles.iter().map(|title| title.raw().name()).collect();
    let (mut status, mut cases) = (Status::Success, Vec::new());
    for (title, replays) in titles.iter().zip(args.replays(&games)?) {
        if replays.is_empty() && !args.replay.is_empty() && args.seeds.is_none() {
            continue;
        }
        let checked = check_one(&**title, replays, args, out).map(|summary| {
            let game = (games.len() > 1).then_some(&*summary.game);
            cases.extend(summary.played.iter().map(|one| test_case(game, one, &summary)));
            Status::failed_if(!summary.passed())
        });
        status = status.max(out.settle(checked));
    }
    // A file that lacked a game would pass for it.
    if let Some(path) = args.junit.as_ref().filter(|_| status != Status::BadInput) {
        junit::save(path, &format!("check {}", games.join(", ")), &cases)?;
    }
    Ok(status)
}

fn check_one(
    title: &dyn AnyTitle,
    replays: Vec<PathBuf>,
    args: &CheckArgs,
    out: &Output,
) -> Result<Summary> {
    let check = args.shard.pick(replays).fold(args.check(title)?, RawCheck::replay);
    let matches = args.budget.is_none().then(|| check.cases().len() as u64);
    let progress = out.progress("matches", matches);
    let summary = check.run_with(|_| progress.add(1))?;
    drop(progress);

    summary.failures.iter().for_each(|failure| tell(failure, out));
    let saturations: Vec<_> = summary.saturations().into_iter().map(|(_, at)| at).collect();
    let fields = json!({"game": summary.game, "ok": summary.passed(),
        "matches": summary.played.len(), "failed": summary.failed(), "ticks": summary.ticks(),
        "cut_short": summary.cut_short(), "skipped": summary.skipped,
        "restored": summary.total(|of| of.restored),
        "rolled_back": summary.total(|of| of.rolled_back),
        "seconds": summary.time.as_secs_f64(), "saturations": saturations});
    out.event("checked", fields, summary.closing(true));
    Ok(summary)
}

fn tell(failure: &Failure, out: &Output) {
    let finding = failure.finding();
    let replay = failure.shrunk.as_ref().and_then(|shrunk| shrunk.replay.as_ref().ok());
    let fields = json!({"cause": finding.cause, "shown": failure.is_shown, "location": finding.location,
        "tick": finding.tick, "fields": finding.fields,
        "match": failure.case.to_string(), "first_tick": failure.first.tick,
        "replay": replay.map(|path| path.display().to_string()), "repeat": failure.repeat,
        "message": failure.to_string()});
    out.event("fault", fields, format_args!("{failure}\n"));
}

fn test_case(game: Option<&str>, played: &Played, summary: &Summary) -> TestCase {
    let explained = summary.failures.iter().find(|failure| failure.case == played.case);
    let failure = played.finding.as_ref().map(|finding| TestFailure {
        kind: explained.map_or(finding, Failure::finding).cause.name(),
        headline: finding.to_string(),
        details: explained.map_or_else(|| finding.to_string(), Failure::to_string),
    });
    let name = game.map(|game| format!("{game}: ")).unwrap_or_default() + &played.case.to_string();
    TestCase { name, time: played.time, failure }
}

impl CheckArgs {
    fn check(&self, title: &dyn AnyTitle) -> Result<RawCheck> {
        let game = title.raw().name();
        let answering = |program: Vec<OsString>| {
            program.into_iter().chain(["check", "--game", game, "--answer"].map(Into::into))
        };
        let (args, name) = (self.clone(), game.to_owned());
        let mut check = title
            .check(&self.game)?
            .max_ticks(self.max_ticks)
            .second_process(answering(vec![std::env::current_exe()?.into()]))
            .repeat_with(move |case| args.repeat(&name, case));
        let is_named = self.seeds.is_some() || !self.replay.is_empty();
        if is_named || self.shard.count > 1 {
            check = check.seeds(self.seeds()?);
        }
        let of_a_shard = (!is_named && self.shard.count > 1).then_some(check::BUDGET);
        if let Some(budget) = self.budget.or(of_a_shard) {
            check = check.budget(budget);
        }
        if self.allow_saturation {
            check = check.allow_saturation();
        }
        if self.allow_unfinished {
            check = check.allow_unfinished();
        }
        if let Some(players) = self.players {
            check = check.seats(players);
        }
        if let Some(folder) =
            self.report_dir.clone().or_else(|| Storage::default().reports().ok()?)
        {
            check = check.save_in(folder);
        }
        for other in &self.against {
            check = check.against(answering(other.words.iter().map(Into::into).collect()));
        }
        Ok(check)
    }

    fn seeds(&self) -> Result<Vec<u64>> {
        let usual = if self.replay.is_empty() { check::SEEDS } else { 0..0 };
        let seeds = self.shard.pick(self.seeds.clone().map_or(usual, |seeds| seeds.0));
        if seeds.size_hint().0 > MOST_SEEDS {
            return Err(Error::new(format!("one check plays at most {MOST_SEEDS} seeds")));
        }
        Ok(seeds.collect())
    }

    /// The replays of each of the `games`. A folder may hold other games' too. Any other file goes
    /// to the first game, whose check says what is wrong with it.
    fn replays(&self, games: &[&str]) -> Result<Vec<Vec<PathBuf>>> {
        let mut replays = vec![Vec::new(); games.len()];
        for file in verify::find(&self.replay)? {
            match Label::of(&file).map(|label| games.iter().position(|game| *game == label.game)) {
                Ok(Some(game)) => replays[game].push(file),
                Ok(None) if !self.replay.contains(&file) => {}
                _ => replays[0].push(file),
            }
        }
        if replays.iter().all(Vec::is_empty) && !self.replay.is_empty() {
            return Err(Error::new(format!("none of these replays is of {}", games.join(" or "))));
        }
        Ok(replays)
    }

    /// The command that plays `case` again, alone.
    fn repeat(&self, game: &str, case: &Case) -> String {
        let mut words = self.game.repeat("check", game);
        words.extend(self.allow_unfinished.then(|| "--allow-unfinished".into()));
        words.extend(self.allow_saturation.then(|| "--allow-saturation".into()));
        let mut option = |name: &str, value: String| words.extend([name.into(), value]);
        match case {
            Case::Replay(path) => option("--replay", path.display().to_string()),
            Case::Seed(seed, _) => {
                option("--seeds", seed.to_string());
                option("--max-ticks", self.max_ticks.to_string());
                if let Some(budget) = self.budget.or(self.seeds.is_none().then_some(check::BUDGET))
                {
                    option("--budget", budget.as_secs_f64().to_string());
                }
                self.players.iter().for_each(|players| option("--players", players.to_string()));
            }
        }
        self.against.iter().for_each(|other| option("--against", other.text.clone()));
        shlex::try_join(words.iter().map(String::as_str)).expect("arguments hold no NUL")
    }
}
