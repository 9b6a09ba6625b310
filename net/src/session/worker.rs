//! A session's thread: it opens the transport, drives the peer, and writes the files.

use std::any::Any;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use instep_replay::Destination;
use instep_sim::Game;
use tokio::runtime::{self, Runtime};
use tokio::sync::{mpsc, oneshot};

use super::key_file::{KeyFile, Memory};
use super::network::Offline;
use super::{Error, Options, Summary, storage};
use crate::protocol::{Address, Event, Failure, Hosting, Identity, Key, Secret};
use crate::transport::{Clock, SharedPeer, Transport, drive, random};
use crate::{Peer, Ticket};

pub(super) const ALWAYS_REPORTS: &str = "the session's thread reports, also after a panic";
/// The longest that a goodbye may take.
const GOODBYE: Duration = Duration::from_secs(8);
/// Past this, a game that never asks for its own events stops costing memory.
const WAITING_EVENTS: usize = 1 << 16;

pub(super) enum Role<G: Game> {
    Solo(Hosting<G>),
    Host(Hosting<G>),
    Guest(Ticket),
}

/// The game's end of the thread. Dropping it leaves the match and waits for the thread.
pub(super) struct Worker<G: Game> {
    pub peer: SharedPeer<G>,
    pub ticket: Option<Ticket>,
    /// Disconnects when the thread has done everything.
    pub events: flume::Receiver<Event<G>>,
    pub summary: flume::Receiver<Summary>,
    /// Dropped on leaving.
    staying: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

impl<G: Game> Worker<G> {
    pub fn spawn(role: Role<G>, options: Options<G>) -> Result<Self, Error> {
        let (opened, open) = flume::bounded(1);
        let (to_game, events) = flume::unbounded();
        let (closed, summary) = flume::bounded(1);
        let (staying, left) = oneshot::channel();
        let work = move || {
            let runtime = match runtime::Builder::new_current_thread().enable_all().build() {
                Ok(runtime) => runtime,
                Err(error) => return drop(opened.send(Err(Error::Start(error)))),
            };
            match guard(|| runtime.block_on(Match::open(role, options))).flatten() {
                Ok((played, ticket)) => {
                    let _ = opened.send(Ok((played.peer.clone(), ticket)));
                    let _ = closed.send(played.play(&runtime, &to_game, left));
                }
                Err(error) => drop(opened.send(Err(error))),
            }
            // A name that is still being looked up is not worth waiting for.
            runtime.shutdown_background();
        };
        // The game steps on this thread, and may count on a main thread's stack.
        let builder = thread::Builder::new().name("instep".into()).stack_size(8 << 20);
        let thread = Some(builder.spawn(work).map_err(Error::Start)?);
        let (peer, ticket) = open.recv().expect(ALWAYS_REPORTS)?;
        Ok(Self { peer, ticket, events, summary, staying: Some(staying), thread })
    }

