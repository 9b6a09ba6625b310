//! What a check has to say.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use instep_sim::inspect::to_value;
use instep_sim::simulation::Part;
use instep_sim::{RawFrame, Tick};

use super::cause::NOT_SHOWN;
use super::subject::Subject;
use super::{Finding, Players, Saturation, machine};

const FIELDS_SHOWN: usize = 5;
const MOVES_SHOWN: usize = 8;
const SATURATIONS_SHOWN: usize = 10;

/// One match of a check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Case {
    /// One made up from a seed.
    Seed(u64, Players),
    /// One read from a file.
    Replay(PathBuf),
}

/// How one case went.
#[derive(Clone, Debug)]
pub struct Played {
    /// Which one.
    pub case: Case,
    /// How many frames it has.
    pub ticks: u64,
    /// How long its comparisons took.
    pub time: Duration,
    /// What went wrong, if anything did.
    pub finding: Option<Finding>,
    /// What its comparisons had time for.
    pub coverage: Coverage,
}

/// How much of a match was examined.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Coverage {
    /// The ticks that were compared between runs.
    pub compared: u64,
    /// The last of them.
    pub last_tick: Tick,
    /// The ticks at which a run was restored from bytes.
    pub restored: u64,
    /// The ticks at which a run was rolled back.
    pub rolled_back: u64,
    /// The ticks that another build had no time for.
    pub unseen_by_other_builds: u64,
    /// There was no time to compare all of it.
    pub is_cut_short: bool,
    /// Where its arithmetic saturated.
    pub saturations: Vec<Saturation>,
}

/// A fault, explained. It prints as the whole message.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The first case that has it.
    pub case: Case,
    /// What that case showed.
    pub first: Finding,
    /// What is left of that case once shrunk. `None` if its frames alone do not bring the fault
    /// back, as when a bot panics.
    pub shrunk: Option<Shrunk>,
    /// Whether an experiment has shown the cause. If not, it says only how the fault was found.
    pub is_shown: bool,
    /// A command that shows the fault again.
    pub repeat: String,
}

/// The smallest match found that has a fault.
#[derive(Clone, Debug)]
pub struct Shrunk {
    /// What it shows.
    pub finding: Finding,
    /// The environment variable at fault.
    pub variable: Option<String>,
    /// How many frames it has.
    pub frames: usize,
    /// All that happens in them, a line each.
    pub moves: Vec<String>,
    /// Its replay, or why none was saved.
    pub replay: Result<PathBuf, String>,
}

/// The result of a check. It prints as the failures and a closing line.
#[derive(Clone, Debug)]
pub struct Summary {
    /// The game's name.
    pub game: String,
    /// Every case that was played, in order.
    pub played: Vec<Played>,
    /// One for each kind of fault found.
    pub failures: Vec<Failure>,
    /// How many cases there was no time for.
    pub skipped: usize,
    /// How long the check took.
    pub time: Duration,
}

impl Summary {
    /// Whether nothing was found.
    pub fn passed(&self) -> bool {
        self.failures.is_empty()
    }

    /// The frames of all cases.
    pub fn ticks(&self) -> u64 {
        self.played.iter().map(|played| played.ticks).sum()
    }

    /// How many cases failed.
    pub fn failed(&self) -> usize {
        self.played.iter().filter(|played| played.finding.is_some()).count()
    }

    /// The places where arithmetic saturated without failing the check, each with its first case.
    pub fn saturations(&self) -> Vec<(&Case, &Saturation)> {
        let failed = self.failures.iter().filter_map(|failure| failure.first.location.as_ref());
        let mut known: BTreeSet<_> = failed.collect();
        let all = self.played.iter().flat_map(|played| {
            played.coverage.saturations.iter().map(move |found| (&played.case, found))
        });
        all.filter(|(_, found)| known.insert(&found.place)).collect()
    }

    /// How many cases were ended early for lack of time.
    pub fn cut_short(&self) -> usize {
        self.played.iter().filter(|played| played.coverage.is_cut_short).count()
    }

    /// The sum of one count of each case's coverage.
    pub fn total(&self, count: impl Fn(&Coverage) -> u64) -> u64 {
        self.played.iter().map(|played| count(&played.coverage)).sum()
    }

    /// What the check has covered, in a few lines.
    pub fn coverage(&self) -> String {
        let last =
            self.played.iter().map(|played| played.coverage.last_tick).max().unwrap_or_default();
        let mut text = format!(
            "covered: {} ticks in {:.0} s, as far as tick {last}; restored at {}, rolled \
             back at {}",
            self.total(|of| of.compared),
            self.time.as_secs_f64(),
            self.total(|of| of.restored),
            self.total(|of| of.rolled_back),
        );
        if self.cut_short() + self.skipped > 0 {
            let cut = count(self.cut_short(), "match was", "matches were");
            text += &format!("\n  {cut} cut short and {} left out", self.skipped);
            text += "; a longer budget covers more";
        }
        if let unseen @ 1.. = self.total(|of| of.unseen_by_other_builds) {
            text += &format!("\n  another build had no time for {unseen} of the ticks");
        }
        if !machine::IS_SUPPORTED {
            text += "\n  on this system, clocks, threads and cores are not varied";
        }
        text
    }

