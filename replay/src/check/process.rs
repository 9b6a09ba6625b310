//! Has another process play a script: this program again, or another build of it.
//!
//! The question goes to its standard input, and the answer is the end of its standard output.
//! Both are CBOR, so that builds of different ages understand each other.

use std::ffi::OsString;
use std::io::{self, BufWriter, Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use instep_sim::simulation::Factory;
use instep_sim::{Digest, Game, Identity, Tick, limits};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::Error;
use super::finding::{Finding, attempt};
use super::portable::{self, PortableScript};
use super::script::Script;
use super::subject::Subject;
use super::trial::{Departure, Trial, follow};

/// Set to a game's name in a process that is there to answer.
pub(super) const ASKED: &str = "INSTEP_CHECK_ANSWER";
/// Parts the answer from whatever the game or a test harness printed before it.
const MARKER: &[u8] = b"\n--- instep check answer 1 ---\n";

/// What comes first in a question, and can be read without the game's types.
#[derive(PartialEq, Serialize, Deserialize)]
struct Edition {
    game: String,
    state_version: u32,
}

impl Edition {
    fn of(identity: &Identity) -> Self {
        Self { game: identity.name.clone(), state_version: identity.state }
    }
}

#[derive(Serialize, Deserialize)]
enum Answer {
    /// To a question with hashes.
    Followed(Result<Option<Departure>, Finding>),
    /// To a question without: the chain at the end, unless the run stopped.
    Chain(Option<Digest>),
    Refused(String),
}

/// Reads a check's question from standard input, plays it, and answers on standard output.
///
/// A program that is given to [`Check::against`](super::Check::against) calls this.
pub fn answer<G: Game>() -> io::Result<()> {
    answer_with(instep_sim::GameSimulation::<G>::factory())
}

/// The same for any [`Simulation`](instep_sim::Simulation).
pub fn answer_with(factory: Factory) -> io::Result<()> {
    let answer = consider(&Subject::new(factory), io::stdin().lock());
    let answer = answer.unwrap_or_else(Answer::Refused);
    let mut out = BufWriter::new(io::stdout().lock());
    out.write_all(MARKER)?;
    write(&answer, &mut out)?;
    out.flush()
}

fn consider(subject: &Subject, mut question: impl io::Read) -> Result<Answer, String> {
    let (asked, own): (Edition, _) = (read(&mut question)?, Edition::of(&subject.identity));
    if asked != own {
        return Err(format!(
            "it has {} with state version {}, whose hashes cannot be compared with those of {} \
             with state version {}",
            own.game, own.state_version, asked.game, asked.state_version
        ));
    }
    let (script, hashes): (PortableScript, Vec<Digest>) = read(&mut question)?;
    let mut world = (subject.factory)();
    let script = portable::unpack(&*world, script).map_err(misunderstood)?;
    // A refusal ends the check. A panic is a finding, and the run below makes it.
    if let Ok(Err(why)) = attempt(Tick::ZERO, || Ok(world.start(&script.setup, &script.start))) {
        return Err(why.to_string());
    }
    if !hashes.is_empty() {
        return Ok(Answer::Followed(follow(&subject.factory, &script, &hashes, |_, _| Ok(()))));
    }
    let run = subject.begin(&script).and_then(|run| run.play(&script.frames));
    Ok(Answer::Chain(run.ok().map(|run| run.at.chain)))
}

fn misunderstood(why: impl std::fmt::Display) -> String {
    format!("the two builds do not understand each other: {why}")
}

fn write(value: &impl Serialize, out: impl Write) -> io::Result<()> {
    ciborium::into_writer(value, out).map_err(io::Error::other)
}

fn read<T: DeserializeOwned>(from: impl io::Read) -> Result<T, String> {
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

    /// Where its run leaves the hashes of `trial`, in an environment with these `changes`.
    pub fn follow(
        &self,
        trial: &Trial<'_>,
        changes: &[Change],
    ) -> Result<Result<Option<Departure>, Finding>, Error> {
        match self.ask(trial.subject, trial.script, &trial.hashes, changes)? {
            Answer::Followed(departure) => Ok(departure),
            _ => Err(self.error("it answered another question")),
        }
    }

    /// The chain at the end of its run of `script`.
    pub fn chain(&self, subject: &Subject, script: &Script) -> Result<Option<Digest>, Error> {
        match self.ask(subject, script, &[], &[])? {
            Answer::Chain(chain) => Ok(chain),
            _ => Err(self.error("it answered another question")),
        }
    }

    fn ask(
        &self,
        subject: &Subject,
        script: &Script,
        hashes: &[Digest],
        changes: &[Change],
    ) -> Result<Answer, Error> {
        let (program, arguments) = self.0.split_first().ok_or_else(|| self.error("it is empty"))?;
        let mut command = Command::new(program);
        command.args(arguments).env(ASKED, &subject.identity.name);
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
