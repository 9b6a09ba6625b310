//! The rules of the defense game, a test for each.

mod boss;
mod combat;
mod credit;
mod data;
mod deployment;
mod economy;
mod fields;
mod lineup;
mod properties;
mod ranges;
mod revisions;
mod rounds;
mod support;
mod terrain;
mod time;
