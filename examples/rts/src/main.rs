//! The game, with the whole command line and the window.

mod view;

use instep_tools::Title;
use rts::{Rts, Setup, UNITS};

fn main() -> std::process::ExitCode {
    Title::<Rts>::new(|_, options| {
        Ok(Setup::new(options.get("units").map_or(Ok(UNITS), str::parse)?))
    })
    .option("units", "How many units all armies have together", |_| Ok(Vec::new()))
    .bot(rts::bot)
    .view::<view::Map>()
    .rollback(4)
    .run()
}
