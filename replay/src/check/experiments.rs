//! Shows a fault's cause: plays its match in new processes, which differ in one thing each.

use instep_sim::Digest;

use super::machine::{self, Machine, Threads};
use super::process::{Change, Conditions, Program, another_environment};
use super::script::Script;
use super::subject::Subject;
use super::{Cause, Error};

/// The numbers of cores that a game is tried on.
pub(super) const CORES: [u8; 3] = [1, 16, 3];
/// The order of a map with two keys stays the same under half of them.
const RANDOM_SEEDS: u64 = 8;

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
    /// `None` if nothing changes the match, or if it changes though nothing else does.
    pub fn run(&self) -> Result<Option<Proof>, Error> {
        let plain = Machine::PLAIN;
        let expected = self.chain(plain, &[])?;
        let is_steady = || Ok::<_, Error>(self.chain(plain, &[])? == expected);
        if !is_steady()? {
            return Ok(None);
        }
        let proof = self.find_change(expected)?;
        // A match that varies by itself may have agreed by chance.
        for _ in 0..proof.as_ref().map_or(0, |_| 3) {
            if !is_steady()? {
                return Ok(None);
            }
        }
        Ok(proof)
    }

    fn find_change(&self, expected: Option<Digest>) -> Result<Option<Proof>, Error> {
        let (plain, shown) = (Machine::PLAIN, |cause| Ok(Some(Proof { cause, variable: None })));
        if machine::IS_SUPPORTED {
            if self.chain(Machine { is_slow: true, ..plain }, &[])? != expected {
                return shown(Cause::Clock);
            }
            for cores in CORES {
                let in_turn = self.chain(Machine { cores, ..plain }, &[])?;
                let threads = Threads::OutOfTurn;
                if self.chain(Machine { cores, threads, ..plain }, &[])? != in_turn {
                    return shown(Cause::Threads);
                } else if in_turn != expected {
                    return shown(Cause::Cores);
                }
            }
            for random in 1..=RANDOM_SEEDS {
                if self.chain(Machine { random, ..plain }, &[])? != expected {
                    return shown(Cause::Unrepeatable);
                }
            }
        }
        let earlier_matches = Some(self.script.frames.len());
        if self.chain(Conditions { machine: plain, earlier_matches }, &[])? != expected {
            return shown(Cause::Static);
        }
        let variable = self.variables_at_fault(expected);
        Ok(variable.map(|name| Proof { cause: Cause::Environment, variable: Some(name) }))
    }

    /// Halves the changes to the environment for as long as one half is enough to fail.
    fn variables_at_fault(&self, expected: Option<Digest>) -> Option<String> {
        let fails = |changes: &&[Change]| {
            self.chain(Machine::PLAIN, changes).is_ok_and(|chain| chain != expected)
        };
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

    fn chain(
        &self,
        conditions: impl Into<Conditions>,
        changes: &[Change],
    ) -> Result<Option<Digest>, Error> {
        self.program.chain(self.subject, self.script, conditions.into(), changes)
    }
}
