//! The thread that opens the transport, drives the protocol, and keeps its memory on disk.

use std::future::poll_fn;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;
use tokio::runtime;

use super::error::{Error, guard};
use super::key_file::{KeyFile, Notes};
use super::network::{Network, Offline};
use super::storage::ReplayPath;
use crate::protocol::{Address, Peer, Route};
use crate::transport::{Clock, PrivateKey, SharedPeer, Transport, drive};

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
    /// Rings when the playing side has work, and disconnects when the thread has ended.
    pub bell: flume::Receiver<()>,
    job: Option<flume::Sender<Job>>,
    thread: Option<JoinHandle<Result<(), Error>>>,
}

impl NetworkThread {
    /// Returns once the transport is open.
    pub fn spawn(request: Request) -> Result<Self, Error> {
        let ((opened, open), (job, jobs), (ring, bell)) =
            (flume::bounded(1), flume::bounded(1), flume::bounded(1));
        let work = move || {
            let runtime =
                runtime::Builder::new_current_thread().enable_all().build().map_err(Error::Start);
            let transport = |runtime: &runtime::Runtime| {
                guard(|| runtime.block_on(open_transport(request))).flatten()
            };
            let (runtime, (mut transport, port)) =
                match runtime.and_then(|it| transport(&it).map(|open| (it, open))) {
                    Ok(open) => open,
                    Err(error) => {
                        let _ = opened.send(Err(error));
                        return Ok(());
                    }
                };
            let clock = runtime.block_on(async { Clock::start() });
            let _ = opened.send(Ok((
                Address { key: transport.key(), routes: transport.routes() },
                port,
                clock,
            )));
            let ran = guard(|| {
                runtime.block_on(async {
                    match jobs.recv_async().await {
                        Ok(job) => run(job, clock, &mut *transport, &ring).await,
                        Err(_) => poll_fn(|cx| transport.poll_close(cx)).await,
                    }
                    drop(transport);
                })
            });
            // A name that is still being looked up is not worth waiting for.
            runtime.shutdown_background();
            ran
        };
        let thread = Some(
            thread::Builder::new()
                .name("instep network".into())
                .spawn(work)
                .map_err(Error::Start)?,
        );
        let (address, port, clock) = open.recv().expect(ALWAYS_ANSWERS)?;
        Ok(Self { address, port, clock, bell, job: Some(job), thread })
    }

    pub fn start(&mut self, job: Job) {
        if let Some(sender) = self.job.take() {
            let _ = sender.send(job);
        }
    }

    /// Waits until the peer has closed, and its last messages have left.
    pub fn join(&mut self) -> Result<(), Error> {
        self.job = None;
        self.thread.take().map_or(Ok(()), |thread| thread.join().expect(ALWAYS_ANSWERS))
    }
}

impl Drop for NetworkThread {
    fn drop(&mut self) {
        let _ = self.join();
    }
}

async fn open_transport(
    Request { network, key, inviter, mut port }: Request,
) -> Result<(Box<dyn Transport>, u16), Error> {
    let Some(network) = network else { return Ok((Box::new(Offline), 0)) };
    network.open(&key, &inviter, &mut port).await.map(|transport| (transport, port))
}

async fn run(
    Job { peer, key_file, replay }: Job,
    clock: Clock,
    transport: &mut dyn Transport,
    ring: &flume::Sender<()>,
) {
    let (has_file, key_file, mut writing) =
        (key_file.is_some(), Arc::new(Mutex::new(key_file)), None);
    let after_update = |driven: &mut Peer| {
        match driven.poll_store() {
            Some(memory) if has_file => {
                let (peer, key_file, replay) = (peer.clone(), key_file.clone(), replay.clone());
                let has_begun = driven.epoch().is_some();
                writing = Some(tokio::task::spawn_blocking(move || {
                    store(&mut key_file.lock(), (memory, has_begun), &replay);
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
    drive(peer.clone(), clock, transport, after_update).await;
    if let Some(writing) = writing {
        let _ = writing.await;
    }
    let (may_have_seat, memory) = {
        let mut peer = peer.lock();
        (peer.may_have_seat(), peer.poll_store().map(|memory| (memory, peer.epoch().is_some())))
    };
    let mut key_file = key_file.lock();
    match memory {
        _ if !may_have_seat => key_file.take().into_iter().for_each(|(file, _)| file.remove()),
        Some(memory) => store(&mut key_file, memory, &replay),
        None => {}
    }
}

/// A key whose votes cannot be kept is given up, so that no later process breaks its promises.
fn store(
    key_file: &mut Option<(KeyFile, Notes)>,
    (memory, has_begun): (Vec<u8>, bool),
    replay: &ReplayPath,
) {
    let fails = |(file, notes): &mut (KeyFile, Notes)| {
        (notes.memory, notes.has_begun) = (memory, has_begun);
        notes.replay = replay.lock().clone().map(Into::into);
        file.save(notes).is_err()
    };
    key_file.take_if(fails).into_iter().for_each(|(file, _)| file.remove());
}
