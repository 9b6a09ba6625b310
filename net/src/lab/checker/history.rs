//! Every tick that any process has confirmed, as a tree that parts only where a decision says so.

use std::iter::successors;

use instep_sim::simulation::{Position, RawFrame};
use instep_sim::{Digest, Seats, Tick};

use crate::protocol::{Decision, LeaveReason};

/// Names a [`Moment`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::lab) struct MomentId(usize);

/// One version of one tick.
pub(super) struct Moment {
    pub frame: RawFrame,
    pub chain: Digest,
    /// It is, or follows, a state that a desync drill changed.
    pub tampered: bool,
    seated: Seats,
    /// The epoch of the process that played it first.
    epoch: u64,
    /// That process had gone on alone.
    alone: bool,
    /// `None` for the match's first tick.
    parent: Option<MomentId>,
    children: Vec<MomentId>,
}

/// The process that has played a tick.
#[derive(Default)]
pub(super) struct Source {
    pub last: Option<MomentId>,
    pub epoch: u64,
    /// It runs a desync drill on this tick.
    pub tampered: bool,
    pub alone: bool,
}

#[derive(Default)]
pub(super) struct History {
    moments: Vec<Moment>,
    roots: Vec<MomentId>,
    /// The furthest tick played in the newest epoch.
    tip: Option<((bool, u64, Tick), MomentId)>,
    /// How often two versions of a tick have been played.
    pub partings: u32,
}

impl std::ops::Index<MomentId> for History {
    type Output = Moment;

    fn index(&self, id: MomentId) -> &Moment {
        &self.moments[id.0]
    }
}

impl History {
    pub fn len(&self) -> usize {
        self.moments.len()
    }

    /// The furthest tick played in the newest epoch, or the part of it that later decisions have kept.
    pub fn tip(&self, decisions: &[Decision]) -> Option<MomentId> {
        let ((_, epoch, _), tip) = self.tip?;
        let later = decisions.iter().filter(|decision| decision.epoch >= epoch);
        let branch = || successors(Some(tip), |&id| self[id].parent);
        let is_overrun = |&&(seats, _, last): &&(Seats, LeaveReason, Tick)| {
            let after = branch().map(|id| &self[id]).take_while(|it| it.frame.tick > last);
            after
                .filter(|it| !it.frame.paused)
                .last()
                .is_some_and(|it| !(it.seated & seats).is_empty())
        };
        let ends = later.clone().flat_map(|it| &it.left).filter(is_overrun).map(|it| it.2);
        let kept = later.filter_map(|it| it.revived_at).chain(ends).min().unwrap_or(Tick::MAX);
        branch().find(|&id| self[id].frame.tick <= kept)
    }

    /// The versions of `tick`, newest first.
    fn versions(&self, tick: Tick) -> impl Iterator<Item = MomentId> {
        (0..self.len()).rev().map(MomentId).filter(move |&id| self[id].frame.tick == tick)
    }

    /// Notes that `source` has played `frame` and reached `at`.
    pub fn record(
        &mut self,
        source: &Source,
        frame: RawFrame,
        at: &Position,
        decisions: &[Decision],
    ) -> Result<MomentId, String> {
        let parent = self.parent_of(source.last, &frame, at)?;
        let siblings = parent.map_or(&self.roots, |parent| &self[parent].children);
        let same = |id: &&MomentId| self[**id].chain == at.chain && self[**id].frame == frame;
        let id = match siblings.iter().find(same) {
            Some(&id) => id,
            None => {
                let Source { epoch, tampered, alone, .. } = *source;
                let tampered = tampered || parent.is_some_and(|parent| self[parent].tampered);
                let (chain, seated, children) = (at.chain, at.seated, Vec::new());
                let moment =
                    Moment { frame, chain, tampered, seated, epoch, alone, parent, children };
                siblings.iter().try_for_each(|&it| self.may_part(&moment, &self[it], decisions))?;
                self.partings += u32::from(!siblings.is_empty() && !tampered);
                let id = MomentId(self.len());
                self.moments.push(moment);
                parent.map_or(&mut self.roots, |it| &mut self.moments[it.0].children).push(id);
                id
            }
        };
        let rank = (source.alone, source.epoch, at.tick);
        let is_tip = |(best, tip): ((bool, u64, Tick), MomentId)| {
            // A process that is behind may know a newer epoch, which takes no tick back.
            let mut branch = successors(Some(tip), |&it| self[it].parent);
            let mut is_behind = || {
                best.0 == rank.0
                    && tip != id
                    && branch.find(|&it| self[it].frame.tick <= at.tick) == Some(id)
            };
            best.0 == rank.0 && parent == Some(tip) || rank >= best && !is_behind()
        };
        if self.tip.is_none_or(is_tip) {
            self.tip = Some((rank, id));
        }
        Ok(id)
    }

