//! Work that goes on beside the caller's.

use std::io;
use std::thread::{self, JoinHandle};

use tokio::runtime;
pub use tokio::task::{AbortHandle, JoinSet, spawn, yield_now};

/// A game steps on these threads, and may count on a main thread's stack.
const STACK_BYTES: usize = 8 << 20;

/// Work on a thread of its own. It goes on if this is dropped.
pub struct Background<T>(JoinHandle<T>);

impl<T: Send + 'static> Background<T> {
    /// Starts work that needs neither timers nor sockets.
    pub fn spawn<F>(name: &str, work: impl FnOnce() -> F + Send + 'static) -> io::Result<Self>
    where
        F: Future<Output = T> + 'static,
    {
        Self::on_thread(name, || pollster::block_on(work()))
    }

    /// Starts work that may use timers, sockets and [`spawn`].
    pub fn with_network<F>(
        name: &str,
        work: impl FnOnce() -> F + Send + 'static,
    ) -> io::Result<Self>
    where
        F: Future<Output = T> + 'static,
    {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        Self::on_thread(name, move || {
            let result = runtime.block_on(async { work().await });
            // A name that is still being looked up is not worth waiting for.
            runtime.shutdown_background();
            result
        })
    }

    fn on_thread(name: &str, work: impl FnOnce() -> T + Send + 'static) -> io::Result<Self> {
        thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(work).map(Self)
    }

    /// Waits for the result. `None` if the work has panicked.
    pub fn join(self) -> Option<T> {
        self.0.join().ok()
    }
}

/// Lets long work give way to the page in a browser. A thread need not.
pub async fn give_way() {}

/// Runs `work` without holding up other tasks, and says whether what it wrote is kept.
pub async fn write_files(work: impl FnOnce() -> bool + Send + 'static) -> bool {
    tokio::task::spawn_blocking(work).await.unwrap_or(false)
}
