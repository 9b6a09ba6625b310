//! A match of a [`Game`] that is played on a thread of its own.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use instep_os::IS_BROWSER;
use instep_os::clock::Instant;
use instep_os::task::{self, Background};
use instep_sim::{Game, GameSimulation};

use super::client::Handle;
use super::engine::{Engine, Role};
use super::error::{guard, guard_async};
use super::view::{Board, Publisher};
use super::{Client, Error, Options, Peer, Summary, View};
use crate::playing::WAITING_EVENTS;
use crate::{Event, Failure, Hosting, Phase, Raw, Ticket};

const ALWAYS_REPORTS: &str = "the session's thread reports, also after a panic";
/// While it catches up or runs without a clock, the state is published this often.
const PUBLISH_EVERY: Duration = Duration::from_millis(8);

/// One peer's part in a match of a [`Game`], from the lobby to the saved replay.
///
/// The game is stepped on the session's own thread, so a loop that stalls does not lose its seat.
/// No method waits for the network or for a step unless it says so. Inputs are given through the
/// methods of [`Client`]. Dropping a session is like [closing](Self::close) it.
pub struct Session<G: Game> {
    client: Client<G>,
    board: Board<G>,
    /// Disconnects when the thread has done everything.
    events: flume::Receiver<Event<Raw>>,
    summary: flume::Receiver<Summary>,
    /// Tells the thread to finish without waiting for the others.
    hurry: flume::Sender<()>,
    thread: Option<Background<()>>,
}

impl<G: Game> Session<G> {
    /// Opens a lobby, to which [`ticket`](Client::ticket) leads.
    /// With a [`Relay`](crate::Relay), this waits until the relay answers. A browser cannot wait,
    /// and hears of a missing relay in [`Event::Failed`].
    pub fn host(hosting: Hosting<G>, options: Options<G>) -> Result<Self, Error> {
        Self::open(Role::Host(hosting.into_raw()?), options.into_raw())
    }

    /// Begins to join the match of `ticket`, or to take back the seat that was played under the
    /// same name. [`Event::Started`] or [`Event::Failed`] tells how that went.
    pub fn join(ticket: &Ticket, options: Options<G>) -> Result<Self, Error> {
        Self::open(Role::Guest(ticket.clone()), options.into_raw())
    }

    /// Begins to watch the match of `ticket`.
    pub fn spectate(ticket: &Ticket, mut options: Options<G>) -> Result<Self, Error> {
        options.config.local.clear();
        Self::join(ticket, options)
    }

    /// Starts a match of the local players alone, without a socket.
    pub fn solo(hosting: Hosting<G>, options: Options<G>) -> Result<Self, Error> {
        Self::open(Role::Solo(hosting.into_raw()?), options.into_raw())
    }

    /// Takes part in any `role`, with options that speak in bytes.
    pub fn open(role: Role, options: Options<Raw>) -> Result<Self, Error> {
        let ((opened, open), (closed, summary)) =
            (flume::bounded::<Result<Handle, Error>>(1), flume::bounded(1));
        let ((to_game, events), mut publisher) = (flume::unbounded(), Publisher::<G>::new());
        let board = publisher.board.clone();
        let (hurry, hurried) = flume::bounded(1);
        let work = move || async move {
            let mut world = GameSimulation::<G>::new();
            match guard(|| Engine::open(role, options, &mut world)).flatten() {
                Ok((engine, handle)) => {
                    publisher.publish(&engine.playing, &world, Instant::now());
                    let _ = opened.send(Ok(handle));
                    let _ = closed.send(play(engine, world, publisher, &to_game, hurried).await);
                }
                Err(error) => drop(opened.send(Err(error))),
            }
        };
        let thread = Some(Background::spawn("instep", work).map_err(Error::Start)?);
        let client = Client::new(open.recv().expect(ALWAYS_REPORTS)?);
        Ok(Self { client, board, events, summary, hurry, thread })
    }

    /// The next event, if one is waiting.
    pub fn poll_event(&self) -> Option<Event<G>> {
        self.events.try_recv().ok().map(Event::from_raw)
    }

    /// Blocks until the next event, for at most `timeout`. `None` comes at once when the session
    /// is no longer [open](Self::is_open).
    #[cfg(not(target_family = "wasm"))]
    pub fn wait_event(&self, timeout: Duration) -> Option<Event<G>> {
        self.events
            .recv_timeout(timeout.min(Duration::from_secs(u32::MAX.into())))
            .ok()
            .map(Event::from_raw)
    }

