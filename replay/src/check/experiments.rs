//! Shows a fault's cause: plays its match in new processes, which differ in one thing each.

use instep_sim::Digest;
use rayon::prelude::*;

use super::Cause;
use super::machine::{self, Machine, Threads};
use super::process::{Change, Conditions, Program, another_environment};
use super::script::Script;
use super::subject::Subject;

/// The numbers of cores that a game is tried on.
pub(super) const CORES: [u8; 3] = [1, 16, 3];
/// The order of a map with two keys stays the same under half of them.
const RANDOM_SEEDS: u64 = 8;
/// A match that varies by itself may come out alike twice by chance.
const REPEATS: usize = 4;

/// Something outside the state that a match has been shown to depend on.
pub(super) struct Proof {
    pub cause: Cause,
    /// The environment variable at fault.
    pub variable: Option<String>,
}

pub(super) struct Experiments<'a> {
    pub program: &'a Program,
    pub subject: &'a Subject,
    pub script: &'a Script,
}

impl Experiments<'_> {
    /// Whether the match stays the same when all is changed at once. That spares the rest.
    pub fn is_unmoved(&self) -> bool {
        let strange =
            |cores| Conditions { machine: Machine::strange(cores), ..self.after_others() };
        let changes = another_environment();
        let runs =
            [(Machine::PLAIN.into(), &[][..]), (strange(1), &changes), (strange(16), &changes)];
        let chains = runs.into_par_iter().map(|(how, changes)| self.chain(how, changes));
        are_alike(&chains.collect::<Vec<_>>())
    }

    /// `None` if nothing changes the match, or if it changes though nothing else does.
    pub fn run(&self) -> Option<Proof> {
        let plain = Machine::PLAIN;
        let expected = self.steady(plain.into())?;
        // A change is a cause only if it leads to another match, and to the same one each time.
        let changes_it = |how: Conditions| {
            let changed = self.chain(how, &[]);
            changed != expected && self.steady(how) == Some(changed)
        };
        let races = |cores| {
            let in_order = |threads| self.chain(Machine { cores, threads, ..plain }, &[]);
            in_order(Threads::InTurn) != in_order(Threads::OutOfTurn)
        };
        let is_shown = |cause: &Cause| match cause {
            Cause::Static => changes_it(self.after_others()),
            _ if !machine::IS_SUPPORTED => false,
            Cause::Clock => changes_it(Machine { is_slow: true, ..plain }.into()),
            Cause::Threads => CORES.into_par_iter().any(races),
            Cause::Cores => {
                CORES[1..].par_iter().any(|&cores| changes_it(Machine { cores, ..plain }.into()))
            }
            _ => (1..=RANDOM_SEEDS)
                .into_par_iter()
                .any(|random| changes_it(Machine { random, ..plain }.into())),
        };
        // Statics come last, since the seed of hash maps is one.
        let suspects =
            [Cause::Clock, Cause::Threads, Cause::Cores, Cause::Unrepeatable, Cause::Static];
        match suspects.into_iter().find(is_shown) {
            Some(cause) => Some(Proof { cause, variable: None }),
            None => {
                let variable = Some(self.variables_at_fault(expected)?);
                Some(Proof { cause: Cause::Environment, variable })
            }
        }
    }

    fn after_others(&self) -> Conditions {
        Conditions { machine: Machine::PLAIN, earlier_matches: Some(self.script.frames.len()) }
    }

    /// The chain, if several processes agree on it.
    fn steady(&self, how: Conditions) -> Option<Option<Digest>> {
        let chains: Vec<_> = (0..REPEATS).into_par_iter().map(|_| self.chain(how, &[])).collect();
        are_alike(&chains).then_some(chains[0])
    }

    /// Halves the changes to the environment for as long as one half is enough to fail.
    fn variables_at_fault(&self, expected: Option<Digest>) -> Option<String> {
        let fails =
            |changes: &&[Change]| (0..2).all(|_| self.chain(Machine::PLAIN, changes) != expected);
        let changes = another_environment();
        let mut suspects = Some(&changes[..]).filter(fails)?;
        while suspects.len() > 1 {
            let halves = <[_; 2]>::from(suspects.split_at(suspects.len() / 2));
            let Some(half) = halves.into_iter().find(fails) else { break };
            suspects = half;
        }
        let names: Vec<_> = suspects.iter().map(|(name, _)| name.to_string_lossy()).collect();
        Some(names.join(" or "))
    }

    /// `None` if the run stops, or its process does.
    fn chain(&self, how: impl Into<Conditions>, changes: &[Change]) -> Option<Digest> {
        self.program.chain(self.subject, self.script, how.into(), changes).ok()?
    }
}

fn are_alike(chains: &[Option<Digest>]) -> bool {
    chains.iter().all(|chain| *chain == chains[0])
}
