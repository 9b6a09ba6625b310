//! Runs a check's cases, and explains the first failure of each kind.

use std::collections::BTreeMap;
use std::env;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use instep_sim::{Start, Tick};
use rayon::prelude::*;

use super::budget::{Budget, Slice};
use super::checker::{Checker, Comparison, Diagnosis};
use super::process::{ASKED, test_name};
use super::report::moves;
use super::script::Script;
use super::seating::Seating;
use super::subject::Subject;
use super::{
    BUDGET, Case, Cause, Coverage, Error, Failure, Finding, Plan, Played, Players, SEEDS, Shrunk,
    Summary, answer_with, files,
};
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
    case: Case,
    /// That of its case.
    position: usize,
}

/// Keeps the first case of each kind of fault, in whatever order they end.
fn keep_earliest(leads: &mut Vec<Lead>, new: Lead) {
    match leads.iter_mut().find(|known| known.finding.is_like(&new.finding)) {
        Some(known) if known.position < new.position => {}
        Some(known) => *known = new,
        None => leads.push(new),
    }
    leads.sort_by_key(|lead| lead.position);
    leads.truncate(MOST_EXPLAINED);
}

/// Runs the check on all cores, and tells `progress` of each case as it ends.
pub(super) fn run(mut plan: Plan, progress: &(dyn Fn(&Played) + Sync)) -> Result<Summary, Error> {
    let Subject { identity, factory, .. } = &plan.checker.subject;
    let (game, time) = (identity.name.clone(), Duration::ZERO);
    let mut summary = Summary { game, played: vec![], failures: vec![], skipped: 0, time };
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
            Some(seed) => (Some(vec![seed]), Vec::new()),
            None => (Some(Vec::new()), vec![only.into()]),
        };
    }
    // Whoever names matches wants them played whole.
    let is_named = plan.seeds.is_some() || !plan.replays.is_empty();
    let budget = Budget::new(plan.budget.or((!is_named).then_some(BUDGET)));
    match &plan.setup {
        Ok(setup) => Matches::new(&plan, setup, &budget)?.play_all(&mut summary, progress)?,
        Err(why) => fail_all(&plan, why.to_string(), &mut summary),
    }
    summary.time = budget.spent();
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
    let played = |case| {
        let (finding, coverage) = (Some(first.clone()), Coverage::default());
        Played { case, ticks: 0, time: Duration::ZERO, finding, coverage }
    };
    summary.played = plan.cases().into_iter().map(played).collect();
    if let Some(Played { case, .. }) = summary.played.first() {
        let repeat = repeat(plan, case);
        summary.failures.push(Failure {
            case: case.clone(),
            first,
            shrunk: None,
            is_shown: true,
            repeat,
        });
    }
}

/// A check whose setup the simulation has accepted.
struct Matches<'a> {
    plan: &'a Plan,
    checker: &'a Checker,
    setup: &'a Arc<[u8]>,
    budget: &'a Budget,
    seating: Seating<'a>,
}

impl<'a> Matches<'a> {
    fn new(plan: &'a Plan, setup: &'a Arc<[u8]>, budget: &'a Budget) -> Result<Self, Error> {
        let seating = Seating::new(&plan.checker.subject, setup, plan.seats)?;
        Ok(Self { plan, checker: &plan.checker, setup, budget, seating })
    }

    fn play_all(
        &self,
        summary: &mut Summary,
        progress: &(dyn Fn(&Played) + Sync),
    ) -> Result<(), Error> {
        let leads = Mutex::new(Vec::new());
        let (mut cases, mut next_seed) = (self.plan.cases(), SEEDS.end);
        loop {
            self.play_round(cases, summary, &leads, progress)?;
            let goes_on = self.plan.budget.is_some() && self.plan.seeds.is_none();
            if !goes_on || summary.failed() > 0 || !self.budget.has_room() {
                break;
            }
            cases = self.plan.made_up(next_seed..next_seed + SEEDS.end);
            next_seed += SEEDS.end;
        }
        for lead in leads.into_inner().expect("nothing panics under this lock") {
            if self.budget.is_spent() && !summary.passed() {
                break;
            }
            let failure = self.explain(lead);
            // Two leads may turn out to be one fault, and one may have too little to show it.
            let is_news = |known: &Failure| {
                !known.finding().is_like(failure.finding()) && (failure.is_shown || !known.is_shown)
            };
            if summary.failures.iter().all(is_news) {
                summary.failures.push(failure);
            }
        }
        Ok(())
    }

