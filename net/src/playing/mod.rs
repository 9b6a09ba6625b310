//! The game's side of a peer: it feeds the [protocol](crate::protocol)'s frames to one simulation,
//! rolls back, hashes, records the replay, and answers for snapshots and desync evidence.
//!
//! It locks the protocol only to pass bytes, never while the game's code runs or a file is written.
//! So a game that stands still for a few seconds holds nobody else up.

mod bots;
mod events;
mod frames;
mod history;
mod pacer;
mod recording;
mod reports;
mod saving;
mod stage;
mod tasks;
mod timeline;

use std::path::PathBuf;
use std::sync::Arc;

use instep_replay::{Destination, Replay, Saved};
use instep_sim::simulation::{Error, Position, StateRef};
use instep_sim::{Simulation, Tick};

use self::bots::Bots;
pub(crate) use self::bots::LocalPlayers;
use self::events::Events;
pub(crate) use self::events::WAITING_EVENTS;
use self::pacer::Pacer;
pub(crate) use self::recording::name_beside;
use self::recording::{Attachment, Recording};
use self::reports::Reports;
use self::saving::Saving;
pub use self::saving::{Errand, SaveFile};
use self::stage::Stage;
use self::timeline::Timeline;
use crate::protocol::{
    Address, Credentials, Ending, Failure, Inputs, Invitation, Notice, Opening, Outcome, Outlook,
    Peer, Secret, Task, Time,
};
use crate::transport::SharedPeer;
use crate::{Config, Event, Hosting, Raw, RawOnTick};

/// What an earlier process with the same key has left behind.
#[derive(Default)]
pub struct Earlier {
    /// What its [`Peer::poll_store`] last gave.
    pub memory: Option<Vec<u8>>,
    /// Its replay, which this process goes on with.
    pub replay: Option<Replay>,
}

/// Plays one peer's match on a world that the caller owns. Pass the same world to every call.
pub struct Playing {
    peer: SharedPeer,
    /// `None` until the setup is here.
    stage: Option<Stage>,
    /// What the world was last started for, if that is not `stage`.
    spent: Option<Stage>,
    recording: Recording,
    saving: Saving,
    ending: Option<Ending>,
    /// The ending and the replay of the match before this one.
    previous: (Option<Ending>, Option<Saved>),
    events: Events,
    bots: Bots,
    reports: Reports,
    pacer: Pacer,
    on_tick: Option<RawOnTick>,
    drill: Option<Tick>,
    outlook: Outlook,
    /// The frame that is being drawn shows no later tick.
    limit: Tick,
    inputs: Vec<Inputs>,
    end_is_recorded: bool,
    is_closed: bool,
}

/// One piece of work.
enum Job {
    Task(Task),
    Confirm,
    /// Guess so many ticks.
    Predict(usize),
    Rest,
}

impl Playing {
    /// Starts `world`, and opens a lobby. Fails if the match cannot be played as asked.
    pub fn host(
        now: Time,
        credentials: Credentials,
        secret: Secret,
        hosting: Hosting<Raw>,
        config: Config<Raw>,
        world: &mut dyn Simulation,
    ) -> Result<Self, Failure> {
        let (stage, plan) =
            Stage::plan(world, hosting).map_err(|why| Failure::Invalid(why.to_string()))?;
        let peer = Peer::host(now, (&credentials, secret), plan, config.settings(world))?;
        let mut playing = Self::new(peer, config, world);
        playing.stage = Some(stage);
        Ok(playing)
    }

    /// Looks for the match at the `known` addresses. Any player's will do.
    pub fn join(
        now: Time,
        credentials: Credentials,
        invitation: Invitation,
        known: Vec<Address>,
        earlier: Earlier,
        config: Config<Raw>,
        world: &mut dyn Simulation,
    ) -> Self {
        let peer = Peer::join(
            now,
            &credentials,
            invitation,
            &known,
            earlier.memory.as_deref(),
            config.settings(world),
        );
        let mut playing = Self::new(peer, config, world);
        // A replay that cannot be read is as good as none: the others have the match.
        let is_current =
            |it: &Replay| earlier.memory.as_ref().is_some_and(|memory| Peer::remembers(memory, it));
        if let Some(replay) = earlier.replay.filter(is_current) {
            playing.go_on_with(&replay, world);
        }
        playing.peer.lock().playback().remember();
        playing
    }

