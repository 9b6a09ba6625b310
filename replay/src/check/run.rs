//! Runs a check's cases, and explains the first failure of each kind.

use std::env;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use instep_sim::{Start, Tick, limits};
use rayon::prelude::*;

use super::checker::{Checker, Comparison, Diagnosis};
use super::finding::attempt;
use super::process::{ASKED, answer_with, test_name};
use super::report::moves;
use super::script::Script;
use super::subject::Subject;
use super::{Case, Cause, Error, Failure, Finding, Plan, Played, Shrunk, Summary, files};
use crate::Replay;

/// A seed or a replay's path, which a test's check plays in place of its own cases.
const ONLY: &str = "INSTEP_CHECK";
/// Shrinking takes time, and a game with more kinds of fault than this has enough to go on with.
const MOST_EXPLAINED: usize = 4;

/// A finding that is yet to be explained.
struct Lead {
    /// Kept, since the bots of a faulty game may not play the same match again.
    script: Script,
    comparison: Comparison,
    finding: Finding,
    /// The position of its case.
    case: usize,
}

/// Keeps the first case of each kind of fault, in whatever order they end.
fn keep_earliest(leads: &mut Vec<Lead>, new: Lead) {
    match leads.iter_mut().find(|known| known.finding.is_like(&new.finding)) {
        Some(known) if known.case < new.case => {}
        Some(known) => *known = new,
        None => leads.push(new),
    }
    leads.sort_by_key(|lead| lead.case);
    leads.truncate(MOST_EXPLAINED);
}

/// Runs the check on all cores, and tells `progress` of each case as it ends.
pub(super) fn run(mut plan: Plan, progress: &(dyn Fn(&Played) + Sync)) -> Result<Summary, Error> {
    let Subject { identity, factory, .. } = &plan.checker.subject;
    let mut summary = Summary { game: identity.name.clone(), played: vec![], failures: vec![] };
    match env::var_os(ASKED) {
        Some(game) if game == *summary.game => {
            std::process::exit(answer_with(factory.clone()).is_err().into())
        }
        // The check that is wanted comes later in this test.
        Some(_) => return Ok(summary),
        None => {}
    }
    if let Some(only) = env::var_os(ONLY).filter(|_| plan.repeat.is_none()) {
        (plan.seeds, plan.replays) = match only.to_str().and_then(|seed| seed.parse().ok()) {
            Some(seed) => (vec![seed], Vec::new()),
            None => (Vec::new(), vec![only.into()]),
        };
    }
    match &plan.setup {
        Ok(setup) => Matches::new(&plan, setup)?.play_all(&mut summary, progress)?,
        Err(why) => fail_all(&plan, why.to_string(), &mut summary),
    }
    // A fault in what a replay does hold says more than that it is not whole.
    if summary.passed() && !plan.allow_unfinished {
        for path in plan.replays {
            let whole = Replay::open(&path).and_then(|replay| replay.require_complete());
            whole.map_err(|error| Error::Replay { path, error })?;
        }
    }
    Ok(summary)
}

/// No match can be played, since the setup or an input cannot be sent.
fn fail_all(plan: &Plan, why: String, summary: &mut Summary) {
    let first = Finding::stopped(Cause::Encoding, Tick::ZERO, why, None);
    let played =
        |case| Played { case, ticks: 0, time: Duration::ZERO, finding: Some(first.clone()) };
    summary.played = plan.cases().into_iter().map(played).collect();
    if let Some(Played { case, .. }) = summary.played.first() {
        let repeat = repeat(plan, case);
        summary.failures.push(Failure { case: case.clone(), first, shrunk: None, repeat });
    }
}

/// A check whose setup the simulation has accepted.
struct Matches<'a> {
    plan: &'a Plan,
    checker: &'a Checker,
    setup: &'a Arc<[u8]>,
    /// The numbers of seats that a made-up match may have, in rising order. There is at least one.
    seats: Vec<u8>,
}

impl<'a> Matches<'a> {
    fn new(plan: &'a Plan, setup: &'a Arc<[u8]>) -> Result<Self, Error> {
        let Subject { identity, factory, .. } = &plan.checker.subject;
        // A panic is no refusal. It is found when a match is played.
        let start =
            |seats| attempt(Tick::ZERO, || Ok(factory().start(setup, &Start { seed: 0, seats })));
        let takes = |&seats: &u8| match start(seats) {
            Ok(terms) => terms.is_ok_and(|terms| seats <= terms.max_players),
            Err(_) => true,
        };
        let mut seats: Vec<_> = (1..=limits::PLAYERS).filter(takes).collect();
        let Some((&least, &most)) = seats.first().zip(seats.last()) else {
            let why = start(1).ok().and_then(Result::err).map(|why| why.to_string());
            return Err(Error::Setup(why.unwrap_or_else(|| "the setup takes no players".into())));
        };
        match plan.seats {
            Some(wanted) if seats.contains(&wanted) => seats = vec![wanted],
            Some(wanted) => {
                let game = &identity.name;
                let why = format!("{game} takes {least} to {most} players, not {wanted}");
                return Err(Error::Setup(why));
            }
            None => {}
        }
        Ok(Self { plan, checker: &plan.checker, setup, seats })
    }

