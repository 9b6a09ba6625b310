//! Checks that nobody loses a seat without a cause.

use std::net::SocketAddr;
use std::ops::Range;
use std::time::Duration;

use super::Record;
use crate::lab::Node;
use crate::protocol::{LeaveReason, Phase};

/// A cause counts until the match has played for so long, and four ticks, after its end.
/// Time in which the match stands still does not count, since a ballot may be waiting for a quorum.
const SHORTLY: Duration = Duration::from_secs(3);
/// Two outages with less between them are one.
const GAP: Duration = Duration::from_millis(500);
/// A link whose port has changed is dead after this time.
const LINK_TIMEOUT: Duration = Duration::from_secs(5);
const LONG_STALL: Duration = Duration::from_secs(4);

/// What is wrong with a machine.
pub(in crate::lab) struct Condition {
    pub address: SocketAddr,
    /// It is frozen, or a path between it and a player is cut or overrun.
    pub unreachable: bool,
    pub hitching: bool,
    pub disk_stalled: bool,
    pub tick_cost: Duration,
}

/// For each kind of cause, the time played until which it counts.
#[derive(Clone, Default)]
struct Causes {
    silent: Option<Duration>,
    stalled: Option<Duration>,
    slow: Option<Duration>,
    restarted: Option<Duration>,
    quit: Option<Duration>,
    kicked: bool,
    /// A process was killed here, and none has been seated since.
    killed: bool,
    outage: Range<Duration>,
    hitch: Range<Duration>,
    address: Option<SocketAddr>,
}

pub(super) struct Drops {
    nodes: Vec<Causes>,
    /// For how long the match has been moving.
    played: Duration,
    /// When the history last grew, and to what size.
    moved: (Duration, usize),
    /// Until when the change of a player's port can keep any two players apart.
    port_change: Duration,
    /// When anything last started, died or was at fault.
    pub disturbed_at: Duration,
    pub forgery: bool,
}

/// Adds `span` to a spell or begins a new one, and gives its length.
fn extend(spell: &mut Range<Duration>, span: &Range<Duration>) -> Duration {
    let start = if span.start > spell.end + GAP { span.start } else { spell.start };
    *spell = start..span.end;
    span.end - start
}

impl Drops {
    pub fn new(nodes: usize) -> Self {
        Self {
            nodes: vec![Causes::default(); nodes],
            played: Duration::ZERO,
            moved: (Duration::ZERO, 0),
            port_change: Duration::ZERO,
            disturbed_at: Duration::ZERO,
            forgery: false,
        }
    }

    pub fn disturb(&mut self, now: Duration) {
        self.disturbed_at = now;
    }

    pub fn kill(&mut self, now: Duration, node: Node) {
        self.nodes[node.0].killed = true;
        self.disturb(now);
    }

    pub fn kick(&mut self, victim: Node) {
        self.nodes[victim.0].kicked = true;
    }

    pub fn sample(
        &mut self,
        span: Range<Duration>,
        record: &Record,
        condition: &Condition,
        tick: Duration,
    ) {
        let (causes, until) =
            (&mut self.nodes[record.node.0], Some(self.played + SHORTLY + tick * 4));
        let &Condition { address, unreachable, hitching, disk_stalled, tick_cost } = condition;
        let moved = causes.address.replace(address).is_some_and(|old| old != address);
        if moved && !record.ledgers.is_empty() {
            self.port_change = span.start + LINK_TIMEOUT;
        }
        let slow = hitching || tick_cost * 2 >= tick;
        if moved || unreachable || slow || disk_stalled || self.forgery {
            self.disturbed_at = span.end;
        }
        let closing = matches!(record.phase, Phase::Closing | Phase::Closed) || record.excused;
        // Loss and a long trip add to an outage, so half of the limit is enough.
        let away = unreachable && extend(&mut causes.outage, &span) >= record.silence / 2;
        if causes.killed || closing || away || span.start < self.port_change {
            causes.silent = until;
        }
        if tick_cost > LONG_STALL || hitching && extend(&mut causes.hitch, &span) > LONG_STALL {
            causes.stalled = until;
        }
        if slow || unreachable {
            causes.slow = until;
        }
        if causes.killed || record.phase == Phase::Reconnecting {
            causes.restarted = until;
        }
        if closing {
            causes.quit = until;
        }
        causes.killed &= record.killed || record.phase != Phase::Playing;
    }

    /// Lets `span` pass, after which the history holds so many `moments`.
    pub fn pass(&mut self, span: Range<Duration>, moments: usize, tick: Duration) {
        if moments != self.moved.1 {
            self.moved = (span.end, moments);
        }
        if span.end <= self.moved.0 + tick {
            self.played += span.end - span.start;
        }
    }

    pub fn has_cause(&self, node: Node, reason: LeaveReason, revival: bool, drills: bool) -> bool {
        let causes = &self.nodes[node.0];
        let recent = |until: Option<Duration>| until.is_some_and(|until| self.played <= until);
        match reason {
            LeaveReason::Kicked => causes.kicked,
            _ if self.forgery => true,
            LeaveReason::Quit => recent(causes.quit),
            LeaveReason::Silent => recent(causes.silent),
            LeaveReason::Stalled => recent(causes.silent) || recent(causes.stalled),
            LeaveReason::Restarted => recent(causes.restarted) || revival,
            LeaveReason::TooSlow => recent(causes.silent) || recent(causes.slow),
            LeaveReason::Diverged => drills,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lab::game_loop::Controls;
    use crate::playing::Earlier;

    /// Whether a drop has a cause after a fault of `fault_ms`, and then `calm_ms` of play.
    fn justified(reason: LeaveReason, cut: bool, fault_ms: u64, calm_ms: u64) -> bool {
        let (node, ms, mut drops) = (Node(0), Duration::from_millis, Drops::new(1));
        let mut record = Record::new(
            node,
            &crate::Config::default(),
            &Earlier::default(),
            Controls::Commands,
            true,
        );
        record.set_phase(Phase::Playing, false);
        for at in (0..fault_ms + calm_ms).step_by(50) {
            let (span, fault) = (ms(9000 + at)..ms(9050 + at), at < fault_ms);
            let condition = Condition {
                address: node.address(1),
                unreachable: fault && cut,
                hitching: fault && !cut,
                disk_stalled: false,
                tick_cost: Duration::ZERO,
            };
            drops.sample(span.clone(), &record, &condition, ms(16));
            drops.pass(span, at as usize, ms(16));
        }
        drops.has_cause(node, reason, false, false)
    }

    #[test]
    fn only_a_long_and_recent_fault_is_a_cause() {
        assert!(justified(LeaveReason::Silent, true, 2000, 500));
        assert!(!justified(LeaveReason::Silent, true, 500, 500));
        assert!(!justified(LeaveReason::Silent, true, 2000, 4000));
        assert!(!justified(LeaveReason::Kicked, true, 2000, 500));
        assert!(!justified(LeaveReason::Stalled, false, 3000, 500));
        assert!(justified(LeaveReason::Stalled, false, 4500, 500));
    }
}
