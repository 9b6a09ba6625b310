//! Fixed point, chance, geometry and containers, against independent calculations.

mod errors;
mod flow8;
mod fx;
mod fx64;
mod grid;
mod pinned;
mod rng;
mod saturation;
mod spatial;
mod store;
