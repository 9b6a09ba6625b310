//! When a link's streams may send.
//!
//! QUIC's congestion window holds back every packet, datagrams too, so it normally stays wide
//! open. Instead, new bytes of both lanes are handed to QUIC at the rate that [`Congestion`]
//! finds. QUIC repeats lost bytes by itself: those are charged to the same rate, and the window
//! closes while they are ahead of it, except for a packet that carries a datagram.
//!
//! An endpoint's transfers take turns, and each waits in its turn for as long as its write takes
//! at its own rate. So several of them together start as gently as one, and any that sees a queue
//! on the shared uplink slows them all.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use instep_os::timer::{Instant, sleep, sleep_until};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::congestion::Congestion;

/// The least that a transfer writes at once. It holds up a line of 256 kbit/s for 8 ms.
pub(super) const SEGMENT_BYTES: usize = 200;
/// A transfer writes this long a share of its rate at once.
const BURST: Duration = Duration::from_millis(3);
const BURST_BYTES: usize = 64 << 10;
/// A lane that has no more than this to send may go ahead of the rate.
const MESSAGE_BYTES: usize = 2 * PAYLOAD_BYTES;
/// The largest packet, which every path of QUIC's must carry.
const PACKET_BYTES: f64 = 1200.0;
/// What fits into one packet.
const PAYLOAD_BYTES: usize = 1150;
/// What IP, UDP and QUIC add to a packet of a stream.
const HEADER_BYTES: usize = 60;
/// The least that QUIC adds to a packet.
const QUIC_BYTES: usize = 20;
/// A packet with more than this beside its datagrams carries bytes of a lane.
const ACK_BYTES: usize = 64;
/// About what one end sends to open a link.
const HANDSHAKE_BYTES: usize = 1500;
/// Timers are about this late, and the rate makes up for that.
const LATENESS: Duration = Duration::from_millis(2);
/// After a rest this long, the rate is found anew.
const REST: Duration = Duration::from_secs(1);

/// `time` after `from`, which counts as no earlier than a late timer explains.
fn after(from: Instant, time: Duration, now: Instant) -> Instant {
    (from + LATENESS).max(now) + time - LATENESS
}

/// When any of an endpoint's transfers last wrote. The lock is fair, so that they take turns.
#[derive(Clone)]
pub(super) struct Uplink(Arc<tokio::sync::Mutex<Instant>>);

impl Uplink {
    pub fn new() -> Self {
        Self(Arc::new(Instant::now().into()))
    }

    /// The pace of one more link.
    pub fn pace(&self) -> Pace {
        let now = Instant::now();
        let state = Mutex::new(State {
            congestion: Congestion::new(now),
            paid_at: now,
            opened: None,
            last_turn: None,
            wrote_at: now,
            answered: now,
            newest_ack: None,
            exempt: VecDeque::new(),
            lost: 0,
            closed: false,
        });
        Pace(Arc::new(Shared { state, uplink: self.clone(), closed: Notify::new() }))
    }
}

/// One link's pace. Its clones serve the link and, as congestion controller, its connection.
#[derive(Clone)]
pub(crate) struct Pace(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    uplink: Uplink,
    closed: Notify,
}

struct State {
    congestion: Congestion,
    /// When the rate will have covered all that has been written.
    paid_at: Instant,
    /// When the link's first packet left.
    opened: Option<Instant>,
    /// When a transfer last took its turn.
    last_turn: Option<Instant>,
    wrote_at: Instant,
    /// Nothing that was sent before this is still under way.
    answered: Instant,
    /// When the newest packet of the acknowledgement being read was sent, and its size.
    newest_ack: Option<(Instant, u64)>,
    /// The sizes of the datagrams and messages that QUIC has yet to send.
    exempt: VecDeque<usize>,
    /// Lost bytes that QUIC may yet repeat.
    lost: usize,
    /// Repeats are ahead of the rate.
    closed: bool,
}

impl State {
    /// How long so many bytes of a lane take at the link's rate.
    fn time_for(&self, bytes: usize) -> Duration {
        let with_headers = bytes + bytes.div_ceil(PAYLOAD_BYTES) * HEADER_BYTES;
        Duration::from_secs_f64(with_headers as f64 / self.congestion.rate())
    }

    /// What a transfer may write at once: a part of a packet, or whole ones.
    fn burst(&self) -> usize {
        let bytes = (self.congestion.rate() * BURST.as_secs_f64()) as usize;
        let bytes = bytes.clamp(SEGMENT_BYTES, BURST_BYTES);
        if bytes < PAYLOAD_BYTES { bytes } else { bytes - bytes % PAYLOAD_BYTES }
    }

    /// How long a transfer must wait before it asks again, if at all.
    fn wait(&self, now: Instant) -> Option<Duration> {
        if self.wrote_at > self.answered && now > self.answered + self.congestion.window() {
            return Some(BURST * 3);
        }
        (self.paid_at > now).then(|| self.paid_at - now)
    }

    /// How many of its `waiting` bytes a transfer writes in its turn, and when.
    fn plan(&mut self, now: Instant, last_write: Instant, waiting: usize) -> (usize, Instant) {
        if self.last_turn.is_some_and(|turn| now > turn + REST) {
            self.congestion.restart(now);
        }
        let bytes = waiting.min(self.burst());
        let due = match self.opened.filter(|_| self.last_turn.is_none()) {
            // The first segments would take the handshake's queue for a part of the path.
            Some(opened) => last_write.max(opened) + self.time_for(HANDSHAKE_BYTES),
            None => last_write + self.time_for(bytes),
        };
        (bytes, due)
    }

