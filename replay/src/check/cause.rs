//! The kinds of fault that the check tells apart, each with its cure.

use serde::{Deserialize, Serialize};

/// The kind of fault behind a failure. [`Failure::is_shown`](super::Failure::is_shown) says whether
/// an experiment bears it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The game or its bot panicked.
    Panic,
    /// The state, the setup or an input cannot be encoded or decoded.
    Encoding,
    /// Two runs differ. If it is shown, they do so with the system's random numbers.
    Unrepeatable,
    /// A run differs after other matches in its process.
    Static,
    /// A run differs with the clock.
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
    /// A second process differs, and no experiment shows why.
    Process,
    /// Another build differs.
    Build,
    /// A run differs with the order in which its threads finish.
    Threads,
    /// A run differs with the number of cores.
    Cores,
    /// Fixed-point arithmetic saturated in a match without random inputs.
    Saturation,
}

/// How a message speaks of a cause.
pub(super) struct Wording {
    pub name: &'static str,
    /// Where the right-hand value was seen.
    pub other_run: &'static str,
    pub cause: &'static str,
    /// The experiment that shows it, unless the first line says all.
    pub shown: &'static str,
    pub cure: &'static str,
}

/// For a fault whose cause no experiment has shown.
pub(super) const NOT_SHOWN: Wording = Wording {
    name: "",
    other_run: "",
    cause: "not shown; something outside the state differs from run to run",
    shown: "",
    cure: "look for a generator that the system seeds, an address, the process's ID, a file, \
           hash order, a clock, threads or a static",
};

impl Cause {
    /// One word for it, as in JSON and in the names of saved replays.
    pub fn name(self) -> &'static str {
        self.wording().name
    }

    pub(super) fn wording(self) -> Wording {
        let [name, other_run, cause, shown, cure] = match self {
            Self::Panic => [
                "panic",
                "",
                "a panic",
                "",
                "`step` must accept any input: refuse an illegal one, and let arithmetic saturate \
                 or wrap",
            ],
            Self::Encoding => [
                "encoding",
                "",
                "a value that cannot be hashed or sent",
                "",
                "change the field as the message says",
            ],
            Self::Unrepeatable => [
                "unrepeatable",
                "in a second run",
                "the system's random numbers, as in the order of a HashMap or an unseeded generator",
                "runs agree while those numbers are fixed, and differ when only they change",
                "use BTreeMap and BTreeSet, and draw from an Rng in the state",
            ],
            Self::Static => [
                "static",
                "in a second run",
                "a static, such as a OnceLock, or a thread-local: the matches in a process share it",
                "new processes agree, and differ when they have played another match first",
                "move it into the state or the setup",
            ],
            Self::Clock => [
                "clock",
                "at another time",
                "a clock: the date, or a limit on the time that some work may take",
                "runs differ when only the clock does",
                "count ticks or pieces of work in the state, or put the date in the setup",
            ],
            Self::Wire => [
                "wire",
                "with the setup and inputs as a guest receives them",
                "a part of the setup or of an input that its bytes do not hold",
                "plain runs agree, and one on the setup before it was encoded differs each time",
                "remove #[serde(skip)], or rebuild that part when deserializing; use no HashMap",
            ],
            Self::Snapshot => [
                "snapshot",
                "after a restore from bytes",
                "something that the world keeps between ticks, and that its bytes do not hold",
                "plain runs agree, and a restored one differs each time",
                "look for a cache that goes stale or whose misses count, a skipped field, a \
                 container that comes back in another order (as slotmap does), or a Paged item \
                 changed through &",
            ],
            Self::Rollback => [
                "rollback",
                "after a rollback",
                "a Clone that shares or drops a part of the state, or a step that writes elsewhere",
                "plain and restored runs agree, and one that goes back to a copy differs each time",
                "derive Clone, and keep no Arc<Mutex> or shared atomic in the state or the setup",
            ],
            Self::Pass => [
                "pass",
                "when the tick is played again",
                "a step whose result depends on its `Pass`",
                "plain runs agree, and one with `Pass::Again` differs each time",
                "let `Pass::Again` skip only drawing and sound",
            ],
            Self::Environment => [
                "environment",
                "with other environment variables",
                "an environment variable",
                "new processes agree, and differ when only that changes",
                "read it once, outside the game, and put its value in the setup",
            ],
            Self::Process => {
                ["process", "in a second process", NOT_SHOWN.cause, "", NOT_SHOWN.cure]
            }
            Self::Build => [
                "build",
                "in the other build",
                "something in which the builds differ",
                "this build's runs agree, and the other's differs each time",
                "look for an overflow, a debug_assert!, a usize or float arithmetic; if the rules \
                 did change, raise RULES_VERSION",
            ],
            Self::Threads => [
                "threads",
                "in a second run",
                "the order in which threads finish",
                "runs agree while threads take turns, and differ when only their order changes",
                "give each thread a part of its own, and merge the results in the order of the parts",
            ],
            Self::Cores => [
                "cores",
                "with another number of cores",
                "the number of cores",
                "runs agree on one number of cores, and differ when only that changes",
                "split work into a fixed number of parts, however many threads play them",
            ],
            Self::Saturation => [
                "saturation",
                "",
                "fixed-point arithmetic that saturates",
                "",
                "use Fx64, a smaller unit or a bound; if it is meant, allow saturation in the check",
            ],
        };
        Wording { name, other_run, cause, shown, cure }
    }
}
