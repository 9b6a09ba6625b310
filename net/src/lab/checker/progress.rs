//! After the healing, every running process gets back in and finishes, if any design would allow it.

use std::time::Duration;

use instep_sim::{Seats, Tick};

use super::rosters::is_quorum;
use super::{Absence, Settled, Verdict, Violation, audit};
use crate::lab::Node;
use crate::lab::cluster::Cluster;
use crate::protocol::{LeaveReason, Peer, Phase, Refusal};
use crate::{Failure, Raw};

/// A match has recovered, or has lost its quorum, once it has looked that way for so long.
const STEADY: Duration = Duration::from_secs(3);
/// How long a peer may stay after the end, or after it has been told to leave.
const CLOSING: Duration = Duration::from_secs(25);
/// In calm play a peer must be down to so many items within this time, however old the match is.
const CALM_BACKLOG: usize = 1500;
const CALM_TIME: Duration = Duration::from_secs(5);
/// A line is narrow if it has less than this for each other machine, in bits a second.
const NARROW_BITS: u64 = 45_000;
const LOOK_PERIOD: Duration = Duration::from_millis(250);

/// Once nothing is broken, everyone must be back in the match within this time.
/// Players are seated one decision after another, so a crowd takes longer. So does a `narrowest`
/// line that the match's own packets nearly fill, since what a joiner has missed must pass it too.
pub(in crate::lab) fn recovery_time(
    tick: Duration,
    nodes: usize,
    narrowest: Option<u64>,
) -> Duration {
    let is_narrow =
        narrowest.is_some_and(|bits| bits < NARROW_BITS * nodes.saturating_sub(1) as u64);
    let seconds = 12 + 2 * nodes.saturating_sub(5) as u64;
    Duration::from_secs(seconds) * (1 + u32::from(is_narrow)) + tick * 16
}

fn recovery_time_of(cluster: &Cluster) -> Duration {
    let narrowest =
        cluster.network.nodes().filter_map(|it| cluster.network.narrowest(it, it)).min();
    recovery_time(pace(cluster), cluster.machines.len(), narrowest)
}

/// Who could go on with the match, judging only by who runs and which addresses they know.
struct Outlook {
    /// The newest epoch that a running process knows.
    epoch: Option<u64>,
    voters: Vec<(Node, Seats)>,
    /// The voters that can find each other and are a quorum.
    quorum: Result<Vec<Node>, Absence>,
}

impl Outlook {
    fn of(cluster: &Cluster) -> Self {
        let Cluster { checker, machines, .. } = cluster;
        let on_this_side = |node: &Node| checker.fork.is_none_or(|alone| alone == *node);
        let known =
            |node: Node| cluster.peer(node, Peer::epoch)?.max(machines[node.0].disk.epoch());
        let players = cluster.running().filter(|&node| checker.plays(node));
        let epoch = players.filter(on_this_side).filter_map(known).max();
        let voters = match checker.fork.and_then(|alone| cluster.peer(alone, Peer::voters)) {
            Some(own) => checker.rosters.nodes_of(&own),
            None => epoch.map_or(Vec::new(), |epoch| checker.rosters.voters(epoch).to_vec()),
        };
        let votes = |node: &Node| voters.iter().any(|(voter, _)| voter == node);
        let mut rest: Vec<_> = cluster.running().filter(votes).collect();
        let mut quorum =
            Err(if is_quorum(&voters, &rest) { Absence::NoAddress } else { Absence::NoQuorum });
        while let Some(first) = rest.pop() {
            let mut group = vec![first];
            while let Some(next) = rest.iter().position(|&it| can_find(cluster, it, &group)) {
                group.push(rest.swap_remove(next));
            }
            // A founder that was lost before the first roster came does not know that it votes.
            let Some(own) = group.iter().filter_map(|&node| known(node)).max() else { continue };
            // A decision counts for a group once it can be told of it, or can make it again.
            let can_tell = |node| known(node) == epoch && can_find(cluster, node, &group);
            let can_know = Some(own) >= epoch
                || checker.fork.is_some()
                || cluster.running().any(can_tell)
                || is_quorum(checker.rosters.voters(own), &group);
            if is_quorum(&voters, &group) && can_know {
                quorum = Ok(group);
            }
        }
        Self { epoch, voters, quorum }
    }

    /// Why `node` cannot be in the match, apart from the match's end.
    fn absence(&self, cluster: &Cluster, node: Node) -> Option<Absence> {
        match (cluster.peer(node, |peer| peer.failure().cloned())?, &self.quorum) {
            (Some(Failure::Refused(refusal)), _) => rightly_refused(cluster, node, refusal),
            (Some(failure), _) if !ran_out_of_patience(&failure) => None,
            (_, Err(absence)) => Some(*absence),
            (_, Ok(quorum)) if quorum.contains(&node) || can_find(cluster, node, quorum) => None,
            // A link can outlive the address at which it was dialled.
            _ if self.is_inside(cluster, node) => None,
            _ => Some(Absence::NoAddress),
        }
    }

