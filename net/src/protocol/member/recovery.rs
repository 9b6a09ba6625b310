//! After a desync: finding the first bad tick, comparing the states there, and going on from one.

use std::cmp::Reverse;
use std::time::Duration;

use instep_replay::Report;
use instep_sim::{Game, Seat, Seats, Tick};

use super::Member;
use super::ballot::Promise;
use crate::protocol::context::Context;
use crate::protocol::roster::{Epoch, Roster, Verdict};
use crate::protocol::timeline::Timeline;
use crate::protocol::wire::{Evidence, Message};
use crate::protocol::{DESYNCS, Event, Failure, LeaveReason, Time};

const ASK_EVERY: Duration = Duration::from_millis(100);
/// Evidence can be large, so it goes again by the same route only after this long.
const RESEND_AFTER: Duration = Duration::from_secs(10);

pub struct Recovery<G: Game> {
    pub verdict: Verdict,
    /// The epoch that the verdict closed.
    epoch: Epoch,
    kept: Option<Evidence<G>>,
    odd: Option<Evidence<G>>,
    ask_at: Time,
}

impl<G: Game> Recovery<G> {
    pub fn new(epoch: Epoch, verdict: Verdict) -> Self {
        Self { verdict, epoch, kept: None, odd: None, ask_at: Time::ZERO }
    }

    /// Whose evidence has yet to come.
    pub fn awaited(&self) -> Seats {
        let sides = [(self.verdict.keeper, &self.kept), (self.verdict.witness, &self.odd)];
        sides.iter().filter(|(_, evidence)| evidence.is_none()).map(|(id, _)| *id).collect()
    }
}

/// A piece of the chain at each tick that could still be disputed.
pub fn recent_chain<G: Game>(timeline: &Timeline<G>) -> (Tick, Vec<u32>) {
    let first = timeline.base().tick;
    let chains = (first.0..=timeline.tick().0).map_while(|tick| timeline.chain_at(Tick(tick)));
    (first, chains.map(|chain| chain.piece()).collect())
}

/// Finds the first tick at which the voters' chains differ. The largest group that agrees there
/// keeps its state, and in a tie the one with the lowest seat.
pub fn judge(promises: &[(Seat, Promise)], roster: &Roster) -> Option<Verdict> {
    let chains =
        || promises.iter().filter_map(|(id, promise)| Some((*id, promise.chain.as_ref()?)));
    let pieces_at = |tick: Tick| {
        let held = chains().filter(move |(_, (first, _))| *first <= tick);
        held.filter_map(move |(id, (first, pieces))| {
            Some((id, *pieces.get(tick.since(*first) as usize)?))
        })
    };
    let first_dispute = |(_, (first, pieces)): (Seat, &(Tick, Vec<u32>))| {
        let mut ticks = (first.0..=u32::MAX).map(Tick).zip(pieces);
        ticks
            .find(|&(tick, own)| pieces_at(tick).any(|(_, piece)| piece != *own))
            .map(|(tick, _)| tick)
    };
    let tick = chains().filter_map(first_dispute).min()?;
    let group = |own| {
        pieces_at(tick).filter(|&(_, piece)| piece == own).map(|(id, _)| id).collect::<Seats>()
    };
    let kept = pieces_at(tick)
        .map(|(_, piece)| group(piece))
        .max_by_key(|group| (group.len(), Reverse(group.lowest())))?;
    let odd = pieces_at(tick).map(|(id, _)| id).collect::<Seats>() - kept;
    let (keeper, witness) = kept.lowest().zip(odd.lowest())?;
    let speakers = chains().filter(|(id, _)| [keeper, witness].contains(id));
    Some(Verdict {
        tick,
        until: speakers.map(|(_, (first, pieces))| *first + pieces.len() as u32 - 1).max()?,
        keeper,
        witness,
        odd: odd
            .iter()
            .filter_map(|id| roster.member(id))
            .flat_map(|member| member.seats.iter())
            .collect(),
        majority: kept.len() > odd.len(),
    })
}

