//! Small games that test the command line where the bundled ones cannot.
//!
//! The variable `VARIANT` makes the program act as another build, or on another machine.

mod farm;
mod games;
mod machine;

use instep_tools::{Program, RawTitle, Title};

use self::games::{Gold, Runner};
use self::machine::Machine;

fn main() -> std::process::ExitCode {
    let variant = std::env::var("VARIANT").unwrap_or_default();
    let (earns_more, is_patched) = (variant == "earns-more", variant == "patched");
    let machine = RawTitle::new(move || Machine::new(&variant))
        .option("rom", "How many bytes the host sends", |_| Ok(Vec::new()))
        .setup(|_, options| Ok(machine::rom(options.get("rom").unwrap_or("0").parse()?)));
    let program = Program::new("samples", "1").simulation(machine).game(Title::<Runner>::default());
    let program = match is_patched {
        true => program.game(farm::title::<farm::PatchedFarm>()),
        false => program.game(farm::title::<farm::Farm>()),
    };
    if earns_more {
        program.game(Title::<Gold<2>>::default()).run()
    } else {
        program.game(Title::<Gold<1>>::default()).run()
    }
}
