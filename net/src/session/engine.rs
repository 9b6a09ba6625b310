//! A running peer without its types: the playing side, the network's thread and their files.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use instep_replay::{Destination, Replay, Saved};
use instep_sim::Simulation;

use super::client::Handle;
use super::error::{Error, guard};
use super::key_file::{KeyFile, Notes};
use super::network_thread::{Job, NetworkThread, Request};
use super::{Options, Storage, storage};
use crate::playing::{Earlier, Playing};
use crate::protocol::{Credentials, DialError, Invitation, Secret};
use crate::transport::{PrivateKey, random};
use crate::{Config, Ending, Failure, Hosting, Raw, Ticket};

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

pub(super) enum Role {
    Solo(Hosting<Raw>),
    Host(Hosting<Raw>),
    Guest(Ticket),
}

pub(super) struct Engine {
    pub playing: Playing,
    network: NetworkThread,
}

impl Engine {
    pub fn open(
        role: Role,
        options: Options<Raw>,
        world: &mut dyn Simulation,
    ) -> Result<(Self, Handle), Error> {
        let Options { mut config, network, storage, report_dir } = options;
        let game = world.identity().name;
        let (secret, inviter) = match &role {
            Role::Guest(ticket) if !ticket.is_for(&game) => {
                return Err(Error::OtherGame { ticket: ticket.game().into(), ours: game });
            }
            Role::Guest(ticket) => (ticket.secret, Some(ticket.address.clone())),
            Role::Host(_) | Role::Solo(_) => (Secret(random()), None),
        };
        report_dir
            .iter()
            .try_for_each(|folder| std::fs::create_dir_all(folder).map_err(Error::file(folder)))?;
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
        let begun = NetworkThread::spawn(request).and_then(|network| {
            notes.port = network.port;
            let earlier = choose_replay(&mut config, &mut notes, &storage, &game)?;
            let playing =
                begin(role, secret, (&network, notes.incarnation), earlier, config, world)?;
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
        network.start(Job { peer: peer.clone(), key_file: key_file.map(|file| (file, notes)) });
        let ticket = is_reachable.then(|| Ticket::to_game(&game, network.address.clone(), secret));
        let handle =
            Handle { peer, rules: world.input_rules(), local: playing.local_players(), ticket };
        Ok((Self { playing, network }, handle))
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
    pub fn wait(&self, limit: Duration) {
        let _ = self.network.bell.recv_timeout(limit.min(Duration::from_secs(3600)));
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
        let (ending, failure) = {
            let peer = self.playing.peer().lock();
            (peer.ending().cloned(), peer.failure().cloned())
        };
        let (recorder, desyncs) = (self.playing.take_recorder(), self.playing.desyncs());
        let is_whole =
            |ending: &&Ending| recorder.as_ref().is_some_and(|it| it.last() == ending.tick);
        let outcome = ending.as_ref().filter(is_whole).map(|ending| ending.outcome.as_str());
        let replay = guard(|| recorder.map(|recorder| recorder.finish(outcome)).transpose());
        let ending = ran.and(failure.map_or(Ok(ending), |failure| Err(failure.into())));
        match replay {
            Ok(replay) => Summary { ending, replay, desyncs },
            Err(panic) => Summary { ending: ending.and(Err(panic)), replay: Ok(None), desyncs },
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.finish();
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
    let path = storage::prepare(config.record.as_ref(), notes.replay.take().map(PathBuf::from))?;
    let memory = Some(notes.memory.clone()).filter(|memory| !memory.is_empty());
    let replay =
        path.as_ref().filter(|_| memory.is_some()).and_then(|path| Replay::open(path).ok());
    if config.record.is_none() {
        let is_ours = |path: &PathBuf| {
            storage.replays().is_ok_and(|folder| folder.as_deref() == path.parent())
        };
        config.record = match path.filter(|path| replay.is_some() && is_ours(path)) {
            Some(path) => Some(Destination::File { path, overwrite: true }),
            None => storage.new_replay(game)?.map(Destination::new_file),
        };
    }
    notes.replay = storage::path_of(config.record.as_ref()).map(PathBuf::into_os_string);
    Ok(Earlier { memory, replay })
}

fn begin(
    role: Role,
    secret: Secret,
    (network, incarnation): (&NetworkThread, u64),
    earlier: Earlier,
    config: Config<Raw>,
    world: &mut dyn Simulation,
) -> Result<Playing, Failure> {
    let (now, key, routes) =
        (network.clock.now(), network.address.key, network.address.routes.clone());
    let credentials = Credentials { key, incarnation, routes, entropy: random() };
    let Ticket { address, pass, .. } = match role {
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
        Role::Host(hosting) => {
            return Playing::host(now, credentials, secret, hosting, config, world);
        }
        Role::Guest(ticket) => ticket,
    };
    let playing = Playing::join(
        now,
        credentials,
        Invitation { secret, pass },
        vec![address],
        earlier,
        config,
        world,
    );
    // A host that died in its lobby has only its own ticket, and nothing to go on with.
    let is_alone =
        playing.peer().lock().addresses().is_empty() && playing.peer().lock().epoch().is_none();
    if is_alone { Err(DialError::NoAnswer.into()) } else { Ok(playing) }
}