    /// What follows the failures: notes on saturation, the coverage if time has limited it or it is
    /// `always` wanted, and the verdict.
    pub fn closing(&self, always: bool) -> String {
        let saturations = self.saturations();
        let notes = saturations.iter().take(SATURATIONS_SHOWN);
        let mut lines: Vec<_> = notes.map(|(case, at)| format!("note: {at}, in {case}")).collect();
        if let Some(more @ 1..) = saturations.len().checked_sub(SATURATIONS_SHOWN) {
            lines.push(format!("note: {more} more places saturate"));
        }
        let is_sampled = self.total(|of| of.restored) < self.total(|of| of.compared)
            || self.total(|of| of.unseen_by_other_builds) > 0;
        if always || self.cut_short() + self.skipped > 0 || (is_sampled && self.passed()) {
            lines.push(self.coverage());
        }
        lines.push(self.verdict());
        lines.join("\n")
    }

    /// The closing line.
    pub fn verdict(&self) -> String {
        let (game, matches) = (&self.game, count(self.played.len(), "match", "matches"));
        match self.failed() {
            0 => {
                format!("{game} passed: {matches}, {} ticks, all alike in every run", self.ticks())
            }
            failed => format!("{game} failed in {failed} of {matches}"),
        }
    }
}

impl Failure {
    /// The finding that says most: that of the shrunk match, if there is one.
    pub fn finding(&self) -> &Finding {
        self.shrunk.as_ref().map_or(&self.first, |shrunk| &shrunk.finding)
    }
}

/// Lines for what players do in `frames`.
pub(super) fn moves(subject: &Subject, frames: &[RawFrame]) -> Vec<String> {
    let (world, mut lines) = ((subject.factory)(), Vec::new());
    for frame in frames {
        let tick = frame.tick;
        lines.extend(frame.paused.then(|| format!("tick {tick} is paused")));
        lines.extend(frame.left.iter().map(|seat| format!("tick {tick}, seat {seat} leaves")));
        lines.extend(frame.joined.iter().map(|seat| format!("tick {tick}, seat {seat} returns")));
        for (seat, input) in frame.by_seat().filter(|(_, input)| **input != subject.idle) {
            let input = world.describe(Part::Input, input).unwrap_or_else(|| to_value(input));
            lines.push(format!("tick {tick}, seat {seat}: {input:.120}"));
        }
    }
    lines
}

fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Seed(seed, players) => write!(f, "seed {seed} with {players}"),
            Self::Replay(path) => path.display().fmt(f),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let finding = self.finding();
        let wording = if self.is_shown { finding.cause.wording() } else { NOT_SHOWN };
        writeln!(f, "{finding}")?;
        for field in finding.fields.iter().take(FIELDS_SHOWN).skip(1) {
            writeln!(f, "  also:   {}", finding.describe(field))?;
        }
        if finding.field_count > FIELDS_SHOWN {
            writeln!(f, "  also:   {} more", finding.field_count - FIELDS_SHOWN)?;
        }
        match self.shrunk.as_ref().and_then(|shrunk| shrunk.variable.as_ref()) {
            Some(variable) => writeln!(f, "  cause:  the environment variable {variable}")?,
            None => writeln!(f, "  cause:  {}", wording.cause)?,
        }
        if !wording.shown.is_empty() {
            writeln!(f, "  shown:  {}", wording.shown)?;
        }
        writeln!(f, "  cure:   {}", wording.cure)?;
        writeln!(f, "  found:  in {}, at tick {}", self.case, self.first.tick)?;
        match &self.shrunk {
            Some(shrunk) => shrunk.fmt(f)?,
            None => writeln!(f, "  shrunk: no; the frames alone do not bring it back")?,
        }
        write!(f, "  repeat: {}", self.repeat)
    }
}

impl fmt::Display for Shrunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quiet = if self.frames > 0 && self.moves.is_empty() { " without input" } else { "" };
        writeln!(f, "  shrunk: to {}{quiet}", count(self.frames, "frame", "frames"))?;
        let hidden = self.moves.len().saturating_sub(MOVES_SHOWN);
        if hidden > 0 {
            writeln!(f, "          after {hidden} earlier moves:")?;
        }
        self.moves[hidden..].iter().try_for_each(|line| writeln!(f, "          {line}"))?;
        match &self.replay {
            Ok(path) => writeln!(f, "  saved:  {}", path.display()),
            Err(why) => writeln!(f, "  saved:  no; {why}"),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.failures.iter().try_for_each(|failure| writeln!(f, "{failure}\n"))?;
        f.write_str(&self.closing(false))
    }
}
