//! Bytes, text and places for results, as C passes them.

use std::ffi::{CStr, c_char, c_void};
use std::path::PathBuf;
use std::ptr::{self, NonNull};

use super::error::{Result, bad_argument};

/// Some bytes. `data` may be null if `size` is 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct InstepBytes {
    /// The first byte. It need not be aligned, so copy it into a struct and do not cast it.
    pub data: *const c_void,
    /// How many there are.
    pub size: usize,
}

impl Default for InstepBytes {
    fn default() -> Self {
        Self { data: ptr::null(), size: 0 }
    }
}

impl From<&[u8]> for InstepBytes {
    fn from(bytes: &[u8]) -> Self {
        // C may pass it to `memcpy`, which wants a real address even for no bytes.
        let data = if bytes.is_empty() { c"".as_ptr().cast() } else { bytes.as_ptr().cast() };
        Self { data, size: bytes.len() }
    }
}

impl InstepBytes {
    /// The size is compared with the `limit` first, so that a wild one is never read.
    pub(crate) unsafe fn get<'a>(self, what: &str, limit: usize) -> Result<&'a [u8]> {
        match self.size {
            0 => Ok(&[]),
            size if size > limit => {
                Err(bad_argument(format!("{what} has {size} bytes, and the limit is {limit}")))
            }
            size if self.data.is_null() => {
                Err(bad_argument(format!("{what} is null, but its size is {size}")))
            }
            size => Ok(unsafe { std::slice::from_raw_parts(self.data.cast(), size) }),
        }
    }
}

pub fn required<T>(value: Option<T>, what: &str) -> Result<T> {
    value.ok_or_else(|| bad_argument(format!("{what} is null")))
}

pub unsafe fn optional_text<'a>(text: *const c_char, what: &str) -> Result<Option<&'a str>> {
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str());
    text.transpose().map_err(|_| bad_argument(format!("{what} is not UTF-8")))
}

pub unsafe fn text<'a>(text: *const c_char, what: &str) -> Result<&'a str> {
    required(unsafe { optional_text(text, what) }?, what)
}

pub unsafe fn optional_path(path: *const c_char, what: &str) -> Result<Option<PathBuf>> {
    match unsafe { optional_text(path, what) }? {
        Some("") => Err(bad_argument(format!("{what} is empty"))),
        path => Ok(path.map(PathBuf::from)),
    }
}

pub unsafe fn path(path: *const c_char, what: &str) -> Result<PathBuf> {
    required(unsafe { optional_path(path, what) }?, what)
}

/// The texts of a list that ends with a null, like `argv`. A null list is empty.
pub unsafe fn texts(list: *const *const c_char, what: &str) -> Result<Vec<String>> {
    let item = |index| (!list.is_null()).then(|| unsafe { list.add(index).read() });
    let items = (0..).map_while(|index| item(index).filter(|item| !item.is_null()));
    items.map(|item| Ok(unsafe { text(item, what) }?.into())).collect()
}

/// A number that the kit keeps in a byte, such as a seat.
pub fn at_most(most: u8, number: u32, what: &str) -> Result<u8> {
    let small = u8::try_from(number).ok().filter(|&number| number <= most);
    small.ok_or_else(|| bad_argument(format!("{what} is {number}, and can be at most {most}")))
}

/// In a struct, 0 asks for the default.
pub fn unless_zero(number: u32) -> Option<u32> {
    (number != 0).then_some(number)
}

/// Where a plain result goes. It is checked, and cleared, before any work is done.
pub struct Place<T>(NonNull<T>);

impl<T> Place<T> {
    pub unsafe fn new(place: *mut T, what: &str, empty: T) -> Result<Self> {
        let place = Self(required(NonNull::new(place), what)?);
        place.set(empty);
        Ok(place)
    }

    pub fn set(&self, value: T) {
        // SAFETY: the caller of `new` vouched for the pointer.
        unsafe { self.0.write_unaligned(value) }
    }
}
