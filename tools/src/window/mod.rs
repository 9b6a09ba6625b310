//! The window: a shell for any game, and the [`View`] by which a game draws itself in it.

mod chrome;
mod desync;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod entry;
mod figures;
mod frame;
pub mod input;
mod launch;
mod live;
mod options;
#[cfg_attr(target_family = "wasm", path = "platform/browser.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "platform/native.rs")]
mod platform;
pub(crate) mod raw_view;
mod replay;
mod sandbox;
mod sound;
mod stage;
mod start;
#[cfg(test)]
mod tests;
pub mod theme;
mod tree;
mod view;
mod way_back;

pub use eframe::egui;
pub use figures::Figures;
pub(crate) use launch::Launch;
#[cfg(target_family = "wasm")]
pub(crate) use platform::{log, run_in_page};
pub use raw_view::{RawScene, RawView};
pub use replay::Viewer;
pub use sandbox::Sandbox;
pub use sound::Sound;
use view::Order;
pub(crate) use view::ViewKind;
pub use view::{Scene, View};
