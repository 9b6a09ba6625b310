//! The window: a shell for any game, and the [`View`] by which a game draws itself in it.

mod sandbox;
pub mod theme;
mod view;

pub use eframe::egui;
pub use sandbox::Sandbox;
use view::Order;
pub(crate) use view::ViewKind;
pub use view::{Scene, View};
