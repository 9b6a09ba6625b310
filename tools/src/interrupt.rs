//! Ctrl-C and termination signals, for commands that have something to finish first.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

static ASKED: OnceLock<Arc<AtomicBool>> = OnceLock::new();
/// What shells report for a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

/// From now on Ctrl-C, a termination signal or a hangup only sets [`asked`]. A Ctrl-C after that
/// ends the program. The other two do not, since they often come twice.
pub(crate) fn catch() {
    ASKED.get_or_init(|| {
        let asked = Arc::default();
        // If the system refuses a handler, that signal ends the program as a crash would.
        let _ = flag::register_conditional_shutdown(SIGINT, INTERRUPTED, Arc::clone(&asked));
        for signal in [SIGINT, SIGTERM].into_iter().chain(hangup()) {
            let _ = flag::register(signal, Arc::clone(&asked));
        }
        asked
    });
}

/// Whether the user wants the program to end.
pub(crate) fn asked() -> bool {
    ASKED.get().is_some_and(|asked| asked.load(SeqCst))
}

/// SIGHUP, unless the program was started with it ignored, as by `nohup`.
#[cfg(unix)]
#[allow(unsafe_code, reason = "no safe wrapper reads a signal's action without replacing it")]
fn hangup() -> Option<i32> {
    // SAFETY: all zeros are a valid `sigaction`, and with a null new action the call only fills it.
    let action = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut action);
        action
    };
    (action.sa_sigaction != libc::SIG_IGN).then_some(libc::SIGHUP)
}

#[cfg(not(unix))]
fn hangup() -> Option<i32> {
    None
}