    /// Every event until the session ends, blocking for each: for a program without a game loop.
    #[cfg(not(target_family = "wasm"))]
    pub fn events(&self) -> impl Iterator<Item = Event<G>> {
        self.events.iter().map(Event::from_raw)
    }

    /// The next event, or `None` after the last. It runs on any executor and is safe to cancel.
    pub async fn next_event(&self) -> Option<Event<G>> {
        self.events.recv_async().await.ok().map(Event::from_raw)
    }

    /// Whether any event is still to be taken. Once none is, [`close`](Self::close) does not wait.
    pub fn is_open(&self) -> bool {
        !(self.events.is_disconnected() && self.events.is_empty())
    }

    /// What the session is doing.
    pub fn phase(&self) -> Phase {
        if self.events.is_disconnected() { Phase::Closed } else { self.client.phase() }
    }

    /// Lends a copy of the newest state, if the match has begun. The match goes on meanwhile.
    pub fn view<T>(&self, look: impl FnOnce(View<'_, G>) -> T) -> Option<T> {
        let published = self.board.lock().clone();
        published.view(self.seats()).map(look)
    }

    /// Lends more in the same way: the setup in the lobby, the confirmed state, and the commands
    /// that are still on their way.
    pub fn read<T>(&self, look: impl FnOnce(&Peer<'_, G>) -> T) -> T {
        let published = self.board.lock().clone();
        look(&Peer::new(&self.client, published))
    }

    /// Leaves the match if it still runs, and blocks until the others know and the replay is
    /// saved. That takes a round trip or two, and some seconds if the others do not answer.
    ///
    /// A browser cannot wait: there the replay is saved at once, and may lack its last ticks.
    pub fn close(mut self) -> Summary {
        self.leave();
        if IS_BROWSER {
            let _ = self.hurry.try_send(());
            self.thread.take().map(Background::join);
        }
        self.summary.recv().expect(ALWAYS_REPORTS)
    }

    /// [`close`](Self::close), to be awaited.
    pub async fn close_async(mut self) -> Summary {
        self.leave();
        self.summary.recv_async().await.expect(ALWAYS_REPORTS)
    }
}

/// The session's thread.
async fn play<G: Game>(
    mut engine: Engine,
    mut world: GameSimulation<G>,
    mut publisher: Publisher<G>,
    to_game: &flume::Sender<Event<Raw>>,
    hurried: flume::Receiver<()>,
) -> Summary {
    let mut missed = 0;
    let playing = async {
        while engine.is_open() {
            let (now, instant) = (engine.now(), Instant::now());
            let has_more = engine.play(&mut world, now, PUBLISH_EVERY);
            // The state comes first, so that whoever hears of something can see it.
            publisher.publish(&engine.playing, &world, instant);
            forward(&mut engine, &mut missed, to_game);
            if has_more {
                task::give_way().await;
            } else if engine.is_open() {
                engine.woken().await;
            }
        }
    };
    let played = tokio::select! {
        biased;
        Ok(()) = hurried.recv_async() => Ok(()),
        played = guard_async(playing) => played,
    };
    if missed > 0 {
        let _ = to_game.send(Event::Missed(missed));
    }
    if played.is_err() {
        let _ = guard(|| engine.playing.record_all(&world));
    }
    let mut summary = engine.finish();
    summary.ending = played.and(summary.ending);
    // The protocol has told of its own failures.
    if let Err(error @ (Error::Panicked(_) | Error::Relay(_) | Error::Start(_))) = &summary.ending {
        let _ = to_game.send(Event::Failed(Failure::Invalid(error.to_string())));
    }
    summary
}

/// Hands the events to the game, and counts those of its own that it has no room for.
fn forward(engine: &mut Engine, missed: &mut u64, to_game: &flume::Sender<Event<Raw>>) {
    while let Some(event) = engine.playing.poll_event() {
        if event.can_be_missed() && to_game.len() >= WAITING_EVENTS {
            *missed += 1;
            continue;
        } else if *missed > 0 {
            let _ = to_game.send(Event::Missed(std::mem::take(missed)));
        }
        let _ = to_game.send(event);
    }
}

impl<G: Game> Drop for Session<G> {
    fn drop(&mut self) {
        self.leave();
        let _ = self.thread.take().map(Background::join);
    }
}

impl<G: Game> Deref for Session<G> {
    type Target = Client<G>;

    fn deref(&self) -> &Client<G> {
        &self.client
    }
}

impl<G: Game> DerefMut for Session<G> {
    fn deref_mut(&mut self) -> &mut Client<G> {
        &mut self.client
    }
}
