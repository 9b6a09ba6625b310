//! Geometry on square cells.

mod cell;
mod flow;
mod flow8;
pub mod iso;
mod rect;
pub mod shapes;
mod sight;
mod table;

pub use cell::{Cell, Dir};
pub use flow::FlowField;
pub use flow8::FlowField8;
pub use rect::Rect;
pub use sight::line_of_sight;
pub use table::Grid;
