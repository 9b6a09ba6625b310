//! The faults of a soaked match: chosen as it goes, each with its own cure.

use std::ops::Range;
use std::time::Duration;

use instep_sim::Rng;

use super::scenario::{Scenario, draw_profile};
use super::{Count, Counts};
use crate::lab::agenda::Agenda;
use crate::lab::cluster::Cluster;
use crate::lab::network::between;
use crate::lab::{Node, Violation};
use crate::protocol::{Peer, Phase};

/// Each fault, with how often it is chosen.
const FAULTS: [(Count, u32); 13] = [
    (Count::Crash, 8),
    (Count::Quit, 2),
    (Count::Kick, 1),
    (Count::Split, 6),
    (Count::OneWay, 5),
    (Count::CutPair, 4),
    (Count::Freeze, 5),
    (Count::Hitch, 3),
    (Count::DiskStall, 2),
    (Count::SlowCpu, 2),
    (Count::LinkChange, 2),
    (Count::PortChange, 2),
    (Count::Pause, 3),
];
const LOOK_PERIOD: Duration = Duration::from_millis(250);
const QUITTING: Duration = Duration::from_secs(20);

enum Step {
    Strike,
    KillMajority,
    Arrive(Node),
    Restart(Node),
    Mend(Vec<(Node, Node)>),
    SpeedUp(Node),
    Unpause,
}

pub(super) struct Injector<'a> {
    cluster: &'a mut Cluster,
    scenario: &'a Scenario,
    counts: &'a mut Counts,
    rng: Rng,
    steps: Agenda<Step>,
    /// Leaving some faults out of each match lets the others reach deeper.
    faults: Vec<(Count, u32)>,
}

impl<'a> Injector<'a> {
    pub fn new(
        cluster: &'a mut Cluster,
        scenario: &'a Scenario,
        counts: &'a mut Counts,
        mut rng: Rng,
    ) -> Self {
        let faults = FAULTS.into_iter().filter(|_| rng.chance(2, 3)).collect();
        Self { cluster, scenario, counts, rng, steps: Agenda::new(), faults }
    }

    /// Strikes for as long as the scenario says, then cures all.
    /// Several times a second it lets the `players` do as they like.
    pub fn run(mut self, players: &mut dyn FnMut(&mut Cluster)) -> Result<(), Violation> {
        let (last_tick, longest) = self.scenario.faults_until;
        let (until, span) = (self.cluster.now() + longest, longest.as_millis() as u64 / 2);
        let first = if self.rng.chance(1, 6) { 0..300 } else { 0..3000 };
        self.after(first, Step::Strike);
        if self.rng.chance(3, 10) {
            self.after(0..span * 3 / 4, Step::KillMajority);
        }
        for (node, _) in self.scenario.nodes().filter(|(_, role)| role.late) {
            self.after(0..span, Step::Arrive(node));
        }
        while self.cluster.now() < until
            && !self.cluster.checker.has_ended()
            && self.cluster.network.nodes().all(|node| self.cluster.tick(node) < last_tick)
        {
            let now = self.cluster.now();
            let next = self.steps.next().map_or(Duration::MAX, |next| next.saturating_sub(now));
            self.cluster.run_for(next.min(LOOK_PERIOD))?;
            players(self.cluster);
            while let Some((_, step)) = self.steps.take_due(self.cluster.now()) {
                if let Err(step) = self.take(step) {
                    self.after(250..500, step);
                }
            }
        }
        self.cure()
    }

    fn cure(mut self) -> Result<(), Violation> {
        let mut quitters = Vec::new();
        while let Some((_, step)) = self.steps.take_due(Duration::MAX) {
            if !matches!(step, Step::Strike | Step::KillMajority)
                && let Err(Step::Restart(node)) = self.take(step)
            {
                quitters.push(node);
            }
        }
        // In an evening, a process that an earlier step has started again runs on.
        let has_quit =
            |node: &Node| self.cluster.checker.record(*node).is_some_and(|it| it.excused);
        quitters.retain(|node| self.cluster.evening.is_none() || has_quit(node));
        for node in quitters {
            if !self.cluster.wait(QUITTING, LOOK_PERIOD, |cluster| has_exited(cluster, node))? {
                return Err(self.cluster.violation(format!("{node} has quit, and does not close")));
            }
            self.restart(node);
        }
        Ok(())
    }

    fn after(&mut self, millis: Range<u64>, step: Step) {
        let wait = self.draw_time(millis);
        self.steps.add(self.cluster.now() + wait, step);
    }

