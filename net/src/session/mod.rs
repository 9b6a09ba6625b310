//! What a game calls: a [`Match`] in its own loop, or a [`Session`] on a thread of the kit's.
//!
//! Both are steered through a [`Client`]. Below them, `engine` joins the playing side to the
//! `network_thread`, and `key_file`, `saver`, `names` and `storage` keep the files.
//! In a browser, each thread is a task on the page's event loop.

mod client;
mod engine;
mod error;
mod key_file;
mod names;
mod network;
mod network_thread;
mod options;
mod own_loop;
mod saver;
#[cfg_attr(target_family = "wasm", path = "no_sockets.rs")]
mod sockets;
mod storage;
mod threaded;
mod view;

pub use self::client::Client;
pub use self::engine::{Role, Summary};
pub use self::error::Error;
pub(crate) use self::network::Opened;
pub use self::network::{Network, OpenTransport};
pub use self::options::Options;
pub use self::own_loop::Match;
pub use self::storage::{Storage, Unfinished};
pub use self::threaded::Session;
pub use self::view::{Peer, View};
