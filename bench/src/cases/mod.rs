//! One module a benchmark.

pub mod cpu;
pub mod delay;
pub mod game_loop;
pub mod hash;
pub mod process;
pub mod replay_size;
pub mod rollback;
pub mod saves;
pub mod seek;
pub mod serve;
pub mod sim;
pub mod width;
pub mod wire;
