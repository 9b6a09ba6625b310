//! The way out of a match: why a peer closes, and how long it may take.

use std::time::Duration;

use super::controls::Controls;
use super::replica::Replica;
use super::{Ending, Failure, Notice, Time};

/// How long a leaver waits for the others to agree on its last tick.
const LEAVE_TIME: Duration = Duration::from_secs(3);
/// How long a finished peer stays for the others, or for the rest of its replay.
const END_TIME: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    Open,
    Closing {
        since: Time,
        until: Time,
    },
    Closed,
}

#[derive(Default)]
pub struct Exit {
    stage: Stage,
    failure: Option<Failure>,
    ending: Option<Ending>,
}

impl Exit {
    pub fn is_open(&self) -> bool {
        matches!(self.stage, Stage::Open)
    }

    /// Whether its player has asked to leave.
    pub fn is_quitting(&self) -> bool {
        !self.is_open() && self.failure.is_none() && self.ending.is_none()
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.stage, Stage::Closed)
    }

    pub fn closing_since(&self) -> Option<Time> {
        let Stage::Closing { since, .. } = self.stage else { return None };
        Some(since)
    }

    pub fn is_overdue(&self, now: Time) -> bool {
        matches!(self.stage, Stage::Closing { until, .. } if now >= until)
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref()
    }

    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    /// Whether the match stops for everyone, so that no seat has to be given up.
    pub fn stops_everyone(&self) -> bool {
        self.ending.is_some() || matches!(self.failure, Some(Failure::Desyncs(_)))
    }

    fn close_within(&mut self, now: Time, time: Duration) {
        match &mut self.stage {
            Stage::Open => self.stage = Stage::Closing { since: now, until: now + time },
            Stage::Closing { until, .. } => *until = (now + time).min(*until),
            Stage::Closed => {}
        }
    }

    pub fn leave(&mut self, now: Time) {
        self.close_within(now, LEAVE_TIME);
    }

    pub fn fail(&mut self, now: Time, failure: Failure, replica: &mut Replica) {
        if self.is_open() {
            replica.tell(Notice::Failed(failure.clone()));
            self.failure = Some(failure);
            self.close_within(now, if self.stops_everyone() { END_TIME } else { LEAVE_TIME });
        }
    }

    /// Finishes if the match's end is agreed, and says whether that is news.
    pub fn look_for_the_end(&mut self, now: Time, replica: &mut Replica) -> bool {
        let is_undecided = self.ending.is_none() && self.failure.is_none() && replica.is_over();
        let Some(ending) = is_undecided.then(|| replica.ending()).flatten() else { return false };
        replica.tell(Notice::Finished(ending.clone()));
        self.ending = Some(ending);
        self.close_within(now, END_TIME);
        true
    }

    /// Hands back the commands that are not known to have been played.
    pub fn hand_back(&self, controls: &mut Controls, replica: &mut Replica) {
        self.ending.iter().for_each(|ending| controls.take_back(ending.tick));
        for command in controls.hand_back(replica.agreed()) {
            replica.tell(Notice::Unplayed(command));
        }
    }

    pub fn close(&mut self, controls: &mut Controls, replica: &mut Replica) {
        self.hand_back(controls, replica);
        replica.tell(Notice::Closed);
        self.stage = Stage::Closed;
    }
}
