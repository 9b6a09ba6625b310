#![doc = include_str!("../README.md")]

mod args;
mod commands;
mod console;
mod data;
mod describe;
mod error;
mod feed;
mod interrupt;
mod junit;
mod program;
mod title;
#[cfg(feature = "window")]
pub mod window;

pub use data::{DataFiles, Embedded};
pub use error::{Error, Result};
pub use feed::Moment;
pub use program::Program;
pub use title::{Offer, Options, RawTitle, Title};
