//! The commands' way into the window.

use std::env;
use std::path::Path;
use std::sync::Arc;

use instep_net::{Options, Raw, Role, Storage, Ticket};
use instep_sim::Tick;

use super::launch::{Profile, file_screen};
use super::platform;
use super::start::Start;
use crate::args::GameArgs;
use crate::console::Output;
use crate::error::Status;
use crate::live::Wishes;
use crate::title::AnyTitle;
use crate::{Program, Result};

/// Fails if there is no display to open a window on.
pub(crate) fn require() -> Result<()> {
    let named = |variable| env::var_os(variable).is_some_and(|value| !value.is_empty());
    let displays = ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"];
    if cfg!(any(windows, target_os = "macos")) || displays.into_iter().any(named) {
        return Ok(());
    }
    Err(platform::cannot_open("there is no display"))
}

pub(crate) fn start(program: &Program, game: &GameArgs) -> Result<Status> {
    let start = Start::new(program, game, Profile::recall(Storage::User))?;
    require()?;
    platform::open(&program.name, Box::new(start))
}

/// Opens a match, hands its ticket to `announce`, and shows it.
pub(crate) fn play(
    program: &Program,
    title: Arc<dyn AnyTitle>,
    (role, options): (Role, Options<Raw>),
    wishes: Wishes,
    announce: &dyn Fn(&Ticket),
    out: &Output,
) -> Result<Status> {
    let (screen, ticket) = title.attend(role, options, wishes, out)?;
    ticket.iter().for_each(announce);
    platform::open(&program.name, screen)
}

pub(crate) fn view(program: &Program, path: &Path, at: Option<Tick>) -> Result<Status> {
    let screen = file_screen(program, path, at, &Storage::User)?;
    require()?;
    platform::open(&program.name, screen)
}