    /// Where a process stood before `frame`: at `last`, unless it loaded a snapshot.
    fn parent_of(
        &self,
        last: Option<MomentId>,
        frame: &RawFrame,
        at: &Position,
    ) -> Result<Option<MomentId>, String> {
        if self.roots.first().is_none_or(|&root| self[root].frame.tick == at.tick) {
            return Ok(None);
        }
        let before = at.tick - 1;
        let leads_here = |id: &MomentId| {
            let moment = &self[*id];
            // A known child saves hashing the chain again.
            let known = moment.children.iter().any(|&child| self[child].chain == at.chain);
            moment.frame.tick == before
                && (known || moment.chain.chained(at.hash) == at.chain)
                && (moment.seated - frame.left) | frame.joined == at.seated
        };
        let parent = last.into_iter().chain(self.versions(before)).find(leads_here);
        parent.map(Some).ok_or_else(|| format!("tick {} follows a tick nobody played", at.tick))
    }

    /// Two versions of a tick may both be played only after a leave, a revival, a fork or a drill.
    fn may_part(&self, a: &Moment, b: &Moment, decisions: &[Decision]) -> Result<(), String> {
        let tick = a.frame.tick;
        if a.tampered || b.tampered {
            return Ok(());
        } else if a.frame == b.frame {
            return Err(format!("one frame gave two states at tick {tick}"));
        }
        let changes = |frame: &RawFrame| (frame.joined, frame.left, frame.paused);
        let same_players = changes(&a.frame) == changes(&b.frame);
        // A paused frame cannot show a leave, so it shows in the first frame after the pause.
        let mut earlier = successors(a.parent, |&id| self[id].parent).map(|id| &self[id].frame);
        let last_step = earlier.find(|frame| !frame.paused).map_or(Tick::ZERO, |frame| frame.tick);
        let entering = a.frame.joined | b.frame.joined;
        let explains = |decision: &Decision| {
            let left = decision.left.iter().any(|&(seats, _, last)| {
                last < tick && (last >= last_step || !(seats & entering).is_empty())
            });
            let revived = decision.revived_at.is_some_and(|revived| revived < tick);
            left && !same_players || revived && a.epoch.min(b.epoch) <= decision.epoch
        };
        if a.alone || b.alone || decisions.iter().any(explains) {
            return Ok(());
        } else if same_players {
            let seats = a.frame.by_seat().zip(&b.frame.inputs).filter(|((_, a), b)| a != b);
            let seats: Seats = seats.map(|((seat, _), _)| seat).collect();
            return Err(format!("two inputs for seats {seats:?} at tick {tick}"));
        }
        let (a, b) = (changes(&a.frame), changes(&b.frame));
        Err(format!("no decision explains (joined, left, paused) {a:?} and {b:?} at tick {tick}"))
    }

    /// The newest version of `tick` that has this `chain`.
    pub fn find(&self, tick: Tick, chain: Digest) -> Option<MomentId> {
        self.versions(tick).find(|&id| self[id].chain == chain)
    }

    /// The branch that ends in `tip`, oldest first.
    pub fn branch(&self, tip: Option<MomentId>) -> Vec<MomentId> {
        let mut branch: Vec<_> = successors(tip, |&id| self[id].parent).collect();
        branch.reverse();
        branch
    }
}

#[cfg(test)]
mod tests {
    use instep_sim::{Frame, Seat};

    use super::*;

    const FIRST: Tick = Tick(1 << 31);

    /// Two processes play one tick alike, and then the second plays `other` for the next.
    fn part(other: impl Fn(&mut RawFrame), decisions: &[Decision]) -> Result<(), String> {
        let mut history = History::default();
        for process in 0..2 {
            let mut source = Source { epoch: process, ..Source::default() };
            let mut at = Position { seated: Seats::first(2), ..Position::default() };
            for tick in [FIRST, FIRST + 1] {
                let mut frame = Frame::new(tick, vec![vec![1], vec![2]]);
                if process == 1 && tick > FIRST {
                    other(&mut frame);
                }
                at = at.after(&frame, Digest::of(&frame.inputs.concat()));
                source.last = Some(history.record(&source, frame, &at, decisions)?);
            }
        }
        Ok(())
    }

    fn decided(left: Option<Tick>, revived_at: Option<Tick>) -> [Decision; 1] {
        let left = Vec::from_iter(left.map(|last| (Seat(1).into(), LeaveReason::Silent, last)));
        [Decision { epoch: 0, left, revived_at, seated: None }]
    }

    #[test]
    fn the_history_parts_only_at_a_leavers_last_input() {
        let leave = |frame: &mut RawFrame| frame.left = Seat(1).into();
        assert_eq!(part(leave, &decided(Some(FIRST), None)), Ok(()));
        assert!(part(leave, &[]).is_err());
        assert!(part(leave, &decided(Some(FIRST - 1), None)).is_err());
        assert!(part(leave, &decided(Some(FIRST + 1), None)).is_err());
    }

    #[test]
    fn a_tick_has_other_inputs_only_after_a_revival() {
        let change = |frame: &mut RawFrame| frame.inputs[0] = vec![9];
        assert_eq!(part(change, &decided(None, Some(FIRST))), Ok(()));
        assert!(part(change, &decided(None, Some(FIRST + 1))).is_err());
        assert!(
            part(change, &decided(Some(FIRST), None)).is_err_and(|it| it.contains("two inputs"))
        );
    }
}
