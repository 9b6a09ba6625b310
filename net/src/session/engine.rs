//! A running peer without its types: the playing side, the network's thread and their files.

use std::path::PathBuf;
use std::time::Duration;

use instep_os::clock::Instant;
use instep_os::fs;
use instep_replay::{Destination, Replay, Saved};
use instep_sim::Simulation;

use super::client::Handle;
use super::error::{Error, guard};
use super::key_file::{KeyFile, Notes};
use super::network_thread::{Job, NetworkThread, Request};
use super::saver::{Saver, Shelf};
use super::storage::ReplayPath;
use super::{Options, Storage, storage};
use crate::playing::{Earlier, Playing, name_beside};
use crate::protocol::{Credentials, DialError, Peer, Secret};
use crate::transport::{PrivateKey, random};
use crate::{Config, Ending, Failure, Hosting, Raw, Ticket};

/// What became of a session.
#[derive(Debug)]
pub struct Summary {
    /// How the match ended, or `None` if this peer left before. Of several matches, it is the last.
    pub ending: Result<Option<Ending>, Error>,
    /// The replay, or `None` if nothing was recorded. There may be one in spite of a failure.
    pub replay: Result<Option<Saved>, instep_replay::Error>,
    /// The last save of a match that is not over, or why it could not be written.
    pub save: Option<Result<PathBuf, String>>,
    /// How many desyncs there were.
    pub desyncs: u32,
}

/// How a peer takes part, for a program that decides that as it runs.
pub enum Role {
    /// Its local players play alone, without a socket.
    Solo(Hosting<Raw>),
    /// It opens a lobby.
    Host(Hosting<Raw>),
    /// It opens a lobby in place of the one that it lost in a crash, and to which this ticket of
    /// its own led. Under the same name, storage and network, the ticket works again.
    HostAgain(Hosting<Raw>, Ticket),
    /// It joins. With a ticket for watching, or without local players, it watches.
    Guest(Ticket),
}

pub(super) struct Engine {
    pub playing: Playing,
    network: NetworkThread,
    saver: Saver,
}

