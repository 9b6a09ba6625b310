//! Both rivals read the system's clock. On Linux this program stands in for it while they run,
//! so ten minutes take a moment. Elsewhere their matches are played in real time.

use std::time::Duration;

#[cfg(target_os = "linux")]
pub use stand_in::Clock;

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "it replaces a function of the C library")]
mod stand_in {
    use std::cell::Cell;
    use std::sync::LazyLock;

    use libc::{c_int, clockid_t, timespec};

    use super::Duration;

    thread_local!(static VIRTUAL: Cell<Option<Duration>> = const { Cell::new(None) });

    type GetTime = unsafe extern "C" fn(clockid_t, *mut timespec) -> c_int;

    // SAFETY: the C library has this function, with this signature.
    static REAL: LazyLock<GetTime> = LazyLock::new(|| unsafe {
        std::mem::transmute(libc::dlsym(libc::RTLD_NEXT, c"clock_gettime".as_ptr()))
    });

    #[unsafe(no_mangle)]
    unsafe extern "C" fn clock_gettime(clock: clockid_t, time: *mut timespec) -> c_int {
        // SAFETY: the caller lends a `timespec`, as it would to the C library.
        let Some(now) = VIRTUAL.get() else { return unsafe { REAL(clock, time) } };
        let time = unsafe { &mut *time };
        (time.tv_sec, time.tv_nsec) = (1_000_000 + now.as_secs() as libc::time_t, 0);
        time.tv_nsec += libc::c_long::from(now.subsec_nanos() as i32);
        0
    }

    /// A match's time.
    pub struct Clock(Duration);

    impl Clock {
        pub fn start() -> Self {
            Self(Duration::ZERO)
        }

        pub fn wait_until(&mut self, now: Duration) {
            self.0 = now;
        }

        /// Does `work` with the system's clock showing the match's time.
        pub fn lend<T>(&self, work: impl FnOnce() -> T) -> T {
            VIRTUAL.set(Some(self.0));
            let result = work();
            VIRTUAL.set(None);
            result
        }
    }
}

/// A match's time.
#[cfg(not(target_os = "linux"))]
pub struct Clock(std::time::Instant);

#[cfg(not(target_os = "linux"))]
impl Clock {
    pub fn start() -> Self {
        Self(std::time::Instant::now())
    }

    pub fn wait_until(&mut self, now: Duration) {
        std::thread::sleep(now.saturating_sub(self.0.elapsed()));
    }

    pub fn lend<T>(&self, work: impl FnOnce() -> T) -> T {
        work()
    }
}
