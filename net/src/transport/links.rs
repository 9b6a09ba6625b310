//! A [`Transport`] on any QUIC library: all that the quinn and iroh transports share.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use instep_os::task::{AbortHandle, JoinSet};
use instep_os::timer::{Instant, sleep, timeout};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;

use super::link::{Link, Opened};
use super::pace::{Pace, Uplink};
use super::tuning::IDLE_TIMEOUT;
use super::{Address, Bytes, DialError, Key, LinkEvent, LinkId, Route, Transmit, Transport};

/// Names the layout of lanes. The protocol's own version is checked later, where a refusal can
/// name both.
pub(crate) const ALPN: &[u8] = b"instep/1";
/// Routes of one address that are tried.
pub(crate) const ROUTES: usize = 16;

const DIAL_TIMEOUT: Duration = Duration::from_secs(8);
/// Handshakes under way. Past this, the oldest makes room.
const HANDSHAKES: usize = 64;
/// Bounds the share of the thread that strangers' handshakes can take.
const HANDSHAKE_GAP: Duration = Duration::from_millis(4);
/// QUIC pads the answer to a caller to 1,200 bytes. Several at once would hold up the inputs on a
/// narrow uplink, so they are this far apart while there are only a few.
const CALM_HANDSHAKE_GAP: Duration = Duration::from_millis(80);
/// A few handshakes are so many in so long.
const FEW_HANDSHAKES: (usize, Duration) = (8, Duration::from_secs(2));
/// Callers are turned away past this many links: thrice what a full match needs.
const LINKS: usize = 256;

/// A socket that dials and accepts QUIC connections, each controlled by the [`Pace`] it is given.
pub(crate) trait Endpoint: Send + Sync + 'static {
    type Connection: Connection;
    /// As [`Transport::longest_stall`].
    const LONGEST_STALL: Duration = Duration::ZERO;

    fn key(&self) -> Key;
    fn routes(&self) -> Vec<Route>;
    fn dial(
        &self,
        to: Address,
        pace: Pace,
    ) -> impl Future<Output = Result<Self::Connection, DialError>> + Send;
    /// The next caller's handshake. When `crowded`, a caller must first prove its address.
    fn accept(
        &self,
        crowded: bool,
        pace: Pace,
    ) -> impl Future<Output = Option<Handshake<Self::Connection>>> + Send;
    /// Gives the last packets a moment to leave.
    fn close(&self) -> impl Future<Output = ()> + Send;
}

pub(crate) type Handshake<C> = Pin<Box<dyn Future<Output = io::Result<C>> + Send>>;

/// A QUIC connection whose other end has proved its key.
pub(crate) trait Connection: Clone + Send + Sync + 'static {
    type Writer: AsyncWrite + Send + Unpin;
    type Reader: AsyncRead + Send + Unpin;

    fn key(&self) -> Key;
    fn seen_at(&self) -> Option<Route>;

    fn open_stream(&self) -> impl Future<Output = io::Result<(Self::Writer, Self::Reader)>> + Send;
    fn accept_stream(
        &self,
    ) -> impl Future<Output = io::Result<(Self::Writer, Self::Reader)>> + Send;
    fn set_priority(stream: &Self::Writer, priority: i32);
    fn offer_datagram(&self, bytes: Bytes);
    fn receive_datagram(&self) -> impl Future<Output = io::Result<Bytes>> + Send;
    fn hang_up(&self);
}

/// The part of [`Connection`] that quinn and iroh spell alike, on types that share no trait.
macro_rules! streams_and_datagrams {
    () => {
        async fn open_stream(&self) -> std::io::Result<(Self::Writer, Self::Reader)> {
            Ok(self.open_bi().await?)
        }

        async fn accept_stream(&self) -> std::io::Result<(Self::Writer, Self::Reader)> {
            Ok(self.accept_bi().await?)
        }

        fn set_priority(stream: &Self::Writer, priority: i32) {
            let _ = stream.set_priority(priority);
        }

        fn offer_datagram(&self, bytes: bytes::Bytes) {
            let _ = self.send_datagram(bytes);
        }

        async fn receive_datagram(&self) -> std::io::Result<bytes::Bytes> {
            Ok(self.read_datagram().await?)
        }

        fn hang_up(&self) {
            self.close(0u8.into(), b"");
        }
    };
}
pub(crate) use streams_and_datagrams;