impl Engine {
    pub fn open(
        role: Role,
        options: Options<Raw>,
        world: &mut dyn Simulation,
    ) -> Result<(Self, Handle), Error> {
        let Options { mut config, network, storage, report_dir, save_file } = options;
        if matches!(&role, Role::Guest(ticket) if ticket.is_watch_only()) {
            config.local.clear();
        }
        let game = world.identity().name;
        let (secret, inviter) = match &role {
            Role::Guest(ticket) if !ticket.is_for(&game) => {
                return Err(Error::OtherGame { ticket: ticket.game().into(), ours: game });
            }
            Role::Guest(ticket) => (ticket.secret, Some(ticket.address.clone())),
            Role::HostAgain(_, ticket) => (ticket.secret, None),
            Role::Host(_) | Role::Solo(_) => (Secret(random()), None),
        };
        report_dir
            .iter()
            .try_for_each(|folder| fs::create_dir_all(folder).map_err(Error::file(folder)))?;
        let is_solo = matches!(role, Role::Solo(_));
        let is_reachable = !is_solo && (inviter.is_none() || !config.local.is_empty());
        let claim = |keys: PathBuf| {
            KeyFile::claim(&keys, &secret, &config.name, inviter.as_ref().map(|it| it.key))
                .map_err(Error::file(&keys))
        };
        let key_file =
            if is_reachable { storage.path("keys")?.map(claim).transpose()? } else { None };
        let mut notes = key_file.as_ref().map(KeyFile::notes).unwrap_or_default();
        let is_new = notes.incarnation == 0;
        notes.reincarnate();

        let key = key_file.as_ref().map_or_else(PrivateKey::generate, |file| file.key.clone());
        let inviter = inviter.map(|address| address.routes).unwrap_or_default();
        let request =
            Request { network: (!is_solo).then_some(network), key, inviter, port: notes.port };
        let person = if config.local.is_empty() { 0 } else { storage.person(&config.name) };
        let begun = NetworkThread::spawn(request).and_then(|network| {
            notes.port = network.port;
            allow_for_stalls(&mut config, network.stall);
            let ticket = match &role {
                Role::Guest(ticket) => ticket.clone(),
                _ => Ticket::to_game(&game, network.address.clone(), secret),
            };
            notes.way_back = (ticket.to_string(), config.name.clone());
            let earlier = choose_replay(&mut config, &mut notes, &storage, &game)?;
            let playing =
                begin(role, secret, (&network, notes.incarnation, person), earlier, config, world)?;
            key_file
                .iter()
                .try_for_each(|file| file.save(&notes).map_err(Error::file(&file.path)))?;
            Ok((network, playing))
        });
        let (mut network, mut playing) = match begun {
            Ok(begun) => begun,
            Err(error) => {
                key_file.filter(|_| is_new).into_iter().for_each(KeyFile::remove);
                return Err(error);
            }
        };
        report_dir
            .or_else(|| storage.reports().ok()?)
            .into_iter()
            .for_each(|folder| playing.save_reports_in(folder));
        let peer = playing.peer().clone();
        let replay = ReplayPath::new(notes.replay.clone().map(PathBuf::from).into());
        if let Some(first) = notes.first_replay.clone() {
            playing.record_later_matches(later_replays(first.into(), &storage, &game, &replay));
        }
        let shelf = Shelf { game: game.clone(), storage, named: save_file, replay: replay.clone() };
        let saver = Saver::spawn(shelf, peer.clone())?;
        playing.save_with(saver.inbox());
        network.start(Job {
            peer: peer.clone(),
            key_file: key_file.map(|file| (file, notes)),
            replay,
        });
        let ticket = is_reachable.then(|| Ticket::to_game(&game, network.address.clone(), secret));
        let handle =
            Handle { peer, rules: world.input_rules(), local: playing.local_players(), ticket };
        Ok((Self { playing, network, saver }, handle))
    }

    pub fn now(&self) -> Duration {
        self.network.clock.now()
    }

    /// Plays what is due at `now`, and begins no new tick once its `budget` is spent.
    /// Says whether more is due.
    pub fn play(&mut self, world: &mut dyn Simulation, now: Duration, budget: Duration) -> bool {
        let until = Instant::now() + budget;
        while self.playing.work(world, now) {
            if Instant::now() >= until {
                return true;
            }
        }
        false
    }

    /// Blocks until the protocol has something to be played or its thread has ended, at most for `limit`.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(&self, limit: Duration) {
        let _ = self.network.bell.recv_timeout(limit.min(Duration::from_secs(3600)));
    }

    /// The same for a task, without a limit.
    pub async fn woken(&self) {
        let _ = self.network.bell.recv_async().await;
    }

    /// Whether anything more will happen.
    pub fn is_open(&self) -> bool {
        !self.playing.is_closed()
            && (!self.network.bell.is_disconnected() || self.playing.peer().lock().is_closed())
    }

    /// Leaves if the match still runs, waits for the network's thread, and saves the replay.
    pub fn finish(&mut self) -> Summary {
        self.playing.peer().lock().leave();
        let ran = self.network.join();
        let failure = self.playing.peer().lock().failure().cloned();
        let (finished, desyncs) = (guard(|| self.playing.finish()), self.playing.desyncs());
        let (ending, replay) = match finished {
            Ok((ending, replay)) => (Ok(ending), replay),
            Err(panic) => (Err(panic), Ok(None)),
        };
        let ending = ran.and(failure.map_or(ending, |failure| Err(failure.into())));
        Summary { ending, replay, save: self.saver.finish(), desyncs }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.finish();
    }
}

/// Where a lost packet holds up those behind it, the longest waits are too rare to be worth a
/// delay, and an outage lasts longer by `stall`.
fn allow_for_stalls(config: &mut Config<Raw>, stall: Duration) {
    if !stall.is_zero() {
        config.silence = config.silence.saturating_add(stall);
        config.hiccups = config.hiccups.saturating_add(4);
    }
}

