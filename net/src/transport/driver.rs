//! The loop that feeds a peer from a transport and a clock.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use instep_sim::Game;
use parking_lot::ReentrantMutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::{LinkEvent, Transport};
use crate::Peer;

/// How much is taken from the transport between two updates, so that a flood cannot stop ticks.
const BATCH: usize = 128;
/// A peer with nothing to do may name a deadline too far off for an `Instant`.
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);

/// A peer's time. It follows tokio's clock, and so is virtual where that is paused.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    origin: Instant,
    rate: f64,
}

impl Clock {
    /// A clock that reads zero now.
    pub fn start() -> Self {
        Self::drifting(1.0)
    }

    /// A clock that reads zero now and runs `rate` times as fast as it should.
    pub(crate) fn drifting(rate: f64) -> Self {
        Self { origin: Instant::now(), rate }
    }

    /// The time since the start.
    pub fn now(&self) -> Duration {
        self.origin.elapsed().mul_f64(self.rate)
    }

    /// The first instant at which the clock has surely reached `time`, in spite of rounding.
    fn instant(&self, time: Duration) -> Instant {
        self.origin + time.div_f64(self.rate) + Duration::from_nanos(2)
    }
}

/// A peer that [`drive`] runs while others look at it and steer it. Clones share the peer.
pub struct SharedPeer<G: Game>(Arc<Shared<G>>);

struct Shared<G: Game> {
    /// Fair, so that a peer at full speed cannot starve the game loop; reentrant, so that one
    /// read inside another cannot hang.
    peer: ReentrantMutex<RefCell<Peer<G>>>,
    clock: Clock,
    steered: Notify,
}

impl<G: Game> SharedPeer<G> {
    /// Shares `peer`, which was made at a time of `clock`.
    pub fn new(peer: Peer<G>, clock: Clock) -> Self {
        let peer = ReentrantMutex::new(RefCell::new(peer));
        Self(Arc::new(Shared { peer, clock, steered: Notify::new() }))
    }

    /// Lends the peer, with its time. The peer stands still meanwhile.
    pub fn read<T>(&self, look: impl FnOnce(&Peer<G>, Duration) -> T) -> T {
        look(&self.0.peer.lock().borrow(), self.0.clock.now())
    }

    /// Lends the peer to be changed, and has it updated afterwards.
    ///
    /// # Panics
    /// If this thread has borrowed the peer already.
    pub fn steer<T>(&self, change: impl FnOnce(&mut Peer<G>, Duration) -> T) -> T {
        let result = self.lock(change);
        self.0.steered.notify_one();
        result
    }

    fn lock<T>(&self, change: impl FnOnce(&mut Peer<G>, Duration) -> T) -> T {
        change(&mut self.0.peer.lock().borrow_mut(), self.0.clock.now())
    }
}

impl<G: Game> Clone for SharedPeer<G> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// Runs a peer over `transport` until the peer is closed, then closes the transport.
///
/// `after_update` is the place to drain the peer's events. Given the same arrivals at the same
/// times, two runs are the same.
pub async fn drive<G: Game>(
    shared: SharedPeer<G>,
    transport: &mut (impl Transport + ?Sized),
    mut after_update: impl FnMut(&mut Peer<G>),
) {
    let clock = shared.0.clock;
    let mut alarm = pin!(sleep_until(Instant::now()));
    let mut arrived = None;
    loop {
        let wake_at = shared.lock(|peer, now| {
            let waiting = std::iter::from_fn(|| ready_event(transport));
            for event in arrived.take().into_iter().chain(waiting).take(BATCH) {
                deliver(peer, now, event);
            }
            peer.update(now);
            while let Some(transmit) = peer.poll_transmit() {
                transport.transmit(transmit);
            }
            after_update(peer);
            (!peer.is_closed()).then(|| peer.deadline().min(now + LONGEST_SLEEP))
        });
        let Some(wake_at) = wake_at else { break };
        if wake_at <= clock.now() {
            // A timer would cost a millisecond, but the transport's tasks need their turn.
            tokio::task::yield_now().await;
            continue;
        }
        if alarm.deadline() != clock.instant(wake_at) {
            alarm.as_mut().reset(clock.instant(wake_at));
        }
        tokio::select! {
            biased;
            event = poll_fn(|cx| transport.poll_event(cx)) => arrived = Some(event),
            () = shared.0.steered.notified() => {}
            () = &mut alarm => {}
        }
    }
    poll_fn(|cx| transport.poll_close(cx)).await;
}

/// An event that is there already. The driver polls with its own waker before it sleeps.
fn ready_event(transport: &mut (impl Transport + ?Sized)) -> Option<LinkEvent> {
    match transport.poll_event(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(event) => Some(event),
        Poll::Pending => None,
    }
}

fn deliver<G: Game>(peer: &mut Peer<G>, now: Duration, event: LinkEvent) {
    match event {
        LinkEvent::Up { link, key, dialled, seen_at } => {
            peer.link_up(now, link, key, dialled, seen_at);
        }
        LinkEvent::DialFailed(key, error) => peer.dial_failed(now, key, error),
        LinkEvent::Datagram(link, bytes) => peer.datagram(now, link, &bytes),
        LinkEvent::Stream(link, lane, bytes) => peer.stream_data(now, link, lane, &bytes),
        LinkEvent::Moved(..) => {}
        LinkEvent::Down(link) => peer.link_down(now, link),
    }
}
