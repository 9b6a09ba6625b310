//! Whole matches on the virtual network. Each ends in `Lab::finish`, where the judge checks the
//! history, the commands and the replays; a test asserts only what is particular to it.

mod connecting;
mod delay;
mod desyncs;
mod hostile;
mod lag;
mod leaving;
mod mutation;
mod playing;
mod returning;
mod support;
