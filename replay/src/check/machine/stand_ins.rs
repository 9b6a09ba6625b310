//! The C library's functions as a [`Machine`] has them. Other threads get the real ones.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_long, c_uint, c_void};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{slice, thread};

use instep_sim::Rng;
use libc::{clockid_t, cpu_set_t, pid_t, pthread_attr_t, pthread_t, time_t, timespec, timeval};

use super::{Machine, Threads, imports};

/// A thread's machine, and how often it has read a clock or drawn a random number there.
#[derive(Clone, Copy)]
struct Seen {
    machine: Machine,
    readings: u32,
    draws: u64,
}

thread_local!(static SEEN: Cell<Option<Seen>> = const { Cell::new(None) });

/// Declares the stand-ins. The body gets this thread's `Seen`, and `real` for the function itself.
macro_rules! stand_ins {
    ($(fn $name:ident($($arg:ident: $type:ty),*) -> $out:ty, |$seen:pat_param, $real:pat_param| $body:block)*) => {
        struct Real { $($name: unsafe extern "C" fn($($type),*) -> $out),* }

        static REAL: OnceLock<Real> = OnceLock::new();

        $(unsafe extern "C" fn $name($($arg: $type),*) -> $out {
            let real = REAL.wait().$name;
            // SAFETY: the caller keeps to what the real function asks of its arguments.
            unsafe {
                let Some(mut seen) = SEEN.get() else { return real($($arg),*) };
                let ($seen, $real) = (&mut seen, real);
                let result = $body;
                SEEN.set(Some(seen));
                result
            }
        })*

        /// Puts this thread on `machine`.
        pub(super) fn enter(machine: Machine) {
            let name = |text: &'static str| CStr::from_bytes_with_nul(text.as_bytes()).expect("it ends so");
            // SAFETY: each stand-in is declared with the signature of its C function.
            unsafe {
                REAL.get_or_init(|| Real { $($name: {
                    let found = libc::dlsym(libc::RTLD_DEFAULT, name(concat!(stringify!($name), "\0")).as_ptr());
                    std::mem::transmute::<*mut c_void, Option<unsafe extern "C" fn($($type),*) -> $out>>(found)
                        .expect("the C library has it")
                }),* });
                imports::redirect(&[$((name(concat!(stringify!($name), "\0")), $name as *const ())),*]);
            }
            STARTED.store(0, SeqCst);
            SEEN.set(Some(Seen { machine, readings: 0, draws: 0 }));
        }
    };
}

stand_ins! {
    fn clock_gettime(clock: clockid_t, out: *mut timespec) -> c_int, |seen, _| {
        let now = seen.read(matches!(clock, libc::CLOCK_REALTIME | libc::CLOCK_REALTIME_COARSE));
        out.write(timespec { tv_sec: now.as_secs() as time_t, tv_nsec: now.subsec_nanos().into() });
        0
    }

    fn gettimeofday(out: *mut timeval, zone: *mut c_void) -> c_int, |seen, real| {
        let (result, now) = (real(out, zone), seen.read(true));
        if let Some(out) = out.as_mut() {
            *out = timeval { tv_sec: now.as_secs() as time_t, tv_usec: now.subsec_micros().into() };
        }
        result
    }

    fn time(out: *mut time_t) -> time_t, |seen, _| {
        let now = seen.read(true).as_secs() as time_t;
        out.as_mut().into_iter().for_each(|out| *out = now);
        now
    }

    fn getrandom(out: *mut u8, count: usize, flags: c_uint) -> isize, |seen, _| {
        let mut rng = seen.draw();
        (0..count).for_each(|at| out.add(at).write(rng.next_u64() as u8));
        count as isize
    }

    fn sched_getaffinity(process: pid_t, bytes: usize, out: *mut cpu_set_t) -> c_int, |seen, _| {
        out.cast::<u8>().write_bytes(0, bytes);
        let bits = slice::from_raw_parts_mut(out.cast::<u8>(), bytes);
        let cores = (0..usize::from(seen.machine.cores)).take(8 * bytes);
        cores.for_each(|core| bits[core / 8] |= 1 << (core % 8));
        0
    }

    fn sysconf(what: c_int) -> c_long, |seen, real| {
        match what {
            libc::_SC_NPROCESSORS_ONLN | libc::_SC_NPROCESSORS_CONF => seen.machine.cores.into(),
            _ => real(what),
        }
    }

    fn get_nprocs() -> c_int, |seen, _| { seen.machine.cores.into() }

    fn pthread_create(id: *mut pthread_t, how: *const pthread_attr_t, work: Work, on: *mut c_void) -> c_int, |seen, real| {
        let (ended, random) = (Arc::new(AtomicBool::new(false)), seen.draw().next_u64());
        let its = Seen { machine: Machine { random, ..seen.machine }, ..*seen };
        let delay = if its.machine.threads == Threads::OutOfTurn { delay() } else { Duration::ZERO };
        let thread = Box::new(NewThread { work, on, seen: its, delay, ended: ended.clone() });
        let error = real(id, how, run_thread, Box::into_raw(thread).cast());
        if error == 0 && its.machine.threads == Threads::InTurn {
            wait_for(&ended);
        }
        error
    }
}

impl Seen {
    /// Time passes only as it is read, so it is the same in every run.
    fn read(&mut self, is_date: bool) -> Duration {
        let (date, step) = match self.machine.is_slow {
            false => (1_700_000_000, Duration::from_micros(1)),
            true => (1_912_345_679, Duration::from_micros(100_003)),
        };
        self.readings = self.readings.saturating_add(1);
        Duration::from_secs(if is_date { date } else { 1 }) + step * self.readings
    }

    fn draw(&mut self) -> Rng {
        self.draws += 1;
        Rng::new(self.machine.random.rotate_left(32) ^ self.draws)
    }
}

type Work = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;

struct NewThread {
    work: Work,
    on: *mut c_void,
    seen: Seen,
    delay: Duration,
    ended: Arc<AtomicBool>,
}

unsafe extern "C-unwind" fn run_thread(thread: *mut c_void) -> *mut c_void {
    // SAFETY: `pthread_create` above made the box, and its caller vouches for `work`.
    let NewThread { work, on, seen, delay, ended } = *unsafe { Box::from_raw(thread.cast()) };
    SEEN.set(Some(seen));
    thread::sleep(delay);
    let result = unsafe { work(on) };
    ended.store(true, SeqCst);
    result
}

/// How many threads have been started out of turn.
static STARTED: AtomicU32 = AtomicU32::new(0);

/// Turns the order of each eight threads round. Only some wait, since a game may start several at
/// every tick.
fn delay() -> Duration {
    match STARTED.fetch_add(1, SeqCst) % 4096 {
        number @ ..128 => Duration::from_millis(2) * (7 - number % 8),
        _ => Duration::ZERO,
    }
}

/// Waits about a fifth of a second. The threads of a pool never end, so it gives up after a few.
fn wait_for(ended: &AtomicBool) {
    static OUTLASTED: AtomicU32 = AtomicU32::new(0);
    let is_running = |_| {
        thread::sleep(Duration::from_micros(50));
        !ended.load(SeqCst)
    };
    if OUTLASTED.load(SeqCst) < 2 && (0..2000).all(is_running) {
        OUTLASTED.fetch_add(1, SeqCst);
    }
}