/// Decides where the replay goes, and gives what an earlier process has left.
/// Unless the `config` names a file, the earlier replay goes on in its own.
fn choose_replay(
    config: &mut Config<Raw>,
    notes: &mut Notes,
    storage: &Storage,
    game: &str,
) -> Result<Earlier, Error> {
    let memory = Some(notes.memory.clone()).filter(|memory| !memory.is_empty());
    let (first, named) = (notes.first_replay.take(), storage::path_of(config.record.as_ref()));
    let mut earlier = notes.replay.take().map(PathBuf::from);
    let is_later = named.is_some() && named == first.map(PathBuf::from) && named != earlier;
    let is_of_another_match = |path: &mut PathBuf| {
        let replay = memory.as_ref().zip(Replay::open(path).ok());
        replay.is_some_and(|(memory, replay)| !Peer::remembers(memory, &replay))
    };
    let is_stale = earlier.take_if(is_of_another_match).is_some();
    // The same command must work in a later match, whose replay lies beside the file that it names.
    if let Some(named) =
        named.as_ref().filter(|named| is_later || is_stale && storage::is_file(named))
    {
        let path = earlier.clone().unwrap_or_else(|| name_beside(named));
        config.record = Some(Destination::File { path, overwrite: true });
    }
    let path = storage::prepare(config.record.as_ref(), earlier)?;
    let replay =
        path.as_ref().filter(|_| memory.is_some()).and_then(|path| Replay::open(path).ok());
    if config.record.is_none() {
        config.record = match path.filter(|path| replay.is_some() && storage.keeps_replay(path)) {
            Some(path) => Some(Destination::File { path, overwrite: true }),
            None => storage.new_replay(game)?.map(Destination::new_file),
        };
    }
    notes.replay = storage::path_of(config.record.as_ref()).map(Into::into);
    notes.first_replay = named.map(Into::into).or(notes.replay.clone());
    Ok(Earlier { memory, replay })
}

/// Gives each match after the one that goes to `first` a file of its own, and notes it in `current`.
fn later_replays(
    first: PathBuf,
    storage: &Storage,
    game: &str,
    current: &ReplayPath,
) -> impl FnMut() -> Option<Destination> + Send + 'static {
    let (is_stored, game, current) =
        (storage.keeps_replay(&first), game.to_owned(), current.clone());
    move || {
        let path = if is_stored {
            first.with_file_name(storage::fresh_name(&game))
        } else {
            name_beside(&first)
        };
        *current.lock() = Some(path.clone());
        Some(Destination::new_file(path))
    }
}

fn begin(
    role: Role,
    secret: Secret,
    (network, incarnation, person): (&NetworkThread, u64, u64),
    earlier: Earlier,
    config: Config<Raw>,
    world: &mut dyn Simulation,
) -> Result<Playing, Failure> {
    let (now, key, routes) =
        (network.clock.now(), network.address.key, network.address.routes.clone());
    let credentials = Credentials { key, incarnation, person, routes, entropy: random() };
    let ticket = match role {
        Role::Solo(hosting) => {
            return Playing::host(
                now,
                credentials,
                secret,
                Hosting { start_with: Some(1), ..hosting },
                config,
                world,
            );
        }
        Role::Host(hosting) | Role::HostAgain(hosting, _) => {
            return Playing::host(now, credentials, secret, hosting, config, world);
        }
        Role::Guest(ticket) => ticket,
    };
    let playing = Playing::join(
        now,
        credentials,
        ticket.invitation(),
        vec![ticket.address],
        earlier,
        config,
        world,
    );
    // A host that died in its lobby has only its own ticket, and nothing to go on with.
    let is_alone =
        playing.peer().lock().addresses().is_empty() && playing.peer().lock().epoch().is_none();
    if is_alone { Err(DialError::NoAnswer.into()) } else { Ok(playing) }
}
