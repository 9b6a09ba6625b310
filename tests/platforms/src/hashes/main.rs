//! Prints a line for every tick of some matches: the game, the seed, the tick and the hash.
//! Every platform must print the same, but for the game with the planted fault.

mod numbers;

use std::error::Error;
use std::fmt::Write;
use std::sync::Arc;

use instep_defense::{Content, Defense, Files};
use instep_sim::{Bot, Frame, Game, Pilot, RandomBot, Rng, Runner, Seats, Start};
use instep_tactics::{Tactics, TacticsBot};
use numbers::{Arithmetic, PlantedCast};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// WebAssembly has no files to read.
macro_rules! data {
    ($name:literal) => {
        include_str!(concat!("../../../../data/", $name))
    };
}

fn main() -> Result<()> {
    print!("{}", report()?);
    Ok(())
}

/// The report as a C string, for `run.mjs`: WebAssembly has no standard output either.
#[cfg(target_arch = "wasm32")]
#[allow(unsafe_code, reason = "the name must survive for Node to call it")]
#[unsafe(no_mangle)]
extern "C" fn hashes() -> *const std::ffi::c_char {
    let report = report().unwrap_or_else(|error| error.to_string());
    std::ffi::CString::new(report).unwrap_or_default().into_raw()
}

fn report() -> Result<String> {
    let content = Content::read(Files {
        config: data!("config.json"),
        stages: data!("stages.json"),
        units: data!("units.json"),
        enemies: data!("enemies.json"),
        waves: data!("waves.json"),
    })?;
    let defense = instep_defense::Setup::new(content, None, None)?;
    let tactics = instep_tactics::Setup::from_files(|name| -> Result<_> {
        Ok(match name {
            "tactics/rules.json" => data!("tactics/rules.json"),
            "tactics/heroes.json" => data!("tactics/heroes.json"),
            "tactics/enemies.json" => data!("tactics/enemies.json"),
            "tactics/layouts.json" => data!("tactics/layouts.json"),
            "tactics/run.json" => data!("tactics/run.json"),
            other => return Err(format!("{other} is not built in").into()),
        })
    })?;

    let mut lines = String::new();
    play::<Defense>(defense, instep_defense::bot, &mut lines)?;
    play::<Tactics>(tactics, TacticsBot, &mut lines)?;
    play::<Arithmetic>((), RandomBot, &mut lines)?;
    play::<PlantedCast>((), RandomBot, &mut lines)?;
    Ok(lines)
}

/// Plays four whole matches, from the most players down. Every other one has random inputs too.
fn play<G: Game>(setup: G::Setup, bot: impl Bot<G>, lines: &mut String) -> Result<()> {
    let (setup, bot) = (Arc::new(setup), Arc::new(bot));
    for fewer in 0..4 {
        let seats = G::max_players(&setup).saturating_sub(fewer).max(1);
        let (seed, mut rng) = (fewer.into(), Rng::new(fewer.into()));
        let mut runner = Runner::<G>::new(setup.clone(), &Start { seed, seats })?;
        let pilots = Seats::first(seats).iter().map(|seat| Pilot::new(bot.clone(), seat, seed));
        let mut pilots: Vec<Pilot<G>> = pilots.collect();
        loop {
            let (seen, due) = (runner.tick(), runner.tick().next());
            writeln!(lines, "{} {seed} {seen} {}", G::NAME, runner.checkpoint().hash)?;
            if runner.outcome().is_some() || seen.0 == 200_000 {
                break;
            }
            let inputs = pilots.iter_mut().map(|pilot| match seed % 2 == 1 && rng.chance(1, 64) {
                true => RandomBot::value(&mut rng).unwrap_or_default(),
                false => pilot.input(&setup, runner.state(), seen, due),
            });
            let frame = Frame::new(due, inputs.collect());
            runner.step(&frame, &mut Vec::new())?;
        }
    }
    Ok(())
}
