//! The faults of a soaked match: chosen as it goes, each with its own cure.

use std::ops::Range;
use std::time::Duration;

use instep_sim::{Game, Rng, Seats, Tick};

use super::cast::{Cast, draw_profile};
use super::{Count, Counts};
use crate::Peer;
use crate::lab::agenda::Agenda;
use crate::lab::network::between;
use crate::lab::script::Duty;
use crate::lab::{Lab, Node, Violation};
use crate::protocol::{Address, Event, Failure, LeaveReason, Phase, Refusal};

/// Each fault, with how often it is chosen.
const FAULTS: [(Count, u32); 11] = [
    (Count::Crash, 8),
    (Count::Quit, 2),
    (Count::Kick, 1),
    (Count::Split, 6),
    (Count::OneWay, 5),
    (Count::CutPair, 4),
    (Count::Freeze, 5),
    (Count::SlowCpu, 2),
    (Count::LinkChange, 2),
    (Count::PortChange, 1),
    (Count::Pause, 2),
];
/// A storm ends early if no tick has been played for so long.
const STANDSTILL: Duration = Duration::from_secs(12);
/// After the last fault, a join that the faults have spoilt may still fail for so long,
const AFTERMATH: Duration = Duration::from_secs(3);
/// or, if it has found nobody yet, for as long as a peer looks.
const CONNECTING_SECONDS: u32 = 9;

enum Step {
    Strike,
    Start(Node, Count),
    Mend(Vec<(Node, Node)>),
    SpeedUp(Node),
    Unpause,
}

pub(super) struct Storm<'a, G: Game> {
    lab: &'a mut Lab<G>,
    cast: &'a Cast,
    counts: &'a mut Counts,
    rng: Rng,
    steps: Agenda<Step>,
    /// Leaving some faults out of each match lets the others reach deeper.
    faults: Vec<(Count, u32)>,
    /// Whether a crash may destroy the quorum.
    reckless: bool,
    moved_at: Option<Duration>,
    slowed: Vec<Node>,
    tick: Duration,
}

impl<'a, G: Game> Storm<'a, G> {
    pub fn new(
        lab: &'a mut Lab<G>,
        cast: &'a Cast,
        counts: &'a mut Counts,
        mut rng: Rng,
        tick: Duration,
    ) -> Self {
        let faults = FAULTS.into_iter().filter(|_| rng.chance(2, 3)).collect();
        let reckless = rng.chance(1, 25);
        Self {
            lab,
            cast,
            counts,
            rng,
            steps: Agenda::new(),
            faults,
            reckless,
            slowed: Vec::new(),
            moved_at: None,
            tick,
        }
    }

    /// Strikes until the match is half played, or sometimes to its very end, then cures all.
    pub fn rage(mut self, ticks: Tick) -> Result<(), Violation> {
        let until = if self.rng.chance(1, 5) { ticks } else { Tick(ticks.0 / 5 * 3) };
        let first = if self.rng.chance(1, 8) { 0..300 } else { 0..5000 };
        self.after(first, Step::Strike);
        for (node, part) in self.cast.nodes().filter(|(_, part)| part.late) {
            let count = if part.players == 0 { Count::Spectator } else { Count::LateJoin };
            self.after(0..30_000, Step::Start(node, count));
        }
        let mut best = (Tick::ZERO, self.lab.now());
        while best.0 < until && self.lab.now() < best.1 + STANDSTILL && !self.has_ended() {
            let now = self.lab.now();
            let next = self.steps.next().map_or(Duration::MAX, |next| next.saturating_sub(now));
            self.lab.run_for(next.min(Duration::from_millis(250)))?;
            while let Some((_, step)) = self.steps.take_due(self.lab.now()) {
                self.take(step);
            }
            self.retry();
            let tick = self.lab.network.nodes().map(|node| self.lab.tick(node)).max();
            if let Some(tick) = tick.filter(|&tick| tick > best.0) {
                best = (tick, self.lab.now());
            }
        }
        while let Some((_, step)) = self.steps.take_due(Duration::MAX) {
            if !matches!(step, Step::Strike) {
                self.take(step);
            }
        }
        let thawed = self.lab.thawed_at().saturating_sub(self.lab.now());
        self.lab.run_for(thawed + AFTERMATH)?;
        for _ in 0..CONNECTING_SECONDS {
            if self.lab.with_duty(Duty::Finish).any(|it| self.lab.phase(it) == Phase::Connecting) {
                self.lab.run_for(Duration::from_secs(1))?;
            }
        }
        for node in self.lab.with_duty(Duty::Finish).collect::<Vec<_>>() {
            if self.is_stranded(node) {
                self.start(node, Count::Retry);
            }
        }
        self.retry();
        Ok(())
    }

