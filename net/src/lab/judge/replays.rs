//! Each finisher's replay must verify, and must be the whole true history.

use instep_replay::{Replay, Verdict};
use instep_sim::Game;

use super::{Settled, Truth};
use crate::Peer;

use crate::lab::{Lab, Node};
use crate::protocol::{Ending, Event};

impl<G: Game> Lab<G> {
    pub(super) fn check_replays(
        &mut self,
        finishers: &[Node],
        truth: &Truth<G::Input>,
        settled: Settled,
    ) -> Result<Vec<(Node, Replay)>, String> {
        // The early ticks die with the last process that had them, or with the match's end.
        let from_the_start = |node: &Node| {
            let first = truth.frames.first().map(|frame| frame.tick);
            let mut starts = self.events(*node).iter().filter_map(|(_, event)| match event {
                Event::Started { seats, tick } => Some((!seats.is_empty()).then_some(*tick)),
                _ => None,
            });
            starts.next() == Some(first) && starts.next().is_none()
        };
        let whole = matches!(settled, Settled::Playing(_)) && finishers.iter().any(from_the_start);

        let mut replays = Vec::new();
        for &node in finishers {
            let full_disk = |(_, event): &(_, _)| matches!(event, Event::RecordingFailed(_));
            if self.lives[node.0].own_storage && self.events(node).iter().any(full_disk) {
                continue;
            }

            let replay = self.check_replay(node, truth, whole);
            replays.push((node, replay.map_err(|why| format!("the replay of {node} {why}"))?));
        }
        Ok(replays)
    }

    fn check_replay(
        &mut self,
        node: Node,
        truth: &Truth<G::Input>,
        whole: bool,
    ) -> Result<Replay, String> {
        let broken = |error| format!("is broken: {error}");
        let ending = self.peer(node, |peer| peer.ending().cloned()).flatten();
        let Ending { tick, chain, outcome } = ending.ok_or("has no end: it did not finish")?;
        let recorder = self.steer(node, Peer::take_recorder).flatten().ok_or("is missing")?;
        // The compact rewrite costs more than the whole match, so only a few replays get it.
        let replay = if self.lives[node.0].own_storage || (self.seed ^ node.0 as u64) % 128 == 127 {
            recorder.finish(Some(&outcome)).and_then(|saved| saved.open())
        } else {
            recorder.into_replay(Some(&outcome))
        };
        let replay = replay.map_err(broken)?;
        let found = replay.verify::<G>().map_err(broken)?;
        // A drill that no other player was there to notice is rightly found by the replay.
        let unnoticed = truth.tampered && found.recoveries.is_empty();
        // Only a drill can leave the players with a state that the frames do not lead to.
        let drilled = truth.tampered && found.verdict == Verdict::Partial;
        let sound = found.ok() || drilled && found.unplayed.is_empty();
        if !unnoticed && (!sound || found.hash != chain) || found.ticks != tick {
            return Err(format!("should end at tick {tick} in {chain:.16}, but {found}"));
        }

        if whole && !found.complete {
            return Err(format!("lacks ticks {:?}", replay.info().gaps));
        }
        let (first, mut count) =
            (truth.frames.first().map(|frame| frame.tick).unwrap_or_default(), 0);
        for frame in replay.frames::<G>().map_err(broken)? {
            let frame = frame.map_err(broken)?;
            if truth.frames.get(frame.tick.since(first) as usize) != Some(&frame) {
                return Err(format!("has a frame {} that is not the true one", frame.tick));
            }
            count += 1;
        }
        if found.complete && count != truth.frames.len() {
            return Err(format!("has {count} of the match's {} frames", truth.frames.len()));
        }
        Ok(replay)
    }
}
