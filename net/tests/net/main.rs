//! Whole matches on the virtual network. Each ends in `Lab::finish`, where the checker audits the
//! history, the commands and the replays; a test asserts only what is particular to it.

mod actions;
mod arriving;
mod connecting;
mod crashes;
mod delay;
mod desyncs;
mod games;
mod hostile;
mod kicking;
mod lag;
mod leaving;
mod lobbies;
mod mutation;
mod narrow;
mod pacing;
mod playing;
mod returning;
mod support;
mod talking;
