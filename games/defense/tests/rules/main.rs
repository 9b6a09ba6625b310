//! The rules of the defense game, a test for each.

mod boss;
mod combat;
mod data;
mod deployment;
mod economy;
mod fields;
mod properties;
mod ranges;
mod rounds;
mod support;
mod terrain;
mod time;
