//! `replay info`, which needs no game's code.

use std::path::Path;

use instep_replay::{Info, Owner, Save};
use serde_json::{Value, json};

use crate::Result;
use crate::console::Output;
use crate::error::{InFile, Status};

pub(super) fn tell(event: &str, file: &Path, out: &Output) -> Result<Status> {
    if Save::is_at(file) {
        return Ok(tell_save(file, &Save::open(file).in_file(file)?, out));
    }
    let info = super::open(file)?.info();
    out.event(event, fields(file, &info), text(file, &info));
    Ok(Status::Success)
}

fn tell_save(file: &Path, save: &Save, out: &Output) -> Status {
    let (file, game, start, tick) =
        (file.display().to_string(), save.game(), save.start(), save.tick());
    let names = save.owners().iter().map(|owner| match owner {
        Owner::Person(person) => &person.name,
        Owner::Bot => "bot",
        Owner::Nobody => "anyone",
    });
    let (names, versions): (Vec<_>, _) = (names.collect(), save.versions());
    let text = format!(
        "{file}\n  a save of {game}, {versions}, at tick {tick}\n  seats    {}",
        names.join(", ")
    );
    let fields = json!({"file": file, "game": game, "rules_version": versions.rules,
        "state_version": versions.state, "seats": start.seats, "seed": start.seed, "ticks": tick, "owners": names});
    out.event("save_info", fields, text);
    Status::Success
}

pub(super) fn fields(file: &Path, info: &Info) -> Value {
    json!({
        "file": file.display().to_string(),
        "format": info.format,
        "game": info.game,
        "rules_version": info.versions.rules,
        "state_version": info.versions.state,
        "tick_rate": info.tick_rate,
        "seats": info.start.seats,
        "seed": info.start.seed,
        "first_tick": info.first_tick,
        "ticks": info.ticks,
        "complete": info.complete(),
        "gaps": info.gaps,
        "outcome": info.outcome,
        "hash": info.hash.map(|hash| hash.to_string()),
        "tick_hashes": info.tick_hashes,
        "keyframes": info.keyframes,
        "recoveries": info.recoveries,
        "bytes": info.bytes,
    })
}

fn text(file: &Path, info: &Info) -> String {
    let Info { game, versions, tick_rate, start, first_tick, ticks, .. } = info;
    let seconds = tick_rate.duration(ticks.since(*first_tick)).as_secs();
    let clock = format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    let outcome = match (&info.outcome, info.finished) {
        (Some(outcome), _) => outcome,
        (None, true) => "the player left before the end",
        (None, false) => "unfinished: the recording was cut short, or still goes on",
    };
    let hashes = if info.tick_hashes { "a hash every tick" } else { "sparse hashes" };
    let mut rows = vec![
        ("game", format!("{game}, {versions}")),
        ("seats", start.seats.to_string()),
        ("seed", start.seed.to_string()),
        ("ticks", format!("{first_tick} to {ticks}: {clock} at {tick_rate} a second")),
        ("outcome", outcome.to_owned()),
    ];
    rows.extend(info.gaps.iter().map(|gap| ("missing", format!("{}..{}", gap.start, gap.end))));
    rows.extend(info.recoveries.iter().map(|tick| ("desync", format!("recovered at tick {tick}"))));
    rows.extend(info.hash.map(|hash| ("hash", hash.to_string())));
    let Info { bytes, format, keyframes, .. } = info;
    rows.push(("file", format!("{bytes} bytes, format {format}, {hashes}, {keyframes} keyframes")));
    let rows: String = rows.iter().map(|(name, value)| format!("\n  {name:8} {value}")).collect();
    format!("{}{rows}", file.display())
}
