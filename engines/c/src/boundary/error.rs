//! Errors as a code and a message, and the guard that turns panics into them.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use super::lent::c_string;

/// Below 0, an `InstepError`. Otherwise 0, or the answer that the function describes.
pub type InstepResult = i32;

/// Why a call failed. `instep_last_error` says it in words.
#[repr(i32)]
#[derive(Clone, Copy)]
pub enum InstepError {
    /// A null, a wrong size or a value out of range. Nothing was done.
    Argument = -1,
    /// The handle is null, closed, of another kind, or was never given out.
    Handle = -2,
    /// The handle is in use: this is one of its callbacks, or another thread is in a call.
    Busy = -3,
    /// The match does not allow this now, or not to this player.
    Refused = -4,
    /// A file, the network or the game's own callback has failed.
    Failed = -5,
    /// A step has failed, or the library has a bug. The handle can only be closed.
    Stopped = -6,
}

pub struct Error {
    code: InstepError,
    pub message: String,
}

pub type Result<T = ()> = std::result::Result<T, Error>;

impl InstepError {
    pub(crate) fn because(self, why: impl Display) -> Error {
        Error { code: self, message: why.to_string() }
    }
}

pub fn bad_argument(why: impl Display) -> Error {
    InstepError::Argument.because(why)
}

pub fn refused(why: impl Display) -> Error {
    InstepError::Refused.because(why)
}

pub fn failed(why: impl Display) -> Error {
    InstepError::Failed.because(why)
}

pub fn in_file<E: Display>(path: &Path) -> impl Fn(E) -> Error {
    move |why| failed(format_args!("{}: {why}", path.display()))
}

/// What a call answers when it succeeds.
pub trait Answer {
    fn code(self) -> InstepResult;
}

impl Answer for () {
    fn code(self) -> InstepResult {
        0
    }
}

impl Answer for bool {
    fn code(self) -> InstepResult {
        self.into()
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs the body of an exported function.
pub fn guard<T: Answer>(body: impl FnOnce() -> Result<T>) -> InstepResult {
    let error = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(answer)) => return answer.code(),
        Ok(Err(error)) => error,
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref().copied());
            InstepError::Stopped.because(text.unwrap_or("the library has panicked"))
        }
    };
    // In an `atexit` handler the thread's storage is gone already.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(&error.message)));
    error.code as InstepResult
}

/// The message of the last call that failed on this thread, or "". It is never null.
///
/// Threads: any. Memory: the text is lent until the next call fails on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn instep_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
