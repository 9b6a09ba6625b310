//! What a game calls: a match that runs on a thread of its own.

mod error;
mod key_file;
mod network;
mod options;
mod storage;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use instep_replay::Saved;
use instep_sim::{Bot, Game, Seat, Seats, Tick};

pub use self::error::Error;
pub use self::network::{Network, OpenTransport, Relay};
pub use self::options::Options;
pub use self::storage::Storage;
use self::worker::{Role, Worker};
use crate::protocol::{Delay, Ending, Event, Hosting, InputError, Phase, Player, Stats};
use crate::{Peer, Ticket};

/// One peer's part in a match, from the lobby to the saved replay.
///
/// The match runs on the session's own thread, so a game loop that stalls does not lose its seat.
/// No method waits for the network unless it says so. Dropping a session is like
/// [closing](Self::close) it.
pub struct Session<G: Game> {
    worker: Worker<G>,
}

/// The match as it is to be drawn.
pub struct View<'a, G: Game> {
    /// The match's setup.
    pub setup: &'a G::Setup,
    /// The newest state: under rollback, a predicted one.
    pub state: &'a G::State,
    /// The tick of `state`.
    pub tick: Tick,
    /// How far the next tick has come, from 0 to 1, for smooth drawing.
    pub fraction: f32,
    /// The local players' seats.
    pub seats: Seats,
    /// Whether the match is paused.
    pub paused: bool,
}

/// What became of a session.
#[derive(Debug)]
pub struct Summary {
    /// How the match ended, or `None` if this peer left before.
    pub ending: Result<Option<Ending>, Error>,
    /// The replay, or `None` if nothing was recorded. There may be one in spite of a failure.
    pub replay: Result<Option<Saved>, instep_replay::Error>,
    /// How many desyncs there were.
    pub desyncs: u32,
}

impl<G: Game> Session<G> {
    /// Opens a lobby, to which [`ticket`](Self::ticket) leads.
    /// With a [`Relay`], this waits until the relay answers.
    pub fn host(hosting: Hosting<G>, options: Options<G>) -> Result<Self, Error> {
        Self::open(Role::Host(hosting), options)
    }

    /// Begins to join the match of `ticket`, or to take back the seat that was played under the
    /// same name. [`Event::Started`] or [`Event::Failed`] tells how that went.
    pub fn join(ticket: &Ticket, options: Options<G>) -> Result<Self, Error> {
        if !ticket.is_for(G::NAME) {
            return Err(Error::OtherGame { ticket: ticket.game().into(), ours: G::NAME });
        }
        Self::open(Role::Guest(ticket.clone()), options)
    }

    /// Begins to watch the match of `ticket`.
    pub fn spectate(ticket: &Ticket, mut options: Options<G>) -> Result<Self, Error> {
        options.config.local.clear();
        Self::join(ticket, options)
    }

    /// Starts a match of the local players alone, without a socket.
    pub fn solo(hosting: Hosting<G>, options: Options<G>) -> Result<Self, Error> {
        Self::open(Role::Solo(Hosting { start_with: Some(1), ..hosting }), options)
    }

    fn open(role: Role<G>, options: Options<G>) -> Result<Self, Error> {
        Worker::spawn(role, options).map(|worker| Self { worker })
    }

    /// A ticket that leads to this peer. There is none for a spectator or a solo match.
    pub fn ticket(&self) -> Option<&Ticket> {
        self.worker.ticket.as_ref()
    }

    /// The next event, if one is waiting.
    pub fn poll_event(&self) -> Option<Event<G>> {
        self.worker.events.try_recv().ok()
    }

    /// Blocks until the next event, for at most `timeout`. `None` comes at once when the session
    /// is no longer [open](Self::is_open).
    pub fn wait_event(&self, timeout: Duration) -> Option<Event<G>> {
        self.worker.events.recv_timeout(timeout.min(Duration::from_secs(u32::MAX.into()))).ok()
    }

    /// Every event until the session ends, blocking for each: for a program without a game loop.
    pub fn events(&self) -> impl Iterator<Item = Event<G>> {
        self.worker.events.iter()
    }