    fn new(peer: Peer, config: Config<Raw>, world: &dyn Simulation) -> Self {
        Self {
            peer: SharedPeer::new(peer),
            stage: None,
            spent: None,
            saving: Saving::new(world),
            ending: None,
            previous: (None, None),
            recording: Recording::new(config.record, config.record_options),
            events: Events::new(config.rollback),
            bots: Bots::new(config.local, config.spare_bot, world.input_rules()),
            reports: Reports::default(),
            pacer: Pacer::default(),
            on_tick: config.on_tick,
            drill: config.inject_desync,
            outlook: Outlook::default(),
            limit: Tick::MAX,
            inputs: vec![Inputs::default()],
            end_is_recorded: false,
            is_closed: false,
        }
    }

    fn go_on_with(&mut self, replay: &Replay, world: &mut dyn Simulation) -> Option<()> {
        let (setup, origin) = (replay.raw_setup(world).ok()?.into(), replay.origin(world).ok()?);
        self.open(world, Arc::new(Opening::new(setup, replay.info().start, origin))).ok()?;
        self.recording.reopen(world, replay);
        self.report_move();
        Some(())
    }

    /// The protocol, for the driver and for the game's inputs.
    pub fn peer(&self) -> &SharedPeer {
        &self.peer
    }

    /// Has each desync's report saved in `folder`.
    pub fn save_reports_in(&mut self, folder: PathBuf) {
        self.reports.folder = Some(folder);
    }

    /// Has `errands` write the saves and note the players' names. Without it nothing is saved.
    pub fn save_with(&mut self, errands: Box<dyn FnMut(Errand) + Send>) {
        self.saving.errands = Some(errands);
    }

    /// Has `next` say where the replay of each match after the first goes. By default, to memory.
    pub fn record_later_matches(
        &mut self,
        next: impl FnMut() -> Option<Destination> + Send + 'static,
    ) {
        self.recording.next = Box::new(next);
    }

    pub(crate) fn local_players(&self) -> LocalPlayers {
        self.bots.local.clone()
    }

    /// Begins a frame of a steady loop at `now`, which then plays a steady number of ticks.
    /// Once this has been called, no later tick is played until it is called again.
    pub fn begin_frame(&mut self, now: Time) {
        let position = self.peer.lock().playback().position(now);
        self.limit = position.map_or(Tick::MAX, |position| self.pacer.limit(position, self.tick()));
    }

    /// Plays every tick as soon as it is due, as before the first [`begin_frame`](Self::begin_frame).
    pub fn stop_pacing(&mut self) {
        self.limit = Tick::MAX;
    }

    /// Does one piece of what is due at `now`, and says whether there may be more.
    pub fn work(&mut self, world: &mut dyn Simulation, now: Time) -> bool {
        let job = self.next_job(now);
        self.record(world, now);
        // The game must get to see the end before a rematch starts its world again.
        let is_end = matches!(job, Job::Task(Task::Tell(Notice::Finished(_))));
        let (is_task, is_tick) =
            (matches!(job, Job::Task(_)) && !is_end, matches!(job, Job::Confirm));
        let done = match job {
            Job::Task(task) => self.perform(task, world),
            Job::Confirm => self.confirm(world).and_then(|()| self.save_if_due(world, now)),
            Job::Predict(ticks) => self.predict(ticks, world),
            Job::Rest => self.stop_guessing(world),
        };
        if let Err(why) = done {
            self.stage.iter_mut().for_each(Stage::lose_state);
            self.report(Outcome::Failed(why.to_string()));
            self.report(Outcome::Moved(None, None));
        }
        while let Some(error) = self.recording.take_error() {
            self.events.push(Event::RecordingFailed(error.to_string()));
        }
        is_task || is_tick && !self.has_caught_up()
    }

