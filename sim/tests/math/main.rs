//! Fixed point, chance and grid geometry, against independent calculations.

mod fx;
mod grid;
mod pinned;
mod rng;
