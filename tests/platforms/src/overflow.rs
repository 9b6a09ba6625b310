//! Checks a game whose gold overflows, against the builds that the arguments name. A release
//! build wraps and passes alone; against a debug build, which panics, it must fail.

use std::process::ExitCode;

use instep_replay::check::{Check, Error};
use instep_sim::{Frame, Game, Start};

struct Miser;

impl Game for Miser {
    const NAME: &'static str = "miser";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type State = u8;
    type Input = u8;
    type Event = ();

    fn start(_: &(), _: &Start) -> u8 {
        0
    }

    fn step(_: &(), gold: &mut u8, frame: &Frame<u8>, _: &mut Vec<()>) {
        frame.inputs.iter().for_each(|earned| *gold += earned);
    }
}

fn main() -> Result<ExitCode, Error> {
    let builds = std::env::args_os().skip(1);
    let summary =
        builds.fold(Check::<Miser>::new(()), |check, build| check.against([build])).run()?;
    println!("{summary}");
    Ok(u8::from(!summary.passed()).into())
}
