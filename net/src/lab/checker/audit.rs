//! The final audit, which holds what every process reported to the true history.

use instep_sim::simulation::{Cue, Pass, RawFrame, Step};
use instep_sim::{Seat, Tick};

use super::history::MomentId;
use super::ledger::{self, Closure};
use super::{Checker, Record, Settled, Verdict, replays};
use crate::Raw;
use crate::lab::Node;
use crate::lab::cluster::Cluster;

/// The branch that leads to the match's end, or else to the last tick of its newest epoch.
pub(super) struct Truth {
    pub branch: Vec<MomentId>,
    pub frames: Vec<RawFrame>,
    /// The game's events of each tick, up to the first that a drill has changed.
    cues: Vec<Vec<Box<dyn Cue>>>,
}

impl Truth {
    fn of(checker: &mut Checker) -> Result<Self, String> {
        let Checker { history, records, ending, world, rosters, .. } = checker;
        let mut tip = history.tip(&rosters.decisions);
        if let Some((_, ending)) = ending.as_ref().filter(|_| history.len() > 0) {
            let finishers = records.iter().filter(|record| record.ending.as_ref() == Some(ending));
            let mut lasts = finishers.filter_map(|record| Some(record.played.last()?.1));
            tip = lasts
                .find(|&id| history[id].chain == ending.chain)
                .or(history.find(ending.tick, ending.chain));
            tip.ok_or_else(|| format!("nobody played the ending at tick {}", ending.tick))?;
        }
        let branch = history.branch(tip);
        let moments = branch.iter().map(|&id| &history[id]);
        let step = |frame: &RawFrame| {
            let mut cues = Vec::new();
            if !frame.paused {
                world.step(frame, &mut Step::new(Pass::New, Some(&mut cues)));
            }
            cues
        };
        let cues =
            moments.clone().take_while(|it| !it.tampered).map(|it| &it.frame).map(step).collect();
        Ok(Self { frames: moments.map(|moment| moment.frame.clone()).collect(), cues, branch })
    }

    /// Where `tick` is in the branch.
    pub fn index(&self, tick: Tick) -> Option<usize> {
        let index = tick.0.checked_sub(self.frames.first()?.tick.0)? as usize;
        (index < self.frames.len()).then_some(index)
    }

    pub fn is_tampered(&self) -> bool {
        self.cues.len() < self.frames.len()
    }
}

pub(super) fn audit(
    cluster: &mut Cluster,
    settled: Settled,
    finishers: Vec<Node>,
) -> Result<Verdict<Raw>, String> {
    let truth = Truth::of(&mut cluster.checker)?;
    let checker = &cluster.checker;
    for record in &checker.records {
        check_reports(checker, record, &truth).map_err(|why| format!("{} {why}", record.node))?;
    }
    let seats = truth.frames.first().map_or(0, |frame| frame.inputs.len() as u8);
    let commands = (0..seats).map(|seat| check_seat(checker, Seat(seat), &truth));
    let commands = commands.sum::<Result<usize, String>>()?;
    let replays = replays::check(cluster, &finishers, &truth)?;
    let Checker { records, history, rosters, ending, .. } = &cluster.checker;
    Ok(Verdict {
        settled,
        ending: ending.clone().map(|(_, ending)| ending),
        standstill: None,
        finishers,
        absent: Vec::new(),
        frames: truth.frames,
        commands,
        handed_back: records.iter().flat_map(|it| &it.ledgers).map(|it| it.handed_back()).sum(),
        presses: records.iter().flat_map(|it| &it.presses).map(|it| it.played).sum(),
        predictions: records.iter().map(|record| record.cues.predicted).sum(),
        void_branches: history.partings,
        revivals: rosters.decisions.iter().filter(|it| it.revived_at.is_some()).count(),
        replays,
    })
}

fn check_reports(checker: &Checker, record: &Record, truth: &Truth) -> Result<(), String> {
    let true_index =
        |&(tick, id): &(Tick, MomentId)| truth.index(tick).filter(|&at| truth.branch[at] == id);
    let ending = checker.ending.as_ref().map(|(_, ending)| ending);
    if ending.is_some() && record.ending.as_ref() == ending && !checker.drills {
        // A snapshot does not say which frames led to it, so twins with one chain are alike.
        let is_void = |&&(tick, id): &&(Tick, MomentId)| {
            let chain = |at: usize| checker.history[truth.branch[at]].chain;
            truth.index(tick).map(chain) != Some(checker.history[id].chain)
        };
        if let Some((tick, _)) = record.played.iter().find(is_void) {
            return Err(format!("played a void tick {tick}, and never took it back"));
        }
    }
    if record.closed {
        record.cues.check_settled()?;
    }
    let true_cues = |played| Some(&truth.cues.get(true_index(played)?)?[..]);
    record.cues.audit(record.played.iter().map(|played| (played.0, true_cues(played))))?;
    if record.seats.is_empty() {
        for ledger in &record.ledgers {
            ledger::audit(&[ledger.claim(closure(checker, record))?], &[])
                .map_err(|why| format!("never had a seat, and {why}"))?;
        }
    }
    Ok(())
}

fn closure(checker: &Checker, record: &Record) -> Closure {
    let mut since =
        checker.rosters.decisions.iter().filter(|decision| decision.epoch >= record.epoch);
    let is_newest = |node| checker.record(node).is_some_and(|it| std::ptr::eq(it, record));
    if checker.fork.is_some_and(|alone| !is_newest(alone)) {
        Closure::Forked
    } else if !record.closed || since.any(|decision| decision.revived_at.is_some()) {
        Closure::Lost
    } else {
        Closure::Closed
    }
}

/// Gives the number of commands that were followed.
fn check_seat(checker: &Checker, seat: Seat, truth: &Truth) -> Result<usize, String> {
    let (mut played, mut empty) = (Vec::new(), false);
    for frame in &truth.frames {
        empty = (empty || frame.left.contains(seat)) && !frame.joined.contains(seat);
        let input = &frame.inputs[seat.index()][..];
        if input != checker.idle && (empty || frame.paused) {
            return Err(format!(
                "seat {seat} has an input at tick {}, empty or paused",
                frame.tick
            ));
        } else if input != checker.idle {
            played.push((frame.tick, input));
        }
    }
    let mut claims = Vec::new();
    for record in checker.seatings.iter().map(|&index| &checker.records[index]) {
        if let Some(local) = record.seats.iter().position(|own| own == seat) {
            // A script may have added a local player in the lobby.
            let claim = record.ledgers.get(local).map(|it| it.claim(closure(checker, record)));
            claims
                .push(claim.transpose().map_err(|why| format!("{} {why}", record.node))?.flatten());
        }
    }
    ledger::audit(&claims, &played).map_err(|why| format!("seat {seat}: {why}"))?;
    Ok(if claims.iter().all(Option::is_some) { played.len() } else { 0 })
}
