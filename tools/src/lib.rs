//! The command line and the window for any instep game.