    /// Whether the confirmed tick is the last that is due, and nothing is to be guessed or ended.
    fn has_caught_up(&self) -> bool {
        let Outlook { predictable, last, .. } = self.outlook;
        self.timeline().is_some_and(|timeline| {
            let tick = timeline.confirmed().tick;
            tick >= predictable.min(self.limit)
                && timeline.shown().tick == tick
                && !timeline.is_over(last)
        })
    }

    fn next_job(&mut self, now: Time) -> Job {
        let mut peer = self.peer.lock();
        let mut playback = peer.playback();
        self.outlook = playback.outlook(now);
        if let Some(task) = playback.next_task() {
            return Job::Task(task);
        }
        let Some((stage, timeline)) =
            self.stage.as_ref().and_then(|it| it.timeline.as_ref().map(|line| (it, line)))
        else {
            return Job::Rest;
        };
        let (confirmed, Outlook { playable, predictable, last, .. }) =
            (timeline.confirmed().tick, self.outlook);
        let limit = self.limit.max(timeline.shown().tick);
        if timeline.is_over(last) {
            return Job::Rest;
        } else if confirmed < playable.min(limit) {
            playback.inputs(confirmed.next(), stage.opening.start.seats, &mut self.inputs[0]);
            return Job::Confirm;
        }
        let ticks = predictable.min(limit).since(confirmed) as usize;
        if self.inputs.len() < ticks {
            self.inputs.resize_with(ticks, Inputs::default);
        }
        (1..)
            .zip(&mut self.inputs[..ticks])
            .for_each(|(ahead, inputs)| playback.guess(confirmed + ahead, inputs));
        if ticks > 0 { Job::Predict(ticks) } else { Job::Rest }
    }

    fn report(&self, outcome: Outcome) {
        self.peer.lock().playback().report(outcome);
    }

    /// Writes the agreed ticks to the replay. A voter's last ticks go in once they are stable.
    fn record(&mut self, world: &dyn Simulation, now: Time) {
        let Some(timeline) = self.stage.as_mut().and_then(|stage| stage.timeline.as_mut()) else {
            return;
        };
        let (at, Outlook { agreed, stable, keep, last, is_settled: true, .. }) =
            (*timeline.confirmed(), self.outlook)
        else {
            return;
        };
        let is_end = !self.end_is_recorded && timeline.is_over(last) && stable >= at.tick;
        let is_early = is_end && !self.outlook.seats.is_empty();
        self.recording.record(world, &timeline.history, if is_early { at.tick } else { agreed });
        self.recording.keep_fresh(now);
        timeline.prune(keep, agreed);
        if is_end {
            self.recording.flush(&at);
            self.end_is_recorded = true;
            self.report(Outcome::EndRecorded);
        }
    }

    fn confirm(&mut self, world: &mut dyn Simulation) -> Result<(), Error> {
        let Some(timeline) = self.stage.as_mut().and_then(|stage| stage.timeline.as_mut()) else {
            return Ok(());
        };
        let tick = timeline.confirmed().tick.next();
        let (is_news, drill) =
            (self.events.is_news(tick), self.drill.take_if(|at| *at == tick).is_some());
        let findings = timeline.confirm(world, &self.inputs[0], drill, &mut self.events)?;
        if findings.has_newcomers {
            self.saving.hurry();
        }
        if drill || self.recording.wants_keyframe(tick) {
            let kind = if drill { Attachment::Drill } else { Attachment::Keyframe };
            self.recording.attach(kind, timeline.export(world)?);
        }
        if is_news {
            self.events.describe(timeline.confirmed(), &self.outlook);
            for (on_tick, record) in
                self.on_tick.iter_mut().zip(timeline.history.records(tick, tick))
            {
                on_tick(&record.frame, &record.at, timeline.state(world));
            }
        }
        // A bot's command must be in before the protocol knows of the tick, to be on time for sure.
        if !timeline.shown().paused {
            self.bots.play(world, timeline.shown().tick, &self.outlook, &self.peer);
        }
        let mut peer = self.peer.lock();
        let mut playback = peer.playback();
        playback.played(timeline.progress(self.outlook.last));
        findings
            .refused_inputs
            .iter()
            .for_each(|seat| playback.report(Outcome::Nonsense(seat, tick)));
        if findings.refused_pause {
            playback.report(Outcome::PauseRefused);
        }
        Ok(())
    }

