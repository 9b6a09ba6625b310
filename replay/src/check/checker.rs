//! Puts a script through every comparison, and narrows a failure down to its cause.

use super::finding::Finding;
use super::process::{Change, Program, another_environment};
use super::script::Script;
use super::shrink::shrink;
use super::subject::Subject;
use super::trial::Trial;
use super::{Cause, Error};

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
    SecondProcess,
    /// With the build at this position among the others.
    Against(usize),
    Later,
}

/// A failure as narrow as it could be made.
pub(super) struct Diagnosis {
    pub script: Script,
    pub finding: Finding,
    /// The environment variable at fault.
    pub variable: Option<String>,
}

impl Checker {
    /// The first comparison that `script` fails. Their order is that of blame: each is suspected
    /// only once the earlier ones are cleared. Only a `patient` examination waits for the clock.
    pub fn examine(
        &self,
        script: &Script,
        patient: bool,
    ) -> Result<Option<(Comparison, Finding)>, Error> {
        use Comparison::*;
        let trial = match Trial::new(&self.subject, script) {
            Ok(trial) => trial,
            Err(finding) => return Ok(Some((Twice, finding))),
        };
        let comparisons = [Wire, Restored, Unseen, RolledBack, SecondProcess].into_iter();
        let others = (0..self.others.len()).map(Against);
        for comparison in comparisons.chain(others).chain(patient.then_some(Later)) {
            if let Err(finding) = self.compare(&trial, comparison)? {
                return Ok(Some((comparison, finding)));
            }
        }
        Ok(None)
    }

    fn compare(&self, trial: &Trial<'_>, comparison: Comparison) -> Compared {
        Ok(match comparison {
            Comparison::Twice => Ok(()),
            Comparison::Wire => trial.with_original_setup(),
            Comparison::Restored => trial.restored(),
            Comparison::Unseen => trial.unseen(),
            Comparison::RolledBack => trial.rolled_back(),
            Comparison::SecondProcess => self.second_process(trial, &another_environment())?,
            Comparison::Against(other) => {
                trial.compare(Cause::Build, self.others[other].follow(trial, &[])?)
            }
            Comparison::Later => trial.later(),
        })
    }

    fn second_process(&self, trial: &Trial<'_>, changes: &[Change]) -> Compared {
        Ok(trial.compare(Cause::Process, self.itself.follow(trial, changes)?))
    }

    fn repeat(&self, script: &Script, comparison: Comparison) -> Option<Finding> {
        match Trial::new(&self.subject, script) {
            Ok(trial) => self.compare(&trial, comparison).ok()?.err(),
            Err(finding) => Some(finding),
        }
    }

    /// Shrinks the `finding` that `comparison` made on `whole`, and looks for its cause.
    /// `None` if the frames alone do not bring it back.
    pub fn diagnose(
        &self,
        whole: &Script,
        comparison: Comparison,
        finding: &Finding,
    ) -> Option<Diagnosis> {
        let up_to = |tick| whole.with_frames(whole.frames_to(tick).into(), &self.subject.idle);
        let script = up_to(finding.tick);
        // A clock that ticks during any comparison fails it, once.
        let again = self.repeat(&script, comparison);
        let again = again.or_else(|| self.repeat(&script, Comparison::Later))?;
        let script = up_to(again.tick);
        let (script, mut finding) = match again.cause {
            Cause::Clock => (script, again),
            _ => shrink(&self.subject, script, again, |script| self.repeat(script, comparison)),
        };

        let mut variable = None;
        match finding.cause {
            Cause::Unrepeatable if self.is_steady_alone(whole) => finding.cause = Cause::Static,
            Cause::Process => {
                if let Some(suspects) = self.variables_at_fault(&script) {
                    finding.cause = Cause::Environment;
                    variable = Some(suspects);
                }
            }
            _ => {}
        }
        Some(Diagnosis { script, finding, variable })
    }

    /// Whether new processes, each playing only this, agree with one another.
    fn is_steady_alone(&self, script: &Script) -> bool {
        let chain = || self.itself.chain(&self.subject, script).ok()?;
        chain().is_some_and(|first| (0..8).all(|_| chain() == Some(first)))
    }

    /// Halves the changes to the environment for as long as one half is enough to fail.
    fn variables_at_fault(&self, script: &Script) -> Option<String> {
        let trial = Trial::new(&self.subject, script).ok()?;
        let fails =
            |changes: &&[Change]| matches!(self.second_process(&trial, changes), Ok(Err(_)));
        if (0..4).any(|_| fails(&&[][..])) {
            return None;
        }
        let changes = another_environment();
        let mut suspects = &changes[..];
        while suspects.len() > 1 {
            let halves = <[_; 2]>::from(suspects.split_at(suspects.len() / 2));
            let Some(half) = halves.into_iter().find(fails) else { break };
            suspects = half;
        }
        let names: Vec<_> = suspects.iter().map(|(name, _)| name.to_string_lossy()).collect();
        Some(names.join(" or "))
    }
}
