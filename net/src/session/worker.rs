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
use crate::protocol::{Address, DialError, Event, Failure, Hosting, Identity, Key, Secret};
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
    memory: Memory,
    key_file: Option<KeyFile>,
    reports: Option<PathBuf>,
}

impl<G: Game> Match<G> {
    async fn open(role: Role<G>, options: Options<G>) -> Result<(Self, Option<Ticket>), Error> {
        let Options { mut config, network, storage, report_dir } = options;
        if config.record.is_none() {
            let path = storage.new_replay(G::NAME)?;
            config.record = path.map(|path| Destination::File { path, overwrite: false });
        }
        if let Some(Destination::File { path, overwrite }) = &config.record {
            storage::check_writable(path, *overwrite)?;
        }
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
        let (mut key_file, mut memory) = (None, Memory::fresh());
        let keys = if is_reachable { storage.folder("keys")? } else { None };
        if let Some(keys) = &keys {
            let claimed = KeyFile::claim(keys, &secret, &config.name, inviter.map(|it| it.key));
            let (file, remembered) = claimed.map_err(Error::file(keys))?;
            (key_file, memory) = (Some(file), remembered);
        }
        memory.reincarnate();
        let transport = if is_solo {
            Box::new(Offline)
        } else {
            let routes = inviter.map_or(&[][..], |it| &it.routes);
            network.open(&memory.key, routes, &mut memory.port).await?
        };
        if let (Some(file), Some(keys)) = (&mut key_file, &keys) {
            file.save(&memory).map_err(Error::file(keys))?;
        }

        let (key, routes) = (transport.key(), transport.routes());
        let ticket = Ticket::new::<G>(Address { key, routes: routes.clone() }, secret);
        let identity = Identity { key, incarnation: memory.incarnation, routes };
        let clock = Clock::start();
        let peer = match role {
            Role::Solo(hosting) | Role::Host(hosting) => {
                Peer::host(clock.now(), identity, secret, hosting, config)?
            }
            Role::Guest(Ticket { address, .. }) => {
                Peer::join(clock.now(), identity, secret, known(address, &memory, key)?, config)
            }
        };
        let peer = SharedPeer::new(peer, clock);
        Ok((Self { peer, transport, memory, key_file, reports }, is_reachable.then_some(ticket)))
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
        // With the match over, or never reached, there is no seat to come back to.
        if let Some(file) = self.key_file
            && (ending.is_some() || self.memory.others.is_empty())
        {
            file.remove();
        }
        let outcome = ending.as_ref().map(|ending| ending.outcome.as_str());
        let replay = guard(|| recorder.map(|recorder| recorder.finish(outcome)).transpose());
        let ending = ran.and(failure.map_or(Ok(ending), |failure| Err(failure.into())));
        match replay {
            Ok(replay) => Summary { ending, replay, desyncs },
            Err(panic) => Summary { ending: ending.and(Err(panic)), replay: Ok(None), desyncs },
        }
    }

    async fn run(&mut self, events: mpsc::UnboundedSender<Event<G>>, left: oneshot::Receiver<()>) {
        let Self { peer, transport, memory, key_file, .. } = self;
        let drain = |peer: &mut Peer<G>| {
            while let Some(event) = peer.poll_event() {
                if !matches!(event, Event::Addresses) {
                    let _ = events.send(event);
                } else if let Some(file) = key_file {
                    memory.others = peer.addresses();
                    // The key is saved already, and a fresh ticket does instead of the addresses.
                    let _ = file.save(memory);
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

/// Whom a guest dials: its inviter, and everyone that it knew in an earlier life.
fn known(inviter: Address, memory: &Memory, own: Key) -> Result<Vec<Address>, Error> {
    let mut known = vec![inviter];
    for other in &memory.others {
        match known.iter_mut().find(|it| it.key == other.key) {
            Some(same) => {
                let new = other.routes.iter().filter(|route| !same.routes.contains(route));
                same.routes.extend(new.cloned().collect::<Vec<_>>());
            }
            None => known.push(other.clone()),
        }
    }
    known.retain(|address| address.key != own);
    if known.is_empty() {
        return Err(Failure::Unreachable(DialError::NoAnswer).into());
    }
    Ok(known)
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
