//! The checker: holds all that the processes do to what the protocol promises.
//!
//! | Part | Its promise |
//! |---|---|
//! | `history` | One history, which parts only where a decision says so |
//! | `ledger`, `presses`, `cues` | Each command, press and game event once |
//! | `drops` | Nobody loses a seat without a cause |
//! | `progress` | Everybody gets back in and finishes, if any design would allow it |
//! | `audit`, `replays` | At the end, all that was reported and recorded fits the true history |
//! | `evening` | In place of all those: what must hold over several lobbies and matches |

mod audit;
mod cues;
mod drops;
mod evening;
mod history;
mod ledger;
mod presses;
mod progress;
mod record;
mod replays;
mod rosters;
mod verdict;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use instep_sim::simulation::{InputRules, Position, RawFrame, Simulation};
use instep_sim::{Seats, Start, Tick};

pub(super) use self::drops::Condition;
use self::drops::Drops;
pub(super) use self::evening::Evening;
use self::history::{History, Source};
pub(super) use self::progress::{finish, recovery_time, settle, standstill};
pub(super) use self::record::Record;
use self::rosters::Rosters;
pub use self::verdict::{Absence, Settled, Verdict, Violation};
use super::Node;
use super::machine::Observation;
use crate::protocol::{Decision, Key, LeaveReason, Phase};
use crate::{Ending, Event, Hosting, Raw, Speed, Stats};

/// The most that a peer in play may hold, by [`Stats::buffered`], besides states on their way in.
const BACKLOG: usize = 1 << 20;

pub(super) struct Checker {
    /// Stays at the match's first tick until the audit plays the true history on it.
    world: Box<dyn Simulation>,
    rules: Arc<dyn InputRules>,
    idle: Vec<u8>,
    state_bytes: usize,
    /// How long a tick lasts.
    tick: Duration,
    /// Every process that there has been.
    records: Vec<Record>,
    /// The newest one of each node.
    newest: Vec<Option<usize>>,
    /// The records of the processes that have been seated, in that order.
    seatings: Vec<usize>,
    history: History,
    rosters: Rosters,
    drops: Drops,
    /// The first end that anybody reported, and when.
    ending: Option<(Duration, Ending)>,
    /// The node that went on alone.
    fork: Option<Node>,
    drills: bool,
    /// A script changes what a peer sends, so histories may rightly differ.
    pub lies: bool,
    /// A fault that was found between two steps.
    objection: Option<String>,
}

impl Checker {
    pub fn new(world: Box<dyn Simulation>, keys: Vec<Key>) -> Self {
        let rules = world.input_rules();
        Self {
            world,
            idle: rules.idle(),
            rules,
            state_bytes: 0,
            tick: Duration::from_millis(16),
            records: Vec::new(),
            newest: vec![None; keys.len()],
            seatings: Vec::new(),
            history: History::default(),
            drops: Drops::new(keys.len()),
            rosters: Rosters::new(keys),
            ending: None,
            fork: None,
            drills: false,
            lies: false,
            objection: None,
        }
    }

    pub fn open(&mut self, host: Node, hosting: &Hosting<Raw>) -> Result<(), String> {
        let start = Start { seed: hosting.seed, seats: hosting.seats };
        let terms = self.world.start(&hosting.setup, &start).map_err(|why| why.to_string())?;
        if let Some(resume) = &hosting.resume {
            self.world.import(&resume.state).map_err(|why| why.to_string())?;
        }
        let mut state = Vec::new();
        self.world.export(&mut state).map_err(|why| why.to_string())?;
        self.state_bytes = state.len();
        self.tick = terms.tick_rate.duration(1);
        if let Speed::Times(times @ 0.001..=1000.0) = hosting.speed {
            self.tick = self.tick.div_f64(times);
        }
        self.rules = self.world.input_rules();
        self.idle = self.rules.idle();
        self.rosters.first_host = Some(host);
        Ok(())
    }

    pub fn rules(&self) -> Arc<dyn InputRules> {
        self.rules.clone()
    }

    pub fn idle(&self) -> &[u8] {
        &self.idle
    }

    pub fn record(&self, node: Node) -> Option<&Record> {
        Some(&self.records[self.newest[node.0]?])
    }

    /// The record of a node that has had a process.
    pub fn record_mut(&mut self, node: Node) -> &mut Record {
        &mut self.records[self.newest[node.0].expect("the node has had a process")]
    }

    /// Whether `node` has had a process that wants seats.
    pub fn plays(&self, node: Node) -> bool {
        self.record(node).is_some_and(|record| !record.ledgers.is_empty())
    }

    pub fn has_ended(&self) -> bool {
        self.ending.is_some()
    }

    /// The voters of the newest roster that anybody has seen.
    pub fn voters(&self) -> &[(Node, Seats)] {
        self.rosters.newest().map_or(&[], |(_, voters)| voters)
    }

    pub fn start(&mut self, now: Duration, record: Record) {
        let node = record.node;
        self.drills |= record.drill.is_some();
        self.drops.disturb(now);
        self.rosters.restart(node, record.earlier.as_ref().map_or(Tick::ZERO, |it| it.ticks));
        self.newest[node.0] = Some(self.records.len());
        self.records.push(record);
    }

    /// Says whether `node` had a process to kill.
    pub fn kill(&mut self, now: Duration, node: Node) -> bool {
        let lived = self.record(node).is_some_and(|record| !record.killed);
        if lived {
            self.record_mut(node).killed = true;
            self.drops.kill(now, node);
        }
        lived
    }

