//! Structs that begin with their own size, so that later versions can add fields at the end.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::arguments::required;
use super::error::{Result, bad_argument};

/// No struct will ever be larger, so a larger size is a field that was never set.
const MOST_BYTES: usize = 1024;

/// # Safety
/// The type is `repr(C)`, begins with a `usize`, and is valid when it is all zeros.
pub unsafe trait Growable: Sized {
    const NAME: &str;
    /// Its size in the first release, which every later one accepts.
    const FIRST_SIZE: usize;

    fn zeroed() -> Self {
        // SAFETY: the trait promises it.
        unsafe { MaybeUninit::zeroed().assume_init() }
    }
}

/// Implements [`Growable`], given the last field of the first release. That name never changes.
macro_rules! growable {
    ($name:ident, first ended with $field:ident: $kind:ty) => {
        unsafe impl $crate::boundary::growable::Growable for $name {
            const NAME: &str = stringify!($name);
            const FIRST_SIZE: usize = std::mem::offset_of!($name, $field) + size_of::<$kind>();
        }
        // A later field must not land in padding, which an older program may have left unset.
        const _: () = assert!(
            <$name as $crate::boundary::growable::Growable>::FIRST_SIZE % align_of::<$name>() == 0
        );
    };
}
pub(crate) use growable;

/// The struct at `pointer`, and its size in the caller's version.
unsafe fn measure<T: Growable>(pointer: *const T) -> Result<(NonNull<u8>, usize)> {
    let start = required(NonNull::new(pointer.cast_mut()), T::NAME)?;
    let size = unsafe { start.cast::<usize>().read_unaligned() };
    if (T::FIRST_SIZE..=MOST_BYTES).contains(&size) && size.is_multiple_of(align_of::<usize>()) {
        return Ok((start.cast(), size));
    }
    Err(bad_argument(format!("{0}.size is {size}: set it to sizeof({0})", T::NAME)))
}

/// Copies a struct in. Fields that the caller's version lacks are zero, which is their default.
pub unsafe fn read<T: Growable>(pointer: *const T) -> Result<T> {
    let (start, size) = unsafe { measure(pointer) }?;
    let known = size.min(size_of::<T>());
    if (known..size).any(|offset| unsafe { start.add(offset).read() } != 0) {
        return Err(bad_argument(format!(
            "{}.size is {size}, and it sets fields past the {known} bytes that this library \
             knows: it needs a newer library",
            T::NAME
        )));
    }
    let mut value = T::zeroed();
    unsafe { start.copy_to_nonoverlapping(NonNull::from(&mut value).cast(), known) };
    Ok(value)
}

/// The same where null means all defaults.
pub unsafe fn read_or_default<T: Growable>(pointer: *const T) -> Result<T> {
    if pointer.is_null() { Ok(T::zeroed()) } else { unsafe { read(pointer) } }
}

/// A struct of the caller's, to be filled. It is checked, and cleared, before any work is done.
pub struct Form<T> {
    /// Its bytes after the size.
    fields: NonNull<[u8]>,
    kind: PhantomData<T>,
}

impl<T: Growable> Form<T> {
    pub unsafe fn new(pointer: *mut T) -> Result<Self> {
        let (start, size) = unsafe { measure(pointer) }?;
        let (first, length) = (unsafe { start.add(size_of::<usize>()) }, size - size_of::<usize>());
        unsafe { first.write_bytes(0, length) };
        Ok(Self { fields: NonNull::slice_from_raw_parts(first, length), kind: PhantomData })
    }

    /// Writes the fields that both versions know.
    pub fn fill(self, value: T) {
        let length = self.fields.len().min(size_of::<T>() - size_of::<usize>());
        // SAFETY: both have `length` bytes after their size.
        unsafe {
            let from = NonNull::from(&value).cast::<u8>().add(size_of::<usize>());
            from.copy_to_nonoverlapping(self.fields.cast(), length);
        }
    }
}