    fn has_ended(&self) -> bool {
        self.lab.endings().next().is_some()
    }

    fn after(&mut self, millis: Range<u64>, step: Step) {
        let wait = self.draw_time(millis);
        self.steps.add(self.lab.now() + wait, step);
    }

    fn draw_time(&mut self, millis: Range<u64>) -> Duration {
        between(
            &mut self.rng,
            Duration::from_millis(millis.start)..Duration::from_millis(millis.end),
        )
    }

    /// Short, close to the limit of silence, or past the life of a link.
    fn draw_outage(&mut self) -> Range<u64> {
        [100..1500, 1700..2700, 2000..5000, 5000..9000][self.rng.below(4) as usize].clone()
    }

    fn take(&mut self, step: Step) {
        match step {
            Step::Strike => {
                let fault = self.rng.weighted(&self.faults, |(_, weight)| *weight).copied();
                if let Some((fault, _)) = fault
                    && self.strike(fault).is_some()
                {
                    self.counts.add(fault, 1);
                }
                // Faults that overlap, or that land on the ballot after a silence, matter most.
                let gaps = [0..300, 1900..2600, 1000..5000, 3000..10_000];
                let gap = gaps[self.rng.below(4) as usize].clone();
                self.after(gap, Step::Strike);
            }
            Step::Start(node, count) => self.start(node, count),
            Step::Mend(pairs) => {
                self.lab.note(format_args!("mended: {pairs:?}"));
                pairs.into_iter().for_each(|(a, b)| self.lab.network.mend(a, b));
            }
            Step::SpeedUp(node) => self.lab.set_tick_cost(node, Duration::ZERO),
            Step::Unpause => _ = self.pause(false),
        }
    }

    /// `None` if the match offers no chance for this fault now.
    fn strike(&mut self, fault: Count) -> Option<()> {
        let running: Vec<_> = self.lab.with_duty(Duty::Finish).collect();
        let node = *self.rng.choose(&running)?;
        let others: Vec<_> = self.lab.network.nodes().filter(|&other| other != node).collect();
        let outage = self.draw_outage();
        match fault {
            Count::Crash | Count::Quit => self.stop(node, fault)?,
            Count::Kick => {
                let by = self.draw_seated().filter(|&by| by != node && self.can_spare(node))?;
                self.lab.kick(by, node).then_some(())?;
            }
            Count::Split => {
                let crowd = self.rng.chance(1, 2);
                let (mut near, far): (Vec<_>, Vec<_>) =
                    others.iter().partition(|_| crowd && self.rng.chance(2, 5));
                near.push(node);
                let pairs =
                    near.iter().flat_map(|&a| far.iter().flat_map(move |&b| [(a, b), (b, a)]));
                self.cut(pairs.collect(), outage)?;
            }
            Count::OneWay => {
                let (outward, one) = (self.rng.chance(1, 2), *self.rng.choose(&others)?);
                let far = if self.rng.chance(1, 2) { vec![one] } else { others };
                let pairs = far.iter().map(|&far| if outward { (node, far) } else { (far, node) });
                self.cut(pairs.collect(), outage)?;
            }
            Count::CutPair => {
                let other = *self.rng.choose(&others)?;
                self.cut(vec![(node, other), (other, node)], 1000..15_000)?;
            }
            Count::Freeze => {
                let time = self.draw_time(outage);
                self.lab.freeze(node, time);
            }
            Count::SlowCpu => {
                self.lab.set_tick_cost(node, self.tick * (5 + self.rng.below(12)) / 10);
                self.slowed.push(node);
                self.after(outage, Step::SpeedUp(node));
            }
            Count::LinkChange => {
                let profile = draw_profile(&mut self.rng);
                self.lab.note(format_args!("the paths of {node} are {profile:?}"));
                self.lab.network.set_all_of(node, &profile);
            }
            Count::PortChange => {
                // Two nodes that both move could never find each other again.
                self.faults.retain(|(other, _)| *other != fault);
                self.lab.note(format_args!("the port of {node} changes"));
                self.lab.network.change_port(node);
                self.moved_at = Some(self.lab.now());
            }
            _ => {
                self.pause(true)?;
                self.after(0..3000, Step::Unpause);
            }
        }
        Some(())
    }

