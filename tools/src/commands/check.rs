//! The `check` command.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use instep_net::Storage;
use instep_replay::Label;
use instep_replay::check::{self, Case, Failure, Played, RawCheck, Summary};
use serde_json::json;

use super::replay::verify;
use crate::args::{GameArgs, Seeds, Shard};
use crate::console::Output;
use crate::error::Status;
use crate::junit::{self, TestCase, TestFailure};
use crate::title::AnyTitle;
use crate::{Error, Result};

/// Each match leaves a line for the report, and this many take days.
const MOST_SEEDS: usize = 1_000_000;

#[derive(Args, Clone)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    pub game: GameArgs,
    /// The seeds to play; a range excludes its end [default: 0..8, or none with --replay]
    #[arg(long, value_name = "A..B")]
    seeds: Option<Seeds>,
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

/// A program with its arguments, as typed and as words.
#[derive(Clone)]
struct CommandLine {
    text: String,
    words: Vec<String>,
}

fn command_line(text: &str) -> Result<CommandLine, &'static str> {
    // On Windows a backslash parts folders, and escapes nothing.
    let words = shlex::split(&if cfg!(windows) { text.replace('\\', "/") } else { text.into() });
    let words = words.filter(|words| !words.is_empty());
    Ok(CommandLine {
        text: text.into(),
        words: words.ok_or("name a program, and close every quote")?,
    })
}

pub(super) fn run(title: &dyn AnyTitle, args: &CheckArgs, out: &Output) -> Result<Status> {
    let game = title.raw().name();
    if args.answer {
        check::answer_with(title.raw().factory.clone())?;
        return Ok(Status::Success);
    }
    let check = args.check(title)?;
    let progress = out.progress("matches", Some(check.cases().len() as u64));
    let summary = check.run_with(|_| progress.add(1))?;
    drop(progress);

    summary.failures.iter().for_each(|failure| tell(failure, out));
    let fields = json!({"game": game, "ok": summary.passed(), "matches": summary.played.len(),
        "failed": summary.failed(), "ticks": summary.ticks()});
    out.event("checked", fields, summary.verdict());
    if let Some(path) = &args.junit {
        let cases: Vec<_> = summary.played.iter().map(|one| test_case(one, &summary)).collect();
        junit::save(path, &format!("check {game}"), &cases)?;
    }
    Ok(Status::failed_if(!summary.passed()))
}

fn tell(failure: &Failure, out: &Output) {
    let finding = failure.finding();
    let replay = failure.shrunk.as_ref().and_then(|shrunk| shrunk.replay.as_ref().ok());
    let fields = json!({"cause": finding.cause, "tick": finding.tick, "fields": finding.fields,
        "match": failure.case.to_string(), "first_tick": failure.first.tick,
        "replay": replay.map(|path| path.display().to_string()), "repeat": failure.repeat,
        "message": failure.to_string()});
    out.event("fault", fields, format_args!("{failure}\n"));
}

fn test_case(played: &Played, summary: &Summary) -> TestCase {
    let explained = summary.failures.iter().find(|failure| failure.case == played.case);
    let failure = played.finding.as_ref().map(|finding| TestFailure {
        kind: explained.map_or(finding, Failure::finding).cause.name(),
        headline: finding.to_string(),
        details: explained.map_or_else(|| finding.to_string(), Failure::to_string),
    });
    TestCase { name: played.case.to_string(), time: played.time, failure }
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
            .seeds(self.seeds()?)
            .max_ticks(self.max_ticks)
            .second_process(answering(vec![std::env::current_exe()?.into()]))
            .repeat_with(move |case| args.repeat(&name, case));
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
        Ok(self.shard.pick(self.replays(game)?).fold(check, RawCheck::replay))
    }

    fn seeds(&self) -> Result<Vec<u64>> {
        let usual = if self.replay.is_empty() { check::SEEDS } else { 0..0 };
        let seeds = self.shard.pick(self.seeds.clone().map_or(usual, |seeds| seeds.0));
        if seeds.size_hint().0 > MOST_SEEDS {
            return Err(Error::new(format!("one check plays at most {MOST_SEEDS} seeds")));
        }
        Ok(seeds.collect())
    }

    /// A folder may hold other games' replays too. A file that was named must be of this game.
    fn replays(&self, game: &str) -> Result<Vec<PathBuf>> {
        let mut files = verify::find(&self.replay)?;
        let is_foreign = |file: &PathBuf| Label::of(file).is_ok_and(|label| label.game != game);
        files.retain(|file| self.replay.contains(file) || !is_foreign(file));
        if files.is_empty() && !self.replay.is_empty() {
            return Err(Error::new(format!("none of these replays is of {game}")));
        }
        Ok(files)
    }

    /// The command that plays `case` again, alone.
    fn repeat(&self, game: &str, case: &Case) -> String {
        let mut words = self.game.repeat("check", game);
        words.extend(self.allow_unfinished.then(|| "--allow-unfinished".into()));
        let mut option = |name: &str, value: String| words.extend([name.into(), value]);
        match case {
            Case::Replay(path) => option("--replay", path.display().to_string()),
            Case::Seed(seed, _) => {
                option("--seeds", seed.to_string());
                option("--max-ticks", self.max_ticks.to_string());
                self.players.iter().for_each(|players| option("--players", players.to_string()));
            }
        }
        self.against.iter().for_each(|other| option("--against", other.text.clone()));
        shlex::try_join(words.iter().map(String::as_str)).expect("arguments hold no NUL")
    }
}
