//! Text and bytes that C may read until its next call of the same function, and never frees.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::sync::{Mutex, PoisonError};
use std::thread::LocalKey;

use super::InstepBytes;

static FOR_GOOD: Mutex<Vec<Lent>> = Mutex::new(Vec::new());

/// What one function has lent.
#[derive(Default)]
pub struct Lent(Vec<Vec<u8>>);

impl Lent {
    /// Takes back what was lent before.
    pub fn renew(&mut self) -> &mut Self {
        self.0.clear();
        self
    }

    /// The same for a function without a handle, which keeps its loans with the thread.
    pub fn on_thread<R>(
        key: &'static LocalKey<RefCell<Self>>,
        lend: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let mut lent = Self::default();
        let result = lend(&mut lent);
        match key.try_with(|_| ()) {
            Ok(()) => key.set(lent),
            // In an `atexit` handler the thread's storage is gone, so the loan is for good.
            Err(_) => FOR_GOOD.lock().unwrap_or_else(PoisonError::into_inner).push(lent),
        }
        result
    }

    pub fn bytes(&mut self, bytes: Vec<u8>) -> InstepBytes {
        let lent = InstepBytes::from(&bytes[..]);
        self.0.push(bytes);
        lent
    }

    pub fn text(&mut self, text: impl Display) -> *const c_char {
        self.bytes(c_string(&text.to_string()).into_bytes_with_nul()).data.cast()
    }

    /// Text that is "" if there is none.
    pub fn optional(&mut self, text: Option<impl Display>) -> *const c_char {
        text.map_or(c"".as_ptr(), |text| self.text(text))
    }
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}
