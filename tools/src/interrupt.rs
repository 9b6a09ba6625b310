//! Ctrl-C, for commands that have something to finish first.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static ASKED: AtomicBool = AtomicBool::new(false);
/// What shells report for a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

/// From now on the first Ctrl-C or termination signal only sets [`asked`]. A second ends the program.
pub(crate) fn catch() {
    // This fails only if the game's program has a handler of its own, which then stays in charge.
    let _ = ctrlc::set_handler(|| {
        if ASKED.swap(true, Relaxed) {
            std::process::exit(INTERRUPTED);
        }
    });
}

/// Whether the user wants the program to end.
pub(crate) fn asked() -> bool {
    ASKED.load(Relaxed)
}
