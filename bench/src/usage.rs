//! What the system has counted for a thread or a process. Unlike the time of day, it leaves out
//! the time that other programs took. Where the system is not Unix, there is only the time of day.

use std::time::Duration;

use anyhow::Result;

/// Whose usage is meant.
#[derive(Clone, Copy)]
pub enum Whose {
    /// All the threads of this process.
    Process,
    /// The child processes that have ended.
    Children,
}

/// What has been used since the start.
#[derive(Clone, Copy)]
pub struct Usage {
    /// In the program and in the kernel.
    pub cpu: Duration,
    /// How often a thread has gone to sleep, and so has had to be woken.
    pub wake_ups: u64,
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library has no such call")]
pub fn usage(whose: Whose) -> Result<Usage> {
    let who = match whose {
        Whose::Process => libc::RUSAGE_SELF,
        Whose::Children => libc::RUSAGE_CHILDREN,
    };
    // SAFETY: zeros are a valid `rusage`, and the call only writes to it.
    let mut used: libc::rusage = unsafe { std::mem::zeroed() };
    anyhow::ensure!(unsafe { libc::getrusage(who, &mut used) } == 0, "getrusage failed");
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    Ok(Usage { cpu: time(used.ru_utime) + time(used.ru_stime), wake_ups: used.ru_nvcsw as u64 })
}

#[cfg(not(unix))]
pub fn usage(_: Whose) -> Result<Usage> {
    anyhow::bail!("a process's CPU time can be measured only on Unix")
}

/// The CPU time of this thread.
#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library has no such call")]
pub fn thread_time() -> Duration {
    // SAFETY: zeros are a valid `timespec`, and the call only writes to it.
    let mut time: libc::timespec = unsafe { std::mem::zeroed() };
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

#[cfg(not(unix))]
pub fn thread_time() -> Duration {
    static START: std::sync::LazyLock<std::time::Instant> =
        std::sync::LazyLock::new(std::time::Instant::now);
    START.elapsed()
}