    fn stop(&mut self, node: Node, how: Count) -> Option<()> {
        (self.reckless || self.can_spare(node)).then_some(())?;
        if how == Count::Crash {
            self.lab.crash(node)
        } else {
            self.lab.quit(node)
        }
        if self.rng.chance(4, 5) {
            // A quitter is not cut short, which would be a crash.
            let soonest = if how == Count::Crash { 0 } else { 4000 };
            let latest = soonest + if self.rng.chance(1, 2) { 2500 } else { 8000 };
            self.after(soonest..latest, Step::Start(node, Count::Restart));
        }
        Some(())
    }

    /// Whether every seated peer would still have a quorum without `node`.
    fn can_spare(&self, node: Node) -> bool {
        let mut views = self.lab.seated().filter_map(|seated| self.lab.peer(seated, Peer::players));
        views.all(|view| self.lab.has_quorum(&view, Some(node)))
    }

    fn cut(&mut self, pairs: Vec<(Node, Node)>, millis: Range<u64>) -> Option<()> {
        pairs.first()?;
        self.lab.note(format_args!("cut: {pairs:?}"));
        pairs.iter().for_each(|&(from, to)| self.lab.network.cut_one_way(from, to));
        self.after(millis, Step::Mend(pairs));
        Some(())
    }

    fn pause(&mut self, paused: bool) -> Option<()> {
        let node = self.draw_seated()?;
        self.lab.note(format_args!("{node} asks for pause: {paused}"));
        self.lab.steer(node, |peer| peer.pause(paused))
    }

    fn draw_seated(&mut self) -> Option<Node> {
        self.rng.choose(&self.lab.seated().collect::<Vec<_>>()).copied()
    }

    /// A restart runs the first command again, so its ticket may be of a host that is gone.
    fn start(&mut self, node: Node, count: Count) {
        let old_ticket = count == Count::Restart && node != Node(0) && self.rng.chance(1, 2);
        let via = if old_ticket { Some(Node(0)) } else { self.draw_seated() };
        if let Some(via) = via.filter(|&via| via != node && !self.has_ended()) {
            let mut config = self.cast.parts[node.0].config();
            config.inject_desync = config.inject_desync.filter(|_| count == Count::LateJoin);
            self.lab.join(node, via, config);
            self.counts.add(count, 1);
        }
    }

    /// Whether the match goes on at no address that `node` knows, so that it needs a new ticket.
    /// That excuses no player whom a peer that has moved has seen fall silent, and so must dial.
    fn is_stranded(&self, node: Node) -> bool {
        let lab = &self.lab;
        let known = lab.peer(node, Peer::addresses).unwrap_or_default();
        let finds = |other: Node| {
            let Address { key, routes } = lab.address(other);
            let Some(entry) = known.iter().find(|entry| entry.key == key) else { return false };
            let own = lab.events(node).iter().fold(Seats::NONE, |own, (_, event)| match event {
                Event::Started { seats, .. } => *seats,
                _ => own,
            });
            let dropped_it = lab.events(other).iter().any(|(_, event)| {
                matches!(event, Event::Left { seat, reason: LeaveReason::Silent, .. } if own.contains(*seat))
            });
            entry.routes.contains(&routes[0])
                || dropped_it && lab.events(other).first().map(|it| it.0) < self.moved_at
        };
        let mut playing =
            lab.seated().filter(|&other| lab.phase(other) == Phase::Playing).peekable();
        playing.peek().is_some() && !playing.any(|other| other == node || finds(other))
    }

    /// Does what a player would whom the faults have kept out: tries again.
    fn retry(&mut self) {
        for node in self.lab.with_duty(Duty::Finish).collect::<Vec<_>>() {
            let failure = self.lab.peer(node, |peer| peer.failure().cloned()).flatten();
            let spoilt = match failure {
                Some(Failure::Unreachable(_) | Failure::Refused(Refusal::LobbyClosed)) => true,
                Some(Failure::Refused(Refusal::TooSlow)) => self.slowed.contains(&node),
                _ => false,
            };
            if spoilt {
                self.lab.excuse(node);
                self.start(node, Count::Retry);
            }
        }
    }
}
