//! Handles are numbers in a table and not addresses, so a closed or a wrong one is only an error.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

use super::error::{Error, InstepError, Result};

/// One counter for all tables, so that no number is used twice or means two things.
static NEXT: AtomicUsize = AtomicUsize::new(1);

/// Locked during a call, poisoned after a panic, and empty once closed.
type Entry<T> = Arc<Mutex<Option<T>>>;

/// The open values of type `T`. A `*mut T` in C is a key of this table.
pub struct Handles<T> {
    noun: &'static str,
    open: Mutex<BTreeMap<usize, Entry<T>>>,
}

impl<T> Handles<T> {
    pub const fn new(noun: &'static str) -> Self {
        Self { noun, open: Mutex::new(BTreeMap::new()) }
    }

    pub fn insert(&self, value: T) -> *mut T {
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        self.table().insert(number, Arc::new(Mutex::new(Some(value))));
        std::ptr::without_provenance_mut(number)
    }

    /// Lends the value to one call at a time.
    pub fn with<R>(&self, handle: *mut T, call: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        match self.entry(handle)?.try_lock() {
            Ok(mut value) => call(value.as_mut().ok_or_else(|| self.unknown())?),
            Err(TryLockError::WouldBlock) => Err(self.busy()),
            Err(TryLockError::Poisoned(_)) => Err(InstepError::Stopped
                .because(format!("the {} has stopped, and can only be closed", self.noun))),
        }
    }

    /// Ends the handle. Gives its value, and whether a panic has stopped it.
    pub fn remove(&self, handle: *mut T) -> Result<(T, bool)> {
        let entry = self.entry(handle)?;
        let value = match entry.try_lock() {
            Ok(mut value) => value.take(),
            Err(TryLockError::Poisoned(value)) => value.into_inner().take(),
            Err(TryLockError::WouldBlock) => return Err(self.busy()),
        };
        self.table().remove(&handle.addr());
        Ok((value.ok_or_else(|| self.unknown())?, entry.is_poisoned()))
    }

    fn table(&self) -> MutexGuard<'_, BTreeMap<usize, Entry<T>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn entry(&self, handle: *mut T) -> Result<Entry<T>> {
        if handle.is_null() {
            return Err(InstepError::Handle.because(format!("the {} is null", self.noun)));
        }
        self.table().get(&handle.addr()).cloned().ok_or_else(|| self.unknown())
    }

    fn unknown(&self) -> Error {
        InstepError::Handle.because(format!("this is no {}, or it has been closed", self.noun))
    }

    fn busy(&self) -> Error {
        InstepError::Busy.because(format!(
            "the {} is in use: it cannot be called from its own callbacks, or from two threads \
             at once",
            self.noun
        ))
    }
}
