//! All that instep asks of the system: files, time and tasks.
//!
//! Natively these are the standard library's and tokio's. In a browser, files are kept in IndexedDB
//! and tasks run on the page's event loop. The other crates use only these, and so are the same
//! code on both.

#[cfg_attr(target_family = "wasm", path = "browser/mod.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "native/mod.rs")]
mod system;

pub mod clock;
mod lock;

pub use lock::Lockable;
pub use system::fs;
#[cfg(feature = "tasks")]
pub use system::{task, timer};

/// Whether this build runs in a browser, where nothing may block and there are no sockets.
pub const IS_BROWSER: bool = cfg!(target_family = "wasm");
