//! The commands that print what happens in a replay: `dump`, `export` and `watch`.

use std::path::Path;
use std::time::Instant;

use instep_net::Speed;
use instep_sim::inspect::{Value, to_value};
use instep_sim::{Checkpoint, Frame, Game, Seat, Tick};
use serde::Serialize;

use super::{info, open};
use crate::console::Output;
use crate::error::{InFile, Status};
use crate::{Result, Title, feed};

// These are structs, since `json!` would sort a state's fields out of their order.
#[derive(Serialize)]
struct StateLine {
    tick: Tick,
    hash: String,
    chain: String,
    state: Value,
}

#[derive(Serialize)]
struct FrameLine {
    tick: Tick,
    inputs: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    joined: Vec<Seat>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    left: Vec<Seat>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    paused: bool,
}

#[derive(Serialize)]
struct SetupLine {
    setup: Value,
}

impl StateLine {
    fn of<G: Game>(at: &Checkpoint<G>) -> Self {
        let (hash, chain) = (at.hash.to_string(), at.chain.to_string());
        Self { tick: at.tick, hash, chain, state: to_value(&at.state) }
    }
}

impl FrameLine {
    fn of<I: Serialize>(frame: &Frame<I>) -> Self {
        Self {
            tick: frame.tick,
            inputs: to_value(&frame.inputs),
            joined: frame.joined.iter().collect(),
            left: frame.left.iter().collect(),
            paused: frame.paused,
        }
    }
}

pub(super) fn dump<G: Game>(file: &Path, tick: Option<Tick>, out: &Output) -> Result<Status> {
    let mut player = open(file)?.player::<G>().in_file(file)?;
    player.seek(tick.unwrap_or_else(|| player.nearest(Tick::MAX))).in_file(file)?;
    let line = StateLine::of(player.checkpoint());
    if out.is_json() {
        out.json_line("state", line);
    } else {
        out.say(serde_json::to_string_pretty(&line)?);
    }
    Ok(Status::Success)
}

pub(super) fn export<G: Game>(file: &Path, states: bool, out: &Output) -> Result<Status> {
    let replay = open(file)?;
    let setup = to_value(&replay.setup::<G>().in_file(file)?);
    out.json_line("info", info::fields(file, &replay.info()));
    out.json_line("setup", SetupLine { setup });
    if states {
        let mut player = replay.player::<G>().in_file(file)?;
        while !out.is_closed() {
            out.json_line("state", StateLine::of(player.checkpoint()));
            let Some(frame) = player.step(&mut Vec::new()).in_file(file)? else { break };
            out.json_line("frame", FrameLine::of(frame));
        }
    } else {
        for frame in replay.frames::<G>().in_file(file)?.take_while(|_| !out.is_closed()) {
            out.json_line("frame", FrameLine::of(&frame.in_file(file)?));
        }
    }
    Ok(Status::Success)
}

/// The feed's clock starts now and runs with the match, whatever the `speed` of printing.
pub(super) fn watch<G: Game>(
    title: &Title<G>,
    file: &Path,
    field: u8,
    speed: Speed,
    out: &Output,
) -> Result<Status> {
    let mut player = open(file)?.player::<G>().in_file(file)?;
    let (first, rate) = (player.tick(), G::tick_rate(player.setup()));
    let (began, began_ms) = (Instant::now(), feed::now_ms());
    let mut watcher = feed::Watcher::of(field);
    while !out.is_closed() && player.step(&mut Vec::new()).in_file(file)?.is_some() {
        let played = rate.duration(player.tick().since(first));
        if let Speed::Times(times) = speed {
            std::thread::sleep(played.div_f64(times).saturating_sub(began.elapsed()));
        }
        let now_ms = began_ms + played.as_millis() as u64;
        title.feed.print(player.setup(), player.checkpoint(), &mut watcher, now_ms, out)?;
    }
    Ok(Status::Success)
}
