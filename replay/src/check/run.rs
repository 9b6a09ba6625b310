//! Runs a check's cases, and explains the first failure of each kind.

use std::env;
use std::sync::Mutex;
use std::time::Instant;

use instep_sim::{Game, Start, limits};
use rayon::prelude::*;

use super::examiner::{Comparison, Diagnosis, Examiner};
use super::process::{ASKED, answer, test_name};
use super::report::moves;
use super::script::Script;
use super::{Case, Check, Error, Failure, Finding, Played, Shrunk, Summary, files};

/// A seed or a replay's path, which a test's check plays in place of its own cases.
const ONLY: &str = "INSTEP_CHECK";
/// Shrinking takes time, and a game with more kinds of fault than this has enough to go on with.
const MOST_EXPLAINED: usize = 4;

/// A finding that is yet to be explained.
struct Lead<G: Game> {
    /// Kept, since the bots of a faulty game may not play the same match again.
    script: Script<G>,
    comparison: Comparison,
    finding: Finding,
    /// The position of its case.
    case: usize,
}

/// Keeps the first case of each kind of fault, in whatever order they end.
fn keep_earliest<G: Game>(leads: &mut Vec<Lead<G>>, new: Lead<G>) {
    match leads.iter_mut().find(|known| known.finding.is_like(&new.finding)) {
        Some(known) if known.case < new.case => {}
        Some(known) => *known = new,
        None => leads.push(new),
    }
    leads.sort_by_key(|lead| lead.case);
    leads.truncate(MOST_EXPLAINED);
}

impl<G: Game> Check<G> {
    /// Runs the check on all cores, and tells `progress` of each case as it ends.
    pub fn run_with(mut self, progress: impl Fn(&Played) + Sync) -> Result<Summary, Error> {
        let mut summary = Summary { game: G::NAME, played: Vec::new(), failures: Vec::new() };
        match env::var_os(ASKED) {
            Some(game) if game == G::NAME => std::process::exit(answer::<G>().is_err().into()),
            // The check that is wanted comes later in this test.
            Some(_) => return Ok(summary),
            None => self.prepare()?,
        }

        let examiner = Examiner { itself: self.itself.clone(), others: self.others.clone() };
        let cases = self.cases().into_par_iter().enumerate().with_max_len(1);
        let leads = Mutex::new(Vec::new());
        let played = cases.map(|(index, case)| {
            let (played, lead) = self.play(&examiner, index, case)?;
            if let Some(lead) = lead {
                keep_earliest(&mut leads.lock().expect("nothing panics under this lock"), lead);
            }
            progress(&played);
            Ok(played)
        });
        summary.played = played.collect::<Result<_, Error>>()?;
        for lead in leads.into_inner().expect("nothing panics under this lock") {
            let failure = self.explain(&examiner, &summary.played[lead.case].case, lead);
            // Two leads may turn out to be one fault.
            if !summary.failures.iter().any(|known| known.finding().is_like(failure.finding())) {
                summary.failures.push(failure);
            }
        }
        Ok(summary)
    }

    fn prepare(&mut self) -> Result<(), Error> {
        G::check_setup(&self.setup).map_err(Error::Setup)?;
        let most = self.most_seats();
        if let Some(seats) = self.seats.filter(|seats| !(1..=most).contains(seats)) {
            return Err(Error::Setup(format!(
                "{} takes 1 to {most} players, not {seats}",
                G::NAME
            )));
        }
        if let Some(only) = env::var_os(ONLY).filter(|_| self.repeat.is_none()) {
            (self.seeds, self.replays) = match only.to_str().and_then(|seed| seed.parse().ok()) {
                Some(seed) => (vec![seed], Vec::new()),
                None => (Vec::new(), vec![only.into()]),
            };
        }
        Ok(())
    }

    fn most_seats(&self) -> u8 {
        G::max_players(&self.setup).clamp(1, limits::PLAYERS)
    }

    /// A case's scripts, and the panic that cut the making of one short.
    fn scripts(&self, case: &Case) -> Result<(Vec<Script<G>>, Option<Finding>), Error> {
        match case {
            Case::Seed(seed, players) => {
                let usual = [2, 1, limits::PLAYERS, 3, 4][(seed % 5) as usize];
                let start = Start {
                    seed: *seed,
                    seats: self.seats.unwrap_or(usual.min(self.most_seats())),
                };
                let (script, played) =
                    players.play(&self.setup, start, self.bot.as_ref(), self.max_ticks);
                Ok((vec![script], played.err()))
            }
            Case::Replay(path) => match files::load(path) {
                Ok(scripts) => Ok((scripts, None)),
                Err(error) => Err(Error::Replay { path: path.clone(), error }),
            },
        }
    }

    fn play(
        &self,
        examiner: &Examiner,
        index: usize,
        case: Case,
    ) -> Result<(Played, Option<Lead<G>>), Error> {
        let began = Instant::now();
        let (scripts, panic) = self.scripts(&case)?;
        let ticks = scripts.iter().map(|script| script.frames.len() as u64).sum();
        let mut lead = None;
        for script in scripts {
            let panic = panic.clone().map(|panic| (Comparison::Twice, panic));
            if let Some((comparison, finding)) = examiner.examine(&script, index == 0)?.or(panic) {
                lead = Some(Lead { script, comparison, finding, case: index });
                break;
            }
        }
        let finding = lead.as_ref().map(|lead| lead.finding.clone());
        Ok((Played { case, ticks, time: began.elapsed(), finding }, lead))
    }

    fn explain(&self, examiner: &Examiner, case: &Case, lead: Lead<G>) -> Failure {
        let diagnosis = examiner.diagnose(&lead.script, lead.comparison, &lead.finding);
        let save = |script: &Script<G>, cause| match lead.comparison {
            Comparison::Wire => Err("a replay would lose the same part".into()),
            _ => files::save(script, cause, &self.folder).map_err(|why| why.to_string()),
        };
        let shrunk = diagnosis.map(|Diagnosis { script, finding, variable }| Shrunk {
            replay: save(&script, finding.cause),
            frames: script.frames.len(),
            moves: moves::<G>(&script.frames),
            finding,
            variable,
        });
        let saved = shrunk.as_ref().and_then(|shrunk| shrunk.replay.clone().ok());
        let again = saved.map_or_else(|| case.clone(), Case::Replay);
        let repeat = self.repeat.as_deref().unwrap_or(&repeat_in_test)(&again);
        Failure { case: case.clone(), first: lead.finding, shrunk, repeat }
    }
}

fn repeat_in_test(case: &Case) -> String {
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