    fn is_inside(&self, cluster: &Cluster, node: Node) -> bool {
        let votes = self.voters.iter().any(|(voter, _)| *voter == node);
        match cluster.phase(node) {
            Phase::Playing => votes && cluster.peer(node, Peer::epoch) == Some(self.epoch),
            phase => phase == Phase::Spectating,
        }
    }
}

/// Why the match cannot go on, if it cannot.
pub(in crate::lab) fn standstill(cluster: &Cluster) -> Option<Absence> {
    Outlook::of(cluster).quorum.err().filter(|_| !cluster.checker.has_ended())
}

fn ran_out_of_patience(failure: &Failure) -> bool {
    matches!(failure, Failure::CutOff(_) | Failure::Unreachable(_))
}

fn rightly_refused(cluster: &Cluster, node: Node, refusal: Refusal) -> Option<Absence> {
    let rosters = &cluster.checker.rosters;
    let given = cluster.users[node.0].ticket.as_ref()?.epoch;
    let since = rosters.decisions.iter().filter(|decision| decision.epoch >= given);
    let kick_since = since.flat_map(|it| &it.left).any(|(_, why, _)| *why == LeaveReason::Kicked);
    let kicked = cluster.checker.drops.has_cause(node, LeaveReason::Kicked, false, false);
    match refusal {
        Refusal::Banned(LeaveReason::Kicked) if kicked => Some(Absence::Kicked),
        Refusal::OldTicket if kick_since && !rosters.has_seat(node) => Some(Absence::OldTicket),
        _ => None,
    }
}

/// Whether `node` knows where one of `group` is, or one of them has a reason and a way to dial it.
fn can_find(cluster: &Cluster, node: Node, group: &[Node]) -> bool {
    let knows = |from: Node, to: Node| {
        let wanted = cluster.address(to);
        let mut known = cluster.peer(from, Peer::addresses).unwrap_or_default();
        known.extend(cluster.users[from.0].ticket.iter().map(|ticket| ticket.address.clone()));
        known.iter().any(|it| it.key == wanted.key && it.routes.contains(&wanted.routes[0]))
    };
    let sought = cluster.checker.rosters.has_seat(node);
    group.iter().any(|&other| knows(node, other) || sought && knows(other, node))
}

/// The nodes whose processes are meant to reach the end.
fn obliged(cluster: &Cluster) -> impl Iterator<Item = Node> {
    let is_obliged =
        |&node: &Node| cluster.checker.record(node).is_some_and(|it| !it.killed && !it.excused);
    cluster.network.nodes().filter(is_obliged)
}

/// Notices when each node last confirmed a tick.
struct Motion(Vec<(Tick, Duration)>);

impl Motion {
    fn new(cluster: &Cluster) -> Self {
        Self(cluster.network.nodes().map(|node| (cluster.tick(node), cluster.now())).collect())
    }

    fn look(&mut self, cluster: &mut Cluster) -> Result<(), Violation> {
        cluster.run_for(LOOK_PERIOD)?;
        for (node, seen) in cluster.network.nodes().zip(&mut self.0) {
            if cluster.tick(node) != seen.0 {
                *seen = (cluster.tick(node), cluster.now());
            }
        }
        Ok(())
    }

    fn last(&self) -> Duration {
        self.0.iter().map(|(_, at)| *at).max().unwrap_or_default()
    }
}

/// The length of a tick, or of the slowest machine's step if that is longer.
fn pace(cluster: &Cluster) -> Duration {
    cluster.machines.iter().map(|it| it.tick_cost).fold(cluster.checker.tick, Duration::max)
}

pub(in crate::lab) fn settle(cluster: &mut Cluster) -> Result<Settled, Violation> {
    cluster.heal()?;
    cluster.note("all has healed");
    let (healed, tick, mut motion) = (cluster.now(), pace(cluster), Motion::new(cluster));
    let (mut steady, mut had_quorum) = (healed, true);
    loop {
        motion.look(cluster)?;
        if cluster.checker.has_ended() {
            return Ok(Settled::Ended);
        }
        let (now, outlook) = (cluster.now(), Outlook::of(cluster));
        let moves = |node: Node| now <= motion.0[node.0].1 + Duration::from_secs(1) + tick * 3;
        let is_back = |node| outlook.is_inside(cluster, node) && moves(node);
        let missing = |&node: &Node| match outlook.quorum {
            // Whoever is left must say that there is no quorum.
            Err(_) if cluster.phase(node) == Phase::Playing => true,
            _ => !is_back(node) && outlook.absence(cluster, node).is_none(),
        };
        let has_quorum = outlook.quorum.is_ok();
        let missing = obliged(cluster).find(missing);
        if std::mem::replace(&mut had_quorum, has_quorum) != has_quorum || missing.is_some() {
            steady = now;
        }
        if let Some(node) = missing.filter(|_| now > healed + recovery_time_of(cluster)) {
            let (time, standing) = (now - healed, standing(cluster, node));
            return Err(cluster.violation(format!(
                "{node} is not back {time:.1?} after the healing: {standing}"
            )));
        } else if now >= steady + STEADY + tick * 4 {
            return Ok(if has_quorum {
                Settled::Playing(steady - healed)
            } else {
                Settled::NoQuorum
            });
        }
    }
}