    pub fn quit(&mut self, now: Duration, node: Node) {
        self.drops.disturb(now);
        self.excuse(node);
    }

    pub fn excuse(&mut self, node: Node) {
        if self.newest[node.0].is_some() {
            self.record_mut(node).excused = true;
        }
    }

    pub fn kick(&mut self, by: Node, victim: Node) {
        self.drops.kick(victim);
        if self.rosters.first_host.is_some_and(|host| host != by) && self.fork.is_none() {
            self.objection = Some(format!("{by} was allowed to kick, though the host never left"));
        }
    }

    pub fn fork(&mut self, node: Node) {
        self.fork = Some(node);
        (0..self.newest.len()).map(Node).filter(|&it| it != node).for_each(|it| self.excuse(it));
    }

    /// A script drops or forges messages, which can cost anybody a seat.
    pub fn allow_forgery(&mut self) {
        self.drops.forgery = true;
    }

    /// Notes what is wrong with `node` during `span`, which is about to pass.
    pub fn sample(&mut self, span: Range<Duration>, node: Node, condition: &Condition) {
        if let Some(index) = self.newest[node.0] {
            self.drops.sample(span, &self.records[index], condition, self.tick);
        }
    }

    pub fn pass(&mut self, span: Range<Duration>) {
        self.drops.pass(span, self.history.len(), self.tick);
    }

    pub fn check_stats(
        &mut self,
        node: Node,
        stats: &Stats,
        epoch: Option<u64>,
    ) -> Result<(), String> {
        if self.record_mut(node).phase != Phase::Playing {
            return Ok(());
        }
        self.rosters.hold(node, epoch, stats.agreed);
        if stats.buffered > BACKLOG + 8 * self.state_bytes {
            return Err(format!("{node} holds {} items", stats.buffered));
        }
        self.objection.take().map_or(Ok(()), Err)
    }

    /// Gives an event back once it has been checked.
    pub fn observe(
        &mut self,
        now: Duration,
        node: Node,
        observation: Observation,
    ) -> Result<Option<Event<Raw>>, String> {
        let (checked, event) = match observation {
            Observation::Tick { frame, at, epoch } => (self.tick(node, frame, &at, epoch), None),
            Observation::Event(event) => (self.event(now, node, &event), Some(event)),
            Observation::Roster { epoch, voters, decisions } => {
                let checked = decisions.into_iter().try_for_each(|it| self.decision(it));
                self.rosters.add(epoch, &voters);
                self.record_mut(node).epoch = epoch;
                (checked, None)
            }
            Observation::Lobby(..) | Observation::Began { .. } => (Ok(()), None),
            Observation::Seated(seats) => {
                self.record_mut(node).seats = seats;
                self.seatings.retain(|&other| Some(other) != self.newest[node.0]);
                self.seatings.extend(self.newest[node.0]);
                (Ok(()), None)
            }
        };
        if self.lies { Ok(event) } else { checked.map(|()| event) }
    }

    fn tick(
        &mut self,
        node: Node,
        frame: RawFrame,
        at: &Position,
        epoch: u64,
    ) -> Result<(), String> {
        let record = &mut self.records[self.newest[node.0].expect("it has a process")];
        let slack = (presses::SLACK.as_nanos() / self.tick.as_nanos().max(1)) as u32;
        record.presses.iter_mut().try_for_each(|it| it.frame(&frame, &self.idle, slack))?;
        let source = Source {
            last: record.played.last().map(|(_, id)| *id),
            epoch,
            tampered: record.drill == Some(at.tick),
            alone: self.fork == Some(node),
        };
        let id = self.history.record(&source, frame, at, &self.rosters.decisions);
        record.play(at.tick, id.map_err(|why| format!("disagrees: {why}"))?);
        Ok(())
    }

    fn event(&mut self, now: Duration, node: Node, event: &Event<Raw>) -> Result<(), String> {
        match event {
            Event::Desync { .. } if !self.drills => {
                return Err(format!("raised a false alarm: {event:?}"));
            }
            Event::Finished(ending) if self.fork.is_none_or(|alone| alone == node) => {
                let (_, first) = self.ending.get_or_insert((now, ending.clone()));
                if first != ending {
                    return Err(format!("ended with {ending:?}, and another with {first:?}"));
                }
            }
            _ => {}
        }
        let (idle, index) = (&self.idle, self.newest[node.0].expect("it has a process"));
        self.records[index].event(now, event, idle)
    }

    fn decision(&mut self, decision: Decision) -> Result<(), String> {
        // The two sides of a fork number their epochs alike.
        if self.fork.is_none() && self.rosters.is_new(&decision)? {
            for &(seats, reason, _) in &decision.left {
                let mut suspects = self.rosters.holders(seats);
                suspects.retain(|&node| self.plays(node));
                let revival = decision.revived_at.is_some();
                // A newcomer that has lost the thread asks for this itself, and has no seat to lose.
                let has_resigned =
                    reason == LeaveReason::Restarted && self.rosters.voter_in(seats).is_none();
                let has_cause =
                    |&node: &Node| self.drops.has_cause(node, reason, revival, self.drills);
                if !has_resigned && !suspects.iter().any(has_cause) {
                    return Err(format!("dropped seats {seats:?} as {reason:?}, without a cause"));
                }
            }
            self.rosters.decide(decision)?;
        }
        Ok(())
    }
}
