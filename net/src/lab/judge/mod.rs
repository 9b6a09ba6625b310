//! The judge: one true history, every command once, bounded queues, and progress after healing.

mod history;
mod ledger;
mod quorum;
mod replays;
mod witness;

use std::fmt;
use std::time::Duration;

use instep_replay::Replay;
use instep_sim::{Frame, Game, Tick};

use self::witness::Truth;
pub(super) use self::witness::Witness;
use super::script::Duty;
use super::{Lab, Node};
use crate::Peer;
use crate::protocol::{Ending, Failure, Phase, Refusal};

/// Once nothing is broken, everyone must be back in the match within this time.
const RECOVERY: Duration = Duration::from_secs(15);
/// A match has recovered when everyone has been in it, and has played on, for so long.
const STEADY: Duration = Duration::from_secs(3);
/// A process that has missed the end gives up after its patience, which is a minute by default.
const CLOSING: Duration = Duration::from_secs(90);
/// The most that a peer in play may hold, by [`Stats::buffered`](crate::protocol::Stats).
const BACKLOG: usize = 1 << 20;
/// In calm play it must be down to this at some time, however old the match is.
const CALM_BACKLOG: usize = 1500;
const LOOK_PERIOD: Duration = Duration::from_millis(250);

/// The protocol has broken a promise.
#[derive(Clone, PartialEq, Eq)]
pub struct Violation {
    /// The seed of the lab.
    pub seed: u64,
    /// Which promise, and how.
    pub what: String,
    /// All that was done to the peers and all that they reported, a line each, then how they stand.
    pub story: Vec<String>,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "seed {}: {}", self.seed, self.what)
    }
}

/// Tells the story too, since this is what a failing test prints.
impl fmt::Debug for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}\n{}", self.story.join("\n"))
    }
}

impl std::error::Error for Violation {}

/// How a match stands once its faults have healed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Settled {
    /// Everyone has been back in it since so long after the healing.
    Playing(Duration),
    /// It ended before that could be seen.
    Ended,
    /// Too many of its players have died, and each survivor says so.
    NoQuorum,
}

/// A match that the judge has passed.
pub struct Verdict<G: Game> {
    /// How it stood after the healing.
    pub settled: Settled,
    /// The end that all finishers agree on. `None` if the match lost its quorum for good.
    pub ending: Option<Ending>,
    /// The nodes that reached that end.
    pub finishers: Vec<Node>,
    /// The true history.
    pub frames: Vec<Frame<G::Input>>,
    /// How many commands were followed from their player into that history.
    pub commands: usize,
    /// How often somebody played on without having heard of a change of players.
    pub void_branches: u32,
    /// The verified replay of each finisher.
    pub replays: Vec<(Node, Replay)>,
}

impl<G: Game> Lab<G> {
    /// Mends every cut and waits until everyone is back in the match. Fails if that takes 15 s,
    /// unless the players that still live are no quorum.
    pub fn settle(&mut self) -> Result<Settled, Violation> {
        self.network.mend_all();
        let thawed = self.thawed_at();
        self.run_for(thawed.saturating_sub(self.now()))?;
        self.note("all has healed");
        let (healed, mut steady) = (self.now(), self.now());
        let mut moved = (healed, self.ticks());
        while self.now() < healed + RECOVERY {
            if self.endings().next().is_some() {
                return Ok(Settled::Ended);
            }
            self.run_for(LOOK_PERIOD)?;
            let ticks = self.ticks();
            if !ticks.is_empty() && ticks.iter().zip(&moved.1).all(|(now, then)| now > then) {
                moved = (self.now(), ticks);
            }
            if !self.all_in_match() || self.now() > moved.0 + STEADY / 3 {
                steady = self.now();
            } else if self.now() >= steady + STEADY {
                return Ok(Settled::Playing(steady - healed));
            }
        }
        self.excuse_standstill(format!("not everyone is back {RECOVERY:?} after the healing"))
    }

    /// [Settles](Self::settle), plays the match to its end, and judges all of it.
    /// The match must have an end: the game's own, or [`Hosting::max_ticks`](crate::protocol::Hosting).
    pub fn finish(&mut self) -> Result<Verdict<G>, Violation> {
        let settled = self.settle()?;
        if let Settled::Playing(_) = settled {
            self.wait_for_short_queues()?;
        }
        self.run_out()?;
        self.pronounce(settled).map_err(|what| self.violation(what))
    }

    fn wait_for_short_queues(&mut self) -> Result<(), Violation> {
        let (began, mut long): (_, Vec<_>) = (self.now(), self.with_duty(Duty::Finish).collect());
        loop {
            let held = |node| self.peer(node, |peer| peer.stats().buffered).unwrap_or(0);
            long.retain(|&node| held(node) > CALM_BACKLOG);
            let Some(&node) = long.first() else { return Ok(()) };
            if self.now() > began + RECOVERY {
                return Err(self.violation(format!("{node} still holds {} items", held(node))));
            }
            self.run_for(LOOK_PERIOD)?;
        }
    }

