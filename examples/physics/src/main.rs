//! Shove, with the whole command line.

use instep_tools::Title;
use physics::Shove;

fn main() -> std::process::ExitCode {
    Title::<Shove>::default().bot(physics::bot).rollback(8).run()
}
