//! The last few decisions, for peers that have missed them.

use std::collections::VecDeque;
use std::time::Duration;

use instep_sim::Tick;

use super::{Change, Epoch, Roster};
use crate::protocol::connections::{Connections, Path};
use crate::protocol::wire::{Batch, Message};
use crate::protocol::{Decision, Time};

const KEPT: usize = 32;
/// Nobody is reminded of a decision sooner than this, since the leader's word is on its way.
const LEADERS_WORD: Duration = Duration::from_millis(125);
/// A peer is told the same again only after this long.
const REPEAT: Duration = Duration::from_millis(1600);

#[derive(Default)]
pub struct History {
    /// The first roster, while all decisions since are kept: a founder can start from no other.
    founding: Option<Roster>,
    /// Each change with the epoch that it closed, oldest first.
    changes: VecDeque<(Epoch, Change)>,
    summaries: VecDeque<Decision>,
    decided_at: Time,
    /// Who has been brought up to which epoch, and since when.
    told: Vec<(Path, Epoch, Time)>,
}

impl History {
    /// Begins again at `roster`, to which `changes` have led.
    pub fn restart(&mut self, roster: &Roster, changes: Vec<(Epoch, Change)>) {
        self.founding = (roster.epoch == Epoch(0)).then(|| roster.clone());
        self.changes = changes.into();
        self.told.clear();
    }

    /// `change` has closed the epoch of `closed`.
    pub fn push(&mut self, now: Time, closed: &Roster, change: Change) {
        if self.changes.len() == KEPT {
            self.changes.pop_front();
            self.founding = None;
        }
        if self.summaries.len() == KEPT {
            self.summaries.pop_front();
        }
        self.summaries.push_back(summary(closed, &change));
        self.changes.push_back((closed.epoch, change));
        self.decided_at = now;
    }

    pub fn decided_at(&self) -> Time {
        self.decided_at
    }

    pub fn summaries(&self) -> impl Iterator<Item = &Decision> {
        self.summaries.iter()
    }

    /// The last so many changes.
    pub fn latest(&self, count: usize) -> Vec<(Epoch, Change)> {
        self.changes.iter().skip(self.changes.len().saturating_sub(count)).cloned().collect()
    }

    /// Brings the peer on `path` from the epoch `theirs` to `roster`, unless it was told just now.
    pub fn remind(
        &mut self,
        now: Time,
        path: Path,
        theirs: Option<Epoch>,
        roster: &Roster,
        connections: &mut Connections,
    ) {
        self.told.retain(|(.., at)| now < *at + REPEAT);
        let is_fresh_news =
            theirs.map(Epoch::next) == Some(roster.epoch) && now < self.decided_at + LEADERS_WORD;
        // What it has been told is on its way by a stream, which a narrow link takes long to carry.
        let told = self.told.iter_mut().find(|(told, ..)| *told == path);
        if is_fresh_news || told.as_ref().is_some_and(|(_, epoch, _)| *epoch == roster.epoch) {
            return;
        }
        let theirs = match told {
            Some((_, epoch, _)) => theirs.max(Some(std::mem::replace(epoch, roster.epoch))),
            None => {
                self.told.push((path, roster.epoch, now));
                theirs
            }
        };
        let from = match (theirs, &self.founding) {
            (Some(epoch), _) if self.changes.iter().any(|(closed, _)| *closed == epoch) => epoch,
            (None, founding) => {
                let first = founding.as_ref().unwrap_or(roster);
                connections.send(path, &Message::Roster(first.clone().into()));
                first.epoch
            }
            _ => return connections.send(path, &Message::Roster(roster.clone().into())),
        };
        for (closed, change) in self.changes.iter().filter(|(closed, _)| *closed >= from) {
            connections.send(path, &Message::Decided(*closed, change.clone()));
        }
    }
}

fn summary(closed: &Roster, change: &Change) -> Decision {
    let mut decision = Decision { epoch: closed.epoch.0, ..Decision::default() };
    let seats_of = |id| closed.member(id).map(|member| member.seats);
    match change {
        Change::Seat(id, tick) => decision.seated = closed.member(*id).map(|it| (it.seats, *tick)),
        Change::Leave(departures, _) => {
            let last = |tail: &Option<Batch>| tail.as_ref().map_or(Tick::ZERO, Batch::last);
            let left =
                departures.iter().map(|it| Some((seats_of(it.id)?, it.reason, last(&it.tail))));
            decision.left = left.flatten().collect();
        }
        Change::Revive(source, reasons) => {
            let kept = source.hears_from - 1;
            let voters = reasons.iter().filter(|(id, _)| closed.voter_ids().contains(*id));
            let left = voters.filter_map(|&(id, why)| Some((seats_of(id)?, why, kept)));
            (decision.left, decision.revived_at) = (left.collect(), Some(kept));
            decision.seated = Some((source.seats, source.hears_from));
        }
        Change::Nothing | Change::Speed(..) | Change::Admit(_) | Change::Desync(_) => {}
    }
    decision
}