    fn play_all(
        &self,
        summary: &mut Summary,
        progress: &(dyn Fn(&Played) + Sync),
    ) -> Result<(), Error> {
        let cases = self.plan.cases().into_par_iter().enumerate().with_max_len(1);
        let leads = Mutex::new(Vec::new());
        let played = cases.map(|(index, case)| {
            let (played, lead) = self.play(index, case)?;
            if let Some(lead) = lead {
                keep_earliest(&mut leads.lock().expect("nothing panics under this lock"), lead);
            }
            progress(&played);
            Ok(played)
        });
        summary.played = played.collect::<Result<_, Error>>()?;
        for lead in leads.into_inner().expect("nothing panics under this lock") {
            let failure = self.explain(&summary.played[lead.case].case, lead);
            // Two leads may turn out to be one fault.
            if !summary.failures.iter().any(|known| known.finding().is_like(failure.finding())) {
                summary.failures.push(failure);
            }
        }
        Ok(())
    }

    /// A case's scripts, and the panic that cut the making of one short.
    fn scripts(&self, case: &Case) -> Result<(Vec<Script>, Option<Finding>), Error> {
        match case {
            Case::Seed(seed, players) => {
                let usual = [2, 1, limits::PLAYERS, 3, 4][(seed % 5) as usize];
                let seats = self.seats.iter().rfind(|&&seats| seats <= usual);
                let start = Start { seed: *seed, seats: *seats.unwrap_or(&self.seats[0]) };
                let Plan { bot, max_ticks, .. } = self.plan;
                let (script, played) = players.play(
                    &self.checker.subject,
                    self.setup,
                    start,
                    bot.as_ref(),
                    *max_ticks,
                );
                Ok((vec![script], played.err()))
            }
            Case::Replay(path) => match files::load(&self.checker.subject, path) {
                Ok(scripts) => Ok((scripts, None)),
                Err(error) => Err(Error::Replay { path: path.clone(), error }),
            },
        }
    }

    fn play(&self, index: usize, case: Case) -> Result<(Played, Option<Lead>), Error> {
        let began = Instant::now();
        let (scripts, panic) = self.scripts(&case)?;
        let ticks = scripts.iter().map(|script| script.frames.len() as u64).sum();
        let mut lead = None;
        for script in scripts {
            let panic = panic.clone().map(|panic| (Comparison::Twice, panic));
            if let Some((comparison, finding)) =
                self.checker.examine(&script, index == 0)?.or(panic)
            {
                lead = Some(Lead { script, comparison, finding, case: index });
                break;
            }
        }
        let finding = lead.as_ref().map(|lead| lead.finding.clone());
        Ok((Played { case, ticks, time: began.elapsed(), finding }, lead))
    }

    fn explain(&self, case: &Case, lead: Lead) -> Failure {
        let diagnosis = self.checker.diagnose(&lead.script, lead.comparison, &lead.finding);
        let save = |script: &Script, cause| match lead.comparison {
            Comparison::Wire => Err("a replay would lose the same part".into()),
            _ => files::save(&self.checker.subject, script, cause, &self.plan.folder)
                .map_err(|why| why.to_string()),
        };
        let shrunk = diagnosis.map(|Diagnosis { script, finding, variable }| Shrunk {
            replay: save(&script, finding.cause),
            frames: script.frames.len(),
            moves: moves(&self.checker.subject, &script.frames),
            finding,
            variable,
        });
        let saved = shrunk.as_ref().and_then(|shrunk| shrunk.replay.clone().ok());
        let again = saved.map_or_else(|| case.clone(), Case::Replay);
        let repeat = repeat(self.plan, &again);
        Failure { case: case.clone(), first: lead.finding, shrunk, repeat }
    }
}

/// The command that plays `case` again.
fn repeat(plan: &Plan, case: &Case) -> String {
    if let Some(repeat) = &plan.repeat {
        return repeat(case);
    }
    let only = match case {
        Case::Seed(seed, _) => seed.to_string(),
        Case::Replay(path) => path.display().to_string(),
    };
    let only = shlex::try_quote(&only).unwrap_or_default();
    let package = env::var("CARGO_PKG_NAME").map(|name| format!(" -p {name}")).unwrap_or_default();
    match test_name() {
        Some(test) => format!("{ONLY}={only} cargo test{package} -- --exact {test}"),
        None => format!("{ONLY}={only} cargo run{package}"),
    }
}
