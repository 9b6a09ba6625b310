//! Finding the places where fixed-point arithmetic saturates.
//!
//! A result that does not fit becomes the least or the greatest number. That is the same on every
//! machine, but it is seldom what the game meant.
//!
//! ```
//! use instep_sim::{Fx, fx, saturation};
//!
//! saturation::set_hook(Some(|place| eprintln!("saturated at {place}")));
//! assert_eq!(fx!(30_000) + fx!(20_000), Fx::MAX); // prints this line's place
//! saturation::set_hook(None);
//! ```
//!
//! [`Fx::from_int`](crate::Fx::from_int) and `abs` saturate unseen, because a `const fn` cannot
//! call a hook. The place of a `sum()` lies in the standard library; a backtrace finds its caller.

use std::panic::Location;
use std::sync::{PoisonError, RwLock};

/// Is given the place of an operation that saturated, on the thread that ran it.
pub type Hook = fn(&'static Location<'static>);

static HOOK: RwLock<Option<Hook>> = RwLock::new(None);

/// Sets or removes the process's one hook, and returns the one before. No result changes.
pub fn set_hook(hook: Option<Hook>) -> Option<Hook> {
    std::mem::replace(&mut HOOK.write().unwrap_or_else(PoisonError::into_inner), hook)
}

/// Every function between the game's code and this one needs `#[track_caller]`, and a closure
/// cannot have it.
#[cold]
#[inline(never)]
#[track_caller]
pub(crate) fn report() {
    let hook = *HOOK.read().unwrap_or_else(PoisonError::into_inner);
    if let Some(hook) = hook {
        hook(Location::caller());
    }
}