impl<G: Game> Member<G> {
    pub(super) fn give_evidence(&mut self, to: Seat, of: Epoch, cx: &mut Context<G>) {
        if let Some((_, evidence)) = self.evidence.as_ref().filter(|(epoch, _)| *epoch == of)
            && let Some(remote) = self.remotes.iter_mut().find(|remote| remote.id == to)
            && remote.evidence_sent_at.is_none_or(|at| cx.now > at + RESEND_AFTER)
        {
            remote.evidence_sent_at = Some(cx.now);
            remote.send(&Message::Evidence(of, evidence.clone()), &mut cx.board);
        }
    }

    pub(super) fn take_evidence(&mut self, from: Seat, of: Epoch, evidence: Evidence<G>) {
        match self.recovery.as_mut().filter(|recovery| recovery.epoch == of) {
            Some(recovery) if from == recovery.verdict.keeper => recovery.kept = Some(evidence),
            Some(recovery) if from == recovery.verdict.witness => recovery.odd = Some(evidence),
            _ => {}
        }
    }

    /// Gathers both sides' states, and goes on from the one that is kept.
    pub(super) fn pursue_recovery(&mut self, timeline: &mut Timeline<G>, cx: &mut Context<G>) {
        let Some(recovery) = &mut self.recovery else { return };
        let (epoch, verdict, awaited) = (recovery.epoch, recovery.verdict, recovery.awaited());
        let has_reached =
            |timeline: &Timeline<G>, tick| timeline.tick() >= tick || timeline.is_over();
        let present: Seats = awaited
            .iter()
            .filter(|&id| self.roster.member(id).is_some_and(|member| member.since <= epoch))
            .collect();
        if awaited.contains(self.id) && has_reached(timeline, verdict.until) {
            let evidence =
                Evidence { rebuilt: timeline.rebuild(verdict.tick), real: timeline.at().clone() };
            self.remotes.iter_mut().for_each(|remote| remote.evidence_sent_at = None);
            self.evidence = Some((epoch, evidence.clone()));
            self.take_evidence(self.id, epoch, evidence);
        } else if !present.is_empty() {
            if cx.now >= recovery.ask_at {
                recovery.ask_at = cx.now + ASK_EVERY;
                let holders = self.remotes.iter().filter(|remote| present.contains(remote.id));
                holders.for_each(|remote| {
                    remote.send::<G>(&Message::WantEvidence(epoch), &mut cx.board)
                });
            }
        } else if recovery.kept.as_ref().is_none_or(|kept| {
            has_reached(timeline, kept.rebuilt.as_ref().unwrap_or(&kept.real).tick)
        }) {
            self.conclude_recovery(timeline, cx);
        }
    }

    /// Reports a desync whose recovery this member will not see through.
    pub fn abandon_recovery(&mut self, cx: &mut Context<G>) {
        if let Some(Recovery { verdict: Verdict { tick, odd, .. }, .. }) = self.recovery.take() {
            cx.events.push(Event::Desync { tick, seats: odd, report: None, saved: None });
        }
    }

    fn conclude_recovery(&mut self, timeline: &mut Timeline<G>, cx: &mut Context<G>) {
        let Some(Recovery { verdict, kept, odd, .. }) = self.recovery.take() else { return };
        let report = kept.clone().zip(odd).map(|(kept, odd)| {
            let rebuilt = kept.rebuilt.zip(odd.rebuilt);
            let reproduced = rebuilt.is_some();
            let (kept, odd) = rebuilt.unwrap_or((kept.real, odd.real));
            let Verdict { tick, odd: seats, majority, .. } = verdict;
            Box::new(Report {
                setup: timeline.terms.setup.clone(),
                tick,
                seats,
                majority,
                reproduced,
                kept,
                odd,
            })
        });
        cx.events.push(Event::Desync {
            tick: verdict.tick,
            seats: verdict.odd,
            report,
            saved: None,
        });
        if self.roster.desyncs >= DESYNCS {
            return cx.fail(Failure::Desyncs(DESYNCS));
        }
        // If the keeper has left too soon, the chains still differ, and the rest vote again.
        let Some(Evidence { rebuilt, real }) = kept else { return };
        let at = rebuilt.unwrap_or(real);
        if at.tick < timeline.agreed() {
            return self.drop_out(LeaveReason::Diverged, None);
        }
        for remote in &mut self.remotes {
            (remote.matched, remote.unchecked, remote.mismatch) =
                (remote.matched.min(at.tick - 1), None, None);
        }
        self.discard_prediction(cx);
        cx.events.push(Event::Recovered(at.tick));
        timeline.recover(at);
    }
}
