//! Prints a line for every tick of some matches: the game, the seed, the tick and the hash.
//! Every platform must print the same, but for the games with planted faults.

mod containers;
mod floats;
mod maths;
mod numbers;
#[path = "../play.rs"]
mod play;

use containers::Containers;
use floats::{Floats, PlantedSine};
use instep_defense::{Content, Defense, Files};
use instep_sim::RandomBot;
use instep_tactics::{Tactics, TacticsBot};
use numbers::{Arithmetic, PlantedCast};
use play::{Result, play};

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
    play::<Containers>((), RandomBot, &mut lines)?;
    play::<Floats>((), RandomBot, &mut lines)?;
    play::<PlantedCast>((), RandomBot, &mut lines)?;
    play::<PlantedSine>((), RandomBot, &mut lines)?;
    Ok(lines)
}
