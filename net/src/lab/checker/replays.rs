//! Each finisher's replay must verify, and must hold all of the true history that it could get.

use std::time::Duration;

use instep_replay::{Replay, Verdict};

use super::Checker;
use super::audit::Truth;
use crate::Ending;
use crate::lab::Node;
use crate::lab::cluster::Cluster;

/// How long two undisturbed processes need, besides 8 ticks, to pass on the ticks that one lacks.
const FETCH: Duration = Duration::from_secs(6);

pub(super) fn check(
    cluster: &mut Cluster,
    finishers: &[Node],
    truth: &Truth,
) -> Result<Vec<(Node, Replay)>, String> {
    let (mut replays, mut held) = (Vec::new(), Vec::new());
    for &node in finishers {
        if !cluster.checker.record_mut(node).recording_failed {
            let blame = |why| format!("the replay of {node} {why}");
            let replay = take_verified(cluster, node, truth).map_err(blame)?;
            held.push((node, true_frames(&replay, truth).map_err(blame)?));
            replays.push((node, replay));
        }
    }
    for (node, own) in &held {
        for index in (0..own.len()).filter(|&index| !own[index]) {
            let holders = held.iter().filter(|(_, other)| other[index]).map(|(other, _)| *other);
            if let Some(why) = why_owed(&cluster.checker, *node, holders, truth, index) {
                let tick = truth.frames[index].tick;
                return Err(format!("the replay of {node} lacks tick {tick}, {why}"));
            }
        }
    }
    Ok(replays)
}

/// Why `node` should have the true frame at `index`, which `holders` have.
fn why_owed(
    checker: &Checker,
    node: Node,
    mut holders: impl Iterator<Item = Node>,
    truth: &Truth,
    index: usize,
) -> Option<String> {
    let (record, tick, (ended, _)) =
        (checker.record(node)?, truth.frames[index].tick, checker.ending.as_ref()?);
    if record.played.binary_search_by_key(&tick, |(tick, _)| *tick).is_ok() {
        return Some("which it played".into());
    }
    let mut revivals = checker.rosters.decisions.iter().filter_map(|it| it.revived_at);
    if let Some(earlier) =
        record.earlier.as_ref().filter(|it| tick <= it.ticks && checker.fork.is_none())
        && earlier.gaps.iter().all(|gap| !gap.contains(&tick))
        && revivals.all(|revived| tick <= revived)
    {
        return Some("which it had recorded before its restart".into());
    }
    let had_time = |node| {
        let since = checker.record(node).map_or(*ended, |record| record.started_at);
        since.max(checker.drops.disturbed_at) + FETCH + checker.tick * 8 <= *ended
    };
    let holder =
        holders.find(|&holder| had_time(node) && had_time(holder) && checker.plays(holder))?;
    Some(format!("which it could have had from {holder}"))
}

fn broken(error: instep_replay::Error) -> String {
    format!("is broken: {error}")
}

fn take_verified(cluster: &mut Cluster, node: Node, truth: &Truth) -> Result<Replay, String> {
    let record = cluster.checker.record_mut(node);
    let Ending { tick, chain, outcome } = record.ending.clone().ok_or("has no end")?;
    let process = cluster.machines[node.0].process.as_mut();
    let recorder = process.and_then(|it| it.playing.take_recorder()).ok_or("is missing")?;
    // The compact rewrite costs more than the whole match, so only a few replays get it.
    let replay = if record.own_storage || (cluster.seed ^ node.0 as u64) % 128 == 127 {
        recorder.finish(Some(&outcome)).and_then(|saved| saved.open())
    } else {
        recorder.into_replay(Some(&outcome))
    };
    let replay = replay.map_err(broken)?;
    let found = replay.verify_with(&mut *(cluster.factory)()).map_err(broken)?;
    // A drill that no other player was there to notice is rightly found by the replay.
    let unnoticed = truth.is_tampered() && found.recoveries.is_empty();
    // Only a drill can leave the players with a state that the frames do not lead to.
    // A second recovery may have taken that state back again.
    let was_tampered = truth.is_tampered() || cluster.checker.drills && found.recoveries.len() > 1;
    let drilled = was_tampered && found.verdict == Verdict::Partial;
    let sound = found.ok() || drilled && found.unplayed.is_empty();
    if !unnoticed && (!sound || found.hash != chain) || found.ticks != tick {
        return Err(format!("should end at tick {tick} in {chain:.16}, but {found}"));
    }
    Ok(replay)
}

/// Which of the true frames `replay` holds. It may hold no other.
fn true_frames(replay: &Replay, truth: &Truth) -> Result<Vec<bool>, String> {
    let mut held = vec![false; truth.frames.len()];
    for frame in replay.raw_frames() {
        let frame = frame.map_err(broken)?;
        let index = truth.index(frame.tick).filter(|&index| truth.frames[index] == frame);
        held[index
            .ok_or_else(|| format!("has a frame {} that is not the true one", frame.tick))?] = true;
    }
    if replay.info().complete() && held.contains(&false) {
        return Err("claims to be complete, and is not".into());
    }
    Ok(held)
}