    fn spend(&mut self, now: Instant, bytes: usize) {
        self.paid_at = after(self.paid_at, self.time_for(bytes), now);
        if self.wrote_at <= self.answered {
            self.answered = now - Duration::from_nanos(1);
        }
        self.wrote_at = now;
    }

    fn exempt(&mut self, bytes: usize) {
        // QUIC's own queue is short too, and drops the oldest.
        if self.exempt.len() < 256 {
            self.exempt.push_back(bytes);
        }
    }
}

/// What the link calls.
impl Pace {
    /// Waits until some of a lane's `waiting` bytes may be written, and says how many.
    /// `in_transfer` tells the rest of something long from a short message.
    pub(super) async fn grant(&self, waiting: usize, in_transfer: bool) -> usize {
        if !in_transfer && waiting <= MESSAGE_BYTES && self.go_ahead(waiting) {
            return waiting;
        }
        self.wait().await;
        let mut last_write = self.0.uplink.0.lock().await;
        let (granted, due) = self.0.state.lock().plan(Instant::now(), *last_write, waiting);
        if due > Instant::now() {
            sleep_until(due).await;
        }
        let (now, mut state) = (Instant::now(), self.0.state.lock());
        *last_write = after(due, Duration::ZERO, now);
        state.last_turn = Some(now);
        state.spend(now, granted);
        if state.paid_at > now {
            state.congestion.on_write(now);
        }
        granted
    }

    /// Lets a message go at once, unless the link is too far ahead of its rate.
    fn go_ahead(&self, bytes: usize) -> bool {
        let (now, mut state) = (Instant::now(), self.0.state.lock());
        let lead = state.time_for(state.burst() + MESSAGE_BYTES - bytes);
        let allowed = state.paid_at <= now + lead;
        if allowed {
            state.spend(now, bytes);
            (0..bytes)
                .step_by(PAYLOAD_BYTES)
                .for_each(|sent| state.exempt(PAYLOAD_BYTES.min(bytes - sent)));
        }
        allowed
    }

    /// Waits for the link's own rate and window.
    async fn wait(&self) {
        while let Some(time) = { self.0.state.lock().wait(Instant::now()) } {
            sleep(time).await;
        }
    }

    /// Lets the packet that carries a datagram of this size through a closed window.
    pub(super) fn exempt(&self, bytes: usize) {
        self.0.state.lock().exempt(bytes);
    }

    /// Waits until the window has closed and may open again. QUIC must then be woken.
    pub(super) async fn reopened(&self) {
        self.0.closed.notified().await;
        self.wait().await;
        self.0.state.lock().closed = false;
    }
}

/// What the connection calls.
impl Pace {
    pub fn is_open(&self) -> bool {
        let state = self.0.state.lock();
        !state.closed || !state.exempt.is_empty()
    }

    /// One packet has left. QUIC fills it with datagrams first, then with repeats.
    pub fn on_packet(&self, now: Instant, bytes: u64) {
        let state = &mut *self.0.state.lock();
        state.opened.get_or_insert(now);
        let mut rest = (bytes as usize).saturating_sub(QUIC_BYTES);
        while let Some(size) = state.exempt.pop_front_if(|size| *size <= rest) {
            rest -= size;
        }
        if rest <= ACK_BYTES {
            // There was room for a repeat, so none is waiting.
            state.lost = 0;
        } else if state.lost > 0 {
            let repeated = state.lost.min(rest + QUIC_BYTES);
            state.lost -= repeated;
            // Repeats that ride on datagrams cannot be held back, so they leave no lasting debt.
            state.paid_at = state.paid_at.min(now);
            state.spend(now, repeated.min(PAYLOAD_BYTES));
            state.congestion.on_write(now);
            state.last_turn = state.last_turn.and(Some(now));
        }
        state.closed = state.lost > 0 && state.paid_at > now;
        if state.closed {
            self.0.closed.notify_one();
        }
    }

    pub fn on_arrival(&self, now: Instant, sent: Instant, bytes: u64) {
        let state = &mut *self.0.state.lock();
        state.newest_ack = Some((sent, bytes));
        state.congestion.on_packets(now, sent, 1.0, 0.0);
    }

    /// An acknowledgement has been read to its end.
    pub fn on_acknowledgement(&self, now: Instant) {
        let state = &mut *self.0.state.lock();
        let Some((sent, bytes)) = state.newest_ack.take() else { return };
        state.answered = state.answered.max(sent);
        // Only a segment is acknowledged at once.
        if bytes as usize > SEGMENT_BYTES + QUIC_BYTES && sent <= state.wrote_at + BURST {
            state.congestion.on_segment(now, sent);
        }
    }

    /// Persistent congestion (RFC 9002, 7.6) sends the link back to slow start.
    pub fn on_loss(&self, now: Instant, sent: Instant, bytes: u64, is_persistent: bool) {
        let state = &mut *self.0.state.lock();
        state.lost += bytes as usize;
        if is_persistent {
            state.congestion.restart(now);
        } else {
            // QUIC does not say how many packets these were. It reports most losses one by one.
            let packets = (bytes as f64 / PACKET_BYTES).ceil();
            state.congestion.on_packets(now, sent, 0.0, packets);
        }
    }
}

impl fmt::Debug for Pace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Pace(..)")
    }
}
