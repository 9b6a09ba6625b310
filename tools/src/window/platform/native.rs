//! The window on a desktop. `browser.rs` has the same functions for a web page.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use eframe::egui::{Context, Ui, ViewportBuilder};

use crate::error::Status;
pub(crate) use crate::interrupt::asked as is_interrupted;
use crate::window::frame::{Content, SIZE, Screen, Window, furnish};
use crate::{Error, Result, interrupt};

/// Shows `screen` until it is left, the window is closed or the user presses Ctrl-C.
pub fn open(name: &str, screen: Box<dyn Screen + '_>) -> Result<Status> {
    interrupt::catch();
    let viewport = ViewportBuilder::default().with_inner_size(SIZE).with_min_inner_size(SIZE / 2.0);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let mut content = Content::Open(screen);
    let create: eframe::AppCreator<'_> = Box::new(|creation| {
        furnish(&creation.egui_ctx);
        Ok(Box::new(Window(&mut content)))
    });
    // The libraries put the place in their own source before the cause.
    let shown = eframe::run_native(name, options, create)
        .map_err(|error| cannot_open(error.to_string().rsplit(": ").next().unwrap_or_default()));
    shown.and(content.close())
}

pub fn cannot_open(cause: impl Display) -> Error {
    let instead = "host or join with --bot, or try the demo command";
    Error::new(format!("cannot open a window ({cause}): {instead}"))
}

pub fn copy(context: &Context, text: &str) {
    context.copy_text(text.to_owned());
}

/// The file that has just been dropped on the window.
pub fn dropped_file(ui: &Ui) -> Option<Result<PathBuf>> {
    ui.input(|input| input.raw.dropped_files.first().map(|file| Ok(file.path().to_owned())))
}

/// Says where replays are kept, and how another is opened.
pub fn about_files() -> &'static str {
    // The windowing library takes no dropped files on Wayland.
    match std::env::var_os("WAYLAND_DISPLAY").is_some_and(|name| !name.is_empty()) {
        true => "Every match is recorded here. The command `replay view` opens another file.",
        false => "Every match is recorded here. To open another file, drop it on this window.",
    }
}

/// Files are on the disk already.
pub fn download_button(_: &mut Ui, _: &Path) {}

/// A failed write is an error at once.
pub fn storage_trouble() -> Option<String> {
    None
}

pub fn own_page() -> Option<String> {
    None
}

/// A window is not reloaded, and so notes nothing.
pub fn tab_note() -> Option<String> {
    None
}

pub fn set_tab_note(_: Option<&str>) {}
