//! The functions through which a callback answers.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use instep_sim::{Step, limits};

use super::describe::Tree;
use crate::boundary::error::{Result, bad_argument, guard};
use crate::{InstepBytes, InstepError, InstepResult};

/// A callback in progress. If one of the functions that take it fails, the callback counts as
/// failed, so their results need no checking.
pub struct InstepCall {
    _opaque: (),
}

/// What a callback may give.
pub(crate) enum Output<'a, 'b> {
    Nothing,
    Bytes(&'a mut Vec<u8>),
    Cues(&'a mut Step<'b>),
    Fields(&'a mut Tree),
}

/// What an [`InstepCall`] points to.
struct Call<'a, 'b> {
    output: Output<'a, 'b>,
    failure: Option<String>,
}

thread_local! {
    /// The only call that C may use. Any other pointer is stale, or another thread's.
    static CURRENT: Cell<*mut InstepCall> = const { Cell::new(ptr::null_mut()) };
}

/// Runs the game's callback `name`, and gives its result or why it failed.
pub(crate) fn invoke<R>(
    name: &str,
    output: Output<'_, '_>,
    callback: impl FnOnce(*mut InstepCall) -> R,
) -> std::result::Result<R, String> {
    let mut call = Call { output, failure: None };
    let pointer = (&raw mut call).cast();
    let outer = CURRENT.replace(pointer);
    let result = callback(pointer);
    CURRENT.set(outer);
    call.failure.map_or(Ok(result), |why| Err(format!("the game's `{name}` failed: {why}")))
}

fn with_call(
    call: *mut InstepCall,
    body: impl FnOnce(&mut Call<'_, '_>) -> Result,
) -> InstepResult {
    guard(|| {
        if call.is_null() || call != CURRENT.get() {
            let why = "the call is null, or not the callback that is running on this thread";
            return Err(InstepError::Handle.because(why));
        }
        // SAFETY: it is the call that `invoke` has lent, further up this thread's stack.
        let call = unsafe { &mut *call.cast::<Call<'_, '_>>() };
        body(call)
            .inspect_err(|error| _ = call.failure.get_or_insert_with(|| error.message.clone()))
    })
}

/// Runs the body of a function that gives a callback's output.
pub(super) fn answer(
    call: *mut InstepCall,
    body: impl FnOnce(&mut Output<'_, '_>) -> Result,
) -> InstepResult {
    with_call(call, |call| body(&mut call.output))
}

/// The bytes so far, if `more` may be added to them.
fn room<'a>(output: &'a mut Output<'_, '_>, more: usize) -> Result<&'a mut Vec<u8>> {
    let Output::Bytes(bytes) = output else {
        return Err(bad_argument("only `save`, `hash` and `bot` write bytes"));
    };
    if bytes.len().saturating_add(more) > limits::STATE_BYTES {
        let limit = limits::STATE_BYTES >> 20;
        return Err(bad_argument(format!("{more} more bytes would pass the limit of {limit} MiB")));
    }
    Ok(bytes)
}

/// In `save`, `hash` or `bot`: appends bytes.
///
/// Threads: the callback's. Memory: `data` is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_write(
    call: *mut InstepCall,
    data: *const c_void,
    size: usize,
) -> InstepResult {
    answer(call, |output| {
        let bytes = room(output, size)?;
        bytes.extend_from_slice(unsafe { InstepBytes { data, size }.get("data", size) }?);
        Ok(())
    })
}

/// In `save`, `hash` or `bot`: appends `size` zeros, and gives them to be overwritten. Null on error.
///
/// Threads: the callback's. Memory: lent until the next write or the end of the callback.
#[unsafe(no_mangle)]
pub extern "C" fn instep_reserve(call: *mut InstepCall, size: usize) -> *mut c_void {
    let mut reserved = ptr::null_mut();
    answer(call, |output| {
        let bytes = room(output, size)?;
        let start = bytes.len();
        bytes.resize(start + size, 0);
        reserved = bytes[start..].as_mut_ptr().cast();
        Ok(())
    });
    reserved
}

/// In `step`: reports a cue for sound or effects, of at most 65536 bytes. It comes back as
/// `INSTEP_EVENT_CUE`, however often rollback plays the tick. Cues are compared as bytes.
///
/// Threads: the callback's. Memory: `data` is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_cue(
    call: *mut InstepCall,
    data: *const c_void,
    size: usize,
) -> InstepResult {
    answer(call, |output| {
        let Output::Cues(step) = output else { return Err(bad_argument("only `step` gives cues")) };
        step.cue(unsafe { InstepBytes { data, size }.get("the cue", 64 << 10) }?.to_vec());
        Ok(())
    })
}

/// In any callback: says that it has failed, and why. `start` refuses a setup in this way, and
/// `load` a state. If `step`, `outcome`, `may_pause` or `bot` fails, the handle stops.
///
/// Threads: the callback's. Memory: `why` is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_fail(call: *mut InstepCall, why: *const c_char) -> InstepResult {
    with_call(call, |call| {
        let why = if why.is_null() { c"no reason given" } else { unsafe { CStr::from_ptr(why) } };
        call.failure.get_or_insert_with(|| why.to_string_lossy().into());
        Ok(())
    })
}
