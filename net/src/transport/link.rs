//! One link on one QUIC connection: its datagrams and its two lanes.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use instep_os::task::JoinSet;
use instep_os::timer::sleep;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};

use super::links::Connection;
use super::pace::{Pace, SEGMENT_BYTES};
use super::{Bytes, Lane, LinkEvent, LinkId, Route};

/// How long a closing link may go on delivering.
const LINGER: Duration = Duration::from_secs(2);
/// A link is closed when a lane has this much waiting and is given more.
const QUEUED_BYTES: usize = 64 << 20;
const READ_BYTES: usize = 16 << 10;

/// A connection with the stream of each lane open.
pub(super) struct Opened<C: Connection> {
    pub connection: C,
    pace: Pace,
    control: (C::Writer, C::Reader),
    bulk: (C::Writer, C::Reader),
}

impl<C: Connection> Opened<C> {
    /// Opens the lanes and sends one byte. A dialler may shake hands on several routes, and the
    /// byte tells the other end which connection it kept.
    pub async fn dialled(connection: C, pace: Pace) -> io::Result<Self> {
        let control = connection.open_stream().await?;
        let mut bulk = connection.open_stream().await?;
        bulk.0.write_u8(0).await?;
        Ok(Self { connection, pace, control, bulk })
    }

    pub async fn accepted(connection: C, pace: Pace) -> io::Result<Self> {
        let control = connection.accept_stream().await?;
        let mut bulk = connection.accept_stream().await?;
        bulk.1.read_u8().await?;
        Ok(Self { connection, pace, control, bulk })
    }

    /// The link, and the task that must run for it to work.
    pub fn start(
        self,
        id: LinkId,
        events: mpsc::Sender<LinkEvent>,
    ) -> (Link<C>, impl Future<Output = ()>) {
        let Self { connection, pace, control, bulk } = self;
        C::set_priority(&bulk.0, -1);
        let ((control_queue, control_backlog), (bulk_queue, bulk_backlog)) = (queue(), queue());
        let (_held, dropped) = oneshot::channel();
        let (seen_at, paced) = (connection.seen_at(), Paced { connection, pace });
        let link =
            Link { paced: paced.clone(), seen_at, control: control_queue, bulk: bulk_queue, _held };
        let task = async move {
            // In a task of their own, so that a datagram does not wake the lanes.
            let mut datagrams = JoinSet::new();
            datagrams.spawn(paced.clone().read_datagrams(id, events.clone()));
            // The other end closes by ending both lanes. Only the reader knows when all has
            // arrived, so it is the reader that closes the connection.
            let reads = async {
                let control = paced.read(control.1, id, Lane::Control, &events);
                tokio::join!(biased; control, paced.read(bulk.1, id, Lane::Bulk, &events));
                paced.connection.hang_up();
                datagrams.join_next().await;
            };
            // What comes first here is first to be granted the rate.
            let writes = async {
                let control = paced.write(control.0, control_backlog);
                tokio::join!(biased; paced.repeat(), control, paced.write(bulk.0, bulk_backlog))
            };
            let overdue = async {
                let _ = dropped.await;
                sleep(LINGER).await;
            };
            tokio::select! {
                biased;
                () = reads => {}
                _ = writes => {}
                () = overdue => paced.connection.hang_up(),
            }
            let _ = events.send(LinkEvent::Down(id)).await;
        };
        (link, task)
    }
}

/// The sending side of a link. Dropping it closes the link, after what is queued.
pub(super) struct Link<C> {
    paced: Paced<C>,
    seen_at: Option<Route>,
    control: Queue,
    bulk: Queue,
    _held: oneshot::Sender<()>,
}

impl<C: Connection> Link<C> {
    pub fn send_datagram(&self, bytes: &[u8]) {
        self.paced.send_datagram(Bytes::copy_from_slice(bytes));
    }

    pub fn write(&self, lane: Lane, bytes: Vec<u8>) {
        let queue = match lane {
            Lane::Control => &self.control,
            Lane::Bulk => &self.bulk,
        };
        if queue.bytes.fetch_add(bytes.len(), Relaxed) > QUEUED_BYTES {
            self.paced.connection.hang_up();
        } else {
            // This fails only when the link is going down, which its task reports.
            let _ = queue.writes.send(bytes);
        }
    }

    /// Where the other end is, if that has changed since the last call.
    pub fn moved(&mut self) -> Option<Route> {
        let route =
            self.paced.connection.seen_at().filter(|at| self.seen_at.as_ref() != Some(at))?;
        Some(self.seen_at.insert(route).clone())
    }
}

struct Queue {
    writes: mpsc::UnboundedSender<Vec<u8>>,
    bytes: Arc<AtomicUsize>,
}

/// The other end of a [`Queue`].
struct Backlog {
    writes: mpsc::UnboundedReceiver<Vec<u8>>,
    bytes: Arc<AtomicUsize>,
}

fn queue() -> (Queue, Backlog) {
    let ((sender, receiver), bytes) = (mpsc::unbounded_channel(), Arc::default());
    (Queue { writes: sender, bytes: Arc::clone(&bytes) }, Backlog { writes: receiver, bytes })
}

/// A connection and the pace that controls it.
#[derive(Clone)]
struct Paced<C> {
    connection: C,
    pace: Pace,
}

impl<C: Connection> Paced<C> {
    fn send_datagram(&self, bytes: Bytes) {
        self.pace.exempt(bytes.len());
        self.connection.offer_datagram(bytes);
    }

    /// Makes QUIC send a packet now, with the acknowledgements that it would have held back.
    fn ping(&self) {
        self.send_datagram(Bytes::new());
    }

    async fn read_datagrams(self, link: LinkId, events: mpsc::Sender<LinkEvent>) {
        while let Ok(bytes) = self.connection.receive_datagram().await {
            if !bytes.is_empty() {
                let _ = events.send(LinkEvent::Datagram(link, bytes)).await;
            }
        }
    }

    async fn read(
        &self,
        mut stream: C::Reader,
        link: LinkId,
        lane: Lane,
        events: &mpsc::Sender<LinkEvent>,
    ) {
        let mut buffer = vec![0; READ_BYTES];
        while let Ok(length @ 1..) = stream.read(&mut buffer).await {
            if length >= SEGMENT_BYTES {
                // The sender reads the length of the queue from this round trip.
                self.ping();
            }
            let bytes = Bytes::copy_from_slice(&buffer[..length]);
            let _ = events.send(LinkEvent::Stream(link, lane, bytes)).await;
        }
    }

    /// Writes the backlog and then ends the stream.
    async fn write(&self, mut stream: C::Writer, mut backlog: Backlog) -> io::Result<()> {
        let (mut granted, mut in_transfer) = (0, false);
        while let Some(bytes) = backlog.writes.recv().await {
            let mut rest = bytes.as_slice();
            while !rest.is_empty() {
                if granted == 0 {
                    let waiting = backlog.bytes.load(Relaxed);
                    granted = self.pace.grant(waiting, in_transfer).await;
                    in_transfer = granted < waiting;
                }
                let length = granted.min(rest.len());
                stream.write_all(&rest[..length]).await?;
                backlog.bytes.fetch_sub(length, Relaxed);
                (rest, granted) = (&rest[length..], granted - length);
            }
        }
        stream.shutdown().await
    }

    /// Has QUIC go on repeating lost bytes whenever the pace allows it again. Never ends.
    async fn repeat(&self) {
        loop {
            self.pace.reopened().await;
            self.ping();
        }
    }
}
