//! What the commands and the window share to play a match.

pub(crate) mod hosting;
pub(crate) mod news;
pub(crate) mod runner;
mod wishes;

pub(crate) use self::wishes::Wishes;
