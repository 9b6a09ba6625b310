//! Arena, with the whole command line and the window.

mod view;

use arena::Arena;
use instep_tools::{Offer, Title};

fn main() -> std::process::ExitCode {
    let title = Title::<Arena>::default().bot(arena::bot).view::<view::Floor>().rollback(8);
    let handicaps = [("none", 0u8), ("small", 1), ("large", 3)];
    title.choices("handicap", move |_| handicaps.map(|(name, n)| Offer::new(name, &n)).into()).run()
}
