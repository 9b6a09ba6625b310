//! A [`Transport`] on any QUIC library: all that the quinn and iroh transports share.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};

pub(crate) use super::pace::Path;
use super::pump::{Link, Opened};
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
/// Callers are turned away past this many links: thrice what a full match needs.
const LINKS: usize = 256;

/// A socket that dials and accepts QUIC connections.
pub(crate) trait Endpoint: Send + Sync + 'static {
    type Connection: Connection;

    fn key(&self) -> Key;
    fn routes(&self) -> Vec<Route>;
    fn dial(&self, to: Address)
    -> impl Future<Output = Result<Self::Connection, DialError>> + Send;
    /// The next caller's handshake. When `crowded`, a caller must first prove its address.
    fn accept(
        &self,
        crowded: bool,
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
    fn path(&self) -> Path;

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
    arrivals: Channel<Arrival<E::Connection>>,
    /// Bounded, so that a flood waits in QUIC's flow control and not in memory.
    events: Channel<LinkEvent>,
    /// The listener and the dials.
    greeters: JoinSet<()>,
    pumps: JoinSet<()>,
    closing: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
}

type Channel<T> = (mpsc::Sender<T>, mpsc::Receiver<T>);

impl<E: Endpoint> Links<E> {
    /// Starts to accept callers, on the current tokio runtime.
    pub fn new(endpoint: E) -> Self {
        let (endpoint, arrivals) = (Arc::new(endpoint), mpsc::channel(HANDSHAKES));
        let mut greeters = JoinSet::new();
        greeters.spawn(listen(endpoint.clone(), arrivals.0.clone()));
        Self {
            endpoint,
            open: BTreeMap::new(),
            next_id: 0,
            arrivals,
            events: mpsc::channel(256),
            greeters,
            pumps: JoinSet::new(),
            closing: None,
        }
    }

    fn admit(&mut self, opened: Opened<E::Connection>, dialled: bool) -> LinkEvent {
        let (key, seen_at) = (opened.connection.key(), opened.connection.seen_at());
        let id = LinkId(self.next_id);
        self.next_id += 1;
        let (link, pump) = opened.start(id, self.events.0.clone());
        self.open.insert(id, link);
        self.pumps.spawn(pump);
        LinkEvent::Up { link: id, key, dialled, seen_at }
    }

    fn poll_arrival(&mut self, cx: &mut Context<'_>) -> Option<LinkEvent> {
        while let Poll::Ready(Some(arrival)) = self.arrivals.1.poll_recv(cx) {
            while self.greeters.try_join_next().or_else(|| self.pumps.try_join_next()).is_some() {}
            return Some(match arrival {
                Arrival::Accepted(_) if self.pumps.len() >= LINKS => continue,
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
                self.greeters.spawn(dial(self.endpoint.clone(), address, self.arrivals.0.clone()));
            }
            Transmit::Close(link) => drop(self.open.remove(&link)),
        }
    }

    fn poll_event(&mut self, cx: &mut Context<'_>) -> Poll<LinkEvent> {
        if let Some(event) = self.poll_arrival(cx) {
            return Poll::Ready(event);
        }
        loop {
            let event = ready!(self.events.1.poll_recv(cx)).expect("a sender lives beside it");
            let is_open = match &event {
                LinkEvent::Datagram(link, _)
                | LinkEvent::Stream(link, ..)
                | LinkEvent::Moved(link, _) => self.open.contains_key(link),
                LinkEvent::Down(link) => self.open.remove(link).is_some(),
                LinkEvent::Up { .. } | LinkEvent::DialFailed(..) => true,
            };
            if is_open {
                return Poll::Ready(event);
            }
        }
    }

    fn poll_close(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let closing = self.closing.get_or_insert_with(|| {
            self.greeters.abort_all();
            self.open.clear();
            self.events.1.close();
            let (mut pumps, endpoint) = (std::mem::take(&mut self.pumps), self.endpoint.clone());
            Box::pin(async move {
                while pumps.join_next().await.is_some() {}
                endpoint.close().await;
            })
        });
        ready!(closing.as_mut().poll(cx));
        self.closing = None;
        Poll::Ready(())
    }
}

async fn dial<E: Endpoint>(
    endpoint: Arc<E>,
    mut address: Address,
    arrivals: mpsc::Sender<Arrival<E::Connection>>,
) {
    let key = address.key;
    address.routes.truncate(ROUTES);
    let opening = async {
        Opened::dialled(endpoint.dial(address).await?).await.map_err(|_| DialError::NoAnswer)
    };
    let opened = timeout(DIAL_TIMEOUT, opening).await.unwrap_or(Err(DialError::NoAnswer));
    let _ = arrivals.send(opened.map_or_else(|e| Arrival::Failed(key, e), Arrival::Dialled)).await;
}

async fn listen<E: Endpoint>(endpoint: Arc<E>, arrivals: mpsc::Sender<Arrival<E::Connection>>) {
    let mut tasks = JoinSet::new();
    let mut oldest_first = VecDeque::<AbortHandle>::new();
    while let Some(handshake) = endpoint.accept(oldest_first.len() > HANDSHAKES / 2).await {
        while tasks.try_join_next().is_some() {}
        oldest_first.retain(|task| !task.is_finished());
        if oldest_first.len() >= HANDSHAKES {
            oldest_first.pop_front().inspect(|task| task.abort());
        }
        let arrivals = arrivals.clone();
        oldest_first.push_back(tasks.spawn(async move {
            let opening = async { Opened::accepted(handshake.await?).await };
            if let Ok(Ok(opened)) = timeout(IDLE_TIMEOUT, opening).await {
                let _ = arrivals.send(Arrival::Accepted(opened)).await;
            }
        }));
        sleep(HANDSHAKE_GAP).await;
    }
}
