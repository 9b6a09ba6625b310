//! The commands' way into the window.

use std::env;
use std::path::Path;
use std::sync::Arc;

use instep_net::{Session, Storage};
use instep_sim::{Game, Tick};

use super::frame;
pub(crate) use super::launch::Launch;
use super::launch::{Profile, file_screen};
use super::live::Live;
use super::start::Start;
use crate::args::GameArgs;
use crate::console::Output;
use crate::error::Status;
use crate::{Program, Result, Title};

/// Fails if there is no display to open a window on.
pub(crate) fn require() -> Result<()> {
    let named = |variable| env::var_os(variable).is_some_and(|value| !value.is_empty());
    let displays = ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"];
    if cfg!(any(windows, target_os = "macos")) || displays.into_iter().any(named) {
        return Ok(());
    }
    Err(frame::cannot_open("there is no display"))
}

pub(crate) fn start(program: &Program, game: &GameArgs) -> Result<Status> {
    let start = Start::new(program, game, Profile::recall(Storage::User))?;
    require()?;
    frame::open(program.name, Box::new(start))
}

pub(crate) fn play<G: Game>(
    program: &Program,
    title: Arc<Title<G>>,
    session: Session<G>,
    out: &Output,
) -> Result<Status> {
    frame::open(program.name, Box::new(Live::new(title, session, Some(out.clone()))))
}

pub(crate) fn view(program: &Program, path: &Path, at: Option<Tick>) -> Result<Status> {
    let screen = file_screen(program, path, at)?;
    require()?;
    frame::open(program.name, screen)
}