fn standing(cluster: &Cluster, node: Node) -> String {
    let failure = cluster.peer(node, |peer| peer.failure().cloned()).flatten();
    failure.map_or_else(|| format!("{:?}", cluster.phase(node)), |failure| format!("{failure:?}"))
}

/// Plays a match that has `settled` to its end, closes every process, and audits it all.
pub(in crate::lab) fn finish(
    cluster: &mut Cluster,
    settled: Settled,
) -> Result<Verdict<Raw>, Violation> {
    let absences = run_out(cluster, settled)?;
    let (mut finishers, mut absent) = (Vec::new(), Vec::new());
    let (checker, recovery) = (&cluster.checker, recovery_time_of(cluster));
    for node in cluster.network.nodes() {
        let Some(record) = checker.record(node).filter(|record| !record.killed) else { continue };
        let failure = cluster.peer(node, |peer| peer.failure().cloned()).flatten();
        let too_late = checker
            .ending
            .as_ref()
            .is_some_and(|(at, _)| *at < checker.drops.disturbed_at + recovery)
            && !matches!(settled, Settled::Playing(_))
            && failure.as_ref().is_none_or(ran_out_of_patience);
        if record.ending.is_some()
            && record.ending.as_ref() == checker.ending.as_ref().map(|it| &it.1)
        {
            finishers.push(node);
        } else if !record.excused {
            let absence = absences[node.0].or(too_late.then_some(Absence::MatchEnded));
            let why =
                || cluster.violation(format!("{node} did not finish: {}", standing(cluster, node)));
            absent.push((node, absence.ok_or_else(why)?));
        }
    }
    let standstill = standstill(cluster);
    close_all(cluster)?;
    let verdict =
        audit::audit(cluster, settled, finishers).map_err(|what| cluster.violation(what))?;
    Ok(Verdict { absent, standstill, ..verdict })
}

/// Runs until the match has ended or cannot go on, and gives each node's absence from it.
fn run_out(cluster: &mut Cluster, settled: Settled) -> Result<Vec<Option<Absence>>, Violation> {
    let absences = |cluster: &Cluster| -> Vec<_> {
        let outlook = Outlook::of(cluster);
        cluster.network.nodes().map(|node| outlook.absence(cluster, node)).collect()
    };
    // Who could be found is judged while the match runs, since the end closes those who have it.
    let mut found = if settled == Settled::Ended {
        vec![None; cluster.machines.len()]
    } else {
        absences(cluster)
    };
    let (began, recovery, mut motion) =
        (cluster.now(), recovery_time_of(cluster), Motion::new(cluster));
    let mut backlogged: Vec<_> = obliged(cluster).collect();
    while !cluster.checker.has_ended() {
        let still = cluster.now() - motion.last();
        if (settled == Settled::NoQuorum || still >= recovery) && standstill(cluster).is_some() {
            return Ok(absences(cluster));
        } else if still >= recovery {
            return Err(cluster.violation(format!("no tick was played for {still:?}")));
        }
        backlogged
            .retain(|&node| cluster.peer(node, |peer| peer.stats().buffered) > Some(CALM_BACKLOG));
        if let Some(node) = backlogged.first().filter(|_| cluster.now() > began + CALM_TIME) {
            return Err(cluster.violation(format!("{node} still holds over {CALM_BACKLOG} items")));
        }
        motion.look(cluster)?;
    }
    // One who waits for the match to come back would do so for all its patience.
    let is_busy = |cluster: &Cluster, node| match cluster.phase(node) {
        Phase::Closed => cluster.process(node).is_some_and(|it| !it.playing.is_closed()),
        phase => matches!(phase, Phase::Playing | Phase::Spectating | Phase::Closing),
    };
    let busy = |cluster: &Cluster| obliged(cluster).find(|&node| is_busy(cluster, node));
    cluster.wait(CLOSING + recovery, LOOK_PERIOD, |cluster| busy(cluster).is_none())?;
    if let Some(node) = busy(cluster) {
        return Err(
            cluster.violation(format!("{node} is {} long after the end", standing(cluster, node)))
        );
    }
    for (found, now) in found.iter_mut().zip(absences(cluster)) {
        *found = now.filter(|it| matches!(it, Absence::Kicked | Absence::OldTicket)).or(*found);
    }
    Ok(found)
}

/// Has whoever is left give up, so that it hands back its commands and settles its events.
fn close_all(cluster: &mut Cluster) -> Result<(), Violation> {
    let open = |cluster: &Cluster| -> Vec<_> {
        let is_open =
            |&node: &Node| cluster.process(node).is_some_and(|it| !it.playing.is_closed());
        cluster.network.nodes().filter(is_open).collect()
    };
    open(cluster).into_iter().for_each(|node| cluster.quit(node));
    cluster.wait(CLOSING + pace(cluster) * 16, LOOK_PERIOD, |cluster| open(cluster).is_empty())?;
    match open(cluster).first() {
        Some(node) => {
            Err(cluster.violation(format!("{node} was told to leave, and does not close")))
        }
        None => Ok(()),
    }
}
