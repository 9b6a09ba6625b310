//! The kinds of fault that the check tells apart, each with its cure.

use serde::{Deserialize, Serialize};

/// The kind of fault behind a failure, judged by which comparison found it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The game or its bot panicked.
    Panic,
    /// The state, the setup or an input cannot be encoded or decoded.
    Encoding,
    /// Two runs in one process differ.
    Unrepeatable,
    /// Two runs in one process differ, but runs that each have a process agree.
    Static,
    /// A run differs from one a second earlier.
    Clock,
    /// A run differs when the setup has been through its bytes.
    Wire,
    /// A run differs when the state has been through its bytes.
    Snapshot,
    /// A run differs after going back to a copy of the state.
    Rollback,
    /// A run differs when its ticks are stepped as ones that nobody sees.
    Pass,
    /// A second process differs, if its environment variables do.
    Environment,
    /// A second process differs.
    Process,
    /// Another build differs.
    Build,
}

/// How a message speaks of a cause.
pub(super) struct Wording {
    pub name: &'static str,
    /// Where the right-hand value was seen.
    pub other_run: &'static str,
    pub cause: &'static str,
    pub cure: &'static str,
}

impl Cause {
    /// One word for it, as in JSON and in the names of saved replays.
    pub fn name(self) -> &'static str {
        self.wording().name
    }

    pub(super) fn wording(self) -> Wording {
        let [name, other_run, cause, cure] = match self {
            Self::Panic => [
                "panic",
                "",
                "a panic",
                "`step` must accept any input: refuse an illegal one, and let arithmetic saturate \
                 or wrap",
            ],
            Self::Encoding => [
                "encoding",
                "",
                "a value that cannot be hashed or sent",
                "change the field as the message says",
            ],
            Self::Unrepeatable => [
                "unrepeatable",
                "in a second run",
                "the order of a HashMap or HashSet, a clock, an unseeded generator or an address",
                "use BTreeMap and BTreeSet, count ticks, and draw from an Rng in the state",
            ],
            Self::Static => [
                "static",
                "in a second run",
                "a static or a thread-local, which the matches in one process share",
                "move it into the state",
            ],
            Self::Clock => [
                "clock",
                "at another time",
                "a clock, or something else outside the state that changes as time passes",
                "count ticks in the state, or put the date in the setup",
            ],
            Self::Wire => [
                "wire",
                "with the setup and inputs as a guest receives them",
                "a part of the setup or of an input that its bytes do not hold",
                "remove #[serde(skip)], or rebuild that part when deserializing; use no HashMap",
            ],
            Self::Snapshot => [
                "snapshot",
                "after a restore from bytes",
                "a part of the state that its bytes do not hold, or a Paged item changed through &",
                "remove #[serde(skip)], or rebuild that part when deserializing; use no atomic",
            ],
            Self::Rollback => [
                "rollback",
                "after a rollback",
                "a Clone that shares or drops a part of the state, or a step that writes elsewhere",
                "derive Clone, and keep no Arc<Mutex> or shared atomic in the state or the setup",
            ],
            Self::Pass => [
                "pass",
                "when the tick is played again",
                "a step whose result depends on its `Pass`",
                "let `Pass::Again` skip only drawing and sound",
            ],
            Self::Environment => [
                "environment",
                "with other environment variables",
                "an environment variable",
                "read it once, outside the game, and put its value in the setup",
            ],
            Self::Process => [
                "process",
                "in a second process",
                "the process's ID, an address, or a static that an earlier match has filled",
                "let `start` and `step` read nothing but their arguments",
            ],
            Self::Build => [
                "build",
                "in the other build",
                "an overflow, a debug_assert!, a usize, float arithmetic, or a change of rules",
                "use saturating or wrapping integers of a fixed width; if the rules did change, \
                 raise RULES_VERSION",
            ],
        };
        Wording { name, other_run, cause, cure }
    }
}
