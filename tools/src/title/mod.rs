//! The one value that describes a game to the command line and the window.

mod any;
mod game;
mod listing;
mod offer;
mod raw;

pub(crate) use any::AnyTitle;
pub use game::Title;
pub(crate) use listing::Listing;
pub use listing::Options;
pub use offer::Offer;
pub use raw::RawTitle;