    fn predict(&mut self, ticks: usize, world: &mut dyn Simulation) -> Result<(), Error> {
        let Some(timeline) = self.stage.as_mut().and_then(|stage| stage.timeline.as_mut()) else {
            return Ok(());
        };
        timeline.predict(world, &self.inputs[..ticks], &mut self.events)?;
        self.bots.play(world, timeline.shown().tick, &self.outlook, &self.peer);
        let counts = timeline.counts;
        self.peer.lock().playback().count_rollbacks(counts.rollbacks, counts.rolled_back_ticks);
        Ok(())
    }

    fn stop_guessing(&mut self, world: &mut dyn Simulation) -> Result<(), Error> {
        let timeline = self.stage.as_mut().and_then(|stage| stage.timeline.as_mut());
        timeline.map_or(Ok(()), |timeline| timeline.stop_guessing(world, &mut self.events))
    }

    fn timeline(&self) -> Option<&Timeline> {
        self.stage.as_ref()?.timeline.as_ref()
    }

    /// The next thing that the game should know.
    pub fn poll_event(&mut self) -> Option<Event<Raw>> {
        self.events.pop()
    }

    #[cfg(feature = "lab")]
    pub(crate) fn opening(&self) -> Option<&Arc<Opening>> {
        self.stage.as_ref().map(|stage| &stage.opening)
    }

    #[cfg(feature = "lab")]
    pub(crate) fn take_recorder(&mut self) -> Option<instep_replay::RawRecorder> {
        self.recording.take_recorder()
    }

    /// The match's setup, once it is here.
    pub fn setup(&self) -> Option<&Arc<[u8]>> {
        self.stage.as_ref().map(|stage| &stage.opening.setup)
    }

    /// The last tick that has been played with everyone's real inputs, if there is a state.
    pub fn confirmed(&self) -> Option<&Position> {
        self.timeline().map(Timeline::confirmed)
    }

    /// The state at the [confirmed](Self::confirmed) tick.
    pub fn confirmed_state<'a>(&'a self, world: &'a dyn Simulation) -> Option<StateRef<'a>> {
        self.timeline().map(|timeline| timeline.state(world))
    }

    /// The tick that the world is at: under rollback, a predicted one.
    pub fn tick(&self) -> Tick {
        self.timeline().map_or(Tick::ZERO, |timeline| timeline.shown().tick)
    }

    /// Where the match's clock was at the last [`work`](Self::work), in ticks.
    /// `None` if the ticks are played as they come.
    pub fn clock(&self) -> Option<f64> {
        self.outlook.position
    }

    /// How often the simulation has been stepped.
    pub fn steps(&self) -> u64 {
        self.stage.as_ref().map_or(0, |stage| stage.counts().steps)
    }

    /// How many desyncs have been reported.
    pub fn desyncs(&self) -> u32 {
        self.reports.count
    }

    /// Whether the peer has closed, and its last event is waiting or has been taken.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// After the game has panicked: records the ticks that led there, agreed or not.
    pub(crate) fn record_all(&mut self, world: &dyn Simulation) {
        if let Some(timeline) = self.stage.as_ref().and_then(|stage| stage.timeline.as_ref()) {
            self.recording.record(
                world,
                &timeline.history,
                timeline.confirmed().tick.min(self.outlook.stable),
            );
        }
    }

    /// Saves the replay, once the peer has closed. In the lobby after a match, this gives that
    /// match's ending and replay.
    pub fn finish(&mut self) -> (Option<Ending>, Result<Option<Saved>, instep_replay::Error>) {
        if !self.is_closed {
            // The world is out of reach, so there is nobody to be told of a failure.
            let _ = self.save(None, None);
        }
        let ending = self.ending.take().or_else(|| self.peer.lock().ending().cloned());
        self.saving.close(ending.is_some());
        self.is_closed = true;
        match self.recording.finish(ending.as_ref()) {
            Ok(None) if ending.is_none() && self.timeline().is_none() => {
                let (ending, replay) = std::mem::take(&mut self.previous);
                (ending, Ok(replay))
            }
            replay => (ending, replay),
        }
    }
}
