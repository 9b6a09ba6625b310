//! One link on one QUIC connection: its datagrams and its two lanes.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep};

use super::links::Connection;
use super::pace::Pace;
use super::{Bytes, Lane, LinkEvent, LinkId};

/// How long a closing link may go on delivering.
const LINGER: Duration = Duration::from_secs(2);
/// A link is closed when a lane has this much waiting and is given more.
const QUEUED_BYTES: usize = 64 << 20;
const READ_BYTES: usize = 16 << 10;
const PACE_STEP: Duration = Duration::from_millis(2);

/// A connection with the stream of each lane open.
pub(super) struct Opened<C: Connection> {
    pub connection: C,
    control: (C::Writer, C::Reader),
    bulk: (C::Writer, C::Reader),
}

impl<C: Connection> Opened<C> {
    /// Opens the lanes and sends one byte. A dialler may shake hands on several routes, and the
    /// byte tells the other end which connection it kept.
    pub async fn dialled(connection: C) -> io::Result<Self> {
        let control = connection.open_stream().await?;
        let mut bulk = connection.open_stream().await?;
        bulk.0.write_u8(0).await?;
        Ok(Self { connection, control, bulk })
    }

    pub async fn accepted(connection: C) -> io::Result<Self> {
        let control = connection.accept_stream().await?;
        let mut bulk = connection.accept_stream().await?;
        bulk.1.read_u8().await?;
        Ok(Self { connection, control, bulk })
    }

    /// The link, and the task that must run for it to work.
    pub fn start(
        self,
        id: LinkId,
        events: mpsc::Sender<LinkEvent>,
    ) -> (Link<C>, impl Future<Output = ()>) {
        let Self { connection, control, bulk } = self;
        C::set_priority(&bulk.0, -1);
        let ((control_queue, control_backlog), (bulk_queue, bulk_backlog)) = (queue(), queue());
        let (_held, dropped) = oneshot::channel();
        let link = Link {
            connection: connection.clone(),
            control: control_queue,
            bulk: bulk_queue,
            _held,
        };
        let mut seen_at = connection.seen_at();
        let pump = async move {
            let datagrams = async {
                while let Ok(bytes) = connection.receive_datagram().await {
                    if let Some(route) = connection.seen_at()
                        && seen_at.as_ref() != Some(&route)
                    {
                        seen_at = Some(route.clone());
                        let _ = events.send(LinkEvent::Moved(id, route)).await;
                    }
                    let _ = events.send(LinkEvent::Datagram(id, bytes)).await;
                }
            };
            // The other end closes by ending both lanes. Only the reader knows when all has
            // arrived, so it is the reader that closes the connection.
            let lanes = async {
                let control = read(control.1, id, Lane::Control, &events);
                tokio::join!(biased; control, read(bulk.1, id, Lane::Bulk, &events));
                connection.hang_up();
            };
            let writes = async {
                let control = write::<C>(control.0, control_backlog, None);
                let _ =
                    tokio::join!(biased; control, write(bulk.0, bulk_backlog, Some(&connection)));
                std::future::pending().await
            };
            let overdue = async {
                let _ = dropped.await;
                sleep(LINGER).await;
            };
            tokio::select! {
                biased;
                _ = async { tokio::join!(biased; lanes, datagrams) } => {}
                () = writes => {}
                () = overdue => connection.hang_up(),
            }
            let _ = events.send(LinkEvent::Down(id)).await;
        };
        (link, pump)
    }
}

/// The sending side of a link. Dropping it closes the link, after what is queued.
pub(super) struct Link<C> {
    connection: C,
    control: Queue,
    bulk: Queue,
    _held: oneshot::Sender<()>,
}

impl<C: Connection> Link<C> {
    pub fn send_datagram(&self, bytes: &[u8]) {
        self.connection.offer_datagram(Bytes::copy_from_slice(bytes));
    }

    pub fn write(&self, lane: Lane, bytes: Vec<u8>) {
        let queue = match lane {
            Lane::Control => &self.control,
            Lane::Bulk => &self.bulk,
        };
        if queue.bytes.fetch_add(bytes.len(), Relaxed) > QUEUED_BYTES {
            self.connection.hang_up();
        } else {
            // This fails only when the link is going down, which the pump reports.
            let _ = queue.writes.send(bytes);
        }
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

async fn read(
    mut stream: impl AsyncRead + Unpin,
    link: LinkId,
    lane: Lane,
    events: &mpsc::Sender<LinkEvent>,
) {
    let mut buffer = vec![0; READ_BYTES];
    while let Ok(length @ 1..) = stream.read(&mut buffer).await {
        let bytes = Bytes::copy_from_slice(&buffer[..length]);
        let _ = events.send(LinkEvent::Stream(link, lane, bytes)).await;
    }
}

/// Writes the backlog and then ends the stream: at the pace of `paced_by`'s path, if it is given.
async fn write<C: Connection>(
    mut stream: C::Writer,
    mut backlog: Backlog,
    paced_by: Option<&C>,
) -> io::Result<()> {
    let mut pacing = paced_by.map(|by| (Pace::new(Instant::now(), by.path()), by));
    while let Some(bytes) = backlog.writes.recv().await {
        let mut rest = bytes.as_slice();
        while !rest.is_empty() {
            let length = match &mut pacing {
                Some((pace, by)) => pace.take(Instant::now(), by.path(), rest.len()),
                None => rest.len(),
            };
            stream.write_all(&rest[..length]).await?;
            backlog.bytes.fetch_sub(length, Relaxed);
            rest = &rest[length..];
            if !rest.is_empty() {
                sleep(PACE_STEP).await;
            }
        }
    }
    stream.shutdown().await
}
