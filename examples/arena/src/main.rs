//! Arena, with the whole command line and the window.

mod view;

use arena::Arena;
use instep_tools::Title;

fn main() -> std::process::ExitCode {
    Title::<Arena>::default().bot(arena::bot).view::<view::Floor>().rollback(8).run()
}
