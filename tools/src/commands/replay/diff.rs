//! `replay diff`, of two replays or of the two states in a desync report.

use std::path::Path;

use instep_replay::{Mismatch, RawReport};
use instep_sim::inspect::Difference;
use serde_json::json;

use super::open;
use crate::console::Output;
use crate::error::{InFile, Status};
use crate::live::news;
use crate::{Error, RawTitle, Result};

/// How many differences the text lists. JSON has them all.
const LISTED: usize = 40;

pub(super) fn report(title: &RawTitle, file: &Path, out: &Output) -> Result<Status> {
    let report = match RawReport::open(&*title.world(), file) {
        Err(instep_replay::Error::NotAReport) => {
            return Err(Error::in_file(
                file,
                "this is a replay; name a second one to compare it with",
            ));
        }
        opened => opened.in_file(file)?,
    };
    let fields = report.differences();
    let text = format!("Desync at {report}\nThe odd values against those kept:{}", list(fields));
    let found = json!({"tick": report.tick, "seats": news::listed(report.seats), "fields": fields,
        "majority": report.majority, "report": file.display().to_string(),
        "message": report.to_string()});
    out.event("desync", found, text);
    Ok(Status::Failed)
}

pub(super) fn replays(title: &RawTitle, left: &Path, right: &Path, out: &Output) -> Result<Status> {
    let (first, second) = (open(left)?, open(right)?);
    let names = format!("{} and {}", left.display(), right.display());
    let parting = first.diff_with(&mut *title.world(), &second, &mut *title.world());
    let parting = parting.map_err(|cause| Error::new(format!("{names}: {cause}")));
    let Some(parting) = parting? else {
        out.event("diff", json!({"same": true}), format_args!("{names} hold the same match."));
        return Ok(Status::Success);
    };
    let what = match parting.what {
        Mismatch::Setup => "setup",
        Mismatch::Start => "start",
        Mismatch::Frame => "frame",
        Mismatch::State => "state",
        Mismatch::Hashes { .. } => "hashes",
        Mismatch::Length => "length",
    };
    out.event(
        "diff",
        json!({"same": false, "tick": parting.tick, "what": what, "fields": parting.differences}),
        format_args!("{names}: {parting}{}", list(&parting.differences)),
    );
    Ok(Status::Failed)
}

fn list(differences: &[Difference]) -> String {
    let mut text: String =
        differences.iter().take(LISTED).map(|one| format!("\n  {one}")).collect();
    if differences.len() > LISTED {
        text += &format!("\n  and {} more, which --json lists", differences.len() - LISTED);
    }
    text
}
