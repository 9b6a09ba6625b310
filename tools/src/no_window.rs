//! The commands' way into the window, in a build without one.

use std::path::Path;
use std::sync::Arc;

use instep_net::{Options, Raw, Role, Ticket};
use instep_sim::{Game, Tick};

use crate::args::GameArgs;
use crate::console::Output;
use crate::error::Status;
use crate::live::Wishes;
use crate::title::AnyTitle;
use crate::{Error, Program, RawTitle, Result, Title};

/// What the window asks of a title: nothing, here.
pub(crate) trait Launch {}

impl<G: Game> Launch for Title<G> {}

impl Launch for RawTitle {}

fn no_window<T>() -> Result<T> {
    Err(Error::new("this build has no window: host or join with --bot, or try the demo command"))
}

/// Fails if no window can be opened.
pub(crate) fn require() -> Result<()> {
    no_window()
}

pub(crate) fn start(_: &Program, _: &GameArgs) -> Result<Status> {
    no_window()
}

pub(crate) fn play(
    _: &Program,
    _: Arc<dyn AnyTitle>,
    _: (Role, Options<Raw>),
    _: Wishes,
    _: &dyn Fn(&Ticket),
    _: &Output,
) -> Result<Status> {
    no_window()
}

pub(crate) fn view(_: &Program, _: &Path, _: Option<Tick>) -> Result<Status> {
    no_window()
}
