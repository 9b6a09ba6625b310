//! Puts a script through every comparison, and narrows a failure down to its cause.

use instep_sim::Game;

use super::finding::Finding;
use super::process::{Change, Program, another_environment};
use super::script::Script;
use super::shrink::shrink;
use super::trial::Trial;
use super::{Cause, Error};

/// The other processes that take part.
pub(super) struct Examiner {
    pub itself: Program,
    pub others: Vec<Program>,
}

/// What a comparison says, unless it could not be made.
type Verdict = Result<Result<(), Finding>, Error>;

/// One way to play a script again.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Comparison {
    /// Only the two plain runs, which every other comparison begins with.
    Twice,
    Wire,
    Restored,
    RolledBack,
    SecondProcess,
    /// With the build at this position among the others.
    Against(usize),
    Later,
}

/// A failure as narrow as it could be made.
pub(super) struct Diagnosis<G: Game> {
    pub script: Script<G>,
    pub finding: Finding,
    /// The environment variable at fault.
    pub variable: Option<String>,
}

impl Examiner {
    /// The first comparison that `script` fails. Their order is that of blame: each is suspected
    /// only once the earlier ones are cleared. Only a `patient` examination waits for the clock.
    pub fn examine<G: Game>(
        &self,
        script: &Script<G>,
        patient: bool,
    ) -> Result<Option<(Comparison, Finding)>, Error> {
        use Comparison::*;
        let trial = match Trial::new(script) {
            Ok(trial) => trial,
            Err(finding) => return Ok(Some((Twice, finding))),
        };
        let comparisons = [Wire, Restored, RolledBack, SecondProcess].into_iter();
        let others = (0..self.others.len()).map(Against);
        for comparison in comparisons.chain(others).chain(patient.then_some(Later)) {
            if let Err(finding) = self.compare(&trial, comparison)? {
                return Ok(Some((comparison, finding)));
            }
        }
        Ok(None)
    }

    fn compare<G: Game>(&self, trial: &Trial<G>, comparison: Comparison) -> Verdict {
        Ok(match comparison {
            Comparison::Twice => Ok(()),
            Comparison::Wire => trial.received(),
            Comparison::Restored => trial.restored(),
            Comparison::RolledBack => trial.rolled_back(),
            Comparison::SecondProcess => self.second_process(trial, &another_environment())?,
            Comparison::Against(other) => trial
                .judge(Cause::Build, self.others[other].follow(trial.script, &trial.hashes, &[])?),
            Comparison::Later => trial.later(),
        })
    }

    fn second_process<G: Game>(&self, trial: &Trial<G>, changes: &[Change]) -> Verdict {
        Ok(trial.judge(Cause::Process, self.itself.follow(trial.script, &trial.hashes, changes)?))
    }

    fn repeat<G: Game>(&self, script: &Script<G>, comparison: Comparison) -> Option<Finding> {
        match Trial::new(script) {
            Ok(trial) => self.compare(&trial, comparison).ok()?.err(),
            Err(finding) => Some(finding),
        }
    }

    /// Shrinks the `finding` that `comparison` made on `whole`, and looks for its cause.
    /// `None` if the frames alone do not bring it back.
    pub fn diagnose<G: Game>(
        &self,
        whole: &Script<G>,
        comparison: Comparison,
        finding: &Finding,
    ) -> Option<Diagnosis<G>> {
        let script = whole.with_frames(whole.frames_to(finding.tick).into());
        // A clock that ticks during any comparison fails it, once.
        let again = self.repeat(&script, comparison);
        let again = again.or_else(|| self.repeat(&script, Comparison::Later))?;
        let script = whole.with_frames(whole.frames_to(again.tick).into());
        let (script, mut finding) = match again.cause {
            Cause::Clock => (script, again),
            _ => shrink(script, again, |script| self.repeat(script, comparison)),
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
    fn is_steady_alone<G: Game>(&self, script: &Script<G>) -> bool {
        let chain = || self.itself.chain(script).ok()?;
        chain().is_some_and(|first| (0..8).all(|_| chain() == Some(first)))
    }

    /// Halves the changes to the environment for as long as one half is enough to fail.
    fn variables_at_fault<G: Game>(&self, script: &Script<G>) -> Option<String> {
        let trial = Trial::new(script).ok()?;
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
