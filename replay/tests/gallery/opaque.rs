//! The check on a simulation that is no `Game`, sound and with planted faults.

use std::sync::Arc;

use instep_replay::check::{Cause, Failure, RawCheck};
use instep_sim::simulation::{Error, Pass, raw_bot};
use instep_sim::{Identity, RawFrame, Simulation, Step};

/// Four bytes of memory, and a register that its bytes do not hold.
struct Machine {
    memory: [u8; 4],
    register: u8,
    /// What one seat's input does.
    program: fn(&mut Self, &[u8], Pass),
}

impl Simulation for Machine {
    fn identity(&self) -> Identity {
        Identity::new("machine", 1)
    }

    fn step(&mut self, frame: &RawFrame, step: &mut Step<'_>) {
        frame.inputs.iter().for_each(|input| (self.program)(self, input, step.pass));
    }

    fn export(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        out.extend(self.memory);
        Ok(())
    }

    fn import(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.memory = bytes.try_into().map_err(|_| "the memory is 4 bytes")?;
        Ok(())
    }
}

fn check(program: fn(&mut Machine, &[u8], Pass)) -> RawCheck {
    let factory = move || Box::new(Machine { memory: [0; 4], register: 0, program }) as _;
    RawCheck::of(Arc::new(factory), []).seeds([1]).max_ticks(2000)
}

/// The one failure of `program`, which its saved replay must show too.
fn caught(program: fn(&mut Machine, &[u8], Pass), cause: Cause) -> Failure {
    let folder = tempfile::tempdir().unwrap();
    let run = |check: RawCheck| check.save_in(folder.path()).run().unwrap().failures.remove(0);
    let failure = run(check(program));
    let saved = failure.shrunk.clone().unwrap().replay.unwrap();
    assert_eq!(run(check(program).seeds([]).replay(saved)).finding().cause, cause);
    assert_eq!(failure.finding().cause, cause, "{failure}");
    failure
}

#[test]
fn a_sound_machine_passes_with_its_bot() {
    let sound = |machine: &mut Machine, input: &[u8], _| {
        machine.memory.iter_mut().zip(input).for_each(|(cell, byte)| *cell ^= byte);
    };
    let bot = raw_bot(|machine: &Machine, _, _| vec![machine.memory[0].wrapping_add(1)]);
    let summary = check(sound).raw_bot(bot).run().unwrap().to_string();
    assert_eq!(summary, "machine passed: 3 matches, 6000 ticks, all alike in every run");
}

#[test]
fn a_register_that_is_not_exported() {
    let program = |machine: &mut Machine, input: &[u8], _| {
        machine.memory[2] = machine.register;
        machine.register |= u8::from(!input.is_empty());
    };
    assert_eq!(
        caught(program, Cause::Snapshot).finding().to_string(),
        "tick 2: byte 2 is 1, but 0 after a restore from bytes"
    );
}

#[test]
fn a_step_that_skips_more_than_drawing() {
    let program = |machine: &mut Machine, _: &[u8], pass| {
        machine.memory[3] = u8::from(pass == Pass::New);
    };
    assert_eq!(
        caught(program, Cause::Pass).finding().to_string(),
        "tick 1: byte 3 is 1, but 0 when the tick is played again"
    );
}

#[test]
fn the_id_of_the_process() {
    let program = |machine: &mut Machine, _: &[u8], _| {
        machine.memory = std::process::id().to_le_bytes();
    };
    let failure = caught(program, Cause::Process);
    assert!(failure.finding().fields[0].path.starts_with("byte "), "{failure}");
}

#[test]
fn a_rare_input_is_shrunk_to_the_byte_that_matters() {
    let program = |_: &mut Machine, input: &[u8], _| assert_ne!(input.get(2), Some(&200));
    let shrunk = caught(program, Cause::Panic).shrunk.unwrap();
    assert_eq!(shrunk.moves, ["tick 1, seat 0: [0, 0, 200, 0]"]);
}