    /// The next event, or `None` after the last. It runs on any executor and is safe to cancel.
    pub async fn next_event(&self) -> Option<Event<G>> {
        self.worker.events.recv_async().await.ok()
    }

    /// Whether any event is still to be taken. Once none is, [`close`](Self::close) does not wait.
    pub fn is_open(&self) -> bool {
        !(self.worker.events.is_disconnected() && self.worker.events.is_empty())
    }

    /// Lends the state, if the match has begun. The match stands still meanwhile, so copy what
    /// you need or draw it, and wait for the screen afterwards.
    pub fn view<T>(&self, look: impl FnOnce(View<'_, G>) -> T) -> Option<T> {
        self.worker.peer.read(|peer, now| {
            Some(look(View {
                setup: peer.setup()?,
                state: peer.state()?,
                tick: peer.tick(),
                fraction: peer.fraction(now),
                seats: peer.seats(),
                paused: peer.confirmed()?.paused,
            }))
        })
    }

    /// Lends the whole peer in the same way: for the setup in the lobby, the confirmed state, or
    /// the commands that are still on their way.
    pub fn read<T>(&self, look: impl FnOnce(&Peer<G>) -> T) -> T {
        self.worker.peer.read(|peer, _| look(peer))
    }

    /// What the session is doing.
    pub fn phase(&self) -> Phase {
        if self.worker.events.is_disconnected() { Phase::Closed } else { self.read(Peer::phase) }
    }

    /// The local players' seats.
    pub fn seats(&self) -> Seats {
        self.read(Peer::seats)
    }

    /// Who is in the lobby or the match.
    pub fn players(&self) -> Vec<Player> {
        self.read(Peer::players)
    }

    /// Delays, losses, stalls, and whom the match is waiting for.
    pub fn stats(&self) -> Stats {
        self.read(Peer::stats)
    }

    /// Gives a command, to be played exactly once. `local` counts the local players from 0.
    pub fn send(&mut self, local: usize, input: G::Input) -> Result<(), InputError> {
        self.steer(|peer| peer.send(local, input))
    }

    /// Sets held controls, to be played every tick until they are set again.
    pub fn hold(&mut self, local: usize, input: G::Input) -> Result<(), InputError> {
        self.steer(|peer| peer.hold(local, input))
    }

    /// Asks to pause the match, or to go on.
    pub fn pause(&mut self, paused: bool) {
        self.steer(|peer| peer.pause(paused));
    }

    /// Changes the input delay during play.
    pub fn set_delay(&mut self, delay: Delay) {
        self.steer(|peer| peer.set_delay(delay));
    }

    /// For the host: starts without waiting for the empty seats.
    pub fn start(&mut self) {
        self.steer(Peer::start);
    }

    /// For the host: gives a seat in the lobby to `bot`. False if there is none to give.
    pub fn add_bot(&mut self, bot: Arc<dyn Bot<G>>) -> bool {
        self.steer(|peer| peer.add_bot(bot))
    }

    /// Removes the player of `seat` for the rest of the match.
    pub fn kick(&mut self, seat: Seat) {
        self.steer(|peer| peer.kick(seat));
    }

    /// After [`Event::QuorumLost`]: gives the others up and plays on from the current state.
    pub fn go_on_alone(&mut self) {
        self.steer(Peer::go_on_alone);
    }

    /// Begins to say goodbye, without waiting for it.
    pub fn leave(&mut self) {
        self.worker.leave();
    }

    /// Leaves the match if it still runs, and blocks until the others know and the replay is
    /// saved. That takes a round trip or two, and some seconds if the others do not answer.
    pub fn close(mut self) -> Summary {
        self.worker.leave();
        self.worker.summary.recv().expect(worker::ALWAYS_REPORTS)
    }

    /// [`close`](Self::close), to be awaited.
    pub async fn close_async(mut self) -> Summary {
        self.worker.leave();
        self.worker.summary.recv_async().await.expect(worker::ALWAYS_REPORTS)
    }

    /// Takes `&mut self`, so that it cannot be called while the state is lent.
    fn steer<T>(&mut self, change: impl FnOnce(&mut Peer<G>) -> T) -> T {
        self.worker.peer.steer(|peer, _| change(peer))
    }
}
