//! The thread that opens the transport, drives the protocol, and keeps its memory on disk.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use instep_os::task::{self, Background};
use parking_lot::Mutex;

use super::error::{Error, guard_async};
use super::key_file::{KeyFile, Notes};
use super::network::{Network, Offline, Opened};
use super::storage::ReplayPath;
use crate::protocol::{Address, Peer, Route};
use crate::transport::{Clock, PrivateKey, SharedPeer, drive};

const ALWAYS_ANSWERS: &str = "the network's thread answers, also after a panic";

/// What the thread is to open. Without a network, the match is a solo one.
pub(super) struct Request {
    pub network: Option<Network>,
    pub key: PrivateKey,
    /// The routes in the ticket, if there is one.
    pub inviter: Vec<Route>,
    /// The port to listen on again, or 0.
    pub port: u16,
}

/// What the thread is to drive.
pub(super) struct Job {
    pub peer: SharedPeer,
    pub key_file: Option<(KeyFile, Notes)>,
    pub replay: ReplayPath,
}

pub(super) struct NetworkThread {
    pub address: Address,
    pub port: u16,
    pub clock: Clock,
    /// The transport's [`longest_stall`](crate::transport::Transport::longest_stall).
    pub stall: Duration,
    /// Rings when the playing side has work, and disconnects when the thread has ended.
    pub bell: flume::Receiver<()>,
    job: Option<flume::Sender<Job>>,
    thread: Option<Background<Result<(), Error>>>,
}

impl NetworkThread {
    /// Returns once the transport is open.
    pub fn spawn(request: Request) -> Result<Self, Error> {
        let ((opened, open), (job, jobs), (ring, bell)) =
            (flume::bounded(1), flume::bounded(1), flume::bounded(1));
        let work = move || async move {
            let mut network = match guard_async(open_transport(request)).await.flatten() {
                Ok(network) => network,
                Err(error) => {
                    let _ = opened.send(Err(error));
                    return Ok(());
                }
            };
            let (transport, clock) = (&network.transport, Clock::start());
            let address = Address { key: transport.key(), routes: transport.routes() };
            let _ = opened.send(Ok((address, network.port, clock, transport.longest_stall())));
            let running = async move {
                let Ok(job) = jobs.recv_async().await else {
                    poll_fn(|cx| network.transport.poll_close(cx)).await;
                    return Ok(());
                };
                run(job, clock, network, &ring).await
            };
            guard_async(running).await.flatten()
        };
        let thread = Some(Background::with_network("instep network", work).map_err(Error::Start)?);
        let (address, port, clock, stall) = open.recv().expect(ALWAYS_ANSWERS)?;
        Ok(Self { address, port, clock, stall, bell, job: Some(job), thread })
    }

    pub fn start(&mut self, job: Job) {
        if let Some(sender) = self.job.take() {
            let _ = sender.send(job);
        }
    }

    /// Waits until the peer has closed, and its last messages have left.
    pub fn join(&mut self) -> Result<(), Error> {
        self.job = None;
        self.thread.take().and_then(Background::join).unwrap_or(Ok(()))
    }
}

impl Drop for NetworkThread {
    fn drop(&mut self) {
        let _ = self.join();
    }
}

async fn open_transport(Request { network, key, inviter, port }: Request) -> Result<Opened, Error> {
    let Some(network) = network else { return Ok(Opened::at(0, Box::new(Offline))) };
    network.open(&key, &inviter, port).await
}

async fn run(
    Job { peer, key_file, replay }: Job,
    clock: Clock,
    Opened { mut transport, rest, .. }: Opened,
    ring: &flume::Sender<()>,
) -> Result<(), Error> {
    let (has_file, key_file, mut writing) =
        (key_file.is_some(), Arc::new(Mutex::new(key_file)), None);
    let after_update = |driven: &mut Peer| {
        match driven.poll_store() {
            Some(memory) if has_file => {
                let (peer, key_file, replay) = (peer.clone(), key_file.clone(), replay.clone());
                let has_begun = driven.epoch().is_some();
                writing = Some(task::spawn(async move {
                    store(&key_file, (memory, has_begun), replay).await;
                    peer.lock().stored(clock.now());
                }));
            }
            Some(_) => driven.stored(clock.now()),
            None => {}
        }
        // A loop with frames of its own leaves the bell ringing.
        if ring.is_empty() && driven.has_work() {
            let _ = ring.try_send(());
        }
    };
    let ended = tokio::select! {
        biased;
        Err(error) = rest => Err(error),
        () = drive(peer.clone(), clock, &mut *transport, after_update) => Ok(()),
    };
    if let Some(writing) = writing {
        let _ = writing.await;
    }
    let (may_have_seat, memory) = {
        let mut peer = peer.lock();
        (peer.may_have_seat(), peer.poll_store().map(|memory| (memory, peer.epoch().is_some())))
    };
    match memory {
        _ if !may_have_seat => give_up(&key_file),
        Some(memory) => store(&key_file, memory, replay).await,
        None => {}
    }
    ended
}

type SharedKeyFile = Arc<Mutex<Option<(KeyFile, Notes)>>>;

/// A key whose votes cannot be kept is given up, so that no later process breaks its promises.
async fn store(key_file: &SharedKeyFile, (memory, has_begun): (Vec<u8>, bool), replay: ReplayPath) {
    let shared = key_file.clone();
    let write = move || {
        shared.lock().as_mut().is_none_or(|(file, notes)| {
            (notes.memory, notes.has_begun) = (memory, has_begun);
            notes.replay = replay.lock().clone().map(Into::into);
            file.save(notes).is_ok()
        })
    };
    if !task::write_files(write).await {
        give_up(key_file);
    }
}

fn give_up(key_file: &SharedKeyFile) {
    key_file.lock().take().into_iter().for_each(|(file, _)| file.remove());
}
