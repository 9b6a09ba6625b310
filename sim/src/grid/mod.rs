//! Geometry on square cells.

mod cell;
mod flow;
pub mod iso;
mod rect;
pub mod shapes;
mod sight;
mod table;

pub use cell::{Cell, Dir};
pub use flow::FlowField;
pub use rect::Rect;
pub use sight::line_of_sight;
pub use table::Grid;
