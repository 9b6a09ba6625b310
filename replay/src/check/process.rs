//! Has another process play a script: this program again, or another build of it.
//!
//! The question goes to its standard input, and the answer is the end of its standard output.
//! Both are CBOR, so that builds of different ages understand each other.

use std::ffi::OsString;
use std::io::{self, BufWriter, Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use instep_sim::{Digest, Identity, limits};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::finding::Finding;
use super::machine::Machine;
use super::script::Script;
use super::subject::Subject;
use super::trial::{Departure, Trial};
use super::{Error, Saturation, portable};

/// Set to a game's name in a process that is there to answer.
pub(super) const ASKED: &str = "INSTEP_CHECK_ANSWER";
/// Parts the answer from whatever the game or a test harness printed before it.
pub(super) const MARKER: &[u8] = b"\n--- instep check answer 1 ---\n";

/// What comes first in a question, and can be read without the game's types.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Edition {
    pub game: String,
    pub state_version: u32,
}

impl Edition {
    pub fn of(identity: &Identity) -> Self {
        Self { game: identity.name.clone(), state_version: identity.state }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    /// To a question with hashes.
    Followed(Result<Option<Departure>, Finding>),
    /// To a question without: the chain at the end, unless the run stopped.
    Chain(Option<Digest>),
    Refused(String),
    /// To a question with hashes and conditions.
    Visited(Visit),
}

/// What a second process has seen.
#[derive(Serialize, Deserialize)]
pub(super) struct Visit {
    pub departure: Result<Option<Departure>, Finding>,
    pub saturations: Vec<Saturation>,
}

/// How a second process plays. They come last in a question, and another build gets none.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Conditions {
    pub machine: Machine,
    /// It plays other matches first, of at most so many ticks.
    pub earlier_matches: Option<usize>,
}

impl From<Machine> for Conditions {
    fn from(machine: Machine) -> Self {
        Self { machine, earlier_matches: None }
    }
}

pub(super) fn misunderstood(why: impl std::fmt::Display) -> String {
    format!("the two builds do not understand each other: {why}")
}

pub(super) fn write(value: &impl Serialize, out: impl Write) -> io::Result<()> {
    ciborium::into_writer(value, out).map_err(io::Error::other)
}

pub(super) fn read<T: DeserializeOwned>(from: impl io::Read) -> Result<T, String> {
    // In CBOR, a variant with fields is two levels.
    ciborium::de::from_reader_with_recursion_limit(from, 3 * limits::NESTING).map_err(misunderstood)
}

