//! A virtual machine: its faults, its disk, and the game side of its process.

use std::io::Cursor;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use instep_replay::{Destination, Replay};
use instep_sim::simulation::{Position, RawFrame, Simulation};
use instep_sim::{Rng, Seats, Tick};
use parking_lot::Mutex;

use super::Node;
use super::network::between;
use crate::playing::{Earlier, Errand, Playing};
use crate::protocol::{Decision, Key, Opening, Peer, Phase, Player, Round, Time};
use crate::{Config, Event, Raw};

/// So many pieces of work in a row without a step are a livelock.
const IDLE_WORK: u32 = 20_000;
const WRITE_TIME: std::ops::Range<Duration> = Duration::from_millis(1)..Duration::from_millis(8);

/// What a process did, for the checker.
pub(super) enum Observation {
    /// It confirmed a tick, which its protocol had handed over in this epoch or later.
    Tick {
        frame: RawFrame,
        at: Position,
        epoch: u64,
    },
    Event(Event<Raw>),
    /// It learned a new roster.
    Roster {
        epoch: u64,
        voters: Vec<(Key, Seats)>,
        decisions: Vec<Decision>,
    },
    /// Its protocol plays these seats.
    Seated(Seats),
    /// Its lobby has changed. Like the next, this is noted only in an evening.
    Lobby(Round, Vec<Player>),
    /// Its game begins to play or watch the match of a round.
    Began {
        round: Round,
        opening: Arc<Opening>,
        seats: Seats,
        is_founder: bool,
    },
}

/// The observations of all machines, in the order in which they happened.
pub(super) type Log = Vec<(Duration, Node, Observation)>;

pub(super) struct Machine {
    node: Node,
    /// How fast the clock of a process started on it runs.
    pub clock_rate: f64,
    /// Holds back the network side and the game side.
    pub frozen_until: Duration,
    /// Holds back only the game side.
    pub hitch_until: Duration,
    /// How long one step of the simulation takes.
    pub tick_cost: Duration,
    /// Its lobbies and starts are noted.
    pub is_in_an_evening: bool,
    pub disk: Disk,
    pub process: Option<Process>,
}

pub(super) struct Process {
    pub playing: Playing,
    pub world: Box<dyn Simulation>,
    ticks: Ticks,
    /// The game side has work, which it takes up once it is no longer busy.
    due: bool,
    busy_until: Duration,
    epoch: Option<u64>,
    /// The epoch when the game side last had nothing to do.
    idle_epoch: u64,
    seats: Seats,
    lobby: Option<(Round, Vec<Player>)>,
}

impl Process {
    pub fn new(playing: Playing, world: Box<dyn Simulation>, ticks: Ticks) -> Self {
        let (busy_until, seats) = (Duration::ZERO, Seats::NONE);
        Self {
            playing,
            world,
            ticks,
            due: true,
            busy_until,
            epoch: None,
            idle_epoch: 0,
            seats,
            lobby: None,
        }
    }

    fn began(&self, seats: Seats, tick: Tick) -> Option<Observation> {
        let (opening, round) =
            (self.playing.opening()?.clone(), self.playing.peer().lock().round()?);
        let is_founder = !seats.is_empty() && tick == opening.origin_tick().next();
        Some(Observation::Began { round, opening, seats, is_founder })
    }
}

/// The ticks that a process has confirmed in one piece of work.
#[derive(Clone, Default)]
pub(super) struct Ticks(Arc<Mutex<Vec<(RawFrame, Position)>>>);

impl Ticks {
    /// Hooks into the `config` of a process that is about to start.
    pub fn of(config: &mut Config<Raw>) -> Self {
        let (ticks, mut own) = (Self::default(), config.on_tick.take());
        let shared = ticks.clone();
        config.on_tick = Some(Box::new(move |frame, at, state| {
            own.iter_mut().for_each(|own| own(frame, at, state));
            shared.0.lock().push((frame.clone(), *at));
        }));
        ticks
    }
}

