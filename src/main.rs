//! The `instep` program: two games, handed to the kit's tools.

mod defense;
#[cfg(feature = "window")]
mod draw;
#[cfg(all(test, feature = "window"))]
mod scrubbing;
mod tactics;

use std::process::ExitCode;

use instep_tools::Program;

fn main() -> ExitCode {
    Program::new("instep", env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .game(defense::title())
        .game(tactics::title())
        .run()
}
