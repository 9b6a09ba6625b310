//! Puts a script through every comparison, and narrows a failure down to its cause.

use std::time::Duration;

use super::budget::Slice;
use super::experiments::{CORES, Experiments, Proof};
use super::finding::Finding;
use super::machine::{self, Machine};
use super::process::{Conditions, Program, another_environment};
use super::script::Script;
use super::shrink::shrink;
use super::subject::Subject;
use super::trial::Trial;
use super::{Cause, Coverage, Error};

/// A second process first plays at most so many ticks of another match.
const EARLIER_TICKS: usize = 64;
/// Another build may be much slower, so under a budget it is first given so many ticks.
const FIRST_STRETCH: usize = 64;

/// The simulation under check, and the other processes that take part.
pub(super) struct Checker {
    pub subject: Subject,
    pub itself: Program,
    pub others: Vec<Program>,
}

/// What a comparison says, unless it could not be made.
type Compared = Result<Result<(), Finding>, Error>;

/// One way to play a script again.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Comparison {
    /// Only the two plain runs, which every other comparison begins with.
    Twice,
    Wire,
    Restored,
    Unseen,
    RolledBack,
    /// On a machine with so many cores.
    SecondProcess(u8),
    /// With the build at this position among the others.
    Against(usize),
    Later,
    /// No comparison: a second process only notes what saturates.
    Saturation,
}

/// A failure as narrow as it could be made.
pub(super) struct Diagnosis {
    pub finding: Finding,
    /// The match that shows it. `None` if the frames alone do not bring it back.
    pub shrunk: Option<Script>,
    /// Whether its cause has been shown.
    pub is_shown: bool,
    /// The environment variable at fault.
    pub variable: Option<String>,
}

impl Checker {
    /// The first comparison that `script` fails. Their order is that of blame: each is suspected
    /// only once the earlier ones are cleared. The case at `position` 0 gets a few more.
    pub fn examine(
        &self,
        script: &Script,
        position: usize,
        slice: Slice,
        coverage: &mut Coverage,
    ) -> Result<Option<(Comparison, Finding)>, Error> {
        use Comparison::*;
        let trial = match Trial::new(&self.subject, script, slice) {
            Ok(trial) => trial,
            Err(finding) => return Ok(Some((Twice, finding))),
        };
        coverage.is_cut_short |= trial.is_cut_short;
        coverage.last_tick = script.first_tick() + (trial.hashes.len() as u32 - 1);
        coverage.compared += trial.hashes.len() as u64 - 1;
        let cores = SecondProcess(CORES[position % CORES.len()]);
        let more = if machine::IS_SUPPORTED { SecondProcess(CORES[1]) } else { Later };
        let comparisons = [Wire, Restored, Unseen, RolledBack, cores].into_iter();
        let others = (0..self.others.len()).map(Against);
        for comparison in comparisons.chain((position == 0).then_some(more)).chain(others) {
            if let Err(finding) = self.compare(&trial, comparison, coverage)? {
                return Ok(Some((comparison, finding)));
            }
        }
        Ok(None)
    }

    fn compare(&self, trial: &Trial<'_>, how: Comparison, coverage: &mut Coverage) -> Compared {
        Ok(match how {
            Comparison::Twice => Ok(()),
            Comparison::Wire => trial.with_original_setup(),
            Comparison::Restored => trial.restored().map(|ticks| coverage.restored += ticks),
            Comparison::Unseen => trial.unseen(),
            Comparison::RolledBack => {
                trial.rolled_back().map(|ticks| coverage.rolled_back += ticks)
            }
            Comparison::SecondProcess(cores) => {
                let (machine, earlier_matches) = (Machine::strange(cores), Some(EARLIER_TICKS));
                let conditions = Conditions { machine, earlier_matches };
                let visit = self.itself.visit(trial, conditions, &another_environment())?;
                coverage.saturations.extend(visit.saturations);
                trial.compare(Cause::Process, visit.departure)
            }
            Comparison::Against(other) => self.against(trial, &self.others[other], coverage)?,
            Comparison::Later => trial.later(),
            Comparison::Saturation => {
                let visit = self.itself.visit(trial, Machine::PLAIN.into(), &[])?;
                Finding::saturated(&visit.saturations).map_or(Ok(()), Err)
            }
        })
    }

    /// Under a budget, the other build plays ever longer stretches until its time is up.
    fn against(&self, trial: &Trial<'_>, other: &Program, coverage: &mut Coverage) -> Compared {
        let (is_late, all) = (trial.slice.timer(1), trial.hashes.len());
        let mut ticks = trial.slice.0.map_or(all, |_| FIRST_STRETCH.min(all));
        loop {
            let departure = other.follow(&self.subject, trial.script, &trial.hashes[..ticks])?;
            let compared = trial.compare(Cause::Build, departure);
            if compared.is_err() || ticks == all || is_late() {
                coverage.unseen_by_other_builds += (all - ticks) as u64;
                return Ok(compared);
            }
            ticks = all.min(ticks * 4);
        }
    }

    fn repeat(&self, script: &Script, comparison: Comparison) -> Option<Finding> {
        match Trial::whole(&self.subject, script) {
            Ok(trial) => self.compare(&trial, comparison, &mut Coverage::default()).ok()?.err(),
            Err(finding) => Some(finding),
        }
    }

    /// Shrinks the `first` finding that `comparison` made on `whole`, and looks for its cause.
    pub fn diagnose(
        &self,
        whole: &Script,
        comparison: Comparison,
        first: &Finding,
        patience: Duration,
    ) -> Diagnosis {
        let up_to = |tick| whole.with_frames(whole.frames_to(tick).into(), &self.subject.idle);
        let script = up_to(first.tick);
        // A clock or a race fails any comparison now and then, and this one every time.
        let surest = if machine::IS_SUPPORTED {
            Comparison::SecondProcess(CORES[1])
        } else {
            Comparison::Later
        };
        let again =
            [comparison, surest].into_iter().find_map(|by| Some((by, self.repeat(&script, by)?)));
        let (script, mut finding, recurs) = match again {
            Some((Comparison::Later, again)) => (up_to(again.tick), again, true),
            Some((by, again)) => {
                let (test, script) = (|script: &Script| self.repeat(script, by), up_to(again.tick));
                let (script, finding) = shrink(&self.subject, script, again, patience, test);
                (script, finding, true)
            }
            None => (script, first.clone(), false),
        };

        let (mut is_shown, mut variable) = (true, None);
        if !matches!(finding.cause, Cause::Panic | Cause::Encoding | Cause::Saturation) {
            let Self { subject, itself: program, .. } = self;
            let experiments = Experiments { program, subject, script: &script };
            let is_unexplained = matches!(finding.cause, Cause::Unrepeatable | Cause::Process);
            let is_cleared = recurs && !is_unexplained && experiments.is_unmoved();
            match (!is_cleared).then(|| experiments.run()).flatten() {
                Some(Proof { cause, variable: name }) => (finding.cause, variable) = (cause, name),
                None if is_unexplained => is_shown = false,
                // Nothing from outside changes the match, and yet this comparison fails each time.
                None if recurs => {}
                None => (finding.cause, is_shown) = (Cause::Unrepeatable, false),
            }
        }
        Diagnosis { finding, shrunk: recurs.then_some(script), is_shown, variable }
    }
}
