//! `replay verify`, over files and folders, on all cores.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use clap::Args;
use instep_replay::{EXTENSION, Label, Verdict, Verification};
use rayon::iter::{ParallelBridge, ParallelIterator};
use serde_json::json;
use walkdir::WalkDir;

use crate::args::Shard;
use crate::console::Output;
use crate::error::{InFile, Status};
use crate::junit::{self, TestCase, TestFailure};
use crate::{Error, Program, Result};

#[derive(Args)]
pub(crate) struct VerifyArgs {
    /// Replays, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Accept a replay that was cut short or has a gap, if what it holds verifies
    #[arg(long)]
    allow_unfinished: bool,
    /// Verify only part I of N
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// Write the results to this file as JUnit XML
    #[arg(long, value_name = "F")]
    junit: Option<PathBuf>,
}

/// What playing one file found.
pub(crate) struct Verified {
    pub found: Verification,
    /// What the file lacks, if it had to be whole.
    lack: Option<instep_replay::Error>,
}

impl Verified {
    /// The kind of failure, if the file fails.
    fn failure(&self) -> Option<&'static str> {
        if self.found.ok() { self.lack.as_ref().map(|_| "unfinished") } else { Some("divergence") }
    }

    fn message(&self) -> String {
        match self.lack.as_ref().filter(|_| self.found.ok()) {
            Some(lack) => format!("{lack}; --allow-unfinished accepts such a file"),
            None => self.found.to_string(),
        }
    }
}

pub(super) fn run(program: &Program, args: &VerifyArgs, out: &Output) -> Result<Status> {
    let junit = args.junit.as_deref();
    junit.map(junit::check_target).transpose()?;
    let files: Vec<_> = args.shard.pick(find(&args.paths)?).collect();
    let progress = out.progress("replays", Some(files.len() as u64));
    let (done, results) = channel();
    let (mut statuses, mut cases) = (Vec::new(), Vec::new());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            files.iter().enumerate().par_bridge().for_each_with(done, |done, (index, file)| {
                let began = Instant::now();
                let result = verify(program, file, args.allow_unfinished);
                let _ = done.send((index, (result, began.elapsed())));
            });
        });
        // Results come in any order, and are told in that of the files.
        let mut early = BTreeMap::new();
        for (index, result) in results {
            progress.add(1);
            early.insert(index, result);
            while let Some((result, time)) = early.remove(&statuses.len()) {
                let file = &files[statuses.len()];
                statuses.push(tell(file, &result, out));
                cases.push(test_case(file, result, time));
            }
        }
    });
    junit.map(|path| junit::save(path, "replay verify", &cases)).transpose()?;
    if files.len() != 1 {
        let count = |status| statuses.iter().filter(|found| **found == status).count();
        out.say(format_args!(
            "{} replays: {} verified, {} failed, {} unreadable.",
            files.len(),
            count(Status::Success),
            count(Status::Failed),
            count(Status::BadInput)
        ));
    }
    Ok(statuses.into_iter().fold(Status::Success, Status::max))
}

pub(crate) fn verify(program: &Program, file: &Path, allow_unfinished: bool) -> Result<Verified> {
    let (title, replay) = (program.title_for_file(file)?, super::open(file)?);
    let lack = replay.require_complete().err().filter(|_| !allow_unfinished);
    Ok(Verified { found: replay.verify_with(&mut *title.raw().world()).in_file(file)?, lack })
}

pub(crate) fn tell(file: &Path, result: &Result<Verified>, out: &Output) -> Status {
    let file = file.display().to_string();
    let verified = match result {
        Ok(verified) => verified,
        Err(error) => {
            let fields = json!({"file": file, "ok": false, "complete": false, "ticks": null,
                "hash": null, "message": error.to_string()});
            if out.is_json() {
                out.json_line("verified", fields);
            }
            out.log(format_args!("error: {error}"));
            return error.status;
        }
    };
    let (found, message) = (&verified.found, verified.message());
    let mut fields = json!({"file": file, "ok": found.ok(), "complete": found.complete,
        "ticks": found.ticks, "hash": found.hash.to_string(), "outcome": found.outcome,
        "unchecked": found.unchecked, "unplayed": found.unplayed,
        "comparable": found.verdict != Verdict::Incomparable, "message": message});
    if let Verdict::Diverged { last_good_tick, bad_by_tick } = found.verdict {
        (fields["last_good_tick"], fields["bad_by_tick"]) =
            (json!(last_good_tick), json!(bad_by_tick));
    }
    out.event("verified", fields, format_args!("{file}: {message}"));
    Status::failed_if(verified.failure().is_some())
}

fn test_case(file: &Path, result: Result<Verified>, time: Duration) -> TestCase {
    let failure = match result {
        Ok(verified) => verified.failure().map(|kind| (kind, verified.message())),
        Err(error) => Some(("unreadable", error.to_string())),
    };
    let failure =
        failure.map(|(kind, why)| TestFailure { kind, headline: why.clone(), details: why });
    TestCase { name: file.display().to_string(), time, failure }
}

/// The files named, and the replays in the folders named, in an order that every shard shares.
pub(crate) fn find(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() && is_replay(entry.path()) {
                files.push(entry.into_path());
            }
        }
        // A gate that has checked nothing must not pass.
        if files.len() == before {
            return Err(Error::in_file(path, "there is no replay in this folder"));
        }
    }
    Ok(files)
}

/// By its name, so that a damaged replay is not passed over, or else by its first bytes.
fn is_replay(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(EXTENSION))
        || match Label::of(file) {
            Ok(label) => !label.is_report,
            Err(error) => error != instep_replay::Error::NotAReplay && !is_empty(file),
        }
}

fn is_empty(file: &Path) -> bool {
    file.metadata().is_ok_and(|about| about.len() == 0)
}
