//! Work that goes on beside the caller's, on the page's one thread.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

pub use n0_future::task::{AbortHandle, JoinSet, spawn};
use send_wrapper::SendWrapper;
use wasm_bindgen::prelude::wasm_bindgen;

use super::disk;
use crate::clock::Instant;

/// How long work may go on before the page gets to draw and to read its sockets.
const TURN: Duration = Duration::from_millis(6);

#[wasm_bindgen(module = "/src/browser/timers.js")]
extern "C" {
    #[wasm_bindgen(js_name = keepTimersRunning)]
    fn keep_timers_running();
    #[wasm_bindgen(js_name = nextTask)]
    async fn next_task();
}

/// Work on the page's event loop. It goes on if this is dropped.
pub struct Background<T>(SendWrapper<Rc<RefCell<Work<T>>>>);

struct Work<T> {
    running: Option<Pin<Box<dyn Future<Output = T>>>>,
    result: Option<T>,
    /// The event loop's, once that has polled it.
    waker: Waker,
}

impl<T> Work<T> {
    fn poll(&mut self) -> Poll<()> {
        if let Some(running) = &mut self.running {
            let context = &mut Context::from_waker(&self.waker);
            self.result = Some(std::task::ready!(running.as_mut().poll(context)));
            self.running = None;
        }
        Poll::Ready(())
    }
}

impl<T: Send + 'static> Background<T> {
    /// Starts the work, and runs it until it first has to wait.
    pub fn spawn<F>(_name: &str, work: impl FnOnce() -> F + Send + 'static) -> io::Result<Self>
    where
        F: Future<Output = T> + 'static,
    {
        let mut work =
            Work { running: Some(Box::pin(work())), result: None, waker: Waker::noop().clone() };
        let _ = work.poll();
        let work = Rc::new(RefCell::new(work));
        let looped = work.clone();
        wasm_bindgen_futures::spawn_local(poll_fn(move |context| {
            let mut work = looped.borrow_mut();
            work.waker.clone_from(context.waker());
            work.poll()
        }));
        Ok(Self(SendWrapper::new(work)))
    }

    /// The same, with timers that keep their pace in a hidden tab.
    pub fn with_network<F>(
        name: &str,
        work: impl FnOnce() -> F + Send + 'static,
    ) -> io::Result<Self>
    where
        F: Future<Output = T> + 'static,
    {
        keep_timers_running();
        Self::spawn(name, work)
    }

    /// The result, if the work can end now: a page cannot wait. Otherwise it ends by itself.
    pub fn join(self) -> Option<T> {
        let mut work = self.0.borrow_mut();
        if work.poll().is_ready() {
            // So that the event loop lets go of it.
            work.waker.wake_by_ref();
        }
        work.result.take()
    }
}

/// Lets the page's other events have their turn.
pub async fn yield_now() {
    next_task().await;
}

/// For long work to call often: it yields once the work has had its turn.
pub async fn give_way() {
    thread_local!(static RESUMED: Cell<Instant> = Cell::new(Instant::now()));
    if RESUMED.get().elapsed() > TURN {
        yield_now().await;
        RESUMED.set(Instant::now());
    }
}

/// Runs `work`, and says whether what it wrote is kept.
pub async fn write_files(work: impl FnOnce() -> bool + Send + 'static) -> bool {
    work() && disk::flush().await
}