    /// Plays `cases` on all cores. They begin in their order, which their shares of time rest on.
    fn play_round(
        &self,
        cases: Vec<Case>,
        summary: &mut Summary,
        leads: &Mutex<Vec<Lead>>,
        progress: &(dyn Fn(&Played) + Sync),
    ) -> Result<(), Error> {
        let (count, earlier) = (cases.len(), summary.played.len());
        let played = cases.into_iter().enumerate().par_bridge().filter_map(|(position, case)| {
            let slice = self.budget.slice(position, count)?;
            Some(self.play(earlier + position, case, slice).map(|(played, lead)| {
                if let Some(lead) = lead {
                    self.budget.note_fault();
                    keep_earliest(&mut leads.lock().expect("nothing panics under this lock"), lead);
                }
                progress(&played);
                (position, played)
            }))
        });
        let played: BTreeMap<_, _> = played.collect::<Result<_, Error>>()?;
        summary.skipped += count - played.len();
        summary.played.extend(played.into_values());
        Ok(())
    }

    /// A case's scripts. With them comes whether time has cut the making of one short, or the
    /// panic that has.
    fn scripts(
        &self,
        case: &Case,
        slice: Slice,
    ) -> Result<(Vec<Script>, Result<bool, Finding>), Error> {
        let Plan { checker: Checker { subject, .. }, bot, max_ticks, .. } = self.plan;
        match case {
            Case::Seed(seed, players) => {
                let start = Start { seed: *seed, seats: self.seating.of_seed(*seed) };
                let (script, made) =
                    players.play(subject, self.setup, start, bot.as_ref(), *max_ticks, slice);
                Ok((vec![script], made))
            }
            Case::Replay(path) => match files::load(subject, path) {
                Ok(scripts) => Ok((scripts, Ok(false))),
                Err(error) => Err(Error::Replay { path: path.clone(), error }),
            },
        }
    }

    fn play(
        &self,
        position: usize,
        case: Case,
        slice: Slice,
    ) -> Result<(Played, Option<Lead>), Error> {
        let began = Instant::now();
        let (scripts, made) = self.scripts(&case, slice)?;
        let mut ticks = scripts.iter().map(|script| script.frames.len() as u64).sum();
        let mut coverage = Coverage { is_cut_short: made == Ok(true), ..Coverage::default() };
        // Random inputs hold extreme numbers, which rightly saturate.
        let may_saturate = self.plan.allow_saturation
            || matches!(case, Case::Seed(_, Players::Mixed | Players::Random));
        let slice = Slice(slice.0.map(|whole| whole / scripts.len() as u32));
        let mut lead = None;
        for script in scripts {
            let found = self.checker.examine(&script, position, slice, &mut coverage)?;
            let panic = made.clone().err().map(|panic| (Comparison::Twice, panic));
            let saturated = Finding::saturated(&coverage.saturations).filter(|_| !may_saturate);
            let saturated = saturated.map(|finding| (Comparison::Saturation, finding));
            if let Some((comparison, finding)) = found.or(panic).or(saturated) {
                lead = Some(Lead { script, comparison, finding, case: case.clone(), position });
                break;
            }
        }
        if lead.is_none() && coverage.is_cut_short {
            ticks = coverage.compared;
        }
        let finding = lead.as_ref().map(|lead| lead.finding.clone());
        Ok((Played { case, ticks, time: began.elapsed(), finding, coverage }, lead))
    }

    fn explain(&self, lead: Lead) -> Failure {
        let Lead { script, comparison, finding: mut first, case, .. } = lead;
        let Diagnosis { finding, shrunk, is_shown, variable } =
            self.checker.diagnose(&script, comparison, &first, self.budget.patience());
        let save = |script: &Script, cause| match cause {
            Cause::Wire => Err("a replay would lose the same part".into()),
            _ => files::save(&self.checker.subject, script, cause, &self.plan.folder)
                .map_err(|why| why.to_string()),
        };
        first.cause = finding.cause;
        let shrunk = shrunk.map(|script| Shrunk {
            replay: save(&script, finding.cause),
            frames: script.frames.len(),
            moves: moves(&self.checker.subject, &script.frames),
            finding,
            variable,
        });
        let saved = shrunk.as_ref().and_then(|shrunk| shrunk.replay.clone().ok());
        let repeat = repeat(self.plan, &saved.map_or_else(|| case.clone(), Case::Replay));
        Failure { case, first, shrunk, is_shown, repeat }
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