impl Machine {
    pub fn new(node: Node, rng: Rng) -> Self {
        Self {
            node,
            clock_rate: 1.0,
            frozen_until: Duration::ZERO,
            hitch_until: Duration::ZERO,
            tick_cost: Duration::ZERO,
            is_in_an_evening: false,
            disk: Disk::new(rng),
            process: None,
        }
    }

    pub fn kill(&mut self, now: Duration) {
        // A recorder flushes as it is dropped, which only a process that has closed lives to do.
        self.process.take_if(|process| process.playing.is_closed());
        self.disk.keep_what_was_written(now);
        self.process = None;
    }

    /// Serves the disk and notes what is new, after `peer` has been updated or worked for.
    pub fn attend(&mut self, peer: &mut Peer, now: Duration, time: Time, log: &mut Log) {
        let Some(process) = &mut self.process else { return };
        if self.disk.finish_write(now) {
            peer.stored(time);
        }
        let epoch = peer.epoch();
        if let Some(memory) = peer.poll_store() {
            self.disk.write(now, Memory { bytes: memory, epoch });
        }
        if std::mem::replace(&mut process.epoch, epoch) != epoch
            && let Some(epoch) = epoch
        {
            let (voters, decisions) = (peer.voters(), peer.decisions().collect());
            log.push((now, self.node, Observation::Roster { epoch, voters, decisions }));
        }
        // A seat may also come while its player is on the way out.
        let plays = peer.phase() == Phase::Playing
            || peer.phase() == Phase::Closing && peer.epoch().is_some() && !peer.seats().is_empty();
        if plays && peer.seats() != process.seats {
            process.seats = peer.seats();
            log.push((now, self.node, Observation::Seated(process.seats)));
        }
        if self.is_in_an_evening && peer.phase() == Phase::Lobby {
            let lobby = peer.round().map(|round| (round, peer.players()));
            if lobby != process.lobby {
                log.extend(
                    lobby
                        .clone()
                        .map(|(round, it)| (now, self.node, Observation::Lobby(round, it))),
                );
                process.lobby = lobby;
            }
        }
        process.due |= peer.has_work();
    }

    fn work_at(&self) -> Option<Duration> {
        let process = self.process.as_ref().filter(|process| process.due)?;
        Some(process.busy_until.max(self.hitch_until).max(self.frozen_until))
    }

    pub fn can_work(&self, now: Duration) -> bool {
        self.work_at().is_some_and(|at| at <= now)
    }

    /// When the disk or the game side needs attention next.
    pub fn alarm(&self) -> Option<Duration> {
        let written = self.disk.writing.as_ref().map(|(at, _)| self.frozen_until.max(*at));
        [self.work_at(), written].into_iter().flatten().min()
    }

    /// Runs the game side until it has nothing to do, or is busy. The peer must not be locked.
    pub fn work(&mut self, now: Duration, time: Time, log: &mut Log) -> Result<(), String> {
        let Some(process) = &mut self.process else { return Ok(()) };
        let mut idle = 0;
        while process.due && process.busy_until <= now {
            let before = process.playing.steps();
            process.due = process.playing.work(&mut *process.world, time);
            // Events come first, since going back precedes the ticks that are then played.
            while let Some(event) = process.playing.poll_event() {
                if let (&Event::Started { seats, tick }, true) = (&event, self.is_in_an_evening) {
                    log.extend(process.began(seats, tick).map(|began| (now, self.node, began)));
                }
                log.push((now, self.node, Observation::Event(event)));
            }
            let (steps, epoch) =
                (process.playing.steps().saturating_sub(before) as u32, process.idle_epoch);
            idle = if steps == 0 { idle + 1 } else { 0 };
            for (frame, at) in process.ticks.0.lock().drain(..) {
                log.push((now, self.node, Observation::Tick { frame, at, epoch }));
                idle = 0;
            }
            if idle > IDLE_WORK {
                return Err("has a game side that always has work, and plays no tick".into());
            }
            if !process.due {
                process.idle_epoch = process.epoch.unwrap_or(process.idle_epoch);
            }
            process.busy_until = now + self.tick_cost * steps;
            process.due |= process.busy_until > now;
        }
        Ok(())
    }
}