/// Sets or removes one environment variable.
pub(super) type Change = (OsString, Option<&'static str>);

/// A program with its arguments.
#[derive(Clone)]
pub(super) struct Program(Vec<OsString>);

impl Program {
    pub fn new(words: impl IntoIterator<Item: Into<OsString>>) -> Self {
        Self(words.into_iter().map(Into::into).collect())
    }

    /// The test that this thread runs, or else this process as it was started.
    pub fn itself(program: PathBuf) -> Self {
        let arguments = match test_name() {
            Some(test) => {
                [&test, "--exact", "--include-ignored", "--nocapture"].map(Into::into).into()
            }
            None => std::env::args_os().skip(1).collect::<Vec<_>>(),
        };
        Self::new([program.into()].into_iter().chain(arguments))
    }

    /// Where its run of `script` leaves the `hashes`.
    pub fn follow(
        &self,
        subject: &Subject,
        script: &Script,
        hashes: &[Digest],
    ) -> Result<Result<Option<Departure>, Finding>, Error> {
        match self.ask(subject, script, hashes, None, &[])? {
            Answer::Followed(departure) => Ok(departure),
            _ => Err(self.error("it answered another question")),
        }
    }

    /// What it sees of `trial` under `conditions`, in an environment with these `changes`.
    pub fn visit(
        &self,
        trial: &Trial<'_>,
        conditions: Conditions,
        changes: &[Change],
    ) -> Result<Visit, Error> {
        match self.ask(trial.subject, trial.script, &trial.hashes, Some(conditions), changes)? {
            Answer::Visited(visit) => Ok(visit),
            _ => Err(self.error("it answered another question")),
        }
    }

    /// The chain at the end of such a run of `script`, unless the run stops.
    pub fn chain(
        &self,
        subject: &Subject,
        script: &Script,
        conditions: Conditions,
        changes: &[Change],
    ) -> Result<Option<Digest>, Error> {
        match self.ask(subject, script, &[], Some(conditions), changes)? {
            Answer::Chain(chain) => Ok(chain),
            _ => Err(self.error("it answered another question")),
        }
    }

    fn ask(
        &self,
        subject: &Subject,
        script: &Script,
        hashes: &[Digest],
        conditions: Option<Conditions>,
        changes: &[Change],
    ) -> Result<Answer, Error> {
        let (program, arguments) = self.0.split_first().ok_or_else(|| self.error("it is empty"))?;
        let mut command = Command::new(program);
        command.args(arguments).env(ASKED, &subject.identity.name);
        // It would overrule the number of cores.
        command.env_remove("RAYON_NUM_THREADS");
        for (name, value) in changes {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        // From a file, the question cannot deadlock with a child that prints before it reads.
        let output = instep_os::fs::tempfile().and_then(|file| {
            let mut question = BufWriter::new(file);
            write(&Edition::of(&subject.identity), &mut question)?;
            write(&(portable::pack(subject, script), hashes), &mut question)?;
            conditions.iter().try_for_each(|conditions| write(conditions, &mut question))?;
            question.rewind()?;
            command.stdin(question.into_inner()?).output()
        });
        let output = output.map_err(|error| self.error(error))?;

        let Some(at) = output.stdout.windows(MARKER.len()).position(|text| text == MARKER) else {
            let complaints = String::from_utf8_lossy(&output.stderr);
            let lines: Vec<_> = complaints.lines().collect();
            let last_words = lines[lines.len().saturating_sub(8)..].join("\n");
            let why = format!("it ended without an answer ({})\n{last_words}", output.status);
            return Err(self.error(why.trim_end()));
        };
        match read(&output.stdout[at + MARKER.len()..]) {
            Ok(Answer::Refused(why)) | Err(why) => Err(self.error(why)),
            Ok(answer) => Ok(answer),
        }
    }

    fn error(&self, why: impl ToString) -> Error {
        let command = self.0.join(" ".as_ref()).display().to_string();
        Error::Program { command, why: why.to_string() }
    }
}

/// Rust's test harness names each test's thread after it.
pub(super) fn test_name() -> Option<String> {
    std::thread::current().name().filter(|&name| name != "main").map(Into::into)
}

/// Changes that make this machine look like another: its variables are gone, and the usual ones
/// that it lacks are there.
pub(super) fn another_environment() -> Vec<Change> {
    /// Beginnings of the names that a program or a test may need in order to start.
    const NEEDED: [&str; 9] = [
        "LD_",
        "DYLD_",
        "PATH",
        "SYSTEMROOT",
        "CARGO",
        "LLVM_",
        "QEMU_",
        "RUST_MIN",
        "INSTEP_CHECK",
    ];
    const USUAL: [&str; 14] = [
        "CI",
        "COMPUTERNAME",
        "DEBUG",
        "DISPLAY",
        "HOME",
        "HOSTNAME",
        "LANG",
        "LANGUAGE",
        "LC_ALL",
        "LOGNAME",
        "TERM",
        "TZ",
        "USER",
        "USERNAME",
    ];
    let is_needed = |name: &OsString| {
        let name = name.to_string_lossy().to_ascii_uppercase();
        NEEDED.iter().any(|needed| name.starts_with(needed))
    };
    let present = std::env::vars_os().map(|(name, _)| name).filter(|name| !is_needed(name));
    let lacking = USUAL.into_iter().filter(|name| std::env::var_os(name).is_none());
    present
        .map(|name| (name, None))
        .chain(lacking.map(|name| (name.into(), Some("instep"))))
        .collect()
}