    pub fn leave(&mut self) {
        self.staying = None;
    }
}

impl<G: Game> Drop for Worker<G> {
    fn drop(&mut self) {
        self.leave();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// The thread's end.
struct Match<G: Game> {
    peer: SharedPeer<G>,
    transport: Box<dyn Transport>,
    life: Life,
    reports: Option<PathBuf>,
}

/// This process's part in the match, as the next one is to remember it.
struct Life {
    memory: Memory,
    file: Option<KeyFile>,
}

impl Life {
    fn begin(
        keys: Option<PathBuf>,
        secret: &Secret,
        name: &str,
        inviter: Option<Key>,
    ) -> Result<Self, Error> {
        let claim = |keys: PathBuf| {
            KeyFile::claim(&keys, secret, name, inviter).map_err(Error::file(&keys))
        };
        let (file, memory) = keys.map(claim).transpose()?.unzip();
        let mut memory = memory.unwrap_or_else(Memory::fresh);
        memory.reincarnate();
        Ok(Self { memory, file })
    }

    fn save(&mut self) -> Result<(), Error> {
        let Some(file) = &mut self.file else { return Ok(()) };
        file.save(&self.memory).map_err(Error::file(&file.path))
    }
}

impl Drop for Life {
    /// With nobody to come back to, the key is of no more use.
    fn drop(&mut self) {
        if let Some(file) = self.file.take().filter(|_| self.memory.others.is_empty()) {
            file.remove();
        }
    }
}

impl<G: Game> Match<G> {
    async fn open(role: Role<G>, options: Options<G>) -> Result<(Self, Option<Ticket>), Error> {
        let Options { mut config, network, storage, report_dir } = options;
        if let Some(folder) = &report_dir {
            std::fs::create_dir_all(folder).map_err(Error::file(folder))?;
        }
        let reports = report_dir.or_else(|| storage.reports().ok()?);

        let (secret, inviter) = match &role {
            Role::Guest(ticket) => (ticket.secret, Some(&ticket.address)),
            Role::Host(_) | Role::Solo(_) => (Secret(random()), None),
        };
        let is_solo = matches!(role, Role::Solo(_));
        let is_reachable = !is_solo && (inviter.is_none() || !config.local.is_empty());
        let keys = if is_reachable { storage.path("keys")? } else { None };
        let mut life = Life::begin(keys, &secret, &config.name, inviter.map(|it| it.key))?;
        let memory = &mut life.memory;

        if config.record.is_none() {
            config.record = storage.new_replay(G::NAME)?.map(Destination::new_file);
        }
        memory.replay = storage::prepare(config.record.as_ref(), memory.replay)?;
        let transport = if is_solo {
            Box::new(Offline)
        } else {
            let routes = inviter.map_or(&[][..], |it| &it.routes);
            network.open(&memory.key, routes, &mut memory.port).await?
        };

        let (key, routes) = (transport.key(), transport.routes());
        let ticket = Ticket::new::<G>(Address { key, routes: routes.clone() }, secret);
        let identity = Identity { key, incarnation: memory.incarnation, routes };
        let clock = Clock::start();
        let peer = match role {
            Role::Solo(hosting) | Role::Host(hosting) => {
                Peer::host(clock.now(), identity, secret, hosting, config)?
            }
            Role::Guest(Ticket { address, .. }) => {
                let known = memory.whom_to_dial(address, key).map_err(Failure::from)?;
                Peer::join(clock.now(), identity, secret, known, config)
            }
        };
        life.save()?;
        let peer = SharedPeer::new(peer, clock);
        Ok((Self { peer, transport, life, reports }, is_reachable.then_some(ticket)))
    }

    fn play(
        mut self,
        runtime: &Runtime,
        to_game: &flume::Sender<Event<G>>,
        left: oneshot::Receiver<()>,
    ) -> Summary {
        let mut desyncs = 0;
        let ran = runtime.block_on(async {
            let (to_clerk, events) = mpsc::unbounded_channel();
            let clerk = tokio::spawn(clerk(events, self.reports.take(), to_game.clone()));
            let ran = guard_future(self.run(to_clerk, left)).await;
            if ran.is_err() {
                poll_fn(|cx| self.transport.poll_close(cx)).await;
            }
            desyncs = clerk.await.unwrap_or_default();
            ran
        });
        if let Err(panic) = &ran {
            let _ = to_game.send(Event::Failed(Failure::Invalid(panic.to_string())));
        }
        let (ending, failure, recorder) = self.peer.steer(|peer, _| {
            (peer.ending().cloned(), peer.failure().cloned(), peer.take_recorder())
        });
        if ending.is_some() {
            self.life.memory.others.clear();
        }
        drop(self.life);
        let outcome = ending.as_ref().map(|ending| ending.outcome.as_str());
        let replay = guard(|| recorder.map(|recorder| recorder.finish(outcome)).transpose());
        let ending = ran.and(failure.map_or(Ok(ending), |failure| Err(failure.into())));
        match replay {
            Ok(replay) => Summary { ending, replay, desyncs },
            Err(panic) => Summary { ending: ending.and(Err(panic)), replay: Ok(None), desyncs },
        }
    }

    async fn run(&mut self, events: mpsc::UnboundedSender<Event<G>>, left: oneshot::Receiver<()>) {
        let Self { peer, transport, life, .. } = self;
        let drain = |peer: &mut Peer<G>| {
            while let Some(event) = peer.poll_event() {
                if matches!(event, Event::Addresses) {
                    life.memory.others = peer.addresses();
                    // The key is saved already, and a fresh ticket does instead of the addresses.
                    let _ = life.save();
                } else {
                    let _ = events.send(event);
                }
            }
        };
        let goodbye = async {
            let _ = left.await;
            peer.steer(|peer, _| peer.leave());
            tokio::time::sleep(GOODBYE).await;
        };
        tokio::select! {
            biased;
            () = goodbye => {}
            () = drive(peer.clone(), &mut **transport, drain) => {}
        }
    }
}

/// Hands events to the game in order, saving each desync's report on the way, off the peer's
/// thread. Gives the number of desyncs.
async fn clerk<G: Game>(
    mut events: mpsc::UnboundedReceiver<Event<G>>,
    reports: Option<PathBuf>,
    to_game: flume::Sender<Event<G>>,
) -> u32 {
    let mut desyncs = 0;
    while let Some(mut event) = events.recv().await {
        if matches!(event, Event::Desync { .. }) {
            desyncs += 1;
            let reports = reports.clone();
            let saving = tokio::task::spawn_blocking(move || with_saved_report(event, reports));
            let Ok(saved) = saving.await else { continue };
            event = saved;
        }
        if to_game.len() < WAITING_EVENTS || !matches!(event, Event::Game { .. }) {
            let _ = to_game.send(event);
        }
    }
    desyncs
}

fn with_saved_report<G: Game>(mut event: Event<G>, folder: Option<PathBuf>) -> Event<G> {
    if let (Event::Desync { report: Some(report), saved, .. }, Some(folder)) = (&mut event, folder)
    {
        *saved = Some(report.save_in(&folder).map_err(|error| error.to_string()));
    }
    event
}

/// Turns a panic into an error. What it leaves behind is only read, or saved as a replay.
fn guard<T>(work: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic: Box<dyn Any + Send>| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        Error::Panicked(text.or(panic.downcast_ref().copied()).unwrap_or("no message").into())
    })
}

async fn guard_future(work: impl Future<Output = ()>) -> Result<(), Error> {
    let mut work = std::pin::pin!(work);
    poll_fn(|cx| match guard(|| work.as_mut().poll(cx)) {
        Ok(poll) => poll.map(Ok),
        Err(panic) => Err(panic).into(),
    })
    .await
}