    fn draw_time(&mut self, millis: Range<u64>) -> Duration {
        between(
            &mut self.rng,
            Duration::from_millis(millis.start)..Duration::from_millis(millis.end),
        )
    }

    /// Short, close to the limit of silence, or past the life of a link.
    fn draw_outage(&mut self) -> Range<u64> {
        [100..1500, 1700..2700, 2000..5000, 5000..7000][self.rng.below(4) as usize].clone()
    }

    /// Gives back a step that cannot be taken yet.
    fn take(&mut self, step: Step) -> Result<(), Step> {
        match step {
            Step::Strike => {
                let fault = self.rng.weighted(&self.faults, |(_, weight)| *weight).copied();
                if let Some((fault, _)) = fault
                    && self.strike(fault).is_some()
                {
                    self.counts.add(fault, 1);
                }
                // Faults that overlap, or that land on the ballot after a silence, matter most.
                let gaps = [0..300, 1900..2600, 300..2500, 2000..6000];
                let gap = gaps[self.rng.below(4) as usize].clone();
                self.after(gap, Step::Strike);
            }
            Step::KillMajority => self.kill_majority().ok_or(step)?,
            Step::Arrive(node) => {
                let has_ticket =
                    |cluster: &Cluster, via| cluster.peer(via, Peer::can_invite) == Some(true);
                let via =
                    self.draw_seated().filter(|&via| has_ticket(self.cluster, via)).ok_or(step)?;
                let role = &self.scenario.roles[node.0];
                self.cluster.join(node, self.cluster.ticket_from(via), role.config());
                self.counts
                    .add(if role.players == 0 { Count::Spectator } else { Count::LateJoin }, 1);
            }
            // A quitter is not cut short, which would be a crash.
            Step::Restart(node) if !has_exited(self.cluster, node) => return Err(step),
            Step::Restart(node) => self.restart(node),
            Step::Mend(pairs) => self.mend(&pairs),
            Step::SpeedUp(node) => self.cluster.set_tick_cost(node, Duration::ZERO),
            Step::Unpause => self.pause(false).ok_or(step)?,
        }
        Ok(())
    }

    /// The running processes that have not been told to quit.
    fn targets(&self) -> Vec<Node> {
        let stays = |&node: &Node| self.cluster.checker.record(node).is_some_and(|it| !it.excused);
        self.cluster.running().filter(stays).collect()
    }

    /// `None` if the match offers no chance for this fault now.
    fn strike(&mut self, fault: Count) -> Option<()> {
        let targets = self.targets();
        let (node, outage, now) =
            (*self.rng.choose(&targets)?, self.draw_outage(), self.cluster.now());
        let (time, short) = (self.draw_time(outage.clone()), self.draw_time(200..3000));
        let machine = &self.cluster.machines[node.0];
        // A hitch right after another, or on a slow machine, would be a longer one.
        let keeps_up = machine.tick_cost.is_zero()
            && (machine.hitch_until.is_zero()
                || now > machine.hitch_until + Duration::from_secs(2));
        match fault {
            Count::Crash | Count::Quit => {
                if fault == Count::Crash {
                    self.cluster.crash(node)
                } else {
                    self.cluster.quit(node)
                }
                if self.rng.chance(11, 12) || self.cluster.evening.is_some() {
                    self.restart_later(node);
                }
            }
            Count::Kick => {
                let is_host = |&it: &Node| self.cluster.peer(it, Peer::is_host) == Some(true);
                let host = targets.iter().copied().find(is_host);
                // Now and then anybody tries, which must be refused.
                let by = if self.rng.chance(1, 4) { self.draw_seated() } else { host };
                self.cluster.kick(by.filter(|&by| by != node)?, node).then_some(())?;
            }
            Count::Split | Count::OneWay | Count::CutPair => self.cut(fault, node, outage)?,
            Count::Freeze => self.cluster.freeze(node, time),
            Count::Hitch => keeps_up.then(|| self.cluster.hitch(node, short))?,
            Count::DiskStall => self.cluster.stall_disk(node, short),
            Count::SlowCpu => {
                let cost = self.scenario.tick * (5 + self.rng.below(12)) / 10;
                keeps_up.then(|| self.cluster.set_tick_cost(node, cost))?;
                self.after(outage, Step::SpeedUp(node));
            }
            Count::LinkChange => {
                let profile = draw_profile(&mut self.rng);
                self.cluster.note(format_args!("the paths of {node} are {profile:?}"));
                self.cluster.network.set_all_of(node, &profile);
            }
            Count::PortChange => {
                self.cluster.note(format_args!("the port of {node} changes"));
                self.cluster.network.change_port(node);
            }
            _ => {
                self.pause(true)?;
                self.after(0..3000, Step::Unpause);
            }
        }
        Some(())
    }

