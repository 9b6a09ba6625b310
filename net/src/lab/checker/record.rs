//! All that the checker knows of one process.

use std::time::Duration;

use instep_replay::Info;
use instep_sim::{Seats, Tick};

use super::cues::Cues;
use super::history::MomentId;
use super::ledger::Ledger;
use super::presses::Presses;
use crate::lab::Node;
use crate::lab::game_loop::Controls;
use crate::playing::Earlier;
use crate::protocol::Phase;
use crate::{Config, Ending, Event, Raw};

pub(in crate::lab) struct Record {
    pub node: Node,
    pub controls: Controls,
    /// Which local players are people, and so are scripted.
    pub people: Vec<usize>,
    /// One a local player, like `presses`.
    pub ledgers: Vec<Ledger>,
    pub presses: Vec<Presses>,
    /// It has quit, or a script does not mean it to reach the end.
    pub excused: bool,
    pub(super) silence: Duration,
    pub(super) drill: Option<Tick>,
    /// The script chose where it records, so a failure to write may be meant.
    pub(super) own_storage: bool,
    pub(super) recording_failed: bool,
    /// The replay that it found on the disk.
    pub(super) earlier: Option<Info>,
    pub(super) phase: Phase,
    pub(super) killed: bool,
    /// It has closed, and has reported all its events.
    pub(super) closed: bool,
    /// The seats that it held last.
    pub(super) seats: Seats,
    /// When it last took its seats, or began to watch.
    pub(super) started_at: Duration,
    pub(super) ending: Option<Ending>,
    /// The newest epoch that it has learned of.
    pub(super) epoch: u64,
    /// The ticks that it has played and not taken back.
    pub(super) played: Vec<(Tick, MomentId)>,
    pub(super) cues: Cues,
}

impl Record {
    /// `scripted` says that the lab's bot gives its people's inputs.
    pub fn new(
        node: Node,
        config: &Config<Raw>,
        earlier: &Earlier,
        controls: Controls,
        scripted: bool,
    ) -> Self {
        let ledger =
            |bot: &Option<_>| Ledger::new(scripted, bot.is_some() || controls == Controls::Held);
        Self {
            node,
            controls,
            people: (0..config.local.len()).filter(|&it| config.local[it].is_none()).collect(),
            ledgers: config.local.iter().map(ledger).collect(),
            presses: config.local.iter().map(|_| Presses::default()).collect(),
            excused: false,
            silence: config.silence,
            // Tick 0 has no frame, so a drill there first shows at tick 1.
            drill: config.inject_desync.map(|tick| tick.max(Tick(1))),
            own_storage: config.record.is_some(),
            recording_failed: false,
            earlier: earlier.replay.as_ref().map(|replay| replay.info()),
            phase: Phase::Connecting,
            killed: false,
            closed: false,
            seats: Seats::NONE,
            started_at: Duration::ZERO,
            ending: None,
            epoch: 0,
            played: Vec::new(),
            cues: Cues::default(),
        }
    }

    pub fn set_phase(&mut self, phase: Phase, closed: bool) {
        (self.phase, self.closed) = (phase, closed);
    }

    pub(super) fn play(&mut self, tick: Tick, id: MomentId) {
        self.take_back(tick - 1);
        self.played.push((tick, id));
    }

    fn take_back(&mut self, last: Tick) {
        while self.played.pop_if(|(tick, _)| *tick > last).is_some() {}
    }

    pub(super) fn event(
        &mut self,
        now: Duration,
        event: &Event<Raw>,
        idle: &[u8],
    ) -> Result<(), String> {
        match event {
            Event::Game { tick, event, certainty } => {
                self.cues.report(*tick, &**event, *certainty)?
            }
            Event::Missed(count) => {
                return Err(format!("dropped {count} events that were asked for"));
            }
            Event::Unplayed { local, command, maybe_played } if command != idle => {
                if *maybe_played && self.ending.is_some() {
                    return Err(
                        "saw the end, and does not know whether a command was played".into()
                    );
                }
                if let Some(ledger) = self.ledgers.get_mut(*local) {
                    ledger.hand_back(command.clone(), *maybe_played);
                }
            }
            Event::Rewound(tick) | Event::Recovered(tick) => {
                self.take_back(*tick);
                self.cues.rewind(*tick, matches!(event, Event::Rewound(_)));
                self.presses.iter_mut().for_each(Presses::interrupt);
            }
            Event::Started { .. } | Event::Dropped(_) => {
                self.started_at = now;
                if let Event::Started { tick, .. } = event {
                    self.presses.iter_mut().for_each(|presses| presses.first_tick = *tick);
                }
                self.presses.iter_mut().for_each(Presses::interrupt);
            }
            Event::RecordingFailed(why) if !self.own_storage => {
                return Err(format!("cannot record to a sound disk: {why}"));
            }
            Event::RecordingFailed(_) => self.recording_failed = true,
            Event::Finished(ending) => self.ending = Some(ending.clone()),
            _ => {}
        }
        Ok(())
    }
}