/// How a dial or a call ended.
enum Arrival<C: Connection> {
    Dialled(Opened<C>),
    Accepted(Opened<C>),
    Failed(Key, DialError),
}

/// All of one endpoint's links. Dropping it ends its tasks.
pub(crate) struct Links<E: Endpoint> {
    endpoint: Arc<E>,
    open: BTreeMap<LinkId, Link<E::Connection>>,
    next_id: u64,
    uplink: Uplink,
    arrivals: Channel<Arrival<E::Connection>>,
    /// Bounded, so that a flood waits in QUIC's flow control and not in memory.
    events: Channel<LinkEvent>,
    /// An event that waits while the move that it revealed is reported.
    deferred: Option<LinkEvent>,
    /// The listener and the dials.
    openers: JoinSet<()>,
    /// One a link.
    link_tasks: JoinSet<()>,
    closing: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
}

type Channel<T> = (mpsc::Sender<T>, mpsc::Receiver<T>);

impl<E: Endpoint> Links<E> {
    /// Starts to accept callers, on the current tokio runtime.
    pub fn new(endpoint: E) -> Self {
        let (endpoint, arrivals) = (Arc::new(endpoint), mpsc::channel(HANDSHAKES));
        let (mut openers, uplink) = (JoinSet::new(), Uplink::new());
        openers.spawn(listen(endpoint.clone(), uplink.clone(), arrivals.0.clone()));
        Self {
            endpoint,
            open: BTreeMap::new(),
            next_id: 0,
            uplink,
            deferred: None,
            arrivals,
            events: mpsc::channel(256),
            openers,
            link_tasks: JoinSet::new(),
            closing: None,
        }
    }

    fn admit(&mut self, opened: Opened<E::Connection>, dialled: bool) -> LinkEvent {
        let (key, seen_at) = (opened.connection.key(), opened.connection.seen_at());
        let id = LinkId(self.next_id);
        self.next_id += 1;
        let (link, task) = opened.start(id, self.events.0.clone());
        self.open.insert(id, link);
        self.link_tasks.spawn(task);
        LinkEvent::Up { link: id, key, dialled, seen_at }
    }

    fn poll_arrival(&mut self, cx: &mut Context<'_>) -> Option<LinkEvent> {
        while let Poll::Ready(Some(arrival)) = self.arrivals.1.poll_recv(cx) {
            forget_ended(&mut self.openers);
            forget_ended(&mut self.link_tasks);
            return Some(match arrival {
                Arrival::Accepted(_) if self.link_tasks.len() >= LINKS => continue,
                Arrival::Accepted(opened) => self.admit(opened, false),
                Arrival::Dialled(opened) => self.admit(opened, true),
                Arrival::Failed(key, error) => LinkEvent::DialFailed(key, error),
            });
        }
        None
    }
}

impl<E: Endpoint> Transport for Links<E> {
    fn key(&self) -> Key {
        self.endpoint.key()
    }

    fn routes(&self) -> Vec<Route> {
        self.endpoint.routes()
    }

    fn longest_stall(&self) -> Duration {
        E::LONGEST_STALL
    }

    fn transmit(&mut self, transmit: Transmit<'_>) {
        match transmit {
            Transmit::Datagram { link, bytes } => {
                if let Some(link) = self.open.get(&link) {
                    link.send_datagram(bytes);
                }
            }
            Transmit::Stream { link, lane, bytes } => {
                if let Some(link) = self.open.get(&link) {
                    link.write(lane, bytes);
                }
            }
            Transmit::Dial(address) => {
                let (pace, arrivals) = (self.uplink.pace(), self.arrivals.0.clone());
                self.openers.spawn(dial(self.endpoint.clone(), address, pace, arrivals));
            }
            Transmit::Close(link) => drop(self.open.remove(&link)),
        }
    }

