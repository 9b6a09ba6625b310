//! The loop that feeds a peer from a transport and a clock.

use std::future::poll_fn;
use std::ops::{Deref, DerefMut};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use instep_os::task;
use instep_os::timer::{Instant, sleep_until};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;

use super::{LinkEvent, Transport};
use crate::protocol::Peer;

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
#[derive(Clone)]
pub struct SharedPeer(Arc<Shared>);

struct Shared {
    peer: Mutex<Peer>,
    steered: Notify,
}

impl SharedPeer {
    pub(crate) fn new(peer: Peer) -> Self {
        Self(Arc::new(Shared { peer: Mutex::new(peer), steered: Notify::new() }))
    }

    /// Lends the peer, which stands still meanwhile. A second call on the same thread would hang.
    pub fn lock(&self) -> PeerGuard<'_> {
        let peer = self.0.peer.lock();
        PeerGuard { deadline: peer.deadline(), peer, steered: &self.0.steered }
    }
}

/// A peer that is lent. If it has been given something to do, its driver wakes afterwards.
pub struct PeerGuard<'a> {
    peer: MutexGuard<'a, Peer>,
    deadline: Duration,
    steered: &'a Notify,
}

impl Deref for PeerGuard<'_> {
    type Target = Peer;

    fn deref(&self) -> &Peer {
        &self.peer
    }
}

impl DerefMut for PeerGuard<'_> {
    fn deref_mut(&mut self) -> &mut Peer {
        &mut self.peer
    }
}

impl Drop for PeerGuard<'_> {
    fn drop(&mut self) {
        if self.peer.deadline() < self.deadline || self.peer.has_output() {
            self.steered.notify_one();
        }
    }
}

/// Runs a peer over `transport` until the peer is closed, then closes the transport.
///
/// `after_update` is the place to store the peer's memory, and to wake the side that plays.
/// Given the same arrivals at the same times, two runs are the same.
pub async fn drive(
    shared: SharedPeer,
    clock: Clock,
    transport: &mut (impl Transport + ?Sized),
    mut after_update: impl FnMut(&mut Peer),
) {
    let (mut alarm, mut alarm_at) = (pin!(sleep_until(Instant::now())), None);
    let mut arrived = None;
    loop {
        let wake_at = {
            let (mut peer, now) = (shared.0.peer.lock(), clock.now());
            let waiting = std::iter::from_fn(|| ready_event(transport));
            for event in arrived.take().into_iter().chain(waiting).take(BATCH) {
                peer.handle(now, event);
            }
            peer.update(now);
            while let Some(transmit) = peer.poll_transmit() {
                transport.transmit(transmit);
            }
            after_update(&mut peer);
            (!peer.is_closed()).then(|| peer.deadline().min(now + LONGEST_SLEEP))
        };
        let Some(wake_at) = wake_at else { break };
        if wake_at <= clock.now() {
            // A timer would cost a millisecond, but the transport's tasks need their turn.
            task::yield_now().await;
            continue;
        }
        if alarm_at.replace(wake_at) != Some(wake_at) {
            alarm.set(sleep_until(clock.instant(wake_at)));
        }
        tokio::select! {
            biased;
            event = poll_fn(|cx| transport.poll_event(cx)) => arrived = Some(event),
            () = shared.0.steered.notified() => {}
            () = &mut alarm => alarm_at = None,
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
