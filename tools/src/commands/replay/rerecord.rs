//! `replay rerecord`: new hashes for old replays, once the user has seen what differs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Args;
use instep_replay::{Destination, Verdict, Verification};
use instep_sim::Tick;
use instep_sim::inspect::{Difference, Value, diff};
use serde::Deserialize;
use serde_json::json;

use super::{open, verify};
use crate::commands::other_build::{CommandLine, command_line};
use crate::console::Output;
use crate::error::{InFile, Status};
use crate::{Error, Program, Result, describe};

const VALUES_SHOWN: usize = 5;

#[derive(Args)]
pub(crate) struct RerecordArgs {
    /// Replays, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare the last state, field by field, with that of the build before the change
    #[arg(long, value_name = "CMD", value_parser = command_line)]
    against: Option<CommandLine>,
    /// Record anew even if the match now goes another way
    #[arg(long)]
    accept: bool,
    /// Only show what differs
    #[arg(long, conflicts_with = "accept")]
    dry_run: bool,
}

/// How this build's match differs from the recorded one, a line each.
#[derive(Default)]
struct Changes {
    /// Versions and fields.
    layout: Vec<String>,
    /// What shows that it goes another way.
    play: Vec<String>,
}

pub(super) fn run(program: &Program, args: &RerecordArgs, out: &Output) -> Result<Status> {
    let files = verify::find(&args.paths)?;
    let statuses = files.iter().map(|file| out.settle(rerecord(program, file, args, out)));
    Ok(statuses.fold(Status::Success, Status::max))
}

fn rerecord(program: &Program, file: &Path, args: &RerecordArgs, out: &Output) -> Result<Status> {
    let (world, replay) = (&mut *program.title_for_file(file)?.raw().world(), open(file)?);
    let options = replay.options();
    let again = replay.rerecord_with(world, options).in_file(file)?;
    let found = again.found().clone();
    let mut changes = Changes::of(&found);
    if let Some(old_build) = args.against.as_ref().filter(|_| !found.ok()) {
        let before = last_state(old_build, file, found.ticks).in_file(file)?;
        changes.add_fields(&diff(&before, &describe::state(world)?));
    }

    let is_refused = !changes.play.is_empty() && !args.accept;
    let (written, ending) = match () {
        () if found.ok() => (false, "it verifies, and is left as it is"),
        () if is_refused => (false, "it goes another way now; --accept records it anew"),
        () if args.dry_run => (false, "it would be recorded anew"),
        () => (true, "it is recorded anew"),
    };
    if written {
        again.save(Destination::File { path: file.into(), overwrite: true }).in_file(file)?;
    }
    let Changes { layout, play } = changes;
    let mut lines = vec![format!("{}: {ending}", file.display())];
    if !found.ok() {
        lines.extend(layout.iter().chain(&play).cloned());
        lines.extend(play.is_empty().then(|| what_is_the_same(&found, args.against.is_some())));
    }
    let fields = json!({"file": file.display().to_string(), "written": written,
        "ticks": found.ticks, "outcome": found.outcome, "layout": layout, "differences": play});
    out.event("rerecorded", fields, lines.join("\n  "));
    Ok(Status::failed_if(is_refused && !found.ok()))
}

fn what_is_the_same(found: &Verification, has_fields: bool) -> String {
    let Verification { ticks, outcome, .. } = found;
    let end = outcome.as_ref().map(|outcome| format!(", to the outcome {outcome:?}"));
    let fields = match has_fields {
        true => "every other field of the last state is as before",
        false => "--against OLD_BUILD also compares the last state's fields",
    };
    format!("it plays {ticks} ticks{}; {fields}", end.unwrap_or_default())
}

impl Changes {
    fn of(found: &Verification) -> Self {
        let Verification { recorded, played, .. } = found;
        let mut changes = Self::default();
        let versions =
            [("rules", recorded.rules, played.rules), ("state", recorded.state, played.state)];
        for (what, before, now) in versions.into_iter().filter(|(_, before, now)| before != now) {
            changes.layout.push(format!("the {what} version was {before}, and is {now}"));
        }
        if matches!(found.verdict, Verdict::Diverged { .. } | Verdict::Partial) {
            changes.play.push(found.to_string());
        }
        match (found.recorded_outcome.as_deref(), found.outcome.as_deref()) {
            (None, _) | (Some(instep_net::TICK_LIMIT), None) => {}
            (Some(before), None) => {
                changes.play.push(format!("it ended in {before:?}, and does not end now"));
            }
            (Some(before), Some(now)) => changes.play.extend(
                (before != now).then(|| format!("it ended in {before:?}, and ends in {now:?} now")),
            ),
        }
        changes
    }

    /// A field that only one side has is told once, for all the items of a list.
    fn add_fields(&mut self, differences: &[Difference]) {
        let is_layout = |it: &&Difference| {
            let is_reordered = it.left.get("order").is_some() && it.right.get("order").is_some();
            // The items of lists, and the keys of most maps, are spelt otherwise.
            let name = it.path.rsplit('.').next().unwrap_or_default();
            let is_field = name.starts_with(char::is_lowercase) && !name.ends_with(']');
            is_reordered || is_field && (it.left.is_absent() || it.right.is_absent())
        };
        let (fields, values): (Vec<_>, Vec<_>) = differences.iter().partition(is_layout);
        let told = fields.into_iter().map(|it| {
            let parts = it.place().split(['[', ']']).step_by(2);
            let place = parts.collect::<Vec<_>>().join("[]");
            match (it.left.is_absent(), it.right.is_absent()) {
                (true, _) => format!("{place} is new"),
                (_, true) => format!("{place} is gone"),
                _ => format!("{place} has its fields in another order"),
            }
        });
        self.layout.extend(told.collect::<BTreeSet<_>>());
        let shown = values.iter().take(VALUES_SHOWN);
        self.play.extend(shown.map(|it| {
            format!("{} was {:.60} at the end, and is {:.60}", it.place(), it.left, it.right)
        }));
        if let Some(more @ 1..) = values.len().checked_sub(VALUES_SHOWN) {
            self.play.push(format!("{more} more values differ"));
        }
    }
}

/// The state at `tick`, as `replay dump` of the old build gives it.
fn last_state(old_build: &CommandLine, file: &Path, tick: Tick) -> Result<Value> {
    #[derive(Deserialize)]
    struct Dump {
        state: Value,
    }
    let failed = |why: &dyn std::fmt::Display| {
        Error::new(format!("cannot compare with `{}`: {why}", old_build.text))
    };
    let mut command = Command::new(&old_build.words[0]);
    command.args(&old_build.words[1..]).args(["replay", "dump", "--tick", &tick.to_string(), "--"]);
    let output = command.arg(file).output().map_err(|why| failed(&why))?;
    if !output.status.success() {
        return Err(failed(&String::from_utf8_lossy(&output.stderr).trim_end()));
    }
    serde_json::from_slice(&output.stdout).map(|Dump { state }| state).map_err(|why| failed(&why))
}
