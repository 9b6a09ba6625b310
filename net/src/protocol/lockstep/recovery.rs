//! After a desync: gathering both sides' states, and going on from the one that is kept.

use std::sync::Arc;
use std::time::Duration;

use instep_sim::{Seat, Seats, Tick};

use crate::protocol::Time;
use crate::protocol::connections::{Connections, Path};
use crate::protocol::membership::{Dispute, Epoch, Roster};
use crate::protocol::replica::Replica;
use crate::protocol::tasks::Task;
use crate::protocol::wire::{Evidence, Message};

const ASK_EVERY: Duration = Duration::from_millis(100);
/// Evidence can be large, so it goes again by the same path only after this long.
const RESEND_AFTER: Duration = Duration::from_secs(10);

struct Case {
    dispute: Dispute,
    /// The epoch that the dispute closed.
    epoch: Epoch,
    kept: Option<Arc<Evidence>>,
    odd: Option<Arc<Evidence>>,
    ask_at: Time,
    /// The playing side has been asked for this member's states.
    testifying: bool,
}

#[derive(Default)]
pub struct Recovery {
    /// This member has reported its hashes to a ballot, and its game goes no further.
    halted_at: Option<Tick>,
    case: Option<Case>,
    /// What this member can show for the desync of an epoch, and where it has sent that.
    evidence: Option<(Epoch, Arc<Evidence>)>,
    sent: Vec<(Path, Time)>,
    /// The game has yet to write the report and take the kept state, for which it plays ticks again.
    is_restoring: bool,
}

impl Recovery {
    /// The last tick that the game may play.
    pub fn limit(&self) -> Tick {
        self.halted_at.or(self.case.as_ref().map(|case| case.dispute.until)).unwrap_or(Tick::MAX)
    }

    /// Stops the game at `tick`, unless it is stopped. Gives where it stops.
    pub fn halt(&mut self, tick: Tick) -> Tick {
        *self.halted_at.get_or_insert(tick)
    }

    /// Stops the game for good.
    pub fn stop(&mut self) {
        self.halted_at = Some(Tick::ZERO);
    }

    /// The ballot has ended.
    pub fn release(&mut self) {
        self.halted_at = None;
    }

    pub fn is_open(&self) -> bool {
        self.case.is_some()
    }

    /// Whether the game is stopped for a desync.
    pub fn holds_the_game(&self) -> bool {
        self.limit() < Tick::MAX
    }

    /// Whether the others must be patient with this member.
    pub fn is_under_way(&mut self, replica: &Replica) -> bool {
        self.is_restoring &= !replica.is_settled();
        self.is_restoring || self.holds_the_game()
    }

    /// `dispute` has closed `epoch`.
    pub fn open(&mut self, epoch: Epoch, dispute: Dispute, replica: &mut Replica) {
        self.abandon(replica);
        let ask_at = Time::ZERO;
        self.case = Some(Case { dispute, epoch, kept: None, odd: None, ask_at, testifying: false });
    }

    /// Reports a desync whose recovery this member will not see through.
    pub fn abandon(&mut self, replica: &mut Replica) {
        self.case
            .take()
            .into_iter()
            .for_each(|case| replica.assign(Task::Report(case.dispute, None)));
    }

    /// Whose evidence has yet to come.
    pub fn awaited(&self) -> Seats {
        let Some(Case { dispute, kept, odd, .. }) = &self.case else { return Seats::NONE };
        let sides = [(dispute.keeper, kept), (dispute.dissenter, odd)];
        sides.iter().filter(|(_, evidence)| evidence.is_none()).map(|(id, _)| *id).collect()
    }

    /// The playing side has given the states of this member, which is named `me`.
    pub fn testified(&mut self, me: Seat, evidence: Evidence) {
        if let Some(epoch) =
            self.case.as_ref().filter(|case| case.testifying).map(|case| case.epoch)
        {
            let evidence = Arc::new(evidence);
            (self.evidence, self.sent) = (Some((epoch, evidence.clone())), Vec::new());
            self.take_evidence(me, epoch, evidence);
        }
    }

    pub fn give_evidence(&mut self, now: Time, to: Path, of: Epoch, connections: &mut Connections) {
        self.sent.retain(|(_, at)| now < *at + RESEND_AFTER);
        if let Some((_, evidence)) = self.evidence.as_ref().filter(|(epoch, _)| *epoch == of)
            && self.sent.iter().all(|(path, _)| *path != to)
        {
            self.sent.push((to, now));
            connections.send(to, &Message::Evidence(of, evidence.clone()));
        }
    }

    pub fn take_evidence(&mut self, from: Seat, of: Epoch, evidence: Arc<Evidence>) {
        match self.case.as_mut().filter(|case| case.epoch == of) {
            Some(case) if from == case.dispute.keeper => case.kept = Some(evidence),
            Some(case) if from == case.dispute.dissenter => case.odd = Some(evidence),
            _ => {}
        }
    }

    /// Gathers the evidence. Once it is all here the desync is reported, and this gives the state
    /// to go on from. There is none if the keeper has left too soon: the rest then vote again.
    pub fn pursue(
        &mut self,
        now: Time,
        me: Seat,
        roster: &Roster,
        replica: &mut Replica,
        connections: &mut Connections,
    ) -> Option<Option<Arc<Evidence>>> {
        let awaited = self.awaited();
        let case = self.case.as_mut()?;
        let is_present = |id: &Seat| roster.member(*id).is_some_and(|it| it.since <= case.epoch);
        let present: Seats = awaited.iter().filter(is_present).collect();
        // Only a stable tick is sure to stay.
        let has_reached = |tick: Tick| {
            let tick = if replica.is_over() { tick.min(replica.played()) } else { tick };
            replica.is_settled() && replica.played().min(replica.stable()) >= tick
        };
        let needed = case.kept.as_ref().map_or(Tick::ZERO, |kept| kept.earliest().at.tick);
        let can_conclude = present.is_empty() && has_reached(needed);
        if present.contains(me) && !case.testifying && has_reached(case.dispute.until) {
            case.testifying = true;
            replica.assign(Task::Testify(case.dispute.tick));
        }
        if now >= case.ask_at {
            case.ask_at = now + ASK_EVERY;
            connections.send_to(present - me.into(), &Message::WantEvidence(case.epoch));
        }
        let Case { dispute, kept, odd, .. } = self.case.take_if(|_| can_conclude)?;
        replica.assign(Task::Report(dispute, kept.clone().zip(odd)));
        self.is_restoring = true;
        Some(kept)
    }
}