    /// Runs until every process has closed, or until only those without a quorum are left.
    fn run_out(&mut self) -> Result<(), Violation> {
        let all_ticks = |lab: &Self| lab.network.nodes().map(|node| lab.tick(node)).collect();
        let mut moved: (Duration, Vec<Tick>) = (self.now(), all_ticks(self));
        while self.network.nodes().any(|node| self.phase(node) != Phase::Closed) {
            self.run_for(LOOK_PERIOD)?;
            let ticks: Vec<Tick> = all_ticks(self);
            if ticks.iter().zip(&moved.1).any(|(now, best)| now > best) {
                moved = (self.now(), ticks.iter().zip(&moved.1).map(|(a, b)| *a.max(b)).collect());
            }
            let still = self.now() - moved.0;
            if self.endings().next().is_none() && still >= RECOVERY {
                return self
                    .excuse_standstill(format!("no tick was played for {still:?}"))
                    .map(drop);
            } else if still >= CLOSING {
                return Err(self.violation(format!("a process is open {still:?} after the end")));
            }
        }
        Ok(())
    }

    fn pronounce(&mut self, settled: Settled) -> Result<Verdict<G>, String> {
        let endings: Vec<_> = self.endings().collect();
        if let Some(((a, first), (b, other))) =
            endings.first().zip(endings.iter().find(|(_, ending)| *ending != endings[0].1))
        {
            return Err(format!("{a} ended with {first:?}, and {b} with {other:?}"));
        }
        let finishers: Vec<_> = endings.iter().map(|(node, _)| *node).collect();
        let ending = endings.into_iter().next().map(|(_, ending)| ending);
        for node in self.with_duty(Duty::Finish).filter(|node| !finishers.contains(node)) {
            let failure = self.peer(node, |peer| peer.failure().cloned()).flatten();
            // A match does not wait for those who are away when it ends.
            let missed = matches!(
                failure,
                Some(
                    Failure::CutOff(_)
                        | Failure::Unreachable(_)
                        | Failure::Refused(Refusal::LobbyClosed)
                )
            );
            let excused = match settled {
                Settled::Playing(_) => false,
                Settled::Ended => missed,
                Settled::NoQuorum => ending.is_none(),
            };
            if !excused {
                return Err(format!("{node} did not finish: {failure:?}"));
            }
        }
        let truth = ending.as_ref().map(|ending| self.witness.audit(ending)).transpose()?;
        let truth = truth.unwrap_or_default();
        let replays = self.check_replays(&finishers, &truth, settled)?;
        let Truth { frames, commands, void_branches, .. } = truth;
        Ok(Verdict { settled, ending, finishers, frames, commands, void_branches, replays })
    }

    pub(super) fn with_duty(&self, duty: Duty) -> impl Iterator<Item = Node> {
        self.network.nodes().filter(move |node| self.lives[node.0].duty == duty)
    }

    /// How the match has ended for each process that has seen its end.
    pub(super) fn endings(&self) -> impl Iterator<Item = (Node, Ending)> {
        self.network
            .nodes()
            .filter_map(|node| Some((node, self.peer(node, |peer| peer.ending().cloned())??)))
    }

    /// The ticks of those who must play on: if all are excused, of those who do.
    fn ticks(&self) -> Vec<Tick> {
        let mut nodes: Vec<_> = self.with_duty(Duty::Finish).collect();
        if nodes.is_empty() {
            nodes.extend(self.seated().filter(|&node| self.phase(node) == Phase::Playing));
        }
        nodes.into_iter().map(|node| self.tick(node)).collect()
    }

    fn all_in_match(&self) -> bool {
        let inside = |node| matches!(self.phase(node), Phase::Playing | Phase::Spectating);
        self.with_duty(Duty::Finish).all(inside)
    }

    pub(super) fn check_backlog(&self, node: Node) -> Result<(), String> {
        let held = |peer: &Peer<G>| (peer.phase() == Phase::Playing).then(|| peer.stats().buffered);
        // In a recovery several states are on their way in.
        let state = |peer: &Peer<G>| instep_sim::encoding::encode(peer.state()?).ok();
        let arriving = || self.peer(node, state).flatten().map_or(0, |state| 8 * state.len());
        match self.peer(node, held).flatten() {
            Some(held) if held > BACKLOG && held > BACKLOG + arriving() => {
                Err(format!("{node} holds {held} items"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn violation(&self, what: String) -> Violation {
        let mut story = self.story.clone();
        story.sort_by_key(|(at, _)| *at);
        story.extend(self.network.nodes().filter_map(|node| {
            let standing = self.peer(node, |peer| {
                let players = peer.players().into_iter().map(|it| (it.name, it.seats, it.presence));
                format!(
                    "{} is {:?} at tick {}, waits for {:?}, and knows {:?}",
                    self.lives[node.0].name,
                    peer.phase(),
                    peer.confirmed().map_or(Tick::ZERO, |at| at.tick),
                    peer.stats().waiting_for,
                    players.collect::<Vec<_>>(),
                )
            });
            Some((self.now(), standing?))
        }));
        let story = story.iter().map(|(at, line)| format!("{:8.3} s  {line}", at.as_secs_f64()));
        Violation { seed: self.seed, what, story: story.collect() }
    }
}
