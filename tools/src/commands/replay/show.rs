//! The commands that print what happens in a replay: `dump`, `export` and `watch`.

use std::path::Path;
use std::time::Instant;

use instep_net::Speed;
use instep_sim::inspect::Value;
use instep_sim::simulation::{Part, Position};
use instep_sim::{RawFrame, Seat, Simulation, Tick};
use serde::Serialize;

use super::{info, open};
use crate::console::Output;
use crate::error::{InFile, Status};
use crate::{RawTitle, Result, describe, feed};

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
    /// Each seat with the bytes of its choice.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    choices: Vec<(Seat, Vec<u8>)>,
}

#[derive(Serialize)]
struct SetupLine {
    setup: Value,
}

impl StateLine {
    fn of(world: &mut dyn Simulation, at: &Position) -> Result<Self> {
        let (hash, chain) = (at.hash.to_string(), at.chain.to_string());
        Ok(Self { tick: at.tick, hash, chain, state: describe::state(world)? })
    }
}

impl FrameLine {
    fn of(world: &dyn Simulation, frame: &RawFrame) -> Self {
        let inputs = frame.inputs.iter().map(|input| describe::bytes(world, Part::Input, input));
        Self {
            tick: frame.tick,
            inputs: Value::List(inputs.collect()),
            joined: frame.joined.iter().collect(),
            left: frame.left.iter().collect(),
            paused: frame.paused,
            choices: frame.chosen.iter().map(|(seat, choice)| (*seat, choice.0.clone())).collect(),
        }
    }
}

pub(super) fn dump(
    title: &RawTitle,
    file: &Path,
    tick: Option<Tick>,
    out: &Output,
) -> Result<Status> {
    let world = &mut *title.world();
    let mut player = open(file)?.player_with(world).in_file(file)?;
    player.seek(world, tick.unwrap_or_else(|| player.nearest(Tick::MAX))).in_file(file)?;
    let line = StateLine::of(world, player.position())?;
    if out.is_json() {
        out.json_line("state", line);
    } else {
        out.say(serde_json::to_string_pretty(&line)?);
    }
    Ok(Status::Success)
}

pub(super) fn export(title: &RawTitle, file: &Path, states: bool, out: &Output) -> Result<Status> {
    let (replay, world) = (open(file)?, &mut *title.world());
    let setup = describe::bytes(world, Part::Setup, &replay.raw_setup(world).in_file(file)?);
    out.json_line("info", info::fields(file, &replay.info()));
    out.json_line("setup", SetupLine { setup });
    if states {
        let mut player = replay.player_with(world).in_file(file)?;
        while !out.is_closed() {
            out.json_line("state", StateLine::of(world, player.position())?);
            let Some(frame) = player.step(world, &mut Vec::new()).in_file(file)? else { break };
            out.json_line("frame", FrameLine::of(world, frame));
        }
    } else {
        for frame in replay.frames_with(world).in_file(file)?.take_while(|_| !out.is_closed()) {
            out.json_line("frame", FrameLine::of(world, &frame.in_file(file)?));
        }
    }
    Ok(Status::Success)
}

/// The feed's clock starts now and runs with the match, whatever the `speed` of printing.
pub(super) fn watch(
    title: &RawTitle,
    file: &Path,
    field: u8,
    speed: Speed,
    out: &Output,
) -> Result<Status> {
    let (replay, world) = (open(file)?, &mut *title.world());
    let mut player = replay.player_with(world).in_file(file)?;
    let (first, rate) = (player.tick(), replay.info().tick_rate);
    let (began, began_ms) = (Instant::now(), feed::now_ms());
    let mut watcher = feed::Watcher::new(&title.feed, field, out);
    while !out.is_closed() && player.step(world, &mut Vec::new()).in_file(file)?.is_some() {
        let played = rate.duration(player.tick().since(first));
        if let Speed::Times(times) = speed {
            std::thread::sleep(played.div_f64(times).saturating_sub(began.elapsed()));
        }
        let now_ms = began_ms + played.as_millis() as u64;
        watcher.print(world, *player.position(), now_ms)?;
    }
    Ok(Status::Success)
}
