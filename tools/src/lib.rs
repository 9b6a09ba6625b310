#![doc = include_str!("../README.md")]
// A page has no commands, and so no use for a part of what they share with the window.
#![cfg_attr(target_family = "wasm", allow(dead_code, unused_imports))]

#[cfg(all(target_family = "wasm", not(feature = "window")))]
compile_error!("in a browser, instep-tools needs its feature `window`");

mod args;
#[cfg(not(target_family = "wasm"))]
mod commands;
mod console;
mod data;
mod describe;
mod error;
mod feed;
#[cfg(not(target_family = "wasm"))]
mod interrupt;
#[cfg(not(target_family = "wasm"))]
mod junit;
mod live;
mod program;
#[cfg(not(feature = "window"))]
#[path = "no_window.rs"]
mod screen;
mod title;
#[cfg(feature = "window")]
pub mod window;

pub use data::{DataFiles, Embedded};
pub use error::{Error, Result};
pub use feed::Moment;
pub use program::Program;
#[cfg(not(feature = "window"))]
use screen::Launch;
pub use title::{Offer, Options, RawTitle, Title};
#[cfg(feature = "window")]
use window::Launch;
#[cfg(all(feature = "window", not(target_family = "wasm")))]
use window::entry as screen;