    /// Kills the holders of more than half of the voting seats, or everybody.
    fn kill_majority(&mut self) -> Option<()> {
        let mut victims = self.targets();
        let seated = |&node: &Node| Some((node, self.cluster.peer(node, Peer::seats)?));
        let voters = match self.cluster.evening {
            Some(_) => victims.iter().filter_map(seated).collect(),
            None => self.cluster.checker.voters().to_vec(),
        };
        let seats = |nodes: &[Node]| -> u8 {
            voters.iter().filter(|(it, _)| nodes.contains(it)).map(|(_, seats)| seats.len()).sum()
        };
        let all: u8 = voters.iter().map(|(_, seats)| seats.len()).sum();
        self.rng.shuffle(&mut victims);
        let fewest = (1..=victims.len()).find(|&count| seats(&victims[..count]) * 2 > all)?;
        if self.rng.chance(1, 2) {
            victims.truncate(fewest);
        }
        let some_stay_dead = self.rng.chance(1, 16) && self.cluster.evening.is_none();
        for node in victims {
            self.cluster.crash(node);
            self.counts.add(Count::Crash, 1);
            if !some_stay_dead || self.rng.chance(1, 2) {
                self.restart_later(node);
            }
        }
        self.counts.add(Count::MajorityKilled, 1);
        Some(())
    }

    fn restart_later(&mut self, node: Node) {
        let latest = if self.rng.chance(2, 3) { 2500 } else { 7000 };
        self.after(0..latest, Step::Restart(node));
    }

    /// Runs the node's first command again, so its ticket may be of a host that is gone.
    fn restart(&mut self, node: Node) {
        let Some(ticket) = self.cluster.users[node.0].ticket.clone() else { return };
        // A drill is a fault of one process, and no part of its command.
        let config = crate::Config { inject_desync: None, ..self.scenario.roles[node.0].config() };
        self.cluster.join(node, ticket, config);
        self.counts.add(Count::Restart, 1);
    }

    fn cut(&mut self, fault: Count, node: Node, outage: Range<u64>) -> Option<()> {
        let others: Vec<_> = self.cluster.network.nodes().filter(|&other| other != node).collect();
        let (one, coin) = (*self.rng.choose(&others)?, self.rng.chance(1, 2));
        let (pairs, millis): (Vec<_>, _) = match fault {
            Count::Split => {
                let (mut near, far): (Vec<_>, Vec<_>) =
                    others.iter().partition(|_| coin && self.rng.chance(2, 5));
                near.push(node);
                let pairs =
                    near.iter().flat_map(|&a| far.iter().flat_map(move |&b| [(a, b), (b, a)]));
                (pairs.collect(), outage)
            }
            Count::OneWay => {
                let far = if self.rng.chance(1, 2) { vec![one] } else { others };
                (
                    far.iter().map(|&far| if coin { (node, far) } else { (far, node) }).collect(),
                    outage,
                )
            }
            _ => (vec![(node, one), (one, node)], 1000..10_000),
        };
        pairs.first()?;
        self.cluster.note(format_args!("cut: {pairs:?}"));
        pairs.iter().for_each(|&(from, to)| self.cluster.network.cut_one_way(from, to));
        self.cluster.cuts.extend(&pairs);
        self.after(millis, Step::Mend(pairs));
        Some(())
    }

    fn mend(&mut self, pairs: &[(Node, Node)]) {
        self.cluster.note(format_args!("mended: {pairs:?}"));
        for &(a, b) in pairs {
            self.cluster.network.mend(a, b);
            self.cluster.cuts.retain(|&cut| cut != (a, b) && cut != (b, a));
        }
    }

    fn pause(&mut self, paused: bool) -> Option<()> {
        let node = self.draw_seated()?;
        self.cluster.note(format_args!("{node} asks for pause: {paused}"));
        self.cluster.steer(node, |peer| peer.pause(paused))
    }

    fn draw_seated(&mut self) -> Option<Node> {
        let mut seated = self.targets();
        seated.retain(|&node| matches!(self.cluster.phase(node), Phase::Playing | Phase::NoQuorum));
        self.rng.choose(&seated).copied()
    }
}

fn has_exited(cluster: &Cluster, node: Node) -> bool {
    cluster.process(node).is_none_or(|process| process.playing.is_closed())
}