    fn poll_event(&mut self, cx: &mut Context<'_>) -> Poll<LinkEvent> {
        if let Some(event) = self.poll_arrival(cx) {
            return Poll::Ready(event);
        }
        loop {
            let event = match self.deferred.take() {
                Some(event) => event,
                None => ready!(self.events.1.poll_recv(cx)).expect("a sender lives beside it"),
            };
            match event {
                LinkEvent::Datagram(id, _) | LinkEvent::Stream(id, ..) => {
                    let Some(link) = self.open.get_mut(&id) else { continue };
                    if let Some(route) = link.moved() {
                        self.deferred = Some(event);
                        return Poll::Ready(LinkEvent::Moved(id, route));
                    }
                }
                LinkEvent::Down(id) if self.open.remove(&id).is_none() => continue,
                _ => {}
            }
            return Poll::Ready(event);
        }
    }

    fn poll_close(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let closing = self.closing.get_or_insert_with(|| {
            self.openers.abort_all();
            self.open.clear();
            self.events.1.close();
            let (mut link_tasks, endpoint) =
                (std::mem::take(&mut self.link_tasks), self.endpoint.clone());
            Box::pin(async move {
                while link_tasks.join_next().await.is_some() {}
                endpoint.close().await;
            })
        });
        ready!(closing.as_mut().poll(cx));
        self.closing = None;
        Poll::Ready(())
    }
}

fn forget_ended(tasks: &mut JoinSet<()>) {
    while let Poll::Ready(Some(_)) = tasks.poll_join_next(&mut Context::from_waker(Waker::noop())) {
    }
}

async fn dial<E: Endpoint>(
    endpoint: Arc<E>,
    mut address: Address,
    pace: Pace,
    arrivals: mpsc::Sender<Arrival<E::Connection>>,
) {
    let key = address.key;
    address.routes.truncate(ROUTES);
    let opening = async {
        let connection = endpoint.dial(address, pace.clone()).await?;
        Opened::dialled(connection, pace).await.map_err(|_| DialError::NoAnswer)
    };
    let opened = timeout(DIAL_TIMEOUT, opening).await.unwrap_or(Err(DialError::NoAnswer));
    let _ = arrivals.send(opened.map_or_else(|e| Arrival::Failed(key, e), Arrival::Dialled)).await;
}

async fn listen<E: Endpoint>(
    endpoint: Arc<E>,
    uplink: Uplink,
    arrivals: mpsc::Sender<Arrival<E::Connection>>,
) {
    let mut tasks = JoinSet::new();
    let mut oldest_first = VecDeque::<AbortHandle>::new();
    let mut recent = Vec::<Instant>::new();
    loop {
        let (crowded, pace) = (oldest_first.len() > HANDSHAKES / 2, uplink.pace());
        let Some(handshake) = endpoint.accept(crowded, pace.clone()).await else { return };
        forget_ended(&mut tasks);
        oldest_first.retain(|task| !task.is_finished());
        if oldest_first.len() >= HANDSHAKES {
            oldest_first.pop_front().inspect(|task| task.abort());
        }
        let arrivals = arrivals.clone();
        oldest_first.push_back(tasks.spawn(async move {
            let opening = async { Opened::accepted(handshake.await?, pace).await };
            if let Ok(Ok(opened)) = timeout(IDLE_TIMEOUT, opening).await {
                let _ = arrivals.send(Arrival::Accepted(opened)).await;
            }
        }));
        recent.retain(|began| began.elapsed() < FEW_HANDSHAKES.1);
        recent.push(Instant::now());
        sleep(if recent.len() < FEW_HANDSHAKES.0 { CALM_HANDSHAKE_GAP } else { HANDSHAKE_GAP })
            .await;
    }
}