struct Memory {
    bytes: Vec<u8>,
    /// The epoch of the roster in it.
    epoch: Option<u64>,
}

/// What outlives a machine's processes.
pub(super) struct Disk {
    /// No write that begins before this time ends before it.
    pub stalled_until: Duration,
    rng: Rng,
    memory: Option<Memory>,
    /// A memory that becomes durable at this time.
    writing: Option<(Duration, Memory)>,
    /// One a match, oldest first.
    replays: Vec<Vec<u8>>,
    /// The same for the running process.
    recordings: Arc<Mutex<Vec<Recording>>>,
    save: Arc<Mutex<Option<Vec<u8>>>>,
}

type Recording = Arc<std::sync::Mutex<Cursor<Vec<u8>>>>;

impl Disk {
    fn new(rng: Rng) -> Self {
        let stalled_until = Duration::ZERO;
        Self {
            stalled_until,
            rng,
            memory: None,
            writing: None,
            replays: Vec::new(),
            recordings: Arc::default(),
            save: Arc::default(),
        }
    }

    /// The epoch of the roster that a new process would find.
    pub fn epoch(&self) -> Option<u64> {
        self.memory.as_ref()?.epoch
    }

    pub fn earlier(&self) -> Earlier {
        let memory = self.memory.as_ref().map(|memory| memory.bytes.clone());
        let replays =
            self.replays.iter().filter_map(|bytes| Replay::from_bytes(bytes.clone()).ok());
        // A real memory is stored together with the name of its replay.
        let replay = replays
            .max_by_key(|it| memory.as_ref().is_some_and(|memory| Peer::remembers(memory, it)));
        Earlier { memory, replay }
    }

    pub fn new_recording(&self) -> Destination {
        record_to(&self.recordings)
    }

    /// Takes the later replays and the saves of `playing`.
    pub fn serve(&self, playing: &mut Playing) {
        let (recordings, save) = (self.recordings.clone(), self.save.clone());
        playing.record_later_matches(move || Some(record_to(&recordings)));
        playing.save_with(Box::new(move |errand| match errand {
            Errand::Save(file, _) => {
                *save.lock() = file.saved.to_bytes(&file.identity, &*file.naming).ok()
            }
            Errand::Close { is_over } => drop(save.lock().take_if(|_| is_over)),
            Errand::Names(..) => {}
        }));
    }

    pub fn save(&self) -> Option<Vec<u8>> {
        self.save.lock().clone()
    }

    fn write(&mut self, now: Duration, memory: Memory) {
        let done = now.max(self.stalled_until) + between(&mut self.rng, WRITE_TIME);
        assert!(self.writing.replace((done, memory)).is_none(), "two memories are being stored");
    }

    fn finish_write(&mut self, now: Duration) -> bool {
        let Some((_, memory)) = self.writing.take_if(|(at, _)| *at <= now) else { return false };
        self.memory = Some(memory);
        true
    }

    fn keep_what_was_written(&mut self, now: Duration) {
        self.finish_write(now);
        self.writing = None;
        let read =
            |it: Recording| it.lock().unwrap_or_else(PoisonError::into_inner).get_ref().clone();
        let mut written: Vec<_> = self.recordings.lock().drain(..).map(read).collect();
        written.retain(|bytes| !bytes.is_empty());
        // A process that has recorded nothing leaves the replays of the one before.
        if !written.is_empty() {
            self.replays = written;
        }
    }
}

fn record_to(recordings: &Mutex<Vec<Recording>>) -> Destination {
    let recording = Recording::default();
    recordings.lock().push(recording.clone());
    Destination::Custom(recording)
}
