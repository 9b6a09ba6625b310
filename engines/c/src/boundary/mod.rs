//! What every function does on its way in from C and back out.

pub(crate) mod arguments;
pub(crate) mod error;
pub(crate) mod growable;
pub(crate) mod handles;
pub(crate) mod lent;

use std::ffi::c_char;

pub use arguments::InstepBytes;
pub use error::{InstepError, InstepResult, instep_last_error};

/// The library's version, such as "0.1.0".
///
/// Threads: any. Memory: the text is static.
#[unsafe(no_mangle)]
pub extern "C" fn instep_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
